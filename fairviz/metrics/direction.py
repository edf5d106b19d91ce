"""The direction of an audited model's output: whether a 1, or a high score, predicts the positive class.

"approved" and "defaulted" are both coded 0 and 1. Reading one as the other leaves every gap unchanged, but
reverses which group is worse off.
"""

from typing import TYPE_CHECKING, Literal

import numpy as np

from fairviz.data.outcomes import HARMS, HELPS, find_yes_index, is_favourable_name
from fairviz.data.outputs import is_output_name
from fairviz.data.values import says, value_name

if TYPE_CHECKING:
    from fairviz.metrics.decided import Decided

Direction = Literal["confirmed", "unclear", "reversed"]

# In standard errors. An output that is independent of the label passes the second in 1 of 30,000 samples.
SIGNIFICANT_Z = 2.0
CONCLUSIVE_Z = 4.0


def assess_direction(rows: "Decided") -> Direction:
    """Assess the decisions as the label's own values or, without decisions, high scores as positive."""
    has_decisions = "y_pred" in rows.inputs
    if has_decisions and not _has_coded_classes(rows):
        return "confirmed"
    output = rows.decisions == rows.positive if has_decisions else rows.scores
    assert output is not None
    z = compute_association_z(rows, rows.y == rows.positive, output)
    if abs(z) >= CONCLUSIVE_Z:
        return "confirmed" if z > 0 else "reversed"
    name = rows.inputs["y_pred" if has_decisions else "y_score"].columns[0]
    # The class that a yes, or a high score, is read as.
    yes_index = find_yes_index(rows.labels.names) if has_decisions else rows.positive
    names_agree = False
    if isinstance(name, str) and yes_index is not None and rows.favourable is not None:
        yes_is_favourable = yes_index == rows.favourable
        if is_favourable_name(name) == (not yes_is_favourable):
            return "reversed"
        if says(name, HARMS if yes_is_favourable else HELPS):
            return "unclear"
        names_agree = is_favourable_name(name) == yes_is_favourable
    # An array, or a column such as "prediction", claims to predict the label. Any other must show it.
    predicts_label = names_agree or not isinstance(name, str) or is_output_name(name)
    return "confirmed" if z > (-SIGNIFICANT_Z if predicts_label else SIGNIFICANT_Z) else "unclear"


def _has_coded_classes(rows: "Decided") -> bool:
    """Whether the two classes are yes/no or numbers, which a column of the opposite meaning shares."""
    names = rows.labels.names
    are_numbers = all(value_name(name).lstrip("-").isdecimal() for name in names)
    return len(names) == 2 and (are_numbers or find_yes_index(names) is not None)


def compute_association_z(rows: "Decided", is_positive: np.ndarray, output: np.ndarray) -> float:
    """Return the covariance of the label with the rank of `output`, in cluster-robust standard errors.

    It is pooled within groups, where a model that favours one group cannot reverse its sign.
    """
    weights = np.ones(len(output)) if rows.weights is None else rows.weights
    ranks = np.unique(output, return_inverse=True)[1]
    centred_label, centred_ranks = (
        values - (np.bincount(rows.a, weights * values) / np.bincount(rows.a, weights))[rows.a]
        for values in (is_positive, ranks)
    )
    # Rounded, so that an output which is constant within groups has no variance.
    products = (centred_label * centred_ranks).round(9)
    if rows.people is None:
        variance = weights @ products**2
    else:
        variance = np.square(np.bincount(rows.people, weights * products)).sum()
    return float(weights @ products / np.sqrt(variance)) if variance else 0.0


def describe_direction_problem(rows: "Decided", direction: Direction) -> str:
    """Return the message for a `direction` that is not confirmed, naming the parameter that settles it."""
    has_decisions = "y_pred" in rows.inputs
    name = rows.inputs["y_pred" if has_decisions else "y_score"].columns[0]
    source = f' in "{name}"' if isinstance(name, str) else ""
    positive = f'"{rows.class_titles[rows.positive]}"'
    if has_decisions:
        verb = "seem to" if direction == "reversed" else "may"
        return (
            f"The decisions{source} {verb} mean the opposite of the label, as an approval does of a default. "
            f"Set `positive_decision` to the decision that predicts {positive}."
        )
    problem = (
        "Low scores{} seem to predict" if direction == "reversed" else "Low or high scores{} may predict"
    )
    return f"{problem.format(source)} {positive}. State the direction with `low_is_positive`."
