import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from outcomes import FAMILIES, simulate
from scipy.special import expit, logit
from scipy.stats import chi2
from studies import study

from diagnostat import DataError, load_model, save_model, update_model
from diagnostat.equation.equation import Equation
from diagnostat.linear.unpenalized.fit import fit_unpenalized
from diagnostat.serving.revision import revise
from diagnostat.tables.design.features import numeric_design


def hospital(seed, n_rows, intercept=0.0, coef=(1.0, 0.5, -0.5)):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 3)).round(3)
    events = rng.random(n_rows) < expit(intercept + X @ coef)
    return pd.DataFrame(X, columns=[*"abc"]).assign(ill=np.where(events, "yes", "no"))


@pytest.fixture(scope="module")
def parent():
    return study(hospital(0, 20_000), models=["logistic"], holdout=0.1).model


@pytest.mark.parametrize(
    ("change", "method"),
    [
        ({}, "none"),
        ({"intercept": -1.5}, "intercept"),
        ({"coef": (0.4, 0.2, -0.2)}, "recalibration"),
        ({"coef": (0.2, 0.5, 1.0)}, "refit"),
    ],
)
def test_a_model_is_changed_only_as_far_as_needed(parent, change, method):
    result = update_model(parent, hospital(1, 800, **change))
    assert result.method == method == result.model.parent.method
    coef = result.model.equation().coef
    assert_allclose(coef, change.get("coef", (1.0, 0.5, -0.5)), atol=0.17)
    assert result.performance["observed_expected"].estimate == pytest.approx(1, abs=0.06)
    assert (result.gains["log_loss"].upper < 0) == (method != "none")


def test_the_new_intercept_and_its_test_equal_statsmodels(parent):
    new = hospital(2, 300, intercept=-0.3)
    result, offset = update_model(parent, new, method="intercept"), logit(parent.predict_proba(new))
    glm = sm.GLM(new["ill"] == "yes", np.ones(300), sm.families.Binomial(), offset=offset[:, 1])
    fit = glm.fit()
    assert_allclose(result.model.predict_proba(new)[:, 1], fit.fittedvalues)

    ratio = 2 * (fit.llf - glm.loglike(np.zeros(1)))
    assert result.p_values["intercept"] == pytest.approx(chi2.sf(ratio, 1))


def test_only_an_unchanged_model_keeps_its_parents_intervals():
    short, new = study(hospital(0, 600), models=["short"], holdout=0.2).model, hospital(3, 100)
    kept = update_model(short, new, method="none").model.equation().root
    assert kept is not None
    assert_array_equal(kept, short.equation().root)
    assert update_model(short, new, method="intercept").model.equation().root is None


@pytest.mark.parametrize("name", FAMILIES)
def test_in_every_family_a_sound_model_is_kept_and_a_wrong_one_refitted(name):
    family = FAMILIES[name]
    fit = fit_unpenalized(family, *simulate(family, 20_000))
    model = Equation(numeric_design(3), fit.intercept, fit.coef)
    samples = [simulate(family, 300, seed=seed) for seed in range(1, 21)]
    assert sum(revise(family, model, X, y, None).justified == "none" for X, y in samples) >= 17
    X, y = samples[0]
    revision = revise(family, model, X[:, ::-1], y, None)
    refitted, recalibrated = (
        family.loss(y, revision.models[method].scores(X[:, ::-1])).sum()
        for method in ("refit", "recalibration")
    )
    assert revision.justified == "refit" and refitted < recalibrated - 10


def test_the_command_writes_a_model_that_records_its_parent(parent, cli):
    save_model(parent, "model.zip")
    hospital(3, 300, intercept=-1.5).to_csv("east.csv", index=False)
    assert cli("update", "model.zip", "east.csv", "--out", "east")[0] == 0
    child, found = load_model("east/model.zip"), json.loads(Path("east/update.json").read_text())
    assert child.parent.digest == found["parent"]["digest"] and child.development.rows == 300
    assert_array_equal(child.equation().coef, parent.equation().coef)
    assert Path("east/report.docx").exists()
    with pytest.raises(DataError, match="these very patients"):
        update_model(child, "east.csv")


def test_an_updated_model_keeps_the_targets_of_its_thresholds():
    parent = study(hospital(0, 1000), sensitivity=0.95, specificity=0.9).model
    result = update_model(parent, hospital(4, 1000, intercept=-1.5))
    assert result.performance["sensitivity"].estimate == pytest.approx(0.95, abs=0.02)
    assert result.model.cutoffs[parent.recommended].keys() == {"threshold", "rule_in"}


def test_an_outcome_coded_the_other_way_round_is_not_learnt(parent):
    with pytest.raises(DataError, match="other way round"):
        update_model(parent, hospital(5, 300, coef=(-1.0, -0.5, 0.5)))
