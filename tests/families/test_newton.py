import numpy as np
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from diagnostat.families.outcome import Outcome
from diagnostat.families.registry import family_of
from diagnostat.newton import minimise

RNG = np.random.default_rng(0)
X = RNG.normal(size=(80, 3))
Y = (RNG.random(80) < expit(X[:, 0])).astype(float)
BINOMIAL = family_of(Outcome("y", "1", "0"))


def test_a_gaussian_prior_gives_scikit_learns_ridge():
    fit = minimise(BINOMIAL.likelihood(X, Y), precision=np.array([0, 4.0, 4, 4]))
    peer = LogisticRegression(C=0.25, solver="newton-cholesky", tol=1e-12).fit(X, Y)
    assert fit.converged
    assert_allclose(fit.parameters, [*peer.intercept_, *peer.coef_[0]], atol=1e-9)


def test_the_factor_and_the_objective_include_the_prior():
    precision, matrix = np.array([0, 1.0, 2, 3]), np.column_stack([np.ones(80), X])
    fit = minimise(family_of(Outcome("y")).likelihood(X, Y), precision=precision)
    hessian = matrix.T @ matrix + np.diag(precision)
    best = np.linalg.solve(hessian, Y @ matrix)
    assert_allclose(fit.parameters, best)
    assert_allclose(fit.objective, (np.sum((Y - matrix @ best) ** 2) + precision @ best**2) / 2)
    assert_allclose(fit.covariance(), np.linalg.inv(hessian))
    assert_allclose(fit.log_determinant, np.linalg.slogdet(hessian)[1])


def test_a_far_start_is_reached_by_halving():
    likelihood = BINOMIAL.likelihood(X, Y)
    far = minimise(likelihood, np.full(4, 6.0))
    assert_allclose(far.parameters, minimise(likelihood).parameters, atol=1e-8)


def test_separation_does_not_settle():
    likelihood = BINOMIAL.likelihood(X, (X[:, 0] > 0).astype(float))
    assert not minimise(likelihood, tolerance=0, settled=lambda s: abs(s).max() < 1e-6).converged
