"""From an existing model's scores to decisions. A score equal to its cut-off is always positive."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from fairviz.data.info import Group, group_name
from fairviz.data.values import listed, to_numbers, value_name
from fairviz.errors import FairvizError

PROBABILITY_CUTOFF = 0.5
MOST_STEPS = 100


@dataclass(frozen=True)
class Cutoffs:
    """One value for each group. With `low_is_positive`, lower scores speak for the positive class."""

    values: tuple[float, ...]
    low_is_positive: bool = False

    @property
    def shared(self) -> bool:
        return len(set(self.values)) == 1

    def flags(self, scores: np.ndarray, a: np.ndarray) -> np.ndarray:
        # In the scores' own precision: a float32 0.7 is below the float64 0.7, and would lose its tie.
        own = np.array(self.values, dtype=scores.dtype)[a]
        return scores <= own if self.low_is_positive else scores >= own

    def rule(self, groups: Sequence[str], positive: str) -> str:
        values = number(self.values[0])
        if not self.shared:
            each = "; ".join(f"{name} {number(v)}" for name, v in zip(groups, self.values, strict=True))
            values = f"the group's cut-off ({each})"
        return rule_text(values, self.low_is_positive, positive)


def rule_text(cutoff: str, low_is_positive: bool, positive: str) -> str:
    return (
        f"A score equal to or {'below' if low_is_positive else 'above'} {cutoff} is predicted “{positive}”."
    )


def number(value: float) -> str:
    """The shortest text that reads back as this very number."""
    return value_name(float(value))


def to_scores(column: pd.Series) -> np.ndarray:
    """Single precision stays so, because cut-offs are compared in the scores' own."""
    return to_numbers(column).astype(np.float32 if str(column.dtype).lower() == "float32" else np.float64)


def are_probabilities(scores: np.ndarray) -> bool:
    return bool(scores.min() >= 0 and scores.max() <= 1)


def resolve_cutoffs(
    cutoff: Any, low_is_positive: bool, scores: np.ndarray, groups: Sequence[Group]
) -> Cutoffs:
    """`cutoff` is a number, or one for each group by its name or its tuple. Probabilities default to 0.5."""
    if cutoff is None:
        if not are_probabilities(scores):
            raise FairvizError(
                f"The scores run from {scores.min():g} to {scores.max():g}, so they have no usual cut-off. "
                "Set `cutoff` to the score at which the model decides."
            )
        cutoff = PROBABILITY_CUTOFF
    values = _by_group(cutoff, groups) if isinstance(cutoff, Mapping) else [cutoff] * len(groups)
    for value in values:
        if not isinstance(value, Real) or not np.isfinite(float(value)):
            raise FairvizError(f"A cut-off must be a finite number, not {value!r}.")
        _check_in_range(float(value), scores)
    return Cutoffs(tuple(map(float, values)), low_is_positive)


def _check_in_range(cutoff: float, scores: np.ndarray) -> None:
    """Outside the scores' range everyone gets one decision, and every gap is 0."""
    low, high = scores.min(), scores.max()
    if not low <= scores.dtype.type(cutoff) <= high:
        is_percentage = are_probabilities(scores) and 1 < cutoff <= 100
        hint = f" Percentages are read as fractions: {cutoff:g}% is {cutoff / 100:g}." * is_percentage
        raise FairvizError(
            f"The cut-off {number(cutoff)} is outside the range of the scores, {low:g} to {high:g}, so "
            f"everyone would get the same decision. Set `cutoff` within that range.{hint}"
        )


def _by_group(cutoffs: Mapping[Any, float], groups: Sequence[Group]) -> list[float]:
    names = [group_name(group) for group in groups]
    found = {}
    for key, value in cutoffs.items():
        parts = tuple(map(value_name, key if isinstance(key, tuple) else [key]))
        if parts in groups:
            found[groups.index(parts)] = value
        elif names.count(group_name(parts)) == 1:
            found[names.index(group_name(parts))] = value
        else:
            raise FairvizError(
                f'There is a cut-off for "{group_name(parts)}", which is no group. Use {listed(names)}.'
            )
    if lacking := [name for group, name in enumerate(names) if group not in found]:
        raise FairvizError(f"There is no cut-off for {listed(lacking)}. Give one for every group.")
    return [found[group] for group in range(len(groups))]


def separating_cutoff(scores: np.ndarray, decisions: np.ndarray, low_is_positive: bool) -> float:
    """The cut-off of fewest digits that best parts two decisions, which are coded 0 and 1."""
    way = -1 if low_is_positive else 1
    steps, place = np.unique(way * scores, return_inverse=True)
    lead = np.bincount(place, 2.0 * decisions - 1).cumsum()
    last = int(np.abs(2 * lead - lead[-1])[:-1].argmax())
    below, above = steps[last : last + 2]
    rounded = (
        float(f"{near:.{digits}g}") for digits in range(1, 16) for near in ((below + above) / 2, above)
    )
    return way * next((value for value in rounded if below < value <= above), float(above))


def cutoff_steps(
    scores: np.ndarray, including: Sequence[float] = (), max_step_count: int = MOST_STEPS
) -> np.ndarray:
    """Rising cut-offs worth trying: every score if there are few, else percentiles with few digits."""
    steps = np.unique(scores)
    if len(steps) > max_step_count:
        steps = np.unique(
            np.quantile(scores, np.arange(1, max_step_count) / max_step_count, method="inverted_cdf")
        )
        for digits in range(2, 16):
            rounded = np.unique([float(f"{step:.{digits}g}") for step in steps])
            if 3 * len(rounded) >= 2 * len(steps):
                steps = rounded
                break
    # Through text, so that a float32 0.7 becomes 0.7.
    return np.union1d(steps.astype(str).astype(float), including)
