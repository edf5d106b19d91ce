"""Match on tables with few rows for each feature, and on tables with many groups and classes."""

from functools import cache

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import log_loss

from benchmarks.wide_tables import GENERATORS, generate_table, measure_table
from fairviz.data.cuts import FINE, tree_cuts
from fairviz.data.split import split_rows
from fairviz.data.task import make_task
from fairviz.methods import curvature
from fairviz.methods.batch import FOLD_COUNT
from fairviz.methods.curvature import Curvature
from fairviz.methods.regularization_path import Design, RegularizationPath
from fairviz.metrics.counts import count_table
from fairviz.metrics.gaps import gap
from fairviz.training.fit import fit_stack
from fairviz.training.setup import resolve_setup
from tests.methods.support import make_loop, planted_task
from tests.methods.test_match import fit, gap_length

TABLES = [("sparse", 5000, 200), ("sparse", 1000, 50), ("dense", 1000, 200), ("correlated", 1000, 100)]


@cache
def measure_named_table(name, row_count, width):
    return measure_table(GENERATORS[name], row_count, width, seed=0)


@pytest.mark.parametrize("table", TABLES, ids=str)
def test_the_highest_weight_halves_the_gap_of_new_rows(table):
    result = measure_named_table(*table)
    assert result["EOd, λ=0"] > 0.15
    assert result["EOd, λ=40"] < result["EOd, λ=0"] / 2
    assert result["accuracy, λ=40"] > 0.65


@pytest.mark.parametrize("table", TABLES, ids=str)
def test_weight_zero_is_within_a_point_of_regularised_logistic_regression(table):
    result = measure_named_table(*table)
    assert result["accuracy, λ=0"] > result["logistic accuracy"] - 0.01


def test_the_network_adds_what_no_linear_model_learns():
    result = measure_named_table("nonlinear", 2000, 30)
    assert result["accuracy, λ=0"] > result["logistic accuracy"] + 0.04


@pytest.mark.parametrize("table", [("sparse", 5000, 200), ("dense", 5000, 10)], ids=str)
def test_probabilities_stay_calibrated_at_the_highest_weight(table):
    assert measure_named_table(*table)["ECE, λ=40"] < 0.03


def test_repeated_people_do_not_hide_memorisation():
    features, y, a = generate_table(GENERATORS["sparse"], 6000, 10, seed=0)
    people = np.repeat(np.arange(1000), 5)
    task = make_task(features.iloc[people].reset_index(drop=True), y[people], a[people], person=people)
    model, _ = fit(task, [0, 40])
    gaps = gap(count_table(y[1000:], model.decisions(features[1000:]), a[1000:], 2, 2), "equalized-odds", 1)
    assert gaps[1] < gaps[0] / 3


def test_the_exported_network_is_the_stack_of_its_components():
    method, loop = make_loop(planted_task(rows=900, groups=3, classes=3), "match", [0])
    list(loop)
    x, crossfit = loop.batch().x, method.crossfit
    folds = [torch.full((x.shape[2],), fold) for fold in range(FOLD_COUNT)]
    components = torch.stack([crossfit.predict_components(x, fold) for fold in folds]).mean(0)
    components[-1] = crossfit.networks.compute_logits(x)[-1]
    expected = (crossfit.stacking.expand_weights() * components).sum(0) + crossfit.stacking.bias
    assert crossfit.stacking.weight.sum(2).min() > 0.5
    torch.testing.assert_close(method.joint.compute_logits(x), expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("name", "path_index", "l1_ratio"), [("sparse", 0, 1), ("dense", 1, 0)])
def test_a_path_is_as_good_as_scikit_learns(name, path_index, l1_ratio):
    features, y, _ = generate_table(GENERATORS[name], 5600, 60, seed=0)
    x = features.to_numpy()
    x = (x - x[:600].mean(0)) / x[:600].std(0)
    row_weight, fold = torch.full((600,), 1 / 600), torch.arange(600) % FOLD_COUNT
    design = Design(torch.tensor(x[:600].T), row_weight, fold, torch.zeros(60, dtype=torch.bool), 0)
    path = RegularizationPath(design, torch.eye(2)[y[:600]].T, torch.ones(1, 600))
    for progress in torch.arange(50) / 50:
        path.run_step(progress)
    weight, bias = path.best[path_index].mean(0).split(path.sizes, dim=1)
    probability = (weight @ torch.tensor(x[600:].T) + bias).softmax(0)[1]
    reference = LogisticRegressionCV(
        Cs=np.geomspace(0.003, 3, 12),
        l1_ratios=[l1_ratio],
        solver="liblinear",
        scoring="neg_log_loss",
        use_legacy_attributes=False,
        random_state=0,
    ).fit(x[:600], y[:600])
    assert log_loss(y[600:], probability) < log_loss(y[600:], reference.predict_proba(x[600:])) + 0.01


@pytest.mark.parametrize("is_centred", [False, True])
def test_conjugate_gradients_converge_to_the_direct_solution(monkeypatch, is_centred):
    monkeypatch.setattr(curvature, "_CONJUGATE_GRADIENT_ITERATIONS", 30)
    rng = np.random.default_rng(0)
    influence, weights, gradient, downdate = (
        torch.tensor(rng.random(shape)) for shape in ((6, 40), (2, 3, 40), (2, 3, 6), (2, 3, 6))
    )
    system, arguments = (
        Curvature(influence, weights, is_centred),
        (gradient, torch.ones(2, 1, 1), downdate / 5),
    )
    torch.testing.assert_close(system.solve_iteratively(*arguments), system.solve_directly(*arguments))


def test_many_prices_shrink_the_gaps_without_forming_a_matrix(monkeypatch):
    monkeypatch.delattr(Curvature, "solve_directly")
    task = planted_task(rows=5000, groups=8, classes=5)
    split, setup = split_rows(task, 0, 0), resolve_setup(task.info, "match")
    model = fit_stack(task, split, setup, [0, 40], (0, 0), "cpu").model
    decisions = model.decisions(task.features.iloc[split.train])
    free, fair = (gap_length(task, split.train, one, "equalized-odds") for one in decisions)
    assert fair < 0.65 * free


@pytest.mark.parametrize("class_count", [2, 5, 10])
def test_noise_is_seldom_cut_whatever_the_class_count(class_count):
    rng = np.random.default_rng(0)
    y = rng.integers(class_count, size=3000)
    assert np.mean([len(tree_cuts(rng.normal(size=3000), y, FINE)) for _ in range(20)]) < 2
