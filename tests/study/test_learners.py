"""XGBoost and scikit-learn's models, side by side, and what is saved of them."""

import json
import sys
import zipfile
from functools import cache

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy.special import logit
from sklearn.metrics import brier_score_loss, f1_score, recall_score, roc_auc_score
from sklearn.neural_network import MLPClassifier
from studies import noise, study, ward

from diagnostat import load_model, save_model, write_study
from diagnostat.errors import DataError
from diagnostat.fitted.composite import singles
from diagnostat.models import registry
from diagnostat.models.extreme_boosting import RATE, ROW_SHARE, boost
from diagnostat.models.training import new_training
from diagnostat.report.analyses.study.paper import study_report
from diagnostat.report.analyses.study.reliance import rival_reliance
from diagnostat.report.voice import report_voice
from diagnostat.study.export import results_json
from diagnostat.text.blocks import Paragraph

NEW = ("xgboost", "tree", "neural", "svm", "knn")
QUICK = {"folds": 2, "repeats": 1}


@cache
def compared():
    models = ["logistic", *NEW, "svm+lasso", "smoteenn_xgboost"]
    return study(ward(3, 260, 2.5), models=models, holdout=0.3, **QUICK)


def report_of(result, lang="en"):
    return study_report(result, None, report_voice(lang))


def text_of(result):
    return " ".join(b.text for b in report_of(result).blocks if isinstance(b, Paragraph))


def training_of(result):
    cohort = result.cohort
    return new_training(result.recipe, cohort.variables, cohort.values, cohort.y, None, [0])


def test_boosting_on_our_likelihood_is_xgboosts_own_logistic_objective():
    from xgboost import DMatrix, train

    training = training_of(compared())
    X, y = training.matrix, training.y
    ours, offset = boost(training, training.rows, 2, 30, 1.0)
    settings = {"objective": "binary:logistic", "base_score": y.mean(), "seed": training.seed}
    settings |= {"max_depth": 2, "eta": RATE, "subsample": ROW_SHARE, "max_bin": 64, "nthread": 1}
    own = train(settings, DMatrix(np.clip(X, *np.sort(X, axis=0)[[4, -5]]), y), 30)
    margins = (each.predict(DMatrix(X), output_margin=True) for each in (ours, own))
    assert_allclose(offset + next(margins), next(margins), atol=1e-5)


@pytest.mark.filterwarnings("ignore:lbfgs failed to converge")
def test_the_stored_network_predicts_as_scikit_learn_does():
    training = training_of(compared())
    fitted = training.fit("neural")
    (network,), decay = singles(fitted.model), fitted.settings["weight_decay"]
    own = MLPClassifier(8, "tanh", solver="lbfgs", alpha=decay, max_iter=100)
    standard = network.scaling(training.matrix)
    own.set_params(random_state=training.seed).fit(standard, training.y)
    assert_allclose(network.scores(training.values), logit(own.predict_proba(standard)[:, 1]))


def test_each_models_figures_are_those_of_its_predictions_for_the_same_patients():
    result = compared()
    listed, held_out = json.loads(results_json(result))["named_models"], result.held_out
    new = result.cohorts["validation"].cohort
    for name in result.recipe.named:
        rule = result.final.rules[name]
        risks = result.family.response(rule.model.scores(new.values))
        called = risks >= rule.cutoffs["threshold"]
        wanted = {
            "auc": roc_auc_score(new.y, risks),
            "brier": brier_score_loss(new.y, risks),
            "f1": f1_score(new.y, called),
            "sensitivity": recall_score(new.y, called),
            "specificity": recall_score(new.y, called, pos_label=0),
            "accuracy": np.mean(called == new.y),
        }
        found = listed["validation"][name]
        assert {key: found[key]["estimate"] for key in wanted} == pytest.approx(wanted)
        own = brier_score_loss(held_out["event"], held_out[name])
        assert listed["development"][name]["brier"]["estimate"] == pytest.approx(own)
        assert wanted["auc"] > 0.55
    headline = result.cohorts["validation"].performance["auc"].to_dict()
    assert listed["validation"][result.recommended]["auc"] == pytest.approx(headline)


def test_models_that_hold_rows_are_never_chosen_or_saved(tmp_path):
    result, unsaved = compared(), {"svm", "knn", "svm+lasso"}
    assert unsaved.isdisjoint([result.recommended, *result.validation.chosen])
    save_model(result.model, tmp_path / "model.zip")
    saved = load_model(tmp_path / "model.zip")
    assert saved.models.keys() == result.models.keys() - unsaved == {*result.saved_models}
    for name in saved.models:
        own = result.final.rules[name].model.scores(result.cohort.values)
        assert_allclose(saved.scores(result.cohort.values, name), own)
    with zipfile.ZipFile(tmp_path / "model.zip") as archive:
        assert {name.rpartition(".")[2] for name in archive.namelist()} == {"json", "npy"}
    assert "served only for comparison" in text_of(result)
    assert registry.members("ensemble", ["lasso", "svm", "neural"]) == ["lasso", "neural"]


def test_such_a_model_alone_is_the_final_one_and_nothing_is_saved(tmp_path):
    result = study(ward(3, 260, 2), models="knn", holdout=0.3, **QUICK)
    assert result.recommended == result.cohorts["validation"].model == "knn"
    write_study(result, tmp_path)
    assert not (tmp_path / "model.zip").exists()
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "no model was saved" in page and "The saved model" not in page
    with pytest.raises(DataError, match="no model file may hold"):
        save_model(result.model, tmp_path / "model.zip")


def test_the_report_has_one_figure_of_each_kind_and_states_the_settings():
    result = compared()
    names = [figure.name for figure in report_of(result, "zh").figures]
    wanted = ["models_roc", "models_calibration", "models_decision_curve"]
    assert [name for name in names if name.startswith("models")] == wanted
    text, fitted = text_of(result), result.final.fitted
    assert result.recommended == "neural" and "no exact SHAP values" in text
    assert {"trees_shap_summary", "trees_shap_dependence", "trees_shap_patient"} <= {*names}
    assert f"k = {fitted['knn'].settings['neighbours']}," in text
    assert f"and {singles(fitted['xgboost'].model)[0].booster.num_boosted_rounds()} trees" in text


def test_a_rival_is_not_judged_in_a_cohort_that_lacks_its_variable(tmp_path):
    ward(5, 120).drop(columns=["noise", "patient_id"]).to_csv(
        path := tmp_path / "other.csv", index=False
    )
    options = {"validate_on": str(path), "for_cohort": "other:accept=noise", "size": 4}
    result = study(ward(4, 300, 2), models=["short", "knn"], **options, **QUICK)
    found = result.compared["other"]
    assert list(found.models) == ["short"] and found.lacking == {"knn": ["noise"]}
    for figure in report_of(result).figures:
        if figure.name.startswith("models_"):
            assert "could not be judged without noise" in figure.caption
            figure.draw((canvas := Figure(layout="constrained")).add_subplot())
            development, other = (ax.get_legend().get_texts() for ax in canvas.axes)
            assert len(other) and "Nearest" in development[1].get_text()
            assert not any("Nearest" in text.get_text() for text in other)


def test_no_rival_is_said_to_rely_on_a_variable_that_it_does_not_use():
    options = {"select": "univariable", "importance": True}
    result = study(ward(3, 260, 2), models=["logistic", "tree", "xgboost"], **options, **QUICK)
    (table,) = rival_reliance(result, report_voice("en"))
    rivals = [name for name in result.permutation_importance if name != result.recommended]
    for column, name in enumerate(rivals, 1):
        used = {result.cohort.variables[j].name for j in result.model.used(name)}
        assert {row[0] for row in table.rows if row[column] != "–"} == used
        assert "noise" not in used


def other_outcome(family):
    table, rng = ward(6, 160).drop(columns="ill"), np.random.default_rng(0)
    index = (table["sodium"] - 140) / 3 + rng.normal(size=len(table)) / 2
    if family == "gaussian":
        return table.assign(y=5e-6 * (index + 20)), {"event": None, "family": family}
    if family == "cox":
        time = np.exp(-index) * 10
        table = table.assign(y=(time < 20) * 1, months=np.minimum(time, 20))
        return table, {"event": 1, "time": "months", "horizon": 10}
    grades = pd.qcut(index, 3, labels=False) + 1
    return table.assign(y=grades), {"event": None, "family": family}


@pytest.mark.parametrize("family", ["gaussian", "cox", "ordinal", "multinomial"])
def test_every_family_is_served_and_calibrated(family, tmp_path):
    table, options = other_outcome(family)
    result = study(table, outcome="y", models=list(NEW), **options, **QUICK)
    save_model(result.model, tmp_path / "model.zip")
    saved, key = load_model(tmp_path / "model.zip"), result.family.loss_name
    for name in NEW:
        found = result.models[name].held_out
        assert found[result.family.headline].exceeds(result.family.chance), name
        assert found[key].estimate < result.models["intercept"].held_out[key].estimate, name
    values = result.cohort.values
    for name in ("xgboost", "tree", "neural"):
        assert_allclose(saved.scores(values, name), result.model.scores(values, name))
    if family != "multinomial":
        scores = saved.scores(values[:9], "xgboost").reshape(9, -1)[:, 0]
        assert_allclose(
            saved.explain(table[:9], "xgboost").log_odds, scores, 1e-5, 1e-6 * scores.std()
        )
    assert "models_calibration" in [figure.name for figure in report_of(result).figures]


def test_neighbours_that_tie_are_not_taken_by_their_outcome():
    table = noise(0, 400, 200, 1).assign(x0=np.repeat(["a", "b"], 200))
    table.loc[200:320, "ill"] = "yes"
    result = study(table, models="knn", **QUICK)
    (raw,) = singles(result.final.rules["knn"].model)
    assert_allclose(
        result.family.response(raw.scores(np.array([[0.0], [1.0]]))), [0.5, 0.8], atol=0.2
    )


def test_without_the_extra_the_error_says_how_to_get_it(monkeypatch, tmp_path):
    save_model(compared().model, tmp_path / "model.zip")
    monkeypatch.setitem(sys.modules, "xgboost", None)
    with pytest.raises(DataError, match="pip install xgboost-cpu"):
        study(ward(), models="smoteenn_xgboost")
    saved = load_model(tmp_path / "model.zip")
    assert np.isfinite(saved.predict_proba(ward()[:3], "logistic")).all()
    with pytest.raises(DataError, match="needs XGBoost"):
        saved.predict_proba(ward()[:3], "xgboost")


def test_too_many_rows_for_a_kernel_are_refused_before_any_fit():
    with pytest.raises(DataError, match="limited to 10,000"):
        study(noise(0, 10_001, 5_000, 2), models=["lasso", "svm"])
