"""Interactions are found when they are there, and every view of the equation agrees with it."""

import re
from dataclasses import replace
from functools import cache
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from outcomes import COMPETING, FAMILIES, simulate
from reading import paper, prose, table_of
from scipy.special import logit
from studies import study

from diagnostat import load_model, save_model
from diagnostat.bayes.full import TrainingRows, fit_full
from diagnostat.bayes.projection import Projector
from diagnostat.bayes.short import Shortener
from diagnostat.equation.effects import effect_table
from diagnostat.equation.equation import Equation
from diagnostat.equation.interactions import has_nomogram, interacting
from diagnostat.equation.nomogram import nomogram
from diagnostat.errors import DataError
from diagnostat.families.outcome import Outcome
from diagnostat.fitted.shap import explain_model
from diagnostat.tables.design.terms import Term, fit_filling_design
from diagnostat.tables.typing.variables import Variable

KINDS = {**FAMILIES, "competing": COMPETING}


def fits(family, X, y, levels=()):
    """The full equation and the short one. The first column has these levels."""
    variables = [Variable(f"x{j}", levels * (j == 0)) for j in range(X.shape[1])]
    posterior = fit_full(TrainingRows(family, fit_filling_design(X, variables), X, y))
    return posterior.equation, Shortener(Projector(posterior))


def ward(n_rows=900, seed=0):
    """Age raises the log odds by 0.1 a year in men, and lowers them by 0.05 in women."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.normal(60, 10, n_rows).round(),
            "sex": rng.choice(["F", "M"], n_rows),
            "marker": rng.normal(size=n_rows).round(2),
        }
    )
    index = (table["age"] - 60) * np.where(table["sex"] == "M", 0.1, -0.05) + table["marker"]
    return table.assign(ill=np.where(index + rng.logistic(size=n_rows) > 0, "yes", "no"))


@cache
def studied():
    return study(ward(), models=["short"])


@pytest.mark.parametrize("family", KINDS.values(), ids=list(KINDS))
def test_an_effect_in_one_group_only_is_found_in_every_family(family):
    X, y = simulate(family, 700, strength=1.5)
    group = np.arange(700) % 2.0
    X = np.column_stack([group, np.where(group, X[:, 0], X[:, 1]), X[:, 2]])
    X[::17, 1] = np.nan
    full, shortener = fits(family, X, y, ("a", "b"))
    assert ("x1", "x0") in interacting(full) and interacting(shortener.equation()) == [("x1", "x0")]
    assert not shortener.equation(1).design.products


def test_additive_outcomes_seldom_get_one():
    found = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(300, 6))
        y = (X[:, :3].sum(axis=1) + rng.logistic(size=300) > 0) * 1.0
        full, shortener = fits(FAMILIES["binomial"], X, y)
        found.append([bool(each.design.products) for each in (full, shortener.equation())])
    assert np.all(np.sum(found, axis=0) <= [4, 1])


def test_the_short_equation_takes_two_at_most_and_can_be_drawn():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 6))
    y = X.sum(axis=1) + (X[:, :3] * X[:, 3:]).sum(axis=1) + rng.normal(size=1500)
    full, shortener = fits(FAMILIES["gaussian"], X, y)
    short = shortener.equation()
    assert len(interacting(short)) == 2 and has_nomogram(short) and not has_nomogram(full)
    assert np.var(y - full.scores(X)) < 1.2 < np.var(y - short.scores(X)) < 3.2  # additive gives 4


def test_each_row_of_effects_is_a_difference_between_two_predictions():
    result = studied()
    rows = result.odds_ratios().to_dict("records")
    assert {"sex = F", "sex = M", "age = 60", ""} == {row["when"] for row in rows}
    for row in rows:
        two = pd.DataFrame({"age": 45.0, "sex": "M", "marker": [0.4, 0.4]})
        two[row["variable"]] = [row["value"], row["reference"]]
        if row["when"]:
            name, value = row["when"].split(" = ")
            two[name] = float(value) if name == "age" else value
        first, second = logit(result.predict_proba(two)[:, 1])
        assert row["odds_ratio"] == pytest.approx(np.exp(first - second))
        if row["variable"] == "age":
            true = (0.1 if row["when"] == "sex = M" else -0.05) * (row["value"] - row["reference"])
            assert row["lower"] < np.exp(true) < row["upper"]


def test_no_univariable_effect_stands_beside_one_groups():
    report = paper(studied())
    rows = table_of(report, "model").rows
    assert all(bool(row[2]) != ("when" in row[1]) for row in rows)
    assert all(row[4] for row in rows if "when" in row[1])
    assert "age × sex" in prose(report) and "use only the scale whose condition" in prose(report)
    assert not studied().collinearity.reversals


def test_the_printed_equation_gives_the_saved_models_predictions(tmp_path):
    result, table = studied(), ward(20, seed=1)
    save_model(result.model, tmp_path / "model.zip")
    lines = prose(paper(result)).partition("logit(P) = ")[2].partition("\nIn place")[0].split("\n")
    formula = " ".join(lines[: result.equation.n_terms + 1]).replace("×", "*")
    names = {"clip": np.clip, "F": table["sex"] == "F", "M": table["sex"] == "M"} | dict(
        table.items()
    )
    by_hand = eval(re.sub(r"\[sex = (.)\]", r"\1", formula), names)
    saved = load_model(tmp_path / "model.zip")
    assert_allclose(by_hand, logit(saved.predict_proba(table)[:, 1]), atol=1e-4)


def test_contributions_are_shapley_values():
    result = studied()
    equation, values = result.equation, result.cohort.values
    for background in (None, values[5:45]):
        others = equation.design.typical[None] if background is None else background
        expected = np.zeros((5, 3))
        for row in range(5):
            for order in permutations(range(3)):
                cells = others.copy()
                for j in order:
                    before = equation.scores(cells).mean()
                    cells[:, j] = values[row, j]
                    expected[row, j] += (equation.scores(cells).mean() - before) / 6
        found = explain_model(equation, values[:5], result.family, background)
        assert_allclose(found.contributions, expected, atol=1e-9)


def test_importance_does_not_depend_on_which_level_is_the_reference():
    table, found = ward(1500), []
    index = (table["age"] - 60) * 0.15 * (table["sex"] == "M") + 0.6 * table["marker"]
    table["ill"] = np.where(index + np.random.default_rng(1).logistic(size=1500) > 0, "yes", "no")
    for reference in ("F", "M"):
        rows = table.assign(sex=np.where(table["sex"] == reference, "no", "yes"))
        result = study(rows, models=["short"], importance=True)
        assert result.cohort.variables[1].levels[0] == "no"
        assert result.odds_ratios()["variable"].iloc[0] == "age"
        found.append(result.importance.shares[["age", "sex", "marker"]])
    assert_allclose(found[0], found[1], atol=0.002)


def test_an_interaction_is_not_taken_for_hazards_that_change_with_time():
    table, rng = ward(1500).drop(columns="ill"), np.random.default_rng(1)
    index = (table["age"] - 60) * 0.2 * (table["sex"] == "M") + table["marker"] / 2
    times = rng.exponential(np.exp(-index))
    table = table.assign(years=times.clip(max=3), ill=np.where(times < 3, "yes", "no"))
    tests = study(table, models=["short"], time="years", horizon=1).assumption
    assert list(tests.index) == ["age", "sex", "marker", "age × sex", "(Overall)"]
    assert tests.loc["(Overall)", "p"] > 0.05


def blended(variables, values, *members):
    """Each member is some terms, all with a coefficient of 1."""
    design = fit_filling_design(values, variables)
    equations = [
        Equation.of(design.with_terms([*design.terms, *own]), 0.0, np.ones(len(design.terms + own)))
        for own in members
    ]
    return Equation.weighted_sum(equations, np.array([0.5, 0.5]))


def test_a_blends_nomogram_counts_a_pair_once_whichever_way_its_members_have_it():
    variables, values = [Variable(name, ("0", "1")) for name in "ab"], np.eye(2)
    ways = [(Term(j, 1, times=Term(1 - j, 1)),) for j in (0, 1)]
    equation = blended(variables, values, *ways)
    found = nomogram(equation, Outcome("y"), np.zeros((2, 2)), np.zeros((2, 7)))
    total = sum(scales[-1].points.iloc[1] for scales in found.choices)
    assert found.intercept + found.slope * total == pytest.approx(3.0)


@pytest.mark.parametrize("own", [0, 1])
def test_a_blend_of_a_cut_and_a_line_has_effects_that_hold_as_stated(own):
    values = np.random.default_rng(0).integers(-20, 21, (201, 2)) / 10
    lines = [Term(j, low=-2.0, high=2.0) for j in (0, 1)]
    cut = (Term(own, low=-3.0, high=2.0, times=Term(1 - own, cut=1.0)),)
    both = (*lines, replace(lines[0], times=lines[1]))
    equation = blended([Variable("a"), Variable("b")], values, cut, both)
    rows = effect_table(equation, values, FAMILIES["gaussian"]).to_dict("records")
    assert {row["variable"] for row in rows} == {"a", "b"}
    for row in rows:
        two = np.full((2, 2), float(row["when"].split(" = ")[1]))
        two[:, "ab".index(row["variable"])] = row["value"], row["reference"]
        assert row["estimate"] == pytest.approx(-np.diff(equation.scores(two)).item())


def test_a_product_of_two_numbers_in_the_full_equation_is_shown_without_a_nomogram():
    table = ward()
    table["ill"] = (table["age"] - 60) / 10 * table["marker"] + ward(seed=1)["marker"]
    result = study(table, models=["full"], event=None, family="gaussian")
    assert result.odds_ratios().query("variable == 'age'")["when"].nunique() == 2
    assert "A nomogram cannot show" in prose(paper(result))
    with pytest.raises(DataError, match="cannot show"):
        result.nomogram()
