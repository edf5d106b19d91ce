"""How do I get that for this data and this method? The URL holds a job, or a finished sweep."""

import streamlit as st

from fairviz.ui.interrupted import show_interrupted
from fairviz.ui.job_progress import TRAIN_PAGE, job_heading, watch_jobs, watch_training
from fairviz.ui.services import jobs, store
from fairviz.ui.shell import clear_address_on_own_link
from fairviz.ui.text import errors_shown
from fairviz.ui.train_form import train_form
from fairviz.ui.train_outcome import explore, pick_finished, show_ending, show_finished

clear_address_on_own_link()
job = jobs().get(st.query_params.get("job", ""))
if job and not job.sweep and not job.ended:
    st.session_state["watched-job"] = job.id
    with st.container(key="running"):
        job_heading(job)
        watch_training(job)
    st.stop()

# Only a visitor who waited is sent on. Coming back to a finished job shows its curves.
if job and job.sweep and not job.error and st.session_state.pop("watched-job", None) == job.id:
    explore(job.sweep_id)

if sweep_id := job.sweep_id if job and job.sweep else st.query_params.get("sweep"):
    with errors_shown():
        if job:
            show_ending(job)
        show_finished(store().open(sweep_id))
        st.stop()

heading, finished = st.columns([2.2, 0.9], vertical_alignment="center")
heading.title("Train every fairness weight at once", anchor=False)
with st.container():  # always there, so that the form keeps its place
    interrupted = [note.id for note in show_interrupted()]
    if job and not job.sweep:
        show_ending(job)
    elif not job and st.query_params.get("job") not in (None, *interrupted):
        st.info(
            "This job is no longer known. If it finished, its sweep is in Explore. If not, train it again.",
            icon=":material/help:",
        )
    if running := [other for other in jobs().all() if not other.ended]:
        with st.container(border=True, key="card-jobs"):
            watch_jobs(running)

if started := train_form(job):
    if started.found:
        st.toast("Found: this sweep was already trained.", icon=":material/check:")
        explore(started.sweep_id)
    st.session_state["watched-job"] = started.id
    st.switch_page(TRAIN_PAGE, query_params={"job": started.id})
with finished:
    pick_finished()
