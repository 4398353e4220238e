"""The random draws of chained equations. Each allows for the uncertainty of its own model."""

import numpy as np
from scipy.linalg import lapack

from diagnostat.families.binomial import LOGISTIC
from diagnostat.families.family import Likelihood
from diagnostat.newton import Optimum, minimise

_DONORS = 6
_ENOUGH_ROWS, _ROWS_PER_CASE = 1000, 5


def draw_linear(
    grams: np.ndarray, others: np.ndarray, targets: slice, n_rows: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The least-squares coefficients, and a draw from their posterior.

    Each is (n_chains, n_terms, n_targets), and 0 outside `others`. A slight ridge copes with
    aliased columns.
    """
    blocks, crosses = grams * np.outer(others, others), grams[:, targets] * others
    blocks.reshape(len(blocks), -1)[:, :: len(others) + 1] += 1e-3
    factors = [lapack.dpotrf(each.T, 1, 0, 1)[0] for each in blocks]  # lower, and in place
    explained = np.array(
        [
            lapack.dtrtrs(f, cross.T, lower=True)[0]
            for f, cross in zip(factors, crosses, strict=True)
        ]
    )
    residuals = grams[:, targets, targets].diagonal(0, 1, 2) - np.square(explained).sum(axis=1)
    squares = rng.chisquare(max(n_rows - others.sum(), 1), (len(grams), 1))
    spreads = np.sqrt(np.maximum(residuals, 0.0) / squares)[:, None]
    noise = spreads * rng.standard_normal(explained.shape) * others[:, None]
    pairs = zip(factors, np.concatenate([explained, explained + noise], axis=2), strict=True)
    both = np.array([lapack.dtrtrs(f, each, lower=True, trans=1)[0] for f, each in pairs])
    return both[..., : crosses.shape[1]], both[..., crosses.shape[1] :]


def draw_by_shares(shares: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """(n_chains, count, n_rows) levels.

    `shares` is (n_chains, n_levels - 1, n_rows): a straight line's chance of each but the first.
    """
    chances = np.concatenate([1 - shares.sum(axis=1, keepdims=True), shares], axis=1)
    totals = (np.tri(chances.shape[1]) @ np.maximum(chances, 0.0))[:, None]
    places = rng.random((len(shares), count, 1, shares.shape[2])) * totals[:, :, -1:]
    return (places > totals).sum(axis=2).astype(float)


def match(
    donors: np.ndarray, wanted: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """(n_chains, count, n_wanted) positions in `donors.flat` with nearly the wanted means.

    Both have a row for each chain. Any of the donors who are tied may be chosen.
    """
    chains, size = donors.shape
    firsts = size * np.arange(chains)[:, None]
    order = (np.argsort(donors) + firsts).ravel()
    ranked = donors.take(order).reshape(chains, size)
    # Set apart, the chains share one search. It is several times as quick for rising values.
    shifts = np.arange(chains)[:, None] * (np.ptp(ranked) + 1.0)
    wanted = (wanted.clip(ranked[:, :1], ranked[:, -1:]) + shifts).ravel()
    ranked, rising = (ranked + shifts).ravel(), np.argsort(wanted)
    nearest = ranked[np.searchsorted((ranked[1:] + ranked[:-1]) / 2, wanted[rising])]
    ends = np.empty((2, len(wanted)), np.intp)
    ends[:, rising] = np.searchsorted(ranked, [nearest - 1e-9, nearest + 1e-9])
    left, right = ends.reshape(2, chains, -1) - firsts
    # Several proposals need more donors than one, or the choice among them would be no choice.
    widths = np.maximum(right - left, max(min(_DONORS * count, size // 10), min(_DONORS, size)))
    starts = np.clip((left + right - widths) // 2, 0, size - widths) + firsts
    steps = rng.random((chains, count, widths.shape[1])) * widths[:, None]
    return order[starts[:, None] + steps.astype(np.intp)]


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
