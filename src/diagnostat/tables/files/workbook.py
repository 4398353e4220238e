"""Excel workbooks."""

import re
import zipfile
import zlib
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from diagnostat.errors import DataError, listing, require_choice
from diagnostat.messages import Note
from diagnostat.tables.files.layout import HEAD_ROWS, decimals_proved, find_header, trim
from diagnostat.tables.files.sheet import Sheet, as_text
from diagnostat.tables.limits import require_within
from diagnostat.tables.source import TableFile
from diagnostat.tables.typing.cells import level_name, matching

_FILLED_CELL = re.compile(rb""" r=["']([A-Z]+)(\d+)["'][^>]*(?<!/)>""")


def read_workbook(source: TableFile, verbatim: bool) -> Sheet:
    try:
        if zipfile.is_zipfile(source):
            _require_small(source)
        # From an open file, so that its content decides the format and not its extension.
        with open(source, "rb") as file, CalamineWorkbook.from_filelike(file) as book:
            page, notes = _choose_sheet(book, source.sheet)
            grid = np.array(page.to_python(skip_empty_area=False), dtype=object, ndmin=2)
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise DataError(
            f"{str(source)!r} cannot be opened as a workbook ({error}). Remove any password and "
            "save it again as xlsx."
        ) from None
    # A cell merged down several rows shows its value for each of them.
    for (top, left), (bottom, _) in page.merged_cell_ranges or ():
        if top < grid.shape[0] and left < grid.shape[1]:
            grid[top : bottom + 1, left] = grid[top, left]
    head = grid[: HEAD_ROWS + (source.header_row or 0)]
    header = find_header([list(map(level_name, row)) for row in head], source.header_row)
    grid[grid == ""] = None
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
    return replace(sheet, notes=notes + sheet.notes, decimals=decimals, written=written)


def _is_filled(cell: object) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def _require_small(source: TableFile) -> None:
    """A sheet is loaded as a full rectangle, so one far cell costs as much as a huge table."""
    with zipfile.ZipFile(source) as archive:
        parts = archive.infolist()
        require_within("The workbook", sum(part.file_size for part in parts), "bytes when unpacked")
        if "xl/workbook.xml" not in archive.namelist():
            raise zipfile.BadZipFile("it is another kind of zip file")
        for part in parts:
            n_rows = n_columns = 0
            with archive.open(part) as file:
                rest = b""
                for block in iter(partial(file.read, 1 << 22), b""):
                    if found := _FILLED_CELL.findall(rest + block):
                        letters, digits = map(set, zip(*found, strict=True))
                        n_rows = max(n_rows, *map(int, digits))
                        n_columns = max(n_columns, *map(_column_number, letters))
                        require_within("The workbook", n_rows * n_columns, "cells in one sheet")
                    rest = block[-256:]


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
        require_choice("sheet", name, names)
        return load(name), ()
    pages = (load(each.name) for each in sheets if each.visible == SheetVisibleEnum.Visible)
    first, sizes = None, {}
    for page in pages:
        if page.height:
            sizes[page.name] = page.height * page.width if _is_table(page) else 0
            if first is None or (_is_table(page) and not _is_table(first)):
                first = page
    if first is None:
        raise DataError("The workbook's visible sheets are empty. Name another with --sheet.")
    own = sizes.pop(first.name)
    if any(2 * size > own for size in sizes.values()):
        raise DataError(
            f"The workbook has several tables: {listing([first.name, *sizes])}. Choose one with "
            "--sheet."
        )
    note = Note(
        "Sheet {name!r} was read, and {count} more left. Choose another with --sheet.",
        name=first.name,
        count=len(sizes),
    )
    return first, (note,) if sizes else ()


def _is_table(page: CalamineSheet) -> bool:
    return min(page.height, page.width) > 1
