"""Choosing what to audit: a table, its label and groups, and the columns that hold a model's output."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairviz.data.info import Grouping
from fairviz.data.outputs import is_output_name
from fairviz.data.reading import Table
from fairviz.data.roles import Roles, RowFilter
from fairviz.data.suggest import suggest_person
from fairviz.data.table_task import matched_roles
from fairviz.data.values import is_number, value_name
from fairviz.errors import FairvizError
from fairviz.metrics.decided import Decided
from fairviz.metrics.guesses import suggest_columns
from fairviz.metrics.scored_table import (
    EXAMPLE,
    EXAMPLE_OUTPUT,
    EXAMPLE_SUBGROUPS,
    Output,
    example_roles,
)
from fairviz.metrics.subgroups import MOST_COLUMNS, list_searchable_columns
from fairviz.ui.address import link_choices
from fairviz.ui.audit_output import select_output
from fairviz.ui.audit_request import (
    Preset,
    Request,
    get_preset,
    get_table_id,
    make_key,
    read_linked_request,
    set_preset,
)
from fairviz.ui.choices import kept, label_options, position
from fairviz.ui.role_fields import Fields, pick_label, pick_sensitive
from fairviz.ui.table_picker import hand_over, pick_table, remembered
from fairviz.ui.text import plain
from fairviz.views import words

_OPENED, _HAS_MISSING_TABLE = "audit-form-opened", "audit-has-missing-table"
# Roles from the Data page that have no field of their own here, besides the filters.
_CARRIED_ROLES = {"drop": "Left out", "keep": "Kept as features", "categories": "Read as categories"}


def offer_audit(table: Table, roles: Roles | None) -> None:
    """On the Data page, for a table that seems to hold a model's output. The audit opens with `roles`."""
    if table.builtin or not any(map(is_output_name, table.frame.columns)):
        return
    column = _guessed_columns(table)[0]
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Audit that model", icon=":material/fact_check:"):
            hand_over("data", "audit")
            set_preset(Preset(table.id, roles))
            st.switch_page("pages/audit.py")
        st.markdown(
            plain(f"“{column}” looks like a model's output. See how fair it is, and look for a fairer one."),
            width="stretch",
        )


def _guessed_columns(table: Table) -> tuple[str | None, str]:
    return remembered("audit-guess", table.id, lambda: suggest_columns(table.frame))


def form_area() -> DeltaGenerator | None:
    """None until it is first opened: its fields and preview would hold up the example."""
    if not read_linked_request():
        st.session_state[_HAS_MISSING_TABLE] = True
    title = "**Audit your own model:** upload a table with its scores or decisions, and choose the columns"
    has_preset = get_preset() is not None
    area = st.expander(title, has_preset, icon=":material/upload_file:", key="audit-form", on_change="rerun")
    if has_preset or area.open:
        st.session_state[_OPENED] = True
    return area if _OPENED in st.session_state else None


def pick_request() -> Request | None:
    """None after saying what is missing."""
    has_missing_table = _HAS_MISSING_TABLE in st.session_state
    table = pick_table("audit", [EXAMPLE], open_on_builtin=not has_missing_table, shares="data")
    if table is None:
        if has_missing_table:
            st.info("The link's table is not stored here. Upload the same file to restore its audit.")
        return None
    preset = get_preset()
    preset = preset if preset and preset.table_id == get_table_id(table) else None
    if preset and preset.roles:
        try:
            preset = replace(preset, roles=matched_roles(preset.roles, table.frame.columns))
        except FairvizError as error:
            st.warning(plain(f"The link's roles are ignored: {error}"), icon=":material/link_off:")
            preset = None
    key, (start, output) = make_key(table.id, preset and preset.id), _get_initial_values(table, preset)
    carried = _select_carried_roles(key, preset.roles) if preset and preset.roles else {}
    frame = table.frame
    outcome, people, model = st.columns(3, gap="medium")
    with outcome:
        label = pick_label(key, frame, start, "What really happened (the label)")
    if label is None:
        return None
    with people:
        groups_place = st.container()
        person, output = _pick_units(key, frame, start, output)
    with groups_place:
        groups = pick_sensitive(key, frame, [label["label"]], start, output.weights)
    if groups is None:
        return None
    roles = Roles(**label, **groups, **carried, person=person)
    with model:
        chosen = select_output(key, frame, roles, output)
    return Request(table, roles, chosen) if chosen else None


def _get_initial_values(table: Table, preset: Preset | None) -> tuple[dict[str, Any], Output]:
    """Return fields of `Roles`, and the output."""
    roles = preset.roles if preset else None
    start = roles.model_dump(exclude_none=True) if roles else {}
    if table.builtin:
        usual, output = example_roles().model_dump(exclude_defaults=True), EXAMPLE_OUTPUT
        groupings = example_roles(EXAMPLE_SUBGROUPS).groupings
        groupings |= (
            {name: roles.groupings.get(name, Grouping()) for name in roles.sensitive} if roles else {}
        )
        start = (start or usual) | {"groupings": groupings}
    else:
        column, label = _guessed_columns(table)
        output, start = Output(score=column), {"label": label} | start
    if preset and preset.output:
        return start, preset.output
    if not table.builtin:
        start.setdefault("person", remembered("audit-person", table.id, lambda: suggest_person(table.frame)))
    return start, output


def _select_carried_roles(key: str, roles: Roles) -> Fields:
    """Show the filters and column choices that came from the Data page, each of them removable."""
    labels: dict[int | str, str] = {
        index: f"Filter: {describe_filter(row_filter)}" for index, row_filter in enumerate(roles.filters)
    }
    for role, title in _CARRIED_ROLES.items():
        if columns := getattr(roles, role):
            labels[role] = f"{title}: {words.listed(columns)}"
    if not labels:
        return {}
    selected = st.multiselect(
        "Row filters and column choices from the Data page",
        default=list(labels),
        placeholder="None: every row is audited",
        **label_options(labels),
        **kept(key, "carried"),
    )
    filters = [row_filter for index, row_filter in enumerate(roles.filters) if index in selected]
    return {"filters": filters} | {role: getattr(roles, role) for role in _CARRIED_ROLES if role in selected}


def describe_filter(row_filter: RowFilter) -> str:
    conditions = [f"is {' or '.join(map(value_name, row_filter.values))}"] if row_filter.values else []
    for word, bound in ("from", row_filter.low), ("up to", row_filter.high):
        conditions += [] if bound is None else [f"{word} {value_name(bound)}"]
    return " ".join([row_filter.column, *conditions])


def _pick_units(key: str, frame: pd.DataFrame, start: Fields, output: Output) -> tuple[str | None, Output]:
    """Return the person column, and `output` with the chosen row weights."""
    left, right = st.columns(2)
    person = left.selectbox(
        "Person column",
        frame.columns,
        position(frame.columns, start["person"]) if start.get("person") else None,
        placeholder="One row each",
        help="Where people have several rows, confidence intervals and p-values allow for that.",
        **kept(key, "person"),
    )
    numeric_columns = [name for name in frame.columns if is_number(frame[name])]
    weights = right.selectbox(
        "Row weights",
        numeric_columns,
        numeric_columns.index(output.weights) if output.weights in numeric_columns else None,
        placeholder="None",
        help="Survey weights: a row is one respondent.",
        **kept(key, "weights"),
    )
    are_counts = weights is not None and st.checkbox(
        "Weights count identical rows", output.frequency_weights, **kept(key, "frequency-weights")
    )
    return person, output.model_copy(update={"weights": weights, "frequency_weights": are_counts})


def usual_subgroup_columns(request: Request, rows: Decided) -> list[str]:
    candidates = EXAMPLE_SUBGROUPS if request.table.builtin else None
    return list_searchable_columns(rows, candidates)[:MOST_COLUMNS]


def pick_subgroup_columns(request: Request, rows: Decided) -> list[str]:
    searchable, usual = remembered(
        "audit-searchable",
        request.key,
        lambda: (list_searchable_columns(rows), usual_subgroup_columns(request, rows)),
    )
    return st.multiselect(
        "Also search for worst-treated subgroups by",
        searchable,
        usual,
        max_selections=MOST_COLUMNS,
        placeholder="The sensitive columns only",
        **link_choices("subgroups", request.key, "subgroups", options=searchable, default=usual),
    )


def describe(request: Request, rows: Decided) -> str:
    """One line of Markdown."""
    favourable = "not stated" if rows.favourable is None else f"“{rows.class_titles[rows.favourable]}”"
    filters = " and ".join(map(describe_filter, request.roles.filters))
    selection = f"Only the rows where {filters}: {len(rows.y):,} of {len(request.table.frame):,}. " * bool(
        filters
    )
    return plain(
        f"{'An example, ' * bool(request.table.builtin)}{request.table.name}: “{rows.model_name}” against "
        f"the label “{request.roles.label}”, by {' × '.join(rows.groups.attributes)}. "
        f"{selection}The favourable outcome is {favourable}."
    )
