"""A note on disk for each job under way, so that one cut off by a stop or a crash can be run again."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pydantic import ValidationError

from fairviz.data.info import TaskInfo
from fairviz.record import Record
from fairviz.saving import replace_file
from fairviz.sweeps.leftovers import outlived
from fairviz.sweeps.spec import SweepSpec


class JobNote(Record):
    id: str
    task: TaskInfo
    spec: SweepSpec
    device: str
    analyses: tuple[str, ...]
    started: datetime
    process_id: int

    @property
    def title(self) -> str:
        return self.spec.title(self.task)

    @property
    def sweep_id(self) -> str:
        return self.spec.sweep_id(self.task)


class JobNotes:
    """A note that cannot be written, read or removed is no reason to fail a job or a page."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def add(self, note: JobNote) -> None:
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            replace_file(self._path(note.id), note.model_dump_json(indent=1).encode())

    def remove(self, job_id: str) -> None:
        with suppress(OSError):
            self._path(job_id).unlink()

    def all(self) -> list[JobNote]:
        """Oldest first."""
        notes = []
        for path in self.folder.glob("[!.]*.json"):
            with suppress(OSError, ValidationError):
                notes.append(JobNote.model_validate_json(path.read_bytes()))
        return sorted(notes, key=lambda note: note.started)

    def orphaned(self) -> list[JobNote]:
        """Those whose dashboard is gone. Another that shares the folder may be running the rest."""
        return [note for note in self.all() if outlived(self._path(note.id), note.process_id)]

    def _path(self, job_id: str) -> Path:
        return self.folder / f"{job_id}.json"
