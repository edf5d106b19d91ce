"""A study's sections as files, as tables on a terminal and as JSON."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from fairviz.cli.tables import new_table, output
from fairviz.metrics import gaps, rates
from fairviz.metrics.chance import chance_band
from fairviz.views.compare.comparison import (
    READS_GROUP,
    SAW_CLEAN_LABELS,
    Comparison,
    Pick,
    mean,
    mean_and_sd,
)
from fairviz.views.compare.document import write_files
from fairviz.views.compare.sections import Section


def pick_json(comparison: Comparison, pick: Pick) -> dict[str, Any]:
    model, counts = pick.model, pick.counts
    criterion, positive, gap_key = (
        comparison.criterion,
        comparison.task.positive,
        gaps.KEYS[comparison.criterion],
    )
    figures = {"accuracy": rates.accuracy(counts), "balanced_accuracy": rates.balanced_accuracy(counts)}
    figures |= {key: gaps.gap(counts, name, positive) for name, key in gaps.KEYS.items()}
    return {
        "model": model.key,
        "title": model.title,
        "sweep": model.sweep and model.sweep.id,
        "reads_group": READS_GROUP in model.caveats,
        "saw_clean_labels": SAW_CLEAN_LABELS in model.caveats,
        "weights": pick.weights.tolist(),
        "meets_rule": pick.met.tolist(),
        **{key: mean(values) for key, values in figures.items()},
        **{f"{key}_std": mean_and_sd(values)[1] for key, values in figures.items()},
        f"{gap_key}_chance": mean(chance_band(counts, criterion, positive, effect=pick.effect)),
        "p_values": comparison.estimate_gap(pick).p_value.tolist(),
    }


def sections_json(sections: Sequence[Section]) -> dict[str, Any]:
    return {
        "findings": [finding for section in sections for finding in section.findings],
        "tables": {section.key: section.table.records() for section in sections if section.table},
    }


def save_sections(folder: Path | None, name: str, title: str, sections: Sequence[Section]) -> list[Path]:
    files = write_files(folder, name, title, sections) if folder else []
    if files:
        click.echo(f"Wrote {files[0]}, and its text and tables beside it.", err=True)
    return files


def print_sections(sections: Sequence[Section]) -> None:
    """A terminal is narrow, so a table with many models is dealt into several."""
    console = output()
    across = max(1, (console.width - 26) // 17)
    for section in (section for section in sections if section.findings or section.table):
        console.print(f"\n{section.title}", style="bold")
        for finding in section.findings:
            console.print(finding)
        if section.table is None:
            continue
        names = [column.heading for column in section.table.columns]
        for start in range(0, len(names), across):
            table = new_table("", *names[start : start + across])
            for heading, rows in section.table.grid("\n"):
                table.add_row(heading, style="bold")
                for title, *cells in rows:
                    table.add_row(title, *cells[start : start + across])
                table.add_section()
            console.print(table)
        console.print(section.table.caption, style="dim")
