"""`exp` and `log` to about 1e-14, as polynomials: those of the C library do not vectorise."""

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from diagnostat.linear.penalized.kernels.routines import inlined

_LOG_2 = math.log(2.0)
_ROOT_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))
_MANTISSA, _BIAS = 52, 1023


def _fitted(function: Callable[[np.ndarray], np.ndarray], *ends: float) -> tuple[float, ...]:
    series = Chebyshev.interpolate(function, 9, ends).convert(kind=Polynomial)
    return tuple(map(float, series.coef))


_EXP = _fitted(np.exp, -_LOG_2 / 2, _LOG_2 / 2)
_ATANH = _fitted(lambda square: 2 * np.arctanh(square**0.5) / square**0.5, 0, 1 / 9)


@inlined
def _polynomial(c: tuple[float, ...], x: float) -> float:
    """By Estrin's scheme, whose products do not wait for each other as Horner's do."""
    square = x * x
    fourth = square * square
    low = c[0] + c[1] * x + (c[2] + c[3] * x) * square
    return (
        low + (c[4] + c[5] * x + (c[6] + c[7] * x) * square + (c[8] + c[9] * x) * fourth) * fourth
    )


@inlined
def exp(x: float) -> float:
    """For `abs(x)` below 700."""
    twos = np.rint(x * (1.0 / _LOG_2))
    power = np.int64((np.int32(twos) + _BIAS) << _MANTISSA).view(np.float64)
    return _polynomial(_EXP, x - twos * _LOG_2) * power


@inlined
def log_from_ratio(ratio: float) -> float:
    """`log(x)` from `(x - 1) / (x + 1)`, for `x` between 1/2 and 2."""
    return _polynomial(_ATANH, ratio * ratio) * ratio


@inlined
def log(x: float) -> float:
    """For a positive `x` that is not subnormal."""
    bits = np.float64(x).view(np.int64)
    twos = (bits - _ROOT_HALF) >> _MANTISSA
    rest = np.int64(bits - (twos << _MANTISSA)).view(np.float64)
    return log_from_ratio((rest - 1.0) / (rest + 1.0)) + np.int32(twos) * _LOG_2
