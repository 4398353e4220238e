"""What is declared of an option, and how it reads what a user typed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from enum import Enum
from itertools import chain

from diagnostat.errors import DataError, option
from diagnostat.families.facts import Feature
from diagnostat.messages import Note
from diagnostat.options.kinds import ValueKind
from diagnostat.options.signs import plain


class Topic(Enum):
    """Where an option stands. The app folds away those from `KIND` to `OTHER`, in this order."""

    MAIN = "main"
    KIND = Note("Survival, grades and other outcomes")
    VALIDATION = Note("Validation cohorts and folds")
    CUTOFFS = Note("Cut-offs")
    COMPARISONS = Note("Comparisons and subgroups")
    TERMS = Note("Terms and their effects")
    METHOD = Note("Method")
    MODEL = Note("More about the model")
    COLUMNS = Note("More about the columns")
    BLANKS = Note("Missing values")
    WORDS = Note("Names, units and order of levels")
    OTHER = Note("Other options")
    READING = "reading"  # these two stand beside the table
    ANSWERS = "answers"
    IMPLIED = "implied"  # the form's other fields settle it
    COMMAND = "command"  # where a command runs and writes, which the app arranges itself


@dataclass(frozen=True)
class Option:
    keyword: str
    commands: str  # those that take it, with spaces between
    topic: Topic
    kind: ValueKind
    label: str  # this and `help` are `Note`s wherever the app shows them
    help: str = ""
    _: KW_ONLY
    examples: tuple[str, ...] = ()
    default: object = None  # as in Python's signature
    needs: Feature | None = None  # of the outcome's family
    is_required: bool = False
    is_repeatable: bool = False  # so that the options of several answers can be pasted
    is_role: bool = False  # the columns that it names are no predictors
    flags: tuple[str, ...] = ()  # if not made from the keyword; a second turns a switch off
    python_name: str = ""  # if Python has another, which then takes arrays or generators too

    def read(self, typed: Sequence[str]) -> object:
        """What cannot be read stays text, for the check to refuse."""
        if self.kind.shape == "pairs":
            is_word = len(typed) == 1 and typed[0] in self.kind.choices
            return typed[0] if is_word else self._pairs(typed)
        values = list(map(self._entry, typed))
        return values if self.kind.shape == "list" else values[0]

    def _entry(self, text: str) -> object:
        try:
            return self.kind.entry(plain(text) if self.kind.entry in (int, float) else text)
        except ValueError:
            return text

    def _pairs(self, typed: Sequence[str]) -> dict[str, str]:
        pairs: dict[str, str] = {}
        for pair in chain.from_iterable(map(_one_by_one, typed)):
            name, _, value = (part.strip() for part in pair.partition("=" if "=" in pair else "＝"))
            if not (name and value) or name in pairs:
                raise DataError(
                    "{option} has {pair!r}. Give each column once, as COLUMN=VALUE.",
                    option=option(self.keyword),
                    pair=pair,
                )
            pairs[name] = plain(value) if self.kind.choices else value  # a step, not a label
        return pairs


def _one_by_one(line: str) -> Iterator[str]:
    """
    >>> list(_one_by_one("age=years, bilirubin=mg/dL")), list(_one_by_one("risk=low, score<=3"))
    (['age=years', 'bilirubin=mg/dL'], ['risk=low, score<=3'])
    """
    while found := re.fullmatch(
        r"(.+?[=＝].+?)[,，;；、]\s*([^,，;；、]*[^,，;；、<>][=＝].+)", line
    ):
        first, line = found.groups()
        yield first
    yield line
