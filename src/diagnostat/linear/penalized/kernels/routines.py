"""Routines are plain functions. Numba compiles them into the few that Python starts or chooses."""

import ctypes
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar, cast, get_type_hints

from numba import cfunc, types
from numba.extending import register_jitable

from diagnostat.linear.penalized.kernels.extension import numba_type
from diagnostat.runtime.jit import VECTORISE, cached

Function = TypeVar("Function", bound=Callable[..., object])
_OPTIONS = {"fastmath": VECTORISE, "error_model": "numpy"}
_C_TYPES: dict[types.Type, Any] = {
    types.float64: ctypes.c_double,
    types.int64: ctypes.c_int64,
    types.void: None,
}


def routine(function: Function) -> Function:
    return register_jitable(**_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """For arithmetic that is too short to be worth a call, and for a loop's body to vectorise."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


@cache
def compiled(function: Function) -> Function:
    """A routine of structs and numbers, for Python to call or to store. It releases the GIL."""
    *arguments, returned = map(numba_type, get_type_hints(function).values())
    code = cached(partial(cfunc, returned(*arguments)), function, **_OPTIONS)
    kinds = (_C_TYPES.get(each, ctypes.c_void_p) for each in (returned, *arguments))
    pointer = ctypes.CFUNCTYPE(*kinds)(code.address)
    vars(pointer).update(code=code, _as_parameter_=code.address)
    return cast(Function, pointer)
