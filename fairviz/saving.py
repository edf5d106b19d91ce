"""Writing files so that none is ever seen half-written, and no input is lost."""

import errno
import logging
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

from fairviz import classroom
from fairviz.errors import FairvizError

FilePath = str | PathLike[str]


def process_mark() -> str:
    """For a temporary name, so that what a killed process left can be told from what a live one needs."""
    return f".pid{os.getpid()}-"


def aside(path: Path) -> Path:
    """A hidden name beside `path`, which nothing lists."""
    return path.with_name(f".{path.name.lstrip('.')[:100]}{process_mark()}{uuid.uuid4().hex[:8]}")


def replace_file(path: Path, content: bytes) -> None:
    draft = aside(path)
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # or after a power cut the name could be there without the content
        _put_in_place(draft, path)
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def new_folder(path: Path, mode: int = 0o777) -> Iterator[Path]:
    """An empty folder that becomes `path` when the block ends well. If another was first, theirs stays."""
    draft = aside(path)
    draft.mkdir(mode, parents=True)
    try:
        yield draft
        _put_in_place(draft, path)
    except OSError:
        if not path.is_dir():
            raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def remove_folder(path: Path) -> None:
    """Renamed first, so that nobody sees half of it."""
    shutil.rmtree(path.rename(aside(path)))


def _put_in_place(draft: Path, path: Path) -> None:
    """Rename a finished file or folder, so that a power cut does not undo it."""
    draft.replace(path)
    with suppress(OSError):  # Windows and some network disks cannot flush a folder
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def check_destination(destination: FilePath, sources: Iterable[FilePath] = ()) -> Path:
    """Refuse now, and not after the work, a place that `save_file` would refuse."""
    path = Path(destination).expanduser()
    try:
        if path.exists() and not path.is_file():
            raise FairvizError(f"{path} is a folder or a device. Give the name of a file to write.")
        if not path.parent.is_dir():
            raise FairvizError(f"There is no folder {path.parent}. Create it, or write elsewhere.")
        if path.exists() and any(Path(source).exists() and path.samefile(source) for source in sources):
            raise FairvizError(f"{path} is an input, and would be overwritten. Write to another file.")
    except OSError as error:
        raise _unwritable(path, error) from error
    return path


def save_file(destination: FilePath, content: bytes, sources: Iterable[FilePath] = ()) -> Path:
    """Write a file that the user named. It may replace an older one, but none of `sources`."""
    path = check_destination(destination, sources)
    try:
        replace_file(path.resolve(), content)
    except OSError as error:
        raise _unwritable(path, error) from error
    return path


def home_unwritable(folder: Path, error: OSError) -> FairvizError:
    cause = f"Cannot write to {folder}: {error.strerror or error}."
    if classroom.is_on():
        logging.getLogger(__name__).error(cause)
        return FairvizError("The server cannot store this. Tell the host: their disk may be full.")
    forbidden = error.errno in (errno.EACCES, errno.EPERM, errno.EROFS)
    remedy = "Allow writing there" if forbidden else "Make room there"
    return FairvizError(f"{cause} {remedy}, or set FAIRVIZ_HOME to a folder that you can write to.")


def _unwritable(path: Path, error: OSError) -> FairvizError:
    return FairvizError(f"Cannot write {path}: {error.strerror or error}. Write to another place.")
