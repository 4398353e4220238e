"""The few variables that best reproduce the full model."""

import numpy as np

from diagnostat.models.full import reference
from diagnostat.models.training import Fitted, Training

_SHOWN = (*range(1, 9), 10, 12, 15, 20)  # the sizes whose held-out performance is shown


def fit_short(training: Training) -> Fitted:
    shared, wanted = reference(training), training.recipe.size
    shortener, posterior = shared.shortener, shared.posterior
    path = shortener.path(posterior.coef, wanted)
    size = path.size(wanted)
    is_shown = "short" in training.recipe.eligible and not training.recipe.is_refit
    # Every fold has the same sizes, even one in which some variable does not vary.
    groups = training.recipe.groups
    fewest, most = len({groups[j] for j in training.recipe.keep}), len(set(groups))
    sizes = {min(each, most) for each in (*_SHOWN, wanted or 1) if each >= fewest}
    shown = sorted(sizes) if is_shown else []
    equations = shortener.equations(path, sorted({size, *map(path.size, shown)}))
    equation = shared.draws.projected(equations[size]) if training.is_final else equations[size]

    def inner() -> np.ndarray:
        indexes = (shortener.index(coef, wanted) for coef in shared.fold_coefs)
        return posterior.held_out_scores(shared.held_out, indexes)

    return Fitted(
        equation,
        inner,
        settings={"size": size, "explained": path.explained(size)},
        by_size={each: equations[path.size(each)] for each in shown},
    )
