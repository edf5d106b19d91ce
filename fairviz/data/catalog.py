"""Built-in data sets as tasks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import pandas as pd

from fairviz.data.acs import read_acs
from fairviz.data.arguments import check_argument_types
from fairviz.data.census import STATES, Progress, chosen_states, source_folder
from fairviz.data.datasets import DATASETS, Attribute, Dataset
from fairviz.data.features import left_out
from fairviz.data.groups import attribute_names
from fairviz.data.info import DecisionRule, Grouping
from fairviz.data.reading import Table, table_id
from fairviz.data.roles import Roles
from fairviz.data.task import Task, build_task, parse_decision_rule
from fairviz.data.values import code_values, is_number, listed, value_name
from fairviz.errors import FairvizError

__all__ = [
    "DATASETS",
    "STATES",
    "AttributeValue",
    "attribute_values",
    "builtin_roles",
    "builtin_table",
    "load_table",
    "load_task",
]

FILES = Path(__file__).parent / "files"

Choice = TypeVar("Choice")


@dataclass(frozen=True)
class AttributeValue:
    """A raw value, its rows, and the name that it gets by default (None: its rows are left out)."""

    value: str
    count: int
    default: str | None


def load_table(
    name: str,
    *,
    states: Sequence[str] | None = None,
    folder: str | Path | None = None,
    progress: Progress | None = None,
    use_dictionary: bool = True,
) -> pd.DataFrame:
    """Every row and column of a data set, with the label and the columns that are never features."""
    dataset = _choose(DATASETS, name, "data set")
    if dataset.downloaded:
        return read_acs(name, states, folder, progress or (lambda text, done: None), use_dictionary)
    if states or folder:
        raise FairvizError(
            f"{dataset.title} ships with fairviz: states and folder are for the ACS data sets."
        )
    return pd.read_parquet(FILES / f"{name}.parquet")


def builtin_table(name: str) -> Table:
    """A data set that ships with fairviz, in the form of a file that was read."""
    frame = load_table(name)
    return Table(DATASETS[name].title, frame, table_id(frame), builtin=name)


def builtin_roles(name: str) -> Roles:
    """The roles that make a data set's default task of its table."""
    dataset = DATASETS[name]
    attributes = [_attribute(dataset, key) for key in dataset.default_attributes]
    return Roles(
        label=dataset.label,
        sensitive=dataset.default_attributes,
        positive=code_values(load_table(name)[dataset.label]).names[-1],
        positive_harms=dataset.positive_harms,
        groupings={each.name: Grouping(bins=each.bins, merged=each.merging) for each in attributes},
        drop=dataset.never_features,
    )


def attribute_values(
    name: str, attribute: str, *, states: Sequence[str] | None = None, folder: str | Path | None = None
) -> list[AttributeValue]:
    """What `load_task`'s `groups[attribute]` can merge or leave out. Ages come in bands."""
    chosen = _attribute(_choose(DATASETS, name, "data set"), attribute)
    return _values(load_table(name, states=states, folder=folder), chosen)


def load_task(
    name: str,
    sensitive: Sequence[str] | None = None,
    groups: Mapping[str, Mapping[str, str | None]] | None = None,
    rule: DecisionRule | Mapping[str, object] | None = None,
    *,
    label: str | None = None,
    classes: int | None = None,
    states: Sequence[str] | None = None,
    folder: str | Path | None = None,
    progress: Progress | None = None,
    use_dictionary: bool = True,
) -> Task:
    """A built-in task. `load_task(**task.info.recipe)` rebuilds it.

    `groups[attribute]` replaces that attribute's default merging: it gives a value a new name, or None to
    leave its rows out, and values that it does not list stay as they are. `label` predicts a numeric column
    instead, cut into `classes` quantile classes. `states`, `folder` and `progress` are for the ACS sets,
    whose categories keep their codes without `use_dictionary`.
    """
    check_argument_types(locals())
    dataset = _choose(DATASETS, name, "data set")
    names = [sensitive] if isinstance(sensitive, str) else list(sensitive or dataset.default_attributes)
    attributes = {key: _attribute(dataset, key) for key in names}
    groups = groups or {}
    for key in groups:
        _choose(attributes, key, "chosen attribute")
    rule = None if rule is None else parse_decision_rule(rule)

    table = load_table(name, states=states, folder=folder, progress=progress, use_dictionary=use_dictionary)
    mergings = {key: _checked(table, attributes[key], merging) for key, merging in groups.items()}
    own_label = label in (None, dataset.label)
    label = label or dataset.label
    if not own_label:
        numeric = {key: key for key in table.columns if is_number(table[key]) and key not in attributes}
        _choose(numeric, label, "numeric label")
    if classes is None:
        classes = dataset.classes if own_label else 3

    restating = [column for attribute in attributes.values() for column in attribute.restated_by]
    # The usual label is an outcome, not something known beforehand, so it is no feature of another label.
    withheld = [dataset.label, label, *attributes, *restating, *dataset.never_features]
    harms = dataset.positive_harms if own_label else label in dataset.never_features
    task = build_task(
        table.drop(columns=withheld),
        table[label],
        table[list(attributes)],
        positive_harms=harms,
        rule=rule,
        classes=classes,
        groupings={
            key: Grouping(bins=attribute.bins, merged=mergings.get(key, attribute.merging))
            for key, attribute in attributes.items()
        },
        random_split=True,
        name=name,
        title=dataset.title,
    )
    options = {
        "groups": mergings,
        "rule": rule and rule.model_dump(mode="json"),
        "label": None if own_label else label,
        "classes": classes,
        "states": dataset.downloaded and chosen_states(states, folder),
        "folder": folder and str(source_folder(folder)),
    }
    recipe = {"name": name, "sensitive": list(attributes)} | {k: v for k, v in options.items() if v}
    notes = [left_out(column, "restates the group") for column in restating]
    # Each data set has one table, so its row numbers cannot belong to another.
    changes: dict[str, object] = {"recipe": recipe, "notes": (*task.info.notes, *notes), "row_digest": None}
    if not (own_label or harms):  # nothing says whether more of another column is better for a person
        changes["favourable"] = None
    return replace(task, info=task.info.model_copy(update=changes))


def _choose(choices: Mapping[str, Choice], name: str, kind: str) -> Choice:
    if name not in choices:
        raise FairvizError(f'There is no {kind} "{name}". Choose from {listed(choices)}.')
    return choices[name]


def _attribute(dataset: Dataset, name: str) -> Attribute:
    choices = {attribute.name: attribute for attribute in dataset.attributes}
    return _choose(choices, name, f"{dataset.title} attribute")


def _values(table: pd.DataFrame, attribute: Attribute) -> list[AttributeValue]:
    coded = attribute_names(table[attribute.name], Grouping(bins=attribute.bins))
    return [
        AttributeValue(value, int(count), attribute.merging.get(value, value))
        for value, count in zip(coded.names, coded.counts(), strict=True)
    ]


def _checked(
    table: pd.DataFrame, attribute: Attribute, merging: Mapping[str, str | None]
) -> dict[str, str | None]:
    """The merging without the values that keep their name, so that equal choices give equal digests."""
    values = dict.fromkeys([*(entry.value for entry in _values(table, attribute)), *attribute.merging])
    checked = {}
    for value, target in merging.items():
        _choose(values, value, f"{attribute.name} value")
        checked[value] = None if target is None else value_name(target)
        if checked[value] == "":
            raise FairvizError(f'The new name for "{value}" is empty. Give it a name, or leave it out.')
    return {value: target for value, target in checked.items() if target != value}
