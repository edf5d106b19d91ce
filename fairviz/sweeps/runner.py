"""Turning a spec into a stored sweep, with its repeats spread over an executor."""

import threading
from collections.abc import Sequence
from concurrent.futures import Executor, Future
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, partial
from importlib.metadata import version
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd

from fairviz.analysis import ANALYSES, DEFAULT_ANALYSES, RunOptions
from fairviz.data.design import with_test_effects
from fairviz.data.split import HELD_OUT_SHARE
from fairviz.data.task import Task
from fairviz.errors import FairvizError
from fairviz.sweeps import files
from fairviz.sweeps.cluster import Cluster
from fairviz.sweeps.design_effects import tabulate_effects
from fairviz.sweeps.executors import as_they_finish, call_on_device, get_device_executor, worker_count
from fairviz.sweeps.progress import Progress, Reporter
from fairviz.sweeps.recommendation import find_opening_weight_index
from fairviz.sweeps.spec import SweepSpec
from fairviz.sweeps.store import Store
from fairviz.sweeps.sweep import Sweep
from fairviz.sweeps.units import Repeat, analyse_repeat, train_repeat, train_repeats
from fairviz.training.out_of_memory import out_of_memory_explained

if TYPE_CHECKING:
    from fairviz.training.workload import Workload

_LIBRARIES = ("fairviz", "torch", "numpy", "pandas", "scikit-learn")
_REFERENCES = "references"
_GPU_FUNCTIONS = ("probe_representations", "cross_validate")
_REFERENCE_LOCKS: WeakValueDictionary[tuple, threading.Lock] = WeakValueDictionary()


def find_sweep(task: Task, spec: SweepSpec, store: Store) -> Sweep | None:
    """Finds the same data, settings and revisions. A ready-made sweep counts only with its models."""
    sweep = store.find(spec.sweep_id(task.info), task)
    return sweep if sweep and (store.is_own(sweep) or sweep.has_parameters()) else None


def check_can_train(task: Task, spec: SweepSpec, store: Store, device: str) -> str:
    """Refuse now what would fail later. Returns the device's description."""
    from fairviz.training.device import describe_device
    from fairviz.training.device_selection import select_device
    from fairviz.training.memory import check_memory

    workload = get_workload(task, spec)
    selected_device = select_device(device, workload)
    if selected_device.type == "cpu":  # only the process that owns a GPU can ask for its free memory
        check_memory(workload)
    store.check_writable()
    return describe_device(selected_device)


def get_workload(task: Task, spec: SweepSpec) -> "Workload":
    from fairviz.training.workload import Workload

    return Workload(task, spec.setup, len(spec.weights), spec.repeats, worker_count())


@out_of_memory_explained()
def train_sweep(
    task: Task,
    spec: SweepSpec,
    store: Store,
    executor: Executor,
    device: str = "auto",
    progress: Progress | None = None,
) -> Sweep:
    if isinstance(executor, Cluster):
        repeats = _train_on_cluster(task, spec, executor, device, progress)
    else:
        repeats = _train_locally(task, spec, executor, device, progress)
    if repeats[0].model.failed.all():
        raise FairvizError(f"{spec.setup.title} diverged at every weight. Try a lower learning rate.")
    manifest = files.Manifest(
        id=spec.sweep_id(task.info),
        task=with_test_effects(task, spec.seed),
        spec=spec,
        created=datetime.now(UTC),
        device=repeats[0].device,
        training_seconds=float(np.mean([repeat.seconds for repeat in repeats])),
        versions=_versions(),
    )
    paired = np.stack([repeat.paired for repeat in repeats], axis=1)
    curves = pd.concat([repeat.curves for repeat in repeats])
    models = [repeat.model for repeat in repeats]
    return Sweep(
        store.save(manifest, paired, curves, models, tabulate_effects(task, spec.seed, models)), task
    )


def _train_locally(
    task: Task, spec: SweepSpec, executor: Executor, device: str, progress: Progress | None
) -> list[Repeat]:
    """The CPU's workers take a repeat each. A GPU's one worker takes as many at once as fit."""
    from fairviz.training.device_selection import plan_device
    from fairviz.training.gpu_startup import start_gpu

    plan = plan_device(
        device, get_workload(task, spec), partial(call_on_device, executor, progress, start_gpu)
    )
    if progress:
        progress.write_device(plan.description, plan.stack_count if plan.is_gpu else worker_count())
    executor, size = get_device_executor(executor, plan.name), plan.stack_count
    batches = [range(spec.repeats)[first : first + size] for first in range(0, spec.repeats, size)]
    futures = [executor.submit(train_repeats, task, spec, batch, plan, progress) for batch in batches]
    for future in as_they_finish(futures, progress):
        _report_finished(batches[futures.index(future)], progress)
    return [repeat for future in futures for repeat in future.result()]


def _train_on_cluster(
    task: Task, spec: SweepSpec, cluster: Cluster, device: str, progress: Progress | None
) -> list[Repeat]:
    """Each worker selects among its own devices, and cannot report its progress."""
    futures = [cluster.submit(train_repeat, task, spec, r, device, progress) for r in range(spec.repeats)]
    for future in as_they_finish(futures, progress):
        _report_finished([futures.index(future)], progress)
    return [future.result() for future in futures]


def _report_finished(repeats: Sequence[int], progress: Progress | None) -> None:
    for repeat in repeats:
        if progress:
            Reporter(progress, repeat)(1.0, None, [])


@cache
def _versions() -> dict[str, str]:
    return {library: version(library) for library in _LIBRARIES}


def missing_analyses(sweep: Sweep, names: Sequence[str] = DEFAULT_ANALYSES) -> list[str]:
    possible = (
        n for n in names if sweep.spec.setup.has_representation or not ANALYSES[n].needs_representation
    )
    return [name for name in possible if not sweep.has_part(name)]


@out_of_memory_explained()
def analyse_sweep(
    sweep: Sweep,
    executor: Executor,
    names: Sequence[str] = DEFAULT_ANALYSES,
    progress: Progress | None = None,
) -> None:
    """Add the missing parts. Sweeps that differ only in their method share their reference models."""
    if _REFERENCES not in missing_analyses(sweep, names) or _copy_references(sweep):
        _add_parts(sweep, executor, names, progress)
        return
    lock = _REFERENCE_LOCKS.setdefault(_references_key(sweep), threading.Lock())
    if lock.locked():  # another job is fitting them, so do the rest meanwhile
        _add_parts(sweep, executor, [name for name in names if name != _REFERENCES], progress)
    with lock:
        _copy_references(sweep)
        _add_parts(sweep, executor, names, progress)


def _references_key(sweep: Sweep) -> tuple:
    """All that the reference models depend on."""
    spec, versions = sweep.spec, tuple(sweep.manifest.versions.items())
    return sweep.task.digest, spec.seed, spec.repeats, spec.poison, spec.encoding_revision, versions


def _copy_references(sweep: Sweep) -> bool:
    """Whether a sweep in the same store had them."""
    for path in sweep.folder.parent.glob(f"[!.]*/{_REFERENCES}.parquet"):
        with suppress(FairvizError):  # a damaged neighbour is no reason to fail
            if _references_key(Sweep(path.parent)) == _references_key(sweep):
                files.write_table(sweep.folder, _REFERENCES, files.read_table(path.parent, _REFERENCES))
                return True
    return False


def _add_parts(sweep: Sweep, executor: Executor, names: Sequence[str], progress: Progress | None) -> None:
    """Each is written as soon as all its repeats are in. What a page shows first is submitted first."""
    if not (names := missing_analyses(sweep, names)):
        return
    work_items = [
        (name, repeat, function)
        for name in names
        for repeat in range(sweep.spec.repeats if ANALYSES[name].every_repeat else 1)
        for function in ANALYSES[name].functions
    ]
    functions = {function for _, _, function in work_items}
    devices = {
        function: _select_analysis_device(sweep, function, executor, progress) for function in functions
    }
    first_weight_index = find_opening_weight_index(sweep)

    def submit(name: str, repeat: int, function: str) -> Future:
        model = sweep.fitted(repeat) if ANALYSES[name].needs_representation else None
        options = RunOptions(devices[function], first_weight_index)
        return get_device_executor(executor, options.device).submit(
            analyse_repeat, name, sweep.rows(), model, sweep.spec, repeat, progress, function, options
        )

    def get_priority(work_item: tuple[str, int, str]) -> tuple[bool, bool]:
        name, repeat, function = work_item
        return not ANALYSES[name].is_incremental or repeat > 0, function != ANALYSES[name].functions[-1]

    futures = {work_item: submit(*work_item) for work_item in sorted(work_items, key=get_priority)}
    pending = {name: [futures[item] for item in work_items if item[0] == name] for name in names}
    for _ in as_they_finish(futures.values(), progress):
        for name in [name for name, part in pending.items() if all(future.done() for future in part)]:
            if not any(future.exception() for future in pending[name]):
                files.write_table(sweep.folder, name, pd.concat(f.result() for f in pending.pop(name)))


def _select_analysis_device(
    sweep: Sweep, function: str, executor: Executor, progress: Progress | None
) -> str:
    """The GPU that trained the sweep, if `function` gains from it and it starts here. Else the CPU."""
    if (
        function not in _GPU_FUNCTIONS
        or sweep.manifest.device.startswith("CPU")
        or isinstance(executor, Cluster)
    ):
        return "cpu"
    from fairviz.analysis.leakage import uses_random_trees
    from fairviz.training.device import find_device
    from fairviz.training.gpu_startup import measure_free_bytes

    train_row_count, width = int(sweep.task.rows * (1 - HELD_OUT_SHARE)), max(sweep.fitted().level_widths)
    if function == "probe_representations" and not uses_random_trees(train_row_count, width):
        return "cpu"  # greedy trees need the CPU, and would wait for each other in a GPU's single worker
    if name := find_device(sweep.manifest.device):
        with suppress(FairvizError):
            call_on_device(executor, progress, measure_free_bytes, name)
            return name
    return "cpu"
