"""A trained stack as plain arrays. Holding or storing one needs no torch; applying it does."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from fairviz.data.coding import with_names
from fairviz.data.columns import BLANK
from fairviz.data.encoding import MIN_UNKNOWN_TO_REFUSE, Encoded, Encoder
from fairviz.data.groups import group_positions
from fairviz.data.info import TaskInfo
from fairviz.data.values import counted, listed
from fairviz.errors import FairvizError
from fairviz.training.decisions import decide
from fairviz.training.setup import Setup

if TYPE_CHECKING:
    from fairviz.training.inference import Networks

# Raw rows, or what the model's own encoder has made of them.
Features = pd.DataFrame | Encoded


@dataclass(frozen=True)
class Fitted:
    """Every array has a leading model axis; in `parameters` it has length 1 where all models share it."""

    setup: Setup
    task: TaskInfo
    encoder: Encoder
    weights: tuple[float, ...]
    parameters: dict[str, np.ndarray]
    offsets: np.ndarray
    calibration: np.ndarray
    failed: np.ndarray

    @property
    def class_values(self) -> np.ndarray:
        """The label's own values, by class."""
        return pd.Series(self.task.label_values).to_numpy()

    def select(self, position: int) -> "Fitted":
        """The stack of one model."""
        return self.select_models([position])

    def select_models(self, indices: Sequence[int]) -> "Fitted":
        return replace(
            self,
            weights=tuple(self.weights[index] for index in indices),
            parameters={name: p[list(indices)] if len(p) > 1 else p for name, p in self.parameters.items()},
            offsets=self.offsets[list(indices)],
            calibration=self.calibration[list(indices)],
            failed=self.failed[list(indices)],
        )

    def scores(self, features: Features, a: np.ndarray | None = None) -> np.ndarray:
        """(models, classes, rows), from raw features."""
        return self._networks(a).scores(self._encoded(features), a)

    def decisions(self, features: Features, a: np.ndarray | None = None) -> np.ndarray:
        """(models, rows), as positions in the task's classes."""
        return decide(self.scores(features, a), self.offsets)

    def representations(self, features: Features, a: np.ndarray | None = None) -> list[np.ndarray]:
        """One (models, rows, width) array a level. The last is z."""
        if not self.setup.has_representation:
            raise FairvizError(f"{self.setup.title} is a classifier with no representation to export.")
        return self._networks(a).representations(self._encoded(features), a)

    @property
    def level_widths(self) -> list[int]:
        nobody = pd.DataFrame({column.name: [None] for column in self.encoder.columns})
        return [z.shape[-1] for z in self.representations(nobody, np.zeros(1, dtype=np.int64))]

    @property
    def z_names(self) -> list[str]:
        return [f"z{index + 1}" for index in range(self.level_widths[-1])]

    def read_groups(self, table: pd.DataFrame) -> np.ndarray | None:
        """Each row's group, from the table's own sensitive columns. None if the model does not read it."""
        if not self.setup.reads_group:
            return None
        present = with_names(table, self.task.attributes).columns
        if missing := [name for name in self.task.attributes if name not in present]:
            raise FairvizError(
                f"{self.setup.title} reads the group to predict, and the table lacks {listed(missing)}. "
                "Add each person's value, or in Python pass sensitive_features."
            )
        return group_positions(self.task, table)

    def cautions(self, x: Encoded) -> list[str]:
        """What to tell whoever gave these rows."""
        notes = [unknown_note(x.unknown)] if x.unknown else []
        blank = (x.codes == BLANK).all(axis=0) & (len(x) >= MIN_UNKNOWN_TO_REFUSE)
        if empty := [
            column.name for column, unfilled in zip(self.encoder.columns, blank, strict=True) if unfilled
        ]:
            notes.append(
                f"Blank in every row: {listed(empty)}. Check that the values were not lost on the way."
            )
        return notes

    def check_usable(self) -> None:
        """For a stack of one."""
        if self.failed[0]:
            raise FairvizError(
                f"{self.setup.title} diverged at λ_fair = {self.weights[0]:g}. "
                "Use a lower weight or a lower learning rate."
            )

    def _encoded(self, features: Features) -> Encoded:
        return features if isinstance(features, Encoded) else self.encoder.transform(features)

    def _networks(self, a: np.ndarray | None) -> "Networks":
        if a is None and self.setup.reads_group:
            raise FairvizError(f"{self.setup.title} reads the group to predict: pass sensitive_features too.")
        return self._cached_networks

    def __getstate__(self) -> dict[str, Any]:
        """Without the cached networks, so that unpickling needs no torch."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def _cached_networks(self) -> "Networks":
        from fairviz.training.inference import Networks

        try:
            method = self.setup.build(self.task, self.encoder)
        except ValidationError as error:
            raise self._out_of_date() from error
        needed = {name: tuple(values.shape[1:]) for name, values in method.kept_parameters()}
        stored = {name: values.shape[1:] for name, values in self.parameters.items()}
        # A network left without its parameters would decide from zeros, and say nothing.
        if stored != needed or self.setup.revision > method.revision:
            raise self._out_of_date()
        return Networks(method, self.parameters, len(self.weights))

    def _out_of_date(self) -> FairvizError:
        return FairvizError(
            f"This model's networks (revision {self.setup.revision}) do not fit this fairviz's "
            f"{self.setup.title}. Apply it with the version that trained it, or train it again."
        )


def unknown_note(unknown: dict[str, int]) -> str:
    found = ", ".join(f'{counted(count, "value")} in "{name}"' for name, count in unknown.items())
    return (
        f"New to the model, or too rare to store: {found}. Such a category counts as a rare one, "
        "and what is not a number counts as blank, or as the median if training had no blanks."
    )
