"""Jobs on a page: one in full with its curves, or several as a list of bars."""

from collections.abc import Sequence

import streamlit as st

from fairviz.sweeps.jobs import Job, Status
from fairviz.ui.curves import show_curves
from fairviz.ui.services import jobs
from fairviz.ui.text import plain
from fairviz.views.training import activity, describe_pace, stack_size

TRAIN_PAGE = "pages/train.py"


def job_bar(job: Job, status: Status, *, named: bool = False) -> None:
    doing = activity(job, status, len(jobs().ahead_of(job)))
    first, *rest = [job.title] * named + [doing, f"{status.share:.0%}", job.device, *describe_pace(status)]
    text = " · ".join([f"**{plain(first)}**", *map(plain, filter(None, rest))])
    st.progress(min(status.share, 1.0), text)


def job_heading(job: Job) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(plain(job.title), anchor=False)
        if not job.ended:
            st.button("Cancel", icon=":material/stop_circle:", on_click=job.cancel)
    st.caption(plain(f"{job.task.rows:,} rows · {stack_size(job.spec)}"))


@st.fragment(run_every=0.5)
def watch_training(job: Job) -> None:
    """Reruns the page once the job has its sweep or has ended."""
    status = job.status()
    if status.phase not in ("waiting", "training"):
        st.rerun()
    job_bar(job, status)
    if len(curves := status.followed):
        show_curves(curves, job.spec.weights, job.spec.repeats)
    else:
        st.caption("Curves appear with the first steps. The job goes on if you leave this page or close it.")


@st.fragment(run_every=1)
def watch_jobs(watched: Sequence[Job]) -> None:
    """A bar for each running job. Reruns the page whenever one of them ends, so pass only running jobs."""
    if any(job.ended for job in watched):
        st.rerun()
    for job in watched:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            job_bar(job, job.status(), named=True)
            st.page_link(
                TRAIN_PAGE, label="Curves", icon=":material/show_chart:", query_params={"job": job.id}
            )
            st.button("Cancel", key=f"cancel-{job.id}", on_click=job.cancel)
