import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit

from diagnostat import DataError, regress
from diagnostat.families.outcome import Outcome
from diagnostat.linear.unpenalized.response import Response
from diagnostat.regression import model
from diagnostat.regression.estimation import fit_matrix
from diagnostat.regression.pooling import Pooled, pool, pool_chi_squares


def with_blanks(seed, n=200, binary=False, interaction=0.0):
    """Both slopes are 1. Blanks depend on the outcome, which biases complete cases."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=n)
    x = 0.5 * z + rng.normal(size=n)
    y = x + z + interaction * x * z
    y = (rng.random(n) < expit(y)) * 1.0 if binary else y + rng.normal(size=n)
    x[rng.random(n) < expit(-0.7 + (y - y.mean()) / y.std() * (z if binary else 1))] = np.nan
    return pd.DataFrame({"x": x, "z": z, "y": y})


@pytest.mark.parametrize("binary", [False, True])
def test_intervals_cover_the_truth(binary):
    covered = []
    for seed in range(200 if binary else 100):
        table = with_blanks(seed, binary=binary)
        found = regress(table, "y", imputations=5, univariable=False, seed=seed, n_jobs=1).table
        covered.append(((found["lower"] < 1) & (found["upper"] > 1)).iloc[1:])
    assert 0.91 <= np.mean(covered) <= 0.985


def test_imputation_does_not_flatten_an_interaction():
    table = with_blanks(0, 3000, interaction=1.0)
    found = regress(table, "y", formula="x * z", imputations=4, univariable=False).table
    assert_allclose(found["coef"].iloc[1:], 1, atol=0.08)


def test_missing_levels_are_recovered_from_the_outcome():
    rng = np.random.default_rng(0)
    level = rng.choice(3, 4000, p=[0.5, 0.3, 0.2])
    y = np.array([0, 1, -1])[level] + rng.normal(size=4000)
    grade = pd.Series(np.array([*"abc"])[level]).mask(rng.random(4000) < expit(y - 0.5))
    found = regress(
        pd.DataFrame({"grade": grade, "z": rng.normal(size=4000), "y": y}), "y", imputations=5
    ).table
    assert_allclose(found["coef"], [0, 1, -1, 0], atol=0.12)


def test_rubins_rules_by_hand():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 30))
    tables = [x + 0.4 * rng.normal(size=30) for _ in range(5)]
    lines = [stats.linregress(each, y) for each in tables]
    slopes, within = [line.slope for line in lines], np.mean([line.stderr**2 for line in lines])
    total = within + 1.2 * np.var(slopes, ddof=1)
    share = 1 - within / total
    df = 1 / (share**2 / 4 + 1 / (29 / 31 * 28 * (1 - share)))
    pooled = pool([fit_matrix(each[:, None], Response(Outcome("y"), y)) for each in tables])
    lower, upper, p = pooled.wald(0.95)
    assert_allclose([lower[1], upper[1]], stats.t.interval(0.95, df, np.mean(slopes), total**0.5))
    assert pooled.part([1]).wald_test().p == pytest.approx(p[1])
    assert pool_chi_squares("", np.full(5, 7.0), 2).p == pytest.approx(stats.chi2.sf(7, 2))


def test_rows_are_kept_and_results_depend_on_the_seed_alone(cirrhosis):
    def fit(**options):
        chosen = ["age", "ascites", "copper", "edema"]
        return regress(cirrhosis, "cirrhosis", "yes", predictors=chosen, **options)

    one = fit(n_jobs=1)
    assert (one.rows, one.imputations) == (412, 25)
    assert "'copper' 102" in str(one)
    pd.testing.assert_frame_equal(one.table, fit(n_jobs=2).table, check_exact=True)
    assert not one.table.equals(fit(seed=1).table)
    assert one.table.loc["copper", "missing_share"] > 0.05
    alone = regress(cirrhosis, "cirrhosis", "yes", predictors="age").table
    assert one.table.loc["age", "univariable_p"] == pytest.approx(alone.loc["age", "p"])


@pytest.mark.parametrize("same_blanks", [True, False])
def test_imputation_does_not_hide_a_copy(same_blanks):
    table = with_blanks(0)
    copy = (table["x"] * 88.4).mask((table.index < 20) & (not same_blanks))
    result = regress(table.assign(copy=copy), "y")
    assert result.aliased == {"copy": ("x",)}
    assert_allclose(result.table["coef"].iloc[:3], regress(table, "y").table["coef"])


def test_separation_with_blanks_pools_profiles():
    table = pd.DataFrame({"sign": np.repeat([1, 0], [10, 30]), "y": np.repeat([1, 0], 20)})
    table["x"] = np.random.default_rng(0).normal(size=40)
    whole = regress(table, "y").table.loc["sign"]
    table.loc[[3, 25], "x"] = np.nan
    result = regress(table, "y", imputations=4)
    row, columns = result.table.loc["sign"], ["coef", "lower", "upper"]
    assert (result.method, row["interval"]) == ("Firth", "profile")
    assert_allclose(list(row[columns]), list(whole[columns]), rtol=0.1)


def test_a_patients_own_value_fills_their_blanks():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(50), 3)
    height = rng.normal(size=50)[patient]
    table = pd.DataFrame({"patient_id": patient, "x": height, "y": height + rng.normal(size=150)})
    table["z"] = rng.normal(size=150)
    blanked = table.assign(x=table["x"].mask(table.index % 3 == 1))
    assert_allclose(regress(blanked, "y").table["coef"], regress(table, "y").table["coef"])


def test_complete_cases_drop_a_reference_level_that_no_row_keeps(cirrhosis):
    table = cirrhosis.assign(age=cirrhosis["age"].mask(cirrhosis["edema"] == "none"))
    result = regress(
        table, "albumin", predictors=["age", "edema"], complete_cases=True, accept="age"
    )
    assert result.table["comparison"].iloc[-1] == "resistant vs controlled"
    assert not result.aliased


def test_a_nearly_empty_column_is_refused():
    table = with_blanks(0).assign(rare=pd.Series([1.5, 2.5, 4.0]))
    with pytest.raises(DataError, match="'rare' has 3 values"):
        regress(table, "y")


def test_donors_that_tie_are_all_used_and_no_others():
    rng = np.random.default_rng(0)
    y = np.arange(2000) % 2
    whole = pd.DataFrame({"x": 2 * y + rng.normal(size=2000), "y": y})
    blanked = whole.assign(x=whole["x"].mask(whole.index % 4 < 2))
    found, expected = (regress(t, "y").table.loc["x"] for t in (blanked, whole))
    assert found["coef"] == pytest.approx(expected["coef"], abs=0.15)
    assert found["se"] == pytest.approx(2**0.5 * expected["se"], rel=0.25)  # half the rows


@pytest.mark.parametrize(
    ("df", "statistic", "freedom"),
    [(1, 6.67907112843, 84.120118435), (3, 2.0082950092, 43.513811157)],
)
def test_d2_matches_mitml(df, statistic, freedom):
    """The values are from R's mitml 0.4.5."""
    found = pool_chi_squares("", np.array([9.1, 5.3, 12.8, 7.4, 10.2]), df)
    assert_allclose([found.statistic, found.p], [statistic, stats.f.sf(statistic, df, freedom)])


def test_d1_matches_mitml():
    coefs, within = (
        np.array([[0.5, 0.9, 0.4, 0.7], [-0.2, 0.1, -0.5, 0]]),
        np.array([[0.09, 0.02], [0.02, 0.16]]),
    )
    found = Pooled(coefs.mean(axis=1), within, 1.25 * np.cov(coefs), within, 4, np.inf).wald_test()
    assert_allclose(
        [found.statistic, found.p], [1.589330747, stats.f.sf(1.589330747, 2, 14.1062065)]
    )


def test_a_profiled_joint_test_pools_each_imputations_likelihood_ratio(cirrhosis, monkeypatch):
    samples, impute = [], model.impute
    monkeypatch.setattr(
        model, "impute", lambda *given: samples.append(impute(*given)) or samples[0]
    )
    table = cirrhosis.assign(edema=cirrhosis["edema"].mask(cirrhosis.index % 3 == 0))
    options = {"formula": "age + edema", "imputations": 4, "univariable": False}
    found = regress(table, "cirrhosis", "yes", intervals="profile", **options).tests.loc["edema"]

    def height(columns, imputation):
        X = sm.add_constant(samples[0].matrix(columns, imputation))
        return sm.Logit(samples[0].response.y, X).fit(disp=0).llf

    ratios = np.array([2 * (height([0, 1, 2], m) - height([0], m)) for m in range(4)])
    expected = pool_chi_squares("likelihood ratio", ratios, 2)
    assert np.ptp(ratios) > 1 and found["test"] == "likelihood ratio F"
    assert_allclose([found["statistic"], found["p"]], [expected.statistic, expected.p], rtol=1e-6)
