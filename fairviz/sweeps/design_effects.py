"""A sweep's cluster-robust design effects: estimated from the held-out rows, and stored as aggregates."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairviz.data.split import split_rows
from fairviz.data.task import Task
from fairviz.metrics.design_effects import STATISTICS, DesignEffects, PairedEffects
from fairviz.training.fitted import Fitted

PART = "design_effects"


def estimate_repeat_effects(
    task: Task, seed: int, repeat: int, model: Fitted, baseline_predictions: np.ndarray | None = None
) -> np.ndarray:
    """Return an array (kinds, splits, weights, statistics, groups, classes), with kinds as in PairedEffects.

    `baseline_predictions` has one entry for each row of `task`. It defaults to the sweep's own baseline.
    """
    from fairviz.metrics.cluster_variance import SampleDesign

    split, effects = split_rows(task, seed, repeat), []
    for repeated_rows in split.validation, split.test:
        rows, copy_counts = np.unique(repeated_rows, return_counts=True)
        shape = len(task.info.groups), len(task.info.classes)
        design = SampleDesign(task.y[rows], task.a[rows], shape, task.people_of(rows), copy_counts)
        predictions = model.decisions(task.features.iloc[rows], task.a[rows])
        baseline = (
            predictions[model.failed.argmin()] if baseline_predictions is None else baseline_predictions[rows]
        )
        effects.append(design.estimate_paired_effects(predictions, baseline))
    return np.stack(effects, axis=1)


def tabulate_effects(
    task: Task, seed: int, models: Sequence[Fitted], baseline_predictions: np.ndarray | None = None
) -> pd.DataFrame | None:
    """Return the stored table for one model stack per repeat, or None if the task's rows are independent."""
    if task.people is None and task.weights is None:
        return None
    repeats = [
        estimate_repeat_effects(task, seed, repeat, model, baseline_predictions)
        for repeat, model in enumerate(models)
    ]
    return pd.DataFrame({"design_effect": np.stack(repeats, axis=2).ravel().astype(np.float32)})


def parse_effects(table: pd.DataFrame, counts_shape: tuple[int, ...]) -> PairedEffects:
    """Return effects with leading axes (splits, repeats, weights). `counts_shape` is that of the counts."""
    splits, _, weights, groups, classes = counts_shape[:5]
    shape = len(PairedEffects._fields), splits, -1, weights, len(STATISTICS), groups, classes
    values = table["design_effect"].to_numpy(float).reshape(shape)
    if not (np.isfinite(values) & (values > 0)).all():
        raise ValueError("Design effects must be finite and positive.")
    return PairedEffects(*map(DesignEffects, values))
