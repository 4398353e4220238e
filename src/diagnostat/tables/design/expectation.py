"""What a blank is expected to be, given the patient's other values.

The values are taken to be jointly normal, with the correlations of a factor model. Any of its rows
make the model of those columns alone, so each equation can fill blanks from its own variables.
Few factors, shrunken and rounded, also give no patient's values back, as a covariance could.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from diagnostat.tables.typing.variables import Variable

NUMBER = -1  # in place of a level
REACH = 3.0  # standard deviations; a value beyond them says no more about the others
_MOST_FACTORS, _ROWS_PER_FACTOR = 10, 15
_MOST_ROWS = 4_000  # more would not change a loading's second decimal by much
_FEWEST = 5  # patients on each side of a column's median, for it to be correlated with others
_PRIOR_ROWS = 10.0  # imaginary patients in whom nothing is correlated
_LEAST_NOISE, _TAIL = 0.05, 0.01
_MOST_ROUNDS, _SETTLED = 40, 0.15  # a step, in standard errors of a mean


@dataclass(frozen=True)
class Expectation:
    """It has a column for each number, and for each level but the reference.

    `(column - centre) / scale` is its `loadings` times standard normal factors, plus noise.
    """

    owners: np.ndarray  # (n_columns,), each one's variable
    levels: np.ndarray  # (n_columns,), or NUMBER
    centres: np.ndarray
    scales: np.ndarray
    noise: np.ndarray  # variances
    loadings: np.ndarray  # (n_columns, n_factors)

    def among(self, variables: Collection[int] | np.ndarray) -> "Expectation":
        kept = np.isin(self.owners, list(variables))
        return Expectation(*(getattr(self, each.name)[kept] for each in fields(self)))

    def columns(self, values: np.ndarray) -> np.ndarray:
        """(n_rows, n_columns), with each blank as its expected number, or its level's chance."""
        cells = _as_columns(values, self.owners, self.levels)
        standard, seen = self._standard(cells), ~np.isnan(cells)
        factors = _factors(standard, *_patterns(seen), self.loadings, self.noise)[0]
        expected = self.centres + self.scales * (factors @ self.loadings.T)
        if (are_levels := self.levels != NUMBER).any():
            chances = expected[:, are_levels].clip(0, 1)
            _, starts, places = np.unique(self.owners[are_levels], True, True)
            totals = np.add.reduceat(chances, starts, axis=1)[:, places]
            expected[:, are_levels] = chances / np.maximum(totals, 1)
        return np.where(seen, cells, expected)

    def _standard(self, cells: np.ndarray) -> np.ndarray:
        """With 0 for a blank."""
        reach = np.where(self.levels == NUMBER, REACH, np.inf)
        return np.nan_to_num(((cells - self.centres) / self.scales).clip(-reach, reach))


def fit_expectation(
    values: np.ndarray, variables: Sequence[Variable], leave_out: Collection[int] = ()
) -> Expectation:
    """By expectation-maximisation, without the outcome."""
    pairs = [
        (j, level)
        for j, variable in enumerate(variables)
        if j not in leave_out
        for level in (range(1, len(variable.levels)) if variable.levels else [NUMBER])
    ]
    owners, levels = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
    cells = _as_columns(values[:: -(-len(values) // _MOST_ROWS)], owners, levels)
    centres, scales, varies = _moments(cells, levels == NUMBER)
    width = min(_MOST_FACTORS, int(varies.sum()) - 1, 1 + len(cells) // _ROWS_PER_FACTOR)
    noise, loadings = np.ones(len(owners)), np.zeros((len(owners), max(width, 0)))
    found = Expectation(owners, levels, centres, scales, noise, loadings)
    if width > 0:
        standard, seen = found._standard(cells)[:, varies], ~np.isnan(cells[:, varies])
        shifts, loadings[varies], noise[varies] = _factor_model(standard, seen, width)
        centres[varies] += shifts * scales[varies]
    unit = 10 ** (np.floor(np.log10(scales)) - 2)
    centres, scales = (np.round(each / unit) * unit for each in (centres, scales))
    return replace(
        found, centres=centres, scales=scales, noise=noise.round(2), loadings=loadings.round(2)
    )


def _as_columns(values: np.ndarray, owners: np.ndarray, levels: np.ndarray) -> np.ndarray:
    cells = values[:, owners]
    return np.where((levels == NUMBER) | np.isnan(cells), cells, cells == levels)


def _moments(cells: np.ndarray, are_numbers: np.ndarray) -> tuple[np.ndarray, ...]:
    """Means and standard deviations that no wild value moves, and which columns vary enough."""
    ordered, seen = np.sort(cells, axis=0), ~np.isnan(cells)
    last = np.maximum(seen.sum(axis=0) - 1, 0)
    tail = np.minimum(np.ceil(_TAIL * last), last // 2).astype(np.intp) * are_numbers
    low, middle, high = np.take_along_axis(ordered, np.array([tail, last // 2, last - tail]), 0)
    tamed = np.nan_to_num(cells.clip(low, high))
    centres = tamed.sum(axis=0) / (last + 1)
    scales = np.sqrt(np.sum(seen * (tamed - centres) ** 2, axis=0) / (last + 1))
    varies = (np.sum(seen & (cells != middle), axis=0) >= _FEWEST) & (high > low)
    return centres, np.where(high > low, scales, np.abs(centres) + (centres == 0)), varies


def _patterns(seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows, as numbers, and which of them each row is."""
    packed = np.ascontiguousarray(np.packbits(seen, axis=1))
    _, first, which = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), True, True)
    return seen[first].astype(float), which


def _factors(
    standard: np.ndarray,
    patterns: np.ndarray,
    which: np.ndarray,
    loadings: np.ndarray,
    noise: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's expected factors, and their covariance for each pattern of known cells."""
    weighted, width = loadings / noise[:, None], loadings.shape[1]
    precisions = (patterns @ _outer(weighted, loadings)).reshape(len(patterns), width, width)
    covariances = np.linalg.inv(precisions + np.eye(width))
    pulls, commonest = standard @ weighted, np.bincount(which, minlength=1).argmax()
    factors, others = pulls @ covariances[commonest], np.flatnonzero(which != commonest)
    factors[others] = np.einsum("ijk,ik->ij", covariances[which[others]], pulls[others])
    return factors, covariances


def _outer(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first[:, :, None] * second[:, None, :]).reshape(len(first), -1)


def _factor_model(standard: np.ndarray, seen: np.ndarray, width: int) -> tuple[np.ndarray, ...]:
    """Each column's mean, loadings and noise. Only the cells that were seen count."""
    (patterns, which), known, counts = _patterns(seen), seen.astype(float), seen.sum(axis=0)
    sizes, squares = np.bincount(which), np.sum(standard**2, axis=0)
    # Most columns have few blanks or none, so their sums are the whole table's less a little.
    gaps = [(j, np.flatnonzero(~seen[:, j])) for j in np.flatnonzero(counts < len(seen))]
    loadings = _principal_axes(standard / np.sqrt(counts), width)
    means, noise = np.zeros(len(counts)), np.maximum(1 - np.sum(loadings**2, axis=1), 0.2)
    prior = np.diag([1e-9, *[_PRIOR_ROWS] * width])
    for _ in range(_MOST_ROUNDS):
        factors, doubts = _factors(standard - known * means, patterns, which, loadings, noise)
        factors = np.column_stack([np.ones(len(factors)), factors])
        whole = factors.T @ factors
        grams = np.tile(whole + prior, (len(counts), 1, 1))
        for j, rows in gaps:
            unseen = factors.take(rows, axis=0)
            grams[j] -= unseen.T @ unseen
        grams[:, 1:, 1:] += np.tensordot(patterns.T * sizes, doubts, 1)
        products = standard.T @ factors
        coef = np.linalg.solve(grams, products[:, :, None])[:, :, 0]
        left = squares - np.sum(coef * products, axis=1)
        # Giving the factors their own mean and spread back speeds this up (parameter expansion).
        centre, before = whole[0] / len(seen), (means, loadings)
        spread = (whole[1:, 1:] + np.tensordot(sizes, doubts, 1)) / len(seen)
        spread -= np.outer(centre[1:], centre[1:])
        means, loadings = coef @ centre, coef[:, 1:] @ np.linalg.cholesky(spread)
        noise = np.maximum((left + _PRIOR_ROWS) / (counts + _PRIOR_ROWS), _LEAST_NOISE)
        step = max(np.abs(means - before[0]).max(), np.abs(loadings - before[1]).max())
        if step * len(standard) ** 0.5 < _SETTLED:
            break
    return means, loadings, noise


def _principal_axes(columns: np.ndarray, width: int) -> np.ndarray:
    """Starting loadings, from columns of unit length: each axis less the mean of those left out."""
    is_wide = columns.shape[1] > len(columns)
    variances, axes = np.linalg.eigh(columns @ columns.T if is_wide else columns.T @ columns)
    variances, axes = variances[-width:].clip(1e-12), axes[:, -width:]
    axes = columns.T @ axes / np.sqrt(variances) if is_wide else axes
    rest = (np.sum(columns**2) - variances.sum()) / (columns.shape[1] - width)
    return axes * np.sqrt(np.maximum(variances - rest, 0.0))
