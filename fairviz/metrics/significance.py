"""The studentized (max-T) permutation test that decides whether a gap is statistically significant.

Each difference between two groups is divided by its own standard error before the maximum is taken, so the
sampling error of a small group cannot mask a difference between large ones.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from fairviz.metrics.chance import PERCENTILE, SHUFFLES, Margins, get_margins, iterate_permuted_tables
from fairviz.metrics.design_effects import Effect
from fairviz.metrics.gaps import Criterion, count_effective_rows, gap
from fairviz.metrics.intervals import compute_upper_bound
from fairviz.metrics.rates import compute_unit_variance, ratio

SIGNIFICANCE_LEVEL = (100 - PERCENTILE) / 100
# With more groups, the pairs are those that include one of the ANCHOR_COUNT most outlying groups.
MAX_EXHAUSTIVE_GROUPS = 5
ANCHOR_COUNT = 3
_MIN_VARIANCE = 1e-30
_TIE_TOLERANCE = 1e-9


@dataclass(frozen=True)
class GapEstimate:
    """A gap with its 95% confidence interval and test, as arrays over models. NaN where it is undefined.

    The interval inverts the test: `low` > 0, `value` > `threshold` and `p_value` < 0.05 are equivalent.
    `threshold` is the size at which a gap with the same pattern of differences becomes significant.
    """

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p_value: np.ndarray
    threshold: np.ndarray

    @property
    def significant(self) -> np.ndarray:
        return is_significant(self.p_value)


def is_significant(p_value: np.ndarray | float) -> np.ndarray:
    return np.less(p_value, SIGNIFICANCE_LEVEL)


def format_p_value(p_value: float) -> str:
    """Rounding never takes a p-value onto the significance level."""
    if p_value < 0.001:
        return "p < 0.001"
    if f"{p_value:.3f}" == f"{SIGNIFICANCE_LEVEL:.3f}":
        return f"p {'<' if is_significant(p_value) else '>'} {SIGNIFICANCE_LEVEL:g}"
    return f"p = {p_value:.3f}"


def estimate_gap(
    counts: np.ndarray,
    criterion: Criterion,
    positive: int,
    cells: np.ndarray | None = None,
    effect: Effect = 1,
) -> GapEstimate:
    """Test the null hypothesis that the criterion holds, for `counts` (..., group, label, prediction)."""
    p_value, low, scale = _test_tables(count_effective_rows(counts, criterion, positive, cells, effect))
    value, high = (
        gap(counts, criterion, positive, cells),
        compute_upper_bound(counts, criterion, positive, cells, effect),
    )
    return GapEstimate(value, np.minimum(low, value), high, p_value, scale * value)


def compute_p_value(
    counts: np.ndarray, criterion: Criterion, positive: int, effect: Effect = 1
) -> np.ndarray:
    return _test_tables(count_effective_rows(counts, criterion, positive, None, effect))[0]


def _test_tables(tables: np.ndarray) -> np.ndarray:
    """Return the results of `_test_table` as (3, ...), and NaN where no two groups can be compared."""
    results = np.full((3, *tables.shape[:-3]), np.nan)
    for index in np.ndindex(tables.shape[:-3]):
        if (tables[index].any(-1).sum(0) > 1).any():
            results[:, *index] = _test_table(tables[index].astype(float).tobytes(), tables.shape[-3:])
    return results


@lru_cache(maxsize=256)
def _test_table(content: bytes, shape: tuple[int, ...]) -> tuple[float, float, float]:
    """Return the p-value, the gap's lower confidence bound, and the critical value over the statistic."""
    table = np.frombuffer(content).reshape(shape)
    null = _compute_null_distribution(*get_margins(table))
    critical_value = null[SHUFFLES * PERCENTILE // 100] + _TIE_TOLERANCE
    distance, variance = np.stack(list(_iterate_contrasts(table[None], table.sum(-1), table.sum(0))), axis=1)
    statistic = (distance / np.sqrt(variance)).max()
    p_value = (1 + SHUFFLES - np.searchsorted(null, statistic - _TIE_TOLERANCE)) / (1 + SHUFFLES)
    excess = distance - critical_value * np.sqrt(variance)
    # A continuity correction of up to half a row, which never takes a positive bound to 0.
    low = max(np.maximum(excess - 2 * variance, excess / 2).max(), 0)
    return p_value, low, critical_value / statistic if statistic > 0 else 0


@lru_cache(maxsize=1024)
def _compute_null_distribution(sizes: Margins, outcomes: Margins) -> np.ndarray:
    """Return the sorted statistics of the permuted tables with these margins."""
    squares = []
    for tables in iterate_permuted_tables(sizes, outcomes):
        contrasts = _iterate_contrasts(tables, np.array(sizes), np.array(outcomes))
        squares.append(np.max([(distance**2 / variance).max(0) for distance, variance in contrasts], 0))
    return np.sqrt(np.sort(np.concatenate(squares)))


def _iterate_contrasts(
    tables: np.ndarray, sizes: np.ndarray, outcomes: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the distances from one group to every group, and their variances, each as (groups, tables).

    `tables` is (tables, groups, strata, outcomes), and `sizes` and `outcomes` are its margins. The contrasts
    are each stratum alone and their sum, so that a small cell does not mask its group's other cells.
    """
    # The axes become (outcomes, strata, groups, tables): numpy is slow at reducing a short last axis.
    retained = slice(1 if tables.shape[-1] == 2 else None)
    totals = sizes.T[..., None]
    inverse_totals = np.nan_to_num(ratio(np.ones(()), totals))
    rates = np.ascontiguousarray(tables[..., retained].T) * inverse_totals
    pooled = np.nan_to_num(ratio(outcomes, outcomes.sum(-1, keepdims=True)))[:, retained].T[..., None, None]
    variances = compute_unit_variance(rates, totals, pooled) * inverse_totals + _MIN_VARIANCE
    table_indices = np.arange(len(tables))

    for anchor in _select_anchors((rates - pooled) * (totals > 0), variances):
        anchor_rates, anchor_totals = rates[:, :, anchor, table_indices][:, :, None], totals[:, anchor].mT
        if len(rates) == 1:
            distance = np.abs(anchor_rates[0] - rates[0])
            variance = variances[0] + variances[0][:, anchor, table_indices][:, None]
        else:
            # The total variation distance is the difference in the outcomes where the anchor leads.
            leading = anchor_rates > rates
            first, second, both = ((leading * each).sum(0) for each in (anchor_rates, rates, pooled))
            distance = first - second
            variance = compute_unit_variance(first, anchor_totals, both) * inverse_totals[:, anchor].mT
            variance += compute_unit_variance(second, totals, both) * inverse_totals + _MIN_VARIANCE
        if not sizes.all():
            comparable = (anchor_totals > 0) & (totals > 0)
            distance, variance = distance * comparable, np.where(comparable, variance, _MIN_VARIANCE)
        yield from zip(distance, variance, strict=True)
        if len(distance) > 1:
            yield distance.sum(0), variance.sum(0)


def _select_anchors(deviations: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Return the indices (anchors, tables or 1) of the groups that are compared with every group."""
    group_count = deviations.shape[2]
    if group_count <= MAX_EXHAUSTIVE_GROUPS:
        return np.arange(group_count - 1)[:, None]
    return np.argpartition(-(deviations**2 / variances).sum((0, 1)), ANCHOR_COUNT, 0)[:ANCHOR_COUNT]
