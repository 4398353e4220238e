"""The uncertainty of an equation, from draws of the full model's Laplace posterior.

An exact covariance would give back the values of a patient who is alone in a level. The sampling
noise of a covariance of draws hides them, and moves an interval's width by a few percent.
"""

from dataclasses import replace
from hashlib import sha256

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

from diagnostat.bayes.projection import Projector
from diagnostat.bayes.whitening import Whitened
from diagnostat.equation.equation import Equation
from diagnostat.families.cox import Cox
from diagnostat.families.risk_sets import RiskSets

_MOST_COLUMNS = 200  # of a stored root
_DRAWS, _WIDE_DRAWS = 1000, 100
_LOOSENING = 3.0  # of the prior's variances, which were themselves estimated


class Draws:
    """Departures from the published fit, scaled so that their outer product is the covariance."""

    def __init__(self, projector: Projector) -> None:
        self._projector, posterior = projector, projector.posterior
        sample = posterior.sample
        # The rows are the seed, since noise that a reader could repeat would hide nothing.
        cells = np.sort(np.nan_to_num(sample.values), axis=0)  # in any order
        self._rng = rng = np.random.default_rng(list(sha256(cells.tobytes()).digest()))
        n_draws = _DRAWS if posterior.coef.size <= 5 * _MOST_COLUMNS else _WIDE_DRAWS
        variances = _LOOSENING * np.maximum(posterior.prior.response, posterior.prior.variances)
        whitened = Whitened(posterior.basis, variances)
        likelihood = sample.family.likelihood(whitened.matrix, sample.y, posterior.weight)
        n_free = likelihood.n_intercepts
        peak = np.append(np.ravel(posterior.intercept)[:n_free], whitened.whiten(posterior.coef))
        gradient, hessian = likelihood.derivatives(peak)
        precision = np.arange(len(peak)) >= n_free
        factor = cholesky(hessian + np.diag(precision))
        draws = solve_triangular(factor, rng.standard_normal((len(peak), n_draws)))
        # The looser prior would shrink less, and an interval must allow for that too.
        draws -= cho_solve((factor, False), gradient + precision * peak)[:, None]
        width = n_draws * int(np.prod(sample.family.index_shape))
        coefs = whitened.coef(draws[n_free:].reshape(-1, width)) + whitened.unseen(width, rng)
        intercepts = draws[:n_free]
        if not n_free:
            family = sample.family
            assert isinstance(family, Cox)
            sets = family.risk_sets(sample.y, posterior.weight)
            weights, deviations = _baseline(sets, posterior.index, family.outcome.horizons)
            own = deviations[:, None] * rng.standard_normal(n_draws)
            intercepts = own - weights @ posterior.basis.matrix @ coefs
        self._intercepts, self._coefs = intercepts / np.sqrt(n_draws), coefs / np.sqrt(n_draws)

    def full(self) -> Equation:
        posterior = self._projector.posterior
        coefs = (
            self._coefs[posterior.coef.reshape(len(self._coefs), -1).any(axis=1)]
            if posterior.coef.size
            else self._coefs
        )
        return self._with_root(posterior.equation, coefs, posterior.basis.means @ self._coefs)

    def projected(self, equation: Equation) -> Equation:
        """A smaller equation, with the uncertainty of each draw's least squares on its terms.

        What its terms leave out is added to the intercept's doubt, so it widens each patient's
        interval and no effect's.
        """
        projector = self._projector
        columns = equation.design.matrix(projector.posterior.sample.values[projector.rows])
        scaled = projector.scaled(columns)
        lengths = np.linalg.norm(scaled, axis=0) + 1e-100
        mapping = np.linalg.pinv(scaled / lengths, rtol=1e-6) @ projector.scaled_terms
        coefs = mapping / lengths[:, None] @ self._coefs
        share = projector.weight / projector.weight.sum()
        shift = share @ columns @ coefs - share @ projector.terms @ self._coefs
        n_draws = self._intercepts.shape[1]
        every = n_draws // _WIDE_DRAWS
        missed = projector.scaled_terms @ projector.posterior.coef - scaled @ equation.coef
        unsure = projector.scaled_terms @ self._coefs[:, ::every] - scaled @ coefs[:, ::every]
        squares = every * np.sum(unsure**2, axis=0).reshape(-1, _WIDE_DRAWS).sum(axis=1)
        variances = (squares + np.sum(missed**2, axis=0)) / projector.weight.sum() / n_draws
        left_out = np.sqrt(variances)[:, None] * self._rng.standard_normal((len(squares), n_draws))
        return self._with_root(equation, coefs, shift + left_out.ravel())

    def _with_root(self, equation: Equation, coefs: np.ndarray, shift: np.ndarray) -> Equation:
        n_draws = self._intercepts.shape[1]
        intercepts = self._intercepts - shift.reshape(-1, n_draws)
        root = np.vstack([intercepts, coefs.reshape(-1, n_draws)])
        if len(root) <= min(_MOST_COLUMNS, n_draws):
            return replace(equation, root=np.linalg.qr(root.T).R.T)
        width = min(n_draws, _MOST_COLUMNS)
        return replace(equation, root=root[:, :width] * np.sqrt(n_draws / width))


def _baseline(
    sets: RiskSets, index: np.ndarray, horizons: tuple[float, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """For the log cumulative hazard at each horizon: minus its slope in each row's index, and its
    standard error given the index.
    """
    relative, at_risk = sets.hazards(index)
    jumps = sets.event_weight / at_risk * (sets.times <= np.array(horizons)[:, None])
    totals, squares = np.maximum(jumps.sum(axis=1), 1e-300), jumps / at_risk
    slopes = sets.weight * relative * sets.exposure(squares)
    return slopes / totals[:, None], np.sqrt(squares.sum(axis=1)) / totals
