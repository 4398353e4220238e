"""Read a model formula. Nothing in it is evaluated: formulaic sees only placeholders."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from diagnostat.errors import DataError, require_choice
from diagnostat.messages import Note

FUNCTIONS = ("log", "log2", "log10", "sqrt", "spline", "C")
_SPLINE_DF = range(2, 7)
_HIGHEST_ORDER = 4
_FULL_WIDTH = str.maketrans("＋－＊：（）～＾", "+-*:()~^")


@dataclass(frozen=True)
class Mention:
    """A column as a formula names it."""

    column: str
    function: str = ""
    df: int = 0  # a spline's number of terms

    def __str__(self) -> str:
        return f"{self.function}({self.column})" if self.function else self.column


Term = tuple[Mention, ...]  # several mentions are an interaction


@dataclass(frozen=True)
class Formula:
    terms: tuple[Term, ...]
    categorical: tuple[str, ...] = ()  # columns wrapped in C()

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(mention.column for term in self.terms for mention in term))


def parse_formula(
    text: str, outcome: str, columns: Sequence[str], everything: Callable[[], Sequence[str]]
) -> Formula:
    """`everything` gives the columns that a dot stands for."""
    from formulaic import SimpleFormula
    from formulaic.errors import FormulaicError
    from formulaic.parser import DefaultFormulaParser

    tokens = _tokens(text, columns)
    if "~" in tokens:
        left = tokens[: tokens.index("~")]
        if left not in ([], [Mention(outcome)]):
            raise DataError(
                "Only the outcome, {name!r}, may stand before the formula's ~.", name=outcome
            )
        tokens = tokens[len(left) + 1 :]
    categorical = [t.column for t in tokens if isinstance(t, Mention) and t.function == "C"]
    placeholders: dict[Mention, str] = {}

    def spell(token: Mention | str) -> str:
        if isinstance(token, str):
            return (
                token if token != "." else f"({'+'.join(map(spell, map(Mention, everything())))})"
            )
        mention = Mention(token.column) if token.function == "C" else token
        return placeholders.setdefault(mention, f"v{len(placeholders)}")

    spelt = " ".join(map(spell, tokens))
    if re.search(rf"\^ (?![1-{_HIGHEST_ORDER}]\b)|(\*[^+]*){{{_HIGHEST_ORDER}}}", spelt):
        raise DataError(
            "An interaction may join at most {n} columns. Shorten it.", n=_HIGHEST_ORDER
        )
    if re.search(r"v\d+ \^", spelt):
        raise DataError("In a formula x^2 is x itself. For a curve, write spline(x).")
    mentions = {placeholder: mention for mention, placeholder in placeholders.items()}
    try:
        parsed = SimpleFormula(list(DefaultFormulaParser().get_terms(spelt).root))
        terms = [
            tuple(mentions[factor.expr] for factor in term.factors)
            for term in parsed
            if term != "1"
        ]
    except (FormulaicError, AttributeError, KeyError, TypeError):
        raise DataError(
            "The formula {text!r} cannot be read. Write it like 'age * sex + log(bilirubin)'.",
            text=text,
        ) from None
    if len(terms) == len(parsed):
        raise DataError("The model always has an intercept. Take 0 or -1 out of the formula.")
    if not terms:
        raise DataError(
            "The formula {text!r} has no predictor. Name at least one column.", text=text
        )
    _require_lower_orders(terms)
    return Formula(tuple(terms), tuple(categorical))


def _tokens(text: str, columns: Sequence[str]) -> list[Mention | str]:
    """Mentions and operators. The longest column name that fits wins; backticks settle doubt."""
    names = sorted((name for name in columns if name.strip(" .0123456789")), key=len, reverse=True)
    column = rf"`(?:[^`]|``)+`|(?:{'|'.join(map(re.escape, names)) or '(?!)'})(?![\w.])"
    pattern = re.compile(
        rf"(?P<name>{column})(?!\s*[(（])"
        rf"|(?P<function>\w+)\s*[(（]\s*(?P<argument>{column}|[^,()]+?)\s*"
        r"(?:[,，]\s*(?:df\s*[=＝]\s*)?(?P<df>\d{1,3})\s*)?[)）]"
        r"|(?P<operator>\*\*|[-+*:^~()＋－＊：（）～＾]|(?:\d+|\.)(?![\w.]))"
        r"|(?P<unknown>[^-+*:^~()\s][^-+*:^~()]*)"
    )
    tokens: list[Mention | str] = []
    for found in pattern.finditer(text):
        if found["operator"]:
            tokens.append(found["operator"].replace("**", "^").translate(_FULL_WIDTH))
            continue
        function = found["function"] or ""
        if function:
            require_choice(Note("formula function"), function, FUNCTIONS)
        name = found["name"] or found["argument"] or found["unknown"].strip()
        if name not in columns and name[0] == name[-1] == "`":
            name = name[1:-1].replace("``", "`")
        require_choice(Note("column"), name, columns)
        df = int(found["df"] or 3) if function == "spline" else 0
        if df not in _SPLINE_DF and (found["df"] or function == "spline"):
            raise DataError(
                "In {text!r}: only spline takes a number, from 2 to 6. Change it.", text=found[0]
            )
        tokens.append(Mention(name, function, df))
    return tokens


def _require_lower_orders(terms: Sequence[tuple[Mention, ...]]) -> None:
    """Without them, an interaction's fit would depend on reference levels and on origins."""
    present = set(map(frozenset, terms))
    for term in terms:
        if len(term) > 1 and any(frozenset(term) - {each} not in present for each in term):
            names = list(map(str, term))
            raise DataError(
                "The interaction {given!r} needs its main effects. Write {whole!r}.",
                given=":".join(names),
                whole=" * ".join(names),
            )
