"""SciPy's BLAS and LAPACK. Our matrices are in C order, so its upper triangle is our lower."""

import numpy as np
from numba.extending import get_cython_function_address

from diagnostat.linear.penalized.kernels.extension import Matrix, Vector, call_fortran
from diagnostat.linear.penalized.kernels.routines import routine
from diagnostat.linear.penalized.kernels.structs import Struct

_UPPER, _TRANSPOSED, _PLAIN, _VECTORS = np.frombuffer(b"UTNV", np.uint8)


class Blas(Struct):
    """Addresses differ between processes, so cached kernels must be given them."""

    gemm: int
    syrk: int
    posv: int
    syev: int


BLAS = Blas(
    gemm=get_cython_function_address("scipy.linalg.cython_blas", "dgemm"),
    syrk=get_cython_function_address("scipy.linalg.cython_blas", "dsyrk"),
    posv=get_cython_function_address("scipy.linalg.cython_lapack", "dposv"),
    syev=get_cython_function_address("scipy.linalg.cython_lapack", "dsyev"),
)


@routine
def add_products(blas: Blas, panel: Matrix, rows: int, old: int, size: int, gram: Matrix) -> None:
    """Add `panel[:size, :rows]` times its transpose to the lower rows `old:size` of `gram`."""
    whole, fresh = (panel, len(panel[0])), (panel[old], len(panel[0]))
    if old > 0:
        task = (_TRANSPOSED, _PLAIN, old, size - old, rows, 1.0)
        call_fortran(blas.gemm, (*task, *whole, *fresh, 1.0, gram[old], len(gram[0])))
    square = (_UPPER, _TRANSPOSED, size - old, rows, 1.0)
    call_fortran(blas.syrk, (*square, *fresh, 1.0, gram[old][old:], len(gram[0])))


@routine
def solve_positive(blas: Blas, matrix: Matrix, size: int, sides: Vector, count: int) -> bool:
    """Solve in place from the lower triangle. False if the matrix is not positive definite.

    `sides` begins `count` right-hand sides, end to end.
    """
    stride = len(matrix[0])
    return call_fortran(blas.posv, (_UPPER, size, count, matrix, stride, sides, size, 0)) == 0


@routine
def eigen(blas: Blas, matrix: Matrix, size: int, values: Vector, work: Vector) -> None:
    """Replace a lower triangle by its eigenvectors, as rows, in order of increasing `values`."""
    stride = len(matrix[0])
    call_fortran(blas.syev, (_VECTORS, _UPPER, size, matrix, stride, values, work, len(work), 0))
