"""From scores (models, classes, rows) to probabilities.

A margin is no probability, so the logits are t1·s + t3·s³ + bias, with s the centred score and the t fitted
on validation rows. Both t are positive, so without a bias the most likely class is the model's own.

Scores that were reshaped for fairness also get a local scale: a positive factor on t1·s + t3·s³ that is
piecewise linear in the lead of the highest class, with its own values for each such class.
"""

import numpy as np

MAX_CALIBRATION_ROWS = 5000
# A light pull towards a plain temperature keeps a few dozen validation rows from giving certainties.
_PRIOR_STRENGTH = 0.1
# The leads, in log-odds, at which the local scale is stored.
KNOTS = (0.0, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.5)
_MIN_SCALE, _SCALE_PRIOR_STRENGTH, _SCALE_ITERATIONS = 0.02, 5.0, 6


def probabilities(scores: np.ndarray, calibration: np.ndarray) -> np.ndarray:
    logits, bias, scales = _split_logits(scores, calibration)
    if scales.size:
        logits *= _Interpolation(logits).interpolate(scales.ravel())
    return _softmax(logits + bias)


def _split_logits(scores: np.ndarray, calibration: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """t1·s + t3·s³, the biases and the local scales, if any."""
    s = scores - scores.mean(axis=1, keepdims=True, dtype=np.float64)
    linear, cubic, bias, scales = np.split(calibration[..., None], [1, 2, 2 + scores.shape[1]], axis=1)
    return s * (linear + cubic * s * s), bias, scales


def _softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))  # scipy's softmax is slow to import
    return odds / odds.sum(axis=1, keepdims=True)


class _Interpolation:
    """Linear interpolation between each row's two knots, in a flattened (models, classes, knots) array."""

    def __init__(self, logits: np.ndarray) -> None:
        models, classes, _ = logits.shape
        is_highest = logits.argmax(axis=1)[:, None] == np.arange(classes)[:, None]
        lead = np.nan_to_num(logits.max(axis=1) - np.where(is_highest, -np.inf, logits).max(axis=1))
        position = np.interp(lead, KNOTS, np.arange(len(KNOTS)))
        knot = np.minimum(position.astype(int), len(KNOTS) - 2)
        self.index = (np.arange(models)[:, None] * classes + logits.argmax(axis=1)) * len(KNOTS) + knot
        self.fraction, self.size = position - knot, models * classes * len(KNOTS)

    def interpolate(self, values: np.ndarray) -> np.ndarray:
        """(models, 1, rows)."""
        return (values[self.index] + self.fraction * np.diff(values)[self.index])[:, None]

    def accumulate(self, values: np.ndarray) -> np.ndarray:
        """The transpose of `interpolate`: each knot's weighted sum of (models, rows) values."""
        index = self.index.ravel()
        upper = np.bincount(index, (values * self.fraction).ravel(), self.size)
        return np.bincount(index, values.ravel(), self.size) - upper + np.roll(upper, 1)


def fit_calibration(
    scores: np.ndarray, y: np.ndarray, fit_bias: bool, fit_scales: bool = False
) -> np.ndarray:
    """(models, 2 + classes): t1, t3 and the biases. `fit_scales` appends classes × knots local scales."""
    rows = np.random.default_rng(0).permutation(len(y))[:MAX_CALIBRATION_ROWS]
    scores, y = scores.take(rows, axis=2), y[rows]
    calibration = np.stack([_fit_one(model_scores, y, fit_bias) for model_scores in scores])
    return np.hstack([calibration, _fit_scales(scores, y, calibration)]) if fit_scales else calibration


def _fit_scales(scores: np.ndarray, y: np.ndarray, calibration: np.ndarray) -> np.ndarray:
    """Projected Newton steps on the log loss, with each row of the Hessian summed onto its diagonal."""
    logits, bias, _ = _split_logits(scores, calibration)
    knots, observed = _Interpolation(logits), logits[:, y, np.arange(len(y))]
    scales = np.ones(knots.size)
    for _ in range(_SCALE_ITERATIONS):
        weighted = _softmax(logits * knots.interpolate(scales) + bias) * logits
        expected = weighted.sum(axis=1)
        gradient = knots.accumulate(expected - observed) + _SCALE_PRIOR_STRENGTH * (scales - 1)
        curvature = knots.accumulate((weighted * logits).sum(axis=1) - expected**2) + _SCALE_PRIOR_STRENGTH
        scales = np.maximum(scales - np.clip(gradient / curvature, -0.4, 0.4), _MIN_SCALE)
    return scales.reshape(len(scores), -1)


def _fit_one(scores: np.ndarray, y: np.ndarray, fit_bias: bool) -> np.ndarray:
    from scipy.optimize import minimize  # slow to load, and opening a sweep needs only `probabilities`

    classes = len(scores)
    s = scores - scores.mean(axis=0, dtype=np.float64)
    terms = np.stack([s, s * s * s]).reshape(2, -1)
    scale = np.sqrt(np.square(terms).mean(axis=1)) + 1e-30
    terms /= scale[:, None]

    def statistics(p: np.ndarray) -> np.ndarray:
        return np.concatenate([terms @ p.ravel(), p.sum(axis=1)])

    observed = statistics(y == np.arange(classes)[:, None])
    start = np.concatenate([[1.0, 0.0], np.zeros(classes)])

    def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
        logits = (values[:2] @ terms).reshape(classes, -1) + values[2:, None]
        largest = logits.max(axis=0)
        p = np.exp(logits - largest)
        total = p.sum(axis=0)
        p /= total
        pull = _PRIOR_STRENGTH * (values - start)
        loss = (largest + np.log(total)).sum() - values @ observed + pull @ (values - start) / 2
        return loss / len(y), (statistics(p) - observed + pull) / len(y)

    bias_bounds = (None, None) if fit_bias else (0.0, 0.0)
    bounds = [(1e-3, None), (0.0, None), *[bias_bounds] * classes]
    values = minimize(loss_and_gradient, start, jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-6).x
    return np.concatenate([values[:2] / scale, values[2:]])
