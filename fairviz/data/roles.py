"""What the user says about a table's columns."""

from typing import Any

from pydantic import Field, field_validator

from fairviz.data.info import DecisionRule, Grouping
from fairviz.record import InputRecord, Record

Value = str | bool | int | float


class RowFilter(Record):
    """Keeps the rows whose cell is among `values`, or from `low` to `high`: numbers or year-first dates."""

    column: str
    values: tuple[Value, ...] | None = None
    low: float | str | None = None
    high: float | str | None = None


class Roles(InputRecord):
    """The roles of a table's columns. Every column without another role is a feature.

    `positive` is guessed from the names unless it is given. `favourable` or `positive_harms` says which class
    a person would want: without either, only an unmistakable name such as "approved" implies it.
    `label_grouping` and `groupings` cut a number into ranges, merge values or leave their rows out.
    `classes` cuts a numeric label at its quantiles instead. `drop` names columns that are no features, and
    `keep` those that stay although they look like an ID, a date, a copy of another role, a leak of the label
    or a model's output.
    `categories` are numbers that are codes.
    With `person`, all of a person's rows fall in one part of the split. That is the default for a repeating
    identifier, unless `random_split` is set. With `date`, the
    model trains on the earliest rows and is tested on the latest. With `row_weights`, each row counts in
    proportion to that column, in training and in every figure.
    """

    label: str
    sensitive: tuple[str, ...] = Field(min_length=1)
    positive: Value | None = None
    positive_harms: bool | None = None
    favourable: Value | None = None
    privileged: Value | tuple[Value, ...] | None = None
    label_grouping: Grouping | None = None
    classes: int | None = None
    groupings: dict[str, Grouping] = Field(default_factory=dict)
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    filters: tuple[RowFilter, ...] = ()
    rule: DecisionRule | None = None
    person: str | None = None
    date: str | None = None
    row_weights: str | None = None
    random_split: bool = False

    @field_validator("sensitive", "drop", "keep", "categories", mode="before")
    @classmethod
    def _one_or_more(cls, names: Any) -> Any:
        return (names,) if isinstance(names, str) else names
