"""What a task is, without any of its rows."""

import hashlib
import re
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from pydantic import Field, JsonValue

from fairviz.data.values import match_names
from fairviz.record import InputRecord, Record

# Under this many rows in the whole table, a (group, label) cell has about 7 test rows: its rate is noise.
SMALL_CELL = 50
RARE_LABEL_SHARE = 0.15
_BARE_ANSWER = re.compile(r"yes|no|y|n|true|false|t|f|ja|nein|oui|non|-?\d+", re.IGNORECASE)

Group = tuple[str, ...]


def group_name(group: Group) -> str:
    return " · ".join(group)


def class_titles(label: object, classes: Sequence[str]) -> list[str]:
    """Classes for use in a sentence, where a bare “No” or “1” would read as the decision itself."""
    bare = isinstance(label, str) and all(_BARE_ANSWER.fullmatch(name) for name in classes)
    return [f"{label}: {name}" if bare else name for name in classes]


class DecisionRule(InputRecord):
    """How scores become decisions. `share` is the part of people that the "top" rule flags."""

    kind: Literal["most-likely", "balanced", "top"] = "most-likely"
    share: float | None = Field(default=None, gt=0, lt=1)


class Bins(Record):
    """Named ranges of a number. A value on an edge belongs to the range below it."""

    edges: tuple[float, ...]
    names: tuple[str, ...]


class Grouping(Record):
    """How one attribute's raw values become names: binned first, then merged. None leaves a value out."""

    bins: Bins | None = None
    merged: dict[str, str | None] = Field(default_factory=dict)

    def targets(self, names: Sequence[str]) -> list[str | None]:
        """What each of a column's distinct values becomes."""
        # A merge that names a value exactly does not also catch one that is spelled like it.
        spare = [value for value in self.merged if value not in names]
        keys = [
            name if name in self.merged else key
            for name, key in zip(names, match_names(names, spare), strict=True)
        ]
        return [name if key is None else self.merged[key] for name, key in zip(names, keys, strict=True)]


class SplitColumn(Record):
    """A column that governs the split: by "person" or in order of "date"."""

    kind: Literal["person", "date"]
    column: str


class TaskInfo(Record):
    """The names and roles of a task. `positive`, `favourable` and `privileged` are positions."""

    name: str
    title: str
    label: str
    classes: tuple[str, ...]
    class_values: tuple[JsonValue, ...]
    positive: int
    # None where the user has not said which class a person would want.
    favourable: int | None
    attributes: tuple[str, ...]
    groups: tuple[Group, ...]
    privileged: int
    rule: DecisionRule
    cell_sizes: tuple[tuple[int, ...], ...]
    notes: tuple[str, ...] = ()
    # Only for the attributes that were binned or merged.
    groupings: dict[str, Grouping] = Field(default_factory=dict)
    split_by: SplitColumn | None = None
    weighted_by: str | None = None
    # Upper bounds for a sweep's first test rows, by group and label, where those are not independent.
    design_effects: tuple[tuple[float, ...], ...] | None = None
    # The same rows' counts before weighting, where they are weighted.
    test_cell_sizes: tuple[tuple[int, ...], ...] | None = None
    digest: str
    # Of the row numbers in the user's table, where some of its rows were left out.
    row_digest: str | None = None
    # In hexadecimal, for a label whose values are bytes, which JSON cannot hold.
    class_bytes: tuple[str, ...] | None = None
    # Values that the groupings or filters name, and that too few rows share to be exported.
    rare_values: tuple[str, ...] = ()
    # What `recipes.rebuild_task` needs to find the rows again; None for a table that is stored nowhere.
    recipe: dict[str, JsonValue] | None = None

    @property
    def source_digest(self) -> str:
        """Identifies the values and roles, and also where each row is in the user's table."""
        if self.row_digest is None:
            return self.digest
        return hashlib.sha256((self.digest + self.row_digest).encode()).hexdigest()

    @property
    def label_values(self) -> tuple[Any, ...]:
        """The label's own values, by class."""
        return self.class_values if self.class_bytes is None else tuple(map(bytes.fromhex, self.class_bytes))

    @property
    def favourable_name(self) -> str | None:
        return None if self.favourable is None else self.classes[self.favourable]

    @property
    def favourable_candidates(self) -> Sequence[int]:
        """The favourable class, or every class if it is not stated."""
        return range(len(self.classes)) if self.favourable is None else [self.favourable]

    @property
    def tracked_class(self) -> int:
        """The class whose rate is reported by group: the favourable one if known, else the positive one."""
        return self.positive if self.favourable is None else self.favourable

    @property
    def rows(self) -> int:
        return int(np.sum(self.cell_sizes))

    @property
    def effect(self) -> np.ndarray | float:
        """An upper bound on the design effects of any model."""
        return 1.0 if self.design_effects is None else np.array(self.design_effects)

    @property
    def split_description(self) -> str:
        way = "at random"
        if self.split_by and self.split_by.kind == "person":
            way = f'at random by person ("{self.split_by.column}")'
        elif self.split_by:
            way = f'in order of "{self.split_by.column}", with the latest as test rows'
        repeated = f', and repeated in proportion to "{self.weighted_by}"' if self.weighted_by else ""
        return f"70/15/15 {way}{repeated}"

    @property
    def group_names(self) -> list[str]:
        return [group_name(group) for group in self.groups]

    @property
    def small_cells(self) -> np.ndarray:
        """(groups, classes), True where a cell has rows but too few to train a penalty on."""
        sizes = np.array(self.cell_sizes)
        return (sizes > 0) & (sizes < SMALL_CELL)

    @property
    def penalised_cells(self) -> np.ndarray:
        """(groups, classes), True where a cell's rows enter the fairness term.

        Small cells stay out, unless that would leave fewer than two groups to compare.
        """
        sizes = np.array(self.cell_sizes)
        large = sizes >= SMALL_CELL
        return large if (large.sum(axis=0) >= 2).any() else sizes > 0
