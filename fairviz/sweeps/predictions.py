"""One model's decisions and representation for raw rows, as the tables that users take away."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairviz.data.split import split_rows
from fairviz.data.task import Task
from fairviz.data.values import counted
from fairviz.training.calibration import probabilities
from fairviz.training.decisions import decide
from fairviz.training.fitted import Fitted

PREDICTION = "prediction"
_RENAMED = " (fairviz)"


@dataclass(frozen=True, eq=False)
class Applied:
    """The given rows, in their order and with the model's columns after their own."""

    table: pd.DataFrame
    decisions: np.ndarray  # positions in the task's classes
    notes: list[str]


def apply_model(
    model: Fitted, table: pd.DataFrame, representation: bool = False, echoed: pd.DataFrame | None = None
) -> Applied:
    """`model` is a stack of one. If it reads the group, `table` must hold the sensitive columns too.

    `echoed` holds the same rows as the user wrote them, and takes the table's place in the result.
    """
    x, a = model.encoder.transform(table), model.read_groups(table)
    scores = model.scores(x, a)
    decisions = decide(scores, model.offsets)[0]
    added = outcome_columns(model, decisions, probabilities(scores, model.calibration)[0])
    if representation:
        added |= dict(zip(model.z_names, model.representations(x, a)[-1][0].T, strict=True))
    notes = model.cautions(x)
    taken = {str(name).casefold() for name in table.columns}
    names = {name: _free(name, taken) for name in added}
    notes += [
        f'The table has a column "{name}" already, so the model\'s is called "{new}".'
        for name, new in names.items()
        if new != name
    ]
    columns = pd.DataFrame(added, index=table.index).rename(columns=names)
    return Applied(
        pd.concat([table if echoed is None else echoed.set_axis(table.index), columns], axis="columns"),
        decisions,
        notes,
    )


def representation_table(model: Fitted, table: pd.DataFrame) -> pd.DataFrame:
    """The table's index and z alone: beside the raw columns, z would hide nothing."""
    z = model.representations(table, model.read_groups(table))[-1][0]
    return pd.DataFrame(z, table.index, model.z_names).reset_index()


def tally(model: Fitted, decisions: np.ndarray) -> str:
    counts = np.bincount(decisions, minlength=len(model.task.classes))
    each = ", ".join(f'{count:,} "{name}"' for name, count in zip(model.task.classes, counts, strict=True))
    return (
        f"{model.setup.title} at λ_fair = {model.weights[0]:g} on {counted(len(decisions), 'row')}: {each}."
    )


def outcome_columns(model: Fitted, decisions: np.ndarray, chances: np.ndarray) -> dict[str, np.ndarray]:
    """`chances` is (classes, rows). Of two classes, the positive one's probability says it all."""
    task = model.task
    labels = [task.positive] if len(task.classes) == 2 else range(len(task.classes))
    return {PREDICTION: model.class_values[decisions]} | {
        probability_column(task.classes[label]): chances[label].round(6) for label in labels
    }


def probability_column(name: str) -> str:
    return f"probability of {name}"


def held_out_rows(task: Task, seed: int) -> pd.DataFrame:
    """The test rows of the first repeat, which Explore counts: features, groups and the true label.

    The index is each row's number in the whole table, from 1.
    """
    rows, info = split_rows(task, seed, 0).test, task.info
    groups = pd.DataFrame(list(info.groups), columns=list(info.attributes)).iloc[task.a[rows]]
    label = pd.Series(info.label_values, name=info.label).iloc[task.y[rows]]
    parts = [part.reset_index(drop=True) for part in (task.features.iloc[rows], groups, label)]
    table = pd.concat(parts, axis="columns")
    taken = {name.casefold() for name in table.columns}
    return table.set_axis(pd.Index(task.table_rows[rows] + 1, name=_free("row", taken)))


def _free(name: str, taken: set[str]) -> str:
    while name.casefold() in taken:
        name += _RENAMED
    return name
