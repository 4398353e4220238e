"""The exact conditional likelihood of matched sets, with any number of cases in each.

Given a set's number of cases, its members can be drawn as cases one after another: a Markov chain
whose state is the number still to be drawn. The recursion for its normalising constant is Gail,
Lubin and Rubinstein's. The variance of the cases' summed predictors is a sum over the chain's
steps, so the Hessian is a Gram matrix and no subset is ever listed.
"""

from dataclasses import dataclass

import numpy as np

_NEVER = -1e30  # the logarithm of zero, kept finite so that it can be subtracted


@dataclass(frozen=True)
class _Batch:
    """Sets of a similar size, padded to the largest."""

    rows: np.ndarray  # (size, n_sets); -1 pads
    cases: np.ndarray  # (n_sets,)

    def log_sums(self, index: np.ndarray) -> np.ndarray:
        """(size + 1, n_sets, most cases + 1): at [i, :, k], over k-subsets of members i onward."""
        members = np.append(index, _NEVER)[self.rows]
        sums = np.full((len(members) + 1, len(self.cases), self.cases.max() + 1), _NEVER)
        sums[:, :, 0] = 0.0
        for i in reversed(range(len(members))):
            drawn = sums[i + 1, :, :-1] + members[i, :, None]
            sums[i, :, 1:] = np.logaddexp(sums[i + 1, :, 1:], drawn)
        return sums

    def chain(self, index: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At [i, :, k - 1]: the chance of k cases from member i onward; then, that i is one."""
        sums = self.log_sums(index)
        drawn = -np.expm1(sums[1:, :, 1:] - sums[:-1, :, 1:])
        state = np.zeros(drawn.shape)
        state[0, np.arange(len(self.cases)), self.cases - 1] = 1.0
        for i in range(len(state) - 1):
            state[i + 1] = state[i] * (1 - drawn[i])
            state[i + 1, :, :-1] += (state[i] * drawn[i])[:, 1:]
        return state, drawn


class ConditionalLikelihood:
    """A `Likelihood`. `sets` numbers each row's set from 0, and every set has a case."""

    n_intercepts = 0

    def __init__(self, X: np.ndarray, y: np.ndarray, sets: np.ndarray) -> None:
        self._X, self._y, self._sets = X, y, sets
        sizes, cases = np.bincount(sets), np.bincount(sets, y).astype(np.intp)
        order, starts = np.argsort(sets, kind="stable"), np.cumsum(sizes) - sizes
        scales = np.ceil(np.log2(sizes))
        self._batches = []
        for chosen in (np.flatnonzero(scales == scale) for scale in np.unique(scales)):
            place = np.arange(sizes[chosen].max())[:, None]
            rows = order[np.minimum(starts[chosen] + place, len(order) - 1)]
            self._batches.append(_Batch(np.where(place < sizes[chosen], rows, -1), cases[chosen]))

    def start(self) -> np.ndarray:
        return np.zeros(self._X.shape[1])

    def loss(self, parameters: np.ndarray) -> float:
        index = self._X @ parameters
        sums = (
            np.take_along_axis(batch.log_sums(index)[0], batch.cases[:, None], axis=1).sum()
            for batch in self._batches
        )
        return float(sum(sums) - self._y @ index)

    def derivatives(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        width = len(parameters)
        gradient, hessian = -self._y @ self._X, np.zeros((width, width))
        for batch in self._batches:
            state, drawn = batch.chain(self._X @ parameters)
            spreads = np.sqrt(state * drawn * (1 - drawn))
            means = np.zeros((len(batch.cases), batch.cases.max() + 1, width))  # of the sum to come
            for i in reversed(range(len(state))):
                jumps = self._X[batch.rows[i], None] + means[:, :-1] - means[:, 1:]
                means[:, 1:] += drawn[i, :, :, None] * jumps
                scaled = (spreads[i, :, :, None] * jumps).reshape(-1, width)
                hessian += scaled.T @ scaled
            gradient += means[np.arange(len(batch.cases)), batch.cases].sum(axis=0)
        return gradient, hessian

    def risks(self, parameters: np.ndarray) -> np.ndarray:
        """Each row's chance of being one of its set's cases."""
        risks = np.zeros(len(self._y) + 1)
        for batch in self._batches:
            risks[batch.rows] = np.multiply(*batch.chain(self._X @ parameters)).sum(axis=2)
        return risks[:-1]

    def row_gradients(self, parameters: np.ndarray) -> np.ndarray:
        risks = self.risks(parameters)
        centred = self._X - group_means(self._X, self._sets, risks)
        return (risks - self._y)[:, None] * centred


def group_means(X: np.ndarray, groups: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """For each row, the mean of the rows in its group."""
    totals = group_totals(X if weights is None else X * weights[:, None], groups)
    return (totals / np.bincount(groups, weights)[:, None])[groups]


def group_totals(X: np.ndarray, groups: np.ndarray) -> np.ndarray:
    totals = np.zeros((groups.max() + 1, X.shape[1]))
    for total, column in zip(totals.T, X.T, strict=True):
        total[:] = np.bincount(groups, column)
    return totals
