"""What the engine promises of any registered method."""

from functools import cache

import numpy as np
import pytest

from fairviz.data.split import split_rows
from fairviz.methods import METHODS, method_class
from fairviz.training.fit import fit_stack
from fairviz.training.setup import resolve_setup, resolve_weights
from tests.methods.support import make_loop, planted_task

TASK = planted_task(rows=900, groups=3, classes=3)
SPLIT = split_rows(TASK, 0, 0)
SHORT = {"effort": 0.4}
every_method = pytest.mark.parametrize("method", METHODS)
every_criterion = pytest.mark.parametrize(
    ("method", "criterion"), [(name, aim) for name in METHODS for aim in method_class(name).criteria]
)


def fit(method, weights, criterion=None, preset="default", settings=SHORT, device="cpu", task=TASK):
    setup = resolve_setup(task.info, method, criterion, preset, settings)
    return fit_stack(task, SPLIT, setup, weights, (0, 0), device)


def scores(result):
    return result.model.scores(TASK.features.iloc[SPLIT.test], TASK.a[SPLIT.test])


@cache
def stack(method, criterion):
    return fit(method, some_weights(method), criterion)


def usual_stack(method):
    return stack(method, method_class(method).criteria[0])


def some_weights(method):
    weights = method_class(method).weights
    return [weights[0], weights[len(weights) // 2], weights[-1]]


@every_criterion
def test_a_model_in_a_stack_equals_the_model_trained_alone(method, criterion):
    weights = some_weights(method)
    stacked = scores(stack(method, criterion))
    alone = scores(fit(method, weights[1:2], criterion))[0]
    error, effect_of_weight = np.abs(stacked[1] - alone).max(), np.abs(stacked[0] - alone).max()
    assert error < 1e-3
    assert effect_of_weight > 20 * error


@every_criterion
def test_steps_run_on_the_meta_device(method, criterion):
    """The meta device refuses stray CPU tensors and any reading of a value, as a captured GPU graph would."""
    model, loop = make_loop(TASK, method, some_weights(method), criterion, device="meta")
    loop.plan = [(stage, 2 if stage.steps else 1) for stage, _ in loop.plan]
    steps = list(loop)
    assert [step.stage.name for step in steps if step.ends_stage] == [stage.name for stage, _ in loop.plan]
    assert all(curve.is_meta for step in steps for curve in step.loss_totals.values())
    assert any(len(parameter) == 3 for parameter in model.parameters())


@every_method
def test_a_diverged_model_is_marked_and_spoils_no_other(method):
    low, _, high = some_weights(method)
    healthy, spoiled = usual_stack(method), fit(method, [low, float("nan"), high])
    assert spoiled.model.failed.tolist() == [False, True, False]
    np.testing.assert_array_equal(scores(spoiled)[::2], scores(healthy)[::2])


@every_method
def test_a_fitted_model_gives_a_row_the_same_scores_however_it_is_asked(method):
    model = usual_stack(method).model
    rows, a = TASK.features.iloc[:40], TASK.a[:40]
    together = model.scores(rows, a)
    assert together.shape == (3, 3, 40)
    np.testing.assert_array_equal(model.scores(rows, a), together)
    np.testing.assert_allclose(model.select(2).scores(rows[7:8], a[7:8])[0], together[2, :, 7:8], rtol=1e-6)
    if not model.setup.reads_group:
        np.testing.assert_array_equal(model.scores(rows, (a + 1) % 3), together)
    if model.setup.has_representation:
        assert model.representations(rows, a)[-1].shape[:2] == (3, 40)


@every_method
def test_default_weights_rise_from_zero(method):
    weights = method_class(method).default_weights(TASK.info)
    assert weights[0] == 0
    assert (np.diff(weights) > 0).all()
    assert 10 <= len(weights) <= 14


@pytest.mark.parametrize("method", [name for name in METHODS if method_class(name).paper_weights])
def test_the_paper_preset_trains(method):
    weights = resolve_weights(TASK.info, resolve_setup(TASK.info, method, preset="paper"))
    result = fit(method, [weights[0], weights[-1]], preset="paper", settings={"epochs": 2})
    assert result.model.setup.settings["shrinkage"] == 0
    assert not result.model.failed.any()
