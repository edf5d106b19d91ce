"""A table that holds an existing model's output, as the Audit page and `fairviz audit` take it."""

from dataclasses import replace
from typing import Any

import pandas as pd

from fairviz.data.catalog import DATASETS
from fairviz.data.info import Grouping
from fairviz.data.roles import Roles, RowFilter
from fairviz.data.table_task import (
    find_column,
    grouped_label,
    matched_roles,
    prepared_table,
)
from fairviz.errors import FairvizError
from fairviz.metrics.decided import Decided, read_rows
from fairviz.metrics.guesses import predicts_classes
from fairviz.metrics.resolution import resolve_decisions
from fairviz.record import Record


class Output(Record):
    """The columns with the model's decisions or scores, and with the rows' weights.

    `positive_decision` is for two decisions in other words than the label's: "declined" for a default.
    """

    prediction: str | None = None
    positive_decision: str | None = None
    score: str | None = None
    cutoff: float | dict[str, float] | None = None
    low_is_positive: bool | None = None
    weights: str | None = None
    frequency_weights: bool = False


# The one built-in data set with a real model. ProPublica counted "medium" and "high", 5 to 10, as flagged.
EXAMPLE = "compas"
EXAMPLE_OUTPUT = Output(score="decile score", cutoff=5, low_is_positive=False)
EXAMPLE_SUBGROUPS = tuple(attribute.name for attribute in DATASETS[EXAMPLE].attributes)


def example_roles(sensitive: tuple[str, ...] = ()) -> Roles:
    """The example's usual roles, with its usual groups for each of the `sensitive` columns."""
    dataset = DATASETS[EXAMPLE]
    sensitive = sensitive or dataset.default_attributes
    groupings = {
        a.name: Grouping(bins=a.bins, merged=a.merging) for a in dataset.attributes if a.name in sensitive
    }
    return Roles(
        label=dataset.label, sensitive=sensitive, positive_harms=dataset.positive_harms, groupings=groupings
    )


def decide_table(frame: pd.DataFrame, roles: Roles, output: Output) -> Decided:
    rows = read_table_rows(frame, roles, output)
    return resolve_decisions(rows, output.cutoff, select_audited_rows(frame, rows))


def select_audited_rows(frame: pd.DataFrame, rows: Decided) -> pd.DataFrame:
    return (frame if len(frame) == len(rows.source) else frame.iloc[rows.source]).reset_index(drop=True)


def read_table_rows(frame: pd.DataFrame, roles: Roles, output: Output) -> Decided:
    """Return the rows before `resolve_decisions`."""
    roles = matched_roles(roles, frame.columns)
    given = {"y_pred": output.prediction, "y_score": output.score, "sample_weight": output.weights}
    names = {role: find_column(name, frame.columns) for role, name in given.items() if name is not None}
    taken = [roles.label, *roles.sensitive, *names.values()]
    if twice := [name for name in names.values() if taken.count(name) > 1]:
        raise FairvizError(f'"{twice[0]}" has two roles. Give each role a column of its own.')
    # A word among the scores must be refused by name, and not become a blank.
    frame, roles, label, source, notes = prepared_table(frame, roles, untouched=names.values())
    grouping = roles.label_grouping
    if (
        "y_pred" in names
        and grouping
        and grouping.bins
        and predicts_classes(frame[roles.label], frame[names["y_pred"]])
    ):
        raise FairvizError(
            f'"{roles.label}" is cut into ranges, but "{names["y_pred"]}" holds its uncut values. '
            "Remove the label's edges, so that each value is a class."
        )
    is_merged = grouping and grouping.merged and not grouping.bins
    if is_merged and "y_pred" in names and output.positive_decision is None:
        frame[names["y_pred"]] = grouped_label(frame[names["y_pred"]], grouping)[0]
    features = frame.drop(
        columns=[roles.label, *roles.sensitive, *roles.drop, *filter(None, [roles.person, roles.date])]
    )
    columns: dict[str, Any] = {role: frame[name] for role, name in names.items()}
    rows = read_rows(
        label,
        sensitive_features=frame[list(roles.sensitive)],
        person=frame[roles.person] if roles.person else None,
        positive_decision=output.positive_decision,
        low_is_positive=output.low_is_positive,
        frequency_weights=output.frequency_weights,
        positive=roles.positive,
        favourable=roles.favourable,
        positive_harms=roles.positive_harms,
        features=features if features.shape[1] else None,
        keep=[name for name in roles.keep if name in features],
        groupings=roles.groupings,
        source=source,
        **columns,
    )
    return replace(rows, notes=(*notes, *rows.notes))


def training_roles(roles: Roles, rows: Decided) -> Roles:
    """The roles for learning on the audited rows, with nothing of the existing model among the features."""
    changes: dict[str, object] = {"drop": (*roles.drop, *rows.withheld), "groupings": rows.groups.groupings}
    if rows.weights is not None:
        # Rows of weight 0 were not audited. Half the least weight is clear of rounding.
        column = rows.inputs["sample_weight"].columns[0]
        audited = RowFilter(column=column, low=float(rows.weights.min()) / 2)
        changes |= {"row_weights": column, "filters": (*roles.filters, audited)}
    return roles.model_copy(update=changes | {"rule": roles.rule or rows.same_share})
