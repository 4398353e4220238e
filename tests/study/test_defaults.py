"""The defaults that accuracy rests on."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from studies import study, ward

from diagnostat import AdditiveClassifier
from diagnostat.combination.weights import fit_weights
from diagnostat.equation.curves import with_curves
from diagnostat.models.blends import fit_blend
from diagnostat.models.training import new_training
from diagnostat.tables.design.features import numeric_design

MODELS = ["lasso", "additive", "combination", "forest", "catboost", "ensemble"]


@pytest.fixture(scope="module")
def result():
    return study(ward(3, 200), models=MODELS, folds=2, repeats=1)


def inner_log_odds(result, names):
    return np.column_stack([result.final.fitted[name].inner for name in names])


def test_knots_lie_at_the_middles_of_equal_shares():
    design = with_curves(numeric_design(1), np.arange(1.0, 601)[:, None])
    corners = {end for term in design.terms for end in (term.low, term.high)}
    assert corners == {6, 100, 300, 500, 594}


def test_a_repeated_measurement_shares_its_curve_with_its_copy():
    rng = np.random.default_rng(0)
    x = rng.normal(size=400)
    y = rng.random(400) < expit(2 * np.abs(x) - 2)
    model = AdditiveClassifier().fit(pd.DataFrame({"left": x, "right": x}), y)
    assert model.curve("left").max() > 1
    assert_allclose(model.curve("left"), model.curve("right"), atol=0.1)


def test_the_ensemble_is_moved_toward_a_third_for_each_kind_of_model(result):
    ensemble, equations = (result.final.fitted[name] for name in ("ensemble", "combination"))
    parts = equations.weights | {"forest": 1.0, "catboost": 1.0}
    best = fit_weights(inner_log_odds(result, ensemble.weights), result.cohort.y)
    equal = np.array([parts[name] for name in ensemble.weights]) / 3
    assert ensemble.settings["shrinkage"] == pytest.approx(2 / 3)  # 400 / (400 + 200 rows)
    assert_allclose(list(ensemble.weights.values()), best / 3 + 2 * equal / 3, atol=1e-6)


def test_the_combination_keeps_its_best_weights_and_is_one_equation(result):
    weights = result.final.fitted["combination"].weights
    best = fit_weights(inner_log_odds(result, weights), result.cohort.y)
    assert_allclose(list(weights.values()), best)
    assert "combination" in result.final.equations


def test_a_weighting_that_was_asked_for_is_not_shrunk():
    pair = study(
        ward(3, 100), models=["ensemble", "lasso", "forest"], weighting="equal", folds=2, repeats=1
    )
    assert_allclose(list(pair.final.fitted["ensemble"].weights.values()), 1 / 4)


def test_a_rows_outcome_does_not_set_the_shrunken_weights_that_score_it(result):
    cohort = result.cohort
    training = new_training(result.recipe, cohort.variables, cohort.values, cohort.y, None, [0])
    members = {name: result.final.fitted[name] for name in ("lasso", "additive", "catboost")}
    before, (others, held_out) = fit_blend(training, members).inner, training.splits[0]
    flipped = cohort.y.copy()
    flipped[held_out] = 1 - flipped[held_out]
    after = fit_blend(replace(training, y=flipped), members).inner
    assert_allclose(after[held_out], before[held_out])
    assert not np.allclose(after[others], before[others])
