"""A report as one HTML file that holds all it needs, and may ask for nothing."""

import base64
import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from plotly.offline import get_plotlyjs

from fairviz.data.info import TaskInfo
from fairviz.errors import FairvizError
from fairviz.metrics.gaps import CRITERIA
from fairviz.sweeps.sweep import Sweep
from fairviz.views import assets, words
from fairviz.views.glossary import TERMS
from fairviz.views.presentation import gap_meaning
from fairviz.views.provenance import provenance
from fairviz.views.report.decision import decision, limits, past_cases
from fairviz.views.report.figures import option, per_1000, todays_option
from fairviz.views.report.proposal import Comparison, Proposal, propose
from fairviz.views.report.reproduction import commands
from fairviz.views.report.shown import TOO_SMALL, find_reportable_rows
from fairviz.views.report.slider import lighten, slider_data

MOST_BYTES = 8_000_000
LONGEST_TITLE = 200
LONGEST_NOTES = 10_000
# The title stands twice, and escaping or encoding makes at most five bytes of a character.
_AUTHORS_BYTES = 5 * (2 * LONGEST_TITLE + LONGEST_NOTES)
_STATIC = Path(__file__).parent / "static"
_TERMS = ("weight", "gap", "points", "interval", "chance-band", "levelling-down", "front", "test-rows")


@dataclass(frozen=True)
class Report:
    """Everything but the author's words. `remarks` are for the author, and are not in the file."""

    proposal: Proposal
    content: dict[str, Any]
    remarks: list[str]

    def html(self, title: str = "", notes: str = "", plotly_url: str | None = None) -> bytes:
        """With `plotly_url`, the file loads Plotly from the dashboard that previews it."""
        for name, text, most in ("title", title, LONGEST_TITLE), ("notes", notes, LONGEST_NOTES):
            if not isinstance(text, str) or len(text) > most:
                raise FairvizError(f"The {name} must be text of at most {most:,} characters.")
        scripts = [*([] if plotly_url else [get_plotlyjs()]), f"{assets.script(_STATIC)}\nreportStart();"]
        allowed = " ".join([*map(_fingerprint, scripts), *(["'self'"] if plotly_url else [])])
        page = _template().render(
            self.content,
            title=title.strip() or default_title(self.content["task"]),
            notes=notes.strip(),
            policy=f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; "
            "img-src data: blob:; base-uri 'none'; form-action 'none'",
            style=assets.style(_STATIC),
            scripts=scripts,
            plotly_url=plotly_url,
        )
        return page.encode(errors="replace")


def default_title(task: TaskInfo) -> str:
    return f"{task.title}: fairness by {words.listed(task.attributes)}"[:LONGEST_TITLE]


def build_report(
    sweep: Sweep,
    *,
    weight: float | None = None,
    pins: Sequence[float] | None = None,
    gap: str | None = None,
    today: str | None = None,
) -> Report:
    comparison = Comparison.of(sweep, today)
    proposal = propose(comparison, gap, weight, pins)
    weights = sweep.weights
    starred = {c: None if (point := comparison.recommended(c)) is None else weights[point] for c in CRITERIA}
    needed = {weights.index(w) for w in (*proposal.options, *starred.values()) if w is not None}
    needed.add(comparison.readings.baseline)
    fixed: dict[str, Any] = {"facts": provenance(comparison.sweep), "written": date.today().isoformat()}
    fixed["commands"], fixed["command_note"] = commands(sweep, comparison, proposal)

    def assembled(shown: Comparison, data: dict[str, Any], gone: list[str]) -> tuple[Report, int]:
        content = fixed | _content(shown, proposal, data) | {"gone": gone and words.listed(gone)}
        report = Report(proposal, content, _remarks(sweep, gone))
        return report, len(report.html()) + _AUTHORS_BYTES

    spread = len(weights)
    while True:
        data, left = slider_data(comparison, proposal, starred), len(comparison.sweep.weights)
        gone = [f"{len(weights) - left} of the {len(weights)} weights"] * (left < len(weights))
        report, size = assembled(comparison, data, gone)
        if size > MOST_BYTES:
            report, size = assembled(comparison, data, gone + lighten(data))
        if size <= MOST_BYTES:
            return report
        if spread == 0:
            raise FairvizError(
                f"The report would be over {MOST_BYTES / 1e6:g} MB even with the fewest weights. "
                "Merge some groups, or shorten their names."
            )
        room = 1 - (size - MOST_BYTES) / len(report.content["data"].encode())
        spread = int(np.clip(0.95 * room * left - len(needed), 0, spread - 1))
        points = needed.union(np.linspace(0, len(weights) - 1, spread).round().astype(int).tolist())
        comparison = Comparison.of(sweep, today, sorted(points))


def _content(comparison: Comparison, proposal: Proposal, data: dict[str, Any]) -> dict[str, Any]:
    sweep, readings = comparison.sweep, comparison.readings
    options = {w: option(comparison, proposal.gap, sweep.weights.index(w)) for w in proposal.options}
    today = todays_option(comparison, proposal.gap)
    proposed = None if proposal.weight is None else options[proposal.weight]
    return {
        "task": sweep.task,
        "past_cases": past_cases(comparison),
        "sizes": readings.test_row_counts.sum(1).tolist(),
        "positives": readings.test_row_counts[:, sweep.task.positive].tolist(),
        "balanced": readings.balanced,
        "gap": proposal.gap,
        "gap_names": {name: words.PLAIN.gap_names[name].capitalize() for name in CRITERIA},
        "gap_meanings": {name: gap_meaning(readings, name) for name in CRITERIA},
        "today": today,
        "proposed": proposed,
        "options": list(options.values()),
        "longest_bar": max(max(group.gain, group.lose) for group in (proposed or today).groups) or 1,
        "decision": decision(comparison, proposal, today, proposed),
        "limits": limits(comparison, proposal, proposed),
        "terms": [TERMS[key] for key in (*_TERMS, *(("t-sne", "auc") if data["scatter"] else ()))],
        "pictured": data["scatter"] is not None,
        "themes": data["themes"],
        "font": data["font"],
        # With no "<" in it, no name can end the script element that holds this.
        "data": json.dumps(data, ensure_ascii=False, separators=(",", ":"), allow_nan=False).replace(
            "<", "\\u003c"
        ),
    }


def _remarks(sweep: Sweep, gone: list[str]) -> list[str]:
    remarks = (
        [f"To stay under {MOST_BYTES / 1e6:g} MB, the slider lacks {words.listed(gone)}."] if gone else []
    )
    if hidden := [sweep.task.group_names[group] for group in np.flatnonzero(~find_reportable_rows(sweep)[0])]:
        remarks.append(
            f"Left out, and not named in the report: {words.listed(hidden)} ({TOO_SMALL}). Totals, gaps and "
            "the recommended weight are those of the other groups, so they can differ from Explore's."
        )
    return remarks


def _fingerprint(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"per_1000": per_1000, "quoted": words.quoted, "people": words.people}
    return environment.get_template("report.html")
