"""Refusing a job that would keep a classroom waiting."""

from fairviz.classroom import MB, Limits
from fairviz.data.task import Task
from fairviz.errors import FairvizError
from fairviz.sweeps.spec import SweepSpec

_BYTES_A_PARAMETER = 4


def check_size(task: Task, spec: SweepSpec, limits: Limits) -> float:
    """Returns the bytes that the sweep's models will take, at most."""
    from fairviz.training.memory import estimate_worker_bytes
    from fairviz.training.workload import Workload

    models = len(spec.weights) * spec.repeats
    _at_most(models, limits.models, "models (weights × repeats)", "fewer weights or repeats")
    workload = Workload(task, spec.setup, len(spec.weights))
    memory = estimate_worker_bytes(workload)
    remedy = "fewer weights, narrower networks or a smaller batch"
    _at_most(memory / MB, limits.worker_bytes / MB, "MB of memory", remedy)

    steps = workload.step_count
    remedy = "the default preset, fewer repeats, or less effort"
    _at_most(steps * spec.repeats, limits.steps, "training steps", remedy)
    parameters = models * workload.parameter_count
    operations = steps * workload.batch_size * parameters
    _at_most(operations / 1e9, limits.operations / 1e9, "billion operations", remedy)
    return _BYTES_A_PARAMETER * parameters


def _at_most(size: float, limit: float, unit: str, remedy: str) -> None:
    if size > limit:
        raise FairvizError(
            f"This job needs about {size:,.0f} {unit}, and a classroom allows {limit:,.0f}. Use {remedy}."
        )
