"""The hierarchical model of every variable, which `short` and `score` are made from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from diagnostat.bayes.draws import Draws
from diagnostat.bayes.full import Posterior, TrainingRows, fit_full
from diagnostat.bayes.projection import Projector
from diagnostat.bayes.short import Shortener
from diagnostat.errors import DataError
from diagnostat.models.training import Fitted, Settings, Training

_INNER_FOLDS = 5


@dataclass(frozen=True)
class Reference:
    """What the three models share."""

    posterior: Posterior
    held_out: list[np.ndarray]  # the rows of each inner fold

    @cached_property
    def fold_coefs(self) -> list[np.ndarray]:
        """The full model's, without each inner fold."""
        return self.posterior.without(self.held_out)

    @cached_property
    def shortener(self) -> Shortener:
        return Shortener(Projector(self.posterior))

    @cached_property
    def draws(self) -> Draws:
        return Draws(self.shortener.projector)


def reference(training: Training) -> Reference:
    def fit() -> Reference:
        if training.is_resampled:
            raise DataError(
                "The models full, short and score cannot be fitted to resampled rows, which they "
                "would count as evidence. Resample another model, such as lasso."
            )
        recipe = training.recipe
        rows = (training.design, training.values, training.y, training.patients)
        posterior = fit_full(TrainingRows(training.family, *rows, recipe.keep, recipe.groups))
        held_out = [rows for _, rows in training.with_fewer_folds(_INNER_FOLDS).splits]
        return Reference(posterior, held_out)

    return training.once(Reference, fit)


def fit_full_model(training: Training) -> Fitted:
    shared = reference(training)
    posterior = shared.posterior
    settings: Settings = {
        "prior_scale": float(posterior.dense.scale),
        "prior_bends": float(posterior.dense.bends),
        "sparse_share": posterior.prior.sparse_share,
    }
    equation = shared.draws.full() if training.is_final else posterior.equation

    def inner() -> np.ndarray:
        indexes = (posterior.basis.matrix @ coef for coef in shared.fold_coefs)
        return posterior.held_out_scores(shared.held_out, indexes)

    return Fitted(equation, inner, settings=settings)
