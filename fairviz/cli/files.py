"""Reading a user's file on the command line."""

import functools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from fairviz.data.reading import Table

Command = Callable[..., Any]

_DELIMITER_NAMES: dict[str | None, str] = {"tab": "\t", "\\t": "\t", "space": " "}
_OPTIONS = {
    "header_row": click.option(
        "--header-row", type=int, metavar="N", help="The row with the columns' names, from 1. 0 for none."
    ),
    "sheet": click.option(
        "--sheet", metavar="NAME", help="An Excel file's sheet. Default: the largest visible."
    ),
    "decimal": click.option(
        "--decimal", type=click.Choice([".", ","]), help="The mark in a number like 1,234."
    ),
    "day_first": click.option(
        "--day-first/--month-first", default=None, help="The order in a date like 03/04/2024."
    ),
    "delimiter": click.option(
        "--delimiter", metavar="CHARACTER", help="What separates columns, or the word tab or space."
    ),
    "encoding": click.option("--encoding", metavar="NAME", help="The text's encoding, such as cp1252."),
}


def file_options(command: Command) -> Command:
    """The command gets `reading`: the options that were given, for `read_noting`."""

    @functools.wraps(command)
    def with_reading(**values: Any) -> Any:
        reading = {name: value for name in _OPTIONS if (value := values.pop(name)) is not None}
        return command(reading=reading, **values)

    return functools.reduce(lambda inner, option: option(inner), reversed(_OPTIONS.values()), with_reading)


def read_noting(path: str | Path, reading: Mapping[str, Any], *, as_typed: bool = False) -> "Table":
    """The table, after saying on standard error what the reader changed."""
    from fairviz.data.checks import checked
    from fairviz.data.reading import ReadOptions, read_file

    delimiter = reading.get("delimiter")
    options = {**reading, "delimiter": _DELIMITER_NAMES.get(delimiter, delimiter)}
    table = read_file(path, options=checked(ReadOptions, options), as_typed=as_typed)
    for note in table.notes:
        click.echo(f"{table.name}: {note}", err=True)
    return table
