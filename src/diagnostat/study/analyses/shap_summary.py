"""A model's SHAP values over the development cohort, in a form that shows no one patient.

A vector figure holds each dot's exact place, and an equation's SHAP value gives away the value
that it came from. So patients are pooled in both before anything is drawn.
"""

from dataclasses import dataclass, replace

import numpy as np

from diagnostat.equation.effects import Explanation
from diagnostat.families.family import Family
from diagnostat.fitted.composite import Model, singles, variables_used
from diagnostat.fitted.forest import Forest
from diagnostat.fitted.shap import class_shap, explain_model
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.design.crowds import crowds, inner_ends
from diagnostat.validation.folds import content_order

FEWEST = 5  # patients in a dot
MOST_ROWS = 1_000  # that are explained; the time grows with them, and the picture does not change
_FOREST_WORK, _FEWEST_ROWS = 40_000_000, 200  # a large forest's nodes, times the rows explained
MOST_DRAWN = 15  # variables
_BANDS = 25  # of a number's values, within which patients are pooled by their SHAP values


@dataclass(frozen=True)
class ShapDots:
    """One variable's. Each dot is a group of patients, with no tie to another variable's dots."""

    values: np.ndarray  # (n_dots,): their mean, or their level's code; NaN if they are blank
    shap: np.ndarray
    shades: np.ndarray  # from 0 for the lowest value or first level to 1


@dataclass(frozen=True)
class ShapSummary:
    rows: int
    importance: dict[int, float]  # the mean absolute value, by variable's position, largest first

    @property
    def leading(self) -> list[int]:
        return [j for j, size in self.importance.items() if size > 0][:MOST_DRAWN]


@dataclass(frozen=True)
class ScoreShap(ShapSummary):
    dots: dict[int, ShapDots]  # of the leading variables
    example_values: np.ndarray  # (n_variables,): a made-up patient, typical of the top fifth
    example: Explanation  # of that patient


@dataclass(frozen=True)
class ClassShap(ShapSummary):
    """For several diagnoses, whose `importance` is summed over them."""

    by_class: np.ndarray  # (n_classes, n_variables): mean absolute values


def summarise_shap(cohort: Cohort, model: Model, family: Family, seed: int) -> ShapSummary:
    order = content_order(np.column_stack([cohort.y, cohort.values]), cohort.patients)
    nodes = sum(each.value.size for each in singles(model) if isinstance(each, Forest))
    count = np.clip(_FOREST_WORK // max(nodes, 1) // 100 * 100, _FEWEST_ROWS, MOST_ROWS)
    rows, used = np.random.default_rng(seed).permutation(order)[:count], variables_used(model)
    values = cohort.values[rows]
    if family.index_shape:
        sizes = np.abs(class_shap(model, values, family)).mean(axis=1)
        return ClassShap(len(rows), _ranked({j: sizes[:, j].sum() for j in used}), sizes)
    patients = rows if cohort.patients is None else cohort.patients[rows]
    has_levels = [bool(variable.levels) for variable in cohort.variables]
    scores = model.scores(values).reshape(len(rows), -1)[:, 0]
    example = _example(values, patients, has_levels, scores)
    found = explain_model(model, np.vstack([values, example]), family, background=values)
    shap = dict(zip(used, found.contributions.to_numpy()[:-1].T, strict=True))
    summary = ShapSummary(len(rows), _ranked({j: np.abs(shap[j]).mean() for j in used}))
    dots = {j: pooled_dots(values[:, j], shap[j], patients, has_levels[j]) for j in summary.leading}
    own = replace(found, contributions=found.contributions[-1:])
    return ScoreShap(summary.rows, summary.importance, dots, example, own)


def _ranked(sizes: dict[int, float]) -> dict[int, float]:
    return {j: float(sizes[j]) for j in sorted(sizes, key=lambda j: -sizes[j])}


def pooled_dots(
    cells: np.ndarray, shap: np.ndarray, patients: np.ndarray, has_levels: bool
) -> ShapDots:
    """Patients of a level, or a blank, that fewer than `FEWEST` share are left out."""
    known = np.flatnonzero(~np.isnan(cells))
    if has_levels:
        bands = [np.flatnonzero(cells == level) for level in np.unique(cells[known])]
    else:
        cells, fewest = _pulled_in(cells, patients), max(FEWEST, len({*patients[known]}) // _BANDS)
        bands = [known[k] for k in crowds(cells[known], patients[known], fewest, whole_ties=True)]
    bands.append(np.flatnonzero(np.isnan(cells)))
    groups = [band[k] for band in bands for k in crowds(shap[band], patients[band], FEWEST)]
    shap = _pulled_in(shap, patients)
    values, means = (np.array([each[rows].mean() for rows in groups]) for each in (cells, shap))
    values = values if has_levels else _coarse(values, cells)
    distinct = np.unique(values[~np.isnan(values)])
    shades = np.searchsorted(distinct, values) / max(len(distinct) - 1, 1)
    return ShapDots(values, _coarse(means, shap), np.where(np.isnan(values), np.nan, shades))


def _pulled_in(cells: np.ndarray, patients: np.ndarray) -> np.ndarray:
    if not (known := ~np.isnan(cells)).any():
        return cells
    return np.clip(cells, *inner_ends(cells[known, None], patients[known], FEWEST))


def _coarse(numbers: np.ndarray, cells: np.ndarray, digits: int = 2) -> np.ndarray:
    """Rounded to so many digits past the first of the cells' range."""
    spread = np.nan_to_num(np.fmax.reduce(cells) - np.fmin.reduce(cells))
    return np.round(numbers, digits - int(np.floor(np.log10(spread or 1.0))))


def _example(
    values: np.ndarray, patients: np.ndarray, has_levels: list[bool], scores: np.ndarray
) -> np.ndarray:
    """The round medians and commonest levels of the fifth who have the highest scores."""
    count = len({*patients})
    top = crowds(-scores, patients, min(max(count // 5, 2 * FEWEST), count))[0]
    example = np.full(values.shape[1], np.nan)
    for j, cells in enumerate(values.T):
        known = top[~np.isnan(cells[top])]
        if len({*patients[known]}) < FEWEST:
            continue
        if not has_levels[j]:
            cells = _pulled_in(cells, patients)
            example[j] = _coarse(np.quantile(cells[known], 0.5, method="lower"), cells, 1)
        else:
            level = np.bincount(cells[known].astype(np.intp)).argmax()
            example[j] = level if len({*patients[cells == level]}) >= FEWEST else np.nan
    return example
