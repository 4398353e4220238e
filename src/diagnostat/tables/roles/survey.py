"""The columns that describe how a survey's sample was drawn."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from diagnostat.tables.roles.names import words
from diagnostat.tables.typing.variables import is_numeric

_WEIGHT = r"(?:weights?|wts?|wgt|wght)"
# For each of `regress`'s keywords: names that mean nothing else, and names that may.
_NAMES = {
    "weights": (
        r"^wt(?:mec|int|saf|sog|dr|fa|ph2|s[a-z]\d|ss|[im]?rep)\w*(?: [a-z]+)?$|^wt (?:itv|ntr|tot)"
        rf"|(?:sampling|survey|svy|design|post ?strat\w*|expansion|raked|llcp) ?{_WEIGHT}"
        r"|^(?:p ?weights?|perwt\w*|discwt|finalwt|finalwgt|h?v005)$|(?:抽样|抽樣|调查|样本)[权權]",
        rf"(?:^|\w ?){_WEIGHT}(?: ?\d+| adj\w*)?$|^{_WEIGHT} "
        r"|^(?:w|pw|sw|s?ipt?w)$|[权權][重数數]|加权",
    ),
    "psu": (
        r"^\w{0,4} ?psu(?: id| [a-z]|\d)?$|primary sampling|sampling unit|^h?v021$"
        r"|抽[样樣]单[位元]",
        r"cluster|^(?:dnum|ea|community id|hosp nis)$|整群|群[号组]|^群$"
        r"|(?:社区|村居?|调查点)(?:编[号码])?$",
    ),
    "survey_strata": (
        r"^(?:sdmvstra|ststr|pstrat|varstr|kstrata|strat p|h?v022|nis stratum)$"
        r"|(?:sampling|survey|design|variance|pseudo) ?strat|抽[样樣]分?[层層]",
        r"\bstrat(?:a|um)?(?: ?id)?$|^分?[层層](?:号|别|编号|变量)?$",
    ),
}
_PATTERNS = {role: tuple(map(re.compile, names)) for role, names in _NAMES.items()}
_ANY = re.compile("|".join(name for names in _NAMES.values() for name in names))
_OF_A_SAMPLE = re.compile(r"samp|final|person|indiv|indv|household|\bhh|analy|\bpop|interview")
_WEIGHED = re.compile(
    r"birth|body|tumou?r|spec|loss|gain|change|dry|fet|placent|organ|liver|prostat|gland|graft"
    r"|molecul|\b(?:kg|g|lbs?)\b|^b ?wt|over ?weight|under ?weight"
)
_SAYS_WEIGHTING = re.compile(r"^s?ipt?w$|[权權][重数數]")


class DesignColumn(NamedTuple):
    name: str
    role: str  # the keyword of `regress` that takes it
    is_sure: bool  # by its name, which means nothing else
    stands_alone: bool  # it shows a survey, even with no other such column


def may_be_design(name: str) -> bool:
    return _ANY.search(words(name)) is not None


def design_column(name: str, cells: pd.Series) -> DesignColumn | None:
    spelt, known = words(name), cells.dropna()
    for role, (sure, possible) in _PATTERNS.items():
        is_sure = sure.search(spelt) is not None
        if not (is_sure or possible.search(spelt)) or known.nunique() < 2:
            continue
        if role != "weights":
            if known.nunique() <= len(known) / 2 and not (is_numeric(known) and any(known % 1)):
                return DesignColumn(name, role, is_sure, is_sure)
        elif is_numeric(known) and known.min() >= 0 and known.max() > 0:
            return _weight_column(name, known, is_sure)
    return None


def _weight_column(name: str, cells: pd.Series, is_sure: bool) -> DesignColumn | None:
    spelt = words(name)
    if is_sure or _SAYS_WEIGHTING.search(spelt):
        return DesignColumn(name, "weights", is_sure, True)
    if _WEIGHED.search(spelt):
        return None
    if is_unlike_a_body(cells.to_numpy(float)):
        return DesignColumn(name, "weights", False, spelt != "w")
    if _is_body(cells):
        return None
    return DesignColumn(name, "weights", False, _OF_A_SAMPLE.search(spelt) is not None)


def _is_body(cells: pd.Series) -> bool:
    return bool(cells.std() < (0.45 if 30 < cells.median() < 250 else 0.3) * cells.mean())


def is_unlike_a_body(values: np.ndarray) -> bool:
    """Whether positive numbers are too spread out, or too finely computed, to have been weighed."""
    values = values[values > 0]
    if len(values) < 20:
        return False
    middle, spread = np.median(values), values.std() / values.mean()
    is_scaled = abs(values.mean() - 1) < 0.02 and spread > 0.2
    computed = np.mean(np.abs(values - values.round(3)) > 1e-6) > 0.3
    return bool(
        is_scaled
        or (computed and (middle < 2.5 or spread > 0.6))
        or (middle > 200 and spread > 0.5)
    )
