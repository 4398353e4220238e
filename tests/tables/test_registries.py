"""Tables shaped like registries' and surveys' files, which once gave a plausible wrong result.

The right effects are from lifelines and statsmodels, on each table put right by hand.
"""

import json
import shlex
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from studies import study
from visitor import Visitor

from diagnostat import DataError, regress, validate_model
from diagnostat.cli.options import as_flags
from diagnostat.messages import translate
from diagnostat.tables.answered import open_answered
from diagnostat.tables.answers import merge_options
from diagnostat.tables.cohort import prepare_cohort
from diagnostat.tables.named_columns import read_score
from diagnostat.tables.new_rows import read_new_rows
from diagnostat.tables.typing.variables import Variable

FILES = Path(__file__).parents[1] / "data" / "registries"


class Trap(NamedTuple):
    outcome: str
    time: str | None
    kind: str | None  # of its one question
    predictors: list[str]  # the first is the one whose effect is known
    effect: float
    events: int | None = None
    choice: int = 0


TREATED = ["treated", "age"]
TRAPS = {
    "cnsr": Trap("CNSR", "months", "event", TREATED, 0.3104, 179),
    "cnsr_reasons": Trap("CNSR", "months", "competing_events", TREATED, 0.3104, 179),
    "split_time": Trap(
        "vital_status", "days_to_last_follow_up", "split_time", TREATED, 0.3802, 239
    ),
    "two_dates_digits": Trap("died", "last_date", "time_dates", ["age", "treated"], 1.0475),
    "start_stop": Trap("died", "stop", "start_stop", ["transplant", "age"], 1.1149),
    "delayed_entry": Trap("died", "exit_age", "late_entry", ["diabetes"], 1.9876),
    "row_per_treatment": Trap("died", "months", None, TREATED, 0.3818, 113),
    "copied_deaths_wide": Trap("died", "months", None, TREATED, 0.4943, 191),
    "two_endpoints_long": Trap("event", "months", "several_endpoints", TREATED, 1.3187),
    "second_endpoint": Trap("OS_STATUS", "OS_MONTHS", "second_endpoint", TREATED, 0.4046),
    "unequal_follow_up": Trap("died", None, "follow_up", ["new_drug", "age"], 1.0431),
    "matched_cohort": Trap("died", "months", "matched_sets", ["exposed"], 1.8864),
    "survey_weights": Trap("diabetes", None, "survey_design", ["obese", "age"], 2.6457),
    "mice_long": Trap("disease", None, "stacked_imputations", ["marker", "age"], np.exp(0.7788)),
    "seer_size": Trap("died", "months", "missing_code", ["Tumor size"], 1.315**0.1),
}
CHINESE = {
    **{"age": "年龄", "treated": "治疗", "months": "随访月数", "died": "死亡", "CNSR": "删失"},
    **{"vital_status": "生存状态", "days_to_death": "死亡天数", "surgery_date": "手术日期"},
    **{"days_to_last_follow_up": "末次随访天数", "last_date": "末次随访日期", "id": "住院号"},
    **{"start": "起始", "stop": "终止", "transplant": "移植", "entry_age": "入组年龄"},
    **{
        "exit_age": "退出年龄",
        "diabetes": "糖尿病",
        "case_id": "患者编号",
        "USUBJID": "受试者编号",
    },
    **{"event": "事件", "PARAMCD": "终点", "OS_MONTHS": "总生存期", "OS_STATUS": "生存状态"},
    **{
        "DFS_MONTHS": "复发时间",
        "DFS_STATUS": "是否复发",
        "new_drug": "新药",
        "subclass": "配对号",
    },
    **{"SDMVPSU": "群", "SDMVSTRA": "层", "WTMEC2YR": "权重", ".imp": "插补次数", ".id": "编号"},
    **{"Tumor size": "肿瘤大小（mm）", "exposed": "暴露", "marker": "标志物", "SEQN": "编号"},
}
LABELS = {"Alive": "存活", "Dead": "死亡", "OS": "总生存", "PFS": "无进展生存"}


def read(name):
    return pd.read_csv(FILES / f"{name}.csv")


def asked(analysis, table, *arguments, **options):
    try:
        analysis(table, *arguments, **options)
    except DataError as stop:
        assert stop.questions, stop
        return stop.questions
    return []


def fitted(table, **options):
    return regress(table, univariable=False, n_jobs=1, **options)


def settled(table, kind, choice=0, analysis=fitted, **options):
    """The result, after exactly one question of this kind, or after none."""
    if kind is not None:
        (question,) = asked(analysis, table, **options)
        assert question.kind == kind and translate(question.message, "zh") != question.message
        options = merge_options(options, json.loads(json.dumps(question.choices[choice].options)))
    return analysis(table, **options)


def ratio(result, term):
    return np.exp(result.table.loc[term, "coef"])


def check(table, trap, names, choice=None, choose_predictors=True):
    options = {"outcome": names[trap.outcome], "time": names.get(trap.time)}
    if choose_predictors and trap.kind != "second_endpoint":
        options["predictors"] = [names[each] for each in trap.predictors]
    result = settled(table, trap.kind, trap.choice if choice is None else choice, **options)
    assert ratio(result, names[trap.predictors[0]]) == pytest.approx(trap.effect, abs=1e-4)
    assert trap.events is None or result.cohort.y[:, 1].sum() == trap.events


@pytest.mark.parametrize("name", TRAPS)
def test_each_file_gives_the_right_effect(name):
    table, trap = read(name), TRAPS[name]
    check(FILES / f"{name}.csv", trap, {each: each for each in table}, None, trap.kind is None)


@pytest.mark.parametrize("name", TRAPS)
def test_in_chinese_with_chosen_predictors_and_rows_in_any_order(name):
    table = read(name).sample(frac=1, random_state=1).replace(LABELS)
    names = {each: CHINESE.get(each, each) for each in table}
    check(table.rename(columns=names), TRAPS[name], names)


@pytest.mark.parametrize("name", sorted(TRAPS.keys() - {"survey_weights"}))
def test_by_values_alone(name):
    table = read(name).replace({"OS": "a", "PFS": "b"})
    names = {each: f"q{chr(97 + n)}" for n, each in enumerate(table)}
    check(table.rename(columns=names), TRAPS[name], names, -1 if "reasons" in name else None)


@pytest.mark.parametrize("name", [name for name, trap in TRAPS.items() if trap.kind])
@pytest.mark.parametrize("analysis", ["study", "regress"])
def test_every_choice_settles_its_question(name, analysis):
    def prepare(table, **options):
        design = {
            k: options.pop(k) for k in ("entry", "weights", "psu", "survey_strata") if k in options
        }
        reserved = list(design.values())
        return prepare_cohort(table, analysis=analysis, design=design, reserved=reserved, **options)

    table, options = read(name), {"outcome": TRAPS[name].outcome, "time": TRAPS[name].time}
    questions = asked(prepare, table, **options)
    assert len(questions) == (name != "matched_cohort" or analysis == "regress")
    for choice in questions[0].choices if questions else ():
        again = asked(prepare, table, **merge_options(options, choice.options))
        assert not again, (choice.label, again[0].message)


@pytest.mark.parametrize("name", ["split_time", "two_endpoints_long", "mice_long", "start_stop"])
def test_a_choice_can_be_pasted_into_a_command(cli, name):
    trap = TRAPS[name]
    command = ["inspect", FILES / f"{name}.csv", "--json", "--outcome", trap.outcome]
    command += ["--time", trap.time] if trap.time else []
    (question,) = json.loads(cli(*command)[1])["questions"]
    code, output, _ = cli(*command, *shlex.split(as_flags(question["choices"][0]["options"])))
    assert (code, json.loads(output)["questions"]) == (0, [])


def test_the_other_endpoint_and_the_surveys_prevalence():
    other = settled(
        read("two_endpoints_long"), "several_endpoints", 1, outcome="event", time="months"
    )
    assert ratio(other, "treated") == pytest.approx(0.6732, abs=1e-4)
    survey = settled(read("survey_weights"), "survey_design", outcome="diabetes")
    assert survey.weighted_outcome.loc["1", "estimate"] == pytest.approx(0.177, abs=5e-4)


@pytest.mark.parametrize("names", [{}, {"status": "结局", "months": "随访月数"}])
def test_a_third_status_offers_competing_risks(names):
    table = read("competing").rename(columns=names)
    status, time = names.get("status", "status"), names.get("months", "months")
    if names:
        table[status] = table[status].map({0: "存活", 1: "死于肿瘤", 2: "死于其他原因"})
    options = {"outcome": status, "event": "死于肿瘤" if names else None, "time": time}
    options |= {"horizon": 60, "models": ["full"]}
    result = settled(
        table,
        "competing_events",
        analysis=lambda t, **o: study(t, **{"event": None} | o),
        **options,
    )
    assert result.model.predict_proba(table)[:, 1].mean() == pytest.approx(0.315, abs=0.015)


@pytest.mark.parametrize("given", [{}, {"event": "yes", "competing": "other"}])
def test_a_remark_among_the_statuses_never_becomes_a_class(given):
    table = read("competing")
    table["status"] = table.status.map({0: "no", 1: "yes", 2: "other"})
    table.loc[0, "status"] = "Moved in with Li Na"
    (question,) = asked(prepare_cohort, table, "status", time="months", **given)
    for choice in question.choices:
        cohort = prepare_cohort(table, "status", time="months", **given | dict(choice.options))
        assert "Li Na" not in repr((cohort.outcome, cohort.answers)) and len(cohort.y) >= 399


@pytest.mark.parametrize(
    ("name", "words"), [("split_time", "where that is blank"), ("survey_weights", "Allow for")]
)
def test_an_answer_in_the_app_outlasts_the_form(tmp_path, name, words):
    user, trap = Visitor(tmp_path), TRAPS[name]
    roles = {"outcome": trap.outcome} | ({"time": trap.time} if trap.time else {})
    done = user.answer(user.submit(user.open(read(name), "file.csv"), "regress", **roles), words)
    for run in (done, user.submit(done, "regress")):
        assert run.state == "done", (run.error, run.questions)
        (path,) = run.folder.rglob("coefficients.csv")
        found = pd.read_csv(path, index_col=0).loc[trap.predictors[0], "coef"]
        assert np.exp(found) == pytest.approx(trap.effect, abs=1e-4)


@pytest.mark.parametrize("codes", [(1, 2, 3), (2, 1, 3), (3, 1, 2)])
def test_any_of_three_codes_may_be_censoring(codes):
    table = read("competing")
    coded = table.assign(status=np.array(codes)[table.status])
    (question,) = asked(prepare_cohort, coded, "status", time="months")
    right = {"event": str(codes[1]), "competing": [str(codes[2])]}
    assert right in [choice.options for choice in question.choices]


@pytest.mark.parametrize("names", [{}, {"ID": "住院号", "Age": "年龄", "weight": "权重"}])
def test_distinct_identifiers_are_distinct_patients(names):
    table = read("design_weight").rename(columns=names)
    options = {"outcome": "Death", "time": "days"}
    cohort = settled(table, "survey_design", analysis=prepare_cohort, **options)
    assert (len(cohort.y), cohort.patients, len(cohort.variables)) == (400, None, 3)
    kept = prepare_cohort(table, accept=names.get("weight", "weight"), **options)
    assert kept.patients is None


@pytest.mark.parametrize(
    "names",
    [
        ("SDMVPSU", "SDMVSTRA", "WTMEC2YR"),
        ("_PSU", "_STSTR", "_LLCPWT"),
        ("cluster", "stratum", "wt_final"),
        ("v021", "v022", "v005"),
        ("psu", "strata", "factor"),
        ("初级抽样单位", "抽样层", "抽样权重"),
    ],
)
def test_a_study_asks_about_a_survey_and_never_predicts_from_its_design(names):
    table = read("survey_weights")
    table.columns = ["SEQN", *names, *table.columns[4:]]
    cohort = settled(table, "survey_design", analysis=prepare_cohort, outcome="diabetes")
    assert [variable.name for variable in cohort.variables] == ["age", "obese"]
    assert "not the population" in cohort.cautions[0] and not cohort.decisions
    result = settled(table, "survey_design", outcome="diabetes", weights=names[2])
    assert ratio(result, "obese") == pytest.approx(2.6457, abs=1e-4)


def test_a_bodys_weight_is_no_surveys():
    rng = np.random.default_rng(0)
    table = read("cnsr").assign(
        weight=rng.normal(160, 30, 300) / 2.2046, cluster=np.arange(300) % 7
    )
    table["birth weight"], table["PW"] = rng.normal(3200, 600, 300), rng.normal(10, 1.5, 300)
    assert len(prepare_cohort(table, "CNSR", 0, time="months").variables) == 6


@pytest.mark.parametrize("original", [False, True])
def test_stacked_imputations_are_pooled_and_a_study_imputes_afresh(original):
    table = read("mice_long")
    imputed = table.groupby(".id").marker.transform("nunique") > 1
    if original:  # as SPSS writes it, with no identifier
        first = table.assign(marker=table.marker.mask(imputed))[table[".imp"] == 1]
        table = pd.concat([first.assign(**{".imp": 0}), table], ignore_index=True)
        table = table.drop(columns=".id").rename(columns={".imp": "Imputation_"})
    result = settled(table, "stacked_imputations", outcome="disease")
    assert_allclose(
        result.table.loc["marker", ["coef", "se"]].astype(float), [0.7788, 0.2957], atol=1e-4
    )
    assert (result.imputations, result.has_own_imputations) == (10, True)
    cohort = settled(table, "stacked_imputations", analysis=prepare_cohort, outcome="disease")
    assert_array_equal(np.isnan(cohort.values[:, 1]), imputed[:200])


@pytest.mark.parametrize("separator", ["\t", ","])
@pytest.mark.parametrize("lines", [slice(0, 4), slice(0, 1)])
def test_comment_lines_above_the_header(text_file, separator, lines):
    text = (FILES / "comment_header.txt").read_text().replace("\t", separator).splitlines()
    above = text[lines] if separator == "\t" else ["#年龄,治疗,随访月数,状态"] * lines.stop
    result = fitted(text_file("\n".join(above + text[4:])), outcome="OS_STATUS", time="OS_MONTHS")
    assert ratio(result, "TREATED") == pytest.approx(0.3991, abs=1e-4)


def test_a_header_may_itself_start_with_a_hash(text_file):
    path = text_file("#,sex,y\n" + "".join(f"{n},{'FM'[n % 2]},{n % 3 % 2}\n" for n in range(30)))
    assert len(prepare_cohort(path, "y").y) == 30


def first_and_whole(rows):
    patients = rows.sort_values("start").groupby("id")
    return patients.first().assign(stop=patients.stop.max(), died=patients.died.max())


@pytest.mark.parametrize("layout", ["intervals", "visits", "copied status", "copied outcome"])
def test_a_study_takes_first_values_and_the_whole_follow_up(layout):
    rows = read("start_stop").sample(frac=1, random_state=0)
    rows["marker"] = np.random.default_rng(0).normal(size=len(rows)).round(2)
    right, patients = first_and_whole(rows), rows.groupby("id")
    if layout.startswith("copied"):
        rows["died"] = patients.died.transform("max")
    if layout == "copied outcome":
        rows["stop"], rows["visit"] = patients.stop.transform("max"), patients.start.rank()
    rows = rows if layout == "intervals" else rows.drop(columns="start")
    kind = {"intervals": "start_stop", "copied outcome": "repeated_outcome"}.get(layout, "visits")
    options = {"outcome": "died", "time": "stop", "predictors": ["age", "marker"]}
    cohort = settled(rows, kind, analysis=prepare_cohort, **options)
    right = right.loc[rows.id.iloc[cohort.rows]]
    assert len(right) == 400
    assert_array_equal(cohort.y, right[["stop", "died"]])
    assert_array_equal(cohort.values, right[["age", "marker"]])


def test_validating_on_start_stop_rows_asks_too_and_a_holdout_takes_whole_patients():
    rows = read("start_stop")
    options = {"outcome": "died", "event": None, "time": "stop", "horizon": 12, "models": ["cox"]}
    result = study(rows[rows.id < "P200"], **options, one_row_per="id by start", holdout=0.3)
    assert (result.rows, result.cohorts["validation"].rows) == (140, 60)
    later = rows[rows.id >= "P200"]
    found = settled(
        later, "start_stop", analysis=lambda t, **o: validate_model(result.model, t, **o)
    )
    assert_array_equal(found.cohort.y, first_and_whole(later)[["stop", "died"]])


def test_validating_asks_before_it_drops_the_dead_for_a_blank_time():
    table = read("split_time").rename(columns={"days_to_last_follow_up": "days"})
    first = table[:200].assign(days=table.days_to_death.fillna(table.days))
    options = {"outcome": "vital_status", "event": None, "time": "days", "horizon": 365}
    model = study(first, **options, predictors=TREATED, models=["cox"]).model
    found = settled(
        table[200:], "split_time", analysis=lambda t, **o: validate_model(model, t, **o)
    )
    assert (found.rows, found.events) == (200, 115)


def test_a_study_counts_time_from_a_late_entry_and_keeps_a_horizon_that_suits_that():
    table, options = read("delayed_entry"), {"outcome": "died", "time": "exit_age", "horizon": 5}
    cohort = settled(table, "late_entry", analysis=prepare_cohort, **options)
    assert_allclose(cohort.y[:, 0], table.exit_age - table.entry_age)
    assert cohort.outcome.horizons == (5,)


def test_copies_are_in_neither_part_of_a_holdout_nor_counted_in_a_validation():
    table = read("copied_deaths_wide")
    options = {"outcome": "died", "event": None, "time": "months", "horizon": 24, "models": ["cox"]}
    result = study(table, **options, holdout=0.3)
    held = result.cohorts["validation"].cohort
    assert not table.iloc[[*result.cohort.rows, *held.rows]].duplicated().any()
    assert sorted(result.cohort.flow.left_out.values()) == [90, 300] and result.rows == 210
    other = table.assign(bmi=table.bmi + 0.05, age=table.age + 1, months=table.months + 0.5)
    assert validate_model(result.model, other).cohort.y[:, 1].sum() == 191


def test_a_treatment_that_differs_between_a_patients_rows_is_asked_about():
    options = {"outcome": "died", "time": "months", "exclude": ["stage"]}
    result = settled(read("row_per_treatment"), "repeated_outcome", **options)
    assert ratio(result, "treated") == pytest.approx(0.3818, abs=1e-4)
    assert prepare_cohort(read("row_per_treatment"), "died", predictors=TREATED).y.sum() == 113


def test_deaths_at_the_very_same_time_show_a_patients_rows_with_no_identifier():
    options = {"outcome": "died", "time": "months"}
    narrow = settled(read("copied_deaths_wide")[[*TREATED, *options.values()]], None, **options)
    assert ratio(narrow, "treated") == pytest.approx(0.4943, abs=0.01)
    table = read("row_per_treatment").drop(columns="case_id")
    asked_about = settled(table, "repeated_outcome", **options, exclude=["stage"])
    for result in (asked_about, settled(table, None, **options, predictors=TREATED)):
        assert ratio(result, "treated") == pytest.approx(0.3818, abs=1e-4)


def test_unequal_follow_up_is_seen_in_dates():
    table = read("unequal_follow_up")
    last = pd.Timestamp("2020-01-01") + pd.to_timedelta(table.index % 20, unit="D")
    first = last - pd.to_timedelta((table.pop("months") * 30.44).round().to_numpy(), unit="D")
    result = settled(table.assign(入组日期=first, 末次随访日期=last), "follow_up", outcome="died")
    assert ratio(result, "new_drug") == pytest.approx(1.0431, abs=0.01)


@pytest.mark.parametrize("name", ["recurrence", "是否复发"])
def test_another_endpoint_is_asked_about_without_its_time(name):
    table = read("second_endpoint").drop(columns="DFS_MONTHS").rename(columns={"DFS_STATUS": name})
    result = settled(table, "second_endpoint", outcome="OS_STATUS", time="OS_MONTHS")
    assert ratio(result, "treated") == pytest.approx(0.4046, abs=1e-4)


def test_two_eyes_are_two_follow_ups():
    rng = np.random.default_rng(0)
    frailty, end = (
        np.repeat(each, 2) for each in (rng.gamma(2, 0.5, 150), rng.uniform(20, 60, 150))
    )
    times = rng.exponential(60 / frailty)
    table = pd.DataFrame({"id": np.arange(300) // 2, "treated": np.arange(300) % 2})
    table["age"] = np.repeat(rng.integers(20, 70, 150), 2)
    table["months"], table["blind"] = np.minimum(times, end).round(1), (times < end) * 1
    cohort = prepare_cohort(table, "blind", time="months", analysis="regress")
    assert (len(cohort.y), cohort.patients.max() + 1) == (300, 150)


@pytest.mark.parametrize(
    "write", [str, pd.Timestamp, lambda day: (day - pd.Timestamp("1899-12-30")).days]
)
def test_dates_of_death_and_of_last_contact(write):
    table = read("split_time")
    start = pd.Timestamp("2012-01-01") + pd.to_timedelta(np.arange(400) * 3, unit="D")
    dated = table[["age", "treated", "vital_status"]].assign(手术日期=start.map(write))
    for name, days in (("死亡日期", "days_to_death"), ("末次随访日期", "days_to_last_follow_up")):
        dated[name] = (start + pd.to_timedelta(table[days], unit="D")).map(
            write, na_action="ignore"
        )
    for time in ("死亡日期", "末次随访日期", "手术日期"):
        result = settled(dated, "time_dates", outcome="vital_status", time=time)
        assert ratio(result, "treated") == pytest.approx(0.3802, abs=1e-4)
    options = {"outcome": "vital_status", "time": "末次随访日期", "horizon": 36}
    months = settled(dated, "time_dates", analysis=prepare_cohort, **options).y[:, 0]
    assert_allclose(
        months, table.days_to_death.fillna(table.days_to_last_follow_up) / 30.44, atol=0.15
    )


def test_the_gdcs_rows_for_other_diagnoses_have_no_time_and_need_none():
    main = read("split_time").assign(case_id=lambda t: "C" + t.index.astype(str), primary="true")
    other = main[main.vital_status == "Alive"].assign(primary="false", age=30)
    table = pd.concat([other.assign(days_to_last_follow_up=np.nan), main, main[::2]])
    options = {"outcome": "vital_status", "time": "days_to_death", "predictors": TREATED}
    result = settled(table, "split_time", **options)
    assert ratio(result, "treated") == pytest.approx(0.3802, abs=1e-4)


def test_a_last_visit_before_the_death_is_not_its_time():
    table = read("split_time")
    table["days_to_last_follow_up"] = table.days_to_last_follow_up.fillna(table.days_to_death // 2)
    result = settled(table, "split_time", outcome="vital_status", time="days_to_last_follow_up")
    assert ratio(result, "treated") == pytest.approx(0.3802, abs=1e-4)


def test_rows_dropped_for_a_blank_are_asked_about_only_if_their_outcome_differs():
    table = read("cnsr").eval("died = 1 - CNSR").drop(columns="CNSR")
    options = {"outcome": "died", "time": "months", "analysis": prepare_cohort}
    third = table.index % 3 == 0
    assert len(settled(table.assign(months=table.months.mask(third)), None, **options).y) == 200
    lost = third & (table.died == 1)
    kept = settled(table.assign(months=table.months.mask(lost)), "blank_time", **options)
    assert len(kept.y) == 300 - lost.sum()
    empty = table.assign(age=table.age.mask(lost), treated=table.treated.mask(lost))
    assert len(settled(empty, "blank_rows", **options).y) == 300 - lost.sum()
    for mark in (1, "死亡"):
        ticked = table.assign(died=table.died.map({1: mark}))
        assert_array_equal(settled(ticked, "blank_outcome", **options).y[:, 1], table.died)


@pytest.mark.parametrize("mark", ["'--", "Blank(s)", "[Not Available]", "（空白）"])
def test_an_exports_mark_for_a_blank_is_no_level(text_file, mark):
    table = read("row_per_treatment").drop_duplicates("case_id").reset_index(drop=True).astype(str)
    table.loc[::7, ["stage", "age"]] = mark
    cohort = prepare_cohort(text_file(table.to_csv(index=False)), "died", time="months")
    blanks = dict(
        zip((v.name for v in cohort.variables), np.isnan(cohort.values).sum(axis=0), strict=True)
    )
    assert (blanks["stage"], blanks["age"]) == (29, 29)


def test_a_model_that_learnt_such_a_mark_as_a_level_keeps_it():
    table = pd.DataFrame({"stage": ["I", "Blank(s)", "'--"]})
    known = Variable("stage", ("I", "--", "Blank(s)"))
    assert read_new_rows(table, [known]).values[:, 0].tolist() == [0, 2, 1]


@pytest.mark.parametrize("name", ["n", "例数", "qa"])
def test_a_life_table_is_asked_about(name):
    table = read("cnsr").eval("died = 1 - CNSR").assign(years=lambda t: t.months // 24 + 1)
    counted = table.groupby(["treated", "years", "died"]).size().rename(name).reset_index()
    result = settled(counted, "counts", outcome="died", time="years")
    right = fitted(table[["treated", "years", "died"]], outcome="died", time="years")
    assert ratio(result, "treated") == pytest.approx(ratio(right, "treated"))


@pytest.mark.parametrize("name", ["County", "行政区划代码", "qa"])
def test_a_county_code_is_no_laboratory_value(name):
    rng = np.random.default_rng(0)
    codes = rng.choice([6000, 53000], 300) + 2 * rng.integers(20, size=300) + 1
    table, kind = read("cnsr").assign(**{name: codes}), "number_codes" if name == "qa" else None
    cohort = settled(table, kind, 1, prepare_cohort, outcome="CNSR", event=0, time="months")
    assert [variable.name for variable in cohort.variables] == ["age", "treated"]


@pytest.mark.parametrize("wild", [(17000, 1.7), (1700, 1.65, 1.7), (170000, 1700, 17)])
def test_wild_values_at_both_ends_take_one_question(wild):
    heights = np.random.default_rng(0).normal(168, 8, 300).round()
    table = read("cnsr").assign(身高=[*wild, *heights[len(wild) :]])
    cohort = settled(table, "wild_value", 0, prepare_cohort, outcome="CNSR", event=0, time="months")
    assert np.flatnonzero(np.isnan(cohort.values[:, -1])).tolist() == [*range(len(wild))]


@pytest.mark.parametrize(
    "codes", [(988, 990, 991, 995, 998, 999), (888, 997, 999), (9998, 9999, 999), (995, 996)]
)
def test_every_code_of_a_registry_is_in_one_question(codes):
    table = read("seer_size")
    coded = table["Tumor size"] > 900
    table.loc[coded, "Tumor size"] = np.resize(codes, coded.sum())
    result = settled(table, "missing_code", outcome="died", time="months")
    assert ratio(result, "Tumor size") ** 10 == pytest.approx(1.315, abs=5e-4)


@pytest.mark.parametrize(
    "stages",
    [
        ("ⅢA", "ⅢB", "ⅢC"),
        ("Stage IB", "Stage II", "Stage IIIA"),
        ("2", "3a", "4"),
        ("Ⅱ期", "Ⅲ期", "Ⅳ期"),
        ("低危", "中危", "高危"),
    ],
)
def test_a_stage_can_be_compared_with(stages):
    table = read("cnsr").eval("died = 1 - CNSR").drop(columns=["CNSR", "months"])
    rank = np.digitize(table.age, [55, 68])
    table["stage"] = np.array(stages)[rank]

    score = read_score(open_answered(table), "stage", np.arange(300))
    assert_array_equal(np.unique(score, return_inverse=True)[1], rank)
