"""Named fields in one block of memory, which Python sets up and kernels take by its address.

A named tuple would be copied, field by field, into every call, which is slow to compile and to run.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Annotated, Any, Self, get_args, get_origin, get_type_hints

import numpy as np
from numba import types
from numba.core.typing.templates import AttributeTemplate, signature
from numba.extending import (
    infer_getattr,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from diagnostat.linear.penalized.kernels.arrays import ArrayType

_FIELD = 3  # words: enough for a matrix's address, length and width
_LINE = 8  # words; arrays begin on a cache line


@dataclass(frozen=True)
class _Sized:
    dimensions: tuple[str, ...]


def sized(*dimensions: str) -> Any:
    """An array of zeros that the struct allocates, given keywords of these names."""
    return _Sized(dimensions)


class Struct:
    """Annotate each field as a number, an array, another struct or a routine (a `Callable`).

    Keywords give the dimensions of `sized` fields, and any field's first value; the rest are zero.
    Kernels may assign to numbers, and into arrays.
    """

    def __init_subclass__(cls) -> None:
        declared = {name: vars(cls).get(name) for name in cls.__annotations__}
        cls._shapes = {name: each.dimensions for name, each in declared.items() if each}
        cls._dimensions = sorted({name for shape in cls._shapes.values() for name in shape})
        for number, name in enumerate(declared):
            setattr(cls, name, _Field(name, _FIELD * number))

    _shapes: dict[str, tuple[str, ...]]
    _dimensions: list[str]

    def __init__(self, **values: Any) -> None:
        header, is_address, total = _layout(type(self), *map(values.get, self._dimensions))
        words = np.zeros(total + _LINE, dtype=np.int64)
        address = words.ctypes.data
        self._as_parameter_ = address + -address % (8 * _LINE)  # the name that ctypes looks for
        self._words = words[(self._as_parameter_ - address) // 8 :]
        self._words[: len(header)] = header + self._as_parameter_ * is_address
        self._reals = self._words.view(np.float64)
        self._held: dict[str, Any] = {}  # what the fields point to, kept alive
        kinds = field_types(type(self))
        for name, value in values.items():
            if name in kinds or name not in self._dimensions:
                getattr(type(self), name).__set__(self, value)

    def filled_from(self, smaller: Self, scratch: tuple[str, ...] = ()) -> Self:
        """Begin each `sized` array with the same one of a smaller struct."""
        for name in self._shapes.keys() - scratch:
            source = getattr(smaller, name)
            getattr(self, name)[tuple(map(slice, source.shape))] = source
        return self

    def __reduce__(self) -> Any:
        raise TypeError("A struct holds addresses, so it cannot be copied or pickled.")


@lru_cache(maxsize=256)
def _layout(cls: Any, *sizes: int) -> tuple[np.ndarray, np.ndarray, int]:
    """The fields' words, with addresses counted from the block's start; and the block's length."""
    size_of = dict(zip(cls._dimensions, sizes, strict=True))
    top = _FIELD * len(cls.__annotations__)
    header, is_address = np.zeros((2, top), dtype=np.int64)
    for name, dimensions in cls._shapes.items():
        shape, word = [size_of[each] for each in dimensions], getattr(cls, name).word
        top += -top % _LINE
        header[word : word + 1 + len(shape)], is_address[word] = (8 * top, *shape), 1
        top += math.prod(shape)
    return header, is_address, top


@dataclass(frozen=True)
class _Field:
    name: str
    word: int

    def __get__(self, struct: Any, cls: Any) -> Any:
        if struct is None:
            return self
        if self.name in struct._held:
            return struct._held[self.name]
        kind = field_types(cls)[self.name]
        if not isinstance(kind, ArrayType):
            return (struct._reals if kind is types.float64 else struct._words).item(self.word)
        address, *shape = struct._words[self.word : self.word + 1 + kind.ndim].tolist()
        memory = struct._reals if kind.dtype is types.float64 else struct._words
        first = (address - struct._as_parameter_) // 8
        struct._held[self.name] = memory[first : first + math.prod(shape)].reshape(shape)
        return struct._held[self.name]

    def __set__(self, struct: Any, value: Any) -> None:
        kind = field_types(type(struct))[self.name]
        if kind is types.float64:
            struct._reals[self.word] = value
        elif kind is types.int64 or kind is types.boolean:
            struct._words[self.word] = value
        elif isinstance(kind, ArrayType):
            value = np.ascontiguousarray(value, float if kind.dtype is types.float64 else np.int64)
            struct._words[self.word : self.word + 1 + kind.ndim] = value.ctypes.data, *value.shape
            struct._held[self.name] = value
        else:
            struct._words[self.word], struct._held[self.name] = value._as_parameter_, value


class StructType(types.Type):
    def __init__(self, cls: type[Struct]) -> None:
        self.cls = cls
        super().__init__(cls.__name__)


def numba_type(annotation: Any) -> Any:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return parts[1]
    if origin is tuple:
        return types.Tuple([numba_type(each) for each in parts])
    if origin is Callable:
        return types.ExternalFunctionPointer(signature_of(parts[1], parts[0]), get_pointer=id)
    plain = {float: types.float64, int: types.int64, bool: types.boolean, type(None): types.void}
    return plain.get(annotation) or StructType(annotation)


def signature_of(returned: Any, arguments: Any) -> Any:
    return signature(numba_type(returned or type(None)), *map(numba_type, arguments))


@cache
def field_types(cls: type[Struct]) -> dict[str, Any]:
    hints = get_type_hints(cls, include_extras=True)
    return {name: numba_type(hints[name]) for name in cls.__annotations__}


register_model(StructType)(models.OpaqueModel)


@infer_getattr
class _Attributes(AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:
        return field_types(struct.cls).get(name)


def _field_pointer(context: Any, builder: Any, struct: StructType, value: Any, name: str) -> Any:
    offset = context.get_constant(types.int64, 8 * getattr(struct.cls, name).word)
    stored = context.get_data_type(field_types(struct.cls)[name])
    return builder.bitcast(builder.gep(value, [offset], inbounds=True), stored.as_pointer())


@lower_getattr_generic(StructType)
def _get(context: Any, builder: Any, struct: StructType, value: Any, name: str) -> Any:
    if "alwaysinline" not in builder.function.attributes:
        # Code that reads a struct is bookkeeping, whose short loops are not worth unrolling.
        builder.function.attributes.add("optsize")
        builder.function.attributes.add("noinline")
    kind = field_types(struct.cls)[name]
    loaded = builder.load(_field_pointer(context, builder, struct, value, name))
    if kind == types.boolean:
        return builder.trunc(loaded, context.get_value_type(kind))
    if not isinstance(kind, types.Number):  # only Python moves it, so loops need not read it again
        loaded.set_metadata("invariant.load", builder.module.add_metadata([]))
    return loaded


@lower_setattr_generic(StructType)
def _set(context: Any, builder: Any, called: Any, values: Any, name: str) -> None:
    struct, given = called.args
    kind = field_types(struct.cls)[name]
    pointer = _field_pointer(context, builder, struct, values[0], name)
    context.pack_value(builder, kind, context.cast(builder, values[1], given, kind), pointer)
