"""Read numbers as people type them, and ask about a cell that could mean two things."""

import re
from collections import Counter
from decimal import Decimal
from numbers import Real

import numpy as np

from diagnostat.errors import Choice, Question, ask, listing
from diagnostat.messages import Note
from diagnostat.tables.files.sheet import Sheet
from diagnostat.tables.roles.rare import FEWEST_PATIENTS, is_impersonal
from diagnostat.tables.source import TableFile, stop_to_ask
from diagnostat.tables.typing.cells import MEASUREMENT_MARKS, decimal_marks, may_be_list, to_number
from diagnostat.tables.typing.distinct import Column, Distinct

FEW = 10  # no more distinct numbers than this may be codes or grades
# A number with a bound before it, or a unit or a laboratory's arrow after it.
_QUANTITY = re.compile(
    r"(?P<bound>[<>]=?|[≤≥])?\s*(?P<number>[+-]?[.,]?\d(?:[\d.,' ]*\d)?(?:[eE][+-]?\d+)?)"
    r"\s*(?P<unit>[^\d\s.,/:~↑↓-].*?)?\s*[↑↓]*"
)
_NOTHING = re.compile(r"(?i)\(?[-–—]+\)?|neg(?:ative)?|none?|nil|[无無]|[阴陰]性|未[检檢]出")
_BEYOND_A_LIMIT = {
    "limit": Note("their limit"),
    "half": Note("half their limit (the limit, for >)"),
    "missing": Note("missing"),
}


def read_numbers(
    distinct: Distinct, sheet: Sheet, options: TableFile, kept: set[str], demanded: bool
) -> Column | None:
    """The column as numbers, or None if it holds labels."""
    name, notes = distinct.name, []
    stored = np.array([_is_stored_number(value) for value in distinct.values], dtype=bool)
    parts = [_QUANTITY.fullmatch(text) for text in distinct.plain]
    digits = [
        "" if is_stored else part["number"] if part else text
        for part, text, is_stored in zip(parts, distinct.plain, stored, strict=True)
    ]
    marks = list(map(decimal_marks, digits))
    bounds = np.array([(part and part["bound"]) or "" for part in parts], dtype=object)
    units = np.array([(part and part["unit"]) or "" for part in parts], dtype=object)
    quantity = stored | np.array(marks, dtype=bool)
    bare = quantity & (bounds == "") & (units == "")
    # Prose that starts with a number, such as an address, has a new "unit" in every cell.
    exact = bare if len(set(units)) > FEW else quantity & (bounds == "")
    measured = exact.sum() > FEW and quantity.mean() > 0.5
    mostly = bare.any() and distinct.share(quantity & (units == "")) >= 0.5
    if marks and not (demanded or measured or mostly):
        return None

    decimal = _decimal_mark(distinct, digits, marks, sheet, options)
    values = np.array([to_number(text, decimal) for text in digits])
    values[stored] = [float(distinct.values[n]) for n in np.flatnonzero(stored)]
    unit = ""
    if quantity.any() and len(set(units[quantity])) == 1 and (unit := units[quantity][0]):
        notes.append(
            Note(
                "The unit {unit!r} was taken off the numbers in {name!r}.",
                unit=str(unit),
                name=name,
            )
        )
    readable = np.isfinite(values) & (units == unit)
    censored = readable & (bounds != "")
    questions = []
    if censored.any() and options.censored:
        notes.append(_settle_censored(distinct, values, bounds, censored, options.censored))
    elif censored.any():
        questions.append(_limit_question(distinct, censored, demanded))
    blank = np.zeros(len(values), dtype=bool)
    # Among grades such as 1 and 2, a dash may well mean zero.
    if measured or demanded or np.any(values[readable] % 1):
        blank = np.isin([t.casefold() for t in distinct.plain], list(set(MEASUREMENT_MARKS) - kept))
    if blanks := tuple(distinct.texts[n] for n in np.flatnonzero(blank)):
        found = listing(blanks)
        notes.append(Note("In {name!r}, {found} was read as missing.", name=name, found=found))
    if not (readable | blank).all():
        questions.append(_text_question(distinct, np.flatnonzero(~(readable | blank)), demanded))
    ask(questions)
    cells = distinct.expand(values, float)
    whole = len(values) and all(re.fullmatch(r"-?\d{1,15}", text) for text in distinct.plain)
    cells = cells.astype(int) if whole and cells.notna().all() else cells
    return Column(cells, tuple(notes), unit, blanks=blanks)


def leave_out(name: str) -> Choice:
    return Choice(Note("Leave the column out"), {"exclude": [name]})


def _no_numbers(name: str) -> list[Choice]:
    return [Choice(Note("The column holds categories"), {"categorical": [name]}), leave_out(name)]


def _limit_question(distinct: Distinct, censored: np.ndarray, demanded: bool) -> Question:
    message = Note(
        "Column {name!r} holds numbers, but has {cell}. How should cells beyond a limit of "
        "detection ({count} in all) be read?",
        name=distinct.name,
        cell=distinct.quote(int(censored.argmax())),
        count=distinct.counts[censored].sum(),
    )
    choices = [
        Choice(Note("As {rule}", rule=rule), {"censored": key})
        for key, rule in _BEYOND_A_LIMIT.items()
    ]
    choices += _no_numbers(distinct.name) * (not demanded)
    return Question("censored", (distinct.name,), message, tuple(choices))


def _settle_censored(
    distinct: Distinct, values: np.ndarray, bounds: np.ndarray, censored: np.ndarray, rule: str
) -> Note:
    """Change `values` where a cell is like <0.5, and say how."""
    if rule == "half":
        values[censored & np.isin(bounds, ("<", "<=", "≤"))] /= 2
    if rule == "missing":
        values[censored] = np.nan
    return Note(
        "In {name!r}, cells beyond a limit of detection ({count} in all) were read as {rule}.",
        name=distinct.name,
        count=distinct.counts[censored].sum(),
        rule=_BEYOND_A_LIMIT[rule],
    )


def _text_question(distinct: Distinct, strays: np.ndarray, demanded: bool) -> Question:
    name, cell = distinct.name, distinct.quote(strays[0])
    texts = [distinct.texts[n] for n in strays]
    values = {"name": name, "cell": cell, "count": distinct.counts[strays].sum()}
    message = Note(
        "Column {name!r} must hold numbers, but has {cell}. Correct such cells ({count} in all), "
        "or say what they mean.",
        **values,
    )
    if not demanded:
        message = Note(
            "Column {name!r} holds numbers, but has {cell}. Correct such cells ({count} in all), "
            "or say what they mean.",
            **values,
        )
    marks = [f"{name}={text}" for text in texts]
    # An answer reaches the report, so it must not quote a remark about one or two patients.
    shared = len(marks) <= FEW and all(
        count >= FEWEST_PATIENTS or is_impersonal(text)
        for text, count in zip(texts, distinct.counts[strays], strict=True)
    )
    options = {"missing": marks} if shared else {"numeric": [name]}
    choices = [Choice(Note("They are missing values"), options)]
    if all(map(_NOTHING.fullmatch, texts)):
        zeros = [f"{mark}:0" for mark in marks]
        choices.append(Choice(Note("They mean zero"), {"recode": zeros}))
    choices += _no_numbers(name) * (not demanded)
    return Question("text_among_numbers", (name,), message, tuple(choices))


def _is_stored_number(value: object) -> bool:
    return not isinstance(value, str | bool) and isinstance(value, Real | Decimal)


def _decimal_mark(
    distinct: Distinct, digits: list[str], marks: list[str], sheet: Sheet, options: TableFile
) -> str:
    """The column's own evidence decides, then the option, then the other columns."""
    own = Counter(mark for mark in marks if len(mark) == 1)
    if own["."] > own[","]:
        return "."
    if own:
        commas = [text for text, mark in zip(digits, marks, strict=True) if mark == ","]
        if options.decimal == "," or not (options.decimal or _may_be_lists(commas, sheet)):
            return ","
        message = Note(
            "Column {name!r} has {cell}, but the table does not otherwise keep to decimal commas.",
            name=distinct.name,
            cell=distinct.quote(marks.index(",")),
        )
        choices = [_decimal_choice(commas[0], ","), *_no_numbers(distinct.name)]
        stop_to_ask("decimal", [distinct.name], message, choices)
    unsure = [n for n, text in enumerate(digits) if marks[n] and ("." in text or "," in text)]
    if options.decimal or not unsure:
        return options.decimal or "."
    points_only = not any("," in digits[n] for n in unsure)
    # 1.015 is a plain number, unless something shows that this table may mean 1015 by it.
    if points_only and sheet.separator != ";" and sheet.decimals != {","}:
        return "."
    if len(sheet.decimals) == 1 and not (points_only and sheet.separator == ","):
        return next(iter(sheet.decimals))
    message = Note(
        "Column {name!r} has {cell}, whose mark could separate decimals or thousands.",
        name=distinct.name,
        cell=distinct.quote(unsure[0]),
    )
    choices = [_decimal_choice(digits[unsure[0]], mark) for mark in ".,"]
    stop_to_ask("decimal", [distinct.name], message, choices)


def _decimal_choice(text: str, mark: str) -> Choice:
    label = Note("It is the number {value:.15g}", value=to_number(text, mark))
    return Choice(label, {"decimal": mark})


def _may_be_lists(commas: list[str], sheet: Sheet) -> bool:
    """Whether cells like 1,2 could be ticked boxes. Cells like 0,5 and 137,95 could not."""
    if any(re.match(r"-|0,|[\d. ]{3}|\d+,0", text) for text in commas):
        return False
    if all(map(may_be_list, commas)):
        return sheet.decimals != {","} and (bool(sheet.decimals) or sheet.separator != ";")
    return "." in sheet.decimals and sheet.separator != ";"
