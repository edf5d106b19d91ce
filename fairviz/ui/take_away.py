"""Explore's Take away: the model at the slider's weight, its output, and the whole sweep."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
import streamlit as st

from fairviz.classroom import heavy_work
from fairviz.data.spreadsheet import csv_bytes
from fairviz.data.values import listed
from fairviz.sweeps.files import check_whole
from fairviz.sweeps.person import read_columns
from fairviz.sweeps.predictions import apply_model, representation_table, tally
from fairviz.sweeps.sweep import Sweep
from fairviz.sweeps.transfer import export_name, sweep_bytes, weight_stem
from fairviz.training.fitted import Fitted
from fairviz.training.model_file import model_bytes
from fairviz.ui.availability import found_test_rows, offer_own_copy
from fairviz.ui.table_picker import forget_table, pick_table
from fairviz.ui.text import errors_shown, plain
from fairviz.views import words

REPORT_PAGE = "pages/report.py"
_PREVIEW_ROWS = 100
_MOST_NAMED = 20
_NEW_ROWS, _MEANT_FOR = "new-rows", "new-rows-meant-for"


def show_take_away(sweep: Sweep, point: int) -> None:
    weight = sweep.weights[point]
    st.markdown(plain(f"{sweep.name}, at {words.weight(weight)}, where the slider stands."))
    if sweep.collapsed[0, point]:
        st.warning(
            "This model has collapsed: it gives nearly everyone the same answer.", icon=":material/warning:"
        )
    if not sweep.has_parameters():
        offer_own_copy(sweep)
    elif sweep.failed[0, point]:
        st.warning("Training diverged at this weight, so it has no model. Move the slider to another.")
    else:
        _offer_model(sweep, weight)
        return
    _offer_sweep(sweep)


def _offer_model(sweep: Sweep, weight: float) -> None:
    model = sweep.fitted_at(weight)
    # Without its state on the server, the first tab would come back whenever a job adds a part.
    titles = ["Downloads", "Decide new rows", "Use it in code"]
    downloads, new_rows, code = st.tabs(titles, key="take-away-tab", on_change="rerun")
    with downloads:
        needs = " It needs each person's group." * model.setup.reads_group
        about = f"One file that decides new rows just as Explore counts them. Opening it runs no code.{needs}"
        _offer("Model", about, export_name(sweep.id, weight), lambda: model_bytes(model), primary=True)
        if (rows := found_test_rows(sweep, "The model still works on new rows.")) is not None:
            _offer_outputs(model, rows, weight_stem(sweep.id, weight))
        _offer_sweep(sweep)
    with new_rows, errors_shown():
        _decide_new_rows(model)
    with code:
        _show_usage(export_name(sweep.id, weight))


def offer_report(sweep: Sweep, weight: float, gap: str | None = None, today: str | None = None) -> None:
    link = {"sweep": sweep.id, "weight": repr(weight)}
    link |= {name: value for name, value in {"gap": gap, "today": today}.items() if value}
    st.page_link(REPORT_PAGE, label="Write a report on it", icon=":material/description:", query_params=link)


def _offer(title: str, about: str, name: str, content: Callable[[], bytes], primary: bool = False) -> None:
    """The file is made on a click."""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.download_button(
            title,
            heavy_work()(content),
            name,
            "text/csv" if name.endswith(".csv") else "application/octet-stream",
            on_click="ignore",
            type="primary" if primary else "secondary",
            icon=":material/download:",
            width=170,
        )
        st.caption(about)


def _offer_outputs(model: Fitted, rows: pd.DataFrame, stem: str) -> None:
    about = f"The {len(rows):,} test rows, each with its group, true label, prediction and probability."
    _offer(
        "Predictions",
        about,
        f"{stem}-predictions.csv",
        lambda: csv_bytes(apply_model(model, rows.reset_index()).table),
    )
    if model.setup.has_representation:
        _offer(
            "Representation",
            "What the model makes of the same rows (z), without their features or group.",
            f"{stem}-representation.csv",
            lambda: csv_bytes(representation_table(model, rows)),
        )


def _offer_sweep(sweep: Sweep) -> None:
    about = "Every weight in one file, to import on another machine. It holds none of the table's rows."
    with errors_shown():
        check_whole(sweep.folder)  # a download that fails cannot say why
        _offer("Whole sweep", about, export_name(sweep.id), lambda: sweep_bytes(sweep.folder))


def _decide_new_rows(model: Fitted) -> None:
    needed = listed(read_columns(model), _MOST_NAMED)
    st.caption(plain(f"The table needs the columns {needed}, in any order. An upload is not stored."))
    data, table_id = st.session_state.get(_MEANT_FOR, (model.task.digest, ""))
    if data != model.task.digest:  # rows for other data would only be refused
        forget_table(_NEW_ROWS, table_id)
        st.session_state[f"{_NEW_ROWS}-table"] = None
    table = pick_table(_NEW_ROWS, as_typed=True)
    st.session_state[_MEANT_FOR] = model.task.digest, table.id if table else ""
    if table is None:
        return
    with_z = model.setup.has_representation and st.checkbox("Add the representation z")
    with heavy_work():
        applied = apply_model(model, table.frame, with_z, echoed=table.typed)
    for note in applied.notes:
        st.warning(plain(note), icon=":material/warning:")
    name = f"{Path(table.name).stem}-predictions.csv"
    about = plain(tally(model, applied.decisions))
    _offer("Decisions", about, name, lambda: csv_bytes(applied.table), primary=True)
    added = applied.table.columns[table.frame.shape[1] :]
    order = [*added, *table.frame.columns]
    first = applied.table.head(_PREVIEW_ROWS)
    st.dataframe(first, column_order=order, hide_index=True, height=210, alt="The first decisions")


def _show_usage(name: str) -> None:
    st.caption("Download the model, then run either of these in its folder.")
    st.code(f'fairviz predict "{name}" new.csv -o decided.csv', "sh", wrap_lines=True)
    lines = ["import fairviz", "", f"model = fairviz.load({name!r})", 'rows = fairviz.read_table("new.csv")']
    st.code("\n".join([*lines, "model.predict(rows)"]), "python", wrap_lines=True)
