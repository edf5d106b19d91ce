"""Writing tables that are safe to open in a spreadsheet."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from fairviz.errors import FairvizError

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def inert(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    runs = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return f"'{value}" if runs else value


def csv_bytes(table: pd.DataFrame) -> bytes:
    """UTF-8, without the index."""
    written = table.apply(_cells).rename(columns=inert) if len(table) else table.rename(columns=inert)
    text = written.to_csv(index=False, lineterminator="\r\n")
    # Excel reads anything beyond ASCII as UTF-8 only after a byte-order mark.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def parquet_bytes(table: pd.DataFrame) -> bytes:
    return table.to_parquet(index=False)


def writer_for(path: Path) -> Callable[[pd.DataFrame], bytes]:
    """By the file's ending, so that no file claims a format that it does not have."""
    writers = {".csv": csv_bytes, ".txt": csv_bytes, "": csv_bytes, ".parquet": parquet_bytes}
    if path.suffix.lower() not in writers:
        raise FairvizError(f"fairviz does not write {path.suffix} files. End the name in .csv or .parquet.")
    return writers[path.suffix.lower()]


def _cells(column: pd.Series) -> pd.Series:
    if column.dtype == "float64":
        # One blank makes floats of a whole-number column, whose 3 must not come back as 3.0.
        return column.convert_dtypes()
    if isinstance(column.dtype, pd.StringDtype):
        # Most cells are cleared at once, since asking `inert` about each takes longer than writing them.
        cleared = column.str.match("[A-Za-z0-9]", na=True) | column.str.fullmatch(_NUMBER.pattern, na=True)
        doubtful, column = ~cleared.to_numpy(bool), column.copy()
        column.iloc[doubtful.nonzero()[0]] = [*map(inert, column[doubtful])]
        return column
    return column if column.dtype.kind in "biufmM" else column.map(inert, na_action="ignore")
