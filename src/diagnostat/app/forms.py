"""Turn a submitted form into the library's keywords, and keep a run's answers in step with it."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PureWindowsPath
from typing import Any

from werkzeug.datastructures import MultiDict

from diagnostat.app.goals import FIELDS, GOALS
from diagnostat.app.matches import carried_matches
from diagnostat.app.runs import Run
from diagnostat.errors import DataError
from diagnostat.options.checking import check
from diagnostat.options.option import Option
from diagnostat.options.signs import COMPARISON, split_numbers
from diagnostat.tables.answers import merge_options

Columns = Sequence[Mapping[str, Any]]  # as the preview describes them
_ABOUT_COLUMNS = (
    *("outcome", "event", "predictors", "exclude", "categorical", "patient_id", "time"),
    "competing",
)
_ROLES = {field.keyword for field in FIELDS if field.is_role}
_DOT = re.compile(r"(?<![\w.])\.(?![\w.])")  # in a formula, it stands for the ticked columns


def read_form(
    fields: Sequence[Option], form: MultiDict[str, str], columns: Columns = ()
) -> tuple[dict[str, Any], str | None]:
    """The keywords, and the first entry that makes no sense. That one is kept as it was typed."""
    options: dict[str, Any] = {}
    problems = []
    formula = form.get("formula", "").strip()
    for field in fields:
        if field.kind.control == "predictors" and formula and not _DOT.search(formula):
            continue
        given = [each for each in map(str.strip, form.getlist(field.keyword)) if each]
        try:
            value = _value(field, given, columns)
        except DataError as error:
            problems.append(error.message)
            value = given[0] if given else None
        if value not in (None, [], {}):
            options[field.keyword] = value
    if "predictors" in options:
        options = _as_departure(options, columns)
    return options, next(iter(problems), None)


def _value(field: Option, given: list[str], columns: Columns) -> object:
    control = field.kind.control
    if control in ("file", "model", "labels"):
        return None
    if control == "tick":
        return None if bool(given) == field.default else bool(given)
    if control in ("column", "columns", "predictors"):  # by position: a browser alters names
        places = (int(each) for each in given if each.isdecimal())
        given = [columns[place]["name"] for place in places if place < len(columns)]
    elif control == "lines":
        given = [line.strip() for text in given for line in text.splitlines() if line.strip()]
    elif control == "numbers":
        given = split_numbers(" ".join(given), commas_divide=not field.kind.has_thousands)
    if not given:
        if field.is_required or control == "predictors":
            raise DataError("“{label}” is empty. Please fill it in.", label=field.label)
        return None
    value = given[0] == "True" if field.kind.type is bool else field.read(given)
    check({field.keyword: field}, {field.keyword: value})
    return value


def _as_departure(options: dict[str, Any], columns: Columns) -> dict[str, Any]:
    """Say only how the ticks differ from the table's own predictors, in the shorter way."""
    taken = with_roles(options)
    chosen = dict.fromkeys(name for name in options.pop("predictors") if name not in taken)
    usual = dict.fromkeys(c["name"] for c in columns if c["usable"] and c["name"] not in taken)
    dropped = [name for name in usual if name not in chosen]
    in_formula = any(name in options.get("formula", "") for name in dropped)  # so not excluded
    if in_formula or chosen.keys() - usual.keys() or 0 < len(chosen) < len(dropped):
        return options | {"predictors": list(chosen)}
    return options | ({"exclude": dropped} if dropped else {})


def with_roles(options: Mapping[str, Any]) -> set[str]:
    """The outcome, the follow-up time, and the other columns that are no predictors."""
    roles = (options.get(keyword, []) for keyword in _ROLES)
    return {name for role in roles for name in ([role] if isinstance(role, str) else role)}


def ticked(options: Mapping[str, Any], columns: Columns) -> set[str]:
    """The predictors that these options stand for. An outcome stays unticked once it is former."""
    usual = {each["name"] for each in columns if each["usable"]}
    left_out = {*options.get("exclude", ()), *with_roles(options)}
    return set(options.get("predictors") or usual) - left_out


def untick_excluded(run: Run) -> None:
    """An answer that left a column out becomes that column's tick, so that they cannot differ."""
    leaving = [each for each in run.answers if each["options"].keys() == {"exclude"}]
    run.options = merge_options(run.options, *(each["options"] for each in leaving))
    run.answers = [each for each in run.answers if each not in leaving]


def starting_values(run: Run, goal: str) -> dict[str, Any]:
    """Another analysis of the same table starts from its columns.

    A saved model knows its own outcome, so it takes none from an analysis that did not use it.
    """
    if goal == run.goal:
        return dict(run.options)
    shared: tuple[str, ...] = _ABOUT_COLUMNS
    if "model" in GOALS[goal].inputs:
        used_model = run.goal in GOALS and "model" in GOALS[run.goal].inputs
        shared = (*shared, "model") if used_model else ("patient_id",)
    return {key: run.options[key] for key in shared if key in run.options}


def take_answers(run: Run, choices: Sequence[Mapping[str, Any]]) -> None:
    """One choice for each of the run's questions. What the form has a field for goes there too."""
    if run.task == "read":
        run.reading = merge_options(run.reading, *(each["options"] for each in choices))
        return
    for question, choice in zip(run.questions, choices, strict=True):
        own = _in_form(run.task, choice["options"])
        if "validate_on" in own:
            cohorts = own["validate_on"]
            cohorts = [cohorts] if isinstance(cohorts, str) else cohorts
            own["validate_on"] = [*run.options.get("validate_on", ()), *cohorts]
        about = [*own]
        if "derive" in choice["options"]:  # the form lists only the file's columns
            own.pop("time", None)
        run.options = merge_options(run.options, own)
        if rest := {key: value for key, value in choice["options"].items() if key not in own}:
            answer = {"question": question["message"], "label": choice["label"]}
            run.answers.append(
                answer | {"options": rest, "given": {k: run.options.get(k) for k in about}}
            )


def standing_answers(
    run: Run, goal: str, options: Mapping[str, Any], kept: Sequence[str]
) -> list[dict[str, Any]]:
    """Those that the user left ticked, unless the form has changed what they were about."""
    if goal != run.goal:
        return carried_matches(run, goal)
    if options.get("outcome") != run.options.get("outcome"):
        return []
    return [
        answer
        for number, answer in enumerate(run.answers)
        if str(number) in kept and all(options.get(k) == v for k, v in answer["given"].items())
    ]


def forget_cohorts_answers(run: Run) -> None:
    """Once a validation cohort is replaced or removed, they may be about other patients."""
    run.answers = [each for each in run.answers if "for_cohort" not in each["options"]]


def _in_form(goal: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """A cohort's answers stay answers, to be listed in words and forgotten with their cohort."""
    keywords = {field.keyword for field in GOALS[goal].fields} - {"for_cohort"}
    return {key: value for key, value in options.items() if key in keywords}


def require_no_path(options: Mapping[str, Any]) -> None:
    """The library also takes a file's path as `validate_on`, and a page may not name one.

    A relative one is harmless, since a worker starts in an empty folder of ours.
    """
    for entry in options.get("validate_on", ()):
        path = PureWindowsPath(entry)
        if path.anchor or ".." in path.parts or not COMPARISON.search(entry):
            raise DataError(
                "`validate_on` has {entry!r}. Give a column and a value, such as centre=B.",
                entry=entry,
            )
