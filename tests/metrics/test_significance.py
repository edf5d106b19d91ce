"""The max-T permutation test, and changes in a gap beside small groups."""

import numpy as np
import pytest

from fairviz.metrics.changes import estimate_gap_change
from fairviz.metrics.gaps import CRITERIA, gap
from fairviz.metrics.significance import estimate_gap
from fairviz.metrics.tested_cells import select_tested_cells
from tests.metrics.test_coverage import model, sample

EOD = "equalized-odds"


def draw_counts(rates, cell_sizes, sample_count):
    """Return count tables for `rates` and `cell_sizes`, which broadcast to (groups, labels)."""
    rates, cell_sizes = np.broadcast_arrays(rates, cell_sizes)
    predicted = np.random.default_rng(0).binomial(cell_sizes, rates, (sample_count, *rates.shape))
    return np.stack([cell_sizes - predicted, predicted], axis=-1)


def draw_paired(before, after, cell_sizes, sample_count):
    """Return paired tables in which each model thresholds the same uniform score."""
    before, after, cell_sizes = np.broadcast_arrays(before, after, cell_sizes)
    both = np.minimum(before, after)
    joint = np.stack([1 - np.maximum(before, after), after - both, before - both, both], axis=-1)
    draws = np.random.default_rng(0).multinomial(cell_sizes, joint, (sample_count, *cell_sizes.shape))
    return draws.reshape(sample_count, -1, 2, 2, 2)


@pytest.mark.parametrize(("tiny_group_count", "sample_count"), [(0, 100), (1, 100), (30, 20), (998, 1)])
def test_tiny_groups_do_not_mask_a_gap_between_large_ones(tiny_group_count, sample_count):
    rates = [[0.2, 0.7], [0.3, 0.8]] + [[0.25, 0.75]] * tiny_group_count
    counts = draw_counts(rates, [[1000]] * 2 + [[10]] * tiny_group_count, sample_count)
    assert estimate_gap(counts, EOD, 1).significant.all()


def test_a_tiny_cell_does_not_mask_the_other_cell_of_its_group():
    counts = draw_counts([[0.25, 0.7], [0.4, 0.7]], [[1000, 1000], [500, 2]], 100)
    assert estimate_gap(counts, EOD, 1).significant.all()


@pytest.mark.parametrize("rates", [[0.3, 0.7], [0.02, 0.97]])
@pytest.mark.parametrize("cell_sizes", [[1000, 1000], [1000, 1000, 10], [1000, 300, 20, 8, 5, 3, 1]])
def test_the_false_positive_rate_is_nominal(rates, cell_sizes):
    counts = draw_counts(rates, np.array(cell_sizes)[:, None], 300)
    assert 0.015 <= estimate_gap(counts, EOD, 1).significant.mean() <= 0.088  # 5% ± 3 standard errors


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(("shape", "size"), [((2, 2), "large"), ((2, 3), "uneven"), ((4, 2), "small")])
def test_the_interval_covers_and_agrees_with_the_test(shape, size, criterion):
    truth, tables = sample(model(*shape, 0.6, 0.3), size)
    estimate, true_gap = estimate_gap(tables[:200], criterion, 1), gap(truth, criterion, 1)
    assert np.mean((estimate.low <= true_gap) & (true_gap <= estimate.high)) >= 0.93
    assert ((estimate.low > 0) == estimate.significant).all()
    assert ((estimate.value > estimate.threshold) == estimate.significant).all()


def test_the_p_value_of_two_rates_is_that_of_fishers_exact_test():
    counts = np.array([[[0, 0], [500, 500]], [[0, 0], [460, 540]]])
    assert estimate_gap(counts, "equal-opportunity", 1).p_value == pytest.approx(
        0.081, abs=0.018
    )  # 3 Monte Carlo standard errors
    assert np.isnan(estimate_gap(counts, "equal-opportunity", 0).p_value)


def test_a_tiny_group_does_not_mask_a_decrease():
    before, after = [[0.2, 0.65], [0.3, 0.8], [0.2, 0.65]], [[0.25, 0.72]] * 3
    change = estimate_gap_change(draw_paired(before, after, [[750], [750], [12]], 100), EOD, 1)
    assert np.mean(change.overall.direction < 0) < 0.2 and np.mean(change.tested.direction < 0) >= 0.9
    assert change.tested.value == pytest.approx(change.after - change.before)
    assert not change.excluded_cells[:, :2].any()


@pytest.mark.parametrize(
    "after",
    [
        [[0.25, 0.7], [0.35, 0.85], [0.25, 0.7]],
        [[0.3, 0.8], [0.2, 0.65], [0.2, 0.65]],
        [[0.25, 0.72], [0.25, 0.72], [0.9, 0.1]],
    ],
    ids=["same gap", "reversed gap", "larger gap in the small group"],
)
def test_no_decrease_is_reported_where_the_gap_does_not_decrease(after):
    before = [[0.2, 0.65], [0.3, 0.8], [0.2, 0.65]]
    change = estimate_gap_change(draw_paired(before, after, [[750], [750], [20]], 150), EOD, 1)
    assert np.mean(change.tested.direction < 0) <= 0.05


def test_a_significant_decrease_starts_from_a_significant_gap():
    paired = draw_paired([[0.2, 0.7], [0.26, 0.76]], [[0.23, 0.73]] * 2, [[300], [300]], 150)
    decreased = estimate_gap_change(paired, EOD, 1).tested.direction < 0
    assert decreased.any() and estimate_gap(paired[decreased].sum(-1), EOD, 1).significant.all()


def test_a_small_cell_is_tested_only_where_it_differs_significantly():
    baseline = np.array([[[800, 200], [300, 700]], [[600, 400], [100, 900]], [[14, 6], [4, 16]]])
    outlying = baseline.copy()
    outlying[2, 1] = 19, 1
    cells = select_tested_cells(baseline, np.stack([baseline, outlying]), EOD, 1)
    assert cells[:, :2].all() and cells[:, 2].tolist() == [[False, False], [False, True]]
