"""The random draws of chained equations. Each allows for the uncertainty of its own model."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import lapack

from diagnostat.families.binomial import LOGISTIC
from diagnostat.families.conditional import ConditionalLikelihood
from diagnostat.families.family import Likelihood, with_intercept
from diagnostat.linear.unpenalized.aliasing import standardise
from diagnostat.linear.unpenalized.response import Response
from diagnostat.newton import Optimum, minimise
from diagnostat.regression.auxiliary import log_weights
from diagnostat.regression.terms import ModelColumn, matrix_of, model_matrix

_DONORS = 6
_ENOUGH_ROWS, _ROWS_PER_CASE = 1000, 5

# From a variable, some rows and (n_trials, n_rows) cells for them, to each cell's log-likelihood.
Judge = Callable[[int, np.ndarray, np.ndarray], np.ndarray]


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
    chances = np.vstack([1 - shares.sum(axis=1), shares.T]).clip(min=0.0).cumsum(axis=0)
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
        fit = _rough_fit(LOGISTIC.likelihood(known[pair, 1:], y, counted))
        log_odds[:, position] = wanted @ fit.parameters
    return present[(log_odds + rng.gumbel(size=(count, *log_odds.shape))).argmax(axis=2)]


def draw_judge(
    response: Response,
    columns: Sequence[ModelColumn],
    values: np.ndarray,
    start: np.ndarray | None,
    rng: np.random.Generator,
) -> tuple[Judge, np.ndarray]:
    """Draw the analysis model's parameters, by one step of the Bayesian bootstrap.

    The judge reads the other variables from `values` as they then are. It comes with the fit's
    parameters, from which the next round may `start`.

    Blanks belong to the sample and not to the population. So a survey's model is fitted without
    its weights, and each of its terms may vary with them instead.
    """
    logs = log_weights(response)
    response = replace(response, survey=None) if response.survey else response

    own = model_matrix(columns, values)
    matrix, means, scales = standardise(
        own if logs is None else np.column_stack([own, own * logs[:, None], logs])
    )
    y, likelihood = response.y, response.likelihood(matrix[:, 1:])
    fit = _rough_fit(likelihood, start)
    pull = (1 - rng.exponential(size=len(y))) @ likelihood.row_gradients(fit.parameters)
    drawn = fit.parameters + (fit.covariance() @ pull if fit.converged else 0.0)
    intercept, coef = response.split(drawn)
    index, dispersion = matrix[:, 1:] @ coef, 1.0
    if response.facts.is_amount:
        dispersion = np.square(y - intercept - index).sum() / rng.chisquare(len(y))
    elif response.facts.has_time:
        expected = response.expected_events(index)
    elif isinstance(likelihood, ConditionalLikelihood):
        expected = likelihood.risks(drawn)

    slopes = (coef.T / scales).T

    def part(at: np.ndarray, cells: list[np.ndarray], rows: np.ndarray) -> np.ndarray:
        """What some of the columns add to the index."""
        terms = matrix_of([columns[each] for each in at], cells)
        found = terms @ slopes[at]
        if logs is not None:
            found += (terms * logs[rows, None]) @ slopes[len(columns) + at]
        return found

    def judge(j: int, rows: np.ndarray, trials: np.ndarray) -> np.ndarray:
        moves = np.array([j in column.positions for column in columns])
        cells, repeats = list(values.T[:, rows]), np.tile(np.arange(len(rows)), len(trials))
        rest = part(np.flatnonzero(~moves), cells, rows) - means @ slopes
        if logs is not None:
            rest += logs[rows, None] @ slopes[-1:]
        for k in {k for at in np.flatnonzero(moves) for k in columns[at].positions}:
            cells[k] = trials.ravel() if k == j else cells[k][repeats]
        trial = rest[repeats] + part(np.flatnonzero(moves), cells, rows[repeats])
        return likelihood_at(trial, rows[repeats]).reshape(trials.shape)

    def likelihood_at(trial: np.ndarray, rows: np.ndarray) -> np.ndarray:
        if response.intercepts:
            return -response.family.loss(y[rows], with_intercept(intercept, trial)) / dispersion
        change = np.clip(trial - index[rows], -30.0, 30.0)  # the other rows stay as they are
        if response.facts.has_time:
            return y[rows, 1] * change - expected[rows] * np.exp(change)
        return y[rows] * change - np.log1p(expected[rows] * np.expm1(change))

    return judge, fit.parameters


def _rough_fit(likelihood: Likelihood, start: np.ndarray | None = None) -> Optimum:
    """On standardised columns. A prior worth about one row keeps it finite under separation."""
    tolerance = 1e-3 if start is None else 0.5  # a step that gains less ends very near the peak
    start = likelihood.start() if start is None else start
    precision = (np.arange(len(start)) >= likelihood.n_intercepts) * 0.25 / len(start)
    return minimise(likelihood, start, precision, tolerance=tolerance, max_steps=30)
