"""What a fair representation is: FSNS's two goals, and ASAE's levels."""

from typing import cast

from fairviz.metrics import rates
from fairviz.metrics.front import no_better_than_majority
from fairviz.sweeps.store import Store
from fairviz.views import words
from fairviz.views.lessons import panels
from fairviz.views.lessons.lesson import Answer, Experiment, Lesson, Question, claim
from fairviz.views.lessons.swept import SLIDER, Swept


def build(store: Store) -> Lesson:
    fsns, asae = Swept(store, "fsns", "embedding"), Swept(store, "asae", "embedding", "leakage")
    label = asae.probe("label")
    claim(label.low > 0.5, "the label alone says something about sex")
    claim(not any(swept.sweep.spec.setup.reads_group for swept in (fsns, asae)), "neither model reads sex")
    question = Question(
        "Why not turn the weight up until z says nothing at all about sex?",
        [
            Answer(
                "Training would take too long",
                "Time is not the limit. Every weight that you dragged through trained for equally long.",
            ),
            Answer(
                "Income itself is tied to sex here, so z would have to lose some of that too",
                f"The label alone gives sex away with an AUC of {label.auc:.2f}. A z that told income "
                "perfectly would tell at least that much, so the two goals pull against each other.",
                right=True,
            ),
            Answer(
                "The model needs to read the sex column to decide",
                "Neither model reads it to decide. They use it only in training, to learn what to hide.",
            ),
        ],
    )
    moral = "A fair representation tries to keep what the task needs and to lose what tells the groups apart."
    return Lesson([_two_goals(fsns), _levels(asae)], moral, question)


def _two_goals(fsns: Swept) -> Experiment:
    readings, last = fsns.readings, fsns.last
    accuracy, gap = readings.score, readings.gaps["demographic-parity"]
    by_label = readings.counts[0].sum((0, 2))
    claim(gap.direction(last) < 0, "FSNS narrows the gap")
    claim(accuracy.direction(last) < 0, "FSNS pays for that in accuracy")
    claim(not no_better_than_majority(readings.counts[last]), "FSNS still beats guessing")
    right = [[panels.bar("Right decisions", words.percent(value), value)] for value in accuracy.value]
    chosen = panels.rate_bars(rates.selection_rate(readings.counts, 1), fsns.groups)
    return Experiment(
        setting="Instead of deleting columns, a network can rewrite each person as a few numbers, the "
        "[representation](representation) z. FSNS gives it two goals: keep the two incomes apart, and mix "
        "the sexes so that an [adversary](adversary) is left guessing. Each dot of these [t-SNE](t-sne) "
        "pictures is one person's z.",
        prediction=Question(
            "The [fairness weight](weight) says how much the second goal counts. What happens to the first "
            "as it rises?",
            [
                Answer("Nothing: the goals are separate"),
                Answer("It suffers, but the model still beats guessing", right=True),
                Answer("It is lost altogether"),
            ],
        ),
        instruction="Drag the weight to the far right, and watch both pictures.",
        slider=SLIDER,
        stops=fsns.stops(
            lambda point: (
                f"{words.percent(accuracy.value[point])} of decisions are right, and the gap between "
                f"the sexes is {words.gap_points(gap.value[point])}."
            )
        ),
        goal=last,
        panels=[
            fsns.pictures(1, label="Goal 1: keep incomes apart", group="Goal 2: mix the sexes"),
            panels.bars("", "", right),
            panels.bars("", "Predicted to earn over 50K", chosen, compact=True),
        ],
        outcome=f"At {fsns.strongest} the [demographic parity](demographic-parity) gap has fallen from "
        f"{words.gap_points(gap.value[0])} to {words.gap_points(gap.value[last])}, and accuracy from "
        f"{words.percent(accuracy.value[0])} to {words.percent(accuracy.value[last])}. Giving everyone the "
        f"commoner answer would score {words.percent(by_label.max() / by_label.sum())}. Whether z really "
        "hides sex is a harder question, which a later lesson takes up.",
        groups=fsns.groups,
        source=fsns.source,
    )


def _levels(asae: Swept) -> Experiment:
    levels, last = sorted(asae.scatter["levels"]), asae.last
    claim(len(levels) == 2, "ASAE has two levels")
    widths = cast(list[int], asae.sweep.spec.setup.settings["levels"])
    claim(widths[1] < widths[0], "the second level is the narrower")
    raw = asae.probe("features")
    first, second = ([asae.probe("z", level, point) for point in asae.points] for level in levels)
    claim(first[last].high < raw.low, "the first level hides some of the sex")
    claim(second[last].high < first[last].low, "the second level hides more")
    claim(second[last].high < second[0].low, "the weight adds to what narrowing does")
    claim(second[0].high < raw.low, "narrowing alone hides some")
    claim(second[last].low > 0.5, "something of the sex is left")
    steps = [
        [
            panels.auc_bar("The raw columns", raw.auc),
            panels.auc_bar("→ Level 1", one.auc),
            panels.auc_bar("→ Level 2", two.auc),
        ]
        for one, two in zip(first, second, strict=True)
    ]
    return Experiment(
        setting="ASAE works like a row of sieves. Level 1 condenses the columns, and level 2 condenses "
        "level 1 into fewer numbers still. Each level has its own adversary.",
        prediction=Question(
            "At a high weight, from which level can an [attacker](attacker) guess sex best?",
            [Answer("Level 1", right=True), Answer("Level 2"), Answer("Neither: both hide it completely")],
        ),
        instruction="Drag the weight to the far right, and compare the levels.",
        slider=SLIDER,
        stops=asae.stops(
            lambda point: (
                f"An attacker scores {first[point].auc:.2f} on level 1 and "
                f"{second[point].auc:.2f} on level 2."
            )
        ),
        goal=last,
        panels=[
            *(
                asae.pictures(level, group=f"Level {level}: {widths[level - 1]} numbers a person")
                for level in levels
            ),
            panels.bars(
                "", "Guessing sex (AUC): 0.5 is a coin toss.", steps, compact=True, span=6, veiled=True
            ),
        ],
        outcome=f"The attacker's [AUC](auc) steps down from {raw.auc:.2f} on the raw columns to "
        f"{first[last].auc:.2f} and then {second[last].auc:.2f}. What one level discards, the next "
        "cannot get back. Condensing does part of the work by itself: with no fairness term, level 2 "
        f"scores {second[0].auc:.2f}.",
        groups=asae.groups,
        source=asae.source,
    )
