"""Fit a study's models to the variables that its training rows select."""

from dataclasses import replace
from functools import partial

import numpy as np

from diagnostat.models.selection.lasso import select_by_lasso
from diagnostat.models.selection.selected import Selected
from diagnostat.models.selection.stepwise import select_in_steps
from diagnostat.models.selection.univariable import select_one_by_one
from diagnostat.models.training import Fitted, Training, new_training

_METHODS = {"lasso": select_by_lasso, "univariable": select_one_by_one, "stepwise": select_in_steps}
_RESELECTIONS = 5  # inner folds, where each must select for itself


def selected_in(training: Training) -> Selected | None:
    if (selector := training.recipe.selector) is None:
        return None
    if len(training.recipe.keep) == len(training.design.variables):  # as in a base model
        return Selected(tuple(sorted(training.recipe.keep)))
    return training.once(Selected, partial(_METHODS[selector.method], training))


def fit_model(training: Training, name: str) -> Fitted:
    """`training.fit`, after any selection that the recipe puts before this model."""
    if not training.recipe.selects_for(name):
        return training.fit(name)
    return training.once((fit_model, name), partial(_fit_selected, training, name))


def _fit_selected(training: Training, name: str) -> Fitted:
    selected = selected_in(training)
    assert selected is not None
    source = training.once(_narrowed, partial(_narrowed, training, selected.variables))
    fitted = source.fit(name) if selected.variables else training.fit("intercept")
    if training.recipe.choice == "selected":  # rivals must share their folds' selection, to be fair
        return replace(fitted, out_of_fold=partial(_reselected, training, name))
    return fitted


def _narrowed(training: Training, variables: tuple[int, ...]) -> Training:
    """The other variables keep their places, but have no term and no longer vary."""
    design, is_in = training.design, np.isin(np.arange(training.values.shape[1]), variables)
    return replace(
        training,
        design=design.with_terms([term for term in design.terms if is_in[term.variable]]),
        values=np.where(is_in, training.values, design.fills),
    )


def _reselected(training: Training, name: str) -> np.ndarray:
    """Thresholds and prediction intervals need scores of rows that the selection did not see."""

    def predict(train: np.ndarray, held_out: np.ndarray) -> np.ndarray:
        patients, clusters = (
            None if each is None else each[train] for each in (training.patients, training.clusters)
        )
        rows = training.values[train], training.y[train], patients, [training.seed]
        inner = new_training(training.recipe, training.design.variables, *rows, clusters=clusters)
        return fit_model(inner, name).model.scores(training.values[held_out])

    return training.with_fewer_folds(_RESELECTIONS).out_of_fold(predict)
