"""What if the training labels are wrong?"""

from functools import partial

import streamlit as st

from fairviz.sweeps.grid import POISON_RATES, flips
from fairviz.ui.address import link_choice, link_choices
from fairviz.ui.missing import gather
from fairviz.ui.sections import kept_sections, show_sections
from fairviz.ui.shell import palette
from fairviz.ui.study_form import pick_study
from fairviz.ui.text import errors_shown
from fairviz.views import glossary
from fairviz.views.compare.robustness import USUAL_METHODS, Robustness, complete, with_baseline
from fairviz.views.compare.robustness_sections import robustness_sections

study = pick_study("robustness", "what if the training labels are wrong?", USUAL_METHODS)
with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    mode = st.pills(
        "Flips",
        ["random", "targeted"],
        default="random",
        required=True,
        format_func=str.title,
        help=glossary.tip(
            "poisoning", "Targeted flips take the labels that a simple model is surest of, which hurts most."
        ),
        **link_choice("mode", "robustness", "mode", options=["targeted"], default="random"),
    )
    rates = st.pills(
        "Share of the privileged group's training labels",
        POISON_RATES,
        selection_mode="multi",
        default=POISON_RATES,
        format_func="{:.0%}".format,
        **link_choices("rate", "robustness", "rates", options=POISON_RATES, default=POISON_RATES),
    )
    choose_again = st.toggle(
        "Choose the weights again at each rate",
        help="Off, they are chosen before any flip. On, they have the help of clean validation labels.",
        **link_choice("reselect", "robustness", "again", options=[True], default=False),
    )

if not rates:
    st.info("Choose at least one share of labels to flip.")
elif study:
    with errors_shown():
        poisons = flips([0, *rates], mode)
        cells = study.protocol.cells([study.task], with_baseline(study.methods), poisons)
        if sweeps := complete(gather(cells), len(poisons)):
            choices = study.methods, study.criterion, study.rule, choose_again
            make = partial(robustness_sections, Robustness(sweeps, *choices), palette())
            show_sections("robustness", kept_sections(make, sweeps, (*choices, palette())))
