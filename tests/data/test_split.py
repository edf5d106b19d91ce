import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairviz.data.split import split_rows
from fairviz.data.task import make_task
from fairviz.errors import FairvizError


def task_with(sizes, feature=0.5):
    cells = np.random.default_rng(0).permutation(np.repeat(range(len(sizes)), sizes))
    return make_task(np.full(len(cells), feature), cells % 2, cells // 2), cells


@settings(max_examples=30)
@given(st.lists(st.integers(1, 80), min_size=3, max_size=12), st.integers(0, 2**40))
def test_every_cell_is_split_70_15_15_to_the_row(sizes, seed):
    sizes = np.array([7, *sizes])
    task, cells = task_with(sizes)
    split = split_rows(task, seed, 0)
    parts = split.train, split.validation, split.test
    assert sorted(np.concatenate(parts)) == list(range(len(cells)))
    assert set(cells[split.train]) == set(cells)
    for rows, share in zip(parts, (0.7, 0.15, 0.15), strict=True):
        assert len(rows) > 0
        assert np.abs(np.bincount(cells[rows], minlength=len(sizes)) - sizes * share).max() <= 1


def test_splits_ignore_features_and_are_independent():
    task, _ = task_with([2000] * 4)
    assert np.array_equal(split_rows(task, 3, 1).test, split_rows(task_with([2000] * 4, 9.5)[0], 3, 1).test)
    first = split_rows(task, 0, 1).test
    for seed, repeat in [(1, 0), (0, 0), (1, 1), (2**32, 0)]:
        assert np.isin(split_rows(task, seed, repeat).test, first).mean() == pytest.approx(0.15, abs=0.04)


def test_a_table_too_small_to_split_is_refused():
    with pytest.raises(FairvizError, match="too few"):
        split_rows(task_with([2, 1, 1, 1])[0], 0, 0)
