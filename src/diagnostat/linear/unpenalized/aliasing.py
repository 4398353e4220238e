"""Find the columns that add nothing to earlier ones, and an orthonormal basis for the rest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack, solve_triangular

from diagnostat.errors import DataError

# As in R's `lm`: a column is aliased if earlier ones leave less than this share of its spread.
TOLERANCE = 1e-7
MANY_ROWS = 2000  # from which passes over the rows cost more than the calls that make them
_BLOCK = 4000  # rows
_WELL_CONDITIONED = 30.0  # products of such columns lose at most three digits


@dataclass(frozen=True)
class OrthonormalBasis:
    """The intercept and the independent columns of a matrix, made orthonormal.

    Fits made in this basis are well conditioned and do not depend on the columns' units.
    """

    centred: np.ndarray  # (n_rows, any), centred columns that are far from aliased
    rotation: np.ndarray  # (any, rank - 1), from those to `matrix`, which a long table does without
    to_original: np.ndarray  # (1 + n_columns, rank), to the intercept and the coefficients
    kept: np.ndarray  # (rank - 1,), positions of the independent columns
    aliased: dict[int, tuple[int, ...]]  # as `aliased_columns` gives them
    scales: np.ndarray  # (n_columns,), standard deviations with the 1/n variance; 1 if constant

    @property
    def rank(self) -> int:
        return 1 + self.rotation.shape[1]

    @cached_property
    def matrix(self) -> np.ndarray:
        """(n_rows, rank); column 0 is ones, and every column has mean square 1."""
        matrix = np.empty((len(self.centred), self.rank), order="F")
        matrix[:, 0] = 1.0
        np.matmul(self.rotation.T, self.centred.T, out=matrix.T[1:])
        return matrix

    def scores(self, coef: np.ndarray) -> np.ndarray:
        """`matrix @ coef`"""
        if len(self.centred) < MANY_ROWS:
            return self.matrix @ coef
        return self.centred @ (self.rotation @ coef[1:]) + coef[0]

    def products(self, by_row: np.ndarray) -> np.ndarray:
        """`by_row @ matrix`"""
        if len(self.centred) < MANY_ROWS:
            return by_row @ self.matrix
        return np.concatenate([[by_row.sum()], by_row @ self.centred @ self.rotation])

    def gram(self, weights: np.ndarray) -> np.ndarray:
        """The weighted products of `matrix`'s columns, summed in blocks that stay in the cache."""
        roots = np.sqrt(weights)[:, None]
        if len(self.centred) < MANY_ROWS:
            scaled = self.matrix * roots
            return scaled.T @ scaled
        total, gram = np.zeros((len(self.rotation),) * 2), np.empty((self.rank,) * 2)
        for start in range(0, len(roots), _BLOCK):
            scaled = self.centred[start : start + _BLOCK] * roots[start : start + _BLOCK]
            total += scaled.T @ scaled
        gram[1:, 1:] = self.rotation.T @ total @ self.rotation
        gram[0] = gram[:, 0] = self.products(weights)
        return gram


def aliased_columns(X: np.ndarray) -> dict[int, tuple[int, ...]]:
    """Each redundant column, with the earlier columns that it is a linear combination of.

    An intercept is implied, so a constant column is aliased and depends on no other.
    """
    return orthonormal_basis(X).aliased


def orthonormal_basis(X: np.ndarray, overwrite: bool = False) -> OrthonormalBasis:
    """With `overwrite`, X itself is centred, which saves a copy."""
    centred = X if overwrite else np.array(X, dtype=float, order="F")
    means, scales, varies = _centre(centred)
    kept, inverse, aliased = _factor(centred, scales, varies)
    to_original = np.zeros((1 + len(means), 1 + len(kept)))
    to_original[1 + kept, 1:] = inverse / scales[kept, None]
    rotation = to_original[1:, 1:]
    to_original[0, 0], to_original[0, 1:] = 1.0, -means @ rotation
    if np.abs(inverse).max(initial=0) > _WELL_CONDITIONED:
        centred, rotation = (rotation.T @ centred.T).T, np.eye(len(kept))
    return OrthonormalBasis(centred, rotation, to_original, kept, aliased, scales)


def is_saturated(X: np.ndarray, y: np.ndarray, aliased: dict[int, tuple[int, ...]]) -> bool:
    """Whether the rows are too few for the columns, so that a model could fit any outcome.

    Later columns then look aliased only because the rows ran out. Copies of a row, as in a
    bootstrap sample, do not put that off.
    """
    rank = 1 + X.shape[1] - len(aliased)
    if rank >= len(X) or not any(aliased.values()):
        return rank >= len(X)
    standard = standardise(X)[0]
    standard[:, 0] = y
    fingerprints = (standard * np.cos(np.arange(standard.shape[1]))).sum(axis=1)
    return rank >= len(np.unique(fingerprints))


def standardise(X: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A column of ones beside X's standardised columns; their means; their scales.

    A constant column becomes zeros.
    """
    standard = np.empty((len(X), 1 + np.shape(X)[1]), order="F")
    standard[:, 0], standard[:, 1:] = 1.0, X
    means, scales, _ = _centre(standard[:, 1:])
    standard[:, 1:] *= 1 / scales
    return standard, means, scales


def _centre(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """In place. Their means, their scales, and whether each varies."""
    with np.errstate(invalid="ignore"):
        means = np.ones(len(columns)) @ columns / len(columns)
    if not np.isfinite(means).all():
        raise DataError("A predictor has missing or infinite values. Impute or remove them.")
    columns -= means
    scales = np.sqrt(np.vecdot(columns.T, columns.T) / len(columns))
    varies = scales > 1e-6 * np.abs(means)
    for j in np.flatnonzero(~varies):  # rounding may be all that there is, or a part of it
        column = columns[:, j]
        varies[j] = np.ptp(column) > 8 * np.spacing(abs(means[j]))  # 0.1 + 0.2 is 0.3
        means[j] += (rest := column.mean())
        column[:] = column - rest if varies[j] else 0.0
        scales[j] = column.std() if varies[j] else 1.0
    return means, scales, varies


def _factor(
    columns: np.ndarray, scales: np.ndarray, varies: np.ndarray
) -> tuple[np.ndarray, np.ndarray, dict[int, tuple[int, ...]]]:
    """Once scaled: the independent columns, the inverse of their factor, and the aliased ones."""
    n_rows, varying = len(columns), np.flatnonzero(varies)
    aliased: dict[int, tuple[int, ...]] = dict.fromkeys(np.flatnonzero(~varies).tolist(), ())
    if not varying.size:
        return varying, np.empty((0, 0)), aliased
    if len(varying) < n_rows:  # more would be singular, and their products would fill the memory
        correlations = columns.T @ columns / (n_rows * scales) / scales[:, None]
        factor, failed = lapack.dpotrf(correlations[varying][:, varying])
        # Far from singular, squaring the columns loses nothing.
        if not failed and np.abs(inverse := lapack.dtrtri(factor)[0]).max() < 1e3:
            return varying, inverse, aliased
    reduced = np.linalg.qr(columns[:, varying], mode="r") / (np.sqrt(n_rows) * scales[varying])
    independent, loadings = _gram_schmidt(reduced)
    kept, factor = varying[independent], loadings[:, independent]
    parts = solve_triangular(factor, loadings[:, ~independent])
    for column, part in zip(varying[~independent].tolist(), np.abs(parts.T), strict=True):
        aliased[column] = tuple(kept[(part > 10 * TOLERANCE) & (kept < column)].tolist())
    return kept, lapack.dtrtri(factor)[0], dict(sorted(aliased.items()))


def _gram_schmidt(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which columns add a direction, taken in order, and each column's loadings on those."""
    directions = np.empty((len(columns), len(columns)))
    loadings = np.zeros(columns.shape)
    independent = np.zeros(columns.shape[1], dtype=bool)
    rank = 0
    for position, rest in enumerate(columns.T):
        for _ in range(2):  # the second pass removes the first's rounding error
            along = directions[:rank] @ rest
            rest = rest - along @ directions[:rank]
            loadings[:rank, position] += along
        length = np.linalg.norm(rest)
        if length > TOLERANCE:
            directions[rank], loadings[rank, position] = rest / length, length
            independent[position] = True
            rank += 1
    return independent, loadings[:rank]
