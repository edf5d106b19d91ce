"""The weight to select under each limit on the gap, and whether the test set confirms that limit."""

from typing import Any

import numpy as np

from fairviz.metrics.gaps import Criterion
from fairviz.views import words
from fairviz.views.readings import Readings


def build_limit_steps(readings: Readings, criterion: Criterion) -> dict[str, Any]:
    """Return the answer to every limit: the last step whose `least` is within it, or else `none`."""
    gap = readings.gaps[criterion]
    selectable = readings.eligible & ~np.isnan(gap.validation_high)
    if not selectable.any():
        return {
            "steps": [],
            "none": "No weight qualifies: each has collapsed, failed or has no gap to measure.",
        }
    bounds = np.array([gap.validation_high, gap.low, gap.high])[:, selectable]
    closest = int(np.where(selectable, gap.validation_high, np.inf).argmin())
    steps: list[dict[str, Any]] = []
    for limit in np.union1d(bounds[~np.isnan(bounds)], [0]).tolist():
        step = _describe_selection(readings, criterion, limit, closest)
        if not steps or step["text"] != steps[-1]["text"]:
            steps.append({"least": limit} | step)
    return {"steps": steps, "none": "The limit must be 0 or more."}


def _describe_selection(
    readings: Readings, criterion: Criterion, limit: float, closest: int
) -> dict[str, Any]:
    gap, qualified = readings.gaps[criterion], readings.best_within(criterion, limit)
    index = closest if qualified is None else qualified
    selection = "comes closest" if qualified is None else "is the most accurate within that"
    confirmed = bool(gap.high[index] <= limit)
    if confirmed:
        outcome = "and the test set confirms the limit"
    elif gap.low[index] > limit:
        outcome = "but it exceeds the limit on the test set"
    else:
        outcome = "but the data cannot establish the limit"
    text = f"{words.weight(readings.weights[index])} {selection} on validation rows, {outcome}"
    if not np.isnan(gap.value[index]):
        interval = words.decimal_range(gap.low[index], gap.high[index])
        text += f" (test gap {words.decimal(gap.value[index])}, 95%: {interval})"
    return {"point": index, "confirmed": confirmed, "text": f"{text}."}
