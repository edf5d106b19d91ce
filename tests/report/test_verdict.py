"""The audit, Explore and the report give one verdict."""

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from fairviz.sweeps.alternative import Alternative
from fairviz.sweeps.existing import existing_models
from fairviz.views.report.document import build_report
from tests.report.sweeps import FAIRER, UNFAIR, add_audited, page_of, paired, text_of, written

GROUPS = ("east", "west", "isles")


def render_choices(directory):
    import streamlit as st

    from fairviz.sweeps.sweep import Sweep
    from fairviz.ui.address import open_address
    from fairviz.ui.report import follow_link, pick_choices

    open_address()
    follow_link(Sweep(directory))
    st.session_state["choices"] = pick_choices(Sweep(directory))


@pytest.mark.parametrize("is_audited", [False, True])
def test_a_link_from_a_slider_with_no_recommendation_keeps_todays_model(tmp_path, is_audited):
    sweep = written(tmp_path / "s", [UNFAIR, UNFAIR])
    if is_audited:
        add_audited(sweep, [UNFAIR, UNFAIR])
    app = AppTest.from_function(render_choices, args=(sweep.folder,), default_timeout=120)
    app.query_params.update(weight="0.0", gap="equalized-odds")
    decision = text_of(page_of(sweep, **app.run().session_state["choices"]), "decision")
    assert "Keep today's model" in decision and "chosen by a fixed rule" in decision


@pytest.mark.parametrize("cell_size", [2, 9, 15])
def test_a_tiny_group_changes_neither_verdict(tmp_path, cell_size):
    def add_tiny_group(counts, new_count):
        cells = (cell_size, 1, new_count, 0), (cell_size, cell_size - 1, 0, new_count)
        return np.concatenate([counts, paired(*cells)])

    counts = [add_tiny_group(UNFAIR, 0), add_tiny_group(FAIRER, cell_size // 4)]
    sweep = written(tmp_path / "s", counts, groups=GROUPS)
    add_audited(sweep, counts)
    report = build_report(sweep)
    assert report.proposal.weight == Alternative(sweep, *existing_models(sweep)).weight == 1
    assert report.content["decision"].headline == "Switch to the model at fairness weight 1"
