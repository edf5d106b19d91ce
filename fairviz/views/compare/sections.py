"""A result as a list of sections, which a page, a terminal and a folder of files all show alike."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from fairviz.views.compare import tables, tsne
from fairviz.views.compare.comparison import Comparison
from fairviz.views.compare.fronts import fronts_figure
from fairviz.views.compare.provenance import Provenance, get_provenance
from fairviz.views.compare.table import Table
from fairviz.views.compare.verdict import verdict
from fairviz.views.theme import Palette


@dataclass(frozen=True)
class Section:
    """`key` names its files. `findings` stand before the figures, and `caption` under them."""

    key: str
    title: str
    findings: Sequence[str] = ()
    figures: Sequence[dict[str, Any]] = ()
    caption: str = ""
    table: Table | None = None
    provenance: Provenance = field(default_factory=dict)


def attach_provenance(sections: Iterable[Section], provenance: Provenance) -> list[Section]:
    return [
        replace(
            section,
            provenance=provenance,
            table=section.table and replace(section.table, provenance=provenance),
        )
        for section in sections
    ]


def fronts_section(comparison: Comparison, palette: Palette) -> Section:
    caption = (
        f"{comparison.subject}: {comparison.runs()}. Up and right is better. A line follows the weights that "
        "each repeat picks on its own validation rows as more accuracy is given up, and its band is one "
        f"SD of the gap either way. The large mark is the pick with {comparison.rule_text}, "
        "or else the nearest."
    )
    title = f"{comparison.score_title} against {comparison.gap_name}"
    return Section("fronts", title, verdict(comparison), [fronts_figure(comparison, palette)], caption)


def tsne_section(comparison: Comparison, palette: Palette) -> Section | None:
    figure = tsne.tsne_figure(comparison, palette)
    return Section("tsne", "t-SNE of each z", figures=[figure], caption=tsne.CAPTION) if figure else None


def table_section(key: str, title: str, table: Table | None) -> Section | None:
    return Section(key, title, table=table) if table else None


def comparison_sections(comparison: Comparison, palette: Palette) -> list[Section]:
    """Each stored part gives a section."""
    sections = [
        fronts_section(comparison, palette),
        table_section("groups", "Each method at its chosen weight", tables.papers_table(comparison)),
        tsne_section(comparison, palette),
        table_section("probes", "What probes read from z", tables.probes_table(comparison)),
        table_section("downstream", "Classifiers trained on z", tables.downstream_table(comparison)),
        table_section("folds", "The same, in five folds", tables.downstream_table(comparison, "folds")),
    ]
    return attach_provenance(filter(None, sections), get_provenance([comparison]))
