"""Training, validation and test rows."""

from dataclasses import dataclass

import numpy as np

from fairviz.data.task import Task
from fairviz.errors import FairvizError

HELD_OUT_SHARE = 0.3
# Row weights make a table at most this many times longer, and do not take it past this many rows.
MOST_GROWTH = 10
MOST_GROWN_ROWS = 1_000_000


@dataclass(frozen=True, eq=False)
class Split:
    """Row numbers in order. A row is in one part only: once, or as often as its weight says."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def split_rows(task: Task, seed: int, repeat: int) -> Split:
    """70/15/15, at random within each (group, label) cell, or by the task's person or date column.

    Features play no part, so methods share the split.
    """
    if seed < 0 or repeat < 0:
        raise FairvizError(f"The seed and the repeat must be 0 or more, not {seed} and {repeat}.")
    random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(repeat,)))
    cells = (task.y * len(task.info.groups) + task.a).astype(np.int16)
    split_by, keys = task.info.split_by, task.split_keys
    if split_by is None or keys is None:
        parts = _at_random(cells, f"rows in {len(task.info.groups)} groups", random)
    else:
        if split_by.kind == "date":
            parts = _in_order(keys)
        else:
            first_rows = np.unique(keys, return_index=True)[1]
            parts = _at_random(cells[first_rows], f'people in "{split_by.column}"', random)[keys]
        _check_parts(task, parts, split_by.column)
    copies = np.ones_like(cells) if task.weights is None else _copies(task.weights, cells, parts, random)
    return Split(*(np.repeat(np.flatnonzero(parts == part), copies[parts == part]) for part in range(3)))


def _copies(
    weights: np.ndarray, cells: np.ndarray, parts: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """One copy of the lightest row, if there is room, and of the others in proportion.

    The rows are split first, so no copy of a test row is trained on.
    """
    growth = np.clip(MOST_GROWN_ROWS / len(weights), 1, MOST_GROWTH)
    # In order of part and cell, so that each one's total is right to within a copy.
    order = np.lexsort((random.random(len(cells)), cells, parts))
    copies = _shares(weights[order], min(1 / weights.min(), growth / weights.mean()), random)
    firsts = np.flatnonzero(np.diff(3 * cells[order].astype(int) + parts[order], prepend=-1))
    copies[firsts] += np.add.reduceat(copies, firsts) == 0  # however light, no cell vanishes
    return copies[np.argsort(order)]


def _in_order(ranks: np.ndarray) -> np.ndarray:
    """The earliest rows train and the latest test. Rows of one date stay together."""
    sizes = np.bincount(ranks)
    middles = (sizes.cumsum() - sizes / 2) / len(ranks)
    parts = np.searchsorted([1 - HELD_OUT_SHARE, 1 - HELD_OUT_SHARE / 2], middles)
    # With few dates, such as three years, each part still gets one.
    dates = np.arange(len(sizes))
    test = min(int((parts < 2).sum()), len(sizes) - 1)
    validation = min(int((parts < 1).sum()), test - 1)
    return ((dates >= max(validation, 1)).astype(np.int8) + (dates >= max(test, 2)))[ranks]


def _check_parts(task: Task, parts: np.ndarray, column: str) -> None:
    info, advice = task.info, "Choose another column for the split, or split at random."
    if len(np.unique(parts)) < 3:
        raise FairvizError(f'"{column}" has too few different values to make three parts. {advice}')
    wanted = [(0, task.a, info.group_names), (0, task.y, info.classes), (1, task.y, info.classes)]
    for part, codes, names in wanted:
        counts = np.bincount(codes[parts == part], minlength=len(names))
        if not counts.all():
            raise FairvizError(
                f'Split by "{column}", the {("training", "validation")[part]} rows hold no '
                f'"{names[int(counts.argmin())]}". {advice}'
            )


def _at_random(cells: np.ndarray, what: str, random: np.random.Generator) -> np.ndarray:
    """The part, 0 to 2, of each row or person."""
    sizes = np.bincount(cells)
    # A cell of one row stays in training, so that every group and class is seen there.
    divisible = np.where(sizes > 1, sizes, 0)
    if divisible.sum() * HELD_OUT_SHARE < 2:
        raise FairvizError(
            f"{len(cells)} {what} are too few to split into training, "
            "validation and test rows. Add rows, or merge groups."
        )
    held_out = _shares(divisible, HELD_OUT_SHARE, random)
    test = _shares(held_out, 0.5, random)

    shuffled = random.permutation(len(cells))
    by_cell = shuffled[np.argsort(cells[shuffled], kind="stable")]
    counts = np.column_stack([sizes - held_out, held_out - test, test])
    parts = np.empty(len(cells), dtype=np.int8)
    parts[by_cell] = np.repeat(np.tile([0, 1, 2], len(sizes)), counts.ravel())
    return parts


def _shares(sizes: np.ndarray, share: float, random: np.random.Generator) -> np.ndarray:
    """Round each cell's share so that it, and the total, is off by less than one row."""
    return np.diff(np.floor(np.cumsum(sizes) * share + random.random()).astype(np.int64), prepend=0)
