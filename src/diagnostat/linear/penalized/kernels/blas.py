"""SciPy's BLAS and LAPACK, bound by name so that kernels which call them can be cached.

Matrices here are in C order, so Fortran's upper triangle is our lower one.
"""

from typing import Any

from llvmlite.binding import add_symbol
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic

from diagnostat.linear.penalized.kernels.arrays import Matrix, Vector
from diagnostat.linear.penalized.kernels.routines import routine

_UPPER, _TRANSPOSED, _PLAIN, _VECTORS = map(ord, "UTNV")


def _bind(library: str, name: str, arguments: int) -> Any:
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    add_symbol(f"diagnostat_{name}", address)
    return types.ExternalFunction(f"diagnostat_{name}", types.void(*[types.voidptr] * arguments))


def _by_reference(kind: Any) -> Any:
    @intrinsic
    def on_stack(typing: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            cell = cgutils.alloca_once_value(builder, arguments[0])
            return builder.bitcast(cell, cgutils.voidptr_t)

        return types.voidptr(kind), generate

    return on_stack


@intrinsic
def _read_int(typing: Any, pointer: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(builder.bitcast(arguments[0], cgutils.int32_t.as_pointer()))

    return types.int32(types.voidptr), generate


@intrinsic
def _address(typing: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(builder.extract_value(arguments[0], 0), cgutils.voidptr_t)

    return types.voidptr(array), generate


_char, _int, _real = map(_by_reference, (types.uint8, types.int32, types.float64))
_at: Any = _address
_gemm, _syrk = _bind("blas", "dgemm", 13), _bind("blas", "dsyrk", 10)
_posv, _syev = _bind("lapack", "dposv", 8), _bind("lapack", "dsyev", 9)


@routine
def add_products(panel: Matrix, rows: int, old: int, size: int, gram: Matrix) -> None:
    """Add `panel[:size, :rows]` times its transpose to the lower rows `old:size` of `gram`."""
    new, depth, one = _int(size - old), _int(rows), _real(1.0)
    stride, gram_stride = _int(len(panel[0])), _int(len(gram[0]))
    fresh, transposed = _at(panel[old]), _char(_TRANSPOSED)
    # fmt: off
    if old > 0:
        _gemm(transposed, _char(_PLAIN), _int(old), new, depth, one, _at(panel), stride,
              fresh, stride, one, _at(gram[old]), gram_stride)
    _syrk(_char(_UPPER), transposed, new, depth, one, fresh, stride,
          one, _at(gram[old][old:]), gram_stride)
    # fmt: on


@routine
def solve_positive(matrix: Matrix, size: int, sides: Vector, count: int) -> bool:
    """Solve in place from the lower triangle. False if the matrix is not positive definite.

    `sides` begins `count` right-hand sides, end to end.
    """
    order, stride, failure = _int(size), _int(len(matrix[0])), _int(0)
    _posv(_char(_UPPER), order, _int(count), _at(matrix), stride, _at(sides), order, failure)
    return _read_int(failure) == 0  # type: ignore[call-arg]


@routine
def eigen(matrix: Matrix, size: int, values: Vector, work: Vector) -> None:
    """Replace a lower triangle by its eigenvectors, as rows, in order of increasing `values`."""
    # fmt: off
    _syev(_char(_VECTORS), _char(_UPPER), _int(size), _at(matrix), _int(len(matrix[0])),
          _at(values), _at(work), _int(len(work)), _int(0))
    # fmt: on
