import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from diagnostat import DataError, auc, markers
from diagnostat.biomarkers.held_out_pairs import held_out_areas
from diagnostat.biomarkers.panel import Panel
from diagnostat.families.outcome import Outcome
from diagnostat.report.analyses.markers import markers_report
from diagnostat.text.blocks import FormulaLines, TableBlock
from diagnostat.text.language import Say
from diagnostat.wording.marker_findings import combination_findings

TESTS = Path(__file__).parent.parent
CIRRHOSIS = pd.read_csv(TESTS.parent / "examples" / "cirrhosis.csv")
R = json.loads((TESTS / "data" / "markers_together.json").read_text())["logistic"]
NAMES = ["albumin", "platelets", "copper"]


def combined(table=CIRRHOSIS, **options):
    options = {"predictors": NAMES, "combine": True, "repeats": 1} | options
    return markers(table, "cirrhosis", "yes", **options)


def simulated(n=90, count=3, shift=1.0, seed=0):
    ill = np.arange(n) % 3 == 0
    values = np.random.default_rng(seed).normal(size=(n, count))
    values[:, 0] += shift * ill
    return pd.DataFrame(values).add_prefix("m").assign(ill=ill * 1)


@pytest.fixture(scope="module")
def result():
    return combined()


def test_the_combination_equals_glm_and_proc(result):
    fit, found = result.combination, result.markers["combined"]
    assert_allclose([fit.intercept, *(fit.terms[n].estimate for n in NAMES)], R["coef"], 1e-6)
    assert_allclose([fit.terms[n].variance ** 0.5 for n in NAMES], R["se"][1:], 1e-5)
    assert_allclose([found.auc.lower, found.auc.estimate, found.auc.upper], R["auc"])
    shares = [found.apparent.measures[key].estimate for key in ("specificity", "sensitivity")]
    assert_allclose([found.cutoff, *shares], R["best"], 1e-6)
    added = result.pairs_of(combined=True).set_index("second")["p_added"]["albumin"]
    assert_allclose([added, found.p_value], [R["added"], R["whole"]], 1e-5)


def test_every_figure_is_of_the_same_patients(result):
    assert {*result.table["n"], *result.pairs["n"], result.cohort.flow.used} == {R["n"]}
    for pair in result.pairs_of(combined=True).itertuples():
        assert pair.auc_first == result.combined.held_out_auc.estimate
        assert_allclose(pair.auc_second, result.markers[pair.second].auc.estimate)


def test_without_combine_the_curves_share_their_patients(result):
    apart = combined(combine=False)
    for name in NAMES:
        assert apart.markers[name].shared[0].auc == result.markers[name].auc
    assert apart.table["n"].nunique() == 3
    assert set(combined(combine=False, complete_cases=True).table["n"]) == {R["n"]}


def test_the_held_out_auc_of_a_fixed_score_is_delongs():
    table = simulated()
    y, score = table.ill.to_numpy(float), table.m0.round(1).to_numpy()
    panel = Panel.drawn(Outcome("ill", "1", "0"), y, None, [score], (2, 5), None, 0)
    (area,) = held_out_areas(panel, np.tile(score, (10, 1)), lambda rows: score)
    expected = auc(table.ill, score)
    assert_allclose([area.value, area.variance], [expected.estimate, expected.variance])


def test_no_pair_is_ranked_by_a_fit_that_saw_either_patient():
    y = np.arange(40) % 2 * 1.0
    panel = Panel.drawn(Outcome("ill", "1", "0"), y, None, [np.arange(40)], (1, 5), None, 0)

    def memorised(held_out):
        return np.where(held_out, 0.5, y)

    by_fold = np.array([memorised(panel.folds[0] == k) for k in range(5)])
    assert held_out_areas(panel, by_fold, memorised)[0].value == pytest.approx(0.5)


def test_on_noise_only_the_apparent_auc_flatters():
    runs = [
        markers(simulated(60, 8, 0, seed), "ill", combine=True, folds=5, repeats=1)
        for seed in range(10)
    ]
    assert np.mean([each.combined.auc.estimate for each in runs]) > 0.68
    assert abs(np.mean([each.combined.held_out_auc.estimate for each in runs]) - 0.5) < 0.08
    assert not any("better than each" in repr(each) for each in runs)


@pytest.mark.parametrize("prevalence", [None, 0.02])
def test_the_printed_equation_and_cut_off_give_the_printed_counts(result, prevalence):
    found = combined(prevalence=prevalence)
    (lines,) = (b.lines for b in markers_report(found, Say()).blocks if isinstance(b, FormulaLines))
    rows = CIRRHOSIS.dropna(subset=NAMES)
    risks = expit(rows.eval(lines[0].removeprefix("z = ").replace("×", "*").replace("−", "-")))
    assert np.array_equal(risks >= found.combined.shown_cutoff, found.combined.called)
    assert np.array_equal(found.combined.called, result.combined.called)
    assert risks.mean() < 0.06 if prevalence else risks.mean() > 0.3


def test_series_and_parallel_are_all_and_any(result):
    rows = CIRRHOSIS.dropna(subset=NAMES)
    calls = pd.DataFrame({n: result.markers[n].rule.calls(rows[n]) for n in NAMES})
    cases = calls[rows.cirrhosis == "yes"]
    for name, called in (("series", cases.all(axis=1)), ("parallel", cases.any(axis=1))):
        assert result.joint[name].apparent.true_positives == called.sum()
    each = [marker.held_out.true_positives for marker in result.singles]
    series, parallel = (test.held_out.true_positives for test in result.joint.values())
    assert series <= min(each) and parallel >= max(each)
    given = combined(cutoffs=["albumin<3.5", "platelets<200", "copper>90", "combined>=0.5"])
    assert given.joint["series"].held_out is None and given.combined.cutoff == 0.5


def test_copying_each_patients_row_adds_no_evidence():
    table = simulated().assign(patient=lambda t: t.index.map("P{}".format))
    twice, thrice = (
        markers(pd.concat([table] * k), "ill", patient_id="patient", combine=True, repeats=1)
        for k in (2, 3)
    )
    assert_allclose(twice.pairs[["p_value", "p_added"]], thrice.pairs[["p_value", "p_added"]], 1e-5)
    assert_allclose(twice.combination.terms["m0"].upper, thrice.combination.terms["m0"].upper, 1e-5)


def test_repeated_rows_are_not_counted_as_patients():
    table = simulated().assign(patient=lambda t: t.index.map("P{}".format))
    table = pd.concat([table.assign(m1=table.m0.mask(table.index < 10) + table.m1)] * 2)
    report = markers_report(markers(table, "ill", patient_id="patient", repeats=1), Say())
    text = " ".join(getattr(each, "text", getattr(each, "caption", "")) for each in report.blocks)
    assert "the 80 patients with both" in text and "the 80 patients who have every" in text


def test_separation_and_a_copied_marker():
    table = simulated(shift=12).assign(sum=lambda t: t.m1 + t.m2)
    found = markers(table, "ill", accept=["m0", "sum"], combine=True, folds=5, repeats=1)
    assert found.combination.method == "Firth" and "penalised" in repr(found)
    assert 0.8 < found.combined.held_out_auc.lower < 1
    assert sum(not each.has_interval for each in found.combination.terms.values()) == 1
    json.dumps(found.to_dict(), allow_nan=False)
    assert "not shown to discriminate better than m0" in re.sub(r"\s+", " ", repr(found))


def test_the_order_of_the_rows_plays_no_part(result):
    shuffled = combined(CIRRHOSIS.sample(frac=1, random_state=0))
    assert_allclose(shuffled.pairs["p_value"], result.pairs["p_value"], 1e-6)


def test_the_checklist_points_to_the_reports_own_tables(result):
    report = markers_report(result, Say())
    tables = {each.name: each for each in report.blocks if isinstance(each, TableBlock)}
    places = {row[0]: row[2] for row in report.blocks[-1].rows}
    assert tables["two_by_two"].caption.split(".")[0] in places["23"]
    assert places["19"] == "Figure 1"


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (simulated(), {"predictors": "m0"}, "from 2 to 20 markers"),
        (simulated(30, 6), {}, "at least 12 patients"),
        (simulated(), {"folds": 2}, "from 5 to 20"),
        (simulated(), {"cutoffs": "combined>3"}, "is a probability"),
        (simulated().rename(columns={"m1": "combined"}), {}, "another name"),
    ],
)
def test_what_cannot_be_combined_is_refused(table, options, message):
    with pytest.raises(DataError, match=message):
        markers(table, "ill", combine=True, **options)


def test_a_marker_in_tiny_units_has_a_ratio_for_a_step_within_its_range():
    def ratio(scale):
        table = CIRRHOSIS.assign(albumin=CIRRHOSIS.albumin * scale)
        found = combined(table, predictors=["albumin", "bilirubin"])
        blocks = markers_report(found, Say("en")).blocks
        (rows,) = (b.rows for b in blocks if isinstance(b, TableBlock) and b.name == "coefficients")
        return next(row[3] for row in rows if row[0] == "albumin")

    assert ratio(2e-4) == f"per 0.0001: {ratio(2)}"


def test_a_marker_that_was_given_the_wrong_way_round_is_not_said_to_be_beaten():
    found = combined(predictors=["albumin", "bilirubin"], cutoffs=["albumin>3.5", "bilirubin<1"])
    said = Say("en").sentences(combination_findings(found))
    assert "not shown to discriminate better" in said and "differed from" not in said
