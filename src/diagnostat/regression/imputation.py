"""Multiple imputation of predictors by chained equations, given the outcome."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.linalg import lapack

from diagnostat.errors import DataError
from diagnostat.linear.unpenalized.aliasing import standardise
from diagnostat.linear.unpenalized.likelihood import Likelihood
from diagnostat.regression.estimation import Response
from diagnostat.regression.terms import Column, model_matrix
from diagnostat.tables.typing.variables import Variable

_ROUNDS = 10
_DONORS = 6
_CANDIDATES = 15  # proposals per blank, when the model has curves or interactions
_CELLS_PER_BLOCK = 2_000_000


class Imputer:
    """Draws completed tables. Every imputed value is one that the column really holds.

    Numbers come from predictive mean matching, and levels from multinomial logits. Those are
    straight-line models, which would flatten an analysis with curves or interactions. For such
    an analysis they only propose values, among which its own likelihood chooses.
    """

    def __init__(
        self,
        values: np.ndarray,
        variables: Sequence[Variable],
        columns: Sequence[Column],
        response: Response,
    ) -> None:
        self.values, self.variables = np.array(values, order="F"), variables
        self.columns, self.response = columns, response
        self.used = sorted({position for column in columns for position in column.positions})
        self.is_straight = all(column.is_straight for column in columns)
        self.constant_within_patient = {j for j in self.used if self._fill_from_patient(j)}
        blanks = {j: np.flatnonzero(np.isnan(self.values[:, j])) for j in self.used}
        self.blanks = {j: rows for j, rows in blanks.items() if rows.size}
        self.seen = {j: np.flatnonzero(~np.isnan(self.values[:, j])) for j in self.blanks}
        outcomes = [response.y]
        if response.patients is not None:
            means = np.bincount(response.patients, response.y) / np.bincount(response.patients)
            outcomes.append(means[response.patients])
        self.outcomes = standardise(np.column_stack(outcomes))[0]  # after a column of ones
        self.slots, self.scaling = {}, {}
        self.width = self.outcomes.shape[1]
        for j in self.used:
            block = self._expand(j, self.values[~np.isnan(self.values[:, j]), j])
            self.scaling[j] = standardise(block)[1:]
            self.slots[j] = np.arange(self.width, self.width + block.shape[1])
            self.width += block.shape[1]
        for j, rows in self.seen.items():
            if len(rows) <= self.width:
                raise DataError(
                    f"Column {variables[j].name!r} has {len(rows)} values, too few to impute from "
                    f"{self.width - 1} terms. Exclude it, or use fewer predictors."
                )

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """The cells of the used variables, completed."""
        values = self.values.copy(order="F")
        for j, rows in self.blanks.items():
            values[rows, j] = values[rng.choice(self.seen[j], len(rows)), j]
        standard = np.empty((len(values), self.width))
        standard[:, : self.outcomes.shape[1]] = self.outcomes
        for j in self.used:
            standard[:, self.slots[j]] = self._standard(j, values[:, j])
        gram = standard.T @ standard
        straight_rounds = _ROUNDS if len(self.blanks) > 1 else 1
        for number in range(straight_rounds + (0 if self.is_straight else _ROUNDS)):
            judge = self._outcome_model(values, rng) if number >= straight_rounds else None
            for j, rows in self.blanks.items():
                block = standard[rows]
                without = gram - block.T @ block
                cells = self._redraw(j, values, standard, gram if judge else without, judge, rng)
                if j in self.constant_within_patient:
                    assert self.response.patients is not None
                    patients = self.response.patients[rows]
                    _, first, owner = np.unique(patients, return_index=True, return_inverse=True)
                    cells = cells[first][owner]
                values[rows, j], block[:, self.slots[j]] = cells, self._standard(j, cells)
                standard[rows] = block
                gram = without + block.T @ block
        return values

    def _redraw(
        self,
        j: int,
        values: np.ndarray,
        standard: np.ndarray,
        gram: np.ndarray,
        judge: Callable[[np.ndarray, np.ndarray], np.ndarray] | None,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """New cells for one variable's blanks. `gram` is that of the rows to learn from.

        With a judge, proposals ignore the outcome, on which the blanks may depend. They must
        then learn from every row, imputed or not.
        """
        rows, seen = self.blanks[j], np.arange(len(values)) if judge else self.seen[j]
        others = np.ones(self.width, dtype=bool)
        others[self.slots[j]] = False
        others[1 : self.outcomes.shape[1]] = judge is None
        count = _CANDIDATES if judge else 1
        if self.variables[j].levels:
            known, wanted = standard[seen][:, others], standard[rows][:, others]
            drawn = _draw_levels(known, values[seen, j], wanted, count, rng)
        else:
            coef = np.zeros(self.width)
            coef[others] = _draw_linear(gram, others, self.slots[j][0], len(seen), rng)
            donors = rng.choice(seen, min(len(seen), max(5000, 10 * len(rows))))
            means = standard @ coef
            drawn = values[donors[_match(means[donors], means[rows], count, rng)], j]
        if judge is None:
            return drawn[0]
        drawn = np.vstack([values[rows, j], drawn])  # with the present value, a valid Gibbs step
        scores = rng.gumbel(size=drawn.shape)
        size = max(_CELLS_PER_BLOCK // (len(drawn) * len(self.columns)), 1)
        for start in range(0, len(rows), size):
            part = slice(start, start + size)
            repeated = np.tile(rows[part], len(drawn))
            trials = values[repeated]
            trials[:, j] = drawn[:, part].ravel()
            scores[:, part] += judge(trials, self.response.y[repeated]).reshape(len(drawn), -1)
        return drawn[scores.argmax(axis=0), np.arange(len(rows))]

    def _outcome_model(
        self, values: np.ndarray, rng: np.random.Generator
    ) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        """Draw the analysis model's parameters, and return its log-likelihood for rows."""
        matrix, means, scales = standardise(model_matrix(self.columns, values))
        y, binary = self.response.y, self.response.binary
        centre = 0.0 if binary else y.mean()
        if binary:
            coef, variance = _fit_logistic(matrix, y, rng.exponential(size=len(y))), 1.0
        else:
            joined = np.column_stack([matrix, y - centre])
            others = np.arange(joined.shape[1]) < matrix.shape[1]
            coef = _draw_linear(joined.T @ joined, others, -1, len(y), rng)
            variance = np.square(y - centre - matrix @ coef).sum() / rng.chisquare(len(y))

        def log_likelihood(cells: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
            fitted = coef[0] + (model_matrix(self.columns, cells) - means) @ (coef[1:] / scales)
            if binary:
                return -np.logaddexp(0.0, (1 - 2 * outcomes) * fitted)
            return -np.square(outcomes - centre - fitted) / (2 * variance)

        return log_likelihood

    def _fill_from_patient(self, j: int) -> bool:
        """If no patient's rows differ in a variable, as with sex, share it among those rows."""
        patients, cells = self.response.patients, self.values[:, j]
        if patients is None:
            return False
        seen = ~np.isnan(cells)
        own = np.full(self.response.n_patients, np.nan)
        own[patients[seen]] = cells[seen]
        repeats = seen.sum() - np.isfinite(own).sum()
        if repeats < 10 or np.any(own[patients[seen]] != cells[seen]):
            return False
        cells[:] = own[patients]
        return True

    def _expand(self, j: int, cells: np.ndarray) -> np.ndarray:
        count = len(self.variables[j].levels)
        return cells[:, None] == np.arange(1, count) if count else cells[:, None]

    def _standard(self, j: int, cells: np.ndarray) -> np.ndarray:
        means, scales = self.scaling[j]
        return (self._expand(j, cells) - means) / scales


def _draw_linear(
    gram: np.ndarray, others: np.ndarray, target: int, n_rows: int, rng: np.random.Generator
) -> np.ndarray:
    """Coefficients from their posterior. A slight ridge copes with aliased columns."""
    block, cross = gram[others][:, others], gram[others, target]
    factor = lapack.dpotrf(block + 1e-3 * np.eye(len(block)))[0]
    coef = lapack.dpotrs(factor, cross)[0]
    residual = max(gram[target, target] - cross @ coef, 0.0)
    spread = np.sqrt(residual / rng.chisquare(max(n_rows - len(coef), 1)))
    return coef + spread * lapack.dtrtrs(factor, rng.standard_normal(len(coef)))[0]


def _match(
    donors: np.ndarray, wanted: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """(count, n_wanted) positions of donors with nearly the wanted means; any of those tied."""
    order = np.argsort(donors)
    ranked = donors[order]
    left, right = np.searchsorted(ranked, wanted - 1e-9), np.searchsorted(ranked, wanted + 1e-9)
    widths = np.maximum(right - left, min(_DONORS, len(ranked)))
    starts = np.clip((left + right - widths) // 2, 0, len(ranked) - widths)
    return order[starts + (rng.random((count, len(wanted))) * widths).astype(np.intp)]


def _draw_levels(
    known: np.ndarray, levels: np.ndarray, wanted: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """(count, n_wanted) levels from a multinomial logit, each fitted against the commonest.

    Random weights shared by the fits (the Bayesian bootstrap) draw the model's parameters.
    """
    present, sizes = np.unique(levels, return_counts=True)
    commonest, weights = present[sizes.argmax()], rng.exponential(size=len(levels))
    log_odds = np.zeros((len(wanted), len(present)))
    for position in np.flatnonzero(present != commonest):
        pair = (levels == commonest) | (levels == present[position])
        coef = _fit_logistic(known[pair], levels[pair] != commonest, weights[pair])
        log_odds[:, position] = wanted @ coef
    return present[(log_odds + rng.gumbel(size=(count, *log_odds.shape))).argmax(axis=2)]


def _fit_logistic(matrix: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Coefficients for a column of ones and standardised columns.

    Light rows of both classes, a standard deviation either side of each column's mean, keep them
    finite under separation. Together those weigh as much as one row.
    """
    width = matrix.shape[1]
    extra = np.tile(np.vstack([np.eye(width), -np.eye(width)]), (2, 1))
    extra[:, 0] = 1.0
    outcomes = np.append(y, np.repeat([0.0, 1.0], 2 * width))
    weights = np.append(weights, np.full(len(extra), 1 / len(extra)))
    likelihood = Likelihood(np.vstack([matrix, extra]), outcomes, weights, firth=False)
    return likelihood.maximise(np.zeros(width), max_steps=30)[0].coef
