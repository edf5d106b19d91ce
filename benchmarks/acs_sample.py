"""FSNS's Table 2 on a sample of young ACS respondents: python -m benchmarks.acs_sample FILE [-o FOLDER]

FILE is Parquet in the Bureau's codes, with 0 for a blank. It has only ages 19 to 34 and lacks some of each
task's features, so its results have a name of their own and are not ACSIncome's or ACSTravelTime's.
"""

from pathlib import Path

import click
import pandas as pd

from fairviz.cli import studies, study_results
from fairviz.cli.options import effort_option
from fairviz.cli.running import obtain, workers
from fairviz.data import acs
from fairviz.data.task import Task, make_task
from fairviz.experiments.fsns import THREE_CLASSES
from fairviz.sweeps.grid import Protocol
from fairviz.sweeps.store import Store

TITLE = "ACS 2018, ages 19-34"
REPEATS = 3
# The sample has no survey weight. Those who work at home have no travel time.
_PEOPLE = {"acs-income": "PINCP > 100 and WKHP > 0", "acs-travel-time": "ESR == 1 and JWMNP > 0"}


def sample_tasks(path: Path) -> list[Task]:
    """Each task's rule for rows, with those of its features that the sample has."""
    sample, tasks = pd.read_parquet(path).query("RAC1P <= 2"), []
    for name, people in _PEOPLE.items():
        *columns, label = acs.COLUMNS[name].split()
        rows = sample.query(people).reset_index(drop=True)
        features = rows[[column for column in columns if column in rows and column != "RAC1P"]]
        task = make_task(
            features.astype({column: "category" for column in features if column in acs.CATEGORIES}),
            rows[label].rename(acs.NUMBERS[label]),
            rows["RAC1P"].map(acs.GROUP_NAMES["RAC1P"]).rename("race"),
            classes=3,
            positive_harms=name == "acs-travel-time",
            name=f"{name}-sample",
            title=f"{TITLE} ({acs.NUMBERS[label]})",
        )
        tasks.append(task)
    return tasks


@click.command(help=__doc__)
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--repeats", default=REPEATS, show_default=True)
@effort_option
@studies.output_option()
def main(file: Path, repeats: int, effort: float | None, output: Path | None) -> None:
    with workers(repeats):
        cells = THREE_CLASSES.cells(sample_tasks(file), Protocol(repeats=repeats, effort=effort))
        sections = THREE_CLASSES.sections(obtain(cells, Store(), "cpu", None))
    if output:
        output.mkdir(parents=True, exist_ok=True)
    study_results.save_sections(output, "acs-sample", f"{TITLE}: {THREE_CLASSES.shows}", sections)
    study_results.print_sections(sections)


if __name__ == "__main__":
    main()
