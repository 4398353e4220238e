"""Risks for new patients, beside the columns that they came with."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from diagnostat.equation.effects import Explanation, explain_rows
from diagnostat.errors import listing
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.messages import Note
from diagnostat.tables.reading import TableLike


@dataclass(frozen=True)
class Predicted:
    table: pd.DataFrame
    explanation: Explanation | None
    notes: list[str]


def predict_table(
    saved: DiagnosticModel,
    table: TableLike,
    model: str | None = None,
    *,
    explain: bool = False,
    used_only: bool = False,
) -> Predicted:
    """Adds `risk`, `predicted`, and the variables that were `imputed` or `out_of_range`.

    `explain` adds `baseline` and a `contribution:` column per variable, which sum to the log odds.
    An input column with one of those names is kept, with `input_` before it.
    With `used_only`, the table may lack the candidate predictors that this model does not use.
    """
    equation, needed = saved.equation(model) if explain else None, saved.used(model)
    new = saved.read(table, needed if used_only else None)
    risks, values = expit(saved.scores(new.values, model)), new.values[:, needed]
    names = [saved.variables[j].name for j in needed]
    far = saved.far_outside(new.values)[:, needed]
    added = {
        "risk": risks,
        "predicted": saved.labels(risks, model),
        "imputed": _named(np.isnan(values), names),
        "out_of_range": _named(far, names),
    }
    explanation = None if equation is None else explain_rows(equation, new.values)
    if explanation is not None:
        added["baseline"] = np.full(len(risks), explanation.baseline)
        added |= dict(explanation.contributions.add_prefix("contribution:").items())
    carried, notes = new.cells, list(new.notes)
    for name in added.keys() & set(carried.columns):
        renamed = f"input_{name}"
        while renamed in carried.columns:
            renamed = f"input_{renamed}"
        carried = carried.rename(columns={name: renamed})
        notes.append(f"The table's own column {name!r} is kept as {renamed!r}.")
    notes += value_notes(saved, new.values, needed)
    return Predicted(pd.concat([carried, pd.DataFrame(added)], axis=1), explanation, notes)


def value_notes(saved: DiagnosticModel, values: np.ndarray, used: list[int]) -> list[Note]:
    """What in the new rows makes the model's risks less trustworthy."""
    notes, names = [], np.array([saved.variables[j].name for j in used], dtype=object)
    blank = np.isnan(values)[:, used].mean(axis=0) > 0.5
    if blank.any():
        notes.append(
            Note(
                "Most rows have no value for {columns}. The training median or commonest level "
                "stands in, so the risks say less about each patient.",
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
