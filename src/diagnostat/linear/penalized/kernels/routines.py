"""Compile each kernel on its own, when first needed, and let kernels call each other by address.

Numba would otherwise optimise a function again within every kernel that calls it, at any depth.
"""

import ctypes
import inspect
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast, get_type_hints

from llvmlite import ir
from llvmlite.binding import add_symbol
from numba import cfunc, njit, types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from diagnostat.linear.penalized.kernels.structs import signature_of
from diagnostat.runtime.jit import VECTORISE, announce_compiling, cached

Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {"fastmath": VECTORISE, "error_model": "numpy"}
_C_TYPES: dict[Any, Any] = {
    types.float64: ctypes.c_double,
    types.int64: ctypes.c_int64,
    types.void: None,
}
_lock = threading.RLock()

# For arithmetic that is too short to be worth a call, and for the body of a loop to vectorise.
_NO_WRAPPERS: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
inlined: Any = njit(forceinline=True, **_NO_WRAPPERS, **_OPTIONS)


def routine(function: Function) -> Function:
    """A kernel with the annotated types. Python can call one that takes structs and numbers."""
    return cast(Function, _Routine(function))


class _Routine:
    def __init__(self, function: Callable[..., Any]) -> None:
        *arguments, returned = get_type_hints(function, include_extras=True).values()
        self._function, self._signature = function, signature_of(returned, arguments)
        self._symbol = f"{function.__module__}.{function.__name__}"
        self._compiled: Any = None
        self.__name__ = function.__name__

        def typer(*given: Any) -> Any:
            return self._signature

        typer.pysig = inspect.signature(function)  # type: ignore[attr-defined]
        type_callable(self)(lambda context: typer)
        lower_builtin(self, types.VarArg(types.Any))(self._lower_call)

    @property
    def _as_parameter_(self) -> int:
        """The address of the machine code."""
        if self._compiled is None:
            self._compile()
        return int(self._compiled.address)

    def __call__(self, *arguments: Any) -> Any:
        if self._compiled is None:
            self._compile()
        return self._call(*arguments)

    def _compile(self) -> None:
        with _lock:
            if self._compiled is not None:
                return
            for name in self._function.__code__.co_names:
                if isinstance(callee := self._function.__globals__.get(name), _Routine):
                    callee._compile()
            compiled = cached(partial(cfunc, self._signature), self._function, **_OPTIONS)
            if not compiled.cache_hits:
                announce_compiling()
            add_symbol(self._symbol, compiled.address)
            kinds = (self._signature.return_type, *self._signature.args)
            prototype = ctypes.CFUNCTYPE(*(_C_TYPES.get(each, ctypes.c_void_p) for each in kinds))
            self._call, self._compiled = prototype(compiled.address), compiled  # frees the GIL

    def _lower_call(self, context: Any, builder: Any, signature: Any, values: Any) -> Any:
        returned, *arguments = map(context.get_value_type, (signature.return_type, *signature.args))
        prototype = ir.FunctionType(returned, arguments)
        callee = cgutils.get_or_insert_function(builder.module, prototype, self._symbol)
        return builder.call(callee, values)
