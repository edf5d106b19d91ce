"""Plain models to hold a sweep against. They depend on the task and the split, never on the method."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from fairviz.analysis import gstar
from fairviz.analysis.learners import affordable_rows, fit_logistic, fit_scorer, in_blocks, tree_inputs
from fairviz.analysis.mlp import Examples, MlpRecipe, fit_mlps
from fairviz.analysis.sampling import uniform_sample
from fairviz.analysis.stored import NO_POINT, count_rows
from fairviz.data.columns import CategoryColumn
from fairviz.data.encoding import Encoded, Encoder
from fairviz.data.split import Split
from fairviz.data.task import Task
from fairviz.metrics.counts import count_table
from fairviz.metrics.gaps import CRITERIA
from fairviz.training.decisions import decide, fit_offsets
from fairviz.training.fitted import Fitted
from fairviz.training.rows import Rows

_MOST_TRAINING_ROWS = 200_000
_MOST_TUNING_ROWS = 10_000
_MLP_PASSES, _MLP_STEPS = 8, (300, 500)
_MLP_BATCH_SIZES = (256, 640)
_MOST_ENCODER_ROWS = 50_000


def fit_references(
    task: Task, split: Split, model: Fitted | None = None, train_labels: np.ndarray | None = None
) -> pd.DataFrame:
    """Counts on all validation and test rows, which `fairviz.analysis.stored` reads."""
    groups, classes = len(task.info.groups), len(task.info.classes)
    labels = task.y[split.train] if train_labels is None else train_labels
    fitted = uniform_sample(len(labels), _MOST_TRAINING_ROWS)
    sample = uniform_sample(len(labels), _MOST_ENCODER_ROWS)
    encoder = Encoder.fit(task.features.iloc[split.train[sample]], labels[sample])

    def encode(rows: np.ndarray, y: np.ndarray) -> Rows:
        return Rows(encoder.transform(task.features.iloc[rows]), y, task.a[rows])

    train = encode(split.train[fitted], labels[fitted])
    validation, test = (encode(rows, task.y[rows]) for rows in (split.validation, split.test))
    tuning = validation.take(
        uniform_sample(len(validation.y), affordable_rows(_MOST_TUNING_ROWS, encoder.width))
    )
    held_out = {"validation": validation, "test": test}

    tables = []
    for name, score in _scorers(train, tuning, encoder, classes):
        scores = {part: in_blocks(score, rows.x).astype(np.float64) for part, rows in held_out.items()}
        offsets = fit_offsets(scores["validation"][None], validation.y, task.info)
        for part, rows in held_out.items():
            counts = count_table(rows.y, decide(scores[part][None], offsets)[0], rows.a, groups, classes)
            tables.append(count_rows(counts, model=name, criterion="", point=NO_POINT, split=part))
        if name == "mlp" and classes == 2:
            tables += _gstar_tables(task, held_out, scores, offsets[0])
    table = pd.concat(tables, ignore_index=True)
    table = table.reindex(columns=table.columns.union(["weight", "threshold"], sort=False))
    return table.astype({"point": "int8", "weight": "float32", "threshold": "float32"})


def _scorers(
    train: Rows, tuning: Rows, encoder: Encoder, classes: int
) -> Iterator[tuple[str, Callable[[Encoded], np.ndarray]]]:
    """Each model's name, and its function from encoded rows to log-probabilities (classes, rows)."""
    prior = np.log((np.bincount(train.y, minlength=classes) + 1) / (len(train.y) + classes))
    yield "constant", lambda x: np.tile(prior[:, None], len(x))

    few = train.take(uniform_sample(len(train.y), affordable_rows(len(train.y), encoder.width)))
    dense, dense_tuning = few.x.dense(), tuning.x.dense()
    logistic = fit_logistic(dense, few.y, dense_tuning, tuning.y, classes)
    yield "logistic", lambda x: logistic(x.dense())

    batch_size = int(np.clip(len(few.y) // 64, *_MLP_BATCH_SIZES))
    steps = int(np.clip(_MLP_PASSES * len(few.y) / batch_size, *_MLP_STEPS))
    recipe = MlpRecipe((64, 32), steps, rate=0.004 * (batch_size / 256) ** 0.5, batch=batch_size, decay=0.5)
    mlp = fit_mlps(Examples(dense[None], few.y), Examples(dense_tuning[None], tuning.y), classes, recipe)
    yield "mlp", lambda x: mlp(x.dense()[None])[0]

    categorical = [
        place for place, column in enumerate(encoder.columns) if isinstance(column, CategoryColumn)
    ]
    boosting = HistGradientBoostingClassifier(
        learning_rate=0.2 if len(train.y) > 20_000 else 0.1,
        max_iter=300,
        max_leaf_nodes=int(np.clip(len(train.y) // 2000, 5, 63)),
        l2_regularization=1.0,
        categorical_features=categorical or None,
        early_stopping=True,
        n_iter_no_change=8 if len(train.y) > 20_000 else 15,
        random_state=0,
    )
    known = tuning.take(np.flatnonzero(np.isin(tuning.y, train.y)))
    stopping = {"X_val": tree_inputs(known.x), "y_val": known.y}
    trees = fit_scorer(boosting, tree_inputs(train.x), train.y, classes, **stopping)
    yield "trees", lambda x: trees(tree_inputs(x))


def _gstar_tables(
    task: Task, held_out: dict[str, Rows], scores: dict[str, np.ndarray], offsets: np.ndarray
) -> Iterator[pd.DataFrame]:
    info = task.info
    order = [1 - info.positive, info.positive]  # between the task's classes and GSTAR's, either way
    scored = {
        part: (np.diff(scores[part][order], axis=0)[0], (rows.y == info.positive).astype(np.int64), rows.a)
        for part, rows in held_out.items()
    }
    cut, cells = -np.diff(offsets[order])[0], info.penalised_cells[:, order]
    for criterion in CRITERIA:
        thresholds = gstar.fit_thresholds(*scored["validation"], criterion, info.rule, cut, cells)
        for part, rows in scored.items():
            counts = gstar.threshold_counts(*rows, thresholds)[..., order, :][..., order]
            table = count_rows(counts, model="gstar", criterion=criterion, split=part)
            weights = np.take(gstar.WEIGHTS, table["point"])
            yield table.assign(weight=weights, threshold=thresholds[table["point"], table["group"]])
        frontier = gstar.frontier(*scored["test"], len(info.groups), criterion, info.rule)
        yield count_rows(
            frontier[..., order, :][..., order], model="frontier", criterion=criterion, split="test"
        )
