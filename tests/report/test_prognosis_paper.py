"""Follow-up, risk groups, and curves and comparisons at each horizon."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from reading import axes_of, figure_of, paper, prose, table_of
from sklearn.metrics import roc_auc_score
from studies import study

from diagnostat import load_model, save_model, update_model, validate_model
from diagnostat.families.outcome import Outcome
from diagnostat.families.registry import family_of
from diagnostat.judging.prognosis import prognosis, risk_cuts
from diagnostat.judging.score_by_horizon import aucs_by_horizon
from diagnostat.report.analyses.update import update_report
from diagnostat.report.analyses.validation import validation_report
from diagnostat.tables.graded_score import as_ranks
from diagnostat.text.language import Say
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.survival import median_follow_up, status_at

COX = family_of(Outcome("died", "1", "0", time="months", horizons=(12, 6)))


def followed(seed=0, n=300):
    rng = np.random.default_rng(seed)
    size, nodes = rng.normal(size=(2, n))
    death, other = rng.exponential(60 * np.exp(-0.8 * size - 0.5 * nodes)), rng.exponential(150, n)
    time = np.minimum.reduce([death, other, rng.uniform(30, 110, n)])
    return pd.DataFrame(
        {
            "size": (40 + 8 * size).round(1),
            "marker": nodes.round(2),
            "stage": np.array(["I", "II", "III"])[np.digitize(nodes, [-0.4, 0.6])],
            "months": time.round(1) + 0.1,
            "status": np.select([time == death, time == other], ["dead", "transplant"], "alive"),
        }
    )


def alone(table):
    return table.replace({"status": {"transplant": "alive"}})


@cache
def studied(competing=False):
    options = {"outcome": "status", "event": "dead", "time": "months", "horizon": [60, 12, 36]}
    options |= {"competing": "transplant"} if competing else {}
    table = followed() if competing else alone(followed())
    return study(table, **options, holdout=0.3, compare="stage", models=["short"])


def tied():
    """Which R's survival package also analysed."""
    i = np.arange(120)
    x = i * 37 % 120 / 40 - 1.5
    y = np.column_stack([np.round(1 + i * 53 % 97 * np.exp(-x) / 4), i % 4 != 0])
    return Predictions.of_one_fit(y, np.column_stack([x - 1, x - 2]), {})


def test_ratios_rates_the_test_and_the_follow_up_equal_survivals():
    """coxph(robust = TRUE), survfit(conf.type = "log-log") and survdiff."""
    found = prognosis(COX, tied(), (0.2, 0.45))
    assert_allclose(
        [(g.ratio.estimate, g.ratio.lower, g.ratio.upper) for g in found.groups[1:]],
        [(6.669108125, 3.37143340, 13.19231256), (23.463012897, 10.85282525, 50.72531450)],
        rtol=0.005,  # our variance divides by n - 1
    )
    survival = [0.9743589744, 0.9209385209, 0.8145992146, 0.5778893779, 0.4432565789, 0.1632529811]
    lower = [
        0.83159312235,
        0.77439868994,
        0.64973087338,
        0.39838021802,
        0.28033127405,
        0.0506568523,
    ]
    assert_allclose(1 - np.ravel([g.risks.y for g in found.groups]), survival)
    assert_allclose(1 - np.ravel([g.risks.upper for g in found.groups]), lower, rtol=1e-5)
    assert found.p_value == pytest.approx(8.884321813e-17, rel=1e-6)
    assert median_follow_up(tied().y) == 62


def test_copies_of_a_patient_narrow_no_ratio_and_void_the_test():
    once = prognosis(COX, tied(), (0.3,)).groups[1].ratio
    rows = np.tile(np.arange(120), 3)
    thrice = prognosis(COX, replace(tied().subset(rows), patients=rows), (0.3,))
    spread = np.log(thrice.groups[1].ratio.upper / thrice.groups[1].ratio.lower)
    assert spread == pytest.approx(np.log(once.upper / once.lower), rel=0.05)
    assert np.isnan(thrice.p_value)


def test_an_empty_or_eventless_group_has_no_ratio():
    found = prognosis(COX, tied(), (0.01, 0.45))
    assert [g.position for g in found.groups] == [1, 2] and found.groups[0].ratio is None
    y = tied().y * np.column_stack([np.ones(120), tied().scores[0, :, 0] > -1.4])
    ratios = [g.ratio for g in prognosis(COX, replace(tied(), y=y), (0.2, 0.45)).groups[1:]]
    assert np.isnan([each.estimate for each in ratios]).all()


@pytest.mark.parametrize("distinct", [1, 2, 3, 5, 300])
def test_cuts_leave_no_group_empty(distinct):
    index = np.random.default_rng(distinct).integers(distinct, size=600) * 3 / distinct - 3
    cuts = risk_cuts(COX, np.column_stack([index, index]))
    sizes = np.bincount(np.searchsorted(cuts, COX.response(index), side="right"))
    assert len(sizes) == min(distinct, 3) and sizes.min() > 0
    assert distinct < 300 or (np.abs(sizes - 200).max() <= 24 and len(f"{cuts}") <= 14)


def test_the_models_own_cuts_group_new_patients_as_predict_would(tmp_path):
    save_model(studied().model, tmp_path / "model.zip")
    saved, table = load_model(tmp_path / "model.zip"), alone(followed(1))
    cuts = saved.development.risk_cuts
    risks = saved.predicted(saved.read(table, saved.recommended), saved.recommended)["risk"]
    groups = (table["status"] == "dead").groupby(np.searchsorted(cuts, risks, side="right"))
    rows = table_of(
        validation_report(validate_model(saved, table), Say()), "prognostic_groups"
    ).rows
    assert [row[1] for row in rows] == [f"{each.sum()}/{len(each)}" for _, each in groups]
    assert [row[0] for row in rows] == [
        row[0] for row in table_of(paper(studied()), "prognostic_groups").rows[1:4]
    ]
    updated = update_model(saved, table, method="recalibration")
    assert f"{100 * updated.model.development.risk_cuts[0]:g}%" in prose(
        update_report(updated, None, Say())
    )


def test_the_cuts_total_points_have_the_cuts_risks():
    found = re.search(r"that is at (\S+) and (\S+) total points", prose(paper(studied())))
    scales = studied().nomogram()
    scores = scales.intercept[0] + scales.slope * np.array(found.groups(), float)
    assert_allclose(-np.expm1(-np.exp(scores)), studied().model.development.risk_cuts, atol=1e-3)


def test_the_paper_has_every_horizon_in_every_cohort():
    report = paper(studied())
    assert re.search(
        r"follow-up was [\d.]+ months \(Training set\) and [\d.]+ months", prose(report)
    )
    titles = [
        f"{t}: {c}" for c in ("Training", "Validation") for t in ("1 year", "3 years", "5 years")
    ]
    for name in ("calibration", "decision_curve"):
        drawn = [ax.get_title("left").split() for ax in axes_of(figure_of(report, name))]
        assert [" ".join(each[1:4]) for each in drawn] == titles
    names = [text.get_text() for text in axes_of(figure_of(report, "nomogram"))[0].texts]
    assert {"1-year survival", "3-year survival", "5-year survival"} <= set(names)
    measures = [row[1] for row in table_of(report, "scores").rows]
    assert measures.count("AUC at 3 years") == measures.count("C-index") == 2


def test_a_stage_in_words_is_compared_by_its_rank_at_each_horizon():
    (score,) = studied().cohorts["validation"].comparisons
    found = aucs_by_horizon(studied().family, score)
    assert found["60"].gain == score.gains[score.model]["auc"]
    stages = followed()["stage"].str.len().to_numpy()[studied().cohorts["validation"].cohort.rows]
    events, weight = status_at(score.ours.y, 12)
    expected = roc_auc_score(events, stages, sample_weight=weight)
    assert found["12"].theirs.estimate == pytest.approx(expected)
    ranks = as_ranks("T", pd.Series(["T3", "Tx", None, "T1", "T2"]))
    assert_allclose(ranks, [2, np.nan, np.nan, 0, 1])


def test_where_events_compete_nothing_is_called_survival():
    report = paper(studied(competing=True))
    groups = table_of(report, "prognostic_groups")
    assert groups.over[-1] == "Cumulative incidence, %" and "sHR" in groups.header[2]
    low, high = (float(groups.rows[k][-1].split()[0]) for k in (1, 3))
    assert low < high and "Gray's test" in figure_of(report, "incidence_by_risk_2").caption
    names = [text.get_text() for text in axes_of(figure_of(report, "nomogram"))[0].texts]
    assert "5-year risk of death" in names
    assert not re.search("(?i)survival|log-rank", prose(report, "results") + " ".join(names))
