"""A study of a skewed outcome, and what is done with its model."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from reading import axes_of, figure_of, paper, prose, table_of
from sklearn.metrics import r2_score
from studies import study, ward

from diagnostat import (
    DataError,
    load_model,
    predict_table,
    save_model,
    update_model,
    validate_model,
)
from diagnostat.families.outcome import LogScale
from diagnostat.models import training

AMOUNT = {"outcome": "cost", "event": None, "family": "gaussian"}


def costs(seed=0, rows=240, zeros=0.0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 3)).round(2), columns=["a", "b", "c"])
    table["icu"] = rng.choice(["no", "yes"], rows)
    index = 0.8 * table["a"] - 0.4 * table["b"] + 0.7 * (table["icu"] == "yes")
    cost = np.exp(8 + index + rng.normal(size=rows)) * (
        (index + rng.normal(size=rows)).rank(pct=True) > zeros
    )
    return table.assign(cost=cost.round(2))


@cache
def studied(model="short", zeros=0.0):
    return study(costs(zeros=zeros), models=model, **AMOUNT)


def assert_recomputed(result):
    held, log = result.held_out, result.family.outcome.log
    for name, found in {**result.models, "recommended": result.procedure}.items():
        figures = {key: each.estimate for key, each in found.held_out.items()}
        assert figures["r2"] == pytest.approx(r2_score(held["observed"], held[name]))
        assert figures["mae"] == pytest.approx((held["observed"] - held[name]).abs().mean())
        if log:
            y, ours = (np.log(held[key].clip(log.floor) + log.shift) for key in ("observed", name))
            assert figures["log_r2"] == pytest.approx(r2_score(y, ours))
            assert figures["log_rmse"] == pytest.approx(np.sqrt(np.mean((y - ours) ** 2)))
            assert figures["calibration_intercept"] == pytest.approx(np.mean(y - ours))
    errors = held["observed"] - held["recommended"]
    covered = errors.between(held["lower"], held["upper"]).mean()
    assert figures["interval_coverage"] == pytest.approx(covered) and 0.85 < covered < 0.95


@pytest.mark.parametrize("zeros", [0.0, 0.15])
def test_the_signal_is_found_and_every_figure_follows_from_the_held_out_rows(zeros):
    result = studied(zeros=zeros)
    assert result.predicts and bool(result.family.outcome.log.shift) == bool(zeros)
    assert (result.held_out["recommended"] + result.held_out["lower"]).min() >= 0
    assert_recomputed(result)


def test_it_is_the_study_of_the_logarithm_in_other_units():
    table = costs().assign(known=lambda t: np.exp(t["a"]))
    options = {
        "select": "univariable",
        "models": None,
        "compare": "known",
        "base": "c",
        "optimism": 3,
        "importance": True,
        **AMOUNT,
    }
    ours = study(table, **options)
    theirs = study(table.assign(cost=np.log(table["cost"]), known=table["a"]), **options)
    for found, expected in (
        (ours.procedure.held_out, theirs.procedure.held_out),
        (ours.procedure.corrected, theirs.procedure.corrected),
        (ours.added_value.gains, theirs.added_value.gains),
        (ours.comparisons[0].performance, theirs.comparisons[0].performance),
    ):
        assert found["log_r2"].to_dict() == pytest.approx(expected["r2"].to_dict(), nan_ok=True)
    assert ours.added_value.test.p == pytest.approx(theirs.added_value.test.p)
    assert_allclose(ours.odds_ratios()["ratio"], np.exp(theirs.odds_ratios()["difference"]))
    assert_allclose(ours.screened["a"]["coef"], theirs.screened["a"]["coef"])
    pd.testing.assert_frame_equal(ours.importance.table, theirs.importance.table)


@pytest.mark.parametrize("rule", ["auto", "never"])
def test_folds_that_choose_other_scales_are_judged_on_one(monkeypatch, rule):
    table, folds = costs(), np.arange(240) % 3
    options = {"models": "linear", "folds": folds, **AMOUNT}
    scales = iter([None, LogScale(500.0, 0.0, 1e5), LogScale(0.0, 1.0, 1e5)] * 9)
    monkeypatch.setattr(training, "chosen_scale", lambda *_: next(scales))
    result = study(table, log_outcome=rule, bootstraps=3, **options)
    assert result.validation.rescaled == 2
    assert_recomputed(result)
    X = np.column_stack([np.ones(240), table[["a", "b", "c"]], table["icu"] == "yes"])
    y, held = table["cost"].to_numpy(), result.held_out["linear"]
    matched = 0
    for fold in range(3):
        own, train = folds == fold, folds != fold
        fitted = X[own] @ np.linalg.lstsq(X[train], np.log(y[train] + 500))[0]
        matched += np.allclose(
            held[own].clip(100), np.maximum(np.exp(fitted) - 500, 100), rtol=1e-3
        )
    assert matched == 1 and result.selection["linear"]["a"] == 1
    assert "In 2 of 3 folds, the training rows chose another scale" in prose(paper(result))


def test_a_fold_chooses_without_its_held_out_patients():
    table, folds = costs(), np.arange(240) % 2
    changed = table.assign(cost=table["cost"].mask((folds == 0) & (table.index % 5 == 0), 0.0))
    one, other = (study(each, folds=folds, **AMOUNT) for each in (table, changed))
    assert one.family.outcome.log != other.family.outcome.log
    columns = ["recommended", "lower", "upper"]
    assert_allclose(one.held_out[columns][folds == 0], other.held_out[columns][folds == 0])


def test_an_extreme_predictor_gives_no_absurd_prediction():
    table = costs().assign(a=lambda t: np.exp(1.3 * t["a"]))
    result = study(table, models="linear", accept="a", **AMOUNT)
    ceiling, far = result.family.outcome.log.ceiling, table.head(1).assign(a=3 * table["a"].max())
    assert table["cost"].max() <= ceiling < 2 * table["cost"].max()
    assert result.model.predict(far, accept="a")[0] == ceiling
    assert result.held_out["linear"].max() <= ceiling
    assert_recomputed(result)


def test_the_saved_model_predicts_and_explains_in_the_outcomes_units(tmp_path):
    result, new = studied(zeros=0.15), costs(1, 30).drop(columns="cost")
    save_model(result.model, tmp_path / "model.zip")
    saved = load_model(tmp_path / "model.zip")
    found = predict_table(saved, new, explain=True).table
    total = found.filter(regex="baseline|contribution").sum(axis=1)
    assert_allclose(found["predicted"], np.maximum(np.exp(total) - saved.outcome.log.shift, 0))
    assert_allclose(found["predicted"], result.model.predict(new))
    assert found["predicted"].between(found["lower"], found["upper"]).all()
    save_model(
        replace(saved, cutoffs={name: {"at:1": 1.0} for name in saved.models}), tmp_path / "b.zip"
    )
    with pytest.raises(DataError, match="damaged"):
        load_model(tmp_path / "b.zip")


def test_another_hospital_is_judged_and_updated_on_the_models_scale():
    saved, new = studied().model, costs(2)
    new["cost"] *= 2
    updated = update_model(saved, new, method="intercept", accept="cost")
    ratio = updated.model.predict(new) / saved.predict(new)
    assert updated.p_values["intercept"] < 1e-6 and updated.model.outcome.log.shift == 0
    assert_allclose(ratio, np.exp(np.log(new["cost"] / saved.predict(new)).mean()))
    assert 0.85 < updated.performance["interval_coverage"].estimate < 0.95
    assert "times the predictions" in str(updated.before)
    new.loc[:2, "cost"] = 0.0
    judged, floor = validate_model(saved, new, accept="cost"), saved.outcome.log.floor
    expected = r2_score(np.log(new["cost"].clip(floor)), np.log(saved.predict(new)))
    assert judged.performance["log_r2"].estimate == pytest.approx(expected)
    assert any(f"counts as {floor:g}" in note for note in judged.notes)


def test_the_report_names_each_scale():
    result = studied(zeros=0.15)
    report, shift = paper(result), result.family.outcome.log.shift
    names = [row[0] for row in table_of(report, "performance").rows]
    assert all("scale" in n or "original units" in n for n in names if "R²" in n or "error" in n)
    for said in ("typical value", f"exp(LP) − {shift:g}", f"Ratios are of cost + {shift:g}"):
        assert said in prose(report)
    assert "几何均数" in prose(paper(result, "zh"))
    (axes,) = axes_of(figure_of(report, "calibration"))
    values = [float(each.get_text()) for each in axes.get_yticklabels()]
    assert_allclose(axes.get_yticks(), np.log(np.add(values, shift)))


def test_the_option_fixes_the_scale_and_suits_only_a_number():
    result = study(costs(), log_outcome="never", **AMOUNT)
    assert result.family.outcome.log is None and "log_r2" not in result.procedure.held_out
    assert_recomputed(result)
    with pytest.raises(DataError, match="does not apply"):
        study(ward(), log_outcome="always")
