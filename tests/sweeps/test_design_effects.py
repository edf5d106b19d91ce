"""Sweeps on survey weights and on people with several rows."""

import numpy as np
import pytest

import fairviz
from fairviz.data.split import split_rows
from fairviz.data.task import make_task
from fairviz.views.explorer import explorer_data
from fairviz.views.readings import Readings
from fairviz.views.report.document import build_report
from tests.views.sweeps import draw_table, train

EOD = "equalized-odds"


@pytest.fixture(scope="module")
def clustered_sweep(tmp_path_factory):
    *columns, person = draw_table(12_000, 400)
    task = make_task(*columns, person=person, favourable=1)
    return train(tmp_path_factory.mktemp("home"), task, weights=(0, 3), effort=0.5, method="match")


def test_a_sweep_and_an_audit_of_its_test_rows_agree(clustered_sweep):
    task = clustered_sweep.rows()
    rows = split_rows(task, 0, 0).test
    predictions = clustered_sweep.fitted().decisions(task.features.iloc[rows], task.a[rows])[0]
    audit = fairviz.audit(
        task.y[rows], predictions, sensitive_features=task.a[rows], person=task.people[rows]
    )
    gap = Readings.of(clustered_sweep).gaps[EOD]
    assert (gap.low[0], gap.high[0]) == pytest.approx(audit.intervals["equalized_odds"], abs=1e-4)
    assert gap.p_value[0] < 0.05 and gap.direction(1) == -1


def test_an_export_keeps_the_effects_and_a_sweep_without_them_uses_upper_bounds(clustered_sweep, tmp_path):
    imported = fairviz.import_sweep(clustered_sweep.export(tmp_path / "clustered.fvsweep"))
    expected_high = Readings.of(clustered_sweep).gaps[EOD].high
    assert Readings.of(imported).gaps[EOD].high == pytest.approx(expected_high)
    assert b"Switch to" in build_report(imported, weight=3).html()
    (imported.folder / "design_effects.parquet").unlink()
    assert (Readings.of(fairviz.load(imported.id)).gaps[EOD].high > expected_high + 0.1).all()


def test_a_weighted_sweep_shows_respondents(tmp_path):
    *columns, _ = draw_table(2000, 2000)
    weights = np.random.default_rng(1).lognormal(np.log(80), size=2000).round()
    task = make_task(*columns, sample_weight=weights, favourable=1)
    sweep = train(tmp_path, task, weights=(0, 3), effort=0.2, method="match")
    respondent_count = len(np.unique(split_rows(task, 0, 0).test))
    data = explorer_data(sweep)
    (table,) = data["tables"]
    assert sum(map(int, table["sizes"])) == respondent_count <= 301
    assert table["points"][0][0][2]["count"] == f"n = {table['sizes'][0]}"
    assert f"Weighted figures are from the {respondent_count} test rows" in data["captions"]["footer"]
    assert f"{table['sizes'][0]} tested".encode() in build_report(sweep).html()


def test_the_default_rule_and_privileged_group_follow_the_weights():
    features, labels, group, _ = draw_table(2000, 2000)
    weights = np.where(labels == 1, 1, np.where(group == 1, 50, 5))
    plain, weighted = (
        make_task(features, labels, group, sample_weight=each, favourable=1).info for each in (None, weights)
    )
    assert (plain.rule.kind, plain.privileged) == ("most-likely", 1)
    assert (weighted.rule.kind, weighted.privileged) == ("balanced", 0)
