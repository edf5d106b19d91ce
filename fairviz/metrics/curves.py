"""What scores say at every cut-off: each group's ROC curve, its AUC and its calibration."""

from dataclasses import dataclass

import numpy as np

from fairviz.metrics.cluster_variance import Domains
from fairviz.metrics.decided import Decided
from fairviz.metrics.rates import Z95, Rate, rate, ratio

MOST_ROC_POINTS = 400
CALIBRATION_BINS = 10


@dataclass(frozen=True, eq=False)
class Roc:
    """From flagging nobody to flagging everybody. Empty, with a NaN `auc`, for a group that lacks a class."""

    fpr: np.ndarray
    tpr: np.ndarray
    auc: float
    auc_low: float
    auc_high: float


@dataclass(frozen=True, eq=False)
class Calibration:
    """(groups, bins). The bins are the same for every group, and NaN where it has no rows in one."""

    mean_score: np.ndarray
    positives: Rate


def roc_curves(rows: Decided) -> list[Roc]:
    assert rows.scores is not None
    # The surest positives sort first.
    ranked = rows.scores if rows.low_is_positive else -rows.scores
    weights = np.ones(len(ranked)) if rows.weights is None else rows.weights
    positive = rows.y == rows.positive
    members = np.split(np.argsort(rows.a, kind="stable"), np.bincount(rows.a).cumsum()[:-1])
    people = rows.people
    return [_roc(ranked[m], positive[m], weights[m], None if people is None else people[m]) for m in members]


def _roc(ranked: np.ndarray, positive: np.ndarray, weights: np.ndarray, person_ids: np.ndarray | None) -> Roc:
    place = np.unique(ranked, return_inverse=True)[1]
    hits, misses = (np.bincount(place, weights * side) for side in (positive, ~positive))
    positives, negatives = hits.sum(), misses.sum()
    if not positives or not negatives:
        return Roc(np.empty(0), np.empty(0), np.nan, np.nan, np.nan)
    tpr, fpr = (np.concatenate([[0], side.cumsum() / side.sum()]) for side in (hits, misses))
    # DeLong's placements: the share of the other class that each score is rightly ranked against.
    of_hits, of_misses = 1 - (fpr[1:] + fpr[:-1]) / 2, (tpr[1:] + tpr[:-1]) / 2
    auc = float(hits @ of_hits / positives)
    effects = np.ones(2)
    if person_ids is not None:
        classes = Domains((~positive).astype(int), 2, person_ids, weights)
        placements = np.where(positive, of_hits[place], of_misses[place])
        effects = classes.estimate_sum_effect(classes.compute_residuals(placements[:, None]))
    # One imagined row a class, half the scale away, keeps a few well-ranked rows from looking certain.
    variance = effects[0] * (hits @ (of_hits - auc) ** 2 + effects[0] / 4) / positives**2
    variance += effects[1] * (misses @ (of_misses - auc) ** 2 + effects[1] / 4) / negatives**2
    margin = Z95 * float(np.sqrt(variance))
    if len(tpr) > MOST_ROC_POINTS:
        along = tpr + fpr
        kept = np.unique(np.searchsorted(along, np.linspace(0, along[-1], MOST_ROC_POINTS)))
        tpr, fpr = tpr[kept], fpr[kept]
    return Roc(fpr, tpr, auc, max(auc - margin, 0.0), min(auc + margin, 1.0))


def calibration(rows: Decided) -> Calibration:
    """The share labelled positive at each score, or in each tenth of the scores if there are more."""
    assert rows.scores is not None
    weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights
    tops = np.unique(rows.scores)
    if len(tops) > CALIBRATION_BINS + 1:
        shares = np.arange(1, CALIBRATION_BINS + 1) / CALIBRATION_BINS
        tops = np.unique(np.quantile(rows.scores, shares, weights=weights, method="inverted_cdf"))
    shape = len(rows.groups.groups), len(tops)
    cells = np.ravel_multi_index((rows.a, np.searchsorted(tops[:-1], rows.scores)), shape)
    total, hits, summed = (
        np.bincount(cells, weights * values, np.prod(shape)).reshape(shape)
        for values in (1, rows.y == rows.positive, rows.scores)
    )
    effect = np.ones(shape)
    if rows.people is not None:
        bins = Domains(cells, effect.size, rows.people, weights)
        residuals = bins.compute_residuals(1.0 * (rows.y == rows.positive)[:, None])
        effect = bins.estimate_effect(residuals).reshape(shape)
    return Calibration(ratio(summed, total), rate(hits, total, effect))


def runs_backwards(rows: Decided) -> bool:
    """Whether the mean score of the positives lies on the side that is said to be negative."""
    assert rows.scores is not None
    weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights
    means = np.bincount(rows.y, weights * rows.scores) / np.bincount(rows.y, weights)
    lead = means[rows.positive] - means[1 - rows.positive]
    return bool(lead > 0 if rows.low_is_positive else lead < 0)
