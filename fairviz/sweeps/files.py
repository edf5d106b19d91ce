"""A sweep's files. Each is written aside and renamed into place, so that none is ever seen half-written."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from pyarrow.parquet import read_metadata
from safetensors import safe_open

from fairviz import classroom, paths
from fairviz.archive import DAMAGE
from fairviz.data.info import TaskInfo
from fairviz.errors import FairvizError
from fairviz.record import Record
from fairviz.saving import home_unwritable, replace_file
from fairviz.sweeps.spec import SweepSpec
from fairviz.training.fitted import Fitted
from fairviz.training.model_file import fitted_from, parameter_bytes

FORMAT_VERSION = 1
MANIFEST = "sweep.json"
NAME_FILE = "name.txt"
REQUIRED = (MANIFEST, "counts.parquet", "curves.parquet")
SPLITS = ("validation", "test")
_COUNT_AXES = ["split", "repeat", "point", "group", "label", "baseline_prediction", "prediction"]


class Manifest(Record):
    format_version: int = FORMAT_VERSION
    id: str
    task: TaskInfo
    spec: SweepSpec
    created: datetime
    device: str
    training_seconds: float  # of one repeat, on average
    versions: dict[str, str]


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FairvizError:
        raise
    except DAMAGE as error:
        _check_present(path.parent)
        shown = path.name if classroom.is_on() else path
        if isinstance(error, PermissionError):
            raise FairvizError(f"You have no permission to read {shown}. Ask its owner for it.") from error
        raise FairvizError(f"{shown} is missing or damaged. {_remedy(path)}") from error


def _remedy(path: Path) -> str:
    if path.is_relative_to(paths.app_folder() / "models"):
        return "It came with fairviz, so install fairviz again."
    if path.suffix == ".parquet" and path.name not in REQUIRED and not classroom.is_on():
        return f"Delete that file: the sweep {path.parent.name} opens without it, and it can be made again."
    return f"Delete the sweep {path.parent.name} and train it again."


def _check_present(folder: Path) -> None:
    if not os.path.isdir(folder):  # noqa: PTH112 (Path's raises where it may not look)
        raise FairvizError(f"The sweep {folder.name} has been deleted.")


def has(path: Path) -> bool:
    """Whether a sweep has an optional file. A deleted sweep must not pass for one that merely lacks it."""
    with reading(path):
        if path.exists():
            return True
    _check_present(path.parent)
    return False


def check_whole(folder: Path) -> None:
    """That no file is missing or cut short, judged by its header or footer alone."""
    for path in sorted({*folder.glob("[!.]*"), *(folder / name for name in REQUIRED)}):
        with reading(path):
            if path.suffix == ".parquet":
                read_metadata(path)
            elif path.suffix == ".safetensors":
                safe_open(path, "numpy")


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise home_unwritable(folder, error) from error


def write_bytes(path: Path, content: bytes) -> None:
    with writing(path.parent.parent):
        try:
            replace_file(path, content)
        except FileNotFoundError:
            _check_present(path.parent)
            raise


def read_manifest(folder: Path) -> Manifest:
    with reading(folder / MANIFEST):
        return _parsed_manifest((folder / MANIFEST).read_bytes(), folder.name)


@lru_cache(maxsize=1024)  # every page load lists every sweep
def _parsed_manifest(content: bytes, sweep_id: str) -> Manifest:
    fields = json.loads(content)
    if fields["format_version"] > FORMAT_VERSION:
        raise FairvizError(f"The sweep {sweep_id} was saved by a newer fairviz. Upgrade to open it.")
    return Manifest.model_validate(fields)


def manifest_bytes(manifest: Manifest) -> bytes:
    return manifest.model_dump_json(indent=1).encode()


def table_bytes(table: pd.DataFrame) -> bytes:
    return table.to_parquet(index=False, compression="zstd")


def write_table(folder: Path, name: str, table: pd.DataFrame) -> None:
    write_bytes(folder / f"{name}.parquet", table_bytes(table))


def read_table(folder: Path, name: str) -> pd.DataFrame:
    with reading(folder / f"{name}.parquet"):
        return pd.read_parquet(folder / f"{name}.parquet")


def write_counts(folder: Path, paired: np.ndarray) -> None:
    cells = np.nonzero(paired)
    write_table(
        folder, "counts", pd.DataFrame(dict(zip(_COUNT_AXES, cells, strict=True), count=paired[cells]))
    )


def read_counts(folder: Path, manifest: Manifest) -> np.ndarray:
    with reading(folder / "counts.parquet"):
        return counts_from(read_table(folder, "counts"), manifest)


def counts_shape(manifest: Manifest) -> tuple[int, ...]:
    spec, task = manifest.spec, manifest.task
    return len(SPLITS), spec.repeats, len(spec.weights), len(task.groups), *[len(task.classes)] * 3


def counts_from(table: pd.DataFrame, manifest: Manifest) -> np.ndarray:
    paired = np.zeros(counts_shape(manifest), dtype=np.int64)
    paired[tuple(table[axis].to_numpy() for axis in _COUNT_AXES)] = table["count"]
    paired.flags.writeable = False
    return paired


def parameters_path(folder: Path, repeat: int) -> Path:
    return folder / f"parameters-{repeat}.safetensors"


def write_parameters(folder: Path, repeat: int, model: Fitted) -> None:
    write_bytes(parameters_path(folder, repeat), parameter_bytes(model))


def read_parameters(folder: Path, repeat: int, manifest: Manifest) -> Fitted:
    path = parameters_path(folder, repeat)
    with reading(path):
        return fitted_from(path.read_bytes(), manifest.spec.setup, manifest.task, manifest.spec.weights)
