"""Numbers and dates that arrive in another type: as text, or as integers such as 20240131."""

import numpy as np
import pandas as pd
import pyarrow as pa

from fairviz.data.cells import TextColumn
from fairviz.data.values import code_values, is_date, is_number, listed, says, to_numbers

SAMPLE_SIZE = 1_000
# Text with this many distinct numbers, which fill this fraction of its cells, is a numeric column.
MIN_DISTINCT_NUMBERS = 20
MIN_NUMBER_FRACTION = 0.9
# What follows a column's name in the one kind of task note that quotes cells.
NUMBER_NOTE_INFIX = " is read as numbers, and "

_ISO_DATE = r"\d{4}-\d{2}-\d{2}"
_YEAR_MONTH = r"(19|20)\d\d([-/](0?[1-9]|1[0-2])|-?Q[1-4])"
_COMPACT_DATE = r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])"
# Excel serial numbers, YYYYMM, Unix seconds and Unix milliseconds.
_DATE_NUMBER_RANGES = ((2e4, 6e4), (190001, 209912), (5e8, 3e9), (5e11, 3e12))


def find_non_numeric_values(column: pd.Series) -> list[str]:
    """Return the words in a text column that is otherwise numeric. Empty for any other column."""
    if not _is_text(column) or np.isnan(to_numbers(_sample_text(column))).all():
        return []
    coded = code_values(column)
    texts, counts = pd.Series(coded.names), coded.counts()
    is_word = np.isnan(to_numbers(texts))
    if texts.str.match(r"0\d").any() or counts[~is_word].sum() < MIN_NUMBER_FRACTION * counts.sum():
        return []
    by_frequency = np.argsort(-counts[is_word], kind="stable")
    return texts[is_word].iloc[by_frequency].tolist() if (~is_word).sum() > MIN_DISTINCT_NUMBERS else []


def parse_numeric_text(column: pd.Series) -> tuple[pd.Series, list[str]]:
    """Return a mostly numeric text column as numbers, with a note. Any other column is returned unchanged."""
    if not (words := find_non_numeric_values(column)):
        return column, []
    numbers = pd.Series(to_numbers(column), index=column.index, name=column.name)
    return numbers, [f'"{column.name}"{NUMBER_NOTE_INFIX}{listed(words, 3)} as blank.']


def parse_iso_dates(column: pd.Series) -> pd.Series:
    """Return text such as "2024-01-31" as dates, as the file reader does. Other columns are unchanged."""
    if (
        not _is_text(column)
        or (sample := _sample_text(column)).empty
        or not sample.str.match(_ISO_DATE).all()
    ):
        return column
    return pd.to_datetime(column.astype(object), errors="coerce", utc=True, format="ISO8601")


def holds_dates(column: pd.Series) -> bool:
    """Whether the column holds dates or months, in any type."""
    if is_date(column):
        return True
    if is_number(column):
        numbers = to_numbers(column)[:SAMPLE_SIZE]
        numbers = numbers[np.isfinite(numbers)]
        if not len(numbers):
            return False
        low, high = numbers.min(), numbers.max()
        if says(str(column.name), "date datetime timestamp dt month at") and any(
            start <= low and high <= end for start, end in _DATE_NUMBER_RANGES
        ):
            return True
        is_compact = low >= 19e6 and high < 21e6
        return bool(
            is_compact and pd.Series(numbers.astype(int)).astype(str).str.fullmatch(_COMPACT_DATE).all()
        )
    sample = _sample_text(column)
    if not sample.str.contains(r"\d").any():
        return False
    return bool(
        sample.str.fullmatch(_YEAR_MONTH).all() or TextColumn.of(pa.chunked_array([sample.tolist()])).is_date
    )


def _is_text(column: pd.Series) -> bool:
    return column.dtype.kind in "OU" and not is_number(column) and not is_date(column)


def _sample_text(column: pd.Series) -> pd.Series:
    return column.dropna().head(SAMPLE_SIZE).astype(str)
