"""Reading the stored tables of counts back into arrays for fairviz.metrics. No heavy library is loaded."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairviz.data.info import TaskInfo
from fairviz.metrics.gaps import Criterion

TITLES = {
    "constant": "Constant classifier",
    "logistic": "Logistic regression",
    "mlp": "MLP",
    "trees": "Boosted trees",
    "forest": "Random forest",
    "gstar": "GSTAR",
    "frontier": "GSTAR frontier (optimistic: fitted to the test rows)",
}
# The `point` of a model that belongs to no weight.
NO_POINT = -1
_CELL = ["group", "label", "prediction"]


@dataclass(frozen=True)
class Gstar:
    """A row is predicted positive where the MLP's log-odds exceed its group's threshold."""

    weights: np.ndarray  # (points,)
    thresholds: np.ndarray  # (repeats, points, groups)
    counts: np.ndarray  # (repeats, points, groups, 2, 2)


@dataclass(frozen=True)
class Downstream:
    """One kind of classifier. Counts are zero at a weight that failed."""

    features: np.ndarray  # (runs, groups, classes, classes)
    z: np.ndarray  # (runs, weights, groups, classes, classes)


def count_rows(counts: np.ndarray, **keys: object) -> pd.DataFrame:
    """The stored form of ([points,] groups, classes, classes): a row per cell and a column per key."""
    axes = ["point", *_CELL][-counts.ndim :]
    cells = dict(zip(axes, np.indices(counts.shape, dtype=np.int8).reshape(counts.ndim, -1), strict=True))
    return pd.DataFrame(keys | cells | {"count": counts.ravel().astype(np.float32)})


def reference_counts(table: pd.DataFrame, task: TaskInfo, split: str = "test") -> dict[str, np.ndarray]:
    """From the "references" part: (repeats, groups, classes, classes) for each plain model, by name."""
    plain = table[(table["point"] == NO_POINT) & (table["split"] == split)]
    return {
        str(name): _counts(rows, task, repeat=_length(rows, "repeat")).astype(np.int64)
        for name, rows in plain.groupby("model", sort=False)
    }


def gstar(table: pd.DataFrame, task: TaskInfo, criterion: Criterion, split: str = "test") -> Gstar | None:
    """From the "references" part: the thresholds that aim at `criterion`. None beyond two classes."""
    rows = table[(table["model"] == "gstar") & (table["criterion"] == criterion) & (table["split"] == split)]
    if rows.empty:
        return None
    counts = _counts(rows, task, repeat=_length(rows, "repeat"), point=_length(rows, "point"))
    thresholds = np.zeros(counts.shape[:3])
    thresholds[rows["repeat"], rows["point"], rows["group"]] = rows["threshold"]
    return Gstar(rows.groupby("point")["weight"].first().to_numpy(), thresholds, counts.astype(np.int64))


def frontier_counts(table: pd.DataFrame, task: TaskInfo, criterion: Criterion) -> np.ndarray | None:
    """From the "references" part: (repeats, points, groups, 2, 2) by rising gap. None beyond two classes.

    These are the expected counts of randomised thresholds that were fitted to the test rows themselves, so
    they are fractions, and optimistic.
    """
    rows = table[(table["model"] == "frontier") & (table["criterion"] == criterion)]
    if rows.empty:
        return None
    return _counts(rows, task, repeat=_length(rows, "repeat"), point=_length(rows, "point"))


def downstream_counts(
    table: pd.DataFrame, task: TaskInfo, weights: int, split: str = "test"
) -> dict[str, Downstream]:
    """From the "downstream" part, whose runs are repeats, or the "folds" part, whose runs are folds."""
    run = "fold" if "fold" in table else "repeat"
    runs, found = {run: _length(table, run)}, {}
    for name, rows in table[table["split"] == split].groupby("model", sort=False):
        raw = rows["point"] == NO_POINT
        features, z = _counts(rows[raw], task, **runs), _counts(rows[~raw], task, **runs, point=weights)
        found[str(name)] = Downstream(features.astype(np.int64), z.astype(np.int64))
    return found


def _length(rows: pd.DataFrame, axis: str) -> int:
    return int(rows[axis].max()) + 1


def _counts(rows: pd.DataFrame, task: TaskInfo, **axes: int) -> np.ndarray:
    counts = np.zeros((*axes.values(), len(task.groups), len(task.classes), len(task.classes)))
    counts[tuple(rows[axis].to_numpy() for axis in [*axes, *_CELL])] = rows["count"]
    return counts
