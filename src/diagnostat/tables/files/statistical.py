"""SPSS, Stata and SAS files, with the types that they declare."""

import codecs
import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from diagnostat.errors import DataError
from diagnostat.tables.files.encoding import detect_encoding, encoding_note
from diagnostat.tables.files.sheet import Sheet, as_text
from diagnostat.tables.files.typed import from_frame
from diagnostat.tables.limits import require_shape
from diagnostat.tables.source import TableFile

STATISTICAL = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
_DAY, _YEAR = 86_400, 31_556_952  # seconds
# By program: a display format, the seconds in one of its units, and its day 0 (None: a duration).
# pyreadstat converts only some formats, and takes a duration for a time of day.
_SPSS = (
    (r"[AEJS]?DATE(TIME)?|[QMW].?YR|YMDHMS", 1, "1582-10-14"),
    (r"[DM]?TIME", 1, None),
)
_STATA = (
    (r"%-?T?D.*|%-?TB.*", _DAY, "1960-01-01"),
    (r"%-?TC.*", 0.001, "1960-01-01"),
    (r"%-?TW.*", _YEAR / 52, "1960-01-04"),
    (r"%-?TM.*", _YEAR / 12, "1960-01-15"),
    (r"%-?TQ.*", _YEAR / 4, "1960-02-15"),
    (r"%-?TH.*", _YEAR / 2, "1960-04-01"),
    (r"%-?TY.*", _YEAR, "0000-07-01"),
)
_SAS = (
    (r"TIME|HHMM|HOUR|MMSS", 1, None),
    (
        r"DATETIME|M?DY?A?T?E?AMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|TOD|TIMEAMPM|NLDATM\w*|NLTIM\w*"
        r"|(IS|[BE])8601(D[NTXZ]|T[MXZ]|L[XZ])|EURDFDT",
        1,
        "1960-01-01",
    ),
    (
        r"DATE|DAY|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MON(YY|NAME|TH)|YYMON|YEAR|QTRR?"
        r"|WEEK(DAT[EX]|DAY|[UVW])|WORDDAT[EX]|DOWNAME|JUL(IAN|DAY)|NLDATE\w*|(IS|[BE])8601DA"
        r"|EURDF\w+|MINGUO|NENGO",
        _DAY,
        "1960-01-01",
    ),
)
_TIME_FORMATS = {".sav": _SPSS, ".zsav": _SPSS, ".dta": _STATA, ".sas7bdat": _SAS, ".xpt": _SAS}


def read_statistical(source: TableFile, verbatim: bool) -> Sheet:
    """Values declared missing arrive blank. Value labels are kept beside their codes."""
    path, suffix = Path(source), Path(source).suffix.lower()
    read = partial(_read, STATISTICAL[suffix], path, disable_datetime_conversion=True)
    encoding = source.encoding
    unstated = encoding is None and _states_no_encoding(path)
    _, about = read("latin-1" if unstated else encoding, metadataonly=True)
    require_shape(about.number_rows or 0, about.number_columns)
    frame, about = read("latin-1" if unstated else encoding)
    if unstated and not (text := _all_text(frame, about).encode("latin-1")).isascii():
        encoding = detect_encoding(text)
        frame, about = read(encoding)
    used, formats = about.variable_to_label, about.value_labels
    if _TIME_FORMATS[suffix] is _SAS:
        used = {name: _format_name(each) for name, each in used.items()}
        formats = _sas_catalogue(path, encoding)
    labels = {name: formats[used[name]] for name in used if used[name] in formats}
    for name in frame.select_dtypes("number"):
        shown = _format_name(about.original_variable_types.get(name) or "")
        rule = next((r for r in _TIME_FORMATS[suffix] if re.fullmatch(r[0], shown)), None)
        if rule:
            frame[name] = _as_time(frame[name], *rule[1:])
        elif about.readstat_variable_types[name] == "float":  # stores 99.9 as 99.900002
            values, places = np.unique(frame[name].to_numpy(np.float32), return_inverse=True)
            frame[name] = values.astype(str).astype(float)[places]
    cells = from_frame(frame).cells
    measures = {name: each for name, each in about.variable_measure.items() if each != "unknown"}
    written = as_text(cells) if verbatim else None
    notes = encoding_note(encoding) if unstated and encoding else ()
    return Sheet(cells, notes, labels=labels, written=written, measures=measures)


def _read(reader: str, path: Path, encoding: str | None, **options: bool) -> tuple[Any, Any]:
    import pyreadstat

    if encoding:  # as iconv spells it
        encoding = codecs.lookup(encoding).name.replace("iso8859", "iso-8859").replace("_", "-")
        encoding = encoding.removesuffix("-sig")
    try:
        return getattr(pyreadstat, reader)(path, encoding=encoding, **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise DataError(
            "{path!r} cannot be read ({error}). Give its `encoding`, or save it again.",
            path=str(path),
            error=str(error),
        ) from None


def _states_no_encoding(path: Path) -> bool:
    """SAS transport files do not, nor do Stata's before its release 14 (format 118)."""
    with path.open("rb") as file:
        is_unicode = re.search(rb"<release>1(1[89]|[2-9])", file.read(40))
    return path.suffix.lower() in (".dta", ".xpt") and not is_unicode


def _all_text(frame: pd.DataFrame, about: Any) -> str:
    cells = [
        cell for name in frame.select_dtypes(exclude="number") for cell in frame[name].unique()
    ]
    labels = [label for each in about.value_labels.values() for label in each.values()]
    texts = (*frame.columns, *about.column_labels, *labels, *cells)
    return "\n".join(text for text in texts if isinstance(text, str))


def _format_name(shown: str) -> str:
    """Without its width and decimals: WORKSHOP5. is the format WORKSHOP."""
    return re.sub(r"\d*\.?\d*$", "", shown.upper())


def _sas_catalogue(path: Path, encoding: str | None) -> dict[str, dict[object, str]]:
    """SAS keeps value labels in a file beside the data."""
    places = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    if not (found := next(filter(Path.is_file, places), None)):
        return {}
    formats = _read("read_sas7bcat", found, encoding)[1].value_labels
    return {_format_name(name): labels for name, labels in formats.items()}


def _as_time(numbers: pd.Series, unit: float, origin: str | None) -> np.ndarray:
    milliseconds = (numbers.to_numpy(float) * unit * 1000).round()
    spans = np.where(abs(milliseconds) < 1e15, milliseconds, np.nan).astype("timedelta64[ms]")
    return spans if origin is None else np.datetime64(origin, "ms") + spans
