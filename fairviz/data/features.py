"""Which columns of a table may be features, and in what form."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairviz.data.identifiers import MIN_ROWS_FOR_ID, is_identifier
from fairviz.data.separation import ClassSample
from fairviz.data.text_columns import holds_dates, parse_iso_dates, parse_numeric_text
from fairviz.data.values import code_values, counted, is_date, is_number, to_days, to_numbers
from fairviz.errors import FairvizError

MAX_COLUMNS = 2_000
MIN_ROWS_PER_VALUE = 5
GLANCE_ROWS = 1_000
_LEFT_OUT = " is left out of the features: it "
_ID_REASON = "looks like an ID"
_DATE_REASON = "holds dates, which overstate accuracy on later rows unless the split is by date"


@dataclass(frozen=True, eq=False)
class FeatureSelector:
    """The checks that each feature must pass.

    `roles` maps a description ("the label") to codes that no feature may restate. Columns in `keep` skip the
    checks, and those in `categories` are not parsed as numbers or dates.
    """

    roles: Mapping[str, np.ndarray]
    label_sample: ClassSample
    person_ids: np.ndarray | None
    allows_dates: bool
    keep: Collection[str]
    categories: Collection[str]

    def select_features(self, table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
        """Return the usable columns, and a note for each change."""
        if table.shape[1] > MAX_COLUMNS:
            raise FairvizError(
                f"The table has {table.shape[1]:,} features, and the limit is {MAX_COLUMNS:,}. Drop some."
            )
        columns, notes = {}, []
        for name in table.columns:
            column = table[name]
            if name not in self.categories:
                column, parse_notes = parse_numeric_text(parse_iso_dates(column))
                notes += parse_notes
            # Checked first, because normalizing a million names would take seconds.
            if name not in self.keep and _has_many_categories(column) and is_identifier(column):
                notes.append(left_out(name, _ID_REASON))
                continue
            column = normalize_column(column)
            if is_number(column) and (infinite := np.isinf(to_numbers(column))).any():
                column = column.mask(infinite)
                notes.append(f'"{name}" has {counted(infinite.sum(), "infinite value")}, treated as blank.')
            if name not in self.keep and (reason := self._find_exclusion_reason(column)):
                notes.append(left_out(name, reason))
            else:
                columns[name] = column
        return pd.DataFrame(columns, index=table.index), notes

    def _find_exclusion_reason(self, column: pd.Series) -> str | None:
        numbers, is_categorical = column_numbers(column), isinstance(column.dtype, pd.CategoricalDtype)
        for role, codes in self.roles.items():
            if restates_codes(numbers, codes):
                return f"restates {role}"
        if not self.allows_dates and holds_dates(column):
            return _DATE_REASON
        if is_identifier(column) or (is_categorical and self._identifies_people(column, numbers)):
            return _ID_REASON
        return self.label_sample.find_leakage(numbers, is_categorical=is_categorical)

    def _identifies_people(self, column: pd.Series, numbers: np.ndarray) -> bool:
        """Whether the column is a second key of the people, such as their names."""
        if self.person_ids is None:
            return False
        min_category_count = max(MIN_ROWS_FOR_ID, (self.person_ids.max() + 1) / 2)
        return len(column.cat.categories) >= min_category_count and _settles(
            self.person_ids, np.nan_to_num(numbers, nan=-1)
        )


def left_out(column: str, reason: str) -> str:
    return f'"{column}"{_LEFT_OUT}{reason}.'


def is_left_out_note(note: str) -> bool:
    return _LEFT_OUT in note


def reason_left_out(column: str, note: str) -> str | None:
    """The reason in a note from `left_out`, if it is about this column."""
    opening = left_out(column, "").removesuffix(".")
    return note.removeprefix(opening).removesuffix(".") if note.startswith(opening) else None


def normalize_column(column: pd.Series) -> pd.Series:
    """Numbers, dates, booleans, or a categorical of names, which is small to hold and to send to a worker."""
    if column.dtype.kind == "c":
        raise FairvizError(f'Column "{column.name}" holds complex numbers. Give real numbers or text.')
    if column.dtype.kind in "iufM" or column.dtype == bool:
        return column
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.start_time
    if is_number(column):
        return pd.Series(to_numbers(column), name=column.name)
    if is_date(column):
        return pd.to_datetime(column, utc=True)
    coded = code_values(column)
    return pd.Series(pd.Categorical.from_codes(coded.codes, pd.Index(coded.names)), name=column.name)


def column_numbers(column: pd.Series) -> np.ndarray:
    """A normalized column as float64, with NaN for a blank: equal numbers mean equal cells."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        return np.where(codes < 0, np.nan, codes.astype(np.float64))
    return to_days(column) if is_date(column) else to_numbers(column)


def compute_ranks(column: pd.Series) -> np.ndarray:
    """Codes from 0 in the order of the values, with blanks first."""
    codes = pd.factorize(to_numbers(column), sort=True)[0] if is_number(column) else code_values(column).codes
    return codes + 1


def restates_codes(numbers: np.ndarray, codes: np.ndarray) -> bool:
    """Whether the codes settle the column: a copy, a recoding, a coarser banding or a one-hot column."""
    known = ~np.isnan(numbers)
    if known.sum() * 2 < len(known):
        return False
    if not known.all():
        numbers, codes = numbers[known], codes[known]
    if not (_settles(codes[:GLANCE_ROWS], numbers[:GLANCE_ROWS]) and _settles(codes, numbers)):
        return False
    if numbers.min() == numbers.max():
        return False
    if len(codes) >= MIN_ROWS_PER_VALUE * len(pd.unique(codes)):
        return True
    # Codes that hardly repeat settle any column, so there the two must also rank the rows alike.
    return np.array_equal(pd.factorize(numbers, sort=True)[0], pd.factorize(codes, sort=True)[0])


def _settles(codes: np.ndarray, numbers: np.ndarray) -> bool:
    by_code = np.empty(codes.max() + 1)
    by_code[codes] = numbers
    return np.array_equal(by_code[codes], numbers)


def _has_many_categories(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype) and len(column.cat.categories) > 10 * GLANCE_ROWS
