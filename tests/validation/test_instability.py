"""Cross-validated intervals are widened by the model's instability, and by no more."""

from dataclasses import replace

import numpy as np
import pytest

from diagnostat.validation.folds import assign_folds
from diagnostat.validation.instability import probe_rows, trained_on
from diagnostat.validation.measures import differences, estimates
from diagnostat.validation.numeric import numeric_measures
from diagnostat.validation.predictions import Predictions


def least_squares(X, y, repeats, seed=0):
    rng = np.random.default_rng(seed)
    folds = np.array([assign_folds(np.zeros(len(y)), 5, rng) for _ in range(repeats)])
    fits = np.array(
        [[X @ np.linalg.lstsq(X[row != k], y[row != k])[0] for k in range(5)] for row in folds]
    )
    scores = np.take_along_axis(fits, folds[:, None], axis=1)[:, 0]
    probes = trained_on(fits[0][:, probe_rows(len(y))], folds[0])
    return Predictions(y, scores, {}, folds, cross_validated=True, probes=probes)


def table(n_rows, signal, seed=0, n_columns=30):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns))
    return X, signal * X[:, 0] + rng.normal(size=n_rows)


@pytest.mark.parametrize("repeats", [1, 4])
@pytest.mark.parametrize(("n_rows", "signal"), [(600, 0.0), (600, 0.5), (6000, 0.5)])
def test_instability_is_the_known_share_of_noise_in_least_squares(n_rows, signal, repeats):
    noise = 30 / (0.8 * n_rows - 31)
    found = [least_squares(*table(n_rows, signal, seed), repeats).instability for seed in range(8)]
    assert np.mean(found) == pytest.approx(noise / (noise + signal**2), rel=0.2)


@pytest.mark.parametrize(("signal", "least"), [(0.0, 1.5), (1.0, 1.0)])
def test_the_variance_of_a_gain_is_that_of_its_errors_over_many_studies(signal, least):
    errors, variances, plain = [], [], []
    for seed in range(300):
        X, y = table(300, signal, seed, n_columns=4)
        model = least_squares(X, y, 2, seed)
        nothing = replace(model, scores=0 * model.scores)
        pair = [{"rmse": numeric_measures(each)["rmse"]} for each in (model, nothing)]
        gain = differences(model, *pair, model.instability_beside(nothing))["rmse"]
        missed = np.linalg.lstsq(X, y)[0] - [signal, 0, 0, 0]
        errors.append(gain.estimate - np.sqrt(1 + missed @ missed) + np.sqrt(1 + signal**2))
        variances.append(gain.variance)
        plain.append(differences(model, *pair, 0.0)["rmse"].variance)
    assert np.mean(variances) == pytest.approx(np.mean(np.square(errors)), rel=0.3)
    assert least < np.mean(variances) / np.mean(plain) < least * 1.35


def test_one_fit_or_one_fold_is_not_widened_and_an_unknown_instability_doubles():
    model = least_squares(*table(300, 0.3), 1)

    def widening(predictions):
        fixed = replace(predictions, cross_validated=False)
        found = [estimates(each, numeric_measures(each)) for each in (predictions, fixed)]
        return found[0]["r2"].variance / found[1]["r2"].variance

    assert widening(model) == pytest.approx(1 + model.instability)
    assert widening(replace(model, probes=None)) == pytest.approx(2)
    assert widening(model.subset(np.flatnonzero(model.folds[0] == 0))) == 1


def test_a_wild_score_or_blank_probes_do_not_decide_the_instability():
    model = least_squares(*table(400, 0.5), 3)
    wild = model.scores.copy()
    wild[:, 0] = 1e6
    assert replace(model, scores=wild).instability == pytest.approx(model.instability, rel=0.05)
    once, probes = model.first_repeats(1), model.probes.copy()
    probes[:, ::3] = np.nan
    assert replace(once, probes=probes).instability == pytest.approx(once.instability, rel=0.2)
