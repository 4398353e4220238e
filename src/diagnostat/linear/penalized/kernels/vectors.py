"""Loops over whole vectors, which vectorise."""

import math

from diagnostat.linear.penalized.kernels.extension import Indices, Matrix, Vector
from diagnostat.linear.penalized.kernels.routines import inlined, routine


@routine
def dot(a: Vector, b: Vector) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@inlined
def norm(a: Vector) -> float:
    if len(a) == 1:
        return abs(a[0])
    total = 0.0
    for i in range(len(a)):
        total += a[i] * a[i]
    return math.sqrt(total)


@routine
def add_multiple(target: Vector, factor: float, source: Vector) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@routine
def assign(target: Vector, source: Vector) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@routine
def fill(target: Vector, value: float) -> None:
    for i in range(len(target)):
        target[i] = value


@routine
def weighted_deviations(out: Vector, x: Vector, factor: float, mean: float, by: Vector) -> None:
    for i in range(len(by)):
        out[i] = (factor * x[i] - mean) * by[i]


@inlined
def _four(columns: Indices, first: int) -> tuple[int, int, int, int]:
    """The last column stands in for any beyond it."""
    last = len(columns) - 1
    b, c, d = min(first + 1, last), min(first + 2, last), min(first + 3, last)
    return columns[first], columns[b], columns[c], columns[d]


@routine
def add_columns(out: Vector, z: Matrix, top: int, columns: Indices, coef: Vector) -> None:
    """Add each of these columns, from row `top` on, times its coefficient."""
    for k in range(0, len(columns), 4):
        ja, jb, jc, jd = _four(columns, k)
        a, b, c, d = z[ja][top:], z[jb][top:], z[jc][top:], z[jd][top:]
        ca, cb, cc, cd = (
            coef[ja],
            coef[jb] * (jb != ja),
            coef[jc] * (jc != jb),
            coef[jd] * (jd != jc),
        )
        for i in range(len(out)):
            out[i] += ca * a[i] + cb * b[i] + cc * c[i] + cd * d[i]


@routine
def add_rows(out: Vector, factors: Vector, rows: Matrix, top: int) -> None:
    """Add the first rows, from entry `top` on, each times its factor."""
    last = len(factors) - 1
    for k in range(0, last, 4):
        jc, jd = min(k + 2, last), min(k + 3, last)
        a, b, c, d = rows[k][top:], rows[k + 1][top:], rows[jc][top:], rows[jd][top:]
        ca, cb = factors[k], factors[k + 1]
        cc, cd = factors[jc] * (jc == k + 2), factors[jd] * (jd == k + 3)
        for i in range(len(out)):
            out[i] += ca * a[i] + cb * b[i] + cc * c[i] + cd * d[i]
    if last % 4 == 0:
        add_multiple(out, factors[last], rows[last][top:])


@routine
def add_dot_products(residual: Vector, z: Matrix, top: int, columns: Indices, out: Vector) -> None:
    """Add each of these columns' product with the residuals, which begin at row `top`."""
    for k in range(0, len(columns), 4):
        ja, jb, jc, jd = _four(columns, k)
        a, b, c, d = z[ja][top:], z[jb][top:], z[jc][top:], z[jd][top:]
        sa, sb, sc, sd = out[ja], out[jb], out[jc], out[jd]
        for i in range(len(residual)):
            sa += a[i] * residual[i]
            sb += b[i] * residual[i]
            sc += c[i] * residual[i]
            sd += d[i] * residual[i]
        out[ja], out[jb], out[jc], out[jd] = sa, sb, sc, sd


@routine
def add_row_products(out: Vector, factor: float, rows: Matrix, vector: Vector) -> None:
    """Add a multiple of the first rows' products with a vector. Several at once load faster."""
    last = len(out) - 1
    if last == 0:
        out[0] += factor * dot(vector, rows[0])
        return
    for k in range(0, len(out), 5):
        a, b, c = rows[k], rows[min(k + 1, last)], rows[min(k + 2, last)]
        d, e = rows[min(k + 3, last)], rows[min(k + 4, last)]
        sa = sb = sc = sd = se = 0.0
        for i in range(len(vector)):
            sa += a[i] * vector[i]
            sb += b[i] * vector[i]
            sc += c[i] * vector[i]
            sd += d[i] * vector[i]
            se += e[i] * vector[i]
        sums = (sa, sb, sc, sd, se)
        for j in range(min(5, len(out) - k)):
            out[k + j] += factor * sums[j]
