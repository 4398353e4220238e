"""A study of competing risks, from its question to a new patient's risk."""

from pathlib import Path

import pandas as pd
from visitor import Form, Visitor

from diagnostat import load_model

FILES = Path(__file__).parents[1] / "data" / "registries"
FAST = {"folds": 2, "repeats": 1, "bootstraps": 0, "n_jobs": 1, "importance": []}


def test_a_third_status_becomes_the_competing_event(tmp_path):
    table, user = pd.read_csv(FILES / "competing.csv"), Visitor(tmp_path)
    table["status"] = table.status.map({0: "存活", 1: "癌症死亡", 2: "其他死亡"})
    given = {"outcome": "status", "event": "癌症死亡", "time": "months", "horizon": "60, 36"}
    run = user.submit(user.open(table, "登记.csv"), "study", models=["fine_gray"], **given, **FAST)
    run = user.answer(run, "compet")
    assert run.state == "done", (run.error, run.questions)
    assert list(load_model(run.results / "model.zip").outcome.competing) == ["其他死亡"]
    assert Form(user.page(run, "/options")).values["competing"][0].split() == ["其他死亡"]
    assert user.submit(run, "predict").state == "done"
