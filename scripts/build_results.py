"""Write the pages of docs/results/ from stored sweeps: python -m scripts.build_results [NAME]...

Sweeps that the store lacks are trained first.
"""

from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np

from benchmarks import acs_sample
from fairviz.cli.options import effort_option
from fairviz.cli.running import obtain, workers
from fairviz.cli.task_choice import load_named_task
from fairviz.errors import FairvizError
from fairviz.experiments import fsns
from fairviz.experiments.catalog import EXPERIMENTS
from fairviz.methods import METHODS
from fairviz.sweeps.grid import PAPER_REPEATS, Protocol
from fairviz.sweeps.store import Store
from fairviz.sweeps.sweep import Sweep
from fairviz.views import words
from fairviz.views.compare.comparison import Comparison, mean
from fairviz.views.compare.document import as_markdown
from fairviz.views.compare.rule import SMALLEST_GAP
from fairviz.views.compare.sections import Section
from fairviz.views.compare.table import Row, Table
from fairviz.views.compare.tables import choice_rows, model_column

FOLDER = Path(__file__).parents[1] / "docs" / "results"
SLIDERS = "sliders"
TABLED = {name: experiment for name, experiment in EXPERIMENTS.items() if experiment is not fsns.PICTURES}


def sliders(sweeps: Sequence[Sweep]) -> Section:
    """How far each method's default weights move the gap that it aims at."""
    own = [
        Comparison([sweep], sweep.spec.setup.criterion, SMALLEST_GAP, with_references=False)
        for sweep in sweeps
    ]
    starts, ends = [c.pick(c.baseline) for c in own], [c.picks[0] for c in own]
    rows = []
    for section, picks in (("At λ = 0", starts), ("At the smallest gap", ends)):
        rows.append(Row(section, "Accuracy", ("score",), [p.score[None] for p in picks], words.percent))
        rows.append(Row(section, "Gap aimed at", ("gap",), [p.gap[None] for p in picks]))
    chances = [np.array([[mean(c.estimate_gap(end).threshold)]]) for c, end in zip(own, ends, strict=True)]
    cuts = [
        np.array([[1 - mean(end.gap) / mean(start.gap)]]) for start, end in zip(starts, ends, strict=True)
    ]
    rows.append(Row(section, "By chance, up to", ("chance",), chances))
    rows.append(Row(section, "Share of the gap closed", ("share",), cuts, "{:.0%}".format))
    rows.append(choice_rows(section, own[0], ends)[0])
    caption = (
        f"{own[0].subject}: {own[0].runs()}. Each repeat takes the weight with the smallest gap on its own "
        "validation rows, among those that did not collapse."
    )
    columns = [model_column(end.model) for end in ends]
    return Section(SLIDERS, "What each slider does", table=Table(columns, rows, caption))


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice([SLIDERS, *TABLED]))
@click.option(
    "--acs-sample",
    "sample",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The file that benchmarks.acs_sample reads. Without it, Table 2 stays as it is.",
)
@click.option("--repeats", default=PAPER_REPEATS, show_default=True)
@effort_option
def main(names: tuple[str, ...], sample: Path | None, repeats: int, effort: float | None) -> None:
    protocol, store = Protocol(repeats=repeats, effort=effort), Store()

    def write(name: str, title: str, sections: Sequence[Section]) -> None:
        page = FOLDER / f"{name}.md"
        page.write_text(f"# {title}\n\n{as_markdown(sections, level=2).rstrip()}\n", encoding="utf-8")
        click.echo(f"Wrote {page}.")

    try:
        with workers(repeats):
            for name in names or [SLIDERS, *TABLED]:
                if name == SLIDERS:
                    cells = protocol.cells([load_named_task("adult", (), None)], list(METHODS))
                    write(name, "Every method's slider", [sliders(obtain(cells, store, "cpu", None))])
                    continue
                experiment = TABLED[name]
                if experiment is not fsns.THREE_CLASSES:
                    cells = experiment.cells(
                        [load_named_task(task, (), None) for task in experiment.tasks], protocol
                    )
                elif sample:
                    fewer = Protocol(repeats=min(repeats, acs_sample.REPEATS), effort=effort)
                    cells = experiment.cells(acs_sample.sample_tasks(sample), fewer)
                else:
                    click.echo(f"Skipped {name}: it needs --acs-sample.")
                    continue
                write(name, experiment.title, experiment.sections(obtain(cells, store, "cpu", None)))
    except FairvizError as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
