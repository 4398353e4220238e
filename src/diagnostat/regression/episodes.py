"""Read the times of entry, and check that a patient's intervals make one follow-up."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from diagnostat.errors import DataError, Question, ask
from diagnostat.messages import Note
from diagnostat.regression.rows import first_row, only_rows
from diagnostat.tables.answered import AnsweredTable
from diagnostat.tables.checks.sample import accept
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.typing.variables import numbers

_DECIMALS = 9  # so that a computed 0.1 + 0.2 ends where 0.3 starts
_FEW_EVENTS_LOST = 0.02  # of all the events
_ENOUGH_PATIENTS = 3  # of each status, to show that it was copied


def read_entry(table: AnsweredTable, cohort: Cohort, name: str) -> tuple[Cohort, np.ndarray]:
    """The cohort's rows that were at risk for some time, and each entry by row of the table."""
    if table.column(name).is_date:
        raise DataError(
            "`entry` must be on the scale of `time`, such as an age or the days since diagnosis, "
            "but {name!r} holds dates. Add a column with the difference.",
            name=name,
        )
    entry = numbers(table.column(name, "numeric").cells, name).round(_DECIMALS)
    cohort = replace(cohort, y=cohort.y.round(_DECIMALS))
    cohort = only_rows(cohort, ~np.isnan(entry[cohort.rows]), Note("no time of entry"))
    lengths, is_event = cohort.y[:, 0] - entry[cohort.rows], cohort.y[:, 1] == 1
    if not is_event[lengths > 0].any() or np.mean(lengths < 0) > 0.5:
        raise DataError(
            "`entry` and `time` must be the start and the end of follow-up on one scale, but "
            "{time!r} is seldom after {name!r}. If it is a length, add the two to get the end.",
            name=name,
            time=cohort.outcome.time,
        )
    if lost := int(is_event[lengths <= 0].sum()):
        caution = Note(
            "Events left out because {time!r} is not after {name!r}: {count}. To keep an event on "
            "the day of entry, add half a day to its time.",
            name=name,
            time=cohort.outcome.time,
            count=lost,
        )
        cohort = _cautioned(cohort, caution)
    is_doubtful = (lengths < 0).any() or lost > _FEW_EVENTS_LOST * is_event.sum()
    if is_doubtful and name not in table.answers.get("accept", ()):
        message = Note(
            "In {count} row{count:plural}, first in row {row}, {time!r} is not after {name!r}, so "
            "there is no time at risk. Events among them: {lost}. Both columns must be on one "
            "scale: an end, and not a length. Correct the file, or leave these rows out.",
            count=int(np.sum(lengths <= 0)),
            row=first_row(cohort, lengths <= 0),
            time=cohort.outcome.time,
            name=name,
            lost=lost,
        )
        choice = accept(name, Note("Leave these rows out"))
        ask([Question("entry_after_exit", (name,), message, (choice,))])
    return only_rows(cohort, lengths > 0, Note("no time at risk")), entry


@dataclass(frozen=True)
class Episodes:
    """A cohort's rows as intervals."""

    cohort: Cohort
    entry: np.ndarray  # (n_rows,)

    def settled(self, accepted: Collection[str]) -> tuple[Cohort, bool]:
        """The cohort, and whether each patient's rows follow one another."""
        cohort = self.cohort
        if cohort.patients is None:
            return self._without_patients(), False
        order = np.lexsort((self.entry, cohort.patients))
        goes_on = np.diff(cohort.patients[order]) == 0
        earlier, later = order[:-1][goes_on], order[1:][goes_on]
        if not (overlaps := self.entry[later] < cohort.y[earlier, 0]).any():
            return self._with_events_once(earlier, later), True
        if (name := cohort.patient_column) and name not in accepted:
            message = Note(
                "Rows with the same {name!r} overlap in time, first in row {row}, so one patient "
                "would be at risk twice at once. Each row should start where the one before it "
                "ends. Correct the file, unless the rows are different eyes, teeth or relatives.",
                name=name,
                row=first_row(cohort, later[overlaps]),
            )
            choice = accept(name, Note("Each row is at risk in its own right"))
            ask([Question("overlapping_intervals", (name,), message, (choice,))])
        return cohort, False

    def _with_events_once(self, earlier: np.ndarray, later: np.ndarray) -> Cohort:
        """A merge often copies each patient's final status to all of their rows.

        Events that really recur would not always fill every row of one patient and none of another.
        """
        cohort, status = self.cohort, self.cohort.y[:, 1]
        assert cohort.patients is not None
        counts = [len(np.unique(cohort.patients[later[status[later] == k]])) for k in (0, 1)]
        if np.any(status[earlier] != status[later]) or min(counts) < _ENOUGH_PATIENTS:
            return cohort
        y = cohort.y.copy()
        y[earlier, 1] = 0.0
        decision = Note(
            "{name!r} was the same in all of each patient's rows, so it was read as the status at "
            "the end of the last one.",
            name=cohort.outcome.name,
        )
        return replace(cohort, y=y, decisions=(*cohort.decisions, decision))

    def _without_patients(self) -> Cohort:
        time = self.cohort.y[:, 0]
        joins, by_chance = (np.sum(self.entry == np.roll(time, by)) for by in (1, len(time) // 2))
        if joins < max(10, 0.1 * len(time), 3 * by_chance):
            return self.cohort
        caution = Note(
            "Many rows start where the one above ends, as one patient's intervals would, but each "
            "was counted as a patient. Name the patients' identifier in `patient_id`."
        )
        return _cautioned(self.cohort, caution)


def _cautioned(cohort: Cohort, caution: str) -> Cohort:
    return replace(cohort, notes=(*cohort.notes, caution), cautions=(*cohort.cautions, caution))
