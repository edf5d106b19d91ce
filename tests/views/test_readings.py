"""Sentences, headline numbers, the table and the plot, against counts small enough to work by hand."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from fairviz.data.info import DecisionRule, TaskInfo
from fairviz.metrics.intervals import gap_interval
from fairviz.views import sentences
from fairviz.views.gap_limit import build_limit_steps
from fairviz.views.group_table import group_tables, widest_pair
from fairviz.views.headline import gap_tile, score_tile
from fairviz.views.pareto import marker, pareto_figure
from fairviz.views.readings import Readings
from fairviz.views.theme import LIGHT

EOD = "equalized-odds"
# A model is each group's (true positives, false positives), out of 1,000 positives and 1,000 negatives.
UNFAIR = [(600, 100), (800, 200)]  # accuracy 0.775, EOd 0.3
FAIRER = [(700, 190), (720, 200)]  # accuracy 0.7575, EOd 0.03
NOBODY = [(0, 0), (0, 0)]
FAILED = None


def paired(models, sizes):
    """Each model says yes to the first rows of a cell, so any two agree as far as they can."""
    baseline = next(model for model in models if model)
    table = np.zeros((len(models), len(sizes), 2, 2, 2), dtype=np.int64)
    for point, model in enumerate(models):
        for group, label in np.ndindex(len(sizes), 2) if model else ():
            rows = np.arange(sizes[group][label])
            before, now = (1 * (rows < which[group][1 - label]) for which in (baseline, model))
            np.add.at(table[point, group, label], (before, now), 1)
    return table


def readings(
    *models, validation=None, repeat=None, sizes=((1000, 1000),) * 2, weights=None, rule="most-likely"
):
    task = TaskInfo(
        name="table",
        title="Loans",
        label="repaid",
        classes=("no", "yes"),
        class_values=(0, 1),
        positive=1,
        favourable=1,
        attributes=("region",),
        groups=[(name,) for name in ("North", "South", "Isles")[: len(sizes)]],
        privileged=1,
        rule=DecisionRule(kind=rule),
        cell_sizes=sizes,
        digest="",
    )
    later = [paired(repeat, sizes)] if repeat else []
    splits = (np.stack([paired(split, sizes), *later]) for split in (validation or models, models))
    return Readings(task, weights or tuple(range(len(models))), *splits)


def answer_limit(evaluation, limit):
    return [step for step in build_limit_steps(evaluation, EOD)["steps"] if step["least"] <= limit][-1]


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ([(700, 190), (720, 210)], "falls from 0.300 to 0.040, at a cost of 20 right decisions in 1,000."),
        (
            [(800, 200), (880, 200)],
            "falls from 0.300 to 0.080, and the model gains 45 right decisions in 1,000.",
        ),
        (
            [(400, 100), (800, 200)],
            "rises from 0.300 to 0.500, and the model loses 50 right decisions in 1,000.",
        ),
        (
            [(600, 100), (960, 200)],
            "rises from 0.300 to 0.460, and the model gains 40 right decisions in 1,000.",
        ),
        (
            [(602, 102), (800, 200)],
            "goes from 0.300 to 0.296 (the change is not statistically significant), "
            "with no significant change in accuracy (0 in 1,000 decisions).",
        ),
    ],
)
def test_the_sentence_follows_the_direction_that_the_interval_shows(model, expected):
    assert (
        sentences.sentence(readings(UNFAIR, model), EOD, 1) == f"At λ = 1 the equalized odds gap {expected}"
    )


def test_a_large_fall_on_few_rows_is_not_claimed():
    few = readings([(6, 1), (8, 2)], [(7, 2), (7, 2)], sizes=((10, 10),) * 2)
    assert "goes from 0.300 to 0.000 (the change is not" in sentences.sentence(few, EOD, 1)
    assert "0.300, is not statistically significant" in sentences.evidence(few, EOD, 0)
    assert gap_tile(few, EOD, 1).tone == "unclear"


def test_the_baseline_and_a_model_that_copies_it():
    same = readings(UNFAIR, UNFAIR)
    assert sentences.sentence(same, EOD, 0) == (
        "With no fairness term the model gets 775 in 1,000 decisions right, "
        "and its equalized odds gap is 0.300."
    )
    assert "0.300, is statistically significant (p < 0.001)" in sentences.evidence(same, EOD, 0)
    assert sentences.sentence(same, EOD, 1).endswith("gap stays at 0.300.")


def test_the_baseline_is_the_lowest_weight_that_trained():
    late = readings(FAILED, UNFAIR, FAIRER, weights=(0.5, 2, 8))
    assert "diverged" in sentences.sentence(late, EOD, 0)
    assert sentences.sentence(late, EOD, 1).startswith("At λ = 2, the baseline,")
    assert gap_tile(late, EOD, 2).change == "−0.270 vs λ = 2"
    assert (score_tile(late, 0).value, marker(late, EOD, 0)) == ("—", None)
    assert "λ = 0.5" in pareto_figure(late, EOD, LIGHT)["layout"]["annotations"][-1]["text"]


def test_a_collapsed_model_is_never_praised_or_picked():
    collapsing = readings(UNFAIR, NOBODY)
    assert "collapsed" in sentences.sentence(collapsing, EOD, 1)
    assert "No more accurate than always guessing “no”." in sentences.warnings(collapsing, EOD, 1)
    assert gap_tile(collapsing, EOD, 1).tone == "unclear"
    assert {step["point"] for step in build_limit_steps(collapsing, EOD)["steps"]} == {0}
    assert build_limit_steps(readings(NOBODY), EOD)["steps"] == []


def test_levelling_down_names_who_lost():
    levelled = readings(UNFAIR, [(600, 100), (620, 110)], FAIRER)
    assert sentences.warnings(levelled, EOD, 1) == [
        "Levelling down: “yes” goes less often to South, and no group gains."
    ]
    assert sentences.warnings(levelled, EOD, 2) == []


@pytest.mark.parametrize(
    ("model", "criterion", "said"),
    [
        ([(608, 100), (620, 110)], EOD, "South, and no group gains as much as 10 in 1,000."),
        # North gets “yes” far more often, but only among the rows that this gap ignores.
        ([(600, 400), (620, 200)], "equal-opportunity", "among people labelled “yes”, “yes” goes less"),
    ],
)
def test_levelling_down_denies_no_gain_that_the_table_shows(model, criterion, said):
    (warning,) = sentences.warnings(readings(UNFAIR, model), criterion, 1)
    assert said in warning


def test_levelling_down_does_not_say_less_often_of_a_group_that_gets_more_overall():
    # South loses 30 of its 1,000 positives, and gains 45 of its 9,000 negatives.
    swept = readings([(600, 900), (800, 900)], [(600, 900), (770, 945)], sizes=((9000, 1000),) * 2)
    assert "for at least one label, “yes” goes less often to South" in sentences.warnings(swept, EOD, 1)[-1]


def test_the_balanced_rule_reports_balanced_accuracy():
    rare = readings([(60, 90), (80, 180)], [(50, 90), (50, 90)], sizes=((900, 100),) * 2, rule="balanced")
    tile = score_tile(rare, 0)
    assert (tile.title, tile.value) == ("Balanced accuracy", "77.5%")  # (0.70 + 0.85) / 2
    assert "7.5 points of balanced accuracy" in sentences.sentence(rare, EOD, 1)  # (0.5 + 0.9) / 2


def test_choices_use_validation_rows_and_figures_use_test_rows():
    crossed = readings(UNFAIR, FAIRER, UNFAIR, validation=[UNFAIR, [(500, 100), (800, 200)], FAIRER])
    assert [answer_limit(crossed, limit)["point"] for limit in (0.1, 0.32, 0.4)] == [2, 2, 0]
    assert "exceeds the limit on the test set (test gap 0.300" in answer_limit(crossed, 0.1)["text"]
    assert crossed.gaps[EOD].recommended == 2
    front = pareto_figure(crossed, EOD, LIGHT)["data"][-1]
    assert (front["customdata"], front["y"]) == ([2, 0], pytest.approx([0.3, 0.3]))


def test_other_repeats_only_add_a_labelled_mean():
    twice = readings(UNFAIR, repeat=[FAIRER])
    tile = gap_tile(twice, EOD, 0)
    assert tile.value == "0.300"
    assert "Mean of 2 repeats: 0.165, standard deviation 0.191." in tile.help


def test_the_gap_axis_is_inverted_and_names_its_definition():
    axis = pareto_figure(readings(UNFAIR, FAIRER), EOD, LIGHT)["layout"]["yaxis"]
    assert axis["range"][0] > 0.3 > 0 > axis["range"][1]
    assert "|ΔTPR| + |ΔFPR|" in axis["title"]["text"]


def test_the_table_holds_counts_wilson_intervals_and_changes():
    both = readings(UNFAIR, FAIRER)
    (table,) = group_tables(both)
    tpr, fpr, selected = table["points"][1][0]
    assert table["sizes"] == ["2,000", "2,000"]
    assert (tpr["text"], tpr["count"], tpr["change"]) == ("70.0%", "700 of 1,000", "+10.0")
    assert tpr["interval"] == "67.1–72.8%"
    assert (fpr["text"], selected["count"]) == ("19.0%", "890 of 2,000")
    assert widest_pair(both, EOD, 0) == {"groups": [0, 1], "differences": ["0.200", "0.100", "0.150"]}


def test_a_group_with_no_positives_is_undefined_and_makes_the_gap_incomplete():
    lacking = readings([*UNFAIR, (0, 70)], sizes=((1000, 1000), (1000, 1000), (100, 0)))
    tpr, fpr, _ = group_tables(lacking)[0]["points"][0][2]
    assert tpr == {"text": "undefined", "reason": "no test rows are “yes”"}
    assert fpr["text"] == "70.0%"
    tile = gap_tile(lacking, EOD, 0)
    assert (tile.value, tile.caution) == ("0.600", "Incomplete")
    assert sentences.cell_notes(lacking, EOD) == ["The gap is incomplete: no test rows for Isles (yes)."]
    assert sentences.cell_notes(lacking, "demographic-parity") == []


def test_the_gap_is_given_with_and_without_small_cells():
    tiny = readings([*UNFAIR, (0, 15)], sizes=((1000, 1000), (1000, 1000), (100, 4)))
    tile = gap_tile(tiny, EOD, 0)
    assert (tile.value, tile.caution) == ("0.850", "Without small cells†: 0.300")
    assert [cell["small"] for cell in group_tables(tiny)[0]["points"][0][2]] == [True, False, False]
    assert "Isles (yes)" in sentences.cell_notes(tiny, EOD)[0]
    assert "is statistically significant" in sentences.evidence(
        readings([*UNFAIR, (1, 15)], sizes=((1000, 1000), (1000, 1000), (100, 1))), EOD, 0
    )


MODELS = st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)), min_size=2, max_size=2)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(MODELS, min_size=1, max_size=5), st.floats(0, 1.2))
def test_the_steps_give_the_best_weight_within_any_limit(models, limit):
    drawn = readings(*models, sizes=((40, 40),) * 2)
    assume(drawn.eligible.any())
    step, gap = answer_limit(drawn, limit), drawn.gaps[EOD]
    upper_bounds = gap_interval(drawn.counts, EOD, 1)[1]
    right = [sum(hits - false for hits, false in model) for model in models]
    within = [
        right[point] for point in drawn.points if upper_bounds[point] <= limit and drawn.eligible[point]
    ]
    if within:
        assert right[step["point"]] == max(within)
    else:
        assert upper_bounds[step["point"]] == upper_bounds[drawn.eligible].min()
    assert step["confirmed"] == ("confirms the limit" in step["text"]) == (gap.high[step["point"]] <= limit)


@pytest.mark.parametrize(
    ("limit", "expected_text"),
    [
        (0.05, "λ = 1 comes closest on validation rows, but the data cannot establish the limit"),
        (
            0.1,
            "λ = 1 is the most accurate within that on validation rows, and the test set confirms the limit",
        ),
    ],
)
def test_a_limit_allows_for_sampling_error(limit, expected_text):
    text = answer_limit(readings(UNFAIR, FAIRER), limit)["text"]
    assert text == f"{expected_text} (test gap 0.030, 95%: 0.000–0.083)."


def test_a_tiny_group_changes_neither_the_recommendation_nor_the_finding():
    sizes = (1000, 1000), (1000, 1000), (12, 12)
    evaluation = readings([*UNFAIR, (8, 2)], [*FAIRER, (6, 4)], sizes=sizes)
    assert evaluation.gaps[EOD].value[1] > evaluation.gaps[EOD].value[0]
    assert evaluation.gaps[EOD].recommended == 1
    sentence = sentences.sentence(evaluation, EOD, 1)
    assert "falls from 0.300 to 0.030 without the small cells of Isles" in sentence
    assert "0.353, is not statistically significant" in sentences.evidence(evaluation, EOD, 1)


def test_a_sweep_opens_on_a_gap_that_falls_on_validation_rows():
    parity = "demographic-parity"
    # Selection rates meet at 0.4, while equalized odds goes from 0.3 to 0.32.
    parity_only = [(620, 180), (780, 20)]
    assert [readings(UNFAIR, FAIRER).opening_gap(aim) for aim in (EOD, parity)] == [EOD, parity]
    assert readings(UNFAIR, parity_only).opening_gap(EOD) == parity
    assert readings(UNFAIR, parity_only, validation=[UNFAIR, UNFAIR]).opening_gap(EOD) == EOD
