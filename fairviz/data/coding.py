"""Lining up what users pass in Python, and coding their labels."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from fairviz.data.values import (
    Coded,
    code_values,
    counted,
    is_number,
    listed,
    loose_name,
    match_names,
    value_name,
)
from fairviz.errors import FairvizError

MAX_CLASSES = 20

_TRUTH = {"true": "1", "false": "0"}


def align(**inputs: Any) -> dict[str, pd.DataFrame]:
    """Each input that is not None as a table, with the same rows in the same order and a RangeIndex.

    pandas objects are matched by index, and anything else by position. A default index beside a permuted one
    is ambiguous, and rejected. Columns that came with a name have a str label; the others their position.
    """
    given = {role: value for role, value in inputs.items() if value is not None}
    frames = {role: as_frame(value, role) for role, value in given.items()}
    if len({len(frame) for frame in frames.values()}) > 1:
        lengths = ", ".join(f"{role} has {counted(len(frame), 'row')}" for role, frame in frames.items())
        raise FairvizError(f"The inputs differ in length: {lengths}. Give one row for each person in all.")

    indexed = [role for role, value in given.items() if _has_index(value)]
    for role in indexed[1:]:
        index, own = frames[indexed[0]].index, frames[role].index
        if own.equals(index):
            continue
        # An array has no index, and a default index may be positional: `pd.Series(predictions)`. Either
        # could follow both row orders.
        ambiguous = len(indexed) < len(given) or _is_default_index(index) or _is_default_index(own)
        if ambiguous or not (own.is_unique and index.is_unique and own.isin(index).all()):
            raise FairvizError(
                f"{indexed[0]} and {role} have different indexes, so their rows cannot be matched safely. "
                "Pass .to_numpy() if they are in the same order, or give them the same index with .reindex()."
            )
        frames[role] = frames[role].reindex(index)
    return {role: frame.reset_index(drop=True) for role, frame in frames.items()}


def _is_default_index(index: pd.Index) -> bool:
    return index.equals(pd.RangeIndex(len(index)))


def _has_index(value: Any) -> bool:
    if isinstance(value, Mapping):
        return any(isinstance(column, pd.Series) for column in value.values())
    return isinstance(value, pd.Series | pd.DataFrame) or _is_series_list(value)


def _is_series_list(value: Any) -> bool:
    return isinstance(value, list | tuple) and len(value) > 0 and isinstance(value[0], pd.Series)


def as_frame(value: Any, role: str) -> pd.DataFrame:
    """A table from a DataFrame, Series, array, dict of columns, list of Series or list of rows."""
    if isinstance(value, Mapping):
        frame = _side_by_side(list(value), list(value.values()), role)
    elif _is_series_list(value):
        frame = _side_by_side([getattr(column, "name", None) for column in value], list(value), role)
    else:
        frame = _table(value, role)
    if frame.empty:
        raise FairvizError(f"{role} is empty: it has {len(frame)} rows and {frame.shape[1]} columns.")

    if frame.columns.inferred_type == "string" and frame.columns.is_unique and not frame.columns.hasnans:
        return frame.copy(deep=False)
    labels = pd.Index([place if label is None else label for place, label in enumerate(frame.columns)])
    if labels.tolist() != list(range(len(labels))):
        labels = pd.Index([str(label) for label in labels])
    if labels.has_duplicates:
        twice = listed(labels[labels.duplicated()].unique())
        raise FairvizError(f"{role} has more than one column named {twice}. Rename or drop the extra ones.")
    return frame.set_axis(labels, axis="columns")


def _table(value: Any, role: str) -> pd.DataFrame:
    if isinstance(value, pd.DataFrame):
        return value
    if hasattr(value, "toarray"):
        raise FairvizError(f"{role} is a sparse matrix, which is not supported. Pass {role}.toarray().")
    if isinstance(value, list | tuple):
        if len({len(row) if isinstance(row, list | tuple | np.ndarray) else -1 for row in value}) > 1:
            raise FairvizError(f"The rows of {role} differ in length. Give the same columns in every row.")
        return pd.DataFrame(list(value))
    if isinstance(value, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return pd.DataFrame(value)
    if hasattr(value, "requires_grad"):  # a torch tensor
        return _table(_convert_tensor(value, role), role)
    array = np.asarray(value)
    if array.ndim not in (1, 2):
        raise FairvizError(
            f"{role} must be a column or a table with one row for each person, "
            f"not a {type(value).__name__} of {array.ndim} dimensions."
        )
    return pd.DataFrame(array, columns=getattr(value, "columns", None))


def _convert_tensor(tensor: Any, role: str) -> np.ndarray:
    try:
        return tensor.numpy(force=True)
    except TypeError as error:
        raise FairvizError(f"{role} is a tensor that NumPy cannot read. Pass a dense float32 one.") from error


def _side_by_side(labels: list[Any], columns: list[Any], role: str) -> pd.DataFrame:
    roles = [f"column {place + 1} of {role}" for place in range(len(columns))]
    frames = align(**dict(zip(roles, columns, strict=True)))
    if not columns or len(frames) < len(columns):
        raise FairvizError(f"{role} lacks its values. Give one value for each person in every column.")
    frame = pd.concat([one_column(frames[name], name) for name in roles], axis="columns")
    index = next((column.index for column in columns if isinstance(column, pd.Series)), frame.index)
    return frame.set_axis(index).set_axis(pd.Index(labels, dtype=object), axis="columns")


def named(frame: pd.DataFrame, stem: str) -> pd.DataFrame:
    """Name the columns that came without a name: "group" for one, "group 1", "group 2" for more."""
    if all(isinstance(label, str) for label in frame.columns.tolist()):
        return frame
    count = frame.shape[1]
    names = [stem] if count == 1 else [f"{stem} {place + 1}" for place in range(count)]
    return frame.set_axis(names, axis="columns")


def with_names(frame: pd.DataFrame, names: Collection[str]) -> pd.DataFrame:
    """The frame with `names` in place of columns that differ from them only in letter case or spaces."""
    labels = frame.columns.tolist()
    present = set(labels)
    if not (lacking := [name for name in names if name not in present]):
        return frame
    spare = [name for name in labels if isinstance(name, str) and name not in names]
    found = zip(match_names(lacking, spare), lacking, strict=True)
    return frame.rename(columns={own: name for own, name in found if own})


def one_column(frame: pd.DataFrame, role: str) -> pd.Series:
    if frame.shape[1] != 1:
        raise FairvizError(f"{role} must be one column, but it has {frame.shape[1]}.")
    return frame.iloc[:, 0]


@dataclass(frozen=True, eq=False)
class Labels(Coded):
    """A label's classes. `values` are the user's own, in a form that JSON can hold."""

    def position(self, value: object, role: str = "positive") -> int:
        """The class that `value` means. Another spelling of it counts if it fits one class only."""
        name = value_name(value)
        if name in self.names:
            return self.names.index(name)
        alike = [place for place, own in enumerate(self.names) if _readings(own) & _readings(name)]
        if len(alike) != 1:
            raise FairvizError(
                f'{role} has "{name}", which is not a value of the label. Use one of {listed(self.names)}.'
            )
        return alike[0]

    def code(self, other: pd.Series, role: str = "y_pred") -> np.ndarray:
        """Another column in these classes, with -1 for a blank."""
        coded = code_values(other)
        return coded.spread(self.position(name, role) for name in coded.names)


def _readings(name: str) -> set[str]:
    """A reader makes numbers of "1,5" or "007" in a column that holds nothing else, and not beside words."""
    found = {_TRUTH.get(name.casefold(), loose_name(name))}
    if re.fullmatch(r"-?\d+([.,]\d+)?", name):
        found.add(value_name(Decimal(name.replace(",", ".")).normalize()))
    return found


def code_people(column: pd.Series) -> np.ndarray:
    """People are numbered as they first appear. A row without one is a person of its own."""
    if column.dtype == object:
        codes = code_values(column).codes
    else:  # the same, without naming a million people one by one
        codes, names = pd.factorize(column)
        blank = np.flatnonzero([] if is_number(column) else names.astype(str).str.strip() == "")
        codes[np.isin(codes, blank)] = -1
    return pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]


def code_labels(y: pd.Series) -> Labels:
    coded = code_values(y)
    if len(coded.names) < 2:
        found = f"only one value, {listed(coded.names)}" if coded.names else "only blanks"
        raise FairvizError(f"The label has {found}. At least two classes are needed.")
    if len(coded.names) > MAX_CLASSES:
        raise FairvizError(
            f"The label has {len(coded.names):,} different values, and the limit is {MAX_CLASSES} classes. "
            "Cut a continuous label into classes, or merge its values."
        )
    values = [value.item() if isinstance(value, np.generic) else value for value in coded.values]
    if any(isinstance(value, float) and np.isinf(value) for value in values):
        raise FairvizError("The label holds infinite values. Replace them with a class or a blank.")
    plain = [
        value if isinstance(value, str | int | float) else name
        for value, name in zip(values, coded.names, strict=True)
    ]
    return Labels(coded.codes, coded.names, tuple(plain))
