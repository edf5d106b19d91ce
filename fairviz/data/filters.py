"""The rows that a user's filters keep."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from fairviz.data.groups import attribute_names
from fairviz.data.info import Grouping
from fairviz.data.roles import RowFilter
from fairviz.data.values import is_date, listed, match_names, to_days, to_numbers, value_name
from fairviz.errors import FairvizError


def filtered_rows(frame: pd.DataFrame, filters: Iterable[RowFilter]) -> np.ndarray:
    kept = np.ones(len(frame), dtype=bool)
    for row_filter in filters:
        kept &= _passes(frame[row_filter.column], row_filter)
        if not kept.any():
            raise FairvizError(f'No row is left after the filter on "{row_filter.column}". Widen it.')
    return np.flatnonzero(kept)


def _passes(column: pd.Series, row_filter: RowFilter) -> np.ndarray:
    passes = np.ones(len(column), dtype=bool)
    if row_filter.values is not None:
        coded = attribute_names(column, Grouping())
        wanted = known_values(column, [value_name(value) for value in row_filter.values], coded.names)
        passes = np.isin(coded.names, wanted)[coded.codes]
    if row_filter.low is None and row_filter.high is None:
        return passes
    # The last day of a range counts to its end.
    read = (lambda cells: np.floor(to_days(cells))) if is_date(column) else to_numbers
    cells = read(column)
    for end, compare in [(row_filter.low, np.greater_equal), (row_filter.high, np.less_equal)]:
        if end is not None:
            if np.isnan(limit := read(pd.Series([str(end)]))[0]):
                kind = "a date such as 2024-12-31" if is_date(column) else "a number"
                raise FairvizError(f'The filter on "{column.name}" needs {kind}, not "{end}".')
            passes &= compare(cells, limit)
    return passes


def known_values(column: pd.Series, values: list[str], known: Iterable[str]) -> list[str]:
    known = list(known)
    found = match_names(values, known)
    if None in found:
        raise FairvizError(
            f'"{column.name}" has no value "{values[found.index(None)]}". Choose from {listed(known)}.'
        )
    return [name for name in found if name]
