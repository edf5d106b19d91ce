"""Option names in the terms of each interface.

Shared code names an option by its Python parameter, in backticks. Commands and pages translate the message
where they display it.
"""

import re
from typing import Literal, NamedTuple

Interface = Literal["command", "page"]


class OptionName(NamedTuple):
    command: str
    page: str


OPTION_NAMES = {
    "cutoff": OptionName("--cutoff", "“Cut-off”"),
    "day_first": OptionName("--day-first or --month-first", "“Order of dates”"),
    "decimal": OptionName("--decimal", "“Decimal mark”"),
    "delimiter": OptionName("--delimiter", "“Delimiter”"),
    "drop": OptionName("--drop", "“Leave out of the features”"),
    "encoding": OptionName("--encoding", "“Encoding”"),
    "favourable": OptionName("--favourable", "“For a person, being predicted…”"),
    "features": OptionName("other columns", "other columns"),
    "frequency_weights": OptionName("--frequency-weights", "“Weights count identical rows”"),
    "header_row": OptionName("--header-row", "“Header row”"),
    "keep": OptionName("--keep", "“Keep”"),
    "low_is_positive": OptionName("--low-is-positive or --high-is-positive", "“Positive is”"),
    "positive": OptionName("--positive", "“Positive value”"),
    "positive_decision": OptionName("--positive-decision", "“The decision that predicts…”"),
    "sample_weight": OptionName("--row-weights", "“Row weights”"),
    "sheet": OptionName("--sheet", "“Sheet”"),
    "y_pred": OptionName("--prediction", "“Decisions”"),
    "fairviz.list_sweeps": OptionName("`fairviz sweeps list`", "`fairviz sweeps list`"),
    "fairviz.sweep": OptionName("`fairviz train`", "`fairviz train`"),
    "Sweep.export": OptionName("`fairviz sweeps export`", "`fairviz sweeps export`"),
    "y_score": OptionName("--score", "“Scores”"),
}
# Quoted spans match first, so that user text inside them is never translated.
_QUOTED_TEXT_OR_PARAMETER = re.compile(r'"[^"]*"|“[^”]*”|`([\w.]+)`')


def translate_option_names(message: str, interface: Interface) -> str:
    """Replace each backticked Python parameter in `message` with its name in `interface`."""
    return _QUOTED_TEXT_OR_PARAMETER.sub(
        lambda match: getattr(OPTION_NAMES[match[1]], interface) if match[1] in OPTION_NAMES else match[0],
        message,
    )
