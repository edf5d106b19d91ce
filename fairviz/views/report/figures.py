"""A report's figures for one option, in people per 1,000, each change with the range that it may lie in."""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from fairviz.data.info import TaskInfo
from fairviz.metrics import gaps, rates
from fairviz.metrics.counts import gains_and_losses
from fairviz.metrics.design_effects import Effect, select_models
from fairviz.metrics.gaps import CRITERIA, Criterion
from fairviz.metrics.intervals import paired_change
from fairviz.metrics.score import score_for
from fairviz.metrics.significance import estimate_gap
from fairviz.views import sentences, words
from fairviz.views.headline import tone
from fairviz.views.presentation import luck
from fairviz.views.readings import Gap, Measured
from fairviz.views.report.proposal import Comparison
from fairviz.views.words import PLAIN


@dataclass(frozen=True)
class Figure:
    """`direction` is 0, and `tone` "unclear", unless the paired interval shows the change."""

    value: str
    change: str = ""
    likely: str = ""
    tone: str = "unclear"
    direction: int = 0


@dataclass(frozen=True)
class GroupFigures:
    favoured: Figure
    missed: str
    wrongly_picked: str
    # Shares of the group.
    gain: float = 0
    lose: float = 0


@dataclass(frozen=True)
class Option:
    name: str
    score: Figure
    gaps: dict[Criterion, Figure]
    groups: list[GroupFigures]
    luck: str
    point: int | None = None
    changed: float = 0
    gain: float = 0
    lose: float = 0
    warnings: tuple[str, ...] = ()


def per_1000(share: float) -> str:
    """A few people never round to nobody."""
    if np.isnan(share):
        return "—"
    return "under 1" if 0 < share <= 0.0005 else f"{1000 * share:,.0f}"


def todays_option(comparison: Comparison, criterion: Criterion) -> Option:
    counts, task = comparison.today, comparison.sweep.task
    score = score_for(task).of(counts)
    favoured = rates.selection_rate(counts, task.tracked_class).value
    return Option(
        "Today",
        Figure(per_1000(float(score))),
        {name: Figure(PLAIN.gap(float(gaps.gap(counts, name, task.positive)))) for name in CRITERIA},
        [
            GroupFigures(Figure(per_1000(share)), *mistakes)
            for share, mistakes in zip(favoured, _mistakes(counts, task.positive), strict=True)
        ],
        _describe_todays_gap(comparison, criterion),
    )


def option(comparison: Comparison, criterion: Criterion, point: int) -> Option:
    readings, task = comparison.readings, comparison.sweep.task
    counts, paired = readings.counts[point], readings.test[0, point]
    sizes = counts.sum((1, 2))
    gain, lose = gains_and_losses(paired, task.tracked_class)
    favoured = rates.selection_rate(counts, task.tracked_class).value
    moved = _favoured_changes(paired, task, select_models(readings.test_effects.change, point))
    groups = [
        GroupFigures(
            _judge_change(_in_people(favoured[group], *(float(part[group]) for part in moved)), task),
            *mistakes,
            gain[group] / sizes[group],
            lose[group] / sizes[group],
        )
        for group, mistakes in enumerate(_mistakes(counts, task.positive))
    ]
    warnings = sentences.warnings(readings, criterion, point, comparison.rival)
    if readings.collapsed[point]:
        warnings.insert(0, sentences.sentence(readings, criterion, point, voice=PLAIN))
    return Option(
        PLAIN.weight(readings.weights[point]).capitalize(),
        _in_people(readings.score.value[point], *_change(readings.score, point)),
        {name: _in_points(gap, point, readings.collapsed[point]) for name, gap in readings.gaps.items()},
        groups,
        luck(readings, criterion, point),
        point,
        changed=(sizes.sum() - np.einsum("gjpp->", paired)) / sizes.sum(),
        gain=gain.sum() / sizes.sum(),
        lose=lose.sum() / sizes.sum(),
        warnings=tuple(warnings),
    )


def _describe_todays_gap(comparison: Comparison, criterion: Criterion) -> str:
    positive, effect = comparison.sweep.task.positive, comparison.readings.baseline_effect
    estimate = estimate_gap(comparison.today, criterion, positive, effect=effect)
    if np.isnan(estimate.value):
        return ""
    return sentences.describe_gap_significance(float(estimate.value), float(estimate.p_value), PLAIN, "That")


def _mistakes(counts: np.ndarray, positive: int) -> list[tuple[str, str]]:
    missed, wrongly_picked = 1 - rates.tpr(counts, positive).value, rates.fpr(counts, positive).value
    return list(zip(map(per_1000, missed), map(per_1000, wrongly_picked), strict=True))


def _change(measured: Measured, point: int) -> tuple[float, ...]:
    return measured.change[point], measured.change_low[point], measured.change_high[point]


def _favoured_changes(paired: np.ndarray, task: TaskInfo, effect: Effect) -> tuple[np.ndarray, ...]:
    """By group. Were every label the favourable one, accuracy would be the share who get that decision."""
    relabelled = np.zeros_like(paired)
    relabelled[:, task.tracked_class] = paired.sum(1)
    by_group = rates.pooled_effect(paired.sum(-2), effect, lambda counts: counts.sum((1, 2)))
    change, *ends = paired_change(
        relabelled[:, None], "accuracy", task.tracked_class, by_group.reshape(-1, 1, 1)
    )
    # Bonferroni: the intervals hold for all groups at once.
    widening = -NormalDist().inv_cdf(rates.TAIL / len(paired)) / rates.Z95
    return change, *(np.clip(change + widening * (end - change), -1, 1) for end in ends)


def _judge_change(figure: Figure, task: TaskInfo) -> Figure:
    """Without a favourable outcome, a significant change is neither good nor bad."""
    return replace(figure, tone="neutral") if figure.direction and task.favourable is None else figure


def _in_people(value: float, *change: float) -> Figure:
    direction = int(change[1] > 0) - int(change[2] < 0)
    return _changed(per_1000(value), [words.signed(1000 * part, 0) for part in change], change, direction)


def _changed(value: str, written: list[str], change: tuple[float, ...], gain: int) -> Figure:
    if not any(change):
        return Figure(value, written[0], "same decisions")
    # A range that stops short of 0 must not be rounded onto it.
    short = f"just {'over' if change[0] > 0 else 'under'} 0"
    moved, low, high = (short if gain and not text.strip("0.") else text for text in written)
    return Figure(value, moved, f"likely {low} to {high}", tone(gain), gain)


def _in_points(gap: Gap, point: int, collapsed: bool) -> Figure:
    if np.isnan(gap.change[point]):
        return Figure(PLAIN.gap(gap.value[point]))
    change, gain = _change(gap, point), 0 if collapsed else -gap.direction(point)
    figure = _changed(PLAIN.gap(gap.value[point]), list(map(words.points, change)), change, gain)
    return replace(
        figure, likely=figure.likely + ", without small cells" * bool(gap.excluded_cells[point].any())
    )
