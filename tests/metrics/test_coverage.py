"""Intervals are checked against populations whose true gaps are known."""

import numpy as np
import pytest

from fairviz.metrics import rates
from fairviz.metrics.gaps import CRITERIA, gap
from fairviz.metrics.intervals import gap_interval, paired_change

SAMPLES = 1000
# Three standard errors of the simulation above the nominal 5%.
MISSES = 0.07
SHAPES = [(2, 2), (4, 2), (2, 3), (4, 3)]
SIZES = {"small": (8, 20), "large": (500, 2000), "uneven": (6, 1000)}


def model(groups, classes, skill, tilt=0.0, favoured=0):
    """P(prediction | group, label). `tilt` moves one group's predictions towards the last class."""
    shares = np.tile(skill * np.eye(classes) + (1 - skill) / classes, (groups, 1, 1))
    shares[favoured] = (1 - tilt) * shares[favoured] + tilt * np.eye(classes)[-1]
    return shares


def together(baseline, other, agreement):
    """P(baseline's prediction, other's | group, label): mixes the closest coupling with independence."""
    overlap = np.minimum(baseline, other)
    rest = (baseline - overlap)[..., :, None] * (other - overlap)[..., None, :]
    closest = overlap[..., None] * np.eye(other.shape[-1]) + rest / np.maximum(
        1 - overlap.sum(-1), 1e-12
    ).reshape(*other.shape[:2], 1, 1)
    return agreement * closest + (1 - agreement) * baseline[..., :, None] * other[..., None, :]


def sample(shares, size):
    """The population's table and samples from it. Labels are equally likely in every group."""
    groups = len(shares)
    rows = np.geomspace(*SIZES[size], groups).astype(int) * shares.shape[1]
    flat = shares.reshape(groups, -1) / shares.shape[1]
    draws = np.random.default_rng(0).multinomial(rows, flat, size=(SAMPLES, groups))
    return (flat * rows[:, None]).reshape(shares.shape), draws.reshape(SAMPLES, *shares.shape)


def populations(groups, classes):
    """Pairs of models. Only in the last is the second model fairer."""
    fair, unfair = model(groups, classes, 0.6), model(groups, classes, 0.6, 0.3)
    return {
        "both fair": (fair, fair),
        "both fair, the second less noisy": (model(groups, classes, 0.0), model(groups, classes, 0.98)),
        "equally unfair": (unfair, unfair),
        "equally unfair, to another group": (unfair, model(groups, classes, 0.6, 0.3, favoured=1)),
        "fairer": (unfair, model(groups, classes, 0.6, 0.05)),
    }


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(("groups", "classes"), SHAPES)
def test_gap_interval_covers_the_true_gap(groups, classes, size):
    for skill, tilt in [(0.6, 0), (0.95, 0), (0.6, 0.05), (0.6, 0.4)]:
        truth, tables = sample(model(groups, classes, skill, tilt), size)
        for criterion in CRITERIA:
            true_gap = gap(truth, criterion, 1).round(12)
            low, high = gap_interval(tables, criterion, 1)
            assert np.mean((true_gap < low) | (true_gap > high)) <= MISSES, (criterion, skill, tilt)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(("groups", "classes"), SHAPES[:3])  # the last has the widest intervals, and is slow
def test_paired_interval_rarely_claims_a_change_that_is_not_there(groups, classes, size):
    for name, (baseline, other) in populations(groups, classes).items():
        truth, tables = sample(together(baseline, other, agreement=0.8), size)
        for measure in (*CRITERIA, "accuracy", "balanced-accuracy"):
            true_change = paired_change(truth, measure, 1)[0].round(12)
            _, low, high = paired_change(tables, measure, 1)
            assert np.mean(high < true_change) <= 0.05, (name, measure)
            assert np.mean((high < true_change) | (low > true_change)) <= MISSES, (name, measure)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_intervals_are_narrow_enough_to_find_real_effects(criterion):
    _, tables = sample(together(model(2, 2, 0.4, 0.5), model(2, 2, 0.4, 0.05), agreement=0.95), "large")
    assert np.mean(paired_change(tables, criterion, 1)[2] < 0) > 0.9

    baseline = tables.sum(-1)
    low, high = gap_interval(baseline, criterion, 1)
    assert np.mean(low > 0) > 0.8
    assert np.mean(high - low) < 1.25 * 2 * rates.Z95 * gap(baseline, criterion, 1).std()


@pytest.mark.parametrize("size", SIZES)
def test_accuracy_intervals_cover(size):
    truth, tables = sample(model(2, 3, 0.7, 0.3), size)
    for measure, interval in [
        (rates.accuracy, rates.accuracy_interval),
        (rates.balanced_accuracy, rates.balanced_accuracy_interval),
    ]:
        low, high = interval(tables)
        assert 0.92 <= np.mean((low <= measure(truth)) & (measure(truth) <= high)) <= 0.985
