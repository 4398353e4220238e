"""Choosing a skewed outcome's scale, and the limits of its prediction intervals."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import gmean

from diagnostat import DataError, FullRegressor, ShortRegressor
from diagnostat.families.log_scale import chosen_scale, from_scale, log_scales, to_scale
from diagnostat.families.outcome import LogScale, Outcome
from diagnostat.families.prediction_limits import limits
from diagnostat.families.registry import family_of
from diagnostat.validation.thresholds import Decision


def drawn(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 4))
    return X, X @ [0.7, 0.5, -0.4, 0.0], rng.normal(size=rows), rng


def scale(X, y, rule="auto"):
    return chosen_scale(rule, X, y, "y")


@pytest.mark.parametrize("rows", [40, 200, 3000])
def test_a_symmetric_outcome_keeps_its_scale_and_its_even_interval(rows):
    for seed in range(20):
        X, signal, noise, _ = drawn(rows, seed)
        y = 50 + 5 * signal + 5 * noise
        assert scale(X, y) is None
        assert family_of(Outcome("y")).cutoffs(y, 50 + 5 * signal, Decision()).keys() == {
            "lower",
            "upper",
        }


def test_the_logarithm_is_taken_only_where_it_fits_better():
    X, signal, noise, _ = drawn(400)
    assert scale(X, np.exp(signal + noise)).shift == 0
    assert scale(X, np.exp(signal + noise), "never") is None
    assert scale(X, np.exp(signal + noise) - 1) is None  # some are negative
    assert scale(X, np.append(50 + signal[1:] + noise[1:], 5000)) is None  # one wild value
    assert scale(X, 50 + signal + noise, "always").shift == 0
    X[:, 0] = np.exp(X[:, 0])  # the skew is a predictor's, and the errors are even
    assert scale(X, 10 + 5 * X[:, 0] + noise) is None
    with pytest.raises(DataError, match="negative values"):
        scale(X, noise, "always")


def test_the_choice_ignores_the_unit_the_order_and_useless_columns():
    X, signal, noise, rng = drawn(300)
    y = np.exp(7 + signal + noise) * (rng.random(300) > 0.15)
    found, order = scale(X, y), rng.permutation(300)
    assert 0 < found.shift < np.quantile(y[y > 0], 0.25)
    assert scale(X, y / 1000).shift == pytest.approx(found.shift / 1000)
    assert scale(X[order], y[order]) == found
    useless = np.column_stack([np.ones(300), np.full(300, np.nan), rng.normal(size=(300, 500))])
    assert scale(useless, y + 1) == scale(useless[:, :2], y + 1) is not None
    assert log_scales(np.array([0.0, 0, 1, 1, 2, 3, 9]))[0] == LogScale(1.0, 0.0, 9.0)


def test_the_constant_is_larger_where_zeros_would_drown_the_signal():
    X, signal, noise, rng = drawn(1000)
    y = np.exp(7 + 1.3 * signal + noise)
    by_chance, by_signal = y * (rng.random(1000) > 0.15), y * (signal > -1)
    assert scale(X, by_chance) == log_scales(by_chance)[1]
    assert scale(X, by_signal) == log_scales(by_signal)[0]


@pytest.mark.parametrize("kind", ["lognormal", "growing", "days", "zeros", "slight"])
def test_intervals_cover_in_each_fifth_of_new_patients(kind):
    X, signal, noise, rng = drawn(23_000)
    y = {
        "lognormal": np.exp(signal + noise),
        "growing": np.exp(0.5 * signal + noise * 0.5 * np.exp(0.3 * signal)),
        "days": 1.0 + rng.negative_binomial(2, 2 / (2 + np.exp(1.2 + 0.6 * signal))),
        "zeros": np.exp(7 + 0.7 * signal + noise) * (rng.logistic(size=len(X)) < 1.5 + signal),
        "slight": np.exp(3 + 0.17 * signal + 0.17 * noise),
    }[kind]
    log = scale(X[:3000], y[:3000])
    assert (log is None) == (kind == "slight")
    family = family_of(Outcome("y", log=log))
    scores = np.polyval(np.polyfit(signal[:3000], family.link(y[:3000]), 1), signal)
    found = family.predicted(scores, family.cutoffs(y[:3000], scores[:3000], Decision()))
    covered = ((found["lower"] <= y) & (y <= found["upper"]))[3000:]
    shares = covered[np.argsort(scores[3000:])].reshape(5, -1).mean(axis=1)
    assert shares.min() >= 0.85 and shares.max() <= 0.95
    assert found["lower"].min() >= 0


def test_scores_that_differ_only_by_jitter_share_an_interval():
    """A patient's left-out mean falls as their outcome rises, which must not narrow anything."""
    y = np.exp(drawn(1000)[2])
    family = family_of(Outcome("y", log=LogScale(0.0, 0.01, 50.0)))
    left_out = (np.log(y).sum() - np.log(y)) / 999
    found = limits(np.array([1.0, 100.0]), family.cutoffs(y, left_out, Decision()))
    assert_allclose(found["upper"] / [1, 100], np.quantile(y / gmean(y), 0.95), rtol=0.03)
    assert_allclose(found["lower"] / [1, 100], np.quantile(y / gmean(y), 0.05), rtol=0.03)


@pytest.mark.parametrize("estimator", [FullRegressor, ShortRegressor])
def test_an_estimator_equals_one_fitted_to_the_logarithm(estimator):
    X, signal, noise, _ = drawn(200)
    y = np.exp(3 + signal + noise) * (noise > -1.3)
    X = X.round().clip(-1, 1)  # on a log scale, a curve ends before its few farthest values
    fitted = estimator().fit(X, y)
    log = fitted.log_scale_
    by_hand = estimator(log_outcome="never").fit(X, to_scale(log, y))
    assert_allclose(
        fitted.predict(X), np.clip(np.exp(by_hand.predict(X)) - log.shift, 0, log.ceiling)
    )
    assert_allclose(fitted.effects(X)["ratio"], np.exp(by_hand.effects(X)["difference"]))
    assert_allclose(
        fitted.predict_interval(X), from_scale(log, np.array(by_hand.predict_interval(X)))
    )
    with pytest.raises(DataError, match="always"):
        estimator(log_outcome="yes").fit(X, y)
