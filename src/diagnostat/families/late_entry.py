"""Cox's model where rows enter late, belong to strata, or carry weights."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from diagnostat.families.risk_sets import CoxLikelihood, RiskSets


class IntervalRiskSets(RiskSets):
    """A row is at risk after its `entry`, up to and including its time.

    That is a run of the distinct event times. Each run is cut into the blocks of a binary tree
    over those times, so a sum over a risk set only adds. Subtracting the rows that have yet to
    enter would be simpler, but loses every digit when one of them has a far higher hazard.
    """

    def __init__(self, y: np.ndarray, entry: np.ndarray, weight: np.ndarray | None = None) -> None:
        super().__init__(y, weight)
        times = self.times[self._first]
        first, last = (np.searchsorted(times, each, side="right") for each in (entry, y[:, 0]))
        self._row_blocks = _blocks_of_runs(first, last, len(times))
        self._time_blocks = _blocks_over_times(len(times))

    def _over_rows_at_risk(self, by_row: np.ndarray) -> np.ndarray:
        return (self._time_blocks @ (self._row_blocks.T @ by_row.T)).T[..., self._tie]

    def _over_events_seen(self, by_event: np.ndarray) -> np.ndarray:
        by_time = np.add.reduceat(by_event, self._first, axis=-1)
        return (self._row_blocks @ (self._time_blocks.T @ by_time.T)).T


def _blocks_of_runs(first: np.ndarray, last: np.ndarray, count: int) -> csr_array:
    """(n_rows, n_blocks). Block b holds blocks 2b and 2b + 1, and block `count` + t is time t."""
    rows, low, high = np.arange(len(first)), first + count, last + count
    owners, blocks = [rows[:0]], [rows[:0]]
    while (unfinished := low < high).any():
        rows, low, high = rows[unfinished], low[unfinished], high[unfinished]
        left, right = low % 2 == 1, high % 2 == 1
        owners += [rows[left], rows[right]]
        blocks += [low[left], high[right] - 1]
        low, high = (low + 1) // 2, high // 2
    cells = np.concatenate(owners), np.concatenate(blocks)
    return csr_array((np.ones(len(cells[0])), cells), shape=(len(first), 2 * count))


def _blocks_over_times(count: int) -> csr_array:
    """(n_times, n_blocks): every block that holds each time."""
    blocks = (count + np.arange(count))[:, None] >> np.arange((2 * count).bit_length())
    cells = np.nonzero(blocks)[0], blocks[blocks > 0]
    return csr_array((np.ones(len(cells[0])), cells), shape=(count, 2 * count))


@dataclass(frozen=True)
class FollowUp:
    """Who was at risk beside whom. `y` holds the time and the status, and weights are positive."""

    y: np.ndarray
    entry: np.ndarray | None = None  # below the time; None if every row is at risk from the start
    strata: np.ndarray | None = None  # whole numbers; each has its own baseline hazard
    weight: np.ndarray | None = None

    @cached_property
    def risk_sets(self) -> RiskSets:
        """Strata are laid end to end on one axis, so that thousands cost no more than one."""
        if self.entry is None and self.strata is None:
            return RiskSets(self.y, self.weight)
        times = np.unique(self.y[:, 0])
        start = np.zeros(len(self.y)) if self.strata is None else self.strata * float(len(times))
        entry, end = (
            start if each is None else start + np.searchsorted(times, each, side="right")
            for each in (self.entry, self.y[:, 0])
        )
        return IntervalRiskSets(np.column_stack([end, self.y[:, 1]]), entry, self.weight)

    def likelihood(self, X: np.ndarray) -> CoxLikelihood:
        return CoxLikelihood(X, self.y, risk_sets=lambda *_: self.risk_sets)

    def relaxed_rows(self, X: np.ndarray, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `Family.relaxed_rows`: each coefficient drifts with Kaplan and Meier's share."""
        likelihood, elapsed = self.likelihood(X), self._elapsed
        rows = [likelihood.row_gradients(parameters, each) for each in (None, elapsed)]
        return np.hstack(rows), likelihood.drifting_derivatives(parameters, elapsed)[1]

    @cached_property
    def _elapsed(self) -> np.ndarray:
        """By row: the share who had the event before its time, in all strata together."""
        sets = FollowUp(self.y, self.entry, None, self.weight).risk_sets
        times, first, tie = np.unique(
            self.y[sets.events, 0], return_index=True, return_inverse=True
        )
        left = 1 - np.bincount(tie, sets.event_weight) / sets.totals(sets.weight)[first]
        left[left < 1e-12] = 1.0  # the first to enter all had the event, which must not end it
        return 1 - np.cumprod(np.append(1.0, left))[np.searchsorted(times, self.y[:, 0])]
