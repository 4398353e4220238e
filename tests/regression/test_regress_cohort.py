"""What a study asks of a regression."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

from diagnostat import DataError
from diagnostat.families.cox import Cox
from diagnostat.families.facts import Phrase
from diagnostat.families.known import COX
from diagnostat.families.registry import FAMILY_TYPES, family_of
from diagnostat.linear.unpenalized.fit import fit_unpenalized
from diagnostat.messages import Note
from diagnostat.regression.model import (
    check_assumption,
    likelihood_ratio_test,
    regress_cohort,
    univariable_effects,
)
from diagnostat.runtime.progress import Cancelled, Tracker
from diagnostat.tables.cohort import prepare_cohort
from diagnostat.tables.design.terms import fit_design

KINDS = {
    "binomial": {"outcome": "case"},
    "gaussian": {"outcome": "time", "family": "gaussian"},
    "cox": {"outcome": "died", "time": "time", "horizon": [3, 6]},
    "ordinal": {"outcome": "grade", "order": ["none", "mild", "moderate", "severe"]},
    "multinomial": {"outcome": "diagnosis", "family": "multinomial"},
}


@pytest.fixture(scope="module")
def table():
    table = pd.read_csv(Path(__file__).parent.parent / "data" / "outcomes.csv")
    return table.assign(dose=np.log(table["dose"]))


def cohort_of(table, kind):
    return prepare_cohort(table, predictors=["ward", "dose", "x"], patient_id="", **KINDS[kind])


@pytest.mark.parametrize("kind", KINDS)
def test_the_equation_is_the_fitted_model(table, kind):
    cohort = cohort_of(table, kind)
    X = fit_design(cohort.values, cohort.variables).matrix(cohort.values)
    expected = fit_unpenalized(family_of(cohort.outcome), X, cohort.y).scores(X)
    equation = regress_cohort(cohort, univariable=False, n_jobs=1).equation(cohort)
    assert_allclose(equation.scores(cohort.values), expected, atol=1e-7)


def test_the_equation_has_the_pooled_coefficients_and_the_cohort_is_untouched(table):
    cohort = cohort_of(table.assign(x=table["x"].mask(table.index % 5 == 0)), "binomial")
    before = cohort.values.copy()
    result = regress_cohort(cohort, imputations=3, n_jobs=1)
    assert_allclose(result.equation(cohort).to_series(), result.table["coef"])
    with pytest.raises(DataError, match="usual references"):
        regress_cohort(cohort, reference={"ward": "c"}, imputations=2).equation(cohort)
    assert_allclose(cohort.values, before)


def test_each_univariable_effect_uses_its_own_complete_rows(table):
    table = table.assign(x=table["x"].mask(table.index % 5 == 0))
    found = univariable_effects(cohort_of(table, "binomial"), ["x", "ward"])
    peer = smf.logit("case ~ x", table).fit(disp=0)
    assert dict(found["rows"]) == {"x": 144, "ward=b": 180, "ward=c": 180}
    expected = [np.exp(peer.params["x"]), peer.pvalues["x"]]
    assert_allclose(list(found.loc["x", ["odds_ratio", "p"]]), expected, rtol=1e-6)


@pytest.mark.parametrize("kind", ["cox", "ordinal", "multinomial"])
def test_the_likelihood_ratio_matches_r(table, reference, kind):
    found = likelihood_ratio_test(cohort_of(table, kind), ["x"])
    assert found.statistic == pytest.approx(reference("outcomes")[kind]["ratio"], abs=1e-6)
    assert found.df == (6 if kind == "multinomial" else 3)


def test_for_a_number_it_is_the_f_test(table):
    full, base = (smf.ols(f"time ~ {terms}", table).fit() for terms in ("x + dose + ward", "x"))
    found = likelihood_ratio_test(cohort := cohort_of(table, "gaussian"), ["x"])
    assert_allclose([found.statistic, found.p, found.df], full.compare_f_test(base))
    result = regress_cohort(cohort)
    overall = [result.overall.statistic, result.overall.p, result.adjusted_r_squared]
    assert_allclose(overall, [full.fvalue, full.f_pvalue, full.rsquared_adj])


@pytest.mark.parametrize("trouble", ["blanks", "repeats"])
def test_p_values_are_uniform_on_noise(table, trouble):
    """Taking either trouble as plain data puts the mean below 0.35."""
    template, rng, found = cohort_of(table, "binomial"), np.random.default_rng(0), []
    patients = np.arange(180) // 3 if trouble == "repeats" else None
    for _ in range(100):
        values, noise = template.values.copy(), rng.logistic(size=180)
        numbers = [j for j, each in enumerate(template.variables) if not each.levels]
        values[:, numbers] = rng.normal(size=(180, 2))
        if patients is None:
            values[rng.random(180) < 0.45, numbers[0]] = np.nan
        else:
            values, noise = values[patients], noise[patients]
        y = (noise < values[:, numbers[1]]) * 1.0
        cohort = replace(template, values=values, y=y, patients=patients)
        base = ["ward", template.variables[numbers[1]].name]
        found.append(likelihood_ratio_test(cohort, base, imputations=6, n_jobs=1).p)
    assert 0.42 < np.mean(found) < 0.6
    assert np.mean(np.array(found) < 0.05) <= 0.1


def test_the_assumption_is_checked_for_chosen_variables(table, reference):
    found = check_assumption(cohort_of(table, "cox"))
    assert_allclose(found.loc["(Overall)", "p"], reference("outcomes")["cox"]["zph"][-1][2])
    assert list(check_assumption(cohort_of(table, "ordinal"), ["x"]).index) == ["x", "(Overall)"]
    assert check_assumption(cohort_of(table, "binomial")) is None


def test_progress_has_stages_and_can_be_cancelled(table):
    cohort, stages = cohort_of(table.assign(x=table["x"].mask(table.index < 9)), "cox"), []
    regress_cohort(cohort, imputations=2, progress=Tracker(lambda t: stages.append(t.stage)))
    assert list(dict.fromkeys(stages)) == [
        "Imputing blanks",
        "Fitting",
        "Fitting each variable alone",
    ]
    with pytest.raises(Cancelled):
        regress_cohort(cohort, progress=Tracker(Tracker.cancel))


def test_a_new_family_is_fitted_and_worded_by_its_facts_alone(table, monkeypatch):
    cohort = cohort_of(table, "cox")
    known = regress_cohort(cohort, n_jobs=1)
    effect = replace(COX.effect, column="new_ratio")
    facts = replace(
        COX,
        name="new",
        title=Note("New regression"),
        effect=effect,
        subject=Phrase("the pull of {event}"),
    )
    monkeypatch.setattr("diagnostat.families.outcome.COX", facts)
    monkeypatch.setitem(FAMILY_TYPES, "new", type("New", (Cox,), {"facts": facts}))
    result = regress_cohort(cohort, n_jobs=1)
    assert_allclose(result.table["new_ratio"], known.estimates["hazard_ratio"])
    assert_allclose(result.assumption["p"], known.assumption["p"])
    assert all("the pull of" in sentence for sentence in result.sentences)
    assert str(result).startswith("New regression of died") and "odds" not in str(result)
