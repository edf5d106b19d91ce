"""A dashboard's jobs: those that it runs, and those that an earlier one left unfinished."""

import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from fairviz.analysis import DEFAULT_ANALYSES
from fairviz.data.recipes import rebuild_task
from fairviz.data.task import Task
from fairviz.errors import FairvizError
from fairviz.sweeps.job_notes import JobNote
from fairviz.sweeps.jobs import Job
from fairviz.sweeps.runner import missing_analyses
from fairviz.sweeps.spec import SweepSpec
from fairviz.sweeps.store import Store

_ENDED_JOBS_KEPT = 50


class Jobs:
    """The jobs of one dashboard. Those beyond the workers wait their turn in the pool."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._notes = store.job_notes
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()
        store.clear_leftovers()

    def start(
        self, task: Task, spec: SweepSpec, device: str = "auto", analyses: Sequence[str] = DEFAULT_ANALYSES
    ) -> Job:
        """A request that is already running joins that job."""
        with self._lock:
            running = self.running_for(spec.sweep_id(task.info))
            if running and set(analyses) <= set(running.analyses):
                return running
            job = self._new_job(task, spec, device, analyses)
            forgotten = [old for old in self.all() if old.ended][_ENDED_JOBS_KEPT:]
            self._jobs = {old.id: old for old in self._jobs.values() if old not in forgotten} | {job.id: job}
            self._keep_note(job)
            return job

    def _keep_note(self, job: Job) -> None:
        def settle() -> None:
            if not job.lost_worker:  # as it has when the dashboard is told to stop
                self._notes.remove(job.id)

        superseded = [note for note in self._notes.all() if set(note.analyses) <= set(job.analyses)]
        if job.task.recipe and (job.lost_worker or not job.ended):
            note = JobNote(
                id=job.id,
                task=job.task,
                spec=job.spec,
                device=job.asked_device,
                analyses=job.analyses,
                started=datetime.fromtimestamp(job.started, UTC),
                process_id=os.getpid(),
            )
            self._notes.add(note)
            job.when_ended(settle)
        self.dismiss([note for note in superseded if note.sweep_id == job.sweep_id])

    def interrupted(self) -> list[JobNote]:
        """The jobs that an earlier dashboard left unfinished, and that nothing has finished since."""
        notes = self._notes.orphaned()
        finished = [note for note in notes if self._is_finished(note)]
        self.dismiss(finished)
        return [note for note in notes if note not in finished]

    def _is_finished(self, note: JobNote) -> bool:
        with suppress(FairvizError):
            sweep = self._store.find(note.sweep_id)
            return bool(sweep and self._store.is_own(sweep) and not missing_analyses(sweep, note.analyses))
        return False

    def run_again(self, note: JobNote) -> Job:
        """From the start of its training, or of the analyses that had not been saved."""
        task = rebuild_task(note.task.recipe or {}, self._store.uploads)
        if task.info.digest != note.task.digest:
            raise FairvizError(f"The data of {note.title} has changed. Choose it again on the Train page.")
        return self.start(task, note.spec, note.device, note.analyses)

    def dismiss(self, notes: Sequence[JobNote]) -> None:
        for note in notes:
            self._notes.remove(note.id)

    def _new_job(self, task: Task, spec: SweepSpec, device: str, analyses: Sequence[str]) -> Job:
        return Job(task, spec, self._store, device, analyses)

    def get(self, job_id: str) -> Job | None:
        return self._jobs.get(job_id)

    def all(self) -> list[Job]:
        """Newest first."""
        return list(reversed(self._jobs.values()))

    def running_for(self, sweep_id: str) -> Job | None:
        return next((job for job in self.all() if job.sweep_id == sweep_id and not job.ended), None)

    def ahead_of(self, job: Job) -> list[Job]:
        """The running jobs that were started before `job`."""
        return [other for other in self.all() if not other.ended and other.started < job.started]
