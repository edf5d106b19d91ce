"""Accuracy and each group's rates, with 95% Wilson intervals. Undefined is NaN."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from fairviz.metrics.design_effects import Effect, Statistic, select_statistic

TAIL = 0.025
Z95 = -NormalDist().inv_cdf(TAIL)


@dataclass(frozen=True)
class Rate:
    """`hits` out of `total`, with its 95% interval. NaN where `total` is 0."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    hits: np.ndarray
    total: np.ndarray


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """part / whole, and NaN where the whole is 0."""
    return part / np.where(whole > 0, whole, np.nan)


def wilson(
    share: np.ndarray, total: np.ndarray, z: float | np.ndarray = Z95, continuity: float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's interval. `continuity` moves the count outwards by that many rows at each end."""
    row = ratio(np.ones(()), total)
    pull = z * z * row

    def end(way: int) -> np.ndarray:
        start = np.clip(share + way * continuity * row, 0, 1)
        return (start + pull / 2 + way * np.sqrt(pull * start * (1 - start) + pull**2 / 4)) / (1 + pull)

    # Rounding must not push an end past the share itself at 0 or 1.
    return np.clip(end(-1), 0, share), np.clip(end(1), share, 1)


def compute_unit_variance(share: np.ndarray, total: np.ndarray, pooled_share: np.ndarray) -> np.ndarray:
    """Return one row's variance for a test: the larger of Agresti and Coull's and that at `pooled_share`.

    Either alone is too small for a few rows, the first at an extreme `share` and the second for a rare event.
    """
    smoothed = (share * total + 2) / (total + 4)
    return np.maximum(smoothed * (1 - smoothed), pooled_share * (1 - pooled_share))


def pooled_effect(
    counts: np.ndarray,
    effect: Effect,
    pool: Callable[[np.ndarray], np.ndarray],
    statistic: Statistic = "group",
) -> np.ndarray:
    """The effect of each sum that `pool` makes of counts[..., group, label, prediction].

    It is the mean over the sum's rows, and leaves them worth one row at least.
    """
    effect = select_statistic(effect, statistic)
    if np.isscalar(effect) and effect == 1:
        return np.ones(())
    rows = pool(counts)
    mean = ratio(pool(counts * np.asarray(effect)[..., None]), rows)
    return np.where(rows > 0, np.minimum(mean, rows), 1)


def rate(hits: np.ndarray, total: np.ndarray, effect: np.ndarray | float = 1) -> Rate:
    value = np.minimum(ratio(hits, total), 1)
    return Rate(value, *wilson(value, total / effect), hits, total)


def tpr(counts: np.ndarray, positive: int, effect: Effect = 1) -> Rate:
    """(..., groups): the share predicted positive among rows labelled positive."""
    return _predicted(counts, positive, effect, np.arange(counts.shape[-2]) == positive)


def fpr(counts: np.ndarray, positive: int, effect: Effect = 1) -> Rate:
    """(..., groups): the share predicted positive among rows with any other label."""
    return _predicted(counts, positive, effect, np.arange(counts.shape[-2]) != positive)


def selection_rate(counts: np.ndarray, positive: int, effect: Effect = 1) -> Rate:
    """(..., groups): the share predicted positive."""
    return _predicted(counts, positive, effect, slice(None))


def accuracy(counts: np.ndarray) -> np.ndarray:
    return _correct(counts).value


def accuracy_interval(counts: np.ndarray, effect: Effect = 1) -> tuple[np.ndarray, np.ndarray]:
    correct = _correct(counts, effect)
    return correct.low, correct.high


def balanced_accuracy(counts: np.ndarray) -> np.ndarray:
    """The mean recall of the classes that have rows."""
    recall = _recall(counts)
    return ratio(np.nansum(recall.value, -1), (recall.total > 0).sum(-1))


def balanced_accuracy_interval(counts: np.ndarray, effect: Effect = 1) -> tuple[np.ndarray, np.ndarray]:
    recall = _recall(counts, effect)
    classes = (recall.total > 0).sum(-1)
    value = balanced_accuracy(counts)
    return (
        value - ratio(combined(recall.value - recall.low), classes),
        value + ratio(combined(recall.high - recall.value), classes),
    )


def combined(margins: np.ndarray) -> np.ndarray:
    """The margin of a sum of independent terms, from theirs on the last axis. Undefined terms add none."""
    return np.sqrt(np.nansum(margins**2, -1))


def _predicted(counts: np.ndarray, positive: int, effect: Effect, labels: np.ndarray | slice) -> Rate:
    hits = counts[..., positive][..., labels].sum(-1)
    statistic: Statistic = "cell" if counts[..., labels, :].shape[-2] == 1 else "group"
    return _among(hits, counts, effect, statistic, lambda table: table[..., labels, :].sum((-2, -1)))


def _correct(counts: np.ndarray, effect: Effect = 1) -> Rate:
    return _among(
        np.einsum("...gjj->...", counts), counts, effect, "total", lambda table: table.sum((-3, -2, -1))
    )


def _recall(counts: np.ndarray, effect: Effect = 1) -> Rate:
    return _among(
        np.einsum("...gjj->...j", counts), counts, effect, "label", lambda table: table.sum((-3, -1))
    )


def _among(
    hits: np.ndarray,
    counts: np.ndarray,
    effect: Effect,
    statistic: Statistic,
    pool: Callable[[np.ndarray], np.ndarray],
) -> Rate:
    return rate(hits, pool(counts), pooled_effect(counts, effect, pool, statistic))
