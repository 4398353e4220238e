"""Computers unlike ours: Chinese folders, fonts that cannot be opened, and no CatBoost."""

import hashlib
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pylopdf_fonts_zh_cn
import pyreadstat
import pytest
from studies import ward

from diagnostat import DataError, load_model, save_model

DATA = Path(__file__).parents[1] / "data"
OUTCOME = ("--outcome", "ill", "--event", "yes")
QUICK = (*OUTCOME, "--folds", "2", "--repeats", "1", "--bootstraps", "0", "--no-importance")


def python(*arguments, **settings):
    environment = os.environ | {name: str(value) for name, value in settings.items()}
    done = subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stderr
    return done


def test_every_folder_may_hold_chinese_and_spaces(tmp_path, monkeypatch, cli):
    (home := tmp_path / "张 医生").mkdir()
    (temporary := home / "临时 文件").mkdir()
    monkeypatch.chdir(home)
    pyreadstat.write_sav(ward(), str(tmp_path / "table.sav"))
    table = (tmp_path / "table.sav").rename(home / "病例 表.sav")
    python(
        *("-m", "diagnostat", "study", table, *QUICK, "--models", "catboost", "--jobs", "2"),
        *("--out", home / "结果 1"),
        **dict.fromkeys(["TMPDIR", "TEMP", "TMP", "JOBLIB_TEMP_FOLDER"], temporary),
    )
    code, _, error = cli("predict", home / "结果 1" / "model.zip", table, "--out", "风险 1.csv")
    assert code == 0, error
    assert len(pd.read_csv("风险 1.csv")) == len(ward())
    assert list(temporary.iterdir()) == []


def test_a_system_font_that_cannot_be_opened_is_passed_over(tmp_path):
    (font := tmp_path / "PingFangUI.ttc").write_bytes(b"ttcf" + bytes(64))
    drawing = f"""
import io
from matplotlib import figure, font_manager
font_manager.findSystemFonts = lambda *_, **__: [{str(font)!a}]
from diagnostat.report.figures.canvas import house_style
with house_style():
    (drawn := figure.Figure()).suptitle({"白蛋白"!a})
    drawn.savefig(io.BytesIO())
"""
    assert "Glyph" not in python("-c", drawing).stderr


def test_the_chinese_font_is_the_one_that_we_checked():
    content = Path(pylopdf_fonts_zh_cn.sans_path()).read_bytes()
    assert hashlib.sha256(content).hexdigest().startswith("faa6c9df652116dde789d351359f3d7e")


@pytest.fixture
def no_catboost(monkeypatch):
    monkeypatch.setitem(sys.modules, "catboost", None)


def test_without_catboost_the_default_study_runs_the_rest_and_says_so(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['catboost'] = None")
    ward().to_csv(table := tmp_path / "ward.csv", index=False)
    python(
        *("-m", "diagnostat", "study", table, *QUICK, "--jobs", "2", "--out", tmp_path / "out"),
        PYTHONPATH=os.pathsep.join([str(tmp_path), *sys.path]),  # so that workers lack it too
    )
    models = json.loads((tmp_path / "out" / "results.json").read_bytes())["models"]
    assert {"short", "forest", "ensemble"} <= models.keys() and "catboost" not in models
    report = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "CatBoost was not run, because it was not installed." in report
    assert report.count("CatBoost") == 1


@pytest.mark.parametrize("models", ["catboost", "smoteenn_catboost", "lasso+catboost"])
def test_without_catboost_asking_for_it_is_refused(cli, no_catboost, models):
    ward().to_csv("ward.csv", index=False)
    code, _, error = cli("study", "ward.csv", *OUTCOME, "--models", models)
    assert code and "CatBoost, which is not installed" in " ".join(error.split())


def test_without_catboost_a_colleagues_other_models_still_serve(tmp_path, no_catboost):
    model, known = load_model(DATA / "model_v1.zip"), pd.read_csv(DATA / "model_v1_risks.csv")
    np.testing.assert_allclose(model.predict_proba(known, "lasso")[:, 1], known["lasso"])
    for name in ("catboost", "forest+catboost+lasso"):
        with pytest.raises(DataError, match="CatBoost, which is not installed"):
            model.predict_proba(known, name)

    def boosters(path):
        with zipfile.ZipFile(path) as archive:
            return {archive.read(name) for name in archive.namelist() if name.endswith(".cbm")}

    save_model(model, tmp_path / "again.zip")
    assert boosters(tmp_path / "again.zip") == boosters(DATA / "model_v1.zip") != set()
