"""The Classroom button beside the navigation: the host's controls, or what a visitor should know."""

import streamlit as st

from fairviz.classroom import MB
from fairviz.data.values import counted
from fairviz.sweeps.room.room import Room
from fairviz.sweeps.room.stores import bytes_in
from fairviz.ui.server.identity import HOST_COOKIE
from fairviz.ui.server.start import visitors_links
from fairviz.ui.services import is_host, room, store
from fairviz.ui.text import errors_shown, plain
from fairviz.views.links import distinct_names


def show_room_button() -> None:
    with st.container(key="classroom", width="content"):
        if st.button("Host" if is_host() else "Classroom", icon=":material/groups:", type="tertiary"):
            (_host if is_host() else _visitor)(room())
    # The host's cookie holds a secret of one server process.
    if HOST_COOKIE in st.context.cookies and not is_host():
        st.warning(
            "fairviz has restarted, so this browser is no longer the host and sees only what a visitor sees. "
            "Your sweeps and tables are kept. To get them back, open the link after “Your own view” in the "
            "terminal where fairviz runs.",
            icon=":material/key_off:",
        )


@st.dialog("You are in a classroom")
def _visitor(room: Room) -> None:
    limits, used = room.limits, bytes_in(store().own.parent)
    st.write(
        "You see the ready-made sweeps, those that the host shares, and your own work. No other visitor can "
        "see yours. It is stored on the host's computer, and this browser's cookie is the only key to it."
    )
    st.caption(
        f"You use {used / MB:,.1f} of your {limits.visitor_bytes / MB:,g} MB. "
        f"A file can have {limits.upload_bytes / MB:g} MB and {limits.rows:,} rows. You can have "
        f"{counted(limits.jobs_a_visitor, 'job')} at a time. Each gets {limits.job_minutes:g} minutes."
    )


@st.dialog("Your classroom")
def _host(room: Room) -> None:
    st.write("Visitors open:")
    st.code("\n".join(visitors_links()), None)
    _pick_shared(room)
    st.caption(
        f"Visitors have {counted(len(room.running()), 'job')} waiting or running, and store "
        f"{room.stored_bytes() / MB:,.0f} of {room.limits.room_bytes / MB:,g} MB."
    )
    with st.expander("Clear the room"):
        st.write("This cancels the visitors' jobs and deletes their sweeps and tables. Yours stay.")
        st.button("Delete the visitors' work for good", on_click=room.clear)


def _pick_shared(room: Room) -> None:
    host = room.host
    names = distinct_names([sweep for sweep in host.listing()[0] if host.is_own(sweep)])

    def change(sweep_id: str, shared: bool) -> None:
        with errors_shown():
            host.share(sweep_id, shared)

    st.markdown("**Share with the class**")
    shared = host.shared()
    st.caption(
        f"Visitors see {counted(len(shared), 'sweep')} of yours. "
        "They get a shared sweep's figures and models, but none of your table's rows."
        if names
        else "Sweeps that you train appear here. Visitors see the ready-made ones anyway."
    )
    for sweep_id, name in names.items():
        key = f"share-{sweep_id}"
        st.session_state[key] = now = sweep_id in shared
        st.checkbox(plain(name), key=key, on_change=change, args=(sweep_id, not now))
