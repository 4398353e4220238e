"""External validation: a saved model on patients that it has never seen."""

from dataclasses import dataclass, replace
from importlib import import_module

import numpy as np

from diagnostat.errors import DataError
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.messages import Note
from diagnostat.study.analyses.characteristics import Characteristic, characteristics
from diagnostat.study.analyses.subgroups import Strata, by_stratum
from diagnostat.study.columns import read_score, read_strata
from diagnostat.study.plan import require_share
from diagnostat.study.prediction import value_notes
from diagnostat.tables.cohort import Names, as_names
from diagnostat.tables.outcome import Outcome
from diagnostat.tables.reading import TableLike
from diagnostat.tables.roles.assignment import sort_columns
from diagnostat.tables.roles.patients import find_patients
from diagnostat.validation.binary import binary_measures, within_fold_auc
from diagnostat.validation.confusion import Confusion, confusion
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import differences, estimates
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.roc import auc, compare_auc


@dataclass(frozen=True)
class ExternalScore:
    column: str
    rows: np.ndarray  # those that have a score
    ranking: Predictions  # the score in place of log odds
    auc: Estimate
    gain: Estimate  # the model's AUC less the score's


@dataclass(frozen=True, repr=False)
class ExternalValidation:
    outcome: Outcome
    model: str
    threshold: float
    predictions: Predictions
    performance: dict[str, Estimate]
    confusion: Confusion
    characteristics: list[Characteristic]
    comparison: ExternalScore | None
    strata: list[Strata]
    notes: tuple[str, ...]

    @property
    def rows(self) -> int:
        return len(self.predictions.y)

    @property
    def events(self) -> int:
        return int(self.predictions.y.sum())

    def __repr__(self) -> str:
        return import_module("diagnostat.report.summary").as_text(self)

    def _repr_html_(self) -> str:
        return import_module("diagnostat.report.summary").as_html(self)


def validate_model(
    saved: DiagnosticModel,
    table: TableLike,
    *,
    model: str | None = None,
    outcome: str | None = None,
    used_only: bool = False,
    patient_id: str | None = None,
    prevalence: float | None = None,
    compare: str | None = None,
    subgroup: Names = None,
) -> ExternalValidation:
    """Judge a fitted model, unchanged, on new patients whose outcomes are known.

    `outcome` names the outcome's column if it differs from the training table's. `prevalence` is
    the population's, if these patients are a case-control sample. `used_only` is as in
    `predict_table`, and the rest are as in `run_study`.
    """
    require_share("prevalence", prevalence)
    name = saved.resolve(model)
    used = saved.used(name)
    described = replace(saved.outcome, name=outcome or saved.outcome.name)
    new = saved.read(table, used if used_only else None, described)
    assert new.y is not None
    rows = np.flatnonzero(~np.isnan(new.y))
    y, values, opened = new.y[rows], new.values[rows], new.table
    if len(np.unique(y)) < 2:
        raise DataError(f"Outcome {described.name!r} does not vary here. Add rows of each class.")
    predictors = [variable.name for variable in saved.variables]
    identifiers = sort_columns(opened, rows, [described.name, *predictors], (), opened.names, ())
    _, patients, said = find_patients(opened, rows, patient_id, identifiers.identifiers)
    threshold, log_odds = saved.thresholds[name], saved.scores(values, name)
    predictions = Predictions.of_one_fit(
        y, log_odds, {"threshold": threshold}, patients, prevalence
    )
    scores = [
        _compare(column, read_score(opened, column, rows), predictions)
        for column in opened.require(as_names(compare))
    ]
    strata = [
        Strata(
            column,
            by_stratum(predictions, *read_strata(opened, column, rows, patients, "--subgroup")),
        )
        for column in opened.require(as_names(subgroup))
    ]
    return ExternalValidation(
        described,
        name,
        threshold,
        predictions,
        estimates(predictions, binary_measures(predictions)) | {"auc": _auc(predictions)},
        confusion(predictions),
        characteristics(tuple(saved.variables[j] for j in used), values[:, used], y),
        next(iter(scores), None),
        strata,
        (*new.notes, *said, *_notes(saved, values, used, len(opened) - len(rows), prevalence)),
    )


def _auc(predictions: Predictions) -> Estimate:
    """By DeLong, unless patients repeat or that would give an interval of no width."""
    by_influence = estimates(predictions, {"auc": within_fold_auc(predictions)})["auc"]
    if predictions.patients is None and by_influence.variance > 1e-20:
        return auc(predictions.y, predictions.scores[0])
    return by_influence


def _compare(column: str, score: np.ndarray, predictions: Predictions) -> ExternalScore:
    rows = np.flatnonzero(~np.isnan(score))
    ours = predictions.subset(rows)
    if len(np.unique(ours.y)) < 2:
        raise DataError(f"Too few rows of each class have a score in {column!r}. Fill more in.")
    theirs = replace(ours, scores=score[None, rows])
    if ours.patients is None:
        gain = compare_auc(ours.y, ours.scores[0], score[rows])
    else:
        first, second = ({"auc": within_fold_auc(each)} for each in (ours, theirs))
        gain = differences(ours, first, second)["auc"]
    return ExternalScore(column, rows, theirs, _auc(theirs), gain)


def _notes(
    saved: DiagnosticModel,
    values: np.ndarray,
    used: list[int],
    left_out: int,
    prevalence: float | None,
) -> list[Note]:
    notes = []
    if left_out:
        notes.append(Note("Left out, with no outcome: {count} row{count:plural}.", count=left_out))
    notes += value_notes(saved, values, used)
    if prevalence is not None:
        notes.append(
            Note("Patients are reweighted to a prevalence of {value:g}.", value=prevalence)
        )
    elif saved.prevalence is not None:
        notes.append(
            Note(
                "The model's risks are for a prevalence of {value:g}. If these patients are a "
                "case-control sample too, give --prevalence.",
                value=saved.prevalence,
            )
        )
    return notes
