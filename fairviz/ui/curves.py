"""Training curves on a page. A Plotly figure, redrawn twice a second, would take a core from the workers."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import streamlit as st

from fairviz.ui.shell import palette
from fairviz.ui.text import plain
from fairviz.views.curves import curve_panels

_STATIC = Path(__file__).parent / "static"
_CSS = (_STATIC / "curves.css").read_text(encoding="utf-8")
_JS = (_STATIC / "curves.js").read_text(encoding="utf-8")
_LEGEND = '<span>Fairness weight λ</span><span class="weights"></span>'
_HTML = f'<div class="curves"><div class="legend">{_LEGEND}</div><div class="panels"></div></div>'


def show_curves(curves: pd.DataFrame, weights: Sequence[float], repeats: int) -> None:
    """`curves` are those of one repeat."""
    layout = curve_panels(curves, weights, palette())
    st.components.v2.component("fairviz_curves", html=_HTML, css=_CSS, js=_JS)(data=layout, key="curves")
    stages = " → ".join(stage["name"] for stage in layout["stages"])
    st.caption(
        f"Repeat {curves['repeat'].iloc[0] + 1} of {repeats}, over {layout['steps']}: {plain(stages)}. "
        "Point at a weight to pick out its lines and read their latest values. "
        "The validation curves use a sample of validation rows, so Explore's test figures will differ."
    )
