"""Reading a Pareto front, and levelling down."""

from fairviz.metrics import rates
from fairviz.metrics.front import levelled_down
from fairviz.metrics.gaps import Criterion
from fairviz.sweeps.store import Store
from fairviz.views import words
from fairviz.views.lessons.lesson import Answer, Experiment, Lesson, Question, claim
from fairviz.views.lessons.swept import SLIDER, Swept

_ODDS: Criterion = "equalized-odds"


def build(store: Store) -> Lesson:
    fsns = Swept(store, "fsns")
    readings, last, task = fsns.readings, fsns.last, fsns.sweep.task
    accuracy, gap, found = readings.score, readings.gaps[_ODDS], rates.tpr(readings.counts, 1)
    losers = levelled_down(
        readings.counts[0], readings.counts[last], _ODDS, task.positive, task.tracked_class
    )
    claim(gap.value[0] > max(gap.chance[0], 2 * gap.value[last]), "FSNS closes most of a real gap")
    claim(accuracy.direction(last) < 0, "FSNS pays for that in accuracy")
    claim(losers == [0, 1] and (found.high[last] < found.low[0]).all(), "FSNS levels both groups down")
    women, men = (
        f"from {words.percent(before)} to {words.percent(after)}"
        for before, after in found.value[[0, last]].T
    )
    experiment = Experiment(
        setting="Each point is a model of income, trained at its own [fairness weight](weight). Right is "
        "more accurate, and up is a smaller [equalized odds](equalized-odds) gap. The line is the [Pareto "
        "front](front). A hollow point was beaten by another, as judged on [separate "
        "rows](validation-rows).",
        prediction=Question(
            "A yes from this model gets you a loan. As the gap closes, what happens to women who do earn "
            "over 50K?",
            [
                Answer("More of them get a yes"),
                Answer("Nothing: only men lose"),
                Answer("Fewer of them get a yes", right=True),
            ],
        ),
        instruction="Drag the weight to the far right, and watch the TPR column of the table.",
        slider=SLIDER,
        stops=fsns.stops(
            lambda point: (
                f"The gap is {words.gap_points(gap.value[point])}. Of those who earn over 50K, "
                f"{words.percent(found.value[point, 0])} of women and "
                f"{words.percent(found.value[point, 1])} of men get a yes."
            )
        ),
        goal=last,
        panels=fsns.front(_ODDS),
        outcome=f"The gap goes from {words.gap_points(gap.value[0])} to {words.gap_points(gap.value[last])}, "
        f"which looks like success on the plot. But the [true positive rate](tpr) falls {women} for women "
        f"and {men} for men. Neither group gained. That is [levelling down](levelling-down), and only the "
        "table shows it.",
        groups=fsns.groups,
        source=fsns.source,
    )
    question = Question(
        "Which point of a front should you choose?",
        [
            Answer(
                "The one with the smallest gap",
                "A model that says no to everyone has no gap at all, and helps nobody.",
            ),
            Answer(
                "Any: they are all equally good",
                "On the rows that chose them none beats another on both axes, but they treat people very "
                f"differently. Here accuracy goes from {words.percent(accuracy.value[0])} to "
                f"{words.percent(accuracy.value[last])} along the slider.",
            ),
            Answer(
                "The plot cannot say: look at who gains and who loses",
                "A front only rules out the models that are worse on both counts. Choosing among the rest "
                "is a judgement about people, so read each group's rates first.",
                right=True,
            ),
        ],
    )
    return Lesson([experiment], "A smaller gap is not always good news. Ask which group moved.", question)
