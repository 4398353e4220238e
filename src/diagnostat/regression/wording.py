"""Plain sentences for effects and for the intercept. An odds ratio multiplies odds, not risk."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from diagnostat.messages import Note
from diagnostat.regression.response import Response
from diagnostat.regression.steps import Change
from diagnostat.regression.terms import Factor, ModelColumn
from diagnostat.text.language import interval, series
from diagnostat.text.numbers import percent, ratio

_ORIGINS = {"log": 1.0, "log2": 1.0, "log10": 1.0}  # where a transformed column is 0


@dataclass(frozen=True)
class Narrator:
    response: Response
    columns: Sequence[ModelColumn]  # those with a coefficient
    changes: Mapping[Factor, Change]
    units: Mapping[str, str]
    level: float

    def comparison(self, column: ModelColumn) -> str:
        """What an effect compares: "male vs female", "per 10 years"."""
        compared = [
            Note("{level} vs {reference}", level=each.levels[part + 1], reference=each.levels[0])
            if each.levels
            else self.changes[each].words
            for each, part in zip(column.factors, column.parts, strict=True)
        ]
        return self._qualified(reduce(lambda a, b: Note("{a} × {b}", a=a, b=b), compared), column)

    def effect(self, column: ModelColumn, label: str, limits: Sequence[float]) -> str:
        """`limits` are the ratio or the difference, and its interval. `label` is the class."""
        first, *others = map(self._contrast, column.factors, column.parts)
        claim = self._claim(self._subject(label), self._qualified(first, column), others, limits)
        if any(factor.position not in column.positions for factor in self._factors):
            said = Note("With the other predictors held fixed, {claim}.", claim=claim)
        else:
            said = Note("In these data, {claim}.", claim=claim)
        if limits[1] <= (self.response.kind != "gaussian") <= limits[2]:
            return Note("{said} The data are also compatible with no difference.", said=said)
        return said

    def intercept(self, label: str, limits: Sequence[float], values: np.ndarray) -> str:
        """`limits` are the baseline odds or mean, and its interval."""
        factors = self._factors
        plain = [f for f in factors if not f.levels and f.function not in _ORIGINS]
        settings = [self._origin(f) for f in factors if len(plain) < 3 or f not in plain]
        if len(plain) >= 3:
            other = any(f.function and f not in plain for f in factors)
            settings.append(
                Note("every other numeric predictor is 0")
                if other
                else Note("every numeric predictor is 0")
            )
        subject, amount = self._subject(label), self._amount(limits)
        if self.response.kind == "gaussian":
            claim = Note("{subject} is {amount}", subject=subject, amount=amount)
        elif self.response.kind == "multinomial":
            claim = Note("{subject} are {amount}", subject=subject, amount=amount)
        else:
            claim = Note(
                "{subject} are {amount}, which is a risk of {risk}",
                subject=subject,
                amount=amount,
                risk=percent(1 - 1 / (1 + limits[0])),
            )
        said = Note("Where {settings}, {claim}.", settings=series(settings), claim=claim)
        if outside := [f.variable.name for f in factors if not _origin_is_seen(f, values)]:
            return Note(
                "{said} That is outside the range of {names} in these data, so the intercept "
                "anchors the equation and describes no real patient.",
                said=said,
                names=series(outside, 4),
            )
        return said

    @cached_property
    def _factors(self) -> list[Factor]:
        return list(dict.fromkeys(factor for column in self.columns for factor in column.factors))

    @cached_property
    def _interactions(self) -> list[tuple[Factor, ...]]:
        return list(dict.fromkeys(each.factors for each in self.columns if len(each.factors) > 1))

    def _claim(self, subject: str, first: str, others: list[str], limits: Sequence[float]) -> str:
        kind = self.response.kind
        parts = {"subject": subject, "amount": self._amount(limits, True), "contrast": first}
        if others:
            subject = Note("the effect on {subject} {contrast}", subject=subject, contrast=first)
            for each in others[:-1]:
                subject = Note("the change {contrast} in {subject}", subject=subject, contrast=each)
            parts |= {"subject": subject, "contrast": others[-1]}
        if kind == "gaussian":
            return Note("{subject} changes by {amount} {contrast}", **parts)
        if others:
            return Note("{subject} is multiplied by {amount} {contrast}", **parts)
        parts["gist"] = _in_words(limits[0])
        if kind == "cox":
            return Note(
                "{subject} is multiplied by {amount} {contrast}: the hazard is {gist}", **parts
            )
        return Note("{subject} are multiplied by {amount} {contrast}: the odds are {gist}", **parts)

    def _subject(self, label: str) -> str:
        outcome, kind = self.response.outcome, self.response.kind
        names = {"name": outcome.name, "label": label or outcome.event}
        if kind == "gaussian":
            return Note("mean {name}", **names)
        if kind == "cox":
            return Note("the hazard of {name} = {label}", **names)
        if kind == "ordinal" and label:
            return Note("the odds of {name} = {label} or above", **names)
        if kind == "ordinal":
            return Note("the odds of a higher grade of {name}", **names)
        if kind == "multinomial":
            first = outcome.classes[0]
            return Note("the odds of {name} = {label} rather than {first}", first=first, **names)
        return Note("the odds of {name} = {label}", **names)

    def _amount(self, limits: Sequence[float], signed: bool = False) -> str:
        estimate, lower, upper = limits
        if self.response.kind != "gaussian":
            return interval(estimate, lower, upper, "ratio", level=self.level)
        amount = interval(estimate, lower, upper, "unit", signed=signed, level=self.level)
        unit = self.units.get(self.response.outcome.name)
        return Note("{amount} {unit}", amount=amount, unit=unit) if unit else amount

    def _contrast(self, factor: Factor, part: int) -> str:
        if not factor.levels:
            return self.changes[factor].phrase
        return Note(
            "when {name} is {level} rather than {reference}",
            name=factor.variable.name,
            level=self._level(factor, part + 1),
            reference=self._level(factor, 0),
        )

    def _level(self, factor: Factor, position: int) -> str:
        unit = self.units.get(factor.variable.name, factor.variable.unit) if factor.knots else ""
        return f"{factor.levels[position]} {unit}".rstrip()

    def _origin(self, factor: Factor) -> str:
        at = self._level(factor, 0) if factor.levels else f"{_ORIGINS.get(factor.function, 0):g}"
        return Note("{name} is {value}", name=factor.variable.name, value=at)

    def _qualified(self, text: str, column: ModelColumn) -> str:
        """In an interaction, a lower-order effect holds only at the partners' origins."""
        own, positions = set(column.factors), column.positions
        higher = (factors for factors in self._interactions if own < set(factors))
        if partners := dict.fromkeys(f for factors in higher for f in factors if f not in own):
            settings = series(list(map(self._origin, partners)))
            text = Note("{text}, where {settings}", text=text, settings=settings)
        if any(f.position in positions and f not in own for f in self._factors):  # x and log(x)
            text = Note("{text}, through this term alone", text=text)
        return text


def _in_words(multiple: float) -> str:
    if multiple >= 2:
        return Note("{multiple} times as high", multiple=ratio(multiple))
    change = float(f"{100 * abs(multiple - 1):.2g}")
    if multiple >= 1:
        return Note("{percent:g}% higher", percent=change)
    return Note("over 99% lower") if multiple < 0.01 else Note("{percent:g}% lower", percent=change)


def _origin_is_seen(factor: Factor, values: np.ndarray) -> bool:
    cells = values[:, factor.position]
    origin = _ORIGINS.get(factor.function, 0.0)
    return bool(factor.levels) or bool((cells <= origin).any() and (cells >= origin).any())
