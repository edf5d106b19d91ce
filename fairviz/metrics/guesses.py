"""First guesses at which columns of a table hold an existing model's output, and of what kind."""

import re
from collections.abc import Collection

import pandas as pd

from fairviz.data.coding import MAX_CLASSES
from fairviz.data.outputs import is_output_name
from fairviz.data.suggest import suggest_label, suggest_sensitive
from fairviz.data.table_task import usual_label_bins
from fairviz.data.values import is_number, says
from fairviz.metrics.recorded import DECISION_KEYWORDS


def suggest_columns(frame: pd.DataFrame) -> tuple[str | None, str]:
    """The column that most seems a model's output, and a label, best of two values."""

    def merit(name: str) -> tuple[bool, ...]:
        output, scores = is_output_name(name), is_number(frame[name]) and frame[name].nunique() > 2
        return (
            output,
            output and scores,
            says(name, DECISION_KEYWORDS),
            bool(re.search("score|risk", name, re.I)),
        )

    output = max((name for name in reversed(frame.columns) if any(merit(name))), key=merit, default=None)
    return output, suggest_audit_label(frame, [output])


def suggest_audit_label(frame: pd.DataFrame, output_columns: Collection[str | None]) -> str:
    others = [name for name in frame.columns if name not in output_columns] or list(frame.columns)
    binary = [name for name in others if frame[name].nunique() == 2 and not suggest_sensitive(frame[[name]])]
    return suggest_label(frame[binary or others])


def holds_scores(column: pd.Series, label: pd.Series) -> bool:
    """Numbers that are not the label's own values, in the rows that have a label."""
    own = is_number(label) and column[label.notna()].dropna().isin(label.unique()).all()
    return is_number(column) and not own


def predicts_classes(label: pd.Series, prediction: pd.Series) -> bool:
    """Whether a label that would be cut in two, such as a grade from 1 to 10, is predicted as it stands."""
    would_be_cut = label.nunique() <= MAX_CLASSES and usual_label_bins(label) is not None
    return would_be_cut and is_number(prediction) and not holds_scores(prediction, label)
