"""The t-SNE layouts, ready to draw: whole-number positions in a square, the same people at every weight."""

import numpy as np
import pandas as pd

SIDE = 2000


def scatter_data(embedding: pd.DataFrame, points: int) -> dict:
    """Every layout lists the same rows. A row with a weight can be listed several times."""
    levels: dict[int, list[dict | None]] = {}
    people = embedding
    for _, layout in embedding.groupby(["level", "point"]):
        # Shuffled, or the group drawn last would cover the others and look the larger.
        people = layout.sort_values("row").sample(frac=1, random_state=0)
        level, point = int(layout["level"].iloc[0]), int(layout["point"].iloc[0])
        levels.setdefault(level, [None] * points)[point] = _frame(people)
    return {
        "side": SIDE,
        "label": people["label"].tolist(),
        "group": people["group"].tolist(),
        "levels": levels,
    }


def sample_caption(groups: list[int], test_sizes: np.ndarray) -> str:
    """Who is drawn, from the group of each person drawn and each group's number of test rows."""
    drawn, total = len(groups), test_sizes.sum()
    if drawn == total:
        return f"All {total:,} test rows."
    # Rounding alone can give a group one person more than its share.
    extra = np.bincount(groups, minlength=len(test_sizes)) - drawn * test_sizes / total
    return f"{drawn:,} of {total:,} test rows{'; small groups are oversampled' * bool(extra.max() > 1)}."


def _frame(layout: pd.DataFrame) -> dict:
    """Distances in a t-SNE have no unit, so each layout fills the square, and its line moves with it."""
    positions = layout[["x", "y"]].to_numpy(float)
    low, high = positions.min(0), positions.max(0)
    step = np.where(high > low, high - low, 1) / SIDE
    origin = (low + high) / 2 - step * SIDE / 2
    x, y = np.rint((positions - origin) / step).astype(int).T.tolist()

    *slopes, offset = layout[["svm_a", "svm_b", "svm_c"]].to_numpy(float)[0]
    line = np.append(slopes * step, slopes @ origin + offset)
    length = np.hypot(*line[:2])
    return {
        "x": x,
        "y": y,
        "prediction": layout["prediction"].tolist(),
        "line": (line / length).tolist() if length > 0 else None,
    }
