import hashlib
import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from studies import study, ward

from diagnostat import DataError, load_model, predict_table, save_model
from diagnostat.fitted import storage
from diagnostat.tables.source import TableFile


@pytest.fixture(scope="module")
def saved(full_study, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model.zip"
    save_model(full_study.model, path)
    return path


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewritten(members, path, with_new_checksums=False):
    if with_new_checksums:
        sums = {
            k: hashlib.sha256(v).hexdigest() for k, v in members.items() if k != "checksums.json"
        }
        members = members | {"checksums.json": json.dumps(sums)}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_every_kind_predicts_the_same_in_a_new_process(full_study, saved, tmp_path):
    ward(8).to_csv(tmp_path / "new.csv", index=False)
    program = (
        "import sys, numpy, diagnostat; m = diagnostat.load_model(sys.argv[1]);"
        "numpy.savez('risks', **{name: m.predict_proba('new.csv', name) for name in m.models})"
    )
    subprocess.run([sys.executable, "-c", program, saved], cwd=tmp_path, check=True)
    with np.load(tmp_path / "risks.npz") as risks:
        assert list(risks) == list(full_study.models)
        for name in risks:
            assert_allclose(risks[name], full_study.predict_proba(ward(8), name), rtol=1e-13)


def test_a_probability_blend_and_a_prevalence_survive(tmp_path):
    model = study(ward(), models=["lasso+additive"], scale="probability", prevalence=0.02).model
    save_model(model, tmp_path / "model.zip")
    loaded = load_model(tmp_path / "model.zip")
    assert (loaded.prevalence, loaded.thresholds) == (0.02, model.thresholds)
    assert_array_equal(*(each.predict_proba(ward(), "lasso+additive") for each in (loaded, model)))


def test_a_version_1_file_still_opens(examples):
    """Never regenerate these files: users hold others like them."""
    folder = examples.parent / "tests" / "data"
    model, expected = (
        load_model(folder / "model_v1.zip"),
        pd.read_csv(folder / "model_v1_risks.csv"),
    )
    kinds = {
        part["kind"]
        for part in json.loads(members_of(folder / "model_v1.zip")["model.json"])["parts"]
    }
    assert kinds == {
        "equation",
        "blend",
        "recalibrated",
        "forest",
        "catboost",
        "discriminant",
        "hybrid",
    }
    for name in model.models:
        assert_allclose(model.predict_proba(expected, name)[:, 1], expected[name], atol=1e-9)


@pytest.mark.parametrize("family", ["binomial", "gaussian", "multinomial", "ordinal", "cox"])
def test_a_version_2_file_still_opens(examples, reference, family):
    """Never regenerate these files either."""
    model = load_model(examples.parent / "tests" / "data" / f"model_v2_{family}.zip")
    rows = pd.DataFrame({"marker": [-1.2, 0.3, 1.6], "u": [0.5, None, -0.7], "v": [0, 1.1, -0.4]})
    assert (
        model.development.rows == 90 and model.models.keys() == reference("model_v2")[family].keys()
    )
    for name, expected in reference("model_v2")[family].items():
        found = predict_table(model, rows, name).table
        assert_allclose(found[list(expected)], pd.DataFrame(expected), atol=1e-9)


@pytest.mark.parametrize("kind", ["paired", "skewed", "competing"])
def test_a_version_3_file_still_opens(examples, reference, kind):
    """Nor these. They hold an interaction, a derived column, a log scale and expected values."""
    model = load_model(examples.parent / "tests" / "data" / f"model_v3_{kind}.zip")
    rows = pd.DataFrame(reference("model_v3")["rows"])
    assert model.models.keys() == reference("model_v3")[kind].keys()
    for name, expected in reference("model_v3")[kind].items():
        found = predict_table(model, rows, name).table
        assert_allclose(found[list(expected)], pd.DataFrame(expected), atol=1e-9)


def test_the_file_holds_no_pickle_no_identifier_and_no_patient_row(full_study, saved):
    members = members_of(saved)
    assert {name.rpartition(".")[2] for name in members} == {"json", "npy", "cbm"}
    assert not any(b"MRN7" in content or b"patient_id" in content for content in members.values())
    shapes = [
        np.load(io.BytesIO(v), allow_pickle=False).shape
        for k, v in members.items()
        if k.endswith("npy")
    ]
    assert not any(full_study.rows in shape for shape in shapes)


def test_a_cut_or_altered_file_is_refused(saved, tmp_path):
    content, members, path = saved.read_bytes(), members_of(saved), tmp_path / "model.zip"
    for size in (0, 10, len(content) // 2, len(content) - 9):
        path.write_bytes(content[:size])
        with pytest.raises(DataError, match="damaged"):
            load_model(path)
    for name, original in members.items():
        middle = len(original) // 2
        altered = original[:middle] + bytes([original[middle] ^ 1]) + original[middle + 1 :]
        for broken in (members | {name: altered}, {k: v for k, v in members.items() if k != name}):
            with pytest.raises(DataError, match="damaged"):
                load_model(rewritten(broken, path))


def test_a_flipped_bit_never_gives_a_wrong_risk(tmp_path):
    model, path = study(ward()).model, tmp_path / "model.zip"
    save_model(model, path)
    content, values = path.read_bytes(), model.read(ward()).values
    for place in range(0, len(content), 3):
        path.write_bytes(
            content[:place] + bytes([content[place] ^ 1 << place % 8]) + content[place + 1 :]
        )
        try:
            loaded = load_model(path)
        except DataError:
            continue
        assert_array_equal(loaded.scores(values), model.scores(values))


def test_a_huge_member_is_refused_without_being_unpacked(saved, tmp_path, monkeypatch):
    members, unpacked = members_of(saved), []
    forest = next(name for name in members if name.endswith("npy"))
    read = zipfile.ZipFile.read
    monkeypatch.setattr(zipfile.ZipFile, "read", lambda z, n: unpacked.append(n) or read(z, n))
    monkeypatch.setattr(storage, "MOST_MANIFEST_BYTES", 2_000_000)
    for name in ("extra.bin", forest, "model.json"):
        with pytest.raises(DataError, match="damaged"):
            load_model(rewritten(members | {name: bytes(3_000_000)}, tmp_path / "big.zip"))
        assert name not in unpacked
        unpacked.clear()


def test_a_newer_file_says_to_upgrade(saved, tmp_path):
    members = members_of(saved)
    manifest = json.loads(members["model.json"]) | {"format_version": 4, "parts": "new"}
    with pytest.raises(DataError, match=r"format version 4.*Upgrade"):
        load_model(rewritten(members | {"model.json": json.dumps(manifest)}, tmp_path / "new.zip"))


def test_a_forest_that_points_astray_is_refused(saved, tmp_path):
    members = members_of(saved)
    forest = next(
        part for part in json.loads(members["model.json"])["parts"] if part["kind"] == "forest"
    )
    for key, value in (("left", 0), ("right", 10**9), ("term", 10**6), ("roots", -1)):
        array, buffer = np.load(io.BytesIO(members[forest[key]])), io.BytesIO()
        array[0] = value
        np.save(buffer, array)
        with pytest.raises(DataError, match="forest is malformed"):
            load_model(
                rewritten(members | {forest[key]: buffer.getvalue()}, tmp_path / "m.zip", True)
            )


def test_an_interrupted_save_leaves_the_earlier_file(full_study, tmp_path, monkeypatch):
    path = tmp_path / "model.zip"
    save_model(study(ward()).model, path)
    earlier = {each: each.read_bytes() for each in tmp_path.iterdir()}

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(zipfile.ZipFile, "writestr", interrupt)
    with pytest.raises(KeyboardInterrupt):
        save_model(full_study.model, path)
    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == earlier


def test_marks_for_missing_and_limits_are_applied_again(tmp_path):
    table = ward().fillna({"age": 999}).astype({"noise": str})
    table.loc[::20, "noise"] = "<4"
    table.to_csv(tmp_path / "ward.csv", index=False)
    source = TableFile(tmp_path / "ward.csv", missing="age=999", censored="half")
    save_model(study(source).model, tmp_path / "model.zip")
    model, clean = load_model(tmp_path / "model.zip"), ward()
    clean.loc[::20, "noise"] = 2.0
    for new in (tmp_path / "ward.csv", table):
        assert_allclose(
            model.predict_proba(new, "logistic"), model.predict_proba(clean, "logistic")
        )
