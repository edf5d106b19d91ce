"""Explore's buttons that act at the slider's weight, and the dialogs that they open."""

from typing import Any

import streamlit as st

from fairviz.sweeps.sweep import Sweep, weight_position
from fairviz.ui.person import People, show_person
from fairviz.ui.take_away import offer_report, show_take_away
from fairviz.ui.text import errors_shown

ACTIONS = {
    "person": ("One person", "person"),
    "take-away": ("Take away", "download"),
    "present": ("Present", "present_to_all"),
}
_OPEN = "explore-dialog"


def show_actions() -> None:
    """The explorer's script hears these clicks, because only the browser knows the slider's weight."""
    for name, (label, icon) in ACTIONS.items():
        st.button(label, icon=f":material/{icon}:", key=f"action-{name}")


def open_action(sweep: Sweep, action: dict[str, Any] | None, *, fresh: bool) -> None:
    """A dialog stays open when the page reruns, as it does whenever a job adds a part.

    `fresh` says that the explorer has just appeared, so that an old dialog is not brought back.
    """
    if action:
        index = weight_position(sweep.weights, action["weight"])
        st.session_state[_OPEN] = sweep.id, action["name"], index, action.get("gap")
    elif fresh:
        _forget()
    sweep_id, name, point, gap = st.session_state.get(_OPEN, (None, None, 0, None))
    if (sweep_id, name) == (sweep.id, "person"):
        _person(People(sweep, point))
    elif sweep_id == sweep.id:
        _take_away(sweep, point, gap)


def _forget() -> None:
    st.session_state.pop(_OPEN, None)


@st.dialog("One person", width="large", on_dismiss=_forget)
def _person(people: People) -> None:
    with errors_shown():
        show_person(people)


@st.dialog("Take it away", width="medium", on_dismiss=_forget)
def _take_away(sweep: Sweep, point: int, gap: str | None) -> None:
    with errors_shown():
        show_take_away(sweep, point)
        offer_report(sweep, sweep.weights[point], gap)
