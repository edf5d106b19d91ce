"""Features that share their name with the label or a sensitive attribute.

A Series inherits the name of the column that it was computed from, so a shared name alone proves nothing.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd

from fairviz.data.coding import MAX_CLASSES
from fairviz.data.features import column_numbers, compute_ranks, normalize_column, restates_codes
from fairviz.data.separation import LEAKAGE_ACCURACY, ClassSample
from fairviz.data.text_columns import parse_numeric_text

# A copy of the attribute with a few corrections would still let the model read the group.
ATTRIBUTE_COPY_ACCURACY = 0.9


def find_copies(table: pd.DataFrame, label: pd.Series, sensitive: pd.DataFrame) -> dict[str, str]:
    """Return the columns of `table` whose values determine their namesake's, each with a reason."""
    namesakes = [(sensitive[name], ATTRIBUTE_COPY_ACCURACY, "is a sensitive attribute") for name in sensitive]
    return {
        str(namesake.name): reason
        for namesake, min_accuracy, reason in [*namesakes, (label, LEAKAGE_ACCURACY, "is the label")]
        if namesake.name in table and _determines(table[namesake.name], namesake, min_accuracy)
    }


def make_distinct_name(name: str, role: str, feature_names: Collection[str]) -> str:
    while name in feature_names:
        name = f"{name} ({role})"
    return name


def _determines(column: pd.Series, namesake: pd.Series, min_accuracy: float) -> bool:
    is_known = namesake.notna().to_numpy()
    column, namesake = (
        normalize_column(parse_numeric_text(series[is_known].reset_index(drop=True))[0])
        for series in (column, namesake)
    )
    numbers, codes = column_numbers(column), compute_ranks(namesake)
    if np.array_equal(numbers, column_numbers(namesake), equal_nan=True) or restates_codes(numbers, codes):
        return True
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    if (code_count := len(np.unique(codes))) > MAX_CLASSES:
        codes = (pd.Series(codes).rank(method="min").to_numpy() - 1) * 4 // len(codes)
    # Ranges of a number form one run of each code, however few the rows.
    elif not is_categorical and np.count_nonzero(np.diff(codes[np.argsort(numbers)])) < code_count:
        return True
    sample = ClassSample.draw(codes.astype(np.int64))
    return sample.compute_accuracy(numbers, is_categorical=is_categorical) >= min_accuracy
