"""What leaves the machine of a task's description and of its t-SNE points: nothing about an individual."""

import re
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from fairviz.data.datasets import DATASETS
from fairviz.data.features import is_left_out_note
from fairviz.data.info import Grouping, TaskInfo
from fairviz.data.rare_values import MIN_SHARED_ROWS, RARE_VALUE
from fairviz.data.text_columns import NUMBER_NOTE_INFIX
from fairviz.data.values import MISSING, value_name

_PLACEHOLDER = re.compile(r"\(rare (value|group|class) \d+\)")


def redact_task(task: TaskInfo, *, reads_group: bool = False) -> TaskInfo:
    """Replace rare values by placeholders, and remove quoted cells and local paths. Indices do not change.

    A model that `reads_group` needs the common values of a small intersectional group, so those stay.
    The built-in data sets are public, and keep their names.
    """
    if task.name in DATASETS:
        return task.model_copy(update={"recipe": task.recipe and _redact_recipe(task.recipe, ())})
    sizes = np.array(task.cell_sizes)
    renamed_values = [
        _rename_rare_values(values, sizes.sum(axis=1)) for values in zip(*task.groups, strict=True)
    ]
    groups = [
        tuple(renamed.get(value, value) for value, renamed in zip(group, renamed_values, strict=True))
        for group in task.groups
    ]
    if not reads_group:
        for number, index in enumerate(np.flatnonzero(sizes.sum(axis=1) < MIN_SHARED_ROWS), start=1):
            groups[index] = (f"(rare group {number})",) * len(task.attributes)
    renamed_classes = _rename_rare_classes(task, sizes.sum(axis=0))
    rare_values = {*task.rare_values, *renamed_classes, *(value for each in renamed_values for value in each)}
    groupings = {
        attribute: _redact_grouping(task.groupings.get(attribute, Grouping()), renamed, task.rare_values)
        for attribute, renamed in zip(task.attributes, renamed_values, strict=True)
    }
    notes = (_redact_note(note, rare_values) for note in task.notes)
    return task.model_copy(
        update={
            "groups": tuple(groups),
            "groupings": {name: grouping for name, grouping in groupings.items() if grouping != Grouping()},
            "classes": tuple(renamed_classes.get(name, name) for name in task.classes),
            "class_values": tuple(map(renamed_classes.get, task.classes, task.class_values)),
            "class_bytes": task.class_bytes
            and tuple(
                renamed_classes[name].encode().hex() if name in renamed_classes else own_bytes
                for name, own_bytes in zip(task.classes, task.class_bytes, strict=True)
            ),
            "notes": tuple(filter(None, notes)),
            "rare_values": (),
            "recipe": task.recipe and _redact_recipe(task.recipe, rare_values),
        }
    )


def redact_embedding(embedding: pd.DataFrame, task: TaskInfo) -> pd.DataFrame:
    """Drop the points of tiny (group, label) cells, and number the rest by position, not by row."""
    row_counts = embedding.groupby(["group", "label"])["row"].transform("nunique").to_numpy()
    # The many rows of one person are not many people.
    effects = np.broadcast_to(task.effect, np.shape(task.cell_sizes))[embedding["group"], embedding["label"]]
    is_split_by_person = task.split_by is not None and task.split_by.kind == "person"
    points = embedding[row_counts >= MIN_SHARED_ROWS * (effects if is_split_by_person else 1)]
    points = points.sort_values(["level", "point", "x", "y", "label", "group"])
    return points.assign(row=pd.factorize(points["row"])[0].astype(np.int32)).sort_values(
        ["level", "point", "row"]
    )


def _rename_rare_values(group_values: tuple[str, ...], group_sizes: np.ndarray) -> dict[str, str]:
    """Map each rare value of one attribute to its placeholder."""
    sizes = pd.Series(group_sizes).groupby(list(group_values), sort=False).sum()
    rare_values = [str(value) for value in sizes.index[sizes < MIN_SHARED_ROWS] if value != MISSING]
    if any(map(_PLACEHOLDER.fullmatch, rare_values)):  # redacted already
        return {}
    return {value: f"(rare value {number})" for number, value in enumerate(rare_values, start=1)}


def _rename_rare_classes(task: TaskInfo, class_sizes: np.ndarray) -> dict[str, str]:
    """Two classes always keep their names, and so do numeric codes: a prediction must be readable."""
    is_rare = class_sizes < MIN_SHARED_ROWS
    if (~is_rare).sum() < 2 or not all(isinstance(value, str) for value in task.class_values):
        return {}
    return {
        task.classes[index]: f"(rare class {n})" for n, index in enumerate(np.flatnonzero(is_rare), start=1)
    }


def _redact_grouping(
    grouping: Grouping, renamed: Mapping[str, str], rare_values: Collection[str]
) -> Grouping:
    """If all of the unnamed values were in one group, `RARE_VALUE` sends new rows there."""
    is_rare = {
        value: value in rare_values or value in renamed or target in renamed
        for value, target in grouping.merged.items()
    }
    merged = {value: target for value, target in grouping.merged.items() if not is_rare[value]}
    targets = {
        renamed.get(target, target) for value, target in grouping.merged.items() if target and is_rare[value]
    }
    if len(targets := targets | set(renamed.values())) == 1:
        merged[RARE_VALUE] = targets.pop()
    return Grouping(bins=grouping.bins, merged=merged)


def _redact_note(note: str, rare_values: Collection[str]) -> str | None:
    if is_left_out_note(note):
        return note
    if NUMBER_NOTE_INFIX in note:
        return f"{note.partition(NUMBER_NOTE_INFIX)[0]}{NUMBER_NOTE_INFIX}its words as blank."
    # The label's excluded values are in no class, so their counts are unknown here.
    quotes_cell = note.startswith("The label's ") or any(f'"{value}"' in note for value in rare_values)
    return None if quotes_cell else note


def _redact_recipe(recipe: Mapping[str, Any], rare_values: Collection[str]) -> dict[str, Any]:
    """Remove the local folder, and each role that names a rare value."""

    def names_rare_value(value: Any) -> bool:
        if isinstance(value, Mapping):
            return any(map(names_rare_value, [*value, *value.values()]))
        if isinstance(value, list | tuple):
            return any(map(names_rare_value, value))
        return value is not None and value_name(value) in rare_values

    redacted = {key: value for key, value in recipe.items() if key != "folder"}
    if "roles" in recipe:
        redacted["roles"] = {
            role: value
            for role, value in recipe["roles"].items()
            if role in ("label", "sensitive") or not names_rare_value(value)
        }
    return redacted
