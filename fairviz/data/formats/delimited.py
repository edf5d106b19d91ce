"""CSV, TSV and whitespace-separated text."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice, takewhile

import pyarrow as pa
from pyarrow import csv as arrow_csv

from fairviz.data.formats import dialects
from fairviz.data.formats.grid import TOP_ROWS, Grid, ReadOptions, check_shape
from fairviz.data.formats.header import choose_header
from fairviz.data.identifiers import is_id_name
from fairviz.data.values import counted
from fairviz.errors import FairvizError

_DIALECT_LINES = 60
_DIALECT_CHARACTERS = 50_000
_BLOCK_BYTES = 4 << 20
# A first column may well be named "{id}" or "<b>x</b>".
_MARKUP = re.compile(r"""\s*((\[\s*)?\{\s*["']|\[[\r\n]|<\?xml|<!|<html|<table)""")


class _RaggedRowError(FairvizError):
    """A row has more or fewer cells than the header."""


def read_delimited(content: bytes, options: ReadOptions) -> Grid:
    encoding = options.encoding or _encoding(content)
    with _translate_errors(encoding):
        sample = "".join(islice(_lines(content, encoding), _DIALECT_LINES))[:_DIALECT_CHARACTERS]
        if "\0" in sample:
            raise FairvizError(
                "The file holds NUL characters, so it is not plain text. Save it again as CSV."
            )
        if _MARKUP.match(sample):
            raise FairvizError("This is JSON, XML or HTML, not a table. Save it as CSV, Excel or Parquet.")
        grid = _parse_dialect(
            content, encoding, options.delimiter or _delimiter(sample), sample, options.header_row
        )
    if encoding.lower().startswith("utf") or content.isascii():
        return grid
    note = f"Read in the encoding {encoding}. If accents look wrong, choose another."
    return replace(grid, notes=[*grid.notes, note])


def decode_text(content: bytes, options: ReadOptions) -> str:
    encoding = options.encoding or _encoding(content)
    with _translate_errors(encoding):
        return io.TextIOWrapper(io.BytesIO(content), encoding).read()


def _parse_dialect(
    content: bytes, encoding: str, delimiter: str, sample: str, header_row: int | None
) -> Grid:
    if delimiter == " ":
        return parse_csv(
            dialects.convert_whitespace(content.decode(encoding)).encode(), "utf-8", ",", header_row
        )

    def parse_single_quoted() -> Grid:
        text = dialects.convert_single_quotes(content.decode(encoding), delimiter)
        return parse_csv(text.encode(), "utf-8", delimiter, header_row)

    if dialects.uses_single_quotes(sample, delimiter):
        return parse_single_quoted()
    try:
        return parse_csv(content, encoding, delimiter, header_row)
    except _RaggedRowError:
        # Weka quotes only the cells that need it, and the first of them can come late.
        with suppress(FairvizError):
            if b"'" in content:
                return parse_single_quoted()
        raise


@contextmanager
def _translate_errors(encoding: str) -> Iterator[None]:
    try:
        yield
    except (UnicodeError, LookupError) as error:
        raise FairvizError(f'The file is not text in the encoding "{encoding}". Save it as UTF-8.') from error
    except (csv.Error, pa.ArrowInvalid) as error:
        raise FairvizError(
            f"The file cannot be read as CSV: {str(error)[:200]}. Look for a quote that is not closed."
        ) from error


def _encoding(content: bytes) -> str:
    import chardet

    # With DOS and old Mac code pages to choose from, a table's few accents often pick the wrong one.
    era = chardet.EncodingEra.MODERN_WEB
    # The first accent can come late.
    accent = None if content.isascii() else re.search(rb"[\x80-\xff]", content)
    size = accent.start() + _BLOCK_BYTES if accent else _DIALECT_CHARACTERS
    found = chardet.detect(content, encoding_era=era, max_bytes=size, prefer_superset=True)
    if found["encoding"] is None:
        raise FairvizError(
            f"The file holds {found['mime_type'] or 'binary data'}, not text. "
            "Save it as CSV, Excel or Parquet."
        )
    return found["encoding"]


def _lines(content: bytes, encoding: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(content), encoding, newline="")


def _delimiter(sample: str) -> str:
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    # Only what `parse_csv` reads. Unasked, clevercsv takes punctuation in cells for other quoting.
    candidates = [SimpleDialect(mark, '"', "") for mark in ("", ",", ";", "\t", "|") if mark in sample]
    detector = ConsistencyDetector()
    best = detector.get_best_dialects(detector.compute_consistency_scores(sample, candidates))
    marks = {str(dialect.delimiter) for dialect in best}
    if dialects.is_whitespace_separated(sample, None if "" in marks else min(marks)):
        return " "
    if "" in marks:  # a single column
        return ","
    if len(marks) > 1:
        raise FairvizError("It is unclear what separates the columns. Name the delimiter (`delimiter`).")
    return marks.pop()


def parse_csv(content: bytes, encoding: str, delimiter: str, asked_header: int | None) -> Grid:
    with _translate_errors(encoding):
        return _parse_rows(content, encoding, delimiter, asked_header)


def _parse_rows(content: bytes, encoding: str, delimiter: str, asked_header: int | None) -> Grid:
    reader = csv.reader(_lines(content, encoding), delimiter=delimiter)
    top, last_lines = [], [0]
    for row in islice(reader, TOP_ROWS):
        top.append(row)
        last_lines.append(reader.line_num)
    header = choose_header(top, asked_header)
    skipped_count, notes = header, []
    if not header:
        usual_width = len(max(reversed(top), key=bool))
        comments = takewhile(
            lambda row: not row or (row[0].startswith(dialects.COMMENT_PREFIXES) and len(row) != usual_width),
            top,
        )
        if skipped_count := len(list(comments)):
            notes.append(f"Left out: {counted(skipped_count, 'line')} of comment above the table.")
    names = top[header - 1] if header else [""] * max(map(len, top[skipped_count:]))
    check_shape(0, len(names))
    body = [row for row in top[skipped_count:] if len(row) > 1 and any(row)]
    # Some programs end each row of data, but not the header, with a delimiter.
    if body and all(row[len(names) :] == [""] for row in body):
        names = [*names, ""]
    elif _has_row_names(names, body):
        names = ["row name", *names]
        notes.append('The header has one cell too few, so the first column is read as "row name".')
    if last_lines[skipped_count] == last_lines[-1]:
        return Grid(names, [pa.chunked_array([], pa.string())] * len(names), header, top)

    columns, skipped = _columns(content, encoding, delimiter, last_lines[skipped_count], len(names))
    notes += [
        f'Left out: {counted(len(skipped), "line")} of one cell, such as "{s[:60]}".' for s in skipped[:1]
    ]
    last_cell = "".join(columns[-1][-1:].to_pylist())
    if "\n" in last_cell and b'"' not in content[-16:]:
        raise FairvizError(
            f'The quote before "{last_cell[:40].splitlines()[0]}" is never closed. Close or remove it.'
        )
    return Grid(names, columns, header, top, usual_mark="." if delimiter == "," else None, notes=notes)


def _has_row_names(names: list[str], body: list[list[str]]) -> bool:
    """R writes unique row names first, with no column name. An unquoted delimiter adds a cell too."""
    if len(body) < 2 or any(len(row) != len(names) + 1 for row in body):
        return False
    first_cells, second_cells = ({row[index] for row in body} for index in (0, 1))
    if len(first_cells) < len(body) or any(re.fullmatch(r"-?\d*\.\d\d+", cell) for cell in first_cells):
        return False
    return not is_id_name(names[0]) or len(second_cells) == len(body)


def _columns(
    content: bytes, encoding: str, delimiter: str, skip_lines: int, width: int
) -> tuple[list[pa.ChunkedArray], list[str]]:
    """Every cell as text, and the lines that are remarks and not rows."""
    skipped, ragged = [], []

    def on_ragged(row: arrow_csv.InvalidRow) -> str:
        if not row.text.replace(delimiter, "").strip():
            return "skip"
        # A remark has no open quote, which would have swallowed the rows after it.
        if row.actual_columns == 1 and "\n" not in row.text.strip():
            skipped.append(row.text)
            return "skip"
        ragged.append(row)
        return "error"

    keys = [str(place) for place in range(width)]
    batches, rows = [], 0
    try:
        for batch in arrow_csv.open_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(
                use_threads=False,
                block_size=_BLOCK_BYTES,
                skip_rows=skip_lines,
                column_names=keys,
                encoding=encoding,
            ),
            arrow_csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, invalid_row_handler=on_ragged
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
        ):
            batches.append(batch)
            rows += len(batch)
            check_shape(rows + len(skipped), width)
    except pa.ArrowInvalid as error:
        if not ragged:
            raise
        raise _RaggedRowError(
            f"Row {ragged[0].number:,} has {counted(ragged[0].actual_columns, 'cell')}, but the header has "
            f'{width:,}. It starts "{ragged[0].text[:60]}". Put quotes around cells that hold '
            f'"{delimiter}", complete or remove the row, or choose another header row.'
        ) from error
    return [pa.chunked_array([b[place] for b in batches], pa.string()) for place in range(width)], skipped
