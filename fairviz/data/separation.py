"""Detection of target leakage: a single column that separates the classes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

# Leave-one-out balanced accuracy. A Gaussian feature reaches it if the label's noise is a tenth of its SD.
LEAKAGE_ACCURACY = 0.97
MIN_ROW_COUNT = 50
MIN_CLASS_SIZE = 10
MAX_CLASS_SAMPLE_SIZE = 1_000
MIN_BIN_SIZE = 8
MAX_BINS_PER_CLASS = 32
# A column that is recorded for at least half of one class, and for next to none of the other rows.
MIN_RECORDED_FRACTION = 0.5
MAX_RECORDED_FRACTION_ELSEWHERE = 0.005
MIN_RECORDED_COUNT = 30
MIN_DISTINCT_AMOUNTS = 20


@dataclass(frozen=True, eq=False)
class ClassSample:
    """Row indices with their class codes, sampled once for all columns. Tiny classes are excluded."""

    rows: np.ndarray
    codes: np.ndarray

    @classmethod
    def draw(cls, class_codes: np.ndarray, person_ids: np.ndarray | None = None) -> Self:
        """One row per person is drawn, because a person's other rows would reveal any constant column."""
        rows = np.random.default_rng(0).permutation(len(class_codes))
        if person_ids is not None:
            rows = rows[np.sort(np.unique(person_ids[rows], return_index=True)[1])]
        codes = class_codes[rows]
        large_classes = np.flatnonzero(np.bincount(codes) >= MIN_CLASS_SIZE)
        samples = [rows[codes == code][:MAX_CLASS_SAMPLE_SIZE] for code in large_classes]
        sizes = [len(sample) for sample in samples]
        if len(samples) < 2 or sum(sizes) < MIN_ROW_COUNT:
            return cls(rows[:0], codes[:0])
        return cls(np.concatenate(samples), np.repeat(np.arange(len(samples)), sizes))

    def compute_accuracy(self, numbers: np.ndarray, *, is_categorical: bool) -> float:
        """Leave-one-out balanced accuracy of each value's or quantile bin's majority. NaN is a value."""
        if not len(self.rows):
            return 0.0
        values, class_sizes = numbers[self.rows], np.bincount(self.codes)
        weights, class_count = 1 / class_sizes[self.codes], len(class_sizes)
        bins = np.unique(values, return_inverse=True)[1]
        bin_count = class_count * int(np.clip(class_sizes.min() // MIN_BIN_SIZE, 2, MAX_BINS_PER_CLASS))
        if not is_categorical and bins.max() >= bin_count:
            # Quantiles of class-balanced rows: a threshold that separates the classes is then a bin edge.
            mass = np.bincount(bins, weights) / class_count
            quantile_bins = ((mass.cumsum() - mass / 2) * bin_count).astype(int)
            bins = np.where(np.isnan(values), bin_count, quantile_bins[bins])
        cells = np.bincount(bins * class_count + self.codes, weights, (bins.max() + 1) * class_count)
        votes, own_class = cells.reshape(-1, class_count)[bins], (np.arange(len(bins)), self.codes)
        own_votes = votes[own_class] - weights
        votes[own_class] = 0
        return float(weights @ (own_votes > votes.max(axis=1) + 1e-12) / class_count)

    def find_leakage(self, numbers: np.ndarray, *, is_categorical: bool) -> str | None:
        """Return how the column reveals the label, as a predicate for a note, or None."""
        if self.compute_accuracy(numbers, is_categorical=is_categorical) >= LEAKAGE_ACCURACY:
            return "alone separates the label, so it is probably recorded after the outcome"
        values = numbers[self.rows]
        is_recorded = ~np.isnan(values)
        if not is_categorical and len(np.unique(values)) > MIN_DISTINCT_AMOUNTS:
            is_recorded &= values != 0
        counts, sizes = np.bincount(self.codes, is_recorded), np.bincount(self.codes)
        other_sizes = sizes.sum() - sizes
        is_exclusive = (
            (counts >= np.maximum(MIN_RECORDED_FRACTION * sizes, MIN_RECORDED_COUNT))
            & (counts.sum() - counts <= MAX_RECORDED_FRACTION_ELSEWHERE * other_sizes)
            & (other_sizes >= MIN_RECORDED_COUNT)
        )
        return (
            "has values in one class only, so it is probably recorded after the outcome"
            if is_exclusive.any()
            else None
        )
