"""The units of work that an executor runs. Each takes all that it needs and returns plain data."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from fairviz.analysis import ANALYSES, DEFAULT_RUN_OPTIONS, RunOptions
from fairviz.analysis.poisoning import poisoned_labels
from fairviz.data.split import Split, split_rows
from fairviz.data.task import Task
from fairviz.metrics.counts import paired_table
from fairviz.sweeps.previews import PreviewWriter
from fairviz.sweeps.progress import CURVE_COLUMNS, Progress, Reporter
from fairviz.sweeps.spec import SweepSpec
from fairviz.sweeps.worker import promise
from fairviz.training.fitted import Fitted

if TYPE_CHECKING:
    from fairviz.training.curves import CurvePoint
    from fairviz.training.device_selection import DevicePlan

# CPU time after which a unit counts as hung.
STEP_SECONDS = 600
ANALYSIS_SECONDS = 3600


@dataclass(frozen=True)
class Repeat:
    model: Fitted
    paired: np.ndarray  # (splits, weights, group, label, baseline's prediction, prediction)
    curves: pd.DataFrame
    device: str
    seconds: float


def train_repeat(task: Task, spec: SweepSpec, repeat: int, device: str, progress: Progress | None) -> Repeat:
    """One repeat, on a device that this process selects and opens for itself."""
    from fairviz.training.device_selection import plan_device
    from fairviz.training.workload import Workload

    plan = plan_device(device, Workload(task, spec.setup, len(spec.weights)))
    return train_repeats(task, spec, [repeat], plan, progress)[0]


def train_repeats(
    task: Task, spec: SweepSpec, repeats: Sequence[int], plan: "DevicePlan", progress: Progress | None
) -> list[Repeat]:
    """At most `plan.stack_count` repeats, side by side. They share the time that they take equally."""
    from fairviz.training.fit import FitRequest, fit_stacks, map_in_threads

    if progress:
        progress.check()
    start = time.perf_counter()
    promise(STEP_SECONDS)

    def make_request(repeat: int) -> FitRequest:
        split = split_rows(task, spec.seed, repeat)
        report = Reporter(progress, repeat) if progress else None

        def watcher(fraction: float, step_count: int, points: list) -> None:
            promise(STEP_SECONDS)
            if report:
                report(fraction, step_count, points)

        return FitRequest(split, (spec.seed, repeat), watcher, _train_labels(task, split, spec, repeat))

    def count_held_out(index: int) -> np.ndarray:
        fit, split = fits[index], requests[index].split
        validation = _paired_counts(task, split.validation, fit.validation_decisions, fit.model)
        return np.stack([validation, count_decisions(task, split.test, fit.model)])

    requests = [make_request(repeat) for repeat in repeats]
    fits = fit_stacks(task, spec.setup, spec.weights, requests, plan)
    counts = map_in_threads(count_held_out, range(len(repeats)))
    seconds = (time.perf_counter() - start) / len(repeats)
    return [
        Repeat(fit.model, paired, _tabulate_curves(fit.curves, repeat), plan.description, seconds)
        for repeat, fit, paired in zip(repeats, fits, counts, strict=True)
    ]


def _tabulate_curves(points: "list[CurvePoint]", repeat: int) -> pd.DataFrame:
    curves = pd.DataFrame([(repeat, *point) for point in points], columns=CURVE_COLUMNS)
    return curves.astype({"value": "float32"})


def _train_labels(task: Task, split: Split, spec: SweepSpec, repeat: int) -> np.ndarray | None:
    return poisoned_labels(task, split, spec.poison, (spec.seed, repeat)) if spec.poison else None


def count_decisions(task: Task, rows: np.ndarray, model: Fitted) -> np.ndarray:
    return _paired_counts(task, rows, model.decisions(task.features.iloc[rows], task.a[rows]), model)


def _paired_counts(task: Task, rows: np.ndarray, decisions: np.ndarray, model: Fitted) -> np.ndarray:
    groups, classes = len(task.info.groups), len(task.info.classes)
    baseline = decisions[model.failed.argmin()]  # the lowest weight that did not fail
    paired = paired_table(task.y[rows], baseline, decisions, task.a[rows], groups, classes)
    paired[model.failed] = 0
    return paired


def analyse_repeat(
    name: str,
    task: Task,
    model: Fitted | None,
    spec: SweepSpec,
    repeat: int,
    progress: Progress | None,
    function_name: str | None = None,
    options: RunOptions = DEFAULT_RUN_OPTIONS,
) -> pd.DataFrame:
    """One repeat's rows of the part `name`: those of one of the analysis's functions, or else of all."""
    if progress:
        progress.check()
    analysis, module = ANALYSES[name], import_module(f"fairviz.analysis.{name}")
    if not analysis.trains_method:  # that may rightly take any time
        promise(ANALYSIS_SECONDS)
    split = split_rows(task, spec.seed, repeat)
    arguments: dict[str, Any] = {}
    if analysis.learns_labels:
        arguments["train_labels"] = _train_labels(task, split, spec, repeat)
    tables = []
    for function in [function_name] if function_name else analysis.functions:
        # Pages show the first repeat.
        is_previewed = analysis.is_incremental and repeat == 0
        preview = PreviewWriter(progress, name, function) if progress and is_previewed else None
        if analysis.is_incremental or analysis.trains_method:
            arguments["options"] = options._replace(report=preview)
        with threadpool_limits(1):
            tables.append(getattr(module, function)(task, split, model, **arguments))
        if preview:
            preview.write_table(tables[-1])
    table = pd.concat(tables, ignore_index=True)
    table.insert(0, "repeat", repeat)
    return table
