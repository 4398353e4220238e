"""Each family's loss as the solver needs it: its kernels, its arrays and its starting point."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
from scipy.linalg import helmert
from scipy.special import entr

from diagnostat.errors import DataError
from diagnostat.linear.penalized.kernels import cox, glm, multinomial, ordinal
from diagnostat.linear.penalized.kernels.state import (
    PANEL_ROWS,
    Classes,
    Events,
    Fit,
    Grades,
    RiskSets,
)

SATURATED_SHARE, _TRAPPING_SHARE = 0.01, 0.25  # of the null deviance
_CLEAR_RISE = 0.05  # of the least held-out loss


class Datafit(ABC):
    """Made once for a problem. `y` and all weights here are in the order of `row_order`."""

    name: ClassVar[str]
    concavity_scale: ClassVar[float]  # about one over the loss's greatest curvature
    width = 1  # coordinates for each column
    n_intercepts = 1
    n_roots = 1
    fold_slack = 0.0  # a fold, which only gives a loss, may miss by this times tol times lambda
    trapping_loss = 0.0  # below this, the outcomes are so nearly separated that scores vanish
    row_order: np.ndarray | None = None  # if the kernels need the rows sorted

    def __init__(self, y: np.ndarray, weight: np.ndarray) -> None:
        self.y = y

    @abstractmethod
    def begin(self, fit: Fit, total: float) -> float:
        """Set up a fit whose weights came to `total`; return the outcome's standard deviation."""

    def scores(self, intercepts: np.ndarray, coefs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From (n, n_intercepts) and (n, n_columns, width) to the shapes of the family."""
        return intercepts[:, 0], coefs[..., 0]

    def clear_rise(self, least: np.ndarray) -> np.ndarray | float:
        """A rise in held-out loss, from its least, that is too large to be undone later."""
        return _CLEAR_RISE * least

    def has_diverged(self, fit: Fit) -> bool:
        """Whether a fit that failed to converge did so by separating the outcomes."""
        return False


class Gaussian(Datafit):
    name, concavity_scale = "gaussian", 1.0

    def __init__(self, y: np.ndarray, weight: np.ndarray) -> None:
        _require_variation(y, weight)
        self._shift = float(np.average(y, weights=weight))
        self.y = y - self._shift
        self._least_variance = 1e-12 * self.y.var()  # a fold's outcome may be constant

    def begin(self, fit: Fit, total: float) -> float:
        fit.fill_residuals, fit.is_quadratic = glm.glm_residuals, True
        fit.renew_roots, fit.add_gram = glm.glm_roots, glm.glm_gram
        share = fit.basis.weight
        mean = fit.rows.intercept[0] = share @ self.y
        return float(max(share @ (self.y - mean) ** 2, self._least_variance) ** 0.5)

    def scores(self, intercepts: np.ndarray, coefs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return super().scores(intercepts + self._shift, coefs)


class _Categorical(Datafit):
    def __init__(self, y: np.ndarray, weight: np.ndarray) -> None:
        _require_variation(y, weight)
        self.y, self._codes = y, y.astype(np.intp)
        self._n_classes = int(self._codes.max()) + 1
        self.trapping_loss = (
            _TRAPPING_SHARE * entr(np.bincount(self._codes, weight) / weight.sum()).sum()
        )

    def begin(self, fit: Fit, total: float) -> float:
        shares = np.bincount(self._codes, fit.basis.weight)
        if not shares.all():
            raise DataError(
                "One of the outcome's classes has no training rows. Add rows of it, or merge it "
                "with another."
            )
        fit.saturated_loss = SATURATED_SHARE * entr(shares).sum()
        self._begin_classes(fit, shares)
        return float((shares @ (1 - shares) / 2) ** 0.5)

    @abstractmethod
    def _begin_classes(self, fit: Fit, shares: np.ndarray) -> None: ...


class Binomial(_Categorical):
    name, concavity_scale = "binomial", 4.0

    def _begin_classes(self, fit: Fit, shares: np.ndarray) -> None:
        fit.fill_residuals = glm.glm_residuals
        fit.renew_roots, fit.add_gram = glm.glm_roots, glm.glm_gram
        fit.rows.intercept[0] = np.log(shares[1] / shares[0])


class Ordinal(_Categorical):
    name, concavity_scale = "ordinal", 4.0

    def __init__(self, y: np.ndarray, weight: np.ndarray) -> None:
        self.row_order = np.argsort(y, kind="stable")
        super().__init__(y[self.row_order], weight[self.row_order])
        self.n_intercepts, self.n_roots = self._n_classes - 1, self._n_classes
        self._bounds = np.searchsorted(self._codes, np.arange(self._n_classes + 1))
        self._above = np.array([self._codes % 2, 1 - self._codes % 2], dtype=float)

    def _begin_classes(self, fit: Fit, shares: np.ndarray) -> None:
        fit.fill_residuals = ordinal.ordinal_residuals
        fit.renew_roots, fit.add_gram = ordinal.ordinal_roots, glm.glm_gram
        fit.grades = Grades(
            bounds=self._bounds, share=shares, above=self._above, two=2, n_rows=len(self.y)
        )
        below = np.cumsum(shares)[:-1]
        fit.rows.intercept[:] = np.log((1 - below) / below)

    def scores(self, intercepts: np.ndarray, coefs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return intercepts, coefs[..., 0]


class Multinomial(_Categorical):
    name, concavity_scale = "multinomial", 2.0

    def __init__(self, y: np.ndarray, weight: np.ndarray) -> None:
        super().__init__(y, weight)
        if self._n_classes < 3:
            raise DataError("The outcome has two classes. Give `family` as 'binomial'.")
        self.width = self.n_intercepts = self._n_classes - 1
        self._contrasts = helmert(self._n_classes).T.copy()

    def _begin_classes(self, fit: Fit, shares: np.ndarray) -> None:
        fit.fill_residuals = multinomial.multinomial_residuals
        fit.renew_roots, fit.add_gram = multinomial.multinomial_roots, multinomial.multinomial_gram
        fit.classes = Classes(
            contrasts=self._contrasts, n_classes=self._n_classes, two=2, n_rows=len(self.y)
        )
        fit.rows.intercept[:] = np.log(shares) @ self._contrasts

    def scores(self, intercepts: np.ndarray, coefs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return intercepts @ self._contrasts.T, coefs @ self._contrasts.T


class Cox(Datafit):
    """Tied events share their mean weight, as in R's survival."""

    name, concavity_scale, n_intercepts, fold_slack = "cox", 1.0, 0, 100.0

    def __init__(self, y: np.ndarray, weight: np.ndarray) -> None:
        self.row_order = np.lexsort((y[:, 1], -y[:, 0]))
        time, self.y = y[self.row_order].T.copy()
        self._events = np.flatnonzero(self.y)
        self._end = np.searchsorted(-time, -time[self._events], side="right")
        self._first = self._events[np.searchsorted(self._end, self._end)]
        self._event_share = np.average(y[:, 1], weights=weight)

    def begin(self, fit: Fit, total: float) -> float:
        fit.fill_residuals, fit.held_out_loss = cox.cox_residuals, cox.cox_held_out_loss
        fit.renew_roots, fit.add_gram = cox.cox_roots, cox.cox_gram
        weight, n_rows, fit.needs_all_rows = fit.basis.weight, len(self.y), True
        training = self._terms(weight)
        if not len(training.share):
            raise DataError("No training row has an event. Add rows that do.")
        sets = fit.risk_sets = RiskSets(
            training=training,
            log_total=np.log(total),
            n_rows=n_rows,
            n_sums=n_rows + 1,
            panel_rows=PANEL_ROWS,
        )
        if len(fit.held_out):
            added = np.bincount(fit.held_out, fit.held_out_weight, n_rows)
            sets.everyone = self._terms(weight + added)
        # With no predictors, and with perfect ones that leave only the tied events at risk.
        first, share = training.first, training.share
        tied = (1 - training.fraction) * np.bincount(first, share)[first]
        others = (np.cumsum(weight) - weight)[first]
        null, least = np.log([total * (others + tied), total * tied]) @ share
        sets.saturated_loss = least + SATURATED_SHARE * (null - least)
        return float(share.sum() ** 0.5)

    def _terms(self, weight: np.ndarray) -> Events:
        counted = weight[self._events] > 0
        first = self._first[counted]
        tied = np.bincount(first)[first]
        return Events(
            weight=weight,
            status=weight * self.y,
            first=first,
            end=self._end[counted],
            share=np.bincount(first, weight[self._events[counted]])[first] / tied,
            fraction=(np.arange(len(first)) - np.searchsorted(first, first)) / tied,
        )

    def scores(self, intercepts: np.ndarray, coefs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros(len(coefs)), coefs[..., 0]

    def clear_rise(self, least: np.ndarray) -> float:
        """Most of a partial likelihood is the size of its risk sets, which no model changes."""
        return float(_CLEAR_RISE * self._event_share)

    def has_diverged(self, fit: Fit) -> bool:
        events = fit.risk_sets.training.status > 0
        return bool(np.abs(fit.rows.index[0, events]).max() > 0.9 * cox.WIDEST)


DATAFITS: dict[str, type[Datafit]] = {
    each.name: each for each in (Gaussian, Binomial, Multinomial, Ordinal, Cox)
}


def _require_variation(y: np.ndarray, weight: np.ndarray) -> None:
    if np.ptp(y[weight > 0]) == 0:
        raise DataError(
            "The outcome does not vary: its rows (n_samples = {count}) all have one class or "
            "value. Add rows that differ.",
            count=np.count_nonzero(weight),
        )
