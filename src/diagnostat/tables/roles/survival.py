"""A survival outcome: its times, beside a status that has been read."""

from dataclasses import dataclass, replace

import numpy as np

from diagnostat.errors import DataError, Question
from diagnostat.families.outcome import Outcome
from diagnostat.messages import Note
from diagnostat.tables.answered import AnsweredTable
from diagnostat.tables.checks.analyses import Capabilities
from diagnostat.tables.checks.outcomes import unseen_horizons
from diagnostat.tables.checks.status import blank_status, reversed_flag
from diagnostat.tables.checks.time_sources import TimeColumn
from diagnostat.tables.outcome import follow_up_times, negative_times
from diagnostat.tables.patient_records import whole_follow_up
from diagnostat.tables.typing.variables import OTHER, level_codes
from diagnostat.validation.endings import coded_endings


@dataclass(frozen=True)
class Target:
    """While there are questions, `outcome` and `y` are a guess that lets the other checks run."""

    outcome: Outcome
    y: np.ndarray  # for the rows asked for; NaN where it is missing
    notes: tuple[str, ...] = ()
    questions: tuple[Question, ...] = ()
    cautions: tuple[str, ...] = ()
    is_assumed: bool = False  # nobody said which label is the event


def with_later_rows(table: AnsweredTable, rows: np.ndarray) -> np.ndarray:
    """These rows, and then those that `one_row_per` adds to their follow-up."""
    if "one_row_per" not in table.answers:
        return rows
    firsts = table.first_rows()
    later = np.isin(firsts, rows) & (firsts != np.arange(len(table)))
    return np.concatenate([rows, np.flatnonzero(later)])


def with_checked_event(target: Target, times: np.ndarray | None) -> Target:
    """Ask if 1 may mean censored. Until the answer, 0 is taken for the event."""
    outcome = target.outcome
    if not target.is_assumed or not np.any(target.y == 0):
        return target
    event, other = str(outcome.event), str(outcome.non_event)
    if not (question := reversed_flag(outcome.name, event, other, target.y, times)):
        return target
    turned = replace(outcome, event=other, non_event=event)
    return replace(target, outcome=turned, y=1 - target.y, questions=(*target.questions, question))


def with_time(
    table: AnsweredTable,
    rows: np.ndarray,
    status: Target,
    name: str,
    horizon: object,
    analysis: Capabilities,
) -> Target:
    """`status` is that of `with_later_rows`, and the result that of `rows`."""
    horizons, accepted = _horizons(horizon), table.answers.get("accept", ())
    every, outcome = with_later_rows(table, rows), status.outcome
    ended, wanted = np.minimum(status.y, 1), horizons if analysis.needs_horizon else None
    source = TimeColumn(table, name, outcome.name, every, ended, wanted, name in accepted)
    times, of_times = source.read()
    status = with_checked_event(status, times)
    codes, of_blanks = status.y, None
    if len(every) == len(rows) and outcome.name not in accepted and np.isnan(codes).any():
        labels = level_codes(table.column(outcome.name, "categorical").cells.iloc[rows])[1]
        of_blanks = blank_status(outcome.name, labels, left_blank(table, outcome.name)[rows], times)
    if of_blanks:
        codes = np.nan_to_num(codes)
    y = coded_endings(times, codes, bool(outcome.competing))
    if len(every) > len(rows):
        y = whole_follow_up(y, table.first_rows()[every])[: len(rows)]
        if of_times and of_times.kind == "blank_time":  # another of the patient's rows may have it
            own = replace(source, rows=rows, ended=ended[: len(rows)])
            of_times = own.about_blanks(y[:, 0])
    if not np.any((y[:, 1] == 1) & (y[:, 0] >= 0)):
        raise DataError("No patient with the event has a follow-up time in {name!r}.", name=name)
    outcome = replace(status.outcome, time=name, horizons=horizons)
    questions = [*status.questions, *filter(None, (of_blanks, of_times))]
    numbered = table.sheet.cells.index[rows]
    if not of_times:
        questions += negative_times(name, y[:, 0], numbered)
    elif of_times.kind == "split_time":
        for part in of_times.columns:
            questions += negative_times(part, follow_up_times(table, part, True)[rows], numbered)
    if not (status.questions or of_times):
        questions += unseen_horizons(outcome, y, name in accepted)
    cautions: tuple[str, ...] = ()
    if outcome.non_event == OTHER and analysis.needs_horizon:
        cautions = (
            Note(
                "Outcomes other than {event!r} were treated as censoring. If they are competing "
                "events, the risks are too high.",
                event=outcome.event,
            ),
        )
    return Target(outcome, y, status.notes, tuple(questions), cautions)


def left_blank(table: AnsweredTable, name: str) -> np.ndarray:
    """Not counting the cells that the user said are missing."""
    unmarked = replace(table, options=replace(table.options, missing=()))
    return unmarked.column(name, "text").cells.isna().to_numpy()


def _horizons(horizon: object) -> tuple[float, ...]:
    try:
        given = [] if horizon is None else np.ravel(np.array(horizon, dtype=float)).tolist()
    except (TypeError, ValueError):
        given = [np.nan]
    if not all(0 < each < np.inf for each in given):
        raise DataError("`horizon` is {value!r}. Give a time above 0.", value=horizon)
    return tuple(dict.fromkeys(given))
