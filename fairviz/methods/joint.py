"""A network that estimates the chance of every (label, group) cell from the features alone."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from fairviz.methods.base import Shape
from fairviz.methods.batch import Batch
from fairviz.methods.losses import cross_entropy
from fairviz.methods.networks import Affine, RunningMean

# The linear path learns this many times faster than the hidden layer, and is shrunk less.
_LINEAR_GAIN = 2.0
# So do numbers: one of them must often carry as much as a whole column of categories.
_NUMBER_GAIN = 2.0


class Logits(NamedTuple):
    label: Tensor  # (1, classes, rows)
    group: Tensor  # (1, classes, groups, rows): of the group, were the label that class

    def cell_chances(self) -> Tensor:
        """(1, classes × groups, rows), which sum to 1."""
        return (self.label.softmax(1).unsqueeze(2) * self.group.softmax(2)).flatten(1, 2)

    def select_group_logits(self, y: Tensor) -> Tensor:
        """(models, groups, rows): the group's logits given each row's true label."""
        models, _, groups, rows = self.group.shape
        return self.group.gather(1, y.max(1).indices.expand(models, 1, groups, rows)).squeeze(1)

    def losses(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Each row's cross-entropy of the label, and of the group given the label."""
        return cross_entropy(self.label, batch.y), cross_entropy(self.select_group_logits(batch.y), batch.a)


class JointNetwork(nn.Module):
    """A linear model plus one hidden layer, on centred features."""

    def __init__(self, shape: Shape, hidden: int) -> None:
        super().__init__()
        self.cells = shape.classes, shape.penalised_groups
        flags = sum(shape.choices)
        self.gain = nn.Buffer(torch.tensor([1.0] * flags + [_NUMBER_GAIN] * (shape.features - flags)))
        self.gate: Tensor | None = None  # (models, 1, features): a further scale of the inputs, in training
        outputs = shape.classes * (1 + shape.penalised_groups)
        self.widths = hidden, outputs
        self.centre = RunningMean(shape.features)
        self.linear = Affine(shape.features, outputs, "zero")
        self.hidden = Affine(shape.features, hidden)
        self.output = Affine(hidden, outputs)

    def layers(self) -> list[nn.Module]:
        return [self.linear, self.hidden, self.output]

    def forward(self, x: Tensor) -> Logits:
        return self.split_logits(self.compute_logits(x))

    def compute_logits(self, x: Tensor) -> Tensor:
        # x is large, so both paths share one product, and their parameters take its centring and scaling.
        gain = self.gain if self.gate is None else self.gain * self.gate
        weight = (torch.cat([self.hidden.weight, self.linear.weight], dim=1) * gain).flatten(0, 1)
        bias = torch.cat([self.hidden.bias, self.linear.bias], dim=1).flatten(0, 1)
        bias = torch.addmm(bias, weight, self.centre.mean[0], alpha=-1)
        products = torch.addmm(bias, weight, x[0]).unflatten(0, (len(self.hidden.weight), -1))
        hidden, linear = products.split_with_sizes(self.widths, dim=1)
        return self.output(silu(hidden)).add(linear, alpha=_LINEAR_GAIN)

    def split_logits(self, logits: Tensor) -> Logits:
        label, group = logits.split_with_sizes([self.cells[0], math.prod(self.cells)], dim=1)
        return Logits(label, group.unflatten(1, self.cells))

    def copy_last_model(self, source: "JointNetwork", logit_scale: Tensor) -> None:
        """Become the last model of `source`, gate included, with its logits times `logit_scale`."""
        for own, other in zip(self.parameters(), source.parameters(), strict=True):
            own.copy_(other[-1:])
        assert source.gate is not None
        for layer in (self.linear, self.hidden):
            layer.weight.mul_(source.gate[-1:])
        for parameter in (*self.linear.parameters(), *self.output.parameters()):
            parameter.mul_(logit_scale)

    def add_linear_model(self, weight: Tensor, bias: Tensor) -> None:
        """Add `weight` @ (centred x) + `bias` to the logits."""
        self.linear.weight.add_(weight / (self.gain * _LINEAR_GAIN))
        self.linear.bias.add_(bias / _LINEAR_GAIN)
