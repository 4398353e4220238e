"""Arrays as the solver's kernels see them: an address and a length, in memory that Python owns.

Numba's own arrays carry reference counts, strides and negative indices. Without those, the solver
compiles several times as fast. A kernel can take a `len`, an element, a row (`matrix[i][j]`) or a
slice with no step. Set NUMBA_BOUNDSCHECK=1 to have indices checked.
"""

import operator
from typing import Annotated, Any, TypeAlias

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable


class ArrayType(types.Type):
    def __init__(self, dtype: Any, ndim: int) -> None:
        self.dtype, self.ndim = dtype, ndim
        super().__init__(f"{dtype}_{ndim}d")

    @property
    def item(self) -> Any:
        return self.dtype if self.ndim == 1 else ArrayType(self.dtype, 1)


Vector: TypeAlias = Annotated[np.ndarray, ArrayType(types.float64, 1)]
Matrix: TypeAlias = Annotated[np.ndarray, ArrayType(types.float64, 2)]
Indices: TypeAlias = Annotated[np.ndarray, ArrayType(types.int64, 1)]


@register_model(ArrayType)
class _ArrayModel(models.StructModel):
    def __init__(self, manager: Any, array: ArrayType) -> None:
        shape = [("length", types.int64), ("width", types.int64)][: array.ndim]
        super().__init__(manager, array, [("data", types.CPointer(array.dtype)), *shape])


@type_callable(len)
def _type_length(context: Any) -> Any:
    return lambda array: types.int64 if isinstance(array, ArrayType) else None


@type_callable(operator.getitem)
def _type_get(context: Any) -> Any:
    def typer(array: Any, index: Any) -> Any:
        if isinstance(array, ArrayType) and isinstance(index, types.Integer):
            return array.item(array, types.int64) if array.ndim == 1 else array.item
        return array if isinstance(array, ArrayType) and index == types.slice2_type else None

    return typer


@type_callable(operator.setitem)
def _type_set(context: Any) -> Any:
    def typer(array: Any, index: Any, value: Any) -> Any:
        is_vector = isinstance(array, ArrayType) and array.ndim == 1
        return types.void(array, types.int64, array.dtype) if is_vector else None

    return typer


def _address(builder: Any, array_type: ArrayType, array: Any, index: Any) -> Any:
    if array_type.ndim == 2:
        index = builder.mul(index, builder.extract_value(array, 2))
    return builder.gep(builder.extract_value(array, 0), [index], inbounds=True)


def _checked_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array, index = values[:2]
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, index, builder.extract_value(array, 1))
    return _address(builder, signature.args[0], array, index)


@lower_builtin(len, ArrayType)
def _length(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.extract_value(values[0], 1)


@lower_builtin(operator.getitem, ArrayType, types.Integer)
def _get(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _checked_address(context, builder, signature, values)
    if signature.args[0].ndim == 1:
        return builder.load(address)
    return cgutils.make_anonymous_struct(builder, [address, builder.extract_value(values[0], 2)])


@lower_builtin(operator.getitem, ArrayType, types.SliceType)
def _slice(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array, bounds = values[0], context.make_helper(builder, signature.args[1], values[1])
    start, stop, length = bounds.start, bounds.stop, builder.extract_value(array, 1)
    stop = builder.select(builder.icmp_signed("<", stop, length), stop, length)
    part = builder.insert_value(array, _address(builder, signature.args[0], array, start), 0)
    return builder.insert_value(part, builder.sub(stop, start), 1)


@lower_builtin(operator.setitem, ArrayType, types.Integer, types.Any)
def _set(context: Any, builder: Any, signature: Any, values: Any) -> None:
    builder.store(values[2], _checked_address(context, builder, signature, values))
