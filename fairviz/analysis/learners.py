"""scikit-learn's classifiers behind one call, and the inputs that suit them."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import LinAlgWarning
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from fairviz.analysis.sampling import uniform_sample
from fairviz.data.encoding import Encoded
from fairviz.training.fitted import Fitted

_LEAST_PROBABILITY = 1e-30
# Rows times features that one dense table may hold: 120 MB.
_MOST_CELLS = 30_000_000
_BLOCK_ROWS = 20_000
_MODELS_AT_ONCE = 12
_INVERSE_PENALTIES = (0.03, 0.3, 3.0)
_PENALTY_SEARCH_ROWS = 10_000
# Newton's method takes a few steps where L-BFGS takes hundreds, but each costs the square of this.
_MOST_NEWTON_COEFFICIENTS = 500
# Under this part of the widest spread, a direction holds only rounding noise and is dropped.
_THINNEST = 1e-5


@dataclass(frozen=True)
class Scorer:
    """A fitted estimator as a function from (rows, width) to log-probabilities (classes, rows)."""

    estimator: Any
    seen_classes: np.ndarray
    class_count: int

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        probabilities = np.zeros((self.class_count, len(rows)))
        is_fitted = len(self.seen_classes) > 1
        probabilities[self.seen_classes] = self.estimator.predict_proba(rows).T if is_fitted else 1
        return np.log(np.maximum(probabilities, _LEAST_PROBABILITY))


def fit_scorer(estimator: Any, x: np.ndarray, target: np.ndarray, classes: int, **options: Any) -> Scorer:
    """Fit a copy of `estimator` with these `fit` options. A class with no rows gets probability near 0."""
    estimator, seen_classes = deepcopy(estimator), np.unique(target)
    if len(seen_classes) > 1:
        # Callers cap the iterations to bound the time, and judge the result on validation rows.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            warnings.simplefilter("ignore", LinAlgWarning)  # Newton's method then hands over to L-BFGS
            estimator.fit(x, target, **options)
    return Scorer(estimator, seen_classes, classes)


def fit_logistic(
    x: np.ndarray, y: np.ndarray, validation_x: np.ndarray, validation_y: np.ndarray, classes: int
) -> Scorer:
    """The logistic regression whose penalty gives the lowest validation loss.

    On many rows, the penalty is chosen on a sample, whose fit then starts a few iterations on all rows.
    """
    is_small = x.shape[1] * (classes if classes > 2 else 1) <= _MOST_NEWTON_COEFFICIENTS
    solver = "newton-cholesky" if is_small else "lbfgs"
    regression = LogisticRegression(solver=solver, max_iter=200, warm_start=True)
    sample = uniform_sample(len(y), _PENALTY_SEARCH_ROWS)
    if len(np.unique(y[sample])) < len(np.unique(y)):
        sample = np.arange(len(y))
    sample_x, scorers = x[sample], []
    for inverse_penalty in _INVERSE_PENALTIES:
        scorers.append(fit_scorer(regression.set_params(C=inverse_penalty), sample_x, y[sample], classes))
        regression = deepcopy(scorers[-1].estimator)
    best = max(scorers, key=lambda score: score(validation_x)[validation_y, range(len(validation_y))].sum())
    if len(sample) == len(y):
        return best
    return fit_scorer(best.estimator.set_params(max_iter=2 if is_small else 200), x, y, classes)


def representation_stacks(
    model: Fitted, x: Encoded, a: np.ndarray, weight_indices: Sequence[int]
) -> Iterator[tuple[np.ndarray, list[np.ndarray]]]:
    """A few weights at a time: their indices, and z as (models, rows, width) for each level."""
    for start in range(0, len(weight_indices), _MODELS_AT_ONCE):
        indices = np.array(weight_indices[start : start + _MODELS_AT_ONCE])
        yield indices, model.select_models(indices.tolist()).representations(x, a)


def affordable_rows(rows: int, width: int) -> int:
    """`rows`, or fewer where a dense table of this width would be too large."""
    return min(rows, _MOST_CELLS // width)


def tree_inputs(x: Encoded) -> np.ndarray:
    """A code for each column, then the numbers: all that the dense table holds, in far fewer columns."""
    return np.hstack([x.codes, x.numbers], dtype=np.float32)


def standardised(x: np.ndarray, fitted_rows: int) -> np.ndarray:
    """(rows, width) with mean 0 and spread 1 in each column of the first `fitted_rows`."""
    fitted = x[:fitted_rows]
    mean, spread = fitted.mean(axis=0, dtype=np.float64), fitted.std(axis=0, dtype=np.float64)
    return ((x - mean) / np.where(np.ptp(fitted, axis=0) > 0, spread, np.inf)).astype(np.float32)


def whitened(x: np.ndarray, fitted_rows: int) -> np.ndarray:
    """Standardised and uncorrelated, so that nothing hides in a thin direction. The widest come last."""
    x = standardised(x, fitted_rows)
    fitted = x[:fitted_rows].astype(np.float64)
    variances, axes = np.linalg.eigh(fitted.T @ fitted / len(fitted))
    spreads = np.sqrt(np.maximum(variances, 0))
    stretch = 1 / np.where(spreads > _THINNEST * spreads.max(), spreads, np.inf)
    return (x @ (axes * stretch)).astype(np.float32)


def in_blocks(score: Callable[[Encoded], np.ndarray], x: Encoded) -> np.ndarray:
    """Scores (..., rows) of a table that may be too large to expand at once."""
    size = affordable_rows(_BLOCK_ROWS, x.width)
    return np.concatenate([score(x.take(slice(at, at + size))) for at in range(0, len(x), size)], axis=-1)
