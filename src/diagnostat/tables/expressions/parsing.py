"""From text to an expression. A table's own names and labels need no quotes."""

import re
from collections.abc import Callable, Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

from diagnostat.errors import DataError, require_choice
from diagnostat.messages import Note
from diagnostat.options.signs import NARROW
from diagnostat.tables.expressions.tree import (
    DAY,
    DIGITS,
    SPANS,
    ColumnName,
    Constant,
    Expression,
    Operation,
    nodes,
)

MOST_CHARACTERS, MOST_OPERATIONS, _DEEPEST, _LONGEST_NAME = 200_000, 150, 25, 255
_ANY = MOST_CHARACTERS
# The fewest and the most values that each takes.
FUNCTIONS = {
    **dict.fromkeys(("ln", "log10", "log2", "exp", "sqrt", "abs", "floor", "year"), (1, 1)),
    **dict.fromkeys(("first", "min", "max", "join"), (2, _ANY)),
    **dict.fromkeys(SPANS, (2, 2)),
    **{"blank": (1, 1), "any": (1, 1), "round": (1, 2), "if": (3, 3), "cut": (2, _ANY)},
}
_OTHER_NAMES = {"log": "ln", "lg": "log10", "lg10": "log10", "missing": "blank"}
# One character for one, so that a place in the folded text is the same place in the user's.
_FOLDED = NARROW | str.maketrans("《》×÷≧≦⩾⩽【】、“”‘「」", '<>*/≥≤≥≤[],""\'""')
_AND, _OR = r"and\b|&&?|并且|且", r"or\b|\|\|?|或者|或"
_JOINING = re.compile("并且|且|或|不?为空")
_LABEL_END = re.compile(rf"\s*(?:$|[,)&|]|并且|且|或)|\s+(?:{_AND}|{_OR})", re.IGNORECASE)
_COMPARISONS = {
    "!=": "!=|<>|~=|≠", ">=": ">=|≥", "<=": "<=|≤", "=": "==?", "<": "<", ">": ">",
}  # fmt: skip


class Vocabulary(NamedTuple):
    """What a table lets an expression say without brackets or quotes."""

    names: Collection[str] = ()
    find: Callable[[str], str | None] = lambda _: None
    has_label: Callable[[str, str], bool] = lambda _name, _label: False


def parse(text: str, vocabulary: Vocabulary | None = None) -> Expression:
    """Without a vocabulary, every name must be in square brackets, and any name will do.

    >>> parse("[a] / 2").parts
    (ColumnName(name='a'), Constant(text='2'))
    """
    parser = _Parser(text, vocabulary)
    if len(text) > MOST_CHARACTERS:
        raise _too_long()
    found = parser.either()
    if parser.rest.strip():
        raise parser.stuck()
    if sum(isinstance(each, Operation) for each in nodes(found)) > MOST_OPERATIONS:
        raise _too_long()
    return found


def split_definition(entry: str) -> tuple[str, str]:
    """The new column's name, which may hold signs, and its expression.

    >>> split_definition("age>=65 = age>=65")
    ('age>=65', ' age>=65')
    """
    found = re.match(r"\s*\[((?:[^]]|]])+)]\s*[=＝]", entry)
    if found:
        return found[1].replace("]]", "]"), entry[found.end() :]
    found = re.search(r"(?<![<>!~=])=(?!=)", entry.translate(_FOLDED))
    if not found or not entry[: found.start()].strip():
        raise DataError("Give the new column's name first, as in 'NLR=neutrophils/lymphocytes'.")
    return entry[: found.start()].strip(), entry[found.end() :]


def _too_long() -> DataError:
    return DataError("It is too long. Work it out in steps, each in its own `derive`.")


class _Parser:
    """A method for each rank of sign, from the loosest."""

    def __init__(self, text: str, vocabulary: Vocabulary | None) -> None:
        self.text, self.folded, self.vocabulary = text, text.translate(_FOLDED), vocabulary
        self.at = self.depth = self.steps = 0

    @property
    def rest(self) -> str:
        return self.text[self.at :]

    def take(self, pattern: str) -> re.Match[str] | None:
        while self.folded[self.at : self.at + 1].isspace():
            self.at += 1
        if found := re.compile(pattern, re.IGNORECASE).match(self.folded, self.at):
            self.at = found.end()
        return found

    def expect(self, pattern: str) -> None:
        if not self.take(pattern):
            raise self.stuck()

    def stuck(self) -> DataError:
        if not self.rest.strip():
            return DataError("It ends too soon. Add the missing value or bracket.")
        if self.take(","):
            return DataError("A comma is out of place. Join conditions with and, or with or.")
        return DataError(
            "It cannot be read from {rest!r} on. Put a column's name in [square brackets], and a "
            "label in quotes.",
            rest=self.rest.strip()[:40],
        )

    def operation(self, sign: str, *parts: Expression) -> Operation:
        self.steps += 1
        if self.steps > 2 * MOST_OPERATIONS:
            raise _too_long()
        return Operation(sign, parts)

    def nested(self, read: Callable[[], Expression]) -> Expression:
        self.depth += 1
        if self.depth > _DEEPEST:
            raise _too_long()
        found = read()
        self.depth -= 1
        return found

    def either(self) -> Expression:
        found = self.both()
        while self.take(_OR):
            found = self.operation("or", found, self.both())
        return found

    def both(self) -> Expression:
        found = self.negation()
        while self.take(_AND):
            found = self.operation("and", found, self.negation())
        return found

    def negation(self) -> Expression:
        self.take("")
        if not self.name_here() and self.take(r"not\b|[!~非]"):
            return self.operation("not", self.nested(self.negation))
        return self.comparison()

    def comparison(self) -> Expression:
        left = self.total()
        if found := self.take(r"is\s+(not\s+)?(?:blank|missing)\b|(不)?为空"):
            blank = self.operation("blank", left)
            return self.operation("not", blank) if found[1] or found[2] else blank
        if found := self.take(r"(not\s+)?in\s*\("):
            values = self.listed(lambda: self.value_of(left))
            return self.operation("not in" if found[1] else "in", left, *values)
        if self.take(r"between\b"):
            low = self.operation(">=", left, self.total())
            self.expect(_AND)
            return self.operation("and", low, self.operation("<=", left, self.total()))
        whole: Expression | None = None
        while sign := next((s for s, each in _COMPARISONS.items() if self.take(each)), None):
            is_equality = sign in ("=", "!=")
            right = self.value_of(left) if is_equality else self.total()
            step = self.operation(sign, left, right)
            if whole and is_equality:
                raise self.stuck()
            whole, left = self.operation("and", whole, step) if whole else step, right
            if is_equality:
                break
        return whole or left

    def total(self) -> Expression:
        found = self.product()
        while sign := self.take("[-+]"):
            found = self.operation(sign[0], found, self.product())
        return found

    def product(self) -> Expression:
        found = self.signed()
        while sign := self.take(r"/|\*(?!\*)"):
            found = self.operation(sign[0], found, self.signed())
        return found

    def signed(self) -> Expression:
        if self.take(r"\+"):
            return self.nested(self.signed)
        if not self.name_here() and self.take("-"):
            inner = self.nested(self.signed)
            if isinstance(inner, Constant) and inner.number is not None and inner.text[0] != "-":
                return Constant("-" + inner.text)
            return self.operation("negative", inner)
        base = self.atom()
        if power := self.take("[²³]"):
            return self.operation("^", base, Constant("2" if power[0] == "²" else "3"))
        if self.take(r"\^|\*\*"):
            return self.operation("^", base, self.nested(self.signed))
        return base

    def atom(self) -> Expression:
        self.take("")
        start, named = self.at, self.name_here()
        ends = named[1] if named else start
        if (call := self.take(r"([a-z]\w*)\s*\(")) and self.at > ends:
            function = _OTHER_NAMES.get(call[1].lower(), call[1].lower())
            if function in FUNCTIONS or not named:
                return self.call(function)
        self.at = start
        # In x*2000-1, as in any product, the number is no year.
        is_factor = self.folded[:start].rstrip().endswith(("*", "/", "^"))
        if (value := self.take(DIGITS if is_factor else f"{DAY}|{DIGITS}")) and self.at >= ends:
            return Constant(value[0])
        self.at = ends
        if named:
            return ColumnName(named[0])
        if self.take(r"\("):
            inner = self.nested(self.either)
            self.expect(r"\)")
            return inner
        if self.take(r"\[(?:[^]]|]])+]"):
            return self.column(self.text[start + 1 : self.at - 1].replace("]]", "]"))
        if found := self.take(r'"(?:[^"]|"")*"|' + r"'(?:[^']|'')*'"):
            mark = found[0][0]
            return Constant(self.text[start + 1 : self.at - 1].replace(mark * 2, mark))
        if self.vocabulary and self.take(r"(?:(?!并且|且|或|不?为空)[\w.])+"):
            return self.column(self.text[start : self.at])
        raise self.stuck()

    def column(self, name: str) -> ColumnName:
        if not self.vocabulary:
            return ColumnName(name)
        if not (found := self.vocabulary.find(name)):
            require_choice(Note("column"), name, self.vocabulary.names)
        return ColumnName(found or name)

    def name_here(self) -> tuple[str, int] | None:
        """The longest column's name that starts here, and where it ends."""
        if not self.vocabulary:
            return None
        best = None
        for end in self.word_ends():
            text = self.text[self.at : end]
            if not (name := self.vocabulary.find(text)):
                continue
            # With spaces around its sign, a - b is a difference even if a-b is a column.
            is_spaced = (
                best and re.search(r"\s[-+*/]\s", text) and text.count(" ") > name.count(" ")
            )
            best = best if is_spaced else (name, end)
        return best

    def word_ends(self) -> Iterator[int]:
        piece = self.folded[self.at : self.at + _LONGEST_NAME] + " "
        for end, (last, following) in enumerate(pairwise(piece), self.at + 1):
            is_inside = all(each.isalnum() or each == "_" for each in (last, following))
            is_inside = is_inside and following not in "²³"
            if not last.isspace() and (not is_inside or _JOINING.match(self.folded, end)):
                yield end

    def label_ends(self) -> Iterator[int]:
        """Each place at which a label that starts here could end, outside its own brackets."""
        depth = 0
        for end in range(self.at + 1, min(len(self.text), self.at + _LONGEST_NAME) + 1):
            depth += {"(": 1, ")": -1}.get(self.folded[end - 1], 0)
            if depth < 0:
                return
            if not depth and _LABEL_END.match(self.folded, end):
                yield end

    def label(self, end: int) -> Constant:
        start, self.at = self.at, end
        return Constant(self.text[start:end].strip())

    def value_of(self, left: Expression) -> Expression:
        """What a column is compared with. One of its own labels comes before any other reading."""
        self.take("")
        if self.vocabulary and isinstance(left, ColumnName):
            for end in reversed(list(self.label_ends())):
                if self.vocabulary.has_label(left.name, self.text[self.at : end]):
                    return self.label(end)
        return self.value_or_label(self.total)

    def value_or_label(self, read: Callable[[], Expression]) -> Expression:
        self.take("")
        start, depth, end = self.at, self.depth, next(self.label_ends(), None)
        may_be_label = (
            self.vocabulary and end and not re.match(r"[\"'[(,]|\w+\(", self.folded[start:])
        )
        try:
            found = read()
            if not may_be_label or _LABEL_END.match(self.folded, self.at):
                return found
        except DataError:
            if not may_be_label:
                raise
        self.at, self.depth = start, depth
        assert end is not None
        return self.label(end)

    def listed(self, read: Callable[[], Expression]) -> list[Expression]:
        found = [self.nested(read)]
        while self.take(","):
            found.append(self.nested(read))
        self.expect(r"\)")
        return found

    def band(self) -> Expression:
        """A cut-off, or a band's name, which is never taken for a column."""
        self.take("")
        end = next(self.label_ends(), None)
        return self.atom() if end is None or self.folded[self.at] in "\"'" else self.label(end)

    def call(self, function: str) -> Operation:
        require_choice(Note("function"), function, [*FUNCTIONS, *_OTHER_NAMES])
        parts = [self.nested(self.either)]
        if not self.take(","):
            self.expect(r"\)")
        elif function == "if":
            parts += self.listed(lambda: self.value_or_label(self.either))
        else:
            parts += self.listed(self.band if function == "cut" else self.either)
        fewest, most = FUNCTIONS[function]
        if not fewest <= len(parts) <= most:
            raise DataError(
                "{function}() cannot take {count} value{count:plural}. Write it like {form}.",
                function=function,
                count=len(parts),
                form=f"{function}({', '.join('abc'[:fewest])})",
            )
        return self.operation(function, *parts)
