"""The random draws of chained equations. Each allows for the uncertainty of its own model."""

import numpy as np
from scipy.linalg import lapack

from diagnostat.families.binomial import LOGISTIC
from diagnostat.families.family import Likelihood
from diagnostat.newton import Optimum, minimise

_DONORS = 6
_ENOUGH_ROWS, _ROWS_PER_CASE = 1000, 5


def draw_linear(
    gram: np.ndarray, others: np.ndarray, targets: np.ndarray, n_rows: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """The least-squares coefficients, and a draw from their posterior; a column for each target.

    Both are 0 outside `others`. A slight ridge copes with aliased columns.
    """
    block, cross, unused = gram.T.copy(order="F"), gram[targets] * others, np.flatnonzero(~others)
    block[unused], block[:, unused] = 0.0, 0.0
    block[np.diag_indices(len(block))] += 1e-3
    factor = lapack.dpotrf(block, lower=True, clean=False, overwrite_a=True)[0]
    explained = lapack.dtrtrs(factor, cross.T, lower=True)[0]
    residuals = np.maximum(gram[targets, targets] - np.square(explained).sum(axis=0), 0.0)
    spreads = np.sqrt(residuals / rng.chisquare(max(n_rows - others.sum(), 1)))
    noise = spreads * rng.standard_normal(explained.shape) * others[:, None]
    both = lapack.dtrtrs(factor, np.hstack([explained, explained + noise]), lower=True, trans=1)[0]
    return [both[:, : len(targets)], both[:, len(targets) :]]


def draw_by_shares(shares: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """(count, n_rows) levels, from a straight line's chance of each level but the first."""
    chances = np.empty((1 + shares.shape[1], len(shares)))
    chances[1:] = shares.T
    chances[0] = 1 - chances[1:].sum(axis=0)
    chances = np.tri(len(chances)) @ np.maximum(chances, 0.0)  # their running totals
    places = rng.random((count, 1, len(shares))) * chances[-1]
    return (places > chances).sum(axis=1).astype(float)


def match(
    donors: np.ndarray, wanted: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """(count, n_wanted) positions of donors with nearly the wanted means; any of those tied."""
    order = np.argsort(donors)
    ranked = donors[order]
    rising = np.argsort(wanted)  # which makes the searches several times as quick
    wanted = ranked[np.searchsorted((ranked[1:] + ranked[:-1]) / 2, wanted[rising])]  # the nearest
    left, right = np.searchsorted(ranked, wanted - 1e-9), np.searchsorted(ranked, wanted + 1e-9)
    # Several proposals need more donors than one, or the choice among them would be no choice.
    pool = max(min(_DONORS * count, len(ranked) // 10), min(_DONORS, len(ranked)))
    widths = np.maximum(right - left, pool)
    starts = np.clip((left + right - widths) // 2, 0, len(ranked) - widths)
    starts[rising], widths[rising] = starts.copy(), widths.copy()
    return order[starts + (rng.random((count, len(wanted))) * widths).astype(np.intp)]


def draw_levels(
    known: np.ndarray, levels: np.ndarray, wanted: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """(count, n_wanted) levels from a multinomial logit, each fitted against the commonest.

    Random weights shared by the fits (the Bayesian bootstrap) draw the model's parameters. The
    first column is of ones.
    """
    present, sizes = np.unique(levels, return_counts=True)
    commonest, weights = present[sizes.argmax()], rng.exponential(size=len(levels))
    log_odds = np.zeros((len(wanted), len(present)))
    usual = np.flatnonzero(levels == commonest)
    for position in np.flatnonzero(present != commonest):
        # Far more of the commonest level than of the other would add work and little else.
        most = max(_ENOUGH_ROWS, _ROWS_PER_CASE * sizes[position])
        some = usual if len(usual) <= most else rng.choice(usual, most, replace=False)
        pair = np.append(some, np.flatnonzero(levels == present[position]))
        y = (levels[pair] != commonest) * 1.0
        counted = weights[pair] * np.where(y, 1.0, len(usual) / len(some))
        fit = rough_fit(LOGISTIC.likelihood(known[pair, 1:], y, counted))
        log_odds[:, position] = wanted @ fit.parameters
    return present[(log_odds + rng.gumbel(size=(count, *log_odds.shape))).argmax(axis=2)]


def rough_fit(likelihood: Likelihood, start: np.ndarray | None = None) -> Optimum:
    """On standardised columns. A prior worth about one row keeps it finite under separation."""
    tolerance = 1e-3 if start is None else 0.5  # a step that gains less ends very near the peak
    start = likelihood.start() if start is None else start
    precision = (np.arange(len(start)) >= likelihood.n_intercepts) * 0.25 / len(start)
    return minimise(likelihood, start, precision, tolerance=tolerance, max_steps=30)
