"""Blanks are handled one way: in the folds, in the published equation and in prediction."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from outcomes import OPTIONS, patients
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from studies import study

from diagnostat import DataError, ShortClassifier, load_model, save_model, validate_model
from diagnostat.tables.design.expectation import fit_expectation
from diagnostat.tables.design.terms import Term, fit_filling_design
from diagnostat.tables.typing.variables import Variable

COVARIANCE = np.array([[1, 0.7, 0.4, 0], [0.7, 1, 0.3, 0], [0.4, 0.3, 1, 0], [0, 0, 0, 1]])
NUMBERS = tuple(map(Variable, "abcd"))


def normal(n_rows, seed=0):
    return np.random.default_rng(seed).multivariate_normal(np.zeros(4), COVARIANCE, n_rows)


def correlated(n_rows, seed=0):
    """`a` decides the outcome, and 40% of it is blank, more often where `b` is low."""
    rng, X = np.random.default_rng(seed + 1), normal(n_rows, seed)
    table = pd.DataFrame(X.round(2), columns=[*"abcd"])
    table["ill"] = np.where(rng.random(n_rows) < expit(2 * X[:, 0] - 0.5), "yes", "no")
    return table.assign(a=table["a"].mask(rng.random(n_rows) < expit(-0.5 - X[:, 1])))


def ordered_when_ill(n_rows=400):
    rng, table = np.random.default_rng(3), correlated(n_rows)
    ordered = rng.random(n_rows) < np.where(table["ill"] == "yes", 0.85, 0.3)
    return table.assign(scan=np.where(ordered, rng.normal(size=n_rows).round(2), np.nan))


def test_a_blank_takes_the_normal_models_conditional_mean():
    values = 50 + 10 * normal(4000)
    values[values[:, 1] < 48, 0] = np.nan  # so that the mean of what is left is too high
    patient = np.array([[np.nan, 35, 60, 55]])
    weights = np.linalg.solve(COVARIANCE[1:, 1:], COVARIANCE[0, 1:])
    expected = 50 + weights @ (patient[0, 1:] - 50)
    assert fit_filling_design(values, NUMBERS).matrix(patient)[0, 0] == pytest.approx(
        expected, abs=1.5
    )


def test_filling_is_the_conditional_mean_of_the_stored_covariance():
    found = fit_expectation(normal(300), NUMBERS)
    covariance = found.loadings @ found.loadings.T + np.diag(found.noise)
    cells = np.array([np.nan, 1.0, np.nan, -0.5])
    standard = ((cells - found.centres) / found.scales)[[1, 3]]
    expected = covariance[::2, 1::2] @ np.linalg.solve(covariance[1::2, 1::2], standard)
    assert_allclose(
        found.columns(cells[None])[0, ::2], (found.centres[::2] + found.scales[::2] * expected)
    )


def test_an_equation_fills_from_its_own_variables_only():
    design = fit_filling_design(normal(500), NUMBERS).with_terms([Term(0), Term(2)])
    rows = design.matrix(np.array([[np.nan, -2, 1, 0], [np.nan, 2, 1, 9], [np.nan, 2, -1, 9]]))
    assert rows[0, 0] == rows[1, 0] > 0 > rows[2, 0]


def test_a_blank_category_takes_each_levels_chance():
    x = normal(2000)[:, 0]
    values = np.column_stack([x, np.digitize(x + normal(2000, 1)[:, 3] / 2, [-0.5, 0.5])])
    design = fit_filling_design(values, (Variable("x"), Variable("grade", ("I", "II", "III"))))
    new = np.array([[-2, np.nan], [2, np.nan]])
    chances = design.matrix(new)[:, 1:]
    assert (chances >= 0).all() and (chances.sum(axis=1) <= 1 + 1e-12).all()
    assert chances[0, 1] < 0.1 and chances[1, 1] > 0.6
    assert design.impute(new)[:, 1].tolist() == [0, 2]


def test_a_wild_value_does_not_reach_a_patients_other_variables():
    values = normal(300)
    wild = np.vstack([values, [0, 1e6, 0, 0]])
    new = np.array([[np.nan, 1, 0, 0], [np.nan, 1e6, 0, 0]])
    clean, spoilt = (fit_filling_design(each, NUMBERS).matrix(new)[:, 0] for each in (values, wild))
    assert_allclose(spoilt, clean, atol=0.1)
    assert abs(spoilt[1]) < 3


def test_a_wide_table_stores_too_little_to_give_its_rows_back():
    values = np.random.default_rng(0).normal(size=(60, 400))
    found = fit_expectation(values, [Variable(str(j)) for j in range(400)])
    assert found.loadings.shape[1] <= 5


@pytest.mark.parametrize("models", ["short", "lasso", "catboost", "logistic"])
def test_the_saved_model_fills_as_the_study_did(tmp_path, models):
    table = correlated(200)  # the lasso keeps `a` alone, which many patients lack
    result = study(table, models=models)
    save_model(result.model, tmp_path / "model.zip")
    saved = load_model(tmp_path / "model.zip")
    expected = expit(result.final.rules[models].model.scores(result.cohort.values))
    assert_allclose(saved.predict_proba(table)[:, 1], expected)
    assert not any(each.design.blank_terms for each in result.final.equations.values())
    if result.equation is not None:
        assert_allclose(saved.explain(table).risks, expected)


def test_a_specified_model_is_validated_as_it_is_saved():
    table, others = correlated(1500), correlated(20_000, seed=5)
    result = study(table, models="logistic", predictors=[*"abc"], folds=5, repeats=1)
    true = roc_auc_score(others["ill"] == "yes", result.predict_proba(others)[:, 1])
    assert result.procedure.held_out["auc"].estimate == pytest.approx(true, abs=0.02)
    assert result.procedure.held_out["calibration_slope"].estimate == pytest.approx(1, abs=0.15)
    assert_allclose(result.equation.coef, result.inference.slopes["coef"])
    assert_allclose(result.equation.coef, [2, 0, 0], atol=0.3)


@pytest.mark.parametrize("family", OPTIONS)
def test_a_fold_fits_a_specified_model_as_the_whole_table_does(family, monkeypatch):
    monkeypatch.setattr("diagnostat.models.imputed.FOLD_IMPUTATIONS", 40)  # to remove their noise
    table = patients(family, 240)
    table.loc[table["v"] > 0.3, "marker"] = np.nan
    plain = {"gaussian": "linear", "cox": "cox"}.get(family, "logistic")
    folds, options = np.arange(240) % 2, OPTIONS[family] | {"models": plain}
    whole, half = study(table, **options, folds=folds), study(table[::2], **options)
    expected = half.model.scores(whole.cohort.values[1::2])
    found = whole.predictions.scores[0, 1::2]
    assert np.abs(found - expected).mean() < 0.15 * expected.std()


def test_blanks_that_say_much_are_asked_about_and_each_answer_settles_it():
    table = ordered_when_ill()
    with pytest.raises(DataError) as raised:
        study(table, models="short")
    (question,) = raised.value.questions
    assert (question.kind, question.columns) == ("telling_blank", ("scan",))
    used, filled = (study(table, models="short", **c.options) for c in question.choices)
    aucs = [each.procedure.held_out["auc"].estimate for each in (used, filled)]
    assert aucs[0] > aucs[1] + 0.03
    assert "blank(scan)" in used.equation.design.names and not filled.equation.design.blank_terms
    assert "may not carry over" in " ".join(str(used).split())


def test_a_panel_that_is_blank_together_raises_one_question():
    table = ordered_when_ill().assign(second=lambda t: t["scan"] * 0 + t["d"])
    with pytest.raises(DataError) as raised:
        study(table, models="short")
    (question,) = raised.value.questions
    for choice in question.choices:
        study(table, models="short", **choice.options)


def test_use_blanks_is_refused_where_it_would_do_nothing():
    with pytest.raises(DataError, match="not a predictor with blanks"):
        study(correlated(100), use_blanks="b")
    with pytest.raises(DataError, match="specified in advance"):
        study(correlated(100), models="logistic", use_blanks="a")


def test_an_estimator_cannot_ask_so_it_uses_blanks_that_say_much():
    X = ordered_when_ill()
    y = X.pop("ill")
    assert ShortClassifier().fit(X, y).equation_.design.blank_terms == [4]
    assert ShortClassifier(use_blanks=()).fit(X, y).equation_.design.blank_terms == []


def test_synthetic_patients_are_blank_as_their_parents_are():
    table = ordered_when_ill(600).assign(scan=lambda t: t["d"].where(t["scan"].isna()))
    table = table.drop(table.index[table["ill"] == "yes"][80:])
    result = study(table, models="smoteenn_logistic", use_blanks="scan")
    plain, resampled = (
        result.model.equation(name).to_series()["blank(scan)"] for name in ("logistic", None)
    )
    assert plain > 1.5 and resampled == pytest.approx(plain, rel=0.4)


def test_a_validation_says_that_far_more_values_are_blank():
    saved, new = study(correlated(300), models="logistic").model, correlated(300, seed=7)
    assert validate_model(saved, new).newly_blank == []
    text = str(validate_model(saved, new.assign(b=new["b"].mask(new.index % 3 == 0))))
    assert "b: far more values are missing" in " ".join(text.split())
