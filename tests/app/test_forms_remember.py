"""A form keeps what was entered, agrees with itself, and offers the choices that are known."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from studies import ward
from visitor import Form, Visitor, upload

TABLE = ward(n_rows=120)[["age", "sodium", "noise", "ill"]]
ILL = {"outcome": "ill", "event": "yes"}


@pytest.fixture
def user(tmp_path):
    return Visitor(tmp_path)


def form_of(user, run, goal):
    return Form(user.page(run, f"/options?goal={goal}")).values


def test_answers_show_in_the_table_and_outlast_another_reading(user):
    coded = TABLE.copy()
    coded.loc[[5, 9, 30], "age"] = 999
    asked = user.submit(user.open(coded, "ward.csv"), "markers", **ILL, repeats=1)
    assert "to 999" in user.page(asked, "/table")
    done = user.answer(asked, "missing")
    again = user.post(f"/runs/{done.id}/table", missing="-99")
    for run in (done, again):
        page = user.page(run, "/table")
        assert "to 999" not in page and "as your answers leave them" in page
    assert form_of(user, again, "markers") == form_of(user, done, "markers") | {
        "table_version": [str(again.preview()["version"])]
    }
    rerun = user.submit(again, "markers")
    assert rerun.state == "done" and rerun.keywords()["missing"] == ["-99", "age=999"]


def test_a_column_that_an_answer_left_out_is_unticked_and_can_come_back(user):
    leaky = TABLE.assign(copy=np.where(TABLE["ill"] == "yes", 5.0, 0) + np.linspace(0, 1, 120))
    run = user.submit(user.open(leaky, "ward.csv"), "regress", **ILL, n_jobs=1)
    run = user.answer(run, "out")
    assert form_of(user, run, "regress")["predictors"] == ["0", "1", "2"]
    assert user.submit(run, "regress", predictors=[*"0124"]).state == "asked"


def test_a_former_outcome_does_not_become_a_predictor(user):
    run = user.submit(user.open(TABLE, "ward.csv"), "markers", **ILL, folds=1)
    run = user.submit(run, "markers", outcome="sodium", folds=1)
    assert run.options["exclude"] == ["ill"]


@pytest.mark.parametrize(
    ("formula", "ticks", "terms"),
    [
        ("age + noise", "1", {"age", "noise"}),
        ("age", "", {"age"}),
        (". + age", "12", {*TABLE} - {"ill"}),
    ],
)
def test_a_formula_and_the_ticks_agree(user, formula, ticks, terms):
    form = {"formula": formula, "predictors": [*ticks], "n_jobs": 1}
    run = user.submit(user.open(TABLE, "ward.csv"), "regress", **ILL, **form)
    assert (run.state, run.error) == ("done", None)
    written = (run.results / "coefficients.csv").read_text(encoding="utf-8")
    assert {name for name in ("age", "sodium", "noise") if name in written} == terms


def test_the_models_of_a_saved_file_are_offered(user):
    saved = (Path(__file__).parents[1] / "data" / "model_v2_cox.zip").read_bytes()
    for content, held in ((saved, {"": ["intercept", "cox", "short", "catboost"]}), (b"PK", {})):
        run = user.post("/model", model=upload(content, "m.zip"), table=upload(TABLE, "ward.csv"))
        page = user.page(run, "/options?goal=predict")
        assert json.loads(re.search("data-held='(.*?)'", page)[1]) == held


def test_a_wrong_prevalence_names_its_own_field(user):
    run = user.submit(user.open(TABLE, "ward.csv"), "markers", **ILL, prevalence=30)
    assert run.error["en"].startswith("“Prevalence in the population” is 30")


@pytest.mark.parametrize(("lang", "label"), [("en", "“Text encoding”"), ("zh", "“文本编码”")])
def test_a_report_names_an_option_by_its_label(user, lang, label):
    table = TABLE.rename(columns={"age": "患者年龄", "sodium": "血清钠浓度", "noise": "白细胞计数"})
    run = user.open(table.to_csv(index=False).encode("gbk"), "ward.csv")
    run = user.submit(run, "markers", **ILL, repeats=1, lang=lang)
    report = (run.results / "report.html").read_text(encoding="utf-8")
    assert label in report and "`encoding`" not in report
