"""Named fields in one block of memory, which Python sets up and kernels take by its address."""

import ctypes
import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Any, ClassVar, NamedTuple, NoReturn, Self, cast, get_args, get_origin

import numpy as np

from diagnostat.linear.penalized.kernels.extension import FIELD_WORDS
from diagnostat.linear.penalized.kernels.routines import compiled

_LINE = 8  # words; arrays begin on a cache line


class _Sized(NamedTuple):
    dimensions: tuple[str | int, ...]
    is_scratch: bool


def sized(*dimensions: str | int, is_scratch: bool = False) -> np.ndarray:
    """An array that the struct allocates, of these sizes or their names; zeros, unless scratch."""
    return cast(np.ndarray, _Sized(dimensions, is_scratch))


class Struct:
    """Annotate each field as a number, an array, another struct or a routine (a `Callable`).

    `sizes` names the dimensions of `sized` fields. Keywords give first values; the rest are zero.
    Kernels may assign to numbers, and into arrays.
    """

    _sized: ClassVar[dict[str, _Sized]]
    _dimensions: ClassVar[tuple[str, ...]]  # those that have a name

    def __init_subclass__(cls) -> None:
        cls._sized = {name: each for name, each in vars(cls).items() if isinstance(each, _Sized)}
        every = {name for each in cls._sized.values() for name in each.dimensions}
        cls._dimensions = tuple(name for name in every if isinstance(name, str))
        for number, (name, hint) in enumerate(cls.__annotations__.items()):
            kind = _Array if get_origin(hint) is Annotated else _NUMBER_FIELDS.get(hint, _Pointer)
            setattr(cls, name, kind(name, FIELD_WORDS * number, hint))

    def __init__(self, sizes: Mapping[str, int] = {}, **values: object) -> None:
        header, addresses, zeroed, total = self._layout(*map(sizes.__getitem__, self._dimensions))
        block = np.empty(total + _LINE, dtype=np.int64)
        address = ctypes.addressof(ctypes.c_char.from_buffer(block.data))
        self._as_parameter_ = address + -address % (8 * _LINE)  # the name that ctypes looks for
        self._block = block = block[(self._as_parameter_ - address) // 8 :]
        block[:zeroed] = 0
        self._words = words = block.data
        self._reals = words.cast("B").cast("d")
        words[: len(header)] = header
        for word in addresses:
            words[word] += self._as_parameter_
        for name, value in values.items():
            setattr(self, name, value)

    @classmethod
    @lru_cache(maxsize=256)
    def _layout(cls, *sizes: int) -> tuple[memoryview, list[int], int, int]:
        """The fields' words, which of them count from the block's start, and two lengths."""
        size_of = dict(zip(cls._dimensions, sizes, strict=True))
        top = zeroed = FIELD_WORDS * len(cls.__annotations__)
        header, addresses = np.zeros(top, dtype=np.int64), []
        for name, array in cls._sized.items():
            shape = [each if isinstance(each, int) else size_of[each] for each in array.dimensions]
            addresses.append(word := vars(cls)[name].word)
            top += -top % _LINE
            header[word : word + 1 + len(shape)] = (8 * top, *shape)
            top += math.prod(shape)
            zeroed = zeroed if array.is_scratch else top
        return header.data, addresses, zeroed, top

    def filled_from(self, smaller: Self) -> Self:
        """Begin each `sized` array with the same one of a smaller struct."""
        for name in (name for name, each in self._sized.items() if not each.is_scratch):
            source = getattr(smaller, name)
            getattr(self, name)[tuple(map(slice, source.shape))] = source
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError("A struct holds addresses, so it cannot be copied or pickled.")


class _Field:
    """A number lives in the block. What the block points to is kept in the struct's `__dict__`.

    A small fit spends much of its time here, so each kind of field has a class of its own.
    """

    def __init__(self, name: str, word: int, hint: object) -> None:
        self.name, self.word = name, word


class _Real(_Field):
    def __get__(self, struct: Struct, cls: type) -> float:
        return struct._reals[self.word]

    def __set__(self, struct: Struct, value: float) -> None:
        struct._reals[self.word] = value


class _Whole(_Field):
    def __get__(self, struct: Struct, cls: type) -> int:
        return struct._words[self.word]

    def __set__(self, struct: Struct, value: int) -> None:
        struct._words[self.word] = int(value)


class _Pointer(_Field):
    """To a struct or a routine. With no `__get__`, Python reads it from the `__dict__`."""

    def __set__(self, struct: Struct, value: Any) -> None:
        target = struct.__dict__[self.name] = compiled(value) if callable(value) else value
        struct._words[self.word] = target._as_parameter_


class _Array(_Field):
    def __init__(self, name: str, word: int, hint: object) -> None:
        super().__init__(name, word, hint)
        array = get_args(hint)[1]
        self.dtype, self.end = np.dtype(array.dtype.name), word + 1 + array.ndim

    def __get__(self, struct: Struct, cls: type) -> np.ndarray:
        if (array := struct.__dict__.get(self.name)) is None:  # `sized`, and seldom asked for
            address, *shape = struct._words[self.word : self.end].tolist()
            array = np.ndarray(shape, self.dtype, struct._block, address - struct._as_parameter_)
            struct.__dict__[self.name] = array
        return array

    def __set__(self, struct: Struct, value: np.ndarray) -> None:
        array = struct.__dict__[self.name] = np.ascontiguousarray(value, self.dtype)
        for word, entry in enumerate((array.ctypes.data, *array.shape), self.word):
            struct._words[word] = entry


_NUMBER_FIELDS: dict[object, type[_Field]] = {float: _Real, int: _Whole, bool: _Whole}
