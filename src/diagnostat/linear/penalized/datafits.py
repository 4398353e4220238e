"""Each family's loss as the solver needs it: its kernels, its arrays and its starting point."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import helmert
from scipy.special import entr

from diagnostat.errors import DataError, require_choice
from diagnostat.families.binomial import Binomial
from diagnostat.families.cox import Cox
from diagnostat.families.family import Family
from diagnostat.families.fine_gray import FineGray
from diagnostat.families.gaussian import Gaussian
from diagnostat.families.multinomial import Multinomial
from diagnostat.families.ordinal import Ordinal
from diagnostat.families.subdistribution import Censoring
from diagnostat.linear.penalized import targets
from diagnostat.linear.penalized.kernels import cox, fine_gray, glm, multinomial, ordinal
from diagnostat.linear.penalized.kernels.routines import compiled
from diagnostat.linear.penalized.kernels.state import (
    ClassRisks,
    Events,
    Grades,
    PathFit,
    RiskSums,
    Rivals,
)
from diagnostat.messages import Note

SATURATED_SHARE, _TRAPPING_SHARE = 0.01, 0.25  # of the null deviance
_CLEAR_RISE = 0.05  # of the least held-out loss
_GLM = glm.fill_residuals, glm.renew_roots, glm.add_gram


class Datafit(ABC):
    """Made once for a problem. `y` and all weights here are in the order of `row_order`."""

    family: ClassVar[type[Family]]
    coded: ClassVar[Callable[[ArrayLike, int], targets.Coded]]  # a user's `y`, given its length
    concavity_scale: ClassVar[float]  # about one over the loss's greatest curvature
    routines: ClassVar[tuple[Callable[..., float], Callable[..., None], Callable[..., None]]]
    is_quadratic = False
    has_gram_root = False  # as kernels/wide.py needs: one intercept, and one curvature for each row
    grpreg_gamma: float | None = None  # if composite MCP needs another to be as concave as grpreg's
    width = 1  # coordinates for each column
    n_intercepts = 1
    n_roots = 1
    fold_slack = 0.0  # a fold, which only gives a loss, may miss by this times tol times lambda
    trapping_loss = 0.0  # below this, the outcomes are so nearly separated that scores vanish
    row_order: np.ndarray | None = None  # if the kernels need the rows sorted

    def __init__(self, y: np.ndarray, weight: np.ndarray) -> None:
        self.y = y

    @abstractmethod
    def begin(self, fit: PathFit, total: float) -> float:
        """Set up a fit whose weights came to `total`; return the outcome's standard deviation."""

    def scores(self, intercepts: np.ndarray, coefs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From (n, n_intercepts) and (n, n_columns, width) to the shapes of the family."""
        return intercepts[:, 0], coefs[..., 0]

    def deviance(self, loss: np.ndarray) -> np.ndarray:
        """For each row, up to a constant."""
        return 2 * loss

    def clear_rise(self, least: np.ndarray) -> np.ndarray | float:
        """A rise in held-out loss, from its least, that is too large to be undone later."""
        return _CLEAR_RISE * least

    def has_diverged(self, fit: PathFit) -> bool:
        """Whether a fit that failed to converge did so by separating the outcomes."""
        return False


class GaussianDatafit(Datafit):
    family, coded, concavity_scale = Gaussian, targets.coded_numbers, 1.0
    routines, is_quadratic, has_gram_root = _GLM, True, True

    def __init__(self, y: np.ndarray, weight: np.ndarray) -> None:
        _require_variation(y, weight)
        self._shift = float(np.average(y, weights=weight))
        self.y = y - self._shift
        self._least_variance = 1e-12 * self.y.var()  # a fold's outcome may be constant

    def begin(self, fit: PathFit, total: float) -> float:
        share = fit.basis.weight
        mean = fit.rows.intercept[0] = share @ self.y
        return float(max(share @ (self.y - mean) ** 2, self._least_variance) ** 0.5)

    def scores(self, intercepts: np.ndarray, coefs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return super().scores(intercepts + self._shift, coefs)

    def deviance(self, loss: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log(2 * loss)


class _ClassDatafit(Datafit):
    def __init__(self, y: np.ndarray, weight: np.ndarray) -> None:
        _require_variation(y, weight)
        self.y, self._codes = y, y.astype(np.intp)
        self._n_classes = int(self._codes.max()) + 1
        self.trapping_loss = (
            _TRAPPING_SHARE * entr(np.bincount(self._codes, weight) / weight.sum()).sum()
        )

    def begin(self, fit: PathFit, total: float) -> float:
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
    def _begin_classes(self, fit: PathFit, shares: np.ndarray) -> None: ...


class BinomialDatafit(_ClassDatafit):
    family, coded, concavity_scale = Binomial, targets.coded_events, 4.0
    routines, has_gram_root, grpreg_gamma = _GLM, True, 0.75

    def _begin_classes(self, fit: PathFit, shares: np.ndarray) -> None:
        fit.rows.intercept[0] = np.log(shares[1] / shares[0])


class OrdinalDatafit(_ClassDatafit):
    family, coded, concavity_scale = Ordinal, partial(targets.coded_classes, needs_order=True), 4.0
    routines = ordinal.fill_residuals, ordinal.renew_roots, glm.add_gram

    def __init__(self, y: np.ndarray, weight: np.ndarray) -> None:
        self.row_order = np.argsort(y, kind="stable")
        super().__init__(y[self.row_order], weight[self.row_order])
        self.n_intercepts, self.n_roots = self._n_classes - 1, self._n_classes
        self._bounds = np.searchsorted(self._codes, np.arange(self._n_classes + 1))
        self._above = np.array([self._codes % 2, 1 - self._codes % 2], dtype=float)

    def _begin_classes(self, fit: PathFit, shares: np.ndarray) -> None:
        sizes = {"n_rows": len(self.y)}
        fit.grades = Grades(sizes, bounds=self._bounds, share=shares, above=self._above)
        below = np.cumsum(shares)[:-1]
        fit.rows.intercept[:] = np.log((1 - below) / below)

    def scores(self, intercepts: np.ndarray, coefs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return intercepts, coefs[..., 0]


class MultinomialDatafit(_ClassDatafit):
    family, coded, concavity_scale = Multinomial, targets.coded_classes, 2.0
    routines = multinomial.fill_residuals, multinomial.renew_roots, multinomial.add_gram

    def __init__(self, y: np.ndarray, weight: np.ndarray) -> None:
        super().__init__(y, weight)
        if self._n_classes < 3:
            raise DataError("The outcome has two classes. Give `family` as 'binomial'.")
        self.width = self.n_intercepts = self._n_classes - 1
        self._contrasts = helmert(self._n_classes).T.copy()

    def _begin_classes(self, fit: PathFit, shares: np.ndarray) -> None:
        sizes = {"n_rows": len(self.y), "n_classes": self._n_classes}
        fit.classes = ClassRisks(sizes, contrasts=self._contrasts)
        fit.rows.intercept[:] = np.log(shares) @ self._contrasts

    def scores(self, intercepts: np.ndarray, coefs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return intercepts @ self._contrasts.T, coefs @ self._contrasts.T


class CoxDatafit(Datafit):
    """Tied events share their mean weight, as in R's survival."""

    family, coded, concavity_scale = Cox, targets.coded_times, 1.0
    routines = cox.fill_residuals, cox.renew_roots, cox.add_gram
    held_out_loss = staticmethod(cox.held_out_loss)
    n_intercepts, fold_slack, efron = 0, 100.0, True

    def __init__(self, y: np.ndarray, weight: np.ndarray) -> None:
        self.row_order = np.lexsort((y[:, 1], -y[:, 0]))
        time, self.y = y[self.row_order, :2].T.copy()
        self._tie_end = np.where(self.y, np.searchsorted(-time, -time, side="right"), 0)
        self._event_share = np.average(y[:, 1], weights=weight)

    def begin(self, fit: PathFit, total: float) -> float:
        fit.held_out_loss, fit.needs_all_rows = self.held_out_loss, True
        weight, n_rows = fit.basis.weight, len(self.y)
        training = self._terms(weight)
        if not training.total:
            raise DataError("No training row has an event. Add rows that do.")
        sizes = {"n_rows": n_rows, "n_sums": n_rows + 1}
        sets = fit.risk_sets = RiskSums(sizes, training=training, log_total=math.log(total))
        if len(fit.held_out):
            added = np.bincount(fit.held_out, fit.held_out_weight, n_rows)
            sets.everyone = self._terms(weight + added)
        least, null = training.least_loss, training.null_loss
        scaling = training.total * sets.log_total
        sets.saturated_loss = scaling + least + SATURATED_SHARE * (null - least)
        return training.total**0.5

    def _terms(self, weight: np.ndarray) -> Events:
        sizes = {"n_rows": len(weight), "n_events": int(np.count_nonzero(weight * self.y > 0))}
        events = Events(sizes, weight=weight, tie_end=self._tie_end, efron=self.efron)
        compiled(cox.list_events)(events)
        return events

    def scores(self, intercepts: np.ndarray, coefs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros(len(coefs)), coefs[..., 0]

    def clear_rise(self, least: np.ndarray) -> float:
        """Most of a partial likelihood is the size of its risk sets, which no model changes."""
        return float(_CLEAR_RISE * self._event_share)

    def has_diverged(self, fit: PathFit) -> bool:
        events = fit.risk_sets.training.status > 0
        return bool(np.abs(fit.rows.index[0, events]).max() > 0.9 * cox.WIDEST)


class FineGrayDatafit(CoxDatafit):
    """Each fit learns the chance of censoring from its own training rows."""

    family, coded, efron = FineGray, targets.coded_competing, False
    routines = fine_gray.fill_residuals, fine_gray.renew_roots, fine_gray.add_gram
    held_out_loss = staticmethod(fine_gray.held_out_loss)

    def __init__(self, y: np.ndarray, weight: np.ndarray) -> None:
        super().__init__(y, weight)
        self._outcomes = y[self.row_order]

    def begin(self, fit: PathFit, total: float) -> float:
        spread, sets = super().begin(fit, total), fit.risk_sets
        followed = Censoring(self._outcomes, fit.basis.weight).followed
        sizes, carried = {"n_rows": len(self.y), "n_sums": len(self.y) + 1}, self._outcomes[:, 2]
        fit.rivals = Rivals(
            sizes, followed=followed, training=fit.basis.weight * carried / followed
        )
        if len(fit.held_out):
            fit.rivals.everyone = sets.everyone.weight * carried / followed
        return spread


DATAFITS: dict[str, type[Datafit]] = {
    each.family.facts.name: each
    for each in (
        BinomialDatafit,
        GaussianDatafit,
        MultinomialDatafit,
        OrdinalDatafit,
        CoxDatafit,
        FineGrayDatafit,
    )
}


def datafit_of(family: str) -> type[Datafit]:
    require_choice(Note("family"), family, DATAFITS)
    return DATAFITS[family]


def _require_variation(y: np.ndarray, weight: np.ndarray) -> None:
    if np.ptp(y[weight > 0]) == 0:
        raise DataError(
            "The outcome does not vary: its rows (n_samples = {count}) all have one class or "
            "value. Add rows that differ.",
            count=np.count_nonzero(weight),
        )
