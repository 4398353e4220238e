"""A Gaussian prior as columns whose coefficients are independent standard normals."""

import numpy as np
from scipy import sparse
from scipy.linalg import cholesky, solve_triangular

from diagnostat.bayes.basis import Basis


class Whitened:
    """`matrix` has a column for each term, or for each row if those are fewer (the dual form)."""

    def __init__(self, basis: Basis, variances: np.ndarray) -> None:
        self._terms = basis.matrix
        self._spread = basis.shapes @ sparse.diags_array(np.sqrt(variances))
        self._prior = self._spread @ self._spread.T  # the coefficients' covariance
        self.is_dual = basis.matrix.shape[1] > len(basis.matrix)
        if self.is_dual:
            self.matrix = self._root = _root(self._terms @ (self._prior @ self._terms.T))
        else:
            self._root = _root(self._prior.toarray())
            self.matrix = (self._root.T @ self._terms.T).T

    def coef(self, whitened: np.ndarray) -> np.ndarray:
        """The terms' coefficients, from those of `matrix`."""
        if not self.is_dual:
            return self._root @ whitened
        by_row = solve_triangular(self._root, whitened, lower=True, trans="T", check_finite=False)
        return self._prior @ (self._terms.T @ by_row)

    def whiten(self, coef: np.ndarray) -> np.ndarray:
        """The coefficients of `matrix` that give the training rows the same index."""
        return solve_triangular(
            self._root, self._terms @ coef if self.is_dual else coef, lower=True
        )

    def unseen(self, n_draws: int, rng: np.random.Generator) -> np.ndarray:
        """(n_terms, n_draws): the prior in the directions that no training row tells about."""
        if not self.is_dual:
            return np.zeros((self._terms.shape[1], n_draws))
        draws = self._spread @ rng.standard_normal((self._spread.shape[1], n_draws))
        return draws - self.coef(self.whiten(draws))


def _root(covariance: np.ndarray) -> np.ndarray:
    covariance.flat[:: len(covariance) + 1] *= 1 + 1e-9  # rows or shapes may be collinear
    covariance.flat[:: len(covariance) + 1] += 1e-300
    return cholesky(covariance, lower=True, check_finite=False)
