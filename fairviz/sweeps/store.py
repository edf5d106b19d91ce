"""The user's sweeps and the ready-made ones: finding, saving, naming and deleting."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd

from fairviz import classroom, paths
from fairviz.archive import Archive
from fairviz.data.task import Task
from fairviz.data.uploads import Uploads
from fairviz.errors import FairvizError
from fairviz.saving import new_folder, remove_folder
from fairviz.sweeps import design_effects, files, leftovers
from fairviz.sweeps.job_notes import JobNotes
from fairviz.sweeps.sweep import Sweep
from fairviz.sweeps.transfer import checked_members
from fairviz.training.fitted import Fitted

LONGEST_NAME = 80
_SHARED_MARK = "shared"
_PROBE_BYTES = 2**16


class Store:
    def __init__(self, own: Path | None = None, ready_made: Path | None = None) -> None:
        self.own = own or paths.home() / "sweeps"
        self.ready_made = ready_made or paths.app_folder() / "models"
        self.uploads = Uploads.beside(self.own)
        self.job_notes = JobNotes(self.own.parent / "jobs")
        _folders_in(self.own)  # refuses a data folder that may not be read

    def _folders(self) -> dict[str, Path]:
        # A user's copy of a ready-made sweep has more parts, so it takes its place.
        return self._others() | _folders_in(self.own)

    def _others(self) -> dict[str, Path]:
        return _folders_in(self.ready_made)

    def sweep_at(self, folder: Path, task: Task | None = None) -> Sweep:
        return Sweep(folder, task)

    def listing(self) -> tuple[list[Sweep], dict[str, str]]:
        """The sweeps that open (the user's newest first, then the ready-made), and why others do not."""
        sweeps, unreadable = [], {}
        for sweep_id, folder in self._folders().items():
            try:
                sweeps.append(self.sweep_at(folder))
            except FairvizError as error:
                if folder.exists():  # else it was deleted this moment
                    unreadable[sweep_id] = str(error)
        own = sorted(filter(self.is_own, sweeps), key=lambda sweep: sweep.manifest.created, reverse=True)
        return own + [sweep for sweep in sweeps if not self.is_own(sweep)], unreadable

    def without_ready_made(self) -> "Store":
        return Store(self.own, ready_made=self.own)

    def is_own(self, sweep: Sweep) -> bool:
        return sweep.folder.parent == self.own

    def find(self, sweep_id: str, task: Task | None = None) -> Sweep | None:
        folder = self._folders().get(sweep_id)
        return self.sweep_at(folder, task) if folder else None

    def open(self, sweep_id: str) -> Sweep:
        return self.sweep_at(self._folder(sweep_id))

    def _folder(self, sweep_id: str) -> Path:
        if folder := self._folders().get(sweep_id):
            return folder
        raise FairvizError(f"There is no sweep {sweep_id!r}. It may have been deleted.")

    def check_writable(self) -> None:
        """Fail before training, and not after it."""
        self.clear_leftovers()
        with files.writing(self.own):
            self.own.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=self.own) as probe:
                probe.write(bytes(_PROBE_BYTES))

    def clear_leftovers(self) -> None:
        """Delete what killed processes were writing or deleting."""
        with suppress(OSError):
            for folder in (self.own, self.uploads.folder, self.job_notes.folder):
                leftovers.clear(folder.glob("**/.*"))
            leftovers.clear_scratch()

    def save(
        self,
        manifest: files.Manifest,
        paired: np.ndarray,
        curves: pd.DataFrame,
        models: Sequence[Fitted],
        effects: pd.DataFrame | None = None,
    ) -> Path:
        with self._draft(manifest.id) as draft:
            files.write_bytes(draft / files.MANIFEST, files.manifest_bytes(manifest))
            files.write_counts(draft, paired)
            files.write_table(draft, "curves", curves)
            if effects is not None:
                files.write_table(draft, design_effects.PART, effects)
            for repeat, model in enumerate(models):
                files.write_parameters(draft, repeat, model)
        return self.own / manifest.id

    def adopt(self, archive: Archive) -> Sweep:
        """Import an exported sweep. If it is here already, it only gains the parts that it lacks."""
        manifest, members = checked_members(archive)
        folder, shipped = self.own / manifest.id, self.ready_made / manifest.id
        if not folder.exists():
            if shipped.is_dir() and files.read_manifest(shipped).created == manifest.created:
                return self.sweep_at(shipped)
            with self._draft(manifest.id) as draft:
                for name, content in members.items():
                    files.write_bytes(draft / name, content)
        # Another run of the same settings has other numbers, and its parts must not be mixed with these.
        if files.read_manifest(folder).created != manifest.created:
            raise FairvizError(
                f"You have another run of the same data and settings, {manifest.id}. "
                f"Delete that one to import {archive.name}."
            )
        for name, content in members.items():
            if not (folder / name).exists():
                files.write_bytes(folder / name, content)
        return self.sweep_at(folder)

    @contextmanager
    def _draft(self, sweep_id: str) -> Iterator[Path]:
        with files.writing(self.own), new_folder(self.own / sweep_id) as draft:
            yield draft

    def rename(self, sweep_id: str, name: str) -> None:
        """An empty name brings back the default one."""
        path = self.own_folder(sweep_id) / files.NAME_FILE
        name = " ".join(name.split())
        if len(name) > LONGEST_NAME:
            raise FairvizError(f"A name can have {LONGEST_NAME} characters; this one has {len(name)}.")
        if name:
            files.write_bytes(path, name.encode())
        else:
            with files.writing(path.parent):
                path.unlink(missing_ok=True)

    def shared(self) -> dict[str, Path]:
        """The folders of the user's sweeps that a classroom's visitors see."""
        return {mark.parent.name: mark.parent for mark in sorted(self.own.glob(f"[!.]*/{_SHARED_MARK}"))}

    def share(self, sweep_id: str, shared: bool = True) -> None:
        mark = self.own_folder(sweep_id) / _SHARED_MARK
        with files.writing(mark.parent):
            if shared:
                mark.touch()
            else:
                mark.unlink(missing_ok=True)

    def delete(self, sweep_id: str) -> None:
        folder = self.own_folder(sweep_id)
        with files.writing(self.own):
            remove_folder(folder)

    def own_folder(self, sweep_id: str) -> Path:
        folder = self._folder(sweep_id)
        if folder.parent != self.own:
            raise FairvizError("Ready-made and shared sweeps cannot be changed or deleted.")
        return folder


def _folders_in(root: Path) -> dict[str, Path]:
    try:
        found = sorted(root.iterdir()) if root.is_dir() else []
        return {path.name: path for path in found if path.is_dir() and not path.name.startswith(".")}
    except FileNotFoundError:  # a classroom was cleared this moment
        return {}
    except OSError as error:
        cause = (
            f"Cannot read {root}: {error.strerror}. Allow reading it, or set FAIRVIZ_HOME to another folder."
        )
        raise FairvizError(classroom.UNEXPECTED if classroom.is_on() else cause) from error
