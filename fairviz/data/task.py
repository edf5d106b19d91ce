"""A table with roles given to its columns."""

import hashlib
import json
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from fairviz.data.bins import binned, quantile_bins
from fairviz.data.checks import checked
from fairviz.data.coding import MAX_CLASSES, align, code_labels, code_people, named, one_column
from fairviz.data.features import FeatureSelector, column_numbers, compute_ranks, is_left_out_note, left_out
from fairviz.data.groups import Groups, code_groups, cut_notes, validate_groupings
from fairviz.data.identifiers import could_be_amount, find_person_column
from fairviz.data.info import (
    RARE_LABEL_SHARE,
    SMALL_CELL,
    Bins,
    DecisionRule,
    Grouping,
    SplitColumn,
    TaskInfo,
    group_name,
)
from fairviz.data.name_collisions import find_copies, make_distinct_name
from fairviz.data.outcomes import settle_outcomes
from fairviz.data.rare_values import find_rare_values
from fairviz.data.separation import ClassSample
from fairviz.data.text_columns import NUMBER_NOTE_INFIX, parse_numeric_text
from fairviz.data.values import (
    MISSING,
    code_values,
    counted,
    is_number,
    listed,
    to_days,
    to_numbers,
    value_name,
)
from fairviz.errors import FairvizError


@dataclass(frozen=True, eq=False)
class Task:
    """`y` and `a` are int64 positions into `info.classes` and `info.groups`. `features` holds neither.

    `table_rows` are the rows' positions in the table that the task was made from. With `info.split_by`,
    `split_keys` holds each row's person, or the rank of its date. With `info.weighted_by`, `weights` holds
    each row's weight.
    """

    info: TaskInfo
    features: pd.DataFrame
    y: np.ndarray
    a: np.ndarray
    table_rows: np.ndarray
    split_keys: np.ndarray | None = None
    weights: np.ndarray | None = None

    @property
    def people(self) -> np.ndarray | None:
        return self.split_keys if self.info.split_by and self.info.split_by.kind == "person" else None

    def people_of(self, rows: np.ndarray) -> np.ndarray:
        """A number for each of `rows`, which a person's rows share, as do the copies of a weighted row."""
        return rows if self.people is None else self.people[rows]


def make_task(X: Any, y: Any, sensitive_features: Any, **options: Any) -> Task:
    """`build_task`, with a warning that lists the rows and columns that it excludes."""
    task = build_task(X, y, sensitive_features, **options)
    warn_of_exclusions(task.info)
    return task


def warn_of_exclusions(info: TaskInfo) -> None:
    """Warn the caller's caller of each column, row or cell that was excluded without their request."""
    notes = [
        note
        for note in info.notes
        if is_left_out_note(note) or NUMBER_NOTE_INFIX in note or note.endswith("with a blank label.")
    ]
    if notes:
        advice = ["Name a column in `keep` to use it as a feature."] * any(map(is_left_out_note, notes))
        warnings.warn(" ".join([*notes, *advice]), stacklevel=3)


def build_task(
    X: Any,
    y: Any,
    sensitive_features: Any,
    *,
    positive: Any = None,
    favourable: Any = None,
    positive_harms: bool | None = None,
    privileged: Any = None,
    rule: DecisionRule | None = None,
    classes: int | None = None,
    groupings: Mapping[str, Grouping] | None = None,
    keep: Collection[str] | bool = (),
    drop: Collection[str] = (),
    categories: Collection[str] = (),
    uncut: pd.Series | None = None,
    person: Any = None,
    date: Any = None,
    random_split: bool = False,
    sample_weight: Any = None,
    name: str = "table",
    title: str = "Your table",
) -> Task:
    """Check and code a table. Whatever is left out or changed gets a line in `info.notes`.

    `positive` and `favourable` are values of the label. With `positive_harms` the favourable one is the
    class at the other end. Without either it may stay unknown: see `settle_outcomes`. `privileged` is a
    group: a value, or a tuple with one for each attribute.
    `classes` cuts a numeric label into that many quantile classes.
    `groupings` bins, merges or leaves out an attribute's values.
    `keep` names the columns that stay although they look like an ID, hold dates, restate another role or leak
    the label; True keeps all. `drop` names columns that are no features, and `categories` those whose text is
    not parsed as numbers or dates.
    `uncut` is the label, row for row, before the caller binned or merged it: no feature may restate that.
    `person` or `date` is one more column, which governs the split. Without either, a repeating identifier
    in `X` is the person, unless it is in `keep` or `random_split` is set.
    Each part of the split repeats its rows in proportion to `sample_weight`.
    """
    inputs = {"X": X, "y": y, "sensitive_features": sensitive_features}
    if absent := [role for role, value in inputs.items() if value is None]:
        raise FairvizError(f"{absent[0]} is None. Give one row for each person.")
    if person is not None and date is not None:
        raise FairvizError("Either a person column or a date column can govern the split, not both.")
    given = align(**inputs, person=person, date=date, sample_weight=sample_weight)
    table, label_frame, sensitive = (given[role] for role in inputs)
    table = named(table, "column")
    label = one_column(named(label_frame, "label"), "y")
    sensitive, notes = named(sensitive, "group").copy(deep=False), []
    for attribute in sensitive.columns.difference(list(categories), sort=False):
        sensitive[attribute], parse_notes = parse_numeric_text(sensitive[attribute])
        notes += parse_notes
    copies = find_copies(table, label, sensitive)
    notes += [left_out(column, reason) for column, reason in copies.items()]
    kept_columns = _kept(keep, table.columns)
    table = table.drop(columns=list(copies))
    label = label.rename(make_distinct_name(str(label.name), "label", table.columns))
    new_names = {name: make_distinct_name(name, "group", table.columns) for name in sensitive.columns}
    sensitive = sensitive.rename(columns=new_names)
    groupings = {new_names.get(name, name): each for name, each in validate_groupings(groupings).items()}

    row_count, all_sensitive = len(table), sensitive
    rows, groups, row_notes = _usable_rows(label, sensitive, groupings, numeric=classes is not None)
    notes += row_notes
    if len(rows) < len(table):
        table, sensitive = (frame.iloc[rows].reset_index(drop=True) for frame in (table, sensitive))
        label = label.iloc[rows].reset_index(drop=True)
    classed = label if classes is None else binned(label, class_bins(label, classes))
    labels = code_labels(classed)
    a = groups.codes[groups.codes >= 0]

    def extra_column(role: str) -> pd.Series:
        return one_column(named(given[role], role), role).iloc[rows]

    split_by, split_keys, weighted_by, weights = None, None, None, None
    if person is not None or date is not None:
        kind: Literal["person", "date"] = "person" if date is None else "date"
        column = extra_column(kind)
        split_by = SplitColumn(kind=kind, column=str(column.name))
        split_keys = code_people(column) if date is None else _date_ranks(column)
    elif not random_split and (person_column := find_person_column(table, a, kept_columns)):
        split_by, split_keys = (
            SplitColumn(kind="person", column=person_column),
            code_people(table[person_column]),
        )
        if could_be_amount(table[person_column]):
            notes.append(
                f'Rows with one value of "{person_column}" seem to be one person, and stay together.'
            )
        else:
            drop = [*drop, person_column]
            notes.append(
                left_out(person_column, "is a repeating identifier, so the rows are split by person")
            )
    if sample_weight is not None:
        column = extra_column("sample_weight")
        weighted_by, weights = str(column.name), _weights(column)

    roles = {"the label": labels.codes}
    if classes is not None or uncut is not None:
        roles["the uncut label"] = compute_ranks(label if uncut is None else uncut.iloc[rows])
    roles |= {f'the sensitive attribute "{column}"': compute_ranks(sensitive[column]) for column in sensitive}
    roles |= {"the group": a}
    is_split_by_date = split_by is not None and split_by.kind == "date"
    person_ids = None if is_split_by_date else split_keys
    selector = FeatureSelector(
        roles,
        ClassSample.draw(labels.codes, person_ids),
        person_ids,
        is_split_by_date,
        kept_columns,
        categories,
    )
    features, changes = selector.select_features(table.drop(columns=list(drop), errors="ignore"))
    notes += changes
    if features.columns.empty:
        raise FairvizError(
            " ".join(["No feature is left.", *notes, "Add columns, or choose to `keep` some."])
        )

    shape = len(groups.groups), len(labels.names)
    sizes, weighted_sizes = (
        np.bincount(a * shape[1] + labels.codes, each, shape[0] * shape[1]).reshape(shape)
        for each in (None, weights)
    )
    positive, favourable, guesses = settle_outcomes(classed, labels, positive, favourable, positive_harms)
    tracked_class = positive if favourable is None else favourable
    info = TaskInfo(
        name=name,
        title=title,
        label=str(label.name),
        classes=labels.names,
        class_values=labels.values,
        positive=positive,
        favourable=favourable,
        attributes=groups.attributes,
        groups=groups.groups,
        privileged=_best_off(groups, sizes, weighted_sizes, tracked_class)
        if privileged is None
        else _find(groups, privileged),
        rule=_rule(rule, weighted_sizes.sum(axis=0)),
        cell_sizes=sizes.tolist(),
        notes=(*notes, *guesses),
        groupings=groups.groupings,
        split_by=split_by,
        weighted_by=weighted_by,
        digest="",
        row_digest=compute_row_digest(rows, row_count),
        rare_values=tuple(
            value
            for attribute, grouping in groups.groupings.items()
            for value in find_rare_values(all_sensitive[attribute], grouping.merged)
        ),
        class_bytes=_encode_class_bytes(classed),
    )
    task = Task(info, features, labels.codes, a, rows, split_keys, weights)
    return replace(task, info=info.model_copy(update={"digest": _digest(task)}))


def compute_row_digest(rows: np.ndarray, row_count: int) -> str | None:
    """Hash the indices of a task's rows in a table of `row_count` rows. None if the task has them all."""
    if len(rows) == row_count:
        return None
    return hashlib.sha256(np.append(rows, row_count).astype("<i8").tobytes()).hexdigest()


def _encode_class_bytes(label: pd.Series) -> tuple[str, ...] | None:
    values = code_values(label).values
    return (
        tuple(value.hex() for value in values) if all(isinstance(value, bytes) for value in values) else None
    )


def _weights(column: pd.Series) -> np.ndarray:
    weights = to_numbers(column)
    if unusable := int((~np.isfinite(weights) | (weights <= 0)).sum()):
        raise FairvizError(
            f'"{column.name}" has no number over 0 in {counted(unusable, "row")}, so it cannot weight them. '
            "Correct those rows, or filter them out."
        )
    return weights


def _date_ranks(column: pd.Series) -> np.ndarray:
    moments = to_numbers(column) if is_number(column) else to_days(column)
    if undated := int(np.isnan(moments).sum()):
        raise FairvizError(
            f'"{column.name}" has no date or number in {counted(undated, "row")}, so it cannot order the '
            "split. Filter those rows out, or choose another column."
        )
    return pd.factorize(moments, sort=True)[0]


def _usable_rows(
    label: pd.Series, sensitive: pd.DataFrame, groupings: Mapping[str, Grouping] | None, *, numeric: bool
) -> tuple[np.ndarray, Groups, list[str]]:
    """The rows that have a label and a group, and the groups of the rows that have a label."""
    if numeric:
        _check_numeric(label)
    if unknown := set(groupings or ()) - set(sensitive.columns):
        raise FairvizError(f"groupings names {listed(unknown)}. Choose from {listed(sensitive.columns)}.")
    rows = np.flatnonzero(~np.isnan(to_numbers(label)) if numeric else code_labels(label).codes >= 0)
    groups = code_groups(sensitive.iloc[rows].reset_index(drop=True), groupings)
    notes = []
    if blank := len(label) - len(rows):
        notes.append(f"Left out: {counted(blank, 'row')} with a blank label.")
    if excluded := int((groups.codes < 0).sum()):
        notes.append(f"Left out: {counted(excluded, 'row')} outside the chosen groups.")
    return rows[groups.codes >= 0], groups, notes + cut_notes(groups, groupings)


def _check_numeric(label: pd.Series) -> None:
    if not is_number(label):
        raise FairvizError(f'"{label.name}" is not a column of numbers, so it cannot be cut into classes.')


def class_bins(label: pd.Series, classes: int) -> Bins:
    _check_numeric(label)
    if not 2 <= classes <= MAX_CLASSES:
        raise FairvizError(f"classes must be from 2 to {MAX_CLASSES}, not {classes}.")
    numbers = to_numbers(label)
    distinct = len(pd.unique(numbers[np.isfinite(numbers)]))
    if distinct < classes:
        raise FairvizError(
            f'"{label.name}" has {counted(distinct, "different value")}, too few for {classes} classes.'
        )
    return quantile_bins(numbers, classes)


def _kept(keep: Collection[str] | bool, columns: pd.Index) -> set[str]:
    if isinstance(keep, bool):
        return set(columns) if keep else set()
    names = {keep} if isinstance(keep, str) else set(keep)
    if unknown := names - set(columns):
        raise FairvizError(f"keep names {listed(sorted(unknown))}. The columns are {listed(columns)}.")
    return names


def _best_off(groups: Groups, sizes: np.ndarray, weighted_sizes: np.ndarray, tracked_class: int) -> int:
    """The group with the highest rate of `tracked_class`, among those that are neither small nor unnamed."""
    sound = (sizes.sum(axis=1) >= SMALL_CELL) & np.array([MISSING not in group for group in groups.groups])
    rates = weighted_sizes[:, tracked_class] / weighted_sizes.sum(axis=1)
    return int(np.where(sound | ~sound.any(), rates, -1).argmax())


def _find(groups: Groups, privileged: Any) -> int:
    parts = privileged if isinstance(privileged, tuple | list) else [privileged]
    wanted = tuple(value_name(part) for part in parts)
    names = [group_name(group) for group in groups.groups]
    if wanted in groups.groups:
        return groups.groups.index(wanted)
    if group_name(wanted) in names:
        return names.index(group_name(wanted))
    raise FairvizError(
        f'privileged is "{group_name(wanted)}", which is no group. Use one of {listed(names)}.'
    )


def _rule(rule: DecisionRule | Mapping[str, Any] | str | None, class_sizes: np.ndarray) -> DecisionRule:
    binary = len(class_sizes) == 2
    if rule is None:
        rare = class_sizes.min() / class_sizes.sum() < RARE_LABEL_SHARE
        return DecisionRule(kind="balanced" if rare and binary else "most-likely")
    return parse_decision_rule(rule)


def parse_decision_rule(value: DecisionRule | Mapping[str, Any] | str) -> DecisionRule:
    """Accept a rule, its fields or its kind."""
    rule = checked(DecisionRule, {"kind": value} if isinstance(value, str) else value)
    if rule.kind == "top" and rule.share is None:
        raise FairvizError('The "top" rule needs the share of people to flag, such as 0.2.')
    if rule.kind != "top" and rule.share is not None:
        raise FairvizError(f'A share needs the "top" rule; got kind="{rule.kind}" and share={rule.share:g}.')
    return rule


def _digest(task: Task) -> str:
    """A hash of the values and roles. It reads no pandas dtype, so 1 and 1.0 hash alike."""
    info, features = task.info, task.features
    unhashed = {"name", "title", "notes", "digest", "recipe", "split_by", "weighted_by", "design_effects"}
    unhashed |= {"row_digest", "class_bytes", "rare_values", "test_cell_sizes"}
    digest = hashlib.sha256(
        json.dumps(info.model_dump(mode="json", exclude=unhashed), sort_keys=True).encode()
    )
    digest.update(task.y.astype("u1").tobytes() + task.a.astype("u1").tobytes())
    if info.split_by and task.split_keys is not None:
        digest.update(info.split_by.kind.encode() + task.split_keys.astype("<i8").tobytes())
    if task.weights is not None:
        digest.update(task.weights.astype("<f8").tobytes())
    for name in features.columns:
        column = features[name]
        categories = column.cat.categories.tolist() if isinstance(column.dtype, pd.CategoricalDtype) else None
        digest.update(json.dumps([name, is_number(column), categories]).encode())
        # NaN and zero each have several bit patterns. No feature is infinite, so that can stand for a blank.
        numbers = column_numbers(column) + 0.0
        digest.update(np.where(np.isnan(numbers), np.inf, numbers).astype("<f8", copy=False).data)
    return digest.hexdigest()
