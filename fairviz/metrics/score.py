"""The figure that a model is judged by: accuracy, or balanced accuracy under the rule that aims at it."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from fairviz.data.info import TaskInfo
from fairviz.metrics import rates


class Score(NamedTuple):
    name: Literal["accuracy", "balanced-accuracy"]
    title: str
    of: Callable[[np.ndarray], np.ndarray]
    interval: Callable[[np.ndarray, rates.Effect], tuple[np.ndarray, np.ndarray]]

    @property
    def key(self) -> str:
        """Its name as a JSON key or a column."""
        return self.name.replace("-", "_")


ACCURACY = Score("accuracy", "Accuracy", rates.accuracy, rates.accuracy_interval)
BALANCED = Score(
    "balanced-accuracy", "Balanced accuracy", rates.balanced_accuracy, rates.balanced_accuracy_interval
)


def score_for(task: TaskInfo) -> Score:
    return BALANCED if task.rule.kind == "balanced" else ACCURACY
