import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from studies import noise, study, ward

from diagnostat import DataError
from diagnostat.families.known import FAMILIES
from diagnostat.fitted.forest import Forest
from diagnostat.models.registry import checked_models, serves
from diagnostat.tables.design.features import numeric_design


@pytest.mark.parametrize(
    ("labels", "event"),
    [((0, 1), None), ((False, True), None), (("well", "sick"), "sick"), ((1, 0), 0)],
)
def test_the_event_is_the_users(labels, event):
    y = np.array(labels)[np.repeat([1, 0, 1, 0], [20, 10, 10, 20])]
    result = study(pd.DataFrame({"exposed": np.repeat([1, 0], 30), "ill": y}), event=event)
    assert result.odds_ratios("logistic")["odds_ratio"].item() == pytest.approx(4)
    assert result.cohort.outcome.event == str(labels[1]).lower()
    assert event is None or f"ill = {event}" in repr(result)


def test_new_rows_are_matched_by_name_and_level():
    table = ward()
    table["grade"] = pd.Categorical(table["grade"], ["low", "mid", "high", "unused"])
    table.loc[0, "smoker"] = "pipe"  # absent from one training fold
    model = study(table).model
    assert not any("unused" in name for name in model.equation("logistic").design.names)
    assert_array_equal(model.predict_proba(table.iloc[:, ::-1]), model.predict_proba(table))
    with pytest.raises(DataError, match=r"'grade'.*'unused'"):
        model.predict_proba(table.head(1).assign(grade="unused"))
    with pytest.raises(DataError, match="no column 'noise'"):
        model.predict_proba(table.drop(columns="noise"), "logistic")


def test_catboost_takes_codes_and_leaves_no_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = ward(n_rows=90).assign(code=np.resize([1.0, 2.0, 2.0, 3.0, np.nan], 90))
    model = study(table, models=["catboost"], categorical="code", folds=2, repeats=1).model
    assert model.models["catboost"].booster.get_cat_feature_indices() == [4, 5]
    risks = [
        model.predict_proba(table.assign(code=code), "catboost") for code in (2, 2.0, "2", None, 1)
    ]
    assert all(np.array_equal(risks[0], other) for other in risks[1:3])
    assert np.isfinite(risks[3]).all()  # a blank is the commonest level, and a term of its own
    assert list(tmp_path.iterdir()) == []


def test_a_forest_as_arrays_equals_scikit_learn():
    table = noise(0, 200, 50)
    X = table.iloc[:, :10].to_numpy() * 1e3 + 1e7  # where single precision matters
    grown = RandomForestClassifier(20, min_samples_leaf=3, random_state=0).fit(
        X[:150], table["ill"][:150]
    )
    forest = Forest.from_trees(numeric_design(10), grown.estimators_)
    assert_allclose(forest.votes(X)[:, 0], grown.predict_proba(X)[:, 1])
    assert set(forest.cover[forest.roots]) == {150}  # each bootstrap sample, with its copies


def test_few_events():
    table = noise(0, 203, 50).assign(ill=["yes"] * 3 + ["no"] * 200)
    result = study(table, folds=5, repeats=1, models=["lasso", "additive", "combination"])
    assert "only 3 patients, too few for 5 folds, so 3 folds are used" in result.notes[0]
    assert (
        len(result.held_out.dropna()) == 203
        and result.held_out.groupby("fold")["event"].sum().eq(1).all()
    )
    with pytest.raises(DataError, match=r"'yes' for too few patients \(1\)"):
        study(table[2:])
    table.loc[:5, "ill"] = "yes"
    notes = " ".join(study(table, models=["smoteenn_lasso"]).notes)
    assert "inner fold 1: Class 'yes' has 5 rows" in notes and "needs 6" in notes


def test_separation_and_too_many_columns_are_said():
    table = ward().assign(sign=lambda t: (t["ill"] == "yes") & (t.index % 4 == 0))
    result = study(table)
    assert result.final.fitted["logistic"].settings["method"] == "Firth"
    assert any("sign" in note and "Firth" in note for note in result.notes)
    wide = study(noise(1, 60, 30, 150))
    assert any("ridge regression, tuned" in note for note in wide.notes)
    assert np.isfinite(wide.summary()["log_loss"]).all()


def test_the_ridge_stand_in_is_ridge_regression():
    table = noise(2, 60, 30, 80)
    table["x0"] += 2 * (table["ill"] == "yes")
    result, X = study(table), table.iloc[:, :80].to_numpy()
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    strength = result.final.fitted["logistic"].settings["lambda"] / 4
    theirs = LogisticRegression(C=1 / (60 * strength), tol=1e-10, max_iter=10_000).fit(
        X, table["ill"]
    )
    assert_allclose(result.predict_proba(table, "logistic"), theirs.predict_proba(X), atol=2e-3)


def test_kept_variables_and_groups(tmp_path):
    (tmp_path / "groups.csv").write_text("column,group\nnoise,pair\nage,pair\n")
    table, models = ward(), ["group_mcp", "group_bridge", "additive"]
    assert 2 in study(table, models=models, groups=tmp_path / "groups.csv").model.used("group_mcp")
    result = study(noise(5, 100, 50), models=models, keep="x3")
    assert all(3 in result.model.used(name) for name in models)


def test_thresholds():
    table = ward(3, 600)
    assert set(study(table, threshold=0.2).held_out["threshold"]) == {0.2}
    result = study(table, sensitivity=0.9)
    assert result.procedure.held_out["sensitivity"].estimate == pytest.approx(0.9, abs=0.05)
    inner = expit(result.final.fitted["lasso"].inner)[result.cohort.y == 1]
    assert 0.9 <= np.mean(inner >= result.model.thresholds["lasso"]) < 0.91


def test_a_case_control_sample_gives_the_populations_figures():
    population = ward(4, 30_000).assign(ill=lambda t: t["ill"].where(t.index % 6 == 0, "no"))
    events = population["ill"] == "yes"
    sample = pd.concat([population[events][:700], population[~events][:700]])
    result = study(sample, prevalence=events.mean(), threshold=0.1)
    risks = result.predict_proba(population)[:, 1]
    assert risks.mean() == pytest.approx(events.mean(), rel=0.08)
    ppv = result.procedure.held_out["ppv"]
    assert ppv.lower < events[risks >= 0.1].mean() < ppv.upper < 0.25
    unshifted = study(sample, threshold=0.1).predict_proba(population)[:, 1]
    assert_allclose(logit(risks) - logit(unshifted), logit(events.mean()))


def test_an_existing_score_takes_its_direction_and_is_no_predictor(full_study):
    score = full_study.comparisons[0]
    assert "score" not in [variable.name for variable in full_study.cohort.variables]
    assert len(score.risks.y) == 160 - 18
    result = study(ward().assign(score=lambda t: -t["age"]), compare="score")
    known = ward().dropna(subset="age")
    own = roc_auc_score(known["ill"], known["age"])
    assert result.comparisons[0].performance["auc"].estimate == pytest.approx(own) and own > 0.5
    assert result.comparisons[0].direction == "lower"


def test_split_by_centre_or_year():
    table = ward().assign(centre=np.resize(["west", "east", "north"], 160))
    table["seen"] = pd.to_datetime("2019-06-01") + pd.to_timedelta(np.arange(160) * 5, "D")
    result = study(table, split_by="centre")
    assert_array_equal(
        result.held_out["fold"], table["centre"].map({"east": 1, "north": 2, "west": 3})
    )
    east, rows = result.strata[0].strata[0], result.held_out.query("fold == 1")
    assert (east.level, east.rows) == ("east", 53)
    assert east.performance["auc"].estimate == pytest.approx(
        roc_auc_score(rows["event"], rows["recommended"])
    )
    assert "centre" not in [variable.name for variable in result.cohort.variables]
    assert study(table, split_by="seen").scheme.levels == ("2019", "2020", "2021")


def test_rows_keep_their_numbers_when_some_have_no_outcome():
    table = ward()
    table.loc[[0, 5], "ill"] = None
    held_out = study(table).held_out
    assert len(held_out) == 158 and not {1, 6} & set(held_out["row"])
    assert_array_equal(held_out["event"], table["ill"].iloc[held_out["row"] - 1] == "yes")


def test_the_moved_threshold_reaches_the_resampled_recall():
    table = ward(5, 1500).assign(ill=lambda t: t["ill"].where(t.index % 2 == 0, "no"))
    arms = study(table, models=["smoteenn_logistic"]).resampling["smoteenn_logistic"]
    recall = {name: arm.performance["sensitivity"].estimate for name, arm in arms.items()}
    assert recall["plain"] + 0.3 < recall["resampled"] == pytest.approx(recall["moved"], abs=0.05)


TIMED = ("cox", "fine_gray")


@pytest.mark.parametrize(
    ("name", "families"),
    [
        ("group_mcp+forest", {"binomial", "gaussian", "multinomial", "ordinal", *TIMED}),
        ("logistic", {"binomial", "multinomial", "ordinal"}),
        ("linear", {"gaussian"}),
        ("lasso+score", {"binomial", "ordinal", *TIMED}),
        ("discriminant", {"binomial", "multinomial"}),
        ("smoteenn_ensemble", {"binomial", "multinomial"}),
        ("hybrid_logistic", {"binomial"}),
    ],
)
def test_a_model_serves_the_families_that_have_what_it_needs(name, families):
    assert {family for family in FAMILIES if serves(name, family)} == families


def test_model_lists():
    assert checked_models(["smoteenn_forest"], "binomial") == (
        "intercept",
        "logistic",
        "forest",
        "smoteenn_forest",
    )
    assert {"additive", "scad"} < set(checked_models(["combination"], "binomial"))
    assert checked_models(["mcp", "combination"], "cox") == (
        "intercept",
        "cox",
        "mcp",
        "combination",
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": ["lassoo"]}, "Did you mean 'lasso'"),
        ({"models": ["lasso+lasso"]}, "twice"),
        ({"threshold": 30}, "between 0 and 1"),
        ({"threshold": 0.3, "sensitivity": 0.9}, "only one"),
        ({"keep": "patient_id"}, "not a predictor"),
        ({"repeats": 2, "split_by": "grade"}, "sets the folds"),
        ({"split_by": "grade"}, "blank for patient row 4"),
        ({"split_by": "sodium"}, "needs 2 to 50 groups"),
        ({"compare": "patient_id"}, "patient_id"),
        ({"folds": 1}, "at least 2"),
        ({"groups": {"agee": 1}}, "Did you mean 'age'"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(DataError, match=message):
        study(ward(), **options)


def test_a_resampled_file_is_refused():
    with pytest.raises(DataError, match="resampled"):
        study(ward().assign(synthetic=lambda t: (t.index > 100) * 1))
