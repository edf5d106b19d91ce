"""What a reader must know about one table of counts before trusting its gaps."""

from collections.abc import Sequence

import numpy as np

from fairviz.metrics.gaps import CRITERIA, TITLES, gap, undefined_cells

LISTED = 6


def incomplete_notes(
    counts: np.ndarray, positive: int, groups: Sequence[str], classes: Sequence[str]
) -> list[str]:
    """One sentence for each gap that lacks a comparison, naming the cells that have no rows."""
    notes = []
    for criterion in CRITERIA:
        empty = undefined_cells(counts, criterion, positive)
        if empty.any():
            state = "undefined" if np.isnan(gap(counts, criterion, positive)) else "incomplete"
            cells = _listed([f"{groups[g]} labelled {classes[j]}" for g, j in np.argwhere(empty)])
            notes.append(
                f"{TITLES[criterion]} is {state}: there are no rows of {cells}. "
                "A rate over no rows is undefined and is left out."
            )
    return notes


def small_cell_note(
    counts: np.ndarray,
    positive: int,
    groups: Sequence[str],
    classes: Sequence[str],
    small: np.ndarray,
    sizes: np.ndarray,
) -> str:
    """Name the `small` cells with their `sizes`, and give equalized odds with and without them."""
    cells = _listed([f"{groups[g]} labelled {classes[j]} ({sizes[g, j]:g})" for g, j in np.argwhere(small)])
    whole, without = (figure(gap(counts, "equalized-odds", positive, kept)) for kept in (None, ~small))
    return f"Some rates rest on few rows: {cells}. Equalized odds is {whole} with them and {without} without."


def figure(value: float | np.ndarray) -> str:
    return "undefined" if np.isnan(value) else f"{value:.3f}"


def _listed(names: list[str]) -> str:
    more = f"; and {len(names) - LISTED} more" if len(names) > LISTED else ""
    return "; ".join(names[:LISTED]) + more
