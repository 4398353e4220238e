"""study.toml: a study's options and answers, with no patient's data and no folder's name.

docs/reference/files.md describes it. Every later release must open what an earlier one wrote.
"""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd
import tomli_w

from diagnostat.errors import DataError, require_count
from diagnostat.messages import Note
from diagnostat.options.checking import check, wrong_kind
from diagnostat.options.signs import COMPARISON
from diagnostat.study.cohorts.naming import cohort_names, is_condition
from diagnostat.study.cohorts.own_options import as_entries
from diagnostat.study.plan import PLAN_OPTIONS, Plan
from diagnostat.study.plan_paths import Unfound, checksum, find_file
from diagnostat.tables.answers import KEYWORDS, repeated
from diagnostat.tables.reading import as_names

PLAN_VERSION = 2
_HEADER = "# Repeat this study with: diagnostat study --plan study.toml\n"
_FRAME = "(a data frame)"  # names no file, so that repeating the study asks for one


def plan_toml(plan: Plan) -> str:
    """Of a study that was run, whose groups have been read from any file."""
    keywords, checksums = plan.keywords(), dict[str, list[str]]()

    def named(path: str | os.PathLike[str]) -> str:
        known = checksum(path) if os.path.isfile(path) else ""
        checksums.setdefault(Path(path).name, []).append(known)
        return Path(path).name

    def cohort(given: object) -> str:
        if not isinstance(given, str | os.PathLike):
            return _FRAME
        return str(given) if is_condition(given) else named(given)

    if plan.folds is not None and np.ndim(plan.folds):  # labels might name wards or patients
        rows = np.atleast_2d(np.asarray(plan.folds))
        keywords["folds"] = [pd.factorize(row, sort=True)[0] for row in rows]
    if plan.file is not None:
        keywords["file"] = named(plan.file)
    if plan.validate_on:
        keywords["validate_on"] = list(map(cohort, plan.validate_on))
    if checksums:
        keywords["sha256"] = checksums
    return _HEADER + tomli_w.dumps({"plan_version": PLAN_VERSION, **_plain(keywords)})


def _plain(value: Any) -> Any:
    if isinstance(value, pd.Series) and not pd.api.types.is_numeric_dtype(value.index):
        value = value.to_dict()
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items() if each is not None}
    if pd.api.types.is_list_like(value):
        return [_plain(each) for each in value]
    return value.item() if isinstance(value, np.generic) else value


def load_plan(path: str | os.PathLike[str]) -> Plan:
    """Open the study.toml of an earlier study, for `run_study(plan=...)`.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = Path(folder, "study.toml").write_text('outcome = "ill"')
    ...     load_plan(Path(folder, "study.toml")).outcome
    'ill'
    """
    if not isinstance(path, str | os.PathLike):
        raise wrong_kind("plan", path, Note("the path of a study.toml"))
    path = Path(path)
    if not path.is_file():
        raise DataError("There is no file {path!r}. Give a study's study.toml.", path=str(path))
    try:
        return _plan(tomllib.loads(path.read_text(encoding="utf-8-sig")), path)
    except DataError as error:
        raise DataError("In {path!r}: {note}", path=str(path), note=error.message) from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise DataError(
            "{path!r} is not a plan that can be read ({cause}). Correct it.",
            path=str(path),
            cause=str(error),
        ) from None


def _plan(keywords: dict[str, Any], path: Path) -> Plan:
    version, checksums = keywords.pop("plan_version", 1), keywords.pop("sha256", {})
    require_count("plan_version", version, 1)
    if version > PLAN_VERSION:
        raise DataError("It is from a newer diagnostat. Upgrade yours.")
    if not (isinstance(checksums, dict) and all(isinstance(v, list) for v in checksums.values())):
        raise wrong_kind("sha256", checksums, Note("a list of checksums for each file"))
    check(PLAN_OPTIONS, keywords)
    keywords |= _located(keywords, checksums, Path(os.path.abspath(path)).parent)
    if version == 1:
        keywords = _from_version_1(keywords)
    answers = {key: keywords[key] for key in (*KEYWORDS, "for_cohort") if key in keywords}
    return Plan.of(**keywords | repeated(answers))


def _located(
    keywords: dict[str, Any], checksums: dict[str, list[str]], folder: Path
) -> dict[str, Any]:
    """A file with no checksum is from version 1 or was typed in, and is a path from the plan."""

    def locate(given: str) -> str:
        if checksums.get(given):
            return find_file(given, checksums[given].pop(0), folder)
        places = (os.path.abspath(start / given) for start in (folder, Path()))
        return next(filter(os.path.isfile, places), Unfound(PureWindowsPath(given).name))

    def cohort(given: str) -> str:
        is_path = PureWindowsPath(given).anchor or os.path.isfile(folder / given)
        is_file = given in checksums or is_path or not COMPARISON.search(given)
        return locate(given) if is_file else given

    found: dict[str, Any] = {
        key: locate(keywords[key]) for key in ("file", "groups") if type(keywords.get(key)) is str
    }
    if cohorts := keywords.get("validate_on"):
        found["validate_on"] = list(map(cohort, [cohorts] if isinstance(cohorts, str) else cohorts))
    return found


def _from_version_1(keywords: dict[str, Any]) -> dict[str, Any]:
    """There, accepting the outcome made every accepted column accepted in each cohort too.

    `holdout` keeps its share, which now makes a validation cohort.
    """
    accepted = as_names(keywords.get("accept"))
    if keywords.get("outcome") not in accepted:
        return keywords
    names = cohort_names(keywords.get("validate_on", ()), "holdout" in keywords)
    entries = [entry for name in names for entry in as_entries(name, {"accept": accepted})]
    return keywords | {"for_cohort": [*entries, *as_names(keywords.get("for_cohort"))]}
