"""The change in each numeric predictor that its effect is quoted for."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from diagnostat.errors import DataError
from diagnostat.regression.sample import Sample
from diagnostat.regression.terms import TRANSFORMS, Factor

Step = float | str  # a number, "unit" or "sd"
_DEFAULT_MULTIPLE = {"log": 2.0, "log2": 2.0, "log10": 10.0}


@dataclass(frozen=True)
class Change:
    size: float  # on the scale of the coefficient
    shown: float  # in the column's units; for a logarithm, the multiple
    is_sd: bool


def changes(sample: Sample, per: Step | Mapping[str, Step]) -> dict[Factor, Change]:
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
    return {each: _change(each, sample, per.get(each.variable.name, "unit")) for each in factors}


def _change(factor: Factor, sample: Sample, step: Step) -> Change:
    size = shown = _size(factor, sample, step)
    if factor.is_log and step == "sd":
        shown = np.exp(size / TRANSFORMS[factor.function](np.exp(np.array(1.0))))
    elif factor.is_log:
        size = float(TRANSFORMS[factor.function](np.array(size)))
    return Change(size, shown, step == "sd")


def _size(factor: Factor, sample: Sample, step: Step) -> float:
    if step == "sd":
        return sample.response.spread(factor.columns(sample.values[:, factor.position])[:, 0])
    try:
        size = _DEFAULT_MULTIPLE.get(factor.function, 1.0) if step == "unit" else float(step)
    except (TypeError, ValueError):
        size = np.nan
    if not (least := int(factor.is_log)) < size < np.inf:
        raise DataError(
            "The step for {name!r} is {step!r}. Give sd, or a number above {least}.",
            name=factor.name,
            step=step,
            least=least,
        )
    return size
