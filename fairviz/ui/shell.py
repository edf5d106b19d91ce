"""The frame around every page, and its look."""

from collections.abc import Sequence
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairviz import classroom
from fairviz.errors import FairvizError
from fairviz.ui.page_scripts import call_script
from fairviz.ui.text import show_error
from fairviz.views.theme import DARK, LIGHT, Palette

_STATIC = Path(__file__).parent / "static"
_VISIT = "page-visit"


def dress() -> None:
    st.set_page_config(page_title="fairviz", page_icon=str(_STATIC / "icon.svg"), layout="wide")
    st.logo(str(_STATIC / "logo.svg"), size="large")
    colours = "".join(
        f"--fv-{role}: light-dark({light}, {DARK.roles[role]});" for role, light in LIGHT.roles.items()
    )
    # Dialogs lie outside the element on which Streamlit sets its own scheme.
    scheme = st.context.theme.type or "light"
    st.html(f"<style>body {{ color-scheme: {scheme}; {colours} }} {_static('shell.css')}</style>")
    with st.container(key="hidden-theme"):
        st.button("Redraw in the current theme", key="theme-rerun")
        call_script(["click.js", "theme_rerun.js"], "rerunOnThemeChange", scheme)
    if classroom.is_on():
        from fairviz.ui.room import show_room_button  # the server starts without pandas

        show_room_button()


def register_page(url_path: str) -> None:
    previous_path, visit_number = st.session_state.get(_VISIT, (None, 0))
    st.session_state[_VISIT] = url_path, visit_number + (url_path != previous_path)


def get_visit_number() -> int:
    """Increases with every change of page."""
    return st.session_state.get(_VISIT, (None, 0))[1]


def clear_address_on_own_link() -> None:
    """The navigation's link to this page then leads back to its start."""
    script = f'<i id="own-link"></i><script>{_static("own_link.js")}</script>'
    st.html(script, unsafe_allow_javascript=True)


def cards(name: str, widths: Sequence[float]) -> list[DeltaGenerator]:
    """Cards of one height, side by side."""
    return [
        column.container(border=True, height="stretch", key=f"card-{name}-{number}")
        for number, column in enumerate(st.columns(widths))
    ]


def show_uncaught(error: Exception) -> bool:
    """Whether the error was shown. Streamlit has logged it, and shows any other in its own way."""
    if isinstance(error, FairvizError):
        show_error(error)
    elif isinstance(error, MemoryError):
        show_error("The machine ran out of memory. Close other programs, or use a smaller table.")
    elif classroom.is_on():
        show_error(classroom.UNEXPECTED)
    else:
        return False
    return True


def palette() -> Palette:
    """The palette of the theme that this visitor sees."""
    return DARK if st.context.theme.type == "dark" else LIGHT


def _static(name: str) -> str:
    return (_STATIC / name).read_text(encoding="utf-8")
