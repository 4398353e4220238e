"""A model file is passed on: it gives no patient away, and a damaged one is refused at once."""

import hashlib
import json
import re
import zipfile
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from laboratory import laboratory
from numpy.testing import assert_array_equal
from studies import study, ward

from diagnostat import (
    DataError,
    load_model,
    predict_table,
    save_model,
    update_model,
    validate_model,
)
from diagnostat.fitted.limits import scales_of
from diagnostat.fitted.storage import model_digest
from diagnostat.messages import translate
from diagnostat.tables.typing.variables import Variable

DATA = Path(__file__).parent.parent / "data"


def manifest_of(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("model.json"))


def text_of(path):
    if not zipfile.is_zipfile(path):
        return path.read_text(encoding="utf-8", errors="ignore")
    with zipfile.ZipFile(path) as archive:
        return "".join(archive.read(name).decode(errors="ignore") for name in archive.namelist())


def test_no_answer_takes_a_patients_text_into_a_shared_file_and_the_plan_still_repeats(cli):
    table = ward().astype({"sodium": object})
    table.loc[5, "ill"], table.loc[6, "smoker"] = "moved to Zhangzhou", "ask Dr Okonkwo"
    table.loc[7, "sodium"], table.loc[11, "grade"] = "Quimby refused", "see Vasquez"
    table.to_csv("ward.csv", index=False)
    answers = ["--missing", "ill=moved to Zhangzhou,Quimby refused"]
    answers += ["--recode", "smoker=ask Dr Okonkwo:no", "--fill", "age=70 if grade=see Vasquez"]
    quick = ["--models", "logistic", "--folds", 3, "--repeats", 1, "--bootstraps", 0, "--jobs", 1]
    command = ["study", "ward.csv", "--outcome", "ill", "--event", "yes", "--no-importance"]
    code, _, error = cli(*command, *quick, *answers, "--out", "first")
    assert code == 0, error
    shared = [p for p in Path("first").rglob("*") if p.is_file() and p.name != "held_out.csv"]
    assert {"model.zip", "study.toml", "report.html", "results.json"} <= {p.name for p in shared}
    for path in shared:
        assert not re.search("Zhangzhou|Okonkwo|Quimby|Vasquez", text_of(path)), path
    assert cli("study", "--plan", "first/study.toml", "--out", "second", "--jobs", 1)[0] == 0
    first, second = (load_model(f"{folder}/model.zip") for folder in ("first", "second"))
    assert model_digest(first) == model_digest(second)
    names, values = [each.name for each in first.variables], first.read("ward.csv").values
    assert values[11, names.index("age")] == 70 and values[6, names.index("smoker")] == 0
    assert np.isnan(values[7, names.index("sodium")])
    ward(1).to_csv("next.csv", index=False)
    assert (
        cli("study", "next.csv", "--plan", "first/study.toml", "--out", "next", "--jobs", 1)[0] == 0
    )


@pytest.mark.parametrize(("n_rows", "visits"), [(20, 1), (300, 1), (300, 4)])
def test_one_patient_who_stands_out_is_in_no_range(n_rows, visits):
    ages = np.linspace(35, 85, n_rows).round()

    def with_oldest(age):
        cells = np.append(ages, [age] * visits)[:, None]
        patients = np.minimum(np.arange(len(cells)), n_rows) if visits > 1 else None
        return scales_of([Variable("age")], cells, patients)

    found = with_oldest(107)
    assert found.span.tolist() == [[35, 85]] and found.limits[0, 1] > 107
    for ours, other in zip(found, with_oldest(99), strict=True):
        assert_array_equal(ours, other)
    assert with_oldest(2300).limits[0, 1] == 10_000


def test_the_saved_scales_hide_an_extreme_patient_who_still_gets_a_risk():
    table = laboratory().assign(age=lambda t: t["age"].clip(upper=85))
    table.loc[0, ["age", "weeks"]] = 107, 431
    options = {"outcome": "died", "event": None, "time": "weeks", "horizon": 52}
    model = study(table, predictors=["creat", "age"], models=["cox"], **options).model
    assert model.ranges[1, 1] <= 85 and model.outcome_scale.span[1] <= 260
    (found,) = predict_table(model, table[:1]).table.itertuples()
    assert found.risk > 0 and "age" in found.out_of_range


def test_an_older_files_sketch_is_not_saved_again(tmp_path):
    old = DATA / "model_v2_converted_time.zip"
    assert manifest_of(old)["development"]["fingerprints"][0]["counters"]
    parent = load_model(old)
    assert validate_model(parent, laboratory(), convert="weeks=x/4.348").is_development
    child = update_model(parent, laboratory(1), method="intercept", convert="weeks=x/4.348").model
    save_model(child, tmp_path / "child.zip")
    kept = manifest_of(tmp_path / "child.zip")["development"]["fingerprints"]
    assert [set(each) for each in kept] == [{"columns", "digest", "rows", "built_on"}] * 2


def test_an_updated_model_says_so_wherever_it_is_used(tmp_path):
    parent = study(ward(0, 200), models=["logistic"]).model
    save_model(update_model(parent, ward(1), method="intercept").model, tmp_path / "child.zip")
    child = load_model(tmp_path / "child.zip")
    said = (
        f"This model was updated on 160 patients, from the model 'logistic' "
        f"({model_digest(parent)[:8]}), which was developed on 200 patients. New intercept."
    )
    assert parent.origin is None and said in repr(child)
    assert (
        said in predict_table(child, ward(2)).notes and said in validate_model(child, ward(2)).notes
    )
    assert not re.search("updated|patients", translate(child.origin, "zh"))


def places(value, path=()):
    """Every key, and the first item of every list."""
    yield path
    if isinstance(value, dict | list):
        keys = (
            range(len(value) if path == ("parts",) else min(len(value), 1))
            if isinstance(value, list)
            else value
        )
        for key in keys:
            yield from places(value[key], (*path, key))


def with_wrong_types(path, target):
    """Rewrites `target` for each place and each type of JSON that is not the one there."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    checksums, sound = json.loads(members["checksums.json"]), members["model.json"]
    for *above, key in list(places(json.loads(sound)))[1:]:
        for wrong in (None, True, 1.5, "text", ["text"], {"key": "text"}):
            manifest = json.loads(sound)
            holder = reduce(getitem, above, manifest)
            if type(holder[key]) is type(wrong) and not isinstance(wrong, list | dict):
                continue
            holder[key] = wrong
            content = json.dumps(manifest).encode()
            checksums["model.json"] = hashlib.sha256(content).hexdigest()
            changed = {"model.json": content, "checksums.json": json.dumps(checksums)}
            with zipfile.ZipFile(target, "w") as archive:
                for name, member in (members | changed).items():
                    archive.writestr(name, member)
            yield (*above, key), wrong


@pytest.mark.parametrize("version", [2, 3])
def test_a_wrong_type_anywhere_is_refused_on_opening_or_does_no_harm(version, tmp_path):
    path, target, new = DATA / "model_v2_converted_fill.zip", tmp_path / "wrong.zip", laboratory(1)
    if version == 3:
        child = update_model(load_model(path), new, method="intercept", convert="creat=x*2.5").model
        save_model(child, path := tmp_path / "child.zip")
    rows, refused = pd.DataFrame({"creat": [2.5], "age": [60]}), 0
    expected = load_model(path).predict_proba(rows, convert="creat=x*1")
    for place, wrong in with_wrong_types(path, target):
        try:
            model = load_model(target)
        except DataError as error:
            assert "damaged" in str(error), (place, wrong)
            refused += 1
            continue
        if wrong != 1.5 and place[0] != "answers":  # those are other numbers or other answers
            assert_array_equal(model.predict_proba(rows, convert="creat=x*1"), expected, str(place))
        save_model(model, tmp_path / "again.zip")
    assert refused > 500
