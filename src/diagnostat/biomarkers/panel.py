"""The patients on whom markers are judged, and their folds."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from diagnostat.biomarkers.cutoffs import Choices, choose
from diagnostat.biomarkers.search import best_splits
from diagnostat.biomarkers.standard import Standard
from diagnostat.families.family import Family
from diagnostat.families.outcome import Outcome
from diagnostat.families.registry import family_of
from diagnostat.validation.folds import assign_folds, content_order
from diagnostat.validation.predictions import Predictions


def standards_of(outcome: Outcome, y: np.ndarray, patients: np.ndarray | None) -> list[Standard]:
    """One for each horizon, the headline first; or the one of a yes/no outcome."""
    return [Standard(y, patients, each) for each in outcome.horizons] or [Standard(y, patients)]


@dataclass(frozen=True)
class Panel:
    outcome: Outcome
    y: np.ndarray
    patients: np.ndarray | None
    folds: np.ndarray  # (n_repeats, n_rows)
    prevalence: float | None
    seed: int

    @classmethod
    def drawn(
        cls,
        outcome: Outcome,
        y: np.ndarray,
        patients: np.ndarray | None,
        values: list[np.ndarray],
        shape: tuple[int, int],
        prevalence: float | None,
        seed: int,
    ) -> "Panel":
        """`shape` is the repeats and the folds. The order of the rows plays no part."""
        (repeats, count), rng = shape, np.random.default_rng(seed)
        cases = standards_of(outcome, y, patients)[0].events
        strata = y[:, 1] + cases if outcome.facts.has_time else y
        order = content_order(np.column_stack([y, *values]), patients)
        owners, folds = (
            None if patients is None else patients[order],
            np.zeros((repeats, len(y)), int),
        )
        folds[:, order] = [assign_folds(strata[order], count, rng, owners) for _ in range(repeats)]
        return cls(outcome, y, patients, folds, prevalence, seed)

    @cached_property
    def family(self) -> Family:
        return family_of(self.outcome)

    @cached_property
    def standards(self) -> list[Standard]:
        return standards_of(self.outcome, self.y, self.patients)

    @cached_property
    def samples(self) -> np.ndarray:
        """(n_repeats, n_rows): the number of the training sample that leaves each row out."""
        return self.folds + (self.folds.max() + 1) * np.arange(len(self.folds))[:, None]

    @cached_property
    def excess_events(self) -> np.ndarray:
        """The log-rank scores within each training sample, and last of all rows; NaN outside it."""
        count = self.folds.max() + 1
        samples = [row != fold for row in self.folds for fold in range(count)]
        scores = np.full((len(samples) + 1, len(self.y)), np.nan)
        for row, kept in zip(scores, [*samples, np.ones(len(self.y), bool)], strict=True):
            y = self.y[kept]
            row[kept] = self.family.residuals(y, np.zeros((len(y), 1))) if y[:, 1].any() else 0.0
        return scores

    def of_rows(self, kept: np.ndarray) -> "Panel":
        if kept.all():
            return self
        patients = None if self.patients is None else self.patients[kept]
        return replace(self, y=self.y[kept], patients=patients, folds=self.folds[:, kept])

    def choices(self, values: np.ndarray, upward: bool = False) -> Choices:
        """The best cut-off of each training sample, and last of all the rows."""
        distinct, ranks = np.unique(values, return_inverse=True)
        if self.outcome.facts.has_time:
            return best_splits(distinct, ranks, self.excess_events, upward)
        return choose(distinct, ranks, self.y == 1, self.folds, upward)

    def cutoff_within(self, sample: int, scores: np.ndarray) -> float:
        """The best one in a training sample, of scores that rise with the risk."""
        kept = ~(self.samples == sample).any(axis=0)
        distinct, ranks = np.unique(scores[kept], return_inverse=True)
        if self.outcome.facts.has_time:
            found = best_splits(distinct, ranks, self.excess_events[[sample]][:, kept], True)
        else:
            found = choose(distinct, ranks, self.y[kept] == 1, np.zeros((1, len(ranks)), int), True)
        return float(found.cutoffs[-1])

    def predictions(self, scores: np.ndarray, position: int = 0) -> Predictions:
        """Scores that are the same for every fold, against one of the `standards`."""
        standard = self.standards[position]
        own = Predictions.of_one_fit(
            standard.events * 1.0, scores, {}, self.patients, self.prevalence
        )
        return own if standard.horizon is None else replace(own, row_weight=standard.weight)

    def held_out(self) -> Predictions:
        """A frame for calls that were made in each repeat without the patient."""
        own = self.predictions(np.zeros(len(self.y)))
        return replace(
            own, scores=np.zeros(self.folds.shape), folds=self.folds, cross_validated=True
        )
