"""ROC and calibration curves by group, as Plotly figures."""

from typing import Any

import numpy as np

from fairviz.data.info import SMALL_CELL, group_name
from fairviz.metrics.curves import Calibration, Roc
from fairviz.metrics.cutoffs import are_probabilities
from fairviz.metrics.decided import Decided
from fairviz.views import words
from fairviz.views.theme import Palette, plotly_layout, plotly_text, translucent

# In the order of the shapes in static/shapes.js.
_SYMBOLS = ("circle", "triangle-up", "square", "diamond", "cross", "triangle-down", "x")
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
# A share of fewer rows jumps between 0% and 100%, and would hide the other groups' curves.
FEWEST_ROWS_DRAWN = 10
MAX_PLOTTED_GROUPS = 12
_SHARE_AXIS = {"tickformat": ".0%", "range": [-0.02, 1.02]}


def select_plotted_groups(rows: Decided) -> list[int]:
    """Return the indexes of the largest groups, in their usual order."""
    return sorted(np.argsort(-rows.cell_sizes.sum(1), kind="stable")[:MAX_PLOTTED_GROUPS].tolist())


def roc_figure(rows: Decided, curves: list[Roc], palette: Palette) -> dict[str, Any]:
    names = rows.group_names
    traces = [
        {
            "x": curves[group].fpr.round(4).tolist(),
            "y": curves[group].tpr.round(4).tolist(),
            "mode": "lines",
            "line": {"color": palette.group_colour(group), "width": 2, "dash": _DASHES[group % len(_DASHES)]},
            "opacity": 0.3 if rows.cell_sizes[group].sum() < SMALL_CELL else 1,
            "text": plotly_text(names[group]),
            "hovertemplate": "<b>%{text}</b><br>TPR %{y:.1%}, FPR %{x:.1%}<extra></extra>",
        }
        for group in select_plotted_groups(rows)
    ]
    across = _SHARE_AXIS | {"title": {"text": "False positive rate"}}
    return _figure([_diagonal([0, 1], palette), *traces], across, "True positive rate", palette)


def auc_text(curve: Roc) -> str:
    if np.isnan(curve.auc):
        return "AUC undefined: one label only"
    return f"AUC {words.decimal(curve.auc)} ({words.decimal_range(curve.auc_low, curve.auc_high)})"


def calibration_figure(rows: Decided, table: Calibration, palette: Palette) -> dict[str, Any]:
    assert rows.scores is not None
    traces = [_diagonal([1, 0] if rows.low_is_positive else [0, 1], palette)] * are_probabilities(rows.scores)
    for group in select_plotted_groups(rows):
        name = group_name(rows.groups.groups[group])
        mean_weight = rows.counts[group].sum() / rows.cell_sizes[group].sum()
        filled = table.positives.total[group] >= FEWEST_ROWS_DRAWN * mean_weight
        colour = palette.group_colour(group)
        score = table.mean_score[group, filled]
        share, low, high, hits, total = (part[group, filled] for part in vars(table.positives).values())
        whiskers = {"array": (high - share).tolist(), "arrayminus": (share - low).tolist()}
        traces.append(
            {
                "x": score.tolist(),
                "y": share.tolist(),
                "mode": "lines+markers",
                "line": {"color": colour, "width": 1.5},
                "marker": {"color": colour, "size": 7, "symbol": _SYMBOLS[group % len(_SYMBOLS)]},
                "error_y": whiskers | {"color": translucent(colour, 0.4), "thickness": 1.5, "width": 0},
                "hoverinfo": "text",
                "hovertext": [
                    f"<b>{plotly_text(name)}</b>, mean score {score[i]:.3g}<br>{words.percent(share[i])} "
                    f"({words.percent_range(low[i], high[i])}), "
                    f"{words.people(hits[i])} of {words.people(total[i])}"
                    for i in range(len(score))
                ],
            }
        )
    label = plotly_text(words.quoted(rows.class_titles[rows.positive]))
    return _figure(traces, {"title": {"text": "Score"}}, f"Share labelled {label}", palette)


def _diagonal(heights: list[int], palette: Palette) -> dict[str, Any]:
    line = {"color": translucent(palette.muted, 0.45), "width": 1, "dash": "dot"}
    return {"x": [0, 1], "y": heights, "mode": "lines", "line": line, "hoverinfo": "skip"}


def _figure(traces: list[dict], across: dict[str, Any], up: str, palette: Palette) -> dict[str, Any]:
    layout = {
        "xaxis": across | {"fixedrange": True},
        "yaxis": _SHARE_AXIS | {"title": {"text": up}, "fixedrange": True},
        "margin": {"l": 52, "r": 18, "t": 10, "b": 38},
        "showlegend": False,
        "hovermode": "closest",
    }
    return {"data": traces, "layout": plotly_layout(palette) | layout}
