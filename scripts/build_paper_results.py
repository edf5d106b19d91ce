"""Write docs/results/full-length.md from the stored sweeps of the `paper` presets.

    python -m scripts.build_paper_results

It adds missing analyses and trains nothing, since some of these sweeps take days on a CPU. Train them with
`fairviz reproduce NAME --preset paper` or `fairviz grid --preset paper`. The page lists those that it lacks.
"""

from collections.abc import Iterator
from dataclasses import replace

from fairviz.cli.running import obtain, workers
from fairviz.cli.task_choice import load_named_task
from fairviz.experiments import asae, fsns
from fairviz.experiments.experiment import Experiment
from fairviz.sweeps.grid import PAPER_REPEATS, Cell, Protocol
from fairviz.sweeps.store import Store
from fairviz.views.compare.document import as_markdown
from fairviz.views.compare.sections import Section
from scripts.build_results import FOLDER

# Each experiment, and whether its tables mean something with only some of the methods.
EXPERIMENTS = {
    fsns.FRONTS: True,
    fsns.PROBES: False,
    fsns.TWO_ATTRIBUTE_TABLE: True,
    fsns.POISONING: False,
    asae.FRONTS: False,
    asae.DOWNSTREAM: False,
}


def make_sections(experiment: Experiment, accepts_subset: bool, store: Store) -> Iterator[Section]:
    for task in (load_named_task(name, (), None) for name in experiment.tasks):
        cells = [
            cell for cell in experiment.cells([task], Protocol("paper")) if cell.spec.setup.preset == "paper"
        ]
        stored = [cell for cell in cells if is_stored(cell, store)]
        missing_titles = dict.fromkeys(cell.spec.setup.title for cell in cells if cell not in stored)
        is_reported = not missing_titles or (accepts_subset and len(stored) > 1)
        if is_reported:
            yield from experiment.report([obtain(stored, store, "auto", None)])
        if missing_titles:
            finding = f"Not run: {', '.join(missing_titles)}." if is_reported else "Not run."
            yield Section("missing", f"{task.info.title}: sweeps that are missing", [finding])


def is_stored(cell: Cell, store: Store) -> bool:
    """The five-fold study trains the method again, so it counts as training."""
    return replace(cell, analyses=[name for name in cell.analyses if name == "folds"]).find(store) is not None


def main() -> None:
    parts, store = ["# The papers' presets at full length"], Store()
    with workers(PAPER_REPEATS):
        for experiment, accepts_subset in EXPERIMENTS.items():
            sections = list(make_sections(experiment, accepts_subset, store))
            is_run = any(section.key != "missing" for section in sections)
            body = as_markdown(sections, level=3).rstrip() if is_run else "Not run."
            parts += [f"## {experiment.title}", body]
    (FOLDER / "full-length.md").write_text("\n\n".join(parts) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
