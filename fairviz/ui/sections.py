"""The sections of a comparison or a robustness study, as cards."""

from collections.abc import Callable, Sequence
from pathlib import Path

import streamlit as st

from fairviz.classroom import heavy_work
from fairviz.metrics.gaps import Criterion
from fairviz.sweeps.sweep import Sweep
from fairviz.ui.components import show_figure
from fairviz.ui.explorer import stored_state
from fairviz.ui.shell import palette
from fairviz.ui.text import plain
from fairviz.views.compare.comparison import Comparison
from fairviz.views.compare.latex import latex
from fairviz.views.compare.provenance import build_image_layout
from fairviz.views.compare.rule import Rule
from fairviz.views.compare.sections import Section, comparison_sections
from fairviz.views.compare.table import STYLE, Table
from fairviz.views.theme import Palette

Maker = Callable[[], Sequence[Section]]


def compare(sweeps: Sequence[Sweep], gap: Criterion, rule: Rule, colours: Palette) -> Sequence[Section]:
    def make() -> Sequence[Section]:
        return comparison_sections(Comparison(sweeps, gap, rule), colours)

    return kept_sections(make, sweeps, (gap, rule, colours))


def kept_sections(make: Maker, sweeps: Sequence[Sweep], choices: tuple) -> Sequence[Section]:
    """`make` runs again when the sweeps or `choices` change."""
    return _kept(make, [*map(stored_state, sweeps)], repr(choices))


@st.cache_resource(max_entries=16, show_spinner=False)
def _kept(_make: Maker, stored: list[object], choices: str) -> Sequence[Section]:
    with heavy_work():
        return _make()


def show_sections(name: str, sections: Sequence[Section]) -> None:
    """`name` starts the names of the files to download."""
    st.html(STYLE)
    st.html(Path(__file__).parent / "static" / "sections.css")
    for section in sections:
        with st.container(border=True, key=f"section-{section.key}"):
            if section.table:
                _show_table(f"{name}-{section.key}", section.title, section.table)
            else:
                _show_figures(name, section)


def _show_figures(name: str, section: Section) -> None:
    st.subheader(plain(section.title), anchor=False)
    count = len(section.figures)
    with st.container(key=f"figures-{section.key}"):
        places = st.columns([2.6 / count] * count + [1] * bool(section.findings), gap="medium")
    for index, figure in enumerate(section.figures):
        with places[index]:
            image_layout = build_image_layout(figure, section.title, section.provenance, palette())
            show_figure(figure, f"Plot: {section.title}", f"{name}-{section.key}-{index + 1}", image_layout)
    if section.findings:
        first, *rest = map(plain, section.findings)
        places[-1].container(key=f"findings-{section.key}").markdown("\n\n".join([f"**{first}**", *rest]))
    st.caption(plain(section.caption))


def _show_table(name: str, title: str, table: Table) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(plain(title), anchor=False)
        downloads = {
            "CSV": ("csv", "text/csv", table.csv),
            "LaTeX": ("tex", "text/x-tex", lambda: latex(table).encode()),
        }
        row = st.container(horizontal=True, width="content")
        for label, (suffix, kind, text) in downloads.items():
            file = f"{name}.{suffix}"
            row.download_button(label, text, file, kind, file, on_click="ignore", icon=":material/download:")
    st.html(table.html(palette()))
    st.caption(plain(table.caption))
