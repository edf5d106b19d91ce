"""Per-step inputs that the host generates and the device reads through a cursor of its own."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor


class DeviceQueue:
    """The rows of an endless iterator of 2-D blocks, in order.

    While the buffer holds an unread row, `pop` is a fixed sequence of device operations, so a captured
    step can replay it. The host refills the buffer in place between steps.
    """

    def __init__(self, blocks: Iterator[np.ndarray], device: torch.device) -> None:
        self._blocks = blocks
        self._host_rows = next(blocks)
        self._buffer = torch.tensor(self._host_rows, device=device)
        self._cursor = torch.zeros(1, dtype=torch.int64, device=device)
        self._buffer_start = 0  # the value of `read_count` when the buffer was filled
        self.read_count = 0  # whoever replays a `pop` adds to this

    def pop(self) -> Tensor:
        self.reserve_rows(1)
        row = self._buffer.index_select(0, self._cursor)[0]
        self._cursor.add_(1)
        self.read_count += 1
        return row

    def reserve_rows(self, row_count: int) -> None:
        """Ensure `row_count` unread rows. The buffer is reallocated only if it is shorter than that."""
        position = self.read_count - self._buffer_start
        if position + row_count <= len(self._buffer):
            return
        if row_count > len(self._buffer):
            self._buffer = self._buffer.new_empty(row_count, self._buffer.shape[1])
        unread = self._host_rows[position:]
        while len(unread) < len(self._buffer):
            unread = np.concatenate([unread, next(self._blocks)])
        self._buffer.copy_(torch.from_numpy(unread[: len(self._buffer)]))
        self._cursor.zero_()
        self._host_rows, self._buffer_start = unread, self.read_count
