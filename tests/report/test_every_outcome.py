import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure as Canvas
from numpy.testing import assert_allclose
from outcomes import FAMILIES, simulate
from scipy.special import logit, softmax
from studies import study, ward

import diagnostat
from diagnostat.report.analyses.study.paper import study_report
from diagnostat.report.analyses.update import update_report
from diagnostat.report.analyses.validation import validation_report
from diagnostat.report.figures.canvas import house_style
from diagnostat.report.parts.equation import equation_blocks
from diagnostat.study.analyses.univariable import univariable_contrasts
from diagnostat.text.blocks import FormulaLines, TableBlock
from diagnostat.text.language import Say
from diagnostat.text.terminal import to_text
from diagnostat.wording import distrust
from diagnostat.wording.validation import judged_cohort

OPTIONS = {
    "binomial": {},
    "gaussian": {"family": "gaussian"},
    "multinomial": {"family": "multinomial"},
    "ordinal": {"order": list("0123")},
    "cox": {"time": "t", "horizon": [1, 2]},
}
SHOWN = {
    "binomial": ("OR (95% CI)", "Hosmer–Lemeshow", "Sensitivity"),
    "gaussian": ("prediction interval", "Errors of prediction"),
    "multinomial": ("Observed against predicted category", "each category against the rest"),
    "ordinal": ("Observed against predicted category", "proportional odds gave"),
    "cox": ("Kaplan–Meier", "proportional hazards gave", "HR (95% CrI)", "t = 2"),
}


def patients(family, seed=0):
    X, y = simulate(FAMILIES[family], 200, 1.5, seed)
    table = pd.DataFrame(X.round(3), columns=["alpha", "beta", "gamma"])
    return table.assign(t=y[:, 0], y=y[:, 1]) if family == "cox" else table.assign(y=y)


@cache
def studied(family):
    return study(patients(family), outcome="y", event=None, models=["short"], **OPTIONS[family])


def words(report, *parts):
    blocks = [b for part in report.parts if part.name in parts or not parts for b in part.blocks]
    texts = [to_text(blocks), *(figure.caption for figure in report.figures)]
    return " ".join(
        " ".join(
            [*texts, *(" ".join(b.header) for b in blocks if isinstance(b, TableBlock))]
        ).split()
    )


def table(report, name):
    return next(b for b in report.blocks if isinstance(b, TableBlock) and b.name == name)


@pytest.mark.parametrize("family", FAMILIES)
def test_each_outcome_has_its_own_measures_in_both_languages(family):
    result = studied(family)
    new = patients(family, 1)
    judged, updated = (
        diagnostat.validate_model(result.model, new),
        diagnostat.update_model(result.model, new),
    )
    for say in (Say(), Say("zh")):
        reports = [
            study_report(result, None, say),
            validation_report(judged, say),
            update_report(updated, None, say),
        ]
        for report in reports:
            text = words(report, "verdict", "methods", "results")
            assert not re.findall(r"--\w+|`|\w_\w|\bnan\b|None|[{}\ufdd0]", text)
            assert say.lang == "en" or not re.findall(r"\b(?:the|of|and|was|in)\b", text)
        headline = say.measure(
            result.family.headline, result.procedure.held_out[result.family.headline]
        )
        assert all(
            any(headline in row for row in table(each, "performance").rows) for each in reports
        )
    report = study_report(result, None, Say())
    assert [part for part in SHOWN[family] if part not in words(report)] == []
    for figure in (each for each in report.figures if each.name in ("calibration", "survival")):
        with house_style():
            figure.draw((canvas := Canvas()).add_subplot())
        assert canvas.axes and all(ax.has_data() for ax in canvas.axes)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_printed_equation_gives_the_models_predictions(family):
    saved, rows = studied(family).model, patients(family, 2).head(20)
    blocks = equation_blocks(saved, saved.recommended, Say())
    names = {**rows, "clip": np.clip, "min": np.minimum, "max": np.maximum, "exp": np.exp}
    first, *others = (
        [line.rpartition(" = ")[2] for line in b.lines]
        for b in blocks
        if isinstance(b, FormulaLines)
    )
    names["LP"] = found = eval(" ".join(first).replace("×", "*"), names)
    expected = saved.family.response(saved.scores(rows[["alpha", "beta", "gamma"]].to_numpy()))
    if family == "binomial":
        found = 1 / (1 + np.exp(-found))
    elif family == "multinomial":
        found = softmax(
            np.transpose(
                [found, *(eval(" ".join(each).replace("×", "*"), names) for each in others)]
            ),
            axis=1,
        )
    elif others:
        found = np.transpose([eval(line, names) for line in others[0]])
    if family == "ordinal":
        expected = 1 - expected.cumsum(axis=1)[:, :-1]
    assert_allclose(found, expected, atol=1e-5)


def test_a_waterfall_ends_at_the_prediction():
    saved, row = studied("cox").model, patients("cox").head(1)
    ax = diagnostat.plot_waterfall(saved.explain(row), Canvas().add_subplot())
    assert ax.texts[-1].get_text() == f"risk {saved.predict_proba(row)[0, 1]:.1%}"


def test_univariable_effects_are_for_the_stated_comparison():
    from statsmodels.discrete.discrete_model import Logit

    rows = patients("binomial")
    name, comparison, alone, *_ = table(
        study_report(studied("binomial"), None, Say()), "model"
    ).rows[0]
    value, reference = (float(x.replace("−", "-")) for x in comparison.split(" vs "))
    fit = Logit(rows["y"], rows[[name]].assign(constant=1)).fit(disp=0)
    expected = np.exp((value - reference) * np.array([fit.params[name], *fit.conf_int().loc[name]]))
    assert_allclose([float(x) for x in re.findall(r"[\d.]+", alone)], expected, atol=0.006)


@pytest.mark.parametrize(
    ("change", "caution"),
    [
        (lambda t: t, None),
        (lambda t: t.assign(alpha=t["alpha"] + 1), "Risks of y are too high"),
        (lambda t: t.assign(alpha=t["alpha"] - 1), "Risks of y are too low"),
        (lambda t: t.assign(alpha=t["alpha"] / 3), "too close to the average"),
        (lambda t: t.assign(y=t["y"].to_numpy()[::-1]), "cannot be told from chance"),
        (lambda t: t.assign(y=1 - t["y"]), "the wrong way round"),
    ],
)
def test_a_validation_says_what_is_wrong(change, caution):
    new = change(patients("binomial", 3))
    text = " ".join(
        repr(diagnostat.validate_model(studied("binomial").model, new, accept="alpha")).split()
    )
    assert (
        caution in text if caution else not re.search("too high|too low|chance|Recalibrate", text)
    )


def test_cohorts_added_value_and_two_thresholds():
    rows = ward(2, 300).assign(site=np.resize(list("AAB"), 300))
    options = {"validate_on": "site=B", "base": "age", "sensitivity": 0.9, "specificity": 0.9}
    result = study(rows, models=["short", "score"], **options)
    report = study_report(result, None, Say())
    assert table(report, "performance").rows[0] == ["Patients", "200", "100"]
    assert "Excluded" not in str(report.figures[0].draw.__self__)
    assert all(
        table(report, name).rows
        for name in ("by_cohort", "zones", "added_value", "card", "risk_groups")
    )
    assert "rules the outcome out" in words(report, "verdict")
    least = 1 + int(re.search(r"A total of (\d+) or less", table(report, "card").note)[1])
    called = result.model.predict(rows, "score")[rows["site"] == "A"] != "no"
    assert (called == (result.card.total(result.cohort.values) >= least)).all()


def test_a_model_specified_in_advance_is_not_said_to_be_chosen():
    result = study(ward().dropna(), models=["logistic"], predictors=["age", "smoker"])
    text = words(report := study_report(result, None, Say()))
    assert "specified in advance" in text and "Wald χ²" in table(report, "coefficients").header
    assert not re.search("recommend|chose|choos|shrunken", text)


def test_a_levels_univariable_odds_ratio_is_that_of_its_own_two_by_two_table():
    rows = ward(1, 300)
    result = study(rows, models=["logistic"])
    found = univariable_contrasts(effects := result.odds_ratios(), result.cohort)["estimate"]
    counts = pd.crosstab(rows["grade"], rows["ill"])
    odds, own = counts["yes"] / counts["no"], effects[effects["value"].isin(counts.index)]
    assert len(own) == 2
    assert_allclose(found[own.index], odds[own["value"]].to_numpy() / odds[own["reference"]], 1e-5)


def test_a_small_validation_is_not_called_miscalibrated_by_chance():
    saved, new = studied("binomial").model, patients("binomial", 3).head(24)
    judged = judged_cohort(diagnostat.validate_model(saved, new.assign(alpha=new["alpha"] + 0.3)))
    predicted, observed = judged.mean_risks("1")
    assert abs(logit(predicted) - logit(observed)) > 0.25
    assert not list(distrust.calibration(judged, Say()))
