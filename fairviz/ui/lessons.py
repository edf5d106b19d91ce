"""The lessons as a Streamlit component."""

from pathlib import Path
from typing import Any

import streamlit as st

from fairviz.sweeps.store import Store
from fairviz.ui.components import show_component
from fairviz.ui.services import store
from fairviz.views.lessons import STATIC, contents_data, lesson_data

LINK = "lesson"


# A lesson reads only what ships with fairviz, so one copy serves every visitor.
@st.cache_resource(show_spinner=False)
def page_data(slug: str, ready_made: Path) -> dict[str, Any]:
    return lesson_data(slug, Store(ready_made, ready_made))


def show_lesson(slug: str) -> None:
    _show(page_data(slug, store().ready_made), f"lesson-{slug}")


def show_contents() -> None:
    _show(contents_data(), "lesson-contents")


def _show(data: dict[str, Any], key: str) -> None:
    def follow() -> None:
        if link := st.session_state[key].get("go"):
            st.query_params.from_dict({LINK: link["slug"]} if link["slug"] else {})

    with st.container(key="lessons"):
        show_component("lessons", data, key, STATIC, on_go_change=follow)
