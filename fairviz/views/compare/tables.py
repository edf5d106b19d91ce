"""The three tables of a comparison: rates by group, probes, and downstream classifiers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from fairviz.analysis import stored
from fairviz.data.info import class_titles
from fairviz.data.values import counted
from fairviz.metrics import gaps, rates
from fairviz.views import words
from fairviz.views.compare.comparison import Comparison, Model, Pick, mean
from fairviz.views.compare.rule import NO_CHOICE
from fairviz.views.compare.table import RANGE, Column, Row, Table

Protocol = Literal["downstream", "folds"]
RAW = Column("Raw features")
OVERALL = "Overall"
_RATES = ("TPR", "FPR")


def tabled_picks(comparison: Comparison) -> list[Pick]:
    """The baseline, the methods, then the simpler models."""
    simpler = filter(None, [comparison.plain.get("logistic"), comparison.gstar])
    return [comparison.pick(comparison.baseline), *comparison.picks, *map(comparison.pick, simpler)]


def papers_table(comparison: Comparison) -> Table:
    task, picks, name = comparison.task, tabled_picks(comparison), comparison.gap_name
    columns = [model_column(pick.model) for pick in picks]
    rows = [*headline_rows(OVERALL, comparison, picks), *_other_gaps(comparison, picks)]
    for label in [task.positive] if len(task.classes) == 2 else range(len(task.classes)):
        both = [np.stack([rate(p.counts, label).value for rate in (rates.tpr, rates.fpr)]) for p in picks]
        section = f"TPR / FPR for {words.quoted(class_titles(task.label, task.classes)[label])}"
        for place, group in enumerate(task.group_names):
            rows.append(Row(section, group, _RATES, [cell[..., place] for cell in both]))
    rows += choice_rows("Chosen on validation rows", comparison, picks)
    caption = (
        f"{_subject(comparison)} Each repeat takes the weight with {comparison.rule_text} on its own "
        "validation rows, or else the one that comes nearest, and never a collapsed one. "
        f"{name} = {gaps.formula(comparison.criterion, len(task.classes))}."
    )
    return Table(columns, rows, caption + _gaps_in_the_table(comparison, picks))


def overall_table(comparison: Comparison) -> Table:
    """The papers' table without the groups' rates."""
    table = papers_table(comparison)
    return replace(table, rows=[row for row in table.rows if row.measures != _RATES])


def probes_table(comparison: Comparison) -> Table | None:
    """None where no sweep has been probed."""
    probed = list(_with_part(comparison, "leakage"))
    if not probed:
        return None
    first = probed[0][1].sort_values("repeat")

    def cells(measure: str) -> list[np.ndarray | None]:
        plain = [
            first.loc[first["source"] == source, measure].to_numpy(float) for source in ("features", "label")
        ]
        found = [*plain, *(pick.at(_on_z(part, pick, measure)) for pick, part in probed)]
        return [None if np.isnan(values).all() else values[None] for values in found]

    group, label = "Guessing the group: lower hides it better", "Guessing the label: higher keeps more of it"
    rows = [
        Row(group, "AUC", ("auc",), cells("auc"), headline=True),
        Row(group, "Balanced accuracy", ("balanced accuracy",), cells("balanced_accuracy"), words.percent),
        Row(label, "Accuracy", ("accuracy",), cells("label_accuracy"), words.percent, headline=True),
    ]
    caption = (
        f"{_subject(comparison)} Fresh probes read the z of each repeat's chosen weight. An AUC of 0.5 is a "
        "coin toss, and a z that predicts the label well can hardly leak less than the label alone."
    )
    return Table(
        [RAW, Column("Label alone"), *(model_column(pick.model) for pick, _ in probed)], rows, caption
    )


def downstream_table(comparison: Comparison, protocol: Protocol = "downstream") -> Table | None:
    """None where no sweep has that part. The folds belong to the first repeat, so they take its weight."""
    found = [
        (pick, stored.downstream_counts(part, comparison.task, len(pick.model.weights)))
        for pick, part in _with_part(comparison, protocol)
    ]
    if not found:
        return None
    rows = []
    for learner, first in found[0][1].items():
        counts, section = [first.features], stored.TITLES[learner]
        for pick, learners in found:
            z = learners[learner].z
            points = np.repeat(pick.points[0], len(z)) if protocol == "folds" else pick.points
            counts.append(z[np.arange(len(z)), points] * (points != NO_CHOICE)[:, None, None, None])
        scores = [comparison.score(table)[None] for table in counts]
        rows.append(Row(section, comparison.score_title, ("score",), scores, words.percent))
        for criterion in dict.fromkeys([comparison.criterion, "demographic-parity"]):
            cells = [gaps.gap(table, criterion, comparison.task.positive)[None] for table in counts]
            rows.append(Row(section, gaps.SHORT_NAMES[criterion], ("gap",), cells))
    runs = "five folds of the first repeat's training rows" if protocol == "folds" else None
    caption = f"{_subject(comparison, runs)} Each classifier learns from z with no fairness term of its own."
    if protocol == "folds":
        caption += " The encoder is trained again inside each fold."
    return Table([RAW, *(model_column(pick.model) for pick, _ in found)], rows, caption)


def model_column(model: Model) -> Column:
    if model.key == "baseline":
        return Column("Baseline", model.caveats, model.title)
    if model.sweep is None:
        return Column(model.title, model.caveats)
    aim = gaps.SHORT_NAMES[model.sweep.spec.setup.criterion]
    return Column(model.title, model.caveats, f"aims at {aim}", model.key)


def _subject(comparison: Comparison, runs: str | None = None) -> str:
    return f"{comparison.subject}: {comparison.runs(runs)}."


def choice_rows(section: str, comparison: Comparison, picks: Sequence[Pick]) -> list[Row]:
    weights = [*map(_weights, picks)]
    rows = [Row(section, "λ, lowest to highest", ("lowest", "highest"), weights, "{:g}".format, RANGE)]
    if comparison.rule.kind == "give-up":
        rows.append(repeats_row(section, "Meets the rule", [pick.met for pick in picks]))
    return rows


def repeats_row(section: str, title: str, holds: Sequence[np.ndarray]) -> Row:
    """In how many repeats something holds, for each column."""
    cells = [np.array([[each.sum()]], float) for each in holds]
    return Row(section, title, ("repeats",), cells, f"{{:.0f}} of {len(holds[0])}".format)


def headline_rows(section: str, comparison: Comparison, picks: Sequence[Pick]) -> list[Row]:
    scores, name = [pick.score[None] for pick in picks], comparison.gap_name
    thresholds = [np.array([[mean(comparison.estimate_gap(pick).threshold)]]) for pick in picks]
    rows = [
        Row(section, comparison.score_title, ("score",), scores, words.percent, headline=True),
        Row(section, name, ("gap",), [pick.gap[None] for pick in picks], headline=True),
        Row(section, f"{name} by chance, up to", ("chance",), thresholds),
    ]
    if comparison.rule.kind == "gap-limit":
        rows.append(repeats_row(section, "Test set confirms the limit", [pick.met for pick in picks]))
    return rows


def _other_gaps(comparison: Comparison, picks: Sequence[Pick]) -> Iterator[Row]:
    task = comparison.task
    if task.small_cells.any():
        large = ~task.small_cells
        cells = [gaps.gap(p.counts, comparison.criterion, task.positive, large)[None] for p in picks]
        yield Row(OVERALL, f"{comparison.gap_name} without small cells", ("gap",), cells)
    for criterion in gaps.CRITERIA[:2]:
        if criterion != comparison.criterion:
            cells = [gaps.gap(pick.counts, criterion, task.positive)[None] for pick in picks]
            yield Row(OVERALL, gaps.SHORT_NAMES[criterion], ("gap",), cells)


def _gaps_in_the_table(comparison: Comparison, picks: Sequence[Pick]) -> str:
    notes = [
        f" {pick.model.title} had no usable weight in {counted(missing, 'repeat')}, left out of its means."
        for pick in picks
        if (missing := int((pick.points == NO_CHOICE).sum()))
    ]
    notes += [
        f" {pick.model.title} collapsed in {counted(fallen, 'repeat')}, so its gaps say little."
        for pick in picks
        if (fallen := int(comparison.collapsed_at(pick).sum()))
    ]
    if gaps.undefined_cells(picks[0].counts, comparison.criterion, comparison.task.positive).any():
        notes.append(" Some splits have no test row of some group and label, so their gaps are incomplete.")
    return "".join(notes)


def _weights(pick: Pick) -> np.ndarray | None:
    weights = pick.weights
    return None if np.isnan(weights).all() else np.array([[np.nanmin(weights)], [np.nanmax(weights)]])


def _with_part(comparison: Comparison, name: str) -> Iterator[tuple[Pick, pd.DataFrame]]:
    for sweep, pick in zip(comparison.sweeps, comparison.picks, strict=True):
        if (part := sweep.part(name)) is not None:
            yield pick, part


def _on_z(probes: pd.DataFrame, pick: Pick, measure: str) -> np.ndarray:
    exported = probes[(probes["source"] == "z") & (probes["level"] == probes["level"].max())]
    values = np.full(pick.model.test.shape[:2], np.nan)
    values[exported["repeat"], exported["point"]] = exported[measure]
    return values
