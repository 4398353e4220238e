"""The discriminant and its hybrids as scikit-learn classifiers."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags

from diagnostat.discriminant.hybrid import HybridRule, fit_hybrid
from diagnostat.discriminant.mahalanobis import MahalanobisRule, fit_mahalanobis
from diagnostat.errors import DataWarning, listing
from diagnostat.runtime.threads import single_threaded_blas
from diagnostat.tables.design.features import binary_target, features, fit_features, numeric_design
from diagnostat.tables.typing.cells import level_name


class _RuleClassifier(ClassifierMixin, BaseEstimator):
    """Labels and probabilities come from one log odds, so they always agree."""

    rule_: Any
    covariance: str
    shrinkage: str | float

    def decision_function(self, X: Any) -> np.ndarray:
        """Log odds of `classes_[1]`."""
        matrix = self._matrix(X)
        return self.rule_.log_odds(matrix)

    def predict_proba(self, X: Any) -> np.ndarray:
        log_odds = self.decision_function(X)
        return np.column_stack([expit(-log_odds), _risk(log_odds)])

    def predict(self, X: Any) -> np.ndarray:
        return self._labels(self.decision_function(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _training_data(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        matrix, self.design_ = fit_features(self, X)
        self.classes_, codes = binary_target(y, len(matrix))
        return matrix, codes

    def _matrix(self, X: Any) -> np.ndarray:
        return features(self, X, getattr(self, "design_", None))

    def _labels(self, log_odds: np.ndarray) -> np.ndarray:
        return self.classes_[(log_odds > 0).astype(np.intp)]

    def _describe(self, rule: MahalanobisRule, matrix: np.ndarray, codes: np.ndarray) -> list[str]:
        """Set the discriminant's public attributes, and say how it departed from its definition."""
        self.centroids_, self.shrinkage_ = rule.centroids, rule.shrinkage
        names = np.array((self.design_ or numeric_design(matrix.shape[1])).names)
        used, notes = rule.scaling > 0, []
        if not used.all():
            notes.append(
                f"The discriminant leaves out {listing(names[~used])}: constant or aliased."
            )
        if rule.shrinkage and self.shrinkage == "auto":
            flat = np.array([np.ptp(matrix[codes == code], axis=0) == 0 for code in (0, 1)]) & used
            if self.covariance == "pooled":
                flat &= flat.all(axis=0)
            causes = [
                f"{listing(names[constant])} is constant in class {level_name(label)!r}"
                for label, constant in zip(self.classes_, flat, strict=True)
                if constant.any()
            ]
            cause = " and ".join(causes) or "the rows are too few or the columns collinear"
            notes.append(
                f"The covariance is singular or nearly so, as {cause}. It was shrunk by "
                f"{rule.shrinkage:.3g} towards its pooled diagonal."
            )
        return notes

    def _finish(self, notes: list[str]) -> Self:
        self.notes_ = tuple(notes)
        for note in notes:
            warnings.warn(note, DataWarning, stacklevel=3)
        return self


class MahalanobisClassifier(_RuleClassifier):
    """Assign each row to the class with the nearer centroid, by Mahalanobis distance.

    The log odds are half the difference of the squared distances. With the pooled covariance
    that is linear discriminant analysis. With one per class it is not quadratic discriminant
    analysis, which would add the covariances' log determinants.

    Parameters
    ----------
    covariance : "pooled" or "per_class"
    shrinkage : "auto", "ledoit_wolf" or a number from 0 to 1
        The weight on the diagonal matrix of pooled variances. "auto" is 0 unless a covariance
        is singular or has under two rows per column, and then Ledoit and Wolf's.
    priors : "equal" or "observed"
        With "equal", probabilities are for a population in which half have the event.
        "observed" adds the training rows' log odds, which moves the labels too.

    Attributes
    ----------
    classes_, centroids_, shrinkage_, notes_, and the plain-array `rule_`.
    """

    def __init__(
        self, covariance: str = "pooled", *, shrinkage: str | float = "auto", priors: str = "equal"
    ) -> None:
        self.covariance = covariance
        self.shrinkage = shrinkage
        self.priors = priors

    def fit(self, X: Any, y: Any) -> Self:
        matrix, codes = self._training_data(X, y)
        self.rule_ = fit_mahalanobis(matrix, codes, self.covariance, self.shrinkage, self.priors)
        return self._finish(self._describe(self.rule_, matrix, codes))

    def distances(self, X: Any) -> np.ndarray:
        """(n_rows, 2), to the centroid of each of `classes_`."""
        matrix = self._matrix(X)
        return self.rule_.distances(matrix)


class HybridClassifier(_RuleClassifier):
    """Logistic regression and the Mahalanobis discriminant, one correcting the other.

    A row's probability is that of the method that decided it. Cut-offs are learnt in `fit`, so
    a prediction never depends on the other rows in its batch.

    Parameters
    ----------
    first : "logistic" or "discriminant"
        Logistic first: rows whose margin |p - 0.5| is below the cut-off go to the discriminant.
        Discriminant first: rows beyond their assigned class's cut-off distance go to the
        logistic model.
    cutoff : "median", "mean" or a quantile from 0 to 1
        Of the training rows' margins or distances.
    covariance, shrinkage, priors
        As in `MahalanobisClassifier`.
    logistic_rows : "far" or "all"
        With the discriminant first, the training rows that the logistic model is fitted on.
    soft_labels : two probabilities in the order of `classes_`, such as (0.3, 0.8)
        Fit the logistic model by least squares on their logits, instead of by maximum
        likelihood or, under separation, Firth's method.

    Attributes
    ----------
    classes_, cutoffs_, intercept_, coef_, logistic_method_, centroids_, shrinkage_, notes_, and
    the plain-array `rule_`.
    """

    def __init__(
        self,
        first: str = "logistic",
        *,
        cutoff: str | float = "median",
        covariance: str = "pooled",
        shrinkage: str | float = "auto",
        priors: str = "equal",
        logistic_rows: str = "far",
        soft_labels: Sequence[float] | None = None,
    ) -> None:
        self.first = first
        self.cutoff = cutoff
        self.covariance = covariance
        self.shrinkage = shrinkage
        self.priors = priors
        self.logistic_rows = logistic_rows
        self.soft_labels = soft_labels

    def fit(self, X: Any, y: Any) -> Self:
        matrix, codes = self._training_data(X, y)
        with single_threaded_blas():  # NumPy's and SciPy's thread pools would take turns spinning
            rule: HybridRule = fit_hybrid(matrix, codes, **self.get_params())
        self.rule_, self.cutoffs_, self.logistic_method_ = rule, rule.cutoffs, rule.logistic_method
        self.intercept_, self.coef_ = np.array([rule.intercept]), rule.coef[None]
        notes = self._describe(rule.discriminant, matrix, codes)
        if self.first == "discriminant" and rule.logistic_rows != self.logistic_rows:
            notes.append(
                "The far rows are too few or of one class, so the logistic model uses all rows."
            )
        if rule.logistic_method == "Firth":
            notes.append(
                "The classes are separated, so the logistic model is fitted by Firth's method."
            )
        if rule.logistic_method == "ridge":
            notes.append(
                "The columns outnumber the rows, so the logistic model has a ridge penalty."
            )
        return self._finish(notes)

    def decisions(self, X: Any) -> pd.DataFrame:
        """For each row: the result, which method decided, each one's opinion, and why."""
        matrix = self._matrix(X)
        verdicts = self.rule_.verdicts(matrix)
        columns = {
            "predicted": self._labels(verdicts.log_odds),
            "probability": _risk(verdicts.log_odds),
            "decided_by": np.where(verdicts.by_logistic, "logistic", "discriminant"),
            "disagree": verdicts.disagree,
            "logistic_probability": _risk(verdicts.logistic),
            "discriminant_probability": _risk(verdicts.discriminant),
            "margin": verdicts.margin,
            "distance": verdicts.distance,
        }
        return pd.DataFrame(columns, X.index if isinstance(X, pd.DataFrame) else None)


def _risk(log_odds: np.ndarray) -> np.ndarray:
    """Above one half whenever the log odds are positive, however slightly."""
    return np.maximum(expit(log_odds), np.nextafter(0.5, 1.0) * (log_odds > 0))
