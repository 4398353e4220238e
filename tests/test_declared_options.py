"""Signatures, estimators and the reference agree with the options' declarations."""

import inspect
import runpy
from collections import Counter
from dataclasses import fields
from pathlib import Path
from typing import get_type_hints

import numpy as np
import pandas as pd
import pytest
from pydantic import ConfigDict, TypeAdapter

import diagnostat
from diagnostat import DataError, Plan
from diagnostat.combination import weights
from diagnostat.families.known import FAMILIES
from diagnostat.imbalance.steps import CLEANED
from diagnostat.importance.games import PSEUDO_R2
from diagnostat.importance.settings import AVERAGED, SIMPLE
from diagnostat.linear.penalized.tuning import CV_RULES
from diagnostat.messages import LANGUAGES, Note
from diagnostat.options.checking import check, require_suited
from diagnostat.options.declared import OPTIONS, TABLE_OPTIONS, options_of
from diagnostat.options.option import Topic
from diagnostat.serving import revision
from diagnostat.tables.answers import Answers
from diagnostat.tables.checks.analyses import ANALYSES

FUNCTIONS = {
    "study": "Plan",
    "regress": "regress",
    "markers": "markers",
    "importance": "relative_importance",
    "resample": "resample",
    "predict": "predict_table",
    "validate": "validate_model",
    "update": "update_model",
    "sample-size": "sample_size",
    "inspect": "inspect_table",
    "reproduce": "reproduce",
}
INPUTS = {"table", "file", "saved", "X", "name", "progress", "reading", "answers"}
ONLY_IN_PYTHON = {
    "importance": {"patients"},
    "resample": {"out"},
    "inspect": {"strata", "analysis"},
    "reproduce": {"resume_in"},
}
# What is written has the language and the figures, and `run_study` takes the jobs beside a plan.
ELSEWHERE = {"study": {"n_jobs"}, "predict": {"waterfall"}}
SAMPLES = ("text", ["a", "b"], 4, 30, 0.6, True, {"a": "b"})


def accepts(option, value):
    try:
        check({option.keyword: option}, {option.keyword: value})
    except DataError:
        return False
    return True


@pytest.mark.parametrize("command", FUNCTIONS)
def test_a_signature_has_the_declared_names_defaults_and_types(command):
    function = getattr(diagnostat, FUNCTIONS[command])
    named, hints = inspect.signature(function).parameters, get_type_hints(function)
    declared = {
        each.python_name or keyword: each
        for keyword, each in options_of(command).items()
        if each.topic is not Topic.COMMAND and keyword not in TABLE_OPTIONS
    }
    assert named.keys() - declared.keys() - INPUTS == ONLY_IN_PYTHON.get(command, set())
    assert declared.keys() - named.keys() - {"lang", "style"} == ELSEWHERE.get(command, set())
    assert ("answers" in named) == ("sheet" in options_of(command))
    for name in declared.keys() & named.keys():
        option = declared[name]
        assert named[name].default == (
            inspect.Parameter.empty if option.is_required else option.default
        )
        assert_same_type(option, hints[name])


def assert_same_type(option, hint):
    """Whatever the declaration allows, the annotation does."""
    if option.keyword == "validate_on":  # `Plan.of` makes a list of it
        return
    config = ConfigDict(arbitrary_types_allowed=True, strict=True)
    annotated = TypeAdapter(tuple[hint], config=config).validator
    allowed = [each for each in (*SAMPLES, *option.kind.choices) if accepts(option, each)]
    assert allowed, option.keyword
    assert all(annotated.isinstance_python((each,)) for each in allowed), option.keyword


def test_the_answers_and_the_files_options_are_the_declared_ones():
    assert Answers.__annotations__.keys() == TABLE_OPTIONS.keys()
    assert {each.name for each in fields(diagnostat.TableFile)} - TABLE_OPTIONS.keys() == {"path"}


def test_no_command_has_a_keyword_twice_and_every_default_is_allowed():
    pairs = Counter((name, each.keyword) for each in OPTIONS for name in each.commands.split())
    assert max(pairs.values()) == 1
    assert {name for name, _ in pairs} == {*FUNCTIONS, "app"}
    assert all(accepts(each, type(each.default)(each.default)) for each in OPTIONS if each.default)


def test_every_field_of_the_app_can_be_translated():
    from diagnostat.app.goals import GOALS, READING

    shown = [*READING, *(field for goal in GOALS.values() for field in goal.fields)]
    assert [
        text for f in shown for text in (f.label, f.help) if text and type(text) is not Note
    ] == []


@pytest.mark.parametrize(
    ("command", "keyword", "known"),
    [
        ("study", "lambda_rule", CV_RULES),
        ("study", "weighting", weights.WEIGHTINGS),
        ("study", "scale", weights.SCALES),
        ("study", "lang", LANGUAGES),
        ("update", "method", revision.METHODS),
        ("resample", "clean", CLEANED),
        ("importance", "r2", PSEUDO_R2),
        ("importance", "compare", SIMPLE),
        ("importance", "method", (*AVERAGED, *SIMPLE, "pmvd", "criticality")),
        *(
            (name, "family", each.families)
            for name, each in ANALYSES.items()
            if "family" in options_of(name)
        ),
    ],
)
def test_the_choices_are_those_that_the_engine_knows(command, keyword, known):
    assert options_of(command)[keyword].kind.choices.keys() == set(known)


def test_the_reference_has_the_declared_tables():
    """If not, run scripts/option-tables."""
    script = runpy.run_path(str(Path(__file__).parent.parent / "scripts" / "option-tables"))
    pages = [page.read_text(encoding="utf-8") for page in script["PAGES"]]
    assert pages == list(map(script["rewritten"], pages))
    tables = {name for page in pages for name in script["TABLE"].findall(page)}
    assert tables == {*FUNCTIONS, "reading", "answers"}


@pytest.mark.parametrize(
    ("function", "wrong", "said"),
    [
        ("regress", {"firth": "no"}, "`firth` is 'no'. Give true or false"),
        ("regress", {"level": None}, "`level` is None"),
        ("regress", {"reference": "sex=f"}, "a value for each column"),
        ("regress", {"imputation": 5}, "Did you mean 'imputations'"),
        ("markers", {"folds": 2.0}, "whole number of at least 2"),
        ("markers", {"header_row": -1}, "whole number of at least 0"),
        ("resample", {"seed": 2**32}, "from 0 to 4294967295"),
        ("relative_importance", {"compare": ["first", "lst"]}, "Did you mean 'last'"),
    ],
)
def test_a_wrong_keyword_is_refused_before_the_table_is_read(function, wrong, said):
    with pytest.raises(DataError, match=said):
        getattr(diagnostat, function)("absent.csv", "y", **wrong)


@pytest.mark.parametrize(
    ("lang", "said"), [("en", "--folds is 'ten'. Give a whole number"), ("zh", "不小于 2 的整数")]
)
def test_the_command_line_refuses_a_wrong_type_in_the_users_language(cli, lang, said):
    code, _, error = cli("markers", "a.csv", "--outcome", "y", "--folds", "ten", "--lang", lang)
    assert code == 2 and said in error


def test_fold_labels_may_be_any_scalars_but_rows_of_them_must_match():
    Plan(outcome="y", folds=pd.Series(pd.to_datetime(["2020", "2021"])))
    Plan(outcome="y", folds=np.array([["a", "b"], ["b", "a"]]))
    with pytest.raises(DataError, match="each row's fold"):
        Plan(outcome="y", folds=[[1, 2], [1]])


def test_an_option_is_refused_by_the_families_that_lack_its_feature():
    def takers(**given):
        for name, facts in FAMILIES.items():
            try:
                require_suited("study", facts, given)
            except DataError:
                continue
            yield name

    assert [*takers(sensitivity=0.9)] == ["binomial", "cox", "fine_gray"]
    assert [*takers(scale="probability")] == ["binomial"]
    assert [*takers(compare=[])] == [*FAMILIES]
