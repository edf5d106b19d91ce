"""The explorer: everything that its script draws, for every weight and gap, worked out beforehand."""

from typing import Any

from fairviz.metrics.gaps import CRITERIA, TITLES
from fairviz.sweeps.flat_front import describe_flat_front
from fairviz.sweeps.sweep import Sweep
from fairviz.views import glossary, words
from fairviz.views.group_table import group_tables
from fairviz.views.headline import gap_tile, score_tile
from fairviz.views.leakage import Probes, leakage_bars, leakage_tile
from fairviz.views.presentation import plain_data
from fairviz.views.provenance import decision_rule
from fairviz.views.readings import Readings
from fairviz.views.scatter import sample_caption, scatter_data
from fairviz.views.stops import gap_data, stop_data
from fairviz.views.theme import page_themes
from fairviz.views.training import method_notes


def explorer_data(sweep: Sweep, analysing: bool = False, readings: Readings | None = None) -> dict[str, Any]:
    """Plain JSON. `analysing` says that the parts which are missing are on their way."""
    readings = readings or Readings.of(sweep)
    task, setup = readings.task, sweep.spec.setup
    embedding, probes, references = sweep.part("embedding"), Probes.of(sweep), sweep.part("references")
    scatter = None if embedding is None else scatter_data(embedding, len(readings.weights))
    flat_front = describe_flat_front(sweep)
    absent = "Being computed…" if analysing else "Not computed yet"
    if not setup.has_representation:
        absent = f"{setup.title} has no representation z"
    return {
        "id": sweep.id,
        "firstGap": readings.opening_gap(setup.criterion),
        "aim": setup.criterion,
        "parts": [part is not None for part in (embedding, probes, references)],
        "groups": task.group_names,
        "classes": list(task.classes),
        "baseline": words.weight(readings.weights[readings.baseline]),
        "scoreTitle": readings.score_title,
        "points": [
            stop_data(
                readings,
                point,
                [
                    score_tile(readings, point),
                    *(gap_tile(readings, criterion, point) for criterion in CRITERIA),
                    leakage_tile(readings, probes, point, absent),
                ],
            )
            for point in readings.points
        ],
        "gaps": {
            name: gap_data(readings, name, gap.recommended, references, sweep_warning=flat_front)
            for name, gap in readings.gaps.items()
        },
        "recommendedHelp": glossary.tip("recommended"),
        "tables": group_tables(readings),
        "scatter": scatter,
        "leakage": None if probes is None else leakage_bars(readings, probes),
        "absent": absent,
        "captions": _captions(sweep, readings, scatter),
        "plain": plain_data(readings),
        "methodNotes": method_notes(setup),
        **page_themes(len(task.groups), len(task.classes), task.positive),
    }


def _captions(sweep: Sweep, readings: Readings, scatter: dict | None) -> dict[str, str]:
    task, spec = readings.task, sweep.spec
    group_sizes = readings.test_row_counts.sum(1)
    strands = spec.setup.method == "match" and len(task.classes) == 2
    repeat = "one repeat" if spec.repeats == 1 else f"the first of {spec.repeats} repeats"
    split = f" of {words.quoted(task.classes[task.positive])} against the rest" * (len(task.classes) > 2)
    return {
        "line": f"The dashed line is a linear SVM{split}, fitted to this picture. "
        "It is not the model's boundary.",
        "sample": sample_caption(scatter["group"], group_sizes) if scatter else "",
        "shape": "Match's z is one number a person, so it lies along strands." if strands else "",
        "attacker": "AUC of an attacker guessing the group"
        + (" (each vs the rest)" if len(task.groups) > 2 else ""),
        "footer": f"{spec.setup.title} aims at {TITLES[spec.setup.criterion].lower()} and decides by "
        f"{decision_rule(task)}. {'Weighted figures' if task.weighted_by else 'Figures'} are from the "
        f"{readings.test_row_counts.sum():,} test rows of {repeat}; "
        "the front and the recommended weight are chosen on its validation rows. "
        "A change marked neither ✓ nor ! is not statistically significant.",
    }
