"""Parse a text table's rows with pandas, which pads a short row without a word.

Counting the separators shows that no row was short. Only if that count is off does Python's
slower csv module look at each row.
"""

import csv
import io
import warnings
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from diagnostat.errors import DataError
from diagnostat.tables.files.layout import Header

BLOCK = 1 << 18  # bytes counted in one step; they stay in the processor's cache
_FEW_ROWS = 4000  # below this pandas is faster in one piece than in chunks or on threads


@dataclass(frozen=True)
class Rows:
    """Text to parse, from below the header."""

    text: Path | bytes  # pandas reads a UTF-8 file on several threads
    encoding: str
    separator: str
    shape: tuple[int, int]
    skip: int = 0  # lines above the first row
    spaced: bool = True  # whether a field may start with a space, which takes time to skip

    def parse(self, **options: object) -> pd.DataFrame:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                io.BytesIO(self.text) if isinstance(self.text, bytes) else self.text,
                encoding=self.encoding,
                sep=self.separator,
                header=None,
                names=range(self.shape[1]),
                skiprows=self.skip,
                skip_blank_lines=False,
                skipinitialspace=self.spaced,
                keep_default_na=False,
                compression=None,
                low_memory=self.shape[0] > _FEW_ROWS,
                **options,
            )

    def parse_numbers(self, options: dict[str, object]) -> pd.DataFrame:
        cells = self.parse(**options)
        # A column that turns to text far down comes back half parsed.
        loose = cells.columns[cells.dtypes.to_numpy() == np.dtype(object)]
        if mixed := [n for n in loose if pd.api.types.infer_dtype(cells[n]) != "string"]:
            cells[mixed] = self.parse(**options | {"dtype": object}, usecols=mixed)
        return cells


def count_marks(data: bytes, separator: str) -> tuple[int, int, bool]:
    """Line ends, separators, and whether a space follows either. `bytes.count` is slower."""
    codes, breaks, separators, spaced = np.frombuffer(data, np.uint8), 0, 0, False
    for start in range(0, len(codes), BLOCK):
        block, following = codes[start : start + BLOCK], codes[start + 1 : start + BLOCK + 1]
        ends, marks = block == ord("\n"), block == ord(separator)
        breaks += int(np.count_nonzero(ends))
        separators += int(np.count_nonzero(marks))
        if not spaced and data.find(b" ", start, start + BLOCK + 1) >= 0:
            spaced = bool(np.any((ends | marks)[: len(following)] & (following == ord(" "))))
    return breaks, separators, spaced


def full_rows(
    data: bytes, rows: Rows, separators: int, options: dict[str, object]
) -> pd.DataFrame | None:
    """The rows that are not blank, if each is one line and has every field."""
    try:
        cells = rows.parse_numbers(options)
    except pd.errors.ParserError:  # a long row, or an open quote
        return None
    if len(cells) != rows.shape[0]:
        return None
    sign = rows.separator
    if blanks := _blank_lines(cells, data, rows):
        separators -= b"".join(blanks.values()).count(sign.encode())
        cells = _without_rows(cells, list(blanks))
    spare = separators - len(cells) * (cells.shape[1] - 1)
    if b'"' in data and (spare or _is_blank(cells.iloc[:, -1]).any()):  # cells may hold some
        for n in cells.select_dtypes(["str", "object"]):
            counts = cells[n].value_counts(sort=False)
            spare -= np.dot([text.count(sign) for text in counts.index.tolist()], counts)
    return None if spare else cells


def _blank_lines(cells: pd.DataFrame, data: bytes, rows: Rows) -> dict[int, bytes]:
    """By position. A row of marks such as NA is empty too, but is a patient."""
    empty = np.ones(len(cells), dtype=bool)
    for n in cells:
        if not (empty := empty & _is_blank(cells[n])).any():
            return {}
        if empty.sum() < _FEW_ROWS:
            break
    ends = np.r_[-1, np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")), len(data)]
    starts, nothing = ends[rows.skip :] + 1, b' "\r\n' + rows.separator.encode()
    lines = ((n, data[starts[n] : starts[n + 1]]) for n in np.flatnonzero(empty).tolist())
    return {n: line for n, line in lines if not line.strip(nothing)}


def _without_rows(cells: pd.DataFrame, blanks: list[int]) -> pd.DataFrame:
    """Blank rows made pandas take whole numbers for floats."""
    cells = cells[: blanks[0]] if blanks[0] + len(blanks) == len(cells) else cells.drop(blanks)
    for n in cells.select_dtypes(float):
        values = cells[n].to_numpy()
        if all(np.all((v == v.round()) & (abs(v) < 2**53)) for v in (values[:9], values)):
            cells[n] = values.astype(np.int64)
    return cells


def _is_blank(column: pd.Series) -> np.ndarray:
    return (column.isna() | (column == "") if column.dtype == object else column.isna()).to_numpy()


def mended_rows(
    lines: Sequence[str], separator: str, header: Header
) -> tuple[Rows, np.ndarray, dict[int, int]]:
    """A copy without blank rows and extra empty fields, and with short rows filled.

    Also each row's number in the file, and how many fields each short row had.
    """
    width = len(header.names)
    named = max(n + 1 for n, name in enumerate(header.names) if name or n == 0)
    text, numbers, short = io.StringIO(), array("q"), {}
    writer = csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL, lineterminator="\n")
    for row, (fields, line) in enumerate(_records(lines, separator), 1):
        # With one column, a blank line is a blank cell.
        if row <= header.end or not (width == 1 or any(map(str.strip, fields))):
            continue
        if len(fields) > width and any(map(str.strip, fields[named:])):
            raise DataError(
                "Row {row} has {count} fields but the header has {width}: there is a value after "
                "column {name!r}. Put quotes around a cell that holds {separator!r}, or give "
                "`separator` or `header_row`.",
                row=row,
                count=len(fields),
                width=width,
                name=header.names[named - 1],
                separator=separator,
            )
        if 0 < len(fields) < named:
            short[row] = len(fields)
        if len(fields) == width and '"' not in line:
            text.write(line)
        else:
            writer.writerow((fields + [""] * width)[:width])
        numbers.append(row)
    if not numbers:
        raise DataError("The table has a header but no rows. Export it again.")
    rows = Rows(text.getvalue().encode(), "utf-8", separator, (len(numbers), width))
    return rows, np.asarray(numbers), short


def _records(lines: Sequence[str], separator: str) -> Iterator[tuple[list[str], str]]:
    """Each row's fields, and its first line."""
    read = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    reader, start, row = read(lines), 0, 1
    try:
        for fields in reader:
            if reader.line_num > start + 1:  # an unclosed quote would swallow the patients below
                next(read(lines[start : reader.line_num], strict=True))
            yield fields, lines[start]
            start, row = reader.line_num, row + 1
    except csv.Error:
        raise DataError(
            "Row {row} opens a quote that is not closed, or has a cell of more than {limit:,} "
            "characters. Correct that row.",
            row=row,
            limit=csv.field_size_limit(),
        ) from None
