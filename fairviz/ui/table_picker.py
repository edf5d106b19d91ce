"""Uploading or picking a table, looking at it, and correcting how it is read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import pandas as pd
import streamlit as st

from fairviz.classroom import heavy_work
from fairviz.data.catalog import DATASETS, builtin_table
from fairviz.data.checks import checked
from fairviz.data.formats.grid import TOP_ROWS
from fairviz.data.reading import ReadOptions, Table, read_file
from fairviz.data.values import counted
from fairviz.errors import FairvizError
from fairviz.ui.choices import select_by_id
from fairviz.ui.services import uploads
from fairviz.ui.text import plain, show_error
from fairviz.views.labels import get_table_labels

PREVIEW_ROWS = 200
PREVIEW_COLUMNS = 100
_FILE = "file"
_SLOTS = "remembered-slots"
_AUTOMATIC = "Automatic"
_CHOICES: dict[str, tuple[str, dict[str, Any]]] = {
    "decimal": ("Decimal mark", {"Point: 1,234.5": ".", "Comma: 1.234,5": ","}),
    "day_first": ("Order of dates", {"Day first: 31/12": True, "Month first: 12/31": False}),
    "delimiter": ("Delimiter", {"Comma": ",", "Semicolon": ";", "Tab": "\t", "Bar": "|", "Space": " "}),
    "encoding": (
        "Encoding",
        {
            "UTF-8": "utf-8-sig",
            "Western": "cp1252",
            "Central European": "cp1250",
            "Cyrillic": "cp1251",
            "Mac": "mac-roman",
            "Japanese": "cp932",
            "Chinese": "gb18030",
        },
    ),
}

Result = TypeVar("Result")


@dataclass(frozen=True)
class _File:
    id: str
    name: str
    content: bytes


def remembered(slot: str, inputs: object, make: Callable[[], Result]) -> Result:
    """The visitor's last result, while `inputs` are the same. Nobody else can reach it."""
    if slot not in st.session_state or st.session_state[slot][0] != inputs:
        st.session_state.pop(slot, None)  # frees the old one first
        st.session_state.setdefault(_SLOTS, set()).add(slot)
        with heavy_work():
            st.session_state[slot] = inputs, make()
    return st.session_state[slot][1]


def pick_table(
    key: str,
    builtin: Sequence[str] = (),
    *,
    open_on_builtin: bool = False,
    as_typed: bool = False,
    shares: str = "",
) -> Table | None:
    """The chosen table, or None after saying what is wrong. An upload is held in memory, and not stored.

    `shares` is the key of another picker that holds the upload for both.
    """
    state, choice_key, holder = st.session_state, f"{key}-table", shares or key
    upload_place, choice_place = st.columns([3, 2])
    upload_place.file_uploader(
        "Upload a CSV, TSV, ARFF, Excel or Parquet file",
        key=_uploader_key(key),
        on_change=_take_upload,
        args=(key, holder),
    )
    file: _File | None = state.get(f"{holder}-file")
    names = {_FILE: f"{file.name} (uploaded)"} if file else {}
    names |= get_table_labels(uploads().tables())
    names |= {name: f"{DATASETS[name].title} (built in)" for name in builtin}
    default = builtin[0] if builtin and open_on_builtin else None
    with choice_place:
        choice = select_by_id(
            "Or pick a table", names, choice_key, default=default, placeholder="Stored and built-in tables"
        )
    if choice is None:
        return None
    if file and choice == _FILE:
        return _read_upload(key, file, as_typed)
    try:
        read = builtin_table if choice in builtin else uploads().read
        table = remembered(f"{key}-read", choice, lambda: read(choice))
    except FairvizError as error:
        show_error(error)
        return None
    with st.expander(_summary(table), icon=":material/table:", key=f"{key}-preview"):
        _preview(table)
    return table


def choose_table(key: str, table: str) -> None:
    """A button's callback: the picker `key` next opens on a stored or built-in table."""
    st.session_state[f"{key}-table"] = table


def hand_over(source: str, target: str) -> None:
    """The picker `target` next opens on the table of the picker `source`."""
    st.session_state[f"{target}-table"] = st.session_state[f"{source}-table"]


def forget_table(key: str, table_id: str) -> None:
    """Drop the file that `pick_table(key)` holds, if it is this table's, and whatever was worked out."""
    file: _File | None = st.session_state.get(f"{key}-file")
    if file and st.session_state.get(f"file-{file.id}-table-id") == table_id:
        _forget(key)
        # A new key is the only way to empty the widget.
        st.session_state[f"{key}-uploader"] = st.session_state.get(f"{key}-uploader", 0) + 1
    for slot in st.session_state.pop(_SLOTS, ()):
        st.session_state.pop(slot, None)


def _uploader_key(key: str) -> str:
    return f"{key}-upload-{st.session_state.get(f'{key}-uploader', 0)}"


def _forget(key: str) -> None:
    for part in ("file", "read"):
        st.session_state.pop(f"{key}-{part}", None)


def _take_upload(key: str, holder: str) -> None:
    """The widget forgets its file on a change of page, so the session keeps it."""
    _forget(key)
    _forget(holder)
    if uploaded := st.session_state[_uploader_key(key)]:
        st.session_state[f"{holder}-file"] = _File(uploaded.file_id, uploaded.name, uploaded.getvalue())
        st.session_state[f"{key}-table"] = _FILE


def _read_upload(key: str, file: _File, as_typed: bool) -> Table | None:
    def read() -> Table | FairvizError:
        try:
            with st.spinner("Reading the file"):
                return read_file(file.content, file.name, checked(ReadOptions, asked), as_typed=as_typed)
        except FairvizError as error:
            return FairvizError(str(error))  # without the traceback, which holds the rows

    # The controls stand beside the preview, so their values are taken from the session.
    prefix, state = f"file-{file.id}", st.session_state
    asked = {name: options.get(state.get(f"{prefix}-{name}", "")) for name, (_, options) in _CHOICES.items()}
    asked |= {name: state.get(f"{prefix}-{name}") for name in ("header_row", "sheet")}
    outcome = remembered(f"{key}-read", (file.id, asked, as_typed), read)
    with st.container(gap="xsmall"):
        if isinstance(outcome, FairvizError):
            show_error(outcome)
            _corrections(prefix, None)
            return None
        state[f"{prefix}-sheets"], state[f"{prefix}-table-id"] = outcome.sheets, outcome.id
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{_summary(outcome)}**", width="content")
            with st.popover("Header row and format", icon=":material/build:", type="tertiary"):
                _corrections(prefix, outcome)
        _preview(outcome)
    return outcome


def _summary(table: Table) -> str:
    rows, columns = table.frame.shape
    return plain(f"{table.name}: {counted(rows, 'row')}, {counted(columns, 'column')}")


def _preview(table: Table) -> None:
    shown = table.frame.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS].copy()
    # A categorical would bring all of the column's values to the browser.
    shown = shown.astype(dict.fromkeys(shown.select_dtypes("category").columns, object))
    for name, moments in shown.select_dtypes("datetime").items():
        if moments.equals(moments.dt.normalize()):
            shown[name] = moments.dt.date
    st.dataframe(shown, height=150, row_height=28, hide_index=True, placeholder="", alt="The first rows")
    if table.notes:
        st.caption("  \n".join(map(plain, table.notes)))


def _corrections(prefix: str, table: Table | None) -> None:
    with st.container(horizontal=True):
        found = table.header_row if table else None
        st.number_input(
            "Header row",
            0,
            TOP_ROWS,
            None,
            placeholder=_AUTOMATIC if found is None else f"{_AUTOMATIC}: {found}",
            help="The row with the columns' names, counted from 1. Enter 0 if there is none.",
            key=f"{prefix}-header_row",
            persist_state="session",
            width=200,
        )
        if len(sheets := st.session_state.get(f"{prefix}-sheets", ())) > 1:
            st.selectbox(
                "Sheet",
                sheets,
                None,
                placeholder="The largest visible",
                key=f"{prefix}-sheet",
                persist_state="session",
                width=200,
            )
        for name, (title, options) in _CHOICES.items():
            st.selectbox(
                title, [_AUTOMATIC, *options], key=f"{prefix}-{name}", persist_state="session", width=200
            )
    if table and table.top:
        st.caption("The first rows, as the file has them:")
        top = pd.DataFrame([dict(enumerate(row[:PREVIEW_COLUMNS])) for row in table.top])
        top.index += 1
        st.dataframe(top.rename(columns=lambda place: str(place + 1)), height=180, placeholder="")
