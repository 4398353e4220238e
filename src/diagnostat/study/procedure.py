"""The one procedure that is run on all rows, and again in every outer fold."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from diagnostat.equation.equation import Equation
from diagnostat.messages import Note
from diagnostat.models.recalibration import corrected
from diagnostat.models.registry import Rank, fit_candidates, plain, rank
from diagnostat.models.training import Fitted, Rule, Training, new_training
from diagnostat.runtime.threads import single_threaded_blas
from diagnostat.study.analyses.resampling import arm_rules
from diagnostat.study.plan import Recipe
from diagnostat.tables.cohort import Cohort
from diagnostat.validation.calibration import SUREST_LOG_ODDS, prevalence_shift
from diagnostat.validation.intervals import by_patient, sampling_variance
from diagnostat.validation.thresholds import best_cutoff, threshold_for_sensitivity


@dataclass(frozen=True)
class Procedure:
    fitted: dict[str, Fitted]
    rules: dict[str, Rule]  # by model, with risks for the population if its prevalence is given
    arms: dict[str, Rule]  # under "model/arm", for each resampled model
    inner_folds: int
    inner_losses: dict[str, float]
    recommended: str
    readable: str  # the same choice among the models that are one equation

    @property
    def equations(self) -> dict[str, Equation]:
        return {n: rule.model for n, rule in self.rules.items() if isinstance(rule.model, Equation)}

    @property
    def notes(self) -> list[Note]:
        return list(dict.fromkeys(note for each in self.fitted.values() for note in each.notes))


def fit_rows(cohort: Cohort, recipe: Recipe, rows: np.ndarray, seed: list[int]) -> Procedure:
    """Run the procedure on these rows of the cohort. It sees no others."""
    patients = None if cohort.patients is None else cohort.patients[rows]
    values, y = cohort.values[rows], cohort.y[rows]
    return run_procedure(new_training(recipe, cohort.variables, values, y, patients, seed))


def run_procedure(training: Training) -> Procedure:
    with single_threaded_blas():
        fitted = fit_candidates(training)
        shift = prevalence_shift(training.y, training.recipe.prevalence)
        rules = {name: _rule(training, each, shift) for name, each in fitted.items()}
    signs = 2 * training.y - 1
    losses = {
        name: np.minimum(np.logaddexp(0, -signs * each.inner), SUREST_LOG_ODDS)
        for name, each in fitted.items()
    }
    equations = {n: each for n, each in fitted.items() if isinstance(each.model, Equation)}
    recommended = choose(fitted, losses, training.patients)
    return Procedure(
        fitted,
        rules,
        arm_rules(training.y, fitted),
        len(training.splits),
        {name: float(rows.mean()) for name, rows in losses.items()},
        recommended,
        recommended if recommended in equations else choose(equations, losses, training.patients),
    )


def choose(
    fitted: dict[str, Fitted], losses: dict[str, np.ndarray], patients: np.ndarray | None
) -> str:
    """The simplest model whose inner log loss is within one standard error of the best."""
    best = min((losses[name] for name in fitted), key=np.mean)

    def is_close(name: str) -> bool:
        gap = losses[name] - best
        influence = by_patient((gap - gap.mean())[None] / len(gap), patients)
        return bool(gap.mean() <= np.sqrt(sampling_variance(influence)) + 1e-12)

    def complexity(name: str) -> tuple[Rank, int, bool, float]:
        model, kind = fitted[name].model, rank(name)
        terms = model.n_terms if kind == Rank.STRAIGHT and isinstance(model, Equation) else 0
        return kind, terms, name != plain(name), round(losses[name].mean(), 9)

    chosen = min(filter(is_close, fitted), key=complexity)
    return "intercept" if _is_constant(fitted[chosen]) else chosen


def _is_constant(fitted: Fitted) -> bool:
    return isinstance(fitted.model, Equation) and not fitted.model.n_terms


def _rule(training: Training, fitted: Fitted, shift: float) -> Rule:
    """The user's threshold; or from the inner risks, one for their sensitivity, or Youden's."""
    recipe = training.recipe
    if recipe.threshold is not None:
        threshold = recipe.threshold
    elif _is_constant(fitted):  # it can only call everyone, or the commoner class
        threshold = 0.5 if recipe.sensitivity is None else 0.0
    else:
        # Patients whom the model cannot tell apart must not be split by the folds' jitter.
        alike = np.unique(fitted.model.scores(training.values).round(10), return_inverse=True)[1]
        risks = expit(shift + np.bincount(alike, fitted.inner) / np.bincount(alike))[alike]
        if recipe.sensitivity is None:
            threshold = best_cutoff(training.y == 1, risks).threshold
        else:
            threshold = threshold_for_sensitivity(training.y == 1, risks, recipe.sensitivity)
        threshold = threshold if threshold > risks.min() else 0.0
    return Rule(corrected(fitted.model, shift) if shift else fitted.model, threshold)
