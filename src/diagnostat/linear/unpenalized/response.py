"""The outcome of a regression under its design, and the order of its parameters."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from diagnostat.families.conditional import ConditionalLikelihood
from diagnostat.families.facts import Facts
from diagnostat.families.family import Family, Intercept, Likelihood
from diagnostat.families.known import MATCHED_SETS
from diagnostat.families.late_entry import FollowUp
from diagnostat.families.outcome import Outcome
from diagnostat.families.registry import family_of
from diagnostat.families.subdistribution import cause_terms
from diagnostat.validation.survey import Survey, weighted_sd


def has_every_value(outcome: Outcome, y: np.ndarray) -> bool:
    """For survival, that is some event."""
    if y.ndim > 1:
        return bool(y[:, 1].any())
    return (
        len(np.unique(y)) >= len(outcome.classes) if outcome.classes else bool(np.any(y != y[:1]))
    )


def in_mixed_sets(y: np.ndarray, sets: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Whether each row's set has both a case and a control `among` some rows. -1 is a set too."""
    cases, sizes = (np.bincount(sets + 1, each)[sets + 1] for each in (y * among, among))
    return (cases > 0) & (cases < sizes)


@dataclass(frozen=True)
class Response:
    """The parameters are the `intercepts`, and then each column's coefficients for `classes`."""

    outcome: Outcome
    y: np.ndarray
    patients: np.ndarray | None = None  # numbered from 0 without gaps; None if no patient repeats
    sets: np.ndarray | None = None  # the matched sets, numbered likewise
    strata: np.ndarray | None = None  # those of a Cox model, numbered likewise
    entry: np.ndarray | None = None  # when each row came to be at risk
    is_split: bool = False  # a patient's rows are successive intervals of one follow-up
    survey: Survey | None = None

    @cached_property
    def family(self) -> Family:
        return family_of(self.outcome)

    @cached_property
    def facts(self) -> Facts:
        facts = self.outcome.facts if self.sets is None else MATCHED_SETS
        return replace(facts, supports=facts.supports - {"firth"}) if self.survey else facts

    @property
    def weights(self) -> np.ndarray | None:
        """With a mean of 1."""
        return None if self.survey is None else self.survey.relative_weights

    @cached_property
    def follow_up(self) -> FollowUp | None:
        """None unless the design changes the risk sets."""
        design = (self.entry, self.strata, self.weights)
        is_plain = all(each is None for each in design)
        return FollowUp(self.y, *design) if self.facts.has_time and not is_plain else None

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

    def spread(self, cells: np.ndarray) -> float:
        """The standard deviation of the known cells in the population, a patient counting once."""
        known, weights = ~np.isnan(cells), self.population_weights
        if weights is None:
            return float(cells[known].std(ddof=1))
        shares = weights if self.weights is None else weights / self.weights
        return weighted_sd(cells[known], weights[known], shares[known].sum())

    @cached_property
    def population_weights(self) -> np.ndarray | None:
        """`weights`, shared out among a patient's intervals."""
        if not self.is_split or self.patients is None:
            return self.weights
        sizes = np.bincount(self.patients)[self.patients]
        return (1.0 if self.weights is None else self.weights) / sizes

    def of_rows(self, rows: np.ndarray) -> "Response":
        """Groups are numbered afresh as they come. In a survey, the rows are a subpopulation."""
        patients, sets, strata = (
            None if each is None else pd.factorize(each[rows])[0]
            for each in (self.patients, self.sets, self.strata)
        )
        entry = None if self.entry is None else self.entry[rows]
        survey = self.survey and self.survey.of_rows(rows)
        by_row = self.y[rows], patients, sets, strata, entry
        return Response(self.outcome, *by_row, self.is_split, survey)

    def comparable(self, among: np.ndarray) -> np.ndarray:
        """A mask, less the rows whose matched set lacks a case or a control within it."""
        return among if self.sets is None else among & in_mixed_sets(self.y, self.sets, among)

    @property
    def is_informative(self) -> bool:
        """Whether the rows have every value of the outcome, and enough units for an error."""
        if not len(self.y) or self.n_patients < 2 or (self.survey and self.survey.df < 1):
            return False
        return has_every_value(self.outcome, self.y)

    @cached_property
    def limiting_size(self) -> int:
        """The events, or the rows of the rarer kind, which limit how many terms can be fitted."""
        if self.facts.is_amount:
            return len(self.y)
        sizes = np.bincount(self.family.strata(self.y))
        if self.facts.has_time:
            return int(sizes[1])
        if self.facts.is_ordered:
            return int(np.minimum(sizes.cumsum(), sizes.sum() - sizes.cumsum()).max())
        return int(sizes.min())

    def with_present_grades(self) -> "Response":
        """Proportional odds have the same slopes whichever grades some rows happen to lack."""
        if not self.facts.is_ordered:
            return self
        present, codes = np.unique(self.y, return_inverse=True)
        if not 2 <= len(present) < len(self.outcome.classes):
            return self
        grades = tuple(self.outcome.classes[int(each)] for each in present)
        return replace(self, outcome=replace(self.outcome, classes=grades), y=codes * 1.0)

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
        if self.follow_up:
            return self.follow_up.likelihood(X)
        return self.family.unique_likelihood(X, self.y, self.weights)

    @cached_property
    def null_loss(self) -> float:
        """Of the model with no predictors."""
        null = self.likelihood(np.empty((len(self.y), 0)))
        return null.loss(null.start())

    def relaxed_rows(self, X: np.ndarray, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`Family.relaxed_rows`, under a design that has weights or changes the risk sets."""
        if self.follow_up:
            return self.follow_up.relaxed_rows(X, parameters)
        assert self.weights is not None
        return self.family.relaxed_rows(X, self.y, parameters, self.weights)

    def expected_events(self, index: np.ndarray) -> np.ndarray:
        """Of survival: each row's cumulative hazard over its time at risk."""
        if self.follow_up:
            return self.y[:, 1] - self.follow_up.risk_sets.residuals(index)
        return self.y[:, 1] - self.family.residuals(self.y, index[:, None])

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
        """`outcome_terms`, centred."""
        return self.outcome_terms - self.outcome_terms.mean(axis=0)

    @cached_property
    def outcome_terms(self) -> np.ndarray:
        """(n_rows, any): what the outcome says about a row's predictors.

        Survival gives the event and the cumulative hazard, as White and Royston advise.
        """
        columns = self.y[:, None]
        if self.outcome.classes:
            columns = columns == np.arange(1, len(self.outcome.classes))
        elif self.facts.has_time:
            hazards = self.expected_events(np.zeros(len(self.y)))
            causes = cause_terms(self.y) if self.facts.has_competing else []
            columns = np.column_stack([self.y[:, 1], hazards, *causes])
        return columns
