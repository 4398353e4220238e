"""What a report calls a cohort, unless its author has named it."""

import re

from diagnostat.messages import Note

TRAINING_SET, DEVELOPMENT_COHORT = Note("Training set"), Note("Development cohort")
VALIDATION_SET = Note("Validation set")
_NAMES_ITSELF = re.compile(r"valid|\btest|external|hold.?out|验证|测试|外部", re.IGNORECASE)
_IS_A_SET = re.compile(
    r"^(?:valid\w*|test(?:ing)?)(?:[ _]set)?$|(?:验证|测试)[集组]$", re.IGNORECASE
)


def cohort_title(name: str) -> str:
    """Of a cohort by its name in cohorts.csv. A level such as "validation" needs no column.

    >>> cohort_title("set=validation"), cohort_title("centre=B"), cohort_title("year>=2022")
    ('Validation set', 'centre = B', 'year ≥ 2022')
    """
    found = re.fullmatch(r"([^<>=!]+?)\s*(>=|<=|!=|==?|<|>)\s*([^<>=!]+)", name)
    if found is None:
        return name
    column, sign, level = found.groups()
    if sign in ("=", "==") and is_validation_set(level) and re.match("valid|验证", level.lower()):
        return VALIDATION_SET
    if sign in ("=", "==") and _NAMES_ITSELF.search(level):
        return level[0].upper() + level[1:]
    sign = {">=": "≥", "<=": "≤", "!=": "≠", "==": "="}.get(sign, sign)
    return f"{column} {sign} {level}"


def names_itself(title: str) -> bool:
    """Whether a sentence can do without calling it a validation cohort."""
    return bool(_NAMES_ITSELF.search(title))


def is_validation_set(title: str) -> bool:
    """Whether it is the other half of a split, so that the rest are a training set."""
    return bool(_IS_A_SET.search(title))
