"""Cox's partial likelihood with Efron's correction for ties, as sums over sorted rows."""

from collections.abc import Callable

import numpy as np

_LEAST_LOG_HAZARD = -300.0  # relative to the greatest, so that no risk set sums to 0


class RiskSets:
    """Who is at risk at each event, in one stratum. `y` holds the time and the status.

    Arrays by row are in the order of `y`, and arrays by event in the order of `events`. As in R's
    `coxph`, each of d tied events has their mean weight, and the k-th of them sees a risk set from
    which k/d of every tied row has left. Weights must be positive.
    """

    def __init__(self, y: np.ndarray, weight: np.ndarray | None = None) -> None:
        time, self.status = y[:, 0], y[:, 1]
        self.weight = np.ones(len(y)) if weight is None else weight
        self._latest_first = np.argsort(-time, kind="stable")
        earliest_first = self._latest_first[::-1]
        self.events = earliest_first[self.status[earliest_first] == 1]
        self.times = time[self.events]
        _, self._first, self._tie, self._size = np.unique(
            self.times, return_index=True, return_inverse=True, return_counts=True
        )
        self._left = (np.arange(len(self.events)) - self._first[self._tie]) / self._size[self._tie]
        self._last_at_risk = len(y) - 1 - np.searchsorted(time[earliest_first], self.times)
        self._events_seen = np.searchsorted(self.times, time, side="right")
        self.event_weight = self.tie_means(self.weight[self.events])

    def totals(self, by_row: np.ndarray) -> np.ndarray:
        """By event: the sum over its risk set. Rows are the last axis, here and below."""
        sums = self._over_rows_at_risk(by_row)
        if len(self._first) < len(self.events):
            sums -= self._left * self._tie_sums(by_row.take(self.events, axis=-1))
        return sums

    def exposure(self, by_event: np.ndarray) -> np.ndarray:
        """By row: the sum over the events at which it was at risk; the transpose of `totals`."""
        sums = self._over_events_seen(by_event)
        if len(self._first) < len(self.events):
            sums[..., self.events] -= self._tie_sums(self._left * by_event)
        return sums

    def tie_means(self, by_event: np.ndarray) -> np.ndarray:
        return self._tie_sums(by_event) / self._size[self._tie]

    def hazards(self, index: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's hazard relative to the greatest, and each event's weighted total at risk."""
        relative = np.exp(np.maximum(index - index.max(), _LEAST_LOG_HAZARD))
        return relative, self.totals(self.weight * relative)

    def loss(self, index: np.ndarray) -> float:
        relative, at_risk = self.hazards(index)
        own = self.weight[self.events] @ np.log(relative[self.events])
        return float(self.event_weight @ np.log(at_risk) - own)

    def residuals(self, index: np.ndarray) -> np.ndarray:
        """Martingale residuals: each row's events less those expected of it."""
        relative, at_risk = self.hazards(index)
        return self.status - relative * self.exposure(self.event_weight / at_risk)

    def row_losses(self, index: np.ndarray) -> np.ndarray:
        """They sum to `loss`, and each holds what its row adds to the others' risk sets too."""
        relative, at_risk = self.hazards(index)
        losses = relative * self.exposure(self.event_weight / at_risk) - self.status
        losses[self.events] += self.tie_means(np.log(at_risk)) - np.log(relative[self.events])
        return losses

    def log_baseline(self, index: np.ndarray, horizons: tuple[float, ...]) -> np.ndarray:
        """The log cumulative hazard at index 0. Before the first event, that of half an event."""
        relative, at_risk = self.hazards(index)
        steps = np.append(0.5 / (self.weight @ relative), np.cumsum(self.event_weight / at_risk))
        return np.log(steps[np.searchsorted(self.times, horizons, side="right")]) - index.max()

    def _over_rows_at_risk(self, by_row: np.ndarray) -> np.ndarray:
        ordered = by_row.take(self._latest_first, axis=-1)
        return np.cumsum(ordered, axis=-1, out=ordered).take(self._last_at_risk, axis=-1)

    def _over_events_seen(self, by_event: np.ndarray) -> np.ndarray:
        sums = np.zeros((*by_event.shape[:-1], 1 + len(self.events)))
        np.cumsum(by_event, axis=-1, out=sums[..., 1:])
        return sums.take(self._events_seen, axis=-1)

    def _tie_sums(self, by_event: np.ndarray) -> np.ndarray:
        return np.add.reduceat(by_event, self._first, axis=-1).take(self._tie, axis=-1)


class CoxLikelihood:
    """Its parameters are the coefficients alone. Each of `strata` has its own baseline hazard."""

    n_intercepts = 0
    risk_sets: Callable[[np.ndarray, np.ndarray | None], RiskSets] = RiskSets

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        weight: np.ndarray | None = None,
        strata: np.ndarray | None = None,
        risk_sets: Callable[[np.ndarray, np.ndarray], RiskSets] | None = None,
    ) -> None:
        sets_of = risk_sets or type(self).risk_sets
        weight = np.ones(len(y)) if weight is None else weight
        strata = np.zeros(len(y), dtype=int) if strata is None else strata
        counted = np.flatnonzero(weight > 0)
        counted = counted[np.argsort(strata[counted], kind="stable")]
        starts = np.unique(strata[counted], return_index=True)[1]
        self._shape = X.shape
        self._strata = [
            (rows, (X[rows] - X[rows].mean(axis=0)).T.copy(), sets_of(y[rows], weight[rows]))
            for rows in np.split(counted, starts[1:])
            if y[rows, 1].any()
        ]

    def start(self) -> np.ndarray:
        return np.zeros(self._shape[1])

    def loss(self, parameters: np.ndarray) -> float:
        return float(sum(sets.loss(parameters @ columns) for _, columns, sets in self._strata))

    def derivatives(
        self, parameters: np.ndarray, time_weights: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """`time_weights`, a function of each row's time, multiplies each event's term."""
        gradient, hessian = np.zeros(len(parameters)), np.zeros((len(parameters),) * 2)
        for rows, columns, sets in self._strata:
            relative, at_risk = sets.hazards(parameters @ columns)
            hazard, observed = sets.weight * relative, sets.weight * sets.status
            counts = sets.event_weight
            if time_weights is not None:
                observed = observed * time_weights[rows]
                counts = counts * time_weights[rows[sets.events]]
            expected = hazard * sets.exposure(counts / at_risk)
            means = sets.totals(columns * hazard) / at_risk
            gradient += columns @ (expected - observed)
            hessian += _weighted_gram(columns, expected) - _weighted_gram(means, counts)
        return gradient, hessian

    def drifting_derivatives(
        self, parameters: np.ndarray, elapsed: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """With a second copy of each coefficient, now 0, that is multiplied by `elapsed`."""
        (plain, a), (drift, b), (_, c) = (
            self.derivatives(parameters, elapsed**power) for power in range(3)
        )
        return np.append(plain, drift), np.block([[a, b], [b, c]])

    def row_gradients(
        self, parameters: np.ndarray, time_weights: np.ndarray | None = None
    ) -> np.ndarray:
        """Minus the weighted score residuals. `time_weights` are as in `derivatives`."""
        gradients = np.zeros(self._shape)
        for rows, columns, sets in self._strata:
            relative, at_risk = sets.hazards(parameters @ columns)
            timing = 1.0 if time_weights is None else time_weights[rows[sets.events]]
            steps = timing * sets.event_weight / at_risk
            means = sets.totals(columns * (sets.weight * relative)) / at_risk
            own = relative * (columns * sets.exposure(steps) - sets.exposure(means * steps))
            own[:, sets.events] -= timing * (columns[:, sets.events] - sets.tie_means(means))
            gradients[rows] = (own * sets.weight).T
        return gradients


def _weighted_gram(columns: np.ndarray, weight: np.ndarray) -> np.ndarray:
    if weight.min() < 0:
        return (columns * weight) @ columns.T
    scaled = columns * np.sqrt(weight)  # a symmetric product takes half the time
    return scaled @ scaled.T
