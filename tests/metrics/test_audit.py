import json

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fairlearn
from numpy.testing import assert_allclose

from fairviz import FairvizError, audit

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
FIGURES = ("rows", "accuracy", "equalized_odds", "demographic_parity", "equal_opportunity")


@pytest.fixture
def people():
    rng = np.random.default_rng(0)
    sex, race = rng.choice(["F", "M"], 1000), rng.choice(["Black", "White"], 1000)
    y = rng.integers(2, size=1000)
    predicted = (rng.random(1000) < 0.2 + 0.5 * y + 0.15 * (sex == "M")).astype(int)
    return pd.DataFrame({"y": y, "predicted": predicted, "sex": sex, "race": race})


def run(table, by="sex", **options):
    return audit(table.y, table.predicted, sensitive_features=table[by], **{"favourable": 1} | options)


def from_cells(**groups):
    """Rows from each group's (TP, FP, FN, TN)."""
    cells = [(1, 1), (0, 1), (1, 0), (0, 0)]
    rows = [
        (*cell, name)
        for name, sizes in groups.items()
        for cell, size in zip(cells, sizes, strict=True)
        for _ in range(size)
    ]
    return pd.DataFrame(rows, columns=["y", "predicted", "sex"])


def figures(result):
    return [getattr(result, name) for name in FIGURES]


@pytest.mark.parametrize("weighted", [False, True])
def test_rates_and_gaps_agree_with_fairlearn(people, weighted):
    weights = np.random.default_rng(1).uniform(0.5, 3, 1000) if weighted else None
    theirs = fairlearn.MetricFrame(
        metrics={
            "selection_rate": fairlearn.selection_rate,
            "tpr": fairlearn.true_positive_rate,
            "fpr": fairlearn.false_positive_rate,
        },
        y_true=people.y,
        y_pred=people.predicted,
        sensitive_features=people[["sex", "race"]],
        sample_params={name: {"sample_weight": weights} for name in ("selection_rate", "tpr", "fpr")},
    )
    ours = run(people, ["sex", "race"], sample_weight=weights)
    assert_allclose(ours.to_frame().loc[theirs.by_group.index, theirs.by_group.columns], theirs.by_group)
    assert ours.demographic_parity == pytest.approx(theirs.difference()["selection_rate"])
    assert ours.equal_opportunity == pytest.approx(theirs.difference()["tpr"])
    assert ours.impact_ratio == pytest.approx(theirs.ratio()["selection_rate"])


def test_equalized_odds_of_two_groups_is_twice_fairlearns_mean(people):
    mean = fairlearn.equalized_odds_difference(
        people.y, people.predicted, sensitive_features=people.sex, agg="mean"
    )
    assert run(people).equalized_odds == pytest.approx(2 * mean)


def test_a_real_gap_lies_outside_its_chance_band(people):
    result = run(people)
    low, high = result.intervals["equalized_odds"]
    assert 0 < low < result.equalized_odds < high
    assert result.chance_bands["equalized_odds"] < result.equalized_odds
    assert result.notes == []


def test_a_group_without_positives_is_named_and_never_zero():
    result = run(from_cells(F=(0, 7, 0, 3), M=(5, 2, 5, 8)))
    stored = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert stored["groups"][0]["group"] == ["F"]
    assert stored["groups"][0]["tpr"] is None
    assert stored["equal_opportunity"] is None
    assert stored["equalized_odds"] == pytest.approx(0.5)
    assert stored["incomplete"]["equalized_odds"] == [["F"]]
    assert "Equalized odds is incomplete: there are no rows of F labelled 1" in repr(result)
    assert "nan" not in repr(result).lower()


@pytest.mark.parametrize("column", ["y", "sex"])
def test_one_group_or_one_label_is_refused(people, column):
    with pytest.raises(FairvizError, match=r"(?i)two"):
        run(people.assign(**{column: 1}))


def test_a_tiny_group_has_a_wide_interval_and_the_gap_is_given_without_it():
    result = run(from_cells(F=(80, 20, 20, 80), M=(70, 20, 30, 80), X=(0, 1, 2, 1)))
    tiny = result.to_frame().loc["X"]
    assert tiny["count"] == 4
    assert tiny.tpr_high - tiny.tpr_low > 0.6
    assert result.without_small_cells["equalized_odds"] == pytest.approx(0.1)
    assert "X labelled 1 (2)" in result.notes[0]
    assert "1.100 with them and 0.100 without" in result.notes[0]


def test_blank_groups_are_a_visible_group(people):
    people.loc[:99, "sex"] = None
    result = run(people)
    assert result.to_frame().loc["(missing)", "count"] == 100
    assert result.to_frame()["count"].sum() == result.rows == 1000


@pytest.mark.parametrize(("written", "read"), [("1,5", 1.5), ("007", 7), ("Yes.", "yes")])
def test_decisions_that_were_read_as_numbers_still_name_their_class(written, read):
    assert audit([written, "other"] * 2, [read] * 4, sensitive_features=list("aabb")).accuracy == 0.5


def test_blank_labels_are_left_out_and_counted():
    result = audit([1, 0, 1, None, 0], [1, 0, 0, None, 1], sensitive_features=list("aabcb"))
    assert result.rows == 4
    assert [group["base_rate"] for group in result.groups] == [0.5, 0.5]
    assert "1 row with a blank label" in result.notes[0]


@pytest.mark.parametrize("values", [(1, 2), (-1, 1), ("no", "yes"), (False, True), (0.0, 1.0)])
def test_label_values_do_not_matter(people, values):
    renamed = people.assign(y=np.take(values, people.y), predicted=np.take(values, people.predicted))
    assert figures(run(renamed, favourable=values[1])) == figures(run(people))


def test_the_other_positive_class_swaps_the_gaps():
    table = from_cells(F=(8, 2, 2, 8), M=(5, 3, 5, 7))
    usual, swapped = run(table), run(table, positive=0)
    assert (usual.equal_opportunity, swapped.equal_opportunity) == pytest.approx((0.3, 0.1))
    assert swapped.equalized_odds == pytest.approx(usual.equalized_odds)


def test_impact_ratios_use_the_favourable_outcome():
    denials = from_cells(F=(5, 5, 5, 85), M=(10, 10, 5, 75))
    assert run(denials, positive=1, favourable=0).impact_ratio == pytest.approx(0.889, abs=5e-4)
    assert run(denials).impact_ratio == pytest.approx(0.5)


def test_numbers_are_group_names_and_continuous_values_get_bins(people):
    assert run(people.assign(sex=(people.sex == "M") * 7)).to_frame().index.tolist() == ["0", "7"]
    binned = run(people.assign(sex=np.linspace(18, 90, 1000)))
    assert len(binned.groups) < 10
    assert binned.to_frame()["count"].sum() == 1000


def test_groups_that_read_alike_stay_apart():
    a = pd.DataFrame({"one": ["a-b", "a"] * 2, "two": ["c", "b-c"] * 2})
    result = audit([0, 0, 1, 1], [0, 1, 1, 1], sensitive_features=a)
    assert {group["group"] for group in result.groups} == {("a-b", "c"), ("a", "b-c")}


def test_row_order_changes_nothing_and_indexes_are_aligned(people):
    shuffled = people.sample(frac=1, random_state=0)
    assert run(shuffled).to_dict() == run(people).to_dict()
    aligned = audit(people.y[::-1], shuffled.predicted, sensitive_features=shuffled.sex, favourable=1)
    assert aligned.to_dict() == run(people).to_dict()


def test_selection_rate_by_hand():
    assert run(from_cells(F=(3, 1, 4, 2), M=(1, 1, 1, 1))).groups[0]["selection_rate"] == 0.4


def test_no_positive_predictions(people):
    result = run(people.assign(predicted=0))
    assert (result.to_frame()[["selection_rate", "tpr", "fpr"]] == 0).all(axis=None)
    assert result.to_dict()["impact_ratio"] is None
    assert result.collapsed
    assert "collapsed" in repr(result)


def test_a_frequency_weight_equals_repeating_the_row(people):
    weights = np.random.default_rng(2).integers(4, size=1000)
    people.loc[weights == 0, "sex"] = "never counted"
    weighted = run(people, sample_weight=weights, frequency_weights=True).to_dict()
    repeated = run(people.loc[people.index.repeat(weights)].reset_index()).to_dict()
    assert weighted == repeated


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf, "heavy", 1e12, 0.5])
def test_bad_weights_are_refused(people, weight):
    with pytest.raises(FairvizError, match="weights"):
        run(people, sample_weight=[1] * 999 + [weight], frequency_weights=True)


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        (np.linspace(0, 1, 1000), "look like scores"),
        (np.arange(1000) % 10 + 1, "look like scores"),
        (["maybe"] * 1000, "maybe"),
        ([0, 2] * 500, "2"),
        ([1, 0, None, 1] * 250, "blank in 250 .* row 3"),
    ],
)
def test_predictions_must_be_decisions(people, predicted, message):
    with pytest.raises(FairvizError, match=message):
        run(people.assign(predicted=predicted))


def test_three_classes():
    y = ["low", "mid", "high"] * 2
    result = audit(y, [*y[:3], "mid", "mid", "mid"], sensitive_features=list("aaabbb"), positive="high")
    assert figures(result) == pytest.approx([6, 4 / 6, 2, 2 / 3, 1])
