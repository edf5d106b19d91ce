"""Encoded rows on a device."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from fairviz.data.encoding import Encoded
from fairviz.data.info import TaskInfo

# Few enough that a whole stack's activations stay in the CPU's cache.
_CPU_CHUNK_SIZE = 512
# A GPU pays for each launch, so its chunks are larger.
_GPU_CHUNK_SIZE = 4096


def get_chunk_size(device: torch.device) -> int:
    """The number of rows to pass through a stack at once."""
    return _CPU_CHUNK_SIZE if device.type == "cpu" else _GPU_CHUNK_SIZE


@dataclass(frozen=True)
class Rows:
    """The part of a table that one stack is trained or judged on."""

    x: Encoded
    y: np.ndarray
    a: np.ndarray
    people: np.ndarray | None = None  # see `Task.people_of`; by default each row is one person

    def take(self, rows: np.ndarray) -> "Rows":
        people = None if self.people is None else self.people[rows]
        return Rows(self.x.take(rows), self.y[rows], self.a[rows], people)

    def assign_folds(self, fold_count: int) -> np.ndarray:
        """Each row's cross-validation fold: the same for a person's rows, stratified by group and label."""
        people = np.arange(len(self.y)) if self.people is None else self.people
        _, first_rows, person = np.unique(people, return_index=True, return_inverse=True)
        cells = (self.y * (self.a.max() + 1) + self.a)[first_rows]
        folds = np.empty(len(cells), dtype=np.int64)
        folds[np.argsort(cells, kind="stable")] = np.arange(len(cells)) % fold_count
        return folds[person]

    def cell_sizes(self, task: TaskInfo) -> np.ndarray:
        """(groups, classes)."""
        groups, classes = len(task.groups), len(task.classes)
        return np.bincount(self.a * classes + self.y, minlength=groups * classes).reshape(groups, classes)


class DeviceTable:
    """Keeps the compact codes on the device, and expands only the rows that are asked for."""

    def __init__(self, x: Encoded, device: torch.device, dtype: torch.dtype = torch.float32) -> None:
        self.chunk_size = get_chunk_size(device)
        self.codes = torch.tensor(x.codes, device=device)
        self.numbers = torch.tensor(x.numbers, device=device, dtype=dtype)
        self.column = torch.tensor(x.column, device=device, dtype=torch.int64)
        self.low = torch.tensor(x.low, device=device, dtype=torch.int16).unsqueeze(1)
        self.high = torch.tensor(x.high, device=device, dtype=torch.int16).unsqueeze(1)

    def features(self, rows: Tensor) -> Tensor:
        """(1, features, rows)."""
        codes = self.codes.index_select(0, rows).T.contiguous().index_select(0, self.column)
        features = self.numbers.new_empty(len(codes) + self.numbers.shape[1], len(rows))
        # One clamp between two tensors takes five times as long as these two.
        features[: len(codes)] = codes.clamp_min(self.low).clamp_max_(self.high).eq_(codes)
        features[len(codes) :] = self.numbers.index_select(0, rows).T
        return features.unsqueeze(0)

    def chunks(self, a: np.ndarray, groups: int) -> Iterator[tuple[Tensor, Tensor]]:
        """All rows in order, as features and one-hot groups."""
        device = self.codes.device
        for start in range(0, max(len(a), 1), self.chunk_size):
            chunk = a[start : start + self.chunk_size]
            rows = torch.arange(start, start + len(chunk), device=device)
            yield self.features(rows), one_hot(chunk, groups, device, self.numbers.dtype)


def one_hot(
    positions: np.ndarray, width: int, device: torch.device, dtype: torch.dtype = torch.float32
) -> Tensor:
    """(1, width, rows); position -1 gives a column of zeros."""
    return torch.tensor(positions == np.arange(width)[:, None], device=device, dtype=dtype).unsqueeze(0)
