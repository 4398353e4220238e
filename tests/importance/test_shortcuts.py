"""The NumPy path of small problems, and the surrogate that guides sampled orders."""

import numpy as np
import pandas as pd
import pytest
from importance import brute_force as brute
from importance.brute_force import correlated
from numpy.testing import assert_allclose
from scipy import stats

from diagnostat import relative_importance
from diagnostat.importance import (
    ImportanceSettings,
    cohort_importance,
    resampling,
    sampled,
    stacked,
)
from diagnostat.importance.kernels import linear, logistic, subsets
from diagnostat.tables.cohort import prepare_cohort

pytestmark = pytest.mark.filterwarnings("ignore::diagnostat.errors.DataWarning")


def cohort_of(X, y):
    return prepare_cohort(pd.DataFrame(X).assign(y=y), "y", allow_continuous=True)


@pytest.fixture
def drawn(monkeypatch):
    counts, draw = [], resampling.draw_counts
    monkeypatch.setattr(
        resampling, "draw_counts", lambda *given: counts.append(draw(*given)) or counts[-1]
    )
    return counts


@pytest.mark.parametrize("binary", [False, True])
def test_numpy_and_the_kernels_give_the_same_shares(binary, monkeypatch):
    X, y = correlated(0, 90, 7, binary)
    X[:, 6] = X[:, 4] - X[:, 5]
    options = {"groups": list("kaabcde"), "keep": "x0", "sample_weight": 1 + np.arange(90) % 3}
    in_numpy = relative_importance(X, y, **options)
    monkeypatch.setattr(stacked, "MAX_COLUMNS", 0)
    assert_allclose(
        in_numpy.conditional, relative_importance(X, y, **options).conditional, atol=1e-9
    )


@pytest.mark.parametrize("shape", [lambda X: X**5, lambda X: 1.0 * (X > 2.2)])
def test_heavy_tails_and_rare_signs_reach_the_least_deviance(shape):
    X, y = correlated(0, 90, 7, True)
    X, null = shape(X), brute.loss(X[:, :0], y, binary=True)
    gains = [1 - brute.loss(X[:, [j]], y, binary=True) / null for j in range(7)]
    result = relative_importance(X, y)
    assert_allclose(result.conditional[0], gains, atol=1e-7)
    assert_allclose(result.total, 1 - brute.loss(X, y, binary=True) / null, atol=1e-7)


@pytest.mark.parametrize("binary", [False, True])
def test_a_studys_intervals_compile_little_and_match_refits(binary, drawn, monkeypatch):
    X, y = correlated(1, 300, 5, binary)
    X[:, 4] = (y <= np.median(y)) & (np.arange(300) < 40)  # if binary, a level without events
    with monkeypatch.context() as patch:
        for module in (linear, subsets) if binary else (linear, logistic, subsets):
            for name in [name for name, each in vars(module).items() if hasattr(each, "py_func")]:
                patch.setattr(module, name, None)
        result = cohort_importance(cohort_of(X, y), ImportanceSettings.within(4), n_jobs=1)
    samples = result.samples.to_numpy()[:40]
    refits = [relative_importance(X, y, sample_weight=each).shares for each in drawn[:40]]
    errors = np.sqrt(np.mean((samples - refits) ** 2, axis=0)) / np.std(refits, axis=0)
    assert errors.max() < (0.3 if binary else 1e-9)
    assert_allclose(samples.sum(axis=1), np.sum(refits, axis=1), atol=1e-3)


def test_the_surrogate_cuts_the_error_of_sampling_and_keeps_it_honest(monkeypatch):
    X, y = correlated(2, 300, 9, binary=True)
    options = {"exact": False, "tolerance": 0.5, "n_jobs": 1, "keep": "x0", "r2": "nagelkerke"}
    exact = relative_importance(X, y, keep="x0", r2="nagelkerke").shares
    runs = [relative_importance(X, y, random_state=seed, **options) for seed in range(10)]
    scores = [(run.shares - exact) / run.standard_errors for run in runs]
    assert 0.75 < np.sqrt(np.mean(np.square(scores))) < 1.3
    monkeypatch.setattr(sampled, "surrogate_of", lambda game: None)
    unguided = relative_importance(X, y, **options).standard_errors
    assert runs[0].standard_errors.max() < unguided.max() / 4


def test_slow_exact_work_gives_way_only_to_sampling_that_meets_the_tolerance():
    X, y = correlated(3, 300, 14, binary=True)
    exact = relative_importance(X, y, exact=True, budget=0.5)
    quick = relative_importance(X, y, budget=0.5)
    assert exact.exact and not quick.exact
    assert_allclose(quick.shares, exact.shares, atol=0.003 * exact.total)
    assert relative_importance(X, y, budget=0.5, tolerance=1e-7).exact


def test_guided_orders_follow_each_samples_exact_shares_more_closely(drawn, monkeypatch):
    X, y = correlated(4, 400, 9, binary=True)

    def samples(**options):
        return relative_importance(X, y, bootstrap=20, n_jobs=1, **options).samples.to_numpy()

    guided, counts = samples(budget=0.01), iter(drawn * 2)
    monkeypatch.setattr(resampling, "draw_counts", lambda *_: next(counts))
    monkeypatch.setattr(resampling, "surrogate_of", lambda game: None)
    exact, unguided = samples(exact=True), samples(budget=0.01)
    assert np.std(guided - exact) < np.std(unguided - exact) / 2


@pytest.mark.parametrize("binary", [False, True])
def test_noise_is_called_chance(binary):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 4)), rng.integers(2, size=200) if binary else rng.normal(size=200)
    empty, full = (brute.loss(columns, y, binary=binary) for columns in (X[:, :0], X))
    p = stats.chi2.sf(200 * (empty - full), 4)
    p = p if binary else stats.f.sf((empty / full - 1) * 195 / 4, 4, 195)
    assert f"no better than chance (P = {p:.3f})" in relative_importance(X, y).cautions[0]
    assert not relative_importance(*correlated(0, 200, 4, binary)).cautions


def test_the_verdict_calls_a_lead_clear_only_if_its_interval_is_above_zero():
    X = np.random.default_rng(0).normal(size=(300, 3))
    for second, words in [(0.2, "clearly ahead"), (1.0, "due to chance")]:
        result = relative_importance(X[:, :2], X @ [1, second, 1], bootstrap=200)
        assert words in str(result).replace("\n", " ")
