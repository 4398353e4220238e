"""A bedside score in whole points."""

import numpy as np

from diagnostat.bayes.score import Scorer
from diagnostat.models.full import reference
from diagnostat.models.training import Fitted, Training


def fit_score(training: Training) -> Fitted:
    shared = reference(training)
    scorer = Scorer(shared.shortener, training.recipe.size)
    equation = scorer.equation(shared.posterior.coef)

    def inner() -> np.ndarray:
        scores = np.empty((len(training.y), *training.family.shape))
        for rows, coef in zip(shared.held_out, shared.fold_coefs, strict=True):
            scores[rows] = scorer.equation(coef).scores(training.values[rows])
        return scores

    if training.is_final:
        equation = shared.draws.projected(equation)
    return Fitted(equation, inner, settings={"items": equation.n_terms})
