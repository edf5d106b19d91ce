"""An audit, its subgroups and its alternative, as tables or as JSON."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
from rich.console import Console

from fairviz.cli.tables import new_table, output
from fairviz.data.info import group_name
from fairviz.metrics.audit import Audit, order_groups
from fairviz.metrics.gaps import CRITERIA, KEYS, SHORT_NAMES, TITLES, formula
from fairviz.metrics.score import score_for
from fairviz.metrics.significance import format_p_value
from fairviz.metrics.subgroups import Subgroups
from fairviz.option_names import translate_option_names
from fairviz.sweeps.alternative import Alternative
from fairviz.sweeps.sweep import weight_position
from fairviz.views import sentences, words
from fairviz.views.audit.alternative import NONE_FAIRER, against_existing
from fairviz.views.audit.points import format_impact_interval, set_aside, wrongly_denied
from fairviz.views.audit.subgroups import subgroup_table

MAX_PRINTED_GROUPS = 120


def audit_json(
    result: Audit, subgroups: Subgroups, found: Alternative | None, weight: float | None
) -> dict[str, Any]:
    subgroups = replace(subgroups, note=translate_option_names(subgroups.note, "command"))
    fields = result.to_dict() | {"subgroups": asdict(subgroups), "left_out": result.decided.withheld}
    fields["notes"] = _translate_notes(result.notes)
    if found is None:
        return fields
    points = found.points.to_dict("records")
    for point in points:
        point["groups"] = [] if point["failed"] else found.people(point["weight"]).to_dict("records")
    alternative = {
        "id": found.sweep.id,
        **found.sweep.spec.setup.model_dump(include={"method", "criterion"}),
        "test_rows": int(found.existing.counts().sum()),
        "existing": found.existing_figures,
        "weight": found.weight if weight is None else weight,
        "points": points,
        "notes": _translate_notes([*found.notes, *found.sweep.task.notes]),
    }
    return fields | {"alternative": alternative}


def print_audit(result: Audit, subgroups: Subgroups, found: Alternative | None, weight: float | None) -> None:
    console, rows = output(), result.decided
    console.print(
        f"Audit of {words.quoted(rows.model_name)} on {words.people(rows.cell_sizes.sum())} rows",
        style="bold",
    )
    console.print(
        f"Positive: {result.positive}. Favourable: {result.favourable or 'not stated'}. {result.rule}"
    )
    console.print(wrongly_denied(rows, result.counts), set_aside(rows))

    table = new_table("Figure", "Value (95% interval)", "Max-T test", "Definition")
    table.add_row("Accuracy", _ranged(result.accuracy, *result.intervals["accuracy"]))
    for criterion, key in KEYS.items():
        value, p_value = _ranged(getattr(result, key), *result.intervals[key]), result.p_values[key]
        test = words.UNDEFINED if np.isnan(p_value) else format_p_value(p_value)
        table.add_row(TITLES[criterion], value, test, formula(criterion, len(result.classes)))
    table.add_row("Lowest impact ratio", _ranged(result.impact_ratio, *result.intervals["impact_ratio"]))
    console.print(table)

    rates = {"selection_rate": "Selection rate", "tpr": "TPR", "fpr": "FPR"}
    table = new_table("Group", "n", *rates.values(), "Impact ratio", *["AUC"] * bool(result.roc))
    group_indexes = order_groups(rows, result.counts)
    omitted = group_indexes[MAX_PRINTED_GROUPS // 2 : -MAX_PRINTED_GROUPS // 2]
    for place in group_indexes:
        if place in omitted:
            if place == omitted[0]:
                table.add_row(f"… {len(omitted):,} more: see --json")
            continue
        group = result.groups[place]
        cells = [_ranged(group[key], group[f"{key}_low"], group[f"{key}_high"]) for key in rates]
        is_reference = group["group"] == result.reference_group
        interval = format_impact_interval(group["impact_ratio_low"], group["impact_ratio_high"], is_reference)
        cells.append(words.decimal(group["impact_ratio"]) + f" ({interval})" * bool(interval))
        if result.roc:
            cells.append(_ranged((roc := result.roc[place]).auc, roc.auc_low, roc.auc_high))
        table.add_row(group_name(group["group"]), words.people(rows.cell_sizes[place].sum()), *cells)
    console.print(table)

    shown = subgroup_table(rows, subgroups)
    if shown["rows"]:
        table = new_table("Worst-treated subgroup", shown["title"], "", "All others", "Held-out test")
        for row in shown["rows"]:
            cell = row["cell"]
            rate = f"{cell['text']} ({cell.get('interval') or cell['reason']})"
            table.add_row(
                row["name"], rate, cell.get("count"), row["others"], f"{row['verdict']}, {row['p']}"
            )
        console.print(table)
    console.print(shown["caption"], style="dim")
    _print_notes(console, result.notes)
    if found:
        _print_alternative(console, found, weight)
    console.print("These are measurements, not a legal finding.", style="dim")


def _print_alternative(console: Console, found: Alternative, weight: float | None) -> None:
    sweep, readings, theirs = found.sweep, against_existing(found), found.existing_figures
    task, aim = readings.task, sweep.spec.setup.criterion
    rows = readings.test_row_counts.sum()
    console.print(f"\n{sweep.name}, against the existing model on the same {rows:,} test rows", style="bold")
    titles = [readings.score_title, *(SHORT_NAMES[criterion] for criterion in CRITERIA)]
    keys = [score_for(task).key, *KEYS.values()]
    table = new_table("λ_fair", *(f"{title} (change, 95%)" for title in titles))
    table.add_row("existing", *(words.decimal(theirs[key]) for key in keys))
    for point in found.points.to_dict("records"):
        mark = " diverged" * point["failed"] + " collapsed" * point["collapsed"]
        table.add_row(f"{point['weight']:g}{mark}", *(_changed(point, key) for key in keys))
    console.print(table)

    weight = found.weight if weight is None else weight
    if weight is None:
        console.print(f"{TITLES[aim]}: {NONE_FAIRER} Name one with --weight to see who gains and loses.")
    else:
        place = weight_position(sweep.weights, weight)
        console.print(sentences.sentence(readings, aim, place, rival=True))
        for warning in sentences.warnings(readings, aim, place, found.existing.counts()):
            console.print(warning)
        if task.favourable_name is not None:
            table = new_table("Group", "Test rows", f"Gain {words.quoted(task.favourable_name)}", "Lose it")
            for group, *counts in found.people(weight).itertuples(index=False):
                table.add_row(group_name(group), *(f"{count:,}" for count in counts))
            console.print(table)
    _print_notes(console, [*found.notes, *task.notes])
    console.print(f"To explore it, run `fairviz` and add /?sweep={sweep.id} to its address.", soft_wrap=True)


def _translate_notes(notes: list[str]) -> list[str]:
    return [translate_option_names(note, "command") for note in notes]


def _print_notes(console: Console, notes: list[str]) -> None:
    for note in _translate_notes(notes):
        console.print(f"Note: {note}")


def _ranged(value: float, low: float, high: float) -> str:
    return (
        words.UNDEFINED if np.isnan(value) else f"{words.decimal(value)} ({words.decimal_range(low, high)})"
    )


def _changed(point: dict[Any, Any], key: str) -> str:
    if np.isnan(point[key]):
        return words.UNDEFINED
    low, high = (words.signed(point[f"{key}_change_{end}"]) for end in ("low", "high"))
    return f"{words.decimal(point[key])} ({low} to {high})"
