"""The Data page's form, from a table to the button that trains on it."""

from contextlib import suppress
from pathlib import Path

import pandas as pd
import streamlit as st

from fairviz.analysis.screening import screen_columns
from fairviz.data.catalog import builtin_roles, load_task
from fairviz.data.checks import checked
from fairviz.data.filters import filtered_rows
from fairviz.data.reading import Table
from fairviz.data.roles import Roles, RowFilter
from fairviz.data.suggest import suggest_categories, suggest_person
from fairviz.data.task import Task
from fairviz.data.uploads import SavedTask, recipe_task, retitled
from fairviz.errors import FairvizError
from fairviz.sweeps.spec import resolve_spec
from fairviz.ui.choices import kept
from fairviz.ui.data_summary import show_features, show_predictors, show_proxies
from fairviz.ui.job_progress import TRAIN_PAGE
from fairviz.ui.role_fields import Fields, pick_label, pick_sensitive
from fairviz.ui.role_form import pick_details, pick_privileged
from fairviz.ui.services import jobs, uploads
from fairviz.ui.shell import cards
from fairviz.ui.table_picker import remembered
from fairviz.ui.task_picker import prefer_task, show_groups
from fairviz.ui.text import errors_shown, plain
from fairviz.ui.train_form import warm_workers

LONGEST_TITLE = 60


def data_form(table: Table, opened: SavedTask | None) -> Roles | None:
    """Opens with the roles of `opened`, or else with suggestions. Returns them once they make a task."""
    key = f"data-{table.id}-{opened and opened.id}"
    start = remembered("data-start", key, lambda: _start(table, opened))
    st.html(Path(__file__).parent / "static" / "data.css")
    label_card, group_card, feature_card = cards("roles", [0.85, 1.1, 1.05])
    problem = st.container()
    details = st.expander("Features, row filters, decision rule and split", icon=":material/tune:")
    with details:
        rest = pick_details(key, table.frame, start)
    frame = _filtered(table, rest["filters"])
    with label_card:
        st.subheader("1 · What to predict", anchor=False)
        label = pick_label(key, frame, start)
    with group_card:
        st.subheader("2 · Whom to compare", anchor=False)
        groups = pick_sensitive(key, frame, [label["label"]] if label else [], start)
    feature_card.subheader("3 · What the model reads", anchor=False)
    if not (label and groups):
        feature_card.caption("The features appear here once the label and the groups are chosen.")
        return None
    rankings = st.container()
    with problem, errors_shown():
        # The first two cards settle how their own columns are read.
        codes = [name for name in rest["categories"] if name not in (label["label"], *groups["sensitive"])]
        roles = checked(Roles, {**label, **groups, **rest, "categories": codes})
        task = remembered("data-task", (table.id, roles), lambda: recipe_task(table, roles))
        with details:
            if privileged := pick_privileged(key, task.info, start):
                roles = roles.model_copy(update={"privileged": privileged})
                task = remembered("data-privileged", (table.id, roles), lambda: recipe_task(table, roles))
        with group_card:
            show_groups(task.info, notes=False)
        screening = remembered("data-screening", task.info.digest, lambda: screen_columns(task))
        with feature_card:
            show_features(key, task, roles, list(table.frame.columns), screening)
        with rankings:
            for card, show in zip(cards("ranks", [1, 1]), (show_proxies, show_predictors), strict=True):
                with card:
                    show(task, screening)
        with feature_card:
            _actions(key, table, task, opened.recipe.title if opened else task.info.title)
        return roles
    return None


def _filtered(table: Table, filters: list[RowFilter]) -> pd.DataFrame:
    """The rows whose values and counts the cards offer. Making the task reports a filter that is wrong."""
    with suppress(FairvizError):
        if filters:
            return table.frame.iloc[filtered_rows(table.frame, filters)].reset_index(drop=True)
    return table.frame


def _start(table: Table, opened: SavedTask | None) -> Fields:
    if opened:
        return opened.recipe.roles.model_dump(exclude_none=True)
    if table.builtin:
        return builtin_roles(table.builtin).model_dump(exclude_none=True)
    return {"categories": suggest_categories(table.frame), "person": suggest_person(table.frame)}


def _actions(key: str, table: Table, task: Task, title: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        train = st.button("Train", type="primary", icon=":material/play_arrow:", width=160)
        with st.popover("Save for later", icon=":material/bookmark:"):
            title = st.text_input("Name", title[:LONGEST_TITLE], LONGEST_TITLE, **kept(key, "title")).strip()
            save = st.button("Save")
            choose = st.button("Save and choose a method")
    st.caption(
        "Trains the default method at every fairness weight, then opens Explore. "
        "The rows are stored with the dashboard until you delete them below."
    )
    if not (train or save or choose):
        warm_workers()
        return
    # An untouched built-in task stays itself: it needs no copy, and may be trained already.
    builtin = load_task(table.builtin) if table.builtin else None
    if builtin and builtin.info.digest == task.info.digest:
        task = builtin
        prefer_task(task.info.name)
    else:
        task = retitled(task, title or task.info.title)
        uploads().add(table)
        prefer_task(uploads().save_task(task).id)
    if train:
        job = jobs().start(task, resolve_spec(task.info))
        st.session_state["watched-job"] = job.id
        st.switch_page(TRAIN_PAGE, query_params={"job": job.id})
    if choose:
        st.switch_page(TRAIN_PAGE)
    st.success(
        plain(f"Saved. Train, Compare and Robustness now offer “{task.info.title}”."), icon=":material/check:"
    )
