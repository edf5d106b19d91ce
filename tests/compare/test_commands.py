import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from fairviz.cli import main
from fairviz.views.compare.comparison import Comparison
from scripts.build_results import sliders

TRAINED = "german --method fsns --method frtrain --repeats 2"


@pytest.fixture
def run(trained):
    def run(command, *more, status=0):
        arguments = [*command.split(), *map(str, more)]
        result = CliRunner().invoke(main, arguments, env={"FAIRVIZ_HOME": str(trained.own.parent)})
        assert result.exit_code == status, result.output
        return result

    return run


def test_compare_reports_and_writes_the_stored_sweeps(run, sweeps, tmp_path):
    result = json.loads(run(f"compare {TRAINED} --json -o", tmp_path / "new" / "folder").stdout)
    models = {model["model"]: model for model in result["models"]}
    assert list(models) == ["baseline", "fsns", "frtrain", "logistic", "gstar"]
    assert [key for key, model in models.items() if model["reads_group"]] == ["frtrain", "gstar"]
    assert models["fsns"]["sweep"] == sweeps["fsns", 0].id
    assert models["fsns"]["equalized_odds"] == pytest.approx(
        Comparison([sweeps["fsns", 0]]).picks[0].gap.mean()
    )
    assert list(result["tables"]) == ["groups", "probes", "downstream"]
    files = [Path(file) for file in result["files"]]
    assert {file.suffix for file in files} == {".html", ".md", ".csv", ".tex"}
    assert sorted(files) == sorted(files[0].parent.iterdir())


@pytest.mark.parametrize("command", ["compare", "robustness --rates 50"])
def test_every_written_file_names_what_made_it(run, sweeps, tmp_path, command):
    files = json.loads(run(f"{command} {TRAINED} --give-up 3 --json -o", tmp_path / "study").stdout)["files"]
    assert len(files) >= 4
    for file in files:
        text = Path(file).read_text(encoding="utf-8").lower()
        expected_texts = ["german credit by age", "within 3 points", "preset", "seed"]
        assert all(expected in text for expected in [*expected_texts, sweeps["fsns", 0].id[-10:]]), file


def test_robustness_adds_the_baseline_and_the_clean_labels(run):
    points = json.loads(run(f"robustness {TRAINED} --rates 50 --json").stdout)["points"]
    assert [(point["model"], point["rate"]) for point in points] == [
        (model, rate) for model in ("baseline", "fsns", "frtrain") for rate in (0, 0.5)
    ]
    text = run(f"robustness {TRAINED} --rates 50").stdout
    means, spreads = re.search(r"50% flipped *\n *Accuracy(.*)\n(.*)", text).groups()
    assert means.split() == [f"{point['accuracy']:.1%}" for point in points[1::2]]
    assert spreads.split()[1::2] == [f"{point['accuracy_std']:.1%}" for point in points[1::2]]


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("compare german --give-up 1 --gap-limit 0.1", 1, "Give one"),
        ("compare german --give-up 200", 1, "between 0 and 100"),
        ("robustness german --rates 0", 2, "above 0"),
        ("reproduce figure-9", 1, "fsns-figure-2"),
        ("reproduce fsns-table-2", 1, "--states"),
        ("reproduce all", 1, "--data adult"),
        ("reproduce fsns-table-4 --data german", 1, "Choose from adult"),
    ],
)
def test_bad_requests_are_refused_before_any_training(run, command, status, message):
    assert message in run(command, status=status).stderr


def test_every_figure_and_table_is_listed(run):
    names = [experiment["name"] for experiment in json.loads(run("reproduce --json").stdout)["experiments"]]
    fsns = [f"fsns-figure-{n}" for n in range(2, 9)] + [f"fsns-table-{n}" for n in range(1, 5)]
    assert names == [*fsns, "asae-figure-2", "asae-table-1"]


def test_the_sliders_table_measures_the_gap_that_each_method_aims_at(sweeps):
    sweep = sweeps["fsns", 0]
    figures = sliders([sweep]).table.frame["FSNS", "mean"]
    start, end = (figures[section, "Gap aimed at", "gap"] for section in ("At λ = 0", "At the smallest gap"))
    assert start == pytest.approx(sweep.points["demographic_parity"][0])
    assert figures["At the smallest gap", "Share of the gap closed", "share"] == pytest.approx(
        1 - end / start
    )
