import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

from diagnostat import DataError, regress


@pytest.fixture
def table(cirrhosis):
    return cirrhosis[["age", "sex", "edema", "bilirubin", "albumin"]]


def test_interactions_and_logarithms_match_statsmodels(table):
    result = regress(table, "albumin", formula="albumin ~ age * sex + log(bilirubin)")
    peer = smf.ols("albumin ~ age * sex + np.log(bilirubin)", table).fit()
    ours = result.table.loc[["age", "sex=male", "age:sex=male", "log(bilirubin)"]]
    theirs = ["age", "sex[T.male]", "age:sex[T.male]", "np.log(bilirubin)"]
    assert_allclose(ours[["coef", "se"]].T, [peer.params[theirs], peer.bse[theirs]])
    assert ours["difference"].iloc[3] == pytest.approx(ours["coef"].iloc[3] * np.log(2))
    assert "each doubling of bilirubin" in ours["sentence"].iloc[3]
    assert ours["comparison"].iloc[1] == "male vs female, in patients whose age is 0"
    assert np.isnan(ours["univariable_coef"].iloc[2])


def test_a_spline_is_the_restricted_cubic_spline_read_at_its_knots(table):
    result = regress(table, "albumin", formula="spline(bilirubin, df=3)")
    knots = np.quantile(table["bilirubin"], [0.05, 0.35, 0.65, 0.95], method="nearest")

    def basis(x):  # truncated powers, constrained to be straight beyond the outer knots
        cubes = np.maximum(np.subtract.outer(x, knots), 0) ** 3
        slopes = (cubes[:, :3] - cubes[:, 3:]) / (knots[3] - knots[:3])
        return np.column_stack([np.ones(len(x)), x, slopes[:, :2] - slopes[:, 2:]])

    heights = (
        basis(knots) @ np.linalg.lstsq(basis(table["bilirubin"].to_numpy()), table["albumin"])[0]
    )
    assert_allclose(result.table["coef"], [heights[1], *(heights - heights[1])[[0, 2, 3]]])
    assert result.tests.loc["spline(bilirubin)", "df"] == 3


def test_a_dot_powers_and_codes(table):
    def terms(formula):
        coded = table.assign(grade=np.arange(len(table)) % 3 + 1)
        return list(regress(coded, "albumin", formula=formula).table.index[1:])

    assert terms(". - edema - grade") == ["age", "sex=male", "bilirubin"]
    assert terms("(age + bilirubin)^2") == ["age", "bilirubin", "age:bilirubin"]
    assert terms("C(grade)") == ["grade=2", "grade=3"]


@pytest.mark.parametrize(
    ("age", "bilirubin", "formula"),
    [
        ("age at entry", "age", "age at entry*sex + log(age)"),
        ("年龄", "总胆红素（μmol/L）", "年龄＊sex＋log（总胆红素（μmol/L））"),
        ("CA-125", "CA", "CA-125 * sex + log(CA)"),
        ("2", "a`b + c", "`2` * sex + log(`a``b + c`)"),
        ("log", "v0", "log * sex + log(v0)"),
        ("1/0", "print('run')", "`1/0` * sex + log(print('run'))"),
    ],
)
def test_any_column_name_serves_and_stays_text(table, capsys, age, bilirubin, formula):
    expected = regress(table, "albumin", formula="age * sex + log(bilirubin)").table
    renamed = table.rename(columns={"age": age, "bilirubin": bilirubin})
    found = regress(renamed, "albumin", formula=formula).table
    assert_allclose(found["coef"], expected["coef"])
    assert list(found.index[[1, 3]]) == [age, f"log({bilirubin})"]
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("agee + sex", "Did you mean 'age'"),
        ("print(age)", "no formula function 'print'"),
        ("age.sum()", "There is no"),
        ("age:sex", "needs its main effects"),
        ("age - 1", "always has an intercept"),
        ("age + age^2", "write spline"),
        ("age +", "cannot be read"),
        ("(age + sex", "cannot be read"),
        ("age sex", "cannot be read"),
        ("2:age", "cannot be read"),
        ("", "no predictor"),
        ("age ~ sex", "Only the outcome"),
        ("albumin + age", "'albumin' is no predictor"),
        ("log(sex)", "'sex' is a category"),
        ("log(centred)", "'centred' goes down to"),
        ("spline(age, 40)", "from 2 to 6"),
        ("spline(tied)", "too many ties"),
        ("(age + sex + edema)^99", "at most 4"),
    ],
)
def test_bad_formulas_are_refused(table, formula, message):
    table = table.assign(centred=table["age"] - 50, tied=np.arange(len(table)) % 3 * 0.5)
    with pytest.raises(DataError, match=message):
        regress(table, "albumin", formula=formula)


def test_too_many_coefficients_are_refused_before_they_are_built():
    codes = np.arange(400)
    table = pd.DataFrame({"a": codes % 200, "b": codes // 2, "y": np.sin(codes)})
    with pytest.raises(DataError, match="limit of 1000"):
        regress(table, "y", formula="C(a) * C(b)", accept=["a", "b"])


def test_an_empty_cell_of_an_interaction_is_aliased():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": np.repeat([0, 0, 1], 20), "b": np.repeat([0, 1, 0], 20)})
    result = regress(table.assign(y=rng.normal(size=60)), "y", formula="a * b")
    assert result.aliased == {"a:b": ()}


def test_a_splines_curve_and_its_test_of_non_linearity_match_statsmodels(table):
    curve = regress(table, "albumin", formula="age + spline(bilirubin)").curves["spline(bilirubin)"]
    low, *inner, high = np.quantile(table["bilirubin"], [0.05, 0.35, 0.65, 0.95], method="nearest")
    spline = f"cr(bilirubin, knots={[*map(float, inner)]}, lower_bound={low}, upper_bound={high})"
    peer = smf.ols(f"albumin ~ 0 + age + {spline}", table).fit()
    expected = peer.compare_f_test(smf.ols("albumin ~ age + bilirubin", table).fit())
    found = curve.nonlinearity
    assert_allclose([found.statistic, found.p, found.df], expected)
    along = peer.predict(pd.DataFrame({"bilirubin": curve.points["value"], "age": 0}))
    at_reference = along[curve.points["value"] == curve.reference].item()
    assert_allclose(curve.points["coef"], along - at_reference, atol=1e-9)


def test_a_column_that_the_formula_leaves_out_raises_no_question(table):
    coded = table.assign(bilirubin=table["bilirubin"].mask(table.index % 20 == 0, 999))
    assert "bilirubin" not in regress(coded, "albumin", formula=". - bilirubin").table.index
    with pytest.raises(DataError, match="999"):
        regress(coded, "albumin", formula=".")
