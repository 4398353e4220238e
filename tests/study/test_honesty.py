"""Nothing that is held out may reach a fit."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import log_loss, roc_auc_score
from studies import EVERY_KIND, noise, study, ward

from diagnostat import DataError, auc, load_model, save_model
from diagnostat.combination.weights import cross_fitted
from diagnostat.models.training import Fitted
from diagnostat.study.procedure import choose
from diagnostat.validation.folds import as_splits


def test_a_folds_outcomes_and_other_rows_do_not_reach_its_risks():
    table, folds = ward(1, 100), np.arange(100) % 2
    changed = table.copy()
    changed.loc[folds == 0, "ill"] = np.where(table["ill"][folds == 0] == "yes", "no", "yes")
    changed.loc[[0, 2, 4], ["age", "sodium"]] = 1e4  # would move medians, knots and scales
    before, after = (
        study(
            each, models=(*EVERY_KIND, "short", "score"), folds=folds, accept=["age", "sodium"]
        ).held_out
        for each in (table, changed)
    )
    same = (before["fold"] == 1) & (before["row"] > 5)
    assert (before["event"] != after["event"])[same].all()
    pd.testing.assert_frame_equal(
        *(each[same].drop(columns="event") for each in (before, after)), check_exact=True
    )
    assert not np.allclose(before["lasso"][~same], after["lasso"][~same])


def test_results_depend_on_the_seed_alone():
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    options = {
        "models": ["scad", "forest", "catboost", "ensemble"],
        "bootstraps": 2,
        "folds": 2,
        "repeats": 1,
    }
    one, two = (study(ward(2, 80), n_jobs=jobs, **options) for jobs in (1, 2))
    pd.testing.assert_frame_equal(one.held_out, two.held_out, check_exact=True)
    pd.testing.assert_frame_equal(one.selection, two.selection)
    assert_array_equal(np.random.get_state()[1], state)  # noqa: NPY002
    assert not study(ward(2, 80), seed=1).held_out.equals(study(ward(2, 80)).held_out)
    with pytest.raises(DataError, match="treshold"):
        study(ward(), treshold=0.3)


@pytest.mark.parametrize("frequent_patient", [False, True])
def test_a_final_fit_made_by_a_worker_is_the_same(frequent_patient, tmp_path):
    table = ward(3, 500)
    # One patient with all the first rows leaves the rehearsal nothing to tune on.
    table["patient_id"] = np.maximum(np.arange(len(table)), 160 * frequent_patient)
    options = {"models": ["smoteenn_lasso", "catboost"], "folds": 2, "patient_id": "patient_id"}
    one, two = (study(table, n_jobs=jobs, repeats=1, **options) for jobs in (1, 2))
    pd.testing.assert_frame_equal(one.held_out, two.held_out, check_exact=True)
    assert one.notes == two.notes
    save_model(two.model, tmp_path / "model.zip")
    saved = load_model(tmp_path / "model.zip")
    for name in options["models"]:
        assert_array_equal(saved.predict_proba(table, name), one.model.predict_proba(table, name))


def test_on_noise_nothing_predicts():
    results = [
        study(noise(seed, 120, 40), models=["intercept", "lasso", "scad", "combination"])
        for seed in range(8)
    ]
    assert not any(result.predicts for result in results)
    assert sum(result.recommended == "intercept" for result in results) >= 6
    for result in results:  # a default model that is lucky is named, and not contradicted
        is_lucky = result.models[result.final.default].held_out["auc"].exceeds(0.5)
        assert ("by luck" if is_lucky else "Nothing predicts ill") in " ".join(repr(result).split())
    assert not any(result.flagged_rows["label_doubted"].any() for result in results)


def test_resampling_leaks_nothing_and_risks_stay_true():
    held_out, inner = [], []
    for seed in range(2):
        result = study(
            noise(seed, 220, 20),
            models=["smoteenn_logistic", "smoteenn_forest"],
            folds=2,
            repeats=1,
        )
        arms = result.resampling["smoteenn_logistic"]
        assert result.held_out["smoteenn_logistic"].mean() == pytest.approx(0.09, abs=0.02)
        assert arms["resampled"].predictions.risks.mean() > 0.25
        held_out.append(
            result.resampling["smoteenn_forest"]["resampled"].performance["auc"].estimate
        )
        inner.append(
            roc_auc_score(
                result.cohort.y, result.final.fitted["smoteenn_forest"].uncalibrated.inner
            )
        )
    assert np.mean(held_out) == pytest.approx(0.5, abs=0.17)  # a leak gives 0.98
    assert np.mean(inner) == pytest.approx(0.5, abs=0.13)


def test_repeated_patients_are_never_recognised():
    visits = (
        noise(3, 400, 200).assign(patient_id=lambda t: t.index + 500).loc[np.arange(400).repeat(3)]
    )
    result = study(visits, models=["forest"], patient_id="patient_id", folds=2, repeats=1)
    assert result.patients == 400 and set(
        result.held_out["row"].sub(1).floordiv(3).value_counts()
    ) == {3}
    inner = roc_auc_score(result.cohort.y, result.final.fitted["forest"].inner)
    assert inner == pytest.approx(0.5, abs=0.1)  # a leak gives 0.95
    assert result.models["forest"].held_out["auc"].estimate == pytest.approx(0.5, abs=0.1)
    assert study(visits, folds=2, repeats=1).patients == 400  # even if the identifier is not named
    with pytest.raises(DataError, match="both trained and tested"):
        study(visits, folds=np.arange(1200) % 3)


def test_a_combination_of_noise_cannot_win_by_its_own_weights():
    rng, losses = np.random.default_rng(0), []
    for _ in range(20):
        y, log_odds = rng.integers(2, size=80).astype(float), rng.normal(size=(80, 20))
        weights, combined = cross_fitted(
            log_odds, y, as_splits(np.arange(80) % 5), "log_loss", "logit"
        )
        losses.append(
            [np.logaddexp(0, each * (1 - 2 * y)).mean() for each in (log_odds @ weights, combined)]
        )
    flattered, honest = np.mean(losses, axis=0)
    assert flattered < np.log(2) < honest


@pytest.mark.parametrize(
    ("lead", "chosen"), [(0.0, "additive"), (0.009, "additive"), (0.011, "forest")]
)
def test_the_simplest_model_within_one_standard_error_is_chosen(lead, chosen):
    wobble = np.resize([0.1, -0.1], 100)  # a paired standard error of 0.01
    losses = {
        "ensemble": 0.4 - lead + wobble,
        "forest": 0.4 - lead + wobble,
        "additive": np.full(100, 0.4),
    }
    losses["intercept"] = np.full(100, 0.7)
    assert choose(dict.fromkeys(losses, Fitted(None, wobble)), losses, None) == chosen


def test_every_figure_can_be_recomputed_from_the_held_out_risks(full_study):
    table = full_study.held_out
    assert table.groupby("repeat")["row"].apply(sorted).map(tuple).nunique() == 1
    for name, performance in {**full_study.models, "recommended": full_study.procedure}.items():
        folds = [part for _, part in table.groupby(["repeat", "fold"])]
        pairs = [part["event"].sum() * (1 - part["event"]).sum() for part in folds]
        within = np.average(
            [roc_auc_score(part["event"], part[name]) for part in folds], weights=pairs
        )
        assert performance.held_out["auc"].estimate == pytest.approx(within)
        assert performance.held_out["log_loss"].estimate == pytest.approx(
            log_loss(table["event"], table[name])
        )
        baseline = full_study.models["logistic"].held_out["auc"].estimate
        assert performance.versus_logistic["auc"].estimate == pytest.approx(within - baseline)
    right = (table["recommended"] >= table["threshold"]) == table["event"]
    assert full_study.procedure.held_out["accuracy"].estimate == pytest.approx(right.mean())
    for _, part in table.groupby(["repeat", "fold"]):
        assert any(part[name].equals(part["recommended"]) for name in full_study.models)


@pytest.mark.parametrize(("signal", "widening"), [(1.0, (1.0, 1.1)), (0.0, (1.4, 2.0))])
def test_the_headline_interval_is_delongs_widened_as_far_as_the_fit_is_unsettled(signal, widening):
    result = study(ward(4, 900, signal), models=["short"], folds=5, repeats=2)
    repeats = [part for _, part in result.held_out.groupby("repeat")]
    delong = np.mean([auc(part["event"], part["recommended"]).variance for part in repeats])
    found = result.procedure.held_out["auc"]
    assert 0.99 * widening[0] < found.variance / delong < 1.05 * widening[1]
    assert found.upper - found.lower == pytest.approx(2 * 1.96 * found.variance**0.5, rel=0.02)
