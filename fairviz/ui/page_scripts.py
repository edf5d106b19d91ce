"""Calling a function of static/ in the browser, from an element that takes no room."""

import json
from pathlib import Path

import streamlit as st

_STATIC = Path(__file__).parent / "static"


def call_script(file_names: list[str], function_name: str, argument: object, nonce: str = "") -> None:
    """The browser repeats the call only when `argument` or `nonce` changes."""
    source = "".join((_STATIC / name).read_text(encoding="utf-8") for name in file_names)
    encoded = json.dumps(argument).replace("<", "\\u003c")
    script = f"<script>{{{source} {function_name}({encoded});}}</script>"
    st.html(f'<i class="fv-script" data-nonce="{nonce}"></i>{script}', unsafe_allow_javascript=True)
