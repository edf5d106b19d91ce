"""Every method's front on one plot of accuracy against the gap. Up and right is better."""

from typing import Any

import numpy as np

from fairviz.analysis import stored
from fairviz.metrics.gaps import formula
from fairviz.views import words
from fairviz.views.compare.comparison import Comparison, Model, Pick, mean_and_sd
from fairviz.views.compare.marks import Mark, legend_above, method_mark, signed
from fairviz.views.compare.rule import MOST_ACCURATE, SMALLEST_GAP, Rule
from fairviz.views.theme import Palette, plotly_layout, plotly_text, translucent

Trace = dict[str, Any]
STEPS = 9
_PLAIN_SYMBOLS = {
    "logistic": "square-open",
    "mlp": "triangle-up-open",
    "trees": "star-open",
    "constant": "hourglass-open",
}
# These lie at the majority's share, often far to the left. They then get a narrow panel of their own.
_FAR = ("collapsed", "constant")
# These may run out of the plot, and do not set its range.
_UNFRAMED = ("key", "frontier", "band")


def front(comparison: Comparison, model: Model) -> list[Pick]:
    """What each repeat picks on its own validation rows as more and more score is given up."""
    ends = [comparison.pick(model, rule) for rule in (MOST_ACCURATE, SMALLEST_GAP)]
    baseline = comparison.score(comparison.baseline.validation[:, 0])
    costs = np.concatenate([baseline - end.at(comparison.score(model.validation)) for end in ends])
    if np.isnan(costs).all():
        return []
    ladder = np.linspace(np.nanmin(costs), np.nanmax(costs), STEPS).clip(0, 1).tolist()
    rules = [Rule("give-up", amount) for amount in ladder]
    picks = [ends[0], *(comparison.pick(model, rule) for rule in rules), comparison.pick(model)]
    distinct = {pick.points.tobytes(): pick for pick in picks if not np.isnan(pick.gap).all()}
    return sorted(distinct.values(), key=lambda p: -np.nanmean(p.at(comparison.score(model.validation))))


def fronts_figure(comparison: Comparison, palette: Palette) -> dict[str, Any]:
    """Test rows, as the mean over repeats. A band is one standard deviation of the gap either way."""
    traces = _references(comparison, palette)
    marked = [(model, method_mark(model.key, palette)) for model in comparison.methods]
    if comparison.gstar:
        marked.append((comparison.gstar, Mark(palette.text, "cross", "✚")))
    for rank, (model, mark) in enumerate(marked):
        traces += _model_traces(comparison, model, mark, rank, palette)
    traces = sorted((trace for trace in traces if trace["x"]), key=_layer)
    if any(trace["meta"] == "collapsed" for trace in traces):
        key = {"symbol": "x-thin-open", "size": 8, "color": palette.muted}
        traces.append(
            {"meta": "key", "name": "Collapsed", "x": [None], "y": [None], "mode": "markers", "marker": key}
        )
    figure = _framed(comparison, traces, palette)
    figure["layout"]["legend"] = legend_above((model.caveats for model, _ in marked), palette)
    return figure


def _layer(trace: Trace) -> int:
    return {"band": 0, "chosen": 2}.get(trace["meta"], 1)


def _spot(comparison: Comparison, title: str, score: np.ndarray, gap: np.ndarray) -> tuple[float, float, str]:
    (x, x_sd), (y, y_sd) = mean_and_sd(score), mean_and_sd(gap)
    spreads = ("", "") if np.isnan(y_sd) else (f" ± {words.percent(x_sd)}", f" ± {words.decimal(y_sd)}")
    return (
        x,
        y,
        (
            f"{title}<br>{comparison.score_title} {words.percent(x)}{spreads[0]}"
            f"<br>{comparison.gap_name} {words.decimal(y)}{spreads[1]}"
        ),
    )


def _trace(meta: str, spots: list[tuple[float, float, str]], **style: Any) -> Trace:
    spots = [spot for spot in spots if not np.isnan(spot[1])]
    x, y, text = ([spot[part] for spot in spots] for part in range(3))
    return {"meta": meta, "mode": "markers", "x": x, "y": y, "hovertext": text, "hoverinfo": "text"} | style


def _model_traces(
    comparison: Comparison, model: Model, mark: Mark, rank: int, palette: Palette
) -> list[Trace]:
    name = f"<b>{plotly_text(model.name)}</b>"

    def picked(pick: Pick) -> tuple[float, float, str]:
        weights = ", ".join("none" if np.isnan(weight) else f"{weight:g}" for weight in pick.weights)
        return _spot(comparison, f"{name}<br>λ by repeat: {weights}", pick.score, pick.gap)

    picks = front(comparison, model)
    line = (
        {"color": mark.colour, "width": 2}
        if model.sweep
        else {"color": mark.colour, "width": 1, "dash": "dash"}
    )
    small = {"symbol": mark.symbol, "size": 6}
    path = _trace("front", [*map(picked, picks)], mode="lines+markers", line=line, marker=small)
    spread = np.nan_to_num([mean_and_sd(pick.gap)[1] for pick in picks])
    order = np.argsort(path["x"])
    x, y, spread = np.array(path["x"])[order], np.array(path["y"])[order], spread[order]
    band = {
        "meta": "band",
        "x": [*x.tolist(), *x[::-1].tolist()] if spread.any() else [],
        "y": [*(y + spread).tolist(), *np.maximum(y - spread, 0)[::-1].tolist()],
        "mode": "none",
        "fill": "toself",
        "fillcolor": translucent(mark.colour, 0.05 + 0.16 / len(comparison.methods) if model.sweep else 0.05),
        "hoverinfo": "skip",
    }
    scores, gaps, fallen = (
        comparison.score(model.test),
        comparison.gap(model.test),
        comparison.collapsed(model),
    )
    crosses = [
        _spot(
            comparison,
            f"{name}<br>{words.weight(model.weights[point])} collapsed in {where.sum()} of {len(where)}",
            scores[where, point],
            gaps[where, point],
        )
        for point, where in enumerate(fallen.T)
        if where.any()
    ]
    cross = {"symbol": "x-thin-open", "size": 8, "color": mark.colour, "line": {"width": 2}}
    chosen = {"symbol": mark.symbol, "size": 14, "color": mark.colour}
    chosen["line"] = {"color": palette.surface, "width": 1.5}
    shared = {"legendgroup": model.title, "showlegend": False}
    shared["name"] = plotly_text(signed(model.title, model.caveats))
    return [
        band | shared,
        path | shared,
        _trace("collapsed", crosses, marker=cross, **shared),
        _trace("chosen", [picked(comparison.pick(model))], marker=chosen, **shared)
        | {"showlegend": True, "legendrank": rank},
    ]


def _references(comparison: Comparison, palette: Palette) -> list[Trace]:
    traces = []
    for key, symbol in _PLAIN_SYMBOLS.items():
        if model := comparison.plain.get(key):
            pick, title = comparison.pick(model), model.title + " (baseline)" * (key == "mlp")
            marker = {"symbol": symbol, "size": 11, "color": palette.muted, "line": {"width": 1.5}}
            spot = _spot(comparison, f"<b>{title}</b>", pick.score, pick.gap)
            traces.append(_trace(key, [spot], name=title, marker=marker))
    if comparison.references is not None:
        counts = stored.frontier_counts(comparison.references, comparison.task, comparison.criterion)
        if counts is not None:
            title = f"<b>{stored.TITLES['frontier']}</b>"
            figures = zip(comparison.score(counts).T, comparison.gap(counts).T, strict=True)
            line = {"dash": "dot", "width": 1.5, "color": palette.muted}
            spots = [_spot(comparison, title, *pair) for pair in figures]
            traces.append(_trace("frontier", spots, name="GSTAR, optimistic", mode="lines", line=line))
    return traces


def _framed(comparison: Comparison, traces: list[Trace], palette: Palette) -> dict[str, Any]:
    def values(axis: str, far: bool) -> list[float]:
        drawn = (t for t in traces if (t["meta"] in _FAR) == far and t["meta"] not in _UNFRAMED)
        return [value for trace in drawn for value in trace[axis]]

    near = values("x", far=False) or values("x", far=True) or [0.5]
    left, right = min(near), max(near + [x for t in traces if t["meta"] == "frontier" for x in t["x"]])
    room = max(right - left, 0.01)
    far, layout = values("x", far=True), plotly_layout(palette)
    layout["xaxis"] = {"title": {"text": f"{comparison.score_title} on test rows"}, "tickformat": ".1~%"}
    if far and max(far) < left - 0.3 * room:
        traces = [trace | {"xaxis": "x2"} if trace["meta"] in _FAR else trace for trace in traces]
        margin = max(0.4 * (max(far) - min(far)), 0.005)
        layout["xaxis"]["domain"] = [0.11, 1]
        layout["xaxis2"] = {"domain": [0, 0.09], "anchor": "y", "tickformat": ".1~%", "tickvals": [min(far)]}
        layout["xaxis2"]["range"] = [min(far) - margin, max(far) + margin]
    else:
        left, right = min([left, *far]), max([right, *far])
    layout["xaxis"]["range"] = [left - 0.04 * room, right + 0.04 * room]

    threshold = comparison.estimate_gap(comparison.pick(comparison.baseline)).threshold
    chance = np.nan_to_num(mean_and_sd(threshold)[0]).item()
    bottom = max([chance, 0.01, *values("y", far=False), *values("y", far=True)])
    definition, _, pair = formula(comparison.criterion, len(comparison.task.classes)).partition(", ")
    panels = ["x2 domain"] * ("xaxis2" in layout) + ["x domain"]
    band = {"type": "rect", "x0": 0, "x1": 1, "y0": 0, "y1": chance, "layer": "below", "line": {"width": 0}}
    edge = band | {"type": "line", "y0": chance, "line": {"color": palette.good, "width": 1, "dash": "dot"}}
    label: Trace = {"text": "<b>Chance band</b> of the baseline", "font": {"size": 12, "color": palette.good}}
    corner = {"xref": "x domain", "x": 0, "y": 0, "yanchor": "bottom", "showarrow": False}
    layout |= {
        "yaxis": {
            "title": {"text": f"{comparison.gap_name} = {definition},<br>{pair}"},
            "range": [1.1 * bottom, -0.08 * bottom],
            "anchor": "x2" if "xaxis2" in layout else "x",
        },
        "shapes": [
            shape | {"xref": panel, "fillcolor": translucent(palette.good, 0.07)}
            for panel in panels
            for shape in (band, edge)
        ],
        "annotations": [label | corner],
        "showlegend": True,
        "margin": {"l": 64, "r": 8, "t": 8, "b": 40},
        "hovermode": "closest",
        "height": 560,
    }
    return {"data": traces, "layout": layout}
