"""Gradient boosting of oblivious trees with random splits, for a stack of narrow representations.

A tree is one random threshold per level, the same quantile of the same column in every model of the stack.
With no split search, a round is a few tensor operations for the whole stack, on any device.
"""

import math

import numpy as np
import torch
from torch import Tensor

from fairviz.training.device import one_thread

# A wider z needs more rounds to try as many splits of each column.
_BASE_ROUND_COUNT, _ROUNDS_PER_COLUMN = 110, 10
_LEARNING_RATE = 0.25
_L2_PENALTY = 4.0
# Leaf indices are int16.
_MAX_DEPTH = 15
_MAX_QUANTILE_ROWS = 4096


@torch.no_grad()
@one_thread()
def predict_with_random_trees(x: np.ndarray, target: np.ndarray, class_count: int, device: str) -> np.ndarray:
    """Learn `target` from the first rows of `x` (models, rows, width).

    Returns the log-probabilities (models, classes, rows) of the remaining rows.
    """
    columns = torch.as_tensor(x, device=device).mT.contiguous()
    logits = compute_held_out_logits(columns, torch.as_tensor(target, device=device), class_count)
    return logits.log_softmax(1).cpu().numpy()


def compute_held_out_logits(x: Tensor, target: Tensor, class_count: int) -> Tensor:
    """`x` is (models, width, rows)."""
    (model_count, width, row_count), train_count = x.shape, len(target)
    rng = np.random.default_rng(0)
    depth = min(train_count.bit_length() - 1, _MAX_DEPTH)
    quantiles = x[..., : train_count : math.ceil(train_count / _MAX_QUANTILE_ROWS)].contiguous().sort().values
    ranks = torch.searchsorted(quantiles, x).short().transpose(0, 1).contiguous()

    one_hot = (target == torch.arange(class_count, device=x.device)[:, None]).float()
    prior = (one_hot.sum(1, keepdim=True) + 1e-3).log()
    if class_count == 2:  # one logit is enough
        one_hot, prior = one_hot[1:], prior[1:] - prior[:1]
    logits = prior.expand(model_count, -1, row_count).clone()
    leaves, is_above = torch.zeros_like(ranks[0]), torch.empty_like(ranks[0])
    for _ in range(_BASE_ROUND_COUNT + _ROUNDS_PER_COLUMN * width):
        leaves.zero_()
        for column, rank in rng.integers([width, quantiles.shape[2]], size=(depth, 2)).tolist():
            torch.add(torch.gt(ranks[column], rank, out=is_above), leaves, alpha=2, out=leaves)
        indices = leaves.long().unsqueeze(1).expand_as(logits)
        fitted = logits[..., :train_count]
        probabilities = fitted.sigmoid() if class_count == 2 else fitted.softmax(1)
        gradients = logits.new_zeros(model_count, len(one_hot), 2**depth)
        hessians = torch.full_like(gradients, _L2_PENALTY)
        gradients.scatter_add_(2, indices[..., :train_count], one_hot - probabilities)
        probabilities.addcmul_(probabilities, probabilities, value=-1)
        hessians.scatter_add_(2, indices[..., :train_count], probabilities)
        logits.add_(gradients.div_(hessians).gather(2, indices), alpha=_LEARNING_RATE)
    held_out = logits[..., train_count:]
    return torch.cat([torch.zeros_like(held_out), held_out], 1) if class_count == 2 else held_out
