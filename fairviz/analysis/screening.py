"""How well each feature alone predicts the label, and how well it gives the group away."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairviz.analysis.auc import Auc, group_auc
from fairviz.analysis.sampling import row_weights, sample_rows
from fairviz.data.features import column_numbers
from fairviz.data.split import split_rows
from fairviz.data.task import Task

MAX_ROWS = 20_000
# Wide tables and many groups get fewer rows, so that the work stays bounded.
MAX_WORK = 20_000_000
MIN_ROWS = 1_000
NUMBER_RANGES = 16
# Each value's rates lean towards the overall ones, as if by this many more rows.
PRIOR_ROWS = 5
SUSPICIOUS_AUC = 0.8


@dataclass(frozen=True)
class Screening:
    """Held-out AUCs by column, the highest first. Empty where there are too few rows."""

    label: dict[str, Auc]
    group: dict[str, Auc]
    rows: int

    @property
    def suspicious(self) -> list[str]:
        """Columns that may only be known after the outcome. A few lucky rows are not enough."""
        return [
            name
            for name, auc in self.label.items()
            if round(auc.value, 2) >= SUSPICIOUS_AUC and auc.low > 0.6
        ]


def screen_columns(task: Task) -> Screening:
    """Rates by value are learned on half of the training rows and scored on the other half, both ways.

    The test rows of the default split are not read, so dropping a column here does not tune on them.
    """
    train = split_rows(task, 0, 0).train
    work = task.features.shape[1] * (len(task.info.groups) + len(task.info.classes))
    rows = sample_rows(train, task.a, int(np.clip(MAX_WORK // work, MIN_ROWS, MAX_ROWS)))
    weight = row_weights(rows, train, task.a)
    units = np.unique(task.people_of(rows), return_inverse=True)[1]
    half = np.random.default_rng(0).permutation(units.max() + 1)[units] % 2 == 0
    values = {str(name): _values(column.iloc[rows]) for name, column in task.features.items()}

    def ranked(target: np.ndarray) -> dict[str, Auc]:
        if min(len(np.unique(target[side])) for side in (half, ~half)) < 2:
            return {}
        found = {name: _held_out_auc(codes, target, weight, half, units) for name, codes in values.items()}
        return dict(sorted(found.items(), key=lambda entry: -entry[1].value))

    return Screening(ranked(task.y[rows]), ranked(task.a[rows]), len(rows))


def _values(column: pd.Series) -> np.ndarray:
    """Codes from 0, with many different numbers in ranges. Blank is a value: being filled in can leak too."""
    numbers = column_numbers(column)
    known = numbers[~np.isnan(numbers)]
    if not isinstance(column.dtype, pd.CategoricalDtype) and len(np.unique(known)) > NUMBER_RANGES:
        edges = np.unique(np.quantile(known, np.linspace(0, 1, NUMBER_RANGES + 1)[1:-1]))
        numbers = np.where(np.isnan(numbers), np.nan, np.searchsorted(edges, numbers))
    return pd.factorize(numbers)[0] + 1


def _held_out_auc(
    codes: np.ndarray, target: np.ndarray, weight: np.ndarray, half: np.ndarray, people: np.ndarray
) -> Auc:
    shape = target.max() + 1, codes.max() + 1
    scores = np.empty((shape[0], len(codes)))
    for learn in (half, ~half):
        cells = target[learn] * shape[1] + codes[learn]
        counts = np.bincount(cells, weight[learn], shape[0] * shape[1]).reshape(shape)
        overall = counts.sum(axis=1, keepdims=True) / counts.sum()
        # As a difference from this half's own rates, so that the two halves' scores can be pooled.
        lift = (counts - overall * counts.sum(axis=0)) / (counts.sum(axis=0) + PRIOR_ROWS)
        scores[:, ~learn] = lift.round(12)[:, codes[~learn]]
    return group_auc(scores, target, weight, people)
