"""Which device a job trains on: under `auto`, the one that is estimated to finish first."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import torch

from fairviz.errors import FairvizError
from fairviz.training.device import choose_device, describe_device
from fairviz.training.gpu_startup import GpuStatus, start_gpu
from fairviz.training.memory import check_memory, count_concurrent_stacks
from fairviz.training.streams import MAX_CONCURRENT_STREAMS
from fairviz.training.workload import Workload


class DeviceCosts(NamedTuple):
    """Seconds."""

    startup: float
    repeat: float
    step: float
    multiply_add: float
    activation: float


# The CPU row is fitted to `python -m benchmarks.devices`. The GPU rows are assumptions, on the slow side: a
# laptop's arithmetic, and no gain from training repeats side by side.
_COSTS = {
    "cpu": DeviceCosts(0.0, 0.1, 1.0e-3, 4e-11, 4e-9),
    "cuda": DeviceCosts(2.5, 0.2, 5e-4, 2e-12, 2e-10),
    "cuda, eager": DeviceCosts(2.5, 0.2, 4e-3, 2e-12, 2e-10),
    "mps": DeviceCosts(2.5, 0.2, 1e-2, 4e-12, 4e-10),
}
# A replay keeps every intermediate tensor, and gains nothing once arithmetic outweighs the calls.
_MAX_CPU_REPLAY_ACTIVATIONS = 3_000_000


@dataclass(frozen=True)
class DevicePlan:
    name: str = "cpu"
    description: str = "CPU"
    stack_count: int = 1  # the repeats that one process trains side by side
    replays_steps: bool = False

    @property
    def is_gpu(self) -> bool:
        return self.name != "cpu"


def estimate_seconds(workload: Workload, device_type: str) -> float:
    costs = _COSTS["cuda, eager" if device_type == "cuda" and not workload.method.replayable else device_type]
    model_seconds = (
        costs.multiply_add * workload.batch_size * workload.parameter_count
        + costs.activation * workload.activation_count
    )
    repeat_seconds = (
        costs.repeat + workload.step_count * costs.step + workload.model_step_count * model_seconds
    )
    round_count = math.ceil(workload.repeat_count / (workload.worker_count if device_type == "cpu" else 1))
    return costs.startup + round_count * repeat_seconds


def select_device(name: str, workload: Workload) -> torch.device:
    """It depends on the machine and the workload alone, so the same call always gives the same model."""
    device = choose_device(name)
    if name != "auto" or device.type == "cpu":
        return device
    return device if _is_faster(workload, device.type) else torch.device("cpu")


def _is_faster(workload: Workload, device_type: str) -> bool:
    return estimate_seconds(workload, device_type) < estimate_seconds(workload, "cpu")


def plan_device(name: str, workload: Workload, start: Callable[..., GpuStatus] = start_gpu) -> DevicePlan:
    """Select the device. A GPU is opened by `start`, which calls `start_gpu` in the process that will own it.

    Under `auto`, a GPU that fails to start or lacks the memory gives way to the CPU, with a warning.
    """
    device, description = select_device(name, workload), "CPU"
    if device.type != "cpu":
        try:
            return _plan_gpu(name, device, workload, start(str(device), workload.task, workload.setup))
        except FairvizError as error:
            if name != "auto":
                raise
            description = f"CPU instead of {device}. {error}".removesuffix(".")
            warnings.warn(f"Training on the {description}.", stacklevel=2)
    check_memory(workload)
    is_small = workload.weight_count * workload.activation_count <= _MAX_CPU_REPLAY_ACTIVATIONS
    return DevicePlan(description=description, replays_steps=is_small)


def _plan_gpu(name: str, device: torch.device, workload: Workload, status: GpuStatus) -> DevicePlan:
    stack_count = min(count_concurrent_stacks(workload, status.free_bytes), MAX_CONCURRENT_STREAMS)
    if device.type == "mps":
        return DevicePlan(str(device), describe_device(device))
    if name == "auto" and not status.can_replay and not _is_faster(workload, "cuda, eager"):
        raise FairvizError("Its graph replay failed the start-up check, and eager steps would be slower.")
    return DevicePlan(str(device), describe_device(device), stack_count, status.can_replay)
