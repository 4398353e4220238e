"""One model's predictions for one cohort, and all that is reported of them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from diagnostat.families.family import Family
from diagnostat.study.analyses.thresholds import AtThreshold
from diagnostat.validation.binary import risk_measures
from diagnostat.validation.concordance import within_fold_auc
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import estimates
from diagnostat.validation.predictions import Predictions


@dataclass(frozen=True)
class Judged(AtThreshold):
    title: str  # of the cohort: a `Note`, or the user's own name for it
    family: Family
    predictions: Predictions
    performance: Mapping[str, Estimate]
    cutoffs: Mapping[str, float]  # the published model's; in cross-validation each fold has its own

    @property
    def rows(self) -> int:
        return len(self.predictions.y)

    @property
    def patients(self) -> int:
        patients = self.predictions.patients
        return self.rows if patients is None else len(np.unique(patients))

    @property
    def class_sizes(self) -> np.ndarray:
        """The rows in each of the family's strata."""
        labels = self.family.strata_labels
        return np.bincount(self.family.strata(self.predictions.y), minlength=len(labels))

    @property
    def events(self) -> int | None:
        return None if self.family.outcome.event is None else int(self.class_sizes[1])

    @property
    def headline(self) -> Estimate:
        return self.performance[self.family.headline]

    @cached_property
    def dichotomies(self) -> dict[str, Predictions]:
        """Those that have patients on both sides."""
        found = self.family.dichotomies(self.predictions)
        return {label: each for label, each in found.items() if np.ptp(each.y[each.weight > 0]) > 0}

    @cached_property
    def by_dichotomy(self) -> dict[str, Mapping[str, Estimate]]:
        """The performance for each class, cut or horizon."""
        return {
            label: self.performance
            if "threshold" in each.cutoffs
            else estimates(each, risk_measures(each))
            for label, each in self.dichotomies.items()
        }

    @property
    def measures(self) -> dict[str, Estimate]:
        """The performance, with the likelihood ratios."""
        return {**(self.confusion.measures if self.confusion else {}), **self.performance}

    def mean_risks(self, label: str) -> tuple[float, float]:
        """The mean predicted risk of one of the dichotomies, and the share observed."""
        each = self.dichotomies[label]
        observed = float(np.average(each.y, weights=each.weight))
        return observed / self.by_dichotomy[label]["observed_expected"].estimate, observed


def aucs_of(dichotomies: Iterable[Predictions]) -> list[float]:
    return [within_fold_auc(each).value for each in dichotomies]
