"""Which points of a sweep are worth choosing. Give these functions validation figures, never test ones."""

import numpy as np

from fairviz.data.info import DecisionRule
from fairviz.metrics import gaps
from fairviz.metrics.rates import ratio, selection_rate

COLLAPSED_SHARE = 0.98
# A front is never stretched to less than this range of scores, or a trifling cost would look like a cliff.
SMALLEST_SCORE_RANGE = 0.02
# A rate must move by one point in a hundred before a group counts as better or worse off.
NOTABLE_CHANGE = 0.01


def collapsed(validation_counts: np.ndarray, rule: DecisionRule) -> np.ndarray:
    """True where one class gets over 98% of the rows and the decision rule did not ask for that."""
    limit = COLLAPSED_SHARE
    if rule.kind == "top" and rule.share is not None:
        asked = max(rule.share, 1 - rule.share)
        if asked >= COLLAPSED_SHARE:
            limit = (1 + asked) / 2
    predicted = validation_counts.sum((-3, -2))
    return ratio(predicted.max(-1), predicted.sum(-1)) > limit


def no_better_than_majority(counts: np.ndarray) -> np.ndarray:
    """True where always guessing the most common label gets at least as many rows right."""
    majority = counts.sum((-3, -1)).max(-1)
    return (np.einsum("...gjj->...", counts) <= majority) & (majority > 0)


def pareto_front(score: np.ndarray, gap: np.ndarray, eligible: np.ndarray) -> np.ndarray:
    """True for the eligible points that no other beats on score or gap without losing on the other."""
    usable = _usable(score, gap, eligible)
    score_lead = score[..., None, :] - score[..., :, None]
    gap_lead = gap[..., :, None] - gap[..., None, :]
    beaten = (score_lead >= 0) & (gap_lead >= 0) & (score_lead + gap_lead > 0) & usable[..., None, :]
    return usable & ~beaten.any(-1)


def best_within(score: np.ndarray, gap: np.ndarray, eligible: np.ndarray, largest_gap: float) -> int | None:
    """The eligible point with the best score among those whose gap is at most `largest_gap`."""
    return _best(score, gap, _usable(score, gap, eligible) & (gap <= largest_gap))


def recommended(score: np.ndarray, gap: np.ndarray, eligible: np.ndarray, chance: np.ndarray) -> int | None:
    """The knee of the front: the point whose share of the gap closed most exceeds its share of the cost.

    Only the gap beyond its margin of error `chance` counts, so no score is spent on noise, and a
    point must close at least as much gap as it gives up score.
    """
    front = pareto_front(score, gap, eligible)
    start = _best(score, gap, front)
    if start is None:
        return None
    excess = np.maximum(gap - np.nan_to_num(chance), 0)
    closed, cost = excess[start] - excess, score[start] - score
    worthwhile = front & (closed > 0) & (closed >= cost)
    if not worthwhile.any():
        return start
    # Points past the first to close all that can be closed only add cost, and would stretch its scale.
    end = _best(closed, cost, worthwhile)
    merit = closed / closed[end] - cost / max(cost[end], SMALLEST_SCORE_RANGE)
    return _best(merit, gap, worthwhile)


def fairer_than(
    score: np.ndarray, gap: np.ndarray, eligible: np.ndarray, rival_score: float, rival_gap: float
) -> int | None:
    """The point to offer in place of another model, if any has a smaller gap.

    It is the fairest of those that score at least as well, or else the one that closes the most gap beyond
    the score that it gives up.
    """
    fairer = _usable(score, gap, eligible) & (gap < rival_gap)
    free = _best(-gap, -score, fairer & (score >= rival_score))
    merit = (rival_gap - gap) - (rival_score - score)
    return _best(merit, gap, fairer & (merit > 0)) if free is None else free


def levelled_down(
    baseline_counts: np.ndarray, counts: np.ndarray, criterion: gaps.Criterion, positive: int, favourable: int
) -> list[int]:
    """The groups that lost, if one model's gap is under the baseline's and no group gained. Else empty.

    Groups are judged by how often they get the favourable outcome, in each stratum that the criterion
    compares. So where a positive prediction harms, a higher TPR or FPR is a loss.
    """
    if not gaps.gap(counts, criterion, positive) < gaps.gap(baseline_counts, criterion, positive):
        return []
    before, after = (
        selection_rate(gaps.compared_rows(table, criterion, positive)[..., None, :], favourable).value
        for table in (baseline_counts, counts)
    )
    change = np.round(after - before, 12)
    if (change >= NOTABLE_CHANGE).any():
        return []
    return np.flatnonzero((change <= -NOTABLE_CHANGE).any(-1)).tolist()


def _usable(score: np.ndarray, gap: np.ndarray, eligible: np.ndarray) -> np.ndarray:
    return np.asarray(eligible, dtype=bool) & np.isfinite(score) & np.isfinite(gap)


def _best(merit: np.ndarray, tie_break: np.ndarray, among: np.ndarray) -> int | None:
    """The highest merit. Ties go to the smaller `tie_break`, then to the earlier point."""
    return min(np.flatnonzero(among).tolist(), key=lambda i: (-merit[i], tie_break[i]), default=None)
