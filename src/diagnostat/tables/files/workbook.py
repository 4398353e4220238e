"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from diagnostat.errors import Choice, DataError, listing, require_choice
from diagnostat.messages import Note
from diagnostat.tables.files.layout import HEAD_ROWS, decimals_proved, find_header, trim
from diagnostat.tables.files.sheet import Sheet, as_text
from diagnostat.tables.limits import require_within
from diagnostat.tables.source import TableFile, stop_to_ask
from diagnostat.tables.typing.cells import level_name, matching

_FILLED_CELL = re.compile(rb""" r=["']([A-Z]+)(\d+)["'][^>]*(?<!/)>""")
# Cells outside A1:BZ299999, and outside A1:ZZZ999. A sheet within either is within the limit.
_FAR_CELLS = (
    re.compile(rb""" r=["'](?:[C-Z][A-Z]|[A-Z]{3}|[A-Z][A-Z]?(?:[3-9]\d{5}|\d{7}))"""),
    re.compile(rb""" r=["'][A-Z]+(?:\d{4}|(?<=[A-Z]{4}))"""),
)
_FORMULA_ONLY = re.compile(  # a formula whose result is empty text says t="str"
    rb"""<c r="([A-Z]+)(\d+)"(?![^>]* t="str")[^>]*>"""
    rb"""<f(?:[^>]*/>|[^<]*</f>)(?:<v ?/>|<v></v>)?</c>"""
)


def read_workbook(source: TableFile, verbatim: bool) -> Sheet:
    try:
        # From an open file, so that its content decides the format and not its extension.
        with open(source, "rb") as file:
            is_zip = file.read(2) == b"PK"  # `is_zipfile` would find the theme inside an xls
            formulas = _survey(source) if is_zip else {}
            file.seek(0)
            with CalamineWorkbook.from_filelike(file) as book:
                page, notes = _choose_sheet(book, source.sheet)
                rows = page.to_python(skip_empty_area=False, empty_as_none=True)
    except (CalamineError, zipfile.BadZipFile, zlib.error, ElementTree.ParseError) as error:
        raise DataError(
            "{path!r} cannot be opened as a workbook ({error}). Remove any password and save it "
            "again as xlsx.",
            path=str(source),
            error=str(error),
        ) from None
    grid = np.array(rows, dtype=object, ndmin=2)
    # A cell merged down several rows shows its value for each of them.
    for (top, left), (bottom, _) in page.merged_cell_ranges or ():
        if top < grid.shape[0] and left < grid.shape[1]:
            grid[top : bottom + 1, left] = grid[top, left]
    head = grid[: HEAD_ROWS + (source.header_row or 0)]
    texts = [["" if cell is None else level_name(cell) for cell in row] for row in head]
    header = find_header(texts, source.header_row)
    cells = pd.DataFrame(grid, index=range(1, len(grid) + 1), dtype=object).iloc[header.end :]
    if len(list(filter(None, header.names))) > 1:  # with one column, a blank row is a blank cell
        cells = cells.loc[[any(map(_is_filled, row)) for row in grid[header.end :]]]
    sheet = trim(cells, header)
    # A number's own cell has no decimal mark, so only numbers typed as text are evidence.
    typed = [[cell if isinstance(cell, str) else "" for cell in row] for row in head[header.end :]]
    decimals = decimals_proved(typed)
    if "," in decimals and any(isinstance(cell, float) and cell % 1 for cell in head.flat):
        decimals |= {"."}  # Excel took the other fractions for numbers, and these not
    written = as_text(sheet.cells) if verbatim else None
    names = dict(zip(sheet.positions, sheet.cells.columns, strict=True))
    bare = sorted(formulas.get(page.name, ()), reverse=True)
    uncomputed = {names[at]: row for row, at in bare if at in names and row in sheet.cells.index}
    notes += sheet.notes
    return replace(sheet, notes=notes, decimals=decimals, written=written, uncomputed=uncomputed)


def _is_filled(cell: object) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def _survey(source: TableFile) -> dict[str, set[tuple[int, int]]]:
    """Refuse an xlsx file that is too large, and find each sheet's formulas that have no result.

    A sheet is loaded as a full rectangle, so one far cell costs as much as a huge table.
    """
    with zipfile.ZipFile(source) as archive:
        size = sum(part.file_size for part in archive.infolist())
        require_within(Note("The workbook"), size, "bytes when unpacked")
        if "xl/workbook.xml" not in archive.namelist():
            raise DataError(
                "{path!r} cannot be opened: it is a zip file but no xlsx workbook. Unpack it, or "
                "save it as xlsx.",
                path=str(source),
            )
        formulas: dict[str, set[tuple[int, int]]] = {}
        for part in archive.namelist():
            unseen = list(_FAR_CELLS)
            for block in _blocks(archive, part):
                unseen = [far for far in unseen if not far.search(block)]
                for letters, row in _FORMULA_ONLY.findall(block) if b"<f" in block else ():
                    formulas.setdefault(part, set()).add((int(row), _column_number(letters)))
            if not unseen:
                _require_small(_blocks(archive, part))
        return {_sheet_name(archive, part): cells for part, cells in formulas.items()}


def _blocks(archive: zipfile.ZipFile, part: str) -> Iterator[bytes]:
    """Each overlaps the one before, so that no cell is cut in two."""
    with archive.open(part) as file:
        block = b""
        while more := file.read(1 << 22):
            yield (block := block[-10_000:] + more)


def _require_small(blocks: Iterator[bytes]) -> None:
    n_rows = n_columns = 0
    for found in filter(None, map(_FILLED_CELL.findall, blocks)):
        letters, digits = map(set, zip(*found, strict=True))
        n_rows = max(n_rows, *map(int, digits))
        n_columns = max(n_columns, *map(_column_number, letters))
        require_within(Note("The workbook"), n_rows * n_columns, "cells in one sheet")


def _sheet_name(archive: zipfile.ZipFile, part: str) -> str:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    ids = {link.get("Id") for link in links if f"/{part}".endswith(link.get("Target", "?"))}
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    linked = (s for s in sheets for key, id in s.items() if key.endswith("}id") and id in ids)
    return next((sheet.attrib["name"] for sheet in linked), "")


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _choose_sheet(
    book: CalamineWorkbook, wanted: str | int | None
) -> tuple[CalamineSheet, tuple[str, ...]]:
    """The sheet asked for, or else the first table, provided that it dwarfs every other."""
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    load = partial(book.get_sheet_by_name, load_merged_cells=True)
    if wanted is not None:
        names = [each.name for each in sheets]
        numbered = {str(number): name for number, name in enumerate(names, 1)}
        name = matching(str(wanted), names) or numbered.get(str(wanted), str(wanted))
        require_choice(Note("sheet"), name, names)
        return load(name), ()
    pages = (load(each.name) for each in sheets if each.visible == SheetVisibleEnum.Visible)
    first, sizes = None, {}
    for page in pages:
        if page.height:
            sizes[page.name] = page.height * page.width if _is_table(page) else 0
            if first is None or (_is_table(page) and not _is_table(first)):
                first = page
    if first is None:
        raise DataError("The workbook's visible sheets are empty. Name another with `sheet`.")
    own = sizes.pop(first.name)
    if any(2 * size > own for size in sizes.values()):
        names = [first.name, *filter(sizes.__getitem__, sizes)]
        message = Note("The workbook has several tables: {names}.", names=listing(names))
        choices = [Choice(Note("Read {name!r}", name=name), {"sheet": name}) for name in names]
        stop_to_ask("sheet", (), message, choices)
    note = Note(
        "Sheet {name!r} was read, and {count} more left. Choose another with `sheet`.",
        name=first.name,
        count=len(sizes),
    )
    return first, (note,) if sizes else ()


def _is_table(page: CalamineSheet) -> bool:
    return min(page.height, page.width) > 1
