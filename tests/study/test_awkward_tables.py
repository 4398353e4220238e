"""Legitimate tables that invite a plausible wrong number."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from studies import noise, study, ward

from diagnostat import DataError, plot_decision_curve, validate_model

CONCAVE = ["scad", "group_mcp", "composite_mcp", "group_bridge"]


@pytest.mark.parametrize("sign", ["level", "reference", "number"])
def test_a_sign_seen_only_in_cases_has_a_finite_odds_ratio(sign):
    table = ward(0, 200)
    marked = table.index.isin(table.index[table["ill"] == "yes"][:14])
    coding = {"level": ("yes", "no"), "reference": ("no", "yes"), "number": (2.0, 0.0)}[sign]
    table["sign"] = np.where(marked, *coding)
    result, other = study(table, models=CONCAVE), table.assign(sign=coding[1])
    kept = study(table, keep="sign")
    for found, name in [*((result, name) for name in CONCAVE), (kept, "lasso")]:
        with_it, without = (
            found.model.scores(found.model.read(t).values, name) for t in (table, other)
        )
        assert 0 <= (with_it - without).max() < np.log(200)  # Firth's is about 50
        assert any("'sign', every patient has the same outcome" in note for note in found.notes)


def test_a_rare_level_does_not_inflate_firths_risks():
    table = noise(0, 1000, 20, 15).assign(rare=lambda t: t.index.isin([1, 2, 3, 4]))
    result = study(table)
    assert result.final.fitted["logistic"].settings["method"] == "Firth"
    assert result.predict_proba(table, "logistic")[:, 1].mean() == pytest.approx(0.02)


@pytest.mark.parametrize("seed", range(3))
def test_few_events_or_few_rows_do_not_stop_a_study(seed):
    rare = noise(seed, 200, 5, 4).assign(x0=lambda t: t["x0"] + 3 * (t["ill"] == "yes"))
    sites = noise(seed, 150, 50, 30).assign(site=np.repeat(["large", "small"], [120, 30]))
    for table, options in (
        (rare, {"folds": 5}),
        (ward(seed, 15), {}),
        (noise(seed, 6, 3, 2), {}),
        (sites, {"split_by": "site"}),
    ):
        result = study(
            table, models=CONCAVE, **options, **({"repeats": 1} if "folds" in options else {})
        )
        assert np.isfinite(result.summary()["log_loss"]).all()


def test_one_wild_value_is_asked_about_and_spoils_neither_choice_nor_calibration():
    table = ward(0, 300, signal=2.0)
    table.loc[table.index[table["ill"] == "no"][1], "age"] = 20240131
    with pytest.raises(DataError, match=r"'age' has 2\.02"):
        study(table)
    result = study(table, models=["lasso", "additive"], accept="age")
    assert result.recommended == "additive"
    assert 0.3 < result.models["logistic"].held_out["calibration_slope"].estimate < 1.5
    assert result.models["logistic"].held_out["log_loss"].estimate < 1
    assert not study(ward()).notes


@pytest.mark.parametrize("seed", range(4))
def test_a_sensitivity_target_holds_for_a_single_sign(seed):
    rng = np.random.default_rng(seed)
    ill = rng.random(600) < 0.4
    table = pd.DataFrame({"sign": rng.random(600) < np.where(ill, 0.7, 0.15), "ill": ill})
    for target, expected in ((0.8, np.ones(600)), (0.6, table["sign"])):
        result = study(table, event=None, sensitivity=target)
        assert ((result.model.predict(table) == "true") == expected).all()
        assert result.procedure.held_out["sensitivity"].estimate == pytest.approx(
            expected[ill].mean()
        )


def test_centres_with_one_class():
    table = ward(1, 240).sort_values("ill", ignore_index=True)
    sites = np.resize(["a", "b"], 240)
    sites[:20] = "c"
    result = study(table.assign(site=sites), split_by="site")
    assert any("Fold 'c' has one outcome only" in note for note in result.notes)
    sites = np.where(table.index % 60 == 59, "mixed", table["ill"])
    with pytest.raises(DataError, match="AUC cannot be estimated"):
        study(table.assign(site=sites), split_by="site")


def test_the_sample_size_does_not_gain_from_centres_that_differ_in_prevalence():
    table = ward(2, 600, signal=2.0)
    moved = np.random.default_rng(0).random(600) < 0.08
    table["site"] = np.where((table["ill"] == "yes") ^ moved, "ward", "clinic")
    by_site, random = study(table, split_by="site"), study(table, exclude="site")
    assert by_site.sample_size.needed > random.sample_size.needed


def test_a_score_is_drawn_on_the_same_rows_as_the_models():
    table = ward(3, 400).assign(score=np.random.default_rng(0).normal(size=400))
    table.loc[(table["ill"] == "no") & (table.index % 5 > 0), "score"] = np.nan
    result = study(table, compare="score")
    at_one_percent = [
        line.get_ydata()[0] for line in plot_decision_curve(result, Figure().add_subplot()).lines
    ]
    assert np.ptp([benefit for benefit in at_one_percent if benefit]) < 0.01
    assert len(result.comparisons[0].rows) == table["score"].count()


def test_a_very_rare_outcome_has_its_own_thresholds_and_digits():
    result = study(ward(4, 400), prevalence=0.002)
    assert plot_decision_curve(result, Figure().add_subplot()).get_xlim()[1] < 0.05
    assert "0.2% or more" in " ".join(repr(result).split())


def test_patients_names_become_neither_levels_nor_subgroups():
    visits = ward(5, 20).assign(who=[f"name {letter}" for letter in "abcdefghijklmnopqrst"])
    visits = visits.loc[np.arange(20).repeat(5)]
    assert study(visits, predictors=visits.columns[1:4]).patients == 20
    assert study(visits).cohort.set_aside["who"] == "identifier"
    for option in ("split_by", "subgroup"):
        with pytest.raises(DataError, match="single patients"):
            study(visits, **{option: "patient_id"})


def test_a_perfect_ranking_of_few_patients_is_not_certain():
    model, new = study(ward()).model, ward(6)
    new = new.iloc[np.argsort(model.predict_proba(new)[:, 1])[[0, 1, 2, 3, -4, -3, -2, -1]]]
    found = validate_model(model, new.assign(ill=["no"] * 4 + ["yes"] * 4)).performance["auc"]
    assert found.estimate == 1 and found.lower < 0.6
