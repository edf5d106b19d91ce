"""Every term, defined once. The lessons, the Learn page's glossary and the tooltips all read it here."""

from typing import NamedTuple

from fairviz.data.info import SMALL_CELL
from fairviz.metrics.chance import PERCENTILE
from fairviz.metrics.front import COLLAPSED_SHARE


class Term(NamedTuple):
    name: str
    meaning: str


# Plain text that is also harmless as Markdown, since Streamlit's tooltips read it as that.
TERMS = {
    "accuracy": Term("Accuracy", "The share of decisions that agree with the label."),
    "adversary": Term(
        "Adversary",
        "A helper network that tries to guess the group during training, while the model learns to foil it.",
    ),
    "attacker": Term(
        "Attacker",
        "A fresh model that is trained afterwards to guess each person's group, and tested on other people.",
    ),
    "auc": Term(
        "AUC",
        "How often a score ranks two people of different kinds in the right order. "
        "0.5 is a coin toss and 1 is certainty.",
    ),
    "balanced-accuracy": Term(
        "Balanced accuracy",
        "The accuracy within each class, averaged, so that a rare class counts as much as a common one.",
    ),
    "base-rate": Term("Base rate", "The share of a group whose label is the positive class."),
    "baseline": Term("Baseline", "The model with no fairness term, against which changes are measured."),
    "calibration": Term(
        "Calibration",
        "Asks that a score mean the same in every group. For a yes-or-no decision, a yes must be right "
        "equally often in each, which is also called predictive parity.",
    ),
    "chance-band": Term(
        "Chance band",
        f"The gaps that are not statistically significant: by a permutation test, a perfectly fair model "
        f"stays within it {PERCENTILE} times in 100 on these rows. "
        "A gap inside it is no evidence of unfairness.",
    ),
    "collapsed": Term(
        "Collapsed",
        f"The model gives one answer to over {COLLAPSED_SHARE:.0%} of people, so its small gap means "
        "nothing.",
    ),
    "criterion": Term("Criterion", "What a method is trained to make equal between groups."),
    "cut-off": Term(
        "Cut-off",
        "The score at which the decision changes, also called a threshold. A score equal to it is positive.",
    ),
    "decision-rule": Term("Decision rule", "How scores become decisions."),
    "demographic-parity": Term(
        "Demographic parity",
        "Asks that every group be predicted positive equally often, whatever its labels.",
    ),
    "diverged": Term("Diverged", "Training broke down at this weight, so there is no model."),
    "equal-opportunity": Term(
        "Equal opportunity", "Asks that people whose label is positive be found equally often in every group."
    ),
    "equalized-odds": Term(
        "Equalized odds",
        "Asks that every group have the same true positive rate and the same false positive rate.",
    ),
    "favourable": Term(
        "Favourable outcome",
        "The decision that a person would want. A loan or a job helps. An arrest or a denial harms.",
    ),
    "fpr": Term(
        "False positive rate (FPR)",
        "Of the people whose label is not positive, the share that the model predicts positive all the same.",
    ),
    "front": Term(
        "Pareto front",
        "The models that no other beats on accuracy or on the gap without losing on the other.",
    ),
    "gap": Term("Gap", "How far apart the two most different groups are. 0 means that they are alike."),
    "impact-ratio": Term(
        "Impact ratio", "A group's share of favourable decisions over the highest share of a large group."
    ),
    "intersection": Term(
        "Intersectional group", "A group that is defined by several attributes at once, such as sex and race."
    ),
    "interval": Term(
        "95% interval", "The values that fit the rows measured. The fewer the rows, the wider it is."
    ),
    "label": Term("Label", "The recorded outcome that a model learns to predict, and is marked against."),
    "leakage": Term(
        "Leakage", "How well a fresh attacker guesses the group from the representation z, on test rows."
    ),
    "levelling-down": Term(
        "Levelling down", "Closing a gap by making some group worse off and no group better off."
    ),
    "points": Term("Points", "Percentage points: from 20% to 25% is 5 points."),
    "poisoning": Term("Poisoning", "Flipping some training labels on purpose, to see what wrong labels do."),
    "positive": Term(
        "Positive class", "The outcome that the model looks for. True and false positive rates refer to it."
    ),
    "proxy": Term("Proxy", "A column that gives a person's group away without naming it."),
    "recommended": Term(
        "Recommended weight",
        "The knee of the front on validation rows: past it, more fairness costs much more accuracy.",
    ),
    "repeat": Term("Repeat", "One split into training, validation and test rows, with its own training run."),
    "representation": Term(
        "Representation (z)", "The few numbers into which a model condenses a person's row before it decides."
    ),
    "selection-rate": Term("Selection rate", "The share of a group that the model predicts positive."),
    "sensitive": Term(
        "Sensitive attribute", "A column, such as sex or race, whose groups should be treated fairly."
    ),
    "small-cell": Term(
        "Small cell", f"Fewer than {SMALL_CELL} people with one group and one label. Its rates are noisy."
    ),
    "sweep": Term("Sweep", "One method trained on one task at many fairness weights."),
    "t-sne": Term(
        "t-SNE",
        "A flat picture of many-numbered points that keeps near neighbours together. "
        "Its axes, sizes and distances mean nothing.",
    ),
    "test-rows": Term("Test rows", "Rows that are kept out of training and choosing, and only measured on."),
    "tpr": Term(
        "True positive rate (TPR)",
        "Of the people whose label is positive, the share that the model predicts positive.",
    ),
    "validation-rows": Term("Validation rows", "Rows that are kept out of training and used for choosing."),
    "weight": Term(
        "Fairness weight (λ)", "How much training cares about fairness beside accuracy. At 0 it does not."
    ),
    "worst-pair": Term("Worst pair", "The two groups that are furthest apart. They set the gap."),
}


def tip(key: str, more: str = "") -> str:
    """A tooltip: the term's meaning, then whatever is particular to the place."""
    return f"{TERMS[key].meaning} {more}".strip()
