"""CSV and its dialects."""

import codecs
import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from diagnostat.errors import Choice, DataError
from diagnostat.messages import Note
from diagnostat.tables.files.encoding import detect_encoding, encoding_note
from diagnostat.tables.files.layout import HEAD_ROWS, Header, decimals_proved, find_header, trim
from diagnostat.tables.files.rows import BLOCK, Rows, count_marks, full_rows, mended_rows
from diagnostat.tables.files.sheet import Sheet
from diagnostat.tables.limits import LIMITS, require_shape, require_within
from diagnostat.tables.source import TableFile, stop_to_ask
from diagnostat.tables.typing.cells import MISSING_MARKS, is_value

_RIVAL_LINES = 40  # enough to choose between separators
_CODE = re.compile(r"\n\s*(?:0\d|\d{16})")  # digits that a float would lose


def read_delimited(source: TableFile, verbatim: bool) -> Sheet:
    stored = Path(source).read_bytes()
    data = _unpacked(source, stored) if stored.startswith(b"\x1f\x8b") else stored
    encoding = found = source.encoding or detect_encoding(data)
    try:
        if not ",\n".encode(encoding).endswith(b",\n"):  # UTF-16, whose bytes cannot be counted
            data, encoding = data.decode(encoding).encode(), "utf-8"
        if 0 in data:
            data = data.replace(b"\0", b"")  # pandas would end the cell there
        text = Path(source).absolute() if data is stored else data
        sheet = _read(source, data, text, codecs.lookup(encoding).name, verbatim)
    except UnicodeError:
        raise DataError(
            "{path!r} is not {name} text throughout. Give its `encoding`, or save it as CSV UTF-8.",
            path=str(source),
            name=found,
        ) from None
    return sheet if source.encoding else replace(sheet, notes=encoding_note(found) + sheet.notes)


def _unpacked(source: TableFile, packed: bytes) -> bytes:
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(packed)).read(LIMITS["bytes when unpacked"] + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise DataError("{path!r} is damaged. Compress it again.", path=str(source)) from None
    require_within(Note("The file"), len(data), "bytes when unpacked")
    return data


def _read(
    source: TableFile, data: bytes, text: Path | bytes, encoding: str, verbatim: bool
) -> Sheet:
    lines = partial(_lines, data, encoding)
    first = _first_lines(lines(), source.header_row or 0)
    separator = source.separator or _detect_separator(first)
    head = _head(first, separator)
    require_shape(1, max(map(len, head), default=0))
    header = find_header(head, source.header_row)
    width, head = len(header.names), head[header.end :]
    breaks, separators, spaced = count_marks(data, separator)
    require_shape((breaks or data.count(b"\r")) - header.end, width)
    decimals = decimals_proved(head)
    # A small file is searched to its end for codes such as 042.
    searched = _head(list(lines()), separator)[header.end :] if len(data) < BLOCK else head
    options = _number_options(searched, source, separator, decimals)

    shape = breaks + (not data.endswith(b"\n")) - header.end, width
    rows, cells = Rows(text, encoding, separator, shape, header.end, spaced), None
    # A separator cannot be counted if it may be part of a number, or of a character in GBK.
    countable = options.get("decimal") != separator and (separator < "@" or "utf" in encoding)
    if countable and width > 1 and head and len(head[0]) == width:
        above = "".join(first[: header.end]).count(separator)
        cells = full_rows(data, rows, separators - above, options)
    short: dict[int, int] = {}
    if cells is None:
        rows, numbers, short = mended_rows(list(lines()), separator, header)
        cells, numbered = rows.parse_numbers(options), pd.Index(numbers)
    else:
        numbered = pd.RangeIndex(header.end + 1, header.end + 1 + shape[0])
    cells.index = numbered if len(cells) == len(numbered) else numbered[cells.index]
    sheet = trim(cells, header)
    if not source.short_rows:
        _ask_about_short_rows(short, sheet, header)
    written = None
    if verbatim:
        written = (
            rows.parse(dtype=object, na_filter=False).set_axis(numbered).loc[sheet.cells.index]
        )
        written = written[[n - 1 for n in sheet.positions]].set_axis(sheet.cells.columns, axis=1)
    return replace(sheet, decimals=decimals, separator=separator, written=written)


def _lines(data: bytes, encoding: str) -> Iterator[str]:
    file = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig" if encoding == "utf-8" else encoding)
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
        rows = _head(lines[-_RIVAL_LINES:], separator)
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
    kept = {re.split("[=＝]", mark)[-1] for mark in map(str, source.not_missing)}
    coded = [row for row in head if _CODE.search("\n" + "\n".join(row))]
    columns = enumerate(zip_longest(*coded, fillvalue=""))
    codes = {n: object for n, cells in columns if _CODE.search("\n" + "\n".join(cells))}
    marks = [mark for mark in MISSING_MARKS if mark not in kept]
    return {"dtype": codes or None, "decimal": decimal, "na_values": marks}


def _ask_about_short_rows(fields: dict[int, int], sheet: Sheet, header: Header) -> None:
    if short := [row for row in fields if row in sheet.cells.index]:
        count = fields[short[0]]
        message = Note(
            "Row {row} has only {count} field{count:plural} and ends before column {name!r}, so "
            "its cells may have shifted. If they have, correct the file.",
            row=short[0],
            count=count,
            name=next(filter(None, header.names[count:])),
        )
        choice = Choice(Note("Only blanks at the end were left out"), {"short_rows": True})
        stop_to_ask("short_rows", (), message, [choice])
