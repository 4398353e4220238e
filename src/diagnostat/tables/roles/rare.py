"""Keep text that belongs to one or two patients, such as a name, out of models and reports."""

import re
from dataclasses import replace

import numpy as np

from diagnostat.tables.typing.cells import MEASUREMENT_MARKS, MISSING_MARKS, decimal_marks, narrow
from diagnostat.tables.typing.variables import OTHER, Variable, means_absent

FEWEST_PATIENTS = 3  # who must share a label before it is shown
SMALLEST_COHORT = 10  # in a smaller table every label is rare
# A short code or an everyday answer names nobody.
_IMPERSONAL = re.compile(
    r"[<>≤≥]?-?\d{1,3}(?:\.\d+)?\+?|\d{1,3}[-~]\d{1,3}|[+±]+|[ivx]{1,4}[abc]?|[a-z]"
    r"|(?:[a-z]\d{1,2}){1,2}[a-c]?|yes|true|(?:fe)?male|positive|present|checked|other|unknown|na"
    r"|mild|moderate|severe|low|high|[男女是有]|阳性|陽性|其他|[轻中重]度",
    re.IGNORECASE,
)


def is_impersonal(label: str) -> bool:
    parts = re.split("[_ ]", label, maxsplit=1)  # as in 1_yes
    plain = all(means_absent(part) or _IMPERSONAL.fullmatch(part) for part in parts)
    return plain or label == OTHER or means_absent(label)


def may_be_personal(cell: str) -> bool:
    """Whether a cell of any column could point to a patient, as no mark or short number does."""
    is_mark = cell in MISSING_MARKS or cell.casefold() in MEASUREMENT_MARKS
    is_short = decimal_marks(narrow(cell)) and (len(cell) < 7 or len(set(cell)) < 4)
    return not (is_mark or is_short or is_impersonal(cell))


def merge_rare_levels(
    variable: Variable, codes: np.ndarray, patients: np.ndarray | None
) -> tuple[Variable, np.ndarray]:
    """The variable with its rare labels as the one level `OTHER`, and its cells to match."""
    private = np.array([not is_impersonal(level) for level in variable.levels], dtype=bool)
    if not private.any() or len(codes) < SMALLEST_COHORT:
        return variable, codes
    known = ~np.isnan(codes)
    held, count = codes[known].astype(np.intp), len(variable.levels)
    if patients is not None:
        held = np.unique(patients[known] * count + held) % count
    rare = private & (np.bincount(held, minlength=count) < FEWEST_PATIENTS)
    if not rare.any():
        return variable, codes
    names = [OTHER if hide else level for level, hide in zip(variable.levels, rare, strict=True)]
    levels = (*(name for name in names if name != OTHER), OTHER)
    positions = np.array([*map(levels.index, names), np.nan])
    return replace(variable, levels=levels), positions[np.where(known, codes, -1).astype(np.intp)]
