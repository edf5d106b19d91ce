"""From sensitive columns to groups, the same way in training, auditing and prediction."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairviz.data.bins import binned, quantile_bins
from fairviz.data.checks import checked
from fairviz.data.coding import as_frame, named, with_names
from fairviz.data.info import Group, Grouping, TaskInfo, group_name
from fairviz.data.rare_values import MIN_SHARED_ROWS, RARE_VALUE
from fairviz.data.values import MISSING, Coded, code_values, is_number, listed, match_names, to_numbers
from fairviz.errors import FairvizError

MAX_GROUPS = 100
# A number with more distinct values than this is a measurement; with fewer it is a set of codes.
MAX_NUMBER_CODES = 20
MAX_FRACTION_CODES = 8
AUTOMATIC_BINS = 4


@dataclass(frozen=True, eq=False)
class Groups:
    """`codes` are int64 positions into `groups`, or -1 for a row that a grouping leaves out."""

    codes: np.ndarray
    attributes: tuple[str, ...]
    groups: tuple[Group, ...]
    groupings: dict[str, Grouping]


def code_groups(
    sensitive: pd.DataFrame,
    groupings: Mapping[str, Grouping] | None = None,
    weights: np.ndarray | None = None,
    max_group_count: int = MAX_GROUPS,
) -> Groups:
    """One group for each combination of values that occurs. A continuous attribute is cut at quartiles."""
    sensitive = named(sensitive, "group")
    resolved, columns = {}, []
    for attribute in sensitive.columns:
        asked = (groupings or {}).get(attribute, Grouping())
        grouping = resolved_grouping(sensitive[attribute], asked, weights)
        columns.append(_grouped(sensitive[attribute], grouping))
        if grouping != Grouping():
            resolved[attribute] = grouping
    codes, groups = _combinations(columns, max_group_count)
    if len(groups) < 2:
        found = f'Every row is in one group, "{group_name(groups[0])}"' if groups else "No group is left"
        raise FairvizError(f"{found}. At least two groups are needed to compare.")
    return Groups(codes, tuple(sensitive.columns), groups, resolved)


def validate_groupings(groupings: object) -> dict[str, Grouping]:
    """Accept a `Grouping` or its fields for each attribute, as `Roles` does."""
    if groupings is None:
        return {}
    if not isinstance(groupings, Mapping) or not all(
        isinstance(each, Grouping | Mapping) for each in groupings.values()
    ):
        raise FairvizError(
            '`groupings` must map attributes to their "bins" or "merged", such as '
            f'{{"race": {{"merged": {{"Asian": "Other"}}}}}}; got {groupings!r}.'
        )
    return {name: checked(Grouping, each) for name, each in groupings.items()}


def cut_notes(groups: Groups, asked: Mapping[str, Grouping] | None) -> list[str]:
    """One for each attribute that was cut into ranges unasked."""
    return [
        f'"{attribute}" is cut into ranges: {listed(grouping.bins.names)}.'
        for attribute, grouping in groups.groupings.items()
        if grouping.bins and attribute not in (asked or ())
    ]


def resolved_grouping(column: pd.Series, grouping: Grouping, weights: np.ndarray | None = None) -> Grouping:
    if grouping != Grouping() or not is_number(column):
        return grouping
    numbers = to_numbers(column)
    distinct = pd.unique(numbers[np.isfinite(numbers)])
    limit = MAX_NUMBER_CODES if (distinct == np.round(distinct)).all() else MAX_FRACTION_CODES
    if len(distinct) <= limit:
        return grouping
    return Grouping(bins=quantile_bins(numbers, AUTOMATIC_BINS, weights))


def attribute_names(column: pd.Series, grouping: Grouping) -> Coded:
    """An attribute's values before merging: binned, and with blanks under a name of their own."""
    if grouping.bins:
        ranges = binned(column, grouping.bins)
        # Text stays as it is: it may be a range's name already, and otherwise it must not pass for blank.
        column = ranges if is_number(column) else ranges.astype(object).fillna(column.astype(object))
    coded = code_values(column)
    if (coded.codes >= 0).all():
        return coded
    names = tuple(dict.fromkeys([*coded.names, MISSING]))
    return Coded(coded.spread(range(len(coded.names)), blank=names.index(MISSING)), names, names)


def _grouped(column: pd.Series, grouping: Grouping) -> Coded:
    raw = attribute_names(column, grouping)
    targets = grouping.targets(raw.names)
    # A value that keeps its name comes before merged ones: "White", then "Not White".
    unchanged = [name for name, target in zip(raw.names, targets, strict=True) if name == target != MISSING]
    names = tuple(name for name in dict.fromkeys([*unchanged, *targets]) if name is not None)
    position = {name: place for place, name in enumerate(names)}
    return Coded(raw.spread(-1 if target is None else position[target] for target in targets), names, names)


def _combinations(
    columns: list[Coded], max_group_count: int = MAX_GROUPS
) -> tuple[np.ndarray, tuple[Group, ...]]:
    kept = np.logical_and.reduce([column.codes >= 0 for column in columns])
    combined = np.zeros(kept.sum(), dtype=np.int64)
    groups: list[Group] = [()]
    for column in columns:
        width = len(column.names)
        combined, keys = pd.factorize(combined * width + column.codes[kept], sort=True)
        if len(keys) > max_group_count:
            raise FairvizError(
                f"The sensitive columns form at least {len(keys):,} groups, and the limit is "
                f"{max_group_count:,}. Use fewer columns, or merge their values."
            )
        groups = [(*groups[key // width], column.names[key % width]) for key in keys]
    codes = np.full(len(kept), -1, dtype=np.int64)
    codes[kept] = combined
    return codes, tuple(groups)


def group_positions(info: TaskInfo, sensitive_features: Any) -> np.ndarray:
    """Each new row's position in `info.groups`, under the task's own bins and merging."""
    frame = with_names(as_frame(sensitive_features, "sensitive_features"), info.attributes)
    frame = _attribute_columns(frame, info.attributes)
    columns = []
    for place, attribute in enumerate(info.attributes):
        grouping = info.groupings.get(attribute, Grouping())
        # A value that the task left out keeps its name here, so that the error can give it.
        merged = {value: name for value, name in grouping.merged.items() if name is not None}
        coded = _grouped(frame[attribute], Grouping(bins=grouping.bins, merged=merged))
        known = match_names(coded.names, (group[place] for group in info.groups))
        # An export does not name its rare values. A frequent unknown value is none of them.
        is_rare = coded.counts() < max(MIN_SHARED_ROWS, len(frame) / 10)
        known = [
            own or (merged.get(RARE_VALUE) if rare else None)
            for own, rare in zip(known, is_rare, strict=True)
        ]
        names = tuple(own or name for own, name in zip(known, coded.names, strict=True))
        columns.append(Coded(coded.codes, names, names))
    codes, groups = _combinations(columns)
    if unseen := [group_name(group) for group in groups if group not in info.groups]:
        raise FairvizError(
            f"This model reads the group to predict, and it was not trained on {listed(unseen)}. "
            f"It knows {listed(info.group_names)}. Leave those rows out, or train with them."
        )
    return np.array([info.groups.index(group) for group in groups], dtype=np.int64)[codes]


def _attribute_columns(frame: pd.DataFrame, attributes: tuple[str, ...]) -> pd.DataFrame:
    """Match by name. Position decides only for a single column, or where one side has no names."""
    if set(attributes) <= set(frame.columns):
        return frame
    nameless = not isinstance(frame.columns[0], str) or attributes[0] == "group 1"
    if frame.shape[1] == len(attributes) and (nameless or len(attributes) == 1):
        return frame.set_axis(list(attributes), axis="columns")
    raise FairvizError(f"sensitive_features must hold {listed(attributes)}; it has {listed(frame.columns)}.")
