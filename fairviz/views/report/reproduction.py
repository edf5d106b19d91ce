"""What it takes to get a report's figures again, with no path and no cell of a user's table."""

import shlex
from typing import Any

from fairviz.data.datasets import DATASETS
from fairviz.data.info import TaskInfo
from fairviz.sweeps.sweep import Sweep
from fairviz.views.report.proposal import BASELINE, Comparison, Proposal
from fairviz.views.settings import as_text

_ROLES_LEFT_OUT = (
    "Put the table in place of FILE, and add the options that prepared it: filters, merged values and "
    "columns left out. The table is the same if the data digest is."
)


def commands(sweep: Sweep, comparison: Comparison, proposal: Proposal) -> tuple[list[str], str]:
    """The lines to run, and what they leave to the reader."""
    spec, setup = sweep.spec, sweep.spec.setup
    task, note = _task_options(sweep)
    train = [
        *("fairviz", "train", *task, "--method", setup.method, "--criterion", setup.criterion),
        *("--preset", setup.preset, "--weights", ",".join(map(as_text, spec.weights))),
        *("--repeats", str(spec.repeats), "--seed", str(spec.seed)),
    ]
    for name, value in setup.settings.items():
        train += ["--set", f"{name}={as_text(value).replace(' ', '')}"]
    report = ["fairviz", "report", sweep.id, "--gap", proposal.gap]
    report += ["--today", comparison.existing.key if comparison.existing else BASELINE]
    if proposal.by_author:
        chosen = sweep.weights[comparison.readings.baseline] if proposal.weight is None else proposal.weight
        report += ["--weight", as_text(chosen)]
    for pin in proposal.options:
        report += ["--pin", as_text(pin)] * (pin != proposal.weight)
    if spec.poison:
        note += " This trains on clean labels: `fairviz robustness` changes them."
    if sweep.task.weighted_by:
        note += " For row weights, train with `fairviz audit --row-weights COLUMN --alternative`."
    if comparison.existing:
        note += " Between the two, compare the existing model with the sweep on the Audit page."
    return [shlex.join(train), shlex.join([*report, "-o", "report.html"])], note.strip()


def _task_options(sweep: Sweep) -> tuple[list[str], str]:
    task = sweep.task
    options = [part for attribute in task.attributes for part in ("--sensitive", attribute)]
    if task.recipe is not None and "upload" not in task.recipe and task.name in DATASETS:
        return [task.name, *options, *_built_in_options(task)], ""
    saved = task.source_digest[:16]
    if any(each.id == saved for each in sweep.uploads.tasks()):
        return [saved], f"{saved} is the author's saved task: the table with its roles, on their computer."
    options += ["--label", task.label, "--positive", task.classes[task.positive]]
    if task.favourable is not None and len(task.classes) > 2:
        options += ["--favourable", task.classes[task.favourable]]
    elif task.favourable is not None:
        options += ["--helps" if task.favourable == task.positive else "--harms"]
    if task.split_by:
        options += [f"--{task.split_by.kind}", task.split_by.column]
    return ["FILE", *options, *_rule_options(task)], _ROLES_LEFT_OUT


def _built_in_options(task: TaskInfo) -> list[str]:
    recipe: dict[str, Any] = task.recipe or {}
    options = _rule_options(task) if "rule" in recipe else []
    for attribute, merging in recipe.get("groups", {}).items():
        options += ["--separate", attribute]
        for value, name in merging.items():
            options += (
                ["--leave-out", attribute, value] if name is None else ["--merge", attribute, value, name]
            )
    for key in ("label", "classes", "states"):
        if key in recipe:
            options += [f"--{key}", as_text(recipe[key])]
    return options


def _rule_options(task: TaskInfo) -> list[str]:
    rule = task.rule
    return ["--rule", rule.kind] if rule.share is None else ["--top", f"{100 * rule.share:.12g}"]
