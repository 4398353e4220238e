"""The variables that are significant on their own."""

import numpy as np

from diagnostat.errors import DataError
from diagnostat.models.selection.selected import Selected, most_terms, term_counts
from diagnostat.models.training import Training
from diagnostat.regression.formula import Formula, Mention
from diagnostat.regression.inference import InferenceSettings, infer
from diagnostat.regression.sample import select_sample, usable_rows
from diagnostat.regression.work import Work
from diagnostat.tables.cohort import Cohort


def select_one_by_one(training: Training) -> Selected:
    """If too many pass, those with the smallest P values are taken."""
    selector, keep, counts = training.recipe.selector, training.recipe.keep, term_counts(training)
    assert selector is not None
    p_values = np.array([_p_value(training, j) for j in range(len(counts))])
    ranked = np.argsort(p_values, kind="stable")
    passed = ranked[(p_values[ranked] < selector.level) & ~np.isin(ranked, keep)]
    room = most_terms(training) - sum(counts[j] for j in keep)
    taken = passed[np.cumsum(counts[passed]) <= room].tolist()
    return Selected(tuple(sorted([*keep, *taken])), len(taken) < len(passed), p_values=p_values)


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
