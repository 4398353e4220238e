"""The regression that combines markers, and its tests of what they add to one another."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from diagnostat.biomarkers.panel import Panel
from diagnostat.families.family import Likelihood
from diagnostat.linear.unpenalized.fit import UnpenalizedFit, fit_unpenalized
from diagnostat.validation.intervals import by_patient


class JointFit:
    """Of all the rows. It works on standardised columns, so that units play no part."""

    def __init__(self, panel: Panel, X: np.ndarray) -> None:
        self._panel, self.fit = panel, fit_unpenalized(panel.family, X, panel.y)
        self._centre, self._scale = X.mean(axis=0), X.std(axis=0)
        self._X = (X - self._centre) / self._scale
        self.kept = [k for k in range(X.shape[1]) if k not in self.fit.aliased]
        # A likelihood-ratio test needs independent rows and a true likelihood.
        self.is_robust = panel.patients is not None or panel.outcome.facts.has_competing

    def variances(self) -> np.ndarray:
        """Of the coefficients of the `kept` columns."""
        likelihood, parameters = self._at(self.kept)
        covariance = np.linalg.pinv(likelihood.derivatives(parameters)[1], hermitian=True)
        if self.is_robust:
            influence = self._gradients(likelihood, parameters) @ covariance
            covariance = influence.T @ influence
        return covariance.diagonal()[likelihood.n_intercepts :] / self._scale[self.kept] ** 2

    def added_p(self, base: Sequence[int]) -> float:
        """That the other columns add nothing to these."""
        count = len(self.kept) - len(base)
        if count < 1 or not set(base) <= set(self.kept):
            return np.nan
        small, start = self._at(base)
        if not self.is_robust:
            full, parameters = self._at(self.kept)
            return float(chdtrc(count, max(2 * (small.loss(start) - full.loss(parameters)), 0.0)))
        full = self._likelihood([*base, *(k for k in self.kept if k not in base)])
        parameters, known = np.append(start, np.zeros(count)), len(start)
        hessian, gradients = full.derivatives(parameters)[1], self._gradients(full, parameters)
        explained = np.linalg.pinv(hessian[:known, :known]) @ hessian[:known, known:]
        scores = gradients[:, known:] - gradients[:, :known] @ explained
        total = scores.sum(axis=0)
        return float(chdtrc(count, total @ np.linalg.pinv(scores.T @ scores) @ total))

    def _likelihood(self, columns: Sequence[int]) -> Likelihood:
        return self._panel.family.likelihood(self._X[:, list(columns)], self._panel.y)

    def _at(self, columns: Sequence[int]) -> tuple[Likelihood, np.ndarray]:
        """The likelihood of these columns, and its peak."""
        likelihood = self._likelihood(columns)
        if not columns:
            return likelihood, likelihood.start()
        fit = fit_unpenalized(self._panel.family, self._X[:, list(columns)], self._panel.y)
        return likelihood, np.append(np.ravel(fit.intercept)[: likelihood.n_intercepts], fit.coef)

    def _gradients(self, likelihood: Likelihood, parameters: np.ndarray) -> np.ndarray:
        return by_patient(likelihood.row_gradients(parameters).T, self._panel.patients).T


def fit_without(panel: Panel, X: np.ndarray, held_out: np.ndarray) -> UnpenalizedFit:
    return fit_unpenalized(panel.family, X[~held_out], panel.y[~held_out])
