"""From one table and the roles of its columns to a task."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from fairviz.data.bins import binned, quantile_bins
from fairviz.data.coding import as_frame, named
from fairviz.data.encoding import Encoder
from fairviz.data.features import left_out
from fairviz.data.filters import filtered_rows, known_values
from fairviz.data.groups import attribute_names
from fairviz.data.info import Bins, Grouping
from fairviz.data.outputs import named_scores, output_columns
from fairviz.data.roles import Roles
from fairviz.data.split import split_rows
from fairviz.data.task import Task, build_task, class_bins, compute_row_digest
from fairviz.data.text_columns import parse_numeric_text
from fairviz.data.values import (
    MISSING,
    as_category,
    code_values,
    counted,
    is_number,
    listed,
    loose_name,
    match_names,
    to_numbers,
)
from fairviz.errors import FairvizError

# A label with more different numbers than this is a measurement, not a set of classes.
MAX_NUMBER_CLASSES = 8


class Prepared(NamedTuple):
    """The filtered rows, roles in the table's spelling, the grouped label, and the rows' positions."""

    frame: pd.DataFrame
    roles: Roles
    label: pd.Series
    rows: np.ndarray
    notes: list[str]


def prepared_table(frame: pd.DataFrame, roles: Roles, untouched: Collection[str] = ()) -> Prepared:
    """What training and auditing both start from. The `untouched` columns keep their cells as they are."""
    frame = named(as_frame(frame, "The table"), "column").reset_index(drop=True)
    roles = matched_roles(roles, frame.columns)
    # Before the filters, which may well remove a merged value.
    groupings = {name: _matched_grouping(frame[name], each) for name, each in roles.groupings.items()}
    if roles.label_grouping:
        _matched_grouping(frame[roles.label], roles.label_grouping)
    rows = filtered_rows(frame, roles.filters)
    notes = [f"Left out: {counted(len(frame) - len(rows), 'row')} by the filters."] * (len(rows) < len(frame))
    frame = frame.iloc[rows].reset_index(drop=True) if notes else frame.copy(deep=False)

    for name in frame.columns.difference(list(untouched), sort=False):
        if name in roles.categories:
            frame[name] = as_category(frame[name])
        elif name not in (*roles.drop, roles.person):
            frame[name], parse_notes = parse_numeric_text(frame[name])
            notes += parse_notes
    grouping = roles.label_grouping
    if roles.classes is not None:
        grouping = Grouping(bins=class_bins(frame[roles.label], roles.classes))
    label, label_notes = grouped_label(frame[roles.label], grouping)
    roles = roles.model_copy(update={"groupings": groupings, "label_grouping": grouping, "classes": None})
    return Prepared(frame, roles, label, rows, [*notes, *label_notes])


def table_task(frame: pd.DataFrame, roles: Roles, title: str = "Your table") -> Task:
    """`task.table_rows` are positions in `frame`."""
    row_count = len(frame := as_frame(frame, "The table"))
    frame, roles, label, rows, notes = prepared_table(frame, roles)
    splitting = {name: role for name, role in [(roles.person, "person"), (roles.date, "date")] if name}
    splitting = {name: role for name, role in splitting.items() if role == "date" or name not in roles.keep}
    withheld = dict.fromkeys(
        filter(None, [roles.label, *roles.sensitive, *roles.drop, *splitting, roles.row_weights])
    )
    features = frame.drop(columns=list(withheld))
    # A model that read another's score would inherit its bias, and could not replace it.
    found = output_columns(frame[[*features, *named_scores(frame, roles.drop)]])
    outputs = {name: found[name] for name in features if name in found and name not in roles.keep}
    notes += [left_out(name, reason) for name, reason in outputs.items()]
    if len(outputs) == features.shape[1]:
        raise FairvizError(
            " ".join(["No feature is left.", *notes, "Add columns, drop fewer, or `keep` some."])
        )
    # A dropped column can still be the person.
    assigned = {roles.label, *roles.sensitive, *splitting, roles.row_weights}
    task = build_task(
        frame[[name for name in frame.columns if name not in assigned]],
        label,
        frame[list(roles.sensitive)],
        positive=roles.positive,
        favourable=roles.favourable,
        positive_harms=roles.positive_harms,
        privileged=roles.privileged,
        rule=roles.rule,
        groupings=roles.groupings,
        keep=[name for name in roles.keep if name not in withheld],
        drop=[*roles.drop, *outputs],
        categories=roles.categories,
        uncut=frame[roles.label] if label.nunique() < frame[roles.label].nunique() else None,
        person=frame[roles.person] if roles.person else None,
        date=frame[roles.date] if roles.date else None,
        random_split=roles.random_split,
        sample_weight=frame[roles.row_weights] if roles.row_weights else None,
        title=title,
    )
    if task.info.split_by:
        _check_split(task, task.info.split_by.column)
    notes += task.info.notes
    notes += [left_out(name, f"is the {role} column of the split") for name, role in splitting.items()]
    if roles.drop:
        notes.append(f"Left out of the features by choice: {listed(roles.drop)}.")
    table_rows = rows[task.table_rows]
    changes = {"notes": tuple(notes), "row_digest": compute_row_digest(table_rows, row_count)}
    return replace(task, info=task.info.model_copy(update=changes), table_rows=table_rows)


def _check_split(task: Task, column: str) -> None:
    """Refuses now, and with the cause, what training would refuse."""
    split = split_rows(task, 0, 0)
    encoder = Encoder.fit(task.features.iloc[split.train], task.y[split.train], "minmax")
    for rows in (split.validation, split.test):
        if names := encoder.mostly_unknown(task.features.iloc[rows]):
            raise FairvizError(
                f'Split by "{column}", most held-out values of {listed(names)} never occur in the training '
                "rows, so a model could not use them. Leave that out of the features (`drop`), or split at "
                "random."
            )


def find_column(name: str, columns: Iterable[str]) -> str:
    """The column that `name` means, whatever its letter case and spaces."""
    columns = list(columns)
    if (found := match_names([name], columns)[0]) is None:
        raise FairvizError(f'There is no column "{name}". Choose from {listed(columns, 30)}.')
    return found


def matched_roles(roles: Roles, columns: Iterable[str]) -> Roles:
    """The roles with the table's own spelling of each column."""
    columns = list(columns)
    fields = roles.model_dump()
    for role in ("label", "person", "date", "row_weights"):
        fields[role] = fields[role] and find_column(fields[role], columns)
    for role in ("sensitive", "drop", "keep", "categories"):
        fields[role] = list(dict.fromkeys(find_column(name, columns) for name in fields[role]))
    fields["groupings"] = {find_column(name, columns): value for name, value in roles.groupings.items()}
    for row_filter in fields["filters"]:
        row_filter["column"] = find_column(row_filter["column"], columns)
    roles = Roles.model_validate(fields)
    if roles.label in (*roles.sensitive, roles.person, roles.date, roles.row_weights):
        raise FairvizError(f'"{roles.label}" is the label, so it cannot have another role too.')
    if roles.classes is not None and roles.label_grouping:
        raise FairvizError("Give the label either a number of classes, or bins and merges, not both.")
    if unknown := set(roles.groupings) - set(roles.sensitive):
        raise FairvizError(
            f"Only the label and sensitive columns are binned or merged, not {listed(unknown)}."
        )
    return roles


def _matched_grouping(column: pd.Series, grouping: Grouping) -> Grouping:
    """In the column's own spelling. A merge of a value that does not occur is a slip, and is refused."""
    if grouping.bins and np.isnan(to_numbers(column)).all():
        raise FairvizError(f'"{column.name}" is not a column of numbers, so it cannot be cut into ranges.')
    ranges = grouping.bins.names if grouping.bins else ()
    known = dict.fromkeys([*ranges, *attribute_names(column, Grouping(bins=grouping.bins)).names])
    values = known_values(column, list(grouping.merged), known)
    if "" in grouping.merged.values():
        raise FairvizError(f'A new name in "{column.name}" is empty. Give a name, or leave the value out.')
    return Grouping(bins=grouping.bins, merged=dict(zip(values, grouping.merged.values(), strict=True)))


def measured(column: pd.Series) -> pd.Series:
    """The column as the task will read it."""
    return parse_numeric_text(column)[0]


def usual_label_bins(column: pd.Series, classes: int | None = None) -> Bins | None:
    """Two halves, for a label that is a measurement, or `classes` equal parts."""
    if not is_number(column):
        return None
    numbers = to_numbers(column)
    if classes:
        return class_bins(column, classes)
    return (
        quantile_bins(numbers, 2)
        if len(pd.unique(numbers[np.isfinite(numbers)])) > MAX_NUMBER_CLASSES
        else None
    )


def grouped_label(column: pd.Series, grouping: Grouping | None) -> tuple[pd.Series, list[str]]:
    """The label after its bins and merges. A value that is left out becomes blank."""
    if grouping is None and (bins := usual_label_bins(column)):
        return binned(column, bins), [
            f'The label "{column.name}" is a number, so it is cut in two: {listed(bins.names)}.'
        ]
    if grouping is None or grouping == Grouping():
        names = () if is_number(column) else code_values(column).names
        blanks = [name for name in names if loose_name(name) in ("na", "missing", "-", ".")]
        # Beside two classes, "NA" is how R writes a blank. To make it a class, give it a name with a merge.
        if not blanks or len(names) - len(blanks) != 2:
            return column, []
        return column.mask(column.isin(blanks)), [f"The label's {listed(blanks)} counts as blank."]
    coded = code_values(binned(column, grouping.bins) if grouping.bins else column)
    targets = grouping.targets(coded.names)
    classes = [name for name in dict.fromkeys(targets) if name not in (None, MISSING)]
    codes = coded.spread(classes.index(name) if name in classes else -1 for name in targets)
    ordered = bool(grouping.bins) or is_number(column)
    label = pd.Series(pd.Categorical.from_codes(codes, pd.Index(classes), ordered), name=column.name)
    gone = [name for name, target in zip(coded.names, targets, strict=True) if target is None]
    return label, [f"The label's {listed(gone)} counts as blank, by choice."] * bool(gone)
