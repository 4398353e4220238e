"""Predictions for new patients, beside the columns that they came with."""

from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np
import pandas as pd

from diagnostat.equation.effects import Explanation
from diagnostat.equation.equation import Equation
from diagnostat.errors import listing
from diagnostat.fitted.model import DiagnosticModel, NewPatients
from diagnostat.fitted.shap import require_explainable
from diagnostat.messages import Note, translate
from diagnostat.options.checking import checked
from diagnostat.tables.answered import AnsweredTable
from diagnostat.tables.answers import Answers
from diagnostat.tables.derived import sources_of
from diagnostat.tables.reading import TableLike
from diagnostat.tables.roles.names import named_as_identifier, patient_rank


@dataclass(frozen=True)
class Predicted:
    table: pd.DataFrame
    explanation: Explanation | None
    notes: list[str]
    added: list[str]  # the table's last columns
    identifier: str | None  # the column by which the user would look a patient up
    conversions: tuple[str, ...]  # of the columns that the model uses, as these patients needed
    labelled: DiagnosticModel  # the saved model, with any labels given for this table


@checked("predict")
def predict_table(
    saved: DiagnosticModel,
    table: TableLike,
    model: str | None = None,
    *,
    explain: bool = False,
    used_only: bool = False,
    lang: str = "en",
    **answers: Unpack[Answers],
) -> Predicted:
    """Adds `risk` and `predicted`, and the variables that were `imputed` or `out_of_range`.

    A row with an impossible value, or with no predictor, gets no prediction but a `reason`.
    If the model's study had inclusion criteria, `criteria_not_met` names those that a row fails.
    `explain` adds `baseline` and a `contribution:` column per variable, which sum to the score.
    For trees, these are SHAP values.
    An input column with one of those names is kept, with `input_` before it.
    With `used_only`, candidate predictors that this model does not use are not even read.

    >>> from diagnostat import read_table, run_study
    >>> table = read_table("examples/cirrhosis.csv")
    >>> quick = dict(models="short", folds=2, repeats=1, bootstraps=0, importance=False)
    >>> saved = run_study(table[::2], "cirrhosis", "yes", n_jobs=1, **quick).model
    >>> found = predict_table(saved, table.head(2).assign(albumin=[3.5, 35.0])).table
    >>> found["reason"].tolist()
    ['', 'Impossible value, or another unit: albumin']
    """
    if explain:
        require_explainable(saved.models[name := saved.resolve(model)], name, saved.readable)
    new, used = saved.read(table, model, used_only=used_only, **answers), saved.used(model)
    names = [saved.variables[j].name for j in used]
    added = saved.predicted(new, model)
    if (rule_in := saved.cutoffs[saved.resolve(model)].get("rule_in")) is not None:
        added["zone"] = _zones(added["risk"], saved.thresholds[saved.resolve(model)], rule_in, lang)
    added |= {
        "imputed": _named(np.isnan(new.values[:, used]) & ~new.refused[:, None], names),
        "out_of_range": _named(saved.far_outside(new.values)[:, used], names),
        "reason": _reasons(new, lang),
    }
    if new.unmet:
        rules = [translate(rule, lang) for rule in new.unmet]
        added["criteria_not_met"] = _named(np.column_stack([*new.unmet.values()]), rules)
    explanation = saved.explained(new, model) if explain else None
    if explanation is not None:
        added["baseline"] = np.where(new.refused, np.nan, explanation.baseline)
        added |= dict(explanation.contributions.add_prefix("contribution:").items())
    carried = new.cells.set_axis(new.table.file_names or new.cells.columns, axis=1)
    notes = [*filter(None, [saved.origin]), *saved.cautions, *new.notes]
    notes += _reading_notes(new.table, names)
    for name in sorted(added.keys() & set(carried.columns)):
        renamed = f"input_{name}"
        while renamed in carried.columns:
            renamed = f"input_{renamed}"
        carried = carried.rename(columns={name: renamed})
        notes.append(
            Note("The table's own column {name!r} is kept as {new!r}.", name=name, new=renamed)
        )
    if refused := int(new.refused.sum()):
        notes.append(
            Note(
                "No prediction was made for {count} row{count:plural}. The column 'reason' says "
                "why.",
                count=refused,
            )
        )
    notes += value_notes(saved, new.values[~new.refused], used)
    if explain and not isinstance(saved.models[saved.resolve(model)], Equation):
        notes.append(
            Note(
                "The contributions are SHAP values. With the baseline, they add up to the "
                "predicted {scale}.",
                scale=saved.family.facts.score,
            )
        )
    return Predicted(
        pd.concat([carried, pd.DataFrame(added)], axis=1),
        explanation,
        notes,
        list(added),
        _identifier(carried),
        new.table.conversions_of(names),
        replace(saved, answers=saved.answers | {"labels": new.table.answers.get("labels", "")}),
    )


def _identifier(cells: pd.DataFrame) -> str | None:
    """A patient's number if there is one, and else a name or a specimen's number."""
    names = list(filter(named_as_identifier, cells.columns.drop_duplicates(keep=False)))
    return min(names, key=lambda name: patient_rank(name, cells[name]) != 0, default=None)


def _reading_notes(table: AnsweredTable, used: list[str]) -> list[str]:
    """How each column that the model uses was read, and which answers changed nothing."""
    names = {*filter(None, map(table.find, used))}
    names |= {*sources_of(names, table.definitions)}
    said = [
        note
        for note in table.decisions
        if isinstance(note, Note)
        and note.values.get("name") in names
        and note.values.get("count", 1)
    ]
    return list(dict.fromkeys([*said, *(each.note for each in table.unmatched)]))


def _zones(risks: np.ndarray, rule_out: float, rule_in: float, lang: str) -> np.ndarray:
    labels = (Note("rule out"), Note("uncertain"), Note("rule in"), "")
    zones = np.where(np.isnan(risks), 3, np.digitize(risks, [rule_out, rule_in]))
    return np.array([translate(label, lang) for label in labels], dtype=object)[zones]


def _reasons(new: NewPatients, lang: str) -> np.ndarray:
    wrong = np.array([each.rows for each in new.beyond.values()], dtype=bool)
    reasons = _named(wrong.reshape(-1, len(new.values)).T, [*new.beyond])
    for found in set(reasons[new.refused]) - {""}:
        note = Note("Impossible value, or another unit: {names}", names=found)
        reasons[reasons == found] = translate(note, lang)
    reasons[new.empty] = translate(Note("Every predictor is blank"), lang)
    for reason, rows in new.table.screening.rows_by_reason():
        reasons[rows] = translate(Note("Excluded: {reason}", reason=reason), lang)
    return reasons


def value_notes(saved: DiagnosticModel, values: np.ndarray, used: list[int]) -> list[Note]:
    """What in the new rows makes the model's predictions less trustworthy."""
    notes, names = [], np.array([saved.variables[j].name for j in used], dtype=object)
    blank = np.isnan(values)[:, used].sum(axis=0) > len(values) / 2
    if blank.any():
        notes.append(
            Note(
                "Most rows have no value for {columns}. They are treated as the training table's "
                "blanks were, which may shift every prediction, and says less about each patient.",
                columns=listing(names[blank]),
            )
        )
    far = saved.far_outside(values)[:, used]
    if far.any():
        notes.append(
            Note(
                "In {count} row{count:plural}, values of {columns} lie far outside the training "
                "range. Check the units.",
                count=int(far.any(axis=1).sum()),
                columns=listing(names[far.any(axis=0)]),
            )
        )
    return notes


def _named(marked: np.ndarray, names: list[str]) -> np.ndarray:
    """For each row, the names of its marked columns. Each pattern of marks is spelt out once."""
    texts, rows = np.full(len(marked), "", dtype=object), np.flatnonzero(marked.any(axis=1))
    if rows.size:
        packed = np.ascontiguousarray(np.packbits(marked[rows], axis=1))
        _, first, pattern = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), True, True)
        spelt = ["; ".join(names[j] for j in np.flatnonzero(marked[row])) for row in rows[first]]
        texts[rows] = np.array(spelt, dtype=object)[pattern]
    return texts
