"""The rows that running analyses have so far, which pages show until the whole part is stored."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from fairviz.saving import replace_file
from fairviz.sweeps.progress import Progress
from fairviz.sweeps.sweep import Sweep

# Each new preview makes a page redraw, on the cores that the analyses need.
_MIN_INTERVAL_SECONDS = 1.5


class PreviewWriter:
    """The worker's side, for one function of an analysis of the first repeat."""

    def __init__(self, progress: Progress, part_name: str, function_name: str) -> None:
        self._progress, self._stem = progress, f"{part_name}.{function_name}"
        self._written_at = -math.inf

    def __call__(self, table: pd.DataFrame) -> None:
        self._progress.check()
        if time.monotonic() - self._written_at >= _MIN_INTERVAL_SECONDS:
            self.write_table(table)

    def write_table(self, table: pd.DataFrame) -> None:
        self._written_at = time.monotonic()
        with suppress(OSError):  # on a full disk the analysis goes on, unseen
            path = self._progress.folder / f"{self._stem}.{len(table):09d}.parquet"
            replace_file(path, table.assign(repeat=0).to_parquet(index=False))


def list_previews(progress: Progress) -> list[Path]:
    """The latest file of each function. A file never changes, so its name identifies its rows."""
    paths = sorted(progress.folder.glob("[!.]*.parquet"))
    return list({path.name.rsplit(".", 2)[0]: path for path in paths}.values())


class PreviewedSweep(Sweep):
    """A sweep whose missing parts are filled in with the first repeat's rows so far."""

    def __init__(self, directory: Path, preview_paths: Sequence[Path]) -> None:
        super().__init__(directory)
        self._preview_paths = preview_paths

    def part(self, name: str) -> pd.DataFrame | None:
        if (stored := super().part(name)) is not None:
            return stored
        paths = [path for path in self._preview_paths if path.name.startswith(f"{name}.")]
        with suppress(FileNotFoundError):  # they go with their job
            return pd.concat(map(pd.read_parquet, paths)) if paths else None
        return None
