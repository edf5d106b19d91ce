"""The headline numbers of one point, each with its change from the baseline."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fairviz.metrics.gaps import Criterion, formula
from fairviz.metrics.score import score_for
from fairviz.metrics.significance import format_p_value
from fairviz.views import glossary, words
from fairviz.views.readings import Measured, Readings

NO_VALUE = "—"


@dataclass(frozen=True)
class Tile:
    key: str
    title: str
    value: str = NO_VALUE
    change: str = ""
    # "good" or "bad" only where an interval shows the change.
    tone: str = "unclear"
    detail: str = ""
    caution: str = ""
    help: str = ""


def score_tile(readings: Readings, point: int) -> Tile:
    score, title = readings.score, readings.score_title
    if readings.failed[point]:
        return Tile("score", title, detail="Training diverged")
    low, high = words.points(score.change_low[point]), words.points(score.change_high[point])
    return Tile(
        "score",
        title,
        words.percent(score.value[point]),
        change_text(readings, point, f"{words.points(score.change[point])} points"),
        tone(score.direction(point)),
        f"95%: {words.percent_range(score.low[point], score.high[point])}"
        + _repeats(score, point, words.percent, " · {count}-repeat mean {mean}"),
        help=glossary.tip(score_for(readings.task).name)
        + "\n"
        + _paired(readings, point, f"{low} to {high} points")
        + _repeats(score, point, words.percent),
    )


def gap_tile(readings: Readings, criterion: Criterion, point: int, voice: words.Voice = words.EXACT) -> Tile:
    gap, title = readings.gaps[criterion], voice.gap_names[criterion].capitalize()
    if readings.failed[point]:
        return Tile(criterion, title, detail="Training diverged")
    if np.isnan(gap.value[point]):
        return Tile(criterion, title, words.UNDEFINED, detail="No two groups can be compared")
    cautions = ["Incomplete"] if readings.undefined_cells(criterion).any() else []
    if gap.excluded_cells[point].any():
        cautions.append(
            f"Change without small cells: {voice.gap(gap.before[point])} to {voice.gap(gap.after[point])}"
        )
    elif readings.task.small_cells.any():
        cautions.append(f"Without small cells†: {voice.gap(gap.without_small_cells[point])}")
    low, high = words.signed(gap.change_low[point]), words.signed(gap.change_high[point])
    return Tile(
        criterion,
        title,
        voice.gap(gap.value[point]),
        change_text(readings, point, words.signed(gap.change[point])),
        tone(0 if readings.collapsed[point] else -gap.direction(point)),
        f"95%: {words.decimal_range(gap.low[point], gap.high[point])} · {format_p_value(gap.p_value[point])}",
        " · ".join(cautions),
        gap_help(criterion, len(readings.task.classes))
        + "\n"
        + _paired(readings, point, f"{low} to {high}")
        + _repeats(gap, point, words.decimal),
    )


def gap_help(criterion: Criterion, classes: int) -> str:
    return glossary.tip(criterion, f"The gap is {formula(criterion, classes)}.")


def tone(gain: int) -> str:
    return {1: "good", 0: "unclear", -1: "bad"}[gain]


def change_text(readings: Readings, point: int, change: str) -> str:
    baseline = words.weight(readings.weights[readings.baseline])
    return "baseline" if point == readings.baseline else f"{change} vs {baseline}"


def _paired(readings: Readings, point: int, interval: str) -> str:
    return "" if point == readings.baseline else f"95% interval of the change: {interval}.\n"


def _repeats(
    measured: Measured,
    point: int,
    write: Callable[[float], str],
    template: str = "Mean of {count} repeats: {mean}, standard deviation {spread}.",
) -> str:
    if (summary := measured.over_repeats(point)) is None:
        return ""
    return template.format(count=summary[0], mean=write(summary[1]), spread=write(summary[2]))
