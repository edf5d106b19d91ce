"""Finding a fairer alternative to an audited model: the button, its job and the comparison."""

from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from fairviz.classroom import heavy_work
from fairviz.data.roles import Roles
from fairviz.data.suggest import suggest_categories
from fairviz.data.task import Task
from fairviz.data.uploads import recipe_task
from fairviz.errors import FairvizError
from fairviz.metrics.decided import Decided
from fairviz.metrics.gaps import CRITERIA
from fairviz.metrics.scored_table import training_roles
from fairviz.option_names import translate_option_names
from fairviz.sweeps.alternative import check_has_features, compare
from fairviz.sweeps.spec import resolve_spec
from fairviz.sweeps.sweep import Sweep, weight_position
from fairviz.sweeps.transfer import export_name
from fairviz.training.model_file import model_bytes
from fairviz.ui.address import link_choices, read_parameter, write_parameter
from fairviz.ui.audit import show_view
from fairviz.ui.audit_request import Request
from fairviz.ui.job_progress import watch_jobs
from fairviz.ui.services import jobs, store, uploads
from fairviz.ui.sweep_bar import remember_sweep
from fairviz.ui.take_away import offer_report
from fairviz.ui.text import errors_shown, plain, show_error
from fairviz.ui.train_outcome import EXPLORE_PAGE
from fairviz.views import words
from fairviz.views.audit.alternative import alternative_data
from fairviz.views.training import small_cell_warning

_SEARCH = "audit-search"


@dataclass
class _Search:
    """A visitor's last press of the button. `rows` are decided as they were at that moment."""

    key: str
    columns: list[str]
    task: Task
    rows: Decided
    job_id: str
    data: dict[str, Any] | None = None
    # The slider's "weight" and "gap", once they are chosen or linked.
    view: dict[str, Any] = field(default_factory=dict)


def show_alternative(request: Request, rows: Decided) -> None:
    search: _Search | None = st.session_state.get(_SEARCH)
    if search and search.key != request.key:
        search = st.session_state[_SEARCH] = None
    st.subheader("Is there a fairer alternative?", anchor=False)
    bar = st.container(horizontal=True, vertical_alignment="center")
    with bar:
        action = st.container(width="content")
        columns = _pick_features(request, rows)
    restored = read_parameter("alternative", lambda texts: _restore(request, rows, columns, texts[-1]), None)
    search = st.session_state[_SEARCH] = restored or search
    job = jobs().get(search.job_id) if search else None
    write_parameter("alternative", [job.sweep_id] if job else [])
    running = bool(job and not job.ended)
    saved = job and store().find(job.sweep_id)
    current = bool(search and saved and (search.rows.rule, search.columns) == (rows.rule, columns))
    title = "Compare with these settings" if search and search.data else "Find a fairer alternative"
    if not current and action.button(title, type="primary", icon=":material/search:", disabled=running):
        with errors_shown():
            st.session_state[_SEARCH] = _start(request, rows, columns)
            st.rerun()
    if search is None or job is None:
        for name in ("weight", "gap"):
            write_parameter(name, [])
        st.caption(
            "This trains a model on the same rows at every fairness weight, "
            + "each flagging as many people as the existing one, " * bool(rows.same_share)
            + "and scores both on the same test rows. It stores the table, which the Data page can delete."
        )
    elif running:
        if warning := small_cell_warning(search.task.info):
            st.warning(plain(warning), icon=":material/warning:")
        watch_jobs([job])
    elif job.error:
        show_error(job.error)
    elif job.sweep is None:
        st.info("The search was cancelled.")
    else:
        with bar:
            st.caption(plain(f"Compared with “{search.rows.model_name}”. {search.rows.rule}"))
        with errors_shown():
            _show_comparison(search, job.sweep_id)


def _pick_features(request: Request, rows: Decided) -> list[str]:
    usual = list(rows.features.columns)
    options = [*usual, *rows.withheld]
    with st.popover("Columns to learn from", icon=":material/view_column:"):
        columns = st.multiselect(
            "Keep only what is known when the decision is made",
            options,
            usual,
            **link_choices("features", request.key, "features", options=options, default=usual),
        )
        for name, reason in rows.withheld.items():
            state = "is put back, although it" if name in columns else "is left out: it"
            st.caption(plain(f"“{name}” {state} {reason}."))
    return sorted(columns)


def _restore(request: Request, rows: Decided, columns: list[str], sweep_id: str) -> _Search:
    """Reopen a linked comparison. A link starts no training."""
    with heavy_work():
        task = recipe_task(request.table, _get_training_roles(request, rows, columns))
    spec = resolve_spec(task.info)
    if spec.sweep_id(task.info) != sweep_id or not (store().find(sweep_id) or jobs().running_for(sweep_id)):
        raise FairvizError("that comparison is not stored for these settings. Search again.")
    job = jobs().running_for(sweep_id) or jobs().start(task, spec, analyses=())
    view = {
        "weight": read_parameter(
            "weight", lambda texts: spec.weights[weight_position(spec.weights, float(texts[-1]))], None
        ),
        "gap": read_parameter("gap", lambda texts: CRITERIA[CRITERIA.index(texts[-1])], None),
    }
    return _Search(request.key, columns, task, rows, job.id, view=view)


def _get_training_roles(request: Request, rows: Decided, columns: list[str]) -> Roles:
    if not columns:
        check_has_features(rows)
    roles = training_roles(request.roles, rows)
    changes = {
        "drop": (*request.roles.drop, *(name for name in rows.others if name not in columns)),
        "keep": (*roles.keep, *(name for name in rows.withheld if name in columns)),
        "categories": roles.categories or tuple(suggest_categories(rows.features)),
    }
    return roles.model_copy(update=changes)


def _start(request: Request, rows: Decided, columns: list[str]) -> _Search:
    with st.spinner("Preparing to train"), heavy_work():
        task = uploads().task(request.table, _get_training_roles(request, rows, columns))
        job = jobs().start(task, resolve_spec(task.info), analyses=())
    return _Search(request.key, columns, task, rows, job.id)


def _show_comparison(search: _Search, sweep_id: str) -> None:
    sweep = store().open(sweep_id)
    if search.data is None:
        with st.spinner("Scoring both models on the test rows"), heavy_work():
            found = compare(sweep, search.task, search.rows)
            search.data = alternative_data(found) | {"existingKey": found.existing.key}
    remember_sweep(sweep)
    _show_weights(
        sweep, search.data, search.view, f"alternative-{search.job_id}-{abs(hash(search.rows.rule))}"
    )
    if search.task.info.notes:
        st.caption(plain(translate_option_names(" ".join(search.task.info.notes), "page")))


@st.fragment
@errors_shown()
def _show_weights(sweep: Sweep, data: dict[str, Any], view: dict[str, Any], key: str) -> None:
    """The ways onward carry the slider's weight: Explore recommends against another model, the baseline."""
    view.update(st.session_state.get(key, {}).get("chosen") or {})
    gap, weight = view.get("gap") or data["aim"], view.get("weight")
    point = data["gaps"][gap]["start"] if weight is None else weight_position(sweep.weights, weight)
    weight = sweep.weights[point]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(
            f"Download the model at {words.weight(weight)}",
            heavy_work()(lambda: model_bytes(sweep.fitted_at(weight))),
            export_name(sweep.id, weight),
            on_click="ignore",
            type="primary",
            icon=":material/download:",
            disabled=bool(sweep.failed[0, point]) or not sweep.has_parameters(),
            width=270,
        )
        offer_report(sweep, weight, gap, data["existingKey"])
        link = {"sweep": sweep.id, "weight": repr(weight), "gap": gap}
        st.page_link(EXPLORE_PAGE, label="Open in Explore", icon=":material/tune:", query_params=link)
    with st.container(key="alternative"):
        show_view(data | {"start": {"gap": gap, "point": point}}, key)
