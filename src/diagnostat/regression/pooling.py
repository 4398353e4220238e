"""Rubin's rules. With one fit they give that fit's own Wald results."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc, fdtrc, stdtr, stdtrit

from diagnostat.regression.estimation import MatrixFit


@dataclass(frozen=True)
class JointTest:
    """A test that several coefficients are all zero."""

    df: int
    test: str  # "Wald", "score" or "likelihood ratio", and then "chi-square" or "F"
    statistic: float
    p: float

    @classmethod
    def of(cls, name: str, count: int, ratio: float, df: float) -> "JointTest":
        """From an F ratio on `count` and `df` degrees of freedom."""
        if np.isinf(df):
            return cls(count, f"{name} chi-square", count * ratio, _f_tail(ratio, count, df))
        return cls(count, f"{name} F", ratio, _f_tail(ratio, count, df))


@dataclass(frozen=True)
class Pooled:
    coef: np.ndarray  # (k,)
    within: np.ndarray  # (k, k), the mean covariance
    between: np.ndarray  # (k, k), the covariance of the estimates, times 1 + 1/m
    independent: np.ndarray  # (k, k), what `within` would be if no patient repeated
    n_fits: int
    complete_df: float
    is_design_based: bool = False  # `within` rests on only `complete_df` contrasts of units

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

    def part(self, positions: Sequence[int], contrasts: np.ndarray | None = None) -> "Pooled":
        """Some of the coefficients, or the combinations of them in the rows of `contrasts`."""
        rows = np.eye(len(positions)) if contrasts is None else contrasts
        within, between, independent = (
            rows @ each.take(positions, 0).take(positions, 1) @ rows.T
            for each in (self.within, self.between, self.independent)
        )
        coef = rows @ self.coef[list(positions)]
        return replace(self, coef=coef, within=within, between=between, independent=independent)

    def wald(self, level: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Lower limits, upper limits and p-values."""
        reach = stdtrit(self.df, (1 + level) / 2) * self.se
        p = 2 * stdtr(self.df, -np.abs(self.coef) / self.se)
        return self.coef - reach, self.coef + reach, p

    def wald_test(self) -> JointTest:
        """Of all the coefficients being 0: Li, Raghunathan and Rubin's D1.

        A survey's is Korn and Graubard's adjusted test, which allows for its few units.
        """
        count, units = len(self.coef), np.outer(self.se, self.se)
        within, z = self.within / units, self.coef / self.se
        df = self.complete_df - (count - 1) * self.is_design_based
        if df < 1 or np.linalg.eigvalsh(within)[0] <= 1e-12:  # too few patients or units
            return JointTest(count, "Wald F", np.nan, np.nan)
        increase = np.trace(np.linalg.solve(within, self.between / units)) / count
        ratio = float(z @ np.linalg.solve(within, z) / count / (1 + increase))
        if self.is_design_based:
            ratio *= df / self.complete_df
        return JointTest.of("Wald", count, ratio, replace(self, complete_df=df)._joint_df(increase))

    def ratio_test(self, deviances: np.ndarray) -> JointTest:
        """Of all the coefficients being 0, from each fit's likelihood-ratio chi-square.

        Less what the imputations' disagreement adds to it, their mean is a weighted sum of
        chi-squares. The weights are Rao and Scott's design effects, here of repeated patients and
        of blanks together. Without either, this is the ordinary test.
        """
        count, units = len(self.coef), np.outer(self.se, self.se)
        within, between = (
            np.linalg.solve(self.independent / units, each / units)
            for each in (self.within, self.between)
        )
        excess = np.trace(between) * (self.n_fits - 1) / (self.n_fits + 1)
        effects = within + between
        ratio = float(np.maximum(deviances.mean() - excess, 0.0) / np.trace(effects))
        df = self._joint_df(np.trace(between) / np.trace(within))
        named = JointTest.of("likelihood ratio", count, ratio, df)
        alike = np.trace(effects) ** 2 / np.sum(effects * effects.T)  # `count`, if all are equal
        return JointTest(count, named.test, named.statistic, _f_tail(ratio, alike, df))

    def _joint_df(self, increase: float) -> float:
        """`increase` is the mean ratio of the variance between imputations to that within."""
        count = len(self.coef)
        inverse_df, freedom = 0.0, count * (self.n_fits - 1)
        if increase > 1e-12 and freedom > 4:
            inverse_df = 1 / (4 + (freedom - 4) * (1 + (1 - 2 / freedom) / increase) ** 2)
        elif increase > 1e-12:
            inverse_df = 2 / (freedom * (1 + 1 / count) * (1 + 1 / increase) ** 2)
        return float(
            self._small_sample_df(np.array(inverse_df), np.array(increase / (1 + increase)))
        )

    def _small_sample_df(self, inverse_df: np.ndarray, share: np.ndarray) -> np.ndarray:
        """Barnard and Rubin's: never more than the complete data would have."""
        complete = self.complete_df
        if self.n_fits == 1:
            return np.full(np.shape(share), complete, dtype=float)
        with np.errstate(divide="ignore"):
            return 1 / (inverse_df + (1 + 2 / (complete + 1)) / (complete * (1 - share)))


def pool(fits: Sequence[MatrixFit]) -> Pooled:
    coefs, count = np.array([fit.coef for fit in fits]), len(fits)
    deviations = coefs - coefs.mean(axis=0)
    return Pooled(
        coef=coefs.mean(axis=0),
        within=np.mean([fit.covariance for fit in fits], axis=0),
        between=deviations.T @ deviations / max(count - 1, 1) * (1 + 1 / count),
        independent=np.mean([fit.independent for fit in fits], axis=0),
        n_fits=count,
        complete_df=fits[0].df,
        is_design_based=fits[0].is_design_based,
    )


def pool_chi_squares(name: str, statistics: np.ndarray, df: int) -> JointTest:
    """From each imputation's chi-square: Li, Meng, Raghunathan and Rubin's D2."""
    count = len(statistics)
    increase = (1 + 1 / count) * np.sqrt(statistics).var(ddof=1) if count > 1 else 0.0
    if increase < 1e-12:
        return JointTest.of(name, df, float(statistics.mean() / df), np.inf)
    excess = statistics.mean() / df - (count + 1) / (count - 1) * increase
    ratio = float(np.maximum(excess, 0.0) / (1 + increase))
    return JointTest.of(name, df, ratio, df ** (-3 / count) * (count - 1) * (1 + 1 / increase) ** 2)


def _f_tail(ratio: float, count: float, df: float) -> float:
    return float(chdtrc(count, count * ratio) if df > 1e9 else fdtrc(count, df, ratio))
