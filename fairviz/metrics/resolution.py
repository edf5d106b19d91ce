"""From an audit's validated inputs to its decisions: the output's direction, and the threshold."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairviz.errors import FairvizError
from fairviz.metrics.cutoffs import resolve_cutoffs
from fairviz.metrics.decided import Decided, read_rows
from fairviz.metrics.direction import assess_direction, describe_direction_problem
from fairviz.metrics.recorded import RecordedDecisions, find_recorded_decisions


def decide(y_true: Any, y_pred: Any = None, *, cutoff: Any = None, **options: Any) -> Decided:
    """`options` are those of `read_rows`."""
    rows = read_rows(y_true, y_pred, **options)
    return resolve_decisions(rows, cutoff, rows.others)


def resolve_decisions(rows: Decided, cutoff: Any, table: pd.DataFrame) -> Decided:
    """Without a `cutoff`, scores follow the decisions that `table` records for the same rows, if any."""
    has_decisions = "y_pred" in rows.inputs
    if has_decisions and cutoff is not None:
        raise FairvizError("A cut-off turns scores into decisions. Give `y_pred` or `cutoff`, not both.")
    rows = _check_direction(rows)
    if has_decisions:
        return rows
    assert rows.scores is not None
    if cutoff is None and (recorded := find_recorded(rows, table)):
        if recorded.exception_count:
            recorded.check_is_auditable()
            decisions = np.where(recorded.is_positive == 1, rows.positive, 1 - rows.positive)
            inputs = rows.inputs | {"y_pred": recorded.column.to_frame()}
            note = f"{recorded.description} That column is audited. To audit a cut-off, set `cutoff`."
            return replace(rows, decisions=decisions, inputs=inputs, notes=(*rows.notes, note))
        rows, cutoff = replace(rows, notes=(*rows.notes, recorded.description)), recorded.cutoff
    assert rows.scores is not None
    return rows.at(resolve_cutoffs(cutoff, rows.low_is_positive, rows.scores, rows.groups.groups))


def find_recorded(rows: Decided, table: pd.DataFrame) -> RecordedDecisions | None:
    """Search the columns of `table` that have no role in the audit."""
    assert rows.scores is not None
    role_columns = [name for frame in rows.inputs.values() for name in frame.columns if name in table]
    return find_recorded_decisions(
        table.drop(columns=role_columns), rows.scores, rows.low_is_positive, rows.y, rows.a
    )


def _check_direction(rows: Decided) -> Decided:
    direction = "confirmed" if rows.is_direction_stated else assess_direction(rows)
    if direction == "confirmed":
        return rows
    problem = describe_direction_problem(rows, direction)
    if direction == "reversed":
        raise FairvizError(problem)
    warning = f"{problem} Until then, nothing says which group is better or worse off."
    return replace(rows, favourable=None, direction_warning=warning)
