"""The terms of the full model, and the shapes that its prior is stated in.

A number's terms are the straight segments between its knots. A *shape* is a combination of one
variable's terms, such as its trend or a bend, whose size has a prior of its own.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from diagnostat.equation.contrasts import MOST_CODES
from diagnostat.equation.knots import knots
from diagnostat.tables.design.extremes import tamed
from diagnostat.tables.design.terms import Design, Term

INDICATOR_SIZE = 2.0  # not divided by the standard deviation, so that rare levels shrink more
_ROWS_PER_CODE = 5
_WIDEST = 8.0  # a shape's range, which likewise limits one that few patients have


class ShapeKind(IntEnum):
    MAIN = 0  # a number's trend, a level, or being blank
    BEND = 1  # the part of a number below or above a knot
    CODE = 2  # one value of a column of few whole numbers
    PAIR = 3  # the product of two variables


@dataclass(frozen=True)
class Basis:
    design: Design  # its terms are in the order of their variables, and then any products
    matrix: np.ndarray  # (n_rows, n_terms), less `means`
    means: np.ndarray
    shapes: sparse.csc_array  # (n_terms, n_shapes)
    kinds: np.ndarray  # (n_shapes,)
    owners: np.ndarray  # (n_shapes,), each one's variable

    @property
    def n_additive(self) -> int:
        """The number of terms before the products."""
        return len(self.means) - len(self.design.products)


def fit_basis(
    design: Design,
    values: np.ndarray,
    patients: np.ndarray | None = None,
    to_the_ends: bool = False,
) -> Basis:
    """Only the design's variables and its handling of blanks are used."""
    numbers = np.flatnonzero([not variable.levels for variable in design.variables])
    cells = values[:, numbers]
    usual = tamed(cells, patients)
    ordered = np.sort((cells if to_the_ends else usual).T, axis=1)
    points, are_codes = _knots_or_codes(ordered, to_the_ends)
    n_knots = np.count_nonzero(~np.isnan(points), axis=1)
    n_blanks, telling = np.isnan(values).sum(axis=0), set(design.blank_terms)
    bounds = _opened(points, n_knots, cells, usual) if to_the_ends else points
    corners = dict(zip(numbers.tolist(), zip(bounds.tolist(), n_knots, strict=True), strict=True))

    terms: list[Term] = []
    firsts = np.zeros(len(design.variables), dtype=np.intp)
    blocks: list[_Block] = []
    for j, variable in enumerate(design.variables):
        firsts[j] = len(terms)
        if variable.levels:
            present = np.unique(values[~np.isnan(values[:, j]), j]).astype(int).tolist()
            terms += [Term(j, level) for level in present[1:]]
            if len(present) > 1:
                blocks.append(_indicators(j, firsts[j], len(present)))
        else:
            at, count = corners[j]
            terms += [Term(j, None, at[k], at[k + 1]) for k in range(count - 1)]
        if j in telling and 0 < n_blanks[j] < len(values):
            blocks.append(_indicators(j, len(terms), 2))
            terms.append(Term(j, blank=True))

    design = design.with_terms(terms)
    matrix = design.matrix(values)
    means = matrix.mean(axis=0)
    matrix -= means
    for count, as_codes in sorted(set(zip(n_knots.tolist(), are_codes.tolist(), strict=True))):
        if count > 1:
            alike = (n_knots == count) & (are_codes == as_codes)
            at, owners = points[alike, :count], numbers[alike]
            blocks += _curves(matrix, owners, firsts[owners], at, ordered[alike], as_codes)
    return Basis(design, matrix, means, *_assemble(blocks, len(terms)))


def _knots_or_codes(ordered: np.ndarray, to_the_ends: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each variable's knots, and whether it is of few whole numbers, which are then its knots."""
    found = knots(ordered, _inner_shares(*ordered.shape), rounded=True, to_the_ends=to_the_ends)
    is_new = np.diff(ordered, axis=1, prepend=-np.inf) > 0
    n_values, counts = is_new.sum(axis=1), np.count_nonzero(~np.isnan(ordered), axis=1)
    are_codes = (n_values <= MOST_CODES) & (counts >= _ROWS_PER_CODE * n_values)
    are_codes[are_codes] = ~np.any(ordered[are_codes] % 1 > 0, axis=1)
    found = np.pad(found, [(0, 0), (0, MOST_CODES - found.shape[1])], constant_values=np.nan)
    found[are_codes] = np.nan
    rows, places = np.nonzero(is_new & are_codes[:, None])
    found[rows, np.arange(len(rows)) - np.searchsorted(rows, rows)] = ordered[rows, places]
    return found, are_codes


def _inner_shares(n_variables: int, n_rows: int) -> tuple[float, ...]:
    """The outer ones lie near where a measurement's normal range ends."""
    if n_variables > 400:
        return (0.5,) if n_rows <= 800 else ()  # the time grows as the cube of rows or of terms
    return (0.1, 0.3, 0.5, 0.7, 0.9) if n_rows >= 1500 and n_variables <= 50 else (0.15, 0.5, 0.85)


def _opened(
    points: np.ndarray, n_knots: np.ndarray, cells: np.ndarray, usual: np.ndarray
) -> np.ndarray:
    """A line that reaches a patient who lies apart has no end, since that would show the value."""
    bounds, last = points.copy(), (np.arange(len(points)), np.maximum(n_knots - 1, 0))
    least, most = np.fmin.reduce(cells), np.fmax.reduce(cells)
    bounds[(least < np.fmin.reduce(usual)) & (points[:, 0] <= least), 0] = -np.inf
    is_open = (most > np.fmax.reduce(usual)) & (points[last] >= most)
    bounds[last] = np.where(is_open, np.inf, bounds[last])
    return bounds


@dataclass(frozen=True)
class _Block:
    """Shapes of one kind, for several variables that have equally many terms."""

    kind: ShapeKind
    owners: np.ndarray  # (n_variables,)
    firsts: np.ndarray  # the position of each one's first term
    coefs: np.ndarray  # (n_variables, n_shapes, n_terms)


def _indicators(owner: int, first: int, n_levels: int) -> _Block:
    """Of three or more levels, the reference has a shape too, so that no level is special."""
    coefs = np.eye(n_levels - 1)
    if n_levels > 2:
        coefs = np.vstack([-np.ones(n_levels - 1), coefs]) / np.sqrt(2)
    return _Block(
        ShapeKind.MAIN, np.array([owner]), np.array([first]), INDICATOR_SIZE * coefs[None]
    )


def _curves(
    matrix: np.ndarray,
    owners: np.ndarray,
    firsts: np.ndarray,
    at: np.ndarray,
    ordered: np.ndarray,
    as_codes: bool,
) -> Iterator[_Block]:
    """The trend is midway between the number and its normal score, which tames a skewed one."""
    widths, count = np.diff(at)[:, None, :], at.shape[1]
    if as_codes and count == 2:
        yield _Block(ShapeKind.MAIN, owners, firsts, INDICATOR_SIZE / widths)
        return
    segments = matrix.T[firsts[:, None] + np.arange(count - 1)]
    covariance = segments @ segments.transpose(0, 2, 1) / len(matrix)

    def standardised(slopes: np.ndarray) -> np.ndarray:
        deviation = np.sqrt(np.abs(np.sum(slopes @ covariance * slopes, axis=2, keepdims=True)))
        return slopes / np.maximum(deviation, np.sum(slopes * widths, 2, keepdims=True) / _WIDEST)

    below = np.array([(ordered < a).sum(1) + (ordered <= a).sum(1) for a in at.T[:, :, None]]).T
    ranks = (below + 1) / (2 * (~np.isnan(ordered)).sum(axis=1, keepdims=True) + 2)
    normal = standardised((np.diff(ndtri(ranks))[:, None, :] + 1e-9) / widths)
    line = standardised(np.ones_like(widths))
    trend = standardised(normal + line)
    yield _Block(ShapeKind.MAIN, owners, firsts, trend)
    if count > 2:
        lower = np.tri(count - 2, count - 1)
        # Knots share the bends' prior, so that more of them do not make a curve wilder.
        share = min(3 / len(lower), 1)
        bends = standardised(line * np.vstack([lower, 1 - lower])) * np.sqrt(share)
        yield _Block(ShapeKind.BEND, owners, firsts, bends)
        if as_codes:
            yield _Block(
                ShapeKind.CODE, owners, firsts, INDICATOR_SIZE * np.diff(np.eye(count)) / widths
            )


def _assemble(
    blocks: list[_Block], n_terms: int
) -> tuple[sparse.csc_array, np.ndarray, np.ndarray]:
    data, rows, lengths, kinds, owners = ([np.zeros(0, dtype=np.intp)] for _ in range(5))
    for block in blocks:
        n_variables, n_shapes, width = block.coefs.shape
        data.append(block.coefs.ravel())
        rows.append((np.repeat(block.firsts, n_shapes)[:, None] + np.arange(width)).ravel())
        lengths.append(np.full(n_variables * n_shapes, width))
        kinds.append(np.full(n_variables * n_shapes, block.kind))
        owners.append(np.repeat(block.owners, n_shapes))
    starts = np.append(0, np.concatenate(lengths).cumsum())
    parts = (np.concatenate(data, dtype=float), np.concatenate(rows), starts)
    shapes = sparse.csc_array(parts, shape=(n_terms, len(starts) - 1))
    return shapes, np.concatenate(kinds), np.concatenate(owners)
