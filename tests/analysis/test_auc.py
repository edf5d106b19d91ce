from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from fairviz.analysis.auc import group_auc
from fairviz.analysis.screening import screen_columns
from fairviz.data.task import make_task


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.integers(2, 5))
def test_it_is_scikit_learns_weighted_mean_over_the_groups_that_have_rows(seed, present):
    random = np.random.default_rng(seed)
    a, weight = np.arange(60) % present, random.uniform(0.2, 3, 60)
    scores = random.integers(0, 5, (5, 60))  # many ties
    aucs = [roc_auc_score(a == g, scores[g], sample_weight=weight) for g in range(present)]
    expected = np.average(aucs, weights=np.bincount(a, weight) if present > 2 else None)
    assert group_auc(scores, a, weight).value == pytest.approx(expected)


@pytest.mark.parametrize("sizes", [(200, 100), (300, 8), (150, 100, 10)])
def test_the_interval_covers_the_true_auc(sizes):
    random, a = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes)
    true, covered = NormalDist().cdf(2**-0.5), []
    for _ in range(1000):
        scores = random.normal(size=(len(sizes), len(a))) + (a == np.arange(len(sizes))[:, None])
        _, low, high = group_auc(scores, a, np.ones(len(a)))
        covered.append(low <= true <= high)
    assert 0.92 < np.mean(covered) < 0.995


def test_copies_of_a_person_do_not_narrow_the_interval():
    a = np.arange(200) % 2
    scores, people = np.random.default_rng(0).normal(size=(2, 200)), np.arange(200).repeat(9)
    copied = group_auc(scores[:, people], a[people], np.ones(1800), people)
    assert copied == pytest.approx(group_auc(scores, a, np.ones(200)), abs=0.002)


def test_a_few_perfectly_ranked_rows_are_not_certain():
    a = np.repeat([0, 1], [50, 2])
    auc = group_auc(np.stack([-a, a]), a, np.ones(52))
    assert auc.value == pytest.approx(1)
    assert auc.low < 0.6


def test_one_group_alone_is_undefined():
    assert np.isnan(group_auc(np.zeros((2, 9)), np.zeros(9, int), np.ones(9))).all()


@pytest.mark.parametrize(("row_count", "tiny_sizes"), [(1000, [4, 4]), (1000, [2] * 10), (10_000, [40, 40])])
def test_tiny_groups_do_not_dilute_a_proxy(row_count, tiny_sizes):
    random = np.random.default_rng(0)
    sex = random.choice(["female", "male"], row_count).astype(object)
    title = np.where((sex == "male") ^ (random.random(row_count) < 0.02), "Mr", "Ms")
    features, y = pd.DataFrame({"title": title}), random.integers(0, 2, row_count)
    expected = screen_columns(make_task(features, y, sex)).group["title"].value
    sex[: sum(tiny_sizes)] = np.repeat([f"other {index}" for index in range(len(tiny_sizes))], tiny_sizes)
    assert expected > 0.96
    assert screen_columns(make_task(features, y, sex)).group["title"].value == pytest.approx(
        expected, abs=0.015
    )
