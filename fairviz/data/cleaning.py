"""From a file's grid of cells to a table with names and types."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairviz.data.cells import TextColumn, plain_decimals
from fairviz.data.data_rows import data_rows, filled
from fairviz.data.formats.grid import Grid, ReadOptions
from fairviz.data.values import listed
from fairviz.errors import FairvizError


def clean(
    grid: Grid, options: ReadOptions, as_typed: bool
) -> tuple[pd.DataFrame, pd.DataFrame | None, list[str]]:
    """The table, the same cells as the file has them if asked for, and notes on what changed.

    Empties `grid.columns` as it goes, so that the text and the table are not both held whole.
    """
    names, notes = _names(grid.names)
    notes += [
        f'"{name}" holds lists or records, which are read as blank.'
        for name, column in zip(names, grid.columns, strict=True)
        if pa.types.is_nested(column.type)
    ]
    originals = pa.table(grid.columns, names) if as_typed else None
    with ThreadPoolExecutor(2) as threads:  # Arrow frees the interpreter while it works
        passed = threads.map(_first_pass, (grid.columns.pop(0) for _ in names))
        columns = dict(zip(names, passed, strict=True))
    rows, row_notes = data_rows(columns, grid.names)
    if not rows.any():
        raise FairvizError("The file has no rows below its header. Check the header row.")
    for name, given in zip(names, grid.names, strict=True):
        column = columns[name]
        if not given.strip() and not filled(column)[rows].any():
            del columns[name]
        elif not rows.all():
            is_text = isinstance(column, TextColumn)
            columns[name] = TextColumn(column.codes[rows], column.texts) if is_text else column[rows]

    texts = {name: column for name, column in columns.items() if isinstance(column, TextColumn)}
    numeric = {name: column for name, column in texts.items() if column.is_numeric}
    dated = {name: column for name, column in texts.items() if name not in numeric and column.is_date}
    has_points = any(isinstance(column, np.ndarray) for column in columns.values())
    marks = _marks(numeric, options.decimal, grid.usual_mark, has_points)
    orders = _orders(dated, options.day_first)
    for name, column in texts.items():
        if name in numeric:
            columns[name], changes = column.numbers(marks[name])
        else:
            columns[name], changes = column.dates(orders[name]) if name in dated else column.categories()
        columns[name] = _whole(columns[name])  # now, so that only one column is ever held as floats too
        notes += [f'"{name}" {change}.' for change in changes]
    if commas := [name for name, mark in marks.items() if mark == ","]:
        notes.append(f"Read with a decimal comma: {listed(commas, 5)}.")
    frame = pd.DataFrame({name: _whole(column) for name, column in columns.items()}, copy=False)
    typed = None
    if originals is not None:
        typed = originals.select(list(columns)).filter(rows).to_pandas(integer_object_nulls=True)
    return frame.reset_index(drop=True), typed, [*row_notes, *notes]


def _names(given: list[str]) -> tuple[list[str], list[str]]:
    tidy = [" ".join(name.replace("\ufeff", "").split()) for name in given]
    names: dict[str, None] = {}
    notes, taken = [], set(tidy)
    for place, own in enumerate(tidy, start=1):
        name = stem = own or f"column {place}"
        number = 1
        while name in names or (name != own and name in taken):
            number += 1
            name = f"{stem} ({number})"
        if own and name != own:
            notes.append(f'More than one column is named "{own}". Column {place} is now "{name}".')
        names[name] = None
    return list(names), notes


def _first_pass(column: pa.ChunkedArray) -> Any:
    """A Series where the file gave a type, an array for plain decimals, and otherwise text."""
    kind = column.type
    if pa.types.is_nested(kind):
        return pd.Series(np.full(len(column), np.nan))
    if pa.types.is_dictionary(kind) and kind.ordered:
        return column.to_pandas()
    if pa.types.is_decimal(kind) or pa.types.is_null(kind):
        return column.cast(pa.float64()).to_pandas()
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_duration(kind):
        return column.to_pandas()
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return column.cast(pa.timestamp("us"), safe=False).to_pandas()
    if pa.types.is_boolean(kind):
        return TextColumn.of(pc.if_else(column, "True", "False"))
    if pa.types.is_dictionary(kind):
        return TextColumn.of(column)
    text = column.cast(pa.string())
    decimals = plain_decimals(text)
    return TextColumn.of(text) if decimals is None else decimals


def _marks(
    columns: dict[str, TextColumn], asked: str | None, usual: str | None, has_points: bool
) -> dict[str, str | None]:
    """Each column's decimal mark: the one its cells prove, or else the user's, the file's or the format's."""
    proved = {name: column.marks() for name, column in columns.items()}
    in_file = {mark for marks in proved.values() for mark in marks} | ({"."} if has_points else set())
    fallback = asked or (None if len(in_file) > 1 else next(iter(in_file), usual))
    chosen: dict[str, str | None] = {}
    for name, column in columns.items():
        unclear = column.two_way_number()
        if len(proved[name]) == 1:
            chosen[name] = next(iter(proved[name]))
        elif not unclear:
            chosen[name] = None
        elif asked or (fallback and not proved[name]):
            chosen[name] = fallback
        else:
            raise FairvizError(
                f'"{name}" holds "{unclear}", and the file does not show whether that mark is for '
                "decimals or for thousands. Choose the decimal mark (`decimal`)."
            )
    return chosen


def _orders(columns: dict[str, TextColumn], asked: bool | None) -> dict[str, bool]:
    """Whether each column's dates have the day first."""
    found = {name: column.day_orders() for name, column in columns.items()}
    in_file = {order for orders, _ in found.values() for order in orders}
    chosen = {}
    for name, (orders, unclear) in found.items():
        if len(orders) > 1:
            raise FairvizError(
                f'"{name}" has dates with the day first ("{orders[True]}") and with the month first '
                f'("{orders[False]}"). Write them all one way, such as 2024-12-31.'
            )
        choices = set(orders) or (in_file if asked is None else {asked})
        if unclear and len(choices) != 1:
            raise FairvizError(
                f'"{name}" holds "{unclear}", and the file does not show whether the day or the month comes '
                "first. Choose the order of dates (`day_first`)."
            )
        chosen[name] = True in choices
    return chosen


def _whole(column: Any) -> Any:
    """Whole numbers as integers, however they were written or stored."""
    if column.dtype.kind not in "iuf" or not np.all((column >= -(2**31)) & (column < 2**31)):
        return column
    whole = column.astype(np.int32)
    return whole if np.array_equal(whole, column) else column
