"""What to train, and the identity under which the result is found again."""

import hashlib
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

from fairviz.analysis.poisoning import Poison
from fairviz.data import encoding
from fairviz.data.info import TaskInfo
from fairviz.errors import FairvizError
from fairviz.methods import DEFAULT_METHOD
from fairviz.record import Record
from fairviz.training.setup import Setup, resolve_setup, resolve_weights

DEFAULT_REPEATS = 2
MOST_REPEATS = 50
LARGEST_SEED = 2**32 - 1


class SweepSpec(Record):
    setup: Setup
    weights: tuple[float, ...]
    repeats: int
    seed: int
    encoding_revision: int
    poison: Poison | None = None

    def title(self, task: TaskInfo) -> str:
        parts = [task.title, " × ".join(task.attributes), self.setup.title]
        parts += ["paper preset"] * (self.setup.preset == "paper")
        return " · ".join([*parts, self.poison.title] if self.poison else parts)

    def sweep_id(self, task: TaskInfo) -> str:
        digest = hashlib.sha256((task.source_digest + self.model_dump_json()).encode()).hexdigest()
        return f"{task.name}-{self.setup.method}-{digest[:10]}"


def resolve_spec(
    task: TaskInfo,
    method: str = DEFAULT_METHOD,
    *,
    criterion: str | None = None,
    preset: str = "default",
    settings: Mapping[str, Any] | None = None,
    weights: Sequence[float] | None = None,
    repeats: int = DEFAULT_REPEATS,
    seed: int = 0,
    poison: Poison | None = None,
) -> SweepSpec:
    if not isinstance(repeats, Integral) or not 1 <= repeats <= MOST_REPEATS:
        raise FairvizError(f"Repeats must be a whole number from 1 to {MOST_REPEATS}, not {repeats!r}.")
    if not isinstance(seed, Integral) or not 0 <= seed <= LARGEST_SEED:
        raise FairvizError(f"The seed must be a whole number from 0 to {LARGEST_SEED}, not {seed!r}.")
    setup = resolve_setup(task, method, criterion, preset, settings)
    return SweepSpec(
        setup=setup,
        weights=resolve_weights(task, setup, weights),
        repeats=int(repeats),
        seed=int(seed),
        encoding_revision=encoding.REVISION,
        poison=poison if poison and poison.rate else None,  # flipping nothing is the clean sweep
    )
