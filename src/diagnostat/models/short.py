"""The few variables that best reproduce the full model."""

import numpy as np

from diagnostat.models.full import reference
from diagnostat.models.training import Fitted, Training

_LONGEST = 12  # of the sizes whose held-out performance is shown


def fit_short(training: Training) -> Fitted:
    shared, wanted = reference(training), training.recipe.size
    shortener, posterior = shared.shortener, shared.posterior
    path = shortener.path(posterior.coef, max(_LONGEST, wanted or 0))
    size = path.size(wanted)
    is_shown = "short" in training.recipe.eligible and not training.recipe.is_refit
    shown = range(1, max(_LONGEST, size) + 1) if is_shown else range(0)
    equations = shortener.equations(path, sorted({size, *map(path.size, shown)}))
    equation = shared.draws.projected(equations[size]) if training.is_final else equations[size]

    def inner() -> np.ndarray:
        coefs = [shortener.coef(coef, wanted) for coef in shared.fold_coefs]
        return posterior.held_out_scores(shared.held_out, coefs)

    return Fitted(
        equation,
        inner,
        settings={"size": size, "explained": path.explained(size)},
        # Every fold has the same sizes, even one in which some variable does not vary.
        by_size={
            each: equations[path.size(each)]
            for each in shown[: len(set(training.recipe.groups))]
            if each >= len({training.recipe.groups[j] for j in training.recipe.keep})
        },
        falls_short=wanted is None and path.falls_short(size),  # a size that was asked for stands
    )
