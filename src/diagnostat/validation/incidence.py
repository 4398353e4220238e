"""Cumulative incidence where events compete: Aalen and Johansen's curve, and Gray's test."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from diagnostat.validation.curves import Curve
from diagnostat.validation.endings import competing
from diagnostat.validation.intervals import Z


class _Course(NamedTuple):
    """What happened to one group of patients at each of some times, which include their own."""

    at_risk: np.ndarray
    events: np.ndarray
    rivals: np.ndarray  # competing events
    free_before: np.ndarray  # the chance of being free of both just before
    free: np.ndarray
    incidence: np.ndarray


def cumulative_incidence(y: np.ndarray, grid: np.ndarray) -> Curve:
    """The risk of the event by these times; NaN once nobody is left at risk.

    The limits are the delta method's, on the complementary log-log scale. With no competing
    event, the curve and its limits are one minus Kaplan and Meier's, with Greenwood's variance.
    """
    times = np.unique(y[:, 0])
    at_risk, events, rivals, free_before, free, incidence = _course(y, times)
    places = np.searchsorted(times, grid, side="right")

    def so_far(steps: np.ndarray) -> np.ndarray:
        return np.append(0.0, np.cumsum(steps))[places]

    rises, ended = free_before * events / at_risk, events + rivals
    risk = np.minimum(so_far(rises), 1.0)
    greenwood = ended / (at_risk * np.maximum(at_risk - ended, 1))
    shared = rises / at_risk
    own = shared * free_before * (1 - events / at_risk)
    variance = (
        risk**2 * so_far(greenwood)
        - 2 * risk * so_far(incidence * greenwood + shared)
        + so_far(incidence**2 * greenwood + 2 * incidence * shared + own)
    )
    risk[np.isnan(grid) | (grid > times[-1]) & (free[-1] > 0)] = np.nan
    spared = 1 - risk
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        power = np.exp(-Z * np.sqrt(np.maximum(variance, 0.0)) / (spared * np.log(spared)))
        return Curve(grid, risk, 1 - spared ** (1 / power), 1 - spared**power)


def gray_test(groups: list[np.ndarray]) -> float:
    """The P value for equal cumulative incidence in groups (Gray, Annals of Statistics 1988)."""
    times = np.unique(np.concatenate([y[:, 0] for y in groups]))
    at_risk, events, rivals, free_before, free, incidence = np.stack(
        [_course(y, times) for y in groups], axis=1
    )
    # How many of each group would still be followed if no event of either kind removed anyone.
    followed = _over(at_risk, free_before)
    everyone, tied = followed.sum(axis=0), events.sum(axis=0)
    spared = followed * (1 - incidence + _over(events, followed))
    excess = np.sum(events - tied * _over(spared, spared.sum(axis=0)), axis=1)
    rise = tied / everyone
    pooled = np.cumsum(rise)
    hazard = _over(rise, 1 - pooled + rise)
    event_variance = _over(rise, followed) * (1 - _over(tied - 1, everyone * free_before - 1))
    rival_variance = _over(rivals, followed**2) * (1 - _over(rivals - 1, at_risk - 1))
    covariance = np.zeros((len(groups), len(groups)))
    for k, ratio in enumerate(_over(1 - pooled, free)):
        # How each group's excess answers to an event in group k: at once, and at later times.
        direct = followed[k] * (np.eye(len(groups))[:, k, None] - followed / everyone)
        later = np.sum(direct * hazard, axis=1, keepdims=True) - np.cumsum(direct * hazard, axis=1)
        by_event, by_rival = direct + (1 - ratio) * later, ratio * later
        covariance += (by_event * event_variance[k]) @ by_event.T
        covariance += (by_rival * rival_variance[k]) @ by_rival.T
    return equal_groups_p(excess, covariance)


def equal_groups_p(excess: np.ndarray, covariance: np.ndarray) -> float:
    """From each group's observed less expected events, which sum to 0, and their covariance."""
    excess, covariance = excess[1:], covariance[1:, 1:]
    if not covariance.any():
        return np.nan
    statistic = excess @ np.linalg.pinv(covariance) @ excess
    return float(chdtrc(np.linalg.matrix_rank(covariance), statistic))


def _course(y: np.ndarray, times: np.ndarray) -> _Course:
    place = np.searchsorted(times, y[:, 0])
    leaving, events, rivals = (
        np.bincount(place, each, len(times)) for each in (np.ones(len(y)), y[:, 1], competing(y))
    )
    at_risk = np.cumsum(leaving[::-1])[::-1]
    free = np.cumprod(1 - _over(events + rivals, at_risk))
    free_before = np.append(1.0, free[:-1])
    incidence = np.cumsum(free_before * _over(events, at_risk))
    return _Course(at_risk, events, rivals, free_before, free, incidence)


def _over(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """0 where nobody is left to divide by."""
    return np.where(bottom > 1e-12, top / np.maximum(bottom, 1e-12), 0.0)
