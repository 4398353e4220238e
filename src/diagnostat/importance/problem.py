"""Standardised columns sorted into covariates and players, from rows or from a covariance."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.linalg import block_diag, lapack

from diagnostat.importance.games import Game, GameLayout, LinearGame, LogisticGame, SmallLinearGame
from diagnostat.importance.kernels.cholesky import ALIASED
from diagnostat.linear.unpenalized.aliasing import aliased_columns

_CONSTANT = 1e-14  # a spread below this share of a column's size is rounding


@dataclass(frozen=True)
class ImportanceProblem:
    """Columns run covariates, players, outcome. Within each block they are orthonormal.

    So nothing depends on units or on a category's reference level. The widest players come
    first, where the all-subsets kernel handles them least often.
    """

    names: tuple[Hashable, ...]  # the players, in the order of their columns
    members: dict[Hashable, list[str]]  # the same in the user's order, with their variables
    layout: GameLayout
    outcome: str
    kept: tuple[str, ...] = ()
    binary: bool = False
    rows: np.ndarray | None = None  # (n_rows, n_columns + 1); None if only `matrix` was given
    weights: np.ndarray | None = None  # (n_rows,), summing to 1
    patients: np.ndarray | None = None  # (n_rows,), numbered from 0
    matrix: np.ndarray | None = None
    used: np.ndarray | None = None  # which of the rows given are in `rows`
    dropped_rows: int = 0
    imputed: bool = False
    notes: tuple[str, ...] = ()

    @cached_property
    def covariance(self) -> np.ndarray:
        return self.matrix if self.matrix is not None else self._covariance(self.sample()[1])

    def sample(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows and their weights."""
        assert self.rows is not None and self.weights is not None
        return self.rows, self.weights

    def game(self, scale: str, ridge: float = 0.0, counts: np.ndarray | None = None) -> Game:
        """The game on these rows, each taken `counts` times."""
        if counts is None and not self.binary:
            # Bootstrap samples are many, and so worth the kernels however small they are.
            linear = SmallLinearGame if self.layout.is_small and not ridge else LinearGame
            return linear.of(self.covariance, self.layout, scale, ridge)
        rows, weights = self.sample()
        weights = weights if counts is None else weights * counts
        if self.binary:
            return LogisticGame.of(rows, weights, self.layout, scale, ridge)
        return LinearGame.of(self._covariance(weights / weights.sum()), self.layout, scale, ridge)

    def trained_on(self, training: np.ndarray) -> "ImportanceProblem":
        """Every row, standardised by the `training` rows, which alone keep their weight."""
        rows, weights = self.sample()
        weights = weights * training / weights[training].sum()
        rows, layout = standardise_rows(rows, self.layout, weights)
        return replace(self, rows=rows, weights=weights, layout=layout)

    def owners(self, columns: Sequence[int] | np.ndarray) -> list[Hashable]:
        """The players, or covariates, that hold some columns, in the user's order."""
        blocks = np.searchsorted(self.layout.starts, columns, side="right") - 1
        found = {self.names[block] for block in blocks if block >= 0}
        covariates = self.kept if (blocks < 0).any() else ()
        return [*covariates, *(name for name in self.members if name in found)]

    def constant_players(self) -> list[Hashable]:
        return self.owners(np.flatnonzero(self.covariance.diagonal()[:-1] == 0))

    def aliased_players(self) -> list[Hashable]:
        """The first set of players in which one's column is an exact combination of the rest."""
        covariance = self.covariance[:-1, :-1]
        upper, pivots, rank, _ = lapack.dpstrf(covariance, tol=ALIASED)
        if rank == np.count_nonzero(covariance.diagonal()):
            return []
        root = np.triu(upper)[:rank, np.argsort(pivots)]
        aliased = aliased_columns(np.vstack([root, -root]))  # rows that have this covariance
        sets = ([*earlier, column] for column, earlier in aliased.items() if earlier)
        return self.owners(next(sets, []))

    def _covariance(self, weights: np.ndarray) -> np.ndarray:
        rows = self.sample()[0]
        means = weights @ rows
        scaled = rows * np.sqrt(weights)[:, None]
        return scaled.T @ scaled - means * means[:, None]


def standardise_rows(
    rows: np.ndarray, layout: GameLayout, weights: np.ndarray
) -> tuple[np.ndarray, GameLayout]:
    """Centre the columns and make each block orthonormal under `weights`, which sum to 1."""
    sizes = np.abs(rows).max(axis=0)
    rows = np.ldexp(rows, -np.frexp(sizes)[1])  # exact, and squares can no longer overflow
    rows -= rows[np.argmax(weights)].copy()
    rows -= weights @ rows
    spreads = np.sqrt(np.einsum("i,ij,ij->j", weights, rows, rows))
    rows *= np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > _CONSTANT)
    blocks = [rows[:, start:stop] for start, stop in _blocks(layout)]
    if max(block.shape[1] for block in blocks) == 1 and not layout.starts[0]:
        return rows, layout
    blocks = [
        block @ _orthonormal((block.T * weights) @ block) if block.shape[1] > 1 else block
        for block in blocks
    ]
    return _joined(blocks, np.hstack(blocks))


def standardise_matrix(
    correlation: np.ndarray, layout: GameLayout
) -> tuple[np.ndarray, GameLayout]:
    """`standardise_rows`, for a correlation matrix."""
    bases = [_orthonormal(correlation[a:b, a:b]) for a, b in _blocks(layout)]
    basis = block_diag(*bases)
    return _joined(bases, basis.T @ correlation @ basis)


def _blocks(layout: GameLayout) -> list[tuple[int, int]]:
    return list(pairwise([0, *layout.starts, layout.starts[-1] + 1]))


def _joined(blocks: list[np.ndarray], joined: np.ndarray) -> tuple[np.ndarray, GameLayout]:
    starts = np.cumsum([block.shape[1] for block in blocks[:-1]], dtype=np.int64)
    return np.ascontiguousarray(joined), GameLayout(starts)


def _orthonormal(correlation: np.ndarray) -> np.ndarray:
    """Loadings of a block's principal components; one column of zeros if it is constant."""
    variances, axes = np.linalg.eigh(correlation)
    real = variances > ALIASED
    if not real.any():
        return np.zeros((len(correlation), min(len(correlation), 1)))
    return axes[:, real] / np.sqrt(variances[real])
