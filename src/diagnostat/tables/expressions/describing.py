"""An expression as the Methods state it."""

from functools import reduce

from diagnostat.messages import Note
from diagnostat.tables.expressions.bands import bands_of
from diagnostat.tables.expressions.tree import (
    RANKS,
    ColumnName,
    Constant,
    Expression,
    Operation,
    needs_brackets,
)
from diagnostat.tables.quoted import shown

_SIGNS = {"!=": "≠", "<=": "≤", ">=": "≥", "*": "×", "-": "−"}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_IN_WORDS = ("blank", "days", "months", "years", "first", "if", "cut", "year")


def described(expression: Expression) -> str:
    """
    >>> from diagnostat.tables.expressions.parsing import parse
    >>> str(described(parse("18 <= [age] and not blank(log([crp]))")))
    'age ≥ 18 and ln(crp) is recorded'
    """
    match expression:
        case ColumnName(name):  # kept apart, as each level is, for the author's labels to find
            return Note("{column}", column=name)
        case Constant(text):
            return shown(text)
        case Operation("not", (Operation("blank", (inner,)),)):
            return Note("{value} is recorded", value=described(inner))
        case Operation("floor", (Operation("years", parts),)):
            start, end = map(described, parts)
            return Note("the completed years from {start} to {end}", start=start, end=end)
        case Operation(sign, (Constant() as left, right)) if sign in _MIRRORED:
            if not isinstance(right, Constant):
                return described(Operation(_MIRRORED[sign], (right, left)))
    assert isinstance(expression, Operation)
    return _sentence(expression, [_part(expression, k) for k in range(len(expression.parts))])


def _part(whole: Operation, position: int) -> str:
    part = whole.parts[position]
    match whole.sign, whole.parts[0], part:
        case "=" | "!=" | "in" | "not in", ColumnName(name), Constant(text):
            return Note("{level}", column=name, level=shown(text))
    inner = part.sign if isinstance(part, Operation) else ""
    is_logic = whole.sign in ("and", "or")
    is_unclear = (
        (inner in _IN_WORDS and not is_logic and whole.sign in (*RANKS, *_IN_WORDS))
        or (is_logic and inner in ("and", "or") and inner != whole.sign)
        or (whole.sign == "not" and bool(inner))
    )
    if is_unclear or needs_brackets(whole, position):
        return Note("{before}{text}{after}", before="(", text=described(part), after=")")
    return described(part)


def in_a_row(texts: list[str]) -> str:
    """Halved, so that a long list does not nest deeply."""
    if len(texts) == 1:
        return texts[0]
    half = len(texts) // 2
    return Note("{one}, {next}", one=in_a_row(texts[:half]), next=in_a_row(texts[half:]))


def _sentence(whole: Operation, parts: list[str]) -> str:
    first, last, sign = parts[0], parts[-1], whole.sign
    match sign:
        case "and":
            return Note("{one} and {other}", one=first, other=last)
        case "or":
            return Note("{one} or {other}", one=first, other=last)
        case "not":
            return Note("not {condition}", condition=first)
        case "in":
            return Note("{value} is one of {labels}", value=first, labels=in_a_row(parts[1:]))
        case "not in":
            return Note("{value} is none of {labels}", value=first, labels=in_a_row(parts[1:]))
        case "blank":
            return Note("{value} is blank", value=first)
        case "days":
            return Note("the days from {start} to {end}", start=first, end=last)
        case "months":
            return Note("the months from {start} to {end}", start=first, end=last)
        case "years":
            return Note("the years from {start} to {end}", start=first, end=last)
        case "year":
            return Note("the year of {date}", date=first)
        case "first":
            return Note("the first recorded of {values}", values=in_a_row(parts))
        case "if":
            return Note(
                "{one} if {condition}, and otherwise {other}",
                one=parts[1],
                condition=first,
                other=last,
            )
        case "cut":
            bands = in_a_row(bands_of(whole).explained)
            return Note("{value} in the bands {bands}", value=first, bands=bands)
        case "negative":
            return _glued("−", first)
        case "^":
            return _glued(first, "^", last)
    if sign in RANKS:
        return _glued(first, f" {_SIGNS.get(sign, sign)} ", last)
    return _glued(f"{sign}(", reduce(lambda a, b: _glued(a, ", ", b), parts), ")")


def _glued(before: str, text: str, after: str = "") -> str:
    if any(isinstance(each, Note) for each in (before, text, after)):
        return Note("{before}{text}{after}", before=before, text=text, after=after)
    return before + text + after
