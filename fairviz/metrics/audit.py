"""How fair is a model that already exists? Labels, decisions and groups in, every figure out."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairviz.data.arguments import check_argument_types
from fairviz.data.info import DecisionRule, Group
from fairviz.metrics import front, gaps, rates
from fairviz.metrics.chance import chance_band
from fairviz.metrics.curves import Calibration, Roc, calibration, roc_curves, runs_backwards
from fairviz.metrics.decided import Decided
from fairviz.metrics.impact import ImpactRatios, compute_impact_ratios
from fairviz.metrics.notes import figure, incomplete_notes, small_cell_note
from fairviz.metrics.resolution import decide
from fairviz.metrics.significance import estimate_gap, format_p_value
from fairviz.metrics.subgroups import Subgroups, worst_subgroups

MAX_UNSORTED_GROUPS = 12


@dataclass(frozen=True, repr=False, eq=False)
class Audit:
    """The figures of one audit. Undefined is NaN here and None in `to_dict()`.

    `groups` has one dict a group. `intervals`, `p_values`, `chance_bands`, `without_small_cells` and
    `incomplete` are keyed by the names of the figures, such as "equalized_odds". A gap is statistically
    significant where its p-value is under 0.05.
    """

    rows: float
    accuracy: float
    balanced_accuracy: float
    equalized_odds: float
    demographic_parity: float
    equal_opportunity: float
    impact_ratio: float
    reference_group: Group | None
    groups: list[dict[str, Any]]
    intervals: dict[str, tuple[float, float]]
    p_values: dict[str, float]
    chance_bands: dict[str, float]
    without_small_cells: dict[str, float]
    incomplete: dict[str, list[Group]]
    collapsed: bool
    attributes: tuple[str, ...]
    classes: tuple[str, ...]
    positive: str
    favourable: str | None
    rule: str
    cutoffs: list[float] | None
    notes: list[str]
    counts: np.ndarray
    decided: Decided

    @cached_property
    def roc(self) -> list[Roc] | None:
        """One curve a group, with its AUC. None without scores."""
        return None if self.decided.scores is None else roc_curves(self.decided)

    @cached_property
    def calibration(self) -> Calibration | None:
        return None if self.decided.scores is None else calibration(self.decided)

    def subgroups(self, by: Sequence[str] | None = None) -> Subgroups:
        """Who is most often denied wrongly, by the sensitive attributes and the features `by` (or all)."""
        check_argument_types(locals())
        return worst_subgroups(self.decided, [by] if isinstance(by, str) else by)

    def to_dict(self) -> dict[str, Any]:
        """Aggregates only, safe for JSON."""
        names = [field.name for field in fields(self) if field.name != "decided"]
        return {name: _json_safe(getattr(self, name)) for name in [*names, "roc", "calibration"]}

    def to_frame(self) -> pd.DataFrame:
        """One row a group, indexed by the sensitive attributes."""
        frame = pd.DataFrame(self.groups)
        index = pd.MultiIndex.from_tuples(frame.pop("group"), names=self.attributes)
        return frame.set_axis(index if index.nlevels > 1 else index.get_level_values(0))

    def __repr__(self) -> str:
        seen = self.decided.cell_sizes.sum()
        favourable = self.favourable or "not stated"
        lines = [f"Audit of {seen:,.0f} rows. Positive: {self.positive}. Favourable: {favourable}."]
        lines += [self.rule] if self.cutoffs else []
        titles = {"accuracy": "Accuracy"} | {gaps.KEYS[name]: gaps.TITLES[name] for name in gaps.CRITERIA}
        for key, title in (titles | {"impact_ratio": "Lowest impact ratio"}).items():
            low, high = self.intervals[key]
            line = f"{title:<19} {figure(getattr(self, key))}"
            if not np.isnan(low):
                line += f"  95% interval {figure(low)} to {figure(high)}"
                if key in self.p_values:
                    line += f", {format_p_value(self.p_values[key])}"
            lines.append(line)
        table = self.to_frame().iloc[order_groups(self.decided, self.counts)]
        table = table[["count", "selection_rate", "tpr", "fpr", "impact_ratio"]]
        text = table.to_string(na_rep="undefined", float_format=figure, max_rows=60, sparsify=False)
        return "\n".join([*lines, "", text, "", *self.notes]).rstrip()


def audit(
    y_true: Any,
    y_pred: Any = None,
    *,
    sensitive_features: Any,
    y_score: Any = None,
    cutoff: Any = None,
    low_is_positive: bool | None = None,
    positive_decision: Any = None,
    positive: Any = None,
    favourable: Any = None,
    sample_weight: Any = None,
    frequency_weights: bool = False,
    person: Any = None,
    features: Any = None,
    keep: Collection[str] = (),
) -> Audit:
    """Measure how a model's decisions differ between groups.

    Args:
        y_true: The labels, in any values. Rows with a blank label are left out and counted.
        y_pred: The model's decisions, in the labels' values. Not scores.
        sensitive_features: One column or several. Each combination of values is a group.
        y_score: The model's scores, which add ROC and calibration curves. Without `y_pred`, a score of
            `cutoff` or more is a positive decision.
        cutoff: A number within the scores' range, or a dict with one for each group. By default the decisions
            that `features` records are used, or else 0.5 for scores from 0 to 1.
        low_is_positive: True if a score of `cutoff` or less is the positive decision, False if a high one is.
            By default high scores are positive, and scores that contradict that are rejected.
        positive_decision: The value of `y_pred` that predicts the positive class, for two decisions in other
            words or the opposite sense than the label's: 0 for "approved" against "defaulted".
        positive: The label value that TPR, FPR and selection rate are about.
        favourable: The value that people want, without which impact ratios and worst-treated subgroups are
            undefined. Only an unmistakable whole name, such as "approved" or "defaulted", implies it.
        sample_weight: Survey weights, on any scale. A row is one respondent.
        frequency_weights: True if `sample_weight` counts identical rows, so that 2 is the row written twice.
        person: Whose row each is, where people have several. Intervals and p-values then allow for it. By
            default it is a repeating identifier among the `features`, unless `keep` names that.
        features: The rest of the table, for `Audit.subgroups` and `fairviz.alternative`. Columns that
            hold or restate the model's output are left out, unless `keep` names them.
    """
    check_argument_types(locals())
    return audit_rows(
        decide(
            y_true,
            y_pred,
            sensitive_features=sensitive_features,
            y_score=y_score,
            cutoff=cutoff,
            low_is_positive=low_is_positive,
            positive_decision=positive_decision,
            positive=positive,
            favourable=favourable,
            sample_weight=sample_weight,
            frequency_weights=frequency_weights,
            person=person,
            features=features,
            keep=keep,
            infer_person=True,
        )
    )


def audit_rows(rows: Decided) -> Audit:
    counts, positive, favourable, effect = rows.counts, rows.positive, rows.favourable, rows.effect
    groups, names, classes = rows.groups.groups, rows.group_names, rows.labels.names
    small = rows.small_cells
    collapsed = bool(front.collapsed(counts, DecisionRule()))
    impact = compute_impact_ratios(counts, favourable, rows.cell_sizes.sum(1), effect)

    notes = [*rows.notes, *cautions(rows)]
    if small.any():
        notes.append(small_cell_note(counts, positive, names, classes, small, rows.cell_sizes))
    if collapsed:
        notes.append(
            f"The model is collapsed: over {front.COLLAPSED_SHARE:.0%} of rows get the same decision, "
            "so small gaps say little."
        )
    if front.no_better_than_majority(counts):
        notes.append("The model is no more accurate than always guessing the most common label.")

    estimates = {key: estimate_gap(counts, name, positive, effect=effect) for name, key in gaps.KEYS.items()}
    intervals: dict[str, tuple[Any, Any]] = {
        "accuracy": rates.accuracy_interval(counts, effect),
        "balanced_accuracy": rates.balanced_accuracy_interval(counts, effect),
        "impact_ratio": impact.lowest_interval,
    } | {key: (estimate.low, estimate.high) for key, estimate in estimates.items()}
    lacking = {key: gaps.undefined_cells(counts, name, positive).any(-1) for name, key in gaps.KEYS.items()}
    return Audit(
        rows=counts.sum().item(),
        accuracy=float(rates.accuracy(counts)),
        balanced_accuracy=float(rates.balanced_accuracy(counts)),
        equalized_odds=float(gaps.gap(counts, "equalized-odds", positive)),
        demographic_parity=float(gaps.gap(counts, "demographic-parity", positive)),
        equal_opportunity=float(gaps.gap(counts, "equal-opportunity", positive)),
        impact_ratio=impact.lowest,
        reference_group=None if impact.reference is None else groups[impact.reference],
        groups=_group_rows(rows, impact),
        intervals={key: (float(low), float(high)) for key, (low, high) in intervals.items()},
        p_values={key: float(estimate.p_value) for key, estimate in estimates.items()},
        chance_bands={
            key: float(chance_band(counts, name, positive, effect=effect)) for name, key in gaps.KEYS.items()
        },
        without_small_cells={
            key: float(gaps.gap(counts, name, positive, ~small)) for name, key in gaps.KEYS.items()
        },
        incomplete={key: [groups[g] for g in np.flatnonzero(mask)] for key, mask in lacking.items()},
        collapsed=collapsed,
        attributes=rows.groups.attributes,
        classes=classes,
        positive=classes[positive],
        favourable=None if favourable is None else classes[favourable],
        rule=rows.rule,
        cutoffs=list(rows.cutoffs.values) if rows.cutoffs else None,
        notes=notes,
        counts=counts,
        decided=rows,
    )


def order_groups(rows: Decided, counts: np.ndarray) -> list[int]:
    """Return the groups in display order: many are sorted by their favourable, or else positive, rate."""
    if len(counts) <= MAX_UNSORTED_GROUPS:
        return list(range(len(counts)))
    rate = rates.selection_rate(counts, rows.positive if rows.favourable is None else rows.favourable)
    return np.argsort(rate.value, kind="stable").tolist()


def cautions(rows: Decided) -> list[str]:
    """What to beware of at every cut-off."""
    classes, positive = rows.labels.names, rows.positive
    notes = incomplete_notes(rows.counts, positive, rows.group_names, classes)
    if (
        rows.weights is not None
        and rows.people is not None
        and not (rows.weights % 1).any()
        and "person" not in rows.inputs
    ):
        notes.append(
            "Each row counts as one respondent with a survey weight. If the weights are counts of identical "
            "rows, set `frequency_weights`."
        )
    if rows.favourable_warning:
        notes.append(rows.favourable_warning)
    if rows.scores is not None and runs_backwards(rows):
        way = "higher" if rows.low_is_positive else "lower"
        notes.append(
            f"Rows labelled {classes[positive]} tend to score {way} than the others. "
            "Check the direction of the score, and which value is positive."
        )
    return notes


def _group_rows(rows: Decided, impact: ImpactRatios) -> list[dict[str, Any]]:
    asked = rows.counts, rows.positive, rows.effect
    selection, tpr, fpr = rates.selection_rate(*asked), rates.tpr(*asked), rates.fpr(*asked)
    columns = {"count": selection.total, "positives": tpr.total, "negatives": fpr.total}
    columns["base_rate"] = rates.ratio(tpr.total, selection.total)
    for name, rate in {"selection_rate": selection, "tpr": tpr, "fpr": fpr}.items():
        columns |= {name: rate.value, f"{name}_low": rate.low, f"{name}_high": rate.high}
    columns |= {
        "impact_ratio": impact.value,
        "impact_ratio_low": impact.low,
        "impact_ratio_high": impact.high,
    }
    return [
        {"group": group} | {name: column[g].item() for name, column in columns.items()}
        for g, group in enumerate(rows.groups.groups)
    ]


def _json_safe(value: Any) -> Any:
    if is_dataclass(value):
        return _json_safe(vars(value))
    if isinstance(value, dict):
        return {key: _json_safe(item) for key, item in value.items()}
    if isinstance(value, np.ndarray):
        return _json_safe(value.tolist())
    if isinstance(value, list | tuple):
        return [_json_safe(item) for item in value]
    return None if isinstance(value, float) and np.isnan(value) else value
