"""The significance of a change in a gap, from a baseline on the same rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairviz.metrics.design_effects import INDEPENDENT, PairedEffects
from fairviz.metrics.gaps import Criterion, gap, undefined_cells
from fairviz.metrics.intervals import paired_change
from fairviz.metrics.significance import compute_p_value, is_significant
from fairviz.metrics.tested_cells import select_tested_cells


class Change(NamedTuple):
    """A change with its 95% confidence interval, as arrays over models."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @property
    def direction(self) -> np.ndarray:
        """1 for a significant increase, -1 for a significant decrease, and otherwise 0."""
        return (self.low > 0).astype(int) - (self.high < 0)


@dataclass(frozen=True)
class GapChange:
    """`overall` is the change over all cells, and `tested` the one that decides its significance.

    They differ only where the change is significant without `excluded_cells` (..., groups, classes) and not
    with them. `before` and `after` are the gaps that `tested` compares.
    """

    overall: Change
    tested: Change
    before: np.ndarray
    after: np.ndarray
    excluded_cells: np.ndarray


def estimate_gap_change(
    paired: np.ndarray, criterion: Criterion, positive: int, effects: PairedEffects = INDEPENDENT
) -> GapChange:
    """Test the change from the baseline in a `paired_table`."""
    before, after = paired.sum(-1), paired.sum(-2)
    can_decrease = is_significant(compute_p_value(before, criterion, positive, effects.baseline))
    can_increase = is_significant(compute_p_value(after, criterion, positive, effects.model))

    def estimate_change(table: np.ndarray) -> Change:
        value, low, high = paired_change(table, criterion, positive, effects.change)
        # A gap that may be 0 cannot be significantly larger than another.
        return Change(
            value,
            np.where(can_increase, low, np.minimum(low, 0)),
            np.where(can_decrease, high, np.maximum(high, 0)),
        )

    overall = tested = estimate_change(paired)
    cells = select_tested_cells(before, after, criterion, positive, effects.change)
    # The cells that the criterion compares are those that it would lack in an empty table.
    excluded = ~cells & (after.sum(-1) > 0) & undefined_cells(np.zeros_like(after), criterion, positive)
    if excluded.any():
        restricted = estimate_change(paired * cells[..., None, None])
        is_restricted = (overall.direction == 0) & (restricted.direction != 0)
        tested = Change(*np.where(is_restricted, restricted, overall))
        excluded &= is_restricted[..., None, None]
    before_gap, after_gap = (gap(counts, criterion, positive, ~excluded) for counts in (before, after))
    return GapChange(overall, tested, before_gap, after_gap, excluded)
