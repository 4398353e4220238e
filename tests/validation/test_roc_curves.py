"""A ROC figure shows only what a cut-off attains on the held-out risks."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from outcomes import OPTIONS, patients
from sklearn import metrics
from studies import study

from diagnostat import plot_roc
from diagnostat.report.parts.curves import curve_figures
from diagnostat.text.language import Say
from diagnostat.validation.curves import roc_curve
from diagnostat.validation.predictions import Predictions
from diagnostat.wording.study.cohorts import judged_cohorts


def assert_attained(x, y, events, risks):
    alarms, found, _ = metrics.roc_curve(events, risks, drop_intermediate=False)
    distances = np.hypot(np.subtract.outer(x, alarms), np.subtract.outer(y, found))
    assert distances.min(axis=1).max() < 1e-12  # every point drawn is attained
    assert distances.min(axis=0).max() <= 0.001  # and none that is attained is missed


def test_the_curve_its_dot_and_its_caption_follow_from_the_held_out_table():
    table = pd.read_csv("examples/cirrhosis.csv")
    result = study(table, outcome="cirrhosis", models="short", folds=5, repeats=2, sensitivity=0.9)
    held, ax = result.held_out, plot_roc(result, Figure().add_subplot())
    dot, _, curve = ax.lines
    assert_attained(*curve.get_data(), held["event"], held["recommended"])
    called = (held["recommended"] >= held["threshold"]).groupby(held["event"]).mean()
    assert_allclose(np.ravel(dot.get_data()), called)
    assert called[1] == pytest.approx(result.procedure.held_out["sensitivity"].estimate)
    caption = next(curve_figures(judged_cohorts(result), Say())).caption
    assert f"({metrics.roc_auc_score(held['event'], held['recommended']):.3f})" in caption
    assert "Each fold set its own threshold" in caption
    auc = result.procedure.held_out["auc"].estimate
    assert f"AUC {auc:.3f}" in ax.get_legend().get_texts()[0].get_text()


def test_each_cut_between_grades_has_a_curve_that_is_attained():
    result = study(patients("ordinal", 200), **OPTIONS["ordinal"], models="short")
    held, ax = result.held_out, plot_roc(result, Figure().add_subplot())
    for cut, line in enumerate(ax.lines[-3:], 1):
        above = [*"abcd"[cut:]]
        risks = held[[f"recommended:{grade}" for grade in above]].sum(axis=1)
        assert_attained(*line.get_data(), held["observed"].isin(above), risks)


@pytest.mark.parametrize("decimals", [0, 6])
def test_ties_and_long_tables_keep_to_attained_points(decimals):
    rng = np.random.default_rng(0)
    y = (rng.random(3000) < 0.3) * 1.0
    scores = (y + rng.normal(size=3000)).round(decimals)
    curve = roc_curve(Predictions.of_one_fit(y, scores, {}))
    assert_attained(curve.x, curve.y, y, scores)
    assert len(curve.x) <= 2001
