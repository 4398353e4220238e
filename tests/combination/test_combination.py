from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from diagnostat import AdditiveClassifier, CombinedClassifier, DataError, PenalizedClassifier
from diagnostat.combination.weights import SCALES, WEIGHTINGS, combine, fit_weights

pytestmark = pytest.mark.filterwarnings("ignore::diagnostat.errors.DataWarning")
ERRORS = {
    "log_loss": lambda y, risk: -np.log(np.where(y == 1, risk, 1 - risk)).mean(axis=-1),
    "squared_error": lambda y, risk: ((y - risk) ** 2).mean(axis=-1),
    "absolute_error": lambda y, risk: abs(y - risk).mean(axis=-1),
}


def opinions(seed):
    rng = np.random.default_rng(seed)
    truth = 1.5 * rng.normal(size=200)
    log_odds = truth[:, None] * rng.uniform(0.6, 1.3, 3) + rng.normal(size=(200, 3)) * rng.uniform(
        0.5, 2, 3
    )
    return log_odds, (rng.random(200) < expit(truth)).astype(float)


def risks(log_odds, weights, scale):
    return expit(weights @ log_odds.T) if scale == "logit" else weights @ expit(log_odds).T


def patients(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(200, 4)), columns=list("abcd"))
    return frame, rng.random(200) < expit(frame["a"] + frame["b"] ** 2 - 1)


@pytest.mark.parametrize(("weighting", "scale", "seed"), list(product(ERRORS, SCALES, range(4))))
def test_no_point_of_a_fine_grid_does_better(weighting, scale, seed):
    log_odds, y = opinions(seed)
    grid = np.array([(a, b, 60 - a - b) for a in range(61) for b in range(61 - a)]) / 60
    weights, error = fit_weights(log_odds, y, weighting, scale), ERRORS[weighting]
    assert (
        error(y, risks(log_odds, weights, scale))
        <= error(y, risks(log_odds, grid, scale)).min() + 1e-9
    )


@pytest.mark.parametrize(("weighting", "scale"), list(product(WEIGHTINGS, SCALES)))
def test_weights_are_on_the_simplex_even_for_copies_and_certainties(weighting, scale):
    log_odds, y = opinions(5)
    log_odds = np.column_stack(
        [log_odds, log_odds[:, 0], 900 * np.sign(log_odds[:, 1]), np.zeros(200)]
    )
    weights = fit_weights(log_odds, y, weighting, scale)
    assert weights.min() >= 0 and weights.sum() == pytest.approx(1)
    assert_allclose(
        expit(combine(log_odds, weights, scale)), risks(log_odds, weights, scale), atol=1e-12
    )


def test_closed_form_weightings():
    log_odds, y = opinions(6)
    errors = ERRORS["squared_error"](y, expit(log_odds).T)
    assert_allclose(fit_weights(log_odds, y, "equal"), 1 / 3)
    assert_allclose(fit_weights(log_odds, y, "inverse_variance"), 1 / errors / (1 / errors).sum())
    assert sorted(fit_weights(log_odds, y, "absolute_error", "probability")) == [0, 0, 1]


def test_weights_need_an_outcome_coded_0_and_1():
    log_odds, y = opinions(6)
    with pytest.raises(DataError, match="0 or 1"):
        fit_weights(log_odds, y + 1)


def test_recursive_equal_follows_its_definition():
    log_odds, y = opinions(7)
    log_odds[:, 2] *= -1
    members, error = expit(log_odds).T, ERRORS["squared_error"]
    while True:
        average, replaced = members.mean(axis=0), members.copy()
        replaced[error(y, members).argmax()] = average
        if error(y, replaced.mean(axis=0)) >= error(y, average):
            break
        members = replaced
    weights = fit_weights(log_odds, y, "recursive_equal", "probability")
    assert weights[2] < 0.2
    assert_allclose(risks(log_odds, weights, "probability"), average, atol=1e-6)


@parametrize_with_checks(
    [
        CombinedClassifier([PenalizedClassifier(lam=0.05), PenalizedClassifier(lam=0.2)]),
        CombinedClassifier(
            [("a", PenalizedClassifier(lam=0.05))], weighting="equal", scale="probability"
        ),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_logistic_form_members_make_one_equation():
    frame, y = patients(8)
    straight = [PenalizedClassifier("scad"), LogisticRegression()]
    model = CombinedClassifier(straight, weighting="equal").fit(frame, y)
    assert_allclose(
        model.intercept_ + frame @ model.coef_[0], logit(model.predict_proba(frame)[:, 1])
    )
    model = CombinedClassifier([*straight, AdditiveClassifier()]).fit(frame, y)
    assert model.weights_[2] > 0.4 and not hasattr(model, "coef_")
    assert_allclose(
        model.equation_.scores(frame.to_numpy()), model.decision_function(frame.iloc[:, ::-1])
    )
    for other in (
        CombinedClassifier(straight, scale="probability"),
        CombinedClassifier([GaussianNB()]),
    ):
        assert not hasattr(other.fit(frame, y), "equation_")


def test_weights_come_from_held_out_rows():
    frame, y = patients(9)
    model = CombinedClassifier([KNeighborsClassifier(1), LogisticRegression()]).fit(frame, y)
    assert model.weights_[0] < 0.1  # though it is perfect on its own rows
    assert np.isfinite(model.decision_function(frame)).all()


def test_a_search_reaches_the_members():
    members = [("sparse", PenalizedClassifier(lam=9.0)), ("flat", PenalizedClassifier(lam=9.0))]
    search = GridSearchCV(
        CombinedClassifier(members), {"sparse__lam": [9.0, 0.01]}, scoring="roc_auc"
    )
    assert search.fit(*patients(10)).best_params_ == {"sparse__lam": 0.01}
    with pytest.raises(DataError, match="Did you mean 'log_loss'"):
        CombinedClassifier(members, weighting="logloss").fit(*patients(10))
