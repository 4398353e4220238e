"""Dates as days since 1970, with NaN for a blank."""

import re

import numpy as np
import pandas as pd

from diagnostat.errors import DataError
from diagnostat.options.signs import plain
from diagnostat.tables.typing.cells import level_name, narrow

_FIRST_DAY, _LAST_DAY = 1, 80_000  # up to 2119, as a spreadsheet counts
SURELY_DAYS = 10_000  # 1927
_EPOCH = pd.Timestamp("1970-01-01")
_FORMATS = (["ISO8601"], ["%d-%m-%Y", "%m-%d-%Y"], ["%d-%b-%Y", "%d%b%Y", "%d %b %Y"])


def as_days(dates: pd.Series) -> np.ndarray:
    return ((dates - _EPOCH) / pd.Timedelta(days=1)).to_numpy(dtype=float, na_value=np.nan)


def as_dates(days: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(days), np.iinfo(np.int64).min, np.floor(days)).astype("M8[D]")


def are_digit_dates(values: np.ndarray) -> bool:
    """Whether all the numbers are like 20190131."""
    known = values[~np.isnan(values)]
    if not (len(known) and np.all((known > 19e6) & (known < 21e6) & (known % 1 == 0))):
        return False
    digits = np.unique(known).astype(int).astype(str)
    return bool(pd.to_datetime(digits, format="%Y%m%d", errors="coerce").notna().all())


def read_days(cells: pd.Series, name: str) -> list[np.ndarray]:
    """Each way in which all the cells can be read: two, if day and month cannot be told apart."""
    if cells.dtype.kind == "M":
        return [as_days(cells.dt.tz_localize(None).dt.normalize())]
    known = cells.dropna()
    if known.empty:
        return [np.full(len(cells), np.nan)]
    is_counted = cells.dtype.kind in "iuf" and known.between(_FIRST_DAY, _LAST_DAY).all()
    if is_counted and known.max() >= SURELY_DAYS:
        return [as_days(pd.to_datetime(cells.astype(float) // 1, unit="D", origin="1899-12-30"))]
    codes, distinct = pd.factorize(cells)
    texts = pd.Series([narrow(level_name(each)).strip() for each in distinct], dtype="str")
    texts = texts.str.replace(r"^(\d\d)[,. ](\d{3})[,. ](\d{3})$", r"\1\2\3", regex=True)
    texts = texts.str.replace(r"[ T]\d\d?:.*|[日号]$", "", regex=True)
    texts = texts.str.replace("[./年月]", "-", regex=True).str.rstrip("-")
    texts = texts.mask(texts.str.fullmatch(r"\d{1,7}"))  # a year alone is no day
    readings = [pd.to_datetime(texts, format=f, errors="coerce") for fs in _FORMATS for f in fs]
    if whole := [each for each in readings if each.notna().all()]:
        return [np.append(as_days(each), np.nan)[codes] for each in whole]
    unread = max(readings, key=pd.Series.count).isna().argmax()
    raise DataError(
        "{name!r} cannot be read as dates, first in row {row}. Write them like 2021-07-01, or "
        "give that cell's text in `missing`.",
        name=name,
        row=cells.index[np.argmax(codes == unread)],
    )


def period(text: str) -> tuple[float, float] | None:
    """The first and the last day of a year, a month or a day, such as 2021-07."""
    parts = re.findall(r"\d+", plain(text))
    if len(parts) == 1 and len(parts[0]) == 8:
        parts = [parts[0][:4], parts[0][4:6], parts[0][6:]]
    if not (1 <= len(parts) <= 3 and re.match(r"(?:19|20)\d\d(?:\D|$|\d{4}$)", plain(text))):
        return None
    try:
        start = np.datetime64("-".join(part.zfill(2) for part in parts))
    except ValueError:
        return None
    first, after = (each.astype("M8[D]").astype(float) for each in (start, start + 1))
    return float(first), float(after) - 1


def calendar_spans(start: np.ndarray, end: np.ndarray, months: int) -> np.ndarray:
    """How many spans of so many calendar months, so that a patient is 18 on that very birthday."""
    known = ~np.isnan(start + end)
    first, last = (as_dates(each[known]) for each in (np.fmin(start, end), np.fmax(start, end)))
    month = first.astype("M8[M]")

    def after(spans: np.ndarray) -> np.ndarray:
        reached = month + spans * months
        last_day = (reached + 1).astype("M8[D]") - 1
        return np.minimum(reached.astype("M8[D]") + (first - month.astype("M8[D]")), last_day)

    whole = (last.astype("M8[M]") - month).astype(int) // months
    whole -= after(whole) > last
    found = np.full(len(start), np.nan)
    found[known] = whole + (last - after(whole)) / (after(whole + 1) - after(whole))
    return found * np.sign(end - start)


def year_of(days: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(days), np.nan, as_dates(days).astype("M8[Y]").astype(float) + 1970)
