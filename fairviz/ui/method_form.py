"""Choosing a method and how to train it. The form is made from what each method declares."""

from typing import TYPE_CHECKING, Any

import streamlit as st

from fairviz.data.info import TaskInfo
from fairviz.methods import DEFAULT_METHOD, METHODS, method_class
from fairviz.metrics.gaps import TITLES, Criterion, formula
from fairviz.sweeps.spec import DEFAULT_REPEATS, LARGEST_SEED, MOST_REPEATS, SweepSpec, resolve_spec
from fairviz.training.setup import resolve_setup, resolve_weights
from fairviz.ui.choices import kept, position
from fairviz.ui.text import plain
from fairviz.views import glossary
from fairviz.views.settings import Setting, as_text, method_settings, parse_weights
from fairviz.views.training import method_notes

if TYPE_CHECKING:
    from streamlit.delta_generator import DeltaGenerator

PRESETS = {"default": "Default (tuned, quick)", "paper": "Paper (the authors' sizes, slow)"}
_COLUMNS = 4


def pick_method(key: str, classes: int, start: SweepSpec | None = None) -> tuple[str, Criterion]:
    with st.spinner("Loading the methods"):
        methods = {name: method_class(name) for name in METHODS}
    name = st.selectbox(
        "Method",
        methods,
        position(methods, start.setup.method if start else DEFAULT_METHOD),
        format_func=lambda name: methods[name].title + " (recommended)" * (name == DEFAULT_METHOD),
        **kept(key, "method"),
    )
    method = methods[name]
    st.markdown(plain(method.summary))
    criterion = st.pills(
        "Aims at",
        method.criteria,
        default=start.setup.criterion if start and start.setup.method == name else method.criteria[0],
        required=True,
        format_func=TITLES.__getitem__,
        help=glossary.tip("criterion", "Every gap is measured, whichever it aims at."),
        **kept(key, name, "criterion"),
    )
    st.caption(plain(f"Measured as {formula(criterion, classes)}."))
    for note in method_notes(method):
        st.info(plain(note), icon=":material/info:")
    if not method.reads_group:
        st.caption(":material/check: Needs the group to train, but not to predict.")
    return name, criterion


def pick_spec(
    key: str,
    task: TaskInfo,
    method: str,
    criterion: Criterion,
    start: SweepSpec | None,
    options_area: "DeltaGenerator",
    settings_area: "DeltaGenerator",
) -> SweepSpec:
    """Raises FairvizError for a bad choice, once every widget has been drawn."""
    kind = method_class(method)
    presets = list(PRESETS) if kind.paper_weights else ["default"]
    preset_place, weights_place, repeats_place, seed_place = options_area.columns([2, 3, 1.5, 1.5])
    preset = preset_place.selectbox(
        "Preset",
        presets,
        position(presets, start and start.setup.preset),
        format_func=PRESETS.__getitem__,
        **kept(key, method, "preset"),
    )
    usual = resolve_setup(task, method, criterion, preset)
    same = start if start and (start.setup.method, start.setup.preset) == (method, preset) else None
    first_weights = as_text(same.weights if same else resolve_weights(task, usual))
    weights = weights_place.text_input(
        "Weights (λ_fair)",
        first_weights,
        help=glossary.tip(
            "weight", "These are the slider's stops, all trained at once. Keep 0 as the baseline."
        ),
        **kept(key, method, preset, "weights", first_weights),
    )
    repeats = repeats_place.number_input(
        "Repeats",
        1,
        MOST_REPEATS,
        start.repeats if start else DEFAULT_REPEATS,
        help=glossary.tip("repeat", "The first is the model that is shown; the others give a spread."),
        **kept(key, "repeats"),
    )
    seed = seed_place.number_input("Seed", 0, LARGEST_SEED, start.seed if start else 0, **kept(key, "seed"))

    settings = {}
    for number, setting in enumerate(method_settings(kind).values()):
        if number % _COLUMNS == 0:
            row = settings_area.columns(_COLUMNS, vertical_alignment="bottom")
        first = (same.setup if same else usual).settings[setting.name]
        with row[number % _COLUMNS]:
            settings[setting.name] = _field(setting, first, kept(key, method, preset, setting.name, first))
    return resolve_spec(
        task,
        method,
        criterion=criterion,
        preset=preset,
        settings=settings,
        weights=parse_weights(weights),
        repeats=repeats,
        seed=seed,
    )


def pick_device(key: str, start: str = "auto") -> str:
    from fairviz.training.device import choose_device, describe_device, usable_devices

    devices = ["auto", *usable_devices()]
    return st.selectbox(
        "Device",
        devices,
        position(devices, start),
        format_func=lambda name: (
            "auto: the fastest" if name == "auto" else f"{name}: {describe_device(choose_device(name))}"
        ),
        **kept(key, "device"),
    )


def _field(setting: Setting, first: Any, memory: dict[str, Any]) -> Any:
    """Numbers are typed as text: a number field would round 1e-05, and pydantic checks the ranges anyway."""
    title = plain(setting.title)
    if setting.kind == "boolean" and not setting.optional:
        return st.toggle(title, first, help=plain(setting.help), **memory)
    if setting.kind == "choice":
        options = [None] * setting.optional + setting.choices
        place = position(options, first)
        return st.selectbox(title, options, place, format_func=as_text, help=plain(setting.help), **memory)
    tip = plain(f"{setting.help} Allowed: {setting.allowed}.")
    blank = "not set" if setting.optional else "none" if setting.kind == "array" else None
    text = "" if first is None else as_text(first)
    return setting.parse(st.text_input(title, text, help=tip, placeholder=blank, **memory))
