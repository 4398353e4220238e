"""Survival, grades, several diagnoses and matched sets. outcomes.R made the references."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit, logsumexp

from diagnostat import DataError, regress
from diagnostat.families.conditional import ConditionalLikelihood

GRADES = ["none", "mild", "moderate", "severe"]
KINDS = {
    "cox": {"outcome": "died", "time": "time"},
    "ordinal": {"outcome": "grade", "order": GRADES},
    "multinomial": {"outcome": "diagnosis", "family": "multinomial"},
    "conditional": {"outcome": "case", "strata": "stratum"},
}


@pytest.fixture(scope="module")
def table():
    return pd.read_csv(Path(__file__).parent.parent / "data" / "outcomes.csv")


def fit(table, kind, **options):
    references = {"diagnosis": "A"} if kind == "multinomial" else {}
    usual = {"formula": "x + log(dose) + ward", "patient_id": "", "reference": references}
    return regress(table, **{**KINDS[kind], **usual, "univariable": False, "n_jobs": 1, **options})


def test_cox_matches_coxph_and_cox_zph(table, reference):
    expected, result = reference("outcomes")["cox"], fit(table, "cox")
    assert_allclose(result.table[["coef", "se"]].T, [expected["coef"], expected["se"]], atol=1e-8)
    assert_allclose(result.table.loc["x", "hazard_ratio"], np.exp(expected["coef"][0]))
    assert_allclose(result.assumption[["statistic", "df", "p"]], expected["zph"], atol=1e-7)
    assert any("not look proportional, most of all for 'ward'" in n for n in result.cautions)
    assert "the hazard of death is multiplied by 2.07" in result.sentences[0]


def test_clustered_cox_matches_coxph_but_for_the_small_sample_factor(table, reference):
    result = fit(table, "cox", patient_id="person")
    factor = result.patients / (result.patients - 1) * 179 / 176
    assert_allclose(result.table["se"] / factor**0.5, reference("outcomes")["cox"]["robust_se"])


def test_grades_match_polr(table, reference):
    expected, found = reference("outcomes")["ordinal"], fit(table, "ordinal").table
    found = found.iloc[[3, 4, 5, 6, 0, 1, 2]]  # polr puts its cuts last, and subtracts the index
    assert_allclose(found["coef"] * [1, 1, 1, 1, -1, -1, -1], expected["coef"], atol=1e-6)
    assert_allclose(found["se"], expected["se"], atol=1e-6)


def test_diagnoses_match_multinom(table, reference):
    expected, result = reference("outcomes")["multinomial"], fit(table, "multinomial")
    found = result.table.sort_values("class", kind="stable")
    assert_allclose(found[["coef", "se"]].T, [expected["coef"], expected["se"]], atol=1e-6)
    assert list(result.tests["df"]) == [2, 2, 4]
    moved = fit(table, "multinomial", reference={"diagnosis": "C"})
    assert moved.table.loc["x [A]", "coef"] == pytest.approx(-found.loc["x [C]", "coef"])
    assert_allclose(moved.tests["p"], result.tests["p"])


def test_matched_sets_match_clogit(table, reference):
    expected = reference("outcomes")["conditional"]
    result = fit(table.sample(frac=1, random_state=0), "conditional")
    assert_allclose(result.table[["coef", "se"]].T, [expected["coef"], expected["se"]], atol=1e-8)
    assert result.overall.statistic == pytest.approx(expected["ratio"])
    mixed = table.groupby("stratum")["case"].transform("nunique") == 2
    assert (result.rows, result.sets) == (mixed.sum(), table["stratum"][mixed].nunique())


def test_the_conditional_likelihood_is_a_sum_over_subsets():
    rng = np.random.default_rng(0)
    X, y, coef = rng.normal(size=(7, 2)), np.array([1.0, 0, 1, 0, 0, 1, 0]), np.array([0.8, -30])
    likelihood = ConditionalLikelihood(X, y, np.zeros(7, int))
    sums = np.array([X[list(each)].sum(axis=0) for each in combinations(range(7), 3)])
    assert likelihood.loss(coef) == pytest.approx(logsumexp(sums @ coef) - y @ X @ coef)
    chances = np.exp(sums @ coef - logsumexp(sums @ coef))
    gradient, hessian = likelihood.derivatives(coef)
    assert_allclose(gradient, chances @ sums - y @ X)
    assert_allclose(hessian, np.cov(sums.T, aweights=chances, ddof=0), atol=1e-12)
    assert_allclose(likelihood.row_gradients(coef).sum(axis=0), gradient)


def test_what_was_matched_on_gets_no_estimate(table):
    age = (table["stratum"] * 1.1 + 40.3).mask((table.index % 9 == 0) | (table["stratum"] == 29))
    result = fit(
        table.assign(age=age), "conditional", formula="x * age", imputations=2, accept="age"
    )
    assert result.aliased == {"age": ()}
    assert result.table["coef"].notna().tolist() == [True, False, True]
    assert "constant within each matched set" in " ".join(result.notes)


def test_the_test_of_proportional_odds_is_the_score_test_of_a_model_for_each_cut(table):
    result = fit(table, "ordinal", formula="x + dose")
    X, y = table[["x", "dose"]].to_numpy(), table["grade"].map(GRADES.index).to_numpy()

    def shares(free):  # three intercepts, and then each cut's slopes
        return -np.diff(expit(free[:3] + X @ free[3:].reshape(3, 2).T), prepend=1, append=0)

    coef = result.table["coef"].to_numpy()
    at = np.append(coef[:3], np.tile(coef[3:], 3))
    slopes = np.array([(shares(at + step) - shares(at - step)) / 2e-6 for step in 1e-6 * np.eye(9)])
    score = (slopes / shares(at))[:, np.arange(len(y)), y].sum(axis=1)
    information = np.einsum("aik,bik,ik->ab", slopes, slopes, 1 / shares(at))
    found = result.assumption.loc["(Overall)"]
    assert found["statistic"] == pytest.approx(score @ np.linalg.solve(information, score))
    assert list(result.assumption["df"]) == [2, 2, 4]


@pytest.mark.parametrize("kind", KINDS)
def test_copying_every_row_adds_no_evidence(table, kind):
    table = table.assign(person=range(len(table)))
    copies = pd.concat([table.assign(stratum=table["stratum"] + 100 * k) for k in range(3)])
    once, thrice = fit(table, kind), fit(copies, kind, patient_id="person")
    assert 0.8 < np.median(thrice.slopes["se"] / once.slopes["se"]) < 1.25
    scale = thrice.overall.df if thrice.overall.test.endswith(" F") else 1  # deaths count once
    assert 0.6 < thrice.overall.statistic * scale / once.overall.statistic < 1.6
    if once.assumption is not None:
        assert 0.6 < thrice.assumption["statistic"].sum() / once.assumption["statistic"].sum() < 1.6


@pytest.mark.parametrize("kind", KINDS)
def test_a_level_without_events_gets_a_finite_estimate_and_a_profile_interval(table, kind):
    lowest = {"died": 0, "grade": "none", "diagnosis": "A", "case": 0}[KINDS[kind]["outcome"]]
    sign = (table[KINDS[kind]["outcome"]] == lowest) & (table.index % 2 == 0)
    result = fit(table.assign(sign=sign * 1), kind, formula="x + sign", accept="sign")
    row = result.slopes[result.slopes["variable"] == "sign"].iloc[0]
    assert (result.method, result.separating, row["interval"]) == (
        "weak ridge",
        ("sign",),
        "profile",
    )
    assert -10 < row["lower"] < row["coef"] < row["upper"] < 0


def test_a_profile_limit_for_grades_matches_a_general_optimiser(table):
    found = fit(table, "ordinal", formula="x", intervals="profile").table
    y = table["grade"].map(GRADES.index).to_numpy()

    def deviance(slope):
        def loss(cuts):
            shares = -np.diff(expit(cuts + slope * table[["x"]].to_numpy()), prepend=1, append=0)
            return -2 * np.log(shares[np.arange(len(y)), y].clip(1e-99)).sum()

        return minimize(loss, found["coef"].iloc[:3]).fun

    best, lower, upper = map(deviance, found.loc["x", ["coef", "lower", "upper"]])
    assert_allclose([lower - best, upper - best], 3.8415, atol=1e-3)


def with_an_interaction(kind, n=2400):
    """Every coefficient is 0.7, and x is more often blank in the ill."""
    rng = np.random.default_rng(5)
    sets = np.arange(n) // 4
    shared = rng.normal(size=n // 4)[sets] * (kind == "conditional")
    x, z = rng.normal(size=n) + shared, rng.integers(2, size=n)
    index = 0.7 * (x + z + x * z) - 2 * shared
    times, noisy = rng.exponential(np.exp(-index)), index + rng.logistic(size=n)
    classes = (np.outer(index, [0, 1, 1]) + rng.gumbel(size=(n, 3))).argmax(axis=1)
    columns = {
        "cox": {"died": (times < 1) * 1, "time": times.clip(max=1)},
        "ordinal": {"grade": np.array(GRADES)[np.digitize(noisy, [-1, 0.3, 1.5])]},
        "multinomial": {"diagnosis": np.array([*"ABC"])[classes]},
        "conditional": {"case": (noisy > 0) * 1, "stratum": sets},
    }[kind]
    ill = {"cox": times < 1, "multinomial": classes > 0}.get(kind, noisy > 0)
    whole = pd.DataFrame({"x": x, "z": z, **columns})
    return whole, whole.assign(x=whole["x"].mask(rng.random(n) < 0.15 + 0.4 * ill * z))


@pytest.mark.parametrize("kind", KINDS)
def test_imputation_recovers_the_whole_tables_estimates(kind):
    whole, blanked = with_an_interaction(kind)
    expected = fit(whole, kind, formula="x * z").slopes
    found = fit(blanked, kind, formula="x * z", imputations=3, accept="x").slopes
    assert (abs(found["coef"] - expected["coef"]) < 2 * expected["se"]).all()


def test_options_that_do_not_suit_the_outcome_are_refused(table):
    for kind, options in (("cox", {"firth": True}), ("ordinal", {"strata": "stratum"})):
        with pytest.raises(DataError, match="two classes"):
            fit(table, kind, **options)
    with pytest.raises(DataError, match="No matched set has both"):
        fit(table.assign(stratum=table["case"]), "conditional")


@pytest.fixture
def pairs():
    """The members of a pair are much alike in x, whose log odds ratio is 1."""
    rng = np.random.default_rng(0)
    x = 3 * rng.normal(size=(600, 1)) + rng.normal(size=(600, 2))
    first = rng.random(600) < expit(x[:, 0] - x[:, 1])
    columns = {"x": x.ravel(), "z": rng.normal(size=1200), "stratum": np.arange(1200) // 2}
    return pd.DataFrame(columns).assign(case=np.column_stack([first, ~first]).ravel() * 1)


def test_a_few_reused_controls_leave_matched_errors_as_they_were(pairs):
    reused = pairs.assign(person=np.arange(1200) % 1190)
    plain = fit(pairs, "conditional", formula="x + z")
    robust = fit(reused, "conditional", formula="x + z", patient_id="person")
    assert_allclose(robust.table["se"], plain.table["se"], rtol=0.1)


def test_imputation_learns_from_the_rest_of_a_matched_set(pairs):
    blanked = pairs.assign(x=pairs["x"].mask(pairs.index % 5 == 0))
    found = fit(blanked, "conditional", formula="x + z", imputations=5).table
    assert found.loc["x", "coef"] == pytest.approx(1, abs=0.2)


def test_the_median_follow_up_takes_deaths_as_censored():
    table = pd.DataFrame({"time": range(1, 9), "died": [1, 1, 1, 0, 1, 0, 0, 1]})
    table["x"] = [0.3, 1.2, -0.5, 0.1, 0.9, 0.7, -1.1, 0.2]
    # Still followed: 4/5 at time 4, 8/15 at 6, and 4/15 at 7.
    assert fit(table, "cox", formula="x").median_follow_up == 7
