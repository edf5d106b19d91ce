"""Widgets whose values are query parameters of the page's address, so that a reload or a link restores them.

A page calls `open_address()` first. The address is read once per visit to the page, and then follows the
widgets. Streamlit's own `bind="query-params"` would put display labels and widget keys in the address, and
`st.query_params` would add a history entry for every change.
"""

import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairviz.errors import FairvizError
from fairviz.ui.choices import kept
from fairviz.ui.page_scripts import call_script
from fairviz.ui.shell import get_visit_number
from fairviz.ui.text import plain
from fairviz.views.words import quoted

_VISIT, _UNREAD, _RUN = "address-visit", "address-unread", "address-run"

Value = TypeVar("Value")


@dataclass
class _AddressRun:
    """What one run of a page has written to the address, and the parameters that it rejected."""

    script_area: DeltaGenerator
    warning_area: DeltaGenerator
    parameters: dict[str, list[str]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def open_address() -> None:
    """Warnings about invalid parameters appear here."""
    if st.session_state.get(_VISIT) != get_visit_number():
        st.session_state[_VISIT] = get_visit_number()
        st.session_state[_UNREAD] = {name: st.query_params.get_all(name) for name in st.query_params}
    st.session_state[_RUN] = _AddressRun(st.empty(), st.empty())


def read_parameter(name: str, parse: Callable[[list[str]], Value], default: Value) -> Value:
    """The parsed values of `name` on the first call of a visit. Otherwise `default`.

    If `parse` raises ValueError, LookupError or FairvizError, the page warns.
    """
    texts = st.session_state[_UNREAD].pop(name, None)
    if texts is None:
        return default
    try:
        return parse(texts)
    except (ValueError, LookupError, FairvizError) as error:
        run: _AddressRun = st.session_state[_RUN]
        cause = str(error) if isinstance(error, FairvizError) else f"{quoted(', '.join(texts))} is invalid."
        run.warnings.append(f"The link's parameter {quoted(name)} is ignored: {cause}")
        run.warning_area.warning(plain(" ".join(run.warnings)), icon=":material/link_off:")
        return default


def write_parameter(name: str, texts: Sequence[str]) -> None:
    """No `texts` removes the parameter."""
    run: _AddressRun = st.session_state[_RUN]
    run.parameters[name] = list(texts)
    with run.script_area:
        call_script(["address.js"], "writeAddress", run.parameters, nonce=uuid.uuid4().hex)


def link_widget(
    name: str,
    *key: object,
    default: Value,
    parse: Callable[[list[str]], Value],
    serialize: Callable[[Value], Sequence[str]],
) -> dict[str, Any]:
    """As `kept(*key)`, for a widget whose value is also the parameter `name`. `default` is the widget's."""
    arguments, state = kept(*key), st.session_state
    current = state.get(arguments["key"], default)
    value = read_parameter(name, parse, current)
    if value != current:
        state[arguments["key"]] = value
    write_parameter(name, [] if value == default else serialize(value))
    return arguments


def link_choice(name: str, *key: object, options: Iterable[Any], default: Any) -> dict[str, Any]:
    """For a select box, radio, pills or, with the options (False, True), a toggle."""
    by_text = {_format_option(option): option for option in [default, *options]}
    return link_widget(
        name,
        *key,
        default=default,
        parse=lambda texts: by_text[texts[-1]],
        serialize=lambda option: [_format_option(option)],
    )


def link_choices(name: str, *key: object, options: Iterable[Any], default: Sequence[Any]) -> dict[str, Any]:
    """For a multiple selection. The parameter is repeated, and is empty for no selection."""
    by_text = {_format_option(option): option for option in options}
    return link_widget(
        name,
        *key,
        default=list(default),
        parse=lambda texts: [by_text[text] for text in dict.fromkeys(texts) if text],
        serialize=lambda selection: [*map(_format_option, selection)] or [""],
    )


def link_number(name: str, *key: object, default: float, low: float, high: float) -> dict[str, Any]:
    """For a number input of the type of `default`."""

    def parse(texts: list[str]) -> float:
        if not low <= (number := type(default)(texts[-1])) <= high:
            raise FairvizError(f"it must be between {low:.15g} and {high:.15g}; got {quoted(texts[-1])}.")
        return number

    return link_widget(name, *key, default=default, parse=parse, serialize=lambda number: [f"{number:.15g}"])


def _format_option(option: object) -> str:
    return "" if option is None else str(int(option) if isinstance(option, bool) else option)
