"""The rows of an audit: checked, coded, and each with the decision that the existing model gave it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairviz.data.coding import Labels, align, code_labels, code_people, named, one_column
from fairviz.data.groups import Groups, code_groups, cut_notes
from fairviz.data.identifiers import find_person_column
from fairviz.data.info import SMALL_CELL, DecisionRule, Grouping, class_titles, group_name
from fairviz.data.outcomes import UNKNOWN_FAVOURABLE_WARNING, settle_outcomes
from fairviz.data.outputs import output_columns
from fairviz.data.values import counted, listed, to_numbers
from fairviz.errors import FairvizError
from fairviz.metrics.cluster_variance import SampleDesign
from fairviz.metrics.columns import (
    check_frequency_weights,
    checked_decisions,
    checked_scores,
    checked_weights,
    recode_decisions,
)
from fairviz.metrics.counts import count_table
from fairviz.metrics.cutoffs import Cutoffs
from fairviz.metrics.rates import Effect

MAX_AUDIT_GROUPS = 1000

_ROLES = {
    "y_true": "is the label",
    "sensitive_features": "is a sensitive attribute",
    "y_pred": "is the existing model's decision",
    "y_score": "is the existing model's score",
    "sample_weight": "is the row weight",
    "person": "names the person",
}


@dataclass(frozen=True, eq=False)
class Decided:
    """`decisions`, `positive` and `favourable` are positions in the classes.

    `favourable` is None where it is not stated, or where `direction_warning` says that the output may run
    the other way. `is_direction_stated` is True where the user gave the output's direction.
    `cutoffs` is None where the decisions came as they are. `source` holds each row's place in the input.
    `others` is the rest of the table, of which the columns in `keep` are features whatever they hold.
    """

    labels: Labels
    groups: Groups
    decisions: np.ndarray
    positive: int
    favourable: int | None
    scores: np.ndarray | None
    low_is_positive: bool
    cutoffs: Cutoffs | None
    weights: np.ndarray | None
    people: np.ndarray | None
    inputs: dict[str, pd.DataFrame]
    source: np.ndarray
    others: pd.DataFrame
    keep: tuple[str, ...]
    notes: tuple[str, ...]
    is_direction_stated: bool
    direction_warning: str = ""

    @property
    def favourable_warning(self) -> str:
        """Why impact ratios and worst-treated groups are undefined. Empty if they are defined."""
        return self.direction_warning or UNKNOWN_FAVOURABLE_WARNING * (self.favourable is None)

    @property
    def y(self) -> np.ndarray:
        return self.labels.codes

    @property
    def a(self) -> np.ndarray:
        return self.groups.codes

    @property
    def group_names(self) -> list[str]:
        return [group_name(group) for group in self.groups.groups]

    @property
    def class_titles(self) -> list[str]:
        return class_titles(self.inputs["y_true"].columns[0], self.labels.names)

    @property
    def model_name(self) -> str:
        """The column that holds what the model said."""
        name = self.inputs["y_score" if self.cutoffs else "y_pred"].columns[0]
        return name if isinstance(name, str) else "existing model"

    @property
    def rule(self) -> str:
        if self.cutoffs is None:
            return "The decisions are taken as given."
        return self.cutoffs.rule(self.group_names, self.class_titles[self.positive])

    @cached_property
    def counts(self) -> np.ndarray:
        shape = len(self.groups.groups), len(self.labels.names)
        counts = count_table(self.y, self.decisions, self.a, *shape, self.weights)
        return counts.astype(np.int64) if (counts == np.rint(counts)).all() else counts

    @cached_property
    def cell_sizes(self) -> np.ndarray:
        """(groups, classes): the rows that were seen. A respondent is one, whatever their survey weight."""
        if self.people is None:
            return self.counts.sum(-1)
        return count_table(self.y, self.decisions, self.a, *self.counts.shape[:2]).sum(-1)

    @property
    def small_cells(self) -> np.ndarray:
        return (self.cell_sizes > 0) & (self.cell_sizes < SMALL_CELL)

    @cached_property
    def effect(self) -> Effect:
        return self.estimate_effects(self.decisions)

    def estimate_effects(self, predictions: np.ndarray) -> Effect:
        """Return the design effects of `predictions` (..., rows) on these rows."""
        if self.people is None:
            return 1.0
        shape = len(self.groups.groups), len(self.labels.names)
        return SampleDesign(self.y, self.a, shape, self.people, self.weights).estimate_effects(predictions)

    @property
    def same_share(self) -> DecisionRule | None:
        """The rule that predicts the positive class as often as this model does.

        By any other, a model can look fairer and more accurate merely because it flags fewer people.
        """
        # From a percentage, as `--top` makes it, so that a report's command gives the same task.
        share = float(f"{100 * self.counts[..., self.positive].sum() / self.counts.sum():.3g}") / 100
        return (
            DecisionRule(kind="top", share=share) if len(self.labels.names) == 2 and 0 < share < 1 else None
        )

    def at(self, cutoffs: Cutoffs) -> "Decided":
        """The same rows, decided at other cut-offs."""
        assert self.scores is not None
        decisions = np.where(cutoffs.flags(self.scores, self.a), self.positive, 1 - self.positive)
        return replace(self, decisions=decisions, cutoffs=cutoffs)

    def counts_at(self, steps: np.ndarray) -> np.ndarray:
        """(steps, group, label, prediction) at each of some rising shared cut-offs, in one pass."""
        assert self.scores is not None
        side: Any = "left" if self.low_is_positive else "right"
        passed = np.searchsorted(steps.astype(self.scores.dtype), self.scores, side)
        shape = len(steps) + 1, len(self.groups.groups), 2
        cells = np.ravel_multi_index((passed, self.a, self.y), shape)
        between = np.bincount(cells, self.weights, np.prod(shape)).reshape(shape)
        below, above = between.cumsum(0)[:-1], between[::-1].cumsum(0)[::-1][1:]
        flagged, spared = (below, above) if self.low_is_positive else (above, below)
        return np.stack([spared, flagged] if self.positive else [flagged, spared], axis=-1)

    @cached_property
    def withheld(self) -> dict[str, str]:
        """The other columns that are no features, and why."""
        roles = {str(name): role for key, role in _ROLES.items() for name in self.inputs.get(key, ())}
        outputs = [self.scores] if self.scores is not None else []
        reasons = (
            output_columns(self.others, outputs + [self.decisions] * (self.cutoffs is None), self.a) | roles
        )
        return {name: reasons[name] for name in self.others if name in reasons and name not in self.keep}

    @property
    def features(self) -> pd.DataFrame:
        return self.others.drop(columns=list(self.withheld))


def read_rows(
    y_true: Any,
    y_pred: Any = None,
    *,
    sensitive_features: Any,
    y_score: Any = None,
    low_is_positive: bool | None = None,
    positive_decision: Any = None,
    positive: Any = None,
    favourable: Any = None,
    sample_weight: Any = None,
    frequency_weights: bool = False,
    person: Any = None,
    features: Any = None,
    keep: Collection[str] | bool | None = (),
    positive_harms: bool | None = None,
    groupings: Mapping[str, Grouping] | None = None,
    source: np.ndarray | None = None,
    infer_person: bool = False,
) -> Decided:
    """Validate and code the inputs of `fairviz.audit`. `resolve_decisions` then completes the rows.

    `positive_harms` and `groupings` are as in `make_task`. `source` is each row's index in a table. With
    `infer_person`, a repeating identifier among the `features` is the person by default.
    """
    if y_true is None or sensitive_features is None:
        raise FairvizError("An audit needs labels and sensitive features. Give one row for each person.")
    if y_pred is None and y_score is None:
        raise FairvizError("An audit needs the model's decisions, or its scores and their cut-off.")
    if y_pred is None and positive_decision is not None:
        raise FairvizError("`positive_decision` needs `y_pred`. For scores, use `low_is_positive`.")
    inputs = align(
        y_true=y_true,
        y_pred=y_pred,
        y_score=y_score,
        sensitive_features=sensitive_features,
        sample_weight=sample_weight,
        person=person,
        features=features,
    )
    for role, stem in {"sensitive_features": "group", "features": "column"}.items():
        if role in inputs:
            inputs[role] = named(inputs[role], stem)
    if keep is None or isinstance(keep, bool):
        keep = list(inputs["features"].columns) if keep and "features" in inputs else ()
    keep = (keep,) if isinstance(keep, str) else tuple(keep)
    if unknown := [name for name in keep if name not in inputs.get("features", ())]:
        raise FairvizError(f"keep names {listed(unknown)}, which the features do not hold.")
    if source is not None:
        inputs = {role: frame.set_axis(pd.Index(source)) for role, frame in inputs.items()}
    inputs, labels, groups, notes = _usable(inputs, groupings)

    label = one_column(inputs["y_true"], "y_true")
    positive, favourable, guesses = settle_outcomes(label, labels, positive, favourable, positive_harms)
    scores = None if y_score is None else checked_scores(one_column(inputs["y_score"], "y_score"), labels)
    decisions = np.empty(0, dtype=np.int64)
    if y_pred is not None:
        column = one_column(inputs["y_pred"], "y_pred")
        if positive_decision is not None:
            column = recode_decisions(column, positive_decision, labels, positive)
        decisions = checked_decisions(column, labels)
    source = inputs["y_true"].index.to_numpy()
    inputs = {role: frame.reset_index(drop=True) for role, frame in inputs.items()}
    others = inputs.pop("features", pd.DataFrame(index=range(len(source))))
    if infer_person and person is None:
        role_columns = [name for frame in inputs.values() for name in frame.columns]
        if person_column := find_person_column(others, groups.codes, [*keep, *role_columns]):
            inputs["person"] = others[[person_column]]
            notes.append(f'"{person_column}" is a repeating identifier, so it is taken as the person.')
    people = _people(inputs, frequency_weights)
    if people is not None and people.max() + 1 < len(people):
        notes.append(
            f"The {len(people):,} rows are of {people.max() + 1:,} people. "
            "Confidence intervals and p-values allow for that."
        )
    return Decided(
        labels=labels,
        groups=groups,
        decisions=decisions,
        positive=positive,
        favourable=favourable,
        scores=scores,
        low_is_positive=bool(low_is_positive),
        cutoffs=None,
        weights=_row_weights(inputs),
        people=people,
        inputs=inputs,
        source=source,
        others=others,
        keep=keep,
        notes=(*notes, *guesses),
        is_direction_stated=(low_is_positive if y_pred is None else positive_decision) is not None,
    )


def _usable(
    inputs: dict[str, pd.DataFrame], groupings: Mapping[str, Grouping] | None
) -> tuple[dict[str, pd.DataFrame], Labels, Groups, list[str]]:
    """The rows that have some weight, a label and a group. They keep their index, for messages."""

    def only(rows: np.ndarray) -> dict[str, pd.DataFrame]:
        return inputs if rows.all() else {role: frame[rows] for role, frame in inputs.items()}

    notes = []
    if "sample_weight" in inputs:
        inputs = only(checked_weights(one_column(inputs["sample_weight"], "sample_weight")) > 0)
    labels = code_labels(one_column(inputs["y_true"], "y_true"))
    if blank := (labels.codes < 0).sum():
        inputs = only(labels.codes >= 0)
        notes.append(f"Left out: {counted(blank, 'row')} with a blank label.")
    groups = code_groups(inputs["sensitive_features"], groupings, _row_weights(inputs), MAX_AUDIT_GROUPS)
    if outside := (groups.codes < 0).sum():
        inputs = only(groups.codes >= 0)
        groups = replace(groups, codes=groups.codes[groups.codes >= 0])
        gone = [
            value for each in groups.groupings.values() for value, to in each.merged.items() if to is None
        ]
        notes.append(f"Left out by choice: {counted(outside, 'row')} of {listed(gone)}.")
    notes += cut_notes(groups, groupings)
    if blank or outside:
        labels = code_labels(inputs["y_true"].iloc[:, 0])
    return inputs, labels, groups, notes


def _row_weights(inputs: dict[str, pd.DataFrame]) -> np.ndarray | None:
    return to_numbers(inputs["sample_weight"].iloc[:, 0]) if "sample_weight" in inputs else None


def _people(inputs: dict[str, pd.DataFrame], frequency_weights: bool) -> np.ndarray | None:
    """Each row's person. None where a row, or each unit of its weight, is a person of their own."""
    weights = _row_weights(inputs)
    if frequency_weights:
        check_frequency_weights(weights)
    is_survey = weights is not None and not frequency_weights
    if "person" in inputs:
        people = code_people(one_column(inputs["person"], "person"))
        return None if weights is None and people.max() + 1 == len(people) else people
    return np.arange(len(inputs["y_true"])) if is_survey else None
