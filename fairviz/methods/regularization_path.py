"""Lasso and ridge softmax regression, with the penalty chosen by cross-validation.

One accelerated proximal gradient run (FISTA) follows each path from a strong penalty to a weak one, for all
folds at once, and keeps the coefficients at which the held-out loss was lowest.
"""

import math

import torch
from torch import Tensor

from fairviz.methods.batch import FOLD_COUNT

# The lasso's threshold, as a z-score of a coefficient's gradient, at the start and the end of its path.
_FIRST_THRESHOLD, _LAST_THRESHOLD = 8.0, 0.3
# The ridge penalty starts at the features' largest variance, and ends at this value divided by the rows.
_LAST_RIDGE_PENALTY = 0.5
# The smallest step size times the largest variance. A softmax's curvature is at most half of that variance.
_MIN_STEP_SIZE = 1.5
# A step size may grow by this factor each step, up to this fraction of the inverse of the observed curvature.
_STEP_GROWTH, _STEP_FRACTION = 1.25, 0.6
_POWER_ITERATIONS = 8
PATH_COUNT = 2


class Design:
    """The centred features, (features, rows), and the statistics that set step sizes and thresholds.

    `is_supervised` marks the features that the encoder cut on the training labels, those of held-out folds
    included. Cross-validation would overrate them, so they must pass a significance threshold on both paths.
    """

    def __init__(self, x: Tensor, row_weight: Tensor, fold: Tensor, is_supervised: Tensor, cut_count: int):
        self.mean = (x @ row_weight).unsqueeze(1)
        self.x = x.sub_(self.mean)
        self.deviation = (x.square() @ row_weight).sqrt()
        self.row_weight = row_weight
        self.is_held_out = (fold == torch.arange(FOLD_COUNT, device=x.device).view(-1, 1, 1)).to(x.dtype)
        self.min_threshold = is_supervised * math.sqrt(2 * (4 + math.log(max(cut_count, 1))))
        direction = self.deviation * torch.arange(len(x), device=x.device).square().cos()
        for _ in range(_POWER_ITERATIONS):
            direction = x @ (direction / direction.norm().clamp(min=1e-12) @ x * row_weight)
        self.max_variance = direction.norm().clamp(min=0.25)


class RegularizationPath:
    """Predicts one-hot `targets`, (outputs, rows), with one unpenalised intercept for each of `strata`.

    `best` is (paths, folds, outputs, features + strata): lasso then ridge, and coefficients then intercepts.
    """

    def __init__(self, design: Design, targets: Tensor, strata: Tensor) -> None:
        self.design, self.targets, self.strata = design, targets, strata
        self.sizes = [len(design.x), len(strata)]
        row_weight = design.row_weight * targets.sum(0)
        self.held_out_weight = design.is_held_out * row_weight
        self.train_weight = (row_weight - self.held_out_weight) * FOLD_COUNT / (FOLD_COUNT - 1)
        self.min_step_size = _MIN_STEP_SIZE / design.max_variance
        self.step_size = self.min_step_size.repeat(PATH_COUNT, FOLD_COUNT, 1, 1)
        self.intercept_step_size = 1 / (strata @ row_weight + 1e-6)
        intercepts = ((targets * row_weight) @ strata.T + 1 / targets.shape[1]).log()
        start = torch.cat(
            [targets.new_zeros(len(targets), len(design.x)), intercepts - intercepts.mean(0)], 1
        )
        self.current = start.repeat(PATH_COUNT, FOLD_COUNT, 1, 1)
        self.extrapolated, self.best = self.current.clone(), self.current.clone()
        self.last_coefficients = torch.zeros_like(self.current[..., : len(design.x)])
        self.last_gradient = torch.zeros_like(self.last_coefficients)
        self.best_loss = targets.new_full((PATH_COUNT, 1, 1, 1), math.inf)
        self.momentum_age = targets.new_zeros(PATH_COUNT, FOLD_COUNT, 1, 1)

    def run_step(self, progress: Tensor) -> Tensor:
        """Advance both paths. Returns the lowest held-out loss so far."""
        design, point = self.design, self.extrapolated
        coefficients, intercepts = point.split(self.sizes, dim=3)
        logits = coefficients.flatten(0, 2) @ design.x + intercepts.flatten(0, 2) @ self.strata
        log_probabilities = logits.unflatten(0, point.shape[:3]).log_softmax(2)
        likelihood = (log_probabilities * self.targets).sum(2, keepdim=True) * self.held_out_weight
        loss = -likelihood.sum((1, 2, 3), keepdim=True)
        self.best.copy_(torch.where(loss < self.best_loss, point, self.best))
        self.best_loss.copy_(loss.minimum(self.best_loss))

        # The clamp keeps out denormal numbers, which are slow.
        residuals = log_probabilities.clamp_(min=-20).exp_().sub_(self.targets)
        standard_error = (residuals * self.held_out_weight).square_().sum((1, 3), keepdim=True).sqrt()
        residuals *= self.train_weight
        gradient = residuals @ design.x.T
        self.adapt_step_size(coefficients, gradient)
        coefficients = coefficients - self.step_size * gradient
        self.apply_penalties(coefficients, standard_error, progress)
        intercepts = intercepts - self.intercept_step_size * (residuals @ self.strata.T)
        updated = torch.cat([coefficients, intercepts], dim=3)

        change = updated - self.current
        is_descending = ((updated - point) * change).sum((2, 3), keepdim=True) >= 0
        age = self.momentum_age.add_(1).mul_(is_descending)
        self.extrapolated.copy_(updated + age / (age + 3) * change)
        self.current.copy_(updated)
        return self.best_loss.amin().unsqueeze(0)

    def adapt_step_size(self, coefficients: Tensor, gradient: Tensor) -> None:
        """Among correlated features, a lasso's few active ones allow far longer steps than all do."""
        change = coefficients - self.last_coefficients
        gradient_change = (gradient - self.last_gradient) * (change != 0)
        distance, gradient_distance = (
            part.norm(dim=(2, 3), keepdim=True) for part in (change, gradient_change)
        )
        limit = _STEP_FRACTION * distance / gradient_distance.clamp(min=1e-12)
        self.step_size.copy_(limit.minimum(self.step_size * _STEP_GROWTH).maximum(self.min_step_size))
        self.last_coefficients.copy_(coefficients)
        self.last_gradient.copy_(gradient)

    def apply_penalties(self, coefficients: Tensor, standard_error: Tensor, progress: Tensor) -> None:
        """The proximal step, in place."""
        design, step_size = self.design, self.step_size
        lasso_threshold = _FIRST_THRESHOLD * (_LAST_THRESHOLD / _FIRST_THRESHOLD) ** progress
        thresholds = torch.stack([design.min_threshold.maximum(lasso_threshold), design.min_threshold])
        limit = (thresholds * design.deviation).view(PATH_COUNT, 1, 1, -1) * (step_size * standard_error)
        coefficients -= coefficients.clamp(-limit, limit)
        last_penalty = _LAST_RIDGE_PENALTY / design.x.shape[1]
        coefficients[1] /= 1 + step_size[1] * design.max_variance ** (1 - progress) * last_penalty**progress
