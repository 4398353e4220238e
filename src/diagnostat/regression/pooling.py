"""Rubin's rules. With one fit they give that fit's own Wald results."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, fdtrc, stdtr, stdtrit

from diagnostat.regression.estimation import Fit


@dataclass(frozen=True)
class Pooled:
    coef: np.ndarray  # (k,)
    within: np.ndarray  # (k, k), the mean covariance
    between: np.ndarray  # (k, k), the covariance of the estimates, times 1 + 1/m
    n_fits: int
    complete_df: float

    @property
    def se(self) -> np.ndarray:
        return np.sqrt(np.diag(self.within) + np.diag(self.between))

    @property
    def missing_share(self) -> np.ndarray:
        """The share of each coefficient's variance that is due to missing values."""
        return np.diag(self.between) / self.se**2

    @property
    def df(self) -> np.ndarray:
        share = self.missing_share
        return self._small_sample_df(share**2 / max(self.n_fits - 1, 1), share)

    def wald(self, level: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Lower limits, upper limits and p-values."""
        reach = stdtrit(self.df, (1 + level) / 2) * self.se
        p = 2 * stdtr(self.df, -np.abs(self.coef) / self.se)
        return self.coef - reach, self.coef + reach, p

    def wald_test(self, positions: Sequence[int]) -> tuple[float, float]:
        """F and p for all these coefficients being 0: Li, Raghunathan and Rubin's D1."""
        count, se = len(positions), self.se[list(positions)]
        block, units = np.ix_(positions, positions), np.outer(se, se)
        within, z = self.within[block] / units, self.coef[list(positions)] / se
        if np.linalg.matrix_rank(within, hermitian=True, tol=1e-12) < count:  # too few patients
            return np.nan, np.nan
        increase = np.trace(np.linalg.solve(within, self.between[block] / units)) / count
        statistic = z @ np.linalg.solve(within, z) / count / (1 + increase)
        inverse_df, freedom = 0.0, count * (self.n_fits - 1)
        if increase > 1e-12 and freedom > 4:
            inverse_df = 1 / (4 + (freedom - 4) * (1 + (1 - 2 / freedom) / increase) ** 2)
        elif increase > 1e-12:
            inverse_df = 2 / (freedom * (1 + 1 / count) * (1 + 1 / increase) ** 2)
        df = self._small_sample_df(np.array(inverse_df), increase / (1 + increase))
        return float(statistic), _f_tail(statistic, count, float(df))

    def _small_sample_df(self, inverse_df: np.ndarray, share: np.ndarray) -> np.ndarray:
        """Barnard and Rubin's: never more than the complete data would have."""
        complete = self.complete_df
        if self.n_fits == 1:
            return np.full(np.shape(share), complete, dtype=float)
        with np.errstate(divide="ignore"):
            return 1 / (inverse_df + (1 + 2 / (complete + 1)) / (complete * (1 - share)))


def pool(fits: Sequence[Fit]) -> Pooled:
    coefs, count = np.array([fit.coef for fit in fits]), len(fits)
    deviations = coefs - coefs.mean(axis=0)
    between = deviations.T @ deviations / max(count - 1, 1) * (1 + 1 / count)
    within = np.mean([fit.covariance for fit in fits], axis=0)
    return Pooled(coefs.mean(axis=0), within, between, count, fits[0].df)


def pool_chi_squares(statistics: np.ndarray, df: int) -> tuple[float, float]:
    """F and p from each imputation's chi-square: Li, Meng, Raghunathan and Rubin's D2."""
    count = len(statistics)
    increase = (1 + 1 / count) * np.sqrt(statistics).var(ddof=1) if count > 1 else 0.0
    if increase < 1e-12:
        return float(statistics.mean() / df), float(chdtrc(df, statistics.mean()))
    excess = statistics.mean() / df - (count + 1) / (count - 1) * increase
    statistic = float(np.maximum(excess, 0.0) / (1 + increase))
    freedom = df ** (-3 / count) * (count - 1) * (1 + 1 / increase) ** 2
    return statistic, _f_tail(statistic, df, freedom)


def _f_tail(statistic: float, count: int, df: float) -> float:
    return float(chdtrc(count, count * statistic) if df > 1e9 else fdtrc(count, df, statistic))
