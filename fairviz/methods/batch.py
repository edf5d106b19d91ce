"""What a method sees in one step.

Every batch of a run holds the same number of rows from each (group, label) cell, in the same order. Only x
and fold change, so no cell is ever absent and the averaging weights are worked out once.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from fairviz.metrics.gaps import Criterion

FOLD_COUNT = 5


@dataclass(frozen=True)
class Comparison:
    """The cells that a criterion wants alike: the groups within each stratum.

    Equalized odds has a stratum for each label, equal opportunity one of the positive rows, and demographic
    parity one of all rows. Small cells, and cells alone in their stratum, are not `present`.
    """

    averager: Tensor  # (strata, groups, rows); a present cell's weights sum to 1
    present: Tensor  # (strata, groups), 0 or 1
    even_weight: Tensor  # (rows,), sums to 1 and gives every present cell the same say
    population_weight: Tensor  # (rows,), sums to 1 and keeps the cells' real sizes

    @cached_property
    def contrasts(self) -> Tensor:
        """(strata × groups, rows): the weights of a cell's mean, less the mean of its stratum's cells."""
        present = self.present.unsqueeze(2)
        stratum = self.averager.sum(1, keepdim=True) / present.sum(1, keepdim=True).clamp(min=1)
        return (self.averager - present * stratum).flatten(0, 1)

    def cell_means(self, values: Tensor) -> Tensor:
        """(..., rows) -> (..., strata, groups)."""
        return (values @ self.averager.flatten(0, 1).T).unflatten(-1, self.present.shape)

    def mean(self, values: Tensor) -> Tensor:
        """(..., rows) -> (...): the mean of the cells' means."""
        return values @ self.even_weight


@dataclass(frozen=True)
class Batch:
    x: Tensor  # (1, features, rows)
    y: Tensor  # (1, classes, rows), one-hot
    a: Tensor  # (1, penalised groups, rows), one-hot; all zeros for a row of a small cell
    group: Tensor  # (1, groups, rows), one-hot, for the methods that read the group as an input
    fold: Tensor  # (rows,), each row's cross-validation fold, below FOLD_COUNT
    row_weight: Tensor  # (rows,), sums to 1 and undoes the uneven sampling
    comparisons: dict[Criterion, Comparison]
    fairness: Tensor  # (models,), λ_fair
    progress: Tensor  # a scalar that runs from 0 to 1 over the stage
    generator: torch.Generator
    another: Callable[[], "Batch"]  # a further batch of training rows
    trusted: Callable[[], "Batch"]  # a batch from the rows whose labels are known to be clean

    def mean(self, values: Tensor) -> Tensor:
        """(..., rows) -> (...): the mean over training rows, or over classes under the balanced rule."""
        return values @ self.row_weight

    def group_mean(self, values: Tensor) -> Tensor:
        """(..., rows) -> (...): the mean of the groups' means."""
        return self.comparisons["demographic-parity"].mean(values)

    def standardise(self, z: Tensor) -> Tensor:
        """Mean 0 and variance 1 over the batch, so that shrinking z hides nothing from an adversary."""
        centred = z - self.mean(z).unsqueeze(-1)
        return centred * (self.mean(centred.square()) + 1e-8).rsqrt().unsqueeze(-1)

    def ramp(self, length: float) -> Tensor:
        """Rises from 0 to 1 over the first `length` of the stage."""
        return (self.progress / length).clamp(max=1) if length else torch.ones_like(self.progress)

    def normal(self, *shape: int) -> Tensor:
        """Noise of shape (1, *shape). All models share it, so a model is the same in any stack."""
        return torch.randn(1, *shape, generator=self.generator, device=self.x.device, dtype=self.x.dtype)

    def uniform(self, *shape: int) -> Tensor:
        return torch.rand(1, *shape, generator=self.generator, device=self.x.device, dtype=self.x.dtype)
