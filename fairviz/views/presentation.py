"""The explorer's numbers in plain words and large type, for a room."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from fairviz.metrics.gaps import CRITERIA, Criterion
from fairviz.views import sentences, words
from fairviz.views.group_table import widest_pair
from fairviz.views.headline import Tile, gap_tile, score_tile
from fairviz.views.pareto import pareto_figure
from fairviz.views.readings import Readings
from fairviz.views.theme import THEMES, Palette
from fairviz.views.words import PLAIN

_TYPE_SIZE = 18
_MEANINGS = {
    "equalized-odds": "How far groups differ in missed cases plus false alarms",
    "demographic-parity": "How far groups differ in how often they are picked",
    "equal-opportunity": "How far groups differ in missed cases",
}
_MEANINGS_OF_MANY_CLASSES = _MEANINGS | {
    "equalized-odds": "How far groups differ in their mistakes, added over all classes",
    "demographic-parity": "How far groups differ in the answers that they get",
}


def plain_data(
    readings: Readings, rival: np.ndarray | None = None, type_size: int = _TYPE_SIZE
) -> dict[str, Any]:
    """What takes the place of the explorer's own data in presentation mode and in a report.

    `rival` holds an existing model's test counts, where `readings` are paired with that model.
    """
    # Where a person can have several rows, the rows are no count of people.
    people = (
        "people" if readings.task.design_effects else f"{readings.counts[readings.baseline].sum():,} people"
    )
    start = PLAIN.weight(readings.weights[readings.baseline]) if rival is None else "the existing model"
    versus = [f"vs {start}" if rival is None else "vs today" for _ in readings.points]
    if rival is None:
        versus[readings.baseline] = ""
    return {
        "weightName": "Fairness weight",
        "bandName": "Not significant",
        "sizeName": "People",
        "scoreTitle": _score_title(readings),
        "columns": ["Rightly picked", "Wrongly picked", "Picked"],
        "footer": f"Measured on {people} whom the model never saw in training. Dotted marks show {start}.",
        "points": [
            {
                "name": PLAIN.weight(readings.weights[point]),
                "tiles": [
                    asdict(tile)
                    for tile in (
                        _score(readings, point, versus[point]),
                        *(_gap(readings, c, point, versus[point]) for c in CRITERIA),
                    )
                ],
            }
            for point in readings.points
        ],
        "gaps": {criterion: _telling(readings, criterion, rival, type_size) for criterion in CRITERIA},
    }


def _telling(
    readings: Readings, criterion: Criterion, rival: np.ndarray | None, type_size: int
) -> dict[str, Any]:
    return {
        "figures": {
            name: _figure(readings, criterion, palette, rival, type_size) for name, palette in THEMES.items()
        },
        "points": [
            {
                "sentence": sentences.sentence(readings, criterion, point, rival is not None, PLAIN),
                "evidence": luck(readings, criterion, point),
                "pair": widest_pair(readings, criterion, point, PLAIN),
            }
            for point in readings.points
        ],
    }


def luck(readings: Readings, criterion: Criterion, point: int) -> str:
    gap = readings.gaps[criterion]
    if not sentences.evidence(readings, criterion, point):
        return ""
    return sentences.describe_gap_significance(gap.value[point], gap.p_value[point], PLAIN)


def _score_title(readings: Readings) -> str:
    return "Balanced accuracy" if readings.balanced else "Right decisions"


def _score(readings: Readings, point: int, versus: str) -> Tile:
    tile = replace(score_tile(readings, point), title=_score_title(readings), help="")
    if readings.failed[point]:
        return tile
    meaning = ", with each class counting equally" * readings.balanced
    change = _change(readings.score.change[point], versus)
    return replace(tile, change=change, detail=f"How often the model is right{meaning}")


def _gap(readings: Readings, criterion: Criterion, point: int, versus: str) -> Tile:
    gap = readings.gaps[criterion]
    tile = replace(gap_tile(readings, criterion, point, PLAIN), help="")
    if np.isnan(gap.value[point]):
        return tile
    return replace(tile, change=_change(gap.change[point], versus), detail=gap_meaning(readings, criterion))


def gap_meaning(readings: Readings, criterion: Criterion) -> str:
    return (_MEANINGS if len(readings.task.classes) == 2 else _MEANINGS_OF_MANY_CLASSES)[criterion]


def _change(change: float, versus: str) -> str:
    return versus and f"{words.points(change)} points {versus}"


def _figure(
    readings: Readings, criterion: Criterion, palette: Palette, rival: np.ndarray | None, type_size: int
) -> dict[str, Any]:
    """The weights alone, without repeats, reference models or formulas."""
    figure = pareto_figure(readings, criterion, palette, existing=rival)
    layout, font = figure["layout"], {"size": type_size, "color": palette.muted}
    axis_titles = {"xaxis": f"{_score_title(readings)} →", "yaxis": "Gap in points · fairer →"}
    for axis, title in axis_titles.items():
        layout[axis] |= {"title": {"text": title, "font": font}, "tickfont": font, "nticks": 6}
    # Gaps are said in points here, so the ticks are written out.
    bottom = layout["yaxis"]["range"][0]
    step = next(step for step in (1, 2, 5, 10, 20, 50, 100, 500) if 100 * bottom / step <= 5)
    ticks = range(0, int(100 * bottom) + 1, step)
    layout["yaxis"] |= {"tickvals": [tick / 100 for tick in ticks], "ticktext": list(map(str, ticks))}
    layout |= {"showlegend": False, "annotations": [], "margin": {"l": 70, "r": 16, "t": 4, "b": 58}}
    traces = [
        trace | {"marker": trace["marker"] | {"size": 1.4 * trace["marker"]["size"]}, "hovertext": None}
        for trace in figure["data"]
        if "customdata" in trace or trace.get("meta") == "existing"
    ]
    return {"data": traces, "layout": layout}
