"""One model's predictions for one cohort, and all that is reported of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from diagnostat.families.family import Family
from diagnostat.judging.counts import Counted
from diagnostat.validation.binary import risk_measures
from diagnostat.validation.folds import stratum_counts
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import Measure, estimates
from diagnostat.validation.multiclass import ClassConfusion, class_confusion
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.roc import Ranked
from diagnostat.validation.updating import measured_from_parent


@dataclass(frozen=True)
class Judged(Counted):
    title: str  # of the cohort: a `Note`, or the user's own name for it
    family: Family
    predictions: Predictions
    performance: Mapping[str, Estimate]
    cutoffs: Mapping[str, float]  # the published model's; in cross-validation each fold has its own
    parent: Predictions | None = None  # of the model that these predictions are an update of

    @property
    def patients(self) -> int:
        return self.predictions.patient_count

    @property
    def class_sizes(self) -> tuple[int, ...]:
        """The patients in each of the family's strata."""
        strata, count = self.family.strata(self.predictions.y), len(self.family.strata_labels)
        return stratum_counts(strata, self.predictions.patients, count)

    @property
    def headline(self) -> Estimate:
        return self.performance[self.family.headline]

    @cached_property
    def sides(self) -> dict[str, tuple[int, ...]]:
        """For each class, cut or horizon: the patients known to be without it, and with it."""
        found = self.family.dichotomies(self.predictions)
        known = {label: each.subset(np.flatnonzero(each.weight)) for label, each in found.items()}
        return {label: stratum_counts(each.y, each.patients) for label, each in known.items()}

    @cached_property
    def dichotomies(self) -> dict[str, Predictions]:
        """Those that have patients on both sides."""
        found = self.family.dichotomies(self.predictions)
        return {label: each for label, each in found.items() if min(self.sides[label])}

    @cached_property
    def by_class(self) -> ClassConfusion:
        """For grades or classes."""
        return class_confusion(self.predictions, self.family.response(self.predictions.scores))

    @cached_property
    def by_dichotomy(self) -> dict[str, Mapping[str, Estimate]]:
        """The performance for each class, cut or horizon."""
        parents = self.family.dichotomies(self.parent) if self.parent else {}

        def measured(label: str, each: Predictions) -> dict[str, Measure]:
            if label in parents:
                return measured_from_parent(risk_measures, each, parents[label])[0]
            return risk_measures(each)

        return {
            label: self.performance
            if "threshold" in each.cutoffs
            else estimates(each, measured(label, each))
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


def is_delongs(family: Family, predictions: Predictions) -> bool:
    """Whether one fit's predictions suit DeLong's method: it has no centres or repeated rows."""
    plain = predictions.patients is None and not predictions.folds.any()
    return family.facts.is_yes_no and plain


def headline_estimate(family: Family, predictions: Predictions, measured: Measure) -> Estimate:
    """Of one fit. An AUC is DeLong's where that suits, and gives an interval of some width."""
    by_influence = estimates(predictions, {family.headline: measured})[family.headline]
    if is_delongs(family, predictions) and by_influence.variance > 1e-20:
        return Ranked(predictions.scores[0], predictions.y == 1).auc()
    return by_influence
