import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binomtest

from diagnostat import DataError, auc, compare_auc, youden_threshold
from diagnostat.biomarkers.analysis import markers
from diagnostat.biomarkers.cutoffs import choose, rounded
from diagnostat.cli.app import run

TESTS = Path(__file__).parent.parent
CIRRHOSIS = TESTS.parent / "examples" / "cirrhosis.csv"
PROC = json.loads((TESTS / "data" / "markers.json").read_text())


def simulated(n=200, seed=0):
    rng = np.random.default_rng(seed)
    ill = np.arange(n) % 3 == 0
    up, down = (rng.normal(10 + shift * ill).round(1) for shift in (1.2, -0.8))
    return pd.DataFrame({"up": up, "down": down, "ill": ill * 1})


def value(table, key):
    return table.measures[key].estimate


def test_markers_and_pairs_with_blanks_equal_proc():
    result = markers(CIRRHOSIS, "cirrhosis", "yes", predictors=list(PROC["markers"]))
    for name, expected in PROC["markers"].items():
        found = result.markers[name]
        assert_allclose([found.auc.lower, found.auc.estimate, found.auc.upper], expected["auc"])
        shares = [value(found.apparent, k) for k in ("sensitivity", "specificity", "ppv", "npv")]
        assert_allclose([found.cutoff, *shares], expected["best"])
        assert_allclose(found.p_value, expected["p"], rtol=1e-6)
        assert found.direction == ("lower" if name in ("albumin", "platelets") else "higher")
    pairs = {frozenset((pair.first, pair.second)): pair for pair in result.pairs.itertuples()}
    for expected, adjusted in zip(PROC["pairs"], PROC["holm"], strict=True):
        pair = pairs[frozenset(expected["names"])]
        aucs = {pair.first: pair.auc_first, pair.second: pair.auc_second}
        assert_allclose([aucs[name] for name in expected["names"]], expected["aucs"])
        assert_allclose(
            [pair.n, pair.p_value, pair.p_holm], [expected["n"], expected["p"], adjusted]
        )


def test_complete_markers_equal_the_single_functions(monkeypatch):
    monkeypatch.setattr("diagnostat.biomarkers.comparison._CELLS", 1)  # a block for each marker
    table = simulated().assign(gappy=lambda t: (t.up - t.down).mask(t.index % 7 == 0))
    result = markers(table, "ill")
    assert_allclose(result.markers["down"].auc.variance, auc(table.ill, -table.down).variance)
    for pair in result.pairs.itertuples():
        both = table.assign(down=-table.down).dropna(subset=[pair.first, pair.second])
        expected = compare_auc(both.ill, both[pair.first], both[pair.second])
        assert_allclose([pair.lower, pair.p_value], [expected.lower, expected.p_value])


def test_each_folds_choice_is_youdens_on_the_other_folds():
    rng = np.random.default_rng(1)
    for _ in range(30):
        values, events = rng.integers(0, 25, 40) * 1.0, rng.permutation(40) < 15
        folds = np.array([rng.permutation(40) % 4 for _ in range(2)])
        found = choose(*np.unique(values, return_inverse=True), events, folds)
        for k, train in enumerate([*(row != f for row in folds for f in range(4)), folds[0] >= 0]):
            higher = auc(events[train], values[train]).estimate >= 0.5 - 1e-12
            sign = 1 if higher else -1
            score, ill = sign * values[train], events[train]
            cuts = np.convolve(np.unique(score), [0.5, 0.5], "valid")
            index = [np.mean(score[ill] > cut) - np.mean(score[~ill] > cut) for cut in cuts]
            expected = sign * cuts[np.argmax(np.round(index, 12))]
            assert sign * youden_threshold(ill, score).threshold == expected
            assert (found.higher[k], found.cutoffs[k]) == (higher, expected)


def test_on_noise_the_held_out_youden_index_averages_zero():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(80, 200))).add_prefix("m").assign(ill=np.arange(80) % 2)
    result = markers(table, "ill", repeats=2)
    assert result.table["youden"].mean() > 0.15
    assert abs(result.table["held_out_youden"].mean()) < 0.03  # three standard errors
    assert "No marker is clearly better than chance" in repr(result)


def test_given_cut_offs_keep_their_sign_and_are_not_cross_validated():
    table = simulated()
    result = markers(table, "ill", cutoffs=["up>10.5", "down<=9.5"])
    cases = table[table.ill == 1]
    for name, found in (("up", cases.up > 10.5), ("down", cases.down <= 9.5)):
        share, expected = result.markers[name].apparent.measures["sensitivity"], found.mean()
        wilson = binomtest(found.sum(), len(found)).proportion_ci(method="wilson")
        assert share.estimate == pytest.approx(expected)
        assert_allclose([share.lower, share.upper], wilson, atol=1e-3)
        assert result.markers[name].held_out is None
    assert markers(table, "ill", cutoffs={"down": 9.5}).markers["down"].rule == ("≤", 9.5)
    assert "other way" in repr(markers(table, "ill", cutoffs={"down": ">=9.5"}))
    assert "Check its unit" in repr(markers(table, "ill", cutoffs="up=105"))


@pytest.mark.parametrize("entry", ["up", "up>=", "up>=high", "up=nan", "pu=3", ["up=1", "up=2"]])
def test_a_bad_cut_off_is_refused(entry):
    with pytest.raises(DataError, match=r"cutoffs|no marker"):
        markers(simulated(), "ill", cutoffs=entry)


def test_a_prevalence_moves_only_the_predictive_values():
    plain, rare = (markers(simulated(), "ill", prevalence=p).best.apparent for p in (None, 0.01))
    found, cleared = value(plain, "sensitivity"), value(plain, "specificity")
    assert_allclose(value(rare, "sensitivity"), found)
    assert_allclose(value(rare, "ppv"), 0.01 * found / (0.01 * found + 0.99 * (1 - cleared)))


def test_a_patient_counts_once_however_many_rows_they_have():
    table = simulated().assign(patient=lambda t: t.index.map("P{}".format))
    once, thrice = (
        markers(t, "ill", patient_id="patient") for t in (table, pd.concat([table] * 3))
    )
    assert_allclose(thrice.best.auc.variance, once.best.auc.variance)
    assert_allclose(thrice.pairs.p_value, once.pairs.p_value)
    assert_allclose(value(thrice.best.held_out, "youden"), value(once.best.held_out, "youden"))


def test_words_codes_and_unusable_columns():
    table = simulated().assign(
        strip=lambda t: np.where(t.up > 10.5, "negative", "positive"),
        flag=lambda t: (t.down < 9.5) * 1,
        ward=lambda t: np.array(["east", "west", "north", "south"])[t.index % 4],
    )
    result = markers(table, "ill", accept=["strip", "flag"])
    assert result.markers["strip"].cutoff == "negative"
    assert (result.markers["flag"].positive_if, result.markers["flag"].direction) == (
        "= 1",
        "higher",
    )
    assert "ward" in result.cohort.set_aside
    with pytest.raises(DataError, match="No column can serve"):
        markers(table, "ill", predictors="ward")


def test_a_perfect_marker_still_has_an_interval():
    table = simulated(60).assign(up=lambda t: t.up + 6 * t.ill)
    best = markers(table, "ill", accept="up").best
    assert (best.auc.estimate, best.auc.upper) == (1, 1)
    assert 0.8 < best.auc.lower < 0.9
    twice = pd.concat([table.assign(patient=table.index.map("P{}".format))] * 2)
    assert markers(twice, "ill", accept="up", patient_id="patient").best.beats_chance
    assert 0.7 < best.apparent.measures["youden"].lower < best.auc.lower


def test_a_cut_off_is_not_rounded_past_a_patient():
    assert rounded(1234.55, 1234.5, 1234.6) == 1234.55
    assert rounded(0.123456, 0.12, 0.13) == 0.123


def test_the_command_writes_the_report_and_the_figures(tmp_path, capsys):
    line = ["markers", str(CIRRHOSIS), "--outcome", "cirrhosis", "--event", "yes", "--lang", "zh"]
    line += [
        "--predictors",
        "albumin,bilirubin",
        "--cutoffs",
        "bilirubin>2",
        "--out",
        str(tmp_path),
    ]
    assert run(line) == 0
    found = json.loads((tmp_path / "markers.json").read_text(encoding="utf-8"))["markers"]
    assert (found["albumin"]["direction"], found["bilirubin"]["cutoff"]) == ("lower", 2)
    assert_allclose(found["albumin"]["auc"]["lower"], PROC["markers"]["albumin"]["auc"][0])
    assert "3.415" in capsys.readouterr().out
    assert "3.415" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert (tmp_path / "report.docx").exists()


def test_held_out_intervals_allow_for_the_choice_of_the_cut_off():
    found = [markers(simulated(seed=seed), "ill").best for seed in range(6)]

    def widening(key):
        return np.mean(
            [m.held_out.measures[key].variance / m.apparent.measures[key].variance for m in found]
        )

    # A cut-off that wanders trades sensitivity for specificity, so their sum feels it less.
    assert widening("sensitivity") > 3 and widening("youden") > 1.2


def test_ratios_that_are_equal_on_paper_tie():
    """3.3 / 1.1 is a hair under 3 in binary, so a cut-off at 3 could part these two groups."""
    cells = {"a": [3.3, 6.0, 1.0, 8.0], "b": [1.1, 2.0, 1.0, 2.0], "ill": [0, 1, 0, 1]}
    table = pd.DataFrame(cells).loc[np.tile(range(4), 10)].assign(row=range(40))
    options = {"derive": "r=a/b", "predictors": ["r"], "accept": [*table, "r"], "patient_id": ""}
    assert markers(table, "ill", **options).markers["r"].auc.estimate == pytest.approx(0.875)


def test_a_change_of_unit_moves_no_held_out_patient_across_a_cut_off():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(50, 130, (60, 40))).add_prefix("m")
    found = [
        markers((table * unit).assign(ill=np.arange(60) % 2), "ill", accept=list(table)).table
        for unit in (1, 0.1, 88.4 / 7)
    ]
    for each in found[1:]:
        assert_allclose(each["held_out_youden"], found[0]["held_out_youden"], atol=1e-12)
