"""Every figure that a view shows of one stack of models: reported on test rows, chosen on validation rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairviz.data.info import SMALL_CELL, TaskInfo, class_titles
from fairviz.metrics import front, gaps
from fairviz.metrics.changes import estimate_gap_change
from fairviz.metrics.design_effects import INDEPENDENT, Effect, PairedEffects, select_models
from fairviz.metrics.gaps import Criterion
from fairviz.metrics.intervals import paired_change
from fairviz.metrics.score import BALANCED, score_for
from fairviz.metrics.significance import estimate_gap
from fairviz.sweeps.recommendation import Recommendation, recommend_weight, select_opening_criterion
from fairviz.sweeps.sweep import Sweep


@dataclass(frozen=True)
class Measured:
    """One measure at each weight, with its 95% interval and its paired change from the baseline."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    change: np.ndarray
    change_low: np.ndarray
    change_high: np.ndarray
    validation: np.ndarray
    # (repeats, weights). Only this looks beyond the first repeat.
    by_repeat: np.ndarray

    def direction(self, point: int) -> int:
        """1 or -1 where the paired interval shows a rise or a fall, and 0 where it does not."""
        return int(self.change_low[point] > 0) - int(self.change_high[point] < 0)

    def over_repeats(self, point: int) -> tuple[int, float, float] | None:
        """How many repeats have a figure here, their mean and their standard deviation; None under two."""
        values = self.by_repeat[:, point]
        values = values[~np.isnan(values)]
        return (len(values), values.mean(), values.std(ddof=1)) if len(values) > 1 else None


@dataclass(frozen=True)
class Gap(Measured):
    """The change is from `before` to `after`: the gaps without `excluded_cells`, as in `GapChange`.

    `chance` is the significance threshold. `validation` and its upper bound are over the tested cells.
    """

    criterion: Criterion
    p_value: np.ndarray
    chance: np.ndarray
    before: np.ndarray
    after: np.ndarray
    excluded_cells: np.ndarray
    validation_high: np.ndarray
    without_small_cells: np.ndarray
    on_front: np.ndarray
    recommended: int | None


@dataclass(frozen=True)
class Readings:
    """`validation` and `test` are paired counts: (repeats, weights, group, label, baseline, prediction).

    Their design effects are those of the first repeat.
    """

    task: TaskInfo
    weights: tuple[float, ...]
    validation: np.ndarray
    test: np.ndarray
    validation_effects: PairedEffects = INDEPENDENT
    test_effects: PairedEffects = INDEPENDENT
    has_suppressed_cells: bool = False

    @classmethod
    def of(cls, sweep: Sweep) -> "Readings":
        splits = sweep.paired_counts("validation"), sweep.paired_counts("test")
        classes = tuple(class_titles(sweep.task.label, sweep.task.classes))
        effects = sweep.get_effects("validation").select(0), sweep.get_effects("test").select(0)
        return cls(
            sweep.task.model_copy(update={"classes": classes}),
            sweep.spec.weights,
            *splits,
            *effects,
            sweep.has_suppressed_cells,
        )

    @property
    def points(self) -> range:
        return range(len(self.weights))

    @cached_property
    def counts(self) -> np.ndarray:
        """The first repeat's test rows, as (weights, group, label, prediction)."""
        return self.test[0].sum(-2)

    @property
    def test_row_counts(self) -> np.ndarray:
        """(groups, classes): the first repeat's test rows. A weighted row is one, whatever its weight."""
        unweighted = self.task.test_cell_sizes
        return self.counts[self.baseline].sum(-1) if unweighted is None else np.array(unweighted)

    @cached_property
    def _validation_counts(self) -> np.ndarray:
        return self.validation[0].sum(-2)

    @cached_property
    def failed(self) -> np.ndarray:
        return self._validation_counts.sum((1, 2, 3)) == 0

    @cached_property
    def collapsed(self) -> np.ndarray:
        return front.collapsed(self._validation_counts, self.task.rule) & ~self.failed

    @property
    def eligible(self) -> np.ndarray:
        return ~self.failed & ~self.collapsed

    @property
    def baseline(self) -> int:
        """The lowest weight that did not fail."""
        return int(self.failed.argmin())

    @property
    def baseline_effect(self) -> Effect:
        """The design effects of the model that changes are measured from, on the test set."""
        return select_models(self.test_effects.baseline, 0)

    @property
    def balanced(self) -> bool:
        return score_for(self.task) is BALANCED

    @property
    def score_title(self) -> str:
        return score_for(self.task).title

    @cached_property
    def score(self) -> Measured:
        score, effects = score_for(self.task), self.test_effects
        return Measured(
            score.of(self.counts),
            *score.interval(self.counts, effects.model),
            *paired_change(self.test[0], score.name, self.task.positive, effects.change),
            validation=score.of(self._validation_counts),
            by_repeat=score.of(self.test.sum(-2)),
        )

    @cached_property
    def gaps(self) -> dict[Criterion, Gap]:
        return {criterion: self._gap(criterion) for criterion in gaps.CRITERIA}

    @cached_property
    def _recommendations(self) -> dict[Criterion, Recommendation]:
        arguments = self.task, self.validation[0], self.validation_effects.model
        return {criterion: recommend_weight(*arguments, criterion) for criterion in gaps.CRITERIA}

    def _gap(self, criterion: Criterion) -> Gap:
        arguments, recommendation = (criterion, self.task.positive), self._recommendations[criterion]
        estimate = estimate_gap(self.counts, *arguments, effect=self.test_effects.model)
        change = estimate_gap_change(self.test[0], *arguments, self.test_effects)
        return Gap(
            estimate.value,
            estimate.low,
            estimate.high,
            *change.tested,
            validation=recommendation.gap.value,
            by_repeat=gaps.gap(self.test.sum(-2), *arguments),
            criterion=criterion,
            p_value=estimate.p_value,
            chance=estimate.threshold,
            before=change.before,
            after=change.after,
            excluded_cells=change.excluded_cells,
            validation_high=recommendation.gap.high,
            without_small_cells=gaps.gap(
                self.counts, *arguments, np.array(self.task.cell_sizes) >= SMALL_CELL
            ),
            on_front=recommendation.on_front,
            recommended=recommendation.weight_index,
        )

    def opening_gap(self, aim: Criterion) -> Criterion:
        return select_opening_criterion(aim, self._recommendations.__getitem__)

    def get_compared_counts(self, criterion: Criterion, point: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the baseline's and the weight's test counts in the cells that their change is tested on."""
        paired = self.test[0, point] * ~self.gaps[criterion].excluded_cells[point][..., None, None]
        return paired.sum(-1), paired.sum(-2)

    def undefined_cells(self, criterion: Criterion) -> np.ndarray:
        """(groups, classes). Every weight is tested on the same rows, so these are the same at each."""
        return gaps.undefined_cells(self.counts[self.baseline], criterion, self.task.positive)

    def best_within(self, criterion: Criterion, largest_gap: float) -> int | None:
        """Return the most accurate weight whose validation gap is within the limit at 95% confidence."""
        upper_bounds = self.gaps[criterion].validation_high
        return front.best_within(self.score.validation, upper_bounds, self.eligible, largest_gap)
