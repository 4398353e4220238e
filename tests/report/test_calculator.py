import os
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from bedside import KINDS, SODIUM, WORST, fitted
from firefox import running_firefox
from numpy.testing import assert_allclose

from diagnostat.equation.equation import Equation
from diagnostat.equation.uncertainty import response_interval
from diagnostat.report.calculator import calculator, calculator_page
from diagnostat.serving.prediction import predict_table
from diagnostat.tables.design.terms import Term
from diagnostat.text.language import Say
from diagnostat.text.numbers import percent

# For each patient: fill in every field by its label, and read what is then shown.
ENTER = """(patients) => patients.map((patient) => {
  const all = (selector) => [...document.querySelectorAll(`#calculator ${selector}`)];
  for (const { textContent, control } of all(".field label")) {
    const cell = String(patient[textContent] ?? "");
    control.value = cell.startsWith("rare") ? "Any other" : cell;
    control.dispatchEvent(new Event("input", { bubbles: true }));
  }
  const names = (selector) => all(selector).map((at) => at.closest(".field").firstChild.innerText);
  return {
    values: all(".output").map((each) => JSON.parse(each.dataset.values)),
    shown: all(".output strong").map((each) => each.textContent),
    text: all(".result")[0].textContent,
    bad: names("[aria-invalid=true]"),
    far: names(".far:not([hidden])"),
  };
})"""
RESULT = "() => document.querySelector('.result').textContent"
PATIENT = {"age": 60, "marker": 3.5, SODIUM: 141, "grade": 2, "lactate": 2, "lesion": "flat"}


@pytest.fixture(scope="module")
def tab(browser):
    page, trouble = browser.new_page(), []
    page.on("pageerror", trouble.append)
    page.on("dialog", trouble.append)
    page.on("console", trouble.append)
    page.on("request", lambda sent: sent.url.startswith("file:") or trouble.append(sent.url))
    yield page
    page.close()
    assert not trouble


@pytest.fixture
def opened(tmp_path):
    def open_in(tab, saved, lang="en"):
        say, path = Say(lang), tmp_path / f"{len([*tmp_path.iterdir()])}.html"
        path.write_text(calculator_page(calculator(saved, say), "", say), encoding="utf-8")
        tab.goto(path.as_uri())
        return tab

    return open_in


def enter(tab, patients):
    frame = pd.DataFrame(patients).astype(object)
    return tab.evaluate(ENTER, frame.where(frame.notna(), None).to_dict("records"))


def with_bad_rows(saved, table, model):
    """Thirty patients; then one with a value at or just past each limit; then one with none."""
    j = next(j for j in saved.used(model) if not saved.variables[j].levels)
    ends = np.append(saved.limits[j], saved.plausible[j])
    edges = table.iloc[[10] * 8].astype({saved.variables[j].name: float})
    edges[saved.variables[j].name] = [*ends, *(ends + np.array([-0.01, 0.01] * 2))]
    return pd.concat([table.head(30), edges]).reset_index(drop=True).reindex(range(39))


def assert_equals_predict(tab, saved, table, model):
    patients = with_bad_rows(saved, table, model)
    expected = predict_table(saved, patients, model).table
    columns = [name for name in expected if name.startswith("risk")] or ["predicted"]
    ends = response_interval(
        saved.equation(model), saved.family, saved.read(patients, model).values
    )
    if saved.outcome.family == "gaussian":
        ends = expected["lower"].to_numpy(), expected["upper"].to_numpy()
    assert (expected["reason"] != "").sum() >= 3
    for (k, row), seen in zip(expected.iterrows(), enter(tab, patients), strict=True):
        if row["reason"]:
            assert not seen["values"] and "%" not in seen["text"]
            assert "; ".join(seen["bad"]) == row["reason"].partition(": ")[2]
            continue
        values, *limits = np.transpose(seen["values"])
        assert_allclose(values, row[columns].astype(float), rtol=1e-9)
        if limits or saved.equation(model).root is not None:
            assert_allclose(limits, [np.atleast_1d(end[k]) for end in ends], rtol=2e-3)
        assert "; ".join(seen["far"]) == row["out_of_range"] and not seen["bad"]
        assert ("Not recorded" in seen["text"]) == bool(row["imputed"])
        if "zone" in row:
            calls = {"rule out": "Ruled out", "uncertain": "Undecided", "rule in": "Ruled in"}
            assert calls[row["zone"]] in seen["text"]
        elif saved.outcome.classes:
            assert f"The likeliest is ill = {row['predicted']}." in seen["text"]
        elif "risk" in row:
            assert ("Positive" if row["predicted"] == "yes" else "Negative") in seen["text"]


@pytest.mark.parametrize("kind", KINDS)
def test_it_equals_predict_and_refuses_the_same_patients(tab, opened, kind):
    result, table = fitted(kind)
    assert_equals_predict(opened(tab, result.model), result.model, table, result.model.readable)
    assert "which is the final model" in tab.inner_text("body")


@pytest.mark.parametrize("kind", ["curved", "cox", "ordinal"])
def test_the_keyboard_switches_to_the_points_score(tab, opened, kind):
    result, table = fitted(kind)
    opened(tab, result.model).keyboard.press("Tab")
    tab.keyboard.press("ArrowRight")
    assert_equals_predict(tab, result.model, table, "score")
    assert "whose predictions differ" in tab.inner_text("body")
    assert tab.locator(".field:visible").count() == len(result.model.used("score"))
    values = result.model.read(table.head(30)).values
    totals, bands = result.card.total(values), result.card.band(values)
    for seen, total, band in zip(enter(tab, table.head(30)), totals, bands, strict=True):
        group = ("Low", "Middle", "High")[band]
        shown = seen["text"].rpartition("is an extrapolation.")[2]
        assert shown.startswith(f"{total} of {result.card.totals[-1]} points {group} risk")


def test_what_doctors_type_is_understood_or_marked(tab, opened):
    opened(tab, fitted("straight")[0].model)
    same = ["3.5", "3,5", " 3.50 ", "３．５", "３，５", "3。5", "+3.5", "35e-1"]
    wrong = ["3,500", "3.5.1", "<3.5", "3.5 mg", "0x3", "Infinity", "1e999", "1⁰", "3 5", "-", "−3"]
    seen = enter(tab, [PATIENT | {"marker": text} for text in same + wrong])
    assert seen[0]["values"] and all(each == seen[0] for each in seen[: len(same)])
    assert all(each["bad"] == ["marker"] and not each["values"] for each in seen[len(same) :])


def test_a_risk_is_never_rounded_onto_nothing_or_the_threshold(tab, opened):
    saved = fitted("straight")[0].model
    equation = Equation(saved.equation().design.with_terms([Term(0)]), -60.0, np.ones(1))
    models = {"logistic": equation}
    opened(tab, replace(saved, models=models, cutoffs={"logistic": {"threshold": 0.35}}))
    risks = np.array([0.00029, 0.294, 0.9996, 1e-9, 0.004, 0.3497])
    seen = enter(tab, {"age": 60 + np.log(risks / (1 - risks))})
    assert [each["shown"][0] for each in seen] == [*map(percent, risks[:-1]), "34.97%"]
    assert seen[0]["shown"] == ["0.029%"] and "below the threshold of 35.0%" in seen[-1]["text"]


def test_the_answers_that_give_cells_their_meaning_hold_here_too(tab, opened):
    answers = {
        "missing": ["999", "lactate=0"],
        "fill": ["grade=1", "marker=0.5 if lesion=flat"],
        "valid": ["age=18..100"],
        "convert": ["lactate=x/9 if x>8"],
    }
    saved = replace(fitted("straight")[0].model, answers=answers)
    changes = [{"age": 999}, {"lactate": 0}, {"grade": None}, {"marker": None}, {"grade": 999}]
    patients = [PATIENT | each for each in (*changes, {"marker": None, "lesion": "raised"})]
    seen = enter(opened(tab, saved), patients)
    risks = saved.predict_proba(pd.DataFrame(patients))[:, 1]
    assert_allclose([each["values"][0][0] for each in seen], risks, rtol=1e-9)
    refused = enter(tab, [PATIENT | {"age": 105}, PATIENT | {"lactate": 9}])
    assert [each["bad"] for each in refused] == [["age"], ["lactate"]]


def test_it_names_its_model_and_cautions_and_users_text_stays_text(tab, opened):
    saved = fitted("straight")[0].model
    opened(tab, replace(saved, cautions=(WORST,)))
    (seen,) = enter(tab, [PATIENT | {SODIUM: None, "lesion": WORST}])
    text = tab.inner_text("body")
    assert "with the logistic regression model, which is the final model" in text
    assert f"A risk of {percent(saved.thresholds['logistic'])} or more" in text
    assert WORST in tab.inner_text(".cautions") and f"Not recorded: {SODIUM}." in seen["text"]
    assert not tab.locator("b, img").count() and "rare " not in tab.content()


def test_no_equation_stands_in_for_a_final_model_that_has_none():
    saved = fitted("curved")[0].model
    models = saved.models | {"forest": object()}
    assert calculator(replace(saved, models=models, recommended="forest"), Say()) is None


def test_several_blanks_take_the_values_that_predict_expects(tab, opened):
    result, table = fitted("straight")
    patients = table[6:46].mask(np.random.default_rng(0).random((40, table.shape[1])) < 0.4)
    risks = result.model.predict_proba(patients := patients.dropna(how="all"))[:, 1]
    seen = enter(opened(tab, result.model), patients)
    assert_allclose([each["values"][0][0] for each in seen], risks, rtol=1e-9)


def test_back_restores_the_result_and_clear_removes_it(tab, opened):
    opened(tab, fitted("curved")[0].model, "zh")
    prompt = tab.evaluate(RESULT)
    tab.get_by_label("评分").check()
    tab.get_by_label("marker").press_sequentially("7,5\n")
    shown = tab.evaluate(RESULT)
    tab.goto("about:blank")
    tab.go_back()
    tab.wait_for_selector(".output")
    assert tab.evaluate(RESULT) == shown and "的风险" in shown and "分（满分" in shown
    tab.get_by_role("button").press("Enter")
    tab.wait_for_selector(".output", state="detached")
    assert tab.evaluate(RESULT) == prompt and tab.get_by_label("评分").is_checked()


def test_firefox_agrees(opened, tmp_path_factory):
    if not (path := shutil.which("firefox-esr") or shutil.which("firefox")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Firefox is not on the path")
    with running_firefox(path, tmp_path_factory.mktemp("firefox")) as firefox:
        for kind in ("curved", "cox", "ordinal", "multinomial", "gaussian"):
            result, table = fitted(kind)
            saved = result.model
            assert_equals_predict(opened(firefox, saved), saved, table, saved.readable)
        firefox.type("#field-1", "７,５")
        shown = firefox.evaluate(RESULT)
        firefox.goto("about:blank")
        firefox.send("Back")
        assert firefox.evaluate(RESULT) == shown and "90% prediction interval" in shown


def test_an_equation_too_long_to_type_gives_way_to_the_short_one(monkeypatch):
    saved = fitted("curved")[0].model
    short = saved.equation("short")
    models = {"full": short, "short": Equation(short.design.with_terms([Term(0)]), 0.0, np.ones(1))}
    cutoffs = dict.fromkeys(models, saved.cutoffs["short"])
    saved = replace(saved, models=models, cutoffs=cutoffs, recommended="full", readable="full")
    monkeypatch.setattr("diagnostat.report.calculator._MOST_FIELDS", 1)
    assert "with the short equation. The final model is" in calculator(saved, Say()).html
    monkeypatch.setattr("diagnostat.report.calculator._MOST_FIELDS", 0)
    assert calculator(saved, Say()) is None
