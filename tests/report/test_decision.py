import numpy as np
import pytest

from fairviz.errors import FairvizError
from fairviz.metrics.counts import paired_table
from tests.report.sweeps import (
    COLLAPSED,
    FAIRER,
    LEVELLED,
    UNFAIR,
    add_audited,
    data_of,
    page_of,
    paired,
    text_of,
    written,
)
from tests.views.sweeps import invented_task


def test_leads_with_the_cost_and_who_gains_in_people_per_1000(tmp_path):
    page = page_of(written(tmp_path / "s", [UNFAIR, FAIRER]))
    decision = text_of(page, "decision")
    assert "Switch to the model at fairness weight 1 Today's gap in error rates is 50.0 points." in decision
    assert "falls from 50.0 points to 0.0 points" in decision
    assert "Right decisions in 1,000 820 → 830" in decision
    assert "110 90 gain and 20 lose" in decision
    assert (
        "“repaid: yes”, goes more often to east (+180 in 1,000), and less often to west (−40 in" in decision
    )
    assert (
        "“repaid: yes”, today's model gives the better decision to 500 in the east group and 900" in decision
    )
    assert "False alarms rise from 100 to 150 in 1,000" in decision and "Missed cases rise" not in decision
    # 180 of 1,000 moved one way: the standard error is 12.2.
    assert "east 1,000 tested 230 → 410 0 180 +180 likely +153 to +207" in text_of(page, "people")
    assert "east 500 → 200 (400 tested) 50 → 150 (600 tested)" in text_of(page, "mistakes")


def test_an_insignificant_loss_is_named_beside_a_sure_gain(tmp_path):
    churned = paired((600, 30, 60, 0), (400, 200, 120, 0), (600, 90, 60, 30), (400, 360, 0, 45))
    decision = text_of(page_of(written(tmp_path / "s", [UNFAIR, churned]), weight=1), "decision")
    assert "also went less often to west (−15 in 1,000), though not significantly." in decision


def test_a_harmful_prediction_turns_gains_into_losses(tmp_path):
    page = page_of(written(tmp_path / "s", [UNFAIR, FAIRER], favourable=0))
    assert "“repaid: no”, goes more often to west (+40 in 1,000), and less often to east" in text_of(
        page, "decision"
    )
    assert "east 1,000 tested 770 → 590 180 0 −180" in text_of(page, "people")
    assert "A false alarm is the mistake that harms" in text_of(page, "mistakes")
    assert "“repaid: yes”, which is bad for a person" in text_of(page, "slider")


def test_the_weight_is_chosen_on_validation_rows_and_judged_on_test_rows(tmp_path):
    sweep = written(tmp_path / "s", [UNFAIR, FAIRER, UNFAIR], validation=[UNFAIR, UNFAIR, FAIRER])
    decision = text_of(page_of(sweep), "decision")
    assert "weight 2, but the test does not show that it is fairer" in decision
    assert "a fixed rule" in decision
    chosen = text_of(page_of(sweep, weight=1), "decision")
    assert "Switch to the model at fairness weight 1" in chosen
    assert "The author chose" in chosen


def test_levelling_down_and_a_group_read_in_use_stand_in_the_decision(tmp_path):
    method = {"reads_group": True, "has_representation": False}
    page = page_of(written(tmp_path / "s", [UNFAIR, LEVELLED], method=method))
    assert "Levelling down: “repaid: yes” goes less often to west, and no group gains." in text_of(
        page, "decision"
    )
    assert "mainly by making people worse off" in text_of(page, "decision")
    assert "must be told each person's group" in text_of(page, "decision")
    assert "east 1,000 tested 230 → 230 0 0 0 same decisions" in text_of(page, "people")
    assert "dot" not in text_of(page, "slider")


def test_keeps_todays_model_when_only_a_collapsed_one_is_fairer(tmp_path):
    sweep = written(tmp_path / "s", [UNFAIR, COLLAPSED, 0 * UNFAIR])
    page = page_of(sweep, pins=[1])
    assert "Keep today's model" in text_of(page, "decision")
    assert "the model has collapsed" in text_of(page, "options")
    for choices, message in [
        ({"weight": 1}, "same answer"),
        ({"weight": 2}, "diverged"),
        ({"pins": [7]}, "no weight 7"),
        ({"gap": "odds"}, "no gap"),
        ({"today": "old score"}, "Choose from .*baseline"),
    ]:
        with pytest.raises(FairvizError, match=message):
            page_of(sweep, **choices)


def test_three_pins_stand_beside_today_and_the_proposal(tmp_path):
    sweep = written(tmp_path / "s", [UNFAIR, FAIRER, LEVELLED, UNFAIR, FAIRER])
    options = text_of(page_of(sweep, pins=[4, 2, 3]), "options")
    assert "Today Weight 1 Proposed Weight 2 Weight 3 Weight 4" in options
    assert "Get another decision in 1,000 0 110 110 0 110" in options
    with pytest.raises(FairvizError, match="room for 3"):
        page_of(sweep, pins=[1, 2, 3, 4])


def test_an_audited_model_is_todays_throughout(tmp_path):
    sweep = written(tmp_path / "s", [UNFAIR, FAIRER])
    # It picks 100 of east's "yes" rows where the baseline picks 200.
    west = (600, 90, 0, 0), (400, 360, 0, 0)
    beside_baseline = paired((600, 30, 0, 0), (400, 100, 100, 0), *west)
    beside_fairer = paired((600, 30, 60, 0), (400, 100, 220, 0), west[0], (400, 360, 0, 40))
    add_audited(sweep, np.array([beside_baseline, beside_fairer]))
    page = page_of(sweep)
    assert "the existing one, “old score”" in text_of(page, "decision")
    assert "770 → 830" in text_of(page, "decision")
    data = data_of(page)
    assert "from 75.0 points to 50.0" in data["plain"]["gaps"]["equalized-odds"]["points"][0]["sentence"]
    assert "from 0.750 to 0.500" in data["gaps"]["equalized-odds"]["points"][0]["sentence"]
    assert "820 → 830" in text_of(page_of(sweep, today="baseline"), "decision")


def test_three_classes_count_moves_that_are_neither_gain_nor_loss(tmp_path):
    a, y = np.repeat([0, 1], 300), np.tile([0, 1, 2], 200)
    moved = np.where((a == 0) & (y < 2), y + 1, y)
    counts = paired_table(y, y, np.stack([y, moved]), a, 2, 3)
    sweep = written(tmp_path / "s", counts, classes=("low", "mid", "high"), positive=0, favourable=2)
    decision = text_of(page_of(sweep, weight=1, gap="demographic-parity"), "decision")
    assert "it tested less fair" in decision
    assert "333 167 gain and 0 lose" in decision
    assert "The gap in error rates grows" in decision


def test_copies_of_weighted_rows_are_not_called_past_cases(tmp_path):
    assert page_of(written(tmp_path / "plain", [UNFAIR, FAIRER])).count("2,000 past cases") == 2
    weighted = {"weighted_by": "people", "design_effects": [[4, 4], [4, 4]]}
    page = page_of(written(tmp_path / "weighted", [UNFAIR, FAIRER], **weighted))
    assert "2,000 past cases" not in page and "every count includes the copies" in page


def test_says_when_nobody_chose_the_better_outcome(tmp_path):
    notes = invented_task(classes=("amber", "blue")).info.notes
    page = page_of(written(tmp_path / "s", [UNFAIR, FAIRER], notes=notes))
    assert "Check that “repaid: yes” is the better decision" in text_of(page, "decision")


def test_levelling_down_does_not_deny_a_small_sure_gain(tmp_path):
    slight = paired((600, 30, 5, 0), (400, 200, 3, 0), (600, 90, 0, 60), (400, 360, 0, 160))
    decision = text_of(page_of(written(tmp_path / "s", [UNFAIR, slight])), "decision")
    assert "more often to east (+8 in 1,000)" in decision
    assert "no group gains as much as 10 in 1,000" in decision


@pytest.mark.parametrize("weight", [None, 1])
def test_a_gap_that_cannot_be_measured_is_not_called_zero(tmp_path, weight):
    no_positives = paired((600, 30, 0, 0), (0, 0, 0, 0), (600, 90, 0, 0), (400, 360, 0, 0))
    sweep = written(tmp_path / "s", [no_positives] * 2, rule={"kind": "balanced"})
    page = page_of(sweep, gap="equal-opportunity", weight=weight)
    assert "gap in missed cases is undefined" in text_of(page, "decision")
    assert "balanced accuracy" in text_of(page, "decision")
    assert "east —" in text_of(page, "mistakes")
