"""Options for one validation cohort alone, as `for_cohort` gives them: "east: sheet 2024"."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from diagnostat.errors import Choice, DataError, Match, Question, ask, require_choice
from diagnostat.messages import Note
from diagnostat.tables.answers import KEYWORDS, READING
from diagnostat.text.cohort_names import VALIDATION_SET, cohort_title

_OPTIONS = (*READING, *KEYWORDS)
_SPELT = "|".join(keyword.replace("_", "[_-]") for keyword in _OPTIONS)
# A cohort's name and a value may both hold colons, so the option's keyword divides them.
_ENTRY = re.compile(rf"(.+?)[:：][ \u3000]*(?:--)?({_SPELT})(?:[ \u3000=＝](.*))?", re.DOTALL)


class OwnOption(NamedTuple):
    cohort: str
    keyword: str
    value: Any


def parse_option(entry: str) -> OwnOption:
    """
    >>> parse_option("east: header-row 2")
    OwnOption(cohort='east', keyword='header_row', value=2)
    """
    if found := _ENTRY.fullmatch(entry):
        cohort, keyword, value = found[1].strip(), found[2].replace("-", "_"), found[3] or ""
        value = value.strip(" ")
        if keyword == "short_rows":
            if not value:
                return OwnOption(cohort, keyword, True)
        elif keyword == "header_row":
            if value.isdecimal():
                return OwnOption(cohort, keyword, int(value))
        elif value:
            return OwnOption(cohort, keyword, type(entry)(value))  # a plan's stay `Repeated`
    elif found := re.match(r".+?: *([\w-]+)", entry):
        require_choice(Note("option for one cohort"), found[1], _OPTIONS)
    raise DataError(
        "`for_cohort` has {entry!r}, which cannot be read. Give the cohort's name, an option and "
        "its value, as in 'east: sheet 2024'.",
        entry=entry,
    )


def as_entries(cohort: str, options: Mapping[str, Any]) -> list[str]:
    """
    >>> as_entries("east", {"missing": ["age=999", "bmi=0"], "short_rows": True})
    ['east: missing age=999', 'east: missing bmi=0', 'east: short_rows']
    """
    return [
        f"{cohort}: {keyword}" + f" {each}".replace("\t", "tab") * (each is not True)
        for keyword, value in options.items()
        for each in (value if isinstance(value, list | tuple) else [value])
    ]


def within_cohort(cohort: str, text: str) -> Note:
    if cohort_title(cohort) is VALIDATION_SET:
        return Note("In the validation set: {note}", note=text)
    return Note("In the validation cohort {name!r}: {note}", name=cohort, note=text)


@contextmanager
def about_cohort(name: str) -> Iterator[None]:
    """Errors say which cohort they are about, and a question's choices change that one only."""
    try:
        yield
    except DataError as error:
        ask(of_cohort(name, each) for each in error.questions)
        raise DataError(within_cohort(name, with_hint(name, error.message))) from None


def with_hint(cohort: str, text: str) -> str:
    """Where a message advises an option, say how to give it to this cohort."""
    if not (advised := [keyword for keyword in _OPTIONS if f"`{keyword}`" in text]):
        return text
    return Note(
        "{note} For this cohort, give that through `for_cohort`, starting with {start!r}.",
        note=text,
        start=f"{cohort}: {advised[0]}",
    )


def of_cohort(name: str, question: Question) -> Question:
    """A choice such as leaving a column out would change the model, and is not offered."""
    choices = [
        Choice(each.label, _for(name, [each]))
        if each.options
        else Choice(with_hint(name, each.label), {})
        for each in question.choices
        if each.options.keys() <= {*_OPTIONS}
    ]
    if isinstance(question, Match):
        others = (Choice(each.label, _for(name, [each])) for each in question.others)
        question = replace(question, others=tuple(others))
    if question.kind == "sheet":
        choices.append(Choice(Note("Each is a cohort of its own"), _for(name, question.choices)))
    elif len(choices) < len(question.choices) and all(each.options for each in choices):
        choices.append(Choice(Note("Correct that cohort's file, and run this again"), {}))
    return replace(question, message=within_cohort(name, question.message), choices=tuple(choices))


def _for(name: str, choices: Iterable[Choice]) -> dict[str, list[str]]:
    return {"for_cohort": [entry for each in choices for entry in as_entries(name, each.options)]}
