"""The views' scripts as Streamlit components."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st
from plotly.io.json import to_json_plotly

from fairviz.ui.server.plotly_file import PLOTLY_URL
from fairviz.views import assets
from fairviz.views.theme import PLOTLY_CONFIG

_STATIC = Path(__file__).parent / "static"


def show_component(
    name: str, data: dict[str, Any], key: str, *folders: Path, **listeners: Callable[[], None]
) -> Any:
    """Mounts static/`name`.js with the views' shared scripts and those in `folders`.

    `data` may hold more of itself as ready-made text under "json", which saves encoding it on every run.
    """
    return _component(name, folders)(data=data | {"plotlyUrl": PLOTLY_URL}, key=key, **listeners)


def show_figure(
    figure: dict[str, Any], description: str, key: str, image_layout: dict[str, Any] | None = None
) -> None:
    """st.plotly_chart would make the browser load a second copy of Plotly.

    `image_layout` replaces fields of the layout in the downloaded PNG, whose file name is `key`.
    """
    content = to_json_plotly({"figure": figure, "imageLayout": image_layout, "filename": key})
    data = {"json": content, "description": description, "config": PLOTLY_CONFIG}
    show_component("figure", data, key)


@st.cache_resource(show_spinner=False)
def _component(name: str, folders: tuple[Path, ...]) -> Any:
    own = "".join((_STATIC / f"{part}.js").read_text(encoding="utf-8") for part in ("address", name, "host"))
    script, style = assets.script(*folders) + own, assets.style(*folders)
    # Plotly's legend and toolbar do not work inside a shadow root.
    return st.components.v2.component(name, js=script, css=style, isolate_styles=False)
