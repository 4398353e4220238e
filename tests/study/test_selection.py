"""Selecting the variables, against R and against brute force, and with the other options."""

import json
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from selecting import METHODS, OUTCOMES, PREDICTORS, clinic, clinic_study, part_text
from studies import noise, study

from diagnostat import load_model, regress, run_study
from diagnostat.errors import DataError
from diagnostat.fitted.composite import variables_used
from diagnostat.fitted.storage import save_model
from diagnostat.linear.unpenalized.fit import fit_unpenalized
from diagnostat.models.selection.lockstep import lasso_columns
from diagnostat.models.selection.narrowing import selected_in
from diagnostat.models.training import new_training
from diagnostat.report.analyses.study.paper import study_report
from diagnostat.study.export import results_json
from diagnostat.study.plan import Plan
from diagnostat.study.preparation import prepare_study
from diagnostat.text.language import Say
from diagnostat.validation.folds import as_splits

# R 4: cv.glmnet of glmnet 5.0, with foldid = 1, 2, ..., 10, 1, ... and grouped multinomial.
GLMNET = {
    ("binomial", "min"): (0.00976742, "x0 x1 x2 x3 x6 x7 site sex"),
    ("binomial", "1se"): (0.0432757, "x0 x1 x2 site"),
    ("gaussian", "min"): (0.0700122, "x0 x1 x2 x3 site"),
    ("gaussian", "1se"): (0.340441, "x0 x1"),
    ("multinomial", "min"): (0.0268808, "x0 x1 x2 x3 x4 x5 x6 site"),
    ("cox", "min"): (0.0143116, "x0 x1 x2 x4 x5 x6 x7 site sex"),
}
# step(direction = "both") on glm, lm, MASS::polr, nnet::multinom and survival::coxph.
STEP = {
    "binomial": ("x4 x5 x3 sex x6 x7", 315.7689, 308.1053),
    "gaussian": ("x6 sex x5 x4 x7 x3", 392.6662, 381.0970),
    "ordinal": ("x6 x3 x5 x7 sex x4", 564.6497, 554.6636),
    "multinomial": ("x7 sex x3 x5 x4 x6", 578.8781, 563.9070),
    "cox": ("site x3 x7 x6 x4 sex", 1978.7730, 1971.4941),
}
# Wald's tests from glm, of each variable alone.
WALD = [3.9452e-8, 0.0035012, 0.00015176, 0.027069, 0.40862]
WALD += [0.21846, 0.93194, 0.0083567, 0.0064618, 0.42937]


def training_of(table, **options):
    """In the table's own order, with R's folds."""
    prepared = prepare_study(Plan.of(**options), table)
    cohort = prepared.cohort
    rows = cohort.values, cohort.y, cohort.patients, [0]
    training = new_training(prepared.recipe, cohort.variables, *rows, True, cohort.patients)
    return replace(training, splits=as_splits(np.arange(len(cohort.y)) % 10))


def selection(family="binomial", table=None, **options):
    table = clinic() if table is None else table
    return selected_in(training_of(table, predictors=PREDICTORS, **OUTCOMES[family], **options))


def named(positions):
    return " ".join(PREDICTORS[j] for j in positions)


def report_of(result, lang="en"):
    report = study_report(result, None, Say(lang))
    return report, {block.name: block for block in report.blocks if getattr(block, "name", "")}


@pytest.mark.parametrize(("family", "rule"), GLMNET)
def test_the_lasso_selects_as_glmnet_does(family, rule):
    found, (lam, names) = selection(family, select="lasso", lambda_rule=rule), GLMNET[family, rule]
    assert named(found.variables) == names
    # For Cox, the next lambda's loss is within 3e-6, which is below the solver's tolerance.
    error = 0.1 if family == "cox" else 1e-4
    assert found.path.lambdas[found.path.chosen] == pytest.approx(lam, rel=error)


@pytest.mark.parametrize("rule", ["min", "1se"])
def test_the_bootstraps_lasso_selects_as_glmnet_does(rule):
    training = training_of(clinic(), predictors=PREDICTORS, outcome="ill", select="lasso")
    X = np.column_stack([training.matrix * 1e4 + 1e6, np.ones(300)])
    used = lasso_columns(X, training.y, training.splits, rule)
    assert not used[-1]
    assert named(np.unique(training.design.owners[used[:-1]])) == GLMNET["binomial", rule][1]


def test_the_bootstraps_lasso_follows_the_general_solver_on_copies():
    whole = training_of(clinic(), predictors=PREDICTORS, outcome="ill", select="lasso")
    same = []
    for seed in range(60):
        rows = np.sort(np.random.default_rng(seed).integers(300, size=300))
        sample = whole.design.variables, whole.values[rows], whole.y[rows], rows, [seed]
        recipes = whole.recipe, replace(whole.recipe, is_refit=True)
        general, quick = (selected_in(new_training(each, *sample)) for each in recipes)
        same.append(general.variables == quick.variables)
    assert sum(same) >= 54  # near its least the loss is flat, so two lambdas can all but tie


@pytest.mark.parametrize("family", STEP)
def test_the_steps_are_those_of_r(family):
    start, *steps = selection(family, select="stepwise").steps
    assert named(each.variable for each in steps) == STEP[family][0]
    assert_allclose([start.criterion, steps[-1].criterion], STEP[family][1:], atol=1e-3)


@pytest.mark.parametrize("starts_empty", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_each_step_is_the_best_of_all_moves(seed, starts_empty):
    """Skewed and correlated columns, on which Wald's and score statistics mislead most."""
    rng = np.random.default_rng(seed)
    X = np.exp(0.7 * (rng.normal(size=(120, 8)) + rng.normal(size=(120, 1))))
    y = (X[:, 0] - X[:, 1] + X[:, 2] / 2 + rng.logistic(size=120) > 1) * 1
    table = pd.DataFrame(X).add_prefix("x").assign(ill=y)
    training = training_of(table, outcome="ill", select="stepwise")
    selector = replace(training.recipe.selector, starts_empty=starts_empty)
    found = selected_in(replace(training, recipe=replace(training.recipe, selector=selector)))

    def aic(variables):
        columns = X[:, sorted(variables)]
        scores = fit_unpenalized(training.family, columns, training.y).scores(columns)
        return 2 * training.family.loss(training.y, scores).sum() + 2 * len(variables) + 2

    current, moves = set() if starts_empty else set(range(8)), []
    while aic(current ^ {best := min(range(8), key=lambda j: aic(current ^ {j}))}) < aic(current):
        current, moves = current ^ {best}, [*moves, best]
    assert [each.variable for each in found.steps[1:]] == moves


def test_a_search_from_every_variable_may_add_one_back_however_many_are_left():
    rng = np.random.default_rng(33)
    X = rng.normal(size=(45, 20)) + rng.normal(size=(45, 6)) @ rng.normal(size=(6, 20))
    y = X[:, :14].sum(axis=1) + 1.5 * rng.normal(size=45)
    table = pd.DataFrame(X).add_prefix("x").assign(y=y)
    training = training_of(table, outcome="y", family="gaussian", select="stepwise")
    selector = replace(training.recipe.selector, starts_empty=False)
    found = selected_in(replace(training, recipe=replace(training.recipe, selector=selector)))

    def aic(variables):
        columns = np.column_stack([np.ones(45), X[:, sorted(variables)]])
        return 45 * np.log(np.linalg.lstsq(columns, y)[1][0]) + 2 * len(variables)

    end = set(found.variables)
    assert len(end) > 45 / 3
    assert found.steps[-1].is_added
    assert min(aic(end ^ {j}) for j in range(20)) > aic(end)


def test_univariable_p_values_are_those_of_glm_and_of_the_printed_table():
    result = clinic_study(select="univariable", select_p=0.01, keep="sex")
    assert_allclose(result.final.selected.p_values, WALD, rtol=1e-3)
    assert result.selected == ["x0", "x1", "x2", "x7", "site", "sex"]
    assert_allclose([own["joint_p"].iloc[0] for own in result.screened.values()], WALD, rtol=1e-3)
    report, blocks = report_of(result)
    verdicts = {row[0]: row[-1] for row in blocks["univariable"].rows if row[0]}
    assert (verdicts["x3"], verdicts["site"], verdicts["sex"]) == ("No", "Yes", "Kept")
    assert "P < 0.01 were selected" in part_text(report, "methods")


@pytest.mark.parametrize("family", ["binomial", "gaussian", "ordinal", "cox"])
def test_a_fold_skips_only_variables_that_could_not_pass(family):
    rng, table = np.random.default_rng(1), clinic().head(80)
    cells = np.exp(
        rng.normal(size=(80, 60)) * np.linspace(0.1, 2, 60) + 0.1 * table[["amount"]].to_numpy()
    )
    extra = pd.DataFrame(cells).add_prefix("z")
    options = {"predictors": [*PREDICTORS, *extra], "select": "univariable", **OUTCOMES[family]}
    whole = training_of(table.join(extra), **options)
    every, quick = selected_in(whole), selected_in(replace(whole, is_final=False))
    assert quick.variables == every.variables
    assert np.isnan(quick.p_values).any() and not np.isnan(every.p_values).any()


@pytest.mark.parametrize("method", ["univariable", "stepwise"])
def test_repeating_each_patients_record_is_no_further_evidence(method):
    table = clinic().assign(patient=[f"P{k}" for k in range(300)])
    repeated = pd.concat([table] * 4, ignore_index=True).assign(visit=np.arange(1200) // 300)
    found = selection(table=repeated, select=method, patient_id="patient")
    assert found.variables == selection(select=method).variables


@pytest.mark.parametrize(
    ("family", "method"), [("binomial", "lasso"), ("cox", "stepwise"), ("ordinal", "univariable")]
)
def test_with_blanks_the_table_and_the_saved_equation_are_one_model(family, method, tmp_path):
    table = clinic()
    table.loc[::9, "x0"] = table.loc[1::7, "x4"] = table.loc[2::13, "site"] = None
    result = clinic_study(family, table, select=method, keep="x5")
    options = {k: v for k, v in OUTCOMES[family].items() if k != "horizon"}
    own = regress(table, predictors=result.selected, n_jobs=1, **options)
    assert "x5" in result.selected and own.imputations == result.inference.imputations > 0
    assert_allclose(result.inference.slopes["p"], own.slopes["p"])
    save_model(result.model, tmp_path / "model.zip")
    saved = load_model(tmp_path / "model.zip")
    assert_allclose(saved.equation().coef, own.slopes["coef"])
    narrow = saved.predict_proba(table[result.selected])
    assert_allclose(narrow, result.predict_proba(table[PREDICTORS]))
    assert json.loads(results_json(result))["selected"] == result.selected
    report, blocks = report_of(result)
    assert "do not allow for the selection" in blocks["coefficients"].note
    methods = part_text(report, "methods")
    assert "no selection" not in methods and "specified in advance" not in methods
    assert {"nomogram", {"stepwise": "steps"}.get(method, method)} <= blocks.keys()


@pytest.mark.parametrize("method", METHODS)
def test_on_noise_the_held_out_auc_averages_a_half(method):
    options = {"models": None, "select": method, "folds": 2, "repeats": 1}
    found = [study(noise(seed, 120, 60, 15), **options).procedure for seed in range(12)]
    held_out = [each.held_out["auc"].estimate for each in found]
    assert abs(np.mean(held_out) - 0.5) < 0.035
    assert np.mean([each.apparent["auc"].estimate for each in found]) > 0.54


def test_held_out_outcomes_reach_neither_the_selection_nor_the_model():
    table, folds = clinic(), np.arange(300) % 2
    changed = table.assign(ill=np.where(folds == 0, 1 - table["ill"], table["ill"]))
    scores = [
        clinic_study(table=each, select="stepwise", folds=folds, repeats=None).predictions.scores[0]
        for each in (table, changed)
    ]
    assert np.array_equal(scores[0][folds == 0], scores[1][folds == 0])
    assert not np.allclose(scores[0][folds == 1], scores[1][folds == 1])


@pytest.mark.parametrize("models", [None, ["logistic", "forest"]])
def test_selecting_nothing_is_reported(models):
    result = clinic_study(select="univariable", select_p=1e-12, models=models, optimism=2)
    assert result.selected == [] and result.is_constant and not result.predicts
    report, blocks = report_of(result)
    assert "selected none of 10" in part_text(report, "verdict")
    assert "univariable" in blocks and "nomogram" not in blocks


def test_named_models_see_only_the_selected_variables_and_the_default_sees_all():
    models = ["logistic", "forest", "lasso+mcp", "score"]
    result = clinic_study(select="stepwise", models=models)
    used = {name: named(variables_used(rule.model)) for name, rule in result.final.rules.items()}
    assert used["logistic"] == used["forest"] == "x0 x1 x2 site"
    assert {*used["lasso+mcp"].split(), *used["score"].split()} <= {*result.selected}
    assert used["full"] == " ".join(PREDICTORS)
    assert "fitted to the selected predictors only" in part_text(report_of(result)[0], "methods")


@pytest.mark.parametrize("method", METHODS)
def test_a_wide_table_leaves_few_enough_terms(method):
    table, level = noise(0, 45, 15, 150), {"select_p": 0.5} if method == "univariable" else {}
    table["x0"] += 1.5 * (table["ill"] == "yes")
    result = study(table, models=None, select=method, folds=2, repeats=1, **level)
    assert "x0" in result.selected and len(result.selected) <= 15
    assert np.isfinite(result.predictions.scores).all()
    text = part_text(report_of(result)[0], "methods")
    assert "every three records" in text
    assert result.final.selected.is_capped or method != "univariable"
    assert ("began with none" in text) == (method == "stepwise")


@pytest.mark.parametrize("method", METHODS)
def test_a_separating_level_and_a_copied_column_still_give_a_finite_model(method):
    table = clinic()
    table["sign"] = np.where((table["ill"] == 1) & (table.index % 5 == 0), "yes", "no")
    table["sum"] = table["x0"] + table["x1"]
    names = [*PREDICTORS, "sign", "sum"]
    result = clinic_study(table=table, predictors=names, select=method)
    assert "sign" in result.selected and result.inference.method == "Firth"
    assert_allclose(result.equation.coef, result.inference.slopes["coef"].dropna())
    assert np.abs(result.equation.coef).max() < 8


def test_with_a_prevalence_the_table_gives_the_saved_models_intercept_too():
    result = clinic_study(select="univariable", prevalence=0.05)
    share = clinic()["ill"].mean()
    shifted = result.inference.table["coef"].iloc[0] + np.log(0.05 / 0.95 * (1 - share) / share)
    assert result.model.equation().intercept == pytest.approx(shifted)
    assert f"the model's is −{-shifted:.3f}" in report_of(result)[1]["coefficients"].note


def test_the_report_says_why_a_selected_sum_is_not_in_the_model():
    result = clinic_study(predictors=["x0", "x2", "s"], derive="s=x0+x2", select="univariable")
    assert (len(result.selected), len(result.equation.used)) == (3, 2)
    assert "is an exact linear function of" in part_text(report_of(result)[0], "supplement")


def test_a_numbers_prediction_interval_allows_for_the_selection():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(90, 50))).add_prefix("x").assign(y=rng.normal(size=90))
    quick = {"folds": 2, "repeats": 1, "bootstraps": 0, "importance": False, "n_jobs": 1}
    result = run_study(table, "y", family="gaussian", select="stepwise", **quick)
    errors = table["y"] - result.final.fitted["linear"].inner
    assert errors.std() > table["y"].std() > 1.2 * result.procedure.apparent["rmse"].estimate


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"select": "forward"}, "stepwise"),
        ({"select": "lasso", "select_p": 0.1}, "only if `select` is univariable"),
        ({"select": "lasso", "keep": PREDICTORS}, "nothing to do"),
        ({"select": "lasso", "groups": {"x0": "a", "x1": "a"}}, "group_lasso"),
        ({"select": "lasso", "use_blanks": "x0"}, "imputes their blanks"),
    ],
)
def test_options_that_would_be_ignored_are_refused(options, words):
    with pytest.raises(DataError, match=words):
        clinic_study(**options)


def test_another_method_replaces_a_plans_p_value():
    plan = Plan.of(outcome="ill", select="univariable", select_p=0.1)
    assert plan.updated(seed=1).select_p == 0.1 and plan.updated(select="lasso").select_p is None


def test_the_guides_command_writes_the_whole_paper_in_chinese(cli, examples):
    guide = (examples.parent / "docs" / "guides" / "nomogram-paper.md").read_text(encoding="utf-8")
    _, command, file, *options = shlex.split(guide.split("```sh\n")[1].split("\n")[0])
    quick = ("--folds", 2, "--repeats", 1, "--no-importance", "--jobs", 1, "--lang", "zh")
    code, _, error = cli(command, examples.parent / file, *options[:-1], 3, *quick)
    assert code == 0, error
    drawn = {each.stem for each in Path("results/figures").iterdir()}
    assert {"lasso", "nomogram", "roc", "clinical_impact", "corrected_calibration"} <= drawn
    assert "重复包括变量筛选在内" in Path("results/report.html").read_text(encoding="utf-8")
    found = json.loads(Path("results/results.json").read_text(encoding="utf-8"))
    assert found["validation"]["optimism"] == 3 and found["rows"] < 288
    assert (
        found["procedure"]["corrected"]["auc"]["estimate"]
        < found["procedure"]["apparent"]["auc"]["estimate"]
    )
