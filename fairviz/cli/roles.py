"""From a command's options to the roles of a file's columns."""

from typing import TYPE_CHECKING, Any

import click
import pandas as pd

from fairviz.data import suggest
from fairviz.data.bins import parse_bins
from fairviz.data.checks import checked
from fairviz.data.info import Grouping
from fairviz.data.outcomes import infer_favourable_index, suggest_positive
from fairviz.data.roles import Roles
from fairviz.data.table_task import find_column, grouped_label, measured, usual_label_bins
from fairviz.data.values import code_values, listed
from fairviz.errors import FairvizError

if TYPE_CHECKING:
    from fairviz.cli.task_choice import TaskChoice


def chosen_roles(
    choice: "TaskChoice", frame: pd.DataFrame, *, guess: bool, label_hint: str | None = None
) -> Roles:
    """What the options leave open is settled as on the Data page, and said on standard error.

    The label and the sensitive columns are too important for that, unless `guess` is set.
    """

    def columns(names: Any) -> list[str]:
        return [find_column(name, frame.columns) for name in names]

    label = columns([choice.label])[0] if choice.label else label_hint or suggest.suggest_label(frame)
    sensitive = columns(choice.sensitive) or suggest.suggest_sensitive(frame, [label])[:1]
    if not sensitive or not (guess or (choice.label and choice.sensitive)):
        raise FairvizError(
            f'Say what to predict and whom to compare, such as --label "{label}" --sensitive '
            f'"{(sensitive or ["COLUMN"])[0]}". The columns are {listed(frame.columns, 30)}.'
        )
    groupings = _groupings(choice, frame)
    label_grouping = groupings.pop(label, None)
    if label_grouping is None and label in columns(choice.categories):
        label_grouping = Grouping()
    drop = columns(choice.drop)
    if features := columns(choice.features):
        drop += [name for name in frame.columns if name not in (*features, label, *sensitive)]
    assumed: list[str] = []

    positive = choice.positive
    column = measured(frame[label])
    cut = Grouping(bins=usual_label_bins(column, choice.classes)) if choice.classes else label_grouping
    classes = grouped_label(column, cut)[0]
    if positive is None:
        assumed.append(f'"{suggest_positive(classes)}" is the positive class (--positive)')
        # --helps and --harms must not rest on a positive class that merely sorts last.
        positive = suggest_positive(classes) if choice.harms is None else None
    if choice.harms is None and choice.favourable is None:
        names = code_values(classes).names
        if (favourable_index := infer_favourable_index(label, names)) is not None:
            assumed.append(f'"{names[favourable_index]}" is the favourable outcome (--favourable)')
    settled = [label, *sensitive, *drop, *columns([*choice.categories, *choice.numbers])]
    if codes := suggest.suggest_categories(frame.drop(columns=settled)):
        assumed.append(f"the numbers in {listed(codes)} are categories (--number)")
    person = choice.person
    taken = [label, *sensitive, *columns(choice.keep), *features]
    if not (person or choice.date or choice.random_split) and (
        person := suggest.suggest_person(frame, taken)
    ):
        assumed.append(f'"{person}" names a person, whose rows are not independent (--random-split)')
    for assumption in assumed:
        click.echo(f"Assumed: {assumption}.", err=True)

    fields = {
        "label": label,
        "sensitive": sensitive,
        "positive": positive,
        "positive_harms": choice.harms,
        "favourable": choice.favourable,
        "privileged": choice.privileged or None,
        "label_grouping": label_grouping,
        "classes": choice.classes,
        "groupings": groupings,
        "drop": drop,
        "keep": [*choice.keep, *features],
        "categories": [*choice.categories, *codes],
        "filters": _filters(choice, frame),
        "rule": choice.decision_rule(),
        "person": person,
        "date": choice.date,
        "random_split": choice.random_split,
    }
    return checked(Roles, fields)


def _groupings(choice: "TaskChoice", frame: pd.DataFrame) -> dict[str, Grouping]:
    bins = {}
    merged: dict[str, dict[str, str | None]] = {}
    for typed, edges in choice.bins:
        name = find_column(typed, frame.columns)
        bins[name] = parse_bins(edges, frame[name])
    for typed, value, target in [*choice.merge, *((*pair, None) for pair in choice.leave_out)]:
        merged.setdefault(find_column(typed, frame.columns), {})[value] = target
    return {name: Grouping(bins=bins.get(name), merged=merged.get(name, {})) for name in {**bins, **merged}}


def _filters(choice: "TaskChoice", frame: pd.DataFrame) -> list[dict[str, Any]]:
    values: dict[str, list[str]] = {}
    for name, value in choice.where:
        values.setdefault(find_column(name, frame.columns), []).append(value)
    ranges = [
        {"column": name, "low": low or None, "high": high or None} for name, low, high in choice.between
    ]
    return [*({"column": name, "values": kept} for name, kept in values.items()), *ranges]
