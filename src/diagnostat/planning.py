"""How many patients to collect for a model, and for a yes/no outcome for its validation too."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import entr, expit, logit, ndtr, ndtri

from diagnostat.errors import DataError
from diagnostat.options.checking import checked
from diagnostat.text.brief import Printable
from diagnostat.validation.calibration import log_loss
from diagnostat.validation.sample_size import MODEST_FIT, against_overfitting, riley_sample_size

_Z = 1.96  # as in the papers
_AUCS = (0.501, 0.999)


@dataclass(frozen=True, repr=False)
class SampleSizes(Printable):
    terms: int
    prevalence: float
    auc: float
    r2: float  # Cox and Snell's
    assumed: bool  # whether the fit is the customary guess, for want of an `auc` or an `r2`
    development_criteria: dict[str, int]  # the patients that each needs
    validation_criteria: dict[str, int]

    @property
    def development(self) -> int:
        return max(self.development_criteria.values())

    @property
    def validation(self) -> int:
        return max(self.validation_criteria.values())

    def events(self, patients: int) -> int:
        return math.ceil(patients * self.prevalence - 1e-9)

    def to_dict(self) -> dict[str, object]:
        return vars(self) | {"development": self.development, "validation": self.validation}


@dataclass(frozen=True, repr=False)
class SurvivalSampleSize(Printable):
    terms: int
    rate: float  # events for each unit of time that a patient is followed
    follow_up: float  # the mean, in that unit
    horizon: float
    r2: float  # Cox and Snell's
    assumed: bool  # whether it is the customary guess
    development_criteria: dict[str, int]

    @property
    def development(self) -> int:
        return max(self.development_criteria.values())

    @property
    def risk(self) -> float:
        """By the horizon, if the rate is constant."""
        return -math.expm1(-self.rate * self.horizon)

    def events(self, patients: int) -> int:
        return math.ceil(patients * self.rate * self.follow_up - 1e-9)

    def to_dict(self) -> dict[str, object]:
        return vars(self) | {"development": self.development}


@checked("sample-size")
def sample_size(
    terms: int,
    prevalence: float | None = None,
    auc: float | None = None,
    *,
    r2: float | None = None,
    threshold: float | None = None,
    rate: float | None = None,
    follow_up: float | None = None,
    horizon: float | None = None,
) -> SampleSizes | SurvivalSampleSize:
    """Riley's criteria for developing a model with so many candidate terms, and for validating it.

    Give the `auc` or the Cox-Snell `r2` that is expected. Each gives the other, on the assumption
    that the log odds are calibrated, and normal with one variance in both classes.

    For survival, give the event's `rate`, the mean `follow_up` and the `horizon`, all in one unit
    of time, in place of the `prevalence`.

    >>> needed = sample_size(terms=10, prevalence=0.3, auc=0.75)
    >>> needed.development_criteria["overall_risk"], needed.validation_criteria["auc"]
    (323, 433)
    >>> sample_size(30, rate=0.065, follow_up=2.07, horizon=2, r2=0.051).development
    5143
    """
    from scipy.optimize import brentq

    if rate and follow_up and horizon:
        if not (prevalence is auc is threshold is None):
            raise DataError(
                "`prevalence`, `auc` and `threshold` are for a yes/no outcome. For survival, leave "
                "them out, and give any `r2` that you expect."
            )
        return _for_survival(terms, rate, follow_up, horizon, r2)
    if prevalence is None or rate or follow_up or horizon:
        raise DataError(
            "Give `prevalence` for a yes/no outcome, or all of `rate`, `follow_up` and `horizon` "
            "for survival."
        )
    if auc is not None and r2 is not None:
        raise DataError("Give `auc` or `r2`, not both: each implies the other.")
    least, most = (_r2(each, prevalence) for each in _AUCS)
    if r2 is not None and not least <= r2 <= most:
        raise DataError(
            "`r2` is {value!r}, but at this prevalence a Cox-Snell R² lies between {least:.2g} and "
            "{most:.3g}. Nagelkerke's R² is another measure.",
            value=r2,
            least=least,
            most=most,
        )
    riley = riley_sample_size(terms, prevalence, r2 if auc is None else _r2(auc, prevalence))
    auc = auc or float(brentq(lambda each: _r2(each, prevalence) - riley.r2, *_AUCS))
    validation = _for_validation(auc, prevalence, threshold)
    return SampleSizes(terms, prevalence, auc, riley.r2, riley.assumed, riley.criteria, validation)


def _for_survival(
    terms: int, rate: float, follow_up: float, horizon: float, r2: float | None
) -> SurvivalSampleSize:
    share = rate * follow_up  # of patients with the event
    if share > 1:
        raise DataError(
            "`rate` times `follow_up` is {value:.3g} events for each patient, who can have only "
            "one. Give the rate for one patient and one unit of time: 6.5 in 100 is 0.065.",
            value=share,
        )
    greatest = -math.expm1(2 * share * (math.log(share) - 1))
    if r2 is not None and r2 >= (most := 0.9 * greatest):
        raise DataError(
            "`r2` is {value!r}, but with so many events these criteria need a Cox-Snell R² below "
            "{most:.3g}. Nagelkerke's R² is another measure.",
            value=r2,
            most=most,
        )
    fit = MODEST_FIT * greatest if r2 is None else r2
    shrinkage, optimism = against_overfitting(terms, fit, greatest)
    # The rate's interval, carried over to the risk, is wider below the risk than above it.
    risk = -math.expm1(-rate * horizon)
    limit = risk - 0.05 if risk > 0.05 else risk + 0.05
    margin = abs(rate + math.log1p(-limit) / horizon)
    overall = math.ceil(rate / follow_up * (_Z / margin) ** 2)
    criteria = {"shrinkage": shrinkage, "optimism": optimism, "overall_risk": overall}
    return SurvivalSampleSize(terms, rate, follow_up, horizon, fit, r2 is None, criteria)


def _separation(auc: float) -> float:
    """The distance between the classes' mean log odds, in standard deviations; and also that SD."""
    return math.sqrt(2) * float(ndtri(auc))


def _population(auc: float, prevalence: float) -> tuple[np.ndarray, np.ndarray]:
    """Log odds and their weights, by Gauss-Hermite quadrature within each class."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(100)
    spread = _separation(auc)
    log_odds = logit(prevalence) + spread * np.add.outer([-spread / 2, spread / 2], nodes)
    return log_odds.ravel(), np.outer([1 - prevalence, prevalence], weights / weights.sum()).ravel()


def _r2(auc: float, prevalence: float) -> float:
    log_odds, weights = _population(auc, prevalence)
    gain = entr(prevalence) + entr(1 - prevalence) - weights @ log_loss(expit(log_odds), log_odds)
    return -math.expm1(-2 * gain)


def _for_validation(auc: float, prevalence: float, threshold: float | None) -> dict[str, int]:
    log_odds, weights = _population(auc, prevalence)
    weights = weights * expit(log_odds) * expit(-log_odds)
    information = weights @ (log_odds - np.average(log_odds, weights=weights)) ** 2
    # Newcombe's variance of the AUC is (constant + slope * n) / n², so n solves a quadratic.
    shape = (1 - auc) / (2 - auc) + auc / (1 + auc)
    scale = auc * (1 - auc) / (prevalence * (1 - prevalence)) * (_Z / 0.05) ** 2
    needed = {
        "observed_expected": (1 - prevalence) / prevalence * (_Z / math.asinh(0.1)) ** 2,
        "calibration_slope": (_Z / 0.1) ** 2 / information,
        "auc": scale * shape / 4 + math.sqrt((scale * shape / 4) ** 2 + scale * (1 - shape)),
    }
    if threshold is not None:
        spread = _separation(auc)
        cut = (logit(threshold) - logit(prevalence)) / spread
        found, alarms, harm = (
            ndtr(spread / 2 - cut),
            ndtr(-spread / 2 - cut),
            math.exp(cut * spread),
        )
        variance = found * (1 - found) / prevalence
        variance += harm**2 * alarms * (1 - alarms + alarms / prevalence) / (1 - prevalence)
        needed["net_benefit"] = variance * (_Z / 0.1) ** 2
    return {name: math.ceil(n) for name, n in needed.items()}
