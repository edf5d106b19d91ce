from dataclasses import replace

import numpy as np
import pytest
import torch

from fairviz.data.split import split_rows
from fairviz.errors import FairvizError
from fairviz.methods.base import Learner
from fairviz.methods.networks import Affine, widen
from fairviz.training import device
from fairviz.training.fit import fit_stack
from fairviz.training.optimiser import Optimiser
from fairviz.training.setup import resolve_setup, resolve_weights
from tests.methods.support import planted_task

TASK = planted_task(rows=800)
SPLIT = split_rows(TASK, 0, 0)
SETUP = resolve_setup(TASK.info, "fsns", settings={"effort": 1})
no_gpu = pytest.mark.skipif(device.usable_devices() != ["cpu"], reason="This machine has a GPU.")


def test_test_rows_have_no_say_in_a_model():
    y, features = TASK.y.copy(), TASK.features.copy()
    y[SPLIT.test] = 1 - y[SPLIT.test]
    features.loc[SPLIT.test, "skill"] = 1e6
    first, second = (
        fit_stack(task, SPLIT, SETUP, [0, 2], (0, 0), "cpu").model
        for task in (TASK, replace(TASK, y=y, features=features))
    )
    np.testing.assert_array_equal(first.scores(TASK.features), second.scores(TASK.features))
    np.testing.assert_array_equal(first.calibration, second.calibration)


def test_fitting_leaves_the_callers_torch_alone():
    torch.set_num_threads(2)
    state = torch.get_rng_state()
    with torch.no_grad():
        fit_stack(TASK, SPLIT, SETUP, [0], (0, 0), "cpu")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    assert threads == 2
    assert torch.equal(torch.get_rng_state(), state)


def test_curves_have_every_series_and_end_on_the_validation_figures():
    shares = []
    fit = fit_stack(TASK, SPLIT, SETUP, [0, 2], (0, 0), "cpu", lambda share, *_: shares.append(share))
    last = {(p.series, p.weight): p.value for p in fit.curves if p.step == fit.curves[-1].step}
    losses = {"label loss", "adversary loss", "fairness loss"}
    assert {series for series, _ in last} == losses | {"validation accuracy", "validation EOd"}
    accuracy = (fit.validation_decisions[1] == TASK.y[SPLIT.validation]).mean()
    assert last["validation accuracy", 2] == pytest.approx(accuracy)
    assert shares == sorted(shares)
    assert shares[-1] == pytest.approx(1)


def test_gradients_are_clipped_for_each_model_on_its_own():
    layer = Affine(1, 1)
    widen(layer, 3)
    optimiser = Optimiser(Learner([layer], 1.0, "sgd", clip=5))
    layer.weight.grad = torch.tensor([0.3, 30, torch.nan]).view(3, 1, 1)
    layer.bias.grad = torch.tensor([0.4, 40, 0]).view(3, 1, 1)
    optimiser.step(torch.tensor(1.0))
    assert layer.weight.flatten()[:2].tolist() == pytest.approx([-0.3, -3])


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"method": "fsn"}, "no method called 'fsn'. Choose from"),
        ({"criterion": "equalized-odds"}, "FSNS cannot aim at equalized-odds"),
        ({"preset": "fast"}, "no preset 'fast'"),
        ({"settings": {"gamma": 1}}, "no setting 'gamma'"),
        ({"settings": {"tolerance": 1}}, "tolerance = 1. Input should be less than 1"),
    ],
)
def test_a_bad_choice_is_named(choice, message):
    with pytest.raises(FairvizError, match=message):
        resolve_setup(TASK.info, **{"method": "fsns", **choice})


@pytest.mark.parametrize("weights", [[], [-1], [float("nan")], [float("inf")], ["one"], 3, "10", range(101)])
def test_bad_weights_are_refused(weights):
    with pytest.raises(FairvizError, match=r"[Ww]eight"):
        resolve_weights(TASK.info, SETUP, weights)


@pytest.mark.parametrize(
    ("kind", "reference"), [("sgd", torch.optim.SGD), ("adadelta", torch.optim.Adadelta)]
)
def test_optimizers_with_a_tensor_learning_rate_equal_torchs(kind, reference):
    layer, reference_layer = Affine(3, 2), Affine(3, 2)
    optimiser = Optimiser(Learner([layer], 0.5, kind, weight_decay=0.1))
    reference_optimiser = reference(reference_layer.parameters(), lr=0.5, weight_decay=0.1)
    for x in torch.randn(5, 1, 3, 8, generator=torch.Generator().manual_seed(0)):
        reference_optimiser.zero_grad()
        for network in (layer, reference_layer):
            (network(x) - 1).square().mean().backward()
        optimiser.step(torch.tensor(0.5))
        reference_optimiser.step()
    torch.testing.assert_close(layer.state_dict(), reference_layer.state_dict())


@no_gpu
def test_a_gpu_that_torch_cannot_use_gets_advice(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert device.choose_device("auto").type == "cpu"
    assert device.gpu_advice() is None
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho Example GPU\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    with pytest.raises(FairvizError, match=r"'cuda' is not available.*Example GPU.*pip uninstall torch"):
        device.choose_device("cuda")
