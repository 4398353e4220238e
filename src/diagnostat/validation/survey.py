"""The variance of an estimate from a survey, by Taylor linearisation (Binder 1983).

Sampling units are taken to be drawn with replacement within strata, as public files intend.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array


@dataclass(frozen=True)
class Survey:
    """Some rows of a sample. The units that hold none of them still count, with totals of 0.

    That is what makes the rows a subpopulation, and not a smaller survey.
    """

    weights: np.ndarray  # (n_rows,)
    units: np.ndarray  # (n_rows,), each row's sampling unit among the whole sample's
    strata: np.ndarray  # (n_units,), each unit's stratum, numbered from 0 without gaps

    def of_rows(self, rows: np.ndarray) -> "Survey":
        return replace(self, weights=self.weights[rows], units=self.units[rows])

    @cached_property
    def relative_weights(self) -> np.ndarray:
        """With a mean of 1, so that a weighted likelihood is on the scale of the rows."""
        return self.weights / self.weights.mean()

    @cached_property
    def counts(self) -> tuple[int, int]:
        """Of the units and of the strata that hold some of the rows."""
        held = np.bincount(self.units, minlength=len(self.strata)) > 0
        return int(held.sum()), int(np.count_nonzero(np.bincount(self.strata[held])))

    @property
    def df(self) -> int:
        """The design's degrees of freedom (Korn and Graubard)."""
        units, strata = self.counts
        return units - strata

    @property
    def lonely_strata(self) -> int:
        """How many of the rows' strata have only one unit in the whole sample."""
        return int(np.sum(np.bincount(self.strata)[np.unique(self.strata[self.units])] == 1))

    def covariance(self, changes: np.ndarray) -> np.ndarray:
        """(k, k), from (n_rows, k): how far each weighted row moved each estimate.

        A stratum's only unit is compared with the mean of all units, which errs on the wide side.
        """
        totals, sizes = self._to_units @ changes, np.bincount(self.strata)
        centres = self._to_strata @ totals / sizes[:, None]
        centres[sizes == 1] = totals.mean(axis=0)
        scales = np.sqrt(sizes / np.maximum(sizes - 1, 1))
        spread = (totals - centres[self.strata]) * scales[self.strata, None]
        return spread.T @ spread

    def means(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weighted means of (n_rows, k), and their covariance."""
        shares = self.weights / self.weights.sum()
        means = shares @ columns
        return means, self.covariance((columns - means) * shares[:, None])

    @cached_property
    def _to_units(self) -> csr_array:
        return _summing(self.units, len(self.strata))

    @cached_property
    def _to_strata(self) -> csr_array:
        return _summing(self.strata, self.strata.max() + 1)


def weighted_sd(cells: np.ndarray, weights: np.ndarray, count: float) -> float:
    """Of a sample of `count` people. With equal weights it is the usual one."""
    if count <= 1:
        return np.nan
    squares = np.square(cells - np.average(cells, weights=weights))
    return float(np.sqrt(np.average(squares, weights=weights) * count / (count - 1)))


def _summing(groups: np.ndarray, count: int) -> csr_array:
    cells = groups, np.arange(len(groups))
    return csr_array((np.ones(len(groups)), cells), shape=(count, len(groups)))
