import math

import numpy as np
import pytest
import torch

from fairviz.data.catalog import load_task
from fairviz.methods.fsns import Fsns
from fairviz.methods.losses import margin_deviation
from tests.methods.support import make_loop, planted_task, slide

TASK = planted_task(rows=1500, groups=3)


def test_the_margin_loss_has_its_check_value():
    margins = torch.tensor([-0.5, 1.0, 2.5])
    scores = torch.stack([torch.full((3,), -3.0), torch.ones(3), 1 + margins]).unsqueeze(0)
    y = torch.tensor([0.0, 0.0, 1.0]).view(1, 3, 1).expand(1, 3, 3)
    assert margin_deviation(scores, y, 0.5, 0.3).mean().item() == pytest.approx(1.7333, abs=1e-4)


@pytest.mark.parametrize(
    ("form", "distance", "least"),
    [
        ("cross-entropy", lambda p: -np.log(p).mean(), math.log(3)),
        ("l1", lambda p: np.abs(p - 1 / 3).sum(), 0),
    ],
)
def test_the_fairness_loss_is_the_mean_over_groups_of_the_distance_from_uniform(form, distance, least):
    model, loop = make_loop(TASK, "fsns", [1], fairness_loss=form)
    batch = loop.batch()
    logits = torch.randn(batch.a.shape, generator=torch.Generator().manual_seed(0))
    by_row = np.array([distance(p) for p in logits.softmax(1)[0].T.numpy()])
    group, weight = batch.a[0].argmax(0).numpy(), batch.row_weight.numpy()
    expected = np.mean([np.average(by_row[group == g], weights=weight[group == g]) for g in range(3)])
    assert model.fairness_loss(logits, batch).item() == pytest.approx(expected, rel=1e-5)
    assert model.fairness_loss(0 * logits, batch).item() == pytest.approx(least, abs=1e-6)


def test_at_weight_zero_the_adversary_has_no_say():
    def encoder_after(weight, **settings):
        model, loop = make_loop(TASK, "fsns", [weight], effort=0.5, **settings)
        list(loop)
        return model.encoder.layers[0].weight

    assert torch.equal(encoder_after(0), encoder_after(0, adversary_speed=1))
    assert not torch.equal(encoder_after(2), encoder_after(2, adversary_speed=1))


def test_pretraining_comes_first_and_trains_one_model_for_the_whole_stack():
    model, loop = make_loop(TASK, "fsns", [0, 1, 2], effort=0.2)
    models_by_stage = {step.stage.name: len(model.head.weight) for step in loop}
    assert list(models_by_stage.items()) == [("Pre-training", 1), ("Fair training", 3)]


def test_the_paper_preset_has_the_authors_sizes():
    model, loop = make_loop(planted_task(rows=1000), "fsns", [1], preset="paper")
    assert [layer.weight.shape[1] for layer in model.encoder.layers] == [64, 64, 64, 64]
    assert [layer.weight.shape[1:] for layer in model.adversary.layers] == [(64, 64)] * 3 + [(2, 64)]
    assert loop.plan[-1][1] == 500 * math.ceil(700 / 128)


def test_default_weights_reach_further_where_the_classes_are_even():
    assert Fsns.default_weights(load_task("adult").info)[-1] == 4
    assert Fsns.default_weights(load_task("compas").info)[-1] == 32


@pytest.mark.parametrize(("form", "weight"), [("cross-entropy", 16), ("l1", 6)])
def test_it_removes_a_planted_bias_and_costs_nothing_without_one(form, weight):
    # One adversarial run can end on a swing, so this is the mean over three tables.
    runs = [slide(planted_task(seed=seed), "fsns", [0, weight], fairness_loss=form) for seed in range(3)]
    accuracy, gap = np.mean(runs, axis=0)
    assert gap[0] > 0.25
    assert gap[1] < gap[0] / 2
    assert accuracy[1] > 0.75
    accuracy, gap = slide(planted_task(bias=0), "fsns", [0, weight], fairness_loss=form)
    assert gap[0] < 0.08
    assert accuracy[1] > accuracy[0] - 0.03
