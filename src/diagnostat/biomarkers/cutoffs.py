"""A marker's direction and cut-off: given by the user, or chosen from some of the patients."""

import math
import operator
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from diagnostat.errors import DataError, listing, require_choice
from diagnostat.messages import Note
from diagnostat.options.signs import COMPARISON, plain
from diagnostat.tables.typing.cells import matching
from diagnostat.tables.typing.variables import natural_order

Cutoffs = Mapping[str, float | str] | Sequence[str] | str | None
_COMPARISONS = {"≥": operator.ge, ">": operator.gt, "≤": operator.le, "<": operator.lt}
_ENTRY = re.compile(
    rf"(.+?)\s*(?:[=＝]\s*)??({COMPARISON.pattern})\s*((?:(?!{COMPARISON.pattern}).)+)"
)


class CutoffRule(NamedTuple):
    """A patient is positive if `value SIGN cutoff`. With no sign, the data give the direction."""

    sign: str
    cutoff: float

    @property
    def higher(self) -> bool:
        return self.sign in ("≥", ">")

    def calls(self, values: np.ndarray) -> np.ndarray:
        return _COMPARISONS[self.sign](values, self.cutoff)


def given_rules(
    cutoffs: Cutoffs,
    labels: Mapping[str, Sequence[str]],
    set_aside: Mapping[str, str] | None = None,
) -> dict[str, CutoffRule]:
    """From entries such as "crp>=10" or "crp=10", or from {"crp": ">=10"} or {"crp": 10}.

    `labels` has every marker, with those of a yes/no test, whose entry names the positive one, and
    those of grades, as in "stage>=III".
    """
    if isinstance(cutoffs, Mapping):
        cutoffs = [f"{name}={value}" for name, value in cutoffs.items()]
    rules: dict[str, CutoffRule] = {}
    for entry in [cutoffs] if isinstance(cutoffs, str) else cutoffs or ():
        entry = str(entry).strip()
        if (named := _by_label(entry, labels)) and named[0] not in rules:
            rules[named[0]] = named[1]
            continue
        found = _ENTRY.fullmatch(entry)
        if found and set_aside and found[1] in set_aside.keys() - labels.keys():
            raise DataError(
                "`cutoffs` names {name!r}, which was set aside: {why}.",
                name=found[1],
                why=set_aside[found[1]],
            )
        if found:
            require_choice(Note("marker"), found[1], labels)
        rule = found and _rule(found[1], _sign(found[2]), found[3], labels[found[1]])
        if not found or not rule or found[1] in rules:
            raise DataError(
                "`cutoffs` has {entry!r}. Give each marker once, as in crp>=10, albumin<3.5 or "
                "crp=10.",
                entry=entry,
            )
        rules[found[1]] = rule
    return rules


def _by_label(entry: str, labels: Mapping[str, Sequence[str]]) -> tuple[str, CutoffRule] | None:
    """A label may itself hold a sign, as ">20" does."""
    for found in COMPARISON.finditer(entry):
        name = entry[: found.start()].rstrip("=＝ ")
        own = labels.get(name, ())
        if (label := matching(entry[found.end() :].strip(), own)) is None:
            continue
        sign, position = _sign(found[0]), own.index(label)
        if len(own) > 2:
            return name, CutoffRule(sign, position + 1.0)
        if not sign:
            middle = sum(natural_order(each)[0] for each in own) / 2
            return name, CutoffRule("≤≥"[position], middle if math.isfinite(middle) else 0.5)
    return None


def _sign(text: str) -> str:
    sign = plain(text).lstrip("=")
    return {">=": "≥", "<=": "≤"}.get(sign, sign)


def _rule(name: str, sign: str, text: str, labels: Sequence[str]) -> CutoffRule | None:
    if len(labels) > 2:
        raise DataError(
            "{name!r} has the grades {grades}. In `cutoffs`, name one, as {name}>={label}.",
            name=name,
            grades=listing(labels),
            label=labels[-1],
        )
    if any(natural_order(label)[0] == math.inf for label in labels):
        raise DataError(
            "{name!r} is a yes/no test. In `cutoffs`, give its positive result, as {name}={label}.",
            name=name,
            label=labels[1],
        )
    is_valid = math.isfinite(cutoff := _number(text)) and sign in ("", *_COMPARISONS)
    return CutoffRule(sign, cutoff) if is_valid else None


def _number(text: str) -> float:
    try:
        return float(plain(text))
    except ValueError:
        return math.nan


class Choices(NamedTuple):
    """One for each training sample. The cut-off lies between two of its neighbouring values."""

    higher: np.ndarray
    below: np.ndarray
    above: np.ndarray

    @property
    def cutoffs(self) -> np.ndarray:
        return self.below / 2 + self.above / 2


def youden_indices(
    ranks: np.ndarray, events: np.ndarray, folds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Youden's index of a cut above each rank, and the controls and the cases at each rank.

    Each has a row for the patients outside each fold, and last for all of them. The index is
    multiplied by the number of pairs, which makes it whole, so that ties are exact.
    """
    count, size = int(folds.max()) + 1, int(ranks.max()) + 1
    sample = folds + count * np.arange(len(folds))[:, None]
    counts = np.zeros((2, len(folds) * count + 1, size), dtype=np.int32)
    np.add.at(
        counts.ravel(), ((events * counts.shape[1] + sample) * size + ranks).ravel(), np.int32(1)
    )
    everyone = counts[:, :count].sum(axis=1, keepdims=True, dtype=np.int32)
    controls, cases = np.subtract(everyone, counts, out=counts)
    n_controls, n_cases = counts.sum(axis=2, keepdims=True)
    youden = controls * n_cases
    youden -= cases * n_controls
    return np.cumsum(youden, axis=1, out=youden), counts


def choose(
    distinct: np.ndarray,
    ranks: np.ndarray,
    events: np.ndarray,
    folds: np.ndarray,
    upward: bool = False,
) -> Choices:
    """For the patients outside each fold, and last for all of them: Youden's cut-off.

    The direction is the one with an AUC of at least 0.5, unless it must be `upward`. Of tied
    cut-offs, the most sensitive is taken. `distinct[ranks]` are the values, and `folds` is
    (n_repeats, n_rows).
    """
    (youden, counts), size = youden_indices(ranks, events, folds), len(distinct)
    # The AUC exceeds 0.5 by the cases' mean of that index, midway through their own value.
    after = np.einsum("ij,ij->i", counts[1], youden, dtype=float)
    higher = after + np.einsum("ij,ij->i", counts[1, :, 1:], youden[:, :-1], dtype=float) >= 0
    higher |= upward
    place = youden.argmax(axis=1)
    place[~higher] = size - 1 - youden[~higher, ::-1].argmin(axis=1)
    return around(distinct, np.logical_or.reduce(counts), place, higher)


def around(
    distinct: np.ndarray, present: np.ndarray, place: np.ndarray, higher: np.ndarray
) -> Choices:
    """The cut above each sample's `place`, between two values that are `present` in that sample."""
    size = len(distinct)
    beyond = np.arange(size) > place[:, None]
    below = size - 1 - (present & ~beyond)[:, ::-1].argmax(axis=1)
    return Choices(higher, distinct[below], distinct[(present & beyond).argmax(axis=1)])


def rounded(cutoff: float, below: float, above: float) -> float:
    """With at least three digits, and as many more as keep it between the same two patients."""
    digits = (float(f"{cutoff:.{count}g}") for count in range(3, 17))
    return next((each for each in digits if below < each < above), cutoff)
