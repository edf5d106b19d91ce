"""Which method is best here, and is a simpler model just as good?"""

import streamlit as st

from fairviz.methods import METHODS
from fairviz.sweeps.grid import COMPARED_ANALYSES
from fairviz.ui.address import link_choice
from fairviz.ui.missing import gather
from fairviz.ui.sections import compare, show_sections
from fairviz.ui.shell import palette
from fairviz.ui.study_form import pick_study
from fairviz.ui.text import errors_shown

if study := pick_study("compare", "which method is best?", list(METHODS)):
    results = st.container()
    folds = st.toggle(
        "Also train the downstream classifiers in five folds, as the ASAE paper does",
        help="Each method is trained again inside each fold, which takes as long as the rest together.",
        **link_choice("folds", "compare", "folds", options=[True], default=False),
    )
    with results, errors_shown():
        analyses = [*COMPARED_ANALYSES, *["folds"] * folds]
        if sweeps := gather(study.protocol.cells([study.task], study.methods, analyses=analyses)):
            show_sections("compare", compare(sweeps, study.criterion, study.rule, palette()))
