"""The headline of an audit at each of a stack of cut-offs: tiles, a sentence and impact ratios."""

from typing import Any

import numpy as np

from fairviz.data.info import SMALL_CELL, DecisionRule
from fairviz.metrics import front, gaps, rates
from fairviz.metrics.audit import order_groups
from fairviz.metrics.decided import Decided
from fairviz.metrics.design_effects import Effect, select_models
from fairviz.metrics.impact import ImpactRatios, compute_impact_ratios
from fairviz.metrics.significance import estimate_gap, format_p_value, is_significant
from fairviz.views import glossary, words
from fairviz.views.group_table import widest_pair_of
from fairviz.views.headline import Tile, gap_help

_LEAD: gaps.Criterion = "equalized-odds"


def audit_points(
    rows: Decided, counts: np.ndarray, effect: Effect, with_test: bool = True
) -> list[dict[str, Any]]:
    """`counts` is (points, group, label, prediction). Changes are from `rows` as they were decided.

    Without `with_test`, the gaps' intervals and p-values are left for the slider's release.
    """
    positive = rows.positive
    measured = {
        criterion: _measure_gap(rows, counts, criterion, effect, with_test) for criterion in gaps.CRITERIA
    }
    stated = {criterion: float(gaps.gap(rows.counts, criterion, positive)) for criterion in gaps.CRITERIA}
    points = []
    for point, table in enumerate(counts):
        moved = not np.allclose(table, rows.counts, rtol=1e-12)
        here = {criterion: [float(part[point]) for part in parts] for criterion, parts in measured.items()}
        point_effect = select_models(effect, point)
        impact = compute_impact_ratios(table, rows.favourable, rows.cell_sizes.sum(1), point_effect)
        tiles = [
            _accuracy_tile(rows, table, point_effect, moved),
            *(_gap_tile(rows, name, here[name], stated[name] if moved else np.nan) for name in gaps.CRITERIA),
            _impact_tile(rows, impact),
        ]
        points.append(
            {
                "tiles": [vars(tile) for tile in tiles],
                "sentence": wrongly_denied(rows, table),
                "evidence": f"{set_aside(rows)} {_evidence(here[_LEAD])}".strip(),
                "warnings": _warnings(table),
                "pair": widest_pair_of(table, _LEAD, positive),
                "impact": _impact(rows, table, impact),
            }
        )
    return points


def _measure_gap(
    rows: Decided, counts: np.ndarray, criterion: gaps.Criterion, effect: Effect, with_test: bool
) -> tuple[np.ndarray, ...]:
    """Return the gap, its interval, its p-value and the gap without small cells, each by point."""
    without_small_cells = gaps.gap(counts, criterion, rows.positive, ~rows.small_cells)
    if not with_test:
        return (
            gaps.gap(counts, criterion, rows.positive),
            *np.full((3, len(counts)), np.nan),
            without_small_cells,
        )
    estimate = estimate_gap(counts, criterion, rows.positive, effect=effect)
    return estimate.value, estimate.low, estimate.high, estimate.p_value, without_small_cells


def _accuracy_tile(rows: Decided, table: np.ndarray, effect: Effect, moved: bool) -> Tile:
    value, ends = float(rates.accuracy(table)), map(float, rates.accuracy_interval(table, effect))
    return Tile(
        "score",
        "Accuracy",
        words.percent(value),
        f"{words.points(value - float(rates.accuracy(rows.counts)))} points" * moved,
        detail=f"95%: {words.percent_range(*ends)}"
        f" · balanced {words.percent(float(rates.balanced_accuracy(table)))}",
        help=glossary.tip("accuracy"),
    )


def _gap_tile(rows: Decided, criterion: gaps.Criterion, figures: list[float], before: float) -> Tile:
    (value, low, high, p_value, of_large_cells), title = figures, f"{gaps.TITLES[criterion]} gap"
    if np.isnan(value):
        return Tile(criterion, title, words.UNDEFINED, detail="No two groups can be compared")
    cautions = ["Incomplete"] if gaps.undefined_cells(rows.counts, criterion, rows.positive).any() else []
    if rows.small_cells.any():
        cautions.append(f"Without small cells†: {words.decimal(of_large_cells)}")
    detail = "95% interval and p-value on release"
    if not np.isnan(p_value):
        detail = f"95%: {words.decimal_range(low, high)} · {format_p_value(p_value)}"
    return Tile(
        criterion,
        title,
        words.decimal(value),
        "" if np.isnan(before) else words.signed(value - before),
        detail=detail,
        caution=" · ".join(cautions),
        help=gap_help(criterion, len(rows.labels.names)),
    )


def _impact_tile(rows: Decided, impact: ImpactRatios) -> Tile:
    title = "Lowest impact ratio"
    if impact.reference is None:
        reason = "The favourable outcome is unknown" if rows.favourable is None else "No large group gets it"
        return Tile("impact", title, words.UNDEFINED, detail=reason)
    lowest, names = int(np.nanargmin(impact.value)), rows.group_names
    is_large = rows.cell_sizes.sum(1) >= SMALL_CELL
    of_large = impact.value[is_large].min() if is_large.sum() > 1 else np.nan
    return Tile(
        "impact",
        title,
        words.decimal(impact.lowest),
        detail=f"95%: {words.decimal_range(*impact.lowest_interval)}"
        + f" · {names[lowest]}" * (impact.lowest < 1),
        caution="" if is_large.all() else f"Without small groups: {words.decimal(of_large)}",
        help=glossary.tip("impact-ratio", f"The reference group is {names[impact.reference]}."),
    )


def _impact(rows: Decided, table: np.ndarray, impact: ImpactRatios) -> list[dict[str, Any]]:
    if rows.favourable is None:
        return []
    shares = rates.selection_rate(table, rows.favourable).value
    bars = np.nan_to_num(impact.value).clip(max=1).round(4).tolist()
    return [
        {
            "group": group,
            "share": words.percent(shares[group]),
            "ratio": words.decimal(impact.value[group]),
            "interval": format_impact_interval(
                impact.low[group], impact.high[group], group == impact.reference
            ),
            "bar": bars[group],
        }
        for group in order_groups(rows, table)
    ]


def format_impact_interval(low: float, high: float, is_reference: bool) -> str:
    return "reference" if is_reference else "" if np.isnan(low) else words.decimal_range(low, high)


def wrongly_denied(rows: Decided, table: np.ndarray) -> str:
    """The groups in which people with the favourable label most and least often get another decision."""
    if rows.favourable is None:
        return "Which group is worse off is undefined."
    classes, names = rows.class_titles, rows.group_names
    granted = rates.tpr(table, rows.favourable)
    compared = np.flatnonzero(_compared(rows))
    label = words.quoted(classes[rows.favourable])
    if len(compared) < 2:
        return f"Fewer than two groups have people labelled {label}, so their errors cannot be compared."
    denied = 1 - granted.value
    most, least = compared[denied[compared].argmax()], compared[denied[compared].argmin()]
    worst = words.percent(denied[most])
    opening = f"Of people labelled {label}, the model predicts {unfavourable(rows)} for {worst}"
    if most == least:
        return f"{opening} in every group compared."
    return (
        f"{opening} of the {names[most]} group, "
        f"against {words.percent(denied[least])} of the {names[least]} group."
    )


def _compared(rows: Decided) -> np.ndarray:
    sizes = rows.cell_sizes[:, rows.favourable]
    return sizes >= SMALL_CELL if (sizes >= SMALL_CELL).sum() > 1 else sizes > 0


def set_aside(rows: Decided) -> str:
    """The groups that `wrongly_denied` leaves out, as a sentence. Empty if there are none."""
    if rows.favourable is None:
        return ""
    names = [name for name, compared in zip(rows.group_names, _compared(rows), strict=True) if not compared]
    return f"Too few such people to count here: {words.listed(names)}." if names else ""


def unfavourable(rows: Decided) -> str:
    classes = rows.class_titles
    if len(classes) > 2 or rows.favourable is None:
        return "another class"
    return words.quoted(classes[1 - rows.favourable])


def _evidence(figures: list[float]) -> str:
    value, _, _, p_value, _ = figures
    opening = f"The {gaps.TITLES[_LEAD].lower()} gap, over all kinds of error, is {words.decimal(value)}"
    if np.isnan(p_value):
        return f"{opening}."
    negation = "" if is_significant(p_value) else "not "
    return f"{opening}, which is {negation}statistically significant ({format_p_value(p_value)})."


def _warnings(table: np.ndarray) -> list[str]:
    if front.collapsed(table, DecisionRule()):
        return ["Collapsed: nearly everyone gets the same decision, so a small gap says little."]
    majority = "No more accurate than always guessing the most common label."
    return [majority] if front.no_better_than_majority(table) else []
