"""What diagnostat raises when the user, not the program, has something to change or to say."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any

from diagnostat.messages import Note, translate


@dataclass(frozen=True)
class Choice:
    """One answer to a question."""

    label: str
    options: Mapping[str, Any]  # the keywords that carry it out, as plain JSON values


@dataclass(frozen=True)
class Question:
    """A table can mean two things, and the answer would change the result materially."""

    kind: str
    columns: tuple[str, ...]
    message: str  # the evidence
    choices: tuple[Choice, ...]

    def without(self, *keywords: str) -> "Question":
        """Less the choices that need one of these options, unless none would be left."""
        choices = tuple(each for each in self.choices if each.options.keys().isdisjoint(keywords))
        return replace(self, choices=choices or self.choices)

    def to_dict(
        self, lang: str = "en", spell: Callable[[str], str] | None = None
    ) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "columns": list(self.columns),
            "message": translate(self.message, lang, spell),
            "choices": [
                {"label": translate(each.label, lang, spell), "options": dict(each.options)}
                for each in self.choices
            ],
        }


@dataclass(frozen=True, kw_only=True)
class Match(Question):
    """Which of a table's columns is a model's, or which of a model's levels a `label` is."""

    subject: str  # the model's column, or the label beside the file's name for its column
    label: str | None = None
    about: str = ""  # its values or its rows, in brief
    is_likely: bool = False  # the first choice, which a form may then start with
    others: tuple[Choice, ...] = ()  # too unlikely to print, but a menu has room for them

    @property
    def menu(self) -> tuple[Choice, ...]:
        """With the `others` in place of the choice that tells the user to name one."""
        none = Choice(Note("My table does not have it"), {})
        return tuple(
            each
            for own in self.choices
            for each in ([own] if own.options else [*self.others, none])
        )


class DataError(ValueError):
    """The data or an option cannot be used. The message gives the cause and the remedy.

    With `values`, the message is a template as for a `Note`. If the table raised `questions`,
    passing the options of one choice for each settles them.
    """

    def __init__(self, message: str, /, **values: Any) -> None:
        plain = not values and (isinstance(message, Note) or "{" in message or "}" in message)
        self.message = message if plain else Note(message, **values)
        self.questions: list[Question] = []
        super().__init__(self.message)


class DataWarning(UserWarning):
    """The result stands, but the user should know how it was reached."""


def ask(questions: Iterable[Question]) -> None:
    """Stop with all these questions at once, if there are any."""
    if questions := list(questions):
        lines = [
            line
            for question in questions
            for line in (question.message, *map(_as_keywords, question.choices))
        ]
        error = DataError(Note("{text}", text="\n".join(lines)))
        error.questions = questions
        raise error


def _as_keywords(choice: Choice) -> str:
    keywords = ", ".join(f"{key}={value!r}" for key, value in choice.options.items())
    return f"  - {choice.label}: {keywords}" if keywords else f"  - {choice.label}"


def listing(items: Iterable[object], limit: int = 8) -> str:
    """Quote items for a message, cutting a long list short."""
    return first_few([repr(str(item)) for item in items], limit)


def first_few(texts: Sequence[str], limit: int, separator: str = ", ") -> str:
    shown = separator.join(texts[:limit])
    if len(texts) <= limit:
        return shown
    return Note("{shown} and {more} more", shown=shown, more=len(texts) - limit)


def option(keyword: str) -> Note:
    """An option's name, as a value for a template, for each front end to spell."""
    return Note("`" + keyword + "`")


def require_choice(what: str, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is not among the choices, suggesting the nearest one."""
    if isinstance(value, str) and value in choices:
        return
    by_folded = {choice.casefold(): choice for choice in choices}
    if near := get_close_matches(str(value).casefold(), by_folded, n=1):
        remedy = Note("Did you mean {name!r}?", name=by_folded[near[0]])
    else:
        remedy = Note("Choose from {names}.", names=listing(choices, 20))
    raise DataError("There is no {what} {value!r}. {remedy}", what=what, value=value, remedy=remedy)


def require_share(keyword: str, value: float | None, allow_one: bool = False) -> None:
    if value is None or (isinstance(value, Real) and (0 < value < 1 or (allow_one and value == 1))):
        return
    raise DataError(
        "{option} is {value!r}. Give a proportion between 0 and 1, such as 0.2.",
        option=option(keyword),
        value=value,
    )


def require_count(keyword: str, value: object, least: int) -> None:
    if not (isinstance(value, Integral) and int(value) >= least):
        raise DataError(
            "{option} is {value!r}. Give a whole number of at least {least}.",
            option=option(keyword),
            value=value,
            least=least,
        )
