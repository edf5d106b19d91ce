"""Encoders that store no individual's value, so that a model can be exported exactly as it was evaluated."""

import math

import numpy as np
import pandas as pd

from fairviz.data.columns import CategoryColumn, NumberColumn, Scheme
from fairviz.data.datasets import DATASETS
from fairviz.data.encoding import Encoder
from fairviz.data.features import column_numbers
from fairviz.data.info import TaskInfo
from fairviz.data.rare_values import MIN_SHARED_ROWS, find_shared_values
from fairviz.data.task import Task


def fit_model_encoder(
    task: Task, features: pd.DataFrame, labels: np.ndarray, scheme: Scheme, people: np.ndarray | None = None
) -> Encoder:
    """Fit on the training `features` and `labels`. The task's other rows only count towards the threshold.

    The built-in data sets are public, and keep their exact encoding.
    """
    encoder = Encoder.fit(features, labels, scheme, people)
    if task.info.name in DATASETS:
        return encoder
    columns = [
        _pool_rare_values(column, task, features[column.name])
        if isinstance(column, CategoryColumn)
        else _round_statistics(column, column_numbers(task.features[column.name]), scheme)
        for column in encoder.columns
    ]
    return encoder.model_copy(update={"columns": tuple(columns)})


def redact_encoder(encoder: Encoder, task: TaskInfo) -> Encoder:
    """Unlist the pooled values of a plain `Encoder.fit`. They are encoded as before, and new values too."""
    if task.name in DATASETS:
        return encoder
    columns = [
        # Their fraction of the rows is not recorded, so no number of them makes a table suspect.
        column.model_copy(update={"pooled": (), "pools_unknown": True, "expected_unknown": 1.0})
        if isinstance(column, CategoryColumn) and column.pooled and not column.pools_unknown
        else column
        for column in encoder.columns
    ]
    return encoder.model_copy(update={"columns": tuple(columns)})


def _pool_rare_values(column: CategoryColumn, task: Task, training_values: pd.Series) -> CategoryColumn:
    shared_values = find_shared_values(task.features[column.name], task.people)
    categories = tuple(name for name in column.categories if name in shared_values)
    pooled = tuple(name for name in column.pooled if name in shared_values)
    rare_values = {*column.categories, *column.pooled} - shared_values
    return column.model_copy(
        update={
            "categories": categories,
            "pooled": pooled,
            "pools_unknown": bool(pooled or rare_values),
            "expected_unknown": column.expected_unknown + float(training_values.isin(rare_values).mean()),
        }
    )


def _round_statistics(column: NumberColumn, numbers: np.ndarray, scheme: Scheme) -> NumberColumn:
    """A median, a minimum and a maximum are each one row's value, and a sparse column's mean reveals one."""

    def is_shared(value: float) -> bool:
        return int(np.isclose(numbers, value, rtol=1e-12, atol=0).sum()) >= MIN_SHARED_ROWS

    if column.limits == (0.0, 0.0):
        return (
            column if is_shared(column.median) else column.model_copy(update={"median": 0.0, "centre": 0.0})
        )
    digits = -math.floor(math.log10(column.scale / 2))
    if scheme == "minmax":
        step, low, high = 10.0**-digits, column.centre, column.centre + column.scale
        centre = low if is_shared(low) else round(math.floor(low / step) * step, digits)
        scale = (high if is_shared(high) else round(math.ceil(high / step) * step, digits)) - centre
    else:
        centre, scale = round(column.centre, digits + 1), round(column.scale, digits + 1)
    median = column.median
    if not is_shared(median):
        # The interquartile range, because one outlier can make the scale larger than all other values.
        spread = np.ptp(np.nanquantile(np.clip(numbers, -1e100, 1e100), [0.25, 0.75])) or column.scale
        median = round(median, 1 - math.floor(math.log10(spread)))
    return column.model_copy(update={"median": median, "centre": centre, "scale": scale or column.scale})
