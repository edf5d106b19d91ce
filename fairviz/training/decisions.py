"""From scores (models, classes, rows) to decisions, under a task's decision rule.

Every rule is one offset a class, the same for everyone, added before the largest score is taken.
"""

import numpy as np

from fairviz.data.info import TaskInfo


def decide(scores: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """(models, rows). A tie goes to the earlier class."""
    return (scores + offsets[..., None]).argmax(axis=1)


def settle(
    scores: np.ndarray, y: np.ndarray, task: TaskInfo, ruled: bool, row_weight: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Which models diverged, whose scores are set to 0, and the offsets. `ruled` scores need none."""
    failed = ~np.isfinite(scores).all(axis=(1, 2))
    scores[failed] = 0
    return failed, np.zeros(scores.shape[:2]) if ruled else fit_offsets(scores, y, task, row_weight)


def fit_offsets(
    scores: np.ndarray, y: np.ndarray, task: TaskInfo, row_weight: np.ndarray | None = None
) -> np.ndarray:
    """(models, classes), fitted on validation rows."""
    models, classes, rows = scores.shape
    offsets = np.zeros((models, classes))
    if task.rule.kind == "most-likely":
        return offsets
    row_weight = np.ones(rows) if row_weight is None else row_weight
    # With more classes, balanced accuracy is raised one class's offset at a time.
    moved = [task.positive] if classes == 2 or task.rule.kind == "top" else [*range(classes)] * 2
    for model_scores, model_offsets in zip(scores, offsets, strict=True):
        for label in moved:
            rivals = model_scores + model_offsets[:, None]
            rivals[label] = -np.inf
            lead = model_scores[label] - rivals.max(axis=0)
            if task.rule.kind == "top":
                cuts, flagged = _totals_above(lead, row_weight / row_weight.sum())
                best = np.abs(flagged - task.rule.share).argmin()
            else:
                recall_weight = row_weight / np.bincount(y, row_weight)[y]
                gain = recall_weight * ((y == label).astype(float) - (y == rivals.argmax(axis=0)))
                cuts, gains = _totals_above(lead, gain)
                best = gains.argmax()
            model_offsets[label] = -cuts[best]
    return offsets


def _totals_above(lead: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every cut-off that keeps tied rows together, falling, and the sum of `values` above each."""
    distinct, position = np.unique(lead, return_inverse=True)
    falling = distinct[::-1]
    cuts = np.concatenate([[falling[0] + 1], (falling[:-1] + falling[1:]) / 2, [falling[-1] - 1]])
    return cuts, np.concatenate([[0], np.bincount(position, values)[::-1].cumsum()])
