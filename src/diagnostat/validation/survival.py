"""Follow-up: weights that allow for censoring, and the curves of risk groups.

A third column of `y` marks competing events.
"""

from dataclasses import astuple, dataclass

import numpy as np

from diagnostat.validation.curves import Curve
from diagnostat.validation.endings import censored
from diagnostat.validation.incidence import cumulative_incidence, equal_groups_p, gray_test
from diagnostat.validation.intervals import Z

_STEPS_PER_TICK = 20


@dataclass(frozen=True)
class RiskGroup:
    patients: int
    events: int
    incidence: Curve  # on a regular grid of times; NaN once nobody is left at risk
    at_risk: np.ndarray  # at each of the ticks

    @property
    def survival(self) -> Curve:
        """One minus `incidence`, which is no survival if events compete."""
        x, risk, lower, upper = astuple(self.incidence)
        return Curve(x, 1 - risk, 1 - upper, 1 - lower)


@dataclass(frozen=True)
class RiskGroups:
    ticks: np.ndarray  # round times from 0, for the axis and the numbers at risk
    groups: tuple[RiskGroup, ...]  # from the lowest risk; one alone if the risks do not differ
    p_value: float  # of `curves_test`: the log-rank test's, or Gray's


def status_at(y: np.ndarray, horizon: float) -> tuple[np.ndarray, np.ndarray]:
    """Whether each row had the event by the horizon, and its inverse-probability weight.

    Rows censored earlier weigh 0. A censoring is taken to follow any event at the same time, so
    the weighted share of events is exactly `cumulative_incidence`. A row with a competing event
    is known not to have had the event.
    """
    time, event, ended = y[:, 0], y[:, 1] == 1, ~censored(y)
    times, at_risk, events, lost = _life_table(np.column_stack([time, ended]))
    followed = np.cumprod(np.append(1.0, 1 - lost / np.maximum(at_risk - events, 1)))
    chance = followed[np.searchsorted(times, np.minimum(time, horizon))]
    return event & (time <= horizon), (ended | (time >= horizon)) / chance


def kaplan_meier(y: np.ndarray, grid: np.ndarray) -> Curve:
    """Survival at these times, with Greenwood's limits on the log-log scale."""
    times, at_risk, events, _ = _life_table(y)
    places = np.searchsorted(times, grid, side="right")
    survival = np.cumprod(np.append(1.0, 1 - events / at_risk))[places]
    survival[(grid > times[-1]) & (survival > 0)] = np.nan
    with np.errstate(divide="ignore", invalid="ignore"):
        greenwood = np.cumsum(np.append(0.0, events / (at_risk * (at_risk - events))))[places]
        power = np.exp(-Z * np.sqrt(greenwood) / np.log(survival))
    return Curve(grid, survival, survival**power, survival ** (1 / power))


def median_follow_up(y: np.ndarray) -> float | None:
    """By the reverse Kaplan-Meier method; None if it is not reached."""
    followed = kaplan_meier(np.column_stack([y[:, 0], censored(y)]), np.unique(y[:, 0]))
    return next(map(float, followed.x[followed.y <= 0.5 + 1e-12]), None)


def group_curves(members: list[np.ndarray]) -> RiskGroups:
    """The curves of any groups of patients, each given by its outcomes."""
    ticks = _round_times(float(np.quantile(np.vstack(members)[:, 0], 0.98)))
    grid = np.linspace(0, ticks[-1], _STEPS_PER_TICK * (len(ticks) - 1) + 1)
    groups = tuple(
        RiskGroup(
            len(own),
            int(own[:, 1].sum()),
            cumulative_incidence(own, grid),
            np.sum(own[:, :1] >= ticks, 0),
        )
        for own in members
    )
    return RiskGroups(ticks, groups, curves_test(members))


def curves_test(groups: list[np.ndarray]) -> float:
    """The P value for equal curves: Gray's if events may compete, or else the log-rank test's."""
    return gray_test(groups) if groups[0].shape[1] > 2 else log_rank(groups)


def log_rank(groups: list[np.ndarray]) -> float:
    """The P value for equal survival in groups, each given by its times and statuses."""
    times, at_risk, events, _ = _life_table(np.vstack(groups))
    shares = np.array([len(y) - np.searchsorted(np.sort(y[:, 0]), times) for y in groups]) / at_risk
    excess = np.array([y[:, 1].sum() for y in groups]) - shares @ events
    spread = events * (at_risk - events) / np.maximum(at_risk - 1, 1)
    return equal_groups_p(excess, np.diag(shares @ spread) - (shares * spread) @ shares.T)


def _life_table(y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The distinct times, and at each the numbers at risk, of events and of censorings."""
    assert y.shape[1] == 2, "Kaplan and Meier's method would take competing events for censoring."
    times, place, leaving = np.unique(y[:, 0], return_inverse=True, return_counts=True)
    events = np.bincount(place, y[:, 1])
    return times, np.cumsum(leaving[::-1])[::-1], events, leaving - events


def _round_times(last: float) -> np.ndarray:
    steps = 10.0 ** np.floor(np.log10((last or 1.0) / 7)) * np.array([1, 2, 5, 10])
    step = steps[steps * 7 >= last][0]
    return step * np.arange(max(last // step, 1) + 1)
