"""The calculator takes the raw measurements, as `predict` does."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from raw_export import PRESSURE, export, studied

from diagnostat.report.calculator import calculator, calculator_page
from diagnostat.report.calculator_formulas import FormulaWriter
from diagnostat.report.manuscript import asset
from diagnostat.serving.prediction import predict_table
from diagnostat.tables.expressions.dates import as_days
from diagnostat.tables.expressions.entries import parsed_for
from diagnostat.tables.expressions.evaluation import evaluate
from diagnostat.tables.expressions.operands import spelling_key
from diagnostat.tables.reading import open_table
from diagnostat.tables.typing.variables import Variable
from diagnostat.text.language import Say

ENTER = """(patients) => patients.map((patient) => {
  for (const { textContent, control } of document.querySelectorAll(".field label")) {
    if (control.tagName === "OUTPUT") continue;
    control.value = String(patient[textContent] ?? "");
    control.dispatchEvent(new Event("input", { bubbles: true }));
  }
  const output = document.querySelector(".output");
  const text = document.querySelector(".result").textContent;
  return [output && JSON.parse(output.dataset.values)[0], text];
})"""
EXPRESSIONS = [
    *("a/b", "a^b - -a", "ln(a)+log10(b)*log2(a)", "sqrt(a-b)+exp(-abs(b))", "1/(a-0.1-0.2)"),
    *("round(a*b, 1)+floor(a/0.1)+round(-b)", "first(a, b, 7)", "min(a, 1)", "max(a, b, 0.2)"),
    *("a>b or g=low", "not (a<=0.3 and h)", "a in (0.3, b)", "a is blank or g not in (low, mid)"),
    *("cut(a*3, 0.9, 3)", "cut(a+b, lo, 1, Hi)=hi", "if(h, a, b)", "if(a>1, g, none)", "g=k"),
    *("(a>1)=h", "(a>1)+(g=mid)+h", "days(d, e)", "months(d, e)", "years(e, d)", "e-d", "a=''"),
    *("year(d+40)", "d>2020", "2020-02>=e", "d=2020-02 or e!=2020", "years(d, 2022-02-28)"),
    *("min(d, e, 2020-06-01)", "first(d, e)<=20200229", "20210101-d", "if(a>b, yes, no)=yes"),
]


@pytest.fixture(scope="module")
def tab(browser):
    page, trouble = browser.new_page(), []
    page.on("pageerror", trouble.append)
    yield page
    page.close()
    assert not trouble


def test_the_script_works_out_every_kind_of_expression_as_python_does(tab):
    rng, rows = np.random.default_rng(0), 200
    days = ["2019-12-31", "2020-01-31", "2020-02-29", "2020-03-30", "2021-02-28", None]
    menus = {"g": ("low", "mid", "high"), "k": ("LOW", "other"), "h": ("no", "yes")}
    frame = pd.DataFrame(
        {name: rng.choice([np.nan, 0, 0.3, -1.25, 1, 2.5], rows) for name in "ab"}
        | {name: pd.to_datetime(rng.choice(days, rows)) for name in "de"}
        | {name: rng.choice([*levels, None], rows) for name, levels in menus.items()}
    )
    typed = frame.assign(
        **{name: as_days(frame[name]) for name in "de"},
        **{name: frame[name].map({e: k for k, e in enumerate(menus[name])}) for name in menus},
    )
    fields = {name: (k, Variable(name, menus.get(name, ()))) for k, name in enumerate(frame)}
    table, writer = open_table(frame), FormulaWriter(fields, ["d", "e"])
    script = "([formula, rows]) => rows.map((row) => diagnostatFormulas.workOut(formula, row))"
    tab.add_script_tag(content=asset("expressions.js"))
    values = json.loads(typed.to_json(orient="values"))
    for text in EXPRESSIONS:
        expression = parsed_for(table, text)
        found, expected = (
            tab.evaluate(script, [writer.formula(expression), values]),
            evaluate(expression, table).result,
        )
        if expected.type == "text":
            assert found == [each and spelling_key(each) for each in expected.texts], text
        else:
            assert_allclose(np.array(found, float), expected.values, rtol=1e-12, err_msg=text)


def test_it_equals_predict_and_flags_the_same_patients(tab, tmp_path):
    saved, table = studied().model, export(60, seed=1).drop(columns="seen")
    table.loc[0, PRESSURE], table.loc[1, "lymphocytes"], table.loc[2, "drug"] = 999, np.nan, None
    table.loc[5, "admitted"] = None
    (path := tmp_path / "calculator.html").write_text(
        calculator_page(calculator(saved, Say()), "", Say()), encoding="utf-8"
    )
    tab.goto(path.as_uri())
    risks, texts = zip(
        *tab.evaluate(ENTER, json.loads(table.to_json(orient="records"))), strict=True
    )
    expected = predict_table(saved, table).table
    assert_allclose(np.array(risks, float), expected.risk, rtol=1e-9)
    assert expected.risk.isna().sum() == 1 and (expected.criteria_not_met != "").sum() > 5
    for text, unmet in zip(texts, expected.criteria_not_met, strict=True):
        assert ("would have excluded" in text) == bool(unmet)
        assert unmet.replace("; ", ", ") in text
