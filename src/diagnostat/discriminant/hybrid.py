"""One method judges every row, and hands those it is least sure of to the other."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from diagnostat.discriminant.mahalanobis import MahalanobisRule, fit_mahalanobis
from diagnostat.errors import DataError, option, require_choice
from diagnostat.families.binomial import LOGISTIC
from diagnostat.linear.unpenalized.aliasing import aliased_columns, is_saturated, standardise
from diagnostat.linear.unpenalized.fit import fit_unpenalized

# A median is often one row's own value, and rounding must not move that row across it.
_TIE = 1e-9


@dataclass(frozen=True)
class Verdicts:
    """Both methods' opinions of some rows. Every array has one entry per row."""

    logistic: np.ndarray  # log odds of the event
    discriminant: np.ndarray  # likewise
    distance: np.ndarray  # to the centroid that the discriminant assigns
    by_logistic: np.ndarray  # whether the logistic model decided

    @property
    def log_odds(self) -> np.ndarray:
        return np.where(self.by_logistic, self.logistic, self.discriminant)

    @property
    def margin(self) -> np.ndarray:
        return _margin(self.logistic)

    @property
    def disagree(self) -> np.ndarray:
        return (self.logistic > 0) != (self.discriminant > 0)


@dataclass(frozen=True)
class HybridRule:
    """A fitted hybrid, as plain arrays and words. Class 1 is the event."""

    first: str  # "logistic" or "discriminant"
    discriminant: MahalanobisRule
    intercept: float
    coef: np.ndarray  # (n_columns,), original units
    cutoffs: np.ndarray  # (1,), the margin, if logistic first; else (2,), each class's distance
    logistic_method: str  # "maximum likelihood", "Firth", "soft labels" or "ridge"
    logistic_rows: str  # "all", or "far" if fitted on the rows beyond the cut-offs alone

    def verdicts(self, X: np.ndarray) -> Verdicts:
        logistic = self.intercept + X @ self.coef
        discriminant, distance = _assign(self.discriminant, X)
        if self.first == "logistic":
            by_logistic = _margin(logistic) >= self.cutoffs[0] * (1 - _TIE)
        else:
            by_logistic = _is_far(discriminant, distance, self.cutoffs)
        return Verdicts(logistic, discriminant, distance, by_logistic)

    def log_odds(self, X: np.ndarray) -> np.ndarray:
        return self.verdicts(X).log_odds


def fit_hybrid(
    X: np.ndarray,
    y: np.ndarray,
    first: str = "logistic",
    cutoff: str | float = "median",
    covariance: str = "pooled",
    shrinkage: str | float = "auto",
    priors: str = "equal",
    logistic_rows: str = "far",
    soft_labels: Sequence[float] | None = None,
) -> HybridRule:
    """On a float matrix and a 0/1 outcome. The options are `HybridClassifier`'s."""
    _check_options(first, cutoff, logistic_rows, soft_labels)
    discriminant = fit_mahalanobis(X, y, covariance, shrinkage, priors)
    if first == "logistic":
        intercept, coef, method = _fit_logistic_part(X, y, soft_labels)
        cutoffs = np.array([_summary(_margin(intercept + X @ coef), cutoff)])
        return HybridRule(first, discriminant, intercept, coef, cutoffs, method, "all")
    log_odds, distance = _assign(discriminant, X)
    assigned = [distance[(log_odds > 0) == label] for label in (False, True)]
    cutoffs = np.array([_summary(each if each.size else distance, cutoff) for each in assigned])
    far = _is_far(log_odds, distance, cutoffs)
    if logistic_rows == "far" and len(np.unique(y[far])) == 2 and not _too_wide(X[far], y[far]):
        X, y = X[far], y[far]
    else:
        logistic_rows = "all"
    intercept, coef, method = _fit_logistic_part(X, y, soft_labels)
    return HybridRule(first, discriminant, intercept, coef, cutoffs, method, logistic_rows)


def _check_options(
    first: str, cutoff: str | float, logistic_rows: str, soft_labels: Sequence[float] | None
) -> None:
    require_choice(option("first"), first, ("logistic", "discriminant"))
    require_choice(option("logistic_rows"), logistic_rows, ("far", "all"))
    if isinstance(cutoff, str):
        require_choice(option("cutoff"), cutoff, ("median", "mean"))
    elif not (isinstance(cutoff, Real) and 0 <= cutoff <= 1):
        raise DataError(
            "`cutoff` is {value!r}. Give 'median', 'mean' or a quantile from 0 to 1.", value=cutoff
        )
    if soft_labels is not None and not (
        np.shape(soft_labels) == (2,)
        and all(isinstance(label, Real) for label in soft_labels)
        and 0 < soft_labels[0] < 0.5 < soft_labels[1] < 1
    ):
        raise DataError(
            "`soft_labels` is {value!r}. Give a probability for each of the sorted "
            "classes, the first below 0.5 and the second above it, as in (0.3, 0.8).",
            value=soft_labels,
        )


def _fit_logistic_part(
    X: np.ndarray, y: np.ndarray, soft_labels: Sequence[float] | None
) -> tuple[float, np.ndarray, str]:
    if soft_labels is None and not _too_wide(X, y):
        fit = fit_unpenalized(LOGISTIC, X, y)
        return float(fit.intercept), fit.coef, fit.method
    standard, means, scales = standardise(X)
    if soft_labels is None:
        from sklearn.linear_model import LogisticRegression

        # The prior under which a row's log odds have a standard deviation of about 2.
        ridge = LogisticRegression(C=4 / standard[:, 1:].var(axis=0).sum(), tol=1e-8, max_iter=1000)
        ridge.fit(standard[:, 1:], y)
        intercept, slopes, method = ridge.intercept_[0], ridge.coef_[0], "ridge"
    else:
        soft = np.where(y == 1, soft_labels[1], soft_labels[0])
        targets = np.log(soft / (1 - soft))
        intercept, method = targets.mean(), "soft labels"
        slopes = np.linalg.lstsq(standard[:, 1:], targets - intercept, rcond=1e-9)[0]
    coef = slopes / scales
    return float(intercept - means @ coef), coef, method


def _too_wide(X: np.ndarray, y: np.ndarray) -> bool:
    return is_saturated(X, y, aliased_columns(X))


def _assign(rule: MahalanobisRule, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The discriminant's log odds, and each row's distance to the centroid it is given."""
    distances = rule.distances(X)
    log_odds = rule.log_odds_at(distances)
    return log_odds, np.where(log_odds > 0, distances[:, 1], distances[:, 0])


def _is_far(log_odds: np.ndarray, distance: np.ndarray, cutoffs: np.ndarray) -> np.ndarray:
    return distance > cutoffs[(log_odds > 0).astype(np.intp)] * (1 + _TIE)


def _margin(log_odds: np.ndarray) -> np.ndarray:
    """The probability's distance from one half."""
    return np.tanh(np.abs(log_odds) / 2) / 2


def _summary(values: np.ndarray, cutoff: str | float) -> float:
    if cutoff == "mean":
        return float(values.mean())
    return float(np.quantile(values, 0.5 if cutoff == "median" else float(cutoff)))
