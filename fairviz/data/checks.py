"""Records from what users type."""

import reprlib
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import ValidationError

from fairviz.errors import FairvizError
from fairviz.record import Record, describe_validation_error

Kind = TypeVar("Kind", bound=Record)


def checked(kind: type[Kind], fields: Mapping[str, Any] | Kind) -> Kind:
    """The record, or an error that names the first wrong field."""
    if not isinstance(fields, kind | Mapping):
        raise FairvizError(f"Expected a {kind.__name__} or a dict of its fields; got {reprlib.repr(fields)}.")
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        raise FairvizError(describe_validation_error(kind, error)) from error
