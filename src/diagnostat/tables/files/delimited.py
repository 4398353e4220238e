"""CSV and its dialects."""

import codecs
import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from diagnostat.errors import Choice, DataError
from diagnostat.messages import Note
from diagnostat.tables.files.encoding import detect_encoding, encoding_note
from diagnostat.tables.files.layout import HEAD_ROWS, Header, decimals_proved, find_header, trim
from diagnostat.tables.files.rows import BLOCK, Rows, are_full, blank_end, count_marks, mended_rows
from diagnostat.tables.files.sheet import Sheet
from diagnostat.tables.limits import LIMITS, require_shape, require_within
from diagnostat.tables.source import TableFile, stop_to_ask
from diagnostat.tables.typing.cells import MISSING_MARKS, is_value

_CODE = re.compile(r"\n\s*(?:0\d|\d{16})")  # digits that a float would lose


def read_delimited(source: TableFile, verbatim: bool) -> Sheet:
    data, in_place, notes = _as_utf8(source)
    first = _first_lines(_lines(data), source.header_row or 0)
    separator = source.separator or _detect_separator(first)
    head = _head(first, separator)
    require_shape(1, max(map(len, head), default=0))
    header = find_header(head, source.header_row)
    width, head = len(header.names), head[header.end :]
    breaks, separators, spaced = count_marks(data, separator)
    require_shape((breaks or data.count(b"\r")) - header.end, width)
    decimals = decimals_proved(head)
    # A small file is searched to its end for codes such as 042.
    searched = _head(list(_lines(data)), separator)[header.end :] if len(data) < BLOCK else head
    options = _number_options(searched, source, separator, decimals)
    parse = partial(_parse, separator, width, options)

    # Take each line for a full row, and then check that it was.
    last, blanks = breaks + (not data.endswith(b"\n")), blank_end(data, separator)
    separators -= ("".join(first[: header.end]) + b"".join(blanks).decode()).count(separator)
    text = Path(source).absolute() if in_place else data
    rows = Rows(text, header.end, range(header.end + 1, last + 1 - len(blanks)), spaced=spaced)
    cells = None
    countable = width > 1 and options.get("decimal") != separator
    if countable and rows.numbers and head and len(head[0]) == width:
        with suppress(pd.errors.ParserError):  # a long row, or an open quote
            cells = parse(rows)
    if cells is not None and blanks:
        cells = _without_last(cells, len(blanks))
    if (
        cells is None
        or len(cells) != len(rows.numbers)
        or not are_full(cells, separators, separator, b'"' in data)
    ):
        rows = mended_rows(list(_lines(data)), separator, header)
        cells = parse(rows)
    cells.index = pd.Index(rows.numbers)
    sheet = trim(cells, header)
    if not source.short_rows:
        _ask_about_short_rows(rows, sheet, header)
    written = None
    if verbatim:
        written = rows.parse(separator, width, dtype=object, na_filter=False)[: len(rows.numbers)]
        written = written.set_axis(rows.numbers).loc[sheet.cells.index]
        written = written[[n - 1 for n in sheet.positions]].set_axis(sheet.cells.columns, axis=1)
    notes += sheet.notes
    return replace(sheet, notes=notes, decimals=decimals, separator=separator, written=written)


def _as_utf8(source: TableFile) -> tuple[bytes, bool, tuple[str, ...]]:
    """The file's text, whether the file holds just those bytes, and a note of its encoding."""
    data = stored = Path(source).read_bytes()
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(LIMITS["bytes when unpacked"] + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise DataError("{path!r} is damaged. Compress it again.", path=str(source)) from None
        require_within(Note("The file"), len(data), "bytes when unpacked")
    encoding = source.encoding or detect_encoding(data)
    try:
        if not codecs.lookup(encoding).name.startswith("utf-8"):
            blocks = (data[start : start + BLOCK] for start in range(0, len(data), BLOCK))
            data = b"".join(map(str.encode, codecs.iterdecode(blocks, encoding)))
        elif not data.isascii():
            data.decode()
    except UnicodeError:
        raise DataError(
            "{path!r} is not {name} text throughout. Give its `encoding`, or save it as CSV UTF-8.",
            path=str(source),
            name=encoding,
        ) from None
    if 0 in data:
        data = data.replace(b"\0", b"")  # pandas would end the cell there
    return data, data is stored, () if source.encoding else encoding_note(encoding)


def _lines(data: bytes) -> Iterator[str]:
    file = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig")
    while line := file.readline(LIMITS["characters in one line"] + 1):
        if len(line) > LIMITS["characters in one line"]:
            require_within(Note("The file"), len(line), "characters in one line")
        yield line


def _first_lines(lines: Iterator[str], skipped: int) -> list[str]:
    first, size = list(islice(lines, min(skipped, LIMITS["rows"]))), 0
    for count, line in enumerate(islice(lines, HEAD_ROWS)):
        first.append(line)
        size += len(line)
        if size > BLOCK and count > 20:  # a very wide table
            break
    if first and re.match(r"(?i)\s*<(?:\?xml|!doctype|html|table|meta|head)", first[0]):
        raise DataError("The file is a web page or XML. Open it in Excel and save it as xlsx.")
    return first


def _head(lines: list[str], separator: str) -> list[list[str]]:
    try:
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:  # one enormous field: this is not the separator, or a quote is left open
        return [line.split(separator) for line in lines]


def _detect_separator(lines: list[str]) -> str:
    """Of those that occur in most lines, the one that leaves most numbers whole."""
    if lines and (stated := re.match(r'"?sep=(.)', lines[0])):
        return stated[1]
    spread = {each: sum(each in line for line in lines) for each in ",\t;|"}
    rivals = [each for each, count in spread.items() if 2 * count > max(spread.values())]
    if len(rivals) < 2:
        return rivals[0] if rivals else ","

    def merit(separator: str) -> tuple[int, int, bool]:
        rows = _head(lines, separator)
        whole = sum(len(cell) for row in rows for cell in row[:100] if is_value(cell.strip()))
        return whole, sum(len(row) > 1 for row in rows), separator != ","

    return max(rivals, key=merit)


def _number_options(
    head: Sequence[Sequence[str]], source: TableFile, separator: str, decimals: frozenset[str]
) -> dict[str, Any]:
    """How pandas may read columns of plain numbers as numbers, for speed. The rest stay text."""
    if source.decimal:
        decimal = source.decimal
    elif len(decimals) == 1:
        (decimal,) = decimals
    elif not decimals and separator != ";":
        decimal = "."
    else:
        return {"dtype": object, "na_filter": False}
    kept = {mark.rpartition("=")[2] for mark in map(str, source.not_missing)}
    coded = [row for row in head if _CODE.search("\n" + "\n".join(row))]
    columns = enumerate(zip_longest(*coded, fillvalue=""))
    codes = {n: object for n, cells in columns if _CODE.search("\n" + "\n".join(cells))}
    marks = [mark for mark in MISSING_MARKS if mark not in kept]
    return {"dtype": codes or None, "decimal": decimal, "na_values": marks}


def _parse(separator: str, width: int, options: dict[str, Any], rows: Rows) -> pd.DataFrame:
    cells = rows.parse(separator, width, **options)
    # A column that turns to text far down comes back half parsed.
    loose = cells.columns[cells.dtypes.to_numpy() == np.dtype(object)]
    if mixed := [n for n in loose if pd.api.types.infer_dtype(cells[n]) != "string"]:
        cells[mixed] = rows.parse(separator, width, **options | {"dtype": object}, usecols=mixed)
    return cells


def _without_last(cells: pd.DataFrame, count: int) -> pd.DataFrame:
    """Drop blank last rows, which made pandas take whole numbers for floats."""
    cells = cells[:-count]
    for n in cells.select_dtypes(float):
        values = cells[n].to_numpy()
        if all(
            np.all((part == part.round()) & (abs(part) < 2**53)) for part in (values[:9], values)
        ):
            cells[n] = values.astype(np.int64)
    return cells


def _ask_about_short_rows(rows: Rows, sheet: Sheet, header: Header) -> None:
    if short := [row for row in rows.short if row in sheet.cells.index]:
        count = rows.short[short[0]]
        message = Note(
            "Row {row} has only {count} field{count:plural} and ends before column {name!r}, so "
            "its cells may have shifted. If they have, correct the file.",
            row=short[0],
            count=count,
            name=next(filter(None, header.names[count:])),
        )
        choice = Choice(Note("Only blanks at the end were left out"), {"short_rows": True})
        stop_to_ask("short_rows", (), message, [choice])
