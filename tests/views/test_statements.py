"""Every statement of significance agrees with the numbers and the other statements beside it."""

import numpy as np
import pytest
from click.testing import CliRunner

import fairviz
from fairviz import paths
from fairviz.cli import main
from fairviz.sweeps.flat_front import describe_flat_front
from fairviz.sweeps.recommendation import find_opening_weight_index
from fairviz.sweeps.sweep import Sweep
from fairviz.views.explorer import explorer_data
from fairviz.views.presentation import plain_data
from fairviz.views.readings import Readings
from tests.report.sweeps import COLLAPSED, FAIRER, UNFAIR, paired, written
from tests.views.sweeps import draw_table

PRETRAINED_DIRECTORIES = sorted(path.parent for path in (paths.app_folder() / "models").glob("*/sweep.json"))


@pytest.mark.parametrize("directory", PRETRAINED_DIRECTORIES, ids=lambda path: path.name)
def test_no_presentation_view_contradicts_itself(directory):
    sweep = Sweep(directory)
    evaluation = Readings.of(sweep)
    for criterion, views in plain_data(evaluation)["gaps"].items():
        gap = evaluation.gaps[criterion]
        for index in np.flatnonzero(evaluation.eligible):
            sentence, evidence = (views["points"][index][key] for key in ("sentence", "evidence"))
            significant = gap.p_value[index] < 0.05
            assert evidence.startswith("The gap itself, ")
            assert ("is statistically significant" in evidence) == significant
            assert significant == (gap.low[index] > 0) == (gap.value[index] > gap.chance[index])
            assert "statistically" not in sentence.replace("the change is not statistically significant", "")
            assert " rises " not in sentence or significant
            assert " falls " not in sentence or gap.p_value[evaluation.baseline] < 0.05
    opening_gap = evaluation.gaps[evaluation.opening_gap(sweep.spec.setup.criterion)]
    assert find_opening_weight_index(sweep) == (opening_gap.recommended or evaluation.baseline)


@pytest.mark.parametrize(
    ("counts", "is_flat"),
    [
        ([UNFAIR, UNFAIR], True),
        ([UNFAIR, UNFAIR, COLLAPSED], True),
        ([UNFAIR, UNFAIR, FAIRER], False),
        ([UNFAIR], False),
        ([paired((600, 30, 0, 0), (400, 200, 0, 0), (600, 33, 0, 0), (400, 204, 0, 0))] * 2, False),
    ],
    ids=["unchanged", "only a collapse", "closed", "one weight", "no gap to close"],
)
def test_explore_reports_a_flat_front(tmp_path, counts, is_flat):
    sweep = written(tmp_path / "s", counts)
    assert (describe_flat_front(sweep) is not None) == is_flat
    for gap in explorer_data(sweep)["gaps"].values():
        assert any("front is flat" in warning for warning in gap["points"][0]["warnings"]) == is_flat


def test_python_and_the_command_report_a_flat_front(tmp_path):
    features, labels, groups, _ = draw_table(3000, 3000)
    path = tmp_path / "table.csv"
    features.assign(approved=labels, region=groups).to_csv(path, index=False)
    roles = fairviz.Roles(label="approved", sensitive=["region"])
    with pytest.warns(UserWarning, match="The Pareto front is flat"):
        fairviz.sweep(path, roles=roles, weights=[0, 1e-6], repeats=1, settings={"effort": 0.5})
    options = (
        "--label approved --sensitive region --weights 0,1e-6 --repeats 1 --set effort=0.5 --no-analyses"
    )
    assert (
        "The Pareto front is flat" in CliRunner().invoke(main, ["train", str(path), *options.split()]).output
    )
