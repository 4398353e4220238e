"""Rows that are not one patient each: counts, matched sets, and records split over rows."""

import re
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from diagnostat.errors import Choice, DataError, Question, listing
from diagnostat.messages import Note
from diagnostat.options.declared.rows import OF_ROWS
from diagnostat.tables.answered import MOST_COUNTED, AnsweredTable
from diagnostat.tables.checks.sample import CheckedRows, accept, codes_of
from diagnostat.tables.roles.assignment import SortedColumns
from diagnostat.tables.roles.names import patient_rank, words
from diagnostat.tables.typing.variables import is_numeric, level_codes

_COUNT = re.compile(
    r"^(?:n|num|number|no|wt|weights?|cases|patients|total)$|\b(?:counts?|freq\w*)$"
    r"|^(?:n|num|number|no) (?:of )?(?:patients|cases|people|subjects|obs)$|例[数數]|[频頻人][数數]"
)
_PLAIN_COUNT = re.compile(
    r"^(?:n|counts?|freq\w*|cases|(?:n |number of )?patients|[例频頻人][数數])$"
)
_MOST_CELLS = 5_000
_FEWEST_SETS = 10


def count_questions(sample: CheckedRows, aside: Mapping[str, pd.Series]) -> Iterator[Question]:
    """A row for each combination of a few categories, as no list of patients has."""
    n_rows = len(sample.y)
    if not 4 <= n_rows <= _MOST_CELLS or len(sample.variables) > 12:
        return
    timed = sample.y.ndim > 1
    columns = {variable.name: cells for variable, cells in sample.columns()}
    numbers = {variable.name: cells for variable, cells in sample.columns() if not variable.levels}
    numbers |= {n: c.to_numpy(float, na_value=np.nan) for n, c in aside.items() if is_numeric(c)}
    codes = {name: codes_of(cells) for name, cells in columns.items()}
    codes[""] = codes_of(sample.y[:, 1:] @ [1, 2][: sample.y.shape[1] - 1] if timed else sample.y)
    # A life table has a row for each combination at each time.
    times = codes_of(sample.y[:, 0]) if timed else np.zeros(n_rows, np.intp)
    places = pd.Series(times).groupby(times).cumcount().to_numpy()
    for name in sorted(numbers, key=lambda name: not _COUNT.search(words(name))):
        cells, named = numbers[name], _COUNT.search(words(name))
        counts = np.all((cells >= 0) & (cells % 1 == 0)) and n_rows < cells.sum() <= MOST_COUNTED
        if not counts or np.all(np.diff(cells) == 1) or (name in aside and not named):
            continue
        others = [codes[other] for other in codes if other != name]
        few = [each for each in others if each.max() < min(12, n_rows / 2)]
        # A column of percentages may stand beside the counts.
        if len(few) < max(2, len(others) - bool(named)) or codes[""].max() >= min(12, n_rows / 2):
            continue
        grid = np.prod([each.max() + 1.0 for each in few])
        if len(np.unique([*few, times], axis=1).T) < n_rows:
            continue
        by_chance = np.prod(1 - places / grid)  # that no two patients are alike
        complete = n_rows == grid * (times.max() + 1) and cells.sum() >= 20
        if not named and times.max() >= n_rows / 3:
            continue
        is_plain = timed and _PLAIN_COUNT.search(words(name))  # times seldom repeat anyway
        if complete or is_plain or by_chance < (0.5 if named else 0.003):
            if name in sample.accepted:
                return
            message = Note(
                "No two rows have the same categories, and {name!r} holds whole numbers that add "
                "up to {total:,}. Does each row stand for that many patients?",
                name=name,
                total=int(cells.sum()),
            )
            choices = (
                Choice(Note("Yes, it counts patients"), {"counts": name}),
                accept(name, Note("No, each row is one patient")),
            )
            yield Question("counts", (name,), message, choices)
            return


def sets_with_one(codes: np.ndarray, marked: np.ndarray) -> tuple[int, int] | None:
    """How many groups there are, and how many have one of the rarer mark; None if by chance."""
    known = codes >= 0
    sizes, cases = np.bincount(codes[known]), np.bincount(codes[known], marked[known])
    sizes, cases = sizes[sizes > 0], cases[sizes > 0]
    if len(sizes) < _FEWEST_SETS or not 2 <= np.median(sizes) <= 12:
        return None
    share = cases.sum() / sizes.sum()
    if share > 0.5:
        share, cases = 1 - share, sizes - cases
    found = int(np.sum((cases == 1) & (sizes > 1)))
    chances = sizes * share * (1 - share) ** (sizes - 1) * (sizes > 1)
    spread = np.sqrt(np.sum(chances * (1 - chances)))
    return (
        (len(sizes), found)
        if found >= max(0.85 * len(sizes), chances.sum() + 3.1 * spread)
        else None
    )


def matched_questions(sample: CheckedRows, keys: Mapping[str, np.ndarray]) -> Iterator[Question]:
    """Small groups of rows, nearly each with a case and a control, as chance would not give."""
    if sample.outcome is None or not sample.outcome.is_binary:
        return
    for name, codes in keys.items():
        if not (found := sets_with_one(codes, sample.y)):
            continue
        if name in sample.accepted:
            return
        message = Note(
            "{name!r} forms {count} groups of rows, and {found} of them hold exactly one patient "
            "with the rarer outcome. Are these matched sets? Ignoring the matching biases odds "
            "ratios towards 1, and risks from such a sample are not those of a population.",
            name=name,
            count=found[0],
            found=found[1],
        )
        choices = []
        if sample.analysis.takes_strata:
            label = Note("Yes: compare within sets, by conditional logistic regression")
            choices.append(Choice(label, {"strata": name}))
        if codes.min() >= 0:
            label = Note("Keep each group's rows together, without comparing within it")
            choices.append(Choice(label, {"patient_id": name}))
        choices.append(accept(name, Note("No, the rows were not matched")))
        yield Question("matched_sets", (name,), message, tuple(choices))
        return


def split_record_questions(
    table: AnsweredTable,
    every_row: np.ndarray,
    rows: np.ndarray,
    columns: SortedColumns,
    patient_id: str | None,
    outcome: str,
) -> list[Question]:
    """Columns filled in for a patient, but not in the `rows` that have the outcome."""
    if patient_id == "" or table.answers.keys() & OF_ROWS:
        return []
    ranks = {name: patient_rank(name, cells) for name, cells in columns.identifiers.items()}
    keys = [patient_id] if patient_id else [name for name in ranks if ranks[name] is not None]
    if not keys and len(rows) < len(every_row):  # it counts up in the rows that have an outcome
        keys = [name for name in columns.identifiers if name == table.names[0]]
    names = [*columns.variables, *(n for n, why in columns.set_aside.items() if why == "empty")]
    for key in keys[:3]:
        cells = table.raw(key).iloc[every_row[:20_000]]
        if key in table.answers.get("accept", ()) or cells.is_unique:
            continue
        codes = np.full(len(table), -1)
        codes[every_row] = level_codes(table.column(key, "text").cells.iloc[every_row])[0]
        codes = np.where(codes < 0, codes.max() + 1 + np.arange(len(codes)), codes)
        if question := _split_record(table, key, codes, rows, names[:200], outcome):
            return [question]
    return []


def _split_record(
    table: AnsweredTable,
    key: str,
    codes: np.ndarray,
    rows: np.ndarray,
    names: list[str],
    outcome: str,
) -> Question | None:
    filled = {}
    for name in names:
        try:
            filled[name] = table.column(name).cells.notna().to_numpy()
        except DataError:
            continue
    if not filled:
        return None
    # An empty row beside a patient's full one is only left out.
    useful = np.any(list(filled.values()), axis=0)[rows]
    has_useful = np.bincount(codes[rows], useful, codes.max() + 1) > 0
    rows = rows[useful | ~has_useful[codes[rows]]]
    apart = []
    for name, known in filled.items():
        if known[rows].mean() > 0.7:
            continue
        times = np.bincount(codes, known)
        stranded = ~known[rows] & (times[codes[rows]] > 0)
        once = np.mean(times[times > 0] == 1) > 0.9 if known.any() else False
        if stranded.mean() > (0.3 if once else 0.8):
            apart.append(name)
    if not apart:
        return None
    message = Note(
        "Each {key!r} has several rows, and the values of {names} are not in the rows that hold "
        "the outcome. Are a patient's rows parts of one record, as in a REDCap export?",
        key=key,
        names=listing(apart),
    )
    choices = [accept(key, Note("No: use each row that has an outcome as it is"))]
    if table.column(outcome, "categorical").cells.groupby(codes).nunique().max() == 1:
        label = Note("Yes: join them, keeping each column's first value")
        choices.insert(0, Choice(label, {"join_rows": key}))
    else:
        label = Note("Yes: copy each patient's value to the rows where it is blank")
        choices.insert(0, Choice(label, {"fill": [f"{name}=same {key}" for name in apart]}))
    return Question("split_records", (key, *apart), message, tuple(choices))
