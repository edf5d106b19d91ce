"""First guesses at the roles of a table's columns, from their names and values. The user confirms them."""

from collections.abc import Collection

import pandas as pd

from fairviz.data.groups import MAX_NUMBER_CODES
from fairviz.data.identifiers import CATEGORY_WORDS, find_person_column, is_id_name
from fairviz.data.outcomes import HARMS, HELPS
from fairviz.data.outputs import is_output_name
from fairviz.data.values import is_date, is_number, says

# In the order in which they are offered.
_SENSITIVE = (
    "sex gender",
    "race ethnicity ethnic",
    "age",
    "disability disabled religion nationality marital",
)
_LABEL = "y label target outcome class result actual truth"
_MODEL_OUTPUT = "pred predicted prediction flagged"


def _is_sensitive(name: str) -> bool:
    return says(name, " ".join(_SENSITIVE))


def suggest_label(frame: pd.DataFrame) -> str:
    """A column named like an outcome, best with two values. Failing that, the last one that could be."""

    def merit(place: int) -> tuple[bool, ...]:
        name, column = frame.columns[place], frame.iloc[:, place]
        distinct = column.nunique()
        usable = distinct > 1 and (is_number(column) or distinct <= MAX_NUMBER_CODES) and not is_date(column)
        other_role = is_id_name(name) or _is_sensitive(name) or says(name, _MODEL_OUTPUT)
        other_role = other_role or (is_output_name(name) and distinct > 2)
        named, last = says(name, f"{_LABEL} {HELPS} {HARMS}"), place == frame.shape[1] - 1
        return usable, not other_role, named and distinct == 2, last, named, distinct == 2

    return frame.columns[max(reversed(range(frame.shape[1])), key=merit)]


def suggest_sensitive(frame: pd.DataFrame, taken: Collection[str] = ()) -> list[str]:
    """The columns that are named like a protected attribute, the most usual first. There may be none."""
    named = [name for words in _SENSITIVE for name in frame.columns if says(name, words)]
    return [name for name in dict.fromkeys(named) if name not in taken and frame[name].nunique() > 1]


def suggest_categories(frame: pd.DataFrame) -> list[str]:
    """Columns of whole numbers that are named like codes."""
    named = (
        name for name in frame.columns if says(name, f"{CATEGORY_WORDS} race ethnicity religion marital")
    )
    return [
        name
        for name in named
        if is_number(frame[name]) and (frame[name].dropna() % 1 == 0).all() and frame[name].nunique() > 2
    ]


def suggest_person(frame: pd.DataFrame, taken: Collection[str] = ()) -> str | None:
    """A person's ID that repeats: without it, one person could be in both the training and the test rows."""
    return find_person_column(frame, excluded_columns=taken)
