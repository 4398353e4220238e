"""All that the solver adds to Numba: borrowed arrays and structs, and a call to Fortran.

Python owns the memory, so kernels count no references. With Numba's own arrays in a `structref`,
the solver is far slower to compile and to run: see docs/architecture.md.

A kernel can take an array's `len`, an element, a row (`matrix[i][j]`) or a slice with no step.
No index may be negative. Set NUMBA_BOUNDSCHECK=1, with an empty cache, to have them checked.
"""

import operator
from collections.abc import Callable, Sequence
from functools import cache
from typing import Annotated, Any, TypeAlias, get_args, get_origin, get_type_hints

import numpy as np
from llvmlite.ir import FunctionType, IntType, IRBuilder, Value, VoidType
from numba import extending, types
from numba.core.base import BaseContext
from numba.core.cgutils import do_boundscheck, make_anonymous_struct
from numba.core.typing.context import Context
from numba.core.typing.templates import AttributeTemplate, Signature

FIELD_WORDS = 3  # of 8 bytes: enough for a matrix's address, length and width
_NUMBERS: dict[object, types.Type] = {float: types.float64, int: types.int64, bool: types.boolean}
_Values: TypeAlias = Sequence[Value]


class ArrayType(types.Type):
    def __init__(self, dtype: types.Type, ndim: int) -> None:
        self.dtype, self.ndim = dtype, ndim
        super().__init__(f"{dtype}_{ndim}d")


class StructType(types.Type):
    def __init__(self, cls: type) -> None:
        self.cls = cls
        super().__init__(cls.__name__)


Vector: TypeAlias = Annotated[np.ndarray, ArrayType(types.float64, 1)]
Matrix: TypeAlias = Annotated[np.ndarray, ArrayType(types.float64, 2)]
Indices: TypeAlias = Annotated[np.ndarray, ArrayType(types.int64, 1)]


def numba_type(annotation: Any) -> types.Type:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return parts[1]
    if origin is Callable:
        signature = numba_type(parts[1])(*map(numba_type, parts[0]))
        return types.ExternalFunctionPointer(signature, get_pointer=id)
    if annotation in (None, type(None)):
        return types.void
    return _NUMBERS.get(annotation) or StructType(annotation)


@cache
def _field_types(cls: type) -> dict[str, types.Type]:
    hints = get_type_hints(cls, include_extras=True)
    return {name: numba_type(hints[name]) for name in cls.__annotations__}


extending.register_model(StructType)(extending.models.OpaqueModel)


@extending.infer_getattr
class _StructFields(AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> types.Type | None:  # type: ignore[override]
        return _field_types(struct.cls).get(name)


def _field(
    context: BaseContext, builder: IRBuilder, struct: StructType, address: Value, name: str
) -> tuple[types.Type, Value]:
    kinds = _field_types(struct.cls)
    offset = IntType(64)(8 * FIELD_WORDS * list(kinds).index(name))
    pointer = context.get_value_type(kinds[name]).as_pointer()
    return kinds[name], builder.bitcast(builder.gep(address, [offset], inbounds=True), pointer)


@extending.lower_getattr_generic(StructType)
def _get_field(
    context: BaseContext, builder: IRBuilder, struct: StructType, address: Value, name: str
) -> Value:
    if "alwaysinline" not in builder.function.attributes:
        # Code that reads a struct is bookkeeping, whose short loops are not worth unrolling.
        builder.function.attributes.add("optsize")
        builder.function.attributes.add("noinline")
    kind, pointer = _field(context, builder, struct, address, name)
    loaded = builder.load(pointer)
    if kind not in _NUMBERS.values():  # only Python moves it, so loops need not read it again
        loaded.set_metadata("invariant.load", builder.module.add_metadata([]))
    return loaded


@extending.lower_setattr_generic(StructType)
def _set_field(
    context: BaseContext, builder: IRBuilder, called: Signature, values: _Values, name: str
) -> None:
    kind, pointer = _field(context, builder, called.args[0], values[0], name)
    builder.store(context.cast(builder, values[1], called.args[1], kind), pointer)


@extending.register_model(ArrayType)
class _ArrayModel(extending.models.StructModel):
    def __init__(self, manager: object, array: ArrayType) -> None:
        shape = [("length", types.int64), ("width", types.int64)][: array.ndim]
        super().__init__(manager, array, [("data", types.CPointer(array.dtype)), *shape])


@extending.type_callable(len)
def _type_length(context: Context) -> Callable[..., types.Type | None]:
    return lambda array: types.int64 if isinstance(array, ArrayType) else None


@extending.type_callable(operator.getitem)
def _type_get(context: Context) -> Callable[..., Signature | None]:
    def typer(array: types.Type, index: types.Type) -> Signature | None:
        if not isinstance(array, ArrayType):
            return None
        if isinstance(index, types.Integer):
            item = array.dtype if array.ndim == 1 else ArrayType(array.dtype, 1)
            return item(array, types.int64)
        return array(array, index) if index == types.slice2_type else None

    return typer


@extending.type_callable(operator.setitem)
def _type_set(context: Context) -> Callable[..., Signature | None]:
    def typer(array: types.Type, index: types.Type, value: types.Type) -> Signature | None:
        if isinstance(array, ArrayType) and array.ndim == 1:
            return types.void(array, types.int64, array.dtype)
        return None

    return typer


def _item(
    context: BaseContext, builder: IRBuilder, array: Value, index: Value, limit: Value = None
) -> Value:
    """The address of an element or a row, whose index must be below `limit`, or the length."""
    if context.enable_boundscheck:
        do_boundscheck(context, builder, index, limit or builder.extract_value(array, 1))
    if len(array.type) == FIELD_WORDS:
        index = builder.mul(index, builder.extract_value(array, 2))
    return builder.gep(builder.extract_value(array, 0), [index], inbounds=True)


@extending.lower_builtin(len, ArrayType)
def _length(context: BaseContext, builder: IRBuilder, called: Signature, values: _Values) -> Value:
    return builder.extract_value(values[0], 1)


@extending.lower_builtin(operator.getitem, ArrayType, types.Integer)
def _get(context: BaseContext, builder: IRBuilder, called: Signature, values: _Values) -> Value:
    address = _item(context, builder, values[0], values[1])
    if called.args[0].ndim == 1:
        return builder.load(address)
    return make_anonymous_struct(builder, [address, builder.extract_value(values[0], 2)])


@extending.lower_builtin(operator.getitem, ArrayType, types.SliceType)
def _slice(context: BaseContext, builder: IRBuilder, called: Signature, values: _Values) -> Value:
    array, bounds = values[0], context.make_helper(builder, called.args[1], values[1])
    start, stop, length = bounds.start, bounds.stop, builder.extract_value(array, 1)
    stop = builder.select(builder.icmp_signed("<", stop, length), stop, length)
    address = _item(context, builder, array, start, limit=builder.add(stop, stop.type(1)))
    part = builder.insert_value(array, address, 0)
    return builder.insert_value(part, builder.sub(stop, start), 1)


@extending.lower_builtin(operator.setitem, ArrayType, types.Integer, types.Any)
def _set(context: BaseContext, builder: IRBuilder, called: Signature, values: _Values) -> None:
    builder.store(values[2], _item(context, builder, values[0], values[1]))


def call_fortran(address: int, arguments: tuple[object, ...]) -> int:
    """Pass each argument by reference. The last is an integer, whose final value is returned."""
    raise NotImplementedError("Only a kernel can call this.")


@extending.type_callable(call_fortran)
def _type_call(context: Context) -> Callable[..., types.Type]:
    return lambda address, arguments: types.int32


@extending.lower_builtin(call_fortran, types.Integer, types.BaseTuple)
def _call(context: BaseContext, builder: IRBuilder, called: Signature, values: _Values) -> Value:
    pointers = []
    for position, kind in enumerate(called.args[1]):
        value = builder.extract_value(values[1], position)
        if isinstance(kind, ArrayType):
            pointers.append(builder.extract_value(value, 0))
            continue
        value = builder.trunc(value, IntType(32)) if value.type == IntType(64) else value
        with builder.goto_entry_block():
            pointers.append(builder.alloca(value.type))
        builder.store(value, pointers[-1])
    prototype = FunctionType(VoidType(), [pointer.type for pointer in pointers])
    builder.call(builder.inttoptr(values[0], prototype.as_pointer()), pointers)
    return builder.load(pointers[-1])
