"""A classroom's jobs: the queue, and each visitor's share of a job that several asked for."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from fairviz.classroom import Limits
from fairviz.data.task import Task
from fairviz.errors import FairvizError
from fairviz.sweeps.jobs import Job, Phase, Status
from fairviz.sweeps.progress import Cancelled
from fairviz.sweeps.room.stores import VisitorStore
from fairviz.sweeps.spec import SweepSpec
from fairviz.sweeps.store import Store

_LOOK_SECONDS = 0.25


class Queue:
    """First come, first served."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._line: list[QueuedJob] = []
        self._changed = threading.Condition()

    def join(self, job: "QueuedJob") -> None:
        with self._changed:
            if sum(not other.ended for other in self._line) >= self.limits.jobs_in_all:
                raise FairvizError(
                    f"The queue is full, with {self.limits.jobs_in_all} jobs. Try again in a few minutes."
                )
            self._line.append(job)

    def place(self, job: "QueuedJob") -> int | None:
        """From 1, among the jobs that no worker has taken up."""
        with self._changed:
            line = [other for other in self._line if not other.ended]
        waiting = [other for other in line if not other.begun or other.status().phase == "waiting"]
        return waiting.index(job) + 1 if job in waiting else None

    @contextmanager
    def turn(self, job: "QueuedJob") -> Iterator[None]:
        try:
            with self._changed:
                while not job.ended and job is not self._next():
                    self._changed.wait(_LOOK_SECONDS)
                if job.ended:
                    raise Cancelled
                job.begun = True
                self._changed.notify_all()
            yield
        finally:
            with self._changed:
                self._line.remove(job)
                self._changed.notify_all()

    def _next(self) -> "QueuedJob | None":
        # A job that asks more of a sweep than the one that is training it lets that one finish.
        busy = [job.target for job in self._line if job.begun]
        ready = (job for job in self._line if not (job.begun or job.ended or job.target in busy))
        return next(ready, None) if len(busy) < self.limits.jobs_at_once else None


class QueuedJob(Job):
    def __init__(
        self, queue: Queue, task: Task, spec: SweepSpec, store: Store, device: str, analyses: Sequence[str]
    ) -> None:
        self._queue, self.begun = queue, False
        self.target = store.own / spec.sweep_id(task.info)
        super().__init__(task, spec, store, device, analyses)

    @property
    def place(self) -> int | None:
        return self._queue.place(self)

    def _launch(self) -> None:
        self._in_line = not self.ended
        if self._in_line:
            self._queue.join(self)
        super()._launch()

    def _work(self, task: Task, store: Store, device: str, executor: Callable[[], Executor]) -> None:
        if not self._in_line:
            return
        minutes = self._queue.limits.job_minutes
        cause = f"It was stopped after the {minutes:g} minutes that a job gets. Train a smaller one."
        with self._queue.turn(self):
            timer = threading.Timer(60 * minutes, self._fail, [cause])
            timer.daemon = True
            timer.start()
            try:
                if self.target.is_dir():  # perhaps since this job began to wait
                    self.sweep = store.sweep_at(self.target)
                super()._work(task, store, device, executor)
            finally:
                timer.cancel()


class Follower(Job):
    """One visitor's share of a pooled job. They get a copy of their own, and can cancel only their share."""

    def __init__(
        self,
        pooled: QueuedJob,
        leave: Callable[["Follower"], None],
        task: Task,
        store: VisitorStore,
        device: str,
        analyses: Sequence[str],
    ) -> None:
        self.pooled, self._leave, self._store = pooled, leave, store
        super().__init__(task, pooled.spec, store, device, analyses)

    @property
    def place(self) -> int | None:
        return None if self.ended else self.pooled.place

    def list_previews(self) -> list[Path]:
        return self.pooled.list_previews()

    def status(self) -> Status:
        if self.ended or self.sweep:
            return super().status()
        status = self.pooled.status()
        self.device = self.pooled.device
        phase: Phase = "waiting" if status.phase == "waiting" else "training"
        return replace(status, phase=phase)

    def _work(self, task: Task, store: Store, device: str, executor: Callable[[], Executor]) -> None:
        try:
            while not self.ended:
                over = self.pooled.ended
                if trained := self.pooled.sweep:
                    if self.sweep is None:
                        self.sweep = self._store.copy_in(trained, task.info)
                        self._enter("analysing")
                    self._store.copy_parts(trained)
                if over:
                    if self.pooled.error:
                        raise FairvizError(self.pooled.error)
                    return
                self.pooled.wait(_LOOK_SECONDS)
        finally:
            self._leave(self)
