"""Sections as files: one HTML page that needs no network, Markdown, and each table as CSV and LaTeX."""

import tempfile
from collections.abc import Sequence
from html import escape
from pathlib import Path

import plotly.io
from plotly.offline import get_plotlyjs

from fairviz.errors import FairvizError
from fairviz.saving import save_file
from fairviz.views.compare.latex import latex
from fairviz.views.compare.provenance import format_provenance
from fairviz.views.compare.sections import Section
from fairviz.views.compare.table import STYLE, markdown_text
from fairviz.views.theme import FONT, LIGHT, PLOTLY_CONFIG


def make_folder(folder: Path) -> None:
    """Call this before training, so that a bad path costs no work."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise FairvizError(f"Cannot write to {folder}: {error.strerror}. Choose another folder.") from None


def write_files(folder: Path, name: str, title: str, sections: Sequence[Section]) -> list[Path]:
    """Sections must be drawn in the light palette. The page comes first."""
    blocks = [
        f"# {markdown_text(title)}",
        as_markdown(sections),
        *map(markdown_text, _list_provenance(sections)),
    ]
    files = {
        f"{name}.html": as_html(title, sections).encode(),
        f"{name}.md": ("\n\n".join(blocks) + "\n").encode(),
    }
    for section in sections:
        if section.table:
            files[f"{name}-{section.key}.csv"] = section.table.csv()
            files[f"{name}-{section.key}.tex"] = latex(section.table).encode()
    return [save_file(folder / file, content) for file, content in files.items()]


def as_markdown(sections: Sequence[Section], level: int = 2) -> str:
    """Figures are left out."""
    blocks = []
    for section in sections:
        if section.findings or section.table:
            blocks += [f"{'#' * level} {markdown_text(section.title)}"]
            blocks += ["\n".join(f"- {markdown_text(finding)}" for finding in section.findings)]
            blocks += [section.table.markdown() if section.table else markdown_text(section.caption)]
    return "\n\n".join(filter(None, blocks))


def as_html(title: str, sections: Sequence[Section]) -> str:
    colours = ";".join(f"--{name}:{getattr(LIGHT, name)}" for name in ("border", "surface", "muted"))
    style = f"body{{{colours};background:{LIGHT.background};color:{LIGHT.text};font-family:{FONT}}}"
    style += "".join(path.read_text(encoding="utf-8") for path in (STYLE, STYLE.with_name("document.css")))
    script = f"<script>{get_plotlyjs()}</script>" if any(section.figures for section in sections) else ""
    footer = "".join(f'<p class="caption">{escape(text)}</p>' for text in _list_provenance(sections))
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">'
        f"<title>{escape(title)}</title><style>{style}</style>{script}</head>"
        f"<body><h1>{escape(title)}</h1>{''.join(map(_section, sections))}{footer}</body></html>"
    )


def _list_provenance(sections: Sequence[Section]) -> list[str]:
    return list(
        dict.fromkeys(format_provenance(section.provenance) for section in sections if section.provenance)
    )


def _section(section: Section) -> str:
    figures = "".join(
        plotly.io.to_html(
            figure,
            PLOTLY_CONFIG | {"responsive": True},
            include_plotlyjs=False,
            full_html=False,
            validate=False,
            div_id=f"{section.key}-{place}",
        )
        for place, figure in enumerate(section.figures)
    )
    table = section.table.html(LIGHT) if section.table else ""
    caption = section.table.caption if section.table else section.caption
    findings = "".join(f"<p>{escape(finding)}</p>" for finding in section.findings)
    return (
        f'<section id="{section.key}"><h2>{escape(section.title)}</h2>{findings}'
        f'<div class="figures">{figures}</div>{table}<p class="caption">{escape(caption)}</p></section>'
    )
