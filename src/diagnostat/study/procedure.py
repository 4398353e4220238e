"""The one procedure that is run on all rows, and again in every outer fold."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from diagnostat.equation.card import with_bands
from diagnostat.equation.equation import Equation
from diagnostat.families.family import Family
from diagnostat.fitted.composite import Model, Rule, corrected
from diagnostat.fitted.rescaled import Rescaled, is_same_scale, unscaled
from diagnostat.messages import Note
from diagnostat.models.candidate import Complexity
from diagnostat.models.registry import DEFAULT, complexity, unresampled
from diagnostat.models.selection.narrowing import fit_model, selected_in
from diagnostat.models.selection.selected import Selected
from diagnostat.models.training import Fitted, Recipe, Training, new_training
from diagnostat.runtime.threads import single_threaded_blas
from diagnostat.study.analyses.resampling import arm_rules
from diagnostat.tables.cohort import Cohort
from diagnostat.validation.calibration import prevalence_shift
from diagnostat.validation.folds import content_order
from diagnostat.validation.instability import probe_rows
from diagnostat.validation.intervals import by_patient, sampling_variance


@dataclass(frozen=True)
class Procedure:
    fitted: dict[str, Fitted]  # the published procedure also has each blend's members
    rules: dict[str, Rule]  # by model, with risks for the population if its prevalence is given
    variants: dict[str, Rule]  # under "model/label": resampling's arms, and each size
    inner_folds: int
    inner_losses: dict[str, float]
    recommended: str
    readable: str  # the same, if that is an equation; otherwise the best choice that is
    default: str | None  # what a default study would recommend, if those models were fitted
    selected: Selected | None = None
    is_rescaled: bool = False  # whether its rows chose another scale than the study's

    @property
    def used(self) -> dict[str, list[int]]:
        """The variables of each model that is an equation, on whichever scale."""
        models = {name: unscaled(rule.model) for name, rule in self.rules.items()}
        return {name: each.used for name, each in models.items() if isinstance(each, Equation)}

    @property
    def equations(self) -> dict[str, Equation]:
        return {n: rule.model for n, rule in self.rules.items() if isinstance(rule.model, Equation)}

    @property
    def notes(self) -> list[Note]:
        return list(dict.fromkeys(note for each in self.fitted.values() for note in each.notes))


def fit_rows(
    cohort: Cohort, recipe: Recipe, rows: np.ndarray, seed: list[int], is_final: bool = False
) -> Procedure:
    """Run the procedure on these rows of the cohort. It sees no others.

    They are put in the order of their values, so that sorting the file changes no model. In a
    bootstrap sample, rows come more than once.
    """
    rows, copies = np.unique(rows, return_counts=True)
    cells = np.column_stack([cohort.y[rows], cohort.values[rows]])
    order = content_order(cells, _patients(cohort, rows))
    rows = np.repeat(rows[order], copies[order])
    own = cohort.values[rows], cohort.y[rows], _patients(cohort, rows)
    training = new_training(recipe, cohort.variables, *own, seed, is_final, _clusters(cohort, rows))
    with single_threaded_blas():
        procedure = run_procedure(training)
        if not is_final:
            return _on_scale_of(recipe.family, procedure, training.family)
        members = [part for each in procedure.fitted.values() for part in each.weights]
        names, places = dict.fromkeys([*procedure.fitted, *members]), np.argsort(order)
        return replace(
            procedure, fitted={n: _finished(fit_model(training, n), places) for n in names}
        )


def _on_scale_of(study: Family, procedure: Procedure, own: Family) -> Procedure:
    """Every fold's models give scores on the study's scale, so that their figures can be pooled."""
    if own.outcome.log == study.outcome.log:
        return procedure

    def moved(model: Model) -> Model:
        return Rescaled(model, own.outcome.log, study.outcome.log)

    rules, variants = (
        {name: rule._replace(model=moved(rule.model)) for name, rule in each.items()}
        for each in (procedure.rules, procedure.variants)
    )
    fitted = {n: replace(each, model=moved(each.model)) for n, each in procedure.fitted.items()}
    differs = not is_same_scale(own, study)
    return replace(procedure, fitted=fitted, rules=rules, variants=variants, is_rescaled=differs)


def _patients(cohort: Cohort, rows: np.ndarray) -> np.ndarray | None:
    """Copies of one patient must share an inner fold, or tuning would reward memorising them."""
    if cohort.patients is not None:
        return cohort.patients[rows]
    return rows if np.bincount(rows).max() > 1 else None


def _clusters(cohort: Cohort, rows: np.ndarray) -> np.ndarray | None:
    """The patients, among whom each copy of one has a number of its own."""
    if cohort.patients is None:
        return None
    places = np.arange(len(rows))  # a row's copies are neighbours
    copies = places - np.maximum.accumulate(places * (np.diff(rows, prepend=-1) != 0))
    return np.unique(cohort.patients[rows] * len(rows) + copies, return_inverse=True)[1]


def run_procedure(training: Training) -> Procedure:
    recipe, family = training.recipe, training.family
    fitted = {name: fit_model(training, name) for name in recipe.models}
    shift = prevalence_shift(training.y, recipe.prevalence)
    rules = {name: _rule(training, each, shift) for name, each in fitted.items()}
    losses = {
        name: np.minimum(family.loss(training.y, each.inner), family.worst_loss)
        for name, each in fitted.items()
        if training.is_final or (recipe.choice == "compared" and name in recipe.eligible)
    }
    equations = {n: each for n, each in fitted.items() if isinstance(each.model, Equation)}
    default = None
    if set(DEFAULT) <= fitted.keys() and not any(map(recipe.selects_for, DEFAULT)):
        default = "short"

    def best(names: Collection[str]) -> str:
        if recipe.choice == "compared":
            return choose({name: fitted[name] for name in names}, losses, training.patients)
        if recipe.choice == "default":
            return "intercept" if default is None or is_constant(fitted[default]) else default
        return recipe.eligible[0]

    readable = recommended = best(recipe.eligible)
    if recommended not in equations:
        others = [name for name in recipe.eligible if name in equations]
        readable = best(others) if others else default or recipe.plain
    sizes = {
        f"{name}/{size}": Rule(corrected(equation, shift), rules[name].cutoffs)
        for name, each in fitted.items()
        for size, equation in each.by_size.items()
    }
    return Procedure(
        fitted,
        rules,
        {} if recipe.is_refit else arm_rules(family, training.y, fitted) | sizes,
        len(training.splits),
        {name: float(rows.mean()) for name, rows in losses.items()},
        recommended,
        readable,
        default,
        selected_in(training),
    )


def with_equation(
    procedure: Procedure, equation: Equation, cohort: Cohort, recipe: Recipe
) -> Procedure:
    """Publish this equation as the plain model. It is the folds' fit, with more imputations."""
    name, shift = recipe.plain, prevalence_shift(cohort.y, recipe.prevalence)
    rule = procedure.rules[name]._replace(model=corrected(equation, shift))
    fitted = replace(procedure.fitted[name], model=equation, notes=())
    return replace(
        procedure, rules=procedure.rules | {name: rule}, fitted=procedure.fitted | {name: fitted}
    )


def _finished(fitted: Fitted, places: np.ndarray) -> Fitted:
    """In the rows' own order, and holding no training, so that a worker can send it back."""
    raw = fitted.uncalibrated and _finished(fitted.uncalibrated, places)
    return replace(fitted, out_of_fold=fitted.inner[places], uncalibrated=raw)


def choose(
    fitted: dict[str, Fitted], losses: dict[str, np.ndarray], patients: np.ndarray | None
) -> str:
    """The simplest model whose inner loss is within one standard error of the best."""
    best = min((losses[name] for name in fitted), key=np.mean)
    unit = np.abs(best).mean() or 1.0  # a squared error has the outcome's units

    def is_close(name: str) -> bool:
        gap = (losses[name] - best) / unit
        influence = by_patient((gap - gap.mean())[None] / len(gap), patients)
        return bool(gap.mean() <= np.sqrt(sampling_variance(influence)) + 1e-12)

    def simplicity(name: str) -> tuple[Complexity, int, bool, float]:
        model, kind = fitted[name].model, complexity(name)
        terms = model.n_terms if kind == Complexity.STRAIGHT and isinstance(model, Equation) else 0
        return kind, terms, name != unresampled(name), round(losses[name].mean() / unit, 9)

    return min(filter(is_close, fitted), key=simplicity)


def is_constant(fitted: Fitted) -> bool:
    return isinstance(fitted.model, Equation) and not fitted.model.n_terms


def _rule(training: Training, fitted: Fitted, shift: float) -> Rule:
    family, decision = training.family, training.recipe.decision
    if family.facts.is_amount and not training.recipe.is_refit:  # for its prediction intervals
        scores = fitted.inner
    elif not (decision.is_tuned or family.facts.is_amount):
        scores = _scores_that_differ(training, fitted)
    else:
        scores = fitted.model.scores(training.values)
        if decision.is_tuned and not is_constant(fitted):
            scores = _averaged_among_alike(fitted.inner, scores)
    cutoffs = family.cutoffs(training.y, scores + shift, decision)
    model = corrected(fitted.model, shift) if shift else fitted.model
    if isinstance(model, Equation):
        model = with_bands(model, family, cutoffs, training.values)
    return Rule(model, cutoffs)


def _scores_that_differ(training: Training, fitted: Fitted) -> np.ndarray:
    """An untuned cut-off only asks whether the scores differ, which a few rows usually show."""
    some = fitted.model.scores(training.values[probe_rows(len(training.y))])
    if np.ptp(some, axis=0).any():
        return np.resize(some, (len(training.y), *training.family.shape))
    return fitted.model.scores(training.values)


def _averaged_among_alike(inner: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Patients whom the model cannot tell apart must not be split by the folds' jitter."""
    alike = np.unique(own.reshape(len(own), -1)[:, 0].round(10), return_inverse=True)[1]
    totals = np.zeros((alike.max() + 1, *inner.shape[1:]))
    np.add.at(totals, alike, inner)
    return (totals.T / np.bincount(alike)).T[alike]
