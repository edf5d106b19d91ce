"""Dropping the sensitive column is not enough: Adult, with ever more columns deleted."""

import numpy as np

from fairviz.analysis.auc import group_auc
from fairviz.analysis.screening import screen_columns
from fairviz.metrics import gaps, rates
from fairviz.sweeps.store import Store
from fairviz.views import words
from fairviz.views.lessons import panels
from fairviz.views.lessons.lesson import Answer, Experiment, Lesson, Question, Stop, claim
from fairviz.views.lessons.sources import SEX, YES_FROM, linear_adult

_MOST_DELETED = 7
_GOAL = 4


def build(_: Store) -> Lesson:
    model = linear_adult()
    task, names = model.task, model.task.info.group_names
    alone = {SEX: 1.0} | {column: auc.value for column, auc in screen_columns(task).group.items()}
    columns, stops = list(alone), range(_MOST_DELETED + 1)
    income, sex = np.stack([model.scores(columns[:deleted]) for deleted in stops], axis=1)
    aucs = [group_auc(np.stack([-guess, guess]), model.a, np.ones(len(guess))) for guess in sex]
    counts = model.counts(income >= YES_FROM)
    gap, accuracy = gaps.gap(counts, "demographic-parity", 1), rates.accuracy(counts)
    relationship = task.features["relationship"]
    spouses = relationship.isin(["Husband", "Wife"]).to_numpy()
    claim(gap[1] > 0.9 * gap[0] and aucs[1].low > 0.85, "deleting the sex column changes next to nothing")
    claim(np.divide(*rates.selection_rate(counts[0], 1).value) < 0.5, "far more men than women get a yes")
    claim(columns[1] == "relationship", "relationship is the strongest proxy")
    claim(aucs[_GOAL].low > 0.6, "the remaining columns still give sex away")
    claim(gap[_GOAL] < gap[0] and accuracy[_GOAL] < accuracy[0], "deleting proxies costs accuracy")

    ranking = [
        [panels.auc_bar(name, alone[name], off=place < deleted) for place, name in enumerate(columns)]
        for deleted in stops
    ]
    pictures = [
        panels.bars(
            "How well each column alone gives sex away",
            "AUC: 0.5 is a coin toss, 1 is certainty.",
            ranking,
            compact=True,
            tall=True,
            veiled=True,
        ),
        panels.bars(
            "Predicted to earn over 50K",
            "",
            panels.rate_bars(rates.selection_rate(counts, 1), names),
            panels.gap_feet(gap),
        ),
        panels.bars(
            "From the columns that are left",
            "",
            [
                [
                    panels.auc_bar("Guessing sex (AUC)", auc.value),
                    panels.bar("Income predicted right", words.percent(right), right),
                ]
                for auc, right in zip(aucs, accuracy, strict=True)
            ],
        ),
    ]
    experiment = Experiment(
        setting="A model reads census records and predicts who earns over 50K. It says so of far more men "
        "than women. The obvious cure is to hide the [sensitive attribute](sensitive) from it.",
        prediction=Question(
            f"The [gap](gap) is {words.gap_points(gap[0])}. We delete the sex column and train again. "
            "What is the gap then?",
            [Answer("Gone"), Answer("About half as large"), Answer("About the same", right=True)],
        ),
        instruction=f"Drag one step to delete sex. Then go on to {_GOAL} columns, the most telling first.",
        slider="Columns deleted",
        stops=[
            Stop(
                str(deleted),
                str(deleted),
                f"{_without(columns[:deleted])}, the gap is {words.gap_points(gap[deleted])}.",
            )
            for deleted in stops
        ],
        goal=_GOAL,
        panels=pictures,
        outcome=f"Without the sex column the gap is {words.gap_points(gap[1])}, and an [attacker](attacker) "
        f"still guesses sex with an [AUC](auc) of {aucs[1].value:.2f}. Other columns are [proxies](proxy): "
        f"“relationship” calls {spouses.mean():.0%} of people a husband or a wife. With {_GOAL} columns gone "
        f"the gap is {words.gap_points(gap[_GOAL])}, but [accuracy](accuracy) falls from "
        f"{words.percent(accuracy[0])} to {words.percent(accuracy[_GOAL])}, and the attacker still scores "
        f"{aucs[_GOAL].value:.2f}.",
        groups=names,
        source=model.source,
    )
    question = Question(
        "A bank says: “We never record sex, so our model cannot treat women differently.” What is wrong?",
        [
            Answer(
                "Nothing: a model cannot use what it never sees",
                f"This model never saw sex, and its gap was {words.gap_points(gap[1])}.",
            ),
            Answer(
                "Other columns stand in for sex, and the bank has no way to check",
                "Proxies carry the information anyway. And to measure a gap you must know each person's "
                "group, so keep the column for checking, even if the model never reads it.",
                right=True,
            ),
            Answer(
                "It only needs to delete the strongest proxy too",
                f"With “{columns[1]}” gone as well, the gap here is {words.gap_points(gap[2])} and the "
                f"attacker scores {aucs[2].value:.2f}. Many weak clues add up.",
            ),
        ],
    )
    claim(gap[2] > gap[0] / 2, "most of the gap outlasts the strongest proxy")
    moral = "Hiding a column does not hide the group. The information is spread over the whole table."
    return Lesson([experiment], moral, question)


def _without(columns: list[str]) -> str:
    return f"Without {words.listed(columns)}" if columns else "With every column"
