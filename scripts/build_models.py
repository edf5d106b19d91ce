"""Make models/, the ready-made sweeps: python -m scripts.build_models [--method NAME]..."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from fairviz.analysis import DEFAULT_ANALYSES
from fairviz.cli.options import scheduler_option
from fairviz.cli.running import obtain, workers
from fairviz.cli.task_choice import load_named_task
from fairviz.data.catalog import load_task
from fairviz.errors import FairvizError
from fairviz.experiments.fsns import ONE_ATTRIBUTE
from fairviz.methods import METHODS
from fairviz.sweeps import files
from fairviz.sweeps.grid import COMPARED_ANALYSES, PAPER_REPEATS, POISON_RATES, Cell, Protocol, flips
from fairviz.sweeps.store import Store
from fairviz.sweeps.sweep import Sweep
from fairviz.views.compare.robustness import USUAL_METHODS

SIZE_LIMIT = 10_000_000
LEADING = ("fsns", "asae", "match")


@dataclass(frozen=True)
class Entry:
    """`room` and `parameters` are places in the queue for space: 0 must fit, and None is never shipped."""

    cell: Cell
    room: int
    parameters: int | None


def plan() -> list[Entry]:
    """Compare opens on Adult with every part, and Robustness on its random flips. The rest fills the room."""
    protocol, adult, compas = Protocol(), load_task("adult"), load_task("compas")
    entries = []
    for task, analyses, place in ((adult, COMPARED_ANALYSES, 1), (compas, DEFAULT_ANALYSES, 3)):
        for cell in protocol.cells([task], list(METHODS), analyses=analyses):
            entries.append(Entry(cell, 0, place if cell.spec.setup.method in LEADING else 4))
    leading = [method for method in METHODS if method in LEADING]
    more = protocol.cells([load_task("german")], leading, analyses=DEFAULT_ANALYSES)
    more += protocol.cells(
        [load_task("adult", ["sex", "race"])], ["match", "fsns"], analyses=DEFAULT_ANALYSES
    )
    poisoned = protocol.cells([adult, compas], USUAL_METHODS, flips(POISON_RATES, "random"))
    paper_tasks = [load_named_task(name, (), None) for name in ONE_ATTRIBUTE]
    full_length = Protocol("paper").cells(paper_tasks, ["fsns", "asae"], analyses=DEFAULT_ANALYSES)
    entries += [Entry(cell, 0, 3) for cell in full_length]
    return [*entries, *(Entry(cell, 2, 3) for cell in more), *(Entry(cell, 0, None) for cell in poisoned)]


def folder_size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def pack(entries: Sequence[Entry], store: Store, limit: int = SIZE_LIMIT) -> None:
    """Replace the store's ready-made sweeps by those of `entries` that it has and that fit."""
    found = [(entry, sweep) for entry in entries if (sweep := entry.cell.find(store))]
    queue = [(entry.room, entry, sweep, False) for entry, sweep in found]
    queue += [(e.parameters, e, sweep, True) for e, sweep in found if e.parameters and sweep.has_parameters()]
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch)
        for place, entry, sweep, parameters in sorted(queue, key=lambda item: item[0]):
            folder = draft / sweep.id
            if not parameters:
                _copy_tables(sweep, entry.cell.analyses, folder)
                if folder_size(draft) > limit and place == 0:
                    raise FairvizError(f"The sweeps that the pages need take more than {limit:,} bytes.")
                if folder_size(draft) > limit:
                    shutil.rmtree(folder)
            elif folder.exists():
                source = files.parameters_path(sweep.folder, 0)
                if folder_size(draft) + source.stat().st_size <= limit:
                    shutil.copy(source, folder)
        for manifest in list(store.ready_made.glob(f"*/{files.MANIFEST}")):
            shutil.rmtree(manifest.parent)
        for folder in draft.iterdir():
            shutil.copytree(folder, store.ready_made / folder.name)


def _copy_tables(sweep: Sweep, analyses: Sequence[str], folder: Path) -> None:
    folder.mkdir()
    shutil.copy(sweep.folder / files.MANIFEST, folder)
    for name in filter(sweep.has_part, ["counts", *analyses]):
        shutil.copy(sweep.folder / f"{name}.parquet", folder)
    # The Train page draws only the first repeat's.
    files.write_table(folder, "curves", sweep.curves.query("repeat == 0"))


@click.command()
@click.option(
    "--method",
    "methods",
    multiple=True,
    type=click.Choice(list(METHODS)),
    help="Train only this method. The others' sweeps stay if they are current. Repeatable.",
)
@click.option("--device", default="auto", show_default=True)
@scheduler_option
def main(methods: tuple[str, ...], device: str, scheduler: str | None) -> None:
    """Train what the user's store lacks, then fill models/ from it."""
    store = Store()
    try:
        with workers(PAPER_REPEATS, scheduler) as cluster:
            entries = plan()
            cells = [entry.cell for entry in entries if entry.cell.spec.setup.method in (methods or METHODS)]
            obtain(cells, store.without_ready_made(), device, cluster)
        pack(entries, store)
    except FairvizError as error:
        raise click.ClickException(str(error)) from None
    shipped = [Sweep(path.parent) for path in store.ready_made.glob(f"*/{files.MANIFEST}")]
    for entry in entries:
        if not (store.ready_made / entry.cell.sweep_id).exists():
            reason = "no room" if entry.cell.find(store) else "not trained"
            click.echo(f"Left out ({reason}): {entry.cell.sweep_id}")
    click.echo(
        f"{store.ready_made}: {len(shipped)} sweeps, {sum(sweep.has_parameters() for sweep in shipped)} "
        f"with parameters, {folder_size(store.ready_made):,} of {SIZE_LIMIT:,} bytes."
    )


if __name__ == "__main__":
    main()
