"""`fairviz.alternative`: a sweep on an audited table, and what each of its weights changes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairviz.analysis.screening import screen_columns
from fairviz.data.outcomes import UNKNOWN_FAVOURABLE_WARNING
from fairviz.data.task import Task
from fairviz.data.values import listed
from fairviz.errors import FairvizError
from fairviz.metrics import front, gaps
from fairviz.metrics.audit import Audit
from fairviz.metrics.changes import Change, estimate_gap_change
from fairviz.metrics.counts import gains_and_losses
from fairviz.metrics.decided import Decided
from fairviz.metrics.intervals import Measure, paired_change
from fairviz.metrics.score import ACCURACY, BALANCED, score_for
from fairviz.metrics.significance import estimate_gap
from fairviz.metrics.tested_cells import estimate_selection_gap, select_tested_cells
from fairviz.sweeps import api
from fairviz.sweeps.existing import SEEN_ROWS, Existing, add_existing
from fairviz.sweeps.sweep import Sweep, weight_position

_MEASURES: tuple[Measure, ...] = ("accuracy", "balanced-accuracy", *gaps.CRITERIA)


@dataclass(frozen=True, eq=False, repr=False)
class Alternative:
    """Figures are from the first repeat's test rows. A change is the weight's minus the existing model's."""

    sweep: Sweep
    existing: Existing
    notes: tuple[str, ...] = (SEEN_ROWS,)

    def __repr__(self) -> str:
        offer = "no weight is fairer" if self.weight is None else f"weight {self.weight:g} is suggested"
        return f"<Alternative to {self.existing.name}: in sweep {self.sweep.id}, {offer}>"

    def suggested(self, criterion: gaps.Criterion) -> int | None:
        """The position of the weight to offer in its place, chosen on validation rows."""
        sweep, task = self.sweep, self.sweep.task
        score = score_for(task).of
        ours, theirs = self.existing.validation.sum(-2), self.existing.counts("validation")
        effect, their_effect = self.existing.validation_effects.model, self.existing.get_effect("validation")
        their_cells = select_tested_cells(theirs, theirs, criterion, task.positive, their_effect)
        their_gap = estimate_gap(theirs, criterion, task.positive, their_cells, their_effect)
        # Accuracy is given up only to close a gap that is statistically significant.
        affordable = their_gap.significant | (score(ours) >= score(theirs))
        return front.fairer_than(
            score(ours),
            estimate_selection_gap(theirs, ours, criterion, task.positive, effect).value,
            ~sweep.failed[0] & ~sweep.collapsed[0] & affordable,
            float(score(theirs)),
            float(their_gap.value),
        )

    @property
    def weight(self) -> float | None:
        """The suggested weight, for the gap that the method aims at."""
        point = self.suggested(self.sweep.spec.setup.criterion)
        return None if point is None else self.sweep.weights[point]

    @property
    def existing_figures(self) -> dict[str, float]:
        return {_key(measure): float(self._figure(self.existing.counts(), measure)) for measure in _MEASURES}

    @property
    def points(self) -> pd.DataFrame:
        """One row a weight: each figure, its change, and the ends of that change's paired 95% interval.

        `_change_direction` is -1 or 1 for a statistically significant decrease or increase, and otherwise 0.
        """
        sweep, paired, effects = self.sweep, self.existing.test, self.existing.test_effects
        positive = sweep.task.positive
        columns = {"weight": sweep.weights, "collapsed": sweep.collapsed[0], "failed": sweep.failed[0]}
        for measure in _MEASURES:
            key = _key(measure)
            if measure == "accuracy" or measure == "balanced-accuracy":
                change = tested = Change(*paired_change(paired, measure, positive, effects.change))
            else:
                gap_change = estimate_gap_change(paired, measure, positive, effects)
                change, tested = gap_change.overall, gap_change.tested
            columns[key] = self._figure(paired.sum(-2), measure)
            columns |= dict(zip([f"{key}_change{end}" for end in ("", "_low", "_high")], change, strict=True))
            columns[f"{key}_change_direction"] = tested.direction
        return pd.DataFrame(columns)

    def people(self, weight: float) -> pd.DataFrame:
        """One row a group: its test rows, and how many of them gain and lose the favourable outcome.

        Gains and losses are NaN if that outcome is not stated.
        """
        task, paired = self.sweep.task, self.existing.test[weight_position(self.sweep.weights, weight)]
        if not paired.any():
            raise FairvizError(f"Training diverged at weight {weight:g}. Choose another.")
        gain, lose = (
            (np.nan, np.nan) if task.favourable is None else gains_and_losses(paired, task.favourable)
        )
        return pd.DataFrame(
            {"group": task.groups, "count": paired.sum((1, 2, 3)), "gain": gain, "lose": lose}
        )

    def _figure(self, counts: np.ndarray, measure: Measure) -> np.ndarray:
        if measure == "accuracy" or measure == "balanced-accuracy":
            return (ACCURACY if measure == "accuracy" else BALANCED).of(counts)
        return gaps.gap(counts, measure, self.sweep.task.positive)


def _key(measure: Measure) -> str:
    return measure.replace("-", "_")


def alternative(audited: Audit, **options: Any) -> Alternative:
    """Sweep the audited table, and compare every weight with the audited model on the same test rows.

    The audit must have been given `features`. `options` are those of `fairviz.sweep`, such as `method`.
    Unless they give a `rule`, the new models predict the positive class as often as the audited one.
    """
    if not isinstance(audited, Audit):
        raise FairvizError(f"`audited` must be the result of fairviz.audit; got a {type(audited).__name__}.")
    rows = audited.decided
    check_can_compare(rows)
    values = rows.labels.values
    options.setdefault("rule", rows.same_share)
    sweep = api.sweep(
        rows.features,
        rows.inputs["y_true"],
        sensitive_features=rows.inputs["sensitive_features"],
        positive=values[rows.positive],
        favourable=None if rows.favourable is None else values[rows.favourable],
        groupings=rows.groups.groupings,
        person=None if rows.people is None else rows.inputs.get("person"),
        sample_weight=rows.inputs.get("sample_weight"),
        **options,
    )
    return compare(sweep, sweep.rows(), rows, np.arange(len(rows.y)))


def check_can_compare(rows: Decided) -> None:
    if rows.direction_warning:
        raise FairvizError(rows.direction_warning)
    check_has_features(rows)


def check_has_features(rows: Decided) -> None:
    if rows.features.columns.empty:
        raise FairvizError(
            "A fairer model needs something to learn from, and there is no column besides the label, the "
            "groups and the existing model's output. Add the columns that a model may read, as "
            "the audit's `features`."
        )


def compare(sweep: Sweep, task: Task, rows: Decided, task_rows: np.ndarray | None = None) -> Alternative:
    """`task_rows` are the task's rows among the audited ones. By default both come from one table."""
    if task_rows is None:
        task_rows = pd.Index(rows.source).get_indexer(pd.Index(task.table_rows))
    named_alike = (task.info.classes, task.info.groups) == (rows.labels.names, rows.groups.groups)
    coded_alike = np.array_equal([task.y, task.a], [rows.y[task_rows], rows.a[task_rows]])
    if not (named_alike and coded_alike and (task_rows >= 0).all()):
        raise FairvizError(f"{sweep.name} was trained on other rows, labels or groups than the audited ones.")
    existing = add_existing(sweep, task, rows.decisions[task_rows], rows.model_name, rows.rule)
    notes = [SEEN_ROWS, *[UNKNOWN_FAVOURABLE_WARNING] * (task.info.favourable is None)]
    if suspicious := screen_columns(task).suspicious:
        notes.append(
            f"The new models read {listed(suspicious)}, which alone predicts the label suspiciously well. "
            "If that is not known when the decision is made, leave it out, or they look better than they are."
        )
    return Alternative(sweep, existing, tuple(notes))
