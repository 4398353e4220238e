"""What every fitted model can do, and models that are made of other models."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, cast

import numpy as np

from diagnostat.combination.weights import combine
from diagnostat.equation.equation import Equation
from diagnostat.families.family import Intercept
from diagnostat.tables.design.terms import Design


class Model(Protocol):
    def scores(self, values: np.ndarray) -> np.ndarray:
        """(n_rows, *family.shape), from cells as `encode` gives them, blanks included."""
        ...


class Rule(NamedTuple):
    """A model, with what `Family.cutoffs` learnt beside it, such as its threshold."""

    model: Model
    cutoffs: dict[str, float]


@dataclass(frozen=True)
class Blend:
    members: tuple[Model, ...]
    weights: np.ndarray  # (n_members,), positive and summing to 1
    scale: str

    def scores(self, values: np.ndarray) -> np.ndarray:
        scores = np.stack([member.scores(values) for member in self.members], axis=-1)
        return combine(scores, self.weights, self.scale)


@dataclass(frozen=True)
class Recalibrated:
    model: Model
    intercept: Intercept
    slope: float

    def scores(self, values: np.ndarray) -> np.ndarray:
        return self.intercept + self.slope * self.model.scores(values)


class Single(Model, Protocol):
    """A model that is not made of others."""

    @property
    def design(self) -> Design: ...


def singles(model: Model) -> list[Single]:
    if isinstance(model, Recalibrated):
        return singles(model.model)
    if isinstance(model, Blend):
        return [each for member in model.members for each in singles(member)]
    return [cast(Single, model)]


def variables_used(model: Model) -> list[int]:
    """The positions of the variables that a new patient must have."""
    return sorted({j for each in singles(model) for j in each.design.owners.tolist()})


def corrected(model: Model, intercept: Intercept, slope: float = 1.0) -> Model:
    """The model whose scores are a straight line in this one's. An equation stays an equation."""
    if not isinstance(model, Equation):
        return Recalibrated(model, intercept, slope)
    if slope == 1:
        return replace(model, intercept=intercept + model.intercept)
    moved = Equation.of(model.design, intercept + slope * model.intercept, slope * model.coef)
    return (
        replace(moved, unit=slope * model.unit, bands=model.bands)
        if model.unit and slope
        else moved
    )
