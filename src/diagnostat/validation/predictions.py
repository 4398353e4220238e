"""What a model predicted for the rows of a validation."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from diagnostat.validation import intervals
from diagnostat.validation.calibration import prevalence_shift
from diagnostat.validation.instability import unstable_share


@dataclass(frozen=True)
class Predictions:
    """One model's predictions for the same rows, in each repeat of a validation.

    Risks, thresholds and the prevalence apply to a yes/no outcome, whose scores are log odds.
    `Family.dichotomies` puts other outcomes in that form.
    """

    y: np.ndarray  # (n_rows, ...), as `Outcome` describes it
    scores: np.ndarray  # (n_repeats, n_rows, *family.shape)
    cutoffs: Mapping[str, np.ndarray]  # each (n_repeats, n_rows), from `Family.cutoffs`
    folds: np.ndarray  # (n_repeats, n_rows); rows of one fold were predicted by one fit
    patients: np.ndarray | None = None
    cross_validated: bool = False  # whether these rows also trained each other's fits
    prevalence: float | None = None  # the population's, if the rows are a case-control sample
    sampled_share: float | None = None  # of events, in the sample that these rows are a subset of
    row_weight: np.ndarray | None = None  # (n_rows,), as for censoring
    probes: np.ndarray | None = None  # (n_folds, n_probes, ...): see `instability.trained_on`

    @classmethod
    def of_one_fit(
        cls,
        y: np.ndarray,
        scores: np.ndarray,
        cutoffs: Mapping[str, float],
        patients: np.ndarray | None = None,
        prevalence: float | None = None,
    ) -> "Predictions":
        by_row = {name: np.full((1, len(y)), value) for name, value in cutoffs.items()}
        return cls(y, scores[None], by_row, np.zeros((1, len(y)), int), patients, False, prevalence)

    @property
    def thresholds(self) -> np.ndarray:
        """(n_repeats, n_rows), as risks."""
        return self.cutoffs["threshold"]

    @property
    def patient_count(self) -> int:
        return len(self.y if self.patients is None else np.unique(self.patients))

    @cached_property
    def weight(self) -> np.ndarray:
        """(n_rows,): how many of the population each row stands for."""
        if self.prevalence is None:
            return np.ones(len(self.y)) if self.row_weight is None else self.row_weight
        share = self.y.mean() if self.sampled_share is None else self.sampled_share
        return np.where(self.y == 1, self.prevalence / share, (1 - self.prevalence) / (1 - share))

    def sample_log_odds(self) -> np.ndarray:
        """The log odds for this sample's own share of events."""
        return self.scores - prevalence_shift(self.y, self.prevalence)

    @cached_property
    def risks(self) -> np.ndarray:
        return expit(self.scores)

    @cached_property
    def called(self) -> np.ndarray:
        return self.risks >= self.thresholds

    def each_fold(self) -> Iterator[tuple[int, np.ndarray]]:
        """The repeat and the rows of each fold."""
        for repeat, folds in enumerate(self.folds):
            for fold in np.unique(folds):
                yield repeat, np.flatnonzero(folds == fold)

    def subset(self, rows: np.ndarray) -> "Predictions":
        return replace(
            self,
            sampled_share=self.sampled_share or self.y.mean(),
            y=self.y[rows],
            scores=self.scores[:, rows],
            cutoffs={name: values[:, rows] for name, values in self.cutoffs.items()},
            row_weight=None if self.row_weight is None else self.row_weight[rows],
            folds=self.folds[:, rows],
            patients=None if self.patients is None else self.patients[rows],
        )

    def first_repeats(self, count: int) -> "Predictions":
        cutoffs = {name: values[:count] for name, values in self.cutoffs.items()}
        return replace(self, scores=self.scores[:count], cutoffs=cutoffs, folds=self.folds[:count])

    @cached_property
    def instability(self) -> float:
        """From 0 for a settled fit to 1 for one that is all noise."""
        return self._unstable_share(self.scores, self.probes, True)

    def instability_beside(self, other: "Predictions", is_centred: bool = True) -> float:
        """Of the difference from another model's scores, in the same folds."""
        probes = None if self.probes is None or other.probes is None else self.probes - other.probes
        return self._unstable_share(self.scores - other.scores, probes, is_centred)

    def _unstable_share(
        self, scores: np.ndarray, probes: np.ndarray | None, is_centred: bool
    ) -> float:
        n_folds = int(np.count_nonzero(np.bincount(self.folds[0])))
        if not self.cross_validated or n_folds == 1:  # none of these rows trained another's fit
            return 0.0
        if len(scores) > 1:
            return unstable_share(scores, n_folds, is_centred)
        return 1.0 if probes is None else unstable_share(probes, len(probes) - 1, is_centred)

    def variance(
        self, influence: np.ndarray, at_threshold: bool = False, instability: float | None = None
    ) -> float:
        """Of a measure with this influence. By default, `instability` is that of these scores.

        Repeats steady an estimate but add no patients, so they do not narrow its interval.
        """
        if self.prevalence is not None:  # the classes' shares are given, not sampled
            labels = np.unique(self.y, return_inverse=True)[1]
            influence = (
                influence
                - (np.bincount(labels, influence.mean(axis=0)) / np.bincount(labels))[labels]
            )
        totals = intervals.by_patient(influence, self.patients)
        if not self.cross_validated:
            return intervals.sampling_variance(totals)
        plain = sum(intervals.sampling_variance(row[None]) for row in totals) / len(totals)
        if at_threshold and len(influence) > 1:
            return plain + intervals.variance_between_folds(influence, self.folds, self.patients)
        added = plain * (self.instability if instability is None else instability)
        if at_threshold and added:  # one repeat cannot tell a fit's threshold from its patients
            between = intervals.variance_between_folds(influence, self.folds, self.patients)
            added = min(max(added, between), plain)
        return plain + added
