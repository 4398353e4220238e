"""study.toml: a study's options and answers, and no patient's data.

docs/reference/study.md describes it. Every later release must open what an earlier one wrote.
"""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tomli_w

from diagnostat.errors import DataError
from diagnostat.study.plan import Plan

PLAN_VERSION = 1
_HEADER = "# Repeat this study with: diagnostat study --plan study.toml\n"
_FRAME = "(a data frame)"  # names no file, so that repeating the study asks for one


def plan_toml(plan: Plan) -> str:
    keywords = plan.keywords()
    if np.ndim(plan.folds):  # the labels themselves might name wards or patients
        rows = np.atleast_2d(np.asarray(plan.folds))
        keywords["folds"] = [pd.factorize(row, sort=True)[0] for row in rows]
    if isinstance(plan.groups, str):
        keywords["groups"] = Path(plan.groups)
    if plan.validate_on:
        keywords["validate_on"] = list(map(_cohort, plan.validate_on))
    return _HEADER + tomli_w.dumps({"plan_version": PLAN_VERSION, **_plain(keywords)})


def _cohort(given: object) -> object:
    if not isinstance(given, str | os.PathLike):
        return _FRAME
    return Path(given) if os.path.isfile(given) else str(given)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | set | np.ndarray):
        return [_plain(each) for each in value]
    if isinstance(value, os.PathLike):
        return os.path.abspath(value)
    return value.item() if isinstance(value, np.generic) else value


def load_plan(path: str | os.PathLike[str]) -> Plan:
    """Open the study.toml of an earlier study, for `run_study(plan=...)`.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = Path(folder, "study.toml").write_text('outcome = "ill"')
    ...     load_plan(Path(folder, "study.toml")).outcome
    'ill'
    """
    path = Path(path)
    if not path.is_file():
        raise DataError("There is no file {path!r}. Give a study's study.toml.", path=str(path))
    try:
        keywords = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if keywords.pop("plan_version", 1) > PLAN_VERSION:
            raise DataError("{path!r} is from a newer diagnostat. Upgrade it.", path=str(path))
        for key in ("file", "groups"):
            if isinstance(keywords.get(key), str):
                keywords[key] = str(path.parent / keywords[key])
        return Plan.of(**keywords)
    except DataError:
        raise
    except (ValueError, TypeError) as error:
        raise DataError(
            "{path!r} is not a plan that can be read ({cause}). Correct it.",
            path=str(path),
            cause=str(error).removeprefix("Plan.__init__() got "),
        ) from None
