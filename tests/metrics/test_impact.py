"""The reference group and the confidence intervals of impact ratios."""

import numpy as np
import pytest

import fairviz
from fairviz.metrics.impact import compute_impact_ratios


def make_counts(favourable_counts, sizes):
    counts = np.zeros((len(sizes), 2, 2), dtype=np.int64)
    counts[:, 1, 1], counts[:, 1, 0] = favourable_counts, np.subtract(sizes, favourable_counts)
    return counts


def simulate_ratios(rates, sizes, sample_count=2000):
    samples = np.random.default_rng(0).binomial(sizes, rates, (sample_count, len(sizes)))
    return [compute_impact_ratios(make_counts(sample, sizes), 1, np.array(sizes)) for sample in samples]


@pytest.mark.parametrize("small_size", [10, 60, 150])
@pytest.mark.parametrize("rate", [0.2, 0.5])
def test_a_small_group_does_not_put_large_ones_under_four_fifths(small_size, rate):
    results = simulate_ratios([rate] * 3, [2000, 2000, small_size])
    assert np.mean([(result.value[:2] < 0.8).any() for result in results]) <= 0.02


def test_a_favoured_minority_is_the_reference():
    result = compute_impact_ratios(make_counts([4000, 240], [10_000, 300]), 1, np.array([10_000, 300]))
    assert (result.reference, result.lowest) == (1, pytest.approx(0.5))
    assert result.lowest_interval[1] < 0.8


@pytest.mark.parametrize(
    ("rates", "sizes"),
    [
        ([0.4, 0.6], [300, 200]),
        ([0.05, 0.1], [100, 100]),
        ([0.5, 0.5, 0.5], [2000, 2000, 10]),
        ([0.5] * 20, [100] * 20),
        ([0.3, 0.45, 0.5, 0.5], [60, 500, 400, 900]),
    ],
)
def test_the_interval_of_the_lowest_ratio_covers_it(rates, sizes):
    low, high = np.transpose([result.lowest_interval for result in simulate_ratios(rates, sizes)])
    expected = min(rates) / max(rates)
    assert np.mean((low <= expected) & (expected <= high)) >= 0.93


def test_the_interval_of_two_large_groups_is_close_to_katzs():
    result = compute_impact_ratios(make_counts([800, 1200], [2000, 2000]), 1, np.array([2000, 2000]))
    margin = 1.96 * np.sqrt(1 / 800 - 1 / 2000 + 1 / 1200 - 1 / 2000)
    assert result.lowest_interval == pytest.approx(2 / 3 * np.exp([-margin, margin]), abs=0.001)


def test_an_audit_names_its_reference_group():
    groups = np.repeat(["a", "b", "tiny"], [2000, 2000, 10])
    approved = np.r_[np.arange(2000) < 980, np.arange(2000) < 1000, np.arange(10) < 8]
    result = fairviz.audit(approved, approved, sensitive_features=groups, favourable=True)
    assert result.reference_group == ("b",)
    assert result.to_frame().impact_ratio.tolist() == pytest.approx([0.98, 1, 1.6])
    assert result.groups[0]["impact_ratio_low"] < 0.98 < 1 < result.groups[0]["impact_ratio_high"]
