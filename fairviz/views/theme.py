"""One look for Streamlit, Plotly and the report, light and dark, safe for colour-blind readers."""

import html
from dataclasses import dataclass
from typing import Any

import numpy as np

FONT = '"Source Sans", "Source Sans 3", system-ui, -apple-system, "Segoe UI", sans-serif'

# Without `showSendToCloud`, Plotly offers a button that uploads the chart.
PLOTLY_CONFIG: dict[str, Any] = {
    "displaylogo": False,
    "showSendToCloud": False,
    "modeBarButtonsToRemove": ["select2d", "lasso2d", "autoScale2d"],
    "toImageButtonOptions": {"format": "png", "scale": 2},
}


@dataclass(frozen=True)
class Palette:
    background: str
    surface: str
    border: str
    grid: str
    text: str
    muted: str
    accent: str
    good: str
    bad: str
    caution: str
    # After Okabe and Ito's and Paul Tol's sets. Beyond ten groups they repeat, with other marker shapes.
    groups: tuple[str, ...]
    # The positive class first.
    labels: tuple[str, ...]
    # From no fairness term to the most: lightness and hue both move one way.
    weights: tuple[str, ...]

    @property
    def roles(self) -> dict[str, str]:
        """The single colours, which style sheets know as --fv-ROLE."""
        return {role: colour for role, colour in vars(self).items() if isinstance(colour, str)}

    def group_colour(self, group: int) -> str:
        return self.groups[group % len(self.groups)]

    def label_colour(self, label: int, positive: int) -> str:
        place = 0 if label == positive else label + (label < positive)
        return self.labels[place % len(self.labels)]

    def weight_colours(self, count: int) -> list[str]:
        """One colour for each of `count` rising weights."""
        stops = np.array([list(bytes.fromhex(colour[1:])) for colour in self.weights])
        places = np.linspace(0, len(stops) - 1, count)
        channels = np.column_stack([np.interp(places, range(len(stops)), stop) for stop in stops.T])
        return ["#" + bytes(colour).hex() for colour in channels.round().astype(int).tolist()]


LIGHT = Palette(
    background="#f6f7fa",
    surface="#ffffff",
    border="#dfe3ea",
    grid="#edeff4",
    text="#1a2030",
    muted="#5d677a",
    accent="#4f46e5",
    good="#00775c",
    bad="#b8400c",
    caution="#8a5a00",
    groups=(
        *("#e08a00", "#0072b2", "#cc79a7", "#009e73", "#d1450b"),
        *("#56b4e9", "#882255", "#999933", "#332288", "#6b7280"),
    ),
    labels=("#6d28d9", "#8fa3b5", "#0f9488", "#c98a12", "#be185d", "#374151"),
    weights=("#d9a514", "#3fa876", "#2586a6", "#4350b8", "#3b1370"),
)
DARK = Palette(
    background="#0f131b",
    surface="#181d29",
    border="#2c3444",
    grid="#232a38",
    text="#e7eaf1",
    muted="#9ba5b8",
    accent="#7c7ff5",
    good="#4cd1a8",
    bad="#ff9a6b",
    caution="#f0c060",
    groups=(
        *("#f2a62b", "#3d9be0", "#e08fbd", "#1fbf91", "#f2683a"),
        *("#9ad7f7", "#b8527f", "#c9c95a", "#8f82e8", "#aab2c0"),
    ),
    labels=("#c4a5ff", "#5f7389", "#2dc7b5", "#e8b04a", "#f472a6", "#d8dde6"),
    weights=("#f5dc5c", "#6fd08c", "#35b0c4", "#5f86ee", "#9a5fe0"),
)
THEMES = {"light": LIGHT, "dark": DARK}


def page_themes(groups: int, classes: int, positive: int) -> dict[str, Any]:
    """What a view's script needs to dress itself and its plots in either theme."""
    themes = {
        name: {
            "roles": palette.roles,
            "group": [palette.group_colour(group) for group in range(groups)],
            "label": [palette.label_colour(label, positive) for label in range(classes)],
        }
        for name, palette in THEMES.items()
    }
    return {"themes": themes, "font": FONT, "plotlyConfig": PLOTLY_CONFIG}


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def plotly_text(text: str) -> str:
    """Users' text for a Plotly title, legend or hover label, which would otherwise render its tags."""
    return html.escape(text, quote=False)


def plotly_layout(palette: Palette) -> dict[str, Any]:
    """The layout that every figure starts from. It is a template, so it reaches the axes of subplots too."""
    axis = {
        "gridcolor": palette.grid,
        "linecolor": palette.border,
        "zeroline": False,
        "automargin": True,
        "tickfont": {"size": 12, "color": palette.muted},
        "title": {"font": {"size": 12, "color": palette.muted}, "standoff": 8},
    }
    layout = {
        "font": {"family": FONT, "size": 13, "color": palette.text},
        "paper_bgcolor": palette.surface,
        "plot_bgcolor": palette.surface,
        "colorway": list(palette.groups),
        "margin": {"l": 12, "r": 12, "t": 12, "b": 12},
        "xaxis": axis,
        "yaxis": axis,
        "hoverlabel": {
            "bgcolor": palette.surface,
            "bordercolor": palette.border,
            "align": "left",
            "font": {"family": FONT, "size": 13, "color": palette.text},
        },
        "modebar": {"bgcolor": palette.surface, "color": palette.muted, "activecolor": palette.accent},
    }
    return {"template": {"layout": layout}}
