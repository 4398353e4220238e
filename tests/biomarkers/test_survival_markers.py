import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from diagnostat import DataError, markers
from diagnostat.biomarkers.search import best_splits, searched_p
from diagnostat.biomarkers.standard import Standard
from diagnostat.report.analyses.markers import markers_report
from diagnostat.text.blocks import Figure
from diagnostat.text.language import Say
from diagnostat.wording.marker_findings import split_findings

TESTS = Path(__file__).parent.parent
R = json.loads((TESTS / "data" / "markers_together.json").read_text())
TABLE = pd.read_csv(TESTS.parent / "examples" / "follow_up.csv")
TABLE["months"] += (TABLE.index + 1) / 1e5
RIVALS = TABLE.assign(
    status=TABLE.status.mask((TABLE.status == "dead") & (TABLE.index % 4 == 3), "other")
)


def judged(table=TABLE, **options):
    options = {"predictors": ["age", "size_cm"], "horizon": [36, 12], "repeats": 1} | options
    competing = "other" if table is RIVALS else None
    return markers(table, "status", "dead", time="months", competing=competing, **options)


@pytest.mark.parametrize(("kind", "table"), [("survival", TABLE), ("competing", RIVALS)])
def test_aucs_and_their_differences_equal_riskregression(kind, table):
    result = judged(table)
    for row in R[kind]["auc"]:
        found = result.markers[row["model"]].areas[[36, 12].index(row["times"])].auc
        assert_allclose(found.estimate, row["AUC"], 1e-8)
        assert_allclose(found.variance**0.5, row["se"], 1e-3)
    for row in R[kind]["pairs"]:
        pair = result.pairs.set_index("horizon").loc[row["times"]]
        assert_allclose(pair["difference"], -row["delta.AUC"], 1e-7)
        assert_allclose((pair["upper"] - pair["lower"]) / 3.919928, row["se"], 1e-3)


def test_a_pair_is_judged_on_the_patients_who_have_both():
    gappy = TABLE.assign(age=TABLE.age.mask(TABLE.index % 5 == 0))
    columns = ["n", "difference", "p_value"]
    assert_allclose(judged(gappy).pairs[columns], judged(gappy.dropna()).pairs[columns])


def test_follow_up_that_ends_at_the_horizon_makes_a_control():
    y = np.array([[1, 1], [2, 1], [3, 1], [5, 0], [5, 0], [5, 0.0]])
    assert Standard(y, None, 5).area_of(np.array([6, 5, 2, 3, 1, 0.0])).value == pytest.approx(
        8 / 9
    )


def test_the_cut_off_and_its_p_equal_maxstat():
    result = judged(predictors=list(R["searched"]))
    for name, expected in R["searched"].items():
        found = result.markers[name]
        assert TABLE[name][TABLE[name] < found.cutoff].max() == expected["cut"]
        assert found.split.p_value == pytest.approx(expected["p"], rel=0.15, abs=1e-3)


def test_each_samples_split_ignores_the_rows_outside_it():
    rng = np.random.default_rng(0)
    values, inside = rng.integers(0, 30, 60) * 1.0, rng.random((20, 60)) < 0.8
    scores = np.where(inside, rng.normal(size=inside.shape), np.nan)
    scores -= np.nanmean(scores, axis=1, keepdims=True)
    found = best_splits(*np.unique(values, return_inverse=True), scores)
    for k, kept in enumerate(inside):
        x, a, n = values[kept], scores[k, kept], kept.sum()
        cuts = np.convolve(np.unique(x), [0.5, 0.5], "valid")
        sizes = np.sum(x > cuts[:, None], axis=1)
        z = (x > cuts[:, None]) @ a / np.sqrt(sizes * (n - sizes))
        best = np.argmax(abs(z) * (np.minimum(sizes, n - sizes) >= n // 10))
        assert (found.cutoffs[k], found.higher[k]) == (cuts[best], z[best] > 0)


@pytest.mark.parametrize("copies", [1, 3])
def test_with_no_effect_the_searched_p_is_uniform(copies):
    rng, found = np.random.default_rng(copies), []
    patients = np.repeat(np.arange(30), copies)
    for _ in range(150):
        scores = -rng.exponential(size=30)[patients]
        values, owners = rng.normal(size=30)[patients], patients if copies > 1 else None
        found.append(searched_p(values, scores - scores.mean(), owners, 0))
    assert abs(np.mean(found) - 0.5) < 0.07  # three standard errors


def test_a_given_cut_off_has_the_ordinary_ratio_and_test():
    plain, rivalled = (judged(t, cutoffs="age=65").markers["age"] for t in (TABLE, RIVALS))
    for found, key, p in ((plain, "ratio", "p"), (rivalled, "subdistribution", "gray")):
        ratio = found.split.ratio
        assert_allclose([ratio.estimate, ratio.lower, ratio.upper], R["older"][key], 2e-3)
        assert_allclose(found.split.p_value, R["older"][p], 1e-4)
        assert found.held_out_split is None


def test_the_combination_equals_coxph_and_its_groups_have_no_p():
    result = judged(combine=True, folds=5)
    terms = result.combination.terms.values()
    assert_allclose([each.estimate for each in terms], R["cox"]["coef"], 1e-6)
    assert_allclose([each.variance**0.5 for each in terms], R["cox"]["se"], 1e-6)
    assert_allclose(result.combined.p_value, R["cox"]["whole"], 1e-5)
    found = json.loads(json.dumps(result.to_dict(), allow_nan=False))["markers"]["combined"]
    assert found["groups"]["p_value"] is None and set(found["horizons"]) == {"36", "12"}
    captions = [each.caption for each in markers_report(result, Say()).figures]
    assert sum("overstated" in each for each in captions) == 3


def test_on_noise_only_the_apparent_ratio_flatters():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 30))).add_prefix("m")
    result = judged(
        TABLE[["months", "status"]].join(noise, how="inner"), predictors=None, horizon=36
    )
    apparent, held_out = np.log(
        result.table[["groups_hazard_ratio", "held_out_groups_hazard_ratio"]]
    ).mean()
    assert apparent > 0.45 and held_out < apparent / 2
    assert "No marker's cut-off" in " ".join(repr(result).split())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"horizon": None}, "horizon"),
        ({"horizon": 900}, "900"),
        ({"prevalence": 0.1}, "case-control"),
    ],
)
def test_what_survival_cannot_give_is_refused(options, message):
    with pytest.raises(DataError, match=message):
        judged(**options)


def test_a_fourth_marker_that_parts_survival_is_named_and_drawn():
    noise = np.random.default_rng(0).normal(0, TABLE.size_cm.std() / 5, (4, len(TABLE)))
    copies = dict(zip(["m1", "m2", "m3", "m4"], TABLE.size_cm.to_numpy() + noise, strict=True))
    result = judged(TABLE.assign(**copies), predictors=list(copies))
    said = Say("en").sentences(split_findings(result))
    drawn = {b.name for b in markers_report(result, Say("en")).blocks if isinstance(b, Figure)}
    assert all(name in said for name in copies) and "survival_4" in drawn
