"""Rewriting text with single quotes, or with runs of whitespace between its cells, as standard CSV."""

import csv
import io
import re

COMMENT_PREFIXES = ("#", "%", "|", "sep=")
MIN_WHITESPACE_COLUMNS = 3


def convert_single_quotes(text: str, delimiter: str) -> str:
    """Put single-quoted cells in double quotes. An apostrophe that does not enclose a whole cell stays."""
    mark = re.escape(delimiter)
    padding = "" if delimiter == " " else " *"
    cell = r""""(?:[^"]|"")*+"|'((?:[^'\\\r\n]|\\.|'')*+)'"""
    pattern = rf"(?<![^{mark}\r\n]){padding}(?:{cell}){padding}(?![^{mark}\r\n])"

    def requote(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0].strip(" ")
        return '"{}"'.format(re.sub(r"\\(['\"\\%])|'(')", r"\1\2", match[1]).replace('"', '""'))

    return re.sub(pattern, requote, text)


def uses_single_quotes(sample: str, delimiter: str) -> bool:
    """Whether the first line, or half of all lines, hold a single-quoted cell."""
    lines = [line for line in sample.splitlines() if line.strip()]
    is_quoted = [convert_single_quotes(line, delimiter).count("'") < line.count("'") for line in lines]
    return any(is_quoted[:1]) or sum(is_quoted) > len(lines) / 2


def convert_whitespace(text: str) -> str:
    """Return whitespace-separated text as comma-separated. A comment line becomes a row of one cell."""
    output = io.StringIO()
    csv.writer(output).writerows(map(_split_line, text.splitlines()))
    return output.getvalue()


def is_whitespace_separated(sample: str, delimiter: str | None) -> bool:
    """Whether whitespace makes a better table than `delimiter`, which is None for a single column."""
    lines = [line for line in sample.splitlines() if line.strip() and not line.startswith(COMMENT_PREFIXES)]
    lines = lines[:-1] or lines  # the sample may end within a line
    if delimiter not in (None, "\t") or len(lines) < 2:
        return False
    # The second half, because titles and a header without row names can be shorter.
    widths = {len(_split_line(line)) for line in lines[len(lines) // 2 :]}
    if len(widths) > 1 or (width := widths.pop()) < MIN_WHITESPACE_COLUMNS:
        return False
    tab_widths = {len(row) for row in csv.reader(lines[len(lines) // 2 :], delimiter="\t")}
    is_tab_separated = len(tab_widths) == 1 and min(tab_widths) > 2
    return delimiter is None or (not is_tab_separated and len(_split_line(lines[0])) == width)


def _split_line(line: str) -> list[str]:
    if line.startswith(COMMENT_PREFIXES):
        return [line]
    spaced = line.replace("\t", " ").strip()
    if "'" in spaced:
        spaced = convert_single_quotes(spaced, " ")
    return next(csv.reader([spaced], delimiter=" ", skipinitialspace=True))
