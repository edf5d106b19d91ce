"""One colour and one marker for each method, whichever others are shown with it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from fairviz.methods import METHODS
from fairviz.views.compare.comparison import READS_GROUP, SAW_CLEAN_LABELS
from fairviz.views.theme import Palette

# Plotly's name, and a character that looks like it.
_MARKERS = (
    *(("circle", "●"), ("square", "■"), ("diamond", "◆"), ("triangle-up", "▲"), ("triangle-down", "▼")),
    *(("pentagon", "⬟"), ("triangle-right", "▶\ufe0e"), ("triangle-left", "◀\ufe0e"), ("star", "★")),
    *(("hexagram", "✶"), ("x", "✖\ufe0e"), ("star-diamond", "✦")),
)
# Plotly gives every entry of a legend the width of the longest, so names must stay short there.
_SIGNS = {READS_GROUP: "†", SAW_CLEAN_LABELS: "‡"}


@dataclass(frozen=True)
class Mark:
    colour: str
    symbol: str
    glyph: str


def method_mark(method: str, palette: Palette) -> Mark:
    # The groups' last two are left out: indigo is too near the accent, and grey is for the plain models.
    colours = [palette.accent, *palette.groups[:8], palette.labels[4], palette.labels[2]]
    colours[2], colours[4] = colours[4], colours[2]  # keeps the two blues apart among the first methods
    place = [*METHODS, method].index(method)
    return Mark(colours[place % len(colours)], *_MARKERS[place % len(_MARKERS)])


def signed(title: str, caveats: Iterable[str]) -> str:
    return title + "".join(_SIGNS[caveat] for caveat in caveats)


def signs_key(caveats: Iterable[Iterable[str]]) -> str:
    """What the signs on models with these caveats mean."""
    used = set().union(*caveats)
    return " ".join(f"{sign}{caveat.capitalize()}." for caveat, sign in _SIGNS.items() if caveat in used)


def legend_above(caveats: Iterable[Iterable[str]], palette: Palette) -> dict[str, Any]:
    key = {"text": signs_key(caveats), "side": "top", "font": {"size": 12, "color": palette.caution}}
    corner = {"x": 0, "xref": "container", "y": 1, "yref": "container", "yanchor": "top", "maxheight": 0.5}
    return corner | {"orientation": "h", "traceorder": "normal", "font": {"size": 12}, "title": key}
