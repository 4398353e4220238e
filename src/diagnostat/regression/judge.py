"""The analysis model as the judge of proposed cells, so that imputation keeps its curves."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from diagnostat.families.conditional import ConditionalLikelihood
from diagnostat.families.family import with_intercept
from diagnostat.linear.unpenalized.aliasing import standardise
from diagnostat.linear.unpenalized.response import Response
from diagnostat.regression.auxiliary import log_weights
from diagnostat.regression.draws import rough_fit
from diagnostat.regression.terms import ModelColumn, matrix_of, model_matrix


class Judge:
    """It reads one chain's `values` as they change, which is only in the `incomplete` rows.

    Blanks belong to the sample and not to the population. So a survey's model is fitted without
    its weights, and each of its terms may vary with them instead.
    """

    def __init__(
        self,
        response: Response,
        columns: Sequence[ModelColumn],
        values: np.ndarray,
        incomplete: np.ndarray,
    ) -> None:
        self._logs = log_weights(response)
        self._response = replace(response, survey=None) if response.survey else response
        self._columns, self._values, self._incomplete = columns, values, incomplete
        matrix, self._means, self._scales = standardise(self._terms(slice(None)))
        self._matrix = matrix[:, 1:]
        self._peak: np.ndarray | None = None

    def redraw(self, rng: np.random.Generator) -> None:
        """Draw the model's parameters, by one step of the Bayesian bootstrap."""
        response, y, rows = self._response, self._response.y, self._incomplete
        self._matrix[rows] = (self._terms(rows) - self._means) / self._scales
        likelihood = response.likelihood(self._matrix)
        fit = rough_fit(likelihood, self._peak)
        pull = (1 - rng.exponential(size=len(y))) @ likelihood.row_gradients(fit.parameters)
        drawn = fit.parameters + (fit.covariance() @ pull if fit.converged else 0.0)
        self._peak = fit.parameters if fit.converged else None
        self._intercept, coef = response.split(drawn)
        self._slopes, self._index = (coef.T / self._scales).T, self._matrix @ coef
        self._dispersion = 1.0
        if response.facts.is_amount:
            squares = np.square(y - self._intercept - self._index).sum()
            self._dispersion = squares / rng.chisquare(len(y))
        elif response.facts.has_time:
            self._expected = response.expected_events(self._index)
        elif isinstance(likelihood, ConditionalLikelihood):
            self._expected = likelihood.risks(drawn)

    def log_likelihoods(self, j: int, rows: np.ndarray, trials: np.ndarray) -> np.ndarray:
        """Of (n_trials, n_rows) cells for one variable."""
        moves = np.array([j in column.positions for column in self._columns])
        cells, repeats = list(self._values.T[:, rows]), np.tile(np.arange(len(rows)), len(trials))
        rest = self._share(np.flatnonzero(~moves), cells, rows) - self._means @ self._slopes
        if self._logs is not None:
            rest += self._logs[rows, None] @ self._slopes[-1:]
        for k in {k for column in compress(self._columns, moves) for k in column.positions}:
            cells[k] = trials.ravel() if k == j else np.tile(cells[k], len(trials))
        index = rest[repeats] + self._share(np.flatnonzero(moves), cells, rows[repeats])
        return self._at_index(index, rows[repeats]).reshape(trials.shape)

    def _terms(self, rows: np.ndarray | slice) -> np.ndarray:
        own = model_matrix(self._columns, self._values[rows])
        if self._logs is None:
            return own
        return np.column_stack([own, own * self._logs[rows, None], self._logs[rows]])

    def _share(self, at: np.ndarray, cells: list[np.ndarray], rows: np.ndarray) -> np.ndarray:
        """What some of the columns add to the index."""
        terms = matrix_of([self._columns[each] for each in at], cells)
        found = terms @ self._slopes[at]
        if self._logs is not None:
            found += (terms * self._logs[rows, None]) @ self._slopes[len(self._columns) + at]
        return found

    def _at_index(self, index: np.ndarray, rows: np.ndarray) -> np.ndarray:
        response, y = self._response, self._response.y[rows]
        if response.intercepts:
            scores = with_intercept(self._intercept, index)
            return -response.family.loss(y, scores) / self._dispersion
        change = np.clip(index - self._index[rows], -30.0, 30.0)  # the other rows stay as they are
        if response.facts.has_time:
            return y[:, 1] * change - self._expected[rows] * np.exp(change)
        return y * change - np.log1p(self._expected[rows] * np.expm1(change))
