import json

import pytest
from click.testing import CliRunner

from fairviz.cli import main
from fairviz.data.catalog import load_task
from fairviz.experiments.catalog import EXPERIMENTS
from fairviz.methods import METHODS, method_class
from fairviz.sweeps.executors import InlineExecutor
from fairviz.sweeps.grid import Protocol
from fairviz.sweeps.runner import analyse_sweep, train_sweep
from fairviz.sweeps.store import Store
from fairviz.views.compare.document import as_markdown
from tests.compare.conftest import small_classifiers
from tests.views.sweeps import invented_task

# Figure 2's sections do not depend on how many methods it has, and all of them take long.
MOST_SWEEPS = {"fsns-figure-2": 2, "fsns-tsne": 1}
PUBLISHED = {
    "fsns-figure-2": "0.062 at 73.3%",
    "fsns-tsne": "Pictures only",
    "fsns-figure-5": "| EOd, as published | 0.239 | 0.365 | 0.335 |",
    "fsns-table-1": "| EOd, as published | 0.904 | 0.398 | 0.368 | 0.978 | 0.494 | 0.461 | – | – |",
    "fsns-table-2": "| DP, as published | 0.062 | 0.025 | 0.068 | 0.021 | 0.015 | 0.025 |",
    "fsns-table-3": "| Accuracy on the group | 75.4% | – | 67.9% |",
    "fsns-table-4": "| Seconds for one model | 1,226 | 2,023 | 906 | 3,298 | 1,517 | 1,552 |",
    "asae-figure-2": "| EOpp by chance, up to |",
    "asae-table-1": "| DP, as published | 0.27 | 0.23 | 0.11 |",
}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return Store(tmp_path_factory.mktemp("experiments")).without_ready_made()


@pytest.mark.parametrize("experiment", dict.fromkeys(EXPERIMENTS.values()), ids=lambda e: e.name)
def test_each_experiment_puts_the_published_figures_under_their_methods(experiment, store):
    task, sweeps = invented_task(rows=300, name="german"), []
    for cell in experiment.cells([task], Protocol(repeats=1, effort=0.5))[: MOST_SWEEPS.get(experiment.name)]:
        sweep = store.find(cell.sweep_id, task) or train_sweep(
            task, cell.spec, store, InlineExecutor(), "cpu"
        )
        with small_classifiers():
            analyse_sweep(sweep, InlineExecutor(), cell.analyses)
        sweeps.append(sweep)
    sections = experiment.sections(sweeps)
    assert PUBLISHED[experiment.name] in as_markdown(sections)
    assert any(section.figures for section in sections) == ("table" not in experiment.name)
    assert len({section.key for section in sections}) == len(sections)


def test_the_paper_preset_reaches_every_method_that_has_one():
    cells = EXPERIMENTS["fsns-figure-2"].cells([load_task("german")], Protocol("paper"))
    presets = {cell.spec.setup.method: cell.spec.setup.preset for cell in cells}
    assert presets == {name: "paper" if method_class(name).paper_weights else "default" for name in METHODS}
    assert presets["fsns"] == "paper"


def test_reproduce_goes_on_from_what_was_saved(tmp_path):
    task, store = load_task("german", ["customary-sex"]), Store()
    cells = EXPERIMENTS["fsns-figure-5"].cells([task], Protocol(repeats=1, effort=0.1))
    saved = [train_sweep(task, cell.spec, store, InlineExecutor(), "cpu") for cell in cells[:-1]]
    command = "reproduce fsns-figure-5 --data german --effort 0.1 --repeats 1 --device cpu --json -o"
    result = CliRunner().invoke(main, [*command.split(), str(tmp_path / "out")])
    assert result.exit_code == 0, result.output
    (experiment,) = json.loads(result.stdout)["experiments"]
    assert experiment["sweeps"] == [cell.sweep_id for cell in cells]
    assert [store.open(sweep.id).manifest for sweep in saved] == [sweep.manifest for sweep in saved]
    assert (tmp_path / "out" / "fsns-figure-5-german-rates.tex").exists()
