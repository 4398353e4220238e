"""What every family promises, checked by finite differences and identities."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from outcomes import COMPETING, FAMILIES, simulate
from scipy.optimize import approx_fprime

from diagnostat.families.family import with_intercept
from diagnostat.newton import minimise
from diagnostat.validation.measures import estimates
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.thresholds import Decision

each_family = pytest.mark.parametrize(
    "family", [*FAMILIES.values(), COMPETING], ids=lambda f: f.name
)


def fitted(family, X, y, weight=None):
    likelihood = family.likelihood(X, y, weight)
    precision = (np.arange(len(likelihood.start())) >= likelihood.n_intercepts) * 1e-6
    parameters = minimise(likelihood, precision=precision, tolerance=1e-14).parameters
    index = X @ parameters[likelihood.n_intercepts :].reshape(-1, *family.index_shape)
    return likelihood, parameters, with_intercept(family.intercept(y, index), index)


@each_family
def test_derivatives_are_those_of_the_weighted_loss(family):
    X, y = simulate(family, 60)
    likelihood = family.likelihood(X, y, np.arange(60) % 4 / 2)
    at = likelihood.start() + 0.1 * np.cos(np.arange(len(likelihood.start())))
    gradient, hessian = likelihood.derivatives(at)
    assert_allclose(gradient, approx_fprime(at, likelihood.loss), atol=1e-4)
    assert_allclose(hessian, approx_fprime(at, lambda b: likelihood.derivatives(b)[0]), atol=1e-4)
    best = likelihood.start()
    assert_allclose(likelihood.derivatives(best)[0][: likelihood.n_intercepts], 0, atol=1e-10)
    summed = likelihood.row_gradients(best).sum(axis=0)
    assert_allclose(summed, likelihood.derivatives(best)[0], atol=1e-10)


@each_family
def test_rows_add_up_to_the_likelihood(family):
    X, y = simulate(family, 60)
    likelihood, parameters, scores = fitted(family, X, y)
    assert scores.shape == (60, *family.shape)
    assert_allclose(family.loss(y, scores).sum(), likelihood.loss(parameters))

    def moved(index):
        index = index.reshape(60, *family.index_shape)
        return scores + (index if index.ndim == scores.ndim else index[:, None])

    zero = np.zeros(family.residuals(y, scores).size)
    slopes = approx_fprime(zero, lambda index: family.loss(y, moved(index)).sum(), 1e-6)
    assert_allclose(family.residuals(y, scores).ravel(), -slopes, atol=1e-5)
    bends = -np.diag(approx_fprime(zero, lambda index: family.residuals(y, moved(index)).ravel()))
    excess = family.curvature(y, scores).ravel() - bends
    assert excess.min() > -1e-5
    assert family.facts.has_time or excess.max() < 1e-5


@each_family
def test_link_undoes_response(family):
    scores = fitted(family, *simulate(family, 60))[2]
    scores = np.clip(scores, -4, 2) if family.facts.has_time else scores
    assert_allclose(family.link(family.response(scores)), scores, atol=1e-5)
    votes = np.round(family.response(scores))
    assert np.isfinite(family.loss(simulate(family, 60)[1], family.link(votes))).all()


@each_family
def test_recalibration_undoes_overconfidence(family):
    X, y = simulate(family, 2000)
    scores = fitted(family, X, y)[2]
    wrong = 1.5 * scores - 0.5
    intercept, slope = family.recalibration(y, wrong)
    assert_allclose(family.response(intercept + slope * wrong), family.response(scores), atol=0.01)


@each_family
def test_scores_that_point_the_wrong_way_or_nowhere_give_the_null_model(family):
    X, y = simulate(family, 200)
    scores = fitted(family, X, y)[2]
    for useless in (2 * scores.mean(axis=0) - scores, 0 * scores + family.intercept(y)):
        intercept, slope = family.recalibration(y, useless)
        assert slope == 0
        assert_allclose(intercept, family.intercept(y), atol=1e-6)


@each_family
def test_recalibration_is_finite_under_separation(family):
    X, y = simulate(family, 40, strength=1e3)
    index = np.multiply.outer(X[:, 0], np.arange(4.0)) if family.index_shape else X[:, 0]
    intercept, slope = family.recalibration(y, with_intercept(family.intercept(y), index))
    assert np.isfinite(intercept).all()
    assert family.name == "gaussian" or 0 < slope < 20


@each_family
def test_measures_find_a_signal_and_none_in_a_constant(family):
    X, y = simulate(family, 300)
    scores = fitted(family, X, y)[2]
    found = []
    for each in (scores, 0 * scores + family.intercept(y)):
        cutoffs = family.cutoffs(y, each, Decision())
        predictions = Predictions.of_one_fit(y, each, cutoffs)
        found.append(estimates(predictions, family.measures(predictions)))
        assert len(family.predicted(each, cutoffs)["predicted"]) == 300
    assert found[0][family.headline].lower > family.chance
    assert_allclose(found[1][family.headline].estimate, family.chance, atol=1e-12)
    assert found[0][family.loss_name].estimate < found[1][family.loss_name].estimate


@pytest.mark.parametrize("name", ["ordinal", "multinomial"])
def test_soft_targets_are_weighted_copies_and_recover_their_model(name):
    family = FAMILIES[name]
    X, y = simulate(family, 80)
    _, parameters, scores = fitted(family, X, y)
    soft = family.response(scores)
    assert_allclose(fitted(family, X, soft)[1], parameters, atol=1e-5)
    copies = fitted(family, X.repeat(4, axis=0), np.tile(np.arange(4.0), 80), soft.ravel())
    assert_allclose(copies[1], parameters, atol=1e-5)


@pytest.mark.parametrize("name", ["ordinal", "multinomial"])
@pytest.mark.parametrize("absent", [0, 1, 3])
def test_a_class_with_no_patient_gets_a_small_probability(name, absent):
    family = FAMILIES[name]
    X, y = simulate(family, 200)
    risks = family.response(fitted(family, X[y != absent], y[y != absent])[2])
    assert_allclose(risks.sum(axis=1), 1)
    assert 0 <= risks[:, absent].mean() < 0.01
