"""A fitted model as bytes: tensors and JSON, and nothing that can run."""

import json
from dataclasses import replace
from importlib.metadata import version

import numpy as np
from safetensors.numpy import load, save

from fairviz.archive import Archive, pack
from fairviz.data.encoding import Encoder
from fairviz.data.info import TaskInfo
from fairviz.data.private_encoding import redact_encoder
from fairviz.data.redaction import redact_task
from fairviz.record import Record
from fairviz.training.calibration import KNOTS
from fairviz.training.fitted import Fitted
from fairviz.training.setup import Setup

FORMAT_VERSION = 1
SUFFIX = ".fvmodel"
CARD = "model.json"
PARAMETERS = "parameters.safetensors"

_RULE_ARRAYS = ("offsets", "calibration", "failed")
_HEADER_START = 8


class Card(Record):
    format_version: int = FORMAT_VERSION
    fairviz: str
    weight: float
    task: TaskInfo
    setup: Setup


def parameter_bytes(model: Fitted) -> bytes:
    arrays = {f"networks.{name}": values for name, values in model.parameters.items()}
    arrays |= {name: getattr(model, name) for name in _RULE_ARRAYS}
    contiguous = {name: np.ascontiguousarray(values) for name, values in arrays.items()}
    return save(contiguous, {"encoder": model.encoder.model_dump_json()})


def fitted_from(content: bytes, setup: Setup, task: TaskInfo, weights: tuple[float, ...]) -> Fitted:
    arrays = load(content)
    # safetensors gives the metadata of a path, but not of bytes.
    header_end = _HEADER_START + int.from_bytes(content[:_HEADER_START], "little")
    encoder = Encoder.model_validate_json(
        json.loads(content[_HEADER_START:header_end])["__metadata__"]["encoder"]
    )
    rule = [arrays.pop(name) for name in _RULE_ARRAYS]
    models, classes = len(weights), len(task.classes)
    calibration_widths = 2 + classes, 2 + classes + classes * len(KNOTS)
    valid_shapes = [[(models, classes), (models, width), (models,)] for width in calibration_widths]
    if [array.shape for array in rule] not in valid_shapes:
        raise ValueError("The decision rule does not fit the task and its weights.")
    if any(len(values) not in (1, models) for values in arrays.values()):
        raise ValueError("The networks do not fit the weights.")
    parameters = {name.removeprefix("networks."): values for name, values in arrays.items()}
    return Fitted(setup, task, encoder, weights, parameters, *rule)


def redact_model(model: Fitted) -> Fitted:
    """The model as it leaves the machine, with no value that only a few rows share."""
    return replace(
        model,
        task=redact_task(model.task, reads_group=model.setup.reads_group),
        encoder=redact_encoder(model.encoder, model.task),
    )


def model_bytes(model: Fitted) -> bytes:
    """The export of a stack of one model."""
    (weight,) = model.weights
    model = redact_model(model)
    task = model.task.model_copy(update={"recipe": None})
    card = Card(fairviz=version("fairviz"), weight=weight, task=task, setup=model.setup)
    return pack({CARD: card.model_dump_json(indent=1).encode(), PARAMETERS: parameter_bytes(model)})


def read_model(archive: Archive) -> Fitted:
    with archive.reading(CARD):
        fields = json.loads(archive.members[CARD])
        archive.refuse_newer(fields["format_version"], FORMAT_VERSION)
        card = Card.model_validate(fields)
    with archive.reading(PARAMETERS):
        return fitted_from(archive.members[PARAMETERS], card.setup, card.task, (card.weight,))
