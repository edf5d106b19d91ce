"""How well scores tell groups apart."""

from typing import NamedTuple

import numpy as np

from fairviz.metrics.rates import Z95

MIN_GROUP_SIZE = 10


class Auc(NamedTuple):
    value: float
    low: float
    high: float


def group_auc(scores: np.ndarray, a: np.ndarray, weight: np.ndarray, people: np.ndarray | None = None) -> Auc:
    """The one-against-rest AUC of scores (groups, rows), averaged over groups in proportion to their weight.

    Groups under `MIN_GROUP_SIZE` rows are excluded if two larger ones remain: no model learns to rank them.
    The 95% interval is DeLong's, from each row's influence on that mean, summed for each of `people`.
    NaN with under two groups.
    """
    present, sizes = np.unique(a, return_counts=True)
    if len(present) < 2:
        return Auc(np.nan, np.nan, np.nan)
    if (is_large := sizes >= MIN_GROUP_SIZE).sum() >= 2:
        present, sizes = present[is_large], sizes[is_large]
        weight = weight * np.isin(a, present)
    fractions = np.bincount(a, weight)[present] / weight.sum()
    if len(present) == 2:  # one group's scores mirror the other's, unless excluded groups have scores too
        fractions = np.array([0.0, 1.0] if len(scores) == 2 else [0.5, 0.5])
    value, influence = 0.0, np.zeros(len(a))
    for group, fraction in zip(present[fractions > 0], fractions[fractions > 0], strict=True):
        place = np.unique(scores[group], return_inverse=True)[1]
        inside, outside = (weight * side / (weight @ side) for side in (a == group, a != group))
        beaten, beating = _share_below(place, outside), 1 - _share_below(place, inside)
        auc = inside @ beaten
        value += auc * fraction
        influence += (inside * (beaten - auc) + outside * (beating - auc)) * fraction
    summed = influence if people is None else np.bincount(people, influence)
    # One imagined row a group, half the scale away, keeps a few well-ranked rows from looking certain.
    caution = np.square(0.5 / sizes * (1.0 if len(present) == 2 else fractions)).sum()
    margin = Z95 * np.sqrt(summed @ summed + caution)
    return Auc(float(value), max(value - margin, 0.0), min(value + margin, 1.0))


def _share_below(place: np.ndarray, share: np.ndarray) -> np.ndarray:
    """For each row, the total `share` of the rows that score lower, with ties counting half."""
    at = np.bincount(place, share)
    return (at.cumsum() - at / 2)[place]
