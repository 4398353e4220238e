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
    amount: str  # "10 years", "2-fold"

    @property
    def words(self) -> str:
        return "per doubling" if self.amount == "2-fold" else f"per {self.amount}"

    @property
    def phrase(self) -> str:
        """To stand between "for each" and the variable's name."""
        if self.amount.endswith("-fold"):
            return "doubling of" if self.amount == "2-fold" else f"{self.amount} rise in"
        return f"rise of {self.amount} in"


def changes(
    sample: Sample, per: Step | Mapping[str, Step], units: Mapping[str, str]
) -> dict[Factor, Change]:
    """For a logarithm, a stated step is the multiple of the original value."""
    factors = dict.fromkeys(f for column in sample.columns for f in column.factors if not f.levels)
    if not isinstance(per, Mapping):
        if per not in ("unit", "sd"):
            raise DataError(f"--per is {per!r}. Give unit, sd, or steps by column, as in age=10.")
        per = {factor.variable.name: per for factor in factors}
    for name in per.keys() - {factor.variable.name for factor in factors}:
        raise DataError(f"Column {name!r} has no slope in this model. Take it out of --per.")
    return {
        factor: _change(
            factor,
            sample.values[:, factor.position],
            per.get(factor.variable.name, "unit"),
            units.get(factor.variable.name, factor.variable.unit),
        )
        for factor in factors
    }


def _change(factor: Factor, cells: np.ndarray, step: Step, unit: str) -> Change:
    is_log = factor.function in _DEFAULT_MULTIPLE
    if step == "sd":
        size = float(np.nanstd(factor.columns(cells), ddof=1))
        if not is_log:
            return Change(size, f"1 SD ({_amount(f'{size:.3g}', factor, unit)})")
        multiple = np.exp(size / TRANSFORMS[factor.function](np.exp(np.array(1.0))))
        return Change(size, f"1 SD ({multiple:.3g}-fold)")
    try:
        size = _DEFAULT_MULTIPLE.get(factor.function, 1.0) if step == "unit" else float(step)
    except (TypeError, ValueError):
        size = np.nan
    if not is_log < size < np.inf:
        raise DataError(
            f"The step for {factor.name!r} is {step!r}. Give sd, or a number above {is_log:d}."
        )
    if is_log:
        return Change(float(TRANSFORMS[factor.function](np.array(size))), f"{size:g}-fold")
    return Change(size, _amount(f"{size:g}", factor, unit))


def _amount(number: str, factor: Factor, unit: str) -> str:
    if unit and not factor.function:
        return f"{number} {unit}"
    return "1 unit" if number == "1" else f"{number} units"
