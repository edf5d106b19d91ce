"""Where a small decision tree on the label cuts one number.

scikit-learn's tree finds the same cuts, but importing it would hold up the first step of every job.
"""

import heapq
from typing import NamedTuple

import numpy as np

MAX_ROWS = 100_000


class TreeSize(NamedTuple):
    leaves: int
    rows_a_leaf: int
    # The log-likelihood that a cut must gain. The best cut of pure noise seldom reaches it, so small tables
    # get few steps and large ones many.
    gain: float
    # Each further class adds a degree of freedom to the gain of noise. This applies from the fourth class on.
    gain_per_class: float = 0.0


COARSE = TreeSize(24, 20, 6.0)
FINE = TreeSize(64, 5, 4.5, 1.2)


def tree_cuts(numbers: np.ndarray, y: np.ndarray, size: TreeSize = COARSE) -> list[float]:
    """Rising cuts of finite numbers. A value on a cut lies below it."""
    if len(numbers) > MAX_ROWS:
        sample = np.random.default_rng(0).choice(len(numbers), MAX_ROWS, replace=False)
        numbers, y = numbers[sample], y[sample]
    distinct, ranks = np.unique(numbers, return_inverse=True)
    classes = int(y.max(initial=0)) + 1
    counts = np.bincount((ranks + 1) * classes + y, minlength=(len(distinct) + 1) * classes)
    below = counts.reshape(-1, classes).cumsum(axis=0).T.copy()

    min_gain = size.gain + size.gain_per_class * max(classes - 3, 0)
    starts: list[int] = []
    leaves = [_best_cut(below, 0, len(distinct), size)]
    while len(starts) < size.leaves - 1 and -leaves[0][0] >= min_gain:
        _, first, start, end = heapq.heappop(leaves)
        starts.append(start)
        heapq.heappush(leaves, _best_cut(below, first, start, size))
        heapq.heappush(leaves, _best_cut(below, start, end, size))
    pairs = [(distinct[start - 1], distinct[start]) for start in sorted(starts)]
    return [float(min(low / 2 + high / 2, np.nextafter(high, low))) for low, high in pairs]


def _best_cut(below: np.ndarray, first: int, end: int, size: TreeSize) -> tuple[float, int, int, int]:
    """(minus the gain, first, where the upper leaf starts, end) for the distinct values first..end-1."""
    whole = below[:, [end]] - below[:, [first]]
    lower = below[:, first + 1 : end] - below[:, [first]]
    upper = whole - lower
    allowed = np.minimum(lower.sum(axis=0), upper.sum(axis=0)) >= size.rows_a_leaf
    if not allowed.any():
        return 0.0, first, first, end
    gains = np.where(allowed, _likelihood(lower) + _likelihood(upper) - _likelihood(whole), -np.inf)
    return -float(gains.max()), first, first + 1 + int(gains.argmax()), end


def _likelihood(counts: np.ndarray) -> np.ndarray:
    """The log-likelihood of each column of class counts under its own class shares."""
    return (counts * np.log(np.maximum(counts, 1) / counts.sum(axis=0))).sum(axis=0)
