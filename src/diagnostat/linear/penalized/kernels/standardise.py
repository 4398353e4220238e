"""Lay the columns out once, then find each fit's standardised directions without copying them."""

import math

from diagnostat.linear.penalized.kernels.blas import eigen
from diagnostat.linear.penalized.kernels.extension import Indices, Matrix, Vector
from diagnostat.linear.penalized.kernels.routines import inlined, routine
from diagnostat.linear.penalized.kernels.state import StandardBasis
from diagnostat.linear.penalized.kernels.structs import Struct
from diagnostat.linear.penalized.kernels.vectors import add_multiple, assign, dot, fill

_ROUNDING = 1e-15  # a column whose spread is below this share of its size is constant
_ROUNDING_IN_FOLD = 1e-12  # the same for a fold, whose mean is itself rounded
_RANK = 1e-12  # eigenvalues below this share of the largest count as 0
_SAFE_PIVOT = 1e-5
_TILE = 512  # rows


class CellLayout(Struct):
    """`z[j]` gets `(x - shift[j]) / spread[j]`, for `x = cells[column_starts[j] + row_starts]`."""

    cells: Vector
    row_starts: Indices
    is_contiguous: bool  # if `row_starts` just counts
    column_starts: Indices
    z: Matrix
    shift: Vector
    spread: Vector


@routine
def lay_out(table: CellLayout) -> None:
    """A constant column gets zeros and a spread of 0; one that is not finite gets such a spread."""
    z, top, n_rows = table.z, 0, len(table.row_starts)
    while top < n_rows:
        starts = table.row_starts[top : n_rows if table.is_contiguous else top + _TILE]
        for j in range(len(z)):
            source, target = table.cells[table.column_starts[j] :], z[j][top:]
            if table.is_contiguous:
                assign(target, source)
            else:
                for i in range(len(starts)):
                    target[i] = source[starts[i]]
            if top + len(starts) == n_rows:  # while the column is in the cache
                table.shift[j], table.spread[j] = _rescale(z[j])
        top += len(starts)


@routine
def _rescale(column: Vector) -> tuple[float, float]:
    anchor, total, distance = column[0], 0.0, 0.0
    for i in range(len(column)):
        total += column[i] - anchor
        distance += abs(column[i] - anchor)
    shift, spread = anchor + total / len(column), distance / len(column)
    constant = spread <= _ROUNDING * abs(anchor) < math.inf
    factor = 0.0 if constant else 1.0 / spread
    for i in range(len(column)):
        column[i] = (column[i] - shift) * factor
    return shift, 0.0 if constant else spread


@routine
def find_basis(basis: StandardBasis) -> None:
    z, scale, count = basis.z, basis.scale, 0
    for group in range(len(basis.bounds) - 1):
        left, right = basis.bounds[group], basis.bounds[group + 1]
        for j in range(left, right):
            centre = basis.centre[j] = dot(basis.weight, z[j])
            deviation = math.sqrt(_covariance(z[j], centre, z[j], centre, basis.weight))
            scale[j] = 1.0 / deviation if deviation > _ROUNDING_IN_FOLD * abs(centre) else 0.0
            if scale[j] > 0.0 and not basis.orthonormal[group]:
                _open_direction(basis, count, j, j + 1)[0] = scale[j]
                count += 1
        if basis.orthonormal[group]:
            count = basis.add_orthonormal(basis, count, left, right)
        basis.start[group + 1] = count


@routine
def _covariance(a: Vector, a_mean: float, b: Vector, b_mean: float, weight: Vector) -> float:
    total = 0.0
    for i in range(len(a)):
        total += weight[i] * (a[i] - a_mean) * (b[i] - b_mean)
    return total


@inlined
def loadings(basis: StandardBasis, direction: int) -> Vector:
    return basis.loading[basis.offset[direction] : basis.offset[direction + 1]]


@routine
def _open_direction(basis: StandardBasis, direction: int, left: int, right: int) -> Vector:
    basis.first[direction] = left
    basis.offset[direction + 1] = basis.offset[direction] + right - left
    fill(loadings(basis, direction), 0.0)
    return loadings(basis, direction)


@routine
def orthonormalise(basis: StandardBasis, first: int, left: int, right: int) -> int:
    """Add directions for these columns, from number `first` on, and return the next number."""
    z, centre, scale = basis.z[left:], basis.centre[left:], basis.scale[left:]
    size, correlation = right - left, basis.scratch
    for j in range(size):
        correlation[j][j] = 1.0 if scale[j] > 0.0 else 0.0
        for k in range(j):
            covariance = _covariance(z[j], centre[j], z[k], centre[k], basis.weight)
            correlation[j][k] = covariance * scale[j] * scale[k]
    end = _add_gram_schmidt(basis, first, left, size)
    if end < 0:
        # Eigenvectors share a coefficient among aliased columns, whatever their order.
        end, values = first, correlation[size]
        eigen(basis.blas, correlation, size, values, correlation[size + 1])
        for k in range(size):
            if values[k] > _RANK * values[size - 1]:
                loading = _open_direction(basis, end, left, right)
                add_multiple(loading, 1.0 / math.sqrt(values[k]), correlation[k])
                end += 1
    for direction in range(first, end):
        loading = loadings(basis, direction)
        for j in range(len(loading)):
            loading[j] *= scale[j]
    return end


@routine
def _add_gram_schmidt(basis: StandardBasis, first: int, left: int, size: int) -> int:
    """The quick way, which returns -1 if the columns are nearly aliased."""
    end, correlation = first, basis.scratch
    for j in range(size):
        if correlation[j][j] == 0.0:
            continue
        loading = _open_direction(basis, end, left, left + j + 1)
        loading[j] = remainder = 1.0
        for direction in range(first, end):
            earlier = loadings(basis, direction)
            overlap = dot(earlier, correlation[j])
            add_multiple(loading[: len(earlier)], -overlap, earlier)
            remainder -= overlap * overlap
        if remainder < _SAFE_PIVOT:
            return -1
        for k in range(j + 1):
            loading[k] /= math.sqrt(remainder)
        end += 1
    return end
