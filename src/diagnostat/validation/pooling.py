"""A measure over several centres, by a random-effects meta-analysis."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, expit, logit, stdtrit

from diagnostat.validation.intervals import Estimate, Z

# The scale on which centres are taken to vary normally: to it, back from it, and its derivative.
Scale = tuple[Callable, Callable, Callable]
_LOGIT: Scale = (logit, expit, lambda value: 1 / (value * (1 - value)))
_SCALES: dict[str, Scale] = {
    "auc": _LOGIT,
    "c_index": _LOGIT,
    "observed_expected": (np.log, np.exp, np.reciprocal),
}
_AS_IT_IS: Scale = (np.positive, np.positive, np.ones_like)
POOLED = ("c_index", "auc", "log_r2", "r2", "calibration_slope", "observed_expected")


@dataclass(frozen=True)
class PooledCentres:
    mean: Estimate  # over centres, with its 95% interval
    new_centre: tuple[float, float]  # where 95% of centres' true values lie; NaN for two centres
    tau: float  # the standard deviation between centres: of the logit of an AUC, or of log O/E
    i2: float  # the share of the variation between the estimates that is not chance
    p_value: float  # of Cochran's Q, against no variation
    centres: int  # those with an estimate and a variance


def pool_centres(performances: Iterable[Mapping[str, Estimate]]) -> dict[str, PooledCentres]:
    """Each of `POOLED` that at least two centres have."""
    centres = list(performances)
    found = {name: pool(name, [each[name] for each in centres if name in each]) for name in POOLED}
    if found["log_r2"]:  # in the original units, a centre's few highest values would decide it
        del found["r2"]
    return {name: pooled for name, pooled in found.items() if pooled is not None}


def pool(measure: str, estimates: Sequence[Estimate]) -> PooledCentres | None:
    """By restricted maximum likelihood, or None with fewer than two usable estimates.

    The interval is Hartung and Knapp's, but never narrower than that of the plain variance.
    """
    forth, back, slope = _SCALES.get(measure, _AS_IT_IS)
    rows = np.array([(e.estimate, e.variance, e.lower, e.upper) for e in estimates]).reshape(-1, 4)
    value, variance, lower, upper = rows.T
    with np.errstate(all="ignore"):
        # An AUC of 1 has no logit, and leaving it out would bias the mean. It moves a seventh of
        # the way to its other limit: then that limit is about Z away, as with half an error added.
        extreme = np.isfinite(value) & ~np.isfinite(forth(value))
        limit = np.where(value == upper, lower, upper)
        value = np.where(extreme, value + (limit - value) / 7, value)
        variance = np.where(
            extreme, ((forth(value) - forth(limit)) / Z) ** 2, variance * slope(value) ** 2
        )
        value = forth(value)
    usable = np.isfinite(value) & np.isfinite(variance) & (variance > 0)
    value, variance, count = value[usable], variance[usable], int(usable.sum())
    if count < 2:
        return None
    between = _variance_between(value, variance)
    mean, total, spread = _weighted(value, variance + between)
    error = max(spread / (count - 1), 1.0) / total
    ends = np.array([-1.0, 1.0])
    lower, upper = back(mean + ends * stdtrit(count - 1, 0.975) * np.sqrt(error))
    new = back(mean + ends * stdtrit(count - 2, 0.975) * np.sqrt(error + between))
    weight = 1 / variance
    typical = (count - 1) / (weight.sum() - weight @ weight / weight.sum())
    return PooledCentres(
        Estimate(
            float(back(mean)), float(lower), float(upper), float(error / slope(back(mean)) ** 2)
        ),
        (float(new[0]), float(new[1])),
        float(np.sqrt(between)),
        float(between / (between + typical)),
        float(chdtrc(count - 1, _weighted(value, variance)[2])),
        count,
    )


def _weighted(values: np.ndarray, variances: np.ndarray) -> tuple[float, float, float]:
    """The mean by inverse variance, the total weight, and the weighted sum of squares."""
    total = np.sum(1 / variances)
    mean = np.sum(values / variances) / total
    return mean, total, np.sum((values - mean) ** 2 / variances)


def _variance_between(values: np.ndarray, variances: np.ndarray) -> float:
    from scipy.optimize import brentq

    def score(between: float) -> float:
        weight = 1 / (variances + between)
        mean, total, _ = _weighted(values, variances + between)
        return np.sum((weight * (values - mean)) ** 2) - total + weight @ weight / total

    most = 4 * (np.ptp(values) ** 2 + variances.max())
    return brentq(score, 0.0, most, xtol=1e-14) if score(0.0) > 0 else 0.0
