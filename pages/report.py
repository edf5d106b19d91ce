"""What do I hand to the people who decide?"""

import streamlit as st

from fairviz.ui import sweep_bar
from fairviz.ui.address import open_address
from fairviz.ui.report import follow_link, pick_choices, pick_words, show_report
from fairviz.ui.services import store
from fairviz.ui.text import errors_shown, plain
from fairviz.views.words import quoted

open_address()
sweeps, unreadable = store().listing()
if not sweeps:
    st.header("No sweeps yet")
    st.write("Train one, and this page writes a report on it for the people who decide.")
    st.page_link("pages/train.py", label="Train a sweep", icon=":material/arrow_forward:")
    st.stop()

wanted = st.query_params.get("sweep")
sweep = next((sweep for sweep in sweeps if sweep.id == wanted), None) or sweep_bar.current_sweep(sweeps)
if wanted not in (None, sweep.id):
    problem = unreadable.get(wanted, f"There is no sweep {quoted(wanted)}. It may have been deleted.")
    st.warning(plain(f"{problem} This is {sweep.name} instead."), icon=":material/link_off:")

form, preview = st.columns([1, 3], gap="medium")
with form, errors_shown():
    st.subheader("A report for the people who decide", anchor=False)
    sweep_bar.pick_sweep(sweeps, sweep)
    follow_link(sweep)
    title, notes = pick_words(sweep)
    show_report(sweep, pick_choices(sweep), title, notes, preview)
