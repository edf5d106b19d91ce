"""Recognising an existing model's output among a table's columns."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairviz.data.features import GLANCE_ROWS, MIN_ROWS_FOR_ID
from fairviz.data.values import code_values, is_date, is_number, says, to_numbers

# Somers' D. It leaves room for a score that was rounded after the model had decided.
AGREEMENT = 0.98
MOST_BANDS = 20
ROWS_READ = 20_000
PAIRS_READ = 50_000
# Within tiny groups, the same few pairs are drawn again and again.
MIN_UNTIED_PAIRS = 1000
# A "credit score" or a "predictor" is a fair feature, and "probation" no probability.
_OUTPUT_NAME = re.compile(
    r"predict(?!or|ab)|probab|flagged|(^|[\W_])(y?pred|proba?|logit)($|[\W_])|decision$|^(y[\W_]?)?score$"
    r"|(model|risk)[\W_]?(score|output)",
    re.IGNORECASE,
)


def is_output_name(name: str) -> bool:
    return bool(_OUTPUT_NAME.search(name))


def named_scores(table: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """Decisions are not among them: a strong honest feature can follow those closely."""
    return [name for name in names if is_output_name(name) and table[name].nunique() > 2]


def output_columns(
    table: pd.DataFrame, outputs: Sequence[np.ndarray] = (), group_codes: np.ndarray | None = None
) -> dict[str, str]:
    """The columns that hold a model's output in some form, and why each seems to.

    `outputs` are its scores or decisions, where they are known. Columns' names point to others. With
    `group_codes`, a column such as "points" is also recognized behind per-group thresholds.
    """
    named = [name for name in table.columns if is_output_name(name) and not is_date(table[name])]
    reasons = dict.fromkeys(named, "is named like a model's output")
    known = [("the existing model's output", output) for output in outputs]
    # Within groups an honest feature can rank rows as the output does, so this needs more evidence.
    score_names = [] if group_codes is None else [name for name in table if _resembles_score(table[name])]
    # A few are enough, and a table of class probabilities can have thousands.
    sources = named_scores(table, named[:MOST_BANDS]) if known else named[:MOST_BANDS]
    for source, output in known + [(f'"{name}"', _as_output(table[name])) for name in sources]:
        for name in table.columns:
            strata = [None, group_codes] if name in score_names else [None]
            if name not in reasons and any(echoes(table[name], output, codes) for codes in strata):
                reasons[name] = f"restates {source}"
    return {name: reasons[name] for name in table.columns if name in reasons}


def _resembles_score(column: pd.Series) -> bool:
    return is_number(column) and says(str(column.name), "score risk points rating rank")


def _as_output(column: pd.Series) -> np.ndarray:
    """Words have no order, unless there are only two."""
    if is_number(column):
        return to_numbers(column)
    coded = code_values(column)
    return np.where((coded.codes < 0) | (len(coded.names) > 2), np.nan, coded.codes)


def echoes(column: pd.Series, output: np.ndarray, group_codes: np.ndarray | None = None) -> bool:
    """Whether one of the two ranks nearly every pair of rows as the other does, wherever that one differs.

    With `group_codes`, only rows of one group are paired.
    """
    every = slice(None, None, 1 + len(output) // ROWS_READ)
    column, output = column.iloc[every], output[every].astype(float)
    if is_number(column):
        numbers = to_numbers(column)
    elif column.nunique() > MOST_BANDS:
        return False
    else:
        # Bands such as "low" and "high" have no order of their own, so they take the output's.
        codes = code_values(column).codes
        means = pd.Series(output).groupby(codes).transform("mean").to_numpy()
        numbers = np.where(codes < 0, np.nan, means)
    known = np.flatnonzero(np.isfinite(numbers) & np.isfinite(output))
    if len(known) < MIN_ROWS_FOR_ID:
        return False
    random = np.random.default_rng(0)
    # A glance settles nearly every column.
    for pairs, needed in (GLANCE_ROWS, 0.5), (PAIRS_READ, AGREEMENT):
        first, second = random.choice(known, (2, pairs))
        if group_codes is not None:
            first = first[np.argsort(group_codes[every][first], kind="stable")]
            is_paired = np.diff(group_codes[every][first]) == 0
            first, second = first[:-1][is_paired], first[1:][is_paired]
        ours, theirs = (
            (v[first] > v[second]).astype(int) - (v[first] < v[second]) for v in (numbers, output)
        )
        untied = min(np.count_nonzero(ours), np.count_nonzero(theirs))
        if abs(ours @ theirs) < needed * untied:
            return False
    return bool(untied >= (1 if group_codes is None else MIN_UNTIED_PAIRS))
