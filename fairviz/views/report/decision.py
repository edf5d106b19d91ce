"""The decision and its limits in words, for a reader who knows no statistics."""

from dataclasses import dataclass

import numpy as np

from fairviz.data.values import counted
from fairviz.metrics.design_effects import select_models
from fairviz.metrics.front import NOTABLE_CHANGE, levelled_down, no_better_than_majority
from fairviz.metrics.gaps import Criterion, compared_rows, gap, worst_pair
from fairviz.metrics.intervals import paired_change
from fairviz.metrics.rates import accuracy, selection_rate
from fairviz.metrics.tested_cells import select_tested_cells
from fairviz.sweeps.existing import SEEN_ROWS
from fairviz.sweeps.flat_front import describe_flat_front
from fairviz.views import sentences, words
from fairviz.views.report.figures import Option, per_1000
from fairviz.views.report.proposal import Comparison, Proposal
from fairviz.views.report.shown import CELL_TOO_SMALL, TOO_SMALL
from fairviz.views.training import method_notes
from fairviz.views.words import PLAIN


@dataclass(frozen=True)
class Decision:
    headline: str
    findings: list[str]
    cautions: list[str]
    basis: str


def decision(comparison: Comparison, proposal: Proposal, today: Option, proposed: Option | None) -> Decision:
    sweep, readings, name = comparison.sweep, comparison.readings, PLAIN.gap_names[proposal.gap]
    cautions = []
    if sweep.hidden_groups:
        cautions.append(
            f"Every figure leaves out {counted(sweep.hidden_groups, 'group')} too small to show. "
            "The gap for them may be larger."
        )
    if sweep.task.favourable is None:
        cautions.append(
            "The author did not state which decision is better for a person (the “favourable” option), so "
            "this report cannot say who is better or worse off."
        )
    elif sweep.outcome_assumed:
        better = words.quoted(sweep.task.classes[sweep.task.favourable])
        cautions.append(
            f"Check that {better} is the better decision for a person: gains and losses assume so."
        )
    if sweep.spec.poison:
        cautions.append(f"This is an experiment: training labels were changed ({sweep.spec.poison.title}).")
    if sweep.has_suppressed_cells:
        cells = [
            f"{sweep.task.group_names[group]} recorded as {words.quoted(sweep.task.classes[label])}"
            for group, label in np.argwhere(sweep.suppressed_cells)
        ]
        cautions.append(
            f"Every figure leaves out {words.listed(cells)}: {CELL_TOO_SMALL}. The rest of each group counts."
        )
    if (readings.undefined_cells(proposal.gap) & ~sweep.suppressed_cells).any():
        cautions.append(f"The {name} is incomplete: a group has nobody with one of the outcomes in the test.")
    basis = f"{_todays_model(comparison)} {_chosen(proposal)}"
    if proposal.weight == 0:
        basis += " Weight 0 is a new model that was trained for accuracy alone."
    findings = [
        f"Today's {name} is {today.gaps[proposal.gap].value}. {today.luck}",
        *_worst_off(comparison, proposal.gap),
    ]
    if flat_front := describe_flat_front(sweep):
        cautions.append(flat_front)
    if proposed is None or proposed.point is None:
        if np.isnan(gap(comparison.today, proposal.gap, sweep.task.positive)):
            return Decision("No verdict: too few cases to compare the groups", findings, cautions, basis)
        if not proposal.by_author:
            findings.append("None of the models tried closes enough of that gap to repay what it costs.")
        if comparison.existing is None and readings.collapsed[readings.baseline]:
            cautions.append("Today's model gives nearly everyone the same answer, so its gap says little.")
        return Decision("Keep today's model", findings, cautions, basis)

    point = proposed.point
    findings += [
        sentences.sentence(readings, proposal.gap, point, comparison.rival is not None, PLAIN),
        _who(comparison, proposed),
    ]
    cautions = [
        *proposed.warnings,
        *_worse(comparison, proposal.gap, point),
        *_more_mistakes(comparison, point),
        *cautions,
    ]
    if no_better_than_majority(np.stack([comparison.today, readings.counts[point]])).all():
        cautions.append("Today's model is no more accurate than that guess either.")
    if sweep.spec.setup.reads_group:
        cautions.append("The proposed model must be told each person's group. Check that this is lawful.")
    model = f"the model at fairness {PLAIN.weight(readings.weights[point])}"
    task = sweep.task
    losers = any(
        levelled_down(
            *readings.get_compared_counts(proposal.gap, point), proposal.gap, task.positive, favourable
        )
        for favourable in task.favourable_candidates
    )
    how = "possibly" if task.favourable is None else "mainly"
    headline = {
        -1: f"{model.capitalize()} narrows the gap, but {how} by making people worse off"
        if losers
        else f"Switch to {model}",
        0: f"Consider {model}, but the test does not show that it is fairer",
        1: f"Think again about {model}: it tested less fair than today's",
    }[readings.gaps[proposal.gap].direction(point)]
    return Decision(headline, findings, cautions, basis)


def _worst_off(comparison: Comparison, criterion: Criterion) -> list[str]:
    """Whom today's gap is about, by the rate in which its two groups differ most."""
    task, counts = comparison.sweep.task, comparison.today
    cells = select_tested_cells(counts, counts, criterion, task.positive, comparison.readings.baseline_effect)
    pair = worst_pair(counts, criterion, task.positive, cells)
    if len(task.classes) > 2 or pair[0] < 0:
        return []
    shares = selection_rate(
        compared_rows(counts, criterion, task.positive, cells)[pair, :, None], task.tracked_class
    ).value
    stratum = int(np.nanargmax(np.abs(shares[0] - shares[1])))
    (low, worse), (high, better) = sorted(zip(shares[:, stratum], pair, strict=True))
    if per_1000(low) == per_1000(high):
        return []
    label = task.classes[stratum if criterion == "equalized-odds" else task.positive]
    among = "" if criterion == "demographic-parity" else f" recorded as {words.quoted(label)}"
    action = "gives the better decision to"
    if task.favourable is None:
        action = f"predicts {words.quoted(task.classes[task.positive])} for"
    return [
        f"Of 1,000 people{among}, today's model {action} {per_1000(low)} in the "
        f"{task.group_names[worse]} group and {per_1000(high)} in the {task.group_names[better]} group."
    ]


def _more_mistakes(comparison: Comparison, point: int) -> list[str]:
    """A model can be right more often in all, and yet make far more of the costlier mistake."""
    task, found = comparison.sweep.task, []
    kinds = (
        {task.positive: "Missed cases", 1 - task.positive: "False alarms"} if len(task.classes) == 2 else {}
    )
    for label, kind in kinds.items():
        paired = comparison.readings.test[0, point] * (np.arange(2) == label)[:, None, None]
        effect = select_models(comparison.readings.test_effects.change, point)
        if paired_change(paired, "balanced-accuracy", task.positive, effect)[2] < 0:
            before, after = (per_1000(1 - float(accuracy(paired.sum(axis)))) for axis in (-1, -2))
            found.append(
                f"{kind} rise from {before} to {after} in 1,000 people "
                f"recorded as {words.quoted(task.classes[label])}."
            )
    return found


def _who(comparison: Comparison, proposed: Option) -> str:
    task = comparison.sweep.task
    ranked = sorted(
        zip(task.group_names, proposed.groups, strict=True), key=lambda g: -abs(g[1].gain - g[1].lose)
    )
    sides = []
    for direction, way in (1, "more"), (-1, "less"):
        moved = [
            f"{name} ({group.favoured.change} in 1,000)"
            for name, group in ranked
            if group.favoured.direction == direction
        ]
        if moved:
            sides.append(f"{way} often to {words.listed(moved)}")
    name = words.quoted(task.classes[task.tracked_class])
    outcome = (
        f"The decision {name}" if task.favourable is None else f"The better decision for a person, {name},"
    )
    if not sides:
        return f"{outcome} goes to no group significantly more or less often."
    # Beside sure gains, silence about unsure losses would read as if nobody pays.
    unsure = [
        f"{name} ({group.favoured.change} in 1,000)"
        for name, group in ranked
        if not group.favoured.direction and group.lose - group.gain >= NOTABLE_CHANGE
    ]
    sentence = f"{outcome} goes {', and '.join(sides)}."
    if unsure:
        sentence += (
            f" In the test it also went less often to {words.listed(unsure)}, though not significantly."
        )
    return sentence


def _worse(comparison: Comparison, criterion: Criterion, point: int) -> list[str]:
    return [
        f"The {PLAIN.gap_names[other]} grows, by {PLAIN.gap(measured.change[point])}."
        for other, measured in comparison.readings.gaps.items()
        if other != criterion and measured.direction(point) > 0
    ]


def _todays_model(comparison: Comparison) -> str:
    if existing := comparison.existing:
        return f"Today's model is the existing one, {words.quoted(existing.name)}. {existing.rule}"
    weight = comparison.readings.weights[comparison.readings.baseline]
    trained = "with no regard to fairness" if weight == 0 else f"at the lowest weight, {weight:g}"
    return f"“Today's model” is a stand-in: the same kind of model, trained {trained}."


def _chosen(proposal: Proposal) -> str:
    if proposal.by_author:
        return "The author chose what to propose, and could see these test figures when choosing."
    return "The proposal was chosen by a fixed rule, on other people than those in the test."


def past_cases(comparison: Comparison) -> str:
    """With row weights the counts are of copies, so they do not say how many cases there were."""
    return (
        "weighted past cases"
        if comparison.sweep.task.weighted_by
        else f"{comparison.today.sum():,} past cases"
    )


def limits(comparison: Comparison, proposal: Proposal, proposed: Option | None) -> dict[str, str]:
    """What the numbers cannot say, each under a short heading."""
    sweep, task = comparison.sweep, comparison.sweep.task
    found = {
        "Whether the records are fair": f"A decision counts as right when it agrees with the recorded "
        f"{words.quoted(task.label)}. If those records carry past unfairness, so does every figure here.",
        "Which gap matters": f"This report judges by the {PLAIN.gap_names[proposal.gap]}. The gaps can pull "
        "against each other, and choosing one is a question of values and law.",
        "How anyone else fares": f"Only groups by {words.listed(task.attributes)} were compared. A model can "
        "be even between them and unfair to part of a group, to other groups or to one person.",
        "What will happen in use": f"These figures come from {past_cases(comparison)}. "
        "Other people, places and years can give other results, so measure again in use.",
        "That a model is fair": "A gap that is not statistically significant is no proof of fairness. "
        "It may only mean that too few people were tested.",
    }
    if proposed and proposed.point is not None:
        found["What training again would give"] = _retrained(comparison, proposal.gap, proposed.point)
    if task.design_effects:
        why = (
            "Cases are weighted by " + words.quoted(task.weighted_by)
            if task.weighted_by
            else "Some people have several cases"
        )
        if task.weighted_by and not task.test_cell_sizes:
            why += " and every count includes the copies"
        found["How much one case tells"] = (
            f"{why}, so the test tells less than its size suggests. The ranges allow for that."
        )
    if comparison.existing:
        found["Whether the contest was even"] = SEEN_ROWS
    if sweep.hidden_groups:
        found["How the smallest groups fare"] = (
            f"Groups with {TOO_SMALL} could single someone out. They are in no table, total, gap or picture "
            "here, although the models decide about them too."
        )
    if sweep.spec.setup.sees_clean_labels:
        found["What the method needs"] = " ".join(method_notes(sweep.spec.setup))
    return found


def _retrained(comparison: Comparison, criterion: Criterion, point: int) -> str:
    sweep = comparison.sweep
    values = gap(sweep.counts("test")[:, point], criterion, sweep.task.positive)
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return "The ranges allow for luck in who was tested, but not for luck in training."
    return (
        f"The ranges allow only for luck in who was tested. In {len(values)} separate trainings at this "
        f"weight, the gap ran from {PLAIN.gap(values.min())} to {PLAIN.gap(values.max())}."
    )
