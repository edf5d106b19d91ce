"""Detection of the decisions that were really made from an audited score."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairviz.data.outcomes import HARMS, HELPS
from fairviz.data.outputs import AGREEMENT, is_output_name
from fairviz.data.values import code_values, counted, says
from fairviz.errors import FairvizError
from fairviz.metrics.cutoffs import Cutoffs, number, separating_cutoff

DECISION_KEYWORDS = "flag decision model"
MIN_ROW_COUNT = 30
# From this Somers' D, a column named like an output may hold the score's decisions after many overrides.
MIN_PLAUSIBLE_AGREEMENT = 0.5


@dataclass(frozen=True, eq=False)
class RecordedDecisions:
    """A binary `column`, its Somers' D with the score within groups, and the threshold that fits it best.

    `is_positive` is NaN where the column is blank. `exception_count` rows contradict the threshold.
    """

    column: pd.Series
    is_positive: np.ndarray
    agreement: float
    cutoff: float
    exception_count: int

    @property
    def description(self) -> str:
        if not self.exception_count:
            return f'"{self.column.name}" changes at the cut-off {number(self.cutoff)}.'
        return (
            f'No single cut-off gives the decisions in "{self.column.name}": the closest, '
            f"{number(self.cutoff)}, differs in {counted(self.exception_count, 'row')}."
        )

    def check_is_auditable(self) -> None:
        """Reject a column that is incomplete, or that may belong to another model."""
        if self.agreement < AGREEMENT or np.isnan(self.is_positive).any():
            raise FairvizError(f"{self.description} Audit that column with `y_pred`, or set `cutoff`.")


def find_recorded_decisions(
    table: pd.DataFrame, scores: np.ndarray, low_is_positive: bool, labels: np.ndarray, groups: np.ndarray
) -> RecordedDecisions | None:
    """Return the column of decisions that follows `scores` most closely within the `groups`, if any."""
    candidates = []
    for name, column in table.items():
        if column.nunique() != 2:
            continue
        coded = code_values(column)
        keywords = f"{HELPS} {HARMS}"
        is_named = says(str(name), f"{DECISION_KEYWORDS} {keywords}") or is_output_name(str(name))
        is_known = coded.codes >= 0
        codes, known_scores = coded.codes[is_known], scores[is_known]
        if len(codes) < MIN_ROW_COUNT or not (is_named or all(says(v, keywords) for v in coded.names)):
            continue
        if not is_output_name(str(name)) and len(np.unique(codes == labels[is_known])) == 1:
            continue  # a copy of the label
        somers_d = _compute_somers_d(
            -known_scores if low_is_positive else known_scores, codes, groups[is_known]
        )
        if abs(somers_d) < (MIN_PLAUSIBLE_AGREEMENT if is_output_name(str(name)) else AGREEMENT):
            continue
        is_positive = np.where(is_known, coded.codes == (somers_d > 0), np.nan)
        cutoff = separating_cutoff(known_scores, codes, low_is_positive)
        predicted = Cutoffs((cutoff,), low_is_positive).flags(known_scores, np.zeros_like(codes))
        exception_count = int((predicted != is_positive[is_known]).sum())
        candidates.append(RecordedDecisions(column, is_positive, abs(somers_d), cutoff, exception_count))
    return max(
        candidates,
        key=lambda each: (each.agreement >= AGREEMENT, is_output_name(str(each.column.name)), each.agreement),
        default=None,
    )


def _compute_somers_d(scores: np.ndarray, codes: np.ndarray, groups: np.ndarray) -> float:
    """Over the pairs of rows that share a group and differ in their binary `codes`."""
    ranks = pd.Series(scores).groupby(groups).rank().to_numpy()
    sizes, one_counts = np.bincount(groups), np.bincount(groups, codes)
    pair_count = one_counts @ (sizes - one_counts)
    concordant_count = ranks @ codes - one_counts @ (one_counts + 1) / 2
    return float(2 * concordant_count / pair_count - 1) if pair_count else 0.0
