"""A download that is built from the values that the widgets have at the click."""

import uuid
from collections.abc import Callable
from typing import Any

import streamlit as st

from fairviz.ui.page_scripts import call_script


def render_download_button(
    label: str, build_content: Callable[[], bytes], file_name: str, mime_type: str, **options: Any
) -> None:
    """A text field commits when it loses the focus, which is after `st.download_button` got its content.

    This button reruns the page with that text, and the rerun has the browser click a hidden download button.
    """
    clicked = st.button(label, icon=":material/download:", **options)
    with st.container(key="hidden-download"):
        if clicked:
            key = f"download-{uuid.uuid4().hex}"
            st.download_button("Save", build_content(), file_name, mime_type, key, on_click="ignore")
            call_script(["click.js"], "clickWhenMounted", f".st-key-{key} button")
