"""Opening a GPU in the process that will own it, and checking that a method's steps run there."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch

from fairviz.data.encoding import Encoder
from fairviz.data.task import Task
from fairviz.errors import FairvizError
from fairviz.training.loop import Loop
from fairviz.training.replay import MIN_REPLAYED_STEP_COUNT, Capture, capture_cuda_graph
from fairviz.training.rows import Rows
from fairviz.training.setup import Setup
from fairviz.training.streams import run_interleaved

_CHECK_ROW_COUNT = 256
# On the mean absolute difference: atomic additions in another order can turn a few of Adam's first steps.
_REPLAY_TOLERANCE = 1e-4
# By device, setup and task digest.
_replay_checks: dict[tuple[str, str, str], bool] = {}


class GpuStatus(NamedTuple):
    free_bytes: int
    can_replay: bool


@contextmanager
def _explain_startup_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, AssertionError) as error:  # torch asserts where it lacks a backend
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise FairvizError(f"The device {name!r} failed to start: {cause}.") from error


def measure_free_bytes(name: str) -> int:
    """The memory that this process can use on a GPU. Raises `FairvizError` if the GPU does not open."""
    with _explain_startup_errors(name):
        device = torch.ones(1, device=name).add_(1).device
        if device.type == "mps":
            return torch.mps.recommended_max_memory() - torch.mps.current_allocated_memory()
        cached_bytes = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + cached_bytes


def start_gpu(name: str, task: Task, setup: Setup) -> GpuStatus:
    """Run a few steps of every stage, which also loads their kernels. Raises `FairvizError` on failure."""
    key = name, setup.model_dump_json(), task.info.digest
    if key not in _replay_checks:
        with _explain_startup_errors(name):
            capture = capture_cuda_graph if name.startswith("cuda") else None
            _replay_checks[key] = check_replay(task, setup, torch.device(name), capture)
    return GpuStatus(measure_free_bytes(name), _replay_checks[key])


def check_replay(task: Task, setup: Setup, device: torch.device, capture: Capture | None) -> bool:
    """Whether replayed steps give the parameters that eager steps do. Errors of eager steps are raised."""
    # The first row of each (group, label) cell, and an even spread of the rest.
    first_indices = np.unique(task.a * len(task.info.classes) + task.y, return_index=True)[1]
    indices = np.union1d(first_indices, np.linspace(0, len(task.y) - 1, _CHECK_ROW_COUNT, dtype=int))
    features, labels = task.features.iloc[indices], task.y[indices]
    encoder = Encoder.fit(features, labels, setup.encoding)
    rows, results = Rows(encoder.transform(features), labels, task.a[indices]), []

    def train(capture: Capture | None) -> Iterator[None]:
        method = setup.build(task.info, encoder)
        loop = Loop(method, rows, task.info, [0, 1], np.random.SeedSequence(0), device, capture=capture)
        loop.plan = [(stage, MIN_REPLAYED_STEP_COUNT) for stage, _ in loop.plan]
        for step in loop:
            if step.ends_stage:
                values = torch.cat([parameter.detach().flatten() for parameter in method.parameters()]).cpu()
                yield
        results.append(values.nan_to_num())

    run_interleaved([train(None)], device)
    if capture is None:
        return False
    try:
        run_interleaved([train(capture)], device)
    except RuntimeError:
        return False
    return bool((results[0] - results[1]).abs().mean() <= _REPLAY_TOLERANCE)
