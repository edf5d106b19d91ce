"""A task picker whose task is the address's `task`: a built-in data set's name, or a recipe as JSON."""

import json
import uuid

import streamlit as st
from pydantic import Field

from fairviz import classroom
from fairviz.data.catalog import DATASETS, STATES, load_task
from fairviz.data.checks import checked
from fairviz.data.coding import MAX_CLASSES
from fairviz.data.info import DecisionRule
from fairviz.data.task import Task
from fairviz.data.uploads import UploadRecipe
from fairviz.errors import FairvizError
from fairviz.record import Record
from fairviz.ui.address import read_parameter, write_parameter
from fairviz.ui.services import uploads
from fairviz.ui.task_picker import LINKED_TASK, Recipe, pick_task


class _BuiltinRecipe(Record):
    """The parameters of `load_task`."""

    name: str
    sensitive: tuple[str, ...] = ()
    groups: dict[str, dict[str, str | None]] | None = None
    rule: DecisionRule | None = None
    label: str | None = None
    classes: int | None = Field(default=None, ge=2, le=MAX_CLASSES)
    states: list[str] | None = None
    folder: str | None = None


def select_linked_task(key: str) -> Task | None:
    state = st.session_state
    if linked_recipe := read_parameter("task", lambda texts: _parse_recipe(texts[-1]), None):
        # With a new key, every widget starts from the recipe.
        link_key = f"{key}-{uuid.uuid4().hex}"
        state[LINKED_TASK] = link_key, linked_recipe
        # A link alone must not start a download or read a directory.
        state[f"{link_key}-{linked_recipe.get('name')}-loaded"] = None
    task = pick_task(*state.get(LINKED_TASK, (key, None)))
    if task and task.info.recipe:
        write_parameter("task", _serialize_recipe(task.info.recipe))
    return task


def _serialize_recipe(recipe: Recipe) -> list[str]:
    for index, (name, dataset) in enumerate(DATASETS.items()):
        if recipe == {"name": name, "sensitive": list(dataset.default_attributes)}:
            return [name] if index else []
    return [json.dumps(recipe, separators=(",", ":"), ensure_ascii=False)]


def _parse_recipe(text: str) -> Recipe:
    fields = json.loads(text) if text.startswith("{") else {"name": text}
    if "upload" in fields:
        upload_recipe = checked(UploadRecipe, fields)
        uploads().read(upload_recipe.upload, f'"{upload_recipe.title}"')
        return upload_recipe.model_dump(mode="json", exclude_defaults=True)
    builtin = checked(_BuiltinRecipe, fields)
    recipe, dataset = builtin.model_dump(mode="json", exclude_defaults=True), DATASETS[builtin.name]
    if not dataset.downloaded:
        with classroom.heavy_work():
            load_task(**recipe)
    elif classroom.is_on():
        raise FairvizError(f"{dataset.title} is not available in a classroom.")
    elif {*builtin.sensitive} - {a.name for a in dataset.attributes} or {*(builtin.states or ())} - {*STATES}:
        raise FairvizError(f"{dataset.title} has no such sensitive attribute or state.")
    return recipe
