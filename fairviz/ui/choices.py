"""Widgets that remember, and pickers that are keyed by id."""

from collections.abc import Iterable, Mapping
from typing import Any

import streamlit as st

from fairviz.views.labels import Id, make_labels_distinct


def kept(*key: object) -> dict[str, Any]:
    """A widget's arguments for keeping its value while it is hidden or the visitor is on another page.

    The key must name everything that the widget's options or first value depend on.
    """
    return {"key": "-".join(map(str, key)), "persist_state": "session"}


def position(options: Iterable[Any], value: Any) -> int:
    """Where `value` is among a widget's options, or else 0."""
    return next((place for place, option in enumerate(options) if option == value), 0)


def label_options(labels: Mapping[Id, str]) -> dict[str, Any]:
    """A picker's arguments for options that are the keys of `labels`, each with a label of its own."""
    distinct = make_labels_distinct(labels)
    return {"options": list(distinct), "format_func": distinct.__getitem__}


def select_by_id(
    title: str, labels: Mapping[Id, str], *key: object, default: Id | None = None, **options: Any
) -> Id | None:
    """A kept select box whose selection survives a change of labels. If its id is gone, it is `default`."""
    arguments, state = kept(*key) | label_options(labels), st.session_state
    widget_key, labels_key = arguments["key"], f"{arguments['key']}-labels"
    selected_id = state.get(widget_key) if state.get(widget_key) in labels else default
    # The browser holds the selection as a label, and is sent the new one only after an assignment.
    if selected_id != state.get(widget_key) or state.get(labels_key) != labels:
        state[widget_key], state[labels_key] = selected_id, dict(labels)
    return st.selectbox(title, index=None if default is None else 0, **arguments, **options)
