"""What one visitor can see and store. Nothing here takes a path, or reaches another visitor's folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from fairviz.archive import Archive
from fairviz.classroom import MB, Limits
from fairviz.data.info import TaskInfo
from fairviz.data.reading import Table
from fairviz.data.task import Task
from fairviz.data.uploads import SavedTask, Uploads
from fairviz.errors import FairvizError
from fairviz.sweeps import files
from fairviz.sweeps.store import Store
from fairviz.sweeps.sweep import Sweep
from fairviz.sweeps.transfer import portable, redact_manifest, redact_part
from fairviz.training.fitted import Fitted
from fairviz.training.model_file import redact_model


def bytes_in(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # renamed or deleted meanwhile
                total += Path(parent, name).stat().st_size
    return total


@dataclass(frozen=True)
class Allowance:
    """The disk space of the visitor with this folder, which lies beside the other visitors'."""

    folder: Path
    limits: Limits

    def check(self, more: float = 0) -> None:
        own = bytes_in(self.folder) + more
        if own > self.limits.visitor_bytes:
            raise FairvizError(
                f"This would bring your sweeps and tables to {own / MB:,.1f} MB, and each visitor has "
                f"{self.limits.visitor_bytes / MB:,g} MB. Delete a sweep in Explore, or a table in Data."
            )
        if bytes_in(self.folder.parent) + more > self.limits.room_bytes:
            raise FairvizError(
                f"The classroom's {self.limits.room_bytes / MB:,g} MB are full. "
                "Delete a sweep or a table of yours, or ask the host to clear the room."
            )


class VisitorUploads(Uploads):
    def __init__(self, allowance: Allowance) -> None:
        super().__init__(Uploads.beside(allowance.folder / "sweeps").folder)
        self._allowance = allowance

    def add(self, table: Table) -> str:
        is_new = not self.has(table.id)
        super().add(table)
        if is_new:
            try:
                self._allowance.check()  # only now is its size known
            except FairvizError:
                self.delete(table.id)
                raise
        return table.id

    def save_task(self, task: Task) -> SavedTask:
        self._allowance.check()
        return super().save_task(task)


class VisitorStore(Store):
    """The ready-made sweeps, those that the host shares, and the visitor's own."""

    def __init__(self, allowance: Allowance, host: Store | None) -> None:
        own = allowance.folder / "sweeps"
        super().__init__(own, host.ready_made if host else own)
        self.allowance, self._host = allowance, host
        self.uploads = VisitorUploads(allowance)

    def without_ready_made(self) -> "VisitorStore":
        return VisitorStore(self.allowance, None)

    def _others(self) -> dict[str, Path]:
        return super()._others() | (self._host.shared() if self._host else {})

    def sweep_at(self, folder: Path, task: Task | None = None) -> Sweep:
        return _VisitorSweep(self, folder, task)

    def share(self, sweep_id: str, shared: bool = True) -> None:
        raise FairvizError("Only the host can share a sweep with the class.")

    def adopt(self, archive: Archive) -> Sweep:
        self.allowance.check(sum(map(len, archive.members.values())))
        return super().adopt(archive)

    def copy_in(self, source: Sweep, task: TaskInfo) -> Sweep:
        """A copy of a pooled sweep, under the visitor's own description of the task."""
        with self._draft(source.id) as draft:
            manifest = source.manifest.model_copy(update={"task": task})
            files.write_bytes(draft / files.MANIFEST, files.manifest_bytes(manifest))
            _copy_missing(source.folder, draft)
        return self.sweep_at(self.own / source.id)

    def copy_parts(self, source: Sweep) -> None:
        """Bring a copy up to date. Another run of the same settings has other numbers, and gets nothing."""
        folder = self.own_folder(source.id)
        if files.read_manifest(folder).created == source.manifest.created:
            with files.writing(folder):
                _copy_missing(source.folder, folder)

    @contextmanager
    def _draft(self, sweep_id: str) -> Iterator[Path]:
        with super()._draft(sweep_id) as draft:
            yield draft
            self.allowance.check()


def _copy_missing(source: Path, target: Path) -> None:
    for path in source.glob("[!.]*"):
        if not (target / path.name).exists():
            files.write_bytes(target / path.name, path.read_bytes())


class _VisitorSweep(Sweep):
    """Whoever owns it, it looks for its rows among the visitor's tables: sharing a sweep shares no rows."""

    def __init__(self, store: VisitorStore, folder: Path, task: Task | None) -> None:
        super().__init__(folder, task)
        self._store, self.uploads = store, store.uploads
        # A sweep that the host shares shows no more than its export would.
        self._host_manifest = None if folder.parent in (store.own, store.ready_made) else self.manifest
        self.is_redacted = self._host_manifest is not None
        self.manifest = (redact_manifest if self._host_manifest else portable)(self.manifest)
        self.task = self.manifest.task

    def part(self, name: str) -> pd.DataFrame | None:
        table = super().part(name)
        return (
            redact_part(name, table, self._host_manifest)
            if self._host_manifest and table is not None
            else table
        )

    def fitted(self, repeat: int = 0) -> Fitted:
        model = super().fitted(repeat)
        return redact_model(model) if self._host_manifest else model

    def add_part(self, name: str, table: pd.DataFrame) -> None:
        if not self._store.is_own(self):
            raise FairvizError(f"{self.name} is not yours to add to. Train your own copy.")
        self._store.allowance.check()
        super().add_part(name, table)
