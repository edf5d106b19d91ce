"""The Pareto front, the recommended weight and the opening gap, from the first repeat's validation set."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fairviz.data.info import TaskInfo
from fairviz.metrics import front
from fairviz.metrics.design_effects import Effect, select_models
from fairviz.metrics.gaps import CRITERIA, Criterion
from fairviz.metrics.score import score_for
from fairviz.metrics.significance import estimate_gap
from fairviz.metrics.tested_cells import SelectionGap, estimate_selection_gap
from fairviz.sweeps.sweep import Sweep


@dataclass(frozen=True)
class Recommendation:
    """`closes_gap` is True if the baseline's gap is significant, and lower at `weight_index`."""

    gap: SelectionGap
    on_front: np.ndarray
    weight_index: int | None
    closes_gap: bool


def recommend_weight(
    task: TaskInfo, paired: np.ndarray, effect: Effect, criterion: Criterion
) -> Recommendation:
    """`paired` holds the validation counts (weights, group, label, baseline's prediction, prediction)."""
    counts = paired.sum(-2)
    trained = counts.any((1, 2, 3))
    baseline = trained.argmax()
    gap = estimate_selection_gap(paired.sum(-1), counts, criterion, task.positive, effect)
    candidates = score_for(task).of(counts), gap.value, trained & ~front.collapsed(counts, task.rule)
    on_front, lower_bound = front.pareto_front(*candidates), np.zeros(len(counts))
    # The permutation test is slow, and only the front can be recommended.
    tested = on_front | (np.arange(len(counts)) == baseline)
    lower_bound[tested] = estimate_gap(
        counts[tested], criterion, task.positive, gap.cells[tested], select_models(effect, tested)
    ).low
    index = front.recommended(*candidates, gap.value - lower_bound)
    closes_gap = index is not None and lower_bound[baseline] > 0 and gap.value[index] < gap.value[baseline]
    return Recommendation(gap, on_front, index, bool(closes_gap))


def select_opening_criterion(aim: Criterion, recommend: Callable[[Criterion], Recommendation]) -> Criterion:
    """Return the method's `aim`, unless the recommended weight closes another gap and not that one."""
    return next((name for name in dict.fromkeys([aim, *CRITERIA]) if recommend(name).closes_gap), aim)


def find_opening_weight_index(sweep: Sweep) -> int:
    """Return the index of the weight that Explore opens on."""

    def recommend(criterion: Criterion) -> Recommendation:
        effect = select_models(sweep.get_effects("validation").model, 0)
        return recommend_weight(sweep.task, sweep.paired_counts("validation")[0], effect, criterion)

    index = recommend(select_opening_criterion(sweep.spec.setup.criterion, recommend)).weight_index
    return int(sweep.failed[0].argmin()) if index is None else index
