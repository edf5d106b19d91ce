"""The (group, label) cells on which changes are tested and weights are selected.

A small cell's sampling error dominates a worst-pair gap. Such a cell therefore counts only where its
studentized difference from the other groups is significant.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from fairviz.metrics.design_effects import Effect
from fairviz.metrics.gaps import Criterion, count_effective_rows, gap
from fairviz.metrics.intervals import compute_upper_bound, find_surest_pair
from fairviz.metrics.rates import TAIL, compute_unit_variance, ratio

MIN_TESTED_CELL_SIZE = 10
# A cell is imprecise if its standard error is over twice that of the cells that show the baseline's gap.
MIN_RELATIVE_CELL_SIZE = 1 / 4


class SelectionGap(NamedTuple):
    """The validation gap over the tested `cells`, and the upper end of its 95% confidence interval."""

    cells: np.ndarray
    value: np.ndarray
    high: np.ndarray


def estimate_selection_gap(
    baseline_counts: np.ndarray, counts: np.ndarray, criterion: Criterion, positive: int, effect: Effect = 1
) -> SelectionGap:
    cells = select_tested_cells(baseline_counts, counts, criterion, positive, effect)
    high = compute_upper_bound(counts, criterion, positive, cells, effect)
    return SelectionGap(cells, gap(counts, criterion, positive, cells), high)


def select_tested_cells(
    baseline_counts: np.ndarray, counts: np.ndarray, criterion: Criterion, positive: int, effect: Effect = 1
) -> np.ndarray:
    """Return the mask (..., groups, classes) of the cells that are precise or that differ significantly."""
    table = count_effective_rows(counts, criterion, positive, None, effect)
    sizes = table.sum(-1)
    testable = sizes >= MIN_TESTED_CELL_SIZE
    testable |= ~(testable.sum(-2) > 1).any(-1)[..., None, None]
    baseline = count_effective_rows(
        np.broadcast_to(baseline_counts, counts.shape), criterion, positive, None, effect
    )
    pair = find_surest_pair(baseline * testable[..., None])
    pair_size = np.take_along_axis(sizes * testable, pair[..., None], -2).min(-2, keepdims=True)
    precise = sizes >= MIN_RELATIVE_CELL_SIZE * pair_size
    tested = testable & (precise | _find_outlying_cells(table * testable[..., None]))
    return np.broadcast_to(tested, counts.shape[:-1])


def _find_outlying_cells(table: np.ndarray) -> np.ndarray:
    """Return True (..., groups, strata) where a cell differs significantly from its stratum's largest."""
    sizes = table.sum(-1, keepdims=True)
    largest = sizes.argmax(-3, keepdims=True)
    rates = ratio(table, sizes)
    largest_rates, largest_sizes = (np.take_along_axis(each, largest, -3) for each in (rates, sizes))
    variance = ratio(compute_unit_variance(rates, sizes, largest_rates), sizes)
    variance += ratio(compute_unit_variance(largest_rates, largest_sizes, largest_rates), largest_sizes)
    outcome_count = 1 if table.shape[-1] == 2 else table.shape[-1]
    test_count = outcome_count * np.maximum((sizes > 0).sum((-3, -2, -1), keepdims=True), 1)
    critical_value = -np.vectorize(NormalDist().inv_cdf, otypes=[float])(TAIL / test_count)
    return (np.abs(rates - largest_rates) > critical_value * np.sqrt(variance)).any(-1)
