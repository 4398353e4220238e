"""Sentences, lists and intervals, in English or Chinese."""

import math
from collections.abc import Callable, Iterable
from typing import Any, Protocol

from diagnostat.errors import require_choice
from diagnostat.messages import LANGUAGES, Note, translate
from diagnostat.text import numbers
from diagnostat.text.measures import MEASURES, Form


class Interval(Protocol):
    @property
    def estimate(self) -> float: ...
    @property
    def lower(self) -> float: ...
    @property
    def upper(self) -> float: ...


def interval(
    estimate: float,
    lower: float = math.nan,
    upper: float = math.nan,
    form: Form = "decimal",
    *,
    signed: bool = False,
    level: float | None = None,
    landmark: float = 0.0,
) -> str:
    """An estimate and any limits, as a `Note`. In a sentence, give the `level` to name it."""
    bounded = not (math.isnan(estimate) or (math.isnan(lower) and math.isnan(upper)))
    bounded = bounded and lower != upper
    values = [estimate, lower, upper] if bounded else [estimate]
    if form == "ratio":
        texts = numbers.ratios(values)
    elif form == "percent":
        texts = numbers.percents(values, signed=signed)
    else:
        decimals = {"decimal": 3, "coarse": 2}.get(form)
        texts = numbers.matching(values, decimals, signed, (0.0, landmark * bounded))
    if not bounded or (len({*texts}) == 1 and texts[0][0] in "<>"):  # all past the largest ratio
        return texts[0]
    shown = dict(zip(("estimate", "lower", "upper"), texts, strict=True))
    if level is None:
        return Note("{estimate} ({lower} to {upper})", **shown)
    return Note("{estimate} ({level:g}% CI {lower} to {upper})", level=100 * level, **shown)


def series(items: Iterable[object], limit: int = 12) -> str:
    """As in a sentence, "a, b and c", as a `Note`. A long list is cut short."""
    texts = [item if isinstance(item, str) else str(item) for item in items]
    if len(texts) < 2:
        return texts[0] if texts else ""
    if len(texts) > limit:
        return Note(
            "{shown} and {more} more", shown=_commas(texts[:limit]), more=len(texts) - limit
        )
    return Note("{first} and {last}", first=_commas(texts[:-1]), last=texts[-1])


def _commas(texts: list[str]) -> str:
    half = len(texts) // 2
    return (
        Note("{one}, {next}", one=_commas(texts[:half]), next=_commas(texts[half:]))
        if half
        else texts[0]
    )


class Say:
    """`say(template, **values)` fills in the template's translation.

    `spell` writes an option's keyword as the front end does.

    >>> say = Say()
    >>> say("The odds ratio was {ratio}.", ratio=interval(1.58, 1.039, 2.41, "ratio", level=0.95))
    'The odds ratio was 1.58 (95% CI 1.04 to 2.41).'
    """

    def __init__(self, lang: str = "en", spell: Callable[[str], str] | None = None) -> None:
        require_choice(Note("language"), lang, LANGUAGES)
        self.lang, self.spell = lang, spell

    def __call__(self, template: str, /, **values: Any) -> str:
        return self.note(Note(template, **values))

    def note(self, text: Any) -> Any:
        """A `Note` translated; anything else, such as the user's own text, as it is."""
        return translate(text, self.lang, self.spell)

    def estimate(
        self,
        value: Interval,
        form: Form = "decimal",
        *,
        signed: bool = False,
        level: float | None = None,
    ) -> str:
        return self.note(
            interval(value.estimate, value.lower, value.upper, form, signed=signed, level=level)
        )

    def measure(
        self, key: str, value: Interval | None, *, signed: bool = False, level: float | None = None
    ) -> str:
        """One of `MEASURES`, in its own form. With `signed`, a difference in it."""
        if value is None:
            return numbers.UNDEFINED
        _, form, landmark = MEASURES[key]
        if signed:
            form, landmark = "decimal" if form == "ratio" else form, 0.0
        figures = value.estimate, value.lower, value.upper
        return self.note(interval(*figures, form, signed=signed, level=level, landmark=landmark))

    def title(self, key: str) -> str:
        """The name of one of `MEASURES`."""
        return self.note(MEASURES[key].title)

    def listing(self, items: Iterable[object], limit: int = 12) -> str:
        return self.note(series(items, limit))

    def sentences(self, parts: Iterable[str]) -> str:
        return (" " if self.lang == "en" else "").join(self.note(part) for part in parts if part)


class Unsaid(Say):
    """It leaves each sentence as a `Note`, to be stored and shown in any language."""

    def note(self, text: Any) -> Any:
        return text

    def sentences(self, parts: Iterable[str]) -> str:
        first, *rest = [*filter(None, parts)] or [""]
        return Note("{one} {more}", one=first, more=self.sentences(rest)) if rest else first
