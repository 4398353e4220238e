"""Find the table in a grid of cells: under titles and units, above totals and footnotes."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, zip_longest

import numpy as np
import pandas as pd

from diagnostat.errors import Choice, DataError
from diagnostat.messages import Note
from diagnostat.tables.files.sheet import Sheet
from diagnostat.tables.source import stop_to_ask
from diagnostat.tables.typing.cells import (
    MEASUREMENT_MARKS,
    MISSING_MARKS,
    decimal_marks,
    is_export_mark,
    is_value,
    level_name,
    may_be_list,
    narrow,
    tidy,
)

HEAD_ROWS = 200  # how far down the header is looked for
_HEAD_COLUMNS = 300  # enough to tell names and units from values
_FOOTER_ROWS = 20
_NO_VALUE = frozenset(MISSING_MARKS + MEASUREMENT_MARKS)
_REMARK = re.compile(r"#\s*\w.*[\s:]|[^:：]+[:：]|```")
_FOOTNOTE = re.compile(r"[#*†(（注备備共]|```|.*[:：]|\d+ (?:rows|records)")
_TOTAL = re.compile(
    r"(?:(?:grand |sub)?totals?|sum|summe|gesamt|mean|average|median|sd|count"
    r"|[合总總小共] ?[计計]|总和|汇总|平均[值数]?|均值|标准差)\s*(?:[:：]|[(（].*)?",
    re.IGNORECASE,
)
_UNIT = re.compile(
    r"[(\[（].*|.*[\w)]/[^\W\d].*|%|‰|°.?|℃|[kmµμunpdcf]?(?:g|m|l|s|mol|iu|u|pa|v)|mmhg|bpm|sec"
    r"|(?:year|yr|month|week|day|hour|min|minute|second)s?|[yhd]|[岁歲年月周天秒分次]|公斤|厘米",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Header:
    names: list[str]  # "" for a column with no name
    end: int  # the last row above the data, from 1
    notes: tuple[str, ...] = ()


def find_header(rows: Sequence[Sequence[str]], header_row: int | None) -> Header:
    """The column names among a file's first rows."""
    filled = [len(row) - list(map(str.strip, row)).count("") for row in rows]
    if not any(filled):
        raise DataError("The file is empty. Export the table again.")
    if header_row == 0:
        return Header([f"column_{n + 1}" for n in range(max(map(len, rows)))], 0)
    at = _first_wide_row(rows, filled) if header_row is None else header_row - 1
    if at >= len(rows) or not filled[at]:
        raise DataError(
            "Row {row} is empty. Give `header_row` the row of column names.", row=at + 1
        )
    names, end = list(map(tidy, rows[at])), at + 1
    notes = [_title_skipped(at)] if any(filled[:at]) else []
    below = [n for n in range(end, len(rows)) if filled[n]]
    body = list(zip_longest(*(rows[n][:_HEAD_COLUMNS] for n in below[1:]), fillvalue=""))
    valued = [n for n, cells in enumerate(body) if _holds_values(cells)]
    if header_row is None:
        _require_names(names, valued, at)
    under = list(map(tidy, rows[below[0]][:_HEAD_COLUMNS])) if below else []
    if len(below) > 1 and rows[below[1]][0].startswith("CDE_ID:"):  # TCGA's three rows of names
        end = below[1] + 1
        skipped = _rows(below[0] + 1, end)
        notes.append(Note("{rows}, under the header, skipped as descriptions.", rows=skipped))
    elif _is_subheader(names, under, body, valued):
        second = list(map(tidy, rows[below[0]]))
        end = below[0] + 1
        unnamed = any(low and not high for high, low in zip_longest(names, second))
        if header_row is None and (unnamed or _repeats(names)) and not _only_units(second):
            names = _joined(names, second)
            notes.append(_one_header(at + 1, end))
        elif _repeats(names):
            names = [" ".join(filter(None, pair)) for pair in zip_longest(names, second)]
            notes.append(_one_header(at + 1, end))
        else:
            notes.append(
                Note("Row {row}, under the header, was skipped as units or descriptions.", row=end)
            )
    elif at and filled[at - 1] > 1 and (not all(names) or _repeats(names)):
        above = list(map(tidy, rows[at - 1]))
        if not _REMARK.match(next(filter(None, above), "")):
            names = _joined(above, names)
            notes = [_title_skipped(at - 1)] * any(filled[: at - 1])
            notes.append(_one_header(at, end))
    return Header(names, end, tuple(notes))


def _first_wide_row(rows: Sequence[Sequence[str]], filled: list[int]) -> int:
    counts = sorted(filter(None, filled))
    usual, comments = counts[len(counts) * 3 // 4], _comment_rows(rows, filled)
    wide = (
        n
        for n, count in enumerate(filled[comments:], comments)
        if count >= usual
        or (count > usual / 2 and not _REMARK.match(next(filter(str.strip, rows[n]))))
    )
    return next(wide, comments)


def _comment_rows(rows: Sequence[Sequence[str]], filled: list[int]) -> int:
    """How many rows that start with # stand above the names, as in cBioPortal's files.

    A lone one may be the header itself, unless words follow it where numbers come later.
    """
    marked = [
        not count or row[0].lstrip().startswith("#")
        for row, count in zip(rows, filled, strict=True)
    ]
    if all(marked) or not any(filled[: (at := marked.index(False))]):
        return 0
    cells = [cell.strip() for cell in rows[at][:_HEAD_COLUMNS]]
    if any(map(is_value, cells)) or any(cell in _NO_VALUE for cell in cells[1:] if cell):
        return 0
    if _only_units(cells[1:]) and filled[at] > 1:
        return 0
    below = zip_longest(*(row[:_HEAD_COLUMNS] for row in rows[at + 1 :]), fillvalue="")
    return at if np.count_nonzero(filled[:at]) > 1 or any(map(_holds_values, below)) else 0


def _holds_values(cells: Sequence[str]) -> bool:
    seen: list[bool] = []
    for cell in map(str.strip, cells):
        if cell not in _NO_VALUE and not is_export_mark(cell):
            seen.append(is_value(cell))
            if len(seen) == 5:
                break
    return 2 * sum(seen) > len(seen)


def _require_names(names: list[str], valued: list[int], at: int) -> None:
    over = [names[n] for n in valued if n < len(names) and names[n] not in _NO_VALUE]
    # pandas numbers columns from 0, and a table may have a column for each year.
    start = int(over[0]) if over and re.fullmatch(r"0|(?:19|20)\d\d", over[0]) else 0
    numbered = len(over) > 2 and over == [str(start + n) for n in range(len(over))]
    if over and all(map(is_value, over)) and not numbered:
        message = Note(
            "Row {row} holds values such as {cell!r} where column names should be. If the names "
            "are in another row, give it as `header_row`.",
            row=at + 1,
            cell=over[0],
        )
        choices = [
            Choice(Note("The file has no row of names"), {"header_row": 0}),
            Choice(Note("These are the names"), {"header_row": at + 1}),
        ]
        stop_to_ask("header_row", (), message, choices)


def _is_subheader(
    names: list[str], row: list[str], body: list[tuple[str, ...]], valued: list[int]
) -> bool:
    """Whether the row under the header is words above numbers, and not the first patient."""
    over = [row[n] for n in valued if n < len(row) and row[n] not in MISSING_MARKS]
    over = [cell for cell in over if not is_export_mark(cell)]
    if not over or any(is_value(cell.lstrip("<>≤≥=＜＞ ")) for cell in over):
        return False
    others = [
        (cell, body[n] if n < len(body) else ())
        for n, cell in enumerate(row)
        if n not in valued and cell not in _NO_VALUE and [cell] != names[n : n + 1]
    ]
    if any(cell in map(tidy, column) for cell, column in others):
        return False
    words = {cell for cell in over if cell not in _NO_VALUE}
    if len(words) > 1 or any(map(_UNIT.fullmatch, words)):
        return True
    return (not others and len(names) > 1) or (bool(words) and not all(names))


def _only_units(row: list[str]) -> bool:
    return all(cell in _NO_VALUE or _UNIT.fullmatch(cell) for cell in row)


def _repeats(names: Sequence[str]) -> set[str]:
    return {name for name, count in Counter(names).items() if name and count > 1}


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """The lower names, with their group's name in front only where they repeat."""
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    groups: Iterable[str] = accumulate([high for high, _ in pairs], lambda last, high: high or last)
    repeated = _repeats(lower)
    return [
        f"{group} {low}".strip() if low in repeated else low or high
        for group, (high, low) in zip(groups, pairs, strict=True)
    ]


def _rows(first: int, last: int) -> Note:
    if first == last:
        return Note("Row {row}", row=first)
    return Note("Rows {first} to {last}", first=first, last=last)


def _title_skipped(last: int) -> str:
    return Note("{rows} above the header skipped.", rows=_rows(1, last))


def _one_header(first: int, second: int) -> str:
    return Note("Rows {first} and {second} were read as one header.", first=first, second=second)


def decimals_proved(rows: Sequence[Sequence[str]]) -> frozenset[str]:
    """The decimal marks that cells like 12.5 and 12,5 prove, in columns that hold numbers."""
    whole, proved = narrow("".join(map("".join, rows))), set()
    for mark in filter(whole.__contains__, ".,"):
        for cells in zip_longest(*rows, fillvalue=""):
            if mark in (text := narrow("\n".join(cells))):
                telling = (c for c in map(str.strip, text.split("\n")) if not may_be_list(c))
                if mark in map(decimal_marks, telling) and _holds_values(cells):
                    proved.add(mark)
                    break
    return frozenset(proved)


def trim(cells: pd.DataFrame, header: Header) -> Sheet:
    """Name the columns, and drop nameless empty ones and rows that are not patients."""
    names = header.names + [""] * (cells.shape[1] - len(header.names))
    notes = list(header.notes)
    footer = 0
    left = cells.iloc[:, :_HEAD_COLUMNS]
    while footer < _FOOTER_ROWS and _ends_in_footer(left[:-footer] if footer else left):
        footer += 1
    if footer:
        rows = _rows(cells.index[-footer], cells.index[-1])
        notes.append(Note("{rows} below the table skipped, as totals or footnotes.", rows=rows))
        cells = cells.iloc[:-footer]
    echoes = _header_echoes(cells, names)
    if echoes:
        notes.append(
            Note(
                "The header is repeated, and skipped, in {count} later row{count:plural}.",
                count=len(echoes),
            )
        )
        cells = cells.drop(index=echoes)
    kept = [n for n, name in enumerate(names) if name or any(map(_text, cells[n].dropna()))]
    cells = cells if len(kept) == len(names) else cells[kept]
    cells.columns = pd.Index([names[n] or f"Unnamed: {n}" for n in kept])
    return Sheet(cells, tuple(notes), positions=tuple(n + 1 for n in kept))


def _text(cell: object) -> str:
    return tidy(level_name(cell))


def _header_echoes(cells: pd.DataFrame, names: list[str]) -> list[int]:
    """Rows where exports pasted one under another repeat the header."""
    named = [n for n, name in enumerate(names) if name]
    if len(named) < 2 or pd.api.types.is_numeric_dtype(cells[named[0]]):
        return []
    if not (found := cells[named[0]] == names[named[0]]).any():
        return []
    rows = cells.loc[found, named]
    return list(rows.index[(rows.map(_text) == [names[n] for n in named]).all(axis=1)])


def _ends_in_footer(cells: pd.DataFrame) -> bool:
    """Whether the last row is a total or a footnote. In doubt it is a patient."""
    if len(cells) < 3 or cells.shape[1] < 2:
        return False
    last = cells.iloc[-1].to_numpy(dtype=object, na_value="")
    row = {n: text for n, text in enumerate(map(_text, last)) if text not in _NO_VALUE}
    words = {n: text for n, text in row.items() if not is_value(text)}
    if not row:
        return False
    above = cells.iloc[:-1]
    if not words:
        return len(row) < len(last) and _sums_up(above, list(row), last)
    first, label = next(iter(row.items()))
    if len(words) == 1 and _TOTAL.fullmatch(label):
        recent = _recent(above[first])
        if _holds_values(recent):
            return True
        # "Total" is also a kind of gastrectomy, and SD someone's initials.
        if label in recent or label.casefold() == "sd":
            return False
        among_labels = len(set(recent)) < len(recent) / 2
        return not among_labels or len(row) < len(last) or _sums_up(above, list(row)[1:], last)
    sparse = words == row and 2 * len(row) <= len(last)
    return sparse and all(_is_footnote(text, _recent(above[n])) for n, text in row.items())


def _recent(column: pd.Series) -> list[str]:
    return list(column.tail(HEAD_ROWS).dropna().map(_text))


def _is_footnote(text: str, above: list[str]) -> bool:
    """Whether text is a remark, and not one more name or label like those above it."""
    if _FOOTNOTE.match(text):
        return text not in above and 2 * sum(map(bool, map(_FOOTNOTE.match, above))) <= len(above)
    words, longest = text.split(), max((len(cell.split()) for cell in above), default=0)
    is_prose = len(words) > longest + 1 and 2 * sum(map(str.islower, words)) >= len(words)
    return len(words) > 2 and (is_prose or _holds_values(above))


def _sums_up(above: pd.DataFrame, columns: list[int], last: np.ndarray) -> bool:
    telling = 0
    for n in columns:
        values, total = (pd.to_numeric(each, errors="coerce") for each in (above[n], last[n]))
        if not np.isclose(values.sum(), total, rtol=1e-4):
            return False
        telling += values.count() > 2 and total > values.max()
    return telling > 1
