"""The sweeps, jobs and tables of whoever is looking: the one user, or a classroom's host or visitor."""

import threading
from functools import cache

import streamlit as st

from fairviz import classroom
from fairviz.data.uploads import Uploads
from fairviz.sweeps.job_list import Jobs
from fairviz.sweeps.room.room import Room
from fairviz.sweeps.store import Store
from fairviz.ui.server.identity import HOST_TOKEN, new_token, token_in

_ONE_ROOM = threading.Lock()


def store() -> Store:
    if not classroom.is_on():
        return _sole_store()
    return room().host if is_host() else room().store(_token())


def jobs() -> Jobs:
    if not classroom.is_on():
        return _sole_jobs()
    return room().host_jobs if is_host() else room().jobs(_token())


def uploads() -> Uploads:
    return store().uploads


def is_host() -> bool:
    return classroom.is_on() and _token() == HOST_TOKEN


def room() -> Room:
    with _ONE_ROOM:
        return _room(classroom.limits)


# Not in Streamlit's cache, which any browser can ask to have cleared.
@cache
def _room(limits: classroom.Limits) -> Room:
    return Room(Store(), limits)


def _token() -> str:
    """A browser that refuses cookies is a new visitor at every refresh."""
    return token_in(st.context.cookies) or st.session_state.setdefault("visitor", new_token())


@st.cache_resource(show_spinner=False)
def _sole_store() -> Store:
    return Store()


@st.cache_resource(show_spinner=False)
def _sole_jobs() -> Jobs:
    return Jobs(_sole_store())
