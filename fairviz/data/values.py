"""What a cell means: its name, whether it is blank, and its number."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from fairviz.errors import FairvizError

MISSING = "(missing)"
# How Excel shows a date from 1927 to 2091 once its cell has lost the format: days since 1900.
SERIAL_DATE = r"^[1-6]\d{4}(\.\d+)?$"

_SERIAL_OF_1970 = 25_569
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")
_FULL_STOP = re.compile(r"(?<=[^\W\d])\.$")
_NUMBER_TYPES = {"integer", "floating", "mixed-integer-float", "decimal", "timedelta64"}


def value_name(value: object) -> str:
    """The text that identifies a value, so that 1, 1.0 and "1" are one code. Empty for blank text."""
    if isinstance(value, bytes):  # SciPy's ARFF reader gives bytes, with b"?" for a missing value
        value = "" if value == b"?" else value.decode(errors="backslashreplace")
    if isinstance(value, str):
        text = value.strip()
        whole = _WHOLE_NUMBER.fullmatch(text)
        return whole[1] if whole else text
    if isinstance(value, float | np.floating | Decimal) and float(value).is_integer():
        return str(int(value))
    return str(value).removesuffix(" 00:00:00")


def loose_name(name: str) -> str:
    """What is left of a name without letter case, stray spaces, a full stop and the shapes of characters."""
    plain = unicodedata.normalize("NFKC", value_name(name)).replace("’", "'").replace("_", " ")
    return _FULL_STOP.sub("", " ".join(plain.split())).casefold()


def says(name: str, vocabulary: str) -> bool:
    """Whether a name such as "loanDefault" or "is_late" holds one of the words."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    return not set(words).isdisjoint(vocabulary.split())


def match_names(names: Iterable[str], known: Iterable[str]) -> list[str | None]:
    """Each name as it is spelled among `known`, or None. A loose match counts only if it is the only one."""

    def key(name: str) -> str:
        # Spreadsheets drop the zeros before a code.
        return name.lstrip("0") or "0" if name.isdecimal() else loose_name(name)

    exact = dict.fromkeys(known)
    loose: dict[str, str | None] = {}
    for name in exact:
        loose[key(name)] = None if key(name) in loose else name
    return [name if name in exact else loose.get(key(name)) for name in names]


def listed(names: Iterable[object], limit: int = 12) -> str:
    """Quoted names for a message."""
    quoted = [f'"{name}"' for name in names]
    more = f" and {len(quoted) - limit:,} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@dataclass(frozen=True, eq=False)
class Coded:
    """A column as int64 positions into its distinct values. A blank is -1."""

    codes: np.ndarray
    names: tuple[str, ...]
    values: tuple[Any, ...]

    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]

    def spread(self, per_name: Iterable[int], blank: int = -1) -> np.ndarray:
        """One number for each name, looked up for every row."""
        return np.array([*per_name, blank], dtype=np.int64)[self.codes]


def code_values(column: pd.Series) -> Coded:
    """Numbers come in order, then text by the alphabet. An ordered categorical keeps its own order."""
    ordered = isinstance(column.dtype, pd.CategoricalDtype) and bool(column.dtype.ordered)
    try:
        codes, distinct = pd.factorize(column, sort=ordered)
    except TypeError as error:
        raise FairvizError(
            f'Column "{column.name}" holds lists or other containers. Give one number or text in each cell.'
        ) from error
    values = distinct.tolist()
    names = [value_name(value) for value in values]
    own_value = {name: value for name, value in zip(names, values, strict=True) if name}
    kept = list(own_value) if ordered else sorted(own_value, key=lambda name: _rank(own_value[name], name))
    position = {name: place for place, name in enumerate(kept)}
    lookup = np.array([*(position.get(name, -1) for name in names), -1], dtype=np.int64)
    return Coded(lookup[codes], tuple(kept), tuple(own_value[name] for name in kept))


def as_category(column: pd.Series) -> pd.Series:
    """A categorical of names, in which numbers are codes."""
    coded = code_values(column)
    names = pd.Categorical.from_codes(coded.codes, pd.Index(coded.names), ordered=is_number(column))
    return pd.Series(names, index=column.index, name=column.name)


def _rank(value: Any, name: str) -> tuple[bool, Any]:
    return (False, value) if isinstance(value, Real) else (True, name)


def is_number(column: pd.Series) -> bool:
    """Booleans and categoricals are names, whatever they hold."""
    return pd.api.types.infer_dtype(column) in _NUMBER_TYPES


def is_date(column: pd.Series) -> bool:
    return pd.api.types.infer_dtype(column) in {"datetime64", "datetime", "date", "period"}


def to_numbers(column: pd.Series) -> np.ndarray:
    """float64, with NaN for whatever is not a number. A duration is its seconds."""
    if column.dtype.kind == "M":
        return np.full(len(column), np.nan)
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if isinstance(column.dtype, pd.CategoricalDtype):
        return np.append(to_numbers(pd.Series(column.cat.categories)), np.nan)[column.cat.codes]
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
        return column.to_numpy(dtype=np.float64)
    return pd.to_numeric(column, errors="coerce").to_numpy(dtype=np.float64, na_value=np.nan)


def to_days(column: pd.Series) -> np.ndarray:
    """Days since 1970, with NaN for whatever is not a date. Text must be year first: 03/04 is ambiguous."""
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    if column.dtype.kind == "M":
        dates = pd.to_datetime(column, utc=True).dt.tz_localize(None)
        return (dates.to_numpy(dtype="datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "D")
    coded = code_values(column)
    texts = pd.Series(coded.names, dtype=object)
    days = to_days(pd.to_datetime(texts, errors="coerce", utc=True, format="ISO8601"))
    serial = texts.str.match(SERIAL_DATE).to_numpy(dtype=bool)
    return np.append(np.where(serial, to_numbers(texts) - _SERIAL_OF_1970, days), np.nan)[coded.codes]
