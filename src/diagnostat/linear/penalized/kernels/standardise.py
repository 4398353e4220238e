"""Lay the columns out once, then find each fit's standardised coordinates without copying them."""

import numpy as np

from diagnostat.linear.penalized.kernels.blas import eigen
from diagnostat.linear.penalized.kernels.state import Basis, slicer, subroutine
from diagnostat.linear.penalized.kernels.vectors import add_multiple, dot, fill
from diagnostat.runtime.jit import VECTORISE, kernel

_ROUNDING = 1e-15  # a column whose spread is below this share of its size is constant
_ROUNDING_IN_FOLD = 1e-12  # the same for a fold, whose mean is itself rounded
_RANK = 1e-12  # eigenvalues below this share of the largest count as 0
_SAFE_PIVOT = 1e-5


@kernel(_nrt=False, fastmath=VECTORISE)
def lay_out(
    cells: np.ndarray,
    row_step: int,
    origins: np.ndarray,
    z: np.ndarray,
    shift: np.ndarray,
    spread: np.ndarray,
) -> None:
    """Fill `z[j]` with `(x - shift[j]) / spread[j]`, where `x = cells[origins[j]::row_step]`.

    A constant column gets zeros and a spread of 0; one that is not finite gets such a spread.
    """
    n_columns, n_rows = z.shape
    tile = 512 if row_step > 1 else n_rows
    for top in range(0, n_rows, tile):
        for j in range(n_columns):
            source, target = cells[origins[j] + top * row_step :], z[j, top : top + tile]
            for i in range(len(target)):
                target[i] = source[np.uint64(i * row_step)]
    for j in range(n_columns):
        column, anchor = z[j], z[j, 0]
        total = distance = 0.0
        for i in range(n_rows):
            total += column[i] - anchor
            distance += abs(column[i] - anchor)
        constant = distance / n_rows <= _ROUNDING * abs(anchor)
        shift[j] = anchor + total / n_rows
        spread[j] = 0.0 if constant and np.isfinite(anchor) else distance / n_rows
        _rescale(column, shift[j], 0.0 if constant else 1.0 / spread[j])


@subroutine
def _rescale(column: np.ndarray, shift: float, factor: float) -> None:
    for i in range(len(column)):
        column[i] = (column[i] - shift) * factor


@kernel(_nrt=False, fastmath=VECTORISE)
def find_basis(
    z: np.ndarray,
    weight: np.ndarray,
    bounds: np.ndarray,
    orthonormal: np.ndarray,
    basis: Basis,
    scale: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Fill `basis` for groups that span the columns `bounds[g]:bounds[g + 1]`.

    `scale` gets one over each column's standard deviation, or 0 if it is constant.
    `scratch` is (k + 2, 3 k) for the largest orthonormal group's size k.
    """
    for j in range(len(z)):
        centre = basis.centre[j] = dot(weight, z[j])
        deviation = np.sqrt(_covariance(z[j], centre, z[j], centre, weight))
        scale[j] = 1.0 / deviation if deviation > _ROUNDING_IN_FOLD * abs(centre) else 0.0
    count = basis.start[0] = basis.offset[0] = 0
    for group in range(len(bounds) - 1):
        left, right = bounds[group], bounds[group + 1]
        if orthonormal[group] and right - left > 1:
            _correlate(z[left:right], weight, basis.centre[left:right], scale[left:right], scratch)
            count = _add_orthonormal(basis, count, left, scale[left:right], scratch)
        else:
            for j in range(left, right):
                if scale[j] > 0.0:
                    _open_coordinate(basis, count, j, j + 1)[0] = scale[j]
                    count += 1
        basis.start[group + 1] = count


@subroutine
def _covariance(
    a: np.ndarray, a_mean: float, b: np.ndarray, b_mean: float, weight: np.ndarray
) -> float:
    total = 0.0
    for i in range(len(a)):
        total += weight[i] * (a[i] - a_mean) * (b[i] - b_mean)
    return total


@subroutine
def _correlate(
    z: np.ndarray, weight: np.ndarray, centre: np.ndarray, scale: np.ndarray, out: np.ndarray
) -> None:
    for j in range(len(z)):
        out[j, j] = 1.0 if scale[j] > 0.0 else 0.0
        for k in range(j):
            out[j, k] = _covariance(z[j], centre[j], z[k], centre[k], weight) * scale[j] * scale[k]


@slicer
def _open_coordinate(basis: Basis, coordinate: int, left: int, right: int) -> np.ndarray:
    basis.first[coordinate] = left
    basis.offset[coordinate + 1] = basis.offset[coordinate] + right - left
    return loadings(basis, coordinate)


@slicer
def loadings(basis: Basis, coordinate: int) -> np.ndarray:
    return basis.loading[basis.offset[coordinate] : basis.offset[coordinate + 1]]


@subroutine
def _add_orthonormal(
    basis: Basis, first: int, left: int, scale: np.ndarray, correlation: np.ndarray
) -> int:
    """Add a group's coordinates, from number `first` on, and return the next number."""
    end = _add_gram_schmidt(basis, first, left, len(scale), correlation)
    if end < 0:
        # Eigenvectors share a coefficient among aliased columns, whatever their order.
        size, end = len(scale), first
        values = correlation[size]
        eigen(correlation, size, values, correlation[size + 1])
        for k in range(size):
            if values[k] > _RANK * values[size - 1]:
                loading = _open_coordinate(basis, end, left, left + size)
                fill(loading, 0.0)
                add_multiple(loading, 1.0 / np.sqrt(values[k]), correlation[k])
                end += 1
    for coordinate in range(first, end):
        loading = loadings(basis, coordinate)
        for j in range(len(loading)):
            loading[j] *= scale[j]
    return end


@subroutine
def _add_gram_schmidt(
    basis: Basis, first: int, left: int, size: int, correlation: np.ndarray
) -> int:
    """The quick way, which returns -1 if the columns are nearly aliased."""
    end = first
    for j in range(size):
        if correlation[j, j] == 0.0:
            continue
        loading = _open_coordinate(basis, end, left, left + j + 1)
        fill(loading, 0.0)
        loading[j] = remainder = 1.0
        for coordinate in range(first, end):
            earlier = loadings(basis, coordinate)
            overlap = dot(earlier, correlation[j])
            add_multiple(loading[: len(earlier)], -overlap, earlier)
            remainder -= overlap * overlap
        if remainder < _SAFE_PIVOT:
            return -1
        for k in range(j + 1):
            loading[k] /= np.sqrt(remainder)
        end += 1
    return end
