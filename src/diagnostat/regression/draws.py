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
from diagnostat.regression.terms import ModelColumn, model_matrix

_DONORS = 6

# From trial cells and their rows, to log-likelihoods.
Judge = Callable[[np.ndarray, np.ndarray], np.ndarray]


def draw_linear(
    gram: np.ndarray, others: np.ndarray, target: int, n_rows: int, rng: np.random.Generator
) -> np.ndarray:
    """Two columns: the least-squares coefficients, and a draw from their posterior.

    Both are 0 outside `others`. A slight ridge copes with aliased columns.
    """
    block, cross, unused = gram.T.copy(order="F"), gram[target] * others, np.flatnonzero(~others)
    block[unused], block[:, unused] = 0.0, 0.0
    block[np.diag_indices(len(block))] += 1e-3
    factor = lapack.dpotrf(block, lower=True, clean=False, overwrite_a=True)[0]
    explained = lapack.dtrtrs(factor, cross, lower=True)[0]
    residual = max(gram[target, target] - explained @ explained, 0.0)
    spread = np.sqrt(residual / rng.chisquare(max(n_rows - others.sum(), 1)))
    noise = spread * rng.standard_normal(len(gram)) * others
    return lapack.dtrtrs(factor, np.array([explained, explained + noise]).T, lower=True, trans=1)[0]


def match(
    donors: np.ndarray, wanted: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """(count, n_wanted) positions of donors with nearly the wanted means; any of those tied."""
    order = np.argsort(donors)
    ranked = donors[order]
    wanted = ranked[np.searchsorted((ranked[1:] + ranked[:-1]) / 2, wanted)]  # the nearest
    left, right = np.searchsorted(ranked, wanted - 1e-9), np.searchsorted(ranked, wanted + 1e-9)
    # Several proposals need more donors than one, or the choice among them would be no choice.
    pool = max(min(_DONORS * count, len(ranked) // 10), min(_DONORS, len(ranked)))
    widths = np.maximum(right - left, pool)
    starts = np.clip((left + right - widths) // 2, 0, len(ranked) - widths)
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
    for position in np.flatnonzero(present != commonest):
        pair = (levels == commonest) | (levels == present[position])
        y = (levels[pair] != commonest) * 1.0
        fit = _rough_fit(LOGISTIC.likelihood(known[pair, 1:], y, weights[pair]))
        log_odds[:, position] = wanted @ fit.parameters
    return present[(log_odds + rng.gumbel(size=(count, *log_odds.shape))).argmax(axis=2)]


def draw_judge(
    response: Response, columns: Sequence[ModelColumn], values: np.ndarray, rng: np.random.Generator
) -> Judge:
    """Draw the analysis model's parameters, by one step of the Bayesian bootstrap.

    Blanks belong to the sample and not to the population. So a survey's model is fitted without
    its weights, and each of its terms may vary with them instead.
    """
    logs = log_weights(response)
    response = replace(response, survey=None) if response.survey else response

    def terms(cells: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        own = model_matrix(columns, cells)
        return own if logs is None else np.column_stack([own, logs[rows], own * logs[rows, None]])

    matrix, means, scales = standardise(terms(values, slice(None)))
    y, likelihood = response.y, response.likelihood(matrix[:, 1:])
    fit = _rough_fit(likelihood)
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

    def judge(cells: np.ndarray, rows: np.ndarray) -> np.ndarray:
        trial = (terms(cells, rows) - means) / scales @ coef
        if response.intercepts:
            return -response.family.loss(y[rows], with_intercept(intercept, trial)) / dispersion
        change = np.clip(trial - index[rows], -30.0, 30.0)  # the other rows stay as they are
        if response.facts.has_time:
            return y[rows, 1] * change - expected[rows] * np.exp(change)
        return y[rows] * change - np.log1p(expected[rows] * np.expm1(change))

    return judge


def _rough_fit(likelihood: Likelihood) -> Optimum:
    """On standardised columns. A prior worth about one row keeps it finite under separation."""
    start = likelihood.start()
    precision = (np.arange(len(start)) >= likelihood.n_intercepts) * 0.25 / len(start)
    return minimise(likelihood, start, precision, tolerance=1e-3, max_steps=30)
