"""`exp` and `log` to about 1e-15, as series: those of the C library do not vectorise."""

import math

import numpy as np

from diagnostat.linear.penalized.kernels.routines import inlined

_LOG_2 = math.log(2.0)
_EXP = tuple(1.0 / math.factorial(order) for order in range(12, -1, -1))
_ATANH = tuple(2.0 / order for order in range(19, 0, -2))
_ROOT_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))
_MANTISSA, _BIAS = 52, 1023


@inlined
def exp(x: float) -> float:
    """For `abs(x)` below 700."""
    twos = np.rint(x * (1.0 / _LOG_2))
    rest, series = x - twos * _LOG_2, 0.0
    for coefficient in _EXP:
        series = series * rest + coefficient
    return series * np.int64((np.int32(twos) + _BIAS) << _MANTISSA).view(np.float64)


@inlined
def log(x: float) -> float:
    """For a positive `x` that is not subnormal."""
    bits = np.float64(x).view(np.int64)
    twos = (bits - _ROOT_HALF) >> _MANTISSA
    rest = np.int64(bits - (twos << _MANTISSA)).view(np.float64)
    ratio, series = (rest - 1.0) / (rest + 1.0), 0.0
    for coefficient in _ATANH:
        series = series * (ratio * ratio) + coefficient
    return series * ratio + np.int32(twos) * _LOG_2
