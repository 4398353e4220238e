"""Change a model for new patients only as far as their outcomes justify.

The steps are those of Steyerberg and colleagues (Statistics in Medicine 2004; 23: 2567).
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from diagnostat.equation.equation import Equation
from diagnostat.families.family import Family, Intercept, with_intercept
from diagnostat.fitted.composite import Model, corrected
from diagnostat.newton import Restricted, minimise
from diagnostat.validation.predictions import Predictions

METHODS = ("none", "intercept", "recalibration", "refit")
LEVEL = 0.05 / 3  # for each of the three steps, so that a sound model is changed once in twenty
MOST_REFITTED = 500  # terms
_PRIOR_SPREADS = np.geomspace(0.05, 3, 8)  # of the whole change in a patient's score


@dataclass(frozen=True)
class Revision:
    models: dict[str, Model]  # by method; `refit` only for an equation that can be refitted
    p_values: dict[str, float]  # by method: against the one before it

    @property
    def justified(self) -> str:
        return next((m for m in reversed(self.p_values) if self.p_values[m] < LEVEL), "none")


def revise(
    family: Family, model: Model, values: np.ndarray, y: np.ndarray, patients: np.ndarray | None
) -> Revision:
    scores, (family, y) = model.scores(values), family.as_fitted(y)
    models = {
        "none": model,
        "intercept": corrected(model, _shift(family, y, scores)),
        "recalibration": corrected(model, *family.recalibration(y, scores)),
    }
    losses = {name: family.loss(y, each.scores(values)).sum() for name, each in models.items()}
    # A patient's rows together count as one, and squared errors count in units of their variance.
    weight = 1.0 if patients is None else len(np.unique(patients)) / len(y)
    if family.facts.is_amount:
        weight *= len(y) / (2 * losses["recalibration"])
    freedom = max(np.prod(family.shape, dtype=int) - len(family.index_shape), 1)
    p_values = {
        "intercept": _by_ratio(weight * (losses["none"] - losses["intercept"]), freedom),
        "recalibration": _by_ratio(weight * (losses["intercept"] - losses["recalibration"]), 1),
    }
    if family.facts.has_baseline:  # the partial likelihood is blind to the baseline hazard
        judged = Predictions.of_one_fit(y, scores, {"threshold": 0.5}, patients)
        ratio = family.measures(judged)["observed_expected"]
        variance = judged.variance(ratio.influence / ratio.value)
        p_values["intercept"] = _by_ratio(np.log(ratio.value) ** 2 / variance / 2, 1)
    if isinstance(model, Equation) and not model.unit and 1 < model.n_terms <= MOST_REFITTED:
        p_values["refit"], models["refit"] = _refit(family, model, values, y, weight)
    return Revision(models, p_values)


def _by_ratio(gain: float, freedom: int) -> float:
    return float(chdtrc(freedom, max(2 * gain, 0.0)))


def _shift(family: Family, y: np.ndarray, scores: np.ndarray) -> Intercept:
    index = scores if family.shape == family.index_shape else scores[:, 0]
    return np.mean(with_intercept(family.intercept(y, index), index) - scores, axis=0)


def _refit(
    family: Family, equation: Equation, values: np.ndarray, y: np.ndarray, weight: float
) -> tuple[float, Equation]:
    """A score test of any further change, and the terms refitted, shrunken toward recalibration."""
    X = equation.design.matrix(values)
    coef = equation.coef * family.recalibration(y, equation.scores(values))[1]
    likelihood = family.likelihood(X, y, np.full(len(y), weight))
    count, width = likelihood.n_intercepts, coef[0].size
    origin = np.append(np.ravel(family.intercept(y, X @ coef))[:count], coef)
    spread = np.repeat(np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1.0), width)
    unit = y.std() if family.facts.is_amount else 1.0
    moves = Restricted(likelihood, origin, np.diag(unit / np.append(np.ones(count), spread)))
    gradient, hessian = moves.derivatives(moves.start())
    freedom = np.linalg.matrix_rank(X - X.mean(axis=0)) * max(width - 1, 1) - 1
    gain = gradient @ np.linalg.pinv(hessian, 1e-10, hermitian=True) @ gradient / 2
    fits = {}
    for prior in _PRIOR_SPREADS**2 / equation.n_terms:
        fit = minimise(moves, precision=(np.arange(len(origin)) >= count) / prior)
        if fit.converged:  # keyed by minus its evidence
            fits[fit.objective + (fit.log_determinant + coef.size * np.log(prior)) / 2] = fit
    if not fits or freedom < 1:
        return 1.0, Equation.of(equation.design, family.intercept(y, X @ coef), coef)
    coef = moves.unrestricted(fits[min(fits)].parameters)[count:].reshape(coef.shape)
    return _by_ratio(gain, freedom), Equation.of(
        equation.design, family.intercept(y, X @ coef), coef
    )
