import ast
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import f1_score

import diagnostat
from diagnostat import DataError, reproduce
from diagnostat.papers import arrhythmia, imbalance
from diagnostat.papers.midges import MIDGES


def test_midges(claim, examples):
    assert MIDGES.reset_index(drop=True).equals(pd.read_csv(examples / "midges.csv"))
    result = reproduce("midges")
    for words in ("15 logistic", "below that cut-off", "flags one"):
        assert claim(result, words).verdict == "reproduced"
    assert claim(result, "median margin").verdict == "not reproduced"
    assert claim(result, "median distances").ours == "Apf 1.1717, Af 1.2634"
    errors = result.tables["errors"].set_index("model")["error"]
    assert errors["logistic alone"] == pytest.approx(100 * (0 + 1 / 9) / 2)
    assert errors["discriminant alone"] == 0


def test_importance(claim):
    result = reproduce("importance", n_jobs=1)
    shares, definitions = (result.tables[name] for name in ("shares", "definitions"))
    for method in ("lmg", "shapley", "dominance", "hierarchical"):
        assert_allclose(definitions[method], shares["lmg"], atol=1e-12)
    failed = [each.statement for each in result.claims if not each.holds]
    assert failed == [claim(result, words).statement for words in ("PMVD is", "30", "than rows")]


def test_explanation(claim):
    result = reproduce("explanation")
    assert claim(result, "The intercept").ours == "151.346"
    coefficients, ratios = result.tables["coefficients"], result.tables["odds_ratios"]
    assert_allclose(coefficients["ours"], coefficients["article"])
    assert_allclose(ratios["ours"], ratios["unpenalised"], rtol=1e-6)
    assert claim(result, "multiplies the odds").verdict == "reproduced"
    assert claim(result, "LogisticRegression()").verdict == "not reproduced"


def test_imbalance_says_it_is_simulated_and_tests_on_real_rows(claim, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = reproduce("imbalance", quick=True, n_jobs=1)
    assert "SIMULATED" in str(result)
    assert claim(result, "precision, recall and F1").verdict == "not checkable"
    rows = result.tables["results"].set_index(["arm", "model"])
    assert (rows[["tn", "fp", "fn", "tp"]].sum(axis=1) == 1500).all()
    assert (rows["tp"] + rows["fn"]).nunique() == 1
    assert_allclose(rows["recall_1"], 100 * rows["tp"] / (rows["tp"] + rows["fn"]))
    assert (rows.loc["threshold", "auc"] == rows.loc["plain", "auc"]).all()
    assert (rows.loc["smoteenn", "mean_risk"] > rows.loc["plain", "mean_risk"]).all()
    assert not list(tmp_path.iterdir())


def test_the_simulated_table_has_the_papers_shape():
    X, X_test, y, _ = imbalance.simulated_split(77_326, 0)
    assert X.shape == (77_326, 14)
    assert len(X) / (len(X) + len(X_test)) == pytest.approx(0.7, abs=1e-4)
    assert y.mean() == pytest.approx(0.2, abs=0.01)


def test_paired_changes():
    rng = np.random.default_rng(0)
    y, before, after = rng.random((3, 4000)) < [[0.2], [0.3], [0.5]]
    change, _ = imbalance.paired_change(y, before, after, "f1_1", 0)
    assert change == pytest.approx(100 * (f1_score(y, after) - f1_score(y, before)))
    gains = 100.0 * (after == y) - 100.0 * (before == y)
    expected = gains.mean(), 1.96 * gains.std() / np.sqrt(4000)
    assert imbalance.paired_change(y, before, after, "accuracy", 0) == pytest.approx(expected, 0.05)


@pytest.fixture
def uci():
    """Cells laid out like UCI's file. The first column gives the class away; the J angle too."""
    rng = np.random.default_rng(0)
    classes = np.r_[rng.integers(2, 17, 183), np.ones(237 + 32, dtype=int)]
    cells = pd.DataFrame(np.zeros((452, 280), dtype=int)).astype(object)
    cells[0], cells[279] = (100 * (classes == 1) + rng.normal(0, 35, 452)).round(), classes
    cells[[1, 20, 200]] = rng.integers(0, 99, (452, 3))
    cells.loc[::2, 13] = "?"
    cells.loc[420:, 11] = "?"
    return cells


def test_arrhythmia_reads_ucis_layout_and_codes_patients_as_zero(uci, tmp_path, claim):
    uci.to_csv(path := tmp_path / "arrhythmia.data", header=False, index=False)
    X, y = arrhythmia.read_arrhythmia(path)
    assert X.shape == (420, 278)
    assert len(arrhythmia.GROUPS) == 278
    assert y.tolist() == [0] * 183 + [1] * 237
    shared = np.flatnonzero(arrhythmia.GROUPS[14] == arrhythmia.GROUPS)
    assert shared.tolist() == list(range(14, 26))  # lead DI's shape block
    result = reproduce("arrhythmia", path, quick=True, n_jobs=1)
    accuracy = result.tables["accuracy"]
    assert len(accuracy) == 8
    assert accuracy["test"].between(88, 96).all()  # the best possible is about 92
    assert claim(result, "The accuracy of").verdict == "not reproduced"


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda cells: cells.iloc[:400], "400 rows and 280 columns"),
        (lambda cells: cells.replace("?", 0), "183 patients and 269 normal"),
        (lambda cells: cells.assign(**{"x": "a"}).iloc[:, 1:], "text"),
    ],
)
def test_arrhythmia_refuses_another_file(uci, tmp_path, spoil, message):
    spoil(uci).to_csv(path := tmp_path / "other.data", header=False, index=False)
    with pytest.raises(DataError, match=message):
        reproduce("arrhythmia", path)


def test_the_command_prints_and_saves(cli, tmp_path):
    code, out, err = cli("reproduce", "midges")
    assert (code, err) == (0, "")
    folder = tmp_path / "reproduced_midges"
    assert (folder / "summary.txt").read_text(encoding="utf-8") in out
    verdicts = set(pd.read_csv(folder / "claims.csv")["verdict"])
    assert verdicts == {"reproduced", "not reproduced", "not checkable"}
    assert len(pd.read_csv(folder / "midges.csv")) == 15


@pytest.mark.parametrize("name", ["midges", "explanation"])
def test_the_command_speaks_chinese(cli, tmp_path, name):
    code, out, _ = cli("reproduce", name, "--lang", "zh", "--out", tmp_path)
    summary = (tmp_path / "summary.txt").read_text(encoding="utf-8")
    assert code == 0 and summary in out
    assert not re.search(r"\b(the|of|is|and|first|none|yes|ours|True)\b", summary, re.IGNORECASE)
    assert {"已复现", "未复现"} <= set(pd.read_csv(tmp_path / "claims.csv")["verdict"])


def test_the_command_keeps_its_input(cli, uci, tmp_path, monkeypatch):
    monkeypatch.setattr(arrhythmia, "run", lambda _: reproduce("midges"))
    uci.to_csv(path := tmp_path / "claims.csv", header=False, index=False)
    before = path.read_bytes()
    code, _, err = cli("reproduce", "arrhythmia", path, "--out", tmp_path)
    assert code == 2
    assert "input file" in err
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["midge"], "Did you mean 'midges'?"),
        (["arrhythmia"], "arrhythmia.data"),
        (["arrhythmia", "absent.data"], "absent.data"),
        (["midges", "midges.csv"], "Leave out the file"),
        (["midges", "--replicates", 5], "Only the simulation"),
        (["simulation", "--replicates", 1], "from 2 to 1000"),
        (["simulation", "--replicates", 5, "--quick"], "only one"),
        (["simulation", "--jobs", 0], "jobs"),
    ],
)
def test_bad_arguments_get_one_line_and_write_nothing(cli, tmp_path, arguments, message):
    code, _, err = cli("reproduce", *arguments)
    assert code == 2
    assert message in err
    assert err.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_experiments_use_only_public_methods():
    """Only what checks options, runs tasks, writes files and words messages is from inside."""
    for path in Path(arrhythmia.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module == "diagnostat":
                assert {each.name for each in node.names} <= set(diagnostat.__all__)
            elif isinstance(node, ast.ImportFrom) and node.module.startswith("diagnostat."):
                assert node.module.split(".")[1] in (
                    "papers",
                    "runtime",
                    "options",
                    "errors",
                    "messages",
                    "text",
                )
