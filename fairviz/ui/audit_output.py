"""The Audit form's fields for a model's output: its column, its direction and its threshold."""

import pandas as pd
import streamlit as st

from fairviz.data.outcomes import infer_favourable_index
from fairviz.data.roles import Roles
from fairviz.data.table_task import grouped_label
from fairviz.data.values import code_values
from fairviz.errors import FairvizError
from fairviz.metrics.cutoffs import PROBABILITY_CUTOFF, are_probabilities
from fairviz.metrics.direction import assess_direction
from fairviz.metrics.guesses import holds_scores
from fairviz.metrics.recorded import RecordedDecisions
from fairviz.metrics.resolution import find_recorded
from fairviz.metrics.scored_table import Output, read_table_rows, select_audited_rows
from fairviz.ui.choices import kept, position
from fairviz.ui.table_picker import remembered
from fairviz.ui.text import plain
from fairviz.views import glossary

_KINDS = "Scores", "Decisions"
_DIRECTIONS = "At or above it", "At or below it"


def select_output(key: str, frame: pd.DataFrame, roles: Roles, start: Output) -> Output | None:
    """None after saying what is missing. The result keeps the row weights of `start`."""
    free = [name for name in frame.columns if name not in (roles.label, *roles.sensitive)]
    first = start.prediction or start.score
    column = st.selectbox(
        "The model's output", free, position(free, first) if first in free else None, **kept(key, "output")
    )
    if column is None:
        st.info("Choose the column with the model's scores or decisions.")
        return None
    start = start if column == first else _make_output(start)
    is_stated_score = start.cutoff is not None or start.low_is_positive is not None
    has_scores = is_stated_score or (not start.prediction and holds_scores(frame[column], frame[roles.label]))
    usual = _KINDS[not has_scores]
    kind = st.radio("It holds", _KINDS, _KINDS.index(usual), horizontal=True, **kept(key, column, usual))
    key = f"{key}-{column}-{roles.label}-{roles.positive}"
    if kind == "Scores":
        return _select_threshold(
            key, frame, roles, start.model_copy(update={"score": column, "prediction": None})
        )
    output = _make_output(start, prediction=column)
    if start.positive_decision is None and remembered(
        "audit-direction", (key, roles, output), lambda: _is_in_label_values(frame, roles, output)
    ):
        return output
    decisions = code_values(frame[column]).names
    first = start.positive_decision or _infer_positive_decision(decisions, roles)
    positive_decision = st.selectbox(
        plain(f"The decision that predicts {roles.label} “{roles.positive}”"),
        decisions,
        decisions.index(first) if first in decisions else None,
        **kept(key, "decision", first),
    )
    if positive_decision is None:
        st.info(
            "The decisions are in other words than the label, or may mean its opposite. Say which is which."
        )
        return None
    return output.model_copy(update={"positive_decision": positive_decision})


def _make_output(start: Output, prediction: str | None = None, score: str | None = None) -> Output:
    """Return an output that keeps only the row weights of `start`."""
    return Output(
        prediction=prediction, score=score, weights=start.weights, frequency_weights=start.frequency_weights
    )


def _is_in_label_values(frame: pd.DataFrame, roles: Roles, output: Output) -> bool:
    """False for two decisions in other words than the label's two classes, or in an unconfirmed direction."""
    try:
        return assess_direction(read_table_rows(frame, roles, output)) == "confirmed"
    except FairvizError:  # any other cause recurs in the audit, which shows it
        classes = grouped_label(frame[roles.label], roles.label_grouping)[0]
        return not frame[output.prediction].nunique() == classes.nunique() == 2


def _infer_positive_decision(decisions: tuple[str, ...], roles: Roles) -> str | None:
    """Of unmistakable decisions such as "approved" and "denied", the one that acts as the positive class."""
    favourable_index = infer_favourable_index(None, decisions)
    if favourable_index is None or roles.positive_harms is None or len(decisions) != 2:
        return None
    return decisions[1 - favourable_index if roles.positive_harms else favourable_index]


def _select_threshold(key: str, frame: pd.DataFrame, roles: Roles, start: Output) -> Output | None:
    left, right = st.columns(2)
    output = _make_output(start, score=start.score)
    first = start.low_is_positive
    if first is None:
        direction = remembered(
            "audit-direction",
            (key, roles, output),
            lambda: assess_direction(read_table_rows(frame, roles, output)),
        )
        first = {"confirmed": False, "reversed": True, "unclear": None}[direction]
    answer = right.selectbox(
        "Positive is", _DIRECTIONS, None if first is None else int(first), **kept(key, "direction", first)
    )
    if answer is None:
        st.info("The labels do not show which way the scores run. Say which side of the cut-off is positive.")
        return None
    output = output.model_copy(update={"low_is_positive": answer == _DIRECTIONS[1]})
    recorded, is_probability = remembered(
        "audit-cutoff", (key, roles, output), lambda: _inspect_scores(frame, roles, output)
    )
    usual = start.cutoff if isinstance(start.cutoff, float) else None
    if usual is None and recorded:
        usual = None if recorded.exception_count else recorded.cutoff
    elif usual is None and is_probability:
        usual = PROBABILITY_CUTOFF
    cutoff = left.number_input(
        "Cut-off",
        value=usual,
        step=0.01 if is_probability else 1.0,
        format="%g",
        placeholder="As recorded" if recorded else "Where it decides",
        help=glossary.tip("cut-off"),
        **kept(key, "cutoff", usual),
    )
    if recorded:
        st.caption(plain(recorded.description))
    return output.model_copy(update={"cutoff": cutoff})


def _inspect_scores(
    frame: pd.DataFrame, roles: Roles, output: Output
) -> tuple[RecordedDecisions | None, bool]:
    rows = read_table_rows(frame, roles, output)
    assert rows.scores is not None
    return find_recorded(rows, select_audited_rows(frame, rows)), are_probabilities(rows.scores)
