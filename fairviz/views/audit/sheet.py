"""An audit as its script draws it, worked out for every position that the next drag can reach."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from fairviz.data.info import SMALL_CELL
from fairviz.metrics import rates
from fairviz.metrics.audit import cautions
from fairviz.metrics.curves import calibration, roc_curves
from fairviz.metrics.cutoffs import MOST_STEPS, Cutoffs, cutoff_steps, number, rule_text
from fairviz.metrics.decided import Decided
from fairviz.metrics.design_effects import Effect, select_models
from fairviz.metrics.subgroups import worst_subgroups
from fairviz.option_names import translate_option_names
from fairviz.views import words
from fairviz.views.audit.curves import (
    FEWEST_ROWS_DRAWN,
    auc_text,
    calibration_figure,
    roc_figure,
    select_plotted_groups,
)
from fairviz.views.audit.points import audit_points
from fairviz.views.audit.subgroups import subgroup_table
from fairviz.views.group_table import rate_tables
from fairviz.views.theme import THEMES, page_themes

MOST_SLIDERS = 12
# The browser gets a table row for each group at each step, so many groups get fewer steps.
_MAX_TABLE_ROWS, _MIN_STEP_COUNT = 2500, 6
# Shuffling takes time for each group of each table. Past this many, the test waits for the release.
_MOST_SHUFFLED = 250
# Design effects are estimated at this many thresholds and at the stated ones. Others take the nearest's.
_EFFECT_STEP_COUNT = 9


class Sheet:
    """A position gives each group the place of its cut-off among `steps`.

    A group's own rates depend on its own cut-off alone. Gaps depend on all of them, so with a slider for
    each group they are worked out along each slider, with the others held where they are.
    """

    def __init__(self, rows: Decided) -> None:
        self.rows, self.groups = rows, len(rows.group_names)
        self.steps, self.counts, self.stated = np.empty(0), rows.counts[None], [0] * self.groups
        if rows.cutoffs and rows.scores is not None:
            step_count = min(MOST_STEPS, max(_MIN_STEP_COUNT, _MAX_TABLE_ROWS // self.groups))
            self.steps = cutoff_steps(rows.scores, rows.cutoffs.values, step_count)
            self.counts = rows.counts_at(self.steps)
            self.stated = np.searchsorted(self.steps, rows.cutoffs.values).tolist()

    def position(self, asked: Any) -> list[int]:
        """What the browser sent if that is a position, and otherwise the stated one."""
        valid = isinstance(asked, list) and len(asked) == self.groups
        valid = valid and all(type(step) is int and 0 <= step < len(self.counts) for step in asked)
        return asked if valid else self.stated

    def decided(self, position: list[int]) -> Decided:
        if position == self.stated:
            return self.rows
        return self.rows.at(Cutoffs(tuple(self.steps[position].tolist()), self.rows.low_is_positive))

    def data(self, position: list[int], by_group: bool, search_by: Sequence[str] | None) -> dict[str, Any]:
        """Plain JSON."""
        here, rows = self.counts[position, np.arange(self.groups)], self.decided(position)
        tracks, here_effect = [], select_models(rows.effect, None)
        for group in range(self.groups if by_group and self.groups <= MOST_SLIDERS else 0):
            track = np.repeat(here[None], len(self.counts), axis=0)
            track[:, group] = self.counts[:, group]
            effect = select_models(here_effect, [0] * len(track))
            tracks.append(audit_points(self.rows, track, effect, self._can_test(len(track) * self.groups)))
        return self._lasting | {
            "position": position,
            "byGroup": by_group,
            "here": audit_points(self.rows, here[None], here_effect)[0],
            "tracks": tracks,
            "subgroups": subgroup_table(rows, worst_subgroups(rows, search_by)),
        }

    def _can_test(self, table_count: int) -> bool:
        """Return whether previews get a permutation test, which also needs their exact design effects."""
        return self.rows.people is None and table_count * self.groups <= _MOST_SHUFFLED

    @cached_property
    def _step_effects(self) -> Effect:
        if self.rows.people is None or not len(self.steps):
            return select_models(self.rows.effect, None)
        spaced = np.linspace(0, len(self.steps) - 1, _EFFECT_STEP_COUNT).round().astype(int)
        estimated = np.union1d(spaced, self.stated)
        predictions = np.stack([self.decided([step] * self.groups).decisions for step in estimated])
        nearest = np.abs(np.arange(len(self.steps))[:, None] - estimated).argmin(1)
        return select_models(self.rows.estimate_effects(predictions), nearest)

    @cached_property
    def _lasting(self) -> dict[str, Any]:
        rows, classes = self.rows, self.rows.class_titles
        sliding = len(self.steps) > 0
        tables = rate_tables(
            self.counts,
            rows.counts,
            None,
            classes,
            rows.positive,
            rows.cell_sizes,
            "rows",
            self._step_effects,
            rows.cell_sizes,
        )
        for table in tables:
            for group, step in enumerate(self.stated):
                for cell in table["points"][step][group]:
                    cell["change"] = ""
        data = page_themes(self.groups, len(classes), rows.positive) | {
            "view": "audit",
            "groups": rows.group_names,
            "steps": [number(step) for step in self.steps],
            "stated": self.stated,
            "canSplit": self.groups <= MOST_SLIDERS,
            "rule": rule_text("the cut-off", rows.low_is_positive, classes[rows.positive]),
            "shared": audit_points(rows, self.counts, self._step_effects, self._can_test(len(self.counts))),
            "tables": tables,
            "baseline": "stated cut-off" if sliding else "",
            "impactOf": ""
            if rows.favourable is None
            else f"Predicted {words.quoted(classes[rows.favourable])}",
            "smallNote": [f"† Rests on small cells: under {SMALL_CELL} rows of a group and label."]
            * bool(rows.small_cells.any()),
            "notes": [translate_option_names(note, "page") for note in cautions(rows)],
            "footer": f"Figures are from all {words.people(rows.cell_sizes.sum())} audited rows. "
            + "".join(f"{translate_option_names(note, 'page')} " for note in rows.notes)
            + "Changes in grey are from the stated cut-off. A cut-off picked here is fitted to these rows, "
            "so it will look less good on new ones. "
            * sliding
            + "These are measurements, not a legal finding.",
            "curves": None,
        }
        if rows.scores is not None:
            curves, calibrated = roc_curves(rows), calibration(rows)
            across, up = (rate(self.counts, rows.positive).value for rate in (rates.fpr, rates.tpr))
            marks = np.stack([across, up], axis=-1).round(4)
            data["curves"] = {
                "roc": {name: roc_figure(rows, curves, palette) for name, palette in THEMES.items()},
                "calibration": {
                    name: calibration_figure(rows, calibrated, palette) for name, palette in THEMES.items()
                },
                "groups": select_plotted_groups(rows),
                "calibrationHint": f"Points of {FEWEST_ROWS_DRAWN} rows or more",
                "aucs": [auc_text(curve) for curve in curves],
                "marks": [[None if np.isnan(xy).any() else xy.tolist() for xy in step] for step in marks],
            }
        return data
