"""Files that are opened by mistake, and hold no table that could be read."""

import re
import zipfile
from pathlib import Path

from diagnostat.errors import DataError
from diagnostat.messages import Note

_PICTURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|BM....\0{4}|RIFF....WEBP|....ftyphei", re.DOTALL
)
_BY_MEMBER = {
    "word/document.xml": Note("a Word document"),
    "ppt/presentation.xml": Note("a PowerPoint presentation"),
}


def refuse_other_kinds(path: Path, start: bytes) -> None:
    """`start` is the file's first 12 bytes."""
    if kind := _kind(path, start):
        raise DataError(
            "{path!r} is {kind}, not a table. Put the data in Excel, with one row for each "
            "patient, and open that file.",
            path=str(path),
            kind=kind,
        )


def _kind(path: Path, start: bytes) -> str | None:
    if _PICTURE.match(start):
        return Note("a picture")
    if start.startswith(b"%PDF-"):
        return Note("a PDF document")
    is_old_word = start.startswith(b"\xd0\xcf\x11\xe0") and path.suffix.lower() in (".doc", ".wps")
    if is_old_word or start.startswith(b"{\\rtf"):
        return Note("a Word document")
    if start.startswith(b"PK\x03\x04"):
        try:
            with zipfile.ZipFile(path) as archive:
                return next(filter(None, map(_BY_MEMBER.get, archive.namelist())), None)
        except zipfile.BadZipFile:
            pass  # the workbook's reader says what is wrong
    return None
