"""Networks with a leading model axis.

Each is built as one model. The loop copies it once for every weight when a stage starts to train it, so a
part that is trained only in shared stages stays single and costs one model's time.
"""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Literal

import torch
from torch import Tensor, nn

Activation = Callable[[Tensor], Tensor]
Initialiser = Literal["uniform", "kaiming", "xavier", "zero"]


class Affine(nn.Module):
    """(models or 1, inputs, rows) -> (models, outputs, rows)."""

    def __init__(self, inputs: int, outputs: int, initialiser: Initialiser = "uniform") -> None:
        super().__init__()
        self.initialiser = initialiser
        self.weight = nn.Parameter(torch.zeros(1, outputs, inputs))
        self.bias = nn.Parameter(torch.zeros(1, outputs, 1))

    @torch.no_grad()
    def initialise(self, generator: torch.Generator) -> None:
        _, outputs, inputs = self.weight.shape
        if self.initialiser == "uniform":  # as torch.nn.Linear does
            for parameter in (self.weight, self.bias):
                parameter.uniform_(-(inputs**-0.5), inputs**-0.5, generator=generator)
        elif self.initialiser != "zero":
            fan = inputs if self.initialiser == "kaiming" else inputs + outputs
            self.weight.normal_(0, math.sqrt(2 / fan), generator=generator)

    def forward(self, x: Tensor) -> Tensor:
        weight, bias = self.weight, self.bias
        (models, outputs, _), (views, _, rows) = weight.shape, x.shape
        if views == models:
            return torch.baddbmm(bias, weight, x)
        if views == 1:  # all models read the same rows, so one wide product serves them
            wide = torch.addmm(bias.flatten(0, 1), weight.flatten(0, 1), x.squeeze(0))
            return wide.view(models, outputs, rows)
        return torch.baddbmm(bias, weight.expand(views, -1, -1), x)


class Mlp(nn.Module):
    """Affine layers of the given widths, input first, with an activation between them."""

    def __init__(
        self,
        *widths: int,
        activation: Activation = torch.relu,
        activate_output: bool = False,
        initialiser: Initialiser = "uniform",
    ) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Affine(m, n, initialiser) for m, n in pairwise(widths))
        self.activation = activation
        self.activate_output = activate_output

    def forward(self, x: Tensor) -> Tensor:
        first, *rest = self.layers
        x = first(x)
        for layer in rest:
            x = layer(self.activation(x))
        return self.activation(x) if self.activate_output else x


class RunningMean(nn.Module):
    """The mean of all the (1, features) values that it was shown. No learner may name it."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.mean = nn.Parameter(torch.zeros(1, features, 1))
        self.count = nn.Buffer(torch.zeros(()))

    @torch.no_grad()
    def add(self, values: Tensor) -> None:
        self.mean.lerp_(values.unsqueeze(2), self.count.add_(1).reciprocal())


def leaky_relu(slope: float) -> Activation:
    # Not in place: `Affine` may return a view, and autograd would then copy the whole gradient twice.
    return lambda x: nn.functional.leaky_relu(x, slope)


def join(*parts: Tensor) -> Tensor:
    """Concatenate features, repeating the parts that all models share."""
    models = max(len(part) for part in parts)
    return torch.cat([part.expand(models, -1, -1) for part in parts], dim=1)


def initialise(networks: nn.Module, generator: torch.Generator) -> None:
    for layer in networks.modules():
        if isinstance(layer, Affine):
            layer.initialise(generator)


def replace_parameter(networks: nn.Module, name: str, values: Tensor) -> None:
    """Unlike `load_state_dict`, this lets the model axis change length."""
    owner, _, field = name.rpartition(".")
    setattr(networks.get_submodule(owner), field, nn.Parameter(values))


def widen(networks: nn.Module, models: int) -> None:
    """Give each of `models` models its own copy of the parameters."""
    for name, parameter in list(networks.named_parameters()):
        replace_parameter(networks, name, parameter.detach().expand(models, -1, -1).clone())
