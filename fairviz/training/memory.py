"""Refusing a stack that would not fit, before it starts."""

import psutil

from fairviz.errors import FairvizError
from fairviz.training.workload import Workload

_LIBRARY_BYTES = 500e6
# cuBLAS workspaces, and the allocator's rounding.
_STREAM_BYTES = 150e6
_FLOAT_BYTES = 4
_REMEDY = "Use fewer weights, narrower networks or a smaller batch."


def estimate_step_bytes(workload: Workload) -> float:
    """The tensors of one stack while it trains."""
    model_count = workload.weight_count
    return _FLOAT_BYTES * (
        6 * model_count * workload.parameter_count  # values, gradients, optimizer state, the float64 copy
        + 3 * workload.batch_size * workload.feature_count
        + 3 * model_count * workload.activation_count  # activations and their gradients
    )


def estimate_table_bytes(workload: Workload) -> float:
    """What one repeat keeps on the host for the rows."""
    row_count, column_count = workload.task.features.shape
    return _FLOAT_BYTES * (
        6 * row_count * column_count  # the raw table, its training part and their codes
        + 2 * row_count * workload.weight_count * len(workload.task.info.classes)  # scores
    )


def estimate_worker_bytes(workload: Workload) -> float:
    """The peak of a worker that trains one repeat on the CPU, roughly."""
    return _LIBRARY_BYTES + estimate_step_bytes(workload) + estimate_table_bytes(workload)


def estimate_gpu_bytes(workload: Workload) -> float:
    """The peak of one repeat on a GPU. A captured graph keeps its activations apart from the eager steps'."""
    code_bytes = 1.5 * _FLOAT_BYTES * workload.task.features.size
    return _STREAM_BYTES + 2 * estimate_step_bytes(workload) + code_bytes


def check_memory(workload: Workload) -> None:
    """For training on the CPU."""
    required_bytes = min(workload.repeat_count, workload.worker_count) * estimate_worker_bytes(workload)
    total_bytes = psutil.virtual_memory().total
    if required_bytes > total_bytes:
        raise FairvizError(
            f"This would need about {required_bytes / 1e9:,.0f} GB of memory, and the machine has "
            f"{total_bytes / 1e9:,.0f} GB. {_REMEDY}"
        )


def count_concurrent_stacks(workload: Workload, free_gpu_bytes: float) -> int:
    """How many repeats fit at once, on the GPU and, for their tables, in half of the host's memory."""
    required_bytes = estimate_gpu_bytes(workload)
    if required_bytes > free_gpu_bytes:
        raise FairvizError(
            f"One repeat would need about {required_bytes / 1e9:,.1f} GB of GPU memory, and "
            f"{free_gpu_bytes / 1e9:,.1f} GB is free. {_REMEDY}"
        )
    host_count = psutil.virtual_memory().total / 2 / estimate_table_bytes(workload)
    return max(1, int(min(workload.repeat_count, free_gpu_bytes / required_bytes, host_count)))
