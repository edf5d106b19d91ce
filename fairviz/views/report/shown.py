"""The part of a sweep that a report may show.

A hidden cell could be got back from a total, a gap or a sentence. So the rows of small groups and cells are
taken out here, before any figure is worked out, and nothing downstream knows of them.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fairviz.data.info import class_titles
from fairviz.data.redaction import redact_embedding, redact_task
from fairviz.errors import FairvizError
from fairviz.metrics.design_effects import DesignEffects, Effect, PairedEffects
from fairviz.sweeps.existing import Existing
from fairviz.sweeps.sweep import SplitName, Sweep

SMALLEST_GROUP = 10
SMALLEST_CELL = 5
TOO_SMALL = f"under {SMALLEST_GROUP} people in the test"
CELL_TOO_SMALL = f"under {SMALLEST_CELL} people in the test"


def find_reportable_rows(sweep: Sweep) -> tuple[np.ndarray, np.ndarray]:
    """Return the masks of the reportable groups, and of their suppressed (group, label) cells."""
    # The many rows of one person are not many people. This never overstates how many there are.
    cells = sweep.counts("test")[0].sum(-1).max(0) / sweep.task.effect
    suppressed = (cells > 0) & (cells < SMALLEST_CELL)
    reportable = (cells * ~suppressed).sum(-1) >= SMALLEST_GROUP
    return reportable, suppressed & reportable[:, None]


class Shown(Sweep):
    """A sweep to read, without its small groups and cells, and with only the weights at `points`."""

    def __init__(self, sweep: Sweep, points: Sequence[int]) -> None:
        super().__init__(sweep.folder)
        self.manifest, self.uploads = sweep.manifest, sweep.uploads  # a visitor's are not the folder owner's
        if sweep.failed[0].all():
            raise FairvizError("Training diverged at every weight, so there is nothing to report.")
        large, suppressed = find_reportable_rows(sweep)
        if large.sum() < 2:
            raise FairvizError(
                f"A report leaves out groups that have {TOO_SMALL}, and fewer than two would be left. "
                "Train on more rows, or merge groups or classes."
            )
        self._whole, self._points, self._groups = sweep, list(points), np.flatnonzero(large)
        self.hidden_groups = int((~large).sum())
        self.suppressed_cells, self.has_suppressed_cells = suppressed[large], bool(suppressed.any())
        self.outcome_assumed = any("only because it sorts last" in note for note in sweep.task.notes)
        self.spec = sweep.spec.model_copy(update={"weights": tuple(sweep.weights[p] for p in points)})
        effects = sweep.task.design_effects

        def redact_sizes(sizes: Sequence[Sequence[int]]) -> tuple[tuple[int, ...], ...]:
            return tuple(map(tuple, np.where(suppressed, 0, sizes)[large].tolist()))

        self.task = sweep.task.model_copy(
            update={
                "groups": tuple(sweep.task.groups[group] for group in self._groups),
                "cell_sizes": redact_sizes(sweep.task.cell_sizes),
                "test_cell_sizes": sweep.task.test_cell_sizes and redact_sizes(sweep.task.test_cell_sizes),
                "design_effects": effects and tuple(effects[group] for group in self._groups),
                "classes": tuple(class_titles(sweep.task.label, redact_task(sweep.task).classes)),
                "privileged": 0,
                # Notes on preparing a table can quote its cells, and count a handful of its rows.
                "notes": (),
            }
        )

    def paired_counts(self, split: SplitName) -> np.ndarray:
        return self._redact_counts(self._whole.paired_counts(split))

    def get_effects(self, split: SplitName) -> PairedEffects:
        return self._redact_effects(self._whole.get_effects(split))

    def _redact_counts(self, paired: np.ndarray) -> np.ndarray:
        retained = paired.take(self._points, -5).take(self._groups, -4)
        return retained * ~self.suppressed_cells[..., None, None]

    def _redact_effects(self, effects: PairedEffects) -> PairedEffects:
        def redact(effect: Effect) -> Effect:
            if isinstance(effect, DesignEffects):
                return DesignEffects(effect.values.take(self._points, -4).take(self._groups, -2))
            return self.task.effect

        return PairedEffects(*map(redact, effects))

    def narrowed(self, existing: Existing) -> Existing:
        return replace(
            existing,
            # A rule can name each group with its cut-off.
            rule="" if self.hidden_groups else existing.rule,
            validation=self._redact_counts(existing.validation),
            test=self._redact_counts(existing.test),
            validation_effects=self._redact_effects(existing.validation_effects),
            test_effects=self._redact_effects(existing.test_effects),
        )

    def part(self, name: str) -> pd.DataFrame | None:
        # The probes and the reference models were scored with the small groups and cells among their rows.
        is_redacted = self.hidden_groups or self.has_suppressed_cells
        table = self._whole.part(name) if name == "embedding" or not is_redacted else None
        if table is None or name == "references":
            return table
        table = _renumbered(table, "point", [-1, *self._points], first=-1)
        if name == "embedding":
            table = _renumbered(table, "group", self._groups.tolist())
            table = redact_embedding(table[~self.suppressed_cells[table["group"], table["label"]]], self.task)
        return table if len(table) else None


def _renumbered(table: pd.DataFrame, column: str, kept: list[int], first: int = 0) -> pd.DataFrame:
    places = pd.Index(kept).get_indexer(pd.Index(table[column]))
    return table.assign(**{column: places + first})[places >= 0]
