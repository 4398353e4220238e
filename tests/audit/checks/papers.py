"""What the nomogram and machine-learning papers add: selection, optimism, rivals and SHAP."""

import numpy as np
from audit.checks.figures import cohort_prevalence, held_out_figures
from audit.measures import assert_figures
from audit.reading import shows
from scipy.special import logit


def only_selected_variables_are_used(run):
    results = run.results
    if "select" not in run.keywords:
        assert not results["selected"], "variables were selected unasked"
        return
    selected, final = set(results["selected"]), results["models"][results["recommended"]]
    assert set(run.keywords.get("keep", ())) <= selected, "a kept variable was not selected"
    if "odds_ratios" in final and "models" not in run.keywords:
        used = {effect["variable"] for effect in final["odds_ratios"]}
        assert used == selected, f"the model has {used}, but {selected} were selected"
    if run.ward.names["age"] not in selected:
        cells = run.cells.assign(age=run.truth["age"].to_numpy()[::-1])
        again = run.predict(run.ward.write(cells, run.folder / "other ages", "csv"))
        assert np.allclose(run.values(again), run.values(run.predicted), equal_nan=True), "age"
    methods = run.report.part("methods")
    assert "specified in advance" not in methods, "a selected model is called specified"


def the_corrected_figure_is_reported(run):
    procedure, key = run.results["procedure"], run.headline
    if "optimism" not in run.keywords:
        assert not procedure.get("corrected"), "a figure was corrected unasked"
    elif run.results["predicts"]:
        corrected = procedure["corrected"][key]["estimate"]
        assert shows(run.report.part("results"), corrected), f"the results lack {corrected}"
        assert shows(run.report.part("results"), procedure["apparent"][key]["estimate"])


def each_named_model_has_its_own_figures(run):
    compared, key = run.results["named_models"], run.headline
    if len(asked := run.keywords.get("models", ())) < 2:
        return
    assert set(compared) == {"development", *run.cohorts}, "models are compared in other cohorts"
    cells = [cell for table in run.report.tables for row in table.rows for cell in row]
    for name in asked:
        assert_figures(compared["development"][name], {key: held_out_figures(run, name)[key]}, name)
        for cohort, (file, truth, rows) in run.cohorts.items():
            stated = compared[cohort][name]
            assert any(shows(cell, stated[key]["estimate"]) for cell in cells), f"{name} is absent"
            if name in run.saved["models"]:
                values = run.values(run.predict(file, model=name))[rows]
                threshold = run.results["models"][name]["threshold"]
                prevalence = cohort_prevalence(run, cohort)
                found = run.measure(truth[rows], values, 0, threshold, prevalence)
                assert_figures(stated, {k: found[k] for k in found if k in stated}, name)


def no_model_that_holds_patients_is_saved(run):
    assert not {"svm", "knn"} & set(run.saved["models"]), "model.zip holds patients' rows"


def contributions_sum_to_the_prediction(run):
    final = run.results["recommended"]
    if final not in ("tree", "forest", "catboost", "xgboost", "logistic", "linear", "short"):
        return
    if run.family in ("binomial", "gaussian"):
        table = run.predict(explain=True)
        total = table["baseline"] + table.filter(like="contribution:").sum(axis=1)
        values = run.values(table)
        scores = logit(values) if run.family == "binomial" else run.as_modelled(values)
        known = np.abs(scores) < (20 if run.family == "binomial" else np.inf)
        if run.log:  # a prediction stops at these limits, and its contributions do not
            known &= (run.log["floor"] < values) & (values < run.log["ceiling"])
        assert np.allclose(total[known], scores[known], atol=1e-4), "contributions do not add up"


CHECKS = [
    only_selected_variables_are_used,
    the_corrected_figure_is_reported,
    each_named_model_has_its_own_figures,
    no_model_that_holds_patients_is_saved,
    contributions_sum_to_the_prediction,
]
