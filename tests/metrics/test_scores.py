import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score, roc_curve

from fairviz import FairvizError, audit
from fairviz.metrics.cutoffs import MOST_STEPS, Cutoffs, cutoff_steps
from fairviz.views.audit.sheet import Sheet

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
BY_HAND = {"y_true": [1, 0, 1, 0, 1, 0], "y_score": [7, 5, 4, 5, 5, 2], "sensitive_features": list("aaabbb")}


@pytest.fixture
def people():
    rng = np.random.default_rng(0)
    score = rng.random(2000).round(2)
    table = {"y": (rng.random(2000) < score).astype(int), "score": score, "sex": rng.choice(["F", "M"], 2000)}
    return pd.DataFrame(table | {"age": rng.integers(18, 80, 2000)})


def run(table, **options):
    return audit(
        table.y, y_score=table.score, sensitive_features=table.sex, features=table, favourable=1, **options
    )


@pytest.mark.parametrize(
    ("options", "flagged", "rule"),
    [
        ({"cutoff": 5}, [[1, 1], [1, 1]], "equal to or above 5 is predicted “1”"),
        ({"cutoff": 5, "low_is_positive": True}, [[1, 1], [2, 1]], "equal to or below 5"),
        ({"cutoff": {"a": 4, ("b",): 6}}, [[1, 2], [0, 0]], "(a 4; b 6)"),
        ({"cutoff": 7, "positive": 0}, [[0, 1], [0, 0]], "is predicted “0”"),
    ],
)
def test_the_rule_is_stated_and_counts_match_a_count_by_hand(options, flagged, rule):
    result = audit(**BY_HAND, **options)
    assert result.counts[..., options.get("positive", 1)].tolist() == flagged
    assert rule in result.rule
    assert rule in repr(result)


def test_a_single_precision_score_keeps_its_tie():
    scores = np.array([0.7, 0.1, 0.7, 0.1], dtype=np.float32)
    result = audit([1, 0, 1, 0], y_score=scores, cutoff=0.7, sensitive_features=list("aabb"))
    assert result.accuracy == 1
    assert cutoff_steps(scores).tolist() == [0.1, 0.7]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({}, "from 2 to 7, so they have no usual cut-off"),
        ({"cutoff": np.nan}, "finite number"),
        ({"cutoff": "5"}, "finite number"),
        ({"cutoff": {"a": 5}}, 'no cut-off for "b"'),
        ({"cutoff": {"a": 5, "b": 5, "c": 5}}, '"c", which is no group'),
        ({"cutoff": 5, "y_pred": [0] * 6}, "not both"),
        ({"y_score": None}, "decisions, or its scores"),
        ({"y_score": [0.1, 0.2, None, 0.3, 0.1, 0.1]}, "row 3 has a blank"),
        ({"y_score": [0.1, "high", 0.2, 0.3, 0.1, 0.1]}, 'row 2 has "high"'),
        ({"y_true": [0, 1, 2, 0, 1, 2], "cutoff": 5}, "two classes"),
    ],
)
def test_bad_scores_and_cutoffs_are_refused(changes, message):
    with pytest.raises(FairvizError, match=message):
        audit(**BY_HAND | changes)


def test_scores_that_run_backwards_are_pointed_out(people):
    assert run(people).notes == []
    stated = run(people.assign(score=1 - people.score), low_is_positive=False)
    assert any("Check the direction" in note for note in stated.notes)


@pytest.mark.parametrize("low_is_positive", [False, True])
def test_roc_curves_agree_with_scikit_learn(people, low_is_positive):
    weights = np.random.default_rng(1).uniform(0.5, 2, len(people))
    curves = run(people, sample_weight=weights, low_is_positive=low_is_positive).roc
    for curve, (_, group) in zip(curves, people.groupby("sex"), strict=True):
        asked = group.y, -group.score if low_is_positive else group.score
        fpr, tpr, _ = roc_curve(*asked, sample_weight=weights[group.index], drop_intermediate=False)
        assert_allclose([curve.fpr, curve.tpr], [fpr, tpr], atol=1e-12)
        assert curve.auc == pytest.approx(roc_auc_score(*asked, sample_weight=weights[group.index]))


def test_the_interval_of_an_auc_covers_the_truth():
    rng, y, groups = (
        np.random.default_rng(0),
        np.tile([0, 0, 1], 6000),
        np.repeat(range(100), 180).astype(str),
    )
    truth = 0.7602  # of two unit normals one apart
    curves = audit(y, y_score=rng.normal(y), cutoff=0, sensitive_features=groups).roc
    assert 90 <= sum(curve.auc_low < truth < curve.auc_high for curve in curves) < 100


def test_a_group_with_one_label_has_no_curve(people):
    people.loc[people.sex == "F", "y"] = 0
    stored = json.loads(json.dumps(run(people).to_dict(), allow_nan=False))
    assert (stored["roc"][0]["auc"], stored["roc"][0]["tpr"]) == (None, [])


def test_calibration_is_the_share_of_positives_at_each_score(people):
    people["score"] = (people.score * 4).round()
    found = run(people, cutoff=2).calibration
    assert_allclose(found.positives.value, people.groupby(["sex", "score"]).y.mean().unstack())
    assert_allclose(found.mean_score, [range(5)] * 2)


def test_weights_and_row_order_change_no_curve_and_no_subgroup(people):
    people.loc[people.age > 60, "score"] /= 2
    weights = np.random.default_rng(2).integers(4, size=len(people))
    weighted = run(people, sample_weight=weights, frequency_weights=True)
    repeated = run(people.loc[people.index.repeat(weights)].sample(frac=1, random_state=0))
    assert [curve.auc_low for curve in weighted.roc] == [curve.auc_low for curve in repeated.roc]
    assert_array_equal(weighted.calibration.positives.hits, repeated.calibration.positives.hits)
    assert weighted.subgroups() == repeated.subgroups()
    assert weighted.subgroups().found


def test_skewed_scores_get_steps_where_the_people_are():
    scores = np.random.default_rng(0).beta(0.3, 40, 10_000)
    steps = cutoff_steps(scores, [0.5])
    assert 50 < len(steps) <= MOST_STEPS and 0.5 in steps
    assert np.bincount(np.searchsorted(steps, scores)).max() < 0.03 * len(scores)


ROWS = st.tuples(st.sampled_from([0, 1, None]), st.integers(0, 4), st.sampled_from(["a", "b", "c", None]))


@settings(max_examples=20)
@given(
    st.lists(ROWS, min_size=4, max_size=25), st.booleans(), st.integers(0, 1), st.sampled_from([None, 0.5])
)
def test_every_slider_position_equals_an_audit_at_those_cutoffs(table, low_is_positive, positive, weight):
    y, scores, groups = zip(*table, strict=True)
    options = {"low_is_positive": low_is_positive, "positive": positive, "sensitive_features": groups}
    try:
        rows = audit(
            y, y_score=scores, cutoff=2, sample_weight=weight and [weight] * len(y), **options
        ).decided
    except FairvizError:
        return
    sheet = Sheet(rows)
    for step, counts in zip(sheet.steps, sheet.counts, strict=True):
        assert_array_equal(counts, rows.at(Cutoffs((step,) * sheet.groups, low_is_positive)).counts)
    data = sheet.data(sheet.stated, True, None)
    assert "nan" not in json.dumps(data, allow_nan=False).lower()
    released = sheet.data([0, *sheet.stated[1:]], False, None)["here"]
    preview = data["tracks"][0][0]
    if weight is None:
        assert preview == released
    else:  # the confidence intervals need the design effects at the released threshold
        assert [tile["value"] for tile in preview["tiles"]] == [tile["value"] for tile in released["tiles"]]
        assert "significant" not in preview["evidence"]
