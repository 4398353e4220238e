"""The flow, the sample size, collinearity, the table of effects and the references."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from reading import axes_of, figure_of, paper, prose, table_of
from scipy.special import expit, softmax
from statsmodels.stats.outliers_influence import variance_inflation_factor
from studies import study, ward

from diagnostat import load_model, save_model, validate_model
from diagnostat.report.analyses.study.stability import stability_blocks
from diagnostat.report.analyses.validation import validation_report
from diagnostat.tables.subgroup_cut import halves
from diagnostat.text.blocks import Figure
from diagnostat.text.language import Say


def twins(turned=True):
    """`waist` goes with the outcome only because it goes with `weight`."""
    rng = np.random.default_rng(0)
    weight, own, age = rng.normal(size=(3, 400))
    waist = 0.9 * weight + 0.44 * own
    linear = 3 * weight - 1.8 * waist if turned else weight + 0.5 * waist
    table = pd.DataFrame({"weight": 70 + 10 * weight, "waist": 90 + 10 * waist, "age": 60 + age})
    return table.round(2).assign(ill=np.where(rng.random(400) < expit(linear), "yes", "no"))


@cache
def lasso():
    return study(twins())


def test_the_text_counts_the_patients_whom_the_flow_excludes():
    table = ward()
    table.loc[:19, "ill"] = None
    assert "Of 160 records assessed, we excluded 20 and analysed 140 patients" in prose(
        paper(study(table))
    )


def test_a_lassos_methods_open_with_the_lasso():
    assert "\nModel development\nThe final model was the lasso" in prose(paper(lasso()), "methods")


def test_rileys_size_is_of_the_table_and_says_which_r2_it_took():
    table = twins()
    other = study(table, models=["logistic"], folds=2, repeats=1)
    assert lasso().sample_size == other.sample_size
    fit = sm.Logit(table["ill"] == "yes", sm.add_constant(table.iloc[:, :3])).fit(disp=0)
    assert other.sample_size.r2 == pytest.approx((1 - np.exp(-fit.llr / 400)) * (1 - 3 / fit.llr))
    assert "That R² is of plain regression on all these terms" in prose(paper(other), "methods")
    assert "That R² is 15% of the greatest" in prose(paper(study(ward(signal=0))), "methods")


def test_an_effect_that_turns_is_named_with_its_partner():
    result, table = lasso(), twins()
    (turned,) = result.collinearity.reversals
    assert (turned.variable, turned.partner) == ("waist", "weight")
    assert turned.alone > 1 > turned.in_model
    assert turned.correlation == pytest.approx(table["waist"].corr(table["weight"]))
    used = sm.add_constant(table[list(result.collinearity.inflation)]).to_numpy()
    assert list(result.collinearity.inflation.values()) == pytest.approx(
        [variance_inflation_factor(used, j) for j in range(1, used.shape[1])]
    )
    for part in ("verdict", "results"):
        assert re.search("effect of waist .* changes direction", prose(paper(result), part))
    assert "效应方向发生逆转" in prose(paper(result, "zh"), "verdict")
    assert not study(twins(turned=False)).collinearity.reversals


def test_a_straight_effect_is_also_given_for_a_round_step():
    rows, table = table_of(paper(lasso()), "model").rows, twins()
    assert rows[0][0] == "weight" and rows[1][:2] == ["", "per 10 units"]
    assert rows[1][-1] == f"{np.exp(10 * lasso().equation.to_series()['weight']):.2f}"
    alone = sm.Logit(table["ill"] == "yes", sm.add_constant(table["weight"])).fit(disp=0)
    ends = np.exp(10 * np.array([alone.params["weight"], *alone.conf_int().loc["weight"]]))
    assert rows[1][2] == "{:.2f} ({:.2f} to {:.2f})".format(*ends)


def test_six_classes_have_a_column_each_and_captions_describe_what_is_drawn():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(360, 12))
    risks = softmax(1.2 * X[:, :6] - X[:, 6:], axis=1)
    table = pd.DataFrame(X.round(2)).add_prefix("x")
    table["kind"] = [rng.choice(list("ABCDEF"), p=each) for each in risks]
    result = study(
        table,
        outcome="kind",
        event=None,
        family="multinomial",
        models=["full"],
        folds=2,
        repeats=1,
        bootstraps=2,
    )
    report = paper(result)
    effects = table_of(report, "model")
    assert effects.header[2:] == [f"{label} vs A" for label in "BCDEF"] and len(effects.rows) < 36
    first = result.odds_ratios().iloc[1]
    assert first["class"] == "C" and effects.rows[0][3].startswith(f"{first['odds_ratio']:.2f}")
    assert "Selected" not in effects.note
    assert "band" not in figure_of(report, "calibration").caption


def test_the_size_figure_marks_only_the_final_models_size():
    short = study(ward(), models=["short"])
    full = replace(short, final=replace(short.final, recommended="full"))
    figures = [
        next(b for b in stability_blocks(each, Say()) if isinstance(b, Figure))
        for each in (short, full)
    ]
    marked, unmarked = (axes_of(each)[0].lines for each in figures)
    assert marked[-1].get_xdata()[0] == len(short.equation.used) and len(unmarked) == 1
    assert "the full equation, with 5 variables" in figures[1].caption


def test_the_nomograms_points_lie_from_0_to_100():
    table = twins().assign(weight=lambda t: np.exp((70 - t["weight"]) / 8).round(3))
    rows = table_of(paper(study(table)), "The nomogram's points").rows
    points = [float(x.replace("−", "-")) for row in rows for x in re.findall(r"→ ([^;]+)", row[1])]
    assert min(points) == 0 and max(points) == 100


def test_a_scores_validation_has_its_card_and_the_developments_likelihood_ratios(tmp_path):
    result = study(ward(n_rows=240), models=["score"])
    save_model(result.model, tmp_path / "model.zip")
    found = validate_model(load_model(tmp_path / "model.zip"), ward(1, 200))
    report, own = validation_report(found, Say()), paper(result)
    assert table_of(report, "card").rows == table_of(own, "card").rows
    assert "logit" not in prose(report)
    for name in ("Positive likelihood ratio", "Negative likelihood ratio"):
        then, now = (
            next(row for row in table_of(each, "performance").rows if row[0] == name)
            for each in (own, report)
        )
        assert now[1] == then[1] != "–"


def test_each_method_cites_its_own_paper():
    result = study(ward(), models=["short"], base=["age"], bootstraps=2)
    text = prose(paper(result))
    assert "Stat Med. 2011;30:11-21" in text
    assert "random halves of the patients, and not on bootstrap samples" in text
    assert "group selection" in prose(paper(study(ward(), models=["group_mcp"])), "references")


def test_codes_and_years_are_not_halved_and_ties_leave_two_groups():
    assert halves("centre", pd.Series(range(1, 31))) is None
    assert halves("admitted", pd.Series(range(1995, 2021))) is None
    codes, levels = halves("crp", pd.Series([0.5] * 40 + [*np.linspace(1.23, 90, 20), np.nan]))
    assert levels == ("< 1", "≥ 1") and np.bincount(codes + 1).tolist() == [1, 40, 20]
