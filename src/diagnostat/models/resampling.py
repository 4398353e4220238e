"""SMOTE-ENN for a study: each set of training rows is resampled on its own."""

from dataclasses import replace

import numpy as np

from diagnostat.errors import DataError
from diagnostat.imbalance.steps import Resampled, smote_enn
from diagnostat.messages import Note
from diagnostat.models.recalibration import recalibrated
from diagnostat.models.training import Fitted, Training
from diagnostat.models.trees import for_trees


def fit_resampled(training: Training, name: str, trees: bool) -> Fitted:
    """The named candidate on resampled rows, then recalibrated on the real ones."""
    source = for_trees(training) if trees else training
    larger, outcome, notes = source.once(_resampled, lambda: _resampled(source))
    raw = larger.fit(name)
    raw = replace(raw, notes=(*notes, *raw.notes), class_counts=outcome.counts)
    return replace(recalibrated(training, raw), uncalibrated=raw)


def _resampled(training: Training) -> tuple[Training, Resampled, list[Note]]:
    """Training with synthetic rows appended; what became of all its rows; and any notes."""
    categorical = np.array([bool(variable.levels) for variable in training.design.variables])
    telling = np.isin(np.arange(len(categorical)), training.design.blank_terms)
    values, y, members, results = [training.values], [training.y], [], []
    notes: dict[bool, Note] = {}
    for fold, rows in enumerate([training.rows, *(train for train, _ in training.splits)]):
        try:
            result = smote_enn(
                training.filled[rows],
                categorical,
                training.y[rows],
                seed=training.seed,
                n_jobs=1,
                labels=training.family.strata_labels,
            )
        except DataError as error:
            raise DataError(_placed(error.message, fold)) from None
        for note in result.notes:
            notes.setdefault(fold > 0, _placed(note, fold))
        made, first = result.synthetic, sum(map(len, y))
        members.append(np.append(rows[result.source[~made]], first + np.arange(made.sum())))
        # Where being blank is evidence, a synthetic row is blank if its nearer parent is.
        blank = np.isnan(training.values[rows[result.source[made]]]) & telling
        values.append(np.where(blank, np.nan, result.cells[made]))
        y.append(result.y[made].astype(float))
        results.append(result)
    splits = [(rows, held) for rows, (_, held) in zip(members[1:], training.splits, strict=True)]
    larger = replace(
        training, values=np.vstack(values), y=np.hstack(y), rows=members[0], splits=splits
    )
    return replace(larger, is_resampled=True), results[0], list(notes.values())


def _placed(note: str, fold: int) -> Note:
    if fold:
        return Note("SMOTE-ENN, in inner fold {fold}: {note}", fold=fold, note=note)
    return Note("SMOTE-ENN: {note}", note=note)
