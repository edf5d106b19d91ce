"""An audit's columns of weights, scores and decisions as arrays. A bad cell is refused, with its row."""

import numpy as np
import pandas as pd

from fairviz.data.coding import Labels
from fairviz.data.values import code_values, listed, match_names, to_numbers, value_name
from fairviz.errors import FairvizError
from fairviz.metrics.chance import LARGEST_TOTAL
from fairviz.metrics.cutoffs import to_scores


def checked_weights(column: pd.Series) -> np.ndarray:
    weights = to_numbers(column)
    if (bad := ~(np.isfinite(weights) & (weights >= 0))).any():
        row, value = _first(column, bad)
        raise FairvizError(
            f"Row weights must be numbers of 0 or more, but row {row:,} of {_title(column, 'sample_weight')} "
            f"has {value}. Correct it or remove the row."
        )
    if not 0 < weights.sum() < np.inf:
        raise FairvizError(f"The row weights add up to {weights.sum():,.0f}, and must add up to more than 0.")
    return weights


def check_frequency_weights(weights: np.ndarray | None) -> None:
    if weights is None:
        raise FairvizError("`frequency_weights` needs `sample_weight`.")
    if (weights % 1).any() or weights.sum() >= LARGEST_TOTAL:
        raise FairvizError(
            f"With `frequency_weights`, the row weights must be whole numbers that add up to less than "
            f"{LARGEST_TOTAL:,}. For survey weights, unset it."
        )


def checked_scores(column: pd.Series, labels: Labels) -> np.ndarray:
    if len(labels.names) > 2:
        raise FairvizError(
            f"One score decides between two classes, but the label has {len(labels.names)}: "
            f"{listed(labels.names)}. Give the model's decisions instead."
        )
    scores = to_scores(column)
    if (bad := ~np.isfinite(scores)).any():
        # Leaving them out would hide whom the model failed to score.
        row, value = _first(column, bad)
        raise FairvizError(
            f"{_title(column, 'y_score')} holds no finite score in {bad.sum():,} of the labelled rows: "
            f"row {row:,} has {value}. Fill in the scores or remove those rows. If the column holds "
            "decisions, give it as the prediction."
        )
    return scores


def checked_decisions(column: pd.Series, labels: Labels) -> np.ndarray:
    title = _title(column, "y_pred")
    try:
        codes = labels.code(column, title)
    except FairvizError as error:
        numbers = pd.to_numeric(column, errors="coerce").dropna().astype(float)
        if (numbers % 1 != 0).any() or numbers.nunique() > 2 * len(labels.names):
            raise FairvizError(
                f"The values of {title} look like scores (from {numbers.min():g} to {numbers.max():g}), not "
                f"decisions ({listed(labels.names)}). Give them as scores, with their cut-off."
            ) from error
        if len(labels.names) == 2 == column.nunique():
            raise FairvizError(
                f"{error} Or say which decision predicts the positive class with `positive_decision`."
            ) from error
        if numbers.empty or len(labels.names) > 2:
            raise
        raise FairvizError(f"{error} Or give the column as scores, with a cut-off.") from error
    if (codes < 0).any():
        raise FairvizError(
            f"{title} is blank in {(codes < 0).sum():,} of the labelled rows, first in row "
            f"{_first(column, codes < 0)[0]:,}. Fill in the decision that they got, or remove them."
        )
    return codes


def recode_decisions(
    column: pd.Series, positive_decision: object, labels: Labels, positive: int
) -> pd.Series:
    """Return two decisions as the label's classes, with `positive_decision` as the class `positive`."""
    coded = code_values(column)
    (decision,) = match_names([value_name(positive_decision)], coded.names)
    if decision is None or len(coded.names) > 2 or len(labels.names) > 2:
        raise FairvizError(
            f'`positive_decision` is "{positive_decision}", but must be one of two decisions, for a label '
            f"of two classes. {_title(column, 'y_pred')} has {listed(coded.names)}, and the label "
            f"{listed(labels.names)}."
        )
    codes = coded.spread(positive if name == decision else 1 - positive for name in coded.names)
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(labels.names)), column.index, name=column.name)


def _first(column: pd.Series, bad: np.ndarray) -> tuple[int, str]:
    """The first bad row, counted from 1 as in the input, and what it holds."""
    place = int(bad.argmax())
    value = column.iloc[place]
    return column.index[place] + 1, "a blank" if pd.isna(value) else f'"{value}"'


def _title(column: pd.Series, otherwise: str) -> str:
    return f'"{column.name}"' if isinstance(column.name, str) else otherwise
