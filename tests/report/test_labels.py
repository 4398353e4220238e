"""The author's words reach all that people read, and nothing that programs read."""

import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import diagnostat
from diagnostat import DataError
from diagnostat.importance.api import importance_of_file
from diagnostat.report import writing
from diagnostat.report.figures.canvas import house_style
from diagnostat.report.figures.export import laid_out
from diagnostat.report.predictions import write_predictions
from diagnostat.tables.cohort import prepare_cohort
from diagnostat.text.brief import as_text

QUICK = {"folds": 2, "repeats": 1, "bootstraps": 0, "n_jobs": 1}
RAW = re.compile(r".{0,30}(?:zz|qq).{0,30}")  # every raw name and level has one of these
PREDICTORS = ["zzage", "zzsex", "zzstage", "zzsmokes", "zzcrp"]
SHEET = """kind,column,level,name,unit,order
,zzill,,Relapse,,
,,qqyes,Yes,,
,,qqno,No,,
event,zzill,,relapse,,
,zztime,,Follow-up,months,
,zzage,,Age,years,
,zzsex,,Sex,,
,,qqf,Female,,
,,qqm,Male,,
,zzstage,,Stage,,
,,qqa,Early,,2
,,qqb,Middle,,3
,,qqc,Late,,1
,zzsmokes,,Smoker,,
,,0,No,,
,,1,Yes,,
,zzcrp,,C-reactive protein,mg/L,
,zzold,,Old score,,
,zzsite,,Hospital,,
,,qqn,North,,
,,qqs,South,,
,zzkind,,Diagnosis,,
,,qqx,Viral,,
,,qqy,Toxic,,
,,qqz,Immune,,
cohort,development,,Derivation group,,
cohort,validation,,Test group,,
"""


@pytest.fixture(scope="module")
def table():
    draw, n = np.random.default_rng(1), 300
    age, crp, stage = draw.normal(60, 9, n), draw.gamma(4, 2, n), draw.integers(3, size=n)
    male, smokes = draw.integers(2, size=(2, n))
    risk = (age - 60) / 9 + (crp - 8) / 5 + stage - 2 + male + smokes
    return pd.DataFrame(
        {
            "zzage": age.round(),
            "zzsex": np.array(["qqf", "qqm"])[male],
            "zzstage": np.array(["qqa", "qqb", "qqc"])[stage],
            "zzsmokes": smokes,
            "zzcrp": np.where(draw.random(n) < 0.05, np.nan, crp.round(1)),
            "zzold": (risk + draw.normal(0, 2, n)).round(1),
            "zzsite": draw.choice(["qqn", "qqs"], n),
            "zzkind": np.array(["qqx", "qqy", "qqz"])[
                np.digitize(risk + draw.logistic(size=n), [-1, 1])
            ],
            "zztime": (draw.exponential(40, n) + 0.1).round(1),
            "zzill": np.where(risk + draw.logistic(size=n) > 0, "qqyes", "qqno"),
        }
    )


@pytest.fixture
def written(monkeypatch, tmp_path):
    """Write a result, and return all that a person reads of it. Figures are laid out only."""

    def write(writer, result, lang="en"):
        said = [as_text(result, lang)]

        def read(report, out, files=None, **_):
            said.append(writing.report_page(report, {}))
            with house_style():
                for figure in report.figures:
                    drawn = laid_out(figure.draw, figure.size).figure
                    said.append(figure.caption)
                    said.extend(
                        each.get_text() for each in drawn.findobj(lambda x: hasattr(x, "get_text"))
                    )
            (out / "figures").mkdir(parents=True, exist_ok=True)
            for name in ("forest.png", "forest.svg"):
                (out / "figures" / name).touch()
            writing._write(out, files or {})

        monkeypatch.setattr(f"{writer.__module__}.write_report", read)
        writer(result, tmp_path, lang)
        return "\n".join(said)

    return write


@pytest.fixture(scope="module")
def study(table):
    return diagnostat.run_study(
        table, "zzill", "qqyes", predictors=PREDICTORS, models=["short", "score", "lasso"],
        holdout=0.3, compare="zzold", subgroup="zzsite", base="zzage",
        valid="zzage=18..110", convert="zzcrp=x*10", labels=SHEET, **QUICK | {"bootstraps": 2},
    )  # fmt: skip


def test_a_study_is_told_in_the_authors_words_and_stored_in_the_tables(study, written, tmp_path):
    text = written(diagnostat.write_study, study)
    assert RAW.findall(text) == []
    for words in ("Age (years)", "Old score", "North", "vs Late", "Derivation group", "Test group"):
        assert words in text
    assert "C-reactive protein: x*10" in text  # the nomogram still says what was converted
    assert '"limits":[18.0,110.0]' in (tmp_path / "calculator.html").read_text(encoding="utf-8")
    stored = (tmp_path / "results.json").read_text(encoding="utf-8")
    assert '"zzstage=qqa"' in stored and '"outcome": "zzill"' in stored
    assert (
        diagnostat.load_plan(tmp_path / "study.toml").answers["labels"] == study.model.labels.text
    )


def test_a_saved_model_keeps_its_labels_and_reads_the_raw_names(study, table, written, tmp_path):
    diagnostat.save_model(study.model, tmp_path / "saved.zip")
    saved, new = diagnostat.load_model(tmp_path / "saved.zip"), table.assign(zzage=table.zzage + 1)
    assert_allclose(saved.predict_proba(new), study.predict_proba(new))
    assert "contribution:zzage" in diagnostat.predict_table(saved, new, explain=True).table
    validated = written(diagnostat.write_validation, diagnostat.validate_model(saved, new), "zh")
    assert RAW.findall(validated) == [] and "Test group" not in validated
    updated = diagnostat.update_model(saved, new, labels="column,name\nzzage,Years lived\n")
    assert RAW.findall(text := written(diagnostat.write_update, updated)) == []
    assert "Years lived (years)" in text and updated.model.labels.column("zzsex") == "Sex"
    with pytest.raises(DataError, match="A model keeps its order"):
        saved.predict(new, labels="column,level,order\nzzstage,qqb,1\n")


@pytest.mark.parametrize(
    ("outcome", "options", "words"),
    [
        ("zzill", {"event": "qqyes", "time": "zztime", "horizon": [12, 60]}, "5-year"),
        ("zzkind", {"family": "multinomial"}, "Toxic"),
        ("zzold", {"family": "gaussian"}, "Old score"),
        (
            "zzkind",
            {"order": ["qqx", "qqy", "qqz"], "split_by": "zzsite", "folds": None, "repeats": None},
            "South",
        ),
        (
            "zzkind",
            {
                "event": "qqx",
                "competing": "qqy",
                "time": "zztime",
                "horizon": 24,
                "select": "univariable",
                "models": None,
            },
            "Toxic",
        ),
        (
            "zzill",
            {"event": "qqyes", "models": ["tree", "forest"], "validate_on": "zzsite=qqs"},
            "SHAP",
        ),
    ],
)
def test_every_kind_of_outcome_is_renamed(table, written, outcome, options, words):
    result = diagnostat.run_study(
        table, outcome, predictors=PREDICTORS, labels=SHEET, **QUICK | {"models": "lasso"} | options
    )
    text = written(diagnostat.write_study, result)
    assert RAW.findall(text) == [] and words in text


def test_the_other_analyses_are_renamed(table, written, tmp_path):
    formula = "spline(zzage) + log(zzcrp) + zzsex * zzstage + zzsmokes"
    fit = diagnostat.regress(table, "zzill", "qqyes", formula=formula, labels=SHEET, imputations=2)
    text = written(diagnostat.write_regression, fit)
    assert RAW.findall(text) == [] and "Yes vs No" in text
    assert "zzstage=qqa" in pd.read_csv(tmp_path / "coefficients.csv")["term"].tolist()
    given = {"predictors": ["zzage", "zzsex", "zzsmokes"], "labels": SHEET}
    for writer, result in {
        diagnostat.write_regression: diagnostat.regress(
            table, "zzkind", family="multinomial", **given
        ),
        diagnostat.write_markers: diagnostat.markers(table, "zzill", "qqyes", **given),
        diagnostat.write_importance: importance_of_file(
            table, outcome="zzill", event="qqyes", **given
        ),
    }.items():
        assert RAW.findall(text := written(writer, result)) == [] and "Smoker" in text


def test_criteria_derived_columns_and_a_selection_are_renamed(table, written):
    result = diagnostat.run_study(
        table, "zzill", "qqyes", derive="zzratio=zzcrp/zzage", select="lasso", optimism=3,
        where=["zzage>=45", "zzstage in (qqa, qqb)"], predictors=["zzratio", "zzstage", "zzold"],
        labels=SHEET + ",zzratio,,Ratio,,\n", holdout=0.3, **QUICK,
    )  # fmt: skip
    assert RAW.findall(text := written(diagnostat.write_study, result)) == []
    assert "C-reactive protein (mg/L) / Age (years)" in text
    assert "Stage is one of Early, Middle" in text


def test_a_waterfall_has_the_authors_words(study, table, tmp_path):
    given = {"explain": True, "labels": "column,name\nzzsex,Gender\n"}
    write_predictions(
        diagnostat.predict_table(study.model, table[:9], **given), tmp_path / "a.csv", ["1"]
    )
    words = re.findall(
        r"<text[^>]*>([^<]*)", (tmp_path / "a_row_1.svg").read_text(encoding="utf-8")
    )
    assert {"Age", "Gender"} <= set(words) and RAW.findall(" ".join(words)) == []
    assert "contribution:zzage" in pd.read_csv(tmp_path / "a.csv")


def test_survey_and_competing_risk_regressions_are_renamed(table, written):
    given = {"predictors": ["zzage", "zzstage"], "labels": SHEET + ",zzweight,,Weight,,\n"}
    frame = table.assign(zzweight=1 + table.index % 3)
    for fit in (
        diagnostat.regress(
            frame, "zzill", "qqyes", weights="zzweight", survey_strata="zzsite", **given
        ),
        diagnostat.regress(frame, "zzill", "qqyes", time="zztime", strata="zzsite", **given),
        diagnostat.regress(frame, "zzkind", "qqx", time="zztime", competing="qqy", **given),
    ):
        assert RAW.findall(written(diagnostat.write_regression, fit)) == []


def test_labels_follow_a_plan_a_renaming_and_another_hospitals_names(table, written, tmp_path):
    given = {"predictors": ["zzage", "zzsex"], "models": "logistic", "rename": "AGE=zzage", **QUICK}
    frame = table.rename(columns={"zzage": "AGE"})
    first = diagnostat.run_study(
        frame, "zzill", "qqyes", labels=SHEET.replace("zzage", "AGE"), **given
    )
    written(diagnostat.write_study, first)
    again = diagnostat.run_study(
        frame.drop(columns="zzold"), plan=tmp_path / "study.toml", n_jobs=1
    )
    assert "`labels` names 'zzold', which this table lacks." in again.notes
    from_sheet = diagnostat.run_study(
        frame, "zzill", "qqyes", labels=tmp_path / "labels.xlsx", **given
    )
    assert as_text(from_sheet) == as_text(first) and "Age" in as_text(again)
    other = table.assign(zzage=table.zzage + 1).rename(
        columns={"zzill": "state", "zzsex": "gender"}
    )
    found = diagnostat.validate_model(first.model, other, outcome="state", rename="gender=zzsex")
    text = written(diagnostat.write_validation, found)
    assert RAW.findall(text) == [] and "Relapse" in text and "Sex" in text


def test_a_column_may_have_the_name_of_a_model_or_swap_names(table, written):
    frame = table.rename(columns={"zzage": "score", "zzcrp": "auc"})
    sheet = "column,name\nscore,auc\nauc,Years lived\n"
    given = {"predictors": ["score", "auc"], "models": "score", "base": "score", **QUICK}
    result = diagnostat.run_study(frame, "zzill", "qqyes", labels=sheet, **given)
    plain = diagnostat.run_study(
        frame.rename(columns={"score": "auc", "auc": "Years lived"}), "zzill", "qqyes",
        **given | {"predictors": ["auc", "Years lived"], "base": "auc"},
    )  # fmt: skip
    assert as_text(result) == as_text(plain)


def test_the_order_sets_the_reference_and_changes_no_risk(table):
    given = {"predictors": PREDICTORS[:4], "univariable": False}
    fit = diagnostat.regress(table, "zzill", "qqyes", labels=SHEET, **given)
    plain = diagnostat.regress(table, "zzill", "qqyes", reference={"zzstage": "qqc"}, **given)
    assert_allclose(fit.table["coef"].sort_index(), plain.table["coef"].sort_index(), atol=1e-8)
    cohort = prepare_cohort(
        table,
        "zzkind",
        family="multinomial",
        predictors="zzage",
        labels="column,level,order\nzzkind,qqz,1\n",
    )
    assert cohort.outcome.classes == ("qqz", "qqx", "qqy")
    assert np.array(cohort.outcome.classes)[cohort.y.astype(int)].tolist() == table.zzkind.tolist()


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ("zzagee,,Age,,", "In `labels`: .*'zzagee'.*zzage"),
        ("zzsex,qqw,Women,,", "the level 'qqw' of 'zzsex', which no row has. Its levels are 'qqf'"),
        ("zzage,,Age,,\nzzcrp,,Age,,", "both 'zzage' and 'zzcrp' would be called 'Age'"),
        ("zzage,,zzcrp,,", "both 'zzage' and 'zzcrp' would be called"),
        ("zzsex,qqf,Any,,\nzzsex,qqm,Any,,", "would be called 'Any'"),
        ("zzage,,Age,,\nZZAGE,,Years,,", "two rows for 'zzage'"),
        ("zzsex,qqf,,,1\nzzsex,qqm,,,1", "the order 1"),
        ("zzsex,qqf,,,first", "Give a number"),
        ("zzsex,,,,1", "only levels have"),
        (",,Age,,", "Row 2 of `labels` names no column"),
        ("zzill,qqyes,,,1", "would change what is predicted"),
    ],
)
def test_a_slip_in_the_sheet_is_named(table, rows, said):
    sheet = f"column,level,name,unit,order\n{rows}\n"
    with pytest.raises(DataError, match=said):
        prepare_cohort(table, "zzill", "qqyes", predictors=PREDICTORS, labels=sheet)


@pytest.mark.parametrize(("encoding", "gap"), [("gbk", ","), ("utf-8-sig", ";"), ("utf-16", "\t")])
def test_a_sheet_is_read_as_excel_saves_it(table, tmp_path, encoding, gap):
    text = "变量,取值,名称,单位,顺序\r\nzzage,,年龄,岁,\r\nzzsex,qqm,男,,１\r\n,,,,\r\n"
    (path := tmp_path / "标签.csv").write_bytes(text.replace(",", gap).encode(encoding))
    labels = (found := diagnostat.inspect_table(table, labels=path)).labels
    assert labels.row("column", "zzage")[3:5] == ("年龄", "岁")
    assert list(found.columns[1].levels) == ["qqm", "qqf"]


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_our_sheet_holds_text_and_no_patient_and_is_read_back(table, tmp_path, lang):
    frame = table.assign(visits=np.resize(["1-2", "=1+1", "03"], len(table)))
    frame.loc[0, "zzstage"] = "Mrs Zhang of ward 9"
    diagnostat.write_labels(
        diagnostat.inspect_table(frame, "zzill", "qqyes"), path := tmp_path / "a.xlsx", lang
    )
    with zipfile.ZipFile(path) as parts:
        assert not any(b"Zhang" in parts.read(name) for name in parts.namelist())
    book = openpyxl.load_workbook(path)
    rows = {row[2].value: row for row in book.active.iter_rows()}
    assert {rows[level][2].data_type for level in ("1-2", "=1+1", "03")} == {"s"}
    rows["=1+1"][3].value, rows["=1+1"][5].value = "Two", 1
    book.active.append([None, "zzstage", "Mrs Zhang of ward 9", "Unknown"])
    book.save(path)
    cohort = prepare_cohort(frame, "zzill", "qqyes", predictors=["visits", "zzstage"], labels=path)
    assert [each.levels[0] for each in cohort.variables if each.name == "visits"] == ["=1+1"]
    assert "Two" in cohort.answers["labels"] and "Zhang" not in cohort.answers["labels"]


def test_a_runs_sheet_never_replaces_the_users_own(table, written, tmp_path):
    (tmp_path / "labels.xlsx").write_bytes(b"mine")
    written(
        diagnostat.write_markers, diagnostat.markers(table, "zzill", "qqyes", predictors="zzage")
    )
    assert (tmp_path / "labels.xlsx").read_bytes() == b"mine"
