"""What the λ_fair slider and the pieces that follow it draw, for each weight and each gap."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from fairviz.metrics.gaps import TITLES, Criterion
from fairviz.views import glossary, sentences, words
from fairviz.views.gap_limit import build_limit_steps
from fairviz.views.group_table import widest_pair
from fairviz.views.headline import Tile
from fairviz.views.pareto import marker, pareto_figure
from fairviz.views.readings import Readings
from fairviz.views.references import reference_traces
from fairviz.views.theme import THEMES


def stop_data(readings: Readings, point: int, tiles: Iterable[Tile]) -> dict[str, Any]:
    trouble = "diverged" if readings.failed[point] else "collapsed" if readings.collapsed[point] else ""
    return {
        "weight": readings.weights[point],
        "tick": f"{readings.weights[point]:g}",
        "name": words.weight(readings.weights[point]),
        "trouble": trouble,
        "help": trouble and glossary.tip(trouble),
        "tiles": [asdict(tile) for tile in tiles],
    }


def gap_data(
    readings: Readings,
    criterion: Criterion,
    recommended: int | None,
    references: pd.DataFrame | None = None,
    rival: np.ndarray | None = None,
    sweep_warning: str | None = None,
) -> dict[str, Any]:
    """`rival` holds an existing model's test counts, where `readings` are paired with that model."""
    yardsticks = [] if references is None else reference_traces(references, readings.task, criterion)
    return {
        "title": TITLES[criterion],
        "recommended": recommended,
        "start": readings.baseline if recommended is None else recommended,
        "limits": build_limit_steps(readings, criterion),
        "notes": sentences.cell_notes(readings, criterion),
        "figures": {
            name: pareto_figure(readings, criterion, palette, yardsticks, rival)
            for name, palette in THEMES.items()
        },
        "points": [
            {
                "sentence": sentences.sentence(readings, criterion, point, rival is not None),
                "evidence": sentences.evidence(readings, criterion, point, rival is not None),
                "warnings": [
                    *filter(None, [sweep_warning]),
                    *sentences.warnings(readings, criterion, point, rival),
                ],
                "marker": marker(readings, criterion, point),
                "pair": widest_pair(readings, criterion, point),
            }
            for point in readings.points
        ],
    }
