"""Short vector loops. Each runs over a whole slice, so that it vectorises."""

import numpy as np

from diagnostat.linear.penalized.kernels.state import subroutine


@subroutine
def dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@subroutine
def norm(a: np.ndarray) -> float:
    return abs(a[0]) if len(a) == 1 else np.sqrt(dot(a, a))


@subroutine
def add_multiple(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@subroutine
def assign(target: np.ndarray, source: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@subroutine
def fill(target: np.ndarray, value: float) -> None:
    for i in range(len(target)):
        target[i] = value
