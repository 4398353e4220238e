"""The validation set that `holdout` draws from a cohort whose questions are settled."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from diagnostat.errors import DataError
from diagnostat.families.registry import family_of
from diagnostat.judging.scheme import FEWEST_PER_CLASS, patient_counts
from diagnostat.messages import Note
from diagnostat.serving.new_cohort import NewCohort
from diagnostat.study.cohorts.naming import RANDOM
from diagnostat.study.cohorts.sources import CohortSource, part_of
from diagnostat.study.plan import Plan
from diagnostat.tables.answered import AnsweredTable, open_answered
from diagnostat.tables.cohort import Cohort, Flow
from diagnostat.tables.named_columns import read_levels
from diagnostat.tables.reading import Table, as_names
from diagnostat.tables.roles.linking import REPEATED, repeats_note
from diagnostat.tables.roles.names import named_as_identifier
from diagnostat.tables.typing.cells import level_name, matching
from diagnostat.tables.typing.variables import OTHER, Variable, encode_column, level_codes
from diagnostat.validation.folds import hold_out

_QUINTILES = (0.2, 0.4, 0.6, 0.8)
_STREAM = 73  # so that the split's random numbers are not the folds'


def split_at_random(
    plan: Plan, table: AnsweredTable, whole: Cohort, without: Callable[[np.ndarray], Cohort]
) -> tuple[Cohort, CohortSource]:
    """The training set and the validation set.

    `without` reads the table again, less the marked `patient_rows`, so that not even a variable's
    levels are learnt from the validation set.
    """
    drawn = _draw(plan, table, whole)
    _require_every_outcome(plan, whole, drawn)
    everyone = table.patient_rows()
    taken = np.zeros(len(everyone), dtype=bool)
    taken[np.flatnonzero(np.isin(everyone, whole.rows))[drawn]] = True
    repeats = np.isin(everyone, [] if whole.repeats is None else whole.repeats)
    try:
        training = without(taken | repeats)
    except DataError as error:
        if error.questions:
            raise
        raise DataError("In the training set of `holdout`: {note}", note=error.message) from None
    if repeats.any():
        training = _with_repeats_counted(training, whole)
    if whole.patients is not None:  # a part may be too small to show that patients repeat
        owners = np.arange(len(table)) + len(whole.y)
        owners[whole.rows] = whole.patients
        patients = pd.factorize(owners[training.rows])[0]
        training = replace(training, patients=patients, patient_column=whole.patient_column)
    validation = _validation_set(table, whole, training, drawn)
    return training, CohortSource(RANDOM, table, drawn=validation)


def _with_repeats_counted(training: Cohort, whole: Cohort) -> Cohort:
    """Rows that repeat another were hidden with the validation set, but are in neither set."""
    count, held = whole.flow.left_out[REPEATED], Note("kept for validation")
    left_out = training.flow.left_out | {
        held: training.flow.left_out[held] - count,
        REPEATED: count,
    }
    return replace(
        training,
        flow=replace(training.flow, left_out=left_out),
        repeats=whole.repeats,
        notes=(*training.notes, repeats_note(count, len(whole.y))),
    )


def _draw(plan: Plan, table: Table, whole: Cohort) -> np.ndarray:
    """No predictor has a say. Rows are put in order of outcome and identifier, if there is one."""
    assert plan.holdout is not None
    strata = _strata(plan, table, whole)
    order = np.lexsort((_identifiers(table, whole), *whole.y.reshape(len(strata), -1).T))
    patients = None if whole.patients is None else whole.patients[order]
    rng = np.random.default_rng([plan.seed, _STREAM])
    return hold_out(strata[order], plan.holdout, rng, patients)[np.argsort(order)]


def _strata(plan: Plan, table: Table, whole: Cohort) -> np.ndarray:
    """By class, then by centre, then by the fifth of a measurement or of the follow-up."""
    outcome, keys = whole.outcome, [family_of(whole.outcome).strata(whole.y)]
    for name in table.require(as_names(plan.split_by)):
        keys.append(read_levels(table, name, whole.rows, whole.patients, "split_by")[0])
    if outcome.facts.is_amount or outcome.facts.has_time:
        amounts = whole.y.reshape(len(whole.y), -1)[:, 0]
        cuts = np.unique([*np.quantile(amounts, _QUINTILES), *outcome.horizons])
        keys.append(np.searchsorted(cuts, amounts))
    return np.unique(np.column_stack(keys), axis=0, return_inverse=True)[1].ravel()


def _identifiers(table: Table, whole: Cohort) -> np.ndarray:
    """Each row's rank in the column that best tells rows apart, of those that name patients."""
    predictors = {variable.name for variable in whole.variables}
    names = [
        name
        for name in table.names
        if name == whole.patient_column
        or whole.set_aside.get(name) == "identifier"
        or (name not in predictors and named_as_identifier(name) and table.names.count(name) == 1)
    ]
    columns = (table.raw(name).iloc[whole.rows].map(level_name) for name in names)
    ranks = [pd.factorize(cells, sort=True)[0] for cells in columns]
    return max(ranks, key=np.max, default=np.zeros(len(whole.y)))


def _require_every_outcome(plan: Plan, whole: Cohort, drawn: np.ndarray) -> None:
    labels = family_of(whole.outcome).strata_labels
    tested, trained = patient_counts(whole, drawn), patient_counts(whole, ~drawn)
    for label, in_validation, in_training in zip(labels, tested, trained, strict=True):
        if in_validation < 1 + (len(labels) == 1) or in_training < FEWEST_PER_CLASS:
            raise DataError(
                "Holding out {share:g} leaves {trained} patients with {label!r} to train on and "
                "{tested} to validate on, which is too few. Change `holdout`, or leave it out.",
                share=plan.holdout,
                label=label,
                trained=in_training,
                tested=in_validation,
            )


def _validation_set(
    table: AnsweredTable, whole: Cohort, training: Cohort, drawn: np.ndarray
) -> NewCohort:
    """These values were checked with the others, so nothing is asked and nobody is left out."""
    rows = whole.rows[drawn]
    filled = open_answered(table, stored={"fill": training.cell_answers.get("fill", ())})
    analysed = part_of(filled, np.isin(np.arange(len(table)), whole.rows))
    places = np.searchsorted(np.unique(whole.rows), rows)
    labelled = {variable.name for variable in whole.variables if variable.levels}
    values, notes = np.empty((len(rows), len(training.variables)), order="F"), []
    for position, variable in enumerate(training.variables):
        kind = "categorical" if variable.levels or variable.name in labelled else "numeric"
        cells = analysed.column(variable.name, kind, variable.levels).cells.iloc[places]
        values[:, position] = encode_column(_known(cells, variable), variable)
        if count := int(np.sum(np.isnan(values[:, position]) & cells.notna())):
            notes.append(
                Note(
                    "In {name!r}, a value that nobody in the training set has was treated as "
                    "blank: {count} row{count:plural}.",
                    name=variable.name,
                    count=count,
                )
            )
    cohort = Cohort(
        outcome=training.outcome,
        variables=training.variables,
        values=values,
        y=whole.y[drawn],
        rows=rows,
        patients=None if whole.patients is None else pd.factorize(whole.patients[drawn])[0],
        set_aside={},
        notes=tuple(notes),
        patient_column=whole.patient_column,
        answers=whole.answers,
        flow=Flow(len(table), len(rows)),
        row_numbers=table.sheet.cells.index.to_numpy()[rows],
    )
    return NewCohort(cohort, table, False)


def _known(cells: pd.Series, variable: Variable) -> pd.Series:
    if not variable.levels:
        return pd.to_numeric(cells.astype(object), errors="coerce")
    codes, labels = level_codes(cells)
    known = [OTHER in variable.levels or matching(each, variable.levels) for each in labels]
    return cells.where(np.array([*map(bool, known), False])[codes])
