from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.special import expit
from scipy.stats import norm

from fairviz.data.split import split_rows
from fairviz.methods.farconvae import flipped_twin, real_twin
from fairviz.training.fit import fit_stack
from fairviz.training.setup import resolve_setup
from tests.methods.adversaries import chance_of, forward, rows_of, uneven_task, values
from tests.methods.support import make_loop, slide
from tests.methods.variational import divergence, draw, normal_of, planted_rare_label, prior, steady


def gelu_forward(network, rows):
    hidden = forward(network.layers[0], rows)
    return forward(network.layers[1], hidden * norm.cdf(hidden))


@pytest.mark.parametrize(
    ("kernel", "closeness"), [("exponential", lambda d: np.exp(-d)), ("student", lambda d: 1 / (1 + d))]
)
def test_the_objective_is_the_papers(kernel, closeness):
    weights = np.array([0, 0.7])
    method, loop = make_loop(uneven_task(), "farconvae", weights, preset="paper", kernel=kernel, swap=0.75)
    batch = steady(loop.batch())
    x, y, a, weight = rows_of(batch)
    width, groups = method.settings.code, (a, 1 - a)
    outputs = [gelu_forward(method.encoder, np.hstack([x, np.eye(2)[g], np.eye(2)[y]])) for g in groups]
    content = [normal_of(output[:, : 2 * width]) for output in outputs]
    sensitive = [normal_of(output[:, 2 * width :]) for output in outputs]

    def distance(p, q):
        return weight @ (divergence(p, q) + divergence(q, p)) / (2 * width)

    def compute_errors(content_of, row):
        """(features + 1,): the binary cross-entropy of each element of [x, a]."""
        output = gelu_forward(method.decoder, np.hstack([draw(content[content_of]), draw(sensitive[row])]))
        chance = expit(output[:, :-2])
        features = -(x * np.log(chance) + (1 - x) * np.log(1 - chance))
        return weight @ np.column_stack([features, -np.log(chance_of(groups[row], output[:, -2:]))])

    label = np.mean([weight @ -np.log(chance_of(y, forward(method.head, draw(q)))) for q in content])
    pull = np.mean([weight @ divergence(q, prior()) for q in content + sensitive]) / width
    pushed = [sensitive, (content[0], sensitive[0]), (content[1], sensitive[1])]
    contrast = distance(*content) + sum(closeness(distance(*pair)) for pair in pushed)
    errors = (compute_errors(0, 0) + compute_errors(1, 1)) / 2
    own = errors[:-1].mean() + errors[-1]
    swapped = (compute_errors(1, 0) + compute_errors(0, 1)).mean() / 2

    (update,) = method.train_fairly(batch)
    expected = own + label + 0.2 * pull + weights * contrast + np.array([0, 0.75]) * swapped
    assert values(update.loss) == pytest.approx(expected, rel=1e-5)
    assert values(update.curves["swap loss"]) == pytest.approx([swapped], rel=1e-5)


def test_standardised_numbers_are_rebuilt_by_squared_error():
    method, loop = make_loop(uneven_task(), "farconvae", [1])
    batch, flags = loop.batch(), sum(method.shape.choices)
    x = rows_of(batch)[0]
    assert 0 < flags < x.shape[1]
    output = torch.zeros(1, x.shape[1] + 2, len(x))
    feature_error, group_error = method.compute_decoder_errors(output, batch.x, batch.group)
    expected = flags * np.log(2) + np.square(x[:, flags:]).sum(1)
    assert values(feature_error)[0] == pytest.approx(expected, rel=1e-5)
    assert values(group_error)[0] == pytest.approx(np.log(2), rel=1e-5)


def test_one_gradient_norm_is_clipped_over_encoder_and_decoder():
    method, _ = make_loop(uneven_task(), "farconvae", [1])
    clipped = [learner for learner in method.stages()[-1].learners.values() if learner.clip]
    assert [(list(learner.networks), learner.clip) for learner in clipped] == [
        ([method.encoder, method.decoder], 2.0)
    ]


def test_a_flipped_twin_is_the_same_row_in_any_other_group():
    batch = make_loop(uneven_task(groups=3), "farconvae", [1])[1].batch()
    x, group = flipped_twin(batch)
    assert torch.equal(x, batch.x)
    moves = set(zip(batch.group[0].argmax(0).tolist(), group[0].argmax(0).tolist(), strict=True))
    assert moves == {(g, h) for g in range(3) for h in range(3) if g != h}


@pytest.mark.parametrize("batch_size", [128, 600])
def test_a_real_twin_has_the_same_label_and_another_group(batch_size):
    batch = make_loop(uneven_task(groups=3), "farconvae", [1], batch_size=batch_size)[1].batch()
    _, y, a, _ = rows_of(batch)
    numbers, group = real_twin(replace(batch, x=torch.arange(len(y)).float().view(1, 1, -1)))
    twins = numbers.flatten().long().numpy()
    assert (y[twins] == y).all()
    assert (a[twins] != a).all()
    assert (group[0].argmax(0).numpy() == a[twins]).all()


def test_predictions_do_not_depend_on_held_out_labels():
    task = uneven_task()
    split, y = split_rows(task, 0, 0), task.y.copy()
    y[split.test] = np.random.default_rng(0).permutation(y[split.test])
    setup = resolve_setup(task.info, "farconvae", settings={"taught_label": "true", "effort": 0.5})
    honest, shuffled = (
        fit_stack(version, split, setup, [0], (0, 0), "cpu").model.scores(
            task.features.iloc[split.test], task.a[split.test]
        )
        for version in (task, replace(task, y=y))
    )
    np.testing.assert_array_equal(honest, shuffled)
    assert 0.75 < (honest[0].argmax(0) == task.y[split.test]).mean() < 0.95


def test_a_small_table_still_gets_enough_steps():
    settings = make_loop(uneven_task(), "farconvae", [1])[0].settings
    assert [settings.steps(rows) for rows in (700, 3600, 10_000)] == [60, 60, 100]


def test_it_shrinks_a_planted_bias_and_finds_none_in_the_control():
    accuracy, gap = slide(planted_rare_label(bias=1), "farconvae", [0, 1])
    assert gap[0] > 0.2
    assert gap[1] < gap[0] / 2
    assert accuracy[1] > 0.8
    accuracy, gap = slide(planted_rare_label(bias=0), "farconvae", [0, 1])
    assert gap.max() < 0.08
    assert accuracy[1] > 0.79
