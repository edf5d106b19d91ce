"""The size of a training job, from which its memory and its time are estimated."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import torch

from fairviz.data.columns import MAX_CATEGORIES
from fairviz.data.split import HELD_OUT_SHARE
from fairviz.data.task import Task
from fairviz.methods.base import Method, Shape, Stage
from fairviz.training.setup import Setup

_MAX_FEATURES_PER_NUMBER = 32


@dataclass(frozen=True)
class Workload:
    """`repeat_count` stacks of `weight_count` models, and `worker_count` CPU workers for them."""

    task: Task
    setup: Setup
    weight_count: int
    repeat_count: int = 1
    worker_count: int = 1

    @cached_property
    def feature_count(self) -> int:
        """The encoded width, roughly, and rather too large than too small."""
        return sum(_estimate_column_width(column) for _, column in self.task.features.items())

    @cached_property
    def method(self) -> Method:
        """The networks of one model, with shapes but no values."""
        with torch.device("meta"):
            return self.setup.build_for(Shape.of(self.task.info, self.feature_count, choices=()))

    @property
    def batch_size(self) -> int:
        return min(self.method.settings.batch_size, self.task.info.rows)

    @cached_property
    def parameter_count(self) -> int:
        return sum(parameter.numel() for parameter in self.method.parameters())

    @cached_property
    def activation_count(self) -> int:
        """The values that one model's layers and losses compute in the forward pass of one step."""
        unit_count = sum(bias.shape[1] for bias in self.method.parameters() if bias.shape[2] == 1)
        return self.method.count_activations(unit_count, self.batch_size)

    @cached_property
    def _stage_step_counts(self) -> list[tuple[Stage, float]]:
        usual_count = self.method.settings.steps(round(self.task.info.rows * (1 - HELD_OUT_SHARE)))
        return [(stage, stage.steps or stage.length * usual_count) for stage in self.method.stages()]

    @property
    def step_count(self) -> float:
        """Of one repeat."""
        return sum(count for _, count in self._stage_step_counts)

    @property
    def model_step_count(self) -> float:
        """The arithmetic of one repeat, in steps of one whole model. A stage counts what it trains."""
        total = 0.0
        for stage, count in self._stage_step_counts:
            networks = [network for learner in stage.learners.values() for network in learner.networks]
            trained_count = sum(
                parameter.numel() for network in networks for parameter in network.parameters()
            )
            total += count * (1 if stage.shared else self.weight_count) * trained_count / self.parameter_count
        return total


def _estimate_column_width(column: pd.Series) -> int:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return min(len(column.cat.categories), MAX_CATEGORIES)
    return _MAX_FEATURES_PER_NUMBER
