"""Which encoding a file's bytes are in: chardet's answer, or the user's if chardet is unsure."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from diagnostat.errors import Choice, DataError
from diagnostat.messages import Note
from diagnostat.tables.source import stop_to_ask

_DETECTED = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp950", "cp1252")
_OFFERED = ("utf-8", "gb18030", "cp950", "cp1252", "cp1250", "cp1251", "cp932", "cp949")
_BLOCK, _TELLING_LINES, _SAMPLE_BYTES = 1 << 16, 200, 4096
_LEAST_CONFIDENCE = 0.005  # chardet gives a few right words 0.01 to 0.2, and a mere guess 0


def detect_encoding(data: bytes) -> str:
    """chardet sees each cell that is not ASCII once, since digits and repeats mislead it."""
    start = data[:_SAMPLE_BYTES]
    if (
        start.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"))
        or start.count(0) > len(start) / 8
    ):
        sample = start
    elif not (sample := _distinct_cells(data)):
        return "utf-8"
    import chardet

    best, *rivals = chardet.detect_all(
        sample,
        ignore_threshold=True,
        compat_names=False,
        include_encodings=_DETECTED,
        no_match_encoding=None,
    )
    to_beat = max([_LEAST_CONFIDENCE, *(2 * each["confidence"] for each in rivals)])
    if best["encoding"] and best["confidence"] >= min(to_beat, 0.8):
        return best["encoding"]
    if not (choices := list(_choices(sample))):
        raise DataError(
            "The file is not a table that can be read. Save it as CSV or xlsx, or give its "
            "`encoding`."
        )
    message = Note("The file does not say how its text is encoded. Which of these looks right?")
    stop_to_ask("encoding", (), message, choices)


def encoding_note(encoding: str) -> tuple[str, ...]:
    note = Note("The text was read as {name}. If it looks wrong, give `encoding`.", name=encoding)
    return () if encoding.lower().startswith("utf") else (note,)


def _distinct_cells(data: bytes) -> bytes:
    lines = islice(_lines_beyond_ascii(data), _TELLING_LINES)
    cells = dict.fromkeys(re.split(rb'[,;\t"]', b",".join(lines)))
    sample = b" ".join(cell for cell in cells if not cell.isascii())
    return sample[: sample.find(b" ", _SAMPLE_BYTES) + 1 or len(sample)]


def _lines_beyond_ascii(data: bytes) -> Iterator[bytes]:
    start = len(data) if data.isascii() else 0
    while start < len(data):
        end = data.find(b"\n", start + _BLOCK) + 1 or len(data)
        if not (block := data[start:end]).isascii():
            yield from (line for line in block.splitlines() if not line.isascii())
        start = end


def _choices(sample: bytes) -> Iterator[Choice]:
    seen = set()
    for encoding in _OFFERED:
        with suppress(UnicodeError):
            text = sample.decode(encoding)
            if text not in seen and "\0" not in text:
                seen.add(text)
                label = Note("{text} ({encoding})", text=text[:40], encoding=encoding)
                yield Choice(label, {"encoding": encoding})
