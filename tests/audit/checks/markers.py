"""A diagnostic-accuracy paper's figures are those of the true patients, and are those printed."""

import numpy as np
import statsmodels.api as sm
from audit.measures import censoring_weights
from audit.reading import shows
from audit.ward import HORIZON
from sklearn.metrics import cohen_kappa_score, roc_auc_score, roc_curve

_CELLS = ("true_positives", "false_negatives", "false_positives", "true_negatives")


def _auc(run, rows, values):
    """At the first horizon, each patient is weighted by the chance of not yet being censored."""
    is_ill = (rows["outcome"] == "yes").to_numpy()
    if run.family == "binomial":
        return roc_auc_score(is_ill, values)
    times, has_ended = rows["months"].to_numpy(float), (rows["outcome"] != "no").to_numpy()
    weights = censoring_weights(times, has_ended)
    return roc_auc_score(is_ill & (times <= HORIZON), values, sample_weight=weights)


def _called(values, stated):
    if stated["positive_if"] == "=":
        return values == (stated["cutoff"] == "yes")
    compare = {"≥": np.greater_equal, "≤": np.less_equal, "<": np.less}[stated["positive_if"]]
    return compare(values, stated["cutoff"])


def _assert_counts(stated, called, rows, what):
    ill, called = (rows["outcome"] == "yes").to_numpy(), np.asarray(called)
    counts = [np.sum(side & call) for side in (ill, ~ill) for call in (called, ~called)]
    assert [stated[cell] for cell in _CELLS] == counts, f"the 2x2 table of {what}"


def each_marker_is_judged_on_its_true_patients(run):
    for name, stated in run.markers.items():
        rows = run.patients.dropna(subset=name)
        values = rows[name] * (1 if stated["direction"] == "higher" else -1)
        called, ill = _called(rows[name], stated), rows["outcome"] == "yes"
        assert stated["n"] == len(rows), f"{name} has {len(rows)} rows"
        found, expected = stated["auc"]["estimate"], _auc(run, rows, values)
        assert np.isclose(found, expected), f"the AUC of {name} is {expected}, not {found}"
        if name == "albumin" and "cutoffs" in run.keywords:
            assert (stated["positive_if"], stated["cutoff"]) == ("<", 36), "the given cut-off"
        elif run.family == "binomial" and name != "smoker":
            false, true, _ = roc_curve(ill, values)
            assert np.isclose(stated["youden"]["estimate"], max(true - false)), f"{name}'s cut-off"
        if run.family == "cox":
            counts = {"n": called.sum(), "events": (called & ill).sum()}
            assert stated["groups"]["positive"] == counts, f"the groups of {name}"
            continue
        _assert_counts(stated, called, rows, name)
        if "prevalence" not in run.keywords:
            assert np.isclose(stated["kappa"]["estimate"], cohen_kappa_score(ill, called)), "kappa"


def the_combination_is_the_regression_of_the_true_patients(run):
    if "combine" not in run.keywords or run.ward.competes:
        return
    rows, stated = run.patients, run.written["markers"]["combined"]
    X, ill = rows[list(run.markers)].to_numpy(float), (rows["outcome"] == "yes") * 1
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    if run.family == "cox":
        coef = sm.PHReg(rows["months"], X, ill, ties="efron").fit().params
    else:
        coef = sm.Logit(ill, sm.add_constant(X)).fit(disp=0).params.to_numpy()[1:]
        calls = [_called(rows[name], each) for name, each in run.markers.items()]
        for way, join in {"series": np.all, "parallel": np.any}.items():
            _assert_counts(run.written[way], join(calls, axis=0), rows, way)
    expected = _auc(run, rows, (X @ coef).round(10))
    assert np.isclose(stated["auc"]["estimate"], expected, atol=3e-4), "the combination's AUC"


def the_report_prints_each_auc(run):
    cells = [cell for table in run.report.tables for row in table.rows for cell in row]
    for name, stated in run.written["markers"].items():
        for ends in (stated[key].values() for key in ("auc", "held_out_auc") if key in stated):
            assert any(all(shows(cell, end) for end in ends) for cell in cells), f"AUC of {name}"


CHECKS = [
    each_marker_is_judged_on_its_true_patients,
    the_combination_is_the_regression_of_the_true_patients,
    the_report_prints_each_auc,
]
