"""The linear system of one Newton step on Match's prices."""

from dataclasses import dataclass

import torch
from torch import Tensor

# Forming the matrices takes time quadratic in the compared cells, and a product with them linear time.
_MAX_DIRECT_CELLS = 24
_CONJUGATE_GRADIENT_ITERATIONS = 4


def compute_dot(first: Tensor, second: Tensor) -> Tensor:
    """(models, 1, 1)."""
    return (first * second).sum((1, 2), keepdim=True)


@dataclass(frozen=True)
class Curvature:
    """For each model and class, the matrix `influence` @ diag(`weights`) @ `influence`.T."""

    influence: Tensor  # (compared cells, rows)
    weights: Tensor  # (models, classes or 1, rows)
    is_centred: bool  # whether the influence's weighted mean over the rows is subtracted first

    def solve(self, gradient: Tensor, damping: Tensor, downdate: Tensor) -> Tensor:
        """The step for which (curvature + `damping` · I − `downdate` ⊗ `downdate`) @ step = `gradient`.

        `damping` is (models, 1, 1), and the others are (models, classes, compared cells).
        """
        if len(self.influence) <= _MAX_DIRECT_CELLS:
            return self.solve_directly(gradient, damping, downdate)
        return self.solve_iteratively(gradient, damping, downdate)

    def solve_directly(self, gradient: Tensor, damping: Tensor, downdate: Tensor) -> Tensor:
        """By each class's inverse, and the Sherman-Morrison formula."""
        influence, weights = self.influence, self.weights
        matrices = torch.stack([(influence * one) @ influence.T for one in weights.flatten(0, 1)])
        matrices = matrices.unflatten(0, weights.shape[:2])
        if self.is_centred:
            mean = self.compute_scaled_mean()
            matrices -= mean.unsqueeze(3) * mean.unsqueeze(2)
        identity = torch.eye(len(influence), device=influence.device)
        inverse = torch.linalg.inv_ex(matrices + damping.unsqueeze(3) * identity).inverse
        step, along = ((vector.unsqueeze(2) @ inverse).squeeze(2) for vector in (gradient, downdate))
        return step + along * compute_dot(downdate, step) / (1 - compute_dot(downdate, along))

    def solve_iteratively(self, gradient: Tensor, damping: Tensor, downdate: Tensor) -> Tensor:
        """Approximately, by conjugate gradients with a diagonal preconditioner."""
        influence, weights = self.influence, self.weights
        mean = self.compute_scaled_mean() if self.is_centred else torch.zeros_like(gradient)
        diagonal = (weights @ influence.square().T - mean.square()).clamp(min=0) + damping
        step, residual, direction = torch.zeros_like(gradient), gradient, torch.zeros_like(gradient)
        previous_norm = torch.ones_like(damping)
        for _ in range(_CONJUGATE_GRADIENT_ITERATIONS):
            preconditioned = residual / diagonal
            norm = compute_dot(residual, preconditioned).clamp(min=1e-20)
            direction, previous_norm = preconditioned + norm / previous_norm * direction, norm
            product = (direction @ influence).mul_(weights) @ influence.T + damping * direction
            product -= mean * (mean * direction).sum(2, keepdim=True)
            product -= downdate * compute_dot(downdate, direction)
            length = norm / compute_dot(direction, product).clamp(min=1e-20)
            step, residual = step + length * direction, residual - length * product
        return step

    def compute_scaled_mean(self) -> Tensor:
        """The vector whose outer product with itself centres the matrix."""
        return self.weights @ self.influence.T / self.weights.sum(2, keepdim=True).clamp(min=1e-9).sqrt()
