"""How well a fresh attacker guesses the group from z, from the raw features and from the label alone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import log_softmax
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from fairviz.analysis import DEFAULT_RUN_OPTIONS, RunOptions
from fairviz.analysis.auc import group_auc
from fairviz.analysis.learners import (
    affordable_rows,
    fit_scorer,
    representation_stacks,
    standardised,
    tree_inputs,
    whitened,
)
from fairviz.analysis.mlp import Examples, MlpRecipe, fit_mlps
from fairviz.analysis.random_trees import predict_with_random_trees
from fairviz.analysis.sampling import row_weights, sample_rows
from fairviz.data.split import Split
from fairviz.data.task import Task
from fairviz.metrics.counts import count_table
from fairviz.metrics.rates import balanced_accuracy
from fairviz.training.fitted import Fitted

MOST_ROWS = (40_000, 4_000, 20_000)  # training, validation, test
ATTACKER_MLP = MlpRecipe(hidden=(64, 64, 64), steps=250, rate=0.01)
LABEL_MLP = MlpRecipe(hidden=(64, 64, 64), steps=80, rate=0.01)
_Z_LINEAR = MlpRecipe(hidden=(), steps=100, rate=0.1, batch=512)
# Boosting grows a tree for each group in each round, so more groups get fewer rounds.
_TREES, _ROUNDS = 160, (8, 32)
_GROUP_ROWS_A_LEAF, _MIN_LEAVES = 125, 6
# z packs many features into few columns, so its trees need more leaves.
_MAX_FEATURE_LEAVES, _MAX_Z_LEAVES = 31, 127
_PRINCIPAL_AXES = 8
_MAX_RANDOM_TREE_WIDTH, _MIN_RANDOM_TREE_ROWS = 8, 8192
_TYPES = {"source": "str", "level": "int8", "point": "int8", "attacker": "str"}
_TYPES |= dict.fromkeys(
    ["auc", "auc_low", "auc_high", "balanced_accuracy", "majority_share", "label_accuracy"], "float32"
)

# Each probe's log-probabilities, (classes, validation rows and then test rows), by the probe's name.
Guesses = dict[str, np.ndarray]
# From training and validation examples, the class count and more rows, to those rows' log-probabilities.
Predictor = Callable[[Examples, Examples, int, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Sample:
    """The sampled rows, with their training, validation and test parts one after another.

    `weight` gives each group its true share of a part. Training rows' `y` is what the model was taught.
    """

    rows: np.ndarray
    people: np.ndarray
    a: np.ndarray
    y: np.ndarray
    weight: np.ndarray
    train: slice
    validation: slice
    test: slice
    groups: int
    classes: int


def probe_inputs(
    task: Task,
    split: Split,
    model: Fitted,
    train_labels: np.ndarray | None = None,
    options: RunOptions = DEFAULT_RUN_OPTIONS,
) -> pd.DataFrame:
    """The rows for the label alone and for the raw features, which give the probes of z their scale."""
    sample = _sample(task, split, model.encoder.width, train_labels)
    encoded = model.encoder.transform(task.features.iloc[sample.rows])
    from_label = _best_attack(sample, _from_label(sample, task.y[sample.rows]))
    trees = _predict_with_greedy_trees(sample, tree_inputs(encoded)[None], _MAX_FEATURE_LEAVES)
    (from_features,) = _probe(sample, encoded.dense()[None], trees, _predict_with_lbfgs, options.device)
    return _tabulate([("label", -1, -1, *from_label, np.nan), ("features", -1, -1, *from_features)])


def probe_representations(
    task: Task,
    split: Split,
    model: Fitted,
    train_labels: np.ndarray | None = None,
    options: RunOptions = DEFAULT_RUN_OPTIONS,
) -> pd.DataFrame:
    """A row for each level and weight. Probes learn on training rows; the best on validation rows is tested.

    With `options.report`, the first weight and the baseline that it is compared with come before the rest.
    """
    sample = _sample(task, split, model.encoder.width, train_labels)
    x, usable = model.encoder.transform(task.features.iloc[sample.rows]), np.flatnonzero(~model.failed)
    first = usable[np.isin(usable, [*usable[:1], options.first_weight_index] if options.report else [])]
    records = []
    for indices, levels in representation_stacks(model, x, sample.a, [*first, *np.setdiff1d(usable, first)]):
        for batch in filter(np.any, (np.isin(indices, first), ~np.isin(indices, first))):
            for level, z in enumerate(levels, start=1):
                results = zip(indices[batch], probe_stack(sample, z[batch], options.device), strict=True)
                records += [("z", level, index, *result) for index, result in results]
            if options.report:
                options.report(_tabulate(records))
    return _tabulate(records)


def uses_random_trees(train_row_count: int, width: int) -> bool:
    """Random splits do as well as greedy ones on a narrow z, and on many rows are several times faster."""
    return width <= _MAX_RANDOM_TREE_WIDTH and train_row_count >= _MIN_RANDOM_TREE_ROWS


def probe_stack(sample: Sample, z: np.ndarray, device: str = "cpu") -> Iterator[tuple]:
    """The figures of each model's z, from (models, rows, width). No scaling of z can hide anything."""
    white, own = (
        np.stack([scaled(one, sample.train.stop) for one in z]) for scaled in (whitened, standardised)
    )
    # Trees cut along axes, so they get z's own and its principal ones.
    axes = np.concatenate([own, white[..., -_PRINCIPAL_AXES:]], axis=2) if z.shape[2] > 1 else own
    if uses_random_trees(sample.train.stop, z.shape[2]):
        trees = predict_with_random_trees(axes, sample.a[sample.train], sample.groups, device)
    else:
        trees = _predict_with_greedy_trees(sample, axes, _MAX_Z_LEAVES)
    return _probe(sample, white, trees, partial(_predict_with_mlps, _Z_LINEAR, device), device)


def _tabulate(records: list[tuple]) -> pd.DataFrame:
    table = pd.DataFrame(records, columns=list(_TYPES)).round(4).astype(_TYPES)
    return table.sort_values(["level", "point"], kind="stable", ignore_index=True)


def _probe(
    sample: Sample, x: np.ndarray, trees: np.ndarray, predict_linear: Predictor, device: str
) -> Iterator[tuple]:
    """For each model's (rows, width) in `x`: the best attack's figures, then the label probe's accuracy."""

    def guess(target: np.ndarray, classes: int, weight: np.ndarray, recipe: MlpRecipe) -> Iterator[Guesses]:
        train, validation = (
            Examples(x[:, p], target[p], weight[p]) for p in (sample.train, sample.validation)
        )
        problem = train, validation, classes, x[:, sample.train.stop :]
        pairs = zip(predict_linear(*problem), _predict_with_mlps(recipe, device, *problem), strict=True)
        return ({"linear": by_linear, "MLP": by_mlp} for by_linear, by_mlp in pairs)

    attacks = guess(sample.a, sample.groups, np.ones(len(sample.a)), ATTACKER_MLP)
    label_guesses = guess(sample.y, sample.classes, sample.weight, LABEL_MLP)
    for by_trees, attack, label_guess in zip(trees, attacks, label_guesses, strict=True):
        best_attack = _best_attack(sample, attack | {"boosted trees": by_trees})
        yield (*best_attack, _best_label_accuracy(sample, label_guess))


def _sample(task: Task, split: Split, width: int, train_labels: np.ndarray | None) -> Sample:
    whole = (split.train, split.validation, split.test)
    parts = [
        sample_rows(rows, task.a, affordable_rows(most, width))
        for rows, most in zip(whole, MOST_ROWS, strict=True)
    ]
    rows = np.concatenate(parts)
    weight = np.concatenate([row_weights(*pair, task.a) for pair in zip(parts, whole, strict=True)])
    first, second, _ = np.cumsum([len(part) for part in parts]).tolist()
    y = task.y[rows]
    if train_labels is not None:
        y[:first] = train_labels[np.searchsorted(split.train, parts[0])]
    slices = slice(0, first), slice(first, second), slice(second, None)
    people = task.people_of(rows)
    return Sample(
        rows, people, task.a[rows], y, weight, *slices, len(task.info.groups), len(task.info.classes)
    )


def _predict_with_mlps(
    recipe: MlpRecipe, device: str, train: Examples, validation: Examples, classes: int, x: np.ndarray
) -> np.ndarray:
    return fit_mlps(train, validation, classes, recipe, device)(x)


def _predict_with_lbfgs(train: Examples, validation: Examples, classes: int, x: np.ndarray) -> np.ndarray:
    """Logistic regression for one model's features, on which Adam converges slowly: they are not whitened."""
    regression = LogisticRegression(max_iter=60, tol=1e-3)
    return fit_scorer(regression, train.x[0], train.target, classes, sample_weight=train.weight)(x[0])[None]


def _predict_with_greedy_trees(sample: Sample, x: np.ndarray, max_leaf_count: int) -> np.ndarray:
    """From (models, rows, width) to log-probabilities (models, groups, held-out rows)."""
    trees = HistGradientBoostingClassifier(
        learning_rate=0.2,
        max_iter=int(np.clip(_TREES // sample.groups, *_ROUNDS)),
        max_leaf_nodes=int(
            np.clip(sample.train.stop // sample.groups // _GROUP_ROWS_A_LEAF, _MIN_LEAVES, max_leaf_count)
        ),
        max_features=0.5,
        min_samples_leaf=10,
        l2_regularization=1.0,
        early_stopping=False,
        random_state=0,
    )
    train, held_out = sample.train, slice(sample.train.stop, None)
    return np.stack(
        [fit_scorer(trees, one[train], sample.a[train], sample.groups)(one[held_out]) for one in x]
    )


def _from_label(sample: Sample, true_labels: np.ndarray) -> Guesses:
    """The groups' shares among training rows of the same label: no attacker can do better with it."""
    train = sample.train
    table = np.full((sample.groups, sample.classes), 1e-3)
    np.add.at(table, (sample.a[train], true_labels[train]), 1)
    return {"table": np.log(table / table.sum(axis=0))[:, true_labels[train.stop :]]}


def _best_attack(sample: Sample, guesses: Guesses) -> tuple:
    """The attacker's name, its test AUC, interval and balanced accuracy, and the largest group's share."""
    a, weight = sample.a[sample.train], sample.weight[sample.train]
    sampled, true = (np.bincount(a, w, sample.groups)[:, None] + 1e-3 for w in (None, weight))

    def on(part: slice, name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        # Attackers learn from a sample that favours small groups. Bayes' rule restores the true shares.
        scores = _part(sample, guesses[name], part) + np.log(true / sampled)
        return log_softmax(scores, axis=0), sample.a[part], sample.weight[part]

    name = max(guesses, key=lambda name: np.nan_to_num(group_auc(*on(sample.validation, name)).value))
    scores, a, weight = on(sample.test, name)
    auc = group_auc(scores, a, weight, sample.people[sample.test])
    # Rounding keeps an attacker that knows nothing from breaking its ties by noise.
    guessed = np.round(scores - np.log(true), 9).argmax(axis=0)
    balanced = balanced_accuracy(count_table(a, guessed, np.zeros_like(a), 1, sample.groups))
    majority = np.bincount(a, weight).max() / weight.sum()
    return name, *auc, np.nan if np.isnan(auc.value) else float(balanced), majority


def _best_label_accuracy(sample: Sample, guesses: Guesses) -> float:
    def accuracy(part: slice, name: str) -> float:
        right = _part(sample, guesses[name], part).argmax(axis=0) == sample.y[part]
        return float(np.average(right, weights=sample.weight[part]))

    return accuracy(sample.test, max(guesses, key=lambda name: accuracy(sample.validation, name)))


def _part(sample: Sample, guess: np.ndarray, part: slice) -> np.ndarray:
    return guess[:, part.start - sample.train.stop : part.stop and part.stop - sample.train.stop]
