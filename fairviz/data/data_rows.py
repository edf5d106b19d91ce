"""Which of the rows below a header hold data."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from fairviz.data.cells import BLANK, TextColumn
from fairviz.data.values import counted

_TOTAL = re.compile(r"(?i)((grand )?totals?|sum) ?:?")
_FOOTER_ROWS = 20


def filled(column: Any) -> np.ndarray:
    return ~column.equals("") if isinstance(column, TextColumn) else ~np.asarray(pd.isna(column))


def data_rows(columns: Mapping[str, Any], header: list[str]) -> tuple[np.ndarray, list[str]]:
    """False for empty rows, units, repeats of the header, and totals and remarks below the table."""
    cells = np.asarray(sum(filled(column).astype(np.int16) for column in columns.values()))
    rows = cells > 0
    notes: list[str] = []
    texts = [column for column in columns.values() if isinstance(column, TextColumn)]
    if not texts or not rows.any():
        return rows, notes
    if len(texts) == len(header) > 1:
        repeats = rows.copy()
        for column, name in zip(texts, header, strict=True):
            repeats &= column.equals(" ".join(name.split()))
        # A row that equals the header is data, unless one of its words occurs in no other row.
        if repeats.any() and any(
            any(map(str.isalpha, name)) and column.equals(" ".join(name.split())).sum() == repeats.sum()
            for column, name in zip(texts, header, strict=True)
        ):
            rows &= ~repeats
            notes.append(f"Left out: {counted(repeats.sum(), 'repeat')} of the header.")
    if len(columns) > 2 and _holds_units(texts, first := int(rows.argmax()), cells[first]):
        rows[first] = False
        notes.append("Left out: the row of units below the header.")
    for row in np.flatnonzero(rows)[::-1][:_FOOTER_ROWS]:
        cell = texts[0].cell(row)
        remark = cells[row] == 1 and len(columns) > 2 and any(map(str.isalpha, cell))
        if not (remark or _TOTAL.fullmatch(cell)) or texts[0].equals(cell).sum() > 1:
            break
        rows[row] = False
        notes.append(f'Left out: the row "{cell[:60]}" below the table.')
    return rows, notes


def _holds_units(texts: list[TextColumn], row: int, cells: int) -> bool:
    """Whether all of the row's cells are words or signs above columns of numbers."""
    words = [
        c for c in texts if c.cell(row).lower() not in (*BLANK, "na") and not re.search(r"\d", c.cell(row))
    ]
    return len(words) == cells and all(column.is_numeric for column in words)
