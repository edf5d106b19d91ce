"""What made a study's results: the fields that every exported table, document and image carries."""

import textwrap
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

from fairviz.metrics.gaps import TITLES
from fairviz.views.compare.comparison import Comparison
from fairviz.views.provenance import decision_rule
from fairviz.views.theme import Palette, plotly_text

Provenance = Mapping[str, str]

IMAGE_WIDTH = 1350
_LINE_LENGTH, _LINE_HEIGHT, _FOOTER_PADDING = 170, 16, 24


def get_provenance(comparisons: Sequence[Comparison]) -> dict[str, str]:
    """`comparisons` differ only in their label noise."""
    first = comparisons[0]
    sweeps = [sweep for comparison in comparisons for sweep in comparison.sweeps]
    return {
        "task": f"{first.subject}, predicting {first.task.label} for {first.task.rows:,} rows",
        "decision rule": decision_rule(first.task),
        "gap": TITLES[first.criterion].lower(),
        "selection rule": first.rule_text,
        "preset": ", ".join(dict.fromkeys(sweep.spec.setup.preset for sweep in sweeps)),
        "repeats": str(first.repeats),
        "seed": str(first.seed),
        "sweeps": " ".join(sweep.id for sweep in sweeps),
        "version": f"fairviz {version('fairviz')}",
    }


def format_provenance(provenance: Provenance) -> str:
    return " ".join(f"{name[0].upper()}{name[1:]}: {value}." for name, value in provenance.items())


def build_image_layout(
    figure: Mapping[str, Any], title: str, provenance: Provenance, palette: Palette
) -> dict[str, Any]:
    """The layout fields that change when `figure` is saved as an image: a footer, and the room for it."""
    lines = textwrap.wrap(format_provenance(provenance), _LINE_LENGTH, break_on_hyphens=False)
    layout, height = figure["layout"], _FOOTER_PADDING + _LINE_HEIGHT * (len(lines) + 1)
    footer = {
        "text": "<br>".join([f"<b>{plotly_text(title)}</b>", *map(plotly_text, lines)]),
        "font": {"size": 12, "color": palette.muted},
        **{"xref": "paper", "x": 0, "xanchor": "left", "align": "left", "showarrow": False},
        **{"yref": "paper", "y": 0, "yanchor": "top", "yshift": -layout["margin"]["b"] - _FOOTER_PADDING / 2},
    }
    return {
        "width": IMAGE_WIDTH,
        "height": layout["height"] + height,
        "margin": layout["margin"] | {"b": layout["margin"]["b"] + height},
        "annotations": [*layout.get("annotations", ()), footer],
    }
