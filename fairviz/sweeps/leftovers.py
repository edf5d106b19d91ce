"""What a killed process leaves on the disk. Each such name holds the id of the process that made it."""

import re
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from fairviz.errors import FairvizError
from fairviz.saving import process_mark, remove_folder

_MAKER = re.compile(r"\.pid(\d+)-\w+$")
_CLOCK_SLACK_SECONDS = 5
_SCRATCH = "fairviz"


def scratch_folder() -> "tempfile.TemporaryDirectory[str]":
    """It goes when nothing holds it any more, or after a kill with the next `clear_scratch`."""
    try:
        return tempfile.TemporaryDirectory(prefix=_SCRATCH + process_mark(), ignore_cleanup_errors=True)
    except OSError as error:
        raise FairvizError(
            "Cannot write to the folder for temporary files. Make room on its disk, or set TMPDIR to another."
        ) from error


def clear_scratch() -> None:
    clear(Path(tempfile.gettempdir()).glob(f"*{_SCRATCH}.*"))


def outlived(path: Path, process_id: int) -> bool:
    """Whether the process that made `path` has ended. A process younger than the file only has its id."""
    try:
        process = psutil.Process(process_id)
        younger = process.create_time() > path.stat().st_ctime + _CLOCK_SLACK_SECONDS
        return younger or process.status() == psutil.STATUS_ZOMBIE
    except (psutil.NoSuchProcess, FileNotFoundError):
        return True
    except psutil.AccessDenied:
        return False


def clear(paths: Iterable[Path]) -> None:
    """Delete those that `saving.process_mark` named for a process that has ended."""
    for path in list(paths):
        with suppress(OSError):
            if (maker := _MAKER.search(path.name)) and outlived(path, int(maker[1])):
                if path.is_dir():
                    remove_folder(path)
                else:
                    path.unlink()
