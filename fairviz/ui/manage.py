"""Naming, deleting and importing sweeps."""

import streamlit as st

from fairviz.archive import unpack
from fairviz.classroom import heavy_work
from fairviz.sweeps.store import LONGEST_NAME
from fairviz.sweeps.sweep import Sweep
from fairviz.sweeps.transfer import SUFFIX
from fairviz.ui.services import jobs, store
from fairviz.ui.text import errors_shown, plain
from fairviz.views.labels import format_time
from fairviz.views.links import distinct_names

_IMPORT = "Import a sweep"
_OPEN = "manage-dialog"


def manage_sweep(sweep: Sweep) -> None:
    """A dialog stays open when the page reruns, as it does whenever a job adds a part."""
    dialogs = {"Rename": lambda: _rename(sweep), "Delete": lambda: _confirm_deletion(sweep)}
    dialogs = (dialogs if store().is_own(sweep) else {}) | {_IMPORT: _import}
    menu = f"manage-{sweep.id}"
    if menu not in st.session_state:  # the visitor comes from another sweep or page
        _forget()
    if chosen := st.menu_button("Manage", list(dialogs), key=menu):
        st.session_state[_OPEN] = chosen
    if dialog := dialogs.get(st.session_state.get(_OPEN, "")):
        dialog()


def offer_import() -> None:
    if st.button(_IMPORT, icon=":material/upload:"):
        _import()


def show_unreadable(unreadable: dict[str, str]) -> None:
    if unreadable and st.button(f"{len(unreadable)} unreadable", icon=":material/warning:"):
        _list_unreadable(unreadable)


def _forget() -> None:
    st.session_state.pop(_OPEN, None)


def _close() -> None:
    _forget()
    st.rerun()


@st.dialog("Sweeps that do not open")
def _list_unreadable(unreadable: dict[str, str]) -> None:
    for sweep_id, reason in unreadable.items():
        st.markdown(plain(reason))
        if (store().own / sweep_id).is_dir() and st.button(plain(f"Delete {sweep_id} for good")):
            _delete(sweep_id)


@st.dialog(_IMPORT, on_dismiss=_forget)
def _import() -> None:
    uploaded = st.file_uploader(f"An exported sweep ({SUFFIX}). Nothing in it is run.")
    if uploaded is not None:
        with errors_shown(), heavy_work():
            sweep = store().adopt(unpack(uploaded.getvalue(), uploaded.name))
            st.query_params.from_dict({"sweep": sweep.id})
            _close()


@st.dialog("Rename this sweep", on_dismiss=_forget)
def _rename(sweep: Sweep) -> None:
    with st.form("rename", border=False):
        name = st.text_input("Name", sweep.name, max_chars=LONGEST_NAME, placeholder=sweep.default_name)
        if st.form_submit_button("Save", type="primary"):
            with errors_shown():
                store().rename(sweep.id, name)
                _close()


@st.dialog("Delete this sweep?", on_dismiss=_forget)
def _confirm_deletion(sweep: Sweep) -> None:
    name = distinct_names(store().listing()[0]).get(sweep.id, sweep.name)
    subject = plain(f"{name}, trained {format_time(sweep.manifest.created)},")
    st.markdown(f"{subject} and its models will be removed. This cannot be undone.")
    with st.container(horizontal=True):
        confirmed = st.button("Delete for good", type="primary")
        if st.button("Keep it"):
            _close()
    if confirmed:
        _delete(sweep.id)


def _delete(sweep_id: str) -> None:
    with errors_shown():
        if job := jobs().running_for(sweep_id):
            job.cancel()
        store().delete(sweep_id)
        if st.query_params.get("sweep", sweep_id) == sweep_id:
            st.query_params.clear()
        _close()
