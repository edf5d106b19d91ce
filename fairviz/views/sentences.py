"""What one point buys and who pays, in plain words. A change is claimed only where its interval shows one."""

import numpy as np

from fairviz.data.info import SMALL_CELL, TaskInfo
from fairviz.metrics.front import NOTABLE_CHANGE, levelled_down, no_better_than_majority
from fairviz.metrics.gaps import Criterion, compared_rows
from fairviz.metrics.rates import selection_rate
from fairviz.metrics.significance import format_p_value, is_significant
from fairviz.views import words
from fairviz.views.readings import Readings

_ROUNDING = 1e-12


def sentence(
    readings: Readings,
    criterion: Criterion,
    point: int,
    rival: bool = False,
    voice: words.Voice = words.EXACT,
) -> str:
    """`rival` is True where `readings` are paired with an existing model and not with the baseline."""
    gap, score = readings.gaps[criterion], readings.score
    weight, name = voice.weight(readings.weights[point]), voice.gap_names[criterion]
    before, now = voice.gap(gap.before[point]), voice.gap(gap.after[point])
    if readings.failed[point]:
        return f"At {weight} training diverged, so there is no model to show. Try a weight beside it."
    if readings.collapsed[point]:
        return (
            f"At {weight} the model has collapsed: it gives nearly everyone the same answer, "
            "so a small gap here is no achievement."
        )
    if np.isnan(gap.value[point]):
        return f"The {name} is undefined: no two groups have the test rows that it compares."
    if point == readings.baseline and not rival:
        opening = "With no fairness term" if readings.weights[point] == 0 else f"At {weight}, the baseline,"
        standing = (
            f"has a balanced accuracy of {words.percent(score.value[point])}"
            if readings.balanced
            else f"gets {1000 * score.value[point]:,.0f} in 1,000 decisions right"
        )
        return f"{opening} the model {standing}, and its {name} is {now}."
    if not (readings.test[0, point] * ~np.eye(len(readings.task.classes), dtype=bool)).any():
        other = "existing model" if rival else "baseline"
        return f"At {weight} every test row gets the {other}'s decision, so the {name} stays at {now}."
    direction = gap.direction(point)
    movement = {
        -1: f"falls from {before} to {now}",
        0: f"goes from {before} to {now} (the change is not statistically significant)",
        1: f"rises from {before} to {now}",
    }[direction]
    if gap.excluded_cells[point].any():
        groups = [readings.task.group_names[g] for g in np.flatnonzero(gap.excluded_cells[point].any(-1))]
        movement += f" without the small cells of {words.listed(groups)}"
    return f"At {weight} the {name} {movement}, {_price(readings, point, bought=direction < 0)}."


def _price(readings: Readings, point: int, bought: bool) -> str:
    change, direction = readings.score.change[point], readings.score.direction(point)
    if readings.balanced:
        amount, signed = f"{abs(100 * change):.1f} points of balanced accuracy", words.points(change)
        unclear = f"balanced accuracy ({signed} points)"
    else:
        count = round(abs(1000 * change))
        amount = f"{count or 'under 1'} right decision{'s' * (count > 1)} in 1,000"
        unclear = f"accuracy ({words.signed(1000 * change, 0)} in 1,000 decisions)"
    if direction == 0:
        return f"with no significant change in {unclear}"
    if direction > 0:
        return f"and the model gains {amount}"
    return f"at a cost of {amount}" if bought else f"and the model loses {amount}"


def evidence(readings: Readings, criterion: Criterion, point: int, rival: bool = False) -> str:
    """What the sentence rests on: the paired interval and the significance of the gap."""
    gap = readings.gaps[criterion]
    if np.isnan(gap.value[point]) or readings.collapsed[point]:
        return ""
    significance = describe_gap_significance(gap.value[point], gap.p_value[point])
    if point == readings.baseline and not rival:
        if gap.recommended == point and len(readings.weights) > 1:
            significance += " On validation rows, no weight closes enough significant gap to repay its cost."
        return significance
    low, high = words.signed(gap.change_low[point]), words.signed(gap.change_high[point])
    return f"Change {words.signed(gap.change[point])} (95% interval {low} to {high}). {significance}"


def describe_gap_significance(
    gap: float, p_value: float, voice: words.Voice = words.EXACT, subject: str | None = None
) -> str:
    """State the significance of the gap itself, as distinct from that of a change in it."""
    negation, detail = ("", voice.significant) if is_significant(p_value) else ("not ", voice.not_significant)
    detail = detail.format(p=format_p_value(p_value))
    subject = subject or f"The gap itself, {voice.gap(gap)},"
    return f"{subject} is {negation}statistically significant{detail}."


def warnings(
    readings: Readings, criterion: Criterion, point: int, rival: np.ndarray | None = None
) -> list[str]:
    """`rival` holds the counts of another model to compare with, in place of the baseline."""
    task, counts, found = readings.task, readings.counts, []
    if readings.failed[point]:
        return []
    if rival is None and readings.collapsed[readings.baseline] and not readings.collapsed[point]:
        found.append("The baseline has collapsed, so changes from it say little.")
    if no_better_than_majority(counts[point]):
        majority = task.classes[counts[point].sum((0, 2)).argmax()]
        found.append(f"No more accurate than always guessing {words.quoted(majority)}.")
    before, after = readings.get_compared_counts(criterion, point)
    for favourable in task.favourable_candidates:
        if losers := levelled_down(before, after, criterion, task.positive, favourable):
            both = np.stack([before, after])
            return [*found, _levelling_down(task, both, criterion, losers, favourable)]
    return found


def _levelling_down(
    task: TaskInfo, both: np.ndarray, criterion: Criterion, losers: list[int], favourable: int
) -> str:
    """`both` stacks the counts before and after.

    Levelling down is judged label by label and overlooks small gains, so the words are narrowed to fit.
    """
    overall, compared = (
        np.diff(selection_rate(rows, favourable).value, axis=0)[0]
        for rows in (both, compared_rows(both, criterion, task.positive)[..., None, :])
    )
    everyone = (overall[losers] < 0).all() and not (overall >= NOTABLE_CHANGE - _ROUNDING).any()
    if everyone:
        among = ""
    elif criterion == "equal-opportunity":
        among = f"among people labelled {words.quoted(task.classes[task.positive])}, "
    else:
        among = "for at least one label, "
    outcome = words.quoted(task.classes[favourable])
    condition = f", if {outcome} is the favourable outcome" * (task.favourable is None)
    opening = f"Levelling down{condition}: {among}{outcome} goes less often to"
    if len(losers) == len(task.groups):
        return f"{opening} every group."
    slight = (compared > 0).any() or (everyone and (overall > 0).any())
    gains = f"gains as much as {1000 * NOTABLE_CHANGE:g} in 1,000" if slight else "gains"
    return f"{opening} {words.listed([task.group_names[group] for group in losers])}, and no group {gains}."


def cell_notes(readings: Readings, criterion: Criterion) -> list[str]:
    """Which cells a gap lacks, and which are too small to trust."""
    task, notes = readings.task, []

    def named(cells: np.ndarray) -> str:
        return words.listed([f"{task.group_names[g]} ({task.classes[c]})" for g, c in np.argwhere(cells)])

    if (undefined := readings.undefined_cells(criterion)).any():
        quantity = "too few" if readings.has_suppressed_cells else "no"
        notes.append(f"The gap is incomplete: {quantity} test rows for {named(undefined)}.")
    if task.small_cells.any():
        notes.append(f"† Small cell, under {SMALL_CELL} rows in the whole table: {named(task.small_cells)}.")
    return notes
