"""Penalised Cox, proportional odds and multinomial fits. test_path.py checks their stationarity."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from outcomes import FAMILIES, simulate

from diagnostat import DataError, DataWarning, penalized_path
from diagnostat.families.family import with_intercept
from diagnostat.families.registry import FAMILY_TYPES
from diagnostat.linear.penalized.datafits import DATAFITS
from diagnostat.linear.penalized.grid import default_lambdas, solve_at
from diagnostat.linear.penalized.kernels import structs
from diagnostat.linear.penalized.kernels.gram import extend_gram, renew_curvature
from diagnostat.linear.penalized.kernels.routines import compiled
from diagnostat.linear.penalized.problem import penalized_problem
from diagnostat.linear.penalized.ridge import ridge_problem
from diagnostat.linear.penalized.solver import Solver
from diagnostat.linear.penalized.tuning import cross_validate
from diagnostat.validation.folds import as_splits


@pytest.fixture
def known(reference, examples):
    table = pd.read_csv(examples.parent / "tests" / "data" / "grouped.csv")
    return {"X": table.iloc[:, :18].to_numpy(), **reference("penalized_families")}


def test_the_multinomial_lasso_equals_glmnet(known):
    path = penalized_path(
        known["X"], known["classes"], family="multinomial", lambdas=known["lambdas"], tol=1e-10
    )
    assert_allclose(path.coefs, known["multinomial"], atol=1e-6)


def test_the_cox_lasso_and_its_held_out_deviance_equal_glmnet(known):
    y, folds = np.column_stack([known["time"], known["event"]]), np.arange(1, 1 + len(known["X"]))
    solver = Solver(penalized_problem(known["X"], y, "cox", "lasso", tol=1e-10))
    search = cross_validate(solver, np.array(known["lambdas"]), as_splits(folds % 5))
    assert_allclose(solver.coefficients(search.steps)[1], known["cox"], atol=1e-6)
    assert_allclose(2 * search.losses, known["cox_deviance"], rtol=1e-6)


def test_the_default_tolerance_leaves_the_cox_folds_losses_all_but_exact():
    X, y = simulate(FAMILIES["cox"], 301)
    solvers = [Solver(penalized_problem(X, y, "cox", "lasso", tol=tol)) for tol in (1e-4, 1e-10)]
    lambdas, splits = default_lambdas(solvers[0]), as_splits(np.arange(301) % 5)
    usual, exact = (cross_validate(solver, lambdas, splits).losses for solver in solvers)
    assert_allclose(usual, exact, atol=0.01 * np.ptp(exact))
    assert exact[usual.argmin()] - exact.min() < 1e-4


def test_weighted_ties_follow_coxph(known):
    y = np.column_stack([np.ceil(np.array(known["time"]) / 12), known["event"]])
    weight = 1 + np.arange(1, len(y) + 1) % 3
    path = penalized_path(known["X"], y, family="cox", lambdas=0, sample_weight=weight, tol=1e-10)
    assert_allclose(path.coefs[0], known["weighted_efron"], atol=1e-6)


@pytest.mark.parametrize("name", FAMILIES)
def test_each_fold_is_the_fit_to_its_own_rows_with_the_familys_loss(name):
    family, (X, y) = FAMILIES[name], simulate(FAMILIES[name], 150)
    splits = as_splits(np.arange(150) % 3)
    solver = Solver(penalized_problem(X + 5, y, name, "lasso", tol=1e-10))
    search = cross_validate(solver, default_lambdas(solver, 8, 0.05), splits)
    for number, (train, held_out) in enumerate(splits):
        lambdas = solver.lambdas[search.steps]
        alone = penalized_path(X[train] + 5, y[train], family=name, lambdas=lambdas, tol=1e-10)
        intercepts, coefs = search.folds[number].coefficients(search.steps)
        assert_allclose(coefs, alone.coefs, atol=1e-7)
        index = (X + 5) @ coefs[-1]
        scores = index[:, None] if name == "cox" else with_intercept(intercepts[-1], index)
        own = family.loss(y[train], scores[train]).sum()
        assert alone.losses[-1] == pytest.approx(own / len(train))
        added = (family.loss(y, scores).sum() - own) / len(held_out)
        assert search.fold_losses[number, -1] == pytest.approx(added)


@pytest.mark.parametrize("rule", ["min", "1se"])
def test_a_folds_lambda_is_chosen_by_the_other_folds(rule):
    X, y = simulate(FAMILIES["binomial"], 200)
    solver, splits = (
        Solver(penalized_problem(X, y, "binomial", "lasso")),
        as_splits(np.arange(200) % 5),
    )
    search = cross_validate(solver, default_lambdas(solver), splits)
    for number, (_, coef) in enumerate(search.fold_fits(rule)):
        others = np.delete(search.fold_losses, number, axis=0)
        means, errors = others.mean(axis=0), others.std(axis=0, ddof=1) / 2
        allowed = means.min() + (rule == "1se") * errors[means.argmin()]
        step = search.steps[np.argmax(means <= allowed * (1 + 1e-9))]
        assert_allclose(coef, search.folds[number].coefficients([step])[1][0])


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("n_noise", [2, 80])
def test_ridge_is_stationary_on_the_original_columns(name, n_noise):
    family, (X, y) = FAMILIES[name], simulate(FAMILIES[name], 60)
    X = np.hstack([X, np.random.default_rng(1).lognormal(size=(60, n_noise))])
    free = np.arange(X.shape[1]) == 0
    problem, to_columns = ridge_problem(X, y, free, np.ones(60), family=name)
    solver = Solver(problem)
    solver.tighten()
    solver.set_lambdas(np.array([2.0]))
    solver.advance(1)
    (intercept,), (coef,) = solver.coefficients([0])
    coef = to_columns @ coef
    scores = (X @ coef)[:, None] if name == "cox" else with_intercept(intercept, X @ coef)
    pull = 2.0 / problem.datafit.concavity_scale * X.var(axis=0) * ~free
    assert_allclose(X.T @ family.residuals(y, scores) / 60, (pull * coef.T).T, atol=1e-4)


@pytest.mark.parametrize("name", FAMILIES)
def test_the_gram_matrix_is_the_hessian_with_the_intercepts_profiled_out(name):
    """A wrong one would still converge, but slowly."""
    X, y = simulate(FAMILIES[name], 601)
    X, weight = (X - X.mean(axis=0)) / X.std(axis=0), np.ones(601)
    solver = Solver(penalized_problem(X, y, name, "lasso", tol=1e-10))
    (intercept,), (coef,) = solver.coefficients(solve_at(solver, 0.0))
    likelihood = FAMILIES[name].likelihood(X, y, weight / 601)
    k = likelihood.n_intercepts
    hessian = likelihood.derivatives(np.append(np.ravel(intercept)[:k], coef))[1]
    profiled = hessian[k:, k:] - hessian[k:, :k] @ np.linalg.solve(hessian[:k, :k], hessian[:k, k:])
    compiled(renew_curvature)(solver._fit)
    compiled(extend_gram)(solver._fit)
    ours = np.linalg.eigvalsh(solver._fit.working.gram)
    assert_allclose(ours, np.linalg.eigvalsh(profiled)[-len(ours) :], atol=1e-8)


def test_two_grades_are_logistic_regression():
    X, y = simulate(FAMILIES["binomial"], 100)
    ordinal, binomial = (
        penalized_path(X, y, family=name, penalty="mcp", n_lambdas=10, tol=1e-10)
        for name in ("ordinal", "binomial")
    )
    assert_allclose(ordinal.predict(X)[..., 1], binomial.predict(X), atol=1e-8)


@pytest.mark.parametrize("name", ["multinomial", "ordinal"])
def test_labels_keep_their_order_and_their_shares(name):
    X, y = simulate(FAMILIES[name], 200)
    labels = ("none", "mild", "moderate", "severe")
    named = pd.Series(pd.Categorical.from_codes(y.astype(int), [*labels, "unused"], ordered=True))
    path = penalized_path(pd.DataFrame(X, columns=list("abc")), named, family=name, n_lambdas=5)
    assert path.classes == labels
    shares = path.predict(pd.DataFrame(X, columns=list("abc"))).mean(axis=0)
    assert_allclose(shares, np.tile(np.bincount(y.astype(int)) / 200, (5, 1)), atol=0.01)
    if name == "multinomial":
        assert path.to_frame()["b", "severe"].iloc[-1] == path.coefs[-1, 1, 3]
        assert np.all(path.coefs.all(axis=2) == path.coefs.any(axis=2))


@pytest.mark.parametrize("name", ["cox", "ordinal", "multinomial"])
def test_a_long_table_is_taken_in_runs_of_rows(name):
    family, (X, y) = FAMILIES[name], simulate(FAMILIES[name], 100_000)
    path = penalized_path(X, y, family=name, lambdas=0, tol=1e-9)
    index = X @ path.coefs[0]
    scores = index[:, None] if name == "cox" else with_intercept(path.intercepts[0], index)
    assert np.abs(X.T @ family.residuals(y, scores)).max() / len(y) < 1e-8
    assert path.losses[0] == pytest.approx(family.loss(y, scores).mean())


@pytest.mark.parametrize("penalty", ["mcp", "lasso"])
def test_a_column_that_orders_every_event_saturates_a_cox_path(penalty):
    X = np.random.default_rng(0).normal(size=(400, 3))
    y = np.column_stack([np.exp(-X[:, 0]), np.ones(400)])
    with pytest.warns(DataWarning, match="saturation"):
        path = penalized_path(X, y, family="cox", penalty=penalty)
    assert np.isfinite(path.coefs).all() and path.converged.all()


def test_one_wild_held_out_row_cannot_decide_lambda():
    X, y = simulate(FAMILIES["binomial"], 200, strength=2.0)
    X[0, 0], y[0] = 1e4, 0
    solver = Solver(penalized_problem(X, y, "binomial", "lasso"), np.arange(1, 200), np.array([0]))
    steps = solve_at(solver, 0.01)
    assert solver.log.held_out_loss[steps] == pytest.approx(FAMILIES["binomial"].worst_loss)


@pytest.mark.parametrize(
    ("family", "y", "message"),
    [
        ("cox", np.arange(12.0), "two columns"),
        ("cox", np.column_stack([np.arange(12), 1 + np.arange(12) % 2]), "1 for the event"),
        ("cox", np.column_stack([np.arange(12) - 1, np.ones(12)]), "at least 0"),
        ("cox", np.column_stack([np.arange(12), np.zeros(12)]), "has an event"),
        ("ordinal", ["low", "mid", "high"] * 4, "have no order"),
        ("multinomial", [0, 1] * 6, "two classes"),
        ("multinomial", np.arange(12) / 7, "too many"),
    ],
)
def test_an_unsuitable_outcome_is_named(family, y, message):
    with pytest.raises(DataError, match=message):
        penalized_path(np.random.default_rng(0).normal(size=(12, 2)), y, family=family)


def test_a_class_with_no_weight_is_refused():
    X, y = simulate(FAMILIES["ordinal"], 60)
    with pytest.raises(DataError, match="no training rows"):
        penalized_path(X, y, family="ordinal", sample_weight=y != 1)


def test_two_classes_need_no_other_familys_kernels(monkeypatch):
    chosen = []
    monkeypatch.setattr(structs, "compiled", lambda each: chosen.append(each) or compiled(each))
    penalized_path([[1.0], [2], [3], [4]], [0, 1, 0, 1], family="binomial")
    assert {each.__module__.rpartition(".")[2] for each in chosen} == {"glm", "descent"}


def test_every_family_has_a_datafit():
    assert DATAFITS.keys() == FAMILY_TYPES.keys()
