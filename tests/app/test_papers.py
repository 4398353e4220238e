"""Each kind of paper, from a raw workbook to Word."""

import io
import json

import docx
import openpyxl
import pytest
from surgery import CRITERIA, DERIVED, surgical_workbook
from visitor import Form, Visitor, upload

from diagnostat import load_model, load_plan
from diagnostat.app.goals import GOALS
from diagnostat.app.paper_kinds import PAPER_KINDS

FAST = {"folds": 2, "repeats": 1, "bootstraps": 0, "n_jobs": 1, "importance": []}
PREDICTORS = ["年龄", "分期", "ALB", "NLR"]


@pytest.fixture
def user(tmp_path):
    return Visitor(tmp_path / "app")


@pytest.fixture
def table(user):
    run = user.open(surgical_workbook(), "手术.xlsx")
    return user.post(f"/runs/{run.id}/table", where=CRITERIA, derive="\n".join(DERIVED))


def address(paper):
    goal = PAPER_KINDS[paper].goal if paper in PAPER_KINDS else "study"
    return f"/options?goal={goal}&paper={paper}"


def form_of(user, run, paper):
    return Form(user.page(run, address(paper))).values


def send(user, run, paper, labels=(), **changes):
    """`labels` has the cells to type, by the line's column and level."""
    names, form = [each["name"] for each in run.preview()["columns"]], form_of(user, run, paper)
    changes |= {
        key: names.index(changes[key]) for key in ("outcome", "time", "exposure") if key in changes
    }
    keys = [tuple(json.loads(key)[1:]) for key in form["label_key"]]
    for key, cells in dict(labels).items():
        for part, text in cells.items():
            form[f"label_{part}"][keys.index(key)] = text
    form |= {"predictors": list(map(names.index, PREDICTORS)), **FAST, **changes}
    return user.post(f"/runs/{run.id}{address(paper)}", **form)


def word_text(user, run):
    assert run.state == "done", (run.error, run.questions)
    paper = docx.Document(io.BytesIO(user.download(user.links(run, "downloads")[0])[1]))
    cells = (cell.text for each in paper.tables for row in each.rows for cell in row.cells)
    return "\n".join([*(each.text for each in paper.paragraphs), *cells])


@pytest.mark.parametrize("name", PAPER_KINDS)
def test_a_papers_settings_are_in_view_and_leave_with_it(user, table, name):
    paper = PAPER_KINDS[name]
    assert {*paper.settings, *paper.shown} <= {each.keyword for each in GOALS[paper.goal].fields}
    unfolded = Form(user.page(table, address(name)).partition("<details")[0])
    for keyword, value in paper.settings.items():
        wanted = value if isinstance(value, list) else ["on" if value is True else value]
        assert set(filter(None, unfolded.values[keyword])) == set(map(str, wanted))
    draft = send(user, table, name, outcome="并发症", draft="goal")
    assert draft.state == "draft" and paper.settings.keys() <= draft.options.keys()
    own = form_of(user, draft, "own")
    assert not any(any(own.get(keyword, ())) for keyword in paper.settings) and own["outcome"]


def test_the_nomogram_paper(user, table):
    labels = {("ALB", ""): {"name": "白蛋白", "unit": "g/L"}, ("", ""): {"name": "术后并发症"}}
    labels |= {("validation", ""): {"name": "内部验证集"}}
    given = {"outcome": "并发症", "event": "有", "optimism": 5, "lang": "zh"}
    run = send(user, table, "nomogram", labels, **given)
    text, plan = word_text(user, run), load_plan(run.results / "study.toml")
    assert (plan.holdout, plan.select, plan.optimism) == (0.3, "lasso", 5)
    for words in (
        "LASSO",
        "列线图",
        "白蛋白 (g/L)",
        "术后并发症",
        "内部验证集",
        "年龄 ≥ 40",
        "NLR",
    ):
        assert words in text
    assert "LASSO" in text.upper() and "ALB" not in text
    assert any("labels.xlsx" in link for link in user.links(run, "downloads"))
    assert any("cohorts.csv" in link for link in user.links(run, "patient-downloads"))
    saved = load_model(run.results / "model.zip")
    assert [each.levels for each in saved.variables if each.levels] == [("Ⅰ", "Ⅱ", "Ⅲ")]
    assert user.submit(run, "predict").state == "done"


def test_the_machine_learning_paper(user, table):
    models = [each for each in form_of(user, table, "learning")["models"] if each != "neural"]
    run = send(user, table, "learning", outcome="并发症", event="有", models=models)
    text = word_text(user, run)
    for words in ("SHAP", "Random forest", "Support vector machine", "Validation set"):
        assert words in text
    private = "".join(user.links(run, "patient-downloads"))
    shared = user.download(user.links(run, "downloads")[-1])[1]
    assert "held_out.csv" in private and b"held_out.csv" not in shared


def test_the_prognosis_paper(user, table):
    refused = send(user, table, "prognosis", outcome="死亡", event="是")
    assert "“Follow-up time” is empty" in refused.error["en"]
    assert 'data-horizons="12, 36, 60">随访月数<' in user.page(refused, "/options")
    given = {"outcome": "死亡", "event": "是", "time": "随访月数", "horizon": "12, 36, 60"}
    text = word_text(user, send(user, refused, "prognosis", {("", ""): {"name": "death"}}, **given))
    for words in ("Cox", "nomogram", "5-year", "risk of death", "Validation set"):
        assert words in text


def test_the_risk_factor_paper(user, table):
    given = {"outcome": "并发症", "event": "有", "exposure": "ALB", "subgroup": "分期"}
    labels = {
        ("ALB", ""): {"name": "Albumin"},
        ("分期", ""): {"name": "Stage"},
        ("NLR", ""): {"name": "Ratio"},
    }
    run = send(user, table, "risk_factor", labels, adjust="年龄\nNLR，分期", **given)
    text = word_text(user, run)
    assert "Model 3" in text and not any(raw in text for raw in ("ALB", "分期", "NLR"))
    assert Form(user.page(run, "/options")).values["adjust"][0].split() == ["年龄,", "NLR，分期"]
    assert not user.links(run, "patient-downloads")


def test_the_diagnostic_accuracy_paper(user, table):
    given = {"outcome": "并发症", "event": "有", "folds": 5, "lang": "zh"}
    run = send(user, table, "accuracy", {("ALB", ""): {"name": "白蛋白"}}, **given)
    text = word_text(user, run)
    assert all(each in text for each in ("联合指标", "串联试验", "STARD", "× 白蛋白"))
    assert "ALB" not in text and not user.links(run, "patient-downloads")


def test_a_sheet_fills_in_the_screen_and_a_slip_can_be_corrected_there(user, table):
    book = openpyxl.Workbook()
    for row in (["列名", "名称"], ["ALB", "Albumin"], ["ALP", "Phosphatase"]):
        book.active.append(row)
    book.save(file := io.BytesIO())
    sheet, given = upload(file.getvalue(), "标签.xlsx"), {"outcome": "并发症", "event": "有"}
    run = send(user, table, "own", {("ALB", ""): {"unit": "g/L"}}, label_sheet=sheet, **given)
    assert run.state == "refused" and "'ALP'" in run.error["en"]
    run = send(user, run, "own", {("ALP", ""): {"name": ""}}, draft="table", **given)
    assert run.input("labels").read_text("utf-8-sig").splitlines()[1:] == [
        "column,ALB,,Albumin,g/L,"
    ]
    assert run.keywords()["labels"] == run.input("labels")
    unread = send(user, run, "own", label_sheet=upload(b"a,b\n1,2\n", "x.csv"), **given)
    assert "is not a sheet of labels" in unread.error["en"] and "Albumin" in user.page(unread)
