"""Ask which column or level is which. A likely match comes first, but is never taken unasked."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from diagnostat.errors import Choice, DataError, Match
from diagnostat.fitted.matching.likeness import (
    MOST_LABELS,
    Offered,
    Wanted,
    likely_level,
    name_likeness,
    value_likeness,
)
from diagnostat.messages import Note
from diagnostat.tables.answered import AnsweredTable
from diagnostat.tables.reading import Table
from diagnostat.tables.typing.cells import decimal_marks, matching
from diagnostat.tables.typing.variables import level_codes, natural_order

_BEST = 4  # columns that a question spells out
_MOST_OFFERED = 300  # columns whose values are compared, besides those with a like name
_MANY_UNKNOWN = 0.25  # of the patients, where the model has a level for rare labels


def located(table: Table, name: str, names: Collection[str]) -> str | None:
    """The table's column for one of a model's `names`. With both T and t, neither is the other."""
    found = table.find(name)
    return None if found != name and found in names else found


def absent_questions(table: Table, wanted: Sequence[Wanted], names: Collection[str]) -> list[Match]:
    """One for each of `wanted` that the table lacks. `names` are all that the model knows."""
    if not (absent := [each for each in wanted if not located(table, each.name, names)]):
        return []
    taken = {*(located(table, name, names) for name in names), *table.renamed.values()}
    free = [name for name, count in Counter(table.names).items() if count == 1]
    free = [name for name in free if name not in taken]
    by_name = np.array([[name_likeness(each.name, name) for name in free] for each in absent])
    kept = [k for k in range(len(free)) if k < _MOST_OFFERED or by_name[:, k].any()]
    offered, by_name = [Offered.of(table, free[k]) for k in kept], by_name[:, kept]
    by_value = np.array([[value_likeness(each, other) for other in offered] for each in absent])
    same = (by_name == 1) & (by_value > 0)
    likely = same & (same.sum(axis=0) == 1) & (same.sum(axis=1, keepdims=True) == 1)
    scores = 2 * by_name + by_value + likely - 2 * (likely.any(axis=0) & ~likely)
    questions = []
    for each, row, is_likely in zip(absent, scores, likely.any(axis=1), strict=True):
        ranked = [offered[k] for k in np.argsort(-row, kind="stable")]
        best = min(_BEST, int(np.sum(row > 0)))
        questions.append(_column_question(each, ranked, best, bool(is_likely)))
    return questions


def _column_question(wanted: Wanted, ranked: list[Offered], best: int, is_likely: bool) -> Match:
    message = Note(
        "The table has no column {name!r}, which the model needs. In the model it is {values}. "
        "Which of the table's columns is that?",
        name=wanted.name,
        values=wanted.summary or Note("a number"),
    )
    choices = [
        Choice(_described(each.name, each.summary), {"rename": [f"{each.name}={wanted.name}"]})
        for each in ranked
    ]
    none = Choice(Note("None of these: name another with `rename`, or add it to the file"), {})
    return Match(
        "absent_column",
        (wanted.name,),
        message,
        (*choices[:best], none),
        subject=wanted.name,
        about=wanted.summary,
        is_likely=is_likely,
        others=tuple(choices[best:]),
    )


def _described(name: str, values: str) -> Note:
    if not values:
        return Note("{text}", text=name)
    return Note("{name}: {values}", name=name, values=values)


def label_questions(table: AnsweredTable, wanted: Wanted) -> Iterator[Match]:
    """One for each label that the model does not know."""
    name = str(table.find(wanted.name))
    try:
        codes, labels = level_codes(table.column(name, "categorical", wanted.levels).cells)
    except DataError:  # reading it says why
        return
    counts = dict(zip(labels, np.bincount(codes[codes >= 0]).tolist(), strict=True))
    known = {label: matching(label, wanted.variable.levels) for label in labels}
    asked = [label for label in labels if known[label] is None]
    if not 0 < len(asked) <= MOST_LABELS or _are_rare(table, wanted, asked, counts):
        return
    # In 1 and 2 for the model's 0 and 1, it is not only the 2 that means something else.
    is_shifted = all(map(decimal_marks, labels)) and not {*wanted.levels} <= {*known.values()}
    own = next((old for old, new in table.renamed.items() if new == name), name)
    for label in sorted(labels if is_shifted else asked, key=natural_order):
        likely = None if is_shifted and known[label] else likely_level(wanted, label, labels)
        yield _label_question(wanted, own, label, likely, counts[label], sum(counts.values()))


def _are_rare(
    table: AnsweredTable, wanted: Wanted, unknown: list[str], counts: dict[str, int]
) -> bool:
    """Whether the model's level for rare labels may stand for these."""
    if (other := wanted.variable.other) < 0:
        return False
    name = table.find(wanted.name)
    if name in map(table.find, table.answers.get("accept", ())):
        return True
    if name in table.renamed.values() and len(unknown) == len(counts):
        return False
    rows = sum(counts[label] for label in unknown)
    was_common = wanted.centiles is not None and wanted.centiles[-2] >= other
    return was_common or rows < max(3, _MANY_UNKNOWN * sum(counts.values()))


def _label_question(
    wanted: Wanted, own: str, label: str, likely: str | None, count: int, rows: int
) -> Match:
    name, share = wanted.name, count / rows
    message = Note(
        "In {name!r}, the table has {label!r} in {count:,} row{count:plural} ({share:.0%}). Which "
        "of the model's levels is that?",
        name=own,
        label=label,
        count=count,
        share=share,
    )
    choices = [
        Choice(_with_share(level, wanted.share(level)), {"recode": [f"{name}={label}:{level}"]})
        for level in sorted(
            wanted.levels,
            key=lambda level: (level != likely, abs((wanted.share(level) or share) - share)),
        )
    ]
    if wanted.variable.other >= 0:
        choices.append(Choice(Note("They are none of those"), {"accept": [name]}))
    choices.append(Choice(Note("Read those values as missing"), {"missing": [f"{name}={label}"]}))
    about = Note("{count:,} row{count:plural} ({share:.0%})", count=count, share=share)
    return Match(
        "unknown_label",
        (name,),
        message,
        tuple(choices),
        subject=f"{own} = {label}",
        label=label,
        about=about,
        is_likely=likely is not None,
    )


def _with_share(level: str, share: float | None) -> Note:
    if share is None:
        return Note("{text}", text=level)
    return Note("{level} ({share:.0%} of the model's patients)", level=level, share=share)
