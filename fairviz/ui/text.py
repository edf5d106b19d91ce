"""Showing users' text and errors. Streamlit reads Markdown in labels, captions and alerts alike."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from fairviz.errors import FairvizError
from fairviz.option_names import translate_option_names

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


def plain(text: str) -> str:
    """Markdown that shows `text` as it is. Unescaped, a column named ![x](url) would fetch that URL."""
    return _PUNCTUATION.sub(r"\\\g<0>", text)


def show_error(error: FairvizError | str) -> None:
    st.error(plain(translate_option_names(str(error), "page")), icon=":material/error:")


@contextmanager
def errors_shown() -> Iterator[None]:
    """Show a FairvizError as its message, and go on after the block."""
    try:
        yield
    except FairvizError as error:
        show_error(error)
