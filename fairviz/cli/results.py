"""A sweep's test figures, as a table or as JSON."""

from typing import Any

import numpy as np
import pandas as pd

from fairviz.cli.tables import new_table, output
from fairviz.data.values import counted
from fairviz.metrics.chance import chance_band
from fairviz.metrics.front import no_better_than_majority
from fairviz.metrics.gaps import CRITERIA, KEYS, SHORT_NAMES, TITLES, formula, gap, undefined_cells
from fairviz.metrics.score import ACCURACY, score_for
from fairviz.metrics.significance import estimate_gap, format_p_value
from fairviz.sweeps.flat_front import describe_flat_front
from fairviz.sweeps.sweep import Sweep
from fairviz.views.training import method_notes

_LARGE_CELLS = "equalized_odds_large_cells"
_MARKS = {
    "failed": "training diverged in at least one repeat, which stays out of the mean",
    "collapsed": "nearly all validation rows get one class in at least one repeat, so its gaps say little",
    "majority": "no more accurate than always guessing the most common label, in at least one repeat",
}


def points(sweep: Sweep) -> pd.DataFrame:
    """`sweep.points`, with each gap's mean chance band and median p-value over the same repeats."""
    task, counts, effect = sweep.task, sweep.counts("test"), sweep.get_effects("test").model
    more = {
        f"{KEYS[name]}_chance": chance_band(counts, name, task.positive, effect=effect) for name in CRITERIA
    }
    p_values: dict[str, Any] = {
        f"{key}_p_value": pd.DataFrame(
            estimate_gap(counts, name, task.positive, effect=effect).p_value
        ).median()
        for name, key in KEYS.items()
    }
    if task.small_cells.any():
        more[_LARGE_CELLS] = gap(counts, "equalized-odds", task.positive, ~task.small_cells)
    means: dict[str, Any] = {name: pd.DataFrame(values).mean() for name, values in more.items()}
    return sweep.points.assign(
        **means, **p_values, majority=pd.DataFrame(no_better_than_majority(counts)).any()
    )


def notes(sweep: Sweep) -> list[str]:
    task, counts = sweep.task, sweep.counts("test")[~sweep.failed]
    lines = [*filter(None, [describe_flat_front(sweep)]), *method_notes(sweep.spec.setup), *task.notes]
    if undefined_cells(counts, "equalized-odds", task.positive).any():
        lines.append("Some groups have no test rows with some label. The gaps leave those comparisons out.")
    if task.rule.kind != "most-likely":
        aim = f"to flag the top {100 * task.rule.share:g}%" if task.rule.share else "for balanced accuracy"
        lines.append(f"Decisions use one cut-off for everyone, set {aim}.")
    return lines


def sweep_json(sweep: Sweep) -> dict[str, Any]:
    task, spec = sweep.task, sweep.spec
    return {
        "id": sweep.id,
        "rows": task.rows,
        "dataset": task.name,
        "sensitive": task.attributes,
        "groups": task.groups,
        "classes": task.classes,
        "rule": task.rule,
        **spec.setup.model_dump(include={"method", "criterion", "preset", "settings", "reads_group"}),
        "repeats": spec.repeats,
        "seed": spec.seed,
        "device": sweep.manifest.device,
        "folder": sweep.folder,
        "notes": notes(sweep),
        "points": points(sweep).rename(columns={"majority": "no_better_than_majority"}).to_dict("records"),
    }


def print_table(sweep: Sweep) -> None:
    task, spec, figures = sweep.task, sweep.spec, points(sweep)
    columns = {score.key: score.title for score in (ACCURACY, score_for(task))}
    columns |= {KEYS[name]: f"{SHORT_NAMES[name]} (p)" for name in CRITERIA}
    if _LARGE_CELLS in figures:
        columns[_LARGE_CELLS] = "EOd without small cells"
    if figures["leakage_auc"].notna().any():
        columns["leakage_auc"] = "Leakage AUC"
    marks = [mark for mark in _MARKS if figures[mark].any()]

    table = new_table("λ_fair", *columns.values(), *["Marks"] * bool(marks))
    table.columns[0].justify = "right"
    for _, point in figures.iterrows():
        marked = [", ".join(mark for mark in marks if point[mark])] * bool(marks)
        table.add_row(f"{point['weight']:g}", *(_cell(point, key) for key in columns), *marked)

    spread = "mean ± standard deviation over " if spec.repeats > 1 else ""
    legend = [f"{SHORT_NAMES[c]}: {TITLES[c].lower()}, {formula(c, len(task.classes))}." for c in CRITERIA]
    legend.append(
        "p: the max-T permutation test's p-value, as the median over repeats. Under 0.05 is significant."
    )
    if "leakage_auc" in columns:
        legend.append("Leakage AUC: how well a fresh attacker guesses the group from z. 0.5 is a coin toss.")
    legend += [f"{mark}: {_MARKS[mark]}." for mark in marks]

    console = output()
    console.print(f"{sweep.name}, aiming at {TITLES[spec.setup.criterion].lower()}", style="bold")
    console.print(f"{task.rows:,} rows. Groups: {', '.join(task.group_names)}.")
    console.print(f"Test rows, {spread}{counted(spec.repeats, 'repeat')}.")
    console.print(table)
    console.print("\n".join(legend), style="dim")
    for note in notes(sweep):
        console.print(f"Note: {note}")
    console.print(
        f"\nTo explore it, run `fairviz` and add /?sweep={sweep.id} to its address.", soft_wrap=True
    )


def _cell(point: pd.Series, key: str) -> str:
    if np.isnan(point[key]):
        return "undefined"
    spread, p_value = point.get(f"{key}_std", np.nan), point.get(f"{key}_p_value", np.nan)
    return "".join(
        [
            f"{point[key]:.3f}",
            "" if np.isnan(spread) else f" ±{spread:.3f}",
            "" if np.isnan(p_value) else f" ({format_p_value(p_value).strip('p= ').replace(' ', '')})",
        ]
    )
