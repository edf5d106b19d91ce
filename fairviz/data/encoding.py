"""From raw features to the numbers that a network reads."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import Field

from fairviz.data.coding import as_frame, named, with_names
from fairviz.data.columns import CategoryColumn, NumberColumn, Scheme, encode_numbers
from fairviz.data.values import is_date, is_number, listed
from fairviz.errors import FairvizError
from fairviz.record import Record

# Raise this whenever the same table would be encoded differently, so that stored sweeps are not reused.
REVISION = 1

# Fewer unknown cells than this are a few unusual people, not a wrong column.
MIN_UNKNOWN_TO_REFUSE = 5
DENSE_BLOCK_ROWS = 8_192
_NUMBER_BLOCK_CELLS = 500_000


@dataclass(frozen=True, eq=False)
class Encoded:
    """A table that is expanded a batch at a time, because dense it would be many times larger.

    `codes` is (n, C) int16 and `numbers` (n, N) float32. The 0/1 feature j is
    `low[j] <= codes[:, column[j]] <= high[j]`, and a dense row is those features followed by the numbers.
    `unknown` counts, for the whole table given to `transform`, each column's cells that training never saw.
    """

    codes: np.ndarray
    numbers: np.ndarray
    column: np.ndarray
    low: np.ndarray
    high: np.ndarray
    unknown: dict[str, int] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def width(self) -> int:
        return len(self.column) + self.numbers.shape[1]

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(self, codes=self.codes[rows], numbers=self.numbers[rows])

    def dense(self, rows: np.ndarray | slice | None = None) -> np.ndarray:
        """(n, width) float32."""
        part = self if rows is None else self.take(rows)
        low, high = self.low.astype(np.int16), self.high.astype(np.int16)
        dense = np.empty((len(part), self.width), dtype=np.float32)
        dense[:, len(low) :] = part.numbers
        for start in range(0, len(part), DENSE_BLOCK_ROWS):
            block = slice(start, start + DENSE_BLOCK_ROWS)
            codes = part.codes[block].take(self.column, axis=1)
            dense[block, : len(low)] = (low <= codes) & (codes <= high)
        return dense


class Encoder(Record):
    """What was learned about each column from training rows.

    "steps" gives a number a 0/1 step wherever a small tree on the label cuts it, and its standardised value.
    "minmax" scales it to [0, 1], as the papers do. Both give categories one indicator each.
    """

    scheme: Scheme
    columns: tuple[Annotated[CategoryColumn | NumberColumn, Field(discriminator="kind")], ...]

    @classmethod
    def fit(
        cls, features: Any, y: np.ndarray, scheme: Scheme = "steps", people: np.ndarray | None = None
    ) -> Self:
        """`features` and the class positions `y` must hold training rows only.

        With `people`, numbers are cut on each person's first row. Repeats would make noise look significant.
        """
        table = named(as_frame(features, "X"), "column")
        is_independent = np.ones(len(table), dtype=bool) if people is None else ~pd.Index(people).duplicated()
        columns = [
            NumberColumn.fit(column, np.asarray(y), scheme, is_independent)
            if is_number(column) or is_date(column)
            else CategoryColumn.fit(column)
            for _, column in table.items()
        ]
        return cls(scheme=scheme, columns=tuple(columns))

    @property
    def width(self) -> int:
        return sum(len(column.ranges()) + (column.kind != "category") for column in self.columns)

    @property
    def choices(self) -> tuple[int, ...]:
        """The 0/1 features in order, as the widths of runs that hold at most one 1. A step is its own run."""
        runs: list[int] = []
        for column in self.columns:
            flags = len(column.ranges())
            runs += [flags] if column.kind == "category" else [1] * flags
        return tuple(runs)

    def mostly_unknown(self, table: pd.DataFrame) -> list[str]:
        """The columns for which `transform` would refuse the table."""
        unknown = self._encode(table).unknown
        return [c.name for c in self.columns if _is_mostly(c, unknown.get(c.name, 0), len(table))]

    def transform(self, features: Any) -> Encoded:
        """Columns are matched by name, and extra ones are ignored."""
        table = named(as_frame(features, "X"), "column")
        names = [column.name for column in self.columns]
        table = with_names(table, names)
        present = set(table.columns.tolist())
        if missing := [name for name in names if name not in present]:
            raise FairvizError(
                f"The table lacks {listed(missing)}, which the model needs. It has {listed(table.columns)}."
            )
        encoded = self._encode(table)
        for column in self.columns:
            if column.name in encoded.unknown:
                _refuse_mostly_unknown(column, encoded.unknown[column.name], len(table))
        return encoded

    def _encode(self, table: pd.DataFrame) -> Encoded:
        codes = np.empty((len(table), len(self.columns)), dtype=np.int16)
        unknown_counts = np.zeros(len(self.columns), dtype=np.int64)
        numeric: dict[int, NumberColumn] = {}
        # One row is read in one call, because pandas takes far longer to select and code each column.
        row = (
            dict(zip(table.columns.tolist(), table.to_numpy(object)[0], strict=True))
            if len(table) == 1
            else {}
        )
        for index, column in enumerate(self.columns):
            if column.kind != "category":
                numeric[index] = column
            elif isinstance(cell := row.get(column.name), str | int) and str(cell) in column.categories:
                codes[0, index] = column.categories.index(str(cell))
            else:
                codes[:, index], unknown_counts[index] = column.encode(table[column.name])
        numbers = np.empty((len(table), len(numeric)), dtype=np.float32)
        block_width = max(1, _NUMBER_BLOCK_CELLS // max(len(table), 1))
        for start in range(0, len(numeric), block_width):
            block = slice(start, start + block_width)
            indices, columns = list(numeric)[block], list(numeric.values())[block]
            block_codes, scaled, unknown_counts[indices] = encode_numbers(
                columns, table[[c.name for c in columns]]
            )
            codes[:, indices], numbers[:, block] = block_codes.T, scaled.T
        unknown = {self.columns[i].name: int(unknown_counts[i]) for i in np.flatnonzero(unknown_counts)}
        ranges = [(place, *ends) for place, column in enumerate(self.columns) for ends in column.ranges()]
        source, low, high = np.array(ranges, dtype=np.int64).reshape(-1, 3).T.copy()
        return Encoded(codes, numbers, source, low, high, unknown)


def _is_mostly(column: CategoryColumn | NumberColumn, unknown: int, rows: int) -> bool:
    return unknown >= MIN_UNKNOWN_TO_REFUSE and unknown / rows > 0.5 + column.expected_unknown


def _refuse_mostly_unknown(column: CategoryColumn | NumberColumn, unknown: int, rows: int) -> None:
    if not _is_mostly(column, unknown, rows):
        return
    if isinstance(column, CategoryColumn):
        expected = f"values such as {listed([*column.categories, *column.pooled][:5])}"
    else:
        expected = "dates such as 2020-12-31" if column.kind == "date" else "numbers"
    raise FairvizError(
        f'In column "{column.name}", {unknown:,} of {rows:,} values are blank or unknown to the model. '
        f"It was trained on {expected}. Check that the column is written the same way."
    )
