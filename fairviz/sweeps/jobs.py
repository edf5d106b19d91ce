"""Background jobs. A job belongs to the process, not to a page, so it outlives refreshes and closed tabs."""

import logging
import threading
import time
import uuid
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Literal

import pandas as pd

from fairviz import classroom
from fairviz.analysis import DEFAULT_ANALYSES
from fairviz.data.task import Task
from fairviz.errors import FairvizError
from fairviz.sweeps.cluster import Cluster
from fairviz.sweeps.executors import worker_count, worker_pool
from fairviz.sweeps.leftovers import scratch_folder
from fairviz.sweeps.pool import WorkerLost
from fairviz.sweeps.previews import list_previews
from fairviz.sweeps.progress import Cancelled, Listener, Progress
from fairviz.sweeps.runner import analyse_sweep, check_can_train, find_sweep, missing_analyses, train_sweep
from fairviz.sweeps.spec import SweepSpec
from fairviz.sweeps.store import Store
from fairviz.sweeps.sweep import Sweep

# From "analysing" on, the sweep can be explored.
Phase = Literal["waiting", "training", "analysing", "done", "cancelled", "failed"]
_ENDED = ("done", "cancelled", "failed")


@dataclass(frozen=True)
class Status:
    phase: Phase
    shares: tuple[float, ...]  # of each repeat's training
    seconds_left: float | None  # of the training
    curves: pd.DataFrame
    at_once: int
    steps_per_second: float | None = None  # summed over the repeats that are training

    @property
    def share(self) -> float:
        return fmean(self.shares)

    @property
    def followed(self) -> pd.DataFrame:
        """The curves of one repeat: the first of the latest round of repeats that train side by side."""
        repeats = self.curves["repeat"].unique()
        leaders = repeats[repeats % self.at_once == 0]
        return self.curves[self.curves["repeat"] == max(leaders, default=min(repeats, default=0))]

    @property
    def stage(self) -> str | None:
        stages = self.followed["stage"]
        return stages.iloc[-1] if len(stages) else None


class Job:
    """Trains one sweep unless it is found, then adds the analyses that it lacks."""

    def __init__(
        self,
        task: Task,
        spec: SweepSpec,
        store: Store,
        device: str = "auto",
        analyses: Sequence[str] = DEFAULT_ANALYSES,
        executor: Callable[[], Executor] = worker_pool,
        cluster: Cluster | None = None,
    ) -> None:
        self.id = uuid.uuid4().hex[:12]
        self.task, self.spec = task.info, spec
        self.sweep_id = spec.sweep_id(task.info)
        self.analyses = tuple(analyses)
        self.started = time.time()
        self.error: str | None = None
        self.lost_worker = False
        self.asked_device = device
        sweep = reusable_sweep(task, spec, store, analyses)
        self.found = sweep is not None
        if cluster:  # this machine's memory and devices say nothing of the workers'
            store.check_writable()
            self.device, executor = f"on {cluster.address}", lambda: cluster
        else:
            self.device = sweep.manifest.device if sweep else check_can_train(task, spec, store, device)
        # Opened without its rows, which an ended job would otherwise keep in memory.
        self.sweep = store.sweep_at(sweep.folder) if sweep else None
        self._phase: Phase = "training"
        if sweep:
            self._phase = "analysing" if missing_analyses(sweep, analyses) else "done"
        if self._phase == "analysing":
            store.check_writable()
        self._at_once = max(cluster.workers, 1) if cluster else worker_count()
        self._lock = threading.Lock()
        self._ending: Future[None] = Future()
        self._folder = scratch_folder()
        weakref.finalize(self, self._folder.cleanup)
        self._progress = Progress(Path(self._folder.name))
        self._listener = Listener(self._progress)
        self._thread = threading.Thread(target=self._run, args=(task, store, device, executor), daemon=True)
        self._launch()

    def _launch(self) -> None:
        self._thread.start()

    @property
    def place(self) -> int | None:
        """In a classroom's queue, from 1, while the job waits there."""
        return None

    @property
    def title(self) -> str:
        return self.spec.title(self.task)

    @property
    def ended(self) -> bool:
        return self._phase in _ENDED

    def when_ended(self, act: Callable[[], None]) -> None:
        """For a job that did not end as it was made."""
        self._ending.add_done_callback(lambda _: act())

    def cancel(self) -> None:
        """Workers stop within a step. A sweep that was already saved stays."""
        if self._enter("cancelled"):
            self._progress.cancel()

    def wait(self, seconds: float | None = None) -> bool:
        """Whether the job has ended."""
        self._thread.join(seconds)
        return self.ended

    def status(self) -> Status:
        """A found sweep has no curves here: they are in `sweep.curves`."""
        phase, snapshot, repeats = self._phase, self._listener.snapshot(), self.spec.repeats
        if started_device := self._progress.read_device():
            self.device, self._at_once = started_device
        if self.sweep:
            return Status(phase, (1.0,) * repeats, None, snapshot.curves, self._at_once)
        shares = tuple(snapshot.shares.get(repeat, 0.0) for repeat in range(repeats))
        seconds_left = None
        if phase == "training" and not snapshot.shares:
            phase = "waiting"
        elif phase == "training" and snapshot.seconds_a_repeat:
            seconds_left = repeats_left(shares, self._at_once) * snapshot.seconds_a_repeat
        return Status(phase, shares, seconds_left, snapshot.curves, self._at_once, snapshot.steps_per_second)

    def list_previews(self) -> list[Path]:
        """The files of the analyses' first results, for a `PreviewedSweep`."""
        return list_previews(self._progress)

    def _enter(self, phase: Phase, error: str | None = None) -> bool:
        """An ended job stays as it ended."""
        with self._lock:
            if self.ended:
                return False
            self.error, self._phase = error, phase
        if phase in _ENDED:
            self._ending.set_result(None)
        return True

    def _work(self, task: Task, store: Store, device: str, executor: Callable[[], Executor]) -> None:
        if self.sweep is None:
            trained = train_sweep(task, self.spec, store, executor(), device, self._progress)
            self.sweep = store.sweep_at(trained.folder)
        if missing_analyses(self.sweep, self.analyses) and self._enter("analysing"):
            analyse_sweep(store.sweep_at(self.sweep.folder, task), executor(), self.analyses, self._progress)

    def _run(self, task: Task, store: Store, device: str, executor: Callable[[], Executor]) -> None:
        try:
            self._work(task, store, device, executor)
            self._enter("done")
        except Cancelled:
            self._enter("cancelled")
        except FairvizError as error:
            self.lost_worker = isinstance(error, WorkerLost)
            self._fail(str(error))
        except Exception as error:
            if not self.ended:
                logging.getLogger(__name__).exception("The job for %s failed", self.sweep_id)
            self._fail(classroom.UNEXPECTED if classroom.is_on() else f"{type(error).__name__}: {error}")

    def _fail(self, cause: str) -> None:
        if self._enter("failed", cause):
            self._progress.cancel()  # the other repeats need not finish


def reusable_sweep(
    task: Task, spec: SweepSpec, store: Store, analyses: Sequence[str] = DEFAULT_ANALYSES
) -> Sweep | None:
    """Nothing can be added to a ready-made sweep, so one that lacks an analysis is trained as the user's."""
    sweep = find_sweep(task, spec, store)
    return None if sweep and not store.is_own(sweep) and missing_analyses(sweep, analyses) else sweep


def repeats_left(shares: Sequence[float], workers: int) -> float:
    """The time until the last repeat ends, in repeats, when each in turn takes the first free worker."""
    lanes = [0.0] * workers
    for share in shares:
        lanes[lanes.index(min(lanes))] += max(0.0, 1 - share)
    return max(lanes)
