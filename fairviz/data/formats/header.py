"""Finding the header among a file's first rows."""

import re
from itertools import pairwise

from fairviz.data.cells import BLANK_AMONG_NUMBERS
from fairviz.errors import FairvizError

_FIGURE = re.compile(r"[\W\d]*\d[\W\d]*([eE][-+]?\d+)?")
_PERIOD = re.compile(r"(19|20)\d\d([-/.]\d\d?){0,2}|\d\d?[-/.]\d\d?[-/.](19|20)\d\d")
# A row of text is data if this fraction of its categories recurs below, and a header up to the second.
_DATA_RECURRENCE, _HEADER_RECURRENCE = 0.8, 0.5

Row = list[str]


def choose_header(top: list[Row], asked: int | None) -> int:
    """The header's row, counted from 1, or 0 if there is none."""
    rows = {number: [cell.strip() for cell in row] for number, row in enumerate(top, start=1)}
    rows = {number: row for number, row in rows.items() if any(row)}
    if not rows:
        raise FairvizError("The file is empty, or starts with too many empty rows.")
    if asked is None:
        return _likely_header(rows)
    if asked and asked not in rows:
        raise FairvizError(f"Row {asked} is empty, so it cannot be the header. Choose another header row.")
    return asked


def _likely_header(rows: dict[int, Row]) -> int:
    """Titles fill few cells. Of the fuller rows, the header is the last with words above the numbers."""
    filled = {number: sum(map(bool, row)) for number, row in rows.items()}
    lower = list(rows)[len(rows) // 2 :]
    usual = sorted(filled[number] for number in lower)[len(lower) // 2]
    header, *below = [number for number in rows if filled[number] > usual / 2]
    numeric = [
        place
        for place in range(len(rows[header]) if not below else len(rows[below[-1]]))
        if sum(_is_figure(rows[number], place) for number in lower) > len(lower) / 2
    ]

    def get_rows_below(number: int) -> list[Row]:
        return [rows[other] for other in below if other > number]

    for number in below if numeric else ():
        if (
            not all(_is_word(rows[number], place) for place in numeric)
            or len(set(rows[number]) - {""}) < len(set(rows[header]) - {""})
            or rows[number] == rows[header]
            or _find_recurring_words(rows[number], get_rows_below(number))
        ):
            break
        header = number
    row, body = rows[header], get_rows_below(header)
    is_data = _is_numeric_row_data(row, body, numeric) if numeric else _is_text_row_data(row, body)
    if is_data is None:
        raise FairvizError(
            f'Row {header} ("{", ".join(row)[:60]}") could be the header or a row of data. '
            f"Set `header_row` to {header} if it names the columns, or to 0 if there is no header."
        )
    return 0 if is_data else header


def _is_numeric_row_data(row: Row, body: list[Row], numeric_columns: list[int]) -> bool | None:
    """Whether the candidate header of a table with numeric columns is data. None if that is ambiguous."""
    has_recurring_words = bool(_find_recurring_words(row, body))
    figures = {index: row[index] for index in numeric_columns if _is_figure(row, index)}
    if worded_columns := [index for index in numeric_columns if _is_word(row, index)]:
        # A data row can have a word such as "Exempt" for a number, and a header can have years.
        word_columns = {index for index in range(len(row)) if _is_word(row, index)} - set(worded_columns)
        is_typical = word_columns <= _find_recurring_words(row, body) and not _are_column_names(figures)
        return bool(figures) and is_typical and (has_recurring_words or len(figures) > len(worded_columns))
    has_words = any(_is_word(row, index) for index in range(len(row)))
    if not figures:
        return has_recurring_words or not has_words
    is_in_range = all(_is_in_range(text, _get_cells(body, index)) for index, text in figures.items())
    is_above_text = any(
        _is_figure(row, index) and not any(_is_figure(other, index) for other in body)
        for index in range(len(row))
    )
    if is_above_text and not has_recurring_words:
        return False
    if _are_column_names(figures):
        if has_recurring_words and (is_in_range or len(figures) < 3):
            return True
        if not is_in_range:
            return False
        return None if has_words or (len(figures) > 1 and next(iter(figures.values())) in "01") else True
    return True if has_recurring_words or not has_words or is_in_range else None


def _is_text_row_data(row: Row, body: list[Row]) -> bool | None:
    """Whether the candidate header of a table of text is data. None if that is ambiguous."""
    if len(row) > 1 and body[:2] == [row, row]:
        return True
    recurring_count = len(_find_recurring_words(row, body))
    category_count = sum(
        _is_word(row, index) and len(set(cells := _get_cells(body, index))) <= len(cells) / 2
        for index in range(len(row))
    )
    # A column may be named after one of its values, as "approved" is.
    if recurring_count <= _HEADER_RECURRENCE * max(category_count, 1):
        return False
    return True if recurring_count >= max(_DATA_RECURRENCE * category_count, 2) else None


def _are_column_names(figures: dict[int, str]) -> bool:
    """Whether the figures are years or dates, or count the columns as pandas' default names do."""
    texts = list(figures.values())
    if all(map(_PERIOD.fullmatch, texts)):
        return True
    return (
        all(text.isdecimal() and len(text) < 6 for text in texts)
        and (len(texts) > 1 or texts == ["0"])
        and all(int(b) - int(a) == j - i for (i, a), (j, b) in pairwise(figures.items()))
    )


def _is_in_range(text: str, cells: list[str]) -> bool:
    """Whether a figure is like the others in its column: in their form, and not far outside their range."""
    numbers = [float(cell) for cell in cells if re.fullmatch(r"-?\d+(\.\d+)?", cell)]
    if not numbers or not re.fullmatch(r"-?\d+(\.\d+)?", text):
        return re.sub(r"\d+", "0", text) in {re.sub(r"\d+", "0", cell) for cell in cells}
    if "." not in text and all("." in cell for cell in cells):
        return False
    spread = max(numbers) - min(numbers)
    return min(numbers) - spread <= float(text) <= max(numbers) + spread


def _find_recurring_words(row: Row, body: list[Row]) -> set[int]:
    """Return the columns in which the row's word is also a value further down. Repeats of the row aside."""
    others = [other for other in body if other != row]
    return {
        index for index in range(len(row)) if _is_word(row, index) and row[index] in _get_cells(others, index)
    }


def _get_cells(rows: list[Row], index: int) -> list[str]:
    return [row[index] for row in rows if index < len(row) and row[index]]


def _is_figure(row: Row, place: int) -> bool:
    return place < len(row) and bool(_FIGURE.fullmatch(row[place]))


def _is_word(row: Row, place: int) -> bool:
    return place < len(row) and row[place].lower() not in BLANK_AMONG_NUMBERS and not _is_figure(row, place)
