"""The t-SNE and the leakage probes of a sweep that lacks them: waiting for them, or asking for them."""

from pathlib import Path

import streamlit as st

from fairviz.analysis import ANALYSES
from fairviz.sweeps.runner import missing_analyses
from fairviz.sweeps.sweep import Sweep
from fairviz.ui.explorer import stored_parts
from fairviz.ui.services import jobs, store
from fairviz.ui.text import errors_shown, show_error
from fairviz.views import words


def list_previews(sweep: Sweep) -> list[Path]:
    """The first results of the parts that the sweep's running job has not stored yet."""
    job = jobs().running_for(sweep.id)
    return (
        [path for path in job.list_previews() if not sweep.has_part(path.name.partition(".")[0])]
        if job
        else []
    )


@st.fragment(run_every=0.5)
def await_analyses(sweep: Sweep, parts: list[str], previews: list[Path]) -> None:
    if (stored_parts(sweep), list_previews(sweep)) != (parts, previews) or not jobs().running_for(sweep.id):
        st.rerun()
    st.caption(f":material/progress_activity: Computing the {_missing(sweep)}…", width="content")


def offer_analyses(sweep: Sweep) -> None:
    if not missing_analyses(sweep) or (store().is_own(sweep) and not sweep.has_parameters()):
        return
    if sweep.task.recipe is None:
        st.caption(
            "Call `sweep.analyse()` for the rest.", help=f"It adds the {_missing(sweep)}.", width="content"
        )
        return
    last = next((job for job in jobs().all() if job.sweep_id == sweep.id), None)
    if last and last.error:
        with st.popover("The analysis failed", icon=":material/error:"):
            show_error(last.error)
    copying = "" if store().is_own(sweep) else " This first trains your own copy of the ready-made sweep."
    if st.button(
        "Compute the rest", icon=":material/play_arrow:", help=f"Adds the {_missing(sweep)}.{copying}"
    ):
        with errors_shown():
            jobs().start(sweep.rows(), sweep.spec)
            st.rerun()


def _missing(sweep: Sweep) -> str:
    return words.listed([ANALYSES[name].title for name in missing_analyses(sweep)] or ["last figures"])
