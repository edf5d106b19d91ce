"""Accuracy against a gap, as a Plotly figure. The gap axis is inverted, so up and right is better."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fairviz.metrics.gaps import SHORT_NAMES, Criterion, formula
from fairviz.views import words
from fairviz.views.readings import Gap, Readings
from fairviz.views.references import Trace, existing_trace, reference_style
from fairviz.views.theme import Palette, plotly_layout, translucent


def pareto_figure(
    readings: Readings,
    criterion: Criterion,
    palette: Palette,
    references: Sequence[Trace] = (),
    existing: np.ndarray | None = None,
) -> dict[str, Any]:
    """Points that can be picked carry their position in `customdata`.

    `existing` holds the counts of the user's own model on the same test rows.
    """
    gap = readings.gaps[criterion]
    drawn = ~np.isnan(gap.value)
    # In the order that they were chosen in. On test rows the line can bend back, and that is worth seeing.
    front = sorted(np.flatnonzero(gap.on_front & drawn).tolist(), key=lambda point: gap.validation[point])
    others = np.flatnonzero(drawn & readings.eligible & ~gap.on_front).tolist()
    collapsed = np.flatnonzero(drawn & readings.collapsed).tolist()
    ring = {"color": palette.surface, "width": 1.5}
    yardsticks = [trace | reference_style(trace["meta"], palette) for trace in references]
    if existing is not None:
        yardsticks.append(
            existing_trace(existing, readings.baseline_effect, readings.task, criterion, palette)
        )
    traces = [
        *yardsticks,
        _repeats(readings, gap, palette),
        _intervals(readings, gap, np.flatnonzero(drawn).tolist(), palette),
        _points(readings, gap, others, "Off the front", 2)
        | {"marker": {"size": 8, "color": palette.surface, "line": {"color": palette.accent, "width": 1.5}}},
        _points(readings, gap, collapsed, "Collapsed", 3)
        | {"marker": {"size": 10, "symbol": "x", "color": palette.bad}},
        _points(readings, gap, front, "Front (validation)", 1)
        | {"mode": "lines+markers", "line": {"color": palette.accent, "width": 2}}
        | {"marker": {"size": 11, "color": palette.accent, "line": ring}},
    ]
    return {
        "data": [trace for trace in traces if trace["x"]],
        "layout": _layout(readings, gap, yardsticks, palette),
    }


def marker(readings: Readings, criterion: Criterion, point: int) -> dict[str, Any] | None:
    """Where one point lies, with its intervals and chance band. It moves over the figure, which stays."""
    score, gap = readings.score, readings.gaps[criterion]
    if np.isnan(gap.value[point]):
        return None
    return {
        "x": [float(part[point]) for part in (score.value, score.low, score.high)],
        "y": [float(part[point]) for part in (gap.value, gap.low, gap.high)],
        "chance": float(gap.chance[point]),
    }


def _points(readings: Readings, gap: Gap, points: list[int], name: str, rank: int) -> Trace:
    score = readings.score

    def described(point: int) -> str:
        score_range = words.percent_range(score.low[point], score.high[point])
        gap_range = words.decimal_range(gap.low[point], gap.high[point])
        return (
            f"<b>{words.weight(readings.weights[point])}</b>{', collapsed' * (name == 'Collapsed')}"
            f"<br>{readings.score_title} {words.percent(score.value[point])} ({score_range})"
            f"<br>{SHORT_NAMES[gap.criterion]} {words.decimal(gap.value[point])} ({gap_range})"
            f"<br>On validation rows: {words.percent(score.validation[point])}"
            f" and {words.decimal(gap.validation[point])}"
        )

    return {
        "name": name,
        "legendrank": rank,
        "mode": "markers",
        "x": score.value[points].tolist(),
        "y": gap.value[points].tolist(),
        "customdata": points,
        "hovertext": [described(point) for point in points],
        "hoverinfo": "text",
        "cliponaxis": False,
    }


def _intervals(readings: Readings, gap: Gap, points: list[int], palette: Palette) -> Trace:
    style = {"color": translucent(palette.accent, 0.35), "thickness": 1, "width": 0, "symmetric": False}
    trace: Trace = {"name": "All intervals", "mode": "markers", "visible": "legendonly", "hoverinfo": "skip"}
    for axis, measured in ("x", readings.score), ("y", gap):
        value, low, high = measured.value[points], measured.low[points], measured.high[points]
        reach = {"array": (high - value).tolist(), "arrayminus": (value - low).tolist()}
        trace |= {axis: value.tolist(), f"error_{axis}": style | reach}
    return trace | {"marker": {"size": 1, "color": palette.accent}, "legendrank": 9}


def _repeats(readings: Readings, gap: Gap, palette: Palette) -> Trace:
    rows = [
        (point, score, gaps)
        for point in readings.points
        if (score := readings.score.over_repeats(point)) and (gaps := gap.over_repeats(point))
    ]
    style = {"color": translucent(palette.muted, 0.18), "thickness": 1, "width": 0}
    return {
        "name": f"{len(gap.by_repeat)} repeats: mean ± SD",
        "legendrank": 4,
        "mode": "markers",
        "x": [float(score[1]) for _, score, _ in rows],
        "y": [float(gaps[1]) for *_, gaps in rows],
        "error_x": style | {"array": [float(score[2]) for _, score, _ in rows]},
        "error_y": style | {"array": [float(gaps[2]) for *_, gaps in rows]},
        "marker": {"size": 6, "symbol": "diamond", "color": translucent(palette.muted, 0.5)},
        "hoverinfo": "text",
        "hovertext": [
            f"<b>{words.weight(readings.weights[point])}</b>, mean ± SD of {gaps[0]} repeats"
            f"<br>{readings.score_title} {words.percent(score[1])} ± {words.percent(score[2])}"
            f"<br>{SHORT_NAMES[gap.criterion]} {words.decimal(gaps[1])} ± {words.decimal(gaps[2])}"
            for point, score, gaps in rows
        ],
    }


def _layout(readings: Readings, gap: Gap, yardsticks: list[Trace], palette: Palette) -> dict[str, Any]:
    score = readings.score
    # The others can reach far to the left, and keeping all of them in view would squeeze the front.
    near = [trace for trace in yardsticks if trace["meta"] in ("logistic", "mlp", "trees", "existing")]
    across = np.concatenate([score.low, score.high, *score.by_repeat, *(trace["x"] for trace in near)])
    down = np.concatenate([gap.high, gap.chance, *gap.by_repeat, *(trace["y"] for trace in near), [0.01]])
    for trace in (trace for trace in near if "error_x" in trace):
        across = np.append(across, np.subtract(trace["x"], trace["error_x"]["arrayminus"]))
        down = np.append(down, np.add(trace["y"], trace["error_y"]["array"]))
    left, right, bottom = np.nanmin(across), np.nanmax(across), np.nanmax(down)
    definition, _, pair = formula(gap.criterion, len(readings.task.classes)).partition(", ")
    definition = definition.replace(" summed", "<br>summed")
    # Beside an existing model, "baseline" could mean either.
    rival = any(trace["meta"] == "existing" for trace in yardsticks)
    baseline_name = words.weight(readings.weights[readings.baseline]) if rival else "baseline"
    margin = 0.04 * (right - left)
    return plotly_layout(palette) | {
        "xaxis": {
            "title": {"text": f"{readings.score_title} on test rows"},
            "tickformat": ".1~%",
            "range": [float(left - margin), float(right + 1.5 * margin)],
        },
        "yaxis": {
            "title": {"text": f"{SHORT_NAMES[gap.criterion]} = {definition},<br>{pair}"},
            "range": [float(1.03 * bottom), float(-0.06 * bottom)],
        },
        "margin": {"l": 64, "r": 10, "t": 4, "b": 38},
        "showlegend": True,
        "legend": {"x": 1.01, "y": 1, "font": {"size": 11.5, "color": palette.muted}, "maxheight": 260},
        "hovermode": "closest",
        "annotations": _annotations(readings, gap, palette, baseline_name),
    }


def _annotations(readings: Readings, gap: Gap, palette: Palette, baseline_name: str) -> list[dict[str, Any]]:
    style = {"showarrow": False, "font": {"size": 11.5, "color": palette.muted}}
    notes = []
    if not np.isnan(gap.value[baseline := readings.baseline]):
        place = {"x": float(readings.score.value[baseline]), "y": float(gap.value[baseline])}
        beside = {"xanchor": "left", "yanchor": "top", "xshift": 6, "yshift": -3}
        notes.append(style | place | beside | {"text": baseline_name})
    if readings.failed.any():
        weights = words.listed([f"{readings.weights[point]:g}" for point in np.flatnonzero(readings.failed)])
        corner = {"xref": "paper", "yref": "paper", "x": 0, "y": 0}
        notes.append(style | corner | {"text": f"Diverged, so not drawn: λ = {weights}"})
    return notes
