"""Where a sweep comes from: its data, its method and the run that made it."""

from fairviz.data.datasets import DATASETS
from fairviz.data.info import TaskInfo
from fairviz.metrics.gaps import TITLES
from fairviz.sweeps.sweep import Sweep
from fairviz.views import words


def summary(task: TaskInfo) -> str:
    if task.recipe is not None and task.name in DATASETS and "label" not in task.recipe:
        return DATASETS[task.name].description
    return f"Predicts {words.quoted(task.label)} for {task.rows:,} rows."


def decision_rule(task: TaskInfo) -> str:
    if task.rule.kind == "most-likely":
        return "the most likely class"
    aim = (
        "for balanced accuracy" if task.rule.share is None else f"to flag the top {100 * task.rule.share:g}%"
    )
    return f"one cut-off for everyone, set on validation rows {aim}"


def describe_outcomes(task: TaskInfo) -> str:
    favourable = "not stated" if task.favourable_name is None else words.quoted(task.favourable_name)
    positive = words.quoted(task.classes[task.positive])
    return f"The positive class is {positive}, and the favourable one is {favourable}."


def provenance(sweep: Sweep) -> dict[str, str]:
    task, spec, manifest = sweep.task, sweep.spec, sweep.manifest
    setup = spec.setup
    dataset = DATASETS.get(task.name) if task.recipe is not None else None
    facts = {
        "Data": f"{task.title}. {summary(task)}",
        "Credit": dataset.credit if dataset else "",
        "Caveat": dataset.caveat if dataset else "",
        "Preparation": " ".join(task.notes),
        "Poisoned labels": f"{spec.poison.title}, in the training rows only." if spec.poison else "",
        "Outcome": describe_outcomes(task),
        "Decision": f"By {decision_rule(task)}.",
        "Method": f"{setup.title} (revision {setup.revision}, {setup.preset} preset), "
        f"aiming at {TITLES[setup.criterion].lower()}.",
        "Settings": ", ".join(
            f"{key} = {value}" for key, value in setup.settings.items() if value is not None
        ),
        "Repeats": f"{spec.repeats}, from seed {spec.seed}. Each splits the rows {task.split_description}.",
        "Trained": f"{manifest.created:%Y-%m-%d %H:%M} UTC on {manifest.device}.",
        "Versions": ", ".join(f"{library} {version}" for library, version in manifest.versions.items()),
        "Sweep": sweep.id,
        "Data digest": task.digest,
    }
    return {name: text for name, text in facts.items() if text}
