"""The sweeps that a page needs and the store lacks: offering to train them, and following their jobs."""

from collections.abc import Sequence

import streamlit as st

from fairviz.analysis import ANALYSES
from fairviz.data.values import counted
from fairviz.sweeps.files import check_whole
from fairviz.sweeps.grid import Cell
from fairviz.sweeps.jobs import Job
from fairviz.sweeps.runner import missing_analyses
from fairviz.sweeps.sweep import Sweep
from fairviz.ui.job_progress import job_bar
from fairviz.ui.services import jobs, store
from fairviz.ui.text import errors_shown, plain, show_error
from fairviz.views import words


def gather(cells: Sequence[Cell]) -> list[Sweep]:
    """The cells' sweeps that exist, even if a part is still to come. The rest is offered for training."""
    with st.container():
        cells = [cell for cell in cells if _is_sound(cell)]
    # Jobs first: one that ends in between is then seen as running, and not as never started.
    running = {cell.sweep_id: jobs().running_for(cell.sweep_id) for cell in cells}
    found = {cell.sweep_id: store().find(cell.sweep_id) for cell in cells}
    missing = [cell for cell in cells if not cell.find(store())]
    with st.container():  # always there, so that the results keep their place
        if idle := [cell for cell in missing if not running[cell.sweep_id]]:
            _offer(idle, found)
            running |= {cell.sweep_id: jobs().running_for(cell.sweep_id) for cell in idle}
        if watched := [job for cell in missing if (job := running[cell.sweep_id])]:
            with st.container(border=True, key="card-training"):
                untrained = [job for job in watched if not found[job.sweep_id]]
                _watch(watched, untrained, len(cells) - len(missing), len(cells))
    return list(filter(None, found.values()))


def _is_sound(cell: Cell) -> bool:
    """A damaged sweep is named, and the page goes on with the others."""
    with errors_shown():
        if sweep := store().find(cell.sweep_id):
            check_whole(sweep.folder)
        return True
    return False


def _offer(cells: Sequence[Cell], found: dict[str, Sweep | None]) -> None:
    for cell in cells:
        last = next((job for job in jobs().all() if job.sweep_id == cell.sweep_id), None)
        if last and last.error:
            show_error(f"{last.title} failed. {last.error}")
    untrained = [cell for cell in cells if not found[cell.sweep_id]]
    parts = (missing_analyses(sweep, c.analyses) for c in cells if (sweep := found[c.sweep_id]))
    wants = []
    if untrained:
        titles = list(dict.fromkeys(cell.spec.setup.title for cell in untrained))
        # A sweep from the Train page usually has fewer repeats, and so does not count here.
        how = counted(untrained[0].spec.repeats, "repeat")
        wants.append(
            f"Not trained yet: {counted(len(untrained), 'sweep')} of {words.listed(titles)}, with {how}."
        )
    if lacking := list(dict.fromkeys(ANALYSES[name].title for names in parts for name in names)):
        wants.append(f"Still to add: {words.listed(lacking)}.")
    with st.container(border=True, key="card-missing", horizontal=True, vertical_alignment="center"):
        pressed = st.button("Train what is missing", type="primary", icon=":material/play_arrow:")
        st.markdown(plain(" ".join([*wants, "Training goes on if you leave this page."])), width="stretch")
    if pressed:
        # The jobs before a refusal have started, and `gather` goes on to show them.
        with errors_shown():
            # Under a classroom's job limit, untrained sweeps go before those that only lack an analysis.
            for cell in sorted(cells, key=lambda cell: found[cell.sweep_id] is not None):
                jobs().start(cell.task, cell.spec, analyses=cell.analyses)
            st.rerun()


@st.fragment(run_every=1)
def _watch(watched: Sequence[Job], untrained: Sequence[Job], ready: int, total: int) -> None:
    """Reruns the page whenever a job has its sweep or ends, so that its results appear."""
    if any(job.ended for job in watched) or any(job.sweep for job in untrained):
        st.rerun()
    statuses = [job.status() for job in watched]
    # Analyses report no share of their own, so they count as the second half of a job.
    shares = (s.share / (2 if job.analyses else 1) for job, s in zip(watched, statuses, strict=True))
    analysing = sum(status.phase == "analysing" for status in statuses)
    text = f"**{ready} of {counted(total, 'sweep')} ready**"
    text += f" · {analysing} more trained, with analyses to come" * bool(analysing)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(min((ready + sum(shares)) / total, 1.0), text)
        st.button("Cancel", icon=":material/stop_circle:", on_click=_cancel, args=(watched,))
    # Jobs take the workers in turn, so the first that trains is the one that moves.
    job, status = min(zip(watched, statuses, strict=True), key=lambda pair: pair[1].phase != "training")
    job_bar(job, status, named=True)


def _cancel(watched: Sequence[Job]) -> None:
    for job in watched:
        job.cancel()
