"""Design effects: a statistic's variance under the sampling design over its variance for independent rows."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

# The rows that a rate is taken over. A contrast's effect also covers the covariance between cells or groups.
Statistic = Literal["cell", "group", "label", "total", "cell_contrast", "group_contrast"]
STATISTICS: tuple[Statistic, ...] = get_args(Statistic)


@dataclass(frozen=True, eq=False)
class DesignEffects:
    """`values` has shape (..., statistics, groups, classes). Its leading axes index models."""

    values: np.ndarray


# An array (groups, classes) or a number applies to every statistic and model. Independent rows have 1.
Effect = DesignEffects | np.ndarray | float


def select_statistic(effect: Effect, statistic: Statistic) -> np.ndarray | float:
    """Return the effects of one statistic, which broadcast to (..., groups, classes)."""
    if isinstance(effect, DesignEffects):
        return effect.values[..., STATISTICS.index(statistic), :, :]
    return effect


def select_models(effect: Effect, index: Any) -> Effect:
    """Index the leading axes of `effect`, as `counts[index]` does those of its count tables."""
    return DesignEffects(effect.values[index]) if isinstance(effect, DesignEffects) else effect


class PairedEffects(NamedTuple):
    """The effects for a `paired_table`: of the models' rates, their changes and the baseline's rates."""

    model: Effect
    change: Effect
    baseline: Effect

    def select(self, index: Any) -> "PairedEffects":
        return PairedEffects(*(select_models(effect, index) for effect in self))


INDEPENDENT = PairedEffects(1.0, 1.0, 1.0)
