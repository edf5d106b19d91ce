"""The gap that a perfectly fair model would show on these rows by luck alone."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from fairviz.metrics.gaps import Criterion, count_effective_rows, widest
from fairviz.metrics.rates import Effect

SHUFFLES = 2000
PERCENTILE = 95
COUNTS_AT_ONCE = 2**20
# numpy's hypergeometric sampler stops here.
LARGEST_TOTAL = 10**9

Margins = tuple[tuple[int, ...], ...]


def chance_band(
    counts: np.ndarray,
    criterion: Criterion,
    positive: int,
    cells: np.ndarray | None = None,
    effect: Effect = 1,
) -> np.ndarray:
    """The 95th percentile of the gap when groups are shuffled within each of the criterion's strata."""
    tables = count_effective_rows(counts, criterion, positive, cells, effect)
    band = np.empty(tables.shape[:-3])
    for model in np.ndindex(band.shape):
        band[model] = _band(*get_margins(tables[model]))
    return band[()]


def get_margins(table: np.ndarray) -> tuple[Margins, Margins]:
    """Return the totals (groups, strata) and (strata, outcomes) of a table of strata, in whole rows.

    A null distribution depends on these alone, and many models share them.
    """
    # An outcome that some rows have must not be rounded away.
    whole = np.maximum(np.rint(table), table > 0).astype(np.int64)
    return tuple(map(tuple, whole.sum(-1).tolist())), tuple(map(tuple, whole.sum(0).tolist()))


def iterate_permuted_tables(sizes: Margins, outcomes: Margins) -> Iterator[np.ndarray]:
    """Yield SHUFFLES tables with these margins, in batches of shape (tables, groups, strata, outcomes)."""
    # Seeded afresh, so that a model's result is the same alone and in a stack.
    rng, rows, pool = np.random.default_rng(0), np.array(sizes), np.array(outcomes)
    for batch in np.array_split(np.arange(SHUFFLES), 1 + len(rows) * pool.size * SHUFFLES // COUNTS_AT_ONCE):
        yield _shuffle(rows, pool, len(batch), rng)


@lru_cache(maxsize=2048)
def _band(sizes: Margins, outcomes: Margins) -> float:
    measure = _widest_of_rates if len(outcomes[0]) == 2 and np.all(sizes) and len(sizes) > 2 else widest
    gaps = np.concatenate([measure(tables) for tables in iterate_permuted_tables(sizes, outcomes)])
    return float(np.sort(gaps)[SHUFFLES * PERCENTILE // 100])


def _widest_of_rates(tables: np.ndarray) -> np.ndarray:
    """`widest` for two outcomes and no empty cell, without visiting every pair of groups.

    |a| + |b| is the larger of |a + b| and |a − b|, and the widest pair in either is its range.
    """
    shares = tables[..., 0] / (tables[..., 0] + tables[..., 1])
    first, rest = shares[..., 0], shares[..., 1:].sum(-1)
    return np.maximum(np.ptp(first + rest, axis=-1), np.ptp(first - rest, axis=-1))


def _shuffle(sizes: np.ndarray, pool: np.ndarray, shuffles: int, rng: np.random.Generator) -> np.ndarray:
    """(shuffles, groups, strata, outcomes): deal each stratum's outcomes out to the groups at random.

    A group's hand is a hypergeometric draw from what is left, so the cost does not depend on the rows.
    """
    groups, outcomes = len(sizes), pool.shape[1]
    left = np.repeat(pool.T[..., None], shuffles, axis=-1)
    dealt = np.empty((groups, *left.shape), dtype=np.int64)
    for group in range(groups - 1):
        wanted = sizes[group, :, None]
        others = left.sum(0)
        for outcome in range(outcomes - 1):
            others = others - left[outcome]
            dealt[group, outcome] = rng.hypergeometric(left[outcome], others, wanted)
            wanted = wanted - dealt[group, outcome]
        dealt[group, -1] = wanted
        left -= dealt[group]
    dealt[-1] = left
    return dealt.transpose(3, 0, 2, 1)
