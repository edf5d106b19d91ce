"""`fairviz grid`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from fairviz.analysis import ANALYSES
from fairviz.cli import studies
from fairviz.cli.options import acs_options, poison_options
from fairviz.cli.running import print_json
from fairviz.cli.task_choice import load_named_task
from fairviz.methods import METHODS

if TYPE_CHECKING:
    from fairviz.sweeps.sweep import Sweep

_EXAMPLES = """\b
Examples:
  fairviz grid adult compas german --repeats 5
  fairviz grid adult:sex,race --method fsns --method frtrain --rates 0,10,30,50 --mode targeted
  fairviz grid adult acs-income --states CA,TX --analysis references --scheduler tcp://HOST:8786"""


@click.command(epilog=_EXAMPLES)
@click.argument("datasets", nargs=-1, required=True)
@studies.method_option("all")
@poison_options("0")
@click.option(
    "--analysis",
    "analyses",
    multiple=True,
    type=click.Choice(list(ANALYSES)),
    help="A part to add. Repeatable.",
)
@acs_options
@studies.training_options(repeats=2)
def grid(
    datasets: tuple[str, ...],
    methods: tuple[str, ...],
    rates: list[float],
    mode: str,
    analyses: tuple[str, ...],
    states: tuple[str, ...],
    folder: Path | None,
    run: studies.Run,
) -> None:
    """Train many data sets, methods and poisoning rates.

    Each of DATASETS is a name, or a name with its sensitive attributes, such as adult:sex,race. Sweeps that
    exist are found, so an interrupted grid goes on where it stopped.
    """
    with run.started() as (protocol, obtain):
        from fairviz.cli.results import sweep_json
        from fairviz.sweeps.grid import flips
        from fairviz.sweeps.store import Store

        tasks = [load_named_task(name, states, folder) for name in datasets]
        cells = protocol.cells(tasks, methods or list(METHODS), flips(rates, mode), analyses)
        found = {cell.sweep_id for cell in cells if Store().find(cell.sweep_id)}
        sweeps = obtain(cells)
    if run.as_json:
        more = [{"poison": sweep.spec.poison, "found": sweep.id in found} for sweep in sweeps]
        print_json({"sweeps": [sweep_json(sweep) | keys for sweep, keys in zip(sweeps, more, strict=True)]})
    else:
        _print_sweeps(sweeps, found)


def _print_sweeps(sweeps: "list[Sweep]", found: set[str]) -> None:
    from fairviz.cli.tables import new_table, output

    table = new_table("Sweep", "Id", "Seconds a repeat", "")
    for sweep in sweeps:
        seconds = f"{sweep.manifest.training_seconds:.1f}"
        table.add_row(sweep.name, sweep.id, seconds, "found" if sweep.id in found else "trained")
    output().print(table)
