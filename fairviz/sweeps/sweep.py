"""A finished sweep: one method on one task, over weights and repeats. Everything else only reads these."""

import math
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from fairviz.data.arguments import check_argument_types
from fairviz.data.coding import as_frame, named
from fairviz.data.recipes import restore_task
from fairviz.data.task import Task
from fairviz.data.uploads import Uploads
from fairviz.data.values import listed
from fairviz.errors import FairvizError
from fairviz.metrics.design_effects import PairedEffects
from fairviz.metrics.front import collapsed
from fairviz.metrics.gaps import CRITERIA, gap
from fairviz.metrics.rates import accuracy, balanced_accuracy
from fairviz.saving import FilePath, save_file
from fairviz.sweeps import design_effects, files
from fairviz.sweeps.person import edited, follow_person, held_out_person
from fairviz.sweeps.predictions import apply_model, held_out_rows
from fairviz.sweeps.transfer import sweep_bytes
from fairviz.training.fitted import Fitted, unknown_note

if TYPE_CHECKING:
    from fairviz.estimator import FairClassifier

SplitName = Literal["validation", "test"]


class Sweep:
    """Arrays run over (repeats, weights, ...). The first repeat is the model that is shown and exported."""

    # True in a view of a sweep whose counts omit the cells that are too small to publish.
    has_suppressed_cells = False
    # True in a classroom visitor's view of a shared sweep. It has the host's directory, but less content.
    is_redacted = False

    def __init__(self, folder: Path, task: Task | None = None) -> None:
        self.folder = folder
        self.manifest = files.read_manifest(folder)
        self.id = folder.name  # not the manifest's: a copied folder must not stand for its original
        self.task = self.manifest.task
        if task:  # tables that differ only in excluded columns share a sweep, but not their notes
            self.task = self.task.model_copy(update={"notes": task.info.notes})
        self.spec = self.manifest.spec
        self.uploads = Uploads.beside(folder.parent)
        self._rows = task

    def __repr__(self) -> str:
        return f"<Sweep {self.id}: {self.name}, {len(self.weights)} weights, {self.spec.repeats} repeats>"

    @property
    def weights(self) -> list[float]:
        return list(self.spec.weights)

    @property
    def default_name(self) -> str:
        return self.spec.title(self.task)

    @property
    def name(self) -> str:
        with suppress(OSError):
            if name := (self.folder / files.NAME_FILE).read_text(encoding="utf-8", errors="replace"):
                return name
        return self.default_name

    @cached_property
    def _paired(self) -> np.ndarray:
        return files.read_counts(self.folder, self.manifest)

    def paired_counts(self, split: SplitName) -> np.ndarray:
        """(repeats, weights, group, label, the baseline's prediction, prediction); 0 where failed."""
        return self._paired[_get_split_index(split)]

    def counts(self, split: SplitName) -> np.ndarray:
        """(repeats, weights, group, label, prediction)."""
        return self.paired_counts(split).sum(axis=-2)

    @cached_property
    def _effects(self) -> PairedEffects:
        return self.read_effects(design_effects.PART)

    def read_effects(self, part_name: str) -> PairedEffects:
        """Read a part's design effects. Without that part, the task's upper bounds apply to every model."""
        with files.reading(self.folder / f"{part_name}.parquet"):
            if (table := self.part(part_name)) is None:
                return PairedEffects(self.task.effect, self.task.effect, self.task.effect)
            return design_effects.parse_effects(table, files.counts_shape(self.manifest))

    def get_effects(self, split: SplitName) -> PairedEffects:
        """Return the design effects of `paired_counts`, with leading axes (repeats, weights)."""
        return self._effects.select(_get_split_index(split))

    @property
    def failed(self) -> np.ndarray:
        """(repeats, weights), True where training diverged."""
        return self.counts("validation").sum(axis=(2, 3, 4)) == 0

    @property
    def collapsed(self) -> np.ndarray:
        """(repeats, weights), True where nearly all validation rows get one class."""
        return collapsed(self.counts("validation"), self.task.rule) & ~self.failed

    def figures(self, split: SplitName = "test") -> dict[str, np.ndarray]:
        """Each headline figure as (repeats, weights), NaN where it is undefined."""
        counts = self.counts(split)
        gaps = {name.replace("-", "_"): gap(counts, name, self.task.positive) for name in CRITERIA}
        return {"accuracy": accuracy(counts), "balanced_accuracy": balanced_accuracy(counts), **gaps}

    @property
    def leakage_auc(self) -> np.ndarray:
        """(repeats, weights): a fresh attacker's test AUC from the exported z; NaN before the probes."""
        auc = np.full(self.failed.shape, np.nan)
        if (probes := self.part("leakage")) is not None:
            on_z = probes[probes["source"] == "z"]
            exported = on_z[on_z["level"] == on_z["level"].max()]
            auc[exported["repeat"], exported["point"]] = exported["auc"]
        return auc

    @property
    def points(self) -> pd.DataFrame:
        """One row a weight: test figures as the mean over repeats, each with its standard deviation.

        A point is `collapsed` or `failed` if it is so in any repeat. Failed repeats stay out of the means.
        """
        figures = {name: pd.DataFrame(values) for name, values in self.figures().items()}
        figures["leakage_auc"] = pd.DataFrame(self.leakage_auc)
        return pd.DataFrame(
            {"weight": self.weights}
            | {name: values.mean() for name, values in figures.items()}
            | {"collapsed": self.collapsed.any(axis=0), "failed": self.failed.any(axis=0)}
            | {f"{name}_std": values.std() for name, values in figures.items()}
        )

    @property
    def curves(self) -> pd.DataFrame:
        """Columns: repeat, stage, step, series, weight, value."""
        return files.read_table(self.folder, "curves")

    def has_part(self, name: str) -> bool:
        return files.has(self.folder / f"{name}.parquet")

    def part(self, name: str) -> pd.DataFrame | None:
        """An optional table such as "embedding" or "leakage", or None where it has not been made."""
        return files.read_table(self.folder, name) if self.has_part(name) else None

    def add_part(self, name: str, table: pd.DataFrame) -> None:
        files.write_table(self.folder, name, table)

    def has_parameters(self, repeat: int = 0) -> bool:
        return files.has(files.parameters_path(self.folder, repeat))

    def fitted(self, repeat: int = 0) -> Fitted:
        if self.has_parameters() and not self.has_parameters(repeat):
            raise FairvizError(
                f"{self.name} has the models of its first repeat only, and this needs them all. "
                "Delete it and train it again."
            )
        if not self.has_parameters(repeat):
            raise FairvizError(
                f"{self.name} was saved without its parameters, so it has figures but no model to apply. "
                "Train your own copy: in Explore under Take away, or with `fairviz.sweep` and its settings."
            )
        return files.read_parameters(self.folder, repeat, self.manifest)

    def fitted_at(self, weight: float | None) -> Fitted:
        """The first repeat's model at one of `weights`, as a stack of one."""
        model = self.fitted().select(weight_position(self.spec.weights, weight))
        model.check_usable()
        return model

    def model(self, weight: float) -> "FairClassifier":
        """The first repeat's fitted classifier at one of `weights`."""
        from fairviz.estimator import FairClassifier

        return FairClassifier.from_fitted(self.fitted_at(weight), self.spec.seed)

    def export(self, path: FilePath) -> Path:
        """Write the sweep as one file, with none of its rows."""
        check_argument_types(locals())
        return save_file(path, sweep_bytes(self.folder), self.folder.iterdir())

    def test_rows(self) -> pd.DataFrame:
        """The rows that Explore counts, indexed by their number in the whole table."""
        return held_out_rows(self.rows(), self.spec.seed)

    def predict(
        self, weight: float, X: pd.DataFrame | None = None, *, representation: bool = False
    ) -> pd.DataFrame:
        """`X`, or else the test rows, with columns for the prediction, its probability and, if asked, z."""
        check_argument_types(locals())
        model = self.fitted_at(weight)
        table = self.test_rows() if X is None else named(as_frame(X, "X"), "column")
        applied = apply_model(model, table, representation)
        for note in applied.notes:
            warnings.warn(note, stacklevel=2)
        return applied.table

    def person(self, values: Mapping[str, Any] | None = None, *, test_row: int | None = None) -> pd.DataFrame:
        """One person's prediction and probability at every weight.

        Give every value that the model reads, or a `test_row` (from 1) and only the values to change.
        """
        check_argument_types(locals())
        if values is None and test_row is None:
            raise FairvizError("Give the person's values by column name, or test_row=N.")
        model = self.fitted()
        changes = {} if values is None else dict(values)
        if test_row is not None:
            changes = edited(model, held_out_person(self.test_rows(), test_row), changes)
        course = follow_person(model, changes)
        if course.unknown:
            warnings.warn(unknown_note(course.unknown), stacklevel=2)
        return course.table

    def rows(self) -> Task:
        """The task with its rows. A sweep stores none: they come from the caller or the catalog."""
        if self._rows is None:
            if self.task.recipe is None:
                raise FairvizError(
                    "This sweep was trained in Python, and a sweep does not store its rows. "
                    "Call fairviz.sweep again with the same table to get them."
                )
            self._rows = restore_task(self.task, self.uploads)
        return self._rows

    def analyse(self) -> "Sweep":
        """Add the t-SNE layouts, the leakage probes and the reference models, where they are missing."""
        from fairviz.sweeps.executors import local_executor
        from fairviz.sweeps.runner import analyse_sweep

        analyse_sweep(self, local_executor(self.spec.repeats))
        return self


def _get_split_index(split: SplitName) -> int:
    if not isinstance(split, str) or split not in files.SPLITS:
        raise FairvizError(
            f"`split` must be one of {listed(files.SPLITS)}; got {split!r}. No other is stored."
        )
    return files.SPLITS.index(split)


def weight_position(weights: Sequence[float], weight: float | None, owner: str = "This sweep") -> int:
    """None stands for the only weight, where there is one."""
    if weight is None and len(weights) == 1:
        return 0
    choices = ", ".join(f"{known:g}" for known in weights)
    if not isinstance(weight, Real):
        raise FairvizError(f"Say which weight to use, as a number. {owner} has {choices}.")
    nearest = int(np.abs(np.subtract(weights, weight)).argmin())
    # Loose enough for a weight copied from a page, which shows six digits.
    if not math.isclose(weights[nearest], weight, rel_tol=1e-5):
        raise FairvizError(f"{owner} has no weight {weight:g}. Choose from {choices}.")
    return nearest
