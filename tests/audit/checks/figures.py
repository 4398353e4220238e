"""Every figure in results.json follows from the written predictions and the patients' truth."""

import numpy as np
from audit.case import read_csv
from audit.measures import assert_figures, calibration_slope
from audit.ward import HORIZON, is_analysed
from scipy.special import logit


def held_out_figures(run, name, rows=None):
    """Of one model in held_out.csv, in the repeats that it has."""
    table = run.held_out if rows is None else run.held_out[rows]
    table = table[~np.isnan(run.values(table, name)).reshape(len(table), -1).any(axis=1)]
    threshold = (
        table["threshold"].values if name == "recommended" and "threshold" in table else None
    )
    return run.measure(
        run.truth.iloc[table["row"] - 1],
        run.values(table, name),
        (100 * table["repeat"] + table["fold"]).to_numpy(),
        threshold,
        run.keywords.get("prevalence"),
    )


def cohort_figures(run, name, prevalence=None):
    file, truth, rows = run.cohorts[name]
    values = run.values(run.predict(file) if file else run.predicted)[rows]
    assert not np.isnan(values).any(), f"predict refuses patients of {name}"
    return run.measure(truth[rows], values, 0, run.results["threshold"], prevalence)


def cohort_prevalence(run, name):
    """A cohort is weighted only if its share of events is nearer the case-control table's."""
    if (prevalence := run.keywords.get("prevalence")) is None:
        return None
    _, truth, rows = run.cohorts[name]
    outcomes = truth["outcome"][rows], run.truth["outcome"][run.development]
    own, sampled = (logit(np.mean(each == "yes")) for each in outcomes)
    return prevalence if abs(own - sampled) < abs(own - logit(prevalence)) else None


def the_saved_model_gives_the_studys_predictions(run):
    rows, results = run.development, run.results
    values = run.values(run.predicted)[rows]
    assert not np.isnan(values).any(), "predict refuses patients whom the model was built on"
    threshold, prevalence = results["threshold"], run.keywords.get("prevalence")
    found = run.measure(run.truth[rows], values, 0, threshold, prevalence)
    assert_figures(results["procedure"]["apparent"], found, "apparent")
    assert_figures(results["models"][results["recommended"]]["apparent"], found, "the final model")
    if threshold is not None:
        called = (run.predicted["predicted"] == "yes")[rows]
        clear = np.abs(values - threshold) > 1e-12
        assert (called == (values > threshold))[clear].all(), "predict uses another threshold"


def each_cohorts_figures_follow_from_the_saved_model(run):
    assert set(run.results["cohorts"]) == set(run.cohorts), "other cohorts than were asked for"
    for name in run.cohorts:
        found = cohort_figures(run, name, cohort_prevalence(run, name))
        assert_figures(run.results["cohorts"][name], found, name)
    if run.case["cohort"] == "overlapping":
        assert not run.results["pooled_cohorts"], "overlapping cohorts are pooled"


def held_out_figures_follow_from_their_file(run):
    found = held_out_figures(run, "recommended")
    stated = run.results["procedure"]["held_out"]
    assert_figures(stated, found, "the procedure")
    for name, model in run.results["models"].items():
        assert_figures(model["held_out"], held_out_figures(run, name), name)
    for name, model in [("recommended", run.results["procedure"]), *run.results["models"].items()]:
        if model.get("first_repeat"):
            found = held_out_figures(run, name, run.held_out["repeat"] == 1)
            assert_figures(model["first_repeat"], found, f"the first repeat of {name}")
    slope = stated.get("calibration_slope", {}).get("estimate")
    if run.family == "binomial" and "prevalence" not in run.keywords and slope is not None:
        again = calibration_slope(run.held_out["event"], run.held_out["recommended"].to_numpy())
        assert abs(slope - again) < 1e-3, f"the calibration slope is {again}, not {slope}"


def subgroups_follow_from_the_held_out_file(run):
    for column in run.keywords.get("subgroup", ()):
        levels = run.truth["smoker"].to_numpy()[run.held_out["row"] - 1]
        for stratum in run.results["subgroups"][column]:
            rows, key = levels == stratum["level"], run.headline
            assert stratum["rows"] == run.held_out["row"][rows].nunique(), "a subgroup's size"
            if stratum["performance"].get(key, {}).get("estimate") is not None:
                found = held_out_figures(run, "recommended", rows)
                assert_figures(stratum["performance"], {key: found[key]}, stratum["level"])


def the_counts_are_of_the_development_cohort(run):
    truth = run.truth[run.development]
    counts = {"rows": len(truth), "patients": truth["record"].nunique()}
    events = truth[truth["outcome"] == "yes"]
    if len(events):
        counts["events"] = len(events)
    if run.family == "cox":
        counts["events_by_horizon"] = (events["months"] <= HORIZON).sum()
    assert {key: run.results[key] for key in counts} == counts, f"the counts should be {counts}"


def each_patient_is_in_one_place(run):
    table, development = run.held_out, np.flatnonzero(run.development) + 1
    for _, repeat in table.groupby("repeat"):
        assert sorted(repeat["row"]) == list(development), "other rows were held out"
        records = run.truth["record"].to_numpy()[repeat["row"] - 1]
        assert repeat.groupby(records)["fold"].nunique().max() == 1, "a patient is in two folds"
    if not (run.cohorts or "where" in run.keywords):
        return
    listed = read_csv(run.out / "cohorts.csv")
    assert list(listed["row"]) == list(range(1, len(run.truth) + 1)), "cohorts.csv lacks rows"
    assert list(listed["cohort"] == "development") == list(run.development), "cohorts.csv"
    assert list(listed["cohort"] == "excluded") == list(~is_analysed(run.truth)), "exclusions"
    for name, (file, truth, rows) in run.cohorts.items():
        shared = set(truth["record"][rows]) & set(run.truth["record"][run.development])
        assert not shared, f"{name} shares patients with the development cohort"
        if file is None:
            placed = [name in cell.split("; ") for cell in listed["cohort"]]
            assert placed == list(rows), f"cohorts.csv misplaces {name}"


def the_scale_is_the_one_asked_for_or_the_true_one(run):
    is_due = run.case["skew"] == "strong" and run.keywords["log_outcome"] != "never"
    assert bool(run.log) == is_due, f"the outcome's scale is {run.log}"


def a_holdout_is_stratified(run):
    if share := run.keywords.get("holdout"):
        held = run.truth.assign(held=run.cohorts["validation"][2])
        held = held[held["held"] | run.development]
        held["outcome"] = held["outcome"].replace("other", "no")
        strata = held.groupby("outcome" if run.family != "gaussian" else lambda _: 0)["held"]
        # Rounding costs a row. Whole patients, whose two rows may differ, cost several more.
        room = 1.5 if run.case["patients"] == "single" else 8
        gaps = strata.sum() - share * strata.size()
        assert gaps.abs().max() <= room, f"the holdout is off its share by {gaps.to_dict()} rows"


CHECKS = [
    the_saved_model_gives_the_studys_predictions,
    each_cohorts_figures_follow_from_the_saved_model,
    held_out_figures_follow_from_their_file,
    subgroups_follow_from_the_held_out_file,
    the_counts_are_of_the_development_cohort,
    each_patient_is_in_one_place,
    the_scale_is_the_one_asked_for_or_the_true_one,
    a_holdout_is_stratified,
]
