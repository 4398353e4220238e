"""Riley and colleagues' least sample size for developing a model of a binary outcome."""

import math
from dataclasses import dataclass

_SHRINKAGE = 0.9
_MARGIN = 0.05  # on Nagelkerke's R², the overall risk and the mean error
_MOST_SIMULATED = 30
MODEST_FIT = 0.15  # of the greatest possible Cox-Snell R², where there is no estimate


@dataclass(frozen=True)
class SampleSize:
    parameters: int
    prevalence: float
    r2: float  # the Cox-Snell R² that is anticipated
    assumed: bool  # whether `r2` is the customary guess
    for_shrinkage: int  # coefficients need shrinking by at most 10%
    for_optimism: int  # apparent Nagelkerke R² is at most 0.05 too high
    for_overall_risk: int  # the overall risk is known within 0.05
    for_mean_error: int | None  # predicted risks are wrong by 0.05 on average

    @property
    def criteria(self) -> dict[str, int]:
        found = {
            "shrinkage": self.for_shrinkage,
            "optimism": self.for_optimism,
            "overall_risk": self.for_overall_risk,
        }
        return found if self.for_mean_error is None else found | {"mean_error": self.for_mean_error}

    @property
    def needed(self) -> int:
        return max(self.criteria.values())


def riley_sample_size(parameters: int, prevalence: float, r2: float | None = None) -> SampleSize:
    log_likelihood = prevalence * math.log(prevalence) + (1 - prevalence) * math.log1p(-prevalence)
    greatest = -math.expm1(2 * log_likelihood)
    fit = MODEST_FIT * greatest if r2 is None else r2
    return SampleSize(
        parameters,
        prevalence,
        fit,
        r2 is None,
        *against_overfitting(parameters, fit, greatest),
        math.ceil((1.96 / _MARGIN) ** 2 * prevalence * (1 - prevalence)),
        _for_mean_error(parameters, prevalence),
    )


def against_overfitting(parameters: int, r2: float, greatest: float) -> tuple[int, int]:
    """The patients needed for little shrinkage, and for little optimism, in any kind of model."""

    def for_factor(shrinkage: float) -> int:
        return math.ceil(parameters / ((shrinkage - 1) * math.log1p(-r2 / shrinkage)))

    return for_factor(_SHRINKAGE), for_factor(r2 / (r2 + _MARGIN * greatest))


def _for_mean_error(parameters: int, prevalence: float) -> int | None:
    """Van Smeden and colleagues' formula, which they fitted to models of up to 30 parameters."""
    if parameters > _MOST_SIMULATED:
        return None
    rarer = min(prevalence, 1 - prevalence)
    log_error = -0.508 + 0.259 * math.log(rarer) + 0.504 * math.log(parameters)  # of one patient
    return math.ceil(math.exp((log_error - math.log(_MARGIN)) / 0.544))
