"""Named fields in one block of memory, which Python sets up and kernels take by its address.

A named tuple would be copied, field by field, into every call, which is slow to compile and to run.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Annotated, Any, ClassVar, Self, get_args, get_origin, get_type_hints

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

_FIELD = 3  # words: enough for a matrix's address, length and width
_LINE = 8  # words; arrays begin on a cache line
_NUMBERS = {float: types.float64, int: types.int64, bool: types.boolean}


@dataclass(frozen=True)
class _Sized:
    dimensions: tuple[str, ...]
    is_scratch: bool


def sized(*dimensions: str, is_scratch: bool = False) -> Any:
    """An array that the struct allocates, given keywords of these names; zeros, unless scratch."""
    return _Sized(dimensions, is_scratch)


class Struct:
    """Annotate each field as a number, an array, another struct or a routine (a `Callable`).

    Keywords give the dimensions of `sized` fields, and any field's first value; the rest are zero.
    Kernels may assign to numbers, and into arrays.
    """

    _sized: ClassVar[dict[str, _Sized]]
    _dimensions: ClassVar[list[str]]
    _fields: ClassVar[dict[str, "_Field"]]

    def __init_subclass__(cls) -> None:
        cls._sized = {name: each for name, each in vars(cls).items() if isinstance(each, _Sized)}
        cls._dimensions = sorted({name for each in cls._sized.values() for name in each.dimensions})
        cls._fields = {}
        for number, (name, annotation) in enumerate(cls.__annotations__.items()):
            is_array = get_origin(annotation) is Annotated
            kind = _Array if is_array else _Number if annotation in _NUMBERS else _Pointer
            cls._fields[name] = kind(name, _FIELD * number, annotation)
            setattr(cls, name, cls._fields[name])

    def __init__(self, **values: Any) -> None:
        cls: Any = type(self)
        header, is_address, zeroed, total = _layout(cls, *map(values.get, self._dimensions))
        block = np.empty(total + _LINE, dtype=np.int64)
        address = block.ctypes.data
        self._as_parameter_ = address + -address % (8 * _LINE)  # the name that ctypes looks for
        self._block = block = block[(self._as_parameter_ - address) // 8 :]
        block[:zeroed] = 0
        block[: len(header)] = header + self._as_parameter_ * is_address
        self._words, self._reals = block.data, block.view(np.float64).data
        for name in values.keys() - self._dimensions:
            self._fields[name].__set__(self, values[name])

    def filled_from(self, smaller: Self) -> Self:
        """Begin each `sized` array with the same one of a smaller struct."""
        for name in (name for name, each in self._sized.items() if not each.is_scratch):
            source = getattr(smaller, name)
            getattr(self, name)[tuple(map(slice, source.shape))] = source
        return self

    def __reduce__(self) -> Any:
        raise TypeError("A struct holds addresses, so it cannot be copied or pickled.")


@lru_cache(maxsize=256)
def _layout(cls: Any, *sizes: int) -> tuple[np.ndarray, np.ndarray, int, int]:
    """The fields' words, which of them count from the block's start, and two lengths in words."""
    size_of = dict(zip(cls._dimensions, sizes, strict=True))
    top = zeroed = _FIELD * len(cls._fields)
    header, is_address = np.zeros((2, top), dtype=np.int64)
    for name, array in cls._sized.items():
        shape, word = [size_of[each] for each in array.dimensions], cls._fields[name].word
        top += -top % _LINE
        header[word : word + 1 + len(shape)], is_address[word] = (8 * top, *shape), 1
        top += math.prod(shape)
        zeroed = zeroed if array.is_scratch else top
    return header, is_address, zeroed, top


@dataclass(frozen=True)
class _Field:
    """What a field points to is kept alive in the struct's `__dict__`, where Python finds it."""

    name: str
    word: int
    annotation: Any

    def __set__(self, struct: Struct, value: Any) -> None:
        raise NotImplementedError


class _Number(_Field):
    def __get__(self, struct: Struct, cls: type) -> Any:
        return (struct._reals if self.annotation is float else struct._words)[self.word]

    def __set__(self, struct: Struct, value: Any) -> None:
        if self.annotation is float:
            struct._reals[self.word] = value
        else:
            struct._words[self.word] = int(value)


class _Pointer(_Field):
    def __set__(self, struct: Struct, value: Any) -> None:
        struct._words[self.word], vars(struct)[self.name] = value._as_parameter_, value


class _Array(_Field):
    @cached_property
    def _kind(self) -> tuple[np.dtype, int]:
        array = get_args(self.annotation)[1]
        return np.dtype(array.dtype.name), array.ndim

    def __get__(self, struct: Struct, cls: type) -> np.ndarray:
        if self.name not in vars(struct):
            dtype, ndim = self._kind
            address, *shape = struct._words[self.word : self.word + 1 + ndim]
            offset = address - struct._as_parameter_
            vars(struct)[self.name] = np.ndarray(shape, dtype, struct._block, offset)
        return vars(struct)[self.name]

    def __set__(self, struct: Struct, value: Any) -> None:
        array = vars(struct)[self.name] = np.ascontiguousarray(value, self._kind[0])
        words, word = struct._words, self.word
        words[word], words[word + 1], words[word + 2] = (
            array.ctypes.data,
            len(array),
            array.shape[-1],
        )


class StructType(types.Type):
    def __init__(self, cls: Any) -> None:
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
    if annotation in (None, type(None)):
        return types.void
    return _NUMBERS.get(annotation) or StructType(annotation)


def signature_of(returned: Any, arguments: Any) -> Any:
    return signature(numba_type(returned), *map(numba_type, arguments))


@cache
def field_types(cls: Any) -> dict[str, Any]:
    hints = get_type_hints(cls, include_extras=True)
    return {name: numba_type(hints[name]) for name in cls.__annotations__}


register_model(StructType)(models.OpaqueModel)


@infer_getattr
class _Attributes(AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:  # type: ignore[override]
        return field_types(struct.cls).get(name)


def _field_pointer(context: Any, builder: Any, struct: StructType, value: Any, name: str) -> Any:
    offset = context.get_constant(types.int64, 8 * struct.cls._fields[name].word)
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
