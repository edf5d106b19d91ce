"""What the Train page shows of a job that is over, and of a finished sweep."""

from typing import NoReturn

import streamlit as st

from fairviz.sweeps.jobs import Job
from fairviz.sweeps.sweep import Sweep
from fairviz.ui.curves import show_curves
from fairviz.ui.job_progress import TRAIN_PAGE
from fairviz.ui.services import store
from fairviz.ui.sweep_bar import get_sweep_labels
from fairviz.ui.text import plain, show_error
from fairviz.views.training import duration, stack_size

EXPLORE_PAGE = "pages/explore.py"


def explore(sweep_id: str) -> NoReturn:
    st.switch_page(EXPLORE_PAGE, query_params={"sweep": sweep_id})


def show_ending(job: Job) -> None:
    """Why a job left no sweep, or one with parts missing."""
    then = "Its sweep is saved, without some analyses." if job.sweep else "Your choices are kept below."
    if job.error:
        show_error(f"{job.title} failed. {job.error} {then}")
    elif job.status().phase == "cancelled":
        st.info(plain(f"{job.title} was cancelled. {then}"), icon=":material/stop_circle:")


def show_finished(sweep: Sweep) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(plain(sweep.name), anchor=False)
        if st.button("Train another", icon=":material/add:"):
            st.switch_page(TRAIN_PAGE, query_params={})
        if st.button("Explore", type="primary", icon=":material/tune:"):
            explore(sweep.id)
    facts, made = [f"{sweep.task.rows:,} rows", stack_size(sweep.spec)], sweep.manifest
    if store().is_own(sweep):  # how long another machine took says nothing about this one
        facts += [f"Trained in {duration(made.training_seconds)} a repeat", f"Device: {made.device}"]
    st.caption(plain(" · ".join(facts)))
    curves = sweep.curves
    show_curves(curves[curves["repeat"] == 0], sweep.weights, sweep.spec.repeats)


def pick_finished() -> None:
    def show_chosen() -> None:
        # Emptied at once, or the choice would be acted on again on the way back to the form.
        chosen, st.session_state["finished-sweep"] = st.session_state["finished-sweep"], None
        if chosen:
            st.query_params.from_dict({"sweep": chosen})

    if names := get_sweep_labels(store().listing()[0]):
        st.selectbox(
            "Curves of a finished sweep",
            names,
            None,
            format_func=names.__getitem__,
            key="finished-sweep",
            on_change=show_chosen,
            placeholder="See the curves of a finished sweep",
            label_visibility="collapsed",
        )
