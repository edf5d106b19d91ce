"""A sweep beside an existing model, in the form that the explorer's pieces draw."""

from dataclasses import replace
from typing import Any

import numpy as np

from fairviz.metrics.counts import gains_and_losses
from fairviz.metrics.gaps import CRITERIA, TITLES, Criterion
from fairviz.option_names import translate_option_names
from fairviz.sweeps.alternative import Alternative
from fairviz.sweeps.flat_front import describe_flat_front
from fairviz.views import words
from fairviz.views.group_table import group_tables
from fairviz.views.headline import Tile, gap_tile, score_tile
from fairviz.views.provenance import decision_rule
from fairviz.views.readings import Measured, Readings
from fairviz.views.stops import gap_data, stop_data
from fairviz.views.theme import page_themes
from fairviz.views.training import method_notes

NONE_FAIRER = "On validation rows, no weight closes enough of this gap to repay its cost."


def against_existing(found: Alternative) -> Readings:
    """The first repeat's readings, with every change measured from the existing model."""
    existing = found.existing
    return replace(
        Readings.of(found.sweep),
        validation=existing.validation[None],
        test=existing.test[None],
        validation_effects=existing.validation_effects,
        test_effects=existing.test_effects,
    )


def alternative_data(found: Alternative) -> dict[str, Any]:
    """Plain JSON."""
    sweep, readings = found.sweep, against_existing(found)
    task, setup, rival = readings.task, sweep.spec.setup, found.existing.counts()
    return page_themes(len(task.groups), len(task.classes), task.positive) | {
        "view": "alternative",
        "id": sweep.id,
        "aim": setup.criterion,
        "groups": task.group_names,
        "baseline": "existing model",
        "scoreTitle": readings.score_title,
        "points": [
            stop_data(readings, point, _tiles(readings, point)) | {"people": _people(readings, point)}
            for point in readings.points
        ],
        "gaps": {criterion: _gap(found, readings, criterion) for criterion in CRITERIA},
        "recommendedHelp": "On validation rows: the fairest that is as accurate, or else one worth its cost",
        "tables": group_tables(readings, rival),
        "peopleTitle": f"Who gains and loses the prediction {words.quoted(task.classes[task.tracked_class])}",
        "methodNotes": method_notes(setup),
        "notes": [translate_option_names(note, "page") for note in found.notes],
        "footer": f"{setup.title} aims at {TITLES[setup.criterion].lower()} and decides by "
        f"{decision_rule(task)}. "
        f"Both models are scored on the same {readings.test_row_counts.sum():,} test rows. "
        "The recommended weight is chosen on validation rows. "
        "A change in grey is not statistically significant.",
    }


def _gap(found: Alternative, readings: Readings, criterion: Criterion) -> dict[str, Any]:
    data = gap_data(
        readings,
        criterion,
        found.suggested(criterion),
        rival=found.existing.counts(),
        sweep_warning=describe_flat_front(found.sweep),
    )
    for point in data["points"] if data["recommended"] is None else ():
        point["warnings"].insert(0, NONE_FAIRER)
    return data


def _tiles(readings: Readings, point: int) -> list[Tile]:
    def paired(tile: Tile, measured: Measured, in_points: bool = False) -> Tile:
        if np.isnan(measured.change[point]):
            return tile
        write, unit = (words.points, " points") if in_points else (words.signed, "")
        change, low, high = (
            write(p[point]) for p in (measured.change, measured.change_low, measured.change_high)
        )
        detail = f"95% interval of the change: {low} to {high}"
        return replace(tile, change=f"{change}{unit} vs existing", detail=detail, help=tile.detail)

    gap_tiles = (paired(gap_tile(readings, name, point), readings.gaps[name]) for name in CRITERIA)
    return [paired(score_tile(readings, point), readings.score, in_points=True), *gap_tiles]


def _people(readings: Readings, point: int) -> list[dict[str, Any]]:
    """Bars are shares of the group, on one scale for every group and weight."""
    if readings.failed[point]:
        return []
    sizes = readings.counts[point].sum((1, 2))
    moves = np.stack(gains_and_losses(readings.test[0], readings.task.tracked_class), axis=-1)
    shares = moves / np.maximum(sizes, 1)[:, None]
    return [
        {
            "size": f"{size:,}",
            "moves": [
                {
                    "text": f"{count:,}",
                    "share": words.percent(share) if size else "",
                    "bar": share / (shares.max() or 1),
                }
                for count, share in zip(moves[point, group], shares[point, group], strict=True)
            ],
            "net": words.signed(moves[point, group, 0] - moves[point, group, 1], 0),
        }
        for group, size in enumerate(sizes)
    ]
