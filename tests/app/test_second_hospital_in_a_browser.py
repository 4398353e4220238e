"""A second hospital takes its own export through the app, without editing it."""

import json

import numpy as np
import pandas as pd
import pytest
from hospitals import patients, second_export
from playwright.sync_api import expect
from served import PATIENCE, choose_goal, open_table, press, run, serving, settle
from studies import study

from diagnostat import save_model, update_model, validate_model


def match(page, **choices):
    for row, words in choices.items():
        menu = page.get_by_label(row, exact=True)
        menu.select_option(menu.locator("option", has_text=words).first.get_attribute("value"))
    press(page, "#answer")
    settle(page)


def test_from_validating_to_updating_to_predicting(browser, tmp_path):
    saved = study(patients(0), models="logistic", folds=2, repeats=1).model
    save_model(saved, tmp_path / "model.zip")
    new = patients(1)
    new.loc[::3, "ill"] = "yes"  # so that the model needs updating
    second_export(new).to_csv(table := tmp_path / "二院.csv", index=False, encoding="gbk")
    with serving(tmp_path / "app") as server, browser.new_context(locale="en-GB") as window:
        window.set_default_timeout(PATIENCE / 2)
        (page := window.new_page()).goto(server.address)
        page.goto(f"{server.origin}/model")
        page.set_input_files("#model-file", tmp_path / "model.zip")
        press(page, "#one-patient")
        settle(page)
        open_table(page, table)
        choose_goal(page, "validate")
        run(page)
        chosen = page.locator("#matches option:checked")
        expect(chosen).to_contain_text(["年龄", "Na", "吸烟", "Choose"])
        match(page, ill="结局")
        expect(chosen).to_contain_text(["Choose", "Choose", "no", "yes"])
        match(page, **{"吸烟 = 1": "yes", "吸烟 = 2": "no"})
        written = json.loads((server.folder_of(page) / "results/validation.json").read_bytes())
        auc = validate_model(saved, new).performance["auc"].estimate
        assert written["performance"]["auc"]["estimate"] == pytest.approx(auc)

        choose_goal(page, "update")
        run(page)
        expect(page.locator("#model-facts")).to_contain_text("Updated: ")
        choose_goal(page, "predict")
        run(page)
        found = pd.read_csv(server.folder_of(page) / "results/predictions.csv")
        risks = update_model(saved, new).model.predict_proba(new)[:, 1]
        np.testing.assert_allclose(found["risk"], risks, atol=1e-6)
        assert list(found)[:5] == list(second_export(new))
        shown = page.frame_locator("iframe").locator("table").last
        expect(shown.locator("thead th")).to_contain_text(["Row", "住院号", "Risk of ill"])
        expect(shown).to_contain_text(f"{risks[0]:.1%}")
