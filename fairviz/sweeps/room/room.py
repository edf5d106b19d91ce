"""The room: its host, its visitors, and the pool in which jobs on built-in data train once for all."""

import hashlib
import shutil
import threading
from collections.abc import Sequence
from functools import cache

from fairviz.classroom import Limits
from fairviz.data.catalog import DATASETS, builtin_table
from fairviz.data.task import Task
from fairviz.errors import FairvizError
from fairviz.sweeps.job_list import Jobs
from fairviz.sweeps.jobs import Job, reusable_sweep
from fairviz.sweeps.room.queue import Follower, Queue, QueuedJob
from fairviz.sweeps.room.size import check_size
from fairviz.sweeps.room.stores import Allowance, VisitorStore, bytes_in
from fairviz.sweeps.runner import missing_analyses
from fairviz.sweeps.spec import SweepSpec
from fairviz.sweeps.store import Store

_VISITORS_KEPT = 1000


class Room:
    def __init__(self, host: Store, limits: Limits) -> None:
        self.host, self.host_jobs, self.limits = host, Jobs(host), limits
        folder = host.own.parent / "classroom"
        self._visitors = folder / "visitors"
        self._pool = Store(folder / "pool", folder / "pool")
        self.queue = Queue(limits)
        self._jobs: dict[str, VisitorJobs] = {}
        self._followers: list[Follower] = []
        self._lock = threading.RLock()

    def store(self, token: str) -> VisitorStore:
        """The folder's name does not give the token away, and is made only when something is stored."""
        name = hashlib.sha256(token.encode()).hexdigest()[:32]
        return VisitorStore(Allowance(self._visitors / name, self.limits), self.host)

    def jobs(self, token: str) -> Jobs:
        if jobs := self._jobs.get(token):
            return jobs
        # A browser that refuses cookies comes under a new token every time.
        for old, jobs in list(self._jobs.items())[:-_VISITORS_KEPT]:
            if all(job.ended for job in jobs.all()):
                self._jobs.pop(old, None)
        return self._jobs.setdefault(token, VisitorJobs(self, self.store(token)))

    def running(self) -> list[Job]:
        return [job for jobs in list(self._jobs.values()) for job in jobs.all() if not job.ended]

    def stored_bytes(self) -> int:
        return bytes_in(self._visitors)

    def clear(self) -> None:
        """Cancel the visitors' jobs, and delete all that they have stored."""
        running = self.running()
        for job in running:
            job.cancel()
        for job in running:
            job.wait(1)
        shutil.rmtree(self._visitors.parent, ignore_errors=True)

    def follow(
        self, task: Task, spec: SweepSpec, store: VisitorStore, device: str, analyses: Sequence[str]
    ) -> Job:
        with self._lock:
            wanted = spec.sweep_id(task.info)
            alike = (f.pooled for f in self._followers if f.sweep_id == wanted and not f.pooled.ended)
            pooled = next((job for job in alike if set(analyses) <= set(job.analyses)), None)
            if pooled is None:
                self._trim_pool(keep={wanted, *(follower.sweep_id for follower in self._followers)})
                pooled = QueuedJob(self.queue, task, spec, self._pool, device, analyses)
            try:
                follower = Follower(pooled, self._leave, task, store, device, analyses)
            except FairvizError:
                self._drop_if_unwanted(pooled)
                raise
            self._followers.append(follower)
            return follower

    def _leave(self, follower: Follower) -> None:
        with self._lock:
            self._followers.remove(follower)
            self._drop_if_unwanted(follower.pooled)

    def _drop_if_unwanted(self, pooled: QueuedJob) -> None:
        if not any(follower.pooled is pooled for follower in self._followers):
            pooled.cancel()

    def _trim_pool(self, keep: set[str]) -> None:
        for sweep in reversed(self._pool.listing()[0]):  # oldest first
            if bytes_in(self._pool.own) <= self.limits.pool_bytes:
                return
            if sweep.id not in keep:
                self._pool.delete(sweep.id)


class VisitorJobs(Jobs):
    def __init__(self, room: Room, store: VisitorStore) -> None:
        super().__init__(store)
        self._room, self._own = room, store

    def _new_job(self, task: Task, spec: SweepSpec, device: str, analyses: Sequence[str]) -> Job:
        room, limits, store = self._room, self._room.limits, self._own
        recipe = task.info.recipe or {}
        if "upload" in recipe:  # the audit adds to such a sweep, so the host's will not do
            store = store.without_ready_made()
        found = reusable_sweep(task, spec, store, analyses)
        if found and not missing_analyses(found, analyses):
            return Job(task, spec, store, device, analyses)
        if sum(not job.ended for job in self.all()) >= limits.jobs_a_visitor:
            raise FairvizError(
                f"You have {limits.jobs_a_visitor} jobs waiting or running, which is each visitor's limit. "
                "Start more when one has ended, or cancel one."
            )
        size = check_size(task, spec, limits)
        store.allowance.check(0 if found else size)
        if not found and recipe.get("upload", recipe.get("name")) in _built_in():
            return room.follow(task, spec, store, device, analyses)
        return QueuedJob(room.queue, task, spec, store, device, analyses)


@cache
def _built_in() -> set[str]:
    """The data sets' names, and the ids under which the Data and Audit pages store their tables."""
    names = [name for name, dataset in DATASETS.items() if not dataset.downloaded]
    return {*names, *(builtin_table(name).id for name in names)}
