"""Figures that stand side by side are of the same patients, and so is their difference."""

import json

import numpy as np
import pandas as pd
import pytest
from outcomes import OPTIONS, patients
from sklearn.metrics import roc_auc_score
from studies import study, ward

from diagnostat import markers, update_model, validate_model
from diagnostat.report.analyses.study.rivals import rival_blocks
from diagnostat.serving.export import validation_json
from diagnostat.study.export import results_json
from diagnostat.text.blocks import Paragraph, TableBlock
from diagnostat.text.language import Say
from diagnostat.wording.update import before_and_after


def words(result):
    return " ".join(repr(result).split())


def scored(seed, n_rows=300):
    """The score is low in disease, and the oldest patients lack it."""
    table = ward(seed, n_rows)
    score = -table["age"] + np.random.default_rng(seed + 9).normal(0, 6, n_rows)
    return table.assign(score=score.round().where(table["age"] < 68))


def auc_in_folds(held, column):
    folds = [each for _, each in held.groupby(["repeat", "fold"])]
    pairs = [each["event"].sum() * (1 - each["event"]).sum() for each in folds]
    return np.average([roc_auc_score(each["event"], each[column]) for each in folds], weights=pairs)


def harrell(time, event, index):
    time, event, index = (np.asarray(each)[:, None] for each in (time, event, index))
    earlier = (event == 1) & ((time < time.T) | ((time == time.T) & (event.T == 0)))
    return (np.sign(index - index.T)[earlier].mean() + 1) / 2


@pytest.fixture(scope="module")
def compared():
    return study(scored(0), models="short", compare="score", folds=4, repeats=2)


def test_a_score_with_blanks_and_the_model_are_judged_on_the_same_patients(compared):
    table, held = scored(0), compared.held_out
    known = table.dropna(subset="score")
    own = roc_auc_score(known["ill"], -known["score"])
    ours = auc_in_folds(held[held["row"].isin(known.index + 1)], "recommended")
    assert abs(ours - compared.procedure.held_out["auc"].estimate) > 0.01
    saved = json.loads(results_json(compared))["compare"]
    found = [saved[key]["estimate"] for key in ("model_auc", "auc", "gain")]
    assert found == pytest.approx([ours, own, ours - own])
    assert (saved["direction"], saved["rows"]) == ("lower", len(known))
    row = next(b for b in rival_blocks(compared, Say()) if isinstance(b, TableBlock)).rows[0]
    printed = [f"{ours:.3f}", f"{own:.3f}", f"{ours - own:+.3f}"]
    assert [cell.split()[0] for cell in row[2:5]] == printed
    assert all(each in words(compared) for each in [*printed, "lower values pointed to a higher"])


def test_a_score_has_the_auc_that_markers_gives_it(compared):
    marker = markers(scored(0), "ill", "yes", predictors=["score"], accept="score").best
    validated = validate_model(compared.model, scored(0), compare="score")
    for score in (*compared.comparisons, *validated.comparisons):
        assert score.direction == marker.direction
        assert score.auc.to_dict() == pytest.approx(marker.auc.to_dict())


@pytest.mark.parametrize("family", ["binomial", "ordinal", "cox", "gaussian"])
def test_reversing_a_score_changes_only_its_direction(family):
    table = patients(family, 200).assign(up=lambda t: (t["marker"] + t["u"]).round(1))
    table = table.assign(down=-table["up"])
    result = study(table, **OPTIONS[family], models="short", compare=["up", "down"])
    validated = validate_model(result.model, table, compare=["up", "down"])
    for up, down in (result.comparisons, validated.comparisons):
        assert (up.direction, down.direction) == ("higher", "lower")
        assert up.auc.estimate > result.family.chance + 0.05
        for key, own in up.performance.items():
            assert down.performance[key].to_dict() == pytest.approx(own.to_dict())
            ours, gain = down.models[down.model][key], down.gains[down.model][key]
            assert gain.estimate == pytest.approx(ours.estimate - own.estimate)
        if family == "cox":
            known = table.dropna(subset="up")
            assert up.auc.estimate == pytest.approx(
                harrell(*known[["months", "ill", "up"]].T.values)
            )


def test_between_centres_the_score_is_ranked_as_the_model_is():
    table = scored(1).assign(centre=np.resize([*"xyz"], 300))
    table["score"] += 40 * (table["centre"] == "x")
    result = study(table, models="short", compare="score", split_by="centre")
    held = result.held_out.assign(own=lambda t: -table["score"].to_numpy()[t["row"] - 1]).dropna()
    own, ours = (auc_in_folds(held, column) for column in ("own", "recommended"))
    assert result.comparisons[0].auc.estimate == pytest.approx(own)
    assert result.comparisons[0].gain.estimate == pytest.approx(ours - own)


def test_a_validation_gives_the_model_on_the_patients_who_have_the_score(compared):
    table = scored(5)
    known = table.assign(risk=compared.predict_proba(table)[:, 1]).dropna(subset="score")
    own, ours = (roc_auc_score(known["ill"], each) for each in (-known["score"], known["risk"]))
    result = validate_model(compared.model, table, compare="score")
    saved = json.loads(validation_json(result))["compare"]
    found = [saved[key]["estimate"] for key in ("model_auc", "auc", "gain")]
    assert found == pytest.approx([ours, own, ours - own])
    assert f"the model's was {ours:.3f}" in words(result)


def test_a_cohort_keeps_the_development_direction_and_a_backward_score_is_no_gain(tmp_path):
    same, recoded = scored(2), scored(3).assign(score=lambda t: -t["score"])
    cohorts = {"same": same, "recoded": recoded, "lacking": scored(4).drop(columns="score")}
    cohorts["blank"] = scored(6).assign(score=lambda t: t["score"].where(t["ill"] == "no"))
    files = [str(tmp_path / f"{name}.csv") for name in cohorts]
    for file, table in zip(files, cohorts.values(), strict=True):
        table.drop(columns="patient_id").to_csv(file, index=False)
    result = study(scored(0), models="short", compare="score", validate_on=files)
    saved = json.loads(results_json(result))["compared_in_cohorts"]
    for name in ("same", "recoded"):
        known = cohorts[name].dropna(subset="score")
        own = roc_auc_score(known["ill"], -known["score"])
        assert saved[name][0]["auc"]["estimate"] == pytest.approx(own)
        assert (saved[name][0]["gain"]["estimate"] is None) == (own < 0.5) == (name == "recoded")
    assert words(result).count("runs the opposite way") == 1
    assert "In “lacking” it could not be compared. Its table has no such column" in words(result)
    assert "In “blank” it could not be compared. Too few rows" in words(result)
    table = next(b for b in rival_blocks(result, Say()) if isinstance(b, TableBlock))
    assert [row[0].split(" (")[0] for row in table.rows if row[0]] == [
        *("score", "same: score", "recoded: score")
    ]


def test_added_value_is_the_difference_of_the_two_models_figures():
    result = study(ward(1, 200), models="short", base=["age"], folds=3, repeats=2)
    found = result.added_value
    for key, base in found.performance.items():
        gain = result.procedure.held_out[key].estimate - base.estimate
        assert found.gains[key].estimate == pytest.approx(gain, nan_ok=True)


def test_a_likelihood_ratio_test_that_is_not_done_says_why():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 30))).add_prefix("x")
    result = study(ward(1, 80).join(noise), models="short", base=["age"])
    text = next(b for b in rival_blocks(result, Say()) if isinstance(b, Paragraph)).text
    assert "The likelihood-ratio test was not done. There are too few patients" in text


@pytest.mark.parametrize("family", ["binomial", "ordinal", "cox"])
def test_an_update_that_changes_no_rank_changes_no_auc(family):
    saved = study(patients(family, 200), **OPTIONS[family], models="short").model
    table = patients(family, 200, seed=1)
    key, alone = saved.family.headline, validate_model(saved, table).performance
    result = update_model(saved, table, method="intercept")
    assert result.performance[key].estimate == pytest.approx(alone[key].estimate)
    before, after = before_and_after(result)
    for label, found in after.by_dichotomy.items():
        assert found["auc"].estimate == pytest.approx(before.by_dichotomy[label]["auc"].estimate)
    refitted = update_model(saved, table, method="refit")
    assert "This is an updated model" in words(validate_model(refitted.model, table))
    for name, gain in refitted.gains.items():
        change = refitted.performance[name].estimate - alone[name].estimate
        assert gain.estimate == pytest.approx(change)


def test_two_markers_are_quoted_on_the_patients_who_have_both():
    table = scored(0)
    result, both = (
        markers(table, "ill", "yes", predictors=["age", "score"]),
        table.dropna(subset="score"),
    )
    first, second = (roc_auc_score(both["ill"], each) for each in (both["age"], -both["score"]))
    assert f"it was {first:.3f} against {second:.3f} for the next marker" in words(result)
    assert f"a difference of {first - second:+.3f}" in words(result)
