"""The change in each numeric predictor that its effect is quoted for."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from diagnostat.errors import DataError
from diagnostat.messages import Note
from diagnostat.regression.sample import Sample
from diagnostat.regression.terms import TRANSFORMS, Factor

Step = float | str  # a number, "unit" or "sd"
_DEFAULT_MULTIPLE = {"log": 2.0, "log2": 2.0, "log10": 10.0}


@dataclass(frozen=True)
class Change:
    size: float  # on the scale of the coefficient
    words: str  # for a table: "per 10 years"
    phrase: str  # for a sentence: "for each rise of 10 years in age"


def changes(
    sample: Sample, per: Step | Mapping[str, Step], units: Mapping[str, str]
) -> dict[Factor, Change]:
    """For a logarithm, a stated step is the multiple of the original value."""
    factors = dict.fromkeys(f for column in sample.columns for f in column.factors if not f.levels)
    if not isinstance(per, Mapping):
        if per not in ("unit", "sd"):
            raise DataError("`per` is {per!r}. Give unit, sd, or a step for each column.", per=per)
        per = {factor.variable.name: per for factor in factors}
    for name in per.keys() - {factor.variable.name for factor in factors}:
        raise DataError(
            "Column {name!r} has no slope in this model. Take it out of `per`.", name=name
        )
    return {
        factor: _change(
            factor,
            sample.values[:, factor.position],
            per.get(factor.variable.name, "unit"),
            "" if factor.function else units.get(factor.variable.name, factor.variable.unit),
        )
        for factor in factors
    }


def _change(factor: Factor, cells: np.ndarray, step: Step, unit: str) -> Change:
    is_log, name = factor.function in _DEFAULT_MULTIPLE, factor.variable.name
    size = shown = _size(factor, cells, step)
    if is_log and step == "sd":
        shown = np.exp(size / TRANSFORMS[factor.function](np.exp(np.array(1.0))))
    elif is_log:
        size = float(TRANSFORMS[factor.function](np.array(size)))
    if is_log and step != "sd" and shown == 2:
        return Change(size, Note("per doubling"), Note("for each doubling of {name}", name=name))
    amount = _amount(float(f"{shown:.3g}") if step == "sd" else shown, is_log, unit)
    if step == "sd":
        amount = Note("1 SD ({amount})", amount=amount)
    if is_log:
        phrase = Note("for each {amount} rise in {name}", amount=amount, name=name)
    else:
        phrase = Note("for each rise of {amount} in {name}", amount=amount, name=factor.name)
    return Change(size, Note("per {amount}", amount=amount), phrase)


def _size(factor: Factor, cells: np.ndarray, step: Step) -> float:
    if step == "sd":
        return float(np.nanstd(factor.columns(cells), ddof=1))
    try:
        size = _DEFAULT_MULTIPLE.get(factor.function, 1.0) if step == "unit" else float(step)
    except (TypeError, ValueError):
        size = np.nan
    if not (least := int(factor.function in _DEFAULT_MULTIPLE)) < size < np.inf:
        raise DataError(
            "The step for {name!r} is {step!r}. Give sd, or a number above {least}.",
            name=factor.name,
            step=step,
            least=least,
        )
    return size


def _amount(size: float, is_log: bool, unit: str) -> str:
    if is_log:
        return Note("{size:g}-fold", size=size)
    if size == 1 and unit in ("years", "months", "weeks", "days", "hours", "minutes", "points"):
        unit = unit.removesuffix("s")
    return f"{size:g} {unit}" if unit else Note("{size:g} unit{size:plural}", size=size)
