"""The grid of t-SNE plots: each method's z by label, and under it the same people by group."""

from base64 import b64encode
from collections.abc import Iterator
from typing import Any

import pandas as pd

from fairviz.data.info import class_titles
from fairviz.data.redaction import redact_embedding
from fairviz.views import words
from fairviz.views.compare.comparison import Comparison, Pick
from fairviz.views.compare.tsne_picture import SYMBOLS, Look, picture_svg
from fairviz.views.theme import Palette, plotly_layout, plotly_text

CAPTION = (
    "Test rows of the first repeat, at its chosen weight. The dashed line is a linear SVM fitted to the "
    "picture, not the model's boundary. A well-mixed picture proves nothing: go by the attacker's AUC."
)
_LEGENDS = {"label": "legend", "group": "legend2"}
# A picture keeps its shape, which fills its frame on a page of this width.
_USUAL_WIDTH = 1350
_PLOT, _HEADING, _BETWEEN, _LEGEND = 200, 66, 8, 64


def tsne_figure(comparison: Comparison, palette: Palette, most_across: int = 5) -> dict[str, Any] | None:
    """None where no sweep has a picture at its chosen weight."""
    pictures = list(_pictures(comparison))
    if not pictures:
        return None
    bands = -(-len(pictures) // most_across)
    across = -(-len(pictures) // bands)
    band_height = _HEADING + 2 * _PLOT + 2 * _BETWEEN
    height = bands * band_height
    layout: dict[str, Any] = plotly_layout(palette) | {"annotations": [], "shapes": [], "images": []}
    looks = {by: _looks(comparison, by, palette) for by in _LEGENDS}
    width, size = 0.96 / across, (round(0.96 * _USUAL_WIDTH / across), _PLOT)
    paper = {"xref": "paper", "yref": "paper"}
    for place, (pick, auc, picture) in enumerate(pictures):
        band, column = divmod(place, across)
        middle, top = (column + 0.5) / across, height - band * band_height - _HEADING
        layout["annotations"].append(_heading(pick, auc, middle, top / height, palette))
        for row, by in enumerate(_LEGENDS):
            y, tall = (top - row * (_PLOT + _BETWEEN) - _PLOT / 2) / height, _PLOT / height
            svg = picture_svg(picture, by, looks[by], size, palette.text if by == "label" else None)
            source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
            spot = {
                "x": middle,
                "y": y,
                "sizex": width,
                "sizey": tall,
                "xanchor": "center",
                "yanchor": "middle",
            }
            layout["images"].append(paper | spot | {"source": source})
            frame = {
                "x0": middle - width / 2,
                "x1": middle + width / 2,
                "y0": y - tall / 2,
                "y1": y + tall / 2,
            }
            layout["shapes"].append(
                paper | frame | {"type": "rect", "line": {"color": palette.border, "width": 1}}
            )
    traces = [_legend_key(look, legend) for by, legend in _LEGENDS.items() for look in looks[by]]
    legend = {"orientation": "h", "x": 0, "yref": "container", "yanchor": "top", "itemsizing": "constant"}
    legend |= {"itemclick": False, "itemdoubleclick": False}
    total = height + _LEGEND
    layout |= {
        "height": total,
        **{axis: {"visible": False, "fixedrange": True} for axis in ("xaxis", "yaxis")},
        "margin": {"l": 2, "r": 2, "t": _LEGEND, "b": 0, "autoexpand": False},
        "legend": legend | {"y": 1, "title": {"text": "<b>Above, by label</b> "}},
        "legend2": legend | {"y": 1 - 28 / total, "title": {"text": "<b>Below, by group</b> "}},
    }
    return {"data": traces, "layout": layout}


def _pictures(comparison: Comparison) -> Iterator[tuple[Pick, float, pd.DataFrame]]:
    for sweep, pick in zip(comparison.sweeps, comparison.picks, strict=True):
        if (part := sweep.part("embedding")) is not None:
            picture = part[(part["level"] == part["level"].max()) & (part["point"] == pick.points[0])]
            # The figure is exported as it is shown.
            if len(picture := redact_embedding(picture, sweep.task)):
                yield pick, pick.at(sweep.leakage_auc)[0], picture


def _heading(pick: Pick, auc: float, x: float, y: float, palette: Palette) -> dict[str, Any]:
    title = f"<b>{plotly_text(pick.model.title)}</b>"
    if pick.model.caveats:
        title += (
            f' <span style="color:{palette.caution};font-size:12px">{", ".join(pick.model.caveats)}</span>'
        )
    detail = words.weight(pick.weights[0]) + ("" if pd.isna(auc) else f" · attacker's AUC {auc:.3f}")
    text = f'{title}<br><span style="color:{palette.muted};font-size:12px">{detail}</span>'
    place = {"x": x, "y": y, "xref": "paper", "yref": "paper", "xanchor": "center", "yanchor": "bottom"}
    return place | {"text": text, "showarrow": False, "yshift": 4, "font": {"size": 14}}


def _looks(comparison: Comparison, by: str, palette: Palette) -> list[Look]:
    task, symbols = comparison.task, list(SYMBOLS)
    return [
        Look(
            name,
            palette.label_colour(code, task.positive) if by == "label" else palette.group_colour(code),
            symbols[code % len(symbols)],
        )
        for code, name in enumerate(
            class_titles(task.label, task.classes) if by == "label" else task.group_names
        )
    ]


def _legend_key(look: Look, legend: str) -> dict[str, Any]:
    marker = {"color": look.colour, "symbol": look.symbol}
    return {
        "x": [None],
        "y": [None],
        "mode": "markers",
        "name": plotly_text(look.name),
        "legend": legend,
        "marker": marker,
    }
