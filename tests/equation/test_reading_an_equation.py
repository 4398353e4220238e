"""Effects, intervals and the score card of equations that are written by hand."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from outcomes import FAMILIES
from scipy.special import softmax

from diagnostat.equation.card import band_starts, score_card
from diagnostat.equation.curves import curve_points
from diagnostat.equation.effects import effect_table, explain_rows, odds_ratios
from diagnostat.equation.equation import Equation
from diagnostat.equation.rounding import roundest
from diagnostat.equation.uncertainty import curve_interval, response_interval
from diagnostat.errors import DataError
from diagnostat.tables.design.terms import Design, Term
from diagnostat.tables.typing.variables import Variable

VARIABLES = (Variable("age"), Variable("sex", ("f", "m")), Variable("site", ("a", "b", "c")))
ROWS = np.column_stack([np.linspace(17.3, 83.1, 300), np.arange(300) % 2, np.arange(300) % 3])


def equation(terms, coef, intercept=-1.0, **more):
    design = Design(VARIABLES, np.array([50.0, 0, 0]), tuple(terms))
    return Equation(design, intercept, np.array(coef, dtype=float), **more)


def test_a_round_number_lies_in_its_range_and_has_few_digits():
    rng = np.random.default_rng(0)
    low = rng.normal(size=500) * 10.0 ** rng.integers(-6, 7, 500)
    high = low + np.abs(low) * rng.uniform(0.1, 2, 500)
    found = roundest(low, high)
    assert np.all((low <= found) & (found <= high))
    assert all(value == float(f"{value:.2g}") for value in found)


def test_the_strongest_variable_leads_with_a_round_contrast_and_an_interval():
    model = equation([Term(1, 1), Term(0)], [0.3, 0.05], root=np.diag([1, 0.1, 0.01]))
    age, sex = odds_ratios(model, ROWS, FAMILIES["binomial"]).to_dict("records")
    assert (age["variable"], age["value"], age["reference"]) == ("age", 80, 20)
    found = np.log([age[key] for key in ("odds_ratio", "lower", "upper", "per_unit")])
    assert found == pytest.approx([3, 3 - 1.176, 3 + 1.176, 0.05], abs=1e-3)
    assert (sex["value"], sex["upper"]) == ("m", pytest.approx(np.exp(0.496), rel=1e-4))
    assert odds_ratios(model, ROWS, FAMILIES["gaussian"])["difference"][0] == pytest.approx(3)
    assert "hazard_ratio" in odds_ratios(model, ROWS, FAMILIES["cox"])
    assert odds_ratios(replace(model, root=None), ROWS, FAMILIES["binomial"])["lower"].isna().all()
    lower, upper = curve_interval(model, 0, np.array([50.0, 60.0]))
    assert upper - lower == pytest.approx([0, 0.392], abs=1e-4)


def test_a_curve_that_turns_is_shown_on_each_side_and_a_blank_has_a_row():
    terms = [Term(0, None, 20, 50), Term(0, None, 50, 80), Term(0, blank=True)]
    model = equation(terms, [-0.1, 0.1, 0.5])
    table = effect_table(model, ROWS, FAMILIES["binomial"])
    assert table["value"].tolist() == [20, 80, "(blank)"] and set(table["reference"]) == {50}
    assert np.log(table["estimate"]).tolist() == pytest.approx([3, 3, 0.5])


def test_several_diagnoses_are_compared_with_the_first():
    family, rng = FAMILIES["multinomial"], np.random.default_rng(0)
    root = rng.normal(size=(8, 8)) / 30
    model = equation([Term(1, 1)], [[1, 2, 0, 1]], np.zeros(4), root=root)
    table = effect_table(model, ROWS, family)
    assert table["class"].tolist() == ["b", "c", "d"]
    assert np.log(table["estimate"]).tolist() == pytest.approx([1, -1, 0])
    assert np.log(table["upper"][0]) == pytest.approx(
        1 + 1.96 * np.linalg.norm(root[5] - root[4]), 1e-4
    )
    assert np.array_equal(model.for_score(1).root, root[[1, 5]])
    draws = rng.normal(size=(20000, 8)) @ root.T
    risks = softmax(model.coef + draws[:, :4] + draws[:, 4:], axis=1)
    found = np.vstack(response_interval(model, family, ROWS[1:2]))
    assert found == pytest.approx(np.quantile(risks, [0.025, 0.975], axis=0), abs=0.004)


def test_a_card_read_by_hand_gives_the_equations_risk():
    terms = [Term(0, cut=40.0), Term(0, cut=60.0), Term(0, blank=True), Term(1, 1), Term(2, 2)]
    model = equation(terms, 0.4 * np.array([-1, 3, -2, -1, -2]), unit=0.4, bands=(4, 7))
    card = score_card(model)
    assert [(item.text, item.points, item.if_blank) for item in card.items] == [
        ("age < 40", 1, False),
        ("age ≥ 60", 3, False),
        ("age recorded", 2, False),
        ("sex = f", 1, True),
        ("site ≠ c", 2, True),
    ]
    rows = np.array(list(product([30, 40, 60, np.nan], [0, 1], [0, 1, 2])))
    age, sex, site = rows.T
    totals = (age < 40) + 3 * (age >= 60) + 2 * ~np.isnan(age) + (sex == 0) + 2 * (site != 2)
    assert np.array_equal(card.total(rows), totals) and set(card.totals) == set(totals)
    assert card.scores[np.searchsorted(card.totals, totals)] == pytest.approx(model.scores(rows))
    assert len(set(model.scores(rows))) == len(card.totals)
    assert card.bands == [(0, 3), (4, 6), (7, 8)]
    assert np.array_equal(card.band(rows), 1 * (totals >= 4) + (totals >= 7))
    assert effect_table(model, ROWS, FAMILIES["binomial"])["value"][:2].tolist() == [
        "[40, 60)",
        "≥ 60",
    ]
    assert curve_points(model, 0).tolist() == pytest.approx([0.4, 0, 0, 0, 1.2])
    with pytest.raises(DataError, match="not a points score"):
        score_card(replace(model, unit=None))


def test_risk_groups_are_near_thirds_and_never_empty():
    assert band_starts(np.arange(9)) == (3, 6)
    assert band_starts(np.repeat([0, 1, 2, 5], [90, 5, 4, 1])) == (1, 2)
    assert band_starts(np.array([0, 0, 2])) == (2,)


def test_an_explanation_gives_its_own_familys_prediction():
    model, rows = equation([Term(0)], [0.02]), np.array([[50.0, 0, 0]])  # the score is 0
    expected = {"binomial": 0.5, "ordinal": 0.5, "cox": 1 - np.exp(-1), "gaussian": 0.0}
    for name, value in expected.items():
        assert explain_rows(model, rows, FAMILIES[name]).risks == pytest.approx([value])
