"""Find the columns that add nothing to earlier ones, and an orthonormal basis for the rest."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack, solve_triangular

from diagnostat.errors import DataError

# As in R's `lm`: a column is aliased if earlier ones leave less than this share of its spread.
TOLERANCE = 1e-7


@dataclass(frozen=True)
class OrthonormalBasis:
    """The intercept and the independent columns of a matrix, made orthonormal.

    Fits made in this basis are well conditioned and do not depend on the columns' units.
    """

    matrix: np.ndarray  # (n_rows, rank); column 0 is ones, and every column has mean square 1
    to_original: np.ndarray  # (1 + n_columns, rank), to the intercept and the coefficients
    kept: np.ndarray  # (rank - 1,), positions of the independent columns
    aliased: dict[int, tuple[int, ...]]  # as `aliased_columns` gives them
    scales: np.ndarray  # (n_columns,), standard deviations with the 1/n variance; 1 if constant

    @property
    def rank(self) -> int:
        return self.matrix.shape[1]


def aliased_columns(X: np.ndarray) -> dict[int, tuple[int, ...]]:
    """Each redundant column, with the earlier columns that it is a linear combination of.

    An intercept is implied, so a constant column is aliased and depends on no other.
    """
    standard, _, _ = standardise(X)
    return _factor(standard[:, 1:])[2]


def orthonormal_basis(X: np.ndarray) -> OrthonormalBasis:
    standard, means, scales = standardise(X)
    kept, inverse, aliased = _factor(standard[:, 1:])
    rotation = np.zeros((standard.shape[1], 1 + len(kept)))
    rotation[0, 0] = 1.0
    rotation[1 + kept, 1:] = inverse
    matrix = (rotation.T @ standard.T).T
    rotation[1:] /= scales[:, None]
    rotation[0] -= means @ rotation[1:]
    return OrthonormalBasis(matrix, rotation, kept, aliased, scales)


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
    standard[:, 0] = 1.0
    columns = standard[:, 1:]
    columns[:] = X
    low, high = columns.min(axis=0), columns.max(axis=0)
    spans = high - low
    if not np.isfinite(spans).all():
        raise DataError("A predictor has missing or infinite values. Impute or remove them.")
    constant = spans <= 8 * np.spacing(np.maximum(high, -low))  # 0.1 + 0.2 is 0.3
    means = columns.mean(axis=0)
    columns -= means
    columns[:, constant] = 0.0
    scales = np.where(constant, 1.0, np.sqrt(np.einsum("ij,ij->j", columns, columns) / len(X)))
    columns *= 1 / scales
    return standard, means, scales


def _factor(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray, dict[int, tuple[int, ...]]]:
    """The independent columns, the inverse of their triangular factor, and the aliased ones."""
    n_rows = len(columns)
    varies = columns.any(axis=0)
    varying = np.flatnonzero(varies)
    aliased: dict[int, tuple[int, ...]] = dict.fromkeys(np.flatnonzero(~varies).tolist(), ())
    if not varying.size:
        return varying, np.empty((0, 0)), aliased
    if len(varying) < n_rows:  # more would be singular, and their products would fill the memory
        factor, failed = lapack.dpotrf((columns.T @ columns / n_rows)[varying][:, varying])
        # Far from singular, squaring the columns loses nothing.
        if not failed and np.abs(inverse := lapack.dtrtri(factor)[0]).max() < 1e3:
            return varying, inverse, aliased
    reduced = np.linalg.qr(columns[:, varying], mode="r") / np.sqrt(n_rows)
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
