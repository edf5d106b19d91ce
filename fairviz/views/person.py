"""One person along the slider: a sentence, a plot and a table."""

from itertools import groupby
from typing import Any

import numpy as np

from fairviz.sweeps.person import Course
from fairviz.views import words
from fairviz.views.theme import Palette, plotly_layout, plotly_text, translucent

_MOST_RUNS = 3
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "star", "pentagon", "hexagram")


def course_sentence(course: Course) -> str:
    task, weights = course.model.task, course.model.weights
    points = np.flatnonzero(~course.model.failed).tolist()
    runs = [(label, list(run)) for label, run in groupby(points, key=course.decisions.__getitem__)]
    names = [words.quoted(task.classes[label]) for label, _ in runs]
    if len(runs) == 1:
        return f"The decision is {names[0]} at every weight."
    starts = [words.weight(weights[run[0]]) for _, run in runs]
    if len(runs) > _MOST_RUNS:
        return f"The decision starts as {names[0]} and changes {len(runs) - 1} times, first at {starts[1]}."
    later = [f"{name} from {start}" for name, start in zip(names[1:], starts[1:], strict=True)]
    return f"The decision starts as {names[0]}, and is {', then '.join(later)}."


def standing(course: Course, point: int) -> dict[str, str]:
    """The decision and the score at one weight, by their titles."""
    task, title = course.model.task, f"Decision at {words.weight(course.model.weights[point])}"
    if course.model.failed[point]:
        return {title: "Training diverged"}
    cut_off = "" if course.cut_offs is None else f" (cut-off {words.percent(course.cut_offs[point])})"
    return {
        title: task.classes[course.decisions[point]],
        _score_title(course) + cut_off: words.percent(course.chances[point, task.positive]),
    }


def _score_title(course: Course) -> str:
    task = course.model.task
    return f"Probability of {words.quoted(task.classes[task.positive])}"


def course_rows(course: Course, collapsed: np.ndarray) -> list[list[str]]:
    """A header, then a row for each weight."""
    task, cut_offs = course.model.task, course.cut_offs
    header = ["λ_fair", "Decision", _score_title(course)]
    rows = [header + ["Cut-off"] * (cut_offs is not None)]
    for point, weight in enumerate(course.model.weights):
        cells = [
            task.classes[course.decisions[point]] + " (collapsed model)" * bool(collapsed[point]),
            words.percent(course.chances[point, task.positive]),
            *([] if cut_offs is None else [words.percent(cut_offs[point])]),
        ]
        diverged = ["training diverged", *[""] * (len(cells) - 1)]
        rows.append([f"{weight:g}", *(diverged if course.model.failed[point] else cells)])
    return rows


def course_figure(
    course: Course, before: Course | None, point: int, collapsed: np.ndarray, palette: Palette
) -> dict[str, Any]:
    """Weights are evenly spaced, as on the slider. `before` is the same person without the edits."""
    model, task = course.model, course.model.task
    points = np.flatnonzero(~model.failed)

    def line(name: str, values: np.ndarray, **style: Any) -> dict[str, Any]:
        place = {"x": points.tolist(), "y": values[points].tolist()}
        return place | {"name": name, "mode": "lines", "line": style, "hoverinfo": "skip"}

    chances = course.chances[:, task.positive]
    traces = [line("", chances, color=translucent(palette.accent, 0.55), width=2) | {"showlegend": False}]
    for label in np.unique(course.decisions[points]).tolist():
        own = points[course.decisions[points] == label]
        symbol = _SYMBOLS[(label != task.positive) * (1 + label % (len(_SYMBOLS) - 1))]
        traces.append(
            {
                "name": f"Decision: {plotly_text(task.classes[label])}",
                "mode": "markers",
                "x": own.tolist(),
                "y": chances[own].tolist(),
                "marker": {"size": 11, "symbol": symbol, "color": palette.label_colour(label, task.positive)},
                "hovertext": [f"{words.weight(model.weights[p])}: {words.percent(chances[p])}" for p in own],
                "hoverinfo": "text",
                "cliponaxis": False,
            }
        )
    if course.cut_offs is not None:
        traces.append(line("Cut-off", course.cut_offs, color=palette.text, width=1.2, dash="dash"))
    if before is not None:
        earlier = before.chances[:, task.positive]
        traces.append(line("Before your edits", earlier, color=palette.muted, width=2, dash="dot"))
    marks = np.select([model.failed, collapsed], ["<br>diverged", "<br>collapsed"], "")
    band = {"x0": point - 0.4, "x1": point + 0.4, "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    layout = {
        "height": 370,
        "xaxis": {
            "title": {"text": "λ_fair"},
            "tickvals": list(range(len(marks))),
            "ticktext": [f"{weight:g}{mark}" for weight, mark in zip(model.weights, marks, strict=True)],
            "range": [-0.6, len(marks) - 0.4],
            "showgrid": False,
        },
        "yaxis": {
            "title": {"text": plotly_text(_score_title(course))},
            "tickformat": ".0%",
            "range": [0, 1],
        },
        "shapes": [
            band | {"type": "rect", "fillcolor": palette.accent, "opacity": 0.1, "line": {"width": 0}}
        ],
        "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom"},
        "showlegend": True,
    }
    return {"data": traces, "layout": plotly_layout(palette) | layout}
