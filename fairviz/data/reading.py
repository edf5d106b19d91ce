"""The one reader of users' files."""

import hashlib
import json
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from fairviz.data.arguments import check_argument_types
from fairviz.data.checks import checked
from fairviz.data.cleaning import clean
from fairviz.data.formats.arff import read_arff
from fairviz.data.formats.compressed import COMPRESSED_SUFFIXES, decompress
from fairviz.data.formats.delimited import read_delimited
from fairviz.data.formats.excel import read_excel
from fairviz.data.formats.grid import Grid, ReadOptions, check_bytes
from fairviz.data.formats.parquet import read_parquet
from fairviz.data.values import counted, listed, match_names
from fairviz.errors import FairvizError

__all__ = ["ReadOptions", "Table", "read_file", "read_table", "table_id"]

_READERS: dict[str, Callable[[bytes, ReadOptions], Grid]] = {
    **dict.fromkeys(["", ".csv", ".tsv", ".psv", ".tab", ".txt", ".asc", ".dat"], read_delimited),
    # The endings of the UCI repository.
    **dict.fromkeys(
        [".data", ".data-numeric", ".all-data", ".train", ".test", ".trn", ".tst", ".tra", ".tes"],
        read_delimited,
    ),
    ".arff": read_arff,
    **dict.fromkeys([".xlsx", ".xlsm", ".xls"], read_excel),
    **dict.fromkeys([".parquet", ".pq"], read_parquet),
}
_ARCHIVES = {*COMPRESSED_SUFFIXES, ".zst", ".7z", ".rar", ".tar", ".tgz"}


@dataclass(frozen=True, eq=False)
class Table:
    """Clean rows. `id` is a digest of them, and `notes` say what the reader changed.

    `top` holds the file's first rows as they were saved, for choosing another `header_row`.
    `builtin` names the data set, if the table is one. `typed` holds the rows and columns of `frame` with
    their cells uncleaned, if the file was read `as_typed`. `unread_columns` are in the file, but were not
    needed and would have exceeded a limit.
    """

    name: str
    frame: pd.DataFrame
    id: str
    notes: tuple[str, ...] = ()
    header_row: int | None = None
    top: list[list[str]] = field(default_factory=list)
    sheets: tuple[str, ...] = ()
    builtin: str | None = None
    typed: pd.DataFrame | None = None
    unread_columns: tuple[str, ...] = ()

    def omit_unread_columns(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(name for name in names if match_names([name], self.unread_columns) == [None])


def read_file(
    source: str | Path | bytes,
    name: str | None = None,
    options: ReadOptions | None = None,
    *,
    as_typed: bool = False,
) -> Table:
    """A text, ARFF, Excel or Parquet file, from its path, or from its bytes and its name."""
    name = name or ("table.csv" if isinstance(source, bytes) else Path(source).name)
    options = options or ReadOptions()
    try:
        grid = _read_grid(source, name, options)
        frame, typed, notes = clean(grid, options, as_typed)
    except FairvizError as error:
        raise FairvizError(f"{name}: {error}") from error
    pa.default_memory_pool().release_unused()
    if grid.header_row == 0:
        notes.insert(0, "There is no header, so the columns are numbered.")
    elif above := sum(any(map(str.strip, row)) for row in grid.top[: (grid.header_row or 1) - 1]):
        notes.insert(0, f"The header is row {grid.header_row}. Left out: {counted(above, 'row')} above it.")
    return Table(
        name,
        frame,
        table_id(frame),
        (*grid.notes, *notes),
        grid.header_row,
        grid.top,
        grid.sheets,
        typed=typed,
        unread_columns=grid.unread_names,
    )


def read_table(path: str | Path, **options: Any) -> pd.DataFrame:
    """Read a file as the dashboard does, with a warning for each change that was made to it.

    The options are `header_row`, `sheet`, `decimal`, `day_first`, `delimiter`, `encoding` and `columns`.
    """
    check_argument_types(locals())
    read_options = checked(ReadOptions, options)
    table = read_file(path, options=read_options)
    warn_of_changes(table)
    requested, names = read_options.columns or (), list(table.frame.columns)
    if missing := [name for name in requested if match_names([name], names) == [None]]:
        choices = listed([*names, *table.unread_columns], 30)
        raise FairvizError(f"{table.name} has no column {listed(missing)}. Choose from {choices}.")
    return table.frame[read_options.select_needed_columns(names)]


def warn_of_changes(table: Table) -> None:
    for note in table.notes:
        warnings.warn(f"{table.name}: {note}", stacklevel=3)


def table_id(frame: pd.DataFrame) -> str:
    digest = hashlib.sha256(json.dumps(list(frame.columns)).encode())
    for _, column in frame.items():
        digest.update(pd.util.hash_pandas_object(column, index=False).to_numpy().data)
    return digest.hexdigest()[:32]


def _read_grid(source: str | Path | bytes, name: str, options: ReadOptions) -> Grid:
    if Path(name).suffix.lower() in COMPRESSED_SUFFIXES:
        source, name = decompress(_content(source), name)
    return _reader(name)(_content(source), options)


def _reader(name: str) -> Callable[[bytes, ReadOptions], Grid]:
    suffix = Path(name).suffix.lower()
    if suffix in _ARCHIVES:
        raise FairvizError(f"fairviz does not open {suffix} archives. Unpack it, and give the table inside.")
    if suffix not in _READERS:
        raise FairvizError(
            f"fairviz does not read {suffix} files. If it is a text table, rename it to .csv. "
            "Otherwise save it as CSV, ARFF, Excel or Parquet."
        )
    return _READERS[suffix]


def _content(source: str | Path | bytes) -> bytes:
    if not isinstance(source, bytes):
        path = Path(source).expanduser()
        try:
            check_bytes(path.stat().st_size)
            source = path.read_bytes()
        except OSError as error:
            raise FairvizError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    check_bytes(len(source))
    if not source:
        raise FairvizError("The file is empty.")
    return source
