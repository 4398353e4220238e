"""The rows that a procedure may learn from, and what a candidate makes of them."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, TypedDict, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from diagnostat.equation.equation import Equation
from diagnostat.errors import DataError
from diagnostat.families.family import Family
from diagnostat.families.log_scale import chosen_scale
from diagnostat.families.registry import family_of
from diagnostat.fitted.composite import Model
from diagnostat.messages import Note
from diagnostat.tables.design.terms import Design, fit_design, fit_filling_design
from diagnostat.tables.typing.variables import Variable
from diagnostat.validation.folds import Split, as_splits, assign_folds, stratum_counts
from diagnostat.validation.thresholds import Decision

T = TypeVar("T")
# How the final model is settled: `short`; the one that the user named; plain regression, specified
# in advance or on selected variables; or by the inner loss of several.
Choice = Literal["default", "named", "specified", "selected", "compared"]


@dataclass(frozen=True)
class Selector:
    """How variables are selected before the models are fitted."""

    method: str
    level: float  # that a univariable P value must be below
    starts_empty: bool  # whether there are too many terms for steps to start from them all


@dataclass(frozen=True)
class Recipe:
    """The procedure: all that is done to training rows to reach a recommended model."""

    family: Family
    fitters: Mapping[str, "Fitter"]  # of each candidate that `models` are, or are made of
    models: tuple[str, ...]
    choice: Choice
    eligible: tuple[str, ...]  # the models that may be the final one
    plain: str  # the name of the family's unpenalised regression
    groups: tuple[int, ...]  # by variable
    keep: tuple[int, ...]  # the positions of unpenalised variables
    n_rows: int  # of the whole table, which sets the trees' size in every fold alike
    inner_folds: int
    ridge: bool  # whether the plain model has too many columns to be fitted unpenalised
    decision: Decision
    weighting: str = "log_loss"
    scale: str = "logit"
    size: int | None = None  # variables in `short`, and items in `score`
    lambda_rule: str = "min"
    use_blanks: tuple[str, ...] = ()  # the variables for which being blank is evidence
    lacks_catboost: bool = False  # it would have been fitted, had it been installed
    challengers: tuple[str, ...] = ()  # models that are fitted only to be compared
    challenged_once: bool = False  # whether they are fitted in the first repeat only
    meets_blanks: bool = True  # False spares the folds from learning how to fill any
    is_refit: bool = False  # for the bootstrap, which needs the models alone
    selector: Selector | None = None
    named: tuple[str, ...] = ()  # by the user: `eligible`, and any that cannot be saved
    log_outcome: str | None = None  # the rule for a number's scale; None once that is settled

    def without(self, names: Collection[str]) -> "Recipe":
        models = tuple(name for name in self.models if name not in names)
        eligible = tuple(name for name in self.eligible if name in models)
        return replace(self, models=models, eligible=eligible or (self.plain,))

    def selects_for(self, name: str) -> bool:
        """Whether this model sees only the selected variables. The default one sees them all."""
        return self.selector is not None and name not in ("intercept", *self.challengers)

    @property
    def has_inference(self) -> bool:
        """Whether the final model is plain regression as `regress` gives it, with its P values."""
        return self.choice in ("specified", "selected")

    @property
    def chooses(self) -> bool:
        """Whether the data settle which model is the final one."""
        return self.choice in ("default", "compared")

    @property
    def is_lean(self) -> bool:
        """Challengers cannot be recommended, so a coarser search serves them."""
        return self.choice == "default"

    @property
    def prevalence(self) -> float | None:
        return self.decision.prevalence


@dataclass(frozen=True)
class TunedPath:
    """How a penalised model's lambda was chosen."""

    lambdas: np.ndarray  # (n_lambdas,)
    names: list[str]  # the terms that are ever non-zero
    coefs: np.ndarray  # (n_lambdas, n_names), per standard deviation; over classes, their norm
    losses: np.ndarray  # (n_lambdas,), by inner cross-validation
    standard_errors: np.ndarray
    chosen: int
    best: int  # the position of the least loss
    within_one_error: int  # and of the largest lambda within one standard error of it
    stopped: str | None


_Penalty = TypedDict("_Penalty", {"lambda": float}, total=False)


class Settings(_Penalty, total=False):
    """What was tuned or chosen, as results.json lists it."""

    method: str  # of plain regression
    prior_scale: float  # `full`
    prior_bends: float
    sparse_share: float
    size: int  # `short`
    explained: float
    items: int  # `score`
    trees: int
    leaf_size: int  # a forest
    columns_per_split: int
    most_trees: int  # boosting
    depth: int
    learning_rate: float
    column_share: float
    units: int  # a network
    weight_decay: float
    cost: float  # a support vector machine
    gamma: float
    neighbours: int
    recalibration_slope: float
    shrinkage: float  # of a blend's weights


@dataclass(frozen=True)
class Fitted:
    model: Model
    out_of_fold: np.ndarray | Callable[[], np.ndarray]  # `inner`, or the way to it if it is needed
    notes: tuple[Note, ...] = ()
    settings: Settings = field(default_factory=Settings)
    weights: dict[str, float] = field(default_factory=dict)  # of a combination's members
    path: TunedPath | None = None
    by_size: dict[int, Equation] = field(default_factory=dict)  # with so many variables instead
    class_counts: dict[str, tuple[int, ...]] = field(default_factory=dict)  # by resampling step
    uncalibrated: "Fitted | None" = None  # a resampled model as it came from its resampled rows

    @cached_property
    def inner(self) -> np.ndarray:
        """(n_real, *family.shape): each row's scores from a fit that did not see it."""
        return self.out_of_fold() if callable(self.out_of_fold) else self.out_of_fold


@dataclass(frozen=True)
class Training:
    """Candidates fit on `rows`, and on the training side of each of `splits`.

    The real rows come first. After them may come synthetic ones, which are never held out.
    """

    recipe: Recipe
    design: Design
    values: np.ndarray  # (n_rows, n_variables), NaN where blank
    y: np.ndarray
    patients: np.ndarray | None
    rows: np.ndarray
    splits: list[Split]
    seed: int
    is_final: bool = False  # whether this is the fit that is published
    is_resampled: bool = False
    # The rows that a test must take together. Unlike in `patients`, which keeps a bootstrap
    # sample's copies of a patient in one fold, each copy stands for a patient of their own.
    clusters: np.ndarray | None = None

    @property
    def family(self) -> Family:
        return self.recipe.family

    @property
    def n_real(self) -> int:
        return sum(len(held_out) for _, held_out in self.splits)

    @property
    def is_independent(self) -> bool:
        """Whether every row is a different, real patient."""
        return self.patients is None and not self.is_resampled

    @cached_property
    def matrix(self) -> np.ndarray:
        return self.design.matrix(self.values)

    @cached_property
    def filled(self) -> np.ndarray:
        return self.design.impute(self.values)

    def fit(self, name: str) -> Fitted:
        """A candidate on these rows. One that several others build on is fitted once."""
        return self.once(name, lambda: self.recipe.fitters[name](self))

    def once(self, key: object, work: Callable[[], T]) -> T:
        if key not in self._done:
            self._done[key] = work()
        return cast(T, self._done[key])

    @cached_property
    def _done(self) -> dict[object, object]:
        return {}

    def out_of_fold(self, predict: Callable[[np.ndarray, np.ndarray], ArrayLike]) -> np.ndarray:
        """Every real row's scores, from `predict(training rows, held-out rows)` in each split."""
        scores = np.empty((self.n_real, *self.family.shape))
        for train, held_out in self.splits:
            scores[held_out] = predict(train, held_out)
        return scores

    def with_fewer_folds(self, most: int) -> "Training":
        """Merge the inner folds, for a candidate that is slow to fit."""
        if len(self.splits) <= most:
            return self
        folds = np.empty(self.n_real, dtype=np.intp)
        for number, (_, held_out) in enumerate(self.splits):
            folds[held_out] = number % most
        return self.once(most, lambda: replace(self, splits=as_splits(folds)))


Fitter = Callable[[Training], Fitted]


def new_training(
    recipe: Recipe,
    variables: tuple[Variable, ...],
    values: np.ndarray,
    y: np.ndarray,
    patients: np.ndarray | None,
    seed: list[int],
    is_final: bool = False,
    clusters: np.ndarray | None = None,
) -> Training:
    """Choose the outcome's scale, learn the imputation and draw the inner folds.

    The final fit has the recipe's scale, which these same rows chose.
    """
    family = recipe.family
    if recipe.log_outcome and family.facts.is_amount and not is_final:
        log = chosen_scale(recipe.log_outcome, values, y, family.outcome.name)
        family = family_of(replace(family.outcome, log=log))
    family, y = family.as_fitted(y)
    recipe = replace(recipe, family=family, log_outcome=None)
    rng, strata = np.random.default_rng(seed), recipe.family.strata(y)
    if is_final or recipe.meets_blanks:
        design = fit_filling_design(values, variables, recipe.use_blanks)
    else:
        design = fit_design(values, variables)
    counts = stratum_counts(strata, patients, len(recipe.family.strata_labels))
    if (n_folds := min(recipe.inner_folds, *counts)) < 2:
        raise DataError("One class has a single patient, too few to tune on. Collect more.")
    splits = as_splits(assign_folds(strata, n_folds, rng, patients))
    rows, model_seed = np.arange(len(y)), int(rng.integers(2**31))
    return Training(
        recipe, design, values, y, patients, rows, splits, model_seed, is_final, clusters=clusters
    )
