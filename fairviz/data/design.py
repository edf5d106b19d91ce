"""Upper bounds on design effects, which assume that a person's rows are identical.

They need no predictions. They bound the number of people in a cell from below, and stand in where a model
has no cluster-robust estimate.
"""

import numpy as np

from fairviz.data.info import TaskInfo
from fairviz.data.split import split_rows
from fairviz.data.task import Task


def design_effects(
    people: np.ndarray,
    keys: tuple[np.ndarray, ...],
    shape: tuple[int, ...],
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """Kish's effect in each cell of `shape`, given each row's person and its `keys`.

    A person who is in k cells counts k times over. By Cauchy and Schwarz that covers any covariance between
    the cells, which can then be pooled and compared as if they were independent. Weights under 1 give an
    effect under 1, so that their scale does not matter.
    """
    size = int(np.prod(shape))
    pairs, pair_of_row = np.unique(people * size + np.ravel_multi_index(keys, shape), return_inverse=True)
    person, cell = np.divmod(pairs, size)
    rows = np.bincount(pair_of_row, weights)
    squares, totals = (
        np.bincount(cell, each, size) for each in (np.bincount(person)[person] * rows**2, rows)
    )
    return np.divide(squares, totals, out=np.ones(size), where=totals > 0).reshape(shape)


def with_test_effects(task: Task, seed: int) -> TaskInfo:
    """The task's description, with the effects of the first repeat's test rows if those are dependent."""
    if task.people is None and task.weights is None:
        return task.info
    rows = split_rows(task, seed, 0).test
    cells = task.a[rows], task.y[rows]
    effects = design_effects(task.people_of(rows), cells, np.shape(task.info.cell_sizes))
    changes = {"design_effects": tuple(map(tuple, effects.tolist()))}
    if task.weights is not None:
        sizes, respondents = np.zeros(effects.shape, dtype=int), np.unique(rows)
        np.add.at(sizes, (task.a[respondents], task.y[respondents]), 1)
        changes["test_cell_sizes"] = tuple(map(tuple, sizes.tolist()))
    return task.info.model_copy(update=changes)
