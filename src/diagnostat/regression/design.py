"""How a table's rows were sampled and followed: late entry, strata, and a survey's design."""

from dataclasses import astuple, dataclass, replace

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, option
from diagnostat.families.facts import Facts
from diagnostat.linear.unpenalized.response import Response
from diagnostat.messages import Note
from diagnostat.regression.episodes import Episodes, read_entry
from diagnostat.regression.rows import only_rows
from diagnostat.regression.survey_columns import read_survey
from diagnostat.tables.answered import AnsweredTable
from diagnostat.tables.cohort import Cohort
from diagnostat.validation.survey import Survey


@dataclass(frozen=True)
class DesignColumns:
    """By the keywords of `regress`. They are never predictors."""

    entry: str | None = None
    strata: str | None = None
    weights: str | None = None
    psu: str | None = None
    survey_strata: str | None = None

    @property
    def named(self) -> dict[str, str]:
        return {keyword: name for keyword, name in vars(self).items() if name}

    @property
    def is_survey(self) -> bool:
        return bool(self.weights or self.psu or self.survey_strata)

    def spelt(self, table: AnsweredTable, outcome: str, time: str | None) -> "DesignColumns":
        """As the table spells them. Only the column of strata may play a second part."""
        spelt = DesignColumns(*(name and table.require([name])[0] for name in astuple(self)))
        own = {"outcome": outcome, "time": time}
        parts = {key: table.require([str(name)])[0] for key, name in own.items() if name}
        for keyword, name in spelt.named.items():
            others = [key for key in parts if parts[key] == name and key != "strata"]
            if others:
                raise DataError(
                    "Column {name!r} is given as both {first} and {second}. Change one of them.",
                    name=name,
                    first=option(others[0]),
                    second=option(keyword),
                )
            parts[keyword] = name
        return spelt


@dataclass(frozen=True)
class StudyDesign:
    """Its arrays are by row of the table, so it serves any part of the cohort it was read for."""

    columns: DesignColumns = DesignColumns()
    entry: np.ndarray | None = None
    survey: Survey | None = None
    is_split: bool = False  # a patient's rows are successive intervals of one follow-up

    def response(self, cohort: Cohort) -> Response:
        """The cohort's outcome under this design. In a survey, its rows are a subpopulation."""
        patients, groups = (
            None if codes is None else np.unique(codes, return_inverse=True)[1]
            for codes in (cohort.patients, cohort.strata)
        )
        if patients is not None and patients.max() + 1 == len(patients):
            patients = None
        if patients is not None and not patients.any():
            raise DataError(
                "Column {name!r} holds one patient. Choose another.", name=cohort.patient_column
            )
        survey = self.survey and self.survey.of_rows(cohort.rows)
        if survey and survey.df < 1:
            raise DataError(
                "No stratum of the survey has two sampling units among the rows used, so no error "
                "can be estimated. Check `psu` and `survey_strata`, or use a wider population."
            )
        timed = cohort.outcome.facts.has_time
        return Response(
            cohort.outcome,
            cohort.y,
            patients,
            sets=None if timed else groups,
            strata=groups if timed else None,
            entry=None if self.entry is None else self.entry[cohort.rows],
            survey=survey,
            is_split=self.is_split and patients is not None,
        )


PLAIN = StudyDesign()  # independent patients, or repeated ones, all followed from the start


def read_design(
    table: AnsweredTable, cohort: Cohort, columns: DesignColumns
) -> tuple[Cohort, StudyDesign]:
    """The cohort without the rows that have no place in the design, and the design."""
    _require_possible(columns, cohort.outcome.facts, cohort.outcome.name)
    design, before = StudyDesign(columns), cohort.flow.left_out
    if columns.is_survey:
        cohort, survey = read_survey(
            table, cohort, columns.weights, columns.psu, columns.survey_strata
        )
        design = replace(design, survey=survey)
    if cohort.strata is not None and cohort.outcome.facts.has_time:
        cohort = only_rows(cohort, cohort.strata >= 0, Note("no stratum"))
    if columns.entry:
        cohort, entry = read_entry(table, cohort, columns.entry)
        episodes = Episodes(cohort, entry[cohort.rows])
        cohort, is_split = episodes.settled(table.answers.get("accept", ()))
        design = replace(design, entry=entry, is_split=is_split)
    notes = (
        Note("Rows left out for {reason}: {count}.", reason=reason, count=count)
        for reason, count in cohort.flow.left_out.items()
        if reason not in before
    )
    return replace(cohort, notes=(*cohort.notes, *notes)), design


def ties_unlike_rows(table: AnsweredTable, cohort: Cohort, columns: DesignColumns) -> bool:
    """Whether rows were taken for copies of one patient, though the design tells them apart."""
    if cohort.patients is None or cohort.patient_column or not columns.named:
        return False
    alike = pd.DataFrame(np.column_stack([cohort.patients, cohort.y]))
    cells = {key: table.raw(name).to_numpy()[cohort.rows] for key, name in columns.named.items()}
    return bool(alike.assign(**cells).duplicated().sum() < alike.duplicated().sum())


def _require_possible(columns: DesignColumns, facts: Facts, outcome: str) -> None:
    if columns.named and facts.has_competing:
        raise DataError(
            "Fine and Gray's model is not available with {option}. Leave out `competing` to get "
            "cause-specific hazard ratios, for which the other event ends the follow-up.",
            option=option(next(iter(columns.named))),
        )
    if columns.entry and not facts.has_time:
        raise DataError("`entry` is when follow-up starts. Name the column of its end in `time`.")
    if not columns.strata or facts.has_time:
        return
    if "matching" not in facts.supports:
        raise DataError(
            "`strata` is for an outcome of two classes or a time to an event, which {name!r} is "
            "not. A survey's strata go in `survey_strata`.",
            name=outcome,
        )
    if columns.is_survey:
        raise DataError(
            "`strata` names matched sets here, which cannot be analysed as a survey. A survey's "
            "strata go in `survey_strata`."
        )
