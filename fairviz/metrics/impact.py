"""Impact ratios against a large reference group, with simultaneous 95% confidence intervals."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from fairviz.data.info import SMALL_CELL
from fairviz.metrics import rates

# The reference is sought among the groups that have at least this fraction of the largest group's rows.
MIN_REFERENCE_FRACTION = 0.1


@dataclass(frozen=True)
class ImpactRatios:
    """Arrays by group. All are NaN, and `reference` is None, where the ratios are undefined."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    reference: int | None

    @property
    def lowest(self) -> float:
        return float(np.fmin.reduce(self.value))

    @property
    def lowest_interval(self) -> tuple[float, float]:
        return float(np.fmin.reduce(self.low)), float(np.fmin.reduce(self.high))


def compute_impact_ratios(
    counts: np.ndarray, favourable: int | None, row_counts: np.ndarray, effect: rates.Effect = 1
) -> ImpactRatios:
    """Divide each group's rate of the `favourable` decision by the reference group's.

    `counts` is (group, label, prediction), and `row_counts` holds each group's sample size. The reference is
    the large group with the highest rate, or a group of `SMALL_CELL` rows whose rate is significantly higher.
    """
    missing = np.full(len(counts), np.nan)
    undefined = ImpactRatios(missing, missing, missing, None)
    if favourable is None:
        return undefined
    rate = rates.selection_rate(counts, favourable).value
    largest = row_counts.max()
    is_large = row_counts >= max(MIN_REFERENCE_FRACTION * largest, min(SMALL_CELL, largest / 2))
    is_candidate = is_large | (row_counts >= SMALL_CELL)
    # Bonferroni over every pair that can be reported, since the data picks the reference and the lowest.
    candidate_count = int(is_candidate.sum())
    pair_count = candidate_count * (len(counts) - (candidate_count + 1) / 2)
    z = -NormalDist().inv_cdf(rates.TAIL / max(pair_count, 1))
    design_effect = rates.pooled_effect(counts, effect, lambda table: table.sum((-2, -1)))
    low, high = rates.wilson(rate, counts.sum((-2, -1)) / design_effect, z)

    reference = int(np.where(is_large, rate, -1).argmax())
    excess_margin = np.hypot(rate - low, high[reference] - rate[reference])
    is_higher = is_candidate & (rate - rate[reference] > excess_margin)
    if is_higher.any():
        reference = int(np.where(is_higher, rate, -1).argmax())
    if not rate[reference] > 0:
        return undefined
    ratio_low, ratio_high = _compute_ratio_interval(
        rate, low, high, rate[reference], low[reference], high[reference]
    )
    ratio_low[reference] = ratio_high[reference] = 1
    return ImpactRatios(rate / rate[reference], ratio_low, ratio_high, reference)


def _compute_ratio_interval(
    rate: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    reference_rate: float,
    reference_low: float,
    reference_high: float,
) -> tuple[np.ndarray, np.ndarray]:
    """MOVER for a ratio: the values of r at which the interval of `rate - r * reference_rate` ends at 0."""
    product = rate * reference_rate

    def compute_root(bound: np.ndarray, reference_bound: float) -> np.ndarray:
        square = product**2 - bound * (2 * rate - bound) * reference_bound * (
            2 * reference_rate - reference_bound
        )
        return product + np.sqrt(np.maximum(square, 0))

    return (
        np.nan_to_num(rates.ratio(low * (2 * rate - low), compute_root(low, reference_high))),
        compute_root(high, reference_low) / (reference_low * (2 * reference_rate - reference_low)),
    )
