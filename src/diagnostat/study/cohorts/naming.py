"""What each entry of `validate_on` is, and what its cohort is called. No name holds a folder."""

import os
from collections.abc import Collection, Sequence
from pathlib import PureWindowsPath

from diagnostat.options.signs import COMPARISON
from diagnostat.study.plan_paths import Unfound

RANDOM = "validation"  # the cohort that `holdout` draws
DEVELOPMENT, EXCLUDED = "development", "excluded"  # in cohorts.csv


def is_condition(given: object) -> bool:
    """Whether an entry is such as "centre=B", which a file's name can be too."""
    if not isinstance(given, str) or isinstance(given, Unfound):
        return False
    return not os.path.isfile(given) and bool(COMPARISON.search(given))


def cohort_names(entries: Sequence[object], has_random: bool) -> list[str]:
    """
    >>> cohort_names(["site=B", "north/2024.csv", "south/2024.csv", "validation.csv"], True)
    ['site=B', '2024', '2024 2', 'validation 2']
    """
    taken = [DEVELOPMENT, EXCLUDED, *[RANDOM] * has_random]
    first = len(taken)
    for number, given in enumerate(entries, 1):
        if is_condition(given):
            name = str(given)
        elif isinstance(given, str | os.PathLike):
            name = PureWindowsPath(given).stem  # which takes either kind of slash
        else:
            name = f"cohort {number}"
        taken.append(unused_name(name.strip(), taken))
    return taken[first:]


def unused_name(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name} {number}" for number in range(2, len(taken) + 3))
    return next(each for each in (name, *numbered) if each not in taken)
