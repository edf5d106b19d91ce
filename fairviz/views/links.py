"""Reading an address of the Explore page, and naming sweeps so that they can be told apart."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from fairviz.metrics.gaps import CRITERIA, TITLES
from fairviz.sweeps.sweep import Sweep, weight_position
from fairviz.views import words
from fairviz.views.labels import make_labels_distinct


def starting_view(weights: Sequence[float], query: Mapping[str, str]) -> tuple[dict[str, Any], list[str]]:
    """The point and gap that an address asks for, and a message for each part of it that cannot be used."""
    start: dict[str, Any] = {}
    problems = []
    if (gap := query.get("gap")) in CRITERIA:
        start["gap"] = gap
    elif gap is not None:
        problems.append(f"The link asks for the gap {words.quoted(gap)}. Choose from {', '.join(CRITERIA)}.")
    if (weight := query.get("weight")) is not None:
        try:
            start["point"] = weight_position(weights, float(weight))
        except ValueError:
            problems.append(
                f"This sweep has no weight {words.quoted(weight)}, so it opens at its own choice."
            )
    if query.get("present", "0").lower() not in ("0", "false", "no", "off"):
        start["present"] = True
    return start, problems


def distinct_names(sweeps: Sequence[Sweep]) -> dict[str, str]:
    """Each sweep's name by its id, for a list to pick from. The many with flipped labels come last.

    Where names are the same, they gain what differs between those sweeps.
    """
    namesakes = defaultdict(list)
    for sweep in sweeps:
        namesakes[sweep.name].append(sweep)
    names = {}
    for name, alike in namesakes.items():
        traits = [_traits(sweep) for sweep in alike]
        telling = [key for key in traits[0] if len({found.get(key) for found in traits}) > 1][:2]
        details = [[found[key] for key in telling if key in found] for found in traits]
        for sweep, detail in zip(alike, details, strict=True):
            names[sweep.id] = f"{name} ({', '.join(detail)})" if detail else name
    names = make_labels_distinct(names, {sweep.id: sweep.manifest.created for sweep in sweeps})
    order = sorted(sweeps, key=lambda sweep: sweep.name if sweep.spec.poison else "")
    return {sweep.id: names[sweep.id] for sweep in order}


def _traits(sweep: Sweep) -> dict[str, str]:
    task, spec, setup = sweep.task, sweep.spec, sweep.spec.setup
    traits = {
        "label": task.label,
        "groups": f"{len(task.groups)} groups",
        "classes": f"{len(task.classes)} classes",
        "rows": f"{task.rows:,} rows",
        "rule": f"{task.rule.kind} rule",
        "criterion": TITLES[setup.criterion].lower(),
        "preset": f"{setup.preset} preset",
        "weights": f"{len(spec.weights)} weights to {spec.weights[-1]:g}",
        "repeats": f"{spec.repeats} repeat{'s' * (spec.repeats > 1)}",
        "seed": f"seed {spec.seed}",
    }
    return traits | {key: f"{key.replace('_', ' ')} {value}" for key, value in setup.settings.items()}
