import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit
from sklearn.datasets import load_diabetes, load_iris
from sklearn.model_selection import train_test_split
from statsmodels.stats.outliers_influence import variance_inflation_factor

from diagnostat import DataError, regress

SEVEN = ["age", "sex", "edema", "bilirubin", "albumin", "platelets", "prothrombin"]


@pytest.fixture
def complete(cirrhosis):
    return cirrhosis[[*SEVEN, "cirrhosis"]].dropna()


def two_by_two(counts, labels=(0, 1)):
    """Events and non-events among the exposed, then among the unexposed."""
    outcomes = np.repeat([labels[1], labels[0]] * 2, counts)
    return pd.DataFrame({"sign": np.repeat([1, 1, 0, 0], counts), "y": outcomes})


def odds_ratio(result, term):
    return result.table.loc[term, ["odds_ratio", "odds_ratio_lower", "odds_ratio_upper"]].tolist()


def test_maximum_likelihood_matches_r(cirrhosis, reference):
    expected = reference("inference")
    result = regress(
        cirrhosis, "cirrhosis", "yes", predictors=SEVEN, complete_cases=True, intervals="profile"
    )
    assert (result.rows, result.table_rows, result.imputations) == (399, 412, 0)
    assert "Rows used: 399 of 412" in str(result)
    assert [name.replace("=", "") for name in result.table.index] == expected["terms"]
    assert_allclose(result.table["coef"], expected["coef"], atol=1e-6)
    assert_allclose(result.table["se"], expected["se"], atol=1e-6)
    assert_allclose(result.table[["lower", "upper"]], expected["profile_ci"], atol=1e-3)


def test_firth_matches_logistf(complete, reference):
    table = regress(complete, "cirrhosis", "yes", firth=True).table
    for column, expected in reference("inference")["firth"].items():
        assert_allclose(table[column], expected, atol=1e-4)


def test_the_diabetes_model_matches_the_article_and_statsmodels():
    train, _ = train_test_split(load_diabetes(as_frame=True).frame, test_size=0.2, random_state=42)
    result = regress(train, "target")
    assert result.intercept == pytest.approx(151.346, abs=5e-4)
    formula = "target ~ " + " + ".join(train.columns[:-1])
    peer, table = smf.ols(formula, train).fit(), result.table
    assert_allclose(table[["coef", "se", "p"]].T, [peer.params, peer.bse, peer.pvalues], rtol=1e-7)
    assert_allclose(table[["lower", "upper"]], peer.conf_int())
    assert_allclose(result.covariance, peer.cov_params())
    assert result.r_squared == pytest.approx(peer.rsquared)
    scaled = smf.ols(formula, train / train.std()).fit()
    assert_allclose(table["standardised"].iloc[1:], scaled.params.iloc[1:])
    inflation = [variance_inflation_factor(peer.model.exog, j) for j in range(1, 11)]
    assert_allclose(table["vif"].iloc[1:], inflation)
    assert_allclose(result.tests["gvif"], inflation)


@pytest.mark.parametrize(
    ("labels", "event", "shown"),
    [((0, 1), None, "1"), ((False, True), None, "true"), (("no", "yes"), "yes", "yes")],
)
def test_the_odds_ratio_is_4_however_the_outcome_is_coded(labels, event, shown):
    result = regress(two_by_two([20, 10, 10, 20], labels), "y", event)
    assert_allclose(odds_ratio(result, "sign"), [4, 1.3672, 11.7026], atol=1e-4)
    assert f"The event is y = {shown}," in str(result)


def test_separation_is_named_and_gets_firths_profile_interval():
    result = regress(two_by_two([10, 0, 10, 20]), "y")
    assert (result.method, result.separating) == ("Firth", ("sign",))
    assert_allclose(odds_ratio(result, "sign"), [41, 4.500, 5466], rtol=1e-3)
    assert result.table.loc["sign", ["p", "univariable_p"]].max() < 0.001
    assert any("Separation: 'sign'" in note for note in result.notes)


def test_firth_on_iris():
    table = load_iris(as_frame=True).frame.head(100)
    result = regress(table, "target", accept=list(table))
    assert_allclose(result.table["coef"], [2.533, -0.399, -2.108, 0.972, 4.069], atol=1e-3)
    assert np.isfinite(result.table[["lower", "upper", "p"]]).all(axis=None)


def test_every_separating_variable_is_named(complete):
    ill = (complete["cirrhosis"] == "yes").to_numpy()
    rank = np.cumsum(ill) * ill
    ward = np.where((rank > 5) & (rank <= 10), "a", np.resize(["b", "c"], len(ill)))
    table = complete.assign(sign=(rank > 0) & (rank <= 5), ward=ward)
    result = regress(table, "cirrhosis", "yes", reference={"ward": "a"}, univariable=False)
    assert result.separating == ("sign", "ward")


def test_firths_joint_test_matches_a_general_optimiser():
    ward = np.repeat([*"abc"], [20, 12, 8])
    y = np.r_[np.arange(32) % 3 == 0, np.ones(8)]
    x = np.random.default_rng(0).normal(size=40)
    X = np.column_stack([np.ones(40), x, ward == "b", ward == "c"])

    def loss(free):
        p = expit(X[:, : len(free)] @ free)
        penalty = np.linalg.slogdet(X.T * (p * (1 - p)) @ X)[1]
        return -2 * np.log(np.where(y, p, 1 - p)).sum() - penalty

    found = regress(pd.DataFrame({"x": x, "ward": ward, "y": y}), "y").tests.loc["ward"]
    expected = minimize(loss, np.zeros(2)).fun - minimize(loss, np.zeros(4)).fun
    assert found["statistic"] == pytest.approx(expected, abs=1e-6)


def test_of_many_separating_columns_only_one_that_does_so_alone_is_profiled(monkeypatch):
    monkeypatch.setattr("diagnostat.regression.inference._AFFORDABLE", 1e6)
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(90, 60))).add_prefix("x")
    table["y"] = (rng.random(90) < expit(table["x0"])) * 1
    result = regress(table, "y", univariable=False, n_jobs=1)
    assert len(result.separating) > 10 and set(result.table["interval"]) == {"Wald"}
    X, y, peak = (
        np.insert(table.values[:, :-1], 0, 1, axis=1),
        table["y"].values,
        result.table["coef"].values,
    )

    def score(coef):  # of Firth's penalised likelihood
        p = expit(X @ coef)
        leverage = np.sum(X @ np.linalg.inv(X.T * (p * (1 - p)) @ X) * X, axis=1) * p * (1 - p)
        return (y - p + leverage * (0.5 - p)) @ X

    curvature = (
        np.array([score(peak - step) - score(peak + step) for step in 1e-5 * np.eye(61)]) / 2e-5
    )
    assert_allclose(result.table["se"], np.diag(np.linalg.inv(curvature)) ** 0.5, rtol=1e-4)
    table["x1"] = table["y"] * (table.index < 14)
    found = regress(table, "y", univariable=False, n_jobs=1).slopes["interval"]
    assert list(found.index[found == "profile"]) == ["x1"]


def test_a_duplicated_column_is_named_and_the_other_keeps_its_odds_ratio():
    result = regress(two_by_two([20, 10, 10, 20]).eval("copy = sign"), "y")
    assert result.aliased == {"copy": ("sign",)}
    assert result.table.loc["sign", "odds_ratio"] == pytest.approx(4)
    assert np.isnan(result.table.loc["copy", "odds_ratio"])
    assert "'copy' is an exact linear function of 'sign'" in str(result)


def test_joint_tests_and_univariable_results_match_statsmodels(complete):
    table = complete.assign(ill=(complete["cirrhosis"] == "yes") * 1)[["ill", "age", "edema"]]
    full, no_edema, no_age = (
        smf.logit(f"ill ~ {terms}", table).fit(disp=0) for terms in ("edema + age", "age", "edema")
    )
    wald, ratio = regress(table, "ill"), regress(table, "ill", intervals="profile")
    expected = full.wald_test(np.eye(4)[1:3], scalar=True)
    assert_allclose(
        list(wald.tests.loc["edema", ["statistic", "p"]]), [expected.statistic, expected.pvalue]
    )
    assert ratio.tests.loc["edema", "statistic"] == pytest.approx(2 * (full.llf - no_edema.llf))
    assert wald.r_squared == pytest.approx(full.prsquared)
    assert wald.table.loc["age", "univariable_coef"] == pytest.approx(no_edema.params["age"])
    alone = no_age.wald_test(np.eye(3)[1:], scalar=True).pvalue
    assert wald.tests.loc["edema", "univariable_p"] == pytest.approx(alone)
    linear = smf.ols("age ~ edema + ill", table).fit().f_test(np.eye(4)[1:3])
    assert regress(table, "age").tests.loc["edema", "p"] == pytest.approx(linear.pvalue)


def test_a_reference_level_changes_comparisons_but_not_the_joint_test(complete):
    usual = regress(complete, "cirrhosis", "yes")
    moved = regress(complete, "cirrhosis", "yes", reference={"edema": "resistant"})
    row = moved.table.loc["edema=none"]
    assert (row["reference"], row["comparison"]) == ("resistant", "none vs resistant")
    assert row["coef"] == pytest.approx(-usual.table.loc["edema=resistant", "coef"])
    assert_allclose(moved.tests[["p", "gvif"]], usual.tests[["p", "gvif"]])


def test_steps_scale_odds_ratios_and_sentences_use_the_units(complete):
    per = {"age": 10, "albumin": "sd"}
    table = regress(complete, "cirrhosis", "yes", per=per, units={"age": "years"}).table
    steps = [10, complete["albumin"].std(), 1]
    rows = table.loc[["age", "albumin", "platelets"]]
    assert_allclose(rows["odds_ratio_upper"], np.exp(rows["upper"] * steps))
    assert rows.loc["albumin", "odds_ratio"] == pytest.approx(np.exp(rows["standardised"].iloc[1]))
    assert table.loc["age", "sentence"] == (
        "With the other predictors held fixed, the odds of cirrhosis are multiplied by 1.29 "
        "(95% CI 1.02 to 1.64) for each rise of 10 years in age, which is 29% higher."
    )
    assert "% lower" in table.loc["albumin", "sentence"]
    assert "compatible with no difference" in table.loc["sex=male", "sentence"]
    assert "risk of 11.7%" in table.loc["(Intercept)", "sentence"]
    assert "no real patient" in table.loc["(Intercept)", "sentence"]
    assert not table["sentence"].iloc[1:].str.contains("risk|likely").any()


@pytest.mark.parametrize("intervals", ["wald", "profile"])
def test_units_change_no_test(complete, intervals):
    moved = complete.assign(age=complete["age"] * 1e9, albumin=complete["albumin"] * 1e-9)
    before, after = (regress(t, "cirrhosis", "yes", intervals=intervals) for t in (complete, moved))
    columns = ["p", "standardised", "vif"]
    assert_allclose(after.table[columns], before.table[columns], rtol=1e-6)


@pytest.fixture
def visits():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(60), rng.integers(1, 8, 60))
    x, own = rng.normal(size=(2, 60))[:, patient]
    score = x + own + rng.normal(size=len(x))
    ill = (rng.random(len(x)) < expit(score)) * 1
    return pd.DataFrame({"patient_id": patient + 100, "x": x, "score": score, "ill": ill})


@pytest.mark.parametrize(("outcome", "model"), [("score", smf.ols), ("ill", smf.logit)])
@pytest.mark.parametrize("patient_id", ["patient_id", None])
def test_repeated_patients_get_cluster_robust_errors(visits, outcome, model, patient_id):
    result = regress(visits, outcome, predictors="x", patient_id=patient_id)
    groups = {"groups": visits["patient_id"]}
    peer = model(f"{outcome} ~ x", visits).fit(cov_type="cluster", cov_kwds=groups, use_t=True)
    assert_allclose(result.table[["se", "p"]].T, [peer.bse, peer.pvalues], rtol=1e-6)
    assert result.patients == 60


@pytest.mark.parametrize("reference", ["a", "b"])
def test_a_level_of_one_patient_is_as_uncertain_as_one_patient(reference):
    rng = np.random.default_rng(1)
    once = pd.DataFrame({"patient_id": range(60), "kind": [*"a" * 58, "b", "c"]})
    once["y"] = rng.normal(size=60)
    single = regress(once, "y", reference={"kind": reference})
    copied = regress(pd.concat([once] * 5), "y", reference={"kind": reference})
    assert_allclose(copied.table["se"][1:], single.table["se"][1:], rtol=0.05)
    assert_allclose(copied.tests["statistic"], single.tests["statistic"], rtol=0.1)
    assert any("fewer than 10 patients determine" in note for note in copied.notes)


def test_a_limit_far_out_on_a_separated_profile_is_found():
    copies, once = 12, two_by_two([10, 0, 10, 20]).assign(patient_id=range(40))
    upper = regress(pd.concat([once] * copies), "y", accept="sign").table.loc["sign", "upper"]
    # Firth's fit of a 2 x 2 table adds a half to each cell, and each exposure has its own odds.
    events, others = copies * np.array([[10, 10], [0, 20]]) + 0.5

    def height(log_odds):
        return events @ log_odds - (events + others) @ np.logaddexp(0, log_odds)

    held = minimize_scalar(lambda base: -height(np.array([base + upper, base])))
    deviance = 2 * (height(np.log(events / others)) + held.fun)
    assert upper > 40 and deviance / copies == pytest.approx(3.8415, rel=0.01)


def test_copying_separated_rows_adds_no_evidence():
    once = two_by_two([10, 0, 10, 20]).assign(patient_id=range(40))
    single, copied = regress(once, "y"), regress(pd.concat([once] * 5), "y", accept="sign")
    assert copied.method == "Firth"
    assert 0.5 < odds_ratio(copied, "sign")[1] / odds_ratio(single, "sign")[1] < 2
    assert 0.1 < copied.table.loc["sign", "p"] / single.table.loc["sign", "p"] < 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"event": None}, "Which one is the event"),
        ({"reference": {"edema": "severe"}}, "no level 'severe'"),
        ({"reference": {"age": 50}}, "'age' is numeric"),
        ({"reference": {"sex": "male"}, "predictors": "age"}, "'sex' is no predictor"),
        ({"per": {"sex": 2}}, "'sex' has no slope"),
        ({"per": {"age": 0}}, "step for 'age'"),
        ({"per": 10}, "Give unit, sd"),
        ({"level": 95}, "such as 0.95"),
        ({"imputations": 1}, "from 2"),
        ({"intervals": "profil"}, "Did you mean 'profile'"),
        ({"outcome": "age", "event": None, "firth": True}, "two classes"),
    ],
)
def test_bad_options_are_refused(complete, options, message):
    with pytest.raises(DataError, match=message):
        regress(complete, **{"outcome": "cirrhosis", "event": "yes", **options})


def test_models_without_residual_error_are_refused(complete, visits):
    with pytest.raises(DataError, match="give the outcome exactly"):
        regress(complete.eval("total = age + albumin"), "total", accept="age")
    with pytest.raises(DataError, match="fit any outcome of 6 rows"):
        regress(complete.head(6), "age")
    with pytest.raises(DataError, match="patients repeat"):
        regress(visits, "ill", intervals="profile")


def test_near_separation_gets_a_profile_interval_by_default():
    x = np.append(np.arange(-20.0, 21), 0.01)
    result = regress(pd.DataFrame({"x": x, "y": np.append(x[:-1] >= 0, False)}), "y", accept="x")
    row = result.table.loc["x"]
    assert (result.method, row["interval"]) == ("maximum likelihood", "profile")
    assert row["coef"] / row["se"] < 1  # so Wald's p would be above 0.3
    assert row["p"] < 1e-9
    assert row["lower"] > 0


def test_profile_limits_are_found_in_tiny_skewed_tables():
    rng = np.random.default_rng(3)
    for _ in range(12):
        table = pd.DataFrame(np.exp(2 * rng.normal(size=(20, 3)))).add_prefix("x")
        table["y"] = rng.random(20) < expit(4 * np.log(table["x0"]))
        found = regress(
            table, "y", intervals="profile", univariable=False, accept=list(table)
        ).table
        assert ((found["lower"] < found["coef"]) & (found["coef"] < found["upper"])).all()
