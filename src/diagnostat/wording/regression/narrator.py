"""Plain sentences for effects and for the intercept. An odds ratio multiplies odds, not risk."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pandas as pd

from diagnostat.messages import Note
from diagnostat.regression.result import Regression
from diagnostat.regression.tabulation import ENDS
from diagnostat.regression.terms import Factor, ModelColumn
from diagnostat.text.amounts import amount_of
from diagnostat.text.language import interval, series
from diagnostat.text.numbers import percent
from diagnostat.wording.claims import interaction_claim, level_claim, step_claim, with_gist
from diagnostat.wording.groups import Trait, group_words
from diagnostat.wording.outcomes import event_words


def worded_table(result: Regression) -> pd.DataFrame:
    """`Regression.table`."""
    table, narrator, words = result.estimates.copy(), Narrator(result), []
    effects = table[[result.effect + end for end in ENDS]].to_numpy()
    labels = table.get("class", [""] * len(table))
    for row, (name, label, limits) in enumerate(zip(table.index, labels, effects, strict=True)):
        if (position := result.response.column_of(row)) < 0:
            words.append(("", narrator.intercept(label, limits)))
            continue
        if (column := result.columns[position]).name in result.aliased:
            sentence: str = Note(
                "{name} is aliased, so its own effect cannot be estimated.", name=name
            )
        else:
            sentence = narrator.effect(column, label, limits)
        words.append((narrator.comparison(column), sentence))
    # As objects, or pandas would turn the `Note`s into plain text, which cannot be translated.
    comparisons, sentences = (
        pd.Series(each, table.index, object) for each in zip(*words, strict=True)
    )
    table.insert(list(table).index("reference"), "comparison", comparisons)
    return table.assign(sentence=sentences)


class Narrator:
    def __init__(self, result: Regression) -> None:
        self._result, self._facts = result, result.facts
        fitted = [each.factors for each in result.columns if each.name not in result.aliased]
        self._factors = list(dict.fromkeys(factor for term in fitted for factor in term))
        self._interactions = list(dict.fromkeys(term for term in fitted if len(term) > 1))

    def comparison(self, column: ModelColumn) -> str:
        """What an effect compares: "male vs female", "per 10 years"."""
        compared = [
            Note("{level} vs {reference}", level=each.levels[part + 1], reference=each.levels[0])
            if each.levels
            else self._step(each)[0]
            for each, part in zip(column.factors, column.parts, strict=True)
        ]
        return self._qualified(reduce(lambda a, b: Note("{a} × {b}", a=a, b=b), compared), column)

    def step(self, factor: Factor) -> str:
        """Of a number: "per 10 years"."""
        return self._step(factor)[0]

    def effect(self, column: ModelColumn, label: str, limits: Sequence[float]) -> str:
        """`limits` are the ratio or the difference, and its interval. `label` is the class."""
        claim = self._claim(column, self._subject(label), limits)
        if any(factor.position not in column.positions for factor in self._factors):
            said = Note("With the other predictors held fixed, {claim}.", claim=claim)
        else:
            said = Note("In these data, {claim}.", claim=claim)
        if limits[1] <= self._facts.effect.is_ratio <= limits[2]:
            return Note("{said} The data are also compatible with no difference.", said=said)
        return said

    def intercept(self, label: str, limits: Sequence[float]) -> str:
        """`limits` are the baseline odds or mean, and its interval."""
        factors, values = self._factors, self._result.cohort.values
        plain = [f for f in factors if not f.levels and not f.is_log]
        traits = [self._trait(f) for f in factors if len(plain) < 3 or f not in plain]
        subject, amount = self._subject(label), self._amount(limits)
        if not self._facts.effect.is_ratio:
            claim = Note("{subject} is {amount}", subject=subject, amount=amount)
        elif self._facts.has_effects_by_class:
            claim = Note("{subject} are {amount}", subject=subject, amount=amount)
        else:
            claim = Note(
                "{subject} are {amount}, which is a risk of {risk}",
                subject=subject,
                amount=amount,
                risk=percent(1 - 1 / (1 + limits[0])),
            )
        said = Note("In {group}, {claim}.", group=group_words(traits), claim=claim)
        if len(plain) >= 3:
            other = any(f.function and f not in plain for f in factors)
            zeros = (
                Note("every other numeric predictor is 0")
                if other
                else Note("every numeric predictor is 0")
            )
            if traits:
                claim = Note("among {group}, {text}", group=group_words(traits), text=claim)
            said = Note("Where {settings}, {claim}.", settings=zeros, claim=claim)
        if outside := [f.variable.name for f in factors if not _origin_is_seen(f, values)]:
            return Note(
                "{said} That is outside the range of {names} in these data, so the intercept "
                "anchors the equation and describes no real patient.",
                said=said,
                names=series(outside, 4),
            )
        return said

    def _claim(self, column: ModelColumn, subject: str, limits: Sequence[float]) -> str:
        first, *others = map(self._contrast, column.factors, column.parts)
        amount, factor = self._amount(limits, True), column.factors[0]
        if others:
            claim = interaction_claim(self._facts, subject, amount, [first, *others])
        elif factor.levels:
            group, reference = (
                group_words([self._trait(factor, k)]) for k in (column.parts[0] + 1, 0)
            )
            claim = level_claim(self._facts, subject, amount, group, reference)
        else:
            claim = step_claim(self._facts, subject, amount, first)
        if self._facts.effect.is_ratio and not others:
            claim = with_gist(claim, limits[0])
        return self._qualified(claim, column, leading=True)

    def _subject(self, label: str) -> str:
        outcome = self._result.outcome
        names = {"name": outcome.name, "label": label or outcome.event}
        if self._facts.is_ordered and label:  # of an intercept
            return Note("the odds of {name} = {label} or above", **names)
        first = next(iter(outcome.classes), "")
        return self._facts.subject(**names, event=event_words(outcome), first=first)

    def _amount(self, limits: Sequence[float], signed: bool = False) -> str:
        estimate, lower, upper = limits
        if self._facts.effect.is_ratio:
            return interval(estimate, lower, upper, "ratio", level=self._result.level)
        amount = interval(estimate, lower, upper, "unit", signed=signed, level=self._result.level)
        unit = self._result.units.get(self._result.outcome.name)
        return Note("{amount} {unit}", amount=amount, unit=unit) if unit else amount

    def _contrast(self, factor: Factor, part: int) -> str:
        if not factor.levels:
            return self._step(factor)[1]
        return Note(
            "when {name} is {level} rather than {reference}",
            name=factor.variable.name,
            level=self._level(factor, part + 1),
            reference=self._level(factor, 0),
        )

    def _step(self, factor: Factor) -> tuple[str, str]:
        """For a table, "per 10 years"; and for a sentence, "for each rise of 10 years in age"."""
        change, name = self._result.changes[factor], factor.variable.name
        size = float(f"{change.shown:.3g}") if change.is_sd else change.shown
        if factor.is_log and not change.is_sd and size == 2:
            return Note("per doubling"), Note("for each doubling of {name}", name=name)
        amount: str = Note("{size:g} unit{size:plural}", size=size)
        if factor.is_log:
            amount = Note("{size:g}-fold", size=size)
        elif not factor.function and (unit := self._unit(factor)):
            amount = amount_of(size, unit)
        if change.is_sd:
            amount = Note("1 SD ({amount})", amount=amount)
        if factor.is_log:
            phrase = Note("for each {amount} rise in {name}", amount=amount, name=name)
        else:
            phrase = Note("for each rise of {amount} in {name}", amount=amount, name=factor.name)
        return Note("per {amount}", amount=amount), phrase

    def _unit(self, factor: Factor) -> str:
        return self._result.units.get(factor.variable.name, factor.variable.unit)

    def _level(self, factor: Factor, position: int) -> str:
        unit = self._unit(factor) if factor.knots else ""
        return f"{factor.levels[position]} {unit}".rstrip()

    def _trait(self, factor: Factor, position: int = 0) -> Trait:
        """By default, its origin."""
        at = self._level(factor, position) if factor.levels else f"{_zero(factor):g}"
        return Trait(factor.variable.name, at, factor.levels)

    def _qualified(self, text: str, column: ModelColumn, leading: bool = False) -> str:
        """In an interaction, a lower-order effect holds only at the partners' origins."""
        own, positions = set(column.factors), column.positions
        higher = (factors for factors in self._interactions if own < set(factors))
        if partners := dict.fromkeys(f for factors in higher for f in factors if f not in own):
            group = group_words(list(map(self._trait, partners)))
            text = (
                Note("among {group}, {text}", text=text, group=group)
                if leading
                else Note("{text}, in {group}", text=text, group=group)
            )
        if any(f.position in positions and f not in own for f in self._factors):  # x and log(x)
            text = Note("{text}, through this term alone", text=text)
        return text


def _zero(factor: Factor) -> float:
    """Where a number's column of the model is 0."""
    return 1.0 if factor.is_log else 0.0


def _origin_is_seen(factor: Factor, values: np.ndarray) -> bool:
    cells = values[:, factor.position]
    origin = _zero(factor)
    return bool(factor.levels) or bool((cells <= origin).any() and (cells >= origin).any())
