"""The full, short and score models, against truths and brute force."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from outcomes import FAMILIES, simulate
from scipy.special import expit
from scipy.stats import multivariate_normal
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, r2_score, roc_auc_score

from diagnostat.bayes.basis import fit_basis
from diagnostat.bayes.draws import Draws
from diagnostat.bayes.full import TrainingRows, fit_full
from diagnostat.bayes.modes import Modes
from diagnostat.bayes.path import ForwardSearch
from diagnostat.bayes.projection import Projector
from diagnostat.bayes.quadratic import Quadratic
from diagnostat.bayes.score import Scorer, _Search
from diagnostat.bayes.short import Shortener
from diagnostat.equation.uncertainty import response_interval, score_interval
from diagnostat.newton import minimise
from diagnostat.tables.design.terms import fit_design, fit_filling_design
from diagnostat.tables.typing.variables import Variable

BINOMIAL, GAUSSIAN = FAMILIES["binomial"], FAMILIES["gaussian"]
every_family = pytest.mark.parametrize("family", FAMILIES.values(), ids=list(FAMILIES))


def design_of(X):
    return fit_design(X, [Variable(f"x{j}") for j in range(X.shape[1])])


def full(family, X, y, use_blanks=(), **options):
    design = fit_filling_design(X, design_of(X).variables, use_blanks)
    return fit_full(TrainingRows(family, design, X, y, **options))


def short(posterior, size=None):
    return Shortener(Projector(posterior)).equation(size)


def patients(n, slopes, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, len(slopes)))
    return X, (X @ slopes + rng.logistic(size=n) > 0.5) * 1.0


@every_family
@pytest.mark.parametrize("n_noise", [0, 30], ids=["long", "wide"])
def test_the_fit_is_the_posterior_mode(family, n_noise):
    X, y = simulate(family, 60)
    posterior = full(family, np.hstack([X, patients(60, np.zeros(n_noise), 1)[0]]), y)
    basis = posterior.basis
    pull = basis.matrix.T @ (posterior.weight * family.residuals(y, posterior.scores).T).T
    prior = basis.shapes.toarray() * posterior.prior.variances @ basis.shapes.toarray().T
    assert posterior.coef == pytest.approx(prior @ pull, abs=2e-3)


@pytest.mark.parametrize("n_columns", [2, 12])
def test_evidence_and_cavities_are_those_of_a_normal_density(n_columns):
    X, _ = patients(25, np.zeros(n_columns))
    rng, basis = np.random.default_rng(1), fit_basis(design_of(X), X)
    y, variances = rng.normal(size=25), rng.random(len(basis.kinds))
    quadratic = Quadratic(basis, np.zeros((25, 1)), y[:, None], np.ones((25, 1)))
    cavities, evidence = quadratic.cavities(variances)
    shapes, y = basis.matrix @ basis.shapes, y - y.mean()
    covariance = np.eye(25) + shapes * variances @ shapes.T
    density = multivariate_normal(cov=covariance).logpdf(y) + 12.5 * np.log(2 * np.pi)
    assert evidence == pytest.approx(density)
    assert sum(quadratic.evidence(quadratic.kernels(variances))) == pytest.approx(-2 * density)
    first = shapes[:, 0]
    solved = np.linalg.solve(covariance - variances[0] * np.outer(first, first), first)
    assert (cavities.precision[0, 0], cavities.pull[0, 0]) == pytest.approx(
        (solved @ first, solved @ y)
    )


def test_the_prior_is_sparse_only_where_the_truth_is():
    few = full(BINOMIAL, *patients(400, np.append([2, -2], np.zeros(58))))
    many = full(BINOMIAL, *patients(400, np.full(60, 0.25)))
    assert few.prior.sparse_share > 0.9 and many.prior.sparse_share < 0.4
    assert len(short(few).used) <= 8 and len(short(many).used) == 20
    sizes = np.ptp(few.equation.effect(0, np.array([-1.0, 1.0])))
    assert sizes == pytest.approx(4, rel=0.25)
    assert len(short(full(BINOMIAL, *patients(200, np.zeros(30)))).used) <= 8


def test_codes_get_an_effect_each_among_other_columns():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(1, 7, 900), rng.normal(size=(900, 8))])
    log_odds = np.array([0, -1.5, 1.5, -1.5, 1.5, 1.5, -1.5])[X[:, 0].astype(int)]
    y = (rng.random(900) < expit(log_odds)) * 1.0
    equation = short(full(BINOMIAL, X[:400], y[:400]))
    best = roc_auc_score(y[400:], log_odds[400:])
    assert roc_auc_score(y[400:], equation.scores(X[400:])) > best - 0.03


def test_a_blank_can_predict_and_a_wild_value_has_no_leverage():
    X, y = patients(400, [1.5, 0])
    X[(y == 1) & (np.arange(400) < 150), 1] = np.nan
    clean = full(BINOMIAL, X, y, ["x1"]).equation
    assert np.subtract(*clean.effect(1, np.array([np.nan, 0.0]))) > 2
    wild = np.vstack([X, [1e6, 0]])
    equation = full(BINOMIAL, wild, np.append(y, 0), ["x1"]).equation
    assert expit(equation.scores(X)) == pytest.approx(expit(clean.scores(X)), abs=0.06)
    corners = {corner for term in equation.design.terms for corner in (term.low, term.high)}
    assert corners.isdisjoint(wild.ravel()[wild.ravel() != 0])


def test_with_blanks_each_size_is_as_if_it_were_the_only_one():
    X, y = patients(300, [1.5, 1, 0.7])
    X[:, 1] += X[:, 0]
    X[::3, 0] = X[1::4, 2] = np.nan
    shortener = Shortener(Projector(posterior := full(BINOMIAL, X, y)))
    path = shortener.path(posterior.coef, 3)
    for size, equation in shortener.equations(path, [1, 2, 3]).items():
        assert len(equation.used) == size
        alone = shortener.equations(path, [size])[size]
        assert equation.scores(X) == pytest.approx(alone.scores(X))


def test_a_numeric_outcome_that_is_a_line_is_followed_to_its_ends_in_any_unit():
    X = np.random.default_rng(0).lognormal(sigma=0.5, size=(200, 3))
    y = 3 * X[:, 0] - X[:, 1]
    for unit in (1e-6, 1e6):
        equation = short(full(GAUSSIAN, X, unit * y))
        assert equation.used == [0, 1] and equation.n_terms == 2
        assert r2_score(unit * y, equation.scores(X)) > 0.999


@every_family
def test_copies_are_no_evidence(family):
    X, y = simulate(family, 80)
    rows, grid = np.repeat(np.arange(80), 4), np.linspace(-1, 1, 5)[:, None] * np.ones(3)
    found = []
    for posterior in (full(family, X, y), full(family, X[rows], y[rows], patients=rows)):
        lower, upper = score_interval(Draws(Projector(posterior)).full(), grid)
        found.append(np.mean(upper - lower))
    assert posterior.weight * posterior.noise == pytest.approx(0.25)
    assert found[1] == pytest.approx(found[0], rel=0.15)


@every_family
def test_tables_with_nothing_to_learn_from(family):
    y = simulate(family, 40)[1]
    X = np.column_stack([np.full(40, 7.0), np.full(40, np.nan)])
    posterior = full(family, X, y)
    draws = Draws(Projector(posterior))
    for equation in (draws.full(), draws.projected(short(posterior))):
        assert equation.n_terms == 0 and equation.intercept == pytest.approx(family.intercept(y))
        assert np.isfinite(response_interval(equation, family, X)).all()


def test_inner_scores_are_not_optimistic_on_wide_noise():
    found = []
    for seed in range(8):
        posterior = full(BINOMIAL, *patients(100, np.zeros(80), seed))
        folds = [np.argsort(posterior.sample.y)[k::5] for k in range(5)]
        coefs, shortener = posterior.without(folds), Shortener(Projector(posterior))
        inner = [
            posterior.held_out_scores(folds, each)
            for each in (
                [posterior.basis.matrix @ coef for coef in coefs],
                [shortener.index(coef, None) for coef in coefs],
            )
        ]
        found.append([roc_auc_score(posterior.sample.y, s) for s in (posterior.scores, *inner)])
    apparent, *inner = np.mean(found, axis=0)
    assert apparent > 0.8 and inner == pytest.approx([0.5, 0.5], abs=0.06)


def test_leaving_rows_out_is_exact_for_least_squares_with_a_fixed_prior():
    X, y = simulate(GAUSSIAN, 100)
    posterior = full(GAUSSIAN, X, y)
    posterior = replace(
        posterior, prior=posterior.prior._replace(response=posterior.prior.variances)
    )
    basis, folds = posterior.basis, [np.arange(100)[k::4] for k in range(4)]
    others = np.delete(basis.matrix, folds[0], axis=0)
    others -= others.mean(axis=0)
    prior = basis.shapes.toarray() * posterior.prior.variances @ basis.shapes.toarray().T
    hessian = others.T @ others + posterior.noise * np.linalg.inv(prior)
    refit = np.linalg.solve(hessian, others.T @ np.delete(y, folds[0]))
    assert posterior.without(folds)[0] == pytest.approx(refit, abs=1e-6)


def test_projection_is_a_logistic_regression_on_the_full_models_risks():
    X, y = patients(300, [1.5, 1.0, -1.0])
    posterior = full(BINOMIAL, X, y)
    projector, risks = Projector(posterior), expit(posterior.scores)
    judge = LogisticRegression(C=1e9, tol=1e-8)
    judge.fit(np.tile(X[:, :2], (2, 1)), np.repeat([1, 0], 300), np.append(risks, 1 - risks))
    found = projector.project(X[:, :2], projector.target(posterior.coef))
    assert found == pytest.approx(judge.coef_[0], abs=1e-3)


@every_family
def test_the_short_model_finds_the_signal_and_is_calibrated_in_the_large(family):
    X, y = simulate(family, 300, strength=1.5)
    posterior = full(family, X, y)
    equation = short(posterior, 1)
    assert equation.used == [0]
    assert np.abs(family.residuals(y, equation.scores(X)).mean(axis=0)).max() < 1e-4


def test_a_near_copy_of_a_chosen_variable_is_passed_over():
    X, y = patients(600, [2.0, 0.0, 0.7])
    X[:, 1] = X[:, 0] + X[:, 1] / 20
    assert 2 in short(full(BINOMIAL, X, y), 2).used


@pytest.mark.parametrize("n_effects", [2, 5, 13])
def test_the_short_model_is_as_long_as_the_truth(n_effects):
    X = patients(1500, np.zeros(30))[0]
    y = X[:, :n_effects].sum(axis=1) + np.random.default_rng(1).normal(size=1500)
    assert short(full(GAUSSIAN, X, y)).used == list(range(n_effects))


def test_groups_do_not_take_it_past_twenty_variables_unless_a_size_is_given():
    posterior = full(BINOMIAL, *patients(400, np.full(36, 0.4)), groups=np.arange(36) // 6)
    assert len(short(posterior).used) == 18 and len(short(posterior, 5).used) == 30


def test_a_group_of_over_twenty_does_not_lift_the_limit_for_the_others():
    groups, is_narrow = np.minimum(np.arange(61) // 6, 6), np.arange(61) < 36
    assert len(short(full(BINOMIAL, *patients(600, 0.4 * is_narrow), groups=groups)).used) == 18
    needed = short(full(BINOMIAL, *patients(600, 0.4 * ~is_narrow), groups=groups)).used
    assert set(range(36, 61)) <= set(needed)


def test_each_step_of_the_search_is_the_best_of_a_ridge_toward_the_full_fit():
    parts = np.random.default_rng(0).normal(size=(7, 3)) @ patients(3, np.zeros(40))[0]
    gram, search = parts @ parts.T, ForwardSearch(parts, 0.5, [])
    gram += 0.5 * np.diag(gram.diagonal())

    def explained(some):
        return gram[some].sum(axis=1) @ np.linalg.solve(gram[some][:, some], gram[some].sum(axis=1))

    order = search.order([], 4, np.ones(7), np.inf)
    for k, step in enumerate(order):
        assert step == max(set(range(7)) - set(order[:k]), key=lambda j: explained([*order[:k], j]))
    misfit = np.linalg.lstsq(parts[order[:2]].T, parts.sum(axis=0))[1].item()
    assert search.left(order)[2] == pytest.approx(misfit)


def test_swaps_mend_a_greedy_first_choice():
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(8, 200))
    target = columns[0] + columns[1]
    columns[2] = target + 0.8 * columns[2]

    def misfit(pair):
        return np.linalg.lstsq(columns[list(pair)].T, target)[1].item()

    found = _Search(columns, target, np.arange(8), np.arange(8), 2).best([], 0.0)
    assert tuple(sorted(found)) == min(combinations(range(8), 2), key=misfit) == (0, 1)


def test_the_score_recovers_round_cuts_and_whole_points():
    rng = np.random.default_rng(0)
    X = np.column_stack([10 * rng.integers(2, 9, 12_000), *rng.integers(0, 2, (2, 12_000))])
    y = (2 * X[:, 1] - X[:, 2] + 2 * (X[:, 0] >= 60) + rng.logistic(size=12_000) > 1.5) * 1.0
    posterior = full(BINOMIAL, X * 1.0, y)
    equation = Scorer(Shortener(Projector(posterior)), 3).equation(posterior.coef)
    assert [term.cut for term in equation.design.terms] == [60, 1, 1]
    assert equation.coef / equation.unit == pytest.approx([2, 2, -1])
    assert equation.unit == pytest.approx(1, abs=0.12)


def test_intervals_of_a_large_study_are_those_of_two_proportions():
    X, y = np.repeat([0.0, 1.0], 2000)[:, None], np.repeat([1.0, 0, 1, 0], [400, 1600, 1000, 1000])
    posterior = full(BINOMIAL, X, y)
    draws = Draws(Projector(posterior))
    for equation in (draws.full(), draws.projected(short(posterior))):
        lower, upper = score_interval(equation, np.array([[0.0], [1.0]]))
        assert (upper - lower) / 3.92 == pytest.approx([320**-0.5, 500**-0.5], rel=0.08)


def test_the_interval_of_a_baseline_hazard_is_nelson_and_aalens():
    family, X = FAMILIES["cox"], np.repeat([0.0, 1.0], 1000)[:, None]
    time = np.random.default_rng(0).exponential(np.where(X[:, 0], 8.0, 1.0))
    y = np.column_stack([time.clip(max=2.5), time < 2.5])
    lower, upper = score_interval(Draws(Projector(full(family, X, y))).full(), X[:1])
    at_risk = 1000 - np.arange(np.sum(time[:1000] <= 2))
    alone = np.sqrt(np.sum(1 / at_risk**2)) / np.sum(1 / at_risk)
    assert (upper - lower)[0, 1] / 3.92 == pytest.approx(alone, rel=0.15)


def test_a_wide_tables_root_is_bounded_and_doubts_what_no_row_shows():
    X, y = patients(40, np.zeros(300))
    posterior = full(BINOMIAL, X, y)
    equation = Draws(Projector(posterior)).full()
    assert equation.root.shape == (1 + equation.n_terms, 100)
    new = patients(40, np.zeros(300), 1)[0]
    seen, unseen = (np.subtract(*score_interval(equation, each)[::-1]).mean() for each in (X, new))
    assert unseen > 1.05 * seen


def test_a_short_models_intervals_allow_for_what_it_leaves_out():
    X, y = patients(1000, [1.0, 0.6, 0.6])
    posterior = full(BINOMIAL, X, y)
    lower, upper = score_interval(Draws(Projector(posterior)).projected(short(posterior, 1)), X)
    held = (lower < posterior.scores) & (posterior.scores < upper)
    assert held.mean() == pytest.approx(0.95, abs=0.04)


def test_intervals_allow_for_shrinkage():
    """Under a prior so tight that the fit is far below the truth, and sure of itself."""
    X, y = patients(1000, [1.0])
    posterior = full(BINOMIAL, X, y)
    tight = np.full(len(posterior.basis.kinds), 1e-3)
    prior = posterior.prior._replace(variances=tight, response=tight)
    equation = Draws(Projector(replace(posterior, prior=prior, coef=0.01 * posterior.coef))).full()
    lower, upper = score_interval(equation, np.array([[1.5]]))
    assert (upper - lower).item() > 1.5


@pytest.mark.parametrize(("name", "n_rows"), [("binomial", 9000), ("multinomial", 600)])
def test_a_mode_that_spares_its_hessians_is_newtons(name, n_rows):
    X, y = simulate(FAMILIES[name], n_rows, strength=6.0)
    likelihood = FAMILIES[name].likelihood(np.hstack([X, patients(n_rows, np.zeros(60), 1)[0]]), y)
    modes = Modes(likelihood, n_rows, likelihood.start())
    is_coef, deviances = np.arange(len(modes.parameters)) >= likelihood.n_intercepts, []
    for precision in (4.0 * is_coef, 1.0 * is_coef):
        exact = minimise(likelihood, precision=precision)
        assert modes.move(precision, 1e-6)
        assert np.abs(modes.parameters - exact.parameters).max() < 1e-3
        volume = exact.log_determinant - np.log(precision[is_coef]).sum()
        deviances.append(modes.deviance(precision) - 2 * exact.objective - volume)
    assert np.abs(deviances).max() < 0.02


def test_classes_that_are_all_but_separate_are_not_shrunk_more_than_by_a_weak_ridge():
    X, y = simulate(FAMILIES["multinomial"], 2200, strength=25.0)
    scores = full(FAMILIES["multinomial"], X[:200], y[:200]).equation.scores(X[200:])
    rivals = (LogisticRegression(C=C, max_iter=1000).fit(X[:200], y[:200]) for C in (1, 10))
    losses = [log_loss(y[200:], each.predict_proba(X[200:])) for each in rivals]
    assert FAMILIES["multinomial"].loss(y[200:], scores).mean() < min(losses)
