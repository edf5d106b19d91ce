"""How numbers and names are written, so that every view writes them alike."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from fairviz.metrics.gaps import TITLES, Criterion

UNDEFINED = "undefined"
MOST_LISTED = 3


def weight(value: float) -> str:
    return f"λ = {value:g}"


def people(count: float) -> str:
    """A count, which row weights can make a fraction."""
    return f"{count:,.1f}".removesuffix(".0")


def percent(share: float) -> str:
    return UNDEFINED if math.isnan(share) else f"{share:.1%}"


def decimal(value: float) -> str:
    return UNDEFINED if math.isnan(value) else f"{value:.3f}"


def signed(value: float, digits: int = 3) -> str:
    """With a real minus sign, and no sign on what rounds to zero."""
    size = f"{abs(value):.{digits}f}"
    return size if float(size) == 0 else ("+" if value > 0 else "−") + size


def points(change: float) -> str:
    """A change in a share, in percentage points."""
    return signed(100 * change, 1)


def percent_range(low: float, high: float) -> str:
    return f"{100 * low:.1f}–{high:.1%}"


def decimal_range(low: float, high: float) -> str:
    return f"{low:.3f}–{high:.3f}"


def quoted(name: str) -> str:
    return f"“{name}”"


def listed(names: Sequence[str]) -> str:
    if len(names) > MOST_LISTED + 1:
        names = [*names[:MOST_LISTED], f"{len(names) - MOST_LISTED} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def gap_points(value: float) -> str:
    """A gap between shares, in percentage points."""
    return UNDEFINED if math.isnan(value) else f"{100 * value:.1f} points"


@dataclass(frozen=True)
class Voice:
    """How weights and gaps are called: for analysts, or for a room that has never heard of them."""

    weight: Callable[[float], str]
    gap: Callable[[float], str]
    gap_names: Mapping[Criterion, str]
    # What follows "is statistically significant" and its negation. "{p}" is the p-value.
    significant: str = " ({p})"
    not_significant: str = " ({p})"


EXACT = Voice(weight, decimal, {criterion: f"{title.lower()} gap" for criterion, title in TITLES.items()})
PLAIN = Voice(
    lambda value: f"weight {value:g}",
    gap_points,
    {
        "equalized-odds": "gap in error rates",
        "demographic-parity": "gap in outcomes",
        "equal-opportunity": "gap in missed cases",
    },
    ": a fair model would rarely show it by chance",
    ": a fair model could show it by chance",
)
