"""Choosing a weight. Each repeat chooses on its own validation rows, because the repeats' splits overlap."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from fairviz.errors import FairvizError

NO_CHOICE = -1
# A score that lies exactly on the floor must not miss it by rounding.
_SLACK = 1e-12


@dataclass(frozen=True)
class Rule:
    """ "give-up" takes the smallest gap within `amount` of the baseline's score.

    "gap-limit" takes the best score with a gap of at most `amount`. Give it upper confidence bounds.
    """

    kind: Literal["give-up", "gap-limit"] = "give-up"
    amount: float = 0.02

    def __post_init__(self) -> None:
        if self.kind == "give-up" and not 0 <= self.amount <= 1:
            raise FairvizError(f"Give up between 0 and 100 points of accuracy, not {100 * self.amount:g}.")
        if not self.amount >= 0:
            raise FairvizError(f"The largest gap must be 0 or more, not {self.amount:g}.")

    def choose(
        self, score: np.ndarray, gap: np.ndarray, eligible: np.ndarray, baseline_score: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """From validation figures (repeats, points): each repeat's point, and whether it meets the rule.

        Where no point does, the nearest is taken. With no eligible point the answer is NO_CHOICE.
        """
        usable = eligible & np.isfinite(score) & np.isfinite(gap)
        if self.kind == "give-up":
            excess, aims = baseline_score[:, None] - self.amount - score, (-score, gap)
        else:
            excess, aims = gap - self.amount, (gap, -score)
        excess = np.where(usable, np.where(excess > _SLACK, excess, 0), np.inf)
        points = np.lexsort((*aims, excess))[:, 0]
        return np.where(usable.any(1), points, NO_CHOICE), (excess == 0).any(1)

    def describe(self, score_title: str, gap_name: str) -> str:
        score = score_title.lower()
        if self.kind == "gap-limit":
            return (
                f"the best {score} with the upper 95% confidence bound of {gap_name} at most {self.amount:g}"
            )
        unit = "point" if self.amount == 0.01 else "points"
        return f"the smallest {gap_name} within {100 * self.amount:g} {unit} of the baseline's {score}"


MOST_ACCURATE = Rule("gap-limit", np.inf)
SMALLEST_GAP = Rule("give-up", 1)
