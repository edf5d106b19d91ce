"""`fairviz reproduce`."""

from pathlib import Path

import click

from fairviz.cli import studies
from fairviz.cli.options import acs_options
from fairviz.cli.running import print_json
from fairviz.cli.task_choice import load_named_task

_EXAMPLES = """\b
Examples:
  fairviz reproduce
  fairviz reproduce fsns-figure-2 fsns-table-1
  fairviz reproduce fsns-figure-5 --data german --preset paper
  fairviz reproduce fsns-table-2 --folder census-files
  fairviz reproduce all --states CA"""


@click.command(epilog=_EXAMPLES)
@click.argument("names", nargs=-1)
@click.option("--data", multiple=True, metavar="DATASET", help="Only this data set. Repeatable.")
@acs_options
@studies.output_option("reproduced")
@studies.training_options()
def reproduce(
    names: tuple[str, ...],
    data: tuple[str, ...],
    states: tuple[str, ...],
    folder: Path | None,
    output: Path,
    run: studies.Run,
) -> None:
    """List or run the experiments of the FSNS and ASAE papers.

    With no NAMES, this lists them; `all` runs every one. Each sweep is saved when it is done, so the same
    command goes on where an interrupted run stopped.
    """
    from fairviz.experiments.catalog import choose

    if not names:
        _list_experiments(run.as_json)
        return
    chosen = choose(names, data, census=bool(states or folder))
    results = []
    with run.started() as (protocol, obtain):
        from fairviz.cli import study_results
        from fairviz.sweeps.grid import merged
        from fairviz.views.compare.document import make_folder

        wanted = dict.fromkeys(name for experiment in chosen for name in experiment.tasks)
        tasks = {name: load_named_task(name, states, folder) for name in wanted}
        plans = [
            experiment.cells([tasks[name] for name in experiment.tasks], protocol) for experiment in chosen
        ]
        # A sweep that a later experiment needs with more parts gets them at once, and so trains only once.
        fullest = {cell.sweep_id: cell for cell in merged(cell for plan in plans for cell in plan)}
        make_folder(output)
        for experiment, plan in zip(chosen, plans, strict=True):
            sweeps = obtain([fullest[cell.sweep_id] for cell in plan])
            sections = experiment.sections(sweeps)
            files = study_results.save_sections(output, experiment.name, experiment.title, sections)
            about = {"name": experiment.name, "files": files, "sweeps": [sweep.id for sweep in sweeps]}
            results.append(about | study_results.sections_json(sections))
            if not run.as_json:
                click.secho(f"\n{experiment.title}", bold=True, underline=True)
                study_results.print_sections(sections)
    if run.as_json:
        print_json({"experiments": results})


def _list_experiments(as_json: bool) -> None:
    from fairviz.cli.tables import new_table, output
    from fairviz.experiments.catalog import EXPERIMENTS

    rows = [(name, experiment.shows, experiment.datasets) for name, experiment in EXPERIMENTS.items()]
    if as_json:
        print_json({"experiments": [dict(zip(("name", "shows", "data"), row, strict=True)) for row in rows]})
        return
    table = new_table("Name", "What it shows", "Data")
    for name, shows, datasets in rows:
        table.add_row(name, shows, ", ".join(datasets))
    output().print(table)
    output().print("Run one with `fairviz reproduce NAME`, or every one with `fairviz reproduce all`.")
