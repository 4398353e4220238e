from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from bedside import KINDS, SODIUM, fitted
from matplotlib import pyplot
from numpy.testing import assert_allclose
from ruler import prediction, read_sheet, stretch
from scipy.special import expit

from diagnostat import plot_nomogram
from diagnostat.equation.equation import Equation
from diagnostat.report.nomogram import nomogram_blocks
from diagnostat.tables.design.terms import Term
from diagnostat.text.blocks import Figure
from diagnostat.text.language import Say


def drawn(saved):
    blocks = [block for part in nomogram_blocks(saved, Say()) for block in part]
    return [read_sheet(block) for block in blocks if isinstance(block, Figure)]


@cache
def sheets_of(kind):
    return drawn(fitted(kind)[0].model)


def row_of(sheets, name):
    (row,) = (
        x for rows in sheets for x in rows if x.name.replace(" ", "") == name.replace(" ", "")
    )
    return row


def with_equation(terms, coef, intercept=0.0):
    saved = fitted("curved")[0].model
    equation = Equation(saved.equation().design.with_terms(terms), intercept, np.array(coef))
    return replace(saved, models={"short": equation}, recommended="short", readable="short")


def misreadings(saved, sheets, patients):
    """For each patient who is on every scale, how far the figure is from `predict`."""
    columns = pd.DataFrame(saved.predicted(saved.read(patients, saved.readable), saved.readable))
    truth = (
        columns.filter(like="risk") if columns.filter(like="risk").size else columns[["predicted"]]
    ).to_numpy(float)
    if saved.outcome.ordered:
        truth = 1 - truth.cumsum(axis=1)[:, :-1]
    if saved.outcome.horizons:
        truth = truth[:, np.argsort(saved.outcome.horizons)]
    if len(saved.outcome.horizons) > 1 and not saved.outcome.competing:
        truth = 1 - truth  # it is drawn as survival
    read = [prediction(sheets, patient) for _, patient in patients.iterrows()]
    unit = (lambda y: y + saved.outcome.log.shift) if saved.outcome.log else np.ones_like
    return np.array(
        [np.abs((x - y) / unit(y)).max() for x, y in zip(read, truth, strict=True) if x is not None]
    )


@pytest.mark.parametrize("kind", KINDS)
def test_a_reader_with_a_ruler_lands_within_two_points_of_predict(kind):
    result, table = fitted(kind)
    table = table.fillna({"age": 60, **({} if result.recipe.use_blanks else {"lactate": 2})})
    misses = misreadings(result.model, sheets_of(kind), table.sample(80, random_state=0))
    allowed = 0.03 if result.model.outcome.log else 0.02  # on a log scale, a miss is a share
    assert len(misses) >= 68 and misses.max() < allowed


@pytest.mark.parametrize("kind", ["curved", "cox", "ordinal"])
def test_so_does_one_of_a_points_score(kind):
    result, table = fitted(kind)
    saved = replace(result.model, recommended="score", readable="score")
    misses = misreadings(saved, drawn(saved), table.dropna().head(40))
    assert len(misses) == 40 and misses.max() < 0.02


@pytest.mark.parametrize("seed", range(5))
def test_and_one_of_any_turns_flats_jumps_and_unround_bends(seed):
    rng, table = np.random.default_rng(seed), fitted("curved")[1]
    terms, coef = [Term(4, blank=True)], [rng.normal()]
    for j in (0, 1, 2, 4):
        cells = table.iloc[:, j].dropna()
        knots = np.sort(cells.quantile(rng.uniform(0.02, 0.98, 5)).to_numpy() + rng.random(5) / 50)
        rises = rng.normal(size=4) * rng.choice([0, 0.02, 1], 4, p=[0.25, 0.25, 0.5])
        terms += [Term(j, None, *knots[k : k + 2]) for k in range(4)]
        coef += list(rises / np.diff(knots))
    terms, coef = [*terms, Term(0, cut=65.0)], [*coef, rng.normal()]
    saved = with_equation(terms, coef)
    centre = np.median(saved.scores(saved.read(table).values))
    saved = with_equation(terms, coef, rng.uniform(-4, 2) - centre)
    misses = misreadings(saved, drawn(saved), table.dropna(subset="age").head(60))
    assert len(misses) >= 55 and misses.max() < 0.02


def test_many_variables_have_one_total_and_each_has_its_own_name():
    sheets = sheets_of("wide")
    names = [row.name for rows in sheets for row in rows[1:]]
    assert len(sheets) > 1 and all(rows[0].name == "Points" for rows in sheets)
    assert len(set(names)) == len(names) == 32 and names[-2:] == ["Total points", "Risk of ill"]


def test_a_curve_that_turns_is_one_row():
    assert len(row_of(sheets_of("curved"), SODIUM).lanes) > 1


@pytest.mark.parametrize("kind", ["straight", "curved"])
def test_the_scales_suit_the_patients(kind):
    sheets, table = sheets_of(kind), fitted(kind)[1]

    def values(name):
        return [stretch(text) for lane in row_of(sheets, name).lanes for _, text in lane]

    assert np.isin(values("grade"), [-np.inf, 1, 2, 3, 4, np.inf]).all()
    assert max(values("marker"))[0] < 1.5 * table["marker"].quantile(0.99) < table["marker"].max()
    ruler, risk = sheets[-1][0], sheets[-1][-1]
    width = ruler.places(100)[0] - ruler.places(0)[0]
    assert risk.places(0.9)[0] - risk.places(0.1)[0] > width / 2


def test_a_rare_outcome_has_a_scale_for_its_small_risks():
    saved = with_equation([Term(0)], [0.08], -11.0)
    (rows,) = drawn(saved)
    (read,) = prediction([rows], pd.Series({"age": 55.0}))
    assert read == pytest.approx(expit(-11 + 0.08 * 55), rel=0.15)


def test_the_points_add_up_to_the_score_for_every_patient():
    result, table = fitted("straight")
    found, table = result.nomogram(), table.dropna()[6:]
    for name in found.points.keys() - {"lesion"}:  # the points omit a patient who lies apart
        table = table[table[name].between(*found.points[name].index[[0, -1]])]
    assert len(table) > 330
    total = sum(
        table[name].map(points)
        if name == "lesion"
        else np.interp(table[name], points.index, points)
        for name, points in found.points.items()
    )
    risks = result.model.predict_proba(table)[:, 1]
    assert_allclose(expit(found.intercept + found.slope * total), risks, atol=1e-12)


def test_the_plot_sizes_its_own_figure_and_fits_a_given_axis():
    result = fitted("multinomial")[0]
    own, (_, given) = plot_nomogram(result), pyplot.subplots(figsize=(4, 3))
    assert plot_nomogram(result, given, lang="zh") is given
    assert own.figure.get_figheight() > 6 and given.figure.get_figheight() == 3
    assert given.texts[0].get_size() < own.texts[0].get_size() / 2
    assert list(result.nomogram().points["age"]) == list(result.model.outcome.classes[1:])
    pyplot.close("all")


@pytest.mark.parametrize(
    ("term", "coef", "intercept"),
    [
        (Term(0), 1e-4, -1),
        (Term(4, blank=True), 1, -1),
        (Term(0, None, 200, 300), 0.01, -2),
        (Term(0), 0.01, -30),
        (Term(0), 0.01, 30),
    ],
)
def test_a_model_that_hardly_varies_can_still_be_read(term, coef, intercept):
    saved = with_equation([term], [coef], float(intercept))
    assert misreadings(saved, drawn(saved), fitted("curved")[1].dropna().head(12)).max() < 0.02
