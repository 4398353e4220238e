"""CSV and its dialects."""

import csv
import io
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import TextIO

import chardet
import numpy as np
import pandas as pd

from diagnostat.errors import DataError
from diagnostat.messages import Note
from diagnostat.tables.files.layout import HEAD_ROWS, decimals_proved, find_header, trim
from diagnostat.tables.files.rows import BLOCK, EvenRows, mended_rows, rows_in_place
from diagnostat.tables.files.sheet import Sheet
from diagnostat.tables.limits import LIMITS, require_shape, require_within
from diagnostat.tables.source import TableFile
from diagnostat.tables.typing.cells import MISSING_MARKS, is_value

_ENCODINGS = (
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "gb18030",
    "cp950",
    "cp1252",
)
_CODE = re.compile(r"^\s*(?:0\d|\d{16})", re.MULTILINE)  # digits that a float would lose


def read_delimited(source: TableFile, verbatim: bool) -> Sheet:
    encoding = source.encoding or _detect_encoding(source)
    try:
        return _read(source, encoding, verbatim)
    except UnicodeError:
        raise DataError(
            f"{str(source)!r} is not {encoding} text throughout. Give its --encoding, or save it "
            "as CSV UTF-8."
        ) from None


def _read(source: TableFile, encoding: str, verbatim: bool) -> Sheet:
    with open(source, encoding=encoding) as file:
        lines = _lines(file)
        first = _first_lines(lines, source.header_row or 0)
        separator = source.separator or _detect_separator(first)
        head = _head(first, separator)
        require_shape(1, max(map(len, head), default=0))
        header = find_header(head, source.header_row)
        require_shape(_count_lines(source) - header.end, len(header.names))
        body = None
        if encoding.startswith("utf-8"):
            body = rows_in_place(Path(source).absolute(), separator, header)
        body = body or mended_rows(chain(first, lines), separator, header)
    head = head[header.end :]
    decimals = decimals_proved(head)
    parse = partial(_parse, body, separator, len(header.names))
    sheet = trim(_parse_numbers_too(parse, head, source, separator, decimals), header)
    short = [row for row in body.short if row in sheet.cells.index]
    if short and not source.short_rows:
        count = body.short[short[0]]
        raise DataError(
            f"Row {short[0]} has only {count} field(s) and ends before column "
            f"{next(filter(None, header.names[count:]))!r}, so its cells may have shifted. Correct "
            "it, or give --short-rows if only blanks at the end were left out."
        )
    written = None
    if verbatim:
        written = parse(dtype=object, na_filter=False).loc[sheet.cells.index]
        written = written[[n - 1 for n in sheet.positions]].set_axis(sheet.cells.columns, axis=1)
    notes = sheet.notes
    if not source.encoding and not encoding.lower().startswith("utf"):
        note = Note(
            "The text was read as {name}. If it looks wrong, give --encoding.", name=encoding
        )
        notes = (note, *notes)
    return replace(sheet, notes=notes, decimals=decimals, separator=separator, written=written)


def _detect_encoding(source: TableFile) -> str:
    with open(source, "rb") as file:
        blocks = iter(lambda: file.read(BLOCK) + file.readline(BLOCK), b"")
        lines = (line for b in blocks if not b.isascii() or 0 in b for line in io.BytesIO(b))
        telling = (
            line
            for line in lines
            if not line.isascii() or (0 in line and 3 * line.count(0) >= len(line))
        )
        sample = b"".join(islice(telling, 200))
    encoding = chardet.detect(sample, compat_names=False, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise DataError(
            f"{str(source)!r} is not a table that can be read. Save it as CSV or xlsx, or give its "
            "--encoding."
        )
    return encoding


def _count_lines(source: TableFile) -> int:
    with open(source, "rb") as file:
        blocks = iter(partial(file.read, BLOCK), b"")
        return sum(
            int(np.count_nonzero(np.frombuffer(block, np.uint8) == 10)) or block.count(b"\r")
            for block in blocks
        )


def _lines(file: TextIO) -> Iterator[str]:
    while line := file.readline(LIMITS["characters in one line"] + 1):
        require_within("The file", len(line), "characters in one line")
        yield line.replace("\0", "")  # pandas would end the cell there


def _first_lines(lines: Iterator[str], skipped: int) -> list[str]:
    first, size = list(islice(lines, min(skipped, LIMITS["rows"]))), 0
    for count, line in enumerate(islice(lines, HEAD_ROWS)):
        first.append(line)
        size += len(line)
        if size > BLOCK and count > 20:  # a very wide table
            break
    if first:
        first[0] = first[0].lstrip("\ufeff")
        if re.match(r"\s*<(?:\?xml|!doctype|html|table|meta|head)", first[0], re.IGNORECASE):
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


def _parse(body: EvenRows, separator: str, width: int, **options: object) -> pd.DataFrame:
    if not len(body.numbers):
        raise DataError("The table has a header but no rows. Export it again.")
    if isinstance(body.text, io.BytesIO):
        body.text.seek(0)
    cells = pd.read_csv(
        body.text,
        sep=separator,
        header=None,
        names=range(width),
        skiprows=body.skip,
        skip_blank_lines=False,
        keep_default_na=False,
        compression=None,
        **options,
    )
    return cells.set_axis(body.numbers)


def _parse_numbers_too(
    parse: partial[pd.DataFrame],
    head: Sequence[Sequence[str]],
    source: TableFile,
    separator: str,
    decimals: frozenset[str],
) -> pd.DataFrame:
    """Columns of plain numbers as numbers, for speed. Every other column stays text."""
    if source.decimal:
        decimal = source.decimal
    elif len(decimals) == 1:
        (decimal,) = decimals
    elif not decimals and separator != ";":
        decimal = "."
    else:
        return parse(dtype=object, na_filter=False)
    kept = {mark.rpartition("=")[2] for mark in map(str, source.not_missing)}
    marks = [mark for mark in MISSING_MARKS if mark not in kept]
    columns = enumerate(zip_longest(*head, fillvalue=""))
    codes = {n: object for n, cells in columns if _CODE.search("\n".join(cells))}
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        cells = parse(dtype=codes, decimal=decimal, na_values=marks)
    # A column that turns to text far down comes back half parsed.
    mixed = [
        n
        for n, dtype in cells.dtypes.items()
        if dtype == np.dtype(object) and pd.api.types.infer_dtype(cells[n]) != "string"
    ]
    if mixed:
        cells[mixed] = parse(dtype=object, na_values=marks, usecols=mixed)
    return cells
