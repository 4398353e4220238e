"""The penalised Fine-Gray model, against the likelihood that is checked against R's cmprsk."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from diagnostat import DataError, penalized_path
from diagnostat.families.subdistribution import FineGrayLikelihood
from diagnostat.linear.penalized.problem import penalized_problem
from diagnostat.linear.penalized.solver import Solver
from diagnostat.linear.penalized.tuning import cross_validate
from diagnostat.newton import minimise
from diagnostat.validation.endings import coded_endings
from diagnostat.validation.folds import as_splits

# Three copies, so that the rows fill more than one of the kernels' panels.
TABLE = pd.concat([pd.read_csv(Path(__file__).parent.parent / "data" / "competing.csv")] * 3)
X = np.column_stack([TABLE[["a", "b", "c"]], np.random.default_rng(0).normal(size=(len(TABLE), 4))])


@pytest.fixture(params=["time", "tied"])
def y(request):
    return coded_endings(TABLE[request.param].to_numpy(), TABLE.status.to_numpy(), True)


def test_the_lasso_is_stationary_and_ends_at_the_plain_fit(y):
    given, lambdas = np.column_stack([y[:, 0], TABLE.status]), [0.1, 0.02, 0.0]
    path = penalized_path(X, given, family="fine_gray", lambdas=lambdas, tol=1e-10, max_steps=12)
    likelihood = FineGrayLikelihood(X, y)
    assert 0 < np.count_nonzero(path.coefs[0]) < np.count_nonzero(path.coefs[1]) < X.shape[1]
    for lam, coef in zip(lambdas[:2], path.coefs, strict=False):
        pull = -likelihood.derivatives(coef)[0] / X.std(axis=0) / len(X)
        assert_allclose(pull[coef != 0], lam * np.sign(coef[coef != 0]), atol=1e-8)
        assert np.all(np.abs(pull[coef == 0]) <= lam)
    assert_allclose(path.coefs[-1], minimise(likelihood).parameters, atol=1e-7)


def test_a_fold_learns_nothing_from_the_follow_up_of_rows_that_it_holds_out(y):
    splits, lambdas = as_splits(np.arange(len(y)) % 2), np.array([0.05, 0.01])
    train, held_out = splits[0]
    changed = y.copy()
    changed[held_out] = y[held_out] * [0.1, 0, 0]  # all censored, and early
    changed[held_out[0], 1] = 1

    def fold_coef(outcomes):
        solver = Solver(penalized_problem(X, outcomes, "fine_gray", "lasso", tol=1e-11))
        search = cross_validate(solver, lambdas, splits[:1])
        assert np.isfinite(search.losses).all()
        return search.folds[0].coefficients(search.steps[-1:])[1][0]

    given = np.column_stack([y[:, 0], TABLE.status])[train]
    alone = penalized_path(X[train], given, family="fine_gray", lambdas=lambdas, tol=1e-11)
    assert_allclose(fold_coef(y), alone.coefs[-1], atol=1e-7)
    assert_allclose(fold_coef(changed), alone.coefs[-1], atol=1e-7)


def test_a_fourth_status_is_refused():
    with pytest.raises(DataError, match="2 for a competing event"):
        penalized_path(X, np.column_stack([TABLE.time, TABLE.status + 1]), family="fine_gray")
