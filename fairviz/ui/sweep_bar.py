"""The row above the explorer: picking a sweep, and its details."""

import streamlit as st

from fairviz import classroom
from fairviz.sweeps.store import Store
from fairviz.sweeps.sweep import Sweep
from fairviz.ui.services import room
from fairviz.ui.text import plain
from fairviz.views.labels import make_labels_distinct
from fairviz.views.links import distinct_names
from fairviz.views.provenance import provenance

# It aims at equalized odds, its gap starts far beyond chance, and its z makes a t-SNE with clusters to see.
_FIRST_SHOWN = "compas-cfair-"
_LAST_SHOWN = "last-sweep"


def remember_sweep(sweep: Sweep) -> None:
    """The navigation bar drops the address's sweep, so Explore and Report open on this one."""
    st.session_state[_LAST_SHOWN] = sweep.id


def current_sweep(sweeps: list[Sweep]) -> Sweep:
    last = st.session_state.get(_LAST_SHOWN)
    candidates = [*(sweep for sweep in sweeps if sweep.id == last), *_find_shared_sweeps(sweeps)]
    return candidates[0] if candidates else default_sweep(sweeps)


def get_sweep_labels(sweeps: list[Sweep]) -> dict[str, str]:
    """Each sweep's label by id. In a classroom, those that the host shares come first and say so."""
    names = distinct_names(sweeps)
    shared_labels = {sweep.id: f"Shared: {names[sweep.id]}" for sweep in _find_shared_sweeps(sweeps)}
    return make_labels_distinct(
        shared_labels | {key: names[key] for key in names if key not in shared_labels}
    )


def _find_shared_sweeps(sweeps: list[Sweep]) -> list[Sweep]:
    """Newest first."""
    directories = set(room().host.shared().values()) if classroom.is_on() else set()
    shared_sweeps = (sweep for sweep in sweeps if sweep.folder in directories)
    return sorted(shared_sweeps, key=lambda sweep: sweep.manifest.created, reverse=True)


def default_sweep(sweeps: list[Sweep]) -> Sweep:
    shipped = {folder.name for folder in Store().ready_made.glob(f"{_FIRST_SHOWN}*")}
    return next((sweep for sweep in sweeps if sweep.id in shipped), sweeps[0])


def pick_sweep(sweeps: list[Sweep], shown: Sweep) -> None:
    remember_sweep(shown)
    names = get_sweep_labels(sweeps)
    # The address decides what is shown. A new key makes the box follow it, and a new name too.
    key = f"sweep-{shown.id}-{names[shown.id]}"
    st.session_state[key] = shown.id
    st.selectbox(
        "Sweep",
        names,
        format_func=names.__getitem__,
        key=key,
        on_change=lambda: st.query_params.from_dict({"sweep": st.session_state[key]}),
        label_visibility="collapsed",
        width=340,
    )


def show_details(sweep: Sweep) -> None:
    with st.popover("Details", icon=":material/info:"):
        st.markdown("  \n".join(f"**{name}.** {plain(text)}" for name, text in provenance(sweep).items()))
        st.page_link(
            "pages/train.py",
            label="Training curves",
            icon=":material/show_chart:",
            query_params={"sweep": sweep.id},
        )
