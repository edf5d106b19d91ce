"""The author's choices for a report, its download and its preview."""

from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairviz.metrics.gaps import CRITERIA, TITLES
from fairviz.sweeps.existing import existing_models
from fairviz.sweeps.sweep import Sweep, weight_position
from fairviz.ui.address import read_parameter, write_parameter
from fairviz.ui.choices import kept, label_options, select_by_id
from fairviz.ui.download import render_download_button
from fairviz.ui.explorer import stored_state
from fairviz.ui.server.plotly_file import PLOTLY_URL
from fairviz.ui.table_picker import remembered
from fairviz.ui.text import plain
from fairviz.views import words
from fairviz.views.glossary import tip
from fairviz.views.labels import make_labels_distinct
from fairviz.views.report.document import LONGEST_NOTES, LONGEST_TITLE, build_report, default_title
from fairviz.views.report.proposal import BASELINE, MOST_PINS, Comparison, propose

_PREVIEW_HEIGHT = 780


def follow_link(sweep: Sweep) -> None:
    """A link's `today`, `gap`, `weight` and `pin` fill the form once. The address then follows the form."""
    models = _get_model_labels(sweep)

    def parse_weights(texts: list[str]) -> list[float]:
        return [sweep.weights[weight_position(sweep.weights, float(text))] for text in dict.fromkeys(texts)]

    today = read_parameter("today", lambda texts: {key: key for key in models}[texts[-1]], None)
    gap = read_parameter("gap", lambda texts: CRITERIA[CRITERIA.index(texts[-1])], None)
    weight = read_parameter("weight", lambda texts: parse_weights(texts)[-1], None)
    pins: list[float] = read_parameter("pin", parse_weights, [])
    if (today, gap, weight, pins) == (None, None, None, []):
        return
    # The report says when its author picked the weight, which would be untrue of its own choice.
    recommended = propose(Comparison.of(sweep, today), gap, None, ()).weight
    # With no recommendation a slider rests on the baseline. Only this form's own address has `today`.
    is_slider_default = (
        today is None and recommended is None and weight == sweep.weights[sweep.failed[0].argmin()]
    )
    if weight == recommended or is_slider_default:
        weight = None
    for name, value in {"gap": gap, "weight": weight, "pins": pins[:MOST_PINS]}.items():
        st.session_state[kept("report", sweep.id, name)["key"]] = value
    st.session_state[kept("report", sweep.id, "today", *models)["key"]] = today or next(iter(models))


def _get_model_labels(sweep: Sweep) -> dict[str, str]:
    """The candidates for today's model by key, the default first."""
    existing = existing_models(sweep)
    return make_labels_distinct(
        {model.key: f"{model.name}. {model.rule}" for model in existing} | {BASELINE: "The baseline"},
        {model.key: model.compared for model in existing},
    )


def pick_words(sweep: Sweep) -> tuple[str, str]:
    key = "report", sweep.id
    title = st.text_input(
        "Title", placeholder=default_title(sweep.task), max_chars=LONGEST_TITLE, **kept(*key, "title")
    )
    notes = st.text_area(
        "Notes",
        placeholder="Shown as typed, under the proposal",
        max_chars=LONGEST_NOTES,
        **kept(*key, "notes"),
    )
    return title, notes


def pick_choices(sweep: Sweep) -> dict[str, Any]:
    """The arguments of `build_report`. What is left empty, it settles on validation rows."""
    key = "report", sweep.id
    models = _get_model_labels(sweep)
    today = select_by_id(
        "Today's model",
        models,
        *key,
        "today",
        *models,
        default=next(iter(models)),
        help=tip("baseline", "To start from a model of your own, compare it on the Audit page."),
    )
    gap = st.selectbox(
        "Gap to judge by",
        CRITERIA,
        index=None,
        format_func=TITLES.__getitem__,
        placeholder="The one that Explore opens on",
        help=tip("gap"),
        **kept(*key, "gap"),
    )
    trained = [w for w, failed in zip(sweep.weights, sweep.failed[0], strict=True) if not failed]
    weight_options = label_options({weight: words.weight(weight) for weight in trained})
    weight = st.selectbox(
        "Proposed weight",
        index=None,
        **weight_options,
        placeholder="Chosen on validation rows",
        help=tip("weight", "If you pick one, the report says so."),
        **kept(*key, "weight"),
    )
    pins = st.multiselect(
        "Pinned beside it",
        **weight_options,
        max_selections=MOST_PINS,
        placeholder="The two ends of the front",
        **kept(*key, "pins"),
    )
    parameters: dict[str, list[Any]] = {
        "sweep": [sweep.id],
        "today": [today] * (len(models) > 1),
        "gap": [gap],
        "weight": [weight],
    }
    for name, values in (parameters | {"pin": pins}).items():
        write_parameter(name, [str(value) for value in values if value is not None])
    return {"today": today, "gap": gap, "weight": weight, "pins": pins or None}


def show_report(
    sweep: Sweep, choices: dict[str, Any], title: str, notes: str, preview: DeltaGenerator
) -> None:
    inputs = stored_state(sweep), choices
    button_area = st.container()  # above the spinner, which would move the button during a click
    with st.spinner("Writing the report"):
        report = remembered("report", inputs, lambda: build_report(sweep, **choices))
    with button_area:
        render_download_button(
            "Download the report",
            lambda: report.html(title, notes),
            f"{sweep.id}-report.html",
            "text/html",
            type="primary",
            width="stretch",
        )
    st.caption("One file that opens offline and holds no row of your data. For a PDF, open it and print.")
    for remark in report.remarks:
        st.warning(plain(remark), icon=":material/visibility_off:")
    page = report.html(title, notes, PLOTLY_URL).decode()
    preview.container(border=True).iframe(page, height=_PREVIEW_HEIGHT, alt="Preview of the report")
