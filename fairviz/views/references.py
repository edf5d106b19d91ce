"""Reference models as quiet Plotly traces, for any plot of accuracy (x) against a gap (y)."""

from typing import Any

import numpy as np
import pandas as pd

from fairviz.analysis import stored
from fairviz.data.info import TaskInfo
from fairviz.metrics.design_effects import Effect
from fairviz.metrics.front import collapsed
from fairviz.metrics.gaps import SHORT_NAMES, Criterion, gap
from fairviz.metrics.score import score_for
from fairviz.metrics.significance import estimate_gap
from fairviz.views import words
from fairviz.views.theme import Palette, translucent

Trace = dict[str, Any]
_PLAIN_MODELS = {
    "logistic": ("Logistic regression", "square-open"),
    "mlp": ("Plain MLP", "triangle-up-open"),
    "trees": ("Boosted trees", "star-open"),
    "constant": ("Constant classifier", "hourglass-open"),
}


def reference_traces(references: pd.DataFrame, task: TaskInfo, criterion: Criterion) -> list[Trace]:
    """From the "references" part, on the first repeat's test rows. Each trace's `meta` names its model."""
    score, references = score_for(task), references[references["repeat"] == 0]

    def trace(model: str, name: str, counts: np.ndarray, note: str = "") -> Trace:
        gaps = gap(counts, criterion, task.positive)
        x, y = (values[~np.isnan(gaps)].tolist() for values in (score.of(counts), gaps))
        hover = [
            f"<b>{stored.TITLES[model]}</b>{note}<br>{score.title} {words.percent(right)}"
            f"<br>{SHORT_NAMES[criterion]} {words.decimal(size)}"
            for right, size in zip(x, y, strict=True)
        ]
        if model == "constant" and x:
            name = f"Constant, at {words.percent(x[0])}"  # it is often out of view
        return {"meta": model, "name": name, "x": x, "y": y, "hovertext": hover, "hoverinfo": "text"}

    plain = stored.reference_counts(references, task)
    traces = [
        trace(model, name, plain[model]) for model, (name, _) in _PLAIN_MODELS.items() if model in plain
    ]
    gstar, chosen_on = (stored.gstar(references, task, criterion, split) for split in ("test", "validation"))
    if gstar and chosen_on:
        usable = gstar.counts[0][~collapsed(chosen_on.counts[0], task.rule)]
        note = "<br>A threshold for each group: it reads the group to decide"
        traces.append(trace("gstar", "GSTAR", usable, note))
    if (frontier := stored.frontier_counts(references, task, criterion)) is not None:
        traces.append(trace("frontier", "GSTAR at best", frontier[0]))
    return traces


def reference_style(model: str, palette: Palette) -> Trace:
    if model == "frontier":
        line = {"dash": "dot", "width": 1.5, "color": translucent(palette.caution, 0.6)}
        return {"mode": "lines", "line": line}
    if model == "gstar":
        return {
            "mode": "markers",
            "marker": {"symbol": "cross-thin-open", "size": 7, "color": palette.caution},
        }
    return {
        "mode": "markers",
        "marker": {"symbol": _PLAIN_MODELS[model][1], "size": 9, "color": palette.muted},
    }


def existing_trace(
    counts: np.ndarray, effect: Effect, task: TaskInfo, criterion: Criterion, palette: Palette
) -> Trace:
    """The user's own model with its 95% intervals, from its counts on the test rows."""
    judged = score_for(task)
    score, score_range = float(judged.of(counts)), judged.interval(counts, effect)
    estimate = estimate_gap(counts, criterion, task.positive, effect=effect)
    size, size_range = float(estimate.value), (estimate.low, estimate.high)
    if np.isnan(size):
        return {"meta": "existing", "x": [], "y": []}

    def reach(value: float, ends: tuple[np.ndarray, np.ndarray]) -> dict[str, Any]:
        style = {"color": translucent(palette.bad, 0.45), "thickness": 1.5, "width": 0, "symmetric": False}
        return style | {"array": [float(ends[1] - value)], "arrayminus": [float(value - ends[0])]}

    return {
        "meta": "existing",
        "name": "Existing model",
        "legendrank": 0,
        "mode": "markers+text",
        "x": [score],
        "y": [size],
        "error_x": reach(score, score_range),
        "error_y": reach(size, size_range),
        "marker": {"symbol": "square", "size": 12, "color": palette.bad},
        "text": ["existing model"],
        "textposition": "bottom right",
        "cliponaxis": False,
        "textfont": {"size": 12, "color": palette.bad},
        "hoverinfo": "text",
        "hovertext": [
            f"<b>Existing model</b><br>{judged.title} "
            f"{words.percent(score)} ({words.percent_range(*map(float, score_range))})"
            f"<br>{SHORT_NAMES[criterion]} {words.decimal(size)} "
            f"({words.decimal_range(*map(float, size_range))})"
        ],
    }
