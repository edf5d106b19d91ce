"""What the Audit page audits, and the initial values that its form gets from the Data page or a link."""

import hashlib
import json
import uuid
from dataclasses import dataclass, field

import streamlit as st

from fairviz.data.catalog import builtin_table
from fairviz.data.checks import checked
from fairviz.data.info import Grouping
from fairviz.data.reading import Table
from fairviz.data.roles import Roles
from fairviz.data.values import code_values
from fairviz.errors import FairvizError
from fairviz.metrics.scored_table import EXAMPLE, EXAMPLE_OUTPUT, Output, example_roles
from fairviz.record import Record
from fairviz.ui.address import read_parameter, write_parameter
from fairviz.ui.services import uploads
from fairviz.ui.table_picker import choose_table, remembered

_PRESET = "audit-preset"
# Servers reject much longer request lines. Only thousands of merged values come near it.
MAX_PARAMETER_LENGTH = 4000


@dataclass(frozen=True)
class Request:
    table: Table
    roles: Roles
    output: Output

    @property
    def key(self) -> str:
        return make_key(self.table.id, self.roles, self.output)


@dataclass(frozen=True)
class Preset:
    """Initial values of the form for one table. A new `id` resets the form's widgets."""

    table_id: str
    roles: Roles | None
    output: Output | None = None
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


class _LinkedAudit(Record):
    roles: Roles
    output: Output


def make_key(*choices: object) -> str:
    return f"audit-{hashlib.sha256(repr(choices).encode()).hexdigest()[:16]}"


def get_preset() -> Preset | None:
    return st.session_state.get(_PRESET)


def set_preset(preset: Preset) -> None:
    st.session_state[_PRESET] = preset


def get_table_id(table: Table) -> str:
    return table.builtin or table.id


def example_request() -> Request:
    """What the form gives before anything in it is changed."""
    table = remembered("audit-read", EXAMPLE, lambda: builtin_table(EXAMPLE))
    return Request(table, _get_example_roles(table), EXAMPLE_OUTPUT)


def _get_example_roles(table: Table) -> Roles:
    positive = code_values(table.frame[example_roles().label]).names[-1]
    return example_roles().model_copy(update={"positive": positive, "label_grouping": Grouping()})


def read_linked_request() -> bool:
    """Preset the form from the parameters `table` and `audit`. Return False if that table is not stored."""
    table_id = read_parameter("table", lambda texts: texts[-1], None)
    linked = read_parameter("audit", _parse_audit, None)
    if table_id is None:
        return True
    set_preset(Preset(table_id, linked.roles, linked.output) if linked else Preset(table_id, None))
    is_available = table_id == EXAMPLE or uploads().has(table_id)
    if is_available:
        choose_table("audit", table_id)
    return is_available


def _parse_audit(texts: list[str]) -> _LinkedAudit:
    fields = json.loads(texts[-1])
    if not isinstance(fields, dict):
        raise FairvizError("it must be a JSON object with the keys roles and output.")
    return checked(_LinkedAudit, fields)


def write_linked_request(request: Request) -> None:
    """The unchanged example needs no parameters."""
    table = request.table
    is_example = (
        bool(table.builtin) and request.key == Request(table, _get_example_roles(table), EXAMPLE_OUTPUT).key
    )
    text = _LinkedAudit(roles=request.roles, output=request.output).model_dump_json(exclude_defaults=True)
    write_parameter("table", [] if is_example else [get_table_id(table)])
    write_parameter("audit", [] if is_example or len(text) > MAX_PARAMETER_LENGTH else [text])
