"""Explore's One person: pick a test row or type one in, edit it, and follow it along the slider."""

from datetime import date, datetime
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from fairviz.classroom import heavy_work
from fairviz.data.columns import CategoryColumn, NumberColumn
from fairviz.data.values import value_name
from fairviz.sweeps.person import (
    Values,
    follow_person,
    held_out_person,
    read_columns,
    typical_person,
)
from fairviz.sweeps.sweep import Sweep
from fairviz.training.fitted import Fitted, unknown_note
from fairviz.ui.availability import found_test_rows, offer_own_copy
from fairviz.ui.choices import label_options
from fairviz.ui.components import show_figure
from fairviz.ui.shell import palette
from fairviz.ui.text import errors_shown, plain
from fairviz.views import words
from fairviz.views.person import course_figure, course_rows, course_sentence, standing

_SOURCES = ("A test row", "Type one in")
_MOST_FIELDS = 30
_FORM_HEIGHT = 440
_EARLIEST, _LATEST = date(1700, 1, 1), date(2200, 1, 1)


class People:
    """A sweep's models and test rows, read once for as long as one visitor's dialog is open."""

    def __init__(self, sweep: Sweep, point: int) -> None:
        self.sweep, self.point = sweep, point

    @cached_property
    def model(self) -> Fitted:
        return self.sweep.fitted()

    @cached_property
    @heavy_work()
    def changed(self) -> np.ndarray:
        """The test rows, from 1, whose decision at the slider's weight is not the baseline's."""
        model, rows = self.model, self.sweep.test_rows()
        x, a = model.encoder.transform(rows), model.read_groups(rows)
        before, now = (model.select(p).decisions(x, a)[0] for p in (int(model.failed.argmin()), self.point))
        return np.flatnonzero((before != now) & ~model.failed[self.point]) + 1


def show_person(people: People) -> None:
    if not people.sweep.has_parameters():
        offer_own_copy(people.sweep)
        return
    form, result = st.columns([5, 6], gap="large")
    with errors_shown():
        with form:
            start, key = _pick(people)
            values = _edit(people.model, start, key)
        with result:
            _show_course(people, start if values != start else None, values)


def _pick(people: People) -> tuple[Values, str]:
    """The person to start from, and a key that makes the form follow that choice."""
    sweep, task = people.sweep, people.sweep.task
    picker = st.container()
    rows = found_test_rows(sweep, "You can still type a person in.")
    source = _SOURCES[1]
    if rows is not None:
        source = picker.radio("Person", _SOURCES, horizontal=True, label_visibility="collapsed")
    if rows is None or source == _SOURCES[1]:
        st.caption("Each value starts as the median or the most common one in training.")
        return typical_person(people.model), f"person-{sweep.id}-typed"

    key, changed = f"person-{sweep.id}-row", people.changed

    def skip_ahead() -> None:
        later = np.searchsorted(changed, st.session_state[key], side="right")
        st.session_state[key] = int(changed[later % len(changed)])

    with st.container(horizontal=True, vertical_alignment="bottom"):
        number = st.number_input(f"Test row, of {len(rows):,}", 1, len(rows), key=key, width=170)
        st.button(
            "Next whose decision changes",
            icon=":material/skip_next:",
            disabled=not len(changed),
            on_click=skip_ahead,
            help=f"{len(changed):,} of {len(rows):,} test rows get another decision at "
            f"{words.weight(sweep.weights[people.point])} than at the baseline.",
        )
    person = held_out_person(rows, number)
    group = " · ".join(str(person[attribute]) for attribute in task.attributes)
    label = words.quoted(value_name(person[task.label]))
    st.caption(plain(f"Row {rows.index[number - 1]:,} of the table · {group} · true label {label}"))
    return person, f"{key}-{number}"


def _edit(model: Fitted, start: Values, key: str) -> Values:
    names = read_columns(model)
    if len(names) > _MOST_FIELDS:
        names = st.multiselect(
            "Columns to edit", names, names[:_MOST_FIELDS], max_selections=2 * _MOST_FIELDS
        )
    columns = {column.name: column for column in model.encoder.columns}
    values = dict(start)
    with st.container(height=_FORM_HEIGHT if len(names) > 12 else "content", border=False):
        for first in range(0, len(names), 2):  # row by row, so that Tab goes in reading order
            for cell, name in zip(st.columns(2), names[first : first + 2], strict=False):
                with cell:
                    own = f"{key}-{name}"
                    if name in columns:
                        values[name] = _feature(columns[name], start[name], own)
                    else:
                        place = model.task.attributes.index(name)
                        choices = [group[place] for group in model.task.groups]
                        values[name] = _choice(name, choices, start[name], own)
    return values


def _feature(column: CategoryColumn | NumberColumn, value: Any, key: str) -> Any:
    """The very value that came in, unless the user changed it."""
    if isinstance(column, CategoryColumn):
        choices = [*column.categories, *column.pooled, *[None] * column.has_blanks]
        return _choice(column.name, choices, value, key)
    if column.kind == "date":
        day = value.date() if isinstance(value, datetime) else value
        limits = min(_EARLIEST, day or _EARLIEST), max(_LATEST, day or _LATEST)
        picked = st.date_input(plain(column.name), day, *limits, key=key, format="YYYY-MM-DD")
        return value if picked == day else picked
    number = value.total_seconds() if isinstance(value, pd.Timedelta) else value and float(value)
    step = 10.0 ** min(0, np.floor(np.log10(column.scale)) - (not column.median.is_integer()))
    shown = None if number is None else float(number)
    typed = st.number_input(
        plain(column.name), value=shown, step=float(step), format="%.10g", key=key, placeholder="(blank)"
    )
    return value if typed == shown else typed


def _choice(name: str, choices: list[Any], value: Any, key: str) -> Any:
    shown = "" if value is None else value_name(value)
    options = sorted({shown, *(choice or "" for choice in choices)})
    labels = {text: text or "(blank)" for text in options}
    picked = st.selectbox(plain(name), index=options.index(shown), key=key, **label_options(labels))
    return value if picked == shown else picked or None


def _show_course(people: People, unedited: Values | None, values: Values) -> None:
    model, point, collapsed = people.model, people.point, people.sweep.collapsed[0]
    course = follow_person(model, values)
    before = unedited and follow_person(model, unedited)
    with st.container(key="person-outcome", gap="xsmall"):
        figures = standing(course, point)
        for place, (title, value) in zip(st.columns(len(figures)), figures.items(), strict=True):
            place.metric(plain(title), plain(value))
        st.markdown(plain(course_sentence(course)))
    if course.unknown:
        st.warning(plain(unknown_note(course.unknown)), icon=":material/help:")
    plot, table = st.tabs(["Plot", "Table"], key="person-tab", on_change="rerun")
    figure = course_figure(course, before or None, point, collapsed, palette())
    with plot:
        show_figure(figure, "Plot: this person at each fairness weight", "person-plot")
    header, *rows = ([plain(cell) for cell in row] for row in course_rows(course, collapsed))
    table.table(pd.DataFrame(rows, columns=header).set_index(header[0]))
    reads = "reads the group" if model.setup.reads_group else "is not told the group"
    st.caption(f"This model {reads}. An edit shows what the model does, not what would happen to the person.")
