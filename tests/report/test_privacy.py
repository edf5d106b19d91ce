import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fairviz
from fairviz.sweeps import files
from fairviz.views.report.document import build_report
from tests.report.sweeps import (
    FAIRER,
    UNFAIR,
    add_audited,
    add_pictures,
    data_of,
    page_of,
    paired,
    text_of,
    written,
)

GROUPS = ("east", "Zanzibar", "west")


def with_middle_group(folder, no, yes, picked, audited=False):
    def middle(new):
        return paired((no, 0, min(new, no), 0), (yes, min(picked, yes), 0, 0))

    counts = np.array([np.insert(UNFAIR, 1, middle(0), axis=0), np.insert(FAIRER, 1, middle(picked), axis=0)])
    notes = [f'"pay" is read as numbers, and "Zanzibar {no}" as blank.']
    sweep = written(folder, counts, groups=GROUPS, notes=notes)
    add_pictures(sweep, [0, 2] * 20 + [1] * (no + yes), [0, 0, 1, 1] * 10 + [0] * no + [1] * yes)
    probe = {"repeat": 0, "source": "z", "level": 1, "point": [0, 1], "attacker": "linear"}
    auc = dict.fromkeys(["auc", "auc_low", "auc_high"], 0.5 + yes / 100)
    files.write_table(folder, "leakage", pd.DataFrame(probe | auc))
    if audited:
        add_audited(sweep, counts, rule=f"Cut-offs: east 1; Zanzibar {picked}; west 2.")
    return sweep


@pytest.fixture(scope="module")
def first_pages(tmp_path_factory):
    """A sweep's id is its folder's name, so all have the same."""
    folder = tmp_path_factory.mktemp("first")
    return [
        page_of(with_middle_group(folder / str(audited) / "s", 1, 0, 0, audited)) for audited in (False, True)
    ]


@settings(max_examples=6)
@given(no=st.integers(0, 9), yes=st.integers(1, 4), picked=st.integers(0, 4), audited=st.booleans())
def test_no_byte_depends_on_a_small_group(first_pages, tmp_path_factory, no, yes, picked, audited):
    page = page_of(with_middle_group(tmp_path_factory.mktemp("other") / "s", no, yes, picked, audited))
    same = page == first_pages[audited]
    assert same
    assert page.count("Zanzibar") == 0
    assert page.count("leaves out 1 group too small") == 1
    assert len(data_of(page)["scatter"]["group"]) == 40


@pytest.mark.parametrize(
    ("no", "yes", "shown"), [(5, 5, True), (10, 0, True), (9, 0, False), (50, 4, True), (9, 4, False)]
)
def test_where_a_group_becomes_large_enough(tmp_path, no, yes, shown):
    report = build_report(with_middle_group(tmp_path / "s", no, yes, 2))
    assert (report.html().count(b"Zanzibar") > 0) == shown
    assert any("Zanzibar" in remark for remark in report.remarks) != shown


def test_no_byte_depends_on_a_suppressed_cell(tmp_path):
    pages = {
        page_of(with_middle_group(tmp_path / f"{yes}-{picked}" / "s", 40, yes, picked))
        for yes, picked in [(1, 0), (4, 0)]
    }
    assert len(pages) == 1
    assert len(data_of(pages.pop())["scatter"]["group"]) == 80


def test_a_large_group_with_a_suppressed_cell_keeps_its_gap(tmp_path):
    def count_rows(dropped_count):
        return paired((2000, 500, 0, 0), (400, 280, 0, 0), (135, 120, 0, dropped_count), (3, 3, 0, 0))

    page = page_of(written(tmp_path / "s", [count_rows(0), count_rows(85)], favourable=0))
    decision = text_of(page, "decision")
    assert "Switch to the model at fairness weight 1" in decision and "63.9 points" in decision
    assert "leaves out west recorded as “repaid: yes”: under 5 people" in decision
    assert "west — → — (too few tested) 889 → 259 (135 tested)" in text_of(page, "mistakes")


def test_there_is_no_verdict_on_a_gap_whose_cells_are_suppressed(tmp_path):
    counts = paired((600, 30, 0, 0), (400, 200, 0, 0), (135, 120, 0, 0), (3, 0, 0, 0))
    page = page_of(written(tmp_path / "s", [counts, counts]), gap="equal-opportunity")
    assert "No verdict" in text_of(page, "decision")


def test_the_order_of_the_dots_says_nothing_of_the_rows(tmp_path):
    sweep, pictures = written(tmp_path / "s", [UNFAIR, FAIRER]), []
    for first_row in 0, 99:
        add_pictures(sweep, [0, 1] * 20, [0, 0, 1, 1] * 10, first_row=first_row)
        pictures.append(data_of(page_of(sweep))["scatter"])
    assert pictures[0] == pictures[1]


def test_refuses_when_one_group_would_be_left(tmp_path):
    counts = paired((600, 30, 0, 0), (400, 200, 0, 0), (3, 1, 0, 0), (2, 1, 0, 0))
    with pytest.raises(fairviz.FairvizError, match="fewer than two would be left"):
        fairviz.report(written(tmp_path / "s", [counts]), tmp_path / "report.html")
    assert not (tmp_path / "report.html").exists()
