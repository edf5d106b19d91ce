"""What does each λ_fair buy, and who pays?"""

import streamlit as st

from fairviz.ui import manage, sweep_bar
from fairviz.ui.actions import show_actions
from fairviz.ui.analyses import await_analyses, list_previews, offer_analyses
from fairviz.ui.explorer import show_explorer, stored_parts
from fairviz.ui.interrupted import show_interrupted
from fairviz.ui.services import jobs, store
from fairviz.ui.text import errors_shown, plain
from fairviz.views.links import starting_view
from fairviz.views.provenance import summary
from fairviz.views.words import quoted

sweeps, unreadable = store().listing()
wanted = st.query_params.get("sweep")
sweep = next((sweep for sweep in sweeps if sweep.id == wanted), None)
start, problems = {}, []
if wanted and not sweep:
    problems = [unreadable.get(wanted, f"There is no sweep {quoted(wanted)}. It may have been deleted.")]
if sweeps and not sweep:
    sweep = sweep_bar.current_sweep(sweeps)
if sweep and problems:
    problems.append(f"This is {sweep.name} instead.")
elif sweep:
    start, problems = starting_view(sweep.weights, st.query_params)

# Messages share one container with the bar, so that the explorer keeps its place and is not mounted anew.
with st.container():
    show_interrupted()
    if problems:
        st.warning(plain(" ".join(problems)), icon=":material/link_off:")
    bar = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")

if sweep is None:
    st.header("No sweeps yet")
    st.write("Train one, and this page shows what each fairness weight buys and who pays.")
    st.page_link("pages/train.py", label="Train a sweep", icon=":material/arrow_forward:")
    manage.offer_import()
    with bar:
        manage.show_unreadable(unreadable)
    st.stop()

analysing = jobs().running_for(sweep.id) is not None
parts, previews = stored_parts(sweep), list_previews(sweep)
with bar:
    sweep_bar.pick_sweep(sweeps, sweep)
    if analysing:
        with st.container(key="progress"):
            await_analyses(sweep, parts, previews)
    else:
        st.container(key="summary").caption(plain(summary(sweep.task)))
        offer_analyses(sweep)
    manage.show_unreadable(unreadable)
    show_actions()
    sweep_bar.show_details(sweep)
    manage.manage_sweep(sweep)
with errors_shown():
    show_explorer(sweep, parts, start, analysing, previews)
