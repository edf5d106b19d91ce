"""Choosing a task: the data, its sensitive attributes and their groups, the label and the decision rule."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairviz import classroom
from fairviz.data.catalog import DATASETS, STATES, AttributeValue, attribute_values, load_table, load_task
from fairviz.data.coding import MAX_CLASSES
from fairviz.data.datasets import Attribute, Dataset
from fairviz.data.info import RARE_LABEL_SHARE, TaskInfo
from fairviz.data.recipes import rebuild_task
from fairviz.data.task import Task
from fairviz.data.values import counted, is_number
from fairviz.ui.choices import kept, position, select_by_id
from fairviz.ui.role_fields import pick_merging
from fairviz.ui.services import uploads
from fairviz.ui.shell import palette
from fairviz.ui.table_picker import remembered
from fairviz.ui.text import errors_shown, plain
from fairviz.views import glossary
from fairviz.views.cells import cell_table
from fairviz.views.labels import get_task_labels
from fairviz.views.provenance import describe_outcomes
from fairviz.views.training import small_cell_warning

LINKED_TASK = "linked-task"
_PREFERRED = "preferred-task"
_RULES = {
    "automatic": "Automatic",
    "most-likely": "The most likely class",
    "balanced": "Best balanced accuracy",
    "top": "Flag the top k%",
}

Recipe = Mapping[str, Any]


def pick_task(key: str, start: Recipe | None = None, rule_area: DeltaGenerator | None = None) -> Task | None:
    """The chosen task, or None after saying what is missing or wrong.

    `start` is the recipe of a task to start from. The decision rule is asked for in `rule_area`, if given.
    """
    start = start or {}
    name, recipe = _pick_source(key, start)
    if recipe:
        with errors_shown():
            return _own_task(f"{key}-{name}", recipe, rule_area)
        return None
    dataset, key = DATASETS[name], f"{key}-{name}"
    start = start if start.get("name") == name else {}
    st.caption(plain(f"{dataset.description} {dataset.caveat}"), help=plain(dataset.credit))
    with errors_shown():
        source = _pick_states(key, name, start) if dataset.downloaded else {}
        if source is None:
            return None
        attributes = {attribute.name: attribute for attribute in dataset.attributes}
        chosen = st.pills(
            "Sensitive attributes",
            attributes,
            selection_mode="multi",
            default=start.get("sensitive", list(dataset.default_attributes)),
            format_func=lambda name: plain(attributes[name].title),
            help=glossary.tip("sensitive", "Choose several for intersectional groups."),
            **kept(key, "attributes"),
        )
        if not chosen:
            st.info("Choose at least one sensitive attribute.")
            return None
        with st.expander("Merge values or leave them out"):
            st.caption("Values with the same group name are merged. Type to make up a new name.")
            groups = {a: _pick_groups(key, name, attributes[a], source, start) for a in chosen}
        with st.expander("Label"):
            label = _pick_label(key, dataset, source, start)
        with rule_area or st.expander("Decision rule"):
            rule = pick_rule(key, start)
        changed = {a: merging for a, merging in groups.items() if merging != attributes[a].merging}
        return _task(name, sensitive=chosen, groups=changed, rule=rule, **label, **source)
    return None


def prefer_task(name: str) -> None:
    """Every page's picker next opens on this saved task or built-in data set."""
    st.session_state[_PREFERRED] = name, object()
    st.session_state.pop(LINKED_TASK, None)


def _pick_source(key: str, start: Recipe) -> tuple[str, Recipe | None]:
    """A data set's name, or a name for one of the user's tasks with its recipe."""
    saved = {task.id: task for task in uploads().tasks()}
    titles = get_task_labels(list(saved.values()))
    recipes = {
        name: task.recipe.model_dump(mode="json", exclude_defaults=True) for name, task in saved.items()
    }
    first = start.get("name", next(iter(DATASETS)))
    if "upload" in start:
        first = next((name for name, recipe in recipes.items() if recipe == start), "started")
        recipes[first] = dict(start)
        titles.setdefault(first, start["title"])
    titles |= {
        name: data.title for name, data in DATASETS.items() if not (data.downloaded and classroom.is_on())
    }
    widget, state = kept(key, "dataset"), st.session_state
    if not start and (preferred := state.get(_PREFERRED)) != state.get(f"{key}-{_PREFERRED}"):
        state[f"{key}-{_PREFERRED}"], state[widget["key"]] = preferred, preferred and preferred[0]
    tip = "To add your own table, upload it on the Data page."
    first = first if first in titles else next(iter(DATASETS))
    name = select_by_id("Data set", titles, widget["key"], default=first, help=tip) or first
    return name, recipes.get(name)


def _own_task(key: str, recipe: Recipe, rule_area: DeltaGenerator | None) -> Task:
    with rule_area or st.expander("Decision rule"):
        rule = pick_rule(key, recipe["roles"])
    recipe = {**recipe, "roles": {**recipe["roles"], "rule": rule}}
    # Kept for this visitor alone: a cache that all share would hand one's rows to another.
    stored = uploads().has(recipe["upload"])
    task = remembered("saved-task", (recipe, stored), lambda: rebuild_task(recipe, uploads()))
    info = task.info
    st.caption(
        plain(
            f"Your table. It predicts {info.label} from {counted(task.features.shape[1], 'column')}. "
            f"{describe_outcomes(info)} "
            f"Rows are split {info.split_description}. Change the roles on the Data page."
        )
    )
    return task


def show_groups(task: TaskInfo, *, notes: bool = True) -> None:
    st.caption(plain(f"{task.rows:,} rows in {counted(len(task.groups), 'group')}, by {task.label}."))
    st.html(Path(__file__).parent / "static" / "cells.css")
    if warning := small_cell_warning(task):
        st.warning(plain(warning), icon=":material/warning:")
    st.html(cell_table(task, palette()))
    if notes and task.notes:
        st.caption("  \n".join(map(plain, task.notes)))


def _pick_states(key: str, name: str, start: Recipe) -> Recipe | None:
    """Nothing is downloaded until the user presses the button."""
    states = st.multiselect("States", sorted(STATES), start.get("states"), **kept(key, "states"))
    folder = st.text_input(
        "Folder of Census files",
        start.get("folder", ""),
        placeholder="Optional: read the files from here, with no download",
        **kept(key, "folder"),
    ).strip()
    source = {"states": sorted(states) or None, "folder": folder or None}
    started_with = {"states": start.get("states"), "folder": start.get("folder")} if start else None
    if source == st.session_state.get(f"{key}-loaded", started_with):
        return source
    button = st.empty()
    if not button.button("Read the files" if folder else "Download", disabled=not (states or folder)):
        st.caption("Each state is downloaded once from census.gov, unless you give a folder.")
        return None
    bar = st.progress(0.0)

    def show(text: str, share: float) -> None:
        bar.progress(min(share, 1.0), plain(text))

    try:
        load_table(name, states=sorted(states), folder=folder or None, progress=show)
    finally:
        bar.empty()
    st.session_state[f"{key}-loaded"] = source
    button.empty()
    return source


def _pick_groups(
    key: str, name: str, attribute: Attribute, source: Recipe, start: Recipe
) -> dict[str, str | None]:
    merging = dict(start.get("groups", {}).get(attribute.name, attribute.merging))
    counts = {entry.value: entry.count for entry in _values(name, attribute.name, source)}
    st.markdown(f"**{plain(attribute.title)}**")
    return pick_merging(f"{key}-{attribute.name}", counts, merging, list(attribute.merging.values()))


def _pick_label(key: str, dataset: Dataset, source: Recipe, start: Recipe) -> Recipe:
    columns = _labels(dataset.name, source)
    label = st.selectbox(
        "Column to predict",
        columns,
        position(columns, start.get("label")),
        help="A numeric column is cut into classes of about equal size.",
        **kept(key, "label"),
    )
    if label == dataset.label and not dataset.classes:
        return {}
    usual = start.get("classes", dataset.classes or 3)
    classes = st.number_input("Quantile classes", 2, MAX_CLASSES, usual, **kept(key, "classes"))
    return {"label": label, "classes": classes}


def pick_rule(key: str, start: Recipe) -> Recipe | None:
    rule = start.get("rule") or {}
    kind = st.selectbox(
        "Decision rule",
        _RULES,
        position(_RULES, rule.get("kind")),
        format_func=_RULES.__getitem__,
        help=glossary.tip(
            "decision-rule",
            "A cut-off is the same for everyone, and never fitted on test rows. "
            "Automatic takes the most likely class, or balanced accuracy for a label rarer than "
            f"{RARE_LABEL_SHARE:.0%}.",
        ),
        **kept(key, "rule"),
    )
    if kind != "top":
        return None if kind == "automatic" else {"kind": kind}
    usual = round(100 * (rule.get("share") or 0.2), 6)
    percent = st.number_input("People to flag (%)", 0.01, 99.99, usual, 5.0, "%g", **kept(key, "top"))
    return {"kind": kind, "share": percent / 100}


@st.cache_resource(max_entries=4, ttl=3600, show_spinner="Reading the table")
def _task(name: str, **recipe: Any) -> Task:
    with classroom.heavy_work():
        return load_task(name, **recipe)


@st.cache_resource(max_entries=64, show_spinner=False)
def _values(name: str, attribute: str, source: Recipe) -> list[AttributeValue]:
    return attribute_values(name, attribute, **source)


@st.cache_resource(max_entries=16, show_spinner=False)
def _labels(name: str, source: Recipe) -> list[str]:
    dataset, table = DATASETS[name], load_table(name, **source)
    taken = {dataset.label, *(attribute.name for attribute in dataset.attributes)}
    return [dataset.label, *(name for name in table.columns if name not in taken and is_number(table[name]))]
