"""Keep logistic coefficients finite where some patients all share one outcome.

A penalty that levels off, or none, would let such a coefficient grow until the solver's tolerance
stopped it. Each such set of patients is therefore joined by one imaginary patient, who has their
mean predictors and the whole sample's mean outcome. In a 2 x 2 table that is close to Firth's fit.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from diagnostat.errors import listing
from diagnostat.messages import Note
from diagnostat.models.training import Training
from diagnostat.validation.folds import Split


@dataclass(frozen=True)
class Anchored:
    """The training rows, then two per imaginary patient: part of a case and of a control."""

    X: np.ndarray
    y: np.ndarray
    weight: np.ndarray
    rows: np.ndarray
    splits: list[Split]
    notes: tuple[Note, ...]


def anchored(training: Training, X: np.ndarray, positions: Iterable[int]) -> Anchored:
    """Anchor the variables at these positions. `X` has a row for each of the training's."""
    rows, variables = training.rows, training.design.variables
    if not training.family.facts.is_yes_no:
        return Anchored(X, training.y, np.ones(len(X)), rows, training.splits, ())
    events, means, names = training.y[rows] == 1, [], []
    suspects = training.once(_suspects, partial(_suspects, training))
    for j in (j for j in positions if suspects[j]):
        for members in training.once((anchored, j), partial(_pure_sets, training, j)):
            means.append(X[rows[members]].mean(axis=0))
            names.append(variables[j].name)
    note = Note(
        "At some values of {columns}, every patient has the same outcome, so the odds ratio has no "
        "finite estimate. Models that would not shrink it add one average patient there.",
        columns=listing(dict.fromkeys(names)),
    )
    added = len(X) + np.arange(2 * len(means))
    return Anchored(
        np.vstack([X, means, means]) if means else X,
        np.append(training.y, np.repeat([1.0, 0.0], len(means))),
        np.append(np.ones(len(X)), np.repeat([events.mean(), 1 - events.mean()], len(means))),
        np.append(rows, added),
        [(np.append(train, added), held_out) for train, held_out in training.splits],
        (note,) if means else (),
    )


def _suspects(training: Training) -> np.ndarray:
    """By variable, whether it may have a pure set. A number whose classes overlap has none."""
    design, cells = training.design, training.filled[training.rows]
    cases, controls = (cells[training.y[training.rows] == k] for k in (1, 0))
    found = (cases.max(axis=0) <= controls.min(axis=0)) | (
        controls.max(axis=0) <= cases.min(axis=0)
    )
    found[design.blank_terms] = True
    return found | [bool(variable.levels) for variable in design.variables]


def _pure_sets(training: Training, j: int) -> list[np.ndarray]:
    """The sets of training rows that one variable picks out, and that share an outcome."""
    design, events = training.design, training.y[training.rows] == 1
    blanks, cells = np.isnan(training.values[training.rows, j]), training.filled[training.rows, j]
    found = _pure_levels(cells, events) if design.variables[j].levels else _pure_end(cells, events)
    return found + (
        _pure_levels(blanks, events) if blanks.any() and j in design.blank_terms else []
    )


def _pure_levels(cells: np.ndarray, events: np.ndarray) -> list[np.ndarray]:
    codes = cells.astype(np.intp)
    sizes, cases = np.bincount(codes), np.bincount(codes, events)
    return [
        codes == code for code in np.flatnonzero((sizes > 0) & (cases % np.maximum(sizes, 1) == 0))
    ]


def _pure_end(cells: np.ndarray, events: np.ndarray) -> list[np.ndarray]:
    """If the classes overlap in one value at most, the rows above that and the rows below it."""
    for upper in (events, ~events):
        top, bottom = cells[~upper].max(), cells[upper].min()
        if top <= bottom:
            return [side for side in (cells > top, cells < bottom) if side.any()]
    return []
