"""The audit's views as a Streamlit component."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from fairviz.errors import FairvizError
from fairviz.metrics.cutoffs import number
from fairviz.metrics.decided import Decided
from fairviz.ui.address import read_parameter, write_parameter
from fairviz.ui.components import show_component
from fairviz.ui.table_picker import remembered
from fairviz.views.audit import STATIC
from fairviz.views.audit.sheet import Sheet

_LAST_CHOSEN = "audit-last-chosen"


def show_view(data: dict[str, Any], key: str) -> None:
    """`key` must change with everything that the view was built from."""
    show_component("audit", data, key, STATIC, on_chosen_change=lambda: None)


def show_sheet(sheet: Sheet, key: str, search_by: Sequence[str]) -> Decided:
    """Returns the rows as they are decided at the sliders' position."""
    # The component's own state is lost on a change of page.
    last_key, last_chosen = st.session_state.get(_LAST_CHOSEN, (None, {}))
    chosen = st.session_state.get(key, {}).get("chosen") or (last_chosen if last_key == key else {})
    chosen = read_parameter("threshold", lambda texts: _parse_thresholds(sheet, texts), chosen)
    st.session_state[_LAST_CHOSEN] = key, chosen
    position = sheet.position(chosen.get("position"))
    by_group = bool(chosen.get("byGroup")) or len(set(position)) > 1
    steps = position if by_group else position[:1]
    is_default = not len(sheet.steps) or (position == sheet.stated and not by_group)
    write_parameter("threshold", [] if is_default else [number(sheet.steps[step]) for step in steps])
    asked = position, by_group, search_by
    data = remembered("audit-data", (key, asked), lambda: sheet.data(*asked))
    with st.container(key="audit"):
        show_view(data, key)
    return sheet.decided(position)


def _parse_thresholds(sheet: Sheet, texts: list[str]) -> dict[str, Any]:
    """One slider step for everyone, or one for each group."""
    if len(texts) not in (1, sheet.groups):
        raise FairvizError(f"it needs one value, or one for each of the {sheet.groups} groups.")
    steps = [sheet.steps.tolist().index(float(text)) for text in texts]
    return {"position": steps * (sheet.groups // len(steps)), "byGroup": len(steps) > 1}
