"""Plain sentences for effects and for the intercept. An odds ratio multiplies odds, not risk."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from diagnostat.regression.steps import Change
from diagnostat.regression.terms import Column, Factor
from diagnostat.tables.outcome import Outcome

_ORIGINS = {"log": 1.0, "log2": 1.0, "log10": 1.0}  # where a transformed column is 0


def number(value: float) -> str:
    """Three significant digits, and never fewer than the whole part has."""
    if np.isnan(value):
        return ""
    if 100 <= abs(value) < 1e7:
        return f"{value:.0f}"
    return f"{value:#.3g}".rstrip(".")


def ratio(value: float) -> str:
    """As `number`, with more decimals where the ratio would otherwise read as 1.00."""
    gap = abs(value - 1)
    if 1e-9 < gap < 0.1:
        return f"{value:.{1 - int(np.floor(np.log10(gap)))}f}" if gap < 0.01 else f"{value:.3f}"
    return number(value)


def p_value(p: float) -> str:
    return "" if np.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


@dataclass(frozen=True)
class Narrator:
    outcome: Outcome
    columns: Sequence[Column]  # those with a coefficient
    changes: Mapping[Factor, Change]
    units: Mapping[str, str]
    level: float

    def comparison(self, column: Column) -> str:
        """What an effect compares: "male vs female", "per 10 years"."""
        compared = " × ".join(
            f"{factor.levels[part + 1]} vs {factor.levels[0]}"
            if factor.levels
            else self.changes[factor].words
            for factor, part in zip(column.factors, column.parts, strict=True)
        )
        return compared + self._partners(column)

    def effect(self, column: Column, estimate: float, lower: float, upper: float) -> str:
        """The numbers are odds ratios, or differences in the mean."""
        first, *others = map(self._contrast, column.factors, column.parts)
        binary, interval = self.outcome.is_binary, self._interval(lower, upper)
        if others:
            measure = "odds ratio" if binary else f"difference in mean {self.outcome.name}"
            measure = f"{measure} {first}"
            for contrast in others[:-1]:
                measure = f"change {contrast} in the {measure}"
            moved = f"is multiplied by {ratio(estimate)}" if binary else self._shift(estimate)
            claim = f"the {measure}{self._partners(column)} {moved} {interval} {others[-1]}"
        elif binary:
            claim = (
                f"the odds of {self._event} are multiplied by {ratio(estimate)} {interval} "
                f"{first}{self._partners(column)}: {_odds_in_words(estimate)}"
            )
        else:
            claim = (
                f"mean {self.outcome.name} {self._shift(estimate)} {interval} {first}"
                f"{self._partners(column)}"
            )
        if any(factor.position not in column.positions for factor in self._factors):
            claim = f"with the other predictors held fixed, {claim}"
        doubt = " The data are also compatible with no difference." * bool(lower <= binary <= upper)
        return f"{claim[0].upper()}{claim[1:]}.{doubt}"

    def intercept(self, coef: float, lower: float, upper: float, values: np.ndarray) -> str:
        factors = self._factors
        plain = [f for f in factors if not f.levels and f.function not in _ORIGINS]
        settings = [self._origin(f) for f in factors if len(plain) < 3 or f not in plain]
        if len(plain) >= 3:
            other = " other" if any(f.function and f not in plain for f in factors) else ""
            settings.append(f"every{other} numeric predictor is 0")
        where = f"Where {_series(settings)}, " if settings else "Overall, "
        if self.outcome.is_binary:
            with np.errstate(over="ignore"):
                odds, low, high = np.exp([coef, lower, upper])
                risk = 100 / (1 + np.exp(-coef))
            claim = (
                f"the odds of {self._event} are {ratio(odds)} {self._interval(low, high)}, which "
                f"is a risk of {number(risk)}%."
            )
        else:
            claim = (
                f"mean {self.outcome.name} is {number(coef)}{self._unit} "
                f"{self._interval(lower, upper)}."
            )
        outside = [f.variable.name for f in factors if not _origin_is_seen(f, values)]
        if outside:
            claim += (
                f" That is outside the range of {_series(outside, 4)} in these data, so the "
                "intercept anchors the equation and describes no real patient."
            )
        return where + claim

    @cached_property
    def _factors(self) -> list[Factor]:
        return list(dict.fromkeys(factor for column in self.columns for factor in column.factors))

    @cached_property
    def _interactions(self) -> list[tuple[Factor, ...]]:
        return list(dict.fromkeys(each.factors for each in self.columns if len(each.factors) > 1))

    @property
    def _event(self) -> str:
        return f"{self.outcome.name} = {self.outcome.event}"

    @property
    def _unit(self) -> str:
        return f" {self.units.get(self.outcome.name, '')}".rstrip()

    def _shift(self, estimate: float) -> str:
        return f"changes by {'+' if estimate > 0 else ''}{number(estimate)}{self._unit}"

    def _interval(self, lower: float, upper: float) -> str:
        show = ratio if self.outcome.is_binary else number
        return f"({100 * self.level:g}% CI {show(lower) or '?'} to {show(upper) or '?'})"

    def _contrast(self, factor: Factor, part: int) -> str:
        name = factor.variable.name
        if factor.levels:
            level = self._level(factor, part + 1)
            return f"when {name} is {level} rather than {self._level(factor, 0)}"
        name = factor.name if factor.function == "sqrt" else name
        return f"for each {self.changes[factor].phrase} {name}"

    def _level(self, factor: Factor, position: int) -> str:
        unit = self.units.get(factor.variable.name, factor.variable.unit) if factor.knots else ""
        return f"{factor.levels[position]} {unit}".rstrip()

    def _origin(self, factor: Factor) -> str:
        at = self._level(factor, 0) if factor.levels else f"{_ORIGINS.get(factor.function, 0):g}"
        return f"{factor.variable.name} is {at}"

    def _partners(self, column: Column) -> str:
        """In an interaction, a lower-order effect holds only at the partners' origins."""
        own, positions = set(column.factors), column.positions
        higher = (factors for factors in self._interactions if own < set(factors))
        partners = dict.fromkeys(f for factors in higher for f in factors if f not in own)
        text = f", where {_series(list(map(self._origin, partners)))}" if partners else ""
        if any(f.position in positions and f not in own for f in self._factors):  # x and log(x)
            text += ", through this term alone"
        return text


def _odds_in_words(odds_ratio: float) -> str:
    if odds_ratio >= 2:
        return f"the odds are {number(odds_ratio)} times as high"
    direction = "lower" if odds_ratio < 1 else "higher"
    percent = 100 * abs(odds_ratio - 1)
    amount = "over 99" if percent > 99 and odds_ratio < 1 else f"{float(f'{percent:.2g}'):g}"
    return f"the odds are {amount}% {direction}"


def _origin_is_seen(factor: Factor, values: np.ndarray) -> bool:
    cells = values[:, factor.position]
    origin = _ORIGINS.get(factor.function, 0.0)
    return bool(factor.levels) or bool((cells <= origin).any() and (cells >= origin).any())


def _series(items: Sequence[str], limit: int = 12) -> str:
    if len(items) > limit + 1:
        return f"{', '.join(items[:limit])} and {len(items) - limit} more"
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]
