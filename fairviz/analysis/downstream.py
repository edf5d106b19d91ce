"""What someone who is handed z gets from ordinary classifiers, beside what they get from the raw features."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from fairviz.analysis.learners import (
    affordable_rows,
    fit_logistic,
    fit_scorer,
    representation_stacks,
    standardised,
    tree_inputs,
)
from fairviz.analysis.mlp import Examples, MlpRecipe, fit_mlps
from fairviz.analysis.sampling import uniform_sample
from fairviz.analysis.stored import NO_POINT, count_rows
from fairviz.data.split import Split
from fairviz.data.task import Task
from fairviz.metrics.counts import count_table
from fairviz.training.decisions import decide, fit_offsets
from fairviz.training.fitted import Fitted

MOST_ROWS = (40_000, 10_000, 40_000)  # training, validation, test
_MLP = MlpRecipe(hidden=(64,), steps=400, rate=0.01, decay=0.1)
_FOREST = {"n_estimators": 50, "min_samples_leaf": 5, "random_state": 0}
_ROWS_A_TREE = 4_000


def train_downstream(
    task: Task, split: Split, model: Fitted, train_labels: np.ndarray | None = None
) -> pd.DataFrame:
    """Counts on validation and test rows, which `fairviz.analysis.stored.downstream_counts` reads."""
    whole = (split.train, split.validation, split.test)
    places = [
        uniform_sample(len(rows), affordable_rows(most, model.encoder.width))
        for rows, most in zip(whole, MOST_ROWS, strict=True)
    ]
    train, validation, test = (rows[kept] for rows, kept in zip(whole, places, strict=True))
    labels = task.y[train] if train_labels is None else train_labels[places[0]]
    rows = np.concatenate([train, validation, test])
    features = task.features.iloc[rows]
    groups, classes = len(task.info.groups), len(task.info.classes)

    def count(points: np.ndarray, x: np.ndarray, for_trees: np.ndarray) -> Iterator[pd.DataFrame]:
        for name, scores in _scores(x, for_trees, labels, task.y[validation], classes).items():
            offsets = fit_offsets(scores[..., : len(validation)], task.y[validation], task.info)
            decisions = np.split(decide(scores, offsets), [len(validation)], axis=1)
            for part, held, decided in zip(
                ("validation", "test"), (validation, test), decisions, strict=True
            ):
                counts = count_table(task.y[held], decided, task.a[held], groups, classes)
                for point, table in zip(points, counts, strict=True):
                    yield count_rows(table, model=name, point=point, split=part)

    encoded = model.encoder.transform(features)
    tables = list(count(np.array([NO_POINT]), encoded.dense()[None], tree_inputs(encoded)[None]))
    usable = np.flatnonzero(~model.failed).tolist()
    for points, levels in representation_stacks(model, encoded, task.a[rows], usable):
        z = np.stack([standardised(codes, len(train)) for codes in levels[-1]])
        tables += count(points, z, z)
    return pd.concat(tables, ignore_index=True).astype({"point": "int8"})


def _scores(
    x: np.ndarray, for_trees: np.ndarray, y: np.ndarray, validation_y: np.ndarray, classes: int
) -> dict[str, np.ndarray]:
    """Each classifier's log-probabilities (models, classes, rows) for the rows after the training rows."""
    train, validation, held_out = (
        slice(len(y)),
        slice(len(y), len(y) + len(validation_y)),
        slice(len(y), None),
    )
    forest = RandomForestClassifier(max_samples=min(len(y), _ROWS_A_TREE), **_FOREST)
    mlps = fit_mlps(Examples(x[:, train], y), Examples(x[:, validation], validation_y), classes, _MLP)
    return {
        "logistic": np.stack(
            [fit_logistic(one[train], y, one[validation], validation_y, classes)(one[held_out]) for one in x]
        ),
        "forest": np.stack([fit_scorer(forest, one[train], y, classes)(one[held_out]) for one in for_trees]),
        "mlp": mlps(x[:, held_out]).astype(np.float64),
    }
