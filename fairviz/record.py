"""The base of everything that is stored as JSON."""

from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from fairviz.errors import FairvizError


class Record(BaseModel):
    """An immutable, validated value that refuses unknown fields."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class InputRecord(Record):
    """A record that users construct in Python, where an invalid field raises FairvizError."""

    def __init__(self, /, *arguments: Any, **fields: Any) -> None:
        kind = type(self)
        if arguments:
            raise FairvizError(
                f"{kind.__name__} takes keyword arguments only: {', '.join(kind.model_fields)}."
            )
        try:
            super().__init__(**fields)
        except ValidationError as error:
            raise FairvizError(describe_validation_error(kind, error)) from error


def describe_validation_error(kind: type[Record], error: ValidationError) -> str:
    """Name the first invalid field of a `kind`."""
    first = error.errors()[0]
    field = ".".join(map(str, first["loc"]))
    if first["type"] == "extra_forbidden" and len(first["loc"]) == 1:
        return f'There is no option "{field}". Choose from {", ".join(kind.model_fields)}.'
    problem = first["msg"].removeprefix("Value error, ").removesuffix(".")
    return f"{field}: {problem}." if field else f"{problem}."
