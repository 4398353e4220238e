"""The variables that are significant on their own."""

import numpy as np
from scipy.special import ndtri

from diagnostat.errors import DataError
from diagnostat.families.family import with_intercept
from diagnostat.models.selection.selected import Selected, most_terms, term_counts
from diagnostat.models.training import Training
from diagnostat.regression.formula import Formula, Mention
from diagnostat.regression.inference import InferenceSettings, infer
from diagnostat.regression.sample import select_sample, usable_rows
from diagnostat.regression.work import Work
from diagnostat.tables.cohort import Cohort

_SHORT = 0.7  # of the critical value
_OUTLYING = 4.0  # standard deviations


def select_one_by_one(training: Training) -> Selected:
    """If too many pass, those with the smallest P values are taken."""
    selector, keep, counts = training.recipe.selector, training.recipe.keep, term_counts(training)
    assert selector is not None
    p_values, hopeless = np.full(len(counts), np.nan), _hopeless(training, selector.level)
    for j in np.flatnonzero(~hopeless).tolist():
        p_values[j] = _p_value(training, j)
    ranked = np.argsort(p_values, kind="stable")
    passed = ranked[(p_values[ranked] < selector.level) & ~np.isin(ranked, keep)]
    room = most_terms(training) - sum(counts[j] for j in keep)
    taken = passed[np.cumsum(counts[passed]) <= room].tolist()
    return Selected(tuple(sorted([*keep, *taken])), len(taken) < len(passed), p_values=p_values)


def _hopeless(training: Training, level: float) -> np.ndarray:
    """The variables whose score test falls so far short that a fold need not fit them.

    It is near Wald's test for one complete column with no outlier. The published fit tests all.
    """
    family, y, values = training.family, training.y, training.values
    if training.is_final or training.clusters is not None or family.index_shape:
        return np.zeros(values.shape[1], dtype=bool)
    scores = with_intercept(family.intercept(y), np.zeros(len(y)))
    residuals, curvature = family.residuals(y, scores), family.curvature(y, scores)
    centred = values - curvature @ values / curvature.sum()  # all NaN, if any is blank
    variance = curvature @ centred**2 * (residuals.var() if family.facts.is_amount else 1.0)
    is_short = np.abs(residuals @ centred) < _SHORT * ndtri(1 - level / 2) * np.sqrt(variance)
    is_tame = np.abs(centred).max(axis=0) < _OUTLYING * centred.std(axis=0)
    return is_short & is_tame & (term_counts(training) == 1)


def _p_value(training: Training, j: int) -> float:
    """The `joint_p` of `univariable_effects`, which the report prints."""
    variable, outcome = training.design.variables[j], training.family.outcome
    cells, rows, patients = training.values[:, j : j + 1], training.rows, training.clusters
    alone = Cohort(outcome, (variable,), cells, training.y, rows, patients, {}, ())
    try:
        sample = select_sample(usable_rows(alone, True), Formula(((Mention(variable.name),),)), {})
        found = infer(sample, range(len(sample.columns)), InferenceSettings(), Work())
    except DataError:
        return np.nan
    return found.tests[variable.name].p if found.kept else np.nan
