"""Predictors that give the outcome away, because they were recorded after it or define it."""

import re
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from diagnostat.errors import Question
from diagnostat.messages import Note
from diagnostat.tables.checks.sample import CheckedRows, accept, correlation, leave_out, ranks
from diagnostat.tables.roles.names import words
from diagnostat.tables.typing.variables import Variable, means_absent

LEAK_AUC, LEAK_CORRELATION = 0.98, 0.995
_ENOUGH = 10  # rows per class; fewer are often separated by chance
_NOT_DONE = re.compile(
    r"(?:not? ?(?:done|tested|performed|applicable|assessed|available|examined)|n/?a|/"
    r"|未.{1,2}|不适用)",
    re.IGNORECASE,
)
_AFTERWARDS = re.compile(
    r"\b(?:discharge\w*|death|died|outcome|final|patholog\w*|post ?op\w*|chemo\w*|treat\w*)\b"
    r"|出院|死亡|转归|结局|最终|病理|术后|化疗|治疗"
)
_SUSPECT_AUC = 0.8  # for a column that is named like something that happens afterwards
_BLANKS_AUC = 0.85  # for whether a column was filled in at all


def leak_questions(sample: CheckedRows) -> Iterator[Question]:
    """Also for accepted columns, of which the caller makes a caution."""
    if sample.outcome is None:
        return
    for position in np.flatnonzero(_related(sample)).tolist():
        variable = sample.variables[position]
        if evidence := _evidence(sample, variable, sample.cells[position]):
            message = Note(
                "{evidence} Was it recorded after the outcome was known, or does it define the "
                "outcome?",
                evidence=evidence,
            )
            known = accept(variable.name, Note("No: it is known beforehand, so keep it"))
            yield Question("leak", (variable.name,), message, (leave_out(variable.name), known))


def _related(sample: CheckedRows) -> np.ndarray:
    """Which variables are, at some cut or by their blanks, clearly related to the outcome."""
    cells, y = sample.cells, sample.y[sample.rows]
    if sample.classes is None:
        targets = sample.response
    else:
        classes = sample.classes[sample.rows]
        targets = classes[:, None] == np.unique(classes)[int(classes.max() == 1) :]
        targets = np.column_stack([targets, ranks(y[:, 0])]) if y.ndim == 2 else targets
    targets = ((targets - targets.mean(axis=0)) / (targets.std(axis=0) + 1e-12)).astype(np.float32)
    found = np.array([len(variable.levels) > 2 for variable in sample.variables])
    cuts = [cells > sample.quantile(share)[:, None] for share in (0.1, 0.5, 0.9)]
    for marked in (*cuts, np.isnan(cells)):
        sums = marked.astype(np.float32) @ np.column_stack([targets, np.ones(len(y), np.float32)])
        spread = np.sqrt(sums[:, -1] * (1 - sums[:, -1] / len(y)))
        found |= np.abs(sums[:, :-1]).max(axis=1, initial=0) > 3.3 * spread + 1e-3
    return found


def _evidence(sample: CheckedRows, variable: Variable, cells: np.ndarray) -> str | None:
    y, known = sample.y[sample.rows], ~np.isnan(cells)
    enough = known.sum() >= max(2 * _ENOUGH, 5 * len(variable.levels))
    if sample.classes is None:
        places = sample.response[:, 0] if known.all() else ranks(y[known])
        found = _with_an_amount(variable, cells[known], y[known], places) if enough else None
        return found or _blank_by_amount(variable.name, known, y)
    classes = sample.classes[sample.rows]
    timed = y.ndim == 2 and enough and not variable.levels
    if timed and abs(correlation(ranks(cells[known]), ranks(y[known, 0]))) >= LEAK_AUC:
        return Note("{name!r} is almost a copy of the follow-up time.", name=variable.name)
    area = _separation(variable, cells[known], classes[known]) if enough else 0.5
    if area >= LEAK_AUC:
        return Note(
            "{name!r} alone predicts the outcome almost perfectly (AUC {area:.3f}).",
            name=variable.name,
            area=area,
        )
    if area >= _SUSPECT_AUC and _AFTERWARDS.search(words(variable.name)):
        return Note(
            "{name!r} is named like something that happens later, and alone has an AUC of "
            "{area:.2f}.",
            name=variable.name,
            area=area,
        )
    return _one_sided(sample, variable, cells, classes) or _by_blanks(variable, cells, classes)


def _is_blank(variable: Variable, cells: np.ndarray) -> np.ndarray:
    undone = [n for n, level in enumerate(variable.levels) if _NOT_DONE.fullmatch(level)]
    return np.isnan(cells) | np.isin(cells, undone)


def _by_blanks(variable: Variable, cells: np.ndarray, classes: np.ndarray) -> str | None:
    blank = _is_blank(variable, cells)
    if blank.any() and (area := _separation(Variable(""), blank * 1.0, classes)) >= _BLANKS_AUC:
        return Note(
            "Whether {name!r} has a result at all predicts the outcome (AUC {area:.2f}).",
            name=variable.name,
            area=area,
        )
    return None


def _with_an_amount(
    variable: Variable, cells: np.ndarray, y: np.ndarray, places: np.ndarray
) -> str | None:
    """`places` are the ranks of `y`, on any scale."""
    score = _level_means(cells, y) if variable.levels else cells
    _, bands, sizes = np.unique(score, return_inverse=True, return_counts=True)
    found = max(
        abs(correlation(score / (np.abs(score).max() or 1), y / (np.abs(y).max() or 1))),
        abs(correlation((np.cumsum(sizes) - sizes / 2)[bands], places)),
    )
    if found >= LEAK_CORRELATION:
        return Note(
            "{name!r} is almost a copy of the outcome (correlation {found:.3f}).",
            name=variable.name,
            found=found,
        )
    if len(sizes) <= 6 and np.sum(sizes >= _ENOUGH) > 1:
        pairs = [(y[bands == band], y[bands == band + 1]) for band in range(len(sizes) - 1)]
        if min(abs(2 * area_between(*pair) - 1) for pair in pairs) > 0.995:
            return Note("{name!r} is the outcome cut into bands.", name=variable.name)
    return None


def _blank_by_amount(name: str, known: np.ndarray, y: np.ndarray) -> str | None:
    """A test that was done only for a high outcome, or only for a low one."""
    if min(known.sum(), (~known).sum()) < 2 * _ENOUGH:
        return None
    places = ranks(y)[known]
    low, high = np.quantile(places, [0.02, 0.98])
    width = min(1 - low, high)
    if width > 0.7 or known.sum() * -np.log(width) < 20:
        return None
    return Note(
        "{name!r} has a result only where the outcome is from {low:g} to {high:g}.",
        name=name,
        low=y[known].min(),
        high=y[known].max(),
    )


def _level_means(cells: np.ndarray, target: np.ndarray) -> np.ndarray:
    codes = cells.astype(np.intp)
    return np.bincount(codes, target)[codes] / np.bincount(codes)[codes]


def area_between(lower: np.ndarray, higher: np.ndarray) -> float:
    """The chance that one of `higher` is above one of `lower`."""
    lower, higher = np.sort(lower), np.sort(higher)
    below = np.searchsorted(lower, higher, "left") + np.searchsorted(lower, higher, "right")
    return float(below.mean() / (2 * len(lower)))


def _separation(variable: Variable, cells: np.ndarray, classes: np.ndarray) -> float:
    """The AUC between the two classes that the variable tells apart worst."""
    worst = 1.0
    large = np.flatnonzero(np.bincount(classes) >= _ENOUGH)
    for first, second in combinations(large, 2):
        both = (classes == first) | (classes == second)
        score, later = cells[both], classes[both] == second
        if variable.levels:
            score = _level_means(score, later)
        area = area_between(score[~later], score[later])
        if (worst := min(worst, max(area, 1 - area))) < _SUSPECT_AUC:
            break
    return worst if len(large) > 1 else 0.5


def _one_sided(
    sample: CheckedRows, variable: Variable, cells: np.ndarray, classes: np.ndarray
) -> str | None:
    """A test or a treatment that only one class of patients was given."""
    blank = _is_blank(variable, cells)
    sizes, name = np.bincount(classes), variable.name
    subsets = {"recorded": ~blank, "blank": blank}
    # One of several diagnoses may well have a sign of its own, and so may a good test.
    if len(sizes) == 2 and not sample.analysis.judges_tests:
        subsets["present"] = ~blank & (cells != 0)
        subsets |= {
            level: cells == n
            for n, level in enumerate(variable.levels[:20])
            if not means_absent(level)
        }
    for kind, chosen in subsets.items():
        counts = np.bincount(classes[chosen], minlength=len(sizes))
        most, total = int(counts.argmax()), int(counts.sum())
        share = sizes[most] / len(classes)
        # A sign that rules the event out is ordinary. One that rules it in without fail is not.
        telling = share <= 0.5 or (most == 1 and share <= 0.75)
        telling |= kind in ("recorded", "blank") and counts[most] >= share * sizes[most]
        pure = total - counts[most] <= total // 50 and counts[most] >= max(15, 0.3 * sizes[most])
        if not (telling and pure):
            continue
        # The evidence against chance, as a Chernoff bound.
        rate = min(counts[most] / total, 1 - 1e-9)
        surprise = rate * np.log(rate / share) + (1 - rate) * np.log(
            (1 - rate) / (1 - share + 1e-12)
        )
        if rate > share and total * surprise > 16 + np.log(len(sample.variables)):
            return _said(name, kind, total, int(counts[most]), variable.levels)
    return None


def _said(name: str, kind: str, total: int, same: int, levels: tuple[str, ...]) -> str:
    if kind == "recorded":
        which = Note("has a result")
    elif kind == "blank":
        which = Note("has no result")
    elif kind == "present":
        which = Note("is other than {level!r}", level=levels[0] if levels else 0)
    else:
        which = Note("is {level!r}", level=kind)
    return Note(
        "{name!r} {which} in {total} rows, and {same} of them have the same outcome.",
        name=name,
        which=which,
        total=total,
        same=same,
    )
