"""Detects a sweep whose fairness weights do not close the gap that its method aims at."""

import numpy as np

from fairviz.metrics.design_effects import select_models
from fairviz.metrics.gaps import gap
from fairviz.metrics.significance import estimate_gap
from fairviz.metrics.tested_cells import select_tested_cells
from fairviz.sweeps.sweep import Sweep

MIN_CLOSED_FRACTION = 0.25


def describe_flat_front(sweep: Sweep) -> str | None:
    """Return a warning if the first repeat's test gap is significant and no usable weight closes enough."""
    counts, failed = sweep.counts("test")[0], sweep.failed[0]
    criterion, positive, baseline = sweep.spec.setup.criterion, sweep.task.positive, failed.argmin()
    if len(counts) < 2:
        return None
    effect = select_models(sweep.get_effects("test").model, (0, baseline))
    cells = select_tested_cells(counts[baseline], counts[baseline], criterion, positive, effect)
    gaps = gap(counts, criterion, positive, cells)
    smallest = np.fmin.reduce(gaps[~sweep.collapsed[0]], initial=gaps[baseline])
    if not smallest > (1 - MIN_CLOSED_FRACTION) * gaps[baseline]:
        return None
    if not estimate_gap(counts[baseline], criterion, positive, cells, effect).significant:
        return None
    has_small_cells = not np.allclose(gaps, gap(counts, criterion, positive), equal_nan=True)
    return (
        f"The Pareto front is flat: the weights barely move the gap that the method aims at, which is "
        f"{gaps[baseline]:.3f} at weight {sweep.weights[baseline]:g} and {smallest:.3f} at best"
        f"{' without small cells' * has_small_cells}. Try larger weights or another method."
    )
