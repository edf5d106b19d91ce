"""What the readers of all formats share: options, limits and the form of their result."""

from dataclasses import dataclass, field
from typing import Literal

import pyarrow as pa
from pydantic import Field

from fairviz.classroom import capped
from fairviz.data.values import match_names
from fairviz.errors import FairvizError
from fairviz.record import Record

MAX_FILE_BYTES = 10**9
MAX_UNPACKED_BYTES = 2 * 10**9
MAX_ROWS = 10_000_000
# Of a file. The lower limit on features applies after columns are dropped.
MAX_COLUMNS = 20_000
MAX_CELLS = 200_000_000
# The header is looked for in this many rows.
TOP_ROWS = 100

Mark = Literal[".", ","]


class ReadOptions(Record):
    """What the user knows better than the reader. None means: work it out from the file.

    `header_row` counts from 1, as a spreadsheet does, and 0 says that there is no header.
    `columns` and `unused_columns` say what a Parquet file that is over the limits must supply, and need not.
    """

    header_row: int | None = Field(default=None, ge=0, le=TOP_ROWS)
    sheet: str | None = None
    decimal: Mark | None = None
    day_first: bool | None = None
    delimiter: str | None = Field(default=None, pattern=r"^[\t !#-~]$")
    encoding: str | None = None
    columns: tuple[str, ...] | None = None
    unused_columns: tuple[str, ...] = ()

    def select_needed_columns(self, names: list[str]) -> list[str]:
        needed = set(names if self.columns is None else match_names(self.columns, names))
        needed -= set(match_names(self.unused_columns, names))
        return [name for name in names if name in needed]


@dataclass(frozen=True)
class Grid:
    """A file's columns below its header, as they were saved. A column is text unless the format types it."""

    names: list[str]
    columns: list[pa.ChunkedArray]
    header_row: int | None = None
    top: list[list[str]] = field(default_factory=list)
    sheets: tuple[str, ...] = ()
    # The decimal mark that the format implies, for numbers such as 1,234 that can be read both ways.
    usual_mark: Mark | None = "."
    notes: list[str] = field(default_factory=list)
    unread_names: tuple[str, ...] = ()


def check_bytes(size: int) -> None:
    if size > (limit := capped(MAX_FILE_BYTES, "upload_bytes")):
        raise FairvizError(
            f"The file has {size / 1e6:,.0f} MB, and the limit is {limit / 1e6:,.0f} MB. "
            "Save fewer rows or columns, or save it as Parquet."
        )


def check_unpacked(size: int) -> None:
    if size > (limit := capped(MAX_UNPACKED_BYTES, "unpacked_bytes")):
        raise FairvizError(
            f"The file unpacks to {size / 1e6:,.0f} MB, and the limit is {limit / 1e6:,.0f} MB. "
            "Save fewer rows or columns."
        )


def check_shape(rows: int, columns: int) -> None:
    sizes = {
        "rows": (rows, capped(MAX_ROWS, "rows")),
        "columns": (columns, MAX_COLUMNS),
        "cells": (rows * columns, capped(MAX_CELLS, "cells")),
    }
    for what, (size, limit) in sizes.items():
        if size > limit:
            raise FairvizError(
                f"The table has {size:,} {what} or more, and the limit is {limit:,}. Save a part of it."
            )
