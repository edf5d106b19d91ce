"""Drawing batches with a fixed quota from each (group, label) cell."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from fairviz.data.info import TaskInfo
from fairviz.methods.batch import FOLD_COUNT, Comparison
from fairviz.metrics.gaps import CRITERIA, Criterion
from fairviz.training.device_queue import DeviceQueue
from fairviz.training.quota import Quota
from fairviz.training.rows import DeviceTable, Rows, one_hot

# Row numbers go to the device about this many at a time, so that a step never waits on the host.
_ROWS_AHEAD = 500_000


class Sampler:
    """Holds what all batches have in common, and draws their features. About `steps` will be asked for."""

    def __init__(
        self,
        rows: Rows,
        task: TaskInfo,
        quota: Quota,
        device: torch.device,
        rng: np.random.Generator,
        steps: int = 1,
    ) -> None:
        groups, classes, penalised = len(task.groups), len(task.classes), task.penalised_cells
        penalised_groups = penalised.any(axis=1)
        compared_as = np.where(penalised[quota.a, quota.y], np.cumsum(penalised_groups)[quota.a] - 1, -1)
        width = int(penalised_groups.sum())
        self.y = one_hot(quota.y, classes, device)
        self.a = one_hot(compared_as, width, device)
        self.group = one_hot(quota.a, groups, device)
        row_weight = quota.weight
        if task.rule.kind == "balanced":  # learn the boundary that will be used; gaps keep the real shares
            row_weight = _normalised(row_weight / np.bincount(quota.y, row_weight)[quota.y])
        self.row_weight = torch.tensor(row_weight, device=device, dtype=torch.float32)
        in_group = compared_as == np.arange(width)[:, None]
        self.comparisons = {
            criterion: _comparison(
                _strata(criterion, quota.y, task)[:, None] * in_group * quota.weight, device
            )
            for criterion in CRITERIA
        }

        self._table = DeviceTable(rows.x, device)
        self._folds = torch.tensor(rows.assign_folds(FOLD_COUNT), device=device)
        blocks = quota.draw(rows, min(max(1, _ROWS_AHEAD // len(quota.y)), steps), rng)
        self.row_indices = DeviceQueue(blocks, device)

    def draw_rows(self) -> tuple[Tensor, Tensor]:
        """The features and the folds of the next batch."""
        return self._select_rows(self.row_indices.pop())

    def read(self, network: Callable[[Tensor, Tensor], Tensor]) -> tuple[Tensor, Tensor]:
        """A network's outputs, and the folds, for one batch that may be too large to expand at once."""
        indices = self.row_indices.pop()
        outputs = [network(*self._select_rows(chunk)) for chunk in indices.split(self._table.chunk_size)]
        return torch.cat(outputs, dim=2), self._folds.index_select(0, indices)

    def _select_rows(self, indices: Tensor) -> tuple[Tensor, Tensor]:
        return self._table.features(indices), self._folds.index_select(0, indices)


def _strata(criterion: Criterion, y: np.ndarray, task: TaskInfo) -> np.ndarray:
    if criterion == "equalized-odds":
        return y == np.arange(len(task.classes))[:, None]
    return (y == task.positive if criterion == "equal-opportunity" else np.ones(len(y), dtype=bool))[None]


def _comparison(weight: np.ndarray, device: torch.device) -> Comparison:
    """`weight` is (strata, groups, rows): each row's weight in its own cell, and 0 elsewhere."""
    present = weight.any(axis=-1)
    present &= present.sum(axis=1, keepdims=True) >= 2
    weight = weight * present[..., None]
    averager = _normalised(weight)
    parts = averager, present, _normalised(averager.sum((0, 1))), _normalised(weight.sum((0, 1)))
    return Comparison(*(torch.tensor(part, device=device, dtype=torch.float32) for part in parts))


def _normalised(weight: np.ndarray) -> np.ndarray:
    total = weight.sum(axis=-1, keepdims=True)
    return weight / np.where(total > 0, total, 1)
