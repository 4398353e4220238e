"""The discriminant and its hybrids as scikit-learn classifiers."""

import warnings
from collections.abc import Sequence
from typing import Generic, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets

from diagnostat.discriminant.hybrid import HybridRule, fit_hybrid
from diagnostat.discriminant.mahalanobis import MahalanobisRule, fit_mahalanobis
from diagnostat.errors import DataWarning, listing
from diagnostat.messages import Note
from diagnostat.runtime.threads import single_threaded_blas
from diagnostat.tables.design.features import (
    binary_target,
    features,
    fit_features,
    numeric_design,
    require_variation,
    target,
)
from diagnostat.tables.typing.cells import level_name

Rule = TypeVar("Rule", MahalanobisRule, HybridRule)


class _RuleClassifier(ClassifierMixin, BaseEstimator, Generic[Rule]):
    """Labels and probabilities come from one log odds, so they always agree."""

    rule_: Rule
    covariance: str
    shrinkage: str | float

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Log odds of `classes_[1]` or, with more classes, of each against the first."""
        matrix = self._matrix(X)
        return self.rule_.log_odds(matrix)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        log_odds = self.decision_function(X)
        if log_odds.ndim > 1:
            return softmax(log_odds, axis=1)
        return np.column_stack([expit(-log_odds), _risk(log_odds)])

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self._labels(self.decision_function(X))

    def _matrix(self, X: ArrayLike) -> np.ndarray:
        return features(self, X, getattr(self, "design_", None))

    def _labels(self, log_odds: np.ndarray) -> np.ndarray:
        chosen = log_odds.argmax(axis=1) if log_odds.ndim > 1 else log_odds > 0
        return self.classes_[chosen.astype(np.intp)]

    def _describe(self, rule: MahalanobisRule, matrix: np.ndarray, codes: np.ndarray) -> list[str]:
        """Set the discriminant's public attributes, and say how it departed from its definition."""
        self.centroids_, self.shrinkage_ = rule.centroids, rule.shrinkage
        names = np.array((self.design_ or numeric_design(matrix.shape[1])).names)
        used, notes = rule.scaling > 0, list[str]()
        if not used.all():
            left_out = listing(names[~used])
            notes.append(
                Note("The discriminant leaves out {names}: constant or aliased.", names=left_out)
            )
        if rule.shrinkage and self.shrinkage == "auto":
            spans = [np.ptp(matrix[codes == code], axis=0) for code in range(len(self.classes_))]
            flat = (np.array(spans) == 0) & used
            if self.covariance == "pooled":
                flat &= flat.all(axis=0)
            notes += [
                Note(
                    "{names} is constant in class {label!r}, so the covariance was shrunk.",
                    names=listing(names[constant]),
                    label=level_name(label),
                )
                for label, constant in zip(self.classes_, flat, strict=True)
                if constant.any()
            ]
            notes.append(
                Note(
                    "The covariance is singular or rests on few rows. It was shrunk by "
                    "{share:.3g} towards its pooled diagonal.",
                    share=rule.shrinkage,
                )
            )
        return notes

    def _finish(self, notes: list[str]) -> Self:
        self.notes_ = tuple(notes)
        for note in notes:
            warnings.warn(note, DataWarning, stacklevel=3)
        return self


class MahalanobisClassifier(_RuleClassifier[MahalanobisRule]):
    """Assign each row to the class with the nearest centroid, by Mahalanobis distance.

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
        With "equal", probabilities are for a population whose classes are equally common.
        "observed" adds the training rows' log odds, which moves the labels too.

    Attributes
    ----------
    classes_, centroids_, shrinkage_, notes_, and the plain-array `rule_`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> MahalanobisClassifier().fit(X, y).score(X, y)
    0.98
    """

    def __init__(
        self, covariance: str = "pooled", *, shrinkage: str | float = "auto", priors: str = "equal"
    ) -> None:
        self.covariance = covariance
        self.shrinkage = shrinkage
        self.priors = priors

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        matrix, self.design_ = fit_features(self, X)
        y = target(y, len(matrix))
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        require_variation(self.classes_)
        self.rule_ = fit_mahalanobis(matrix, codes, self.covariance, self.shrinkage, self.priors)
        return self._finish(self._describe(self.rule_, matrix, codes))

    def distances(self, X: ArrayLike) -> np.ndarray:
        """(n_rows, n_classes), to the centroid of each of `classes_`."""
        matrix = self._matrix(X)
        return self.rule_.distances(matrix)


class HybridClassifier(_RuleClassifier[HybridRule]):
    """Logistic regression and the Mahalanobis discriminant, one correcting the other.

    For two classes. A row's probability is that of the method that decided it. Cut-offs are
    learnt in `fit`, so a prediction never depends on the other rows in its batch.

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

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> rows = HybridClassifier().fit(X[50:], y[50:]).decisions(X[50:])
    >>> int((rows["decided_by"] == "logistic").sum())
    50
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

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        matrix, self.design_ = fit_features(self, X)
        self.classes_, codes = binary_target(y, len(matrix))
        with single_threaded_blas():  # NumPy's and SciPy's thread pools would take turns spinning
            rule = fit_hybrid(matrix, codes, **self.get_params())
        self.rule_, self.cutoffs_, self.logistic_method_ = rule, rule.cutoffs, rule.logistic_method
        self.intercept_, self.coef_ = np.array([rule.intercept]), rule.coef[None]
        notes = self._describe(rule.discriminant, matrix, codes)
        if self.first == "discriminant" and rule.logistic_rows != self.logistic_rows:
            notes.append(
                Note("The far rows are too few or of one class; the logistic model uses all rows.")
            )
        if rule.logistic_method == "Firth":
            notes.append(
                Note("The classes are separated, so the logistic model uses Firth's method.")
            )
        if rule.logistic_method == "ridge":
            notes.append(
                Note("The columns outnumber the rows, so the logistic model has a ridge penalty.")
            )
        return self._finish(notes)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def decisions(self, X: ArrayLike) -> pd.DataFrame:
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
