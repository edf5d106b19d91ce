"""The Data page's less common choices: features, filters, split, rule and privileged group."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from fairviz.data.groups import MAX_NUMBER_CODES, attribute_names
from fairviz.data.info import Group, Grouping, TaskInfo, group_name
from fairviz.data.roles import RowFilter
from fairviz.data.values import is_date, is_number, value_name
from fairviz.ui.choices import kept, position
from fairviz.ui.role_fields import MAX_MERGED_VALUES, Fields
from fairviz.ui.task_picker import pick_rule
from fairviz.ui.text import plain

_SPLITS = {"automatic": "Automatic", "random_split": "At random", "person": "By person", "date": "By date"}


def pick_details(key: str, frame: pd.DataFrame, start: Fields) -> Fields:
    """The remaining fields of `Roles`."""
    features, rows, split = st.columns(3, gap="large")
    with features:
        numbers = [name for name in frame.columns if is_number(frame[name])]
        fields: dict[str, Any] = {
            "drop": _columns(key, "drop", "Leave out of the features", frame.columns, start),
            "keep": _columns(key, "keep", "Keep, though it is left out by default", frame.columns, start),
            "categories": _columns(key, "categories", "Numbers that are really categories", numbers, start),
        }
    with rows:
        started = {f.column: f for f in map(RowFilter.model_validate, start.get("filters", ()))}
        names = _columns(key, "filters", "Filter rows by", frame.columns, {"filters": started})
        filters = (
            _pick_filter(f"{key}-filter-{n}", frame[n], started.get(n, RowFilter(column=n))) for n in names
        )
        fields["filters"] = [each for each in filters if each != RowFilter(column=each.column)]
    with split:
        return {**fields, "rule": pick_rule(key, start), **_pick_split(key, frame, start)}


def pick_privileged(key: str, task: TaskInfo, start: Fields) -> Group | None:
    """None leaves it to the task, which has been made without one."""
    given = start.get("privileged", ())
    first = group_name(tuple(map(value_name, given if isinstance(given, tuple) else [given])))
    names = task.group_names
    chosen = st.selectbox(
        "Privileged group",
        names,
        names.index(first) if first in names else None,
        placeholder=f"Most often “{task.classes[task.tracked_class]}”: {names[task.privileged]}",
        help="Robustness changes this group's training labels. No gap depends on it.",
        width=420,
        **kept(key, "privileged", *names),
    )
    return None if chosen is None else task.groups[names.index(chosen)]


def change_columns(key: str, role: str, name: str, chosen: bool) -> None:
    """A button's callback: add a column to "drop" or "keep", or take it off."""
    others = [other for other in st.session_state[f"{key}-{role}"] if other != name]
    st.session_state[f"{key}-{role}"] = others + [name] * chosen


def _columns(key: str, role: str, title: str, options: Sequence[str] | pd.Index, start: Fields) -> list[str]:
    # Buttons change these too, so the first value goes through the session.
    st.session_state.setdefault(f"{key}-{role}", [name for name in start.get(role, ()) if name in options])
    return st.multiselect(title, list(options), placeholder="No columns", **kept(key, role))


def _pick_filter(key: str, column: pd.Series, start: RowFilter) -> RowFilter:
    name = str(column.name)
    if start.values is None and (
        is_date(column)
        or (is_number(column) and (start != RowFilter(column=name) or column.nunique() > MAX_NUMBER_CODES))
    ):
        ends: dict[str, Any] = {}
        for place, end, title in zip(st.columns(2), ("low", "high"), ("from", "to"), strict=True):
            label, first = plain(f"{name} {title}"), getattr(start, end)
            if is_date(column):
                day = place.date_input(label, first, "1700-01-01", "2200-01-01", **kept(key, end))
                ends[end] = day and day.isoformat()
            else:
                first = None if first is None else float(first)
                ends[end] = place.number_input(
                    label, value=first, format="%g", placeholder="Any", **kept(key, end)
                )
        return RowFilter(column=name, **ends)
    first = list(map(str, start.values or ()))
    values = st.multiselect(
        plain(f"Keep the rows where {name} is"),
        list(dict.fromkeys([*attribute_names(column, Grouping()).names[:MAX_MERGED_VALUES], *first])),
        first,
        placeholder="Anything",
        accept_new_options=True,
        **kept(key, "values"),
    )
    return RowFilter(column=name, values=tuple(values) or None)


def _pick_split(key: str, frame: pd.DataFrame, start: Fields) -> Fields:
    kind = st.radio(
        "Split into training, validation and test rows",
        _SPLITS,
        position(_SPLITS, next((kind for kind in _SPLITS if start.get(kind)), None)),
        format_func=_SPLITS.__getitem__,
        horizontal=True,
        help="Automatic splits by person if an identifier repeats, and otherwise at random. "
        "By person keeps each person's rows together, so that nobody is tested who was trained on. "
        "By date trains on the earliest rows and tests on the latest, as real use does.",
        **kept(key, "split"),
    )
    if kind in ("automatic", "random_split"):
        return {"random_split": kind == "random_split"}
    dates = [name for name in frame.columns if is_date(frame[name])]
    options = (
        list(frame.columns)
        if kind == "person"
        else [*dates, *(n for n in frame.columns if is_number(frame[n]))]
    )
    first = start.get(kind) or (dates[0] if dates and kind == "date" else None)
    index = options.index(first) if first in options else None
    return {kind: st.selectbox(f"{kind.title()} column", options, index, **kept(key, kind))}
