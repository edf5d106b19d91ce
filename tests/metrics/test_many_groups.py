"""An audit takes up to 1,000 groups."""

import json

import numpy as np
import pandas as pd
import pytest

import fairviz
from fairviz.views.audit.curves import MAX_PLOTTED_GROUPS
from fairviz.views.audit.sheet import Sheet
from tests.metrics.test_direction import run_audit_command


def make_crossed_table(row_count, **level_counts):
    """The score marks down the rows whose last attribute has its last value."""
    generator = np.random.default_rng(0)
    levels = np.unravel_index(
        np.arange(row_count) % np.prod([*level_counts.values()]), [*level_counts.values()]
    )
    table = pd.DataFrame(
        {name: [f"{name}{i}" for i in codes] for name, codes in zip(level_counts, levels, strict=True)}
    )
    merit = generator.normal(size=row_count)
    approved = (merit + generator.normal(size=row_count) > 0).astype(int)
    return table.assign(
        approved=approved, score=1 / (1 + np.exp(2 * (levels[-1] == levels[-1].max()) - merit))
    )


def test_three_crossed_attributes_are_printed_from_the_lowest_impact_ratio(tmp_path):
    table = make_crossed_table(11_200, sex=2, race=7, region=8)
    options = "--label", "approved", "--score", "score"
    options += tuple(word for name in ("sex", "race", "region") for word in ("--sensitive", name))
    lines = run_audit_command(table, tmp_path, *options).stdout.splitlines()
    group_lines = [line for line in lines if line.startswith(" sex")]
    assert len(group_lines) == 112 and all("region7" in line for line in group_lines[:14])


def test_a_thousand_groups_match_a_count_and_stay_small_on_the_page():
    table = make_crossed_table(40_000, sex=2, town=500)
    result = fairviz.audit(table.approved, y_score=table.score, sensitive_features=table[["sex", "town"]])
    rates = (table.score >= 0.5).groupby([table.sex, table.town]).mean()
    assert len(result.groups) == 1000 and result.demographic_parity == pytest.approx(np.ptp(rates))
    assert len(repr(result).splitlines()) < 80
    sheet = Sheet(result.decided)
    data = sheet.data(sheet.stated, False, None)
    assert len(json.dumps(data)) < 6e6 and len(data["curves"]["groups"]) == MAX_PLOTTED_GROUPS


def test_a_subgroup_is_found_among_hundreds_of_values():
    table = make_crossed_table(60_000, town=300).replace("town299", "z")
    result = fairviz.audit(table.approved, y_score=table.score, sensitive_features=table.town)
    assert result.subgroups().found[0].conditions == (("town", "z"),)


def test_more_groups_are_rejected():
    table = make_crossed_table(4000, town=1001)
    with pytest.raises(fairviz.FairvizError, match="the limit is 1,000"):
        fairviz.audit(table.approved, y_score=table.score, sensitive_features=table.town)
