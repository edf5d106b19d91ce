"""How far apart the worst pair of groups is.

Every criterion has one form. It splits each group's rows into strata, and for a pair of groups adds up,
over the strata, the total variation distance between their outcomes. With two outcomes that distance is
the absolute difference of two rates.
"""

from collections.abc import Iterator
from functools import reduce
from typing import Literal, get_args

import numpy as np

from fairviz.errors import FairvizError
from fairviz.metrics.rates import Effect, pooled_effect, ratio

Criterion = Literal["equalized-odds", "demographic-parity", "equal-opportunity"]
CRITERIA: tuple[Criterion, ...] = get_args(Criterion)

TITLES: dict[Criterion, str] = {
    "equalized-odds": "Equalized odds",
    "demographic-parity": "Demographic parity",
    "equal-opportunity": "Equal opportunity",
}
SHORT_NAMES: dict[Criterion, str] = {
    "equalized-odds": "EOd",
    "demographic-parity": "DP",
    "equal-opportunity": "EOpp",
}
# The criteria's names as JSON keys, columns and attributes.
KEYS: dict[Criterion, str] = {criterion: criterion.replace("-", "_") for criterion in CRITERIA}
_CELLS_AT_ONCE = 2**16


def formula(criterion: Criterion, classes: int = 2) -> str:
    """One line for an axis, since other tools give other numbers these names."""
    binary, multiclass = {
        "equalized-odds": ("|ΔTPR| + |ΔFPR|", "total variation of predictions summed over labels"),
        "demographic-parity": ("|Δ selection rate|", "total variation of predictions"),
        "equal-opportunity": ("|ΔTPR|", "|ΔTPR|"),
    }[criterion]
    return f"{binary if classes == 2 else multiclass}, worst pair of groups"


def gap(
    counts: np.ndarray, criterion: Criterion, positive: int, cells: np.ndarray | None = None
) -> np.ndarray:
    """The gap of the worst pair of groups, or NaN where no two groups can be compared.

    `cells` (groups, classes) is True for the cells to count.
    """
    return widest(strata(counts, criterion, positive, cells))


def worst_pair(
    counts: np.ndarray, criterion: Criterion, positive: int, cells: np.ndarray | None = None
) -> np.ndarray:
    """(..., 2): the two groups that set the gap, or (-1, -1) where it is undefined."""
    table = strata(counts, criterion, positive, cells)
    pairs = np.vstack([(-1, -1), np.transpose(np.triu_indices(table.shape[-3], 1))])
    no_pair = np.full((1, *table.shape[:-3]), -1.0)
    distances = np.concatenate([no_pair, *_pair_gaps(table)])
    return pairs[np.nan_to_num(distances, nan=-2).argmax(0)]


def undefined_cells(counts: np.ndarray, criterion: Criterion, positive: int) -> np.ndarray:
    """(..., groups, classes): the cells that the criterion needs and that have no rows.

    A gap with any such cell is incomplete: it leaves that comparison out and keeps the others.
    """
    empty = counts.sum(-1) == 0
    if criterion == "demographic-parity":
        return empty & empty.all(-1, keepdims=True)
    if criterion == "equal-opportunity":
        return empty & (np.arange(counts.shape[-1]) == positive)
    return empty


def strata(
    counts: np.ndarray, criterion: Criterion, positive: int, cells: np.ndarray | None = None
) -> np.ndarray:
    """(..., groups, strata, outcomes): the counts that a criterion compares."""
    return outcomes(compared_rows(counts, criterion, positive, cells), criterion, positive)


def strata_effects(counts: np.ndarray, criterion: Criterion, positive: int, effect: Effect) -> np.ndarray:
    """What `strata` must be divided by to count independent rows."""
    return pooled_effect(
        counts,
        effect,
        lambda table: strata(table, criterion, positive).sum(-1, keepdims=True),
        "group_contrast" if criterion == "demographic-parity" else "cell_contrast",
    )


def count_effective_rows(
    counts: np.ndarray, criterion: Criterion, positive: int, cells: np.ndarray | None, effect: Effect
) -> np.ndarray:
    """Return `strata` divided by its design effects, as counts of independent rows."""
    return strata(counts, criterion, positive, cells) / strata_effects(counts, criterion, positive, effect)


def compared_rows(
    counts: np.ndarray, criterion: Criterion, positive: int, cells: np.ndarray | None = None
) -> np.ndarray:
    """(..., groups, strata, predictions): each label apart, all labels together, or positives only."""
    if criterion not in CRITERIA:
        raise FairvizError(f"Unknown criterion {criterion!r}. Choose one of: {', '.join(CRITERIA)}.")
    if criterion == "demographic-parity":
        pooled = counts.sum(-2, keepdims=True)
        # Dropping one label's rows would change a group's selection rate, so groups stay or go whole.
        return pooled if cells is None else pooled * np.any(cells, axis=-1, keepdims=True)[..., None]
    kept = counts if cells is None else counts * cells[..., None]
    return kept[..., [positive], :] if criterion == "equal-opportunity" else kept


def outcomes(table: np.ndarray, criterion: Criterion, positive: int) -> np.ndarray:
    """Equal opportunity asks only whether a prediction (the last axis) is the positive class."""
    if criterion != "equal-opportunity":
        return table
    return np.stack([table[..., positive], np.delete(table, positive, axis=-1).sum(-1)], axis=-1)


def widest(table: np.ndarray) -> np.ndarray:
    """The gap of a table of strata."""
    undefined = np.full(table.shape[:-3], np.nan)
    return reduce(np.fmax, (np.fmax.reduce(gaps) for gaps in _pair_gaps(table)), undefined)


def _pair_gaps(table: np.ndarray) -> Iterator[np.ndarray]:
    """(pairs, ...) for some pairs of groups at a time, so that memory does not grow with the pairs."""
    # The short axes go first: numpy is slow at reducing a short last axis.
    table = np.ascontiguousarray(np.moveaxis(table, (-1, -2, -3), (0, 1, 2)))
    totals = table.sum(0)
    defined = totals > 0
    shares = ratio(table[:1], totals) if len(table) == 2 else ratio(table, 2 * totals)
    first, second = np.triu_indices(table.shape[2], 1)
    at_once = max(_CELLS_AT_ONCE // max(shares[:, :, :1].size, 1), 1)
    for start in range(0, len(first), at_once):
        one, other = first[start : start + at_once], second[start : start + at_once]
        distance = np.abs(shares[:, :, one] - shares[:, :, other]).sum(0)
        comparable = (defined[:, one] & defined[:, other]).any(0)
        yield np.where(comparable, np.fmax(distance, 0).sum(0), np.nan)
