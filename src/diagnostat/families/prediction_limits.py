"""The limits of a patient's prediction interval, from out-of-fold errors.

They are a model's cutoffs, in the outcome's own units. `lower` and `upper` are added to every
prediction. A skewed outcome has instead broken lines through points `at:K`, `lower:K`, `upper:K`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from diagnostat.families.log_scale import from_scale, to_scale
from diagnostat.families.outcome import LogScale

INTERVAL_LEVEL = 0.9
_TAIL = (1 - INTERVAL_LEVEL) / 2
ROWS_PER_KNOT, MOST_KNOTS = 80, 6
_NEAREST = 3  # of two knots, in standard errors of the mean error
_SWEEPS = 4
_DOUBT = 0.5  # of the departure that chance would give, the share that is discounted
_FEW_TIED = 4  # a value that no more rows share is too nearly one patient's own to be a limit
_PARTS = ("at", "lower", "upper")


def even_limits(errors: np.ndarray) -> dict[str, float]:
    """What to add to every prediction for each end of its interval: a cross-conformal one."""
    place = (len(errors) + 1) * _TAIL - 1
    ends = np.interp([place, len(errors) - 1 - place], np.arange(len(errors)), np.sort(errors))
    return {"lower": float(ends[0]), "upper": float(ends[1])}


def varying_limits(scale: LogScale | None, y: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    """Lines that leave 5% below and 5% above, near every knot. `y` and `scores` are on `scale`.

    Where more than 5% have the least value, such as 0, the lower line holds it, and the upper one
    may miss the more.
    """
    lines = _Lines(scale, y, to_scale(scale, from_scale(scale, scores)))
    is_least = y == y.min()
    is_held = (lines.shares(is_least) > _TAIL) & (is_least.sum() > _FEW_TIED)
    if is_held.any():
        lower = lines.free(_TAIL, is_held)
        missed = lines.shares(y < lines.along(lower) - 1e-9)
        upper = lines.free(INTERVAL_LEVEL + np.minimum(missed, _TAIL))
    else:
        lower, upper = lines.shrunken(_TAIL), lines.shrunken(1 - _TAIL)
    points = np.array([lines.points(each) for each in (lines.knots, lower, upper)])
    if is_held[-1]:
        points[1, -1] = points[1, -2]
    return {
        f"{part}:{k}": float(value)
        for k, point in enumerate(points.T, 1)
        for part, value in zip(_PARTS, point, strict=True)
    }


def limit_points(cutoffs: Mapping[str, float]) -> np.ndarray:
    """(3, n_points): the predictions, and their lower and upper limits. Even ones have none."""
    count = sum(key.startswith("at:") for key in cutoffs)
    return np.array([[cutoffs[f"{part}:{k + 1}"] for k in range(count)] for part in _PARTS])


def limits(predicted: np.ndarray, cutoffs: Mapping[str, float]) -> dict[str, np.ndarray]:
    """`lower` and `upper`, for predictions in the outcome's own units."""
    if "lower" in cutoffs:
        return {end: predicted + cutoffs[end] for end in ("lower", "upper")}
    at, *ends = limit_points(cutoffs)
    lower, upper = (np.maximum(_through(at, each, predicted), 0.0) for each in ends)
    return {"lower": np.minimum(lower, upper), "upper": upper}


def _through(at: np.ndarray, heights: np.ndarray, x: np.ndarray) -> np.ndarray:
    """A broken line, whose first and last parts go on for ever."""
    left = np.clip(np.searchsorted(at, x) - 1, 0, len(at) - 2)
    return heights[left] + (x - at[left]) * (np.diff(heights) / np.diff(at))[left]


@dataclass(frozen=True)
class _Lines:
    """Quantile regression of `y` on a broken line. A line is its heights at `knots`, on `scale`."""

    scale: LogScale | None
    y: np.ndarray
    scores: np.ndarray

    @cached_property
    def _spread(self) -> float:
        return float(np.std(self.y - self.scores) + 1e-6 * np.abs(self.y).max()) or 1.0

    @cached_property
    def knots(self) -> np.ndarray:
        """Kept apart, since scores that differ only by the folds' jitter depend on the outcome."""
        count = min(len(self.y) // ROWS_PER_KNOT + 1, MOST_KNOTS)
        edge = 0.05 if count > 1 else 0.5
        wanted = np.quantile(self.scores, np.linspace(edge, 1 - edge, count), method="nearest")
        found = [wanted[0]]
        for each in wanted[1:]:
            found += [each] * bool(each - found[-1] > _NEAREST * self._spread / len(self.y) ** 0.5)
        return np.array(found)

    @cached_property
    def _weights(self) -> np.ndarray:
        """(n_knots, n_rows): a row's weight is shared between the knots on either side of it."""
        return np.array([np.interp(self.scores, self.knots, e) for e in np.eye(len(self.knots))])

    def shares(self, marked: np.ndarray) -> np.ndarray:
        return self._weights @ marked / self._weights.sum(axis=1)

    def points(self, heights: np.ndarray) -> np.ndarray:
        """In the outcome's units. One more at each end keeps that end's margin from there on."""
        padded = np.array([heights[0] - self._spread, *heights, heights[-1] + self._spread])
        if self.scale is None:
            return padded
        # Rounding undoes the logarithm's own error, so that a limit of 1 day holds 1 day.
        whole = [float(f"{each:.12g}") for each in np.exp(np.minimum(padded, 200.0))]
        return np.array([float(f"{each - self.scale.shift:.12g}") for each in whole])

    def along(self, heights: np.ndarray) -> np.ndarray:
        """The line at each row's score."""
        predicted = from_scale(self.scale, self.scores)
        found = _through(self.points(self.knots), self.points(heights), predicted)
        return found if self.scale is None else np.log(np.maximum(found + self.scale.shift, 1e-300))

    def shrunken(self, level: float) -> np.ndarray:
        """Between the plain line and the free one, as far as the plain one misses its level."""
        plain = self._plain(level)
        misses = self.shares(self.y < self.along(plain)) - level
        trust = _trust(self._counts @ misses**2 / (level * (1 - level)), len(misses) - 1)
        return plain + trust * (self.free(level) - plain) if trust else plain

    @cached_property
    def _counts(self) -> np.ndarray:
        """How many rows of equal weight each knot's are worth."""
        return self._weights.sum(axis=1) ** 2 / np.sum(self._weights**2, axis=1)

    def _plain(self, level: float) -> np.ndarray:
        """All the errors have one shape, whose size may rise or fall with the score."""
        errors, growth = self.y - self.scores, 0.0
        places, sizes = np.clip(self.scores, *self.knots[[0, -1]]), np.abs(errors)
        if len(self.knots) > 1 and np.ptp(sizes):
            correlation = np.corrcoef(places, sizes)[0, 1]
            growth = correlation * sizes.std() / sizes.mean() / places.std()
            growth *= _trust(len(errors) * correlation**2, 1)
        at_rows, at_knots = (np.exp(growth * (x - places.mean())) for x in (places, self.knots))
        return self.knots + at_knots * np.quantile(errors / at_rows, level, method="weibull")

    def free(self, level: float | np.ndarray, is_held: np.ndarray | bool = False) -> np.ndarray:
        """Each knot's height is moved in turn, until its level of the rows near it lie below."""
        levels, held, _ = np.broadcast_arrays(level, is_held, self.knots)
        heights = np.where(held, self.y.min(), self._plain(float(levels.mean())))
        for k in np.tile(np.flatnonzero(~held), _SWEEPS):
            gaps, weight = self.y - self.along(heights), self._weights[k]
            order = np.flatnonzero(weight)[np.argsort(gaps[weight > 0])]
            new = weight.sum() / self._counts[k]  # a new patient's weight, as in `even_limits`
            below = (np.cumsum(weight[order]) + (new - weight[order]) / 2) / (weight.sum() + new)
            heights[k] += np.interp(levels[k], below, gaps[order])
        return heights


def _trust(chi_squared: float, freedom: int) -> float:
    """The share of a departure to keep, as in James and Stein's shrinkage."""
    doubt = _DOUBT * freedom
    return 1 - doubt / chi_squared if chi_squared > doubt > 0 else 0.0
