"""t-SNE pictures of z: the same test rows at every weight, laid out so that points glide between weights."""

from itertools import product

import numpy as np
import pandas as pd
from openTSNE import TSNEEmbedding
from openTSNE.affinity import PerplexityBasedNN
from scipy.linalg import orthogonal_procrustes
from sklearn.svm import LinearSVC

from fairviz.analysis import DEFAULT_RUN_OPTIONS, RunOptions
from fairviz.analysis.sampling import sample_rows
from fairviz.data.split import Split
from fairviz.data.task import Task
from fairviz.training.fitted import Fitted

POINTS = 1000
PERPLEXITY = 30
_NEIGHBOUR_COUNT = 60
# (iterations, exaggeration). A warm start exaggerates too, so that points can leave a cluster that is gone.
_COLD = ((50, 12), (150, 1))
_WARM = ((10, 4), (50, 1))
_WARM_SPREAD = 2.0
# Coordinates are multiples of this, a fraction of a pixel, so that they compress well.
_GRID = 2**-9
_TYPES = {"level": "int8", "point": "int8", "row": "int32", "label": "int16", "group": "int16"}
_TYPES |= {"prediction": "int16"} | dict.fromkeys(["x", "y", "svm_a", "svm_b", "svm_c"], "float32")


def embed(task: Task, split: Split, model: Fitted, options: RunOptions = DEFAULT_RUN_OPTIONS) -> pd.DataFrame:
    """A row for each level, weight and person. The SVM's line is fitted to the picture, not to z.

    The first picture is of the last level at `options.first_weight_index`. Every other one starts from the
    nearest that is done.
    """
    rows = sample_rows(split.test, task.a, POINTS)
    x, y, a = model.encoder.transform(task.features.iloc[rows]), task.y[rows], task.a[rows]
    decisions, levels = model.decisions(x, a), model.representations(x, a)
    usable = np.flatnonzero(~model.failed).tolist()
    indices = sorted(usable, key=lambda index: abs(index - options.first_weight_index))
    pictures: dict[tuple[int, int], np.ndarray] = {}
    tables: dict[tuple[int, int], pd.DataFrame] = {}
    for level, index in product(range(len(levels), 0, -1), indices):
        nearest = min(pictures, key=lambda done: (abs(done[1] - index), done[0]), default=None)
        picture = lay_out(levels[level - 1][index], pictures[nearest] if nearest else None)
        if picture.any():
            pictures[level, index] = picture
        columns = (level, index, rows, y, a, decisions[index], *picture.T)
        line = svm_line(picture, y == task.info.positive)
        tables[level, index] = pd.DataFrame(dict(zip(_TYPES, columns + line, strict=True)))
        if options.report:
            options.report(_concatenate_tables(tables))
    return _concatenate_tables(tables)


def _concatenate_tables(tables: dict[tuple[int, int], pd.DataFrame]) -> pd.DataFrame:
    ordered = [tables[key] for key in sorted(tables)] or [pd.DataFrame(columns=list(_TYPES))]
    return pd.concat(ordered, ignore_index=True).astype(_TYPES)


def lay_out(z: np.ndarray, neighbour: np.ndarray | None = None) -> np.ndarray:
    """(rows, 2), centred, with a mean squared radius of 1, and turned to face `neighbour`.

    A constant z is one dot, at the origin.
    """
    z = _normalised(z)
    if not z.any():
        return np.zeros((len(z), 2))
    perplexity, neighbour_count = min(PERPLEXITY, (len(z) - 1) / 3), min(_NEIGHBOUR_COUNT, len(z) - 1)
    affinities = PerplexityBasedNN(z, perplexity, method="exact", k_neighbors=neighbour_count)
    start = 1e-4 * _principal_plane(z) if neighbour is None else _WARM_SPREAD * neighbour
    # Equal rows that start on one spot would never part.
    start = start + np.random.default_rng(0).normal(0, 0.01 * start.std(), start.shape)
    layout = TSNEEmbedding(start, affinities, negative_gradient_method="bh", theta=1.2, max_step_norm=5)
    for iterations, exaggeration in _COLD if neighbour is None else _WARM:
        layout.optimize(
            iterations, inplace=True, exaggeration=exaggeration, learning_rate="auto", momentum=0.8
        )
    picture = _normalised(np.asarray(layout))
    if neighbour is not None:
        picture = picture @ orthogonal_procrustes(picture, neighbour)[0]
    return np.round(picture / _GRID) * _GRID


def svm_line(picture: np.ndarray, positive: np.ndarray) -> tuple[float, float, float]:
    """(a, b, c), with a·x + b·y + c > 0 on the positive side. NaN where the SVM leaves all on one side."""
    if 0 < positive.sum() < len(positive):
        svm = LinearSVC(dual=False).fit(picture, positive)
        if len(np.unique(svm.predict(picture))) == 2:
            return (*svm.coef_[0], svm.intercept_[0])
    return np.nan, np.nan, np.nan


def _normalised(points: np.ndarray) -> np.ndarray:
    centred = points - points.mean(axis=0, dtype=np.float64)
    return centred / (np.sqrt(np.square(centred).sum(axis=1).mean()) or 1)


def _principal_plane(z: np.ndarray) -> np.ndarray:
    scores, lengths, _ = np.linalg.svd(np.pad(z, [(0, 0), (0, 1)]), full_matrices=False)
    return (scores * lengths)[:, :2]
