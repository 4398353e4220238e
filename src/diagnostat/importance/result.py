"""The result of a relative importance analysis."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, listing
from diagnostat.importance.settings import AVERAGED, SAME_AS_LMG

SCALES = {
    "r2": "R²",
    "mcfadden": "McFadden's R²",
    "cox_snell": "Cox-Snell R²",
    "nagelkerke": "Nagelkerke's R²",
    "estrella": "Estrella's R²",
    "nats": "information (nats)",
}
_TITLES = {
    "lmg": "LMG shares",
    "shapley": "Shapley values",
    "dominance": "General dominance",
    "hierarchical": "Hierarchical partitioning",
    "information": "Shapley values",
    "pmvd": "PMVD shares",
    "criticality": "Criticality",
    "first": "Gain when entered first",
    "last": "Gain when entered last",
    "betasq": "Squared standardised coefficients",
    "pratt": "Pratt's measure",
    "car": "Squared CAR scores",
    "relative_weights": "Johnson's relative weights",
}
_SUM_TO_TOTAL = (*AVERAGED, "pmvd", "pratt", "car", "relative_weights")
_TIE = 1e-10


@dataclass(frozen=True, repr=False, eq=False)
class Importance:
    """Every series and frame lists the players in the order in which they were given."""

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
    notes: tuple[str, ...]  # sentences that every output must show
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
    by_patient: bool = False
    level: float = 0.95

    @property
    def exact(self) -> bool:
        return self.orders == 0

    @property
    def same_as(self) -> tuple[str, ...]:
        """The other methods whose shares are these same numbers."""
        family = SAME_AS_LMG if self.method in SAME_AS_LMG else ()
        return tuple(method for method in family if method != self.method)

    @property
    def title(self) -> str:
        return _TITLES[self.method]

    @property
    def measure(self) -> str:
        """The name of what `total` measures."""
        kind = "held-out ridge " if self.held_out else "ridge-penalised " if self.ridge else ""
        return kind + SCALES[self.scale]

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

    def differences(self) -> pd.DataFrame:
        """For every pair, the larger share less the smaller, with bootstrap percentile limits."""
        if self.samples is None:
            raise DataError("Differences need bootstrap samples. Ask for some, such as 1000.")
        order = np.argsort(self.ranks.to_numpy(), kind="stable")
        shares, samples = self.shares.iloc[order], self.samples.to_numpy()[:, order]
        first, second = np.triu_indices(len(order), 1)
        lower, upper = np.hstack(
            [self._limits(samples[:, [j]] - samples[:, j + 1 :]) for j in range(len(order))]
        )
        gaps = shares.to_numpy()[first] - shares.to_numpy()[second]
        pairs = {"larger": shares.index[first], "smaller": shares.index[second]}
        return pd.DataFrame(pairs | {"difference": gaps, "lower": lower, "upper": upper})

    @property
    def description(self) -> list[str]:
        """Sentences that say what was shared out, and how."""
        source = "a correlation matrix" if self.n_rows is None else f"{self.n_rows:,} rows"
        lines = [f"{self.title}. Total {self.measure}: {self.total:.4f}, from {source}."]
        if self.covariates:
            lines.append(
                f"Every sub-model holds {listing(self.covariates)}; the total is what the others "
                f"add to their {self.baseline:.4f}."
            )
        if self.same_as:
            lines.append(f"The methods {listing(self.same_as)} give these same shares.")
        if self.criterion is not None:
            lines.append(
                f"A share is the part of {self.n_samples:,} bootstrap samples in which the "
                f"variable is in the best of all subsets by {self.criterion}."
            )
        elif self.exact or self.standard_errors is None:
            lines.append("Exact.")
        else:
            lines.append(
                f"Estimated from {self.orders:,} sampled orders; the largest standard error is "
                f"{self.standard_errors.max():.2g}."
            )
        if self.samples is not None:
            lines.append(
                f"{100 * self.level:g}% percentile intervals from {self.n_samples:,} bootstrap "
                f"samples of {'patients' if self.by_patient else 'rows'}"
                + (f", {self.sample_orders} sampled orders in each." if self.sample_orders else ".")
            )
        return lines

    def __repr__(self) -> str:
        table = self.table.to_string(float_format="{:.4f}".format, max_rows=60)
        return "\n".join([*self.description, table, *(f"Note: {note}" for note in self.notes)])

    def _limits(self, samples: np.ndarray) -> np.ndarray:
        return np.quantile(samples, [(1 - self.level) / 2, (1 + self.level) / 2], axis=0)


def _ranks(shares: np.ndarray) -> np.ndarray:
    return 1 + len(shares) - np.searchsorted(np.sort(shares), shares + _TIE, side="right")
