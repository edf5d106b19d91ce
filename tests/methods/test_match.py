import numpy as np
import pytest
import torch
from scipy.optimize import linprog
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

from fairviz.data.info import DecisionRule
from fairviz.data.split import split_rows
from fairviz.data.task import make_task
from fairviz.methods import prices
from fairviz.methods.confidence import Matching
from fairviz.metrics.gaps import CRITERIA
from fairviz.training.calibration import probabilities
from fairviz.training.fit import fit_stack
from fairviz.training.setup import resolve_setup
from tests.methods.support import make_loop, planted_task, slide

TASK = planted_task()


def fit(task, weights, criterion=None, **settings):
    split = split_rows(task, 0, 0)
    setup = resolve_setup(task.info, "match", criterion, settings=settings)
    return fit_stack(task, split, setup, weights, (0, 0), "cpu").model, split


def with_rule(task, rule):
    return make_task(task.features, task.y, task.a, rule=rule)


def gap_length(task, rows, decisions, criterion):
    """The root of the summed squares of each rate's distance from the groups' mean rate."""
    y, a, classes = task.y[rows], task.a[rows], range(len(task.info.classes))
    strata = {
        "equalized-odds": [(y == label, classes) for label in classes],
        "demographic-parity": [(y >= 0, classes)],
        "equal-opportunity": [(y == task.info.positive, [task.info.positive])],
    }[criterion]
    rates = [
        [np.mean(decisions[stratum & (a == group)] == decided) for group in np.unique(a)]
        for stratum, outcomes in strata
        for decided in outcomes
    ]
    return np.linalg.norm(rates - np.mean(rates, axis=1, keepdims=True))


@pytest.mark.parametrize(
    ("criterion", "task"),
    [(criterion, task) for criterion in CRITERIA for task in (TASK, planted_task(groups=3, classes=3))]
    + [("equalized-odds", with_rule(TASK, DecisionRule(kind="top", share=0.3)))],
)
def test_a_weight_shrinks_the_training_gaps_to_one_over_one_plus_itself(criterion, task):
    model, split = fit(task, [0, 1, 3], criterion)
    decisions = model.decisions(task.features.iloc[split.train])
    lengths = np.array([gap_length(task, split.train, one, criterion) for one in decisions])
    assert lengths[0] > 0.08
    beyond_bound = lengths - lengths[0] / [1, 2, 4]
    assert beyond_bound.min() > -0.01
    assert beyond_bound.max() < 0.03  # the bound gives way by a part of the sampling error


def test_no_rule_with_the_same_gaps_is_much_more_accurate():
    """A linear programme over 40 x 2 kinds of row, free to randomise, gives the best that any rule can do."""
    task = planted_task(rows=20_000)
    skill = np.digitize(task.features["skill"], np.quantile(task.features["skill"], np.arange(1, 40) / 40))
    side = (task.features["proxy"] > 0).to_numpy()
    task = make_task({"skill": skill, "side": side}, task.y, task.a)
    model, split = fit(task, [0, 9])
    kind, y, a = (2 * skill + side)[split.train], task.y[split.train], task.a[split.train]

    def shares(rows):
        return np.bincount(kind[rows], minlength=80) / rows.sum()

    gaps = np.array([shares((y == label) & (a == 1)) - shares((y == label) & (a == 0)) for label in (0, 1)])
    gain = np.bincount(kind, 2 * y - 1) / len(y)
    free, fair = (
        np.bincount(kind, one) / np.bincount(kind) for one in model.decisions(task.features.iloc[split.train])
    )
    best = linprog(-gain, A_eq=gaps, b_eq=gaps @ fair, bounds=(0, 1))
    assert gain @ free - gain @ fair > 0.008
    assert gain @ fair > -best.fun - 0.003


def test_it_removes_a_planted_bias_and_costs_nothing_without_one():
    accuracy, gap = slide(TASK, "match", [0, 12])
    assert gap[0] > 0.25
    assert gap[1] < gap[0] / 2
    assert accuracy[1] > 0.8
    accuracy, gap = slide(planted_task(bias=0), "match", [0, 12])
    assert gap.max() < 0.1
    assert accuracy[1] > accuracy[0] - 0.015


def test_it_does_not_chase_a_gap_that_is_noise_at_any_cost(monkeypatch):
    def cost():
        tasks = [planted_task(rows=1500, bias=0, seed=seed) for seed in range(3)]
        blind = [make_task(task.features[["skill", "region"]], task.y, task.a) for task in tasks]
        return -np.mean([np.diff(slide(task, "match", [0, 1000])[0]) for task in blind])

    guarded = cost()
    monkeypatch.setattr(prices, "_GIVE", 1e-3)
    assert guarded < 0.02 < cost()


def test_matching_hides_the_group_and_changes_no_decision():
    def attack(**settings):
        model, split = fit(TASK, [40], "demographic-parity", **settings)
        (z,) = model.representations(TASK.features)[-1]
        attacker = HistGradientBoostingClassifier(max_iter=20).fit(z[split.train], TASK.a[split.train])
        held_out = np.concatenate([split.validation, split.test])
        guesses = attacker.decision_function(z[held_out])
        return roc_auc_score(TASK.a[held_out], guesses), model.decisions(TASK.features)

    (matched, decisions), (unmatched, same_decisions) = attack(), attack(matching=0)
    assert matched < 0.65
    assert unmatched > 0.75
    np.testing.assert_array_equal(decisions, same_decisions)


@pytest.mark.parametrize("share", [0.05, 0.9])
def test_the_top_rule_flags_its_share_at_every_weight_and_stays_calibrated(share):
    task = with_rule(TASK, DecisionRule(kind="top", share=share))
    model, split = fit(task, [0, 2, 30])
    np.testing.assert_allclose(model.decisions(task.features.iloc[split.train]).mean(1), share, atol=0.003)
    new = planted_task(rows=20_000, seed=1)
    np.testing.assert_allclose(model.decisions(new.features).mean(1), share, atol=0.02)
    for chances in probabilities(model.scores(new.features), model.calibration)[:, 1]:
        errors = (chances - new.y)[chances.argsort(kind="stable")]
        assert np.abs(errors.reshape(10, -1).mean(1)).max() < 0.12  # 900 rows calibrate it


def test_with_a_rare_label_it_finds_positives_and_still_closes_the_gap():
    rng = np.random.default_rng(0)
    rare = 2 * TASK.features["skill"].to_numpy() + 2 * TASK.a + rng.normal(size=len(TASK.a)) > 4
    task = make_task(TASK.features, rare, TASK.a)
    assert task.info.rule.kind == "balanced"
    model, split = fit(task, [0, 12], "demographic-parity")
    rows = np.concatenate([split.validation, split.test])
    free, fair = model.decisions(task.features.iloc[rows])
    assert min(free[task.y[rows] == 1].mean(), fair[task.y[rows] == 1].mean()) > 0.75
    lengths = [gap_length(task, rows, one, "demographic-parity") for one in (free, fair)]
    assert lengths[1] < lengths[0] / 3


def test_mismatch_is_unbiased_for_the_kernel_distance():
    model, loop = make_loop(TASK, "match", [1], "demographic-parity", batch_size=61)
    batch, generator = loop.batch(), torch.Generator().manual_seed(0)
    contrasts, side = batch.comparisons["demographic-parity"].contrasts, 2 * batch.a[:, 1:] - 1

    matching = Matching(model.confidence, torch.zeros(1, 2, 1), contrasts, batch)

    def mean_mismatch(draw):
        return np.mean([matching.mismatch(draw(), batch).item() for _ in range(1500)])

    assert abs(mean_mismatch(lambda: torch.randn(side.shape, generator=generator))) < 0.004
    # Two points a distance of 2 apart: each cell is half of that kernel distance from their mean.
    kernel = np.exp(-np.square(2 * np.geomspace(1, 8, 12)) / 2).mean()
    assert mean_mismatch(lambda: side) == pytest.approx(2 * (2 - 2 * kernel) / 4, rel=0.04)
