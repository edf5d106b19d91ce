"""`fairviz.report`."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fairviz.data.arguments import check_argument_types
from fairviz.errors import FairvizError
from fairviz.saving import FilePath, check_destination, save_file
from fairviz.sweeps.loading import open_source
from fairviz.sweeps.sweep import Sweep
from fairviz.views.report.document import Report, build_report


def report(
    sweep: Sweep | FilePath,
    path: FilePath,
    *,
    title: str = "",
    notes: str = "",
    weight: float | None = None,
    pins: Sequence[float] | None = None,
    gap: str | None = None,
    today: str | None = None,
) -> Path:
    """Write one HTML file for the people who decide. It opens offline and holds no row of the data.

    `weight` is the one to propose, and by default is chosen on validation rows. `pins` are up to three
    weights to set beside it. `today` is "baseline" or an audited model's name, by default the last audited.
    """
    check_argument_types(locals())
    written, made = write_report(sweep, path, title, notes, weight=weight, pins=pins, gap=gap, today=today)
    for remark in made.remarks:
        warnings.warn(remark, stacklevel=2)
    return written


def write_report(
    source: Sweep | FilePath, path: FilePath, title: str, notes: str, **choices: Any
) -> tuple[Path, Report]:
    sweep = source if isinstance(source, Sweep) else open_source(source)
    if not isinstance(sweep, Sweep):
        raise FairvizError("An exported model has no figures to report. Give the sweep that it came from.")
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise FairvizError("A report is an HTML file, so end its name in .html. For a PDF, print that file.")
    destination = check_destination(path)
    made = build_report(sweep, **choices)
    return save_file(destination, made.html(title, notes)), made
