"""Plain MLP classifiers, one for each of several views of the same rows, trained as one stack."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from fairviz.methods.base import Learner
from fairviz.methods.networks import Initialiser, Mlp, initialise, widen
from fairviz.training.device import one_thread
from fairviz.training.optimiser import Optimiser
from fairviz.training.rows import get_chunk_size

_CHECKPOINT_COUNT = 10


@dataclass(frozen=True)
class Examples:
    """`x` is (models, rows, width) float32. `weight` is each row's part in the loss, 1 by default."""

    x: np.ndarray
    target: np.ndarray
    weight: np.ndarray | None = None

    def to_tensors(self, class_count: int, device: torch.device) -> tuple[Tensor, Tensor]:
        """x, and the weighted one-hot targets (rows, classes)."""
        targets = np.eye(class_count, dtype=np.float32)[self.target]
        if self.weight is not None:
            targets *= self.weight[:, None]
        return torch.as_tensor(self.x, device=device), torch.as_tensor(targets, device=device)


@dataclass(frozen=True)
class MlpRecipe:
    """With no hidden layer, it is a logistic regression."""

    hidden: tuple[int, ...]
    steps: int
    rate: float
    batch: int = 256
    decay: float = 0.01


@dataclass(frozen=True)
class MlpStack:
    network: Mlp
    device: torch.device

    @one_thread()
    def __call__(self, x: np.ndarray) -> np.ndarray:
        """From (models, rows, width) to log-probabilities (models, classes, rows)."""
        return _compute_log_probabilities(self.network, torch.as_tensor(x, device=self.device)).cpu().numpy()


@one_thread()
@torch.enable_grad()
def fit_mlps(
    train: Examples, validation: Examples, classes: int, recipe: MlpRecipe, device_name: str = "cpu"
) -> MlpStack:
    """Each model keeps the checkpoint with its lowest validation loss."""
    (model_count, row_count, width), device = train.x.shape, torch.device(device_name)
    generator = torch.Generator().manual_seed(0)
    initialiser: Initialiser = "uniform" if recipe.hidden else "zero"
    network = Mlp(width, *recipe.hidden, classes, activation=torch.relu_, initialiser=initialiser)
    initialise(network, generator)
    widen(network.to(device), model_count)
    optimiser = Optimiser(Learner([network], recipe.rate, "adamw", (0.9, 0.99), recipe.decay))

    x, targets = train.to_tensors(classes, device)
    validation_x, validation_targets = validation.to_tensors(classes, device)
    draw_count = recipe.steps * recipe.batch
    passes = [torch.randperm(row_count, generator=generator) for _ in range(draw_count // row_count + 1)]
    batches = torch.cat(passes)[:draw_count].view(recipe.steps, -1).to(device)
    progress = torch.arange(1, recipe.steps + 1) / (recipe.steps + 1)
    learning_rates = (recipe.rate * torch.minimum(progress / 0.1, (1 - progress) / 0.9)).to(device)
    # Small tables overfit within a few passes, so the early checkpoints come closer together. Nothing
    # overfits within the first pass.
    steps = [round(recipe.steps * (n / _CHECKPOINT_COUNT) ** 2) for n in range(2, _CHECKPOINT_COUNT)]
    checkpoint_steps = {recipe.steps, *(step for step in steps if step * recipe.batch >= row_count)}

    best_values = [parameter.detach().clone() for parameter in optimiser.parameters]
    best_loss = torch.full((model_count, 1, 1), torch.inf, device=device)
    for step, (batch, learning_rate) in enumerate(zip(batches, learning_rates, strict=True), start=1):
        log_probabilities = network(x.index_select(1, batch).mT).log_softmax(1)
        # The gradient of the mean cross-entropy with respect to the log-probabilities.
        log_probabilities.backward(targets[batch].T.mul(-1 / recipe.batch).expand_as(log_probabilities))
        optimiser.step(learning_rate)
        if step in checkpoint_steps:
            log_probabilities = _compute_log_probabilities(network, validation_x)
            loss = -(log_probabilities * validation_targets.T).sum((1, 2), keepdim=True)
            is_better = loss < best_loss
            best_loss = loss.where(is_better, best_loss)
            pairs = zip(optimiser.parameters, best_values, strict=True)
            best_values = [parameter.detach().where(is_better, values) for parameter, values in pairs]
    for parameter, values in zip(optimiser.parameters, best_values, strict=True):
        parameter.data = values
    return MlpStack(network, device)


@torch.no_grad()
def _compute_log_probabilities(network: Mlp, x: Tensor) -> Tensor:
    chunks = x.split(get_chunk_size(x.device), dim=1)
    return torch.cat([network(chunk.mT).log_softmax(dim=1) for chunk in chunks], dim=2)
