"""Which class is positive and which is favourable, the same way on a page, in a command and in Python."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from fairviz.data.coding import Labels
from fairviz.data.values import code_values, is_number, listed, loose_name, says
from fairviz.errors import FairvizError

# These keywords suggest columns and a positive class, or prompt a question. They never decide which class
# is favourable: "no_default" and "passed_fraud_check" contain them too.
HELPS = "approved approve accepted admitted admit hired granted passed pass promoted selected repaid good"
HARMS = (
    "default defaulted denied rejected declined fraud fraudulent arrest arrested rearrested recid recidivism "
    "reoffended failed fail dropout churn churned fired bad late delinquent"
)
UNKNOWN_FAVOURABLE_WARNING = (
    "The favourable outcome is not stated, so nothing says which group is better or worse off. "
    "State which class a person would want with `favourable`."
)
# Only these whole names, of a class or of a yes/no label, imply whether an outcome is favourable.
_IS_FAVOURABLE = dict.fromkeys(["approved", "hired", "promoted", "repaid"], True) | dict.fromkeys(
    ["denied", "rejected", "defaulted", "fraud", "arrested", "rearrested", "reoffended"], False
)
_YES_NO_PAIRS = ("yes", "no"), ("y", "n"), ("true", "false"), ("t", "f"), ("1", "0"), ("1", "-1")
_YES = "yes y true t 1 ja oui si sí positive pos"
_NOT = "no not non un"


def suggest_positive(label: pd.Series) -> str:
    """The class that says yes or names the event. Otherwise the one that sorts last."""
    names = code_values(label).names
    if not names:
        raise FairvizError(f'"{label.name}" has only blanks, so it cannot be the label.')
    return _telling(label, names) or names[-1]


def _telling(label: pd.Series, names: tuple[str, ...]) -> str | None:
    """The class for which more speaks than the alphabet."""
    if is_number(label) or (isinstance(label.dtype, pd.CategoricalDtype) and label.dtype.ordered):
        return names[-1]
    plain = [name for name in reversed(names) if not says(name, _NOT)]
    # "1 year" and "T-shirt" say no yes.
    found = [name for name in plain if says(name, _YES) and name.isalnum()]
    found += [name for words in (HELPS, HARMS) for name in plain if says(name, words)]
    return next(iter(found), None)


def find_yes_index(class_names: Sequence[str]) -> int | None:
    """Return the index of "yes", "true" or "1" in a yes/no pair, and None for any other classes."""
    names = [loose_name(name) for name in class_names]
    return next((names.index(pair[0]) for pair in _YES_NO_PAIRS if sorted(pair) == sorted(names)), None)


def is_favourable_name(name: object) -> bool | None:
    """Whether the whole `name` denotes a favourable outcome. None unless it is unmistakable."""
    return _IS_FAVOURABLE.get(loose_name(str(name)))


def infer_favourable_index(label_name: object, class_names: Sequence[str]) -> int | None:
    """Return the favourable class if an unmistakable whole name implies it, and otherwise None."""
    implied = [is_favourable_name(name) for name in class_names]
    if (yes_index := find_yes_index(class_names)) is not None:
        implied[yes_index] = is_favourable_name(label_name)
    if implied.count(True) == 1:
        return implied.index(True)
    return implied.index(None) if len(implied) == 2 and set(implied) == {False, None} else None


def get_favourable_index(class_count: int, positive: int, harms: bool) -> int:
    """The positive class, or the class at the other end if that one harms."""
    return (0 if positive else class_count - 1) if harms else positive


def settle_outcomes(
    label: pd.Series, labels: Labels, positive: Any, favourable: Any, harms: bool | None
) -> tuple[int, int | None, list[str]]:
    """Return the indexes of the positive and the favourable class, and a note for each inference.

    The favourable one is None unless `favourable`, `harms` or an unmistakable name determines it.
    """
    names, notes = labels.names, []
    if positive is None:
        positive = _telling(label, names)
        if positive is None and isinstance(labels.values[-1], str):
            if harms is not None and favourable is None:
                raise FairvizError(
                    f"Which class helps or harms is ambiguous. Set `positive` to one of {listed(names)}."
                )
            notes.append(f'"{names[-1]}" is the positive class only because it sorts last.')
        elif positive not in (None, names[-1]):
            notes.append(f'"{positive}" is taken as the positive class, going by its name.')
    positive_index = len(names) - 1 if positive is None else labels.position(positive, "positive")
    if favourable is not None:
        return positive_index, labels.position(favourable, "favourable"), notes
    if harms is not None:
        return positive_index, get_favourable_index(len(names), positive_index, harms), notes
    favourable_index = infer_favourable_index(label.name, names)
    if favourable_index is not None and favourable_index != positive_index:
        notes.append(f'Going by the names, "{names[favourable_index]}" is the favourable outcome.')
    return positive_index, favourable_index, notes
