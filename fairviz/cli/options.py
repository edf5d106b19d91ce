"""Options that several commands share."""

import functools
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from fairviz.cli.files import file_options
from fairviz.cli.task_choice import TaskChoice

Command = Callable[..., Any]


def _together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: functools.reduce(lambda inner, option: option(inner), reversed(options), command)


def _repeatable(flag: str, metavar: str, text: str, *name: str) -> Callable[[Command], Command]:
    return click.option(
        flag, *name, nargs=len(metavar.split()), multiple=True, metavar=metavar, help=f"File: {text}"
    )


acs_options = _together(
    click.option("--states", multiple=True, metavar="CA,TX", help="The states of an ACS data set."),
    click.option(
        "--folder",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        help="Read the ACS files from here, with no download.",
    ),
)

_TASK_OPTIONS = _together(
    click.argument("dataset"),
    click.option("--sensitive", multiple=True, metavar="ATTRIBUTE", help="Repeat for intersectional groups."),
    click.option(
        "--merge",
        nargs=3,
        multiple=True,
        metavar="ATTRIBUTE VALUE NAME",
        help="Put a value into the group called NAME. Repeatable.",
    ),
    click.option(
        "--leave-out",
        nargs=2,
        multiple=True,
        metavar="ATTRIBUTE VALUE",
        help="Drop the rows with this value. Repeatable.",
    ),
    click.option(
        "--separate",
        multiple=True,
        metavar="ATTRIBUTE",
        help="Start from a group for every value, not from the data set's usual merging.",
    ),
    click.option("--label", metavar="COLUMN", help="The column to predict. A number is cut into classes."),
    click.option(
        "--classes", type=int, metavar="N", help="How many quantile classes. Default: 3, or 2 for a file."
    ),
    click.option(
        "--rule",
        type=click.Choice(["most-likely", "balanced", "top"]),
        help="How scores become decisions. Default: most-likely, or balanced for a rare label.",
    ),
    click.option("--top", type=float, metavar="PERCENT", help="Flag this percentage of people."),
    acs_options,
    click.option("--positive", metavar="VALUE", help="File: the label's positive value."),
    click.option("--harms/--helps", default=None, help="File: what a positive prediction does to a person."),
    click.option(
        "--favourable",
        metavar="VALUE",
        help="File: the class that a person would want.",
    ),
    _repeatable("--privileged", "VALUE", "the privileged group, once for each attribute."),
    _repeatable("--bins", "COLUMN 25,45", "cut the label or an attribute after these numbers."),
    _repeatable("--feature", "COLUMN", "use only these features.", "features"),
    _repeatable("--drop", "COLUMN", "leave this out of the features."),
    _repeatable("--keep", "COLUMN", "keep this although it looks like an ID, a copy or a model's output."),
    _repeatable("--category", "COLUMN", "these numbers are categories.", "categories"),
    _repeatable("--number", "COLUMN", "these numbers are amounts, whatever the name suggests.", "numbers"),
    _repeatable("--where", "COLUMN VALUE", "keep the rows with any of these values."),
    _repeatable("--between", "COLUMN LOW HIGH", 'keep the rows in this range. An end can be "".'),
    click.option("--person", metavar="COLUMN", help="File: keep each person's rows together in the split."),
    click.option("--date", metavar="COLUMN", help="File: train on the earliest rows and test on the latest."),
    click.option("--random-split", is_flag=True, help="File: split rows at random, although an ID repeats."),
    click.option("--title", metavar="TEXT", help="File: the task's name. Default: the file's."),
    file_options,
)


def bundled(name: str, kind: Any, *options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Adds the options. The command gets their values as one argument, `name`, of the dataclass `kind`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_bundle(**values: Any) -> Any:
            bundle = kind(**{each.name: values.pop(each.name) for each in fields(kind)})
            return command(**{name: bundle}, **values)

        return _together(*options)(with_bundle)

    return decorate


task_options = bundled("choice", TaskChoice, _TASK_OPTIONS)


def run_options(repeats: int = 2) -> Callable[[Command], Command]:
    """The command gets `preset`, `repeats`, `seed`, `device` and `as_json`."""
    return _together(
        click.option(
            "--preset",
            type=click.Choice(["default", "paper"]),
            default="default",
            help="paper takes the authors' sizes and epochs, and far longer.",
        ),
        click.option(
            "--repeats",
            default=repeats,
            show_default=True,
            metavar="N",
            help="70/15/15 splits, each trained anew.",
        ),
        click.option(
            "--seed", default=0, show_default=True, metavar="N", help="Fixes splits and parameters."
        ),
        click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda, cuda:1 or mps."),
        click.option("--json", "as_json", is_flag=True, help="Print one JSON object on standard output."),
    )


scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, such as tcp://HOST:8786."
)
effort_option = click.option(
    "--effort",
    type=float,
    metavar="N",
    help="One length of training for every method. At low effort, adversarial methods barely get fairer.",
)


def poison_options(default_rates: str) -> Callable[[Command], Command]:
    """The command gets `rates`, as shares, and `mode`."""
    return _together(
        click.option(
            "--rates",
            default=default_rates,
            show_default=True,
            metavar="0,10,20",
            callback=lambda _context, _option, text: _shares(text),
            help="Percentages of the privileged group's training labels to flip.",
        ),
        click.option(
            "--mode",
            type=click.Choice(["random", "targeted"]),
            default="random",
            show_default=True,
            help="targeted flips the labels that a simple model is surest of.",
        ),
    )


def _shares(text: str) -> list[float]:
    try:
        percentages = [float(word) for word in text.replace(",", " ").replace("%", " ").split()]
    except ValueError:
        percentages = []
    # 0.1 is far more likely a slip for 10% than a wish to flip one label in 1,000.
    if not percentages or not all(value == 0 or 1 <= value <= 100 for value in percentages):
        raise click.BadParameter(f"Give percentages, each 0 or from 1 to 100, such as 0,10,20. Not {text!r}.")
    return [value / 100 for value in percentages]
