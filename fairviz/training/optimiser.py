"""Optimisers whose state, clipping included, is separate for each model of a stack.

torch's optimiser classes spend a second on importing its compiler, and then take longer over a step's
bookkeeping than over its arithmetic. Its SGD and Adadelta functions read the learning rate on the host,
which a captured step must not do.
"""

from typing import Any

import torch
from torch import Tensor

from fairviz.methods.base import Learner

_ADADELTA_DECAY, _ADADELTA_EPSILON = 0.9, 1e-6


class Optimiser:
    def __init__(self, learner: Learner) -> None:
        self.learner = learner
        self.parameters = [parameter for network in learner.networks for parameter in network.parameters()]
        # For each parameter: its values outside autograd, and three running moments.
        self._states = [(p.detach(), *torch.zeros(3, *p.shape, device=p.device)) for p in self.parameters]
        self._count = torch.zeros((), device=self.parameters[0].device)

    def step(self, learning_rate: Tensor) -> None:
        """Apply and clear the gradients. `learning_rate` is a scalar on the parameters' device."""
        learner, kind, moved = self.learner, self.learner.optimiser, []
        for parameter, state in zip(self.parameters, self._states, strict=True):
            if (gradient := parameter.grad) is not None:
                moved.append((gradient, *state))
                parameter.grad = None
        if not moved:
            return
        gradients, values, first, second, largest = map(list, zip(*moved, strict=True))
        if learner.clip is not None:
            _clip(gradients, learner.clip)
        if kind in ("sgd", "adadelta"):
            for gradient, value, gradient_square, update_square, _ in moved:
                update = gradient.add(value, alpha=learner.weight_decay) if learner.weight_decay else gradient
                if kind == "adadelta":
                    update = _compute_adadelta_update(update, gradient_square, update_square)
                value.addcmul_(update, learning_rate, value=-1)
            return
        adam, amsgrad = torch._fused_adamw_ if kind == "adamw" else torch._fused_adam_, kind == "amsgrad"
        options: dict[str, Any] = {
            "lr": learning_rate,
            "beta1": learner.betas[0],
            "beta2": learner.betas[1],
            "weight_decay": learner.weight_decay,
            "eps": 1e-8,
            "amsgrad": amsgrad,
            "maximize": False,
        }
        counts = [self._count.add_(1)] * len(values)
        adam(values, gradients, first, second, largest if amsgrad else [], counts, **options)


def _compute_adadelta_update(gradient: Tensor, gradient_square: Tensor, update_square: Tensor) -> Tensor:
    """Also updates the two running means of squares in place."""
    gradient_square.lerp_(gradient.square(), 1 - _ADADELTA_DECAY)
    update = gradient * ((update_square + _ADADELTA_EPSILON) / (gradient_square + _ADADELTA_EPSILON)).sqrt()
    update_square.lerp_(update.square(), 1 - _ADADELTA_DECAY)
    return update


def _clip(gradients: list[Tensor], largest: float) -> None:
    # torch's clip_grad_norm_ takes one norm over all models, and would spread one NaN through the stack.
    norm = torch.stack([gradient.square().sum((1, 2)) for gradient in gradients]).sum(0).sqrt()
    scale = (largest / (norm + 1e-12)).clamp(max=1).view(-1, 1, 1)
    for gradient in gradients:
        gradient.mul_(scale)
