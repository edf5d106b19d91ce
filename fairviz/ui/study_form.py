"""The choices that Compare and Robustness share: the task, the methods, the rule and the training."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass

import streamlit as st

from fairviz.data.task import Task
from fairviz.methods import METHODS, method_class
from fairviz.metrics.gaps import TITLES, Criterion
from fairviz.sweeps.grid import PAPER_REPEATS, Protocol, ready_made
from fairviz.sweeps.spec import LARGEST_SEED, MOST_REPEATS
from fairviz.ui.address import link_choice, link_choices, link_number, open_address
from fairviz.ui.method_form import PRESETS
from fairviz.ui.services import store
from fairviz.ui.task_link import select_linked_task
from fairviz.ui.text import plain
from fairviz.views import glossary
from fairviz.views.compare.rule import Rule
from fairviz.views.training import small_cell_warning

# One key for both pages, so that the task and the training follow the visitor from one to the other.
_KEY = "study"
_DEFAULT_LIMIT = 0.05
_RULES = {"give-up": "Smallest gap for a given cost", "gap-limit": "Best accuracy under a given gap"}


@dataclass(frozen=True)
class Study:
    task: Task
    methods: list[str]
    criterion: Criterion
    rule: Rule
    protocol: Protocol


def pick_study(page: str, title: str, usual_methods: Sequence[str]) -> Study | None:
    """None after saying what is missing."""
    open_address()
    shipped = ready_made(store())
    heading, choices = st.columns([1.7, 1], vertical_alignment="center")
    with choices.container(horizontal=True, horizontal_alignment="right", gap="xsmall"):
        with st.popover("Data", icon=":material/table:"), st.container(width=440):
            task = select_linked_task(_KEY)
        with st.popover("Gap and rule", icon=":material/rule:"):
            criterion, rule = _pick_rule()
        with st.popover("Training", icon=":material/tune:"):
            preset, repeats, seed = _pick_training()
    subject = f"{task.info.title} by {' × '.join(task.info.attributes)}: " if task else ""
    heading.title(plain(subject + title if task else title.capitalize()), anchor=False)

    # A method's own title would load torch.
    known = {sweep.spec.setup.method: sweep.spec.setup.title for sweep in shipped}
    titles = {name: known.get(name) or method_class(name).title for name in METHODS}
    chosen = st.pills(
        "Methods",
        METHODS,
        selection_mode="multi",
        default=list(usual_methods),
        format_func=titles.__getitem__,
        label_visibility="collapsed",
        **link_choices("method", page, "methods", options=METHODS, default=usual_methods),
    )
    if task is None or not chosen:
        st.info("Choose at least one method." if task else "Open **Data** to finish choosing the task.")
        return None
    if warning := small_cell_warning(task.info):
        st.warning(plain(warning), icon=":material/warning:")
    protocol = Protocol(preset, repeats, seed, ready_made=shipped)
    return Study(task, [name for name in METHODS if name in chosen], criterion, rule, protocol)


def _pick_rule() -> tuple[Criterion, Rule]:
    criterion = st.selectbox(
        "Gap",
        TITLES,
        format_func=TITLES.__getitem__,
        help=glossary.tip("gap", "This one is measured, while each method still aims at its own."),
        **link_choice("gap", _KEY, "gap", options=TITLES, default=next(iter(TITLES))),
    )
    kind = st.radio(
        "Choose each weight by",
        _RULES,
        format_func=_RULES.__getitem__,
        help="Each repeat chooses on its own validation rows.",
        **link_choice("rule", _KEY, "rule", options=_RULES, default="give-up"),
    )
    if kind == "gap-limit":
        link = link_number("limit", _KEY, "limit", default=_DEFAULT_LIMIT, low=0, high=sys.float_info.max)
        limit = st.number_input("Largest gap", 0.0, None, _DEFAULT_LIMIT, 0.01, "%g", **link)
        return criterion, Rule("gap-limit", limit)
    usual = 100 * Rule().amount
    link = link_number("cost", _KEY, "cost", default=usual, low=0, high=100)
    cost = st.number_input("Points of accuracy to give up", 0.0, 100.0, usual, 0.5, "%g", **link)
    return criterion, Rule("give-up", cost / 100)


def _pick_training() -> tuple[str, int, int]:
    link = link_choice("preset", _KEY, "preset", options=PRESETS, default=next(iter(PRESETS)))
    preset = st.radio("Preset", PRESETS, format_func=PRESETS.__getitem__, **link)
    repeats = st.number_input(
        "Repeats",
        1,
        MOST_REPEATS,
        PAPER_REPEATS,
        help=glossary.tip("repeat", "All methods share the splits."),
        **link_number("repeats", _KEY, "repeats", default=PAPER_REPEATS, low=1, high=MOST_REPEATS),
    )
    link = link_number("seed", _KEY, "seed", default=0, low=0, high=LARGEST_SEED)
    return preset, repeats, st.number_input("Seed", 0, LARGEST_SEED, 0, **link)
