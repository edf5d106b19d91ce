from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score

from fairviz.data.info import DecisionRule
from fairviz.training.calibration import fit_calibration, probabilities
from fairviz.training.decisions import decide, fit_offsets


def decisions(scores, y, positive=1, **rule):
    task = SimpleNamespace(rule=DecisionRule(**rule), positive=positive)
    return decide(scores, fit_offsets(scores, y, task))[0]


def binary(margin):
    return np.stack([0 * margin, margin])[None].astype(np.float32)


@given(st.integers(0, 1000), st.sampled_from([0, 1]))
def test_the_balanced_rule_finds_the_best_cut_off(seed, positive):
    rng = np.random.default_rng(seed)
    y = np.r_[0, 1, rng.random(40) < 0.2].astype(int)
    margin = np.round(y + rng.normal(size=42) - 3, 1)
    best = max((margin[y == 1] > cut).mean() + (margin[y == 0] <= cut).mean() for cut in margin) / 2
    found = decisions(binary(margin), y, positive, kind="balanced")
    assert balanced_accuracy_score(y, found) == pytest.approx(best)


def test_the_balanced_rule_finds_a_rare_third_class():
    rng = np.random.default_rng(0)
    y = rng.choice(3, 3000, p=[0.6, 0.37, 0.03])
    scores = ((y == np.arange(3)[:, None]) + rng.normal(size=(3, 3000)) - np.array([[0], [0], [4]]))[None]
    assert balanced_accuracy_score(y, decisions(scores, y, kind="most-likely")) < 0.55
    assert balanced_accuracy_score(y, decisions(scores, y, kind="balanced")) > 0.6


def test_the_top_rule_flags_the_highest_scores_and_never_splits_a_tie():
    margin, y = np.array([5, 4, 3, 3, 3, 3, 2, 1, 0, 0.0]), np.arange(10) % 2
    assert decisions(binary(margin), y, kind="top", share=0.2).tolist() == [1, 1] + [0] * 8
    assert decisions(binary(margin), y, kind="top", share=0.5).tolist() == [1] * 6 + [0] * 4
    assert decisions(binary(margin), y, 0, kind="top", share=0.2).tolist() == [1] * 8 + [0, 0]


@pytest.mark.parametrize(("shift", "fit_bias"), [(0.0, False), (0.3, True)])
def test_calibration_turns_margins_into_probabilities(shift, fit_bias):
    rng = np.random.default_rng(0)
    p = rng.beta(1.5, 3, 5000)
    y = (rng.random(5000) < p).astype(int)
    scores = binary(0.2 * np.log(p / (1 - p)) + shift)
    calibrated = probabilities(scores, fit_calibration(scores, y, fit_bias))[0, 1]
    assert np.abs(calibrated - p).mean() < 0.015
    assert np.abs(1 / (1 + np.exp(-scores[0, 1])) - p).mean() > 0.1


@given(st.integers(0, 1000), st.integers(2, 5))
def test_calibration_keeps_the_most_likely_class(seed, classes):
    rng = np.random.default_rng(seed)
    scores, y = rng.normal(size=(1, classes, 30)), rng.integers(classes, size=30)
    calibrated = probabilities(scores, fit_calibration(scores, y, fit_bias=False))
    np.testing.assert_array_equal(calibrated.argmax(1), scores.argmax(1))


@given(st.integers(0, 1000), st.integers(2, 5))
def test_local_scales_keep_the_most_likely_class(seed, classes):
    rng = np.random.default_rng(seed)
    scores, y = rng.normal(size=(2, classes, 200)), rng.integers(classes, size=200)
    calibrated = probabilities(scores, fit_calibration(scores, y, fit_bias=False, fit_scales=True))
    np.testing.assert_array_equal(calibrated.argmax(1), scores.argmax(1))


def test_local_scales_calibrate_scores_that_are_asymmetric():
    rng = np.random.default_rng(0)
    margin = rng.normal(scale=2, size=5000)
    p = 1 / (1 + np.exp(-np.where(margin > 0, 0.4, 1.5) * margin))
    scores, y = binary(margin), (rng.random(5000) < p).astype(int)
    plain, scaled = (
        np.abs(probabilities(scores, fit_calibration(scores, y, False, fit_scales))[0, 1] - p).mean()
        for fit_scales in (False, True)
    )
    assert scaled < 0.02 < 0.08 < plain
