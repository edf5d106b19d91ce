"""The progress and the learning rates of each step of a stage, as device tensors."""

from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np
import torch

from fairviz.methods.settings import Schedule
from fairviz.training.device_queue import DeviceQueue

_WARM_UP_FRACTION = 0.2
_MAX_BLOCK_STEPS = 4096


def compute_learning_rate_factor(schedule: Schedule, progress: np.ndarray) -> np.ndarray:
    if schedule == "constant":
        return np.ones_like(progress)
    if schedule == "linear-decay":
        return 1 - progress
    rising = 0.1 + 0.9 * progress / _WARM_UP_FRACTION
    falling = (1 + np.cos(np.pi * (progress - _WARM_UP_FRACTION) / (1 - _WARM_UP_FRACTION))) / 2
    return np.where(progress < _WARM_UP_FRACTION, rising, falling)


def make_schedule_queue(
    schedule: Schedule, peak_rates: Sequence[float], step_count: int, device: torch.device
) -> DeviceQueue:
    """Each row is one step: its progress from 0 to 1, then a learning rate for each of `peak_rates`."""
    block_steps = min(step_count, _MAX_BLOCK_STEPS)
    # The fused optimizers read a float64 learning rate on the CPU, and a float32 one on a GPU.
    dtype = np.float64 if device.type == "cpu" else np.float32

    def generate_blocks() -> Iterator[np.ndarray]:
        for first_step in count(0, block_steps):
            progress = np.arange(first_step, first_step + block_steps) / step_count
            rates = np.outer(compute_learning_rate_factor(schedule, progress), peak_rates)
            yield np.column_stack([progress, rates]).astype(dtype)

    return DeviceQueue(generate_blocks(), device)
