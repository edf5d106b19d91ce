"""Type checks for the arguments of the Python API, whose parameter names mean the same everywhere."""

import os
import reprlib
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from fairviz.errors import FairvizError


def _is_collection_of(value: Any, item_type: type) -> bool:
    is_collection = (
        isinstance(value, Iterable) and not isinstance(value, str | bytes) and getattr(value, "ndim", 1) == 1
    )
    # An iterator is not checked, which would exhaust it.
    return is_collection and (iter(value) is value or all(isinstance(item, item_type) for item in value))


def _is_names(value: Any) -> bool:
    return isinstance(value, str) or _is_collection_of(value, str)


_Check = tuple[str, Callable[[Any], bool]]
_TEXT: _Check = "a string", lambda value: isinstance(value, str)
_FLAG: _Check = (
    "True or False",
    lambda value: isinstance(value, bool | np.bool_) or (type(value) is int and value in (0, 1)),
)
_NAMES: _Check = "a name or a list of names", _is_names
_NUMBERS: _Check = "a list of numbers", lambda value: _is_collection_of(value, Real)
_MAPPING: _Check = "a dict", lambda value: isinstance(value, Mapping | pd.Series)
_CHECKS: dict[str, _Check] = {
    **dict.fromkeys(["criterion", "device", "gap", "label", "method", "name", "notes", "preset"], _TEXT),
    **dict.fromkeys(["sweep_id", "title", "today"], _TEXT),
    **dict.fromkeys(["frequency_weights", "low_is_positive", "random_split", "representation"], _FLAG),
    **dict.fromkeys(["by", "sensitive"], _NAMES),
    **dict.fromkeys(["pins", "weights"], _NUMBERS),
    **dict.fromkeys(["groups", "settings", "values"], _MAPPING),
    "fairness_weight": ("a number", lambda value: isinstance(value, Real)),
    "keep": ("a name, a list of names or True", lambda value: isinstance(value, bool) or _is_names(value)),
    "path": ("a string or a Path", lambda value: isinstance(value, str | os.PathLike)),
}
_REQUIRED = ("path", "sweep_id")


def check_argument_types(arguments: Mapping[str, Any]) -> None:
    """Raise FairvizError if the type of one of `arguments`, such as `locals()`, does not fit its name."""
    for name, value in arguments.items():
        if name in _CHECKS and (value is not None or name in _REQUIRED):
            expected, is_valid = _CHECKS[name]
            if not is_valid(value):
                raise FairvizError(f"`{name}` must be {expected}; got {reprlib.repr(value)}.")
