"""64 float32 numbers as one value inside a kernel. This is all that the search adds to Numba.

Numba's own vectoriser keeps a block's running sums in memory and cannot turn a comparison into
a bit mask, so a search in plain loops takes 1.8 to 3.3 times as long. These operations are plain
LLVM vectors, so they compile for any processor.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types

WIDTH = 64  # one bit of a uint64 mask per lane
STRIP, QUERIES = 16, 6  # rows and queries whose sums fill the processor's registers

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_VECTOR, _INTEGERS = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(_INT32, WIDTH)


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="diagnostat.Lanes")


@extending.register_model(Lanes)
class _LanesModel(extending.models.PrimitiveModel):
    def __init__(self, manager: object, numba_type: Lanes) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_LANES = Lanes()
_ADDRESS = types.uintp  # of a C-contiguous array: its `ctypes.data`


def _operation(returned: types.Type, *arguments: types.Type) -> Callable[..., Any]:
    """Let kernels call a function that writes LLVM instructions. They leave out its `builder`."""

    def register(build: Callable[..., ir.Value]) -> Callable[..., ir.Value]:
        def typer(a: object, b: object = None, c: object = None, d: object = None) -> object:
            return returned(*arguments)

        extending.type_callable(build)(lambda context: typer)
        extending.lower_builtin(build, *arguments)(
            lambda context, builder, signature, values: build(builder, *values)
        )
        return build

    return register


def _at(builder: ir.IRBuilder, address: ir.Value, kind: ir.Type, index: ir.Value) -> ir.Value:
    return builder.gep(builder.inttoptr(address, kind.as_pointer()), [index])


def _repeated(builder: ir.IRBuilder, number: ir.Value, count: int) -> ir.Value:
    empty = ir.VectorType(number.type, count)(ir.Undefined)
    first = builder.insert_element(empty, number, _INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, count)(None))


@_operation(_LANES, _ADDRESS, types.int64)
def load(builder: ir.IRBuilder, address: ir.Value, row: ir.Value) -> ir.Value:
    """The `row`-th run of WIDTH numbers in a float32 array."""
    return builder.load(_at(builder, address, _VECTOR, row), align=4)


@_operation(types.void, _ADDRESS, types.int64, _LANES)
def store(builder: ir.IRBuilder, address: ir.Value, row: ir.Value, values: ir.Value) -> None:
    builder.store(values, _at(builder, address, _VECTOR, row), align=4)


@_operation(_LANES, _LANES, _LANES, _LANES)
def shortfall(builder: ir.IRBuilder, total: ir.Value, a: ir.Value, b: ir.Value) -> ir.Value:
    """`max(total - a * b, 0)`."""
    left, zero = builder.fsub(total, builder.fmul(a, b)), _VECTOR(None)
    return builder.select(builder.fcmp_ordered(">", left, zero), left, zero)


@_operation(_LANES, types.float32)
def spread(builder: ir.IRBuilder, number: ir.Value) -> ir.Value:
    """One number in every lane."""
    return _repeated(builder, number, WIDTH)


@_operation(_LANES, _LANES, _LANES, _LANES)
def add_squared_gap(builder: ir.IRBuilder, total: ir.Value, a: ir.Value, b: ir.Value) -> ir.Value:
    """`total + (a - b) ** 2`."""
    gap = builder.fsub(a, b)
    return builder.fadd(total, builder.fmul(gap, gap, flags=["contract"]), flags=["contract"])


@_operation(_LANES, _LANES, _LANES, _LANES)
def clamp(builder: ir.IRBuilder, values: ir.Value, low: ir.Value, high: ir.Value) -> ir.Value:
    """`min(max(values, low), high)`."""
    values = builder.select(builder.fcmp_ordered(">", values, low), values, low)
    return builder.select(builder.fcmp_ordered("<", values, high), values, high)


@_operation(types.uint64, _LANES, _LANES)
def at_most(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    """A bit for each lane in which `left <= right`. NaN sets none."""
    return builder.bitcast(builder.fcmp_ordered("<=", left, right), _INT64)


@_operation(types.int64, types.uint64)
def first_lane(builder: ir.IRBuilder, mask: ir.Value) -> ir.Value:
    """Of a non-zero mask."""
    return builder.cttz(mask, ir.IntType(1)(1))


def _minimum(builder: ir.IRBuilder, bits: ir.Value) -> ir.Value:
    """Floats that are not negative sort as their bits do."""
    minimum = builder.module.declare_intrinsic(
        f"llvm.vector.reduce.umin.v{WIDTH}i32", fnty=ir.FunctionType(_INT32, [_INTEGERS])
    )
    return builder.call(minimum, [bits])


@_operation(types.float32, _LANES)
def least(builder: ir.IRBuilder, values: ir.Value) -> ir.Value:
    """Of values that are not negative."""
    return builder.bitcast(_minimum(builder, builder.bitcast(values, _INTEGERS)), ir.FloatType())


@_operation(types.int64, _LANES, types.uint64)
def least_lane(builder: ir.IRBuilder, values: ir.Value, mask: ir.Value) -> ir.Value:
    """The lane of a non-zero mask whose value (not negative) is least, to about five digits."""
    # The lowest bits make way for the lane's number.
    bits = builder.and_(builder.bitcast(values, _INTEGERS), _INTEGERS([-WIDTH] * WIDTH))
    keys = builder.or_(bits, _INTEGERS(list(range(WIDTH))))
    chosen = builder.bitcast(mask, ir.VectorType(ir.IntType(1), WIDTH))
    keys = builder.select(chosen, keys, _INTEGERS([-1] * WIDTH))
    return builder.zext(builder.and_(_minimum(builder, keys), _INT32(WIDTH - 1)), _INT64)


def _scores(
    builder: ir.IRBuilder,
    strips: ir.Value,
    queries: ir.Value,
    n_pairs: ir.Value,
    tile: list[tuple[int, int]],
) -> list[ir.Value]:
    """STRIP scores for each strip and query that `tile` lists, summed side by side.

    See rounding.py for the strips. A query is `n_pairs` pairs of int16.
    """
    sums, halves = ir.VectorType(_INT32, STRIP), ir.VectorType(ir.IntType(16), 2 * STRIP)
    wide = ir.VectorType(_INT32, 2 * STRIP)
    firsts = [
        _at(builder, strips, sums, builder.mul(builder.add(n_pairs, _INT64(1)), _INT64(strip)))
        for strip, _ in tile
    ]
    starts = [_INT64(0), *(builder.load(first, align=4) for first in firsts)]
    before, loop, after = builder.block, builder.append_basic_block(), builder.append_basic_block()
    builder.branch(loop)
    builder.position_at_end(loop)
    pair, *totals = carried = [builder.phi(start.type) for start in starts]
    updated = [builder.add(pair, _INT64(1))]
    for (_, query), first, total in zip(tile, firsts, totals, strict=True):
        place = builder.add(builder.mul(n_pairs, _INT64(query)), pair)
        own = _repeated(builder, builder.load(_at(builder, queries, _INT32, place)), STRIP)
        values = builder.load(builder.gep(first, updated[:1]), align=4)
        terms = builder.mul(
            *(builder.sext(builder.bitcast(v, halves), wide) for v in (values, own))
        )
        even, odd = (
            builder.shuffle_vector(terms, terms, sums(list(range(k, 2 * STRIP, 2)))) for k in (0, 1)
        )
        updated.append(builder.add(total, builder.add(even, odd)))
    for variable, start, value in zip(carried, starts, updated, strict=True):
        variable.add_incoming(start, before)
        variable.add_incoming(value, loop)
    builder.cbranch(builder.icmp_signed("<", updated[0], n_pairs), loop, after)
    builder.position_at_end(after)
    return updated[1:]


@_operation(types.boolean, _ADDRESS, _ADDRESS, types.int64, types.int32)
def leaf_reaches(
    builder: ir.IRBuilder, strips: ir.Value, query: ir.Value, n_pairs: ir.Value, score: ir.Value
) -> ir.Value:
    """Whether any row in the strips of a leaf has at least this score."""
    tile = [(strip, 0) for strip in range(WIDTH // STRIP)]
    best, *others = _scores(builder, strips, query, n_pairs, tile)
    for other in others:
        best = builder.select(builder.icmp_signed(">", other, best), other, best)
    reached = builder.icmp_signed(">=", best, _repeated(builder, score, STRIP))
    mask = builder.bitcast(reached, ir.IntType(STRIP))
    return builder.icmp_unsigned("!=", mask, mask.type(0))


@_operation(types.void, _ADDRESS, _ADDRESS, types.int64, _ADDRESS)
def strip_scores(
    builder: ir.IRBuilder, strip: ir.Value, queries: ir.Value, n_pairs: ir.Value, out: ir.Value
) -> None:
    """A strip's scores for QUERIES queries. They begin the rows of `out` (QUERIES, WIDTH)."""
    floats, tile = ir.VectorType(ir.FloatType(), STRIP), [(0, query) for query in range(QUERIES)]
    for query, scores in enumerate(_scores(builder, strip, queries, n_pairs, tile)):
        place = _at(builder, out, floats, _INT64(query * WIDTH // STRIP))
        builder.store(builder.sitofp(scores, floats), place, align=4)
