"""Outcomes, times, cohorts and effects read as a journal prints them, in both languages."""

import re
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from reading import paper, prose, table_of
from scipy.stats import norm
from studies import study, ward

from diagnostat import markers, regress
from diagnostat.families.outcome import Outcome
from diagnostat.messages import Note, translate
from diagnostat.text.cohort_names import cohort_title
from diagnostat.text.language import Say, interval
from diagnostat.validation.intervals import symmetric
from diagnostat.wording.outcomes import risk_words, survival_words
from diagnostat.wording.study.model import challenger_sentence
from diagnostat.wording.terms import term_words

HAN = "[\u4e00-\u9fff]"


def chinese_ward():
    table = ward(n_rows=240).drop(columns=["patient_id", "grade", "noise"]).dropna()
    rng = np.random.default_rng(1)
    return table.rename(columns={"age": "年龄", "ill": "认知障碍", "smoker": "肝大"}).assign(
        认知障碍=lambda t: t["认知障碍"].map({"yes": "是", "no": "否"}),
        肝大=lambda t: t["肝大"].map({"yes": "有", "no": "无"}),
        性别=rng.choice(["女", "男"], len(table), p=[0.6, 0.4]),
    )


@cache
def divided():
    table = chinese_ward()
    table["分组"] = np.where(np.arange(len(table)) % 3, "训练集", "验证集")
    return study(table, outcome="认知障碍", event="是", validate_on="分组=验证集", subgroup="年龄")


@pytest.mark.parametrize(
    ("name", "event", "time", "horizon", "lang", "risk"),
    [
        ("死亡", "1", "随访时间(月)", "12", "zh", "1年死亡风险"),
        ("生存状态", "死亡", "生存天数", "28", "zh", "28天死亡风险"),
        ("复发", "是", "随访月数", "18", "zh", "18个月复发风险"),
        ("event", "1", "days", "1825", "en", "5-year risk"),
        ("status", "2", "followup_days", "3652.5", "en", "10-year risk"),
        ("status", "Dead", "weeks", "52", "en", "52-week risk of death"),
        ("OS", "1", "OS_months", "36", "en", "3-year risk of death"),
        ("stroke", "yes", "days", "360", "en", "360-day risk of stroke"),
        ("stroke", "yes", "time", "1825", "en", "Risk of stroke by time = 1825"),
    ],
)
def test_a_risk_is_named_by_its_time_if_the_unit_is_known(name, event, time, horizon, lang, risk):
    assert risk_words(Outcome(name, event, "0", time=time), horizon, Say(lang)) == risk


@pytest.mark.parametrize(
    ("name", "lang", "survival"),
    [
        ("died", "en", "3-year survival"),
        ("recurrence", "en", "3-year recurrence-free survival"),
        ("status", "en", "3-year event-free survival"),
        ("死亡", "zh", "3年生存率"),
        ("复发", "zh", "3年无复发生存率"),
    ],
)
def test_only_freedom_from_death_is_plain_survival(name, lang, survival):
    assert survival_words(Outcome(name, "1", "0", time="months"), 36, Say(lang)) == survival


def test_markers_are_titled_by_what_they_diagnose():
    table = chinese_ward()
    several, one = (
        markers(table[[*names, "认知障碍"]], "认知障碍", "是", repeats=1)
        for names in (["年龄", "sodium"], ["sodium"])
    )
    assert several.brief(Say("zh")).title == "各标志物对认知障碍的诊断价值"
    assert one.brief(Say("zh")).title == "sodium 对认知障碍的诊断价值"


def test_a_split_made_beforehand_has_a_training_and_a_validation_set():
    chinese, english = (prose(paper(divided(), lang)) for lang in ("zh", "en"))
    assert "训练集" in chinese and "建模队列" not in chinese and "分组=" not in chinese
    assert "In the validation set of" in english and "evelopment cohort" not in english
    assert cohort_title("中心=外部验证") == "外部验证" and cohort_title("east") == "east"


def test_a_random_split_has_no_development_cohort():
    text = prose(paper(study(ward(), holdout=0.3, subgroup="smoker"), "zh"))
    assert "训练集" in text and "建模队列" not in text


def test_chinese_is_spaced_evenly_around_names_in_either_script():
    lines = prose(paper(divided(), "zh"), "verdict", "methods", "results")
    assert re.findall(f".{HAN} {HAN}.|.{HAN}[A-Za-z].|.[A-Za-z]{HAN}.|.\\d和[图表]", lines) == []
    title = "Development and validation of a prediction model for {outcome}"
    assert translate(Note(title, outcome="cirrhosis"), "zh") == "cirrhosis 预测模型的建立与验证"
    assert translate(Note(title, outcome="肝硬化"), "zh") == "肝硬化预测模型的建立与验证"


def test_one_other_model_is_not_all_of_them():
    result = SimpleNamespace(
        family=divided().family,
        better_than_recommended=[],
        beats_recommended=lambda measure: [],
        models=dict.fromkeys(["intercept", "logistic", "short"]),
        recommended="short",
        predicts=True,
    )
    assert challenger_sentence(result, Say("zh")) == "另一个模型并未明显更优。"


def test_a_gain_in_ranking_alone_is_not_called_no_better():
    result = divided()
    gains = {"auc": symmetric(0.03, 0.01**2), "log_loss": symmetric(0.0, 0.01**2)}
    rival = replace(result.models["logistic"], versus_recommended=gains)
    result = replace(result)
    vars(result)["_performance"] = divided()._performance | {"logistic": rival}
    assert result.better_than_recommended == []
    assert "better by 0.030 (95% CI 0.010" in challenger_sentence(result, Say("en"))


def test_an_effect_names_the_patients_whom_it_compares():
    table = chinese_ward().assign(月数=lambda t: np.linspace(1, 60, len(t)))
    table["死亡"] = (table["认知障碍"] == "是").astype(int)
    chosen = {"reference": {"性别": "女", "肝大": "无"}}
    cox = regress(table, "死亡", time="月数", predictors=["性别", "肝大"], **chosen)
    sexes, livers = sorted(
        (translate(each, "zh") for each in cox.sentences[:2]), key=lambda text: "肝大" in text
    )
    assert re.search(r"男性的死亡风险为女性的 \d\.\d+（", sexes) and "死亡 = 1" not in sexes
    assert "有肝大的患者的死亡风险为无肝大的患者的" in livers
    formula = "年龄 * 性别 + 年龄 * 肝大"
    joint = regress(table, "认知障碍", "是", formula=formula, **chosen).table["sentence"]["年龄"]
    assert "在无肝大的女性中，年龄每增加" in translate(joint, "zh")
    assert "among women without 肝大" in joint


def test_an_intercept_names_its_patients_and_a_splines_knots_are_round():
    table = chinese_ward().assign(年龄=lambda t: (t["年龄"] * 365.25).round() / 365.25)
    chosen = {"reference": {"性别": "女", "肝大": "无"}}
    found = regress(table, "认知障碍", "是", formula="性别 + 肝大", **chosen).table
    assert translate(found["sentence"]["(Intercept)"], "zh").startswith("在无肝大的女性中，发生")
    bent = regress(table, "认知障碍", "是", formula="spline(年龄)").table
    assert not re.search(r"\d\d\.\d{3}", " ".join([*bent.index, *bent["comparison"]]))


def test_a_ratio_is_told_once():
    table = ward(n_rows=300)
    sentences = regress(table, "ill", "yes", predictors=["age"], per={"age": 20}).sentences
    assert re.search(r"multiplied by [2-9]", sentences[1]) and "which is" not in sentences[1]


def test_terms_and_ratios_are_not_printed_as_a_program_holds_them():
    assert term_words("blank(舒张压(mmHg))", Say("zh")) == "舒张压缺失"
    assert term_words("age", Say()) == "age"
    assert interval(5e6, 2e3, 9e9, "ratio") == ">1000"
    assert interval(5e6, 20, 9e9, "ratio") == ">1000 (20.00 to >1000)"
    table = ward().assign(age=lambda t: t["age"] + 1 / 1461)
    assert not re.search(
        r"\d\.\d{5}", str(table_of(paper(study(table)), "The nomogram's points").rows)
    )


def test_a_measurement_makes_two_subgroups_which_are_tested_in_each_cohort():
    report = paper(divided())
    found = [b for b in report.blocks if "Performance by 年龄" in getattr(b, "caption", "")]
    assert [[row[0] for row in each.rows] for each in found] == [["< 60", "≥ 60"]] * 2
    young, old = (each.performance["auc"] for each in divided().strata[0].strata)
    logits = [np.log(e.estimate / (1 - e.estimate)) for e in (young, old)]
    variance = sum(e.variance / (e.estimate * (1 - e.estimate)) ** 2 for e in (young, old))
    assert f"P = {2 * norm.sf(abs(np.diff(logits)[0]) / variance**0.5):.3f}" in found[0].note
    assert "Cochran" in found[1].note
