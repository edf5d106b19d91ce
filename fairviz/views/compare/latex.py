"""A table as LaTeX, with a row for each model so that it fits a page at a readable size."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from fairviz.views.compare.marks import signed, signs_key
from fairviz.views.compare.provenance import format_provenance
from fairviz.views.compare.table import RANGE, Row, Table

PREAMBLE = r"\usepackage[T1]{fontenc} \usepackage{booktabs,tabularx}"
_FIGURES_ACROSS, _LINES_A_PAGE = 4, 48
_SIGNS = (
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # else the \\ before them takes them as its argument
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\`{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "-": "-{}", '"': "''"}
    | {"λ": r"$\lambda$", "Δ": r"$\Delta$", "±": r"$\pm$", "·": r"$\cdot$", "×": r"$\times$"}
    | {"≤": r"$\le$", "≥": r"$\ge$", "−": "$-$", "†": r"$^\dagger$", "‡": r"$^\ddagger$"}
)
# A run of characters that pdfLaTeX would stop at, or else any one character.
_PIECE = re.compile(f"((?:[^ -~¡-ſ–—‘’“”…€{re.escape(''.join(_SIGNS))}]|[ĦħĸĿŀŉŦŧſ])+)|.")


def latex_text(text: str) -> str:
    """Beyond the Latin alphabets, XeLaTeX and LuaLaTeX get the characters, and pdfLaTeX their code points."""

    def written(piece: re.Match[str]) -> str:
        if not piece[1]:
            return _SIGNS.get(piece[0], piece[0])
        points = " ".join(f"U+{ord(character):04X}" for character in piece[1])
        return rf"\ifdefined\Umathcode {''.join(filter(str.isprintable, piece[1]))}\else({points})\fi{{}}"

    return _PIECE.sub(written, unicodedata.normalize("NFC", " ".join(text.split())))


def latex(table: Table) -> str:
    """Blocks of a few figures each, in as many floats as they need."""
    blocks = [_block(table, rows, noted=place == 0) for place, rows in enumerate(_dealt(table))]
    signs = signs_key(column.caveats for column in table.columns)
    # The caption has the task, rule and seed already. The comments have every field.
    preset = format_provenance({name: text for name, text in table.provenance.items() if name == "preset"})
    caption = latex_text(f"{table.caption} {preset} {signs}")
    each, lines = max(1, _LINES_A_PAGE // (len(table.columns) + 4)), [f"% Needs {PREAMBLE}"]
    lines += [f"% {name}: {latex_text(text)}" for name, text in table.provenance.items()]
    for start in range(0, len(blocks), each):
        lines += [r"\begin{table*}", rf"\caption{{{'Continued.' if start else caption}}}", r"\footnotesize"]
        lines += [*blocks[start : start + each], r"\end{table*}"]
    return "\n".join([*lines, ""])


def _dealt(table: Table) -> Iterator[Sequence[Row]]:
    for _, rows in table.sections():
        across = _FIGURES_ACROSS // max(1 if row.between == RANGE else len(row.measures) for row in rows)
        yield from (rows[start : start + across] for start in range(0, len(rows), across))


def _block(table: Table, rows: Sequence[Row], noted: bool) -> str:
    def line(*cells: str) -> str:
        return " & ".join(cells) + r" \\"

    def figure(mean: str, spread: str) -> str:
        return latex_text(mean) + (rf" {{\scriptsize {latex_text(spread)}}}" if spread else "")

    names = [
        signed(column.title, column.caveats) + (f" ({column.note})" if noted and column.note else "")
        for column in table.columns
    ]
    figures = ([figure(*text) for text in row.texts()] for row in rows)
    columns = r"@{}>{\raggedright}p{0.31\linewidth}" + r"@{\ }>{\raggedleft\arraybackslash}X" * len(rows)
    return "\n".join(
        [
            rf"\par\medskip\noindent\begin{{tabularx}}{{\linewidth}}{{{columns}@{{}}}}",
            r"\toprule",
            line(rf"\emph{{{latex_text(rows[0].section)}}}", *(latex_text(row.title) for row in rows)),
            r"\midrule",
            *map(line, map(latex_text, names), *figures),
            r"\bottomrule",
            r"\end{tabularx}",
        ]
    )
