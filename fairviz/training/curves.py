"""Loss and validation curves, taken a few dozen times a run. Only here does the host wait on the device."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from fairviz.data.info import TaskInfo
from fairviz.methods.base import Method
from fairviz.metrics.counts import count_table
from fairviz.metrics.gaps import gap
from fairviz.metrics.rates import accuracy
from fairviz.training.decisions import decide, settle
from fairviz.training.loop import Step
from fairviz.training.quota import Quota
from fairviz.training.rows import DeviceTable, Rows

VALIDATION_ACCURACY = "validation accuracy"
VALIDATION_EOD = "validation EOd"
_ROWS_A_CELL = 600
_FIRST_LOOK = 256


class CurvePoint(NamedTuple):
    stage: str
    step: int
    series: str
    weight: float
    value: float


class CurveRecorder:
    def __init__(
        self,
        method: Method,
        validation: Rows,
        task: TaskInfo,
        weights: Sequence[float],
        steps: int,
        device: torch.device,
    ) -> None:
        self._method, self._task, self._weights = method, task, weights
        self._every = max(1, steps // _moments(steps))
        self._recorded_step_number = 0
        sizes = validation.cell_sizes(task)
        self._quota = Quota(np.minimum(sizes, _ROWS_A_CELL), sizes)  # small cells rule the gap, so stay whole
        sample = validation.take(next(self._quota.draw(validation, 1, np.random.default_rng(0)))[0])
        self._chunks = list(DeviceTable(sample.x, device).chunks(sample.a, len(task.groups)))

    def is_due(self, step: Step) -> bool:
        # A long run would otherwise show nothing for minutes.
        early = _FIRST_LOOK <= step.number < self._every and step.number.bit_count() == 1
        return step.number % self._every == 0 or early or step.ends_stage

    def record_points(self, step: Step) -> list[CurvePoint]:
        """Each loss's mean since the previous points, and the validation metrics."""
        step_count, self._recorded_step_number = step.number - self._recorded_step_number, step.number
        series = {name: total.cpu().numpy() / step_count for name, total in step.loss_totals.items()}
        for total in step.loss_totals.values():
            total.zero_()
        return [
            CurvePoint(step.stage.name, step.number, name, weight, float(value))
            for name, values in (series | self._validate(step)).items()
            for weight, value in zip(self._weights, np.broadcast_to(values, len(self._weights)), strict=True)
        ]

    @torch.inference_mode()
    def _validate(self, step: Step) -> dict[str, np.ndarray]:
        task, sample = self._task, self._quota
        score = step.stage.score or self._method.score
        scores = torch.cat([score(x, group) for x, group in self._chunks], dim=2).cpu().numpy()
        failed, offsets = settle(scores, sample.y, task, step.stage.applies_rule, sample.weight)
        counts = count_table(
            sample.y, decide(scores, offsets), sample.a, len(task.groups), len(task.classes), sample.weight
        )
        return {
            VALIDATION_ACCURACY: np.where(failed, np.nan, accuracy(counts)),
            VALIDATION_EOD: np.where(failed, np.nan, gap(counts, "equalized-odds", task.positive)),
        }


def _moments(steps: int) -> int:
    """How often to look. Each look costs a few steps, so a short run gets fewer."""
    return int(np.clip(steps // 500, np.clip(steps // 30, 10, 24), 120))
