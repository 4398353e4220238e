"""The outcome of a regression, and the order of its parameters."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from diagnostat.families.conditional import ConditionalLikelihood
from diagnostat.families.facts import Facts
from diagnostat.families.family import Family, Intercept, Likelihood
from diagnostat.families.known import MATCHED_SETS
from diagnostat.families.outcome import Outcome
from diagnostat.families.registry import family_of


@dataclass(frozen=True)
class Response:
    """The parameters are the `intercepts`, and then each column's coefficients for `classes`."""

    outcome: Outcome
    y: np.ndarray
    patients: np.ndarray | None = None  # numbered from 0 without gaps; None if no patient repeats
    sets: np.ndarray | None = None  # the matched sets, numbered likewise

    @cached_property
    def family(self) -> Family:
        return family_of(self.outcome)

    @property
    def facts(self) -> Facts:
        return self.outcome.facts if self.sets is None else MATCHED_SETS

    @property
    def n_patients(self) -> int:
        return len(self.y) if self.patients is None else int(self.patients.max()) + 1

    @property
    def classes(self) -> tuple[str, ...]:
        """The diagnoses that are compared with the first; for other outcomes, one empty label."""
        return self.outcome.classes[1:] if self.facts.has_effects_by_class else ("",)

    @property
    def intercepts(self) -> tuple[str, ...]:
        """A label for each: the diagnosis, or the lowest grade above the cut."""
        return () if self.facts.has_baseline else self.outcome.classes[1:] or ("",)

    def parameters(self, columns: Iterable[int]) -> list[int]:
        """The positions of these columns' coefficients."""
        first, width = len(self.intercepts), len(self.classes)
        return [first + column * width + each for column in columns for each in range(width)]

    def column_of(self, parameter: int) -> int:
        """Negative for an intercept."""
        return (parameter - len(self.intercepts)) // len(self.classes)

    def likelihood(self, X: np.ndarray) -> Likelihood:
        if self.sets is not None:
            return ConditionalLikelihood(X, self.y, self.sets)
        return self.family.unique_likelihood(X, self.y)

    def parameter_map(self, to_columns: np.ndarray) -> np.ndarray:
        """From the parameters in a basis to those on the columns, given one score's map."""
        count = len(self.intercepts)
        if count == len(self.classes):  # each class has its own intercept and coefficients
            return to_columns if count == 1 else np.kron(to_columns, np.eye(count))
        shifts = np.tile(to_columns[0, 1:], (count, 1))
        unmoved = np.zeros((len(to_columns) - 1, count))
        return np.block([[np.eye(count), shifts], [unmoved, to_columns[1:, 1:]]])

    def split(self, parameters: np.ndarray) -> tuple[Intercept, np.ndarray]:
        """The intercepts and the coefficients, in the shapes that the family's scores need."""
        if self.facts.has_effects_by_class:
            rows = np.pad(parameters.reshape(-1, len(self.classes)), ((0, 0), (1, 0)))
            return rows[0], rows[1:]
        count = len(self.intercepts)
        return float(parameters[0]) if count == 1 else parameters[:count], parameters[count:]

    @cached_property
    def as_columns(self) -> np.ndarray:
        """(n_rows, any): what the outcome says about a row's predictors, centred.

        Survival gives the event and the cumulative hazard, as White and Royston advise.
        """
        columns = self.y[:, None]
        if self.outcome.classes:
            columns = columns == np.arange(1, len(self.outcome.classes))
        elif self.facts.has_time:
            martingale = self.family.residuals(self.y, np.zeros((len(self.y), 1)))
            columns = np.column_stack([self.y[:, 1], self.y[:, 1] - martingale])
        return columns - columns.mean(axis=0)
