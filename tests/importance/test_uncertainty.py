"""Sampled orders, the bootstrap, and more predictors than rows."""

import numpy as np
import pandas as pd
import pytest
from importance import brute_force as brute
from importance.brute_force import correlated
from numpy.testing import assert_allclose, assert_array_equal

from diagnostat import DataError, DataWarning, relative_importance
from diagnostat.importance import ImportanceSettings, cohort_importance, resampling
from diagnostat.tables.cohort import prepare_cohort
from diagnostat.wording.importance import measure

pytestmark = pytest.mark.filterwarnings("ignore::diagnostat.errors.DataWarning")


@pytest.mark.parametrize("options", [{"tolerance": 0.002}, {"budget": 1e-3}])
def test_sampled_shares_cover_the_exact_ones_at_their_stated_rate(options):
    covered = []
    for seed in range(8):
        X, y = correlated(seed, 300, 20)
        exact = relative_importance(X, y, exact=True).shares
        for draw in range(5):
            result = relative_importance(X, y, exact=False, random_state=draw, n_jobs=1, **options)
            covered += list(abs(result.shares - exact) <= 1.96 * result.standard_errors)
            assert_allclose(result.shares.sum(), result.total)
    assert 0.91 < np.mean(covered) < 0.975


def test_errors_stay_honest_with_fewer_orders_than_predictors():
    # Interchangeable predictors have equal shares, most of which comes from entering first.
    matrix = np.full((151, 151), 0.6) + 0.4 * np.eye(151)
    result = relative_importance(matrix, 0, correlation=True, budget=1e-4)
    assert result.orders == 64
    assert_allclose(result.shares.sum(), result.total)
    assert np.mean(abs(result.shares - result.total / 150) <= 1.96 * result.standard_errors) > 0.85


@pytest.mark.parametrize("binary", [False, True])
def test_sampling_with_groups_covariates_and_copies(binary):
    X, y = correlated(1, 200, 8, binary)
    X[:, 7] = X[:, 6]
    options = {"groups": list("kaabcdef"), "keep": "x0", "method": "dominance"}
    exact = relative_importance(X, y, **options)
    estimate = relative_importance(X, y, exact=False, tolerance=0.003, **options)
    assert (abs(estimate.shares - exact.shares) < 4 * estimate.standard_errors).all()
    assert_allclose(estimate.conditional[[0, 5]], exact.conditional[[0, 5]], atol=1e-9)
    assert estimate.complete is None and "Complete dominance is left out" in estimate.notes[-1]


def test_an_unmet_tolerance_is_reported(diabetes):
    with pytest.warns(DataWarning, match="used up its budget"):
        relative_importance(*diabetes, exact=False, tolerance=1e-9, budget=0.01)


@pytest.mark.parametrize("options", [{}, {"exact": False}, {"method": "criticality"}])
def test_results_depend_on_the_seed_alone(diabetes, options):
    def table(**more):
        return relative_importance(*diabetes, bootstrap=50, **options, **more).table

    before = np.random.get_state()[1].copy()  # noqa: NPY002
    assert table(n_jobs=1).equals(table(n_jobs=3))
    assert not table().equals(table(random_state=1))
    assert_array_equal(np.random.get_state()[1], before)  # noqa: NPY002


@pytest.mark.parametrize(("method", "binary"), [("lmg", 0), ("lmg", 1), ("pmvd", 0), ("car", 0)])
def test_a_bootstrap_sample_is_an_analysis_of_whole_patients(method, binary, monkeypatch):
    X, y = correlated(2, 150, 5, binary)
    patients, weights = np.arange(150) // 3, 1 + np.arange(150) % 4
    drawn, draw = [], resampling.draw_counts
    monkeypatch.setattr(
        resampling, "draw_counts", lambda *given: drawn.append(draw(*given)) or drawn[-1]
    )
    options = {"method": method, "groups": list("kabbc"), "keep": "x0", "n_jobs": 1}
    result = relative_importance(
        X, y, bootstrap=25, patients=patients, sample_weight=weights, **options
    )
    assert len(drawn) == len(result.samples) == 25 and "samples of patients" in str(result)
    for counts, shares in zip(drawn[::6], result.samples.to_numpy()[::6], strict=True):
        assert counts.sum() == 150 and (counts.reshape(50, 3) == counts[::3, None]).all()
        rows = np.repeat(np.arange(150), counts * weights)
        assert_allclose(shares, relative_importance(X[rows], y[rows], **options).shares, atol=1e-9)


def test_intervals_of_shares_ranks_and_differences(diabetes):
    result = relative_importance(*diabetes, bootstrap=200, level=0.9)
    samples, intervals = result.samples, result.intervals
    assert_allclose(intervals[["lower", "upper"]].T, samples.quantile([0.05, 0.95]))
    ranks = samples.rank(axis=1, ascending=False)
    assert_array_equal(intervals["rank_lower"], np.floor(ranks.quantile(0.05)))
    assert_array_equal(intervals["rank_upper"], np.ceil(ranks.quantile(0.95)))
    pairs = result.differences().set_index(["larger", "smaller"])
    assert len(pairs) == 45 and (pairs["difference"] >= 0).all()
    gap = result.shares["bp"] - result.shares["sex"]
    limits = (samples["bp"] - samples["sex"]).quantile([0.05, 0.95])
    assert_allclose(pairs.loc["bp", "sex"], [gap, *limits])


@pytest.mark.parametrize("n_rows", [200, 5000])
def test_a_few_orders_per_sample_give_about_the_exact_intervals(n_rows):
    X, y = correlated(3, n_rows, 14)
    exact = relative_importance(X, y, bootstrap=300)
    rough = relative_importance(X, y, bootstrap=300, budget=0.01)
    assert (exact.sample_orders, rough.sample_orders) == (0, 8)
    ratios = rough.samples.std() / exact.samples.std()
    assert 0.9 < ratios.median() < 1.25 and ratios.min() > 0.8


def test_samples_that_fit_perfectly_give_no_intervals():
    result = relative_importance(*correlated(4, 20, 13), bootstrap=50)
    assert result.intervals is None and "perfectly" in str(result)
    with pytest.raises(DataError, match="need bootstrap samples"):
        result.differences()


@pytest.mark.parametrize("binary", [False, True])
def test_a_given_ridge_penalises_every_sub_model(binary):
    X, y = correlated(5, 60, 4, binary)
    result = relative_importance(X, y, ridge=0.3)
    value = brute.r2_of(X / X.std(axis=0), y, brute.singles(4), binary=binary, ridge=0.3)
    assert_allclose(result.shares, brute.shapley(value, 4), atol=1e-9)
    assert measure(result).startswith("ridge-penalised")


def test_with_more_predictors_than_rows_the_total_is_what_new_rows_would_give():
    from sklearn.linear_model import RidgeCV

    gaps = []
    for seed in range(6):
        X, y = correlated(seed, 2060, 80)
        with pytest.warns(DataWarning, match="80 terms fit almost any outcome of 60"):
            result = relative_importance(X[:60], y[:60], tolerance=0.02)
        assert measure(result) == "held-out ridge R²"
        assert_allclose(result.shares.sum(), result.total)
        model = RidgeCV(np.geomspace(1, 1e4, 20)).fit(X[:60], y[:60])
        gaps.append(result.total - model.score(X[60:], y[60:]))
    assert abs(np.mean(gaps)) < 0.1


@pytest.mark.parametrize("binary", [False, True])
def test_noise_gets_next_to_nothing_even_when_patients_repeat(binary):
    totals = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        patients = np.arange(120) // 3
        X, y = rng.normal(size=(40, 50)), np.arange(40) % 2 if binary else rng.normal(size=40)
        result = relative_importance(X[patients], y[patients], patients=patients, budget=0.05)
        assert result.held_out and str(result)
        assert_allclose(result.shares.sum(), result.total, atol=1e-9)
        totals.append(result.total)
    assert np.mean(totals) < 0.1 and min(totals) == 0


def test_complete_separation_is_not_shared_out_as_an_r2_of_one(examples):
    midges = pd.read_csv(examples / "midges.csv")
    result = relative_importance(midges, "species", bootstrap=50)
    assert result.held_out and 0 < result.total < 0.99 and result.intervals is None
    with pytest.raises(DataError, match="separate the classes completely"):
        relative_importance(midges, "species", ridge=0)


def test_a_cohort_gets_what_its_budget_buys(cirrhosis):
    columns = ["age", "edema", "albumin", "platelets", "copper", "spiders"]
    cohort = prepare_cohort(cirrhosis, "cirrhosis", "yes", predictors=columns)
    result = cohort_importance(cohort, ImportanceSettings.within(10))
    assert (result.n_rows, result.n_samples) == (412, 1000)
    filled = relative_importance(cirrhosis[columns], cirrhosis.cirrhosis, impute=True)
    assert_allclose(result.shares[filled.shares.index], filled.shares)
    assert cohort_importance(cohort, ImportanceSettings.within(0.005)).intervals is None
    with pytest.raises(DataError, match="past the limit"):
        cohort_importance(cohort, ImportanceSettings.within(1e-5))
