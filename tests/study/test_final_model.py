"""The report describes the model that was asked for, saved and validated."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from outcomes import OPTIONS, patients
from pages import Page, part_text
from sklearn.metrics import roc_auc_score
from studies import study, ward

from diagnostat import load_model, regress, run_study, write_study
from diagnostat.report.analyses.study.paper import study_report
from diagnostat.text.blocks import TableBlock
from diagnostat.text.language import Say


def tables(result):
    report = study_report(result, None, Say())
    return {block.name: block for block in report.blocks if isinstance(block, TableBlock)}


def first_number(cell):
    return float(re.match(r"[+-]?[\d.]+", cell.replace("−", "-"))[0])


@pytest.mark.parametrize(
    ("name", "words", "has_equation"),
    [
        ("group_mcp+group_bridge", "weighted average", True),
        ("hybrid_logistic", "Mahalanobis distance", False),
        ("smoteenn_catboost", "edited nearest neighbours", False),
    ],
)
def test_each_papers_model_gets_its_own_report(cirrhosis, tmp_path, name, words, has_equation):
    result = study(cirrhosis, outcome="cirrhosis", models=name, folds=2, repeats=1)
    write_study(result, tmp_path)
    saved, found = (
        load_model(tmp_path / "model.zip"),
        json.loads((tmp_path / "results.json").read_text()),
    )
    assert saved.recommended == found["recommended"] == name
    assert {"logistic", "short", "full"} < found["models"].keys()
    held_out = pd.read_csv(tmp_path / "held_out.csv")
    assert held_out["recommended"].equals(held_out[name])
    auc = np.mean([roc_auc_score(f["event"], f[name]) for _, f in held_out.groupby("fold")])
    verdict, methods = (
        part_text(tmp_path / "report.html", part) for part in ("verdict", "methods")
    )
    assert f"an AUC of {auc:.3f}" in verdict
    assert words in methods and "Equations were fitted" not in methods
    figures = {path.stem for path in (tmp_path / "figures").iterdir()}
    assert ("nomogram" in figures) == (tmp_path / "calculator.html").exists() == has_equation
    assert ("reliance" in figures) != has_equation
    fitted = result.final.rules[name].model.scores(result.cohort.values)
    assert_allclose(saved.predict_proba(cirrhosis)[:, 1], 1 / (1 + np.exp(-fitted)))


def test_a_named_lasso_is_validated_as_itself(cirrhosis):
    result = study(cirrhosis, outcome="cirrhosis", models="lasso", lambda_rule="1se", holdout=0.3)
    assert result.recommended == "lasso" and set(result.validation.chosen) == {"lasso"}
    assert result.procedure.held_out == result.models["lasso"].held_out
    cohort = result.cohorts["validation"]
    risks = result.model.predict_proba(cirrhosis, "lasso")[cohort.cohort.rows, 1]
    assert cohort.performance["auc"].estimate == pytest.approx(
        roc_auc_score(cohort.cohort.y, risks)
    )


def test_the_choice_is_among_the_names_given_and_no_others():
    table = patients("binomial", 150, 2.0)
    result = study(table, event=1, models=["discriminant", "forest"])
    assert {result.recommended, *result.validation.chosen} <= {"discriminant", "forest"}


def test_the_verdict_gives_the_final_models_own_figure_if_folds_chose_others():
    result = study(ward(), models=["lasso", "mcp", "scad"], folds=6, repeats=1)
    others = 6 - result.validation.chosen[result.recommended]
    own = result.models[result.recommended].held_out["auc"].estimate
    text = " ".join(str(result).split())
    assert others and f"in {others} of 6 folds" in text
    assert f"model had an AUC of {own:.3f}" in text
    found = result.models[result.recommended].held_out
    assert f"calibration slope was {found['calibration_slope'].estimate:.2f}" in text
    assert result.model.development.performance[result.recommended].items() >= found.items()
    assert any("own figures flatter" in each for each in result.model.development.cautions)


def test_a_named_model_that_selects_nothing_is_not_replaced():
    result = study(ward(signal=0.0), models="lasso", lambda_rule="1se")
    assert result.recommended == "lasso" and not result.predicts
    assert "kept no predictor" in " ".join(str(result).split())


def test_cox_alone_has_its_ordinary_inference():
    table = patients("cox", 200)
    result = study(table, **OPTIONS["cox"], models="cox")
    expected = regress(table, "ill", 1, time="months").table
    assert_allclose(
        result.inference.table[["coef", "lower", "p"]], expected[["coef", "lower", "p"]]
    )
    assert_allclose(result.model.equation().coef, expected["coef"])


def test_printed_differences_are_those_of_the_printed_figures():
    result = run_study(ward(), "ill", "yes", folds=2, bootstraps=0, importance=False, n_jobs=1)
    printed = tables(result)
    assert (
        len(printed["candidates"].rows) + len(printed["challengers"].rows) == len(result.models) + 2
    )
    for name in ("candidates", "challengers"):
        whole, *rows = printed[name].rows
        for row in filter(lambda row: row[4], rows):
            gap = first_number(row[3]) - first_number(whole[3])
            assert first_number(row[4]) == pytest.approx(gap, abs=0.0011)


@pytest.mark.parametrize(
    "rule", [{}, {"threshold": 0.2}, {"sensitivity": 0.9}, {"sensitivity": 0.9, "specificity": 0.9}]
)
def test_the_score_card_and_predict_follow_one_rule(cirrhosis, rule):
    from diagnostat import predict_table

    result = study(cirrhosis, outcome="cirrhosis", models="score", **rule)
    found = predict_table(result.model, cirrhosis).table.assign(
        total=result.card.total(result.cohort.values), band=result.card.band(result.cohort.values)
    )
    call = "zone" if len(rule) == 2 else "predicted"
    assert found.groupby("band")[call].nunique().tolist() == [1, 1, 1]
    ends, note = found.groupby(call)["total"].agg(["min", "max"]), tables(result)["card"].note
    if call == "zone":
        assert f"{ends.loc['rule out', 'max']} or less rules the outcome out" in note
        assert f"{ends.loc['rule in', 'min']} or more rules it in" in note
    else:
        assert f"{ends.loc['yes', 'min']} or more counts as positive" in note
        positive = sum(group.share for group in result.card_groups if group.call)
        assert positive == pytest.approx(result.predictions.called.mean())


@pytest.mark.parametrize("models", ["short", "lasso", "forest", "logistic"])
def test_sorting_the_file_changes_no_model_and_no_interval(cirrhosis, models):
    first, second = (
        study(table, outcome="cirrhosis", models=models, folds=2, repeats=1, bootstraps=2)
        for table in (cirrhosis, cirrhosis.sort_values("albumin"))
    )
    assert_allclose(first.predict_proba(cirrhosis), second.predict_proba(cirrhosis), atol=1e-6)
    pd.testing.assert_frame_equal(first.odds_ratios(), second.odds_ratios(), rtol=1e-5)


def test_the_calculator_carries_the_size_the_figures_and_the_cautions(cirrhosis, tmp_path):
    result = study(cirrhosis, outcome="cirrhosis", models="short", holdout=0.3)
    write_study(result, tmp_path)
    text, verdict = Page(tmp_path / "calculator.html").text, result.brief(Say()).blocks
    assert f"{result.rows} records with {result.events} events" in text
    for found in (result.procedure.held_out, result.cohorts["validation"].performance):
        assert f"{found['auc'].estimate:.3f} (95% CI" in text
    (cautions,) = (block.items for block in verdict if type(block).__name__ == "Cautions")
    assert len(cautions) > 1 and all(each in text for each in cautions)


@pytest.mark.parametrize("family", ["binomial", "gaussian"])
def test_no_knot_shows_a_patient_who_lies_apart(family):
    table = patients(family, 70, 2.0).assign(patient_id=np.arange(70) // 2)
    table.loc[:1, "marker"] = 6.37
    result = study(table, **OPTIONS[family], models=["additive", "full"], accept="marker")
    equations = [result.model.equation(name) for name in ("additive", "full", "short")]
    assert not [term for each in equations for term in each.terms_of(0) if 6 < term.high < np.inf]


def test_what_is_worked_by_hand_names_a_conversion(tmp_path):
    result = study(ward(), models=["short", "score"], size=4, convert="age=x*12", accept="age")
    write_study(result, tmp_path)
    assert "recorded units" not in (text := Page(tmp_path / "report.html").text)
    assert "age: x*12" in tables(result)["card"].note and text.count("age: x*12") >= 3


def test_a_final_score_has_one_kind_of_points():
    report = study_report(study(ward(), models="score"), None, Say())
    assert "nomogram" not in {figure.name for figure in report.figures}


def test_the_methods_claim_no_constraint_that_the_model_ignores():
    result = study(ward(), models="discriminant", size=2, keep="age")
    (methods,) = (p for p in study_report(result, None, Say()).parts if p.name == "methods")
    assert not re.search("was set at|We kept", " ".join(block.text for block in methods.blocks))
