"""The app as its user meets it: a real server, real workers and Chromium."""

import http.client
import json
import re
import shlex
import time
import zipfile
from urllib.parse import urlsplit

import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect
from served import (
    PATIENCE,
    alive,
    answer,
    choose_goal,
    fill_in,
    open_table,
    press,
    run,
    serving,
    settle,
)
from studies import ward

from diagnostat.app.views.context import LARGEST_UPLOAD

QUICK = {"models": "Short equation", "folds": 2, "repeats": 1, "bootstraps": 0, "n_jobs": 1}
ENDLESS = {"models": "Random forest", "folds": 10, "repeats": 500, "bootstraps": 0, "n_jobs": 2}
MARKUP = "<img src=x onerror=document.title=1>"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("app") / "my data") as started:
        yield started


@pytest.fixture(scope="module")
def window(browser, server):
    """No test's page may break a script, or ask anything of another server."""
    context, faults = browser.new_context(locale="en-GB"), []
    context.set_default_timeout(PATIENCE / 4)
    context.on("weberror", lambda fault: faults.append(fault.error))
    context.on("request", lambda r: r.url.startswith(server.origin) or faults.append(r.url))
    yield context
    context.close()
    assert faults == []


@pytest.fixture
def page(window, server):
    (tab := window.new_page()).goto(server.address)
    yield tab
    tab.close()


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "病房 ward.csv"
    ward(n_rows=120).drop(columns="grade").to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def study(window, server, table):
    """The tab of a finished study, which was asked a question on the way."""
    (tab := window.new_page()).goto(server.address)
    open_table(tab, table)
    choose_goal(tab, "study")
    run(tab, outcome="ill", predictors=["noise"], sensitivity=0.9, importance=False, **QUICK)
    answer(tab, "'yes' is the event")
    return tab


def report(page):
    return page.frame_locator("iframe").locator("body")


def repeat(page, server, cli, tmp_path, compared):
    """Run the command that the page shows, and demand the same files of it."""
    code, printed, errors = cli(*shlex.split(page.text_content("#command"))[1:])
    assert code == 0, errors
    for name in compared:
        theirs = next(tmp_path.rglob(name))
        assert (server.folder_of(page) / "results" / name).read_bytes() == theirs.read_bytes()
    return printed


def test_a_study_equals_its_command(study, server, cli, tmp_path):
    expect(report(study)).to_contain_text("Verdict")
    assert "--exclude noise" in study.text_content("#command")
    repeat(study, server, cli, tmp_path, ["held_out.csv", "study.toml", "report.html"])


def test_a_studys_files_can_be_downloaded(study):
    wanted = {
        "Report for Word": "word/document.xml",
        "Model, to use again": "model.json",
        "All the figures": "figures/roc.png",
        "All that can be shared": "results.json",
    }
    for link, member in wanted.items():
        with study.expect_download() as download:
            study.locator("#downloads").get_by_text(link).click()
        with zipfile.ZipFile(download.value.path()) as archive:
            assert member in archive.namelist()


def test_a_report_has_none_of_the_apps_powers(study, page, server):
    page.goto(f"{study.url}/files/report.html")
    attempts = ["parent.document.cookie", "localStorage.length", f"fetch('{server.origin}/')"]
    for frame in (study.frame("report"), page.main_frame):
        for attempt in attempts:
            tried = f"async () => {{ try {{ await {attempt} }} catch {{ return 'refused' }} }}"
            assert frame.evaluate(tried) == "refused"


@pytest.mark.parametrize(
    ("goal", "form", "compared"),
    [
        ("regress", {"per": "age=10", "complete_cases": True, "univariable": False}, "report.html"),
        ("markers", {"cutoffs": "age>=60", "repeats": 1, "lang": "中文"}, "report.html"),
        ("importance", {"keep": ["age"], "seed": 3, "bootstrap": 20}, "report.html"),
        ("resample", {"method": "SMOTE", "smote_neighbours": 3}, "resampled.csv"),
    ],
)
def test_another_analysis_of_the_table_equals_its_command(
    study, page, server, cli, tmp_path, goal, form, compared
):
    page.goto(study.url)
    choose_goal(page, goal)
    run(page, **form)
    assert page.url != study.url
    expect(report(page)).to_contain_text("sodium" if goal != "resample" else "SMOTE")
    repeat(page, server, cli, tmp_path, [compared])


@pytest.mark.parametrize(
    ("goal", "form", "compared"),
    [
        ("predict", {"explain": True}, "predictions.csv"),
        ("predict", {"waterfall": "2"}, "predictions.csv"),
        ("validate", {"threshold": 0.3}, "validation.json"),
        ("update", {"method": "Correct the average risk"}, "report.html"),
    ],
)
def test_a_saved_model_on_a_table_equals_its_command(
    study, page, server, cli, tmp_path, goal, form, compared
):
    ward(seed=1, n_rows=100).to_csv(tmp_path / "new.csv", index=False)
    page.goto(study.url)
    press(page, "#use-model")
    open_table(page, tmp_path / "new.csv")
    choose_goal(page, goal)
    run(page, **form)
    expect(report(page)).to_contain_text("100")
    repeat(page, server, cli, tmp_path, [compared])


def test_an_uploaded_model_predicts_for_one_patient(study, page, server, table):
    press(page, "text=Use a saved model")
    page.click("#one-patient")
    expect(page.get_by_role("alert")).to_contain_text("Choose a saved model")
    page.set_input_files("#model-file", server.folder_of(study) / "results" / "model.zip")
    press(page, "#one-patient")
    settle(page)
    before = report(page).inner_text()
    report(page).get_by_label("age").first.fill("70")
    expect(report(page)).to_contain_text(re.compile(r"\d%"))
    assert report(page).inner_text() != before


def test_a_sample_size_by_keyboard_alone(page, server, cli, tmp_path):
    def tab_to(selector):
        for _ in range(12):
            page.keyboard.press("Tab")
            if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"Tab does not reach {selector}")

    tab_to("#table")
    tab_to("[href='/sample-size']")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    for selector, typed in {"#terms": "12", "#prevalence": "0.2", "#auc": "0.8"}.items():
        tab_to(selector)
        page.keyboard.type(typed)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    settle(page)
    printed = repeat(page, server, cli, tmp_path, [])
    numbers = re.compile(r"\d[\d,.]*\d")
    assert sorted(numbers.findall(report(page).inner_text())) == sorted(numbers.findall(printed))


def test_questions_about_a_file_and_its_cells_in_two_tabs(page, window, server, tmp_path):
    coded = ward(n_rows=120)[["age", "sodium", "ill"]]
    coded.loc[[5, 9, 30], "age"] = 999
    with pd.ExcelWriter(tmp_path / "two.xlsx") as book:
        coded.to_excel(book, sheet_name="first", index=False)
        coded.head(60).to_excel(book, sheet_name="second", index=False)
    open_table(page, tmp_path / "two.xlsx")
    answer(page, "'first'")
    expect(page.locator("#shape")).to_have_text("120 rows, 3 columns")
    choose_goal(page, "study")
    run(page, outcome="ill", event="yes", validate_on="/elsewhere/a=b.csv")
    expect(page.locator(".problem:visible")).to_contain_text("Give a column and a value")
    run(page, validate_on="", keep=["ill"])
    (other := window.new_page()).goto(page.url)
    page.get_by_role("radio").first.check()
    answer(page)
    other.get_by_role("radio").last.check()
    answer(other)  # too late: it must not be added to the first tab's answer
    for tab in (page, other):
        expect(tab.locator(".problem:visible")).to_contain_text("not a predictor")
        expect(tab.locator("#answers label")).to_have_count(1)
        expect(tab.locator("#answers")).to_contain_text("999")

    page.goto(page.url.replace("/options", "/table"))
    fill_in(page, sheet="second")
    press(page, "#read-again")
    settle(page)
    expect(page.locator("#shape")).to_have_text("60 rows, 3 columns")
    press(other, "#run")
    expect(other.locator("#error")).to_contain_text("another tab")
    other.close()


def test_the_users_text_stays_text_in_either_language(page, tmp_path):
    path = tmp_path / f"{MARKUP}.csv"
    pd.DataFrame({MARKUP: [f"'\"{MARKUP}", "b"] * 10, "x": range(20)}).to_csv(path, index=False)
    open_table(page, path)
    press(page, "#language")
    expect(page.locator("#shape")).to_contain_text("20 行")
    expect(page.locator("h1")).to_have_text(path.name)
    expect(page.locator("#columns th[scope=row]").first).to_have_text(MARKUP)
    expect(page.locator("#columns .plot")).to_have_count(1)
    assert page.locator("main img").count() == 0
    press(page, "#language")
    choose_goal(page, "markers")
    fill_in(page, outcome=MARKUP, event=f"'\"{MARKUP}")
    assert page.locator("main img").count() == 0


def test_a_column_that_was_unticked_stays_so_after_another_role(study, page):
    page.goto(study.url)
    press(page, "#change")
    noise, age = (page.locator("#predictors").get_by_label(name) for name in ("noise", "age"))
    for time_column in ("noise", "age", "None chosen"):
        fill_in(page, time=time_column)
    assert (noise.is_checked(), age.is_checked()) == (False, True)
    assert (page.input_value("#event"), page.input_value("#sensitivity")) == ("yes", "0.9")


def test_an_unreadable_or_oversized_file_gets_a_message(page, server, tmp_path):
    with (tmp_path / "huge.csv").open("wb") as huge:
        huge.truncate(LARGEST_UPLOAD + 1)
    page.set_input_files("#table", tmp_path / "huge.csv")
    expect(page.get_by_role("alert")).to_contain_text("larger than 500 MB")
    (tmp_path / "broken.xlsx").write_bytes(b"PK\x03\x04 and no more")
    open_table(page, tmp_path / "broken.xlsx")
    expect(page.locator(".problem:visible")).to_contain_text("'broken.xlsx'")

    connection = http.client.HTTPConnection(urlsplit(server.address).netloc, timeout=30)
    connection.request("POST", "/table", headers={"Content-Length": str(2 * LARGEST_UPLOAD)})
    assert connection.getresponse().status == 413  # without waiting for the body
    connection.close()


def test_the_server_listens_on_loopback_alone(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}


def working_processes(page, server):
    """The worker of the run in this page, then its own children, once it has some."""
    expect(page.locator("#stage")).to_contain_text("Fitting", timeout=PATIENCE)
    deadline = time.monotonic() + PATIENCE / 1000
    while time.monotonic() < deadline:
        for worker in psutil.Process(server.process.pid).children():
            children = worker.children()
            if any("popen_loky" in " ".join(each.cmdline()) for each in alive(children)):
                return [worker, *children]
        time.sleep(0.1)
    pytest.fail("The worker started no processes")


def all_end(processes):
    deadline = time.monotonic() + 20
    while alive(processes) and time.monotonic() < deadline:
        time.sleep(0.05)
    return not alive(processes)


def test_reloading_cancelling_and_a_killed_worker(page, window, server):
    press(page, "#example")
    settle(page)
    choose_goal(page, "study")
    fill_in(page, **ENDLESS)
    press(page, "#run")
    processes = working_processes(page, server)
    page.reload()
    (other := window.new_page()).goto(server.origin)
    expect(other.locator("#runs tbody tr").first).to_contain_text("Running")
    other.goto(page.url)
    press(other, "#cancel")
    for tab in (other, page):
        expect(tab.locator("#stopped")).to_contain_text("You cancelled", timeout=PATIENCE)
    assert all_end(processes)
    other.close()

    press(page, "#again")
    processes = working_processes(page, server)
    processes[0].kill()
    expect(page.locator("h1")).to_have_text("Stopped unexpectedly", timeout=PATIENCE)
    assert all_end(processes)
    assert not (server.folder_of(page) / "temporary").exists()


def test_a_second_server_shares_the_runs_and_its_own_end_with_it(study, page, server):
    with serving(server.folder) as second:
        tab = page.context.browser.new_page(locale="en-GB")
        tab.goto(second.address)
        tab.goto(study.url.replace(server.origin, second.origin))
        expect(report(tab)).to_contain_text("Verdict")
        press(tab, "#change")
        fill_in(tab, **ENDLESS)
        press(tab, "#run")
        working_processes(tab, second)
        processes = second.descendants()
        second.process.kill()
        expect(tab.get_by_role("alert")).to_contain_text("no longer running")
        assert all_end(processes)
    page.goto(tab.url.replace(second.origin, server.origin))
    expect(page.locator("h1")).to_have_text("Interrupted")
    folder = server.folder_of(page)
    page.goto(f"{page.url}/delete")
    press(page, "#delete")
    assert not folder.exists() and server.folder_of(study).exists()
    tab.close()


def test_the_final_model_is_chosen_among_those_for_the_outcome(page, server, table):
    def offered():
        return set(page.locator("#models option:enabled").all_text_contents())

    open_table(page, table)
    choose_goal(page, "study")
    expect(page.locator("#models option:checked")).to_contain_text("Default")
    fill_in(page, outcome="sodium")
    assert "Linear regression" in offered() and "Logistic regression" not in offered()
    fill_in(page, outcome="ill", time="age")
    assert "Cox regression" in offered() and "CatBoost with SMOTE-ENN" not in offered()
    fill_in(page, time="None chosen", event="yes")
    papers = {"Group MCP + Group bridge", "Hybrid (logistic first)", "CatBoost with SMOTE-ENN"}
    assert papers <= offered() and "Cox regression" not in offered()

    fill_in(page, models="Compare several, and keep the best…")
    page.click("#run")
    expect(page.get_by_role("alert")).to_contain_text("Tick the models")
    run(page, several=["Lasso", "SCAD"], holdout="Split at random, 8:2", seed=-1)
    expect(page.locator("#several :checked")).to_have_count(2)
    run(page, models="Hybrid (logistic first)")  # the ticks, now hidden, no longer count
    options = json.loads((server.folder_of(page) / "run.json").read_text())["options"]
    assert (options["models"], options["holdout"]) == (["hybrid_logistic"], 0.2)


def test_picked_entries_outlast_a_switch_of_language(page, server, tmp_path):
    def pick(keyword, column, *rest):
        picker = page.locator(f"#{keyword}-picker")
        picker.locator("select").first.select_option(column)
        for control, value in zip(picker.locator("span > :not(b)").all(), rest, strict=True):
            is_list = control.evaluate("(control) => control.tagName") == "SELECT"
            control.select_option(value) if is_list else control.fill(value)

    table = ward(n_rows=120)[["age", "noise", "ill"]].assign(site=["甲", "＜乙"] * 60)
    table.to_csv(tmp_path / "sites.csv", index=False)
    open_table(page, tmp_path / "sites.csv")
    choose_goal(page, "study")
    fill_in(page, outcome="ill", event="yes", predictors=["noise"], cohort=tmp_path / "sites.csv")
    fill_in(page, models="Compare several, and keep the best…", several=["Lasso"], run_name="mine")
    pick("validate_on", "site", "=", "甲")
    pick("validate_on", "age", ">=", "70")
    entries = "() => [...new FormData(document.forms.options)].map(([k, v]) => [k, v.name ?? v])"
    before = page.evaluate(entries)
    assert ["validate_on", "site=甲\nage>=70"] in before and ["cohort", "sites.csv"] in before
    for heading, lang in (("建立预测模型", "zh"), ("Build a prediction model", "en")):
        page.click("#language")
        expect(page.locator("h1")).to_have_text(heading)
        assert page.evaluate(entries) == [[k, lang if k == "lang" else v] for k, v in before]

    page.goto(page.url.replace("study", "regress"))
    fill_in(page, formula="age + site")
    expect(page.locator("#predictors")).to_be_hidden()
    for level in ("甲", "＜乙"):
        pick("reference", "site", level)
    expect(page.locator("#reference")).to_have_value("site=＜乙")

    press(page, ".steps >> text=Your table")
    fill_in(page)
    pick("valid", "age", "1", "")
    expect(page.locator("#valid")).to_have_value("age=1..")
    press(page, "#read-again")
    settle(page)
    choose_goal(page, "regress")
    expect(page.locator("#reference")).to_have_value("site=＜乙\n")
    expect(page.locator("#formula")).to_have_value("age + site")
