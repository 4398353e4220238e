"""All that a study needs to know about a kind of outcome."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from diagnostat.families.facts import Facts
from diagnostat.families.outcome import Outcome
from diagnostat.newton import Objective, minimise
from diagnostat.validation.calibration import NEAR_CONSTANT
from diagnostat.validation.measures import Measure
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.thresholds import Decision

Intercept = float | np.ndarray  # of the family's `shape`


def with_intercept(intercept: Intercept, index: np.ndarray) -> np.ndarray:
    """Scores, from the part of them that varies between patients."""
    return index + intercept if index.ndim > 1 else np.add.outer(index, intercept)


def fitted_slope(objective: Objective, spread: float) -> float:
    """The last parameter, if positive, as the slope of scores with this standard deviation.

    A normal prior with a standard deviation of 3 keeps it finite under separation.
    """
    if not spread > NEAR_CONSTANT:
        return 0.0
    precision = np.append(np.zeros(len(objective.start()) - 1), 1 / 3**2)
    return max(float(minimise(objective, precision=precision).parameters[-1]), 0.0)


class Likelihood(Objective, Protocol):
    """The negative log-likelihood of a linear model, summed over rows.

    Its parameters are `n_intercepts` intercepts, and then the coefficients, flattened from
    (n_columns, *index_shape). It starts from the best intercepts for coefficients of zero.
    """

    @property
    def n_intercepts(self) -> int: ...

    def row_gradients(self, parameters: np.ndarray) -> np.ndarray:
        """(n_rows, n_parameters): each row's part of the gradient, for a robust variance."""


@dataclass(frozen=True)
class Family(ABC):
    """A model gives each patient *scores*, which are an intercept plus an *index*.

    Scores have the shape (n_rows, *shape), and are all that is needed for a prediction:

    binomial: the log odds. gaussian: the mean, or the mean logarithm.
    multinomial: a logit for each class. ordinal: for each cut, the log odds of a grade above it.
    cox: for each horizon, the log cumulative hazard. fine_gray: that of the subdistribution.

    The index has the shape (n_rows, *index_shape). It is one number, except for multinomial.
    """

    outcome: Outcome

    facts: ClassVar[Facts]
    headline: ClassVar[str]  # the measure that says whether anything predicts
    chance: ClassVar[float]  # its value when nothing does
    loss_name: ClassVar[str]  # the measure that `loss` is judged by; lower is better
    worst_loss: ClassVar[float]  # in tuning, so that one wild value cannot decide

    def __init_subclass__(cls, *, shared: bool = False) -> None:
        """A family that omits something fails here. A `shared` base of families may omit any."""
        if shared:
            return
        missing = [name for name in Family.__annotations__ if not hasattr(cls, name)]
        missing.remove("outcome")
        if "facts" not in vars(cls):  # another family's would name the wrong effect
            missing.append("facts")
        elif cls.facts.assumption and cls.relaxed_derivatives is Family.relaxed_derivatives:
            missing.append("relaxed_derivatives")
        if missing:
            raise TypeError(f"The family {cls.__name__} lacks {', '.join(sorted(set(missing)))}.")

    @property
    def name(self) -> str:
        return self.facts.name

    @property
    def shape(self) -> tuple[int, ...]:
        return ()

    @property
    def index_shape(self) -> tuple[int, ...]:
        return ()

    @property
    @abstractmethod
    def strata_labels(self) -> tuple[str, ...]:
        """A name for each of `strata`."""

    @abstractmethod
    def strata(self, y: np.ndarray) -> np.ndarray:
        """(n_rows,): whole numbers from 0. Every fold needs some patients of each."""

    @abstractmethod
    def loss(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """(n_rows,): each row's share of the negative log-likelihood."""

    @abstractmethod
    def residuals(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """(n_rows, *index_shape): minus the gradient of the summed loss in each row's index."""

    @abstractmethod
    def curvature(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """(n_rows, *index_shape): the diagonal of its Hessian there. Cox gives a bound on it."""

    @abstractmethod
    def intercept(self, y: np.ndarray, index: np.ndarray | None = None) -> Intercept:
        """The intercept that best fits these rows, given their index or with no predictors."""

    @abstractmethod
    def likelihood(
        self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None = None
    ) -> Likelihood:
        """`X` has no intercept column."""

    def unique_likelihood(
        self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None = None
    ) -> Likelihood:
        """One whose maximum is unique without a prior: the first class has no parameters."""
        return self.likelihood(X, y, weight)

    def relaxed_derivatives(
        self, X: np.ndarray, y: np.ndarray, parameters: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """For a score test of `facts.assumption`: the gradient and information of a wider model.

        Its parameters are these, and then copies of the coefficients that are 0 if it holds.
        """
        raise NotImplementedError

    def relaxed_rows(
        self, X: np.ndarray, y: np.ndarray, parameters: np.ndarray, weight: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """`relaxed_derivatives` for a survey: weighted, with each row's part of the gradient."""
        raise NotImplementedError

    @abstractmethod
    def response(self, scores: np.ndarray) -> np.ndarray:
        """The risk, the mean, each class's probability, or the risk at each horizon."""

    @abstractmethod
    def link(self, response: np.ndarray) -> np.ndarray:
        """The scores of a `response`. They stay finite where a probability is 0 or 1."""

    @abstractmethod
    def recalibration(self, y: np.ndarray, scores: np.ndarray) -> tuple[Intercept, float]:
        """An intercept, and a slope of at least 0, that make these scores fit the outcomes."""

    @abstractmethod
    def measures(self, predictions: Predictions) -> dict[str, Measure]:
        """They include `headline` and `loss_name`."""

    def cutoffs(self, y: np.ndarray, scores: np.ndarray, decision: Decision) -> dict[str, float]:
        """What is learnt from out-of-fold scores beside the model, such as a `threshold`."""
        return {}

    def cutoffs_by_row(
        self, scores: np.ndarray, cutoffs: Mapping[str, float]
    ) -> Mapping[str, float | np.ndarray]:
        """A fit's `cutoffs` as they apply to these rows, under keys that every fold shares."""
        return cutoffs

    def as_fitted(self, y: np.ndarray) -> tuple["Family", np.ndarray]:
        """The family and the outcomes that a model is fitted to. Its scores are this one's."""
        return self, y

    def on_scale(self, predictions: Predictions) -> Predictions:
        """With the outcomes as they are fitted."""
        return predictions

    def dichotomies(self, predictions: Predictions) -> dict[str, Predictions]:
        """The predictions as yes/no questions, by label: each class, cut or horizon."""
        return {}

    @abstractmethod
    def columns(self, scores: np.ndarray) -> dict[str, np.ndarray]:
        """`response` for a table, by the suffix of its column's name: "" or ":LABEL"."""

    @abstractmethod
    def predicted(self, scores: np.ndarray, cutoffs: dict[str, float]) -> dict[str, np.ndarray]:
        """The columns that `predict` adds. One of them is `predicted`."""
