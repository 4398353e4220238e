"""Fine and Gray's weighted partial likelihood, as running sums over sorted rows.

A patient with a competing event stays in the later risk sets, weighted by the chance that they
would still have been followed. That chance is a ratio of a function of the later time to a
function of their own, so every sum over a risk set is two running sums, and nothing is quadratic
in the rows (Kawaguchi, Shen, Suchard and Li, 2021).
"""

from copy import copy

import numpy as np

from diagnostat.families.risk_sets import CoxLikelihood, RiskSets
from diagnostat.validation.endings import censored, competing

_LEAST_CHANCE = 1e-12  # for rows of no weight that outlast all the others
_MOST_SHORTFALL = 0.01  # the mean share of the hazard that Breslow's baseline may miss at ties


class Censoring:
    """Kaplan and Meier's chance of still being followed, from the rows that have weight."""

    def __init__(self, y: np.ndarray, weight: np.ndarray) -> None:
        self.times, self.places = np.unique(y[:, 0], return_inverse=True)
        self.is_censored = censored(y)
        at_risk = np.cumsum(np.bincount(self.places, weight)[::-1])[::-1]
        self.at_risk = np.where(at_risk > 0, at_risk, 1.0)
        self.hazard = np.bincount(self.places, weight * self.is_censored) / self.at_risk
        chances = np.cumprod(np.append(1.0, 1 - self.hazard[:-1]))
        self.followed = np.maximum(chances, _LEAST_CHANCE)[self.places]  # just before a row's time


class SubdistributionSets(RiskSets):
    """Tied events all see the whole risk set (Breslow's method), as in R's `cmprsk::crr`."""

    def __init__(self, y: np.ndarray, weight: np.ndarray | None = None) -> None:
        super().__init__(y[:, :2], weight)
        self._efron_left, self._left = self._left, np.zeros(len(self.events))
        self._censoring = censoring = Censoring(y, self.weight)
        ascending = self._latest_first[::-1]
        self._rivals = ascending[competing(y)[ascending]]
        self._rival_times = y[self._rivals, 0]
        self._rivals_before = np.searchsorted(self._rival_times, self.times)
        self._event_chance = censoring.followed[self.events]
        self._rival_chance = censoring.followed[self._rivals]

    def log_baseline(self, index: np.ndarray, horizons: tuple[float, ...]) -> np.ndarray:
        """Breslow's, unless ties are so heavy that it would make risks too low; then Efron's."""
        tied = self._efron_left * self._size[self._tie] * self.event_weight
        if np.sum(tied / self.totals(self.weight)) <= _MOST_SHORTFALL * len(self.events):
            return super().log_baseline(index, horizons)
        spread = copy(self)
        spread._left = self._efron_left
        return RiskSets.log_baseline(spread, index, horizons)

    def censoring_gradients(
        self, columns: np.ndarray, index: np.ndarray, timing: np.ndarray | float
    ) -> np.ndarray:
        """(n_columns, n_rows): how each row moves the gradient by helping to estimate the weights.

        It is minus Fine and Gray's psi, for a row of weight 1. `timing` multiplies events' terms.
        """
        censoring, (relative, at_risk) = self._censoring, self.hazards(index)
        hazard, steps = self.weight * relative, timing * self.event_weight / at_risk
        means = self.totals(columns * hazard) / at_risk
        before = np.searchsorted(self._rival_times, censoring.times)
        after = np.searchsorted(self.times, censoring.times)
        # At each time: the part of the gradient that joins earlier rivals to later events.
        spanning = self._carried(columns * hazard)[:, before] * self._to_come(steps)[after]
        spanning -= self._carried(hazard)[before] * self._to_come(means * steps)[:, after]
        spanning /= censoring.at_risk
        expected = np.cumsum(spanning * censoring.hazard, axis=1)[:, censoring.places]
        return expected - spanning[:, censoring.places] * censoring.is_censored

    def _over_rows_at_risk(self, by_row: np.ndarray) -> np.ndarray:
        carried = self._event_chance * self._carried(by_row)[..., self._rivals_before]
        return super()._over_rows_at_risk(by_row) + carried

    def _over_events_seen(self, by_event: np.ndarray) -> np.ndarray:
        sums = super()._over_events_seen(by_event)
        later = self._to_come(by_event)[..., self._events_seen[self._rivals]]
        sums[..., self._rivals] += later / self._rival_chance
        return sums

    def _carried(self, by_row: np.ndarray) -> np.ndarray:
        return _sums_before(by_row[..., self._rivals] / self._rival_chance)

    def _to_come(self, by_event: np.ndarray) -> np.ndarray:
        return _sums_before((by_event * self._event_chance)[..., ::-1])[..., ::-1]


class FineGrayLikelihood(CoxLikelihood):
    """Its censoring weights come from the rows that it is given, and from no others."""

    risk_sets = SubdistributionSets

    def row_gradients(
        self, parameters: np.ndarray, time_weights: np.ndarray | None = None
    ) -> np.ndarray:
        """They allow for the weights being estimated, so their sandwich is Fine and Gray's."""
        gradients = super().row_gradients(parameters, time_weights)
        for rows, columns, sets in self._strata:
            assert isinstance(sets, SubdistributionSets)
            timing = 1.0 if time_weights is None else time_weights[rows[sets.events]]
            moved = sets.censoring_gradients(columns, parameters @ columns, timing)
            gradients[rows] += (moved * sets.weight).T
        return gradients


def cause_terms(y: np.ndarray) -> list[np.ndarray]:
    """For imputation: the competing event, and each cause's cumulative hazard at a row's time."""
    nothing = np.zeros(len(y))
    causes = [each for each in (y[:, :2], y[:, ::2]) if each[:, 1].any()]
    return [y[:, 2], *(each[:, 1] - RiskSets(each).residuals(nothing) for each in causes)]


def _sums_before(values: np.ndarray) -> np.ndarray:
    """Along the last axis, with one more place for the sum of all."""
    sums = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    np.cumsum(values, axis=-1, out=sums[..., 1:])
    return sums
