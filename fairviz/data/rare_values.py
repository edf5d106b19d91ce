"""The privacy threshold of exports, and the values that fall under it."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from fairviz.data.values import code_values, match_names, value_name

# No export holds a value, or a plotted point of a (group, label) cell, that fewer rows share.
MIN_SHARED_ROWS = 10
# As a key of an exported `Grouping.merged`, it stands for every value that the export does not name.
RARE_VALUE = "(rare value)"


def find_rare_values(column: pd.Series, values: Iterable[object]) -> list[str]:
    """Return those of `values` that occur in `column`, but in fewer than `MIN_SHARED_ROWS` rows."""
    if not (names := [value_name(value) for value in values]):
        return []
    coded = code_values(column)
    counts = dict(zip(coded.names, coded.counts(), strict=True))
    matches = zip(names, match_names(names, counts), strict=True)
    return [name for name, match in matches if match is not None and counts[match] < MIN_SHARED_ROWS]


def find_shared_values(column: pd.Series, person_ids: np.ndarray | None) -> set[str]:
    """Return the values that enough rows share, and enough people if a person can have several rows."""
    coded = code_values(column)
    is_shared = coded.counts() >= MIN_SHARED_ROWS
    if person_ids is not None:
        person_count = person_ids.max() + 1
        person_values = pd.unique((coded.codes + 1) * person_count + person_ids) // person_count
        # Among few people every value is rare, and pooling them all would erase the column.
        min_person_count = min(MIN_SHARED_ROWS, person_count / MIN_SHARED_ROWS)
        is_shared &= np.bincount(person_values, minlength=len(coded.names) + 1)[1:] >= min_person_count
    return {coded.names[index] for index in np.flatnonzero(is_shared)}
