"""`fairviz.load` and the other calls that find, import and delete sweeps."""

import os
import weakref
from pathlib import Path
from typing import Any

from fairviz.archive import Archive, unpack
from fairviz.data.arguments import check_argument_types
from fairviz.errors import FairvizError
from fairviz.saving import FilePath
from fairviz.sweeps import files
from fairviz.sweeps.leftovers import scratch_folder
from fairviz.sweeps.store import Store
from fairviz.sweeps.sweep import Sweep, weight_position
from fairviz.training import model_file
from fairviz.training.fitted import Fitted


def load(source: FilePath, weight: float | None = None) -> Any:
    """Open a sweep's id or folder, an exported sweep or an exported model. Nothing in it is run.

    A model comes back as a fitted `FairClassifier`. So does a sweep with a `weight`; without one, a `Sweep`.
    """
    found = open_source(source)
    if isinstance(found, Sweep):
        return found if weight is None else found.model(weight)
    from fairviz.estimator import FairClassifier

    return FairClassifier.from_fitted(one_model(found, weight))


def list_sweeps() -> list[Sweep]:
    """Yours, newest first, then the ready-made ones."""
    return Store().listing()[0]


def import_sweep(path: FilePath) -> Sweep:
    """Add an exported sweep to yours, where the dashboard finds it."""
    check_argument_types(locals())
    return Store().adopt(unpack(path))


def delete_sweep(sweep_id: str) -> None:
    check_argument_types(locals())
    Store().delete(sweep_id)


def open_source(source: FilePath) -> Sweep | Fitted:
    if not isinstance(source, str | os.PathLike):
        raise FairvizError(f"Give a sweep's id or the path of an export, not a {type(source).__name__}.")
    path = Path(source).expanduser()
    # Unlike Path's, these two never raise, whatever the name.
    if os.path.isfile(path):  # noqa: PTH113
        archive = unpack(path)
        return model_file.read_model(archive) if model_file.CARD in archive.members else _unpacked(archive)
    if os.path.isfile(path / files.MANIFEST):  # noqa: PTH113
        return Sweep(path.absolute())
    if sweep := Store().find(str(source)):
        return sweep
    raise FairvizError(
        f'"{source}" is neither a file nor the id of a sweep. `fairviz.list_sweeps` shows the ids.'
    )


def one_model(found: Sweep | Fitted, weight: float | None) -> Fitted:
    """A weight is a decision about people, so none is assumed where there is a choice."""
    if isinstance(found, Sweep):
        return found.fitted_at(weight)
    return found.select(weight_position(found.weights, weight, "This model"))


def _unpacked(archive: Archive) -> Sweep:
    """In a folder of its own that goes when the sweep does, so that opening a file imports nothing."""
    scratch = scratch_folder()
    sweep = Store(own=Path(scratch.name)).without_ready_made().adopt(archive)
    sweep.uploads = Store().uploads
    weakref.finalize(sweep, scratch.cleanup)
    return sweep
