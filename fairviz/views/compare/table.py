"""A table of means and spreads with a column for each model, as a DataFrame, CSV, Markdown or HTML."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairviz.data.spreadsheet import csv_bytes
from fairviz.views import words
from fairviz.views.compare.comparison import mean_and_sd
from fairviz.views.compare.marks import method_mark
from fairviz.views.compare.provenance import Provenance
from fairviz.views.theme import Palette

STYLE = Path(__file__).with_name("table.css")
RANGE = " to "
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|#&~$!]")


@dataclass(frozen=True)
class Column:
    title: str
    caveats: tuple[str, ...] = ()
    note: str = ""
    method: str | None = None

    @property
    def name(self) -> str:
        return f"{self.title} ({', '.join(self.caveats)})" if self.caveats else self.title

    @property
    def heading(self) -> str:
        details = ", ".join(filter(None, [self.note, *self.caveats]))
        return f"{self.title} ({details})" if details else self.title


@dataclass(frozen=True)
class Row:
    """A cell is (measures, runs), or None where the row does not apply to its column."""

    section: str
    title: str
    measures: tuple[str, ...]
    cells: Sequence[np.ndarray | None]
    write: Callable[[float], str] = words.decimal
    between: str = " / "
    headline: bool = False

    def texts(self) -> Iterator[tuple[str, str]]:
        """Each cell's means and spreads."""
        for cell in self.cells:
            if cell is None:
                yield "–", ""
                continue
            means, spreads = zip(*map(mean_and_sd, cell), strict=True)
            spread = "" if np.isnan(spreads).all() else "± " + self.between.join(map(self.write, spreads))
            written = [*map(self.write, means)]
            yield self.between.join(dict.fromkeys(written) if self.between == RANGE else written), spread


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    rows: Sequence[Row]
    caption: str
    provenance: Provenance = field(default_factory=dict)

    @property
    def frame(self) -> pd.DataFrame:
        """Numbers. Rows are (section, row, measure), and columns (model, "mean" or "sd")."""
        figures = {
            (row.section, row.title, measure): [
                figure
                for cell in row.cells
                for figure in ((np.nan, np.nan) if cell is None else mean_and_sd(cell[place]))
            ]
            for row in self.rows
            for place, measure in enumerate(row.measures)
        }
        index = pd.MultiIndex.from_tuples(list(figures), names=["section", "row", "measure"])
        columns = pd.MultiIndex.from_product([[column.name for column in self.columns], ["mean", "sd"]])
        return pd.DataFrame(list(figures.values()), index, columns)

    def records(self) -> list[dict[str, Any]]:
        """One for each figure."""
        figures = self.frame.rename_axis(columns=["model", "figure"]).stack("model").dropna(how="all")
        return figures.reset_index().to_dict("records")  # type: ignore[return-value]

    def csv(self) -> bytes:
        frame = self.frame.round(6)
        frame.columns = pd.Index([" ".join(column) for column in frame.columns.to_list()])
        return csv_bytes(frame.reset_index().assign(**self.provenance))

    def sections(self) -> list[tuple[str, list[Row]]]:
        return [(section, list(rows)) for section, rows in groupby(self.rows, lambda row: row.section)]

    def grid(self, between: str = " ") -> Iterator[tuple[str, list[list[str]]]]:
        """Each section with its rows as plain text: the row's title, then each cell's mean and spread."""
        for section, rows in self.sections():
            yield (
                section,
                [[row.title, *(between.join(text).strip() for text in row.texts())] for row in rows],
            )

    def markdown(self) -> str:
        def line(cells: Sequence[str]) -> str:
            return f"| {' | '.join(cells)} |"

        width = len(self.columns)
        lines = [line(["", *(markdown_text(c.heading) for c in self.columns)]), "|---" * (width + 1) + "|"]
        for section, rows in self.grid():
            lines.append(line([f"**{markdown_text(section)}**", *[""] * width]))
            lines += [line([*map(markdown_text, row)]) for row in rows]
        return "\n".join([*lines, "", markdown_text(self.caption)])

    def html(self, palette: Palette) -> str:
        parts = [
            "<thead><tr><td></td>",
            *(_heading(column, palette) for column in self.columns),
            "</tr></thead>",
        ]
        for section, rows in self.sections():
            parts.append(
                f'<tbody><tr class="section"><th scope="rowgroup" colspan="{len(self.columns) + 1}">'
                f"<span>{html.escape(section)}</span></th></tr>"
            )
            for row in rows:
                cells = "".join(f"<td>{mean}<small>{spread}</small></td>" for mean, spread in row.texts())
                kind = "headline" if row.headline else "detail"
                parts.append(f'<tr class="{kind}"><th scope="row">{html.escape(row.title)}</th>{cells}</tr>')
            parts.append("</tbody>")
        colours = {"surface": palette.surface, "muted": palette.muted, "caution": palette.caution}
        style = ";".join(f"--fv-{name}:{colour}" for name, colour in colours.items())
        style += f";--fv-columns:{len(self.columns)}"
        table = f"<table>{''.join(parts)}</table>"
        return f'<div class="fv-compare-table" tabindex="0" style="{style}">{table}</div>'


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(text.split()))


def _heading(column: Column, palette: Palette) -> str:
    glyph = ""
    if column.method:
        mark = method_mark(column.method, palette)
        glyph = f'<span aria-hidden="true" style="color:{mark.colour}">{mark.glyph}</span>&nbsp;'
    caveats = "".join(f'<small class="caveat">{html.escape(caveat)}</small>' for caveat in column.caveats)
    note = f"<small>{html.escape(column.note)}</small>"
    return f'<th scope="col">{glyph}{html.escape(column.title)}{note}{caveats}</th>'
