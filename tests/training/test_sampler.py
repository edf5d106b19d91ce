import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from fairviz.data.catalog import load_task
from fairviz.data.encoding import Encoder
from fairviz.data.task import make_task
from fairviz.methods.settings import Settings
from fairviz.training.quota import batch_quota, survey_quota
from fairviz.training.rows import DeviceTable, Rows
from fairviz.training.sampler import Sampler

CPU = torch.device("cpu")


@given(
    arrays(int, st.tuples(st.integers(2, 6), st.integers(2, 4)), elements=st.integers(0, 5000)).filter(
        np.any
    ),
    st.floats(0, 1),
    st.integers(16, 600),
)
def test_any_quota_weighs_each_cell_as_the_table_does(sizes, even_share, batch_size):
    quota = batch_quota(sizes, sizes >= 50, Settings(even_share=even_share, batch_size=batch_size))
    weights = np.zeros(sizes.shape)
    np.add.at(weights, (quota.a, quota.y), quota.weight)
    np.testing.assert_allclose(weights, sizes / sizes.sum())
    assert len(quota.y) <= batch_size + sizes.size


def test_balancing_raises_every_cell_but_the_small_ones_to_the_largest():
    sizes = np.array([[1000, 100], [300, 10]])
    quota = batch_quota(sizes, sizes >= 50, Settings(balance=True))
    weights = np.bincount(quota.a * 2 + quota.y, quota.weight)
    np.testing.assert_allclose(weights, np.array([1000, 1000, 1000, 10]) / 3010)


def sampler_of(sizes):
    """Each row's one feature is its number, scaled to [0, 1]."""
    a, y = np.divmod(np.repeat(np.arange(np.size(sizes)), np.ravel(sizes)), 2)
    task = make_task(pd.DataFrame({"number": np.arange(len(y)) / (len(y) - 1)}), y, a, keep=True)
    rows = Rows(Encoder.fit(task.features, y, "minmax").transform(task.features), task.y, task.a)
    quota = batch_quota(rows.cell_sizes(task.info), task.info.penalised_cells, Settings(batch_size=64))
    return task, Sampler(rows, task.info, quota, CPU, np.random.default_rng(0), steps=120)


def test_batches_hold_the_rows_that_their_labels_say_and_pass_through_all():
    task, sampler = sampler_of([[300, 60], [120, 90]])
    batches = np.array([(sampler.draw_rows()[0][0, -1] * 569).round().int().numpy() for _ in range(200)])
    assert (task.y[batches] == sampler.y[0].argmax(0).numpy()).all()
    assert (task.a[batches] == sampler.group[0].argmax(0).numpy()).all()
    assert np.ptp(np.bincount(batches.ravel())[:300]) <= 1


def test_small_cells_train_the_label_but_stay_out_of_the_penalty():
    _, sampler = sampler_of([[300, 60], [120, 10], [5, 5]])
    group, label = sampler.group[0].argmax(0), sampler.y[0].argmax(0)
    small = (group == 2) | ((group == 1) & (label == 1))
    assert sampler.a.shape[1] == 2
    assert (sampler.a[0].sum(0) == ~small).all()
    assert (sampler.row_weight[small] > 0).all()
    assert all((c.even_weight[small] == 0).all() for c in sampler.comparisons.values())
    # The first group's positives have nobody left to be compared with.
    assert sampler.comparisons["equalized-odds"].present.tolist() == [[1, 1], [0, 0]]


def test_a_group_mean_undoes_the_even_draw():
    _, sampler = sampler_of([[300, 60], [120, 90]])
    base_rates = sampler.comparisons["demographic-parity"].cell_means(sampler.y[0, 1])
    assert base_rates[0].tolist() == pytest.approx([60 / 360, 90 / 210])


@pytest.mark.parametrize("scheme", ["steps", "bins", "minmax"])
def test_the_device_expands_rows_as_the_encoder_does(scheme):
    task = load_task("german")
    encoded = Encoder.fit(task.features, task.y, scheme).transform(task.features)
    expanded = torch.cat([x for x, _ in DeviceTable(encoded, CPU).chunks(task.a, 2)], dim=2)
    np.testing.assert_array_equal(expanded[0].T.numpy(), encoded.dense())


@pytest.mark.parametrize("seed", range(5))
def test_a_survey_keeps_small_cells_whole_and_every_cells_share(seed):
    sizes = np.random.default_rng(seed).choice([0, 3, 900, 40_000, 2_000_000], (4, 3))
    quota = survey_quota(sizes, sizes > 50, Settings())
    cell = quota.a * 3 + quota.y
    places = np.bincount(cell, minlength=12).reshape(4, 3)
    np.testing.assert_array_equal(places, np.minimum(sizes, places.max()))
    assert 900 < places.max() <= places.sum() <= 100 * np.sqrt(sizes.sum())
    np.testing.assert_allclose(np.bincount(cell, quota.weight, 12), sizes.ravel() / sizes.sum())


def test_folds_keep_a_person_together_and_are_stratified():
    rng = np.random.default_rng(0)
    people = rng.permutation(np.repeat(np.arange(400) * 7, 3))
    y, a = people % 2, (people % 3 == 0).astype(int)
    x = Encoder.fit({"value": people}, y).transform({"value": people})
    folds = Rows(x, y, a, people).assign_folds(5)
    assert len(set(zip(people, folds, strict=True))) == 400
    row_counts = np.bincount((2 * y + a) * 5 + folds).reshape(4, 5)
    assert np.ptp(row_counts, axis=1).max() <= 3
