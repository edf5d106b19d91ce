"""How one column is encoded: as categories, or as a number with steps."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
import pandas as pd

from fairviz.data.cuts import COARSE, FINE, tree_cuts
from fairviz.data.values import code_values, is_date, match_names, to_days, to_numbers
from fairviz.record import Record

Scheme = Literal["steps", "bins", "minmax"]

BLANK = -1
UNKNOWN = -2
MIN_CATEGORY_ROWS = 10
MAX_CATEGORIES = 256
MAX_POOLED = 2_000
CLIP = 4.0


class CategoryColumn(Record):
    """One indicator for each common value, one for all the `pooled` ones, and one for blanks if any."""

    kind: Literal["category"] = "category"
    name: str
    categories: tuple[str, ...]
    pooled: tuple[str, ...]
    has_blanks: bool
    # The share of new rows that should be unknown even if they come from the same source.
    expected_unknown: float
    # Whether values that are not listed join the pooled ones, so that rare values need not be stored.
    pools_unknown: bool = False

    @classmethod
    def fit(cls, column: pd.Series) -> Self:
        coded = code_values(column)
        counts = pd.Series(coded.counts(), index=pd.Index(coded.names, dtype=object))
        counts = counts.sort_index().sort_values(ascending=False, kind="stable")
        # In a tiny table every value is rare, and pooling them all would erase the column.
        common = min(int((counts >= min(MIN_CATEGORY_ROWS, len(column) / 50)).sum()), MAX_CATEGORIES)
        remembered = counts.iloc[: common + MAX_POOLED]
        # Good-Turing: values seen once are as frequent as values not yet seen. A tiny table can hide more.
        unseen = counts.sum() - remembered[remembered > 1].sum() + MIN_CATEGORY_ROWS
        return cls(
            name=str(column.name),
            categories=tuple(remembered.index[:common]),
            pooled=tuple(remembered.index[common:]),
            has_blanks=bool((coded.codes < 0).any()),
            expected_unknown=float(unseen) / len(column),
        )

    def ranges(self) -> list[tuple[int, int]]:
        first = BLANK if self.has_blanks else 0
        return [
            (code, code)
            for code in range(first, len(self.categories) + (self.pools_unknown or bool(self.pooled)))
        ]

    def encode(self, column: pd.Series) -> tuple[np.ndarray, int]:
        """The codes, and the count of cells that training never saw."""
        position = dict.fromkeys(self.pooled, len(self.categories))
        position |= {name: place for place, name in enumerate(self.categories)}
        coded = code_values(column)
        known = (UNKNOWN if name is None else position[name] for name in match_names(coded.names, position))
        codes = coded.spread(known, blank=BLANK if self.has_blanks else UNKNOWN)
        is_unknown = codes == UNKNOWN
        if self.pools_unknown:
            codes[is_unknown & (coded.codes >= 0)] = len(self.categories)
        return codes, int(is_unknown.sum())


class NumberColumn(Record):
    """A 0/1 step for each cut, an indicator for blanks if any, and (value - centre) / scale, clipped."""

    kind: Literal["number", "date"]
    name: str
    cuts: tuple[float, ...]
    median: float
    centre: float
    scale: float
    limits: tuple[float, float]
    has_blanks: bool
    # An indicator for each range between two cuts too. Steps alone learn a narrow range slowly.
    has_bins: bool = False
    expected_unknown: float = 0.0

    @classmethod
    def fit(cls, column: pd.Series, y: np.ndarray, scheme: Scheme, is_independent: np.ndarray) -> Self:
        """Cuts are chosen on the rows that `is_independent` marks."""
        kind: Literal["number", "date"] = "date" if is_date(column) else "number"
        numbers = _read(column, kind)
        known = np.isfinite(numbers)
        values = numbers[known] if known.any() else np.zeros(1)
        if scheme != "minmax":
            sample = known & is_independent
            cuts = tree_cuts(numbers[sample], y[sample], FINE if scheme == "bins" else COARSE)
            limits = (-CLIP, CLIP)
            centre, scale = values.mean(), values.std()
        else:
            cuts, limits = [], (0.0, 1.0)
            centre, scale = values.min(), np.ptp(values)
        constant = values.min() == values.max()
        return cls(
            kind=kind,
            name=str(column.name),
            cuts=tuple(cuts),
            median=float(np.median(values)),
            centre=float(centre),
            scale=float(scale) or 1.0,
            # Training says nothing about other values of a constant, so they must not move a score.
            limits=(0.0, 0.0) if constant else limits,
            has_blanks=not known.all(),
            has_bins=scheme == "bins",
        )

    def ranges(self) -> list[tuple[int, int]]:
        steps = [(step + 1, len(self.cuts)) for step in range(len(self.cuts))]
        if self.has_bins:
            steps += [(code, code) for code in range(1, len(self.cuts))]
        return [(BLANK, BLANK), *steps] if self.has_blanks else steps


def encode_numbers(
    columns: Sequence[NumberColumn], table: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The codes and the scaled values, both (columns, rows), and each column's count of unknown cells.

    `table` holds the columns in order. What is not a number counts as blank, or as the median if training had
    no blanks. All columns are encoded at once, because pandas takes far longer over one than NumPy does.
    """
    is_plain = np.array(
        [
            column.kind == "number" and isinstance(dtype, np.dtype) and dtype.kind in "fiu"
            for column, dtype in zip(columns, table.dtypes, strict=True)
        ]
    )
    numbers = np.empty((len(columns), len(table)))
    numbers[is_plain] = _clip_finite(table.iloc[:, is_plain].to_numpy(np.float64).T)
    for index in np.flatnonzero(~is_plain).tolist():
        numbers[index] = _read(table.iloc[:, index], columns[index].kind)
    statistics = np.array([(c.median, c.centre, c.scale, *c.limits, c.has_blanks) for c in columns])
    median, centre, scale, low, high, has_blanks = statistics.T[..., None]

    is_absent = ~np.isfinite(numbers)
    filled = np.where(is_absent, median, numbers)
    codes = np.zeros(numbers.shape, dtype=np.int16)
    for index, column in enumerate(columns):
        if column.cuts:
            codes[index] = np.array(column.cuts).searchsorted(filled[index])
    codes[is_absent & (has_blanks > 0)] = BLANK
    unknown_counts = np.where(has_blanks[:, 0], 0, is_absent.sum(axis=1))
    for index in np.flatnonzero(~is_plain & (has_blanks[:, 0] > 0)).tolist():
        unknown_counts[index] = (code_values(table.iloc[:, index][np.isnan(numbers[index])]).codes >= 0).sum()
    return codes, np.clip((filled - centre) / scale, low, high), unknown_counts


def _read(column: pd.Series, kind: str) -> np.ndarray:
    return _clip_finite(to_days(column) if kind == "date" else to_numbers(column))


def _clip_finite(numbers: np.ndarray) -> np.ndarray:
    # The bound keeps squares, and so the standard deviation, finite.
    return np.where(np.isinf(numbers), np.inf, np.clip(numbers, -1e100, 1e100))
