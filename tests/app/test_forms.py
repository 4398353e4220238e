import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from werkzeug.datastructures import MultiDict

from diagnostat.app import forms
from diagnostat.app.goals import GOALS, READING
from diagnostat.app.labels import in_each_language
from diagnostat.app.model_choices import MODEL_GROUPS, families_of
from diagnostat.app.runs import Run
from diagnostat.cli.app import build_app
from diagnostat.cli.commands.app import command_line
from diagnostat.errors import DataError
from diagnostat.messages import Note
from diagnostat.models.registry import checked_models
from diagnostat.options.declared import options_of
from diagnostat.options.option import Topic

COLUMNS = [{"name": name, "usable": name != "id"} for name in ("id", *"abcde", "ill")]


def read(goal="study", **form):
    form = {"outcome": "6", "predictors": [*"12345"], "lang": "en", "importance": "on"} | form
    return forms.read_form(GOALS[goal].fields, MultiDict(form), COLUMNS)


def test_an_untouched_form_leaves_every_default_to_the_library():
    assert read() == ({"outcome": "ill", "lang": "en"}, None)


@pytest.mark.parametrize(
    ("ticks", "said"),
    [
        ("123456", {}),
        ("1235", {"exclude": ["d"]}),
        ("2", {"predictors": ["b"]}),
        ("012345", {"predictors": ["id", *"abcde"]}),
        ("6", {"exclude": [*"abcde"]}),
    ],
)
def test_ticks_become_the_shorter_list_and_come_back(ticks, said):
    options, _ = read(predictors=[*ticks])
    assert options == {"outcome": "ill", "lang": "en", **said}
    wanted = {COLUMNS[int(n)]["name"] for n in ticks}
    assert forms.ticked(options, COLUMNS) - {"ill"} == wanted - {"ill"}


def test_a_column_with_another_role_is_neither_named_nor_excluded():
    assert "exclude" not in read(time="1", predictors=[*"2345"])[0]
    assert read(compare="1", predictors=[*"12"])[0]["predictors"] == ["b"]


def test_entries_keep_their_meaning():
    options, problem = read(
        horizon="12，36.5", order="mild, early\r\nsevere", bootstraps="0", importance=""
    )
    assert problem is None
    assert options["horizon"] == [12, 36.5] and options["order"] == ["mild, early", "severe"]
    assert options["bootstraps"] == 0 and options["importance"] is False


@pytest.mark.parametrize(
    ("goal", "form", "said"),
    [
        ("study", {"folds": "2.5"}, "“Cross-validation folds” is '2.5'"),
        ("study", {"horizon": "12, nan"}, "Give a time above 0"),
        ("study", {"threshold": "30"}, "“Risk that counts as positive” is 30.0. Give a proportion"),
        ("importance", {"r2": "x"}, "There is no pseudo-R² 'x'"),
        ("sample-size", {"terms": "3", "prevalence": "2"}, "“Share of patients with the outcome”"),
        ("study", {"outcome": "99"}, "“Outcome” is empty"),
        ("study", {"predictors": []}, "“Predictors” is empty"),
        ("regress", {"per": "a=1\nb"}, "“Step for each effect” has 'b'"),
    ],
)
def test_an_entry_that_makes_no_sense_is_named(goal, form, said):
    assert said in in_each_language(read(goal, **form)[1], goal)["en"]


@pytest.mark.parametrize("entry", ["other.csv", "/data/a=b.csv", "a=b/../../c", "C:\\a=b.csv"])
def test_a_validation_cohort_cannot_name_a_path(entry):
    forms.require_no_path({"validate_on": ["ALT/AST>=2", "date>=2021/07/01"]})
    with pytest.raises(DataError, match="Give a column and a value"):
        forms.require_no_path({"validate_on": [entry]})


def test_an_answer_never_overrules_a_later_change_in_the_form():
    run = Run(Path(), task="study", options={"outcome": "ill"}, questions=[{"message": {}}] * 2)
    event, code = {"event": "yes", "accept": ["ill"]}, {"missing": ["a=999"]}
    forms.take_answers(run, [{"label": {}, "options": each} for each in (event, code)])
    assert run.keywords() == {"outcome": "ill", **event, **code}

    def standing(kept="01", goal="study", **changes):
        answers = forms.standing_answers(run, goal, run.options | changes, [*kept])
        return [key for each in answers for key in each["options"]]

    assert standing() == ["accept", "missing"]
    assert standing(kept="0") == ["accept"]
    assert standing(event="no") == ["missing"]
    assert standing(outcome="b") == standing(goal="regress") == []


def test_the_librarys_sentences_name_fields_by_their_labels():
    said = in_each_language(Note("`horizon` is {value!r}. Give a time above 0.", value=0))
    assert said["en"].startswith("“Time to give risks for” is 0")
    assert "“预测的时间点”" in said["zh"]


@pytest.mark.parametrize("name", [name for name in GOALS if name != "calculator"])
def test_the_command_line_takes_every_field(name):
    goal, command = GOALS[name], typer.main.get_command(build_app()).commands[name]
    fields = [*goal.fields, *READING * bool(goal.inputs)]
    fields = [each for each in fields if each.kind.control not in ("model", "file", "labels")]
    typed = {"number": "0.6", "split": "0.3", "count": "20"}
    form = MultiDict(
        {
            f.keyword: str(
                [*f.kind.choices][-1] if f.kind.choices else typed.get(f.kind.control, 1)
            )
            for f in fields
            if f.default is not True
        }
    )
    form["predictors"], form["outcome"], form["formula"] = "2", "6", "."
    form["quantiles"] = "4"
    for field in (f for f in fields if f.kind.shape == "pairs"):
        form[field.keyword] = "a b=1,5"
    options, problem = forms.read_form(fields, form, COLUMNS)
    assert problem is None and options.keys() == {each.keyword for each in fields}
    words = shlex.split(command_line(name, [Path("a file")] * len(goal.inputs), options))
    assert words[:2] == ["diagnostat", name]
    command.make_context(name, words[2:])  # raises if it does not know an option
    needless = (Topic.IMPLIED, Topic.COMMAND)
    declared = {key for key, each in options_of(name).items() if each.topic not in needless}
    assert declared - options.keys() <= {"groups", "labels"}  # files, which the app writes


@pytest.mark.parametrize("name", [name for group in MODEL_GROUPS.values() for name in group])
def test_a_model_is_offered_for_outcomes_that_it_takes(name):
    assert families_of(name)
    assert all(name in checked_models([name], family) for family in families_of(name))


def test_the_server_imports_nothing_numerical():
    check = "import sys, diagnostat.cli, diagnostat.app.server; "
    check += "sys.exit(bool({'numpy', 'pydantic'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
