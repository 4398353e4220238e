"""What the app asks of a table with other names, and what its predictions say."""

import re

import numpy as np
from hospitals import patients, second_export
from visitor import QUICK, Visitor, upload


def test_a_validation_file_offers_a_menu_for_each_column_that_it_lacks(tmp_path):
    user, table = Visitor(tmp_path), patients(0).drop(columns="patient_id")
    east = patients(1).drop(columns=["patient_id", "smoker"]).rename(columns={"sodium": "血钠"})
    cohort = upload(east, "east.csv")
    run = user.submit(
        user.open(table, "ward.csv"), "study", outcome="ill", event="yes", cohort=cohort, **QUICK
    )
    assert re.search(r'<option value="0" selected>血钠', user.page(run))
    assert [choice["options"] for choice in run.questions[1]["choices"][-2:]] == [
        {"exclude": ["smoker"]},
        {"for_cohort": ["east: accept smoker"]},
    ]
    run = user.answer(run, "血钠", "without 'smoker'")
    assert run.state == "done"
    assert "east: rename 血钠=sodium" in (run.results / "study.toml").read_text(encoding="utf-8")


def test_predictions_name_their_horizon_and_conversion_in_the_pages_language(tmp_path):
    user, table = Visitor(tmp_path), patients(0).drop(columns="patient_id")
    table["years"] = np.random.default_rng(0).uniform(0.5, 8, len(table)).round(1)
    options = QUICK | {"models": "cox", "horizon": "3"}
    made = user.submit(
        user.open(table, "ward.csv"), "study", outcome="ill", event="yes", time="years", **options
    )
    assert made.state == "done", (made.error, made.questions)
    new = second_export(patients(1).assign(sodium=lambda t: t["sodium"] / 10))
    run = user.submit(user.open(new, "new.csv", made), "predict", lang="zh")
    run = user.answer(user.answer(user.answer(run, "年龄", "Na", "吸烟"), "yes", "no"), "x*10")
    assert user.facts(run).items() >= {("Risk by", "3 years"), ("Converted", "sodium: x*10")}
    page = (run.results / "report.html").read_text(encoding="utf-8")
    heads = re.findall(r"<th\b[^>]*>([^<]*)</th>", page.rpartition("<thead")[2])
    assert heads[:4] == ["行", "住院号", "3年 ill 风险", "预测结果"]
