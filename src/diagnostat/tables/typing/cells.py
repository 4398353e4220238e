"""What one cell's text means: a blank, a number, a date or a label."""

import datetime
import re
import unicodedata
from collections.abc import Iterable
from numbers import Real

import numpy as np

from diagnostat.options.signs import NARROW

MISSING_MARKS = (
    *("", "NA", "na", "N/A", "n/a", "N/a", "NaN", "nan", "NAN", "<NA>", "NULL", "?", "."),
    *("#N/A", "#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!"),
)
# Missing only among measurements: elsewhere "-" is a negative test and "null" a genotype.
MEASUREMENT_MARKS = (
    *("-", "--", "---", "–", "—", "——", "/", "\\", "\\n", "null", "missing", "unknown"),
    *("not reported", "not available"),
    *("未查", "未测", "未測", "未做", "未检", "未檢", "缺失", "不详", "不詳", "未知"),
)
# As the exports of SEER, TCGA, the GDC and a pivot table write a blank.
_EXPORT_MARK = re.compile(
    r"\s*(?:'--|blank\(s\)|[(（](?:blanks?|空白?|null)[)）]"
    r"|\[(?:not (?:available|applicable|evaluated|reported)|unknown|discrepancy|pending)\])\s*",
    re.IGNORECASE,
)

_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\u200e\u200f\u2060\ufeff"))
# Not NFKC, which would turn 10⁹ into 109.


def _number(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?P<gap>[{thousands} '])\d{{3}}(?:(?P=gap)\d{{3}})*)"
    return re.compile(
        rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?", re.ASCII
    )


NUMBER = {".": _number(".", ","), ",": _number(",", ".")}  # by decimal mark
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR = r"(?:19|20)\d\d"
DATE = re.compile(
    rf"(?:{_YEAR}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:{_YEAR}|\d\d)|{_YEAR}(?:[-/]|-?q)[01]?\d"
    rf"|[01]?\d/{_YEAR}|(?:\d{{2,4}}年)?\d\d?月\d\d?[日号]|\d{{4}}年\d\d?月"
    rf"|\d\d?[- ]?{_MONTH}[- ,]*\d{{2,4}}|{_MONTH}[- ](?:\d\d?,? )?\d{{2,4}}|\d\d?:\d\d:\d\d)"
    r"(?:[ T:]+\d\d?:\d\d.*)?",
    re.IGNORECASE,
)

# After a line break: the start of what may be a number, a date or a mark.
_NO_PLAIN_START = re.compile(
    rf"\n(?:[^\w(]|[\d\uff00-\uffff]|(?=[adfjmnosADFJMNOS])(?i:{_MONTH}[- ]\d|(?:n/?an?|null)\n)"
    r"|[Bb]lank\(s\))"
)


def are_plain(texts: list[str]) -> bool:
    """Whether all are tidy words that no rule would change. Much faster than asking of each."""
    lines = "\n" + "\n".join(texts) + "\na"
    spaced = lines.replace("\n", " ")
    return (
        not _NO_PLAIN_START.search(lines)
        and "  " not in spaced
        and spaced.isprintable()
        and unicodedata.is_normalized("NFC", spaced)
        and lines.count("\n") == len(texts) + 1
    )


def is_export_mark(cell: object) -> bool:
    return isinstance(cell, str) and _EXPORT_MARK.fullmatch(cell) is not None


def tidy(text: str) -> str:
    """Without invisible characters and stray spaces, and with accents composed."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    if text.startswith("'") and re.match(r"'\s*[=@+-]", text):
        text = text[1:]  # the apostrophe keeps a spreadsheet from running +ve as a formula
    return " ".join(text.split())


def narrow(text: str) -> str:
    """Full-width digits and typographic signs as plain ones."""
    return text if text.isascii() else text.translate(NARROW)


def level_name(cell: object) -> str:
    """A cell as a level's name, so that 1, 1.0 and '1' are one level."""
    if isinstance(cell, str):
        return str(cell)
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    if isinstance(cell, Real) and float(cell).is_integer():
        return str(int(cell))  # type: ignore[call-overload]
    if isinstance(cell, datetime.timedelta):  # as a spreadsheet shows a duration
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        return f"{'-' * (cell.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(cell)


def label_key(label: str) -> str:
    """What two spellings of one label share, whatever their case, width, spacing or full stop."""
    key = "".join(unicodedata.normalize("NFKC", tidy(label)).casefold().split())
    if re.fullmatch(r"-?\d{1,9}(?:\.\d{1,6})?", key):
        return level_name(float(key))
    return key.rstrip(".。") or key


def matching(label: str, known: Iterable[str]) -> str | None:
    """The one known label that `label` spells, if there is exactly one."""
    key = label_key(label)
    found = [each for each in known if label_key(each) == key]
    if label in found:
        return label
    return found[0] if len(found) == 1 and not any(map(is_genotype, (label, *found))) else None


def is_genotype(label: str) -> bool:
    """Whether a label is like Aa or CcEe, where letter case is the whole meaning."""
    return re.fullmatch(r"(?:([A-Za-z])(?i:\1))+", label) is not None and not (
        label.isupper() or label.islower()
    )


def decimal_marks(text: str) -> str:
    """The marks under which text is a number: '' for none, '.,' for 12 and for 1,234."""
    return "".join(mark for mark, pattern in NUMBER.items() if pattern.fullmatch(text))


def may_be_list(text: str) -> bool:
    """Whether text is like 1,2: as likely two ticked boxes as a number."""
    return re.fullmatch(r"[1-9],[1-9]", text) is not None and text[0] < text[2]


def to_number(text: str, decimal: str) -> float:
    """The number that text spells, or NaN."""
    found = NUMBER[decimal].fullmatch(text)
    if not found:
        return np.nan
    return float((text.replace(found["gap"], "") if found["gap"] else text).replace(",", "."))


def is_value(text: str) -> bool:
    """Whether text is a number or a date, as no heading is."""
    return bool(decimal_marks(text := narrow(text)) or DATE.fullmatch(text))
