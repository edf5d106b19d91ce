"""The explorer as a Streamlit component."""

import json
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import streamlit as st

from fairviz.sweeps.previews import PreviewedSweep
from fairviz.sweeps.sweep import Sweep
from fairviz.ui.actions import ACTIONS, open_action
from fairviz.ui.components import show_component
from fairviz.views.explorer import explorer_data

SweepIdentity = tuple[Path, datetime, bool]


@st.cache_resource(max_entries=64, show_spinner=False)
def _data(
    _sweep: Sweep, identity: SweepIdentity, parts: list[str], analysing: bool, previews: Sequence[Path]
) -> str:
    """As JSON, which Streamlit would redo each run. Only a user's own sweep has `previews`."""
    data = explorer_data(PreviewedSweep(_sweep.folder, previews) if previews else _sweep, analysing)
    data["parts"] += [path.name for path in previews]  # the script redraws its pictures when these change
    return json.dumps(data, separators=(",", ":"))


def page_data(sweep: Sweep, parts: list[str], analysing: bool, previews: Sequence[Path] = ()) -> str:
    return _data(sweep, _get_identity(sweep), parts, analysing, tuple(previews))


def stored_parts(sweep: Sweep) -> list[str]:
    return sorted(path.stem for path in sweep.folder.glob("*.parquet"))


def stored_state(sweep: Sweep) -> tuple[SweepIdentity, list[str]]:
    """Changes whenever anything that a view reads from the sweep does."""
    return _get_identity(sweep), stored_parts(sweep)


def _get_identity(sweep: Sweep) -> SweepIdentity:
    """Two visitors' sweeps can have one id, and a shared sweep has one directory for host and visitors."""
    return sweep.folder, sweep.manifest.created, sweep.is_redacted


def show_explorer(
    sweep: Sweep, parts: list[str], start: dict[str, Any], analysing: bool, previews: Sequence[Path]
) -> None:
    data = {"json": page_data(sweep, parts, analysing, previews)}
    host = {"name": sweep.name, "start": start, "actions": list(ACTIONS)}
    # A user's own copy of a ready-made sweep has its id, but numbers of its own.
    key = f"explorer-{sweep.id}-{sweep.manifest.created.timestamp()}"
    # Streamlit drops a component's state when its page is left.
    fresh = not any(str(name).startswith(f"explorer-{sweep.id}-") for name in st.session_state)
    with st.container(key="explorer"):
        heard = show_component("explorer", data | host, key, on_action_change=lambda: None)
    open_action(sweep, heard.get("action"), fresh=fresh)
