"""Excel workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from datetime import date
from xml.etree import ElementTree

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from fairviz.classroom import capped
from fairviz.data.formats.grid import TOP_ROWS, Grid, ReadOptions, check_shape, check_unpacked
from fairviz.data.formats.header import choose_header
from fairviz.data.values import listed, value_name
from fairviz.errors import FairvizError

# A sheet is held whole, with the empty cells between those that are filled.
MAX_SHEET_CELLS = 30_000_000
# A cell with a value. One that has only a format, such as a fill colour, is an empty element.
_FILLED_CELL = re.compile(rb'c [^>]*?\br="([A-Z]{1,4})(\d{1,9})"[^>]*(?<!/)>\s*<(?!/)')


def read_excel(content: bytes, options: ReadOptions) -> Grid:
    try:
        archive = zipfile.ZipFile(io.BytesIO(content)) if zipfile.is_zipfile(io.BytesIO(content)) else None
        sheet_paths = _find_sheet_paths(archive) if archive else {}
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        worksheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        sheets = tuple(sheet.name for sheet in worksheets)
        if not sheets or options.sheet not in (None, *sheets):
            raise FairvizError(f'There is no sheet "{options.sheet or ""}". Choose from {listed(sheets)}.')
        visible_names = [sheet.name for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible]
        candidates = [options.sheet] if options.sheet else visible_names or list(sheets)
        if archive:
            candidates = [_choose_sheet(archive, {name: sheet_paths[name] for name in candidates})]
        loaded = (book.get_sheet_by_name(name, load_merged_cells=False) for name in candidates)
        sheet = max(loaded, key=lambda sheet: sheet.height * sheet.width)
        check_shape(sheet.height, sheet.width)
        rows = sheet.to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile, zlib.error, KeyError, ElementTree.ParseError) as error:
        raise FairvizError(
            "This is no Excel workbook, or it is damaged or has a password. Save it again as .xlsx or CSV."
        ) from error
    top = [[value_name(cell) for cell in row] for row in rows[:TOP_ROWS]]
    header = choose_header(top, options.header_row)
    names = top[header - 1] if header else [""] * len(top[0])
    columns = [_column([row[place] for row in rows[header:]]) for place in range(len(names))]
    others = [name for name in sheets if name != sheet.name]
    notes = [f'Read the sheet "{sheet.name}", not {listed(others)}.'] if others else []
    return Grid(names, columns, header, top, sheets, notes=notes)


def _find_sheet_paths(archive: zipfile.ZipFile) -> dict[str, str]:
    """Map each sheet's name to its member of the archive."""
    if "xl/workbook.xml" not in archive.namelist():
        raise FairvizError("This is a ZIP archive, not an .xlsx workbook. Unpack it, or save it as .xlsx.")
    check_unpacked(
        sum(member.file_size for member in archive.infolist() if "worksheets/" not in member.filename)
    )
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {element.get("Id"): element.get("Target", "") for element in relationships}
    return {
        sheet.get("name", ""): "xl/" + targets[value].lstrip("/").removeprefix("xl/")
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for attribute, value in sheet.items()
        if attribute.endswith("}id") and value in targets
    }


def _choose_sheet(archive: zipfile.ZipFile, sheet_paths: dict[str, str]) -> str:
    """Return the name of the sheet with the most values, after checking that it is small enough to load."""
    check_unpacked(sum(archive.getinfo(path).file_size for path in sheet_paths.values()))
    name = max(sheet_paths, key=lambda name: _count_values(archive.read(sheet_paths[name])))
    xml, limit = archive.read(sheet_paths[name]), capped(MAX_SHEET_CELLS, "cells")
    row_count = max(map(int, re.findall(rb'row r="(\d{1,9})"', xml)), default=0)
    column_count = max(map(_column_number, set(re.findall(rb'c r="([A-Z]{2,4})', xml))), default=26)
    if row_count * column_count > limit:  # the quick bound counts formatted cells too
        row_count = column_count = 0
        for cell in _FILLED_CELL.finditer(xml):
            row_count, column_count = max(row_count, int(cell[2])), max(column_count, _column_number(cell[1]))
            if row_count * column_count > limit:
                raise FairvizError(
                    f'The sheet "{name}" spans {row_count:,} rows and {column_count:,} columns or more, '
                    f"and the limit for Excel is {limit:,} cells. Delete stray cells outside the table, "
                    "or save it as CSV."
                )
    return name


def _count_values(xml: bytes) -> int:
    return xml.count(b"v></") + xml.count(b"is></")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _column(cells: Sequence[object]) -> pa.ChunkedArray:
    values = [None if cell == "" else cell for cell in cells]
    kinds = {type(value) for value in values if value is not None}
    if kinds and kinds <= {int, float}:
        return pa.chunked_array([pa.array(values, pa.float64())])
    if kinds and all(issubclass(kind, date) for kind in kinds):
        return pa.chunked_array([pa.array(pd.Series(values, dtype="datetime64[us]"))])
    return pa.chunked_array([pa.array([value_name(cell) for cell in cells], pa.string())])
