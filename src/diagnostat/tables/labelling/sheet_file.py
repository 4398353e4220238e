"""Read a sheet of labels from a workbook, a CSV file, a frame or text."""

import os
from pathlib import Path

import pandas as pd

from diagnostat.errors import DataError
from diagnostat.tables.files.workbook import read_workbook
from diagnostat.tables.labelling.rows import Label, from_csv, from_grid
from diagnostat.tables.source import TableFile
from diagnostat.tables.typing.cells import level_name

_LARGEST = 20_000_000  # bytes


def read_labels(given: object) -> list[Label]:
    """Text of several lines is the sheet itself, and any other is its path."""
    if isinstance(given, str) and "\n" in given:
        return from_csv(given)
    if not isinstance(given, str | os.PathLike):
        frame = pd.DataFrame(given)
        return from_grid([list(map(str, frame.columns)), *_texts(frame)])
    if not (path := Path(given)).is_file():
        raise DataError(
            "There is no file {path!r} for `labels`. Check its name and folder.", path=str(path)
        )
    if path.stat().st_size > _LARGEST:
        raise DataError("{path!r} is too large to be a sheet of labels.", path=str(path))
    content = path.read_bytes()
    if content[:4] in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        sheet = read_workbook(TableFile(path, sheet=1, header_row=0), verbatim=True)
        rows = range(1, max(sheet.cells.index, default=0) + 1)  # so that a message counts rightly
        return from_grid(_texts(sheet.cells.reindex(rows)))
    return from_csv(_decoded(content, path))


def _texts(cells: pd.DataFrame) -> list[list[str]]:
    rows = cells.to_numpy(dtype=object).tolist()
    return [["" if pd.isna(cell) else level_name(cell) for cell in row] for row in rows]


def _decoded(content: bytes, path: Path) -> str:
    """A sheet has too few words to tell its encoding by, so these are Excel's own, in turn."""
    is_wide = content[:2] in (b"\xff\xfe", b"\xfe\xff")
    for encoding in ["utf-16"] if is_wide else ["utf-8-sig", "gb18030"]:
        try:
            return content.decode(encoding)
        except UnicodeError:
            continue
    raise DataError("{path!r} cannot be read as text. Save it as xlsx.", path=str(path))
