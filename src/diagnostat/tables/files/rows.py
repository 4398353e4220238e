"""Parse a text table's rows with pandas, which pads a short row without a word.

Counting the separators shows that no row was short. Only if that count is off does Python's
slower csv module look at each row.
"""

import csv
import io
import warnings
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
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
    text: Path | bytes  # UTF-8; pandas reads a file on several threads
    skip: int  # lines above the first row
    numbers: np.ndarray | range  # each row's number in the file
    short: dict[int, int] = field(default_factory=dict)  # row -> its fields, where too few
    spaced: bool = True  # whether a field may start with a space, which takes time to skip

    def parse(self, separator: str, width: int, **options: object) -> pd.DataFrame:
        if not len(self.numbers):
            raise DataError("The table has a header but no rows. Export it again.")
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                io.BytesIO(self.text) if isinstance(self.text, bytes) else self.text,
                sep=separator,
                header=None,
                names=range(width),
                skiprows=self.skip,
                skip_blank_lines=False,
                skipinitialspace=self.spaced,
                keep_default_na=False,
                compression=None,
                low_memory=len(self.numbers) > _FEW_ROWS,
                **options,
            )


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


def blank_end(data: bytes, separator: str) -> list[bytes]:
    """The last lines, as far as they hold nothing but separators."""
    end = data[-BLOCK:]
    return end[len(end.rstrip(b"\r\n" + separator.encode())) :].splitlines()[1:]


def are_full(cells: pd.DataFrame, separators: int, separator: str, quoted: bool) -> bool:
    """Whether the rows have every field and none is blank, given that none has too many."""
    spare = separators - len(cells) * (cells.shape[1] - 1)
    if quoted and (spare or _is_blank(cells.iloc[:, -1]).any()):  # a cell may hold a separator
        for n in cells.select_dtypes(["str", "object"]):
            counts = cells[n].value_counts(sort=False)
            spare -= np.dot([text.count(separator) for text in counts.index.tolist()], counts)
    blank = np.ones(len(cells), dtype=bool)
    for n in cells:
        if not (blank := blank & _is_blank(cells[n])).any():
            return spare == 0
    return False


def _is_blank(column: pd.Series) -> np.ndarray:
    return (column.isna() | (column == "") if column.dtype == object else column.isna()).to_numpy()


def mended_rows(lines: Sequence[str], separator: str, header: Header) -> Rows:
    """A copy without blank rows and extra empty fields, and with short rows filled."""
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
    return Rows(text.getvalue().encode(), 0, np.asarray(numbers), short)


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
