"""95% intervals for a gap, and for the change from a baseline on the same rows.

A gap is the largest of many signed differences: one for each pair of groups and, in each stratum, each
set of outcomes. The largest is biased upwards, so bootstrap percentiles of the gap itself mislead. A
lower bound needs every difference bounded at once. An upper bound needs only the truly largest one.
"""

from statistics import NormalDist
from typing import Literal

import numpy as np

from fairviz.metrics.gaps import (
    Criterion,
    count_effective_rows,
    gap,
    outcomes,
    strata,
    strata_effects,
)
from fairviz.metrics.rates import TAIL, Z95, Effect, combined, pooled_effect, ratio, wilson

Measure = Criterion | Literal["accuracy", "balanced-accuracy"]

# Imagined rows, spread evenly over a paired cell, so that a few rows that agree do not have variance 0.
PRIOR_ROWS = 2
_PAIR_CHUNK_SIZE = 2**19


def gap_interval(
    counts: np.ndarray,
    criterion: Criterion,
    positive: int,
    cells: np.ndarray | None = None,
    effect: Effect = 1,
) -> tuple[np.ndarray, np.ndarray]:
    """(low, high) around `gap`, in closed form. `estimate_gap` has the low end that agrees with the test."""
    pairs = _Pairs(count_effective_rows(counts, criterion, positive, cells, effect))
    low = np.clip(pairs.largest(pairs.lower_bounds()), 0, gap(counts, criterion, positive, cells))
    return low, compute_upper_bound(counts, criterion, positive, cells, effect)


def compute_upper_bound(
    counts: np.ndarray,
    criterion: Criterion,
    positive: int,
    cells: np.ndarray | None = None,
    effect: Effect = 1,
) -> np.ndarray:
    """Return the high end of the gap's 95% confidence interval."""
    table = count_effective_rows(counts, criterion, positive, cells, effect)
    group_count = table.shape[-3]
    high = np.full(table.shape[:-3], np.nan)
    all_pairs = np.array(np.triu_indices(group_count, 1))
    for chunk in np.array_split(all_pairs, 1 + table.size * group_count // _PAIR_CHUNK_SIZE, axis=1):
        pairs = _Pairs(table, chunk)
        rise, fall = pairs.margins(Z95)
        reach = np.maximum(pairs.difference + rise, fall - pairs.difference) - pairs.distance[..., None]
        high = np.fmax(high, pairs.largest(np.nansum(pairs.distance, -1) + combined(reach.max(-1))))
    return np.clip(high, gap(counts, criterion, positive, cells), table.shape[-2])


def paired_change(
    paired: np.ndarray, measure: Measure, positive: int, effect: Effect = 1
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(change, low, high): the model's figure minus the baseline's, from a `paired_table`.

    The variance is that of resampling rows within each group's strata, in closed form, so no cell is
    ever missing from a draw. A model that decides every row as the baseline does gets (0, 0, 0).
    """
    if measure == "accuracy" or measure == "balanced-accuracy":
        change, margin = _accuracy_change(paired, effect, balanced=measure == "balanced-accuracy")
        low, high = change - margin, change + margin
        limit = 1
    else:
        change = gap(paired.sum(-2), measure, positive) - gap(paired.sum(-1), measure, positive)
        by_baseline = strata(np.moveaxis(paired, -2, 0), measure, positive)
        joint = outcomes(np.moveaxis(by_baseline, 0, -1), measure, positive)
        joint = joint / strata_effects(paired.sum(-2), measure, positive, effect)[..., None]
        # joint is (..., groups, strata, model, baseline).
        low, high = -_largest_rise(joint), _largest_rise(joint.swapaxes(-1, -2))
        limit = joint.shape[-3]
    differs = (paired * (1 - np.eye(paired.shape[-1]))).any((-4, -3, -2, -1))
    low, high = np.where(differs, low, change), np.where(differs, high, change)
    return change, np.clip(low, -limit, change), np.clip(high, change, limit)


def find_surest_pair(table: np.ndarray) -> np.ndarray:
    """Return the two groups (..., 2) whose gap has the highest lower bound, in a table of strata."""
    pairs = _Pairs(table)
    return np.column_stack([pairs.first, pairs.second])[pairs.find_surest()]


class _Pairs:
    """The signed differences between all pairs of groups, as arrays (..., pairs, strata, events)."""

    def __init__(self, table: np.ndarray, pairs: np.ndarray | None = None) -> None:
        """`pairs` (2, pairs) restricts them to some."""
        pairs = np.array(np.triu_indices(table.shape[-3], 1)) if pairs is None else pairs
        self.first, self.second = pairs[0], pairs[1]
        self.totals = table.sum(-1, keepdims=True)
        self.shares = ratio(table, self.totals)
        first, second = self.sides(self.shares)
        self.ahead = first > second
        self.difference = self.events(first - second)
        self.distance = np.abs(self.difference).max(-1)
        self.comparable = ~np.isnan(self.distance).all(-1)

    def simultaneous_z(self, strata_alone: bool = False) -> np.ndarray:
        """Bonferroni's critical value over one model's signed differences, for each model of a stack."""
        strata_count, outcome_count = self.shares.shape[-2:]
        # Sets of outcomes, other than none and all. The cap keeps the tail within floating point.
        sets = 2.0 ** min(outcome_count, 900 // strata_count) - 2
        differences = sets**strata_count + (sets * strata_count if strata_alone and strata_count > 1 else 0)
        pair_count = np.maximum(self.comparable.sum(-1), 1)[..., None, None, None]
        return -np.vectorize(NormalDist().inv_cdf, otypes=[float])(2 * TAIL / (pair_count * differences))

    def sides(self, by_group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return by_group[..., self.first, :, :], by_group[..., self.second, :, :]

    def events(self, by_outcome: np.ndarray) -> np.ndarray:
        """Sum over the sets of outcomes worth comparing. With their complements, these are all the sets
        for up to three outcomes. Beyond that they include the set that differs most."""
        if by_outcome.shape[-1] == 2:
            return by_outcome[..., :1]
        return np.concatenate([by_outcome, (by_outcome * self.ahead).sum(-1, keepdims=True)], axis=-1)

    def margins(self, z: float | np.ndarray, continuity: float = 0) -> tuple[np.ndarray, np.ndarray]:
        """How far each difference may rise and fall: Newcombe's combination of two Wilson intervals."""
        first, second = (np.minimum(self.events(side), 1) for side in self.sides(self.shares))
        first_total, second_total = self.sides(self.totals)
        first_low, first_high = wilson(first, first_total, z, continuity)
        second_low, second_high = wilson(second, second_total, z, continuity)
        return (
            np.hypot(first_high - first, second - second_low),
            np.hypot(first - first_low, second_high - second),
        )

    def lower_bounds(self) -> np.ndarray:
        """(..., pairs): bounds under every pair's gap that hold together."""
        # Without slack, one odd row in a tiny cell would too often prove a gap. It is the usual half a
        # row for two outcomes, and grows with them because the critical value does.
        slack = self.shares.shape[-1] / 4
        rise, fall = self.margins(self.simultaneous_z(strata_alone=True), continuity=slack)
        margin = np.where(self.difference > 0, fall, rise)[..., -1]
        # A doubtful stratum can cost more margin than it adds gap, and leaving it out is a bound too.
        alone = np.fmax.reduce(self.distance - margin, axis=-1)
        return np.fmax(np.nansum(self.distance, -1) - combined(margin), alone)

    def find_surest(self) -> np.ndarray:
        """Return the index of the pair with the highest lower bound."""
        return np.where(self.comparable, self.lower_bounds(), -np.inf).argmax(-1)

    def largest(self, by_pair: np.ndarray) -> np.ndarray:
        return np.fmax.reduce(np.where(self.comparable, by_pair, np.nan), axis=-1, initial=np.nan)


def _largest_rise(joint: np.ndarray) -> np.ndarray:
    """An upper bound on gap(after) - gap(before), from (..., groups, strata, before, after).

    The gap before is at least any one of its signed differences, so we anchor on the surest of them and
    bound how far any difference after can exceed it.
    """
    before, after = _Pairs(joint.sum(-1)), _Pairs(joint.sum(-2))
    if not len(before.first):
        return np.full(joint.shape[:-4], np.nan)
    anchor = before.find_surest()[..., None, None, None]
    anchor_distance = np.take_along_axis(before.distance[..., None], anchor, -3)[..., 0]
    anchor_event = np.take_along_axis(before.ahead, anchor, -3)
    group = np.arange(joint.shape[-4])[:, None, None]
    sign = (group == before.first[anchor]) * 1.0 - (group == before.second[anchor])

    shares = _smoothed(joint)
    per_row = np.nan_to_num(ratio(np.ones(()), after.totals))
    anchored = (shares * anchor_event[..., None]).sum(-2)
    anchor_share, after_shares = anchored.sum(-1, keepdims=True), shares.sum(-2)
    anchor_variance = (sign**2 * anchor_share * (1 - anchor_share) * per_row).sum(-3, keepdims=True)
    first, second = after.sides(sign * (anchored - anchor_share * after_shares) * per_row)
    covariance = after.events(first - second)
    variance = anchor_variance
    for side, scale in zip(after.sides(after_shares), after.sides(per_row), strict=True):
        share = after.events(side)
        variance = variance + share * (1 - share) * scale

    # A stratum that this pair cannot be compared in adds no gap, but the anchor is still uncertain there.
    defined = ~np.isnan(after.difference)
    variance, covariance = np.where(defined, variance, anchor_variance), covariance * defined
    difference, distance = np.nan_to_num(after.difference), np.nan_to_num(after.distance)
    z = before.simultaneous_z()
    reach = np.maximum(
        z * np.sqrt(np.maximum(variance - 2 * covariance, 0)) + difference,
        z * np.sqrt(np.maximum(variance + 2 * covariance, 0)) - difference,
    ).max(-1)
    # Half a row of the smallest cell involved, because counts move in whole rows.
    anchor_row = (sign**2 * per_row).max(-3, keepdims=True)
    reach += np.maximum(np.maximum(*after.sides(per_row)), anchor_row)[..., 0] / 2
    return after.largest(distance.sum(-1) - np.nansum(anchor_distance, -1) + combined(reach - distance))


def _accuracy_change(paired: np.ndarray, effect: Effect, balanced: bool) -> tuple[np.ndarray, np.ndarray]:
    """The change and its margin, from the rows that only one of the two models gets right."""
    table = paired.sum(-4)
    both = np.einsum("...jjj->...j", table)
    won, lost = np.einsum("...jbj->...j", table) - both, np.einsum("...jjp->...j", table) - both
    rows = table.sum((-2, -1))
    if not balanced:
        won, lost, rows = (part.sum(-1, keepdims=True) for part in (won, lost, rows))
    pooled = (-3, -1) if balanced else (-3, -2, -1)
    divisor = pooled_effect(
        paired.sum(-2),
        effect,
        lambda counts: counts.sum(pooled).reshape(rows.shape),
        "label" if balanced else "total",
    )
    won, lost, rows = won / divisor, lost / divisor, rows / divisor
    smoothed_rows = rows + PRIOR_ROWS
    variance = (won + lost + PRIOR_ROWS / 2) / smoothed_rows - ((won - lost) / smoothed_rows) ** 2
    terms = (rows > 0).sum(-1)
    change = ratio(np.nansum(ratio(won - lost, rows), -1), terms)
    return change, ratio(Z95 * combined(np.sqrt(ratio(variance, rows))), terms)


def _smoothed(joint: np.ndarray) -> np.ndarray:
    padded = joint + PRIOR_ROWS / joint.shape[-1] ** 2
    return padded / padded.sum((-2, -1), keepdims=True)
