"""The visitor's stored tables and saved tasks: opening and deleting them."""

import streamlit as st

from fairviz.data.reading import Table
from fairviz.data.uploads import SavedTask, StoredTable
from fairviz.data.values import counted
from fairviz.ui.services import uploads
from fairviz.ui.table_picker import choose_table, forget_table
from fairviz.ui.text import errors_shown, plain
from fairviz.views.labels import format_time, get_table_names, get_task_labels

_OPENED = "data-opened"


def opened_task(table: Table) -> SavedTask | None:
    """The saved task whose roles the form starts from: the one that was opened, or the table's newest."""
    # Settled once for each table, so that saving does not reset the form.
    opened = st.session_state.setdefault(_OPENED, {})
    if table.id not in opened:
        own = (task for task in uploads().tasks() if task.recipe.upload == table.id and not table.builtin)
        opened[table.id] = next(own, None)
    return opened[table.id]


def show_stored(key: str) -> None:
    """`key` is that of the page's `pick_table`."""
    tables, tasks = uploads().tables(), uploads().tasks()
    if not tables:
        return
    names, task_labels = get_table_names(tables), get_task_labels(tasks)
    with st.expander("Stored tables and saved tasks", icon=":material/database:"):
        for table in tables:
            with st.container(horizontal=True, vertical_alignment="center"):
                size = f"{counted(table.rows, 'row')}, {counted(table.columns, 'column')}"
                name, added = plain(names[table.id]), plain(format_time(table.added))
                st.markdown(f"**{name}** :gray[{size}, added {added}]", width="stretch")
                with st.popover("Delete the rows", icon=":material/delete:", key=f"ask-{table.id}"):
                    st.write(
                        f"Delete **{name}**, added {added}? Its saved tasks go too. "
                        "Sweeps stay, but cannot show test rows or gain analyses."
                    )
                    st.button(
                        "Delete", f"delete-{table.id}", type="primary", on_click=_delete, args=(key, table)
                    )
            for task in (task for task in tasks if task.recipe.upload == table.id):
                with st.container(horizontal=True, vertical_alignment="center"):
                    st.markdown(f":material/bookmark: {plain(task_labels[task.id])}", width="stretch")
                    task_key = f"{table.id}-{task.id}"
                    st.button("Open", f"open-{task_key}", on_click=_open, args=(key, task))
                    st.button("Remove", f"remove-{task_key}", on_click=_remove, args=(task,))


def _open(key: str, task: SavedTask) -> None:
    choose_table(key, task.recipe.upload)
    st.session_state.setdefault(_OPENED, {})[task.recipe.upload] = task


def _remove(task: SavedTask) -> None:
    with errors_shown():
        uploads().delete_task(task)


def _delete(key: str, table: StoredTable) -> None:
    with errors_shown():
        uploads().delete(table.id)
        forget_table(key, table.id)
        for slot in ("saved-task", "audit-search"):
            st.session_state.pop(slot, None)
