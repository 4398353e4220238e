"""The result of a relative importance analysis."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from diagnostat.errors import DataError
from diagnostat.importance.settings import AVERAGED, SAME_AS_LMG
from diagnostat.tables.cohort import Cohort
from diagnostat.text.brief import Printable

_SUM_TO_TOTAL = (*AVERAGED, "pmvd", "pratt", "car", "relative_weights")
_TIE = 1e-10


@dataclass(frozen=True, repr=False, eq=False)
class Importance(Printable):
    """Every series and frame lists the players in the order in which they were given."""

    outcome: str
    binary: bool
    method: str
    scale: str  # "r2", a pseudo-R² such as "mcfadden", or "nats"
    shares: pd.Series  # on that scale; for criticality, the share of samples that chose a player
    total: float  # the full model's value, less `baseline`
    baseline: float  # the value of the covariates alone
    covariates: tuple[str, ...]
    n_rows: int | None  # None for a correlation matrix
    dropped_rows: int  # left out for a blank
    ridge: float  # the penalty in every sub-model; infinite if nothing predicts held-out rows
    held_out: bool  # the penalty was set so that `total` is the cross-validated figure
    notes: tuple[str, ...] = ()  # sentences that every output must show
    cautions: tuple[str, ...] = ()  # those of the notes that bear on the ranking
    orders: int = 0  # how many were sampled; 0 if the shares are exact
    standard_errors: pd.Series | None = None  # from sampling orders, or criticality's samples
    conditional: pd.DataFrame | None = None  # mean gain, by the number of other players present
    complete: pd.DataFrame | None = None  # share of sub-models where the row adds more
    joint: pd.Series | None = None  # hierarchical partitioning's J; `shares` is its I
    best_subsets: pd.DataFrame | None = None  # criticality: `subset` and its `frequency`
    criterion: str | None = None  # criticality
    comparisons: pd.DataFrame | None = None  # a column for each simple measure asked for
    n_samples: int = 0  # bootstrap samples drawn
    samples: pd.DataFrame | None = None  # (n_samples, n_players), the shares in each
    sample_orders: int = 0  # orders walked in each bootstrap sample; 0 if each is exact
    level: float = 0.95
    groups: dict[Hashable, list[str]] = field(default_factory=dict)  # each group's variables
    imputed: bool = False
    weighted: bool = False
    cohort: Cohort | None = None  # the rows that were used, if they came from a table

    @property
    def exact(self) -> bool:
        return self.orders == 0

    @property
    def same_as(self) -> tuple[str, ...]:
        """The other methods whose shares are these same numbers."""
        family = SAME_AS_LMG if self.method in SAME_AS_LMG else ()
        return tuple(method for method in family if method != self.method)

    @property
    def ranks(self) -> pd.Series:
        """1 for the largest share. Equal shares have the same rank."""
        return pd.Series(_ranks(self.shares.to_numpy()), self.shares.index, name="rank")

    @property
    def intervals(self) -> pd.DataFrame | None:
        """Bootstrap percentile limits of each share and of its rank."""
        if self.samples is None:
            return None
        samples = self.samples.to_numpy()
        lower, upper = self._limits(samples)
        ranks = np.array([_ranks(shares) for shares in samples])
        best, worst = self._limits(ranks)
        limits = {"lower": lower, "upper": upper}
        limits |= {
            "rank_lower": np.floor(best).astype(int),
            "rank_upper": np.ceil(worst).astype(int),
        }
        return pd.DataFrame(limits, self.shares.index)

    @property
    def table(self) -> pd.DataFrame:
        """One row per player, the largest share first."""
        adds_up = self.method in _SUM_TO_TOTAL and self.total > 0
        intervals = self.intervals
        parts = [
            self.shares,
            (100 * self.shares / self.total).rename("percent") if adds_up else None,
            self.standard_errors,
            None if intervals is None else intervals[["lower", "upper"]],
            self.ranks,
            None if intervals is None else intervals[["rank_lower", "rank_upper"]],
            self.joint,
            self.comparisons,
        ]
        table = pd.concat([part for part in parts if part is not None], axis=1)
        return table.sort_values("rank", kind="stable")

    def differences(self, leading: int | None = None) -> pd.DataFrame:
        """For every pair, the larger share less the smaller, with bootstrap percentile limits.

        `leading` keeps to that many of the largest shares.
        """
        if self.samples is None:
            raise DataError("Differences need bootstrap samples. Ask for some, such as 1000.")
        order = np.argsort(self.ranks.to_numpy(), kind="stable")[:leading]
        shares, samples = self.shares.iloc[order], self.samples.to_numpy()[:, order]
        first, second = np.triu_indices(len(order), 1)
        lower, upper = np.hstack(
            [self._limits(samples[:, [j]] - samples[:, j + 1 :]) for j in range(len(order))]
        )
        gaps = shares.to_numpy()[first] - shares.to_numpy()[second]
        pairs = {"larger": shares.index[first], "smaller": shares.index[second]}
        return pd.DataFrame(pairs | {"difference": gaps, "lower": lower, "upper": upper})

    def _limits(self, samples: np.ndarray) -> np.ndarray:
        return np.quantile(samples, [(1 - self.level) / 2, (1 + self.level) / 2], axis=0)


def _ranks(shares: np.ndarray) -> np.ndarray:
    return 1 + len(shares) - np.searchsorted(np.sort(shares), shares + _TIE, side="right")
