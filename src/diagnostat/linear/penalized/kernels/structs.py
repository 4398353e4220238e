"""Named fields in one block of memory, which Python sets up and kernels take by its address."""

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
    _dimensions: ClassVar[set[str | int]]

    def __init_subclass__(cls) -> None:
        cls._sized = {name: each for name, each in vars(cls).items() if isinstance(each, _Sized)}
        cls._dimensions = {name for each in cls._sized.values() for name in each.dimensions}
        for number, (name, hint) in enumerate(cls.__annotations__.items()):
            setattr(cls, name, _Field(name, FIELD_WORDS * number, hint))

    def __init__(self, sizes: Mapping[str, int] = {}, **values: object) -> None:
        shape = (sizes[each] if isinstance(each, str) else each for each in self._dimensions)
        header, is_address, zeroed, total = self._layout(*shape)
        block = np.empty(total + _LINE, dtype=np.int64)
        address = block.ctypes.data
        self._as_parameter_ = address + -address % (8 * _LINE)  # the name that ctypes looks for
        self._block = block = block[(self._as_parameter_ - address) // 8 :]
        block[:zeroed] = 0
        block[: len(header)] = header + self._as_parameter_ * is_address
        self._words, self._reals = block.data, block.view(np.float64).data
        for name, value in values.items():
            vars(type(self))[name].__set__(self, value)

    @classmethod
    @lru_cache(maxsize=256)
    def _layout(cls, *sizes: int) -> tuple[np.ndarray, np.ndarray, int, int]:
        """The fields' words, which of them count from the block's start, and two lengths."""
        size_of = dict(zip(cls._dimensions, sizes, strict=True))
        top = zeroed = FIELD_WORDS * len(cls.__annotations__)
        header, is_address = np.zeros((2, top), dtype=np.int64)
        for name, array in cls._sized.items():
            shape, word = [size_of[each] for each in array.dimensions], vars(cls)[name].word
            top += -top % _LINE
            header[word : word + 1 + len(shape)], is_address[word] = (8 * top, *shape), 1
            top += math.prod(shape)
            zeroed = zeroed if array.is_scratch else top
        return header, is_address, zeroed, top

    def filled_from(self, smaller: Self) -> Self:
        """Begin each `sized` array with the same one of a smaller struct."""
        for name in (name for name, each in self._sized.items() if not each.is_scratch):
            source = getattr(smaller, name)
            getattr(self, name)[tuple(map(slice, source.shape))] = source
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError("A struct holds addresses, so it cannot be copied or pickled.")


class _Field:
    """A number lives in the block. What the block points to is kept in the struct's `__dict__`."""

    def __init__(self, name: str, word: int, hint: object) -> None:
        self.name, self.word, self.hint = name, word, hint
        self.array = get_args(hint)[1] if get_origin(hint) is Annotated else None

    def __get__(self, struct: Struct, cls: type) -> object:
        if self.hint in (float, int, bool):
            return (struct._reals if self.hint is float else struct._words)[self.word]
        if self.array and self.name not in vars(struct):  # `sized`, and seldom asked for
            address, *shape = struct._words[self.word : self.word + 1 + self.array.ndim]
            offset, dtype = address - struct._as_parameter_, self.array.dtype.name
            vars(struct)[self.name] = np.ndarray(shape, dtype, struct._block, offset)
        return vars(struct)[self.name]

    def __set__(self, struct: Struct, value: Any) -> None:
        if self.array:
            array = vars(struct)[self.name] = np.ascontiguousarray(value, self.array.dtype.name)
            for word, entry in enumerate((array.ctypes.data, *array.shape), self.word):
                struct._words[word] = entry
        elif self.hint is float:
            struct._reals[self.word] = value
        elif self.hint in (int, bool):
            struct._words[self.word] = int(value)
        else:
            target = vars(struct)[self.name] = compiled(value) if callable(value) else value
            struct._words[self.word] = target._as_parameter_
