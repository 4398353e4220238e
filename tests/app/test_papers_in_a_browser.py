"""A doctor picks criteria, new columns, a paper and its words, with no formula typed."""

from playwright.sync_api import expect
from served import PATIENCE, fill_in, open_table, press, run, serving, settle
from surgery import surgical_workbook

from diagnostat import load_plan


def derive(page, recipe, name, *columns):
    page.get_by_label("Choose what to work out").select_option(label=recipe)
    page.get_by_label("New name").fill(name)
    for place, column in enumerate(columns):
        page.locator(".recipes span select").nth(place).select_option(label=column)
    page.click(".recipes button")


def test_a_prognosis_paper_is_made_from_lists(browser, tmp_path):
    (path := tmp_path / "手术.xlsx").write_bytes(surgical_workbook())
    with serving(tmp_path / "app") as server, browser.new_context(locale="en-GB") as window:
        window.set_default_timeout(PATIENCE / 4)
        faults, page = [], window.new_page()
        window.on("weberror", lambda fault: faults.append(fault.error))
        page.goto(server.address)
        open_table(page, path)
        page.locator("#where-picker select").first.select_option("年龄")
        page.fill("#where-picker input", "40")
        derive(page, "The ratio of two columns", "N/L", "中性粒细胞", "淋巴细胞")
        derive(page, "Whether a column is recorded, such as a date of death", "死亡", "死亡日期")
        dates = ("手术日期", "死亡日期", "末次随访")
        derive(page, "Months to the event's date, or else the last visit", "随访月数", *dates)
        press(page, "#continue")  # which applies them, since they would otherwise be lost
        settle(page)
        expect(page.locator("#columns")).to_contain_text("随访月数")
        press(page, "#continue")
        press(page, "#risk_factor")
        for column in ("年龄", "分期", None, "ALB"):
            if column:
                page.select_option("#adjust-picker select", column)
            else:
                page.click("#adjust-picker button")
        expect(page.locator("#adjust")).to_have_value("年龄, 分期\nALB")
        press(page, ".steps a[data-to=goal]")
        press(page, "#prognosis")
        fill_in(page, outcome="死亡", event="是", time="随访月数")
        expect(page.locator("#horizon")).to_have_value("12, 36, 60")
        page.get_by_label("ALB: Name to print").fill("Albumin")
        page.get_by_label("分期 = Ⅲ: Order of levels").fill("1")
        page.keyboard.press("Enter")
        press(page, ".steps a[data-to=goal]")
        press(page, "#prognosis")
        expect(page.get_by_label("ALB: Name to print")).to_have_value("Albumin")
        run(
            page,
            predictors=["并发症"],
            folds=2,
            repeats=1,
            bootstraps=0,
            n_jobs=1,
            importance=False,
        )
        plan = load_plan(server.folder_of(page) / "results" / "study.toml")
        assert (plan.select, plan.holdout, plan.horizon) == ("univariable", 0.3, [12, 36, 60])
        assert (
            plan.answers["where"] == ["年龄>=40"] and "level,分期,Ⅲ,,,1" in plan.answers["labels"]
        )

        page.click(".tabs a[href$='calculator.html']")
        field = page.frame_locator("iframe").locator("body > #calculator").get_by_label("Albumin")
        field.fill("31")
        page.click("#language")
        expect(page.locator("aside h1")).to_have_text("预后论文")
        expect(field).to_have_value("31")
        press(page, "#relabel")
        expect(page.locator("#labels")).to_be_visible()
        assert faults == []
