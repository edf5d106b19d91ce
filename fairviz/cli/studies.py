"""The options of the commands that train many sweeps: `compare`, `robustness`, `grid` and `reproduce`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fairviz.cli.options import Command, bundled, effort_option, run_options, scheduler_option
from fairviz.cli.running import obtain, workers
from fairviz.errors import FairvizError
from fairviz.methods import METHODS

if TYPE_CHECKING:
    from fairviz.sweeps.grid import Cell, Protocol
    from fairviz.sweeps.sweep import Sweep
    from fairviz.views.compare.rule import Rule


@dataclass(frozen=True)
class Run:
    """How to train, and how to answer."""

    effort: float | None
    preset: str
    repeats: int
    seed: int
    device: str
    as_json: bool
    scheduler: str | None

    @contextmanager
    def started(self) -> "Iterator[tuple[Protocol, Callable[[Sequence[Cell]], list[Sweep]]]]":
        """With the workers running: the protocol that plans cells, and a function that gets their sweeps."""
        with workers(self.repeats, self.scheduler) as cluster:
            from fairviz.sweeps.grid import Protocol, ready_made
            from fairviz.sweeps.store import Store

            store = Store()
            protocol = Protocol(self.preset, self.repeats, self.seed, self.effort, ready_made(store))
            yield protocol, lambda cells: obtain(cells, store, self.device, cluster)


def training_options(repeats: int = 5) -> Callable[[Command], Command]:
    """The command gets `run: Run`. The papers and the ready-made sweeps have five repeats."""
    return bundled("run", Run, effort_option, run_options(repeats), scheduler_option)


def method_option(default: str) -> Callable[[Command], Command]:
    choice = click.Choice(list(METHODS))
    return click.option(
        "--method", "methods", multiple=True, type=choice, help=f"Repeatable. Default: {default}."
    )


def rule_options(command: Command) -> Command:
    """The command gets `gap`, and `give_up` and `gap_limit` for `chosen_rule`."""
    command = click.option(
        "--gap-limit", type=float, metavar="GAP", help="Instead, choose the best accuracy within this gap."
    )(command)
    command = click.option(
        "--give-up",
        type=float,
        metavar="POINTS",
        help="Choose the smallest gap within this many points of the baseline's accuracy. Default: 2.",
    )(command)
    return click.option(
        "--gap",
        type=click.Choice(["equalized-odds", "demographic-parity", "equal-opportunity"]),
        default="equalized-odds",
        show_default=True,
        help="The gap that is measured. Each method still aims at its own.",
    )(command)


def output_option(default: str | None = None) -> Callable[[Command], Command]:
    return click.option(
        "-o",
        "--output",
        type=click.Path(file_okay=False, path_type=Path),
        default=default,
        show_default=True,
        metavar="FOLDER",
        help="Write the figures as one HTML page, and the tables as CSV, LaTeX and Markdown.",
    )


def chosen_rule(give_up: float | None, gap_limit: float | None) -> "Rule":
    from fairviz.views.compare.rule import Rule

    if gap_limit is None:
        return Rule() if give_up is None else Rule("give-up", give_up / 100)
    if give_up is not None:
        raise FairvizError("--give-up and --gap-limit are two ways to choose a weight. Give one.")
    return Rule("gap-limit", gap_limit)
