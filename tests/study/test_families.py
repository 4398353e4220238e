"""One engine, model file and table of predictions serve every kind of outcome."""

import json
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose
from outcomes import OPTIONS, patients
from sklearn.metrics import log_loss, r2_score
from studies import study

from diagnostat import DataError, load_model, predict_table, save_model, validate_model
from diagnostat.study.export import results_json


@cache
def default_study(name):
    return study(patients(name, 200, 1.5), **OPTIONS[name], models=None, folds=2, repeats=1)


@pytest.mark.parametrize("name", OPTIONS)
def test_every_model_predicts_and_survives_its_file(name, tmp_path):
    result, new = default_study(name), patients(name, 1500, 1.5, seed=1)
    family = result.family
    assert result.predicts and result.recommended == "short" and 0 in result.model.used()
    assert json.loads(results_json(result))["family"] == name
    save_model(result.model, tmp_path / "model.zip")
    loaded = load_model(tmp_path / "model.zip")
    read = loaded.read(new, outcome=loaded.outcome)
    losses = {}
    for model in loaded.models:
        scores = loaded.scores(read.values, model)
        assert_allclose(scores, result.model.scores(read.values, model), atol=1e-12)
        losses[model] = family.loss(read.y, scores).mean()
    null = losses.pop("intercept")
    assert [model for model, loss in losses.items() if loss >= null] == []
    held_out = result.procedure.held_out[family.headline]
    found = validate_model(loaded, new).performance[family.headline].estimate
    assert held_out.lower < found < held_out.upper


@pytest.mark.parametrize("name", OPTIONS)
def test_noise_predicts_nothing(name):
    table = patients(name, 200, strength=0.0)
    assert not study(table, **OPTIONS[name], models=["short", "lasso"]).predicts


def test_the_columns_have_their_documented_names_and_meanings():
    for name in ("multinomial", "ordinal"):
        result, columns = default_study(name), [f"recommended:{label}" for label in "abcd"]
        expected = log_loss(result.held_out["observed"], result.held_out[columns])
        assert result.procedure.held_out["log_loss"].estimate == pytest.approx(expected)
        risks = predict_table(result.model, patients(name, 20)).table.filter(like="risk:")
        assert_allclose(risks.sum(axis=1), 1)
    number = default_study("gaussian")
    expected = r2_score(number.held_out["observed"], number.held_out["recommended"])
    assert number.procedure.held_out["r2"].estimate == pytest.approx(expected)
    risks = predict_table(default_study("cox").model, patients("cox", 20)).table
    assert (risks["risk"] < risks["risk:2"]).all()


def test_prediction_intervals_cover_nine_in_ten():
    new = patients("gaussian", 5000, seed=2)
    model = study(patients("gaussian", 1000), **OPTIONS["gaussian"], models=["short"]).model
    found = predict_table(model, new).table
    assert new["ill"].between(found["lower"], found["upper"]).mean() == pytest.approx(
        0.9, abs=0.025
    )


def test_the_units_of_a_number_do_not_matter():
    table, options = patients("gaussian", 150), OPTIONS["gaussian"] | {"models": ["mcp", "short"]}
    small, large = (study(table.assign(ill=table["ill"] * k), **options) for k in (1e-6, 1e6))
    assert_allclose(small.summary()["r2"], large.summary()["r2"], atol=1e-4)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("gaussian", {"threshold": 0.3}, "does not apply"),
        ("gaussian", {"models": ["score"]}, "not for this kind"),
        ("ordinal", {"models": ["smoteenn_lasso"]}, "not for this kind"),
        ("cox", {"prevalence": 0.1}, "does not apply"),
        ("cox", {"horizon": None}, "`horizon`"),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(name, options, message):
    with pytest.raises(DataError, match=message):
        study(patients(name, 100), **OPTIONS[name] | options)


def test_challengers_are_compared_in_the_first_repeat_and_never_recommended():
    result = study(patients("binomial", 120), event=1, models=None, folds=2)
    held, first = result.held_out, result.held_out["repeat"] == 1
    assert held["forest"].notna().equals(first) and held["short"].notna().all()
    assert set(result.validation.chosen) <= {"short", "full"}
    gap = np.subtract(
        *(log_loss(held["event"][first], held[n][first]) for n in ("forest", "logistic"))
    )
    assert result.models["forest"].versus_logistic["log_loss"].estimate == pytest.approx(gap)
    assert not {"short", "full", "score"} & result.final.fitted["combination"].weights.keys()


def test_the_size_curve_and_the_cards_groups_are_held_out():
    table = patients("binomial", 600, strength=1.5)
    result = study(table, event=1, models=["short", "score"], bootstraps=10)
    one = study(table, event=1, models=["short"], size=1)
    assert result.by_size[1]["auc"] == one.models["short"].held_out["auc"]
    rates = np.array([group.observed["1"].estimate for group in result.card_groups])
    assert np.all(np.diff(rates) > 0)
    assert rates @ [group.share for group in result.card_groups] == pytest.approx(
        table["ill"].mean()
    )
    assert 0.005 < result.stability.instability.mean_change < 0.1
