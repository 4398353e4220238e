"""Sparse logistic regression in which each numeric variable has a curve."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from diagnostat.equation.curves import LASSO_SHARE, curve_points, with_curves
from diagnostat.equation.equation import Equation
from diagnostat.errors import require_choice, require_count
from diagnostat.linear.penalized.estimators import (
    Folds,
    LogitClassifierMixin,
    PenalizedClassifier,
    PerRow,
    Seed,
)
from diagnostat.linear.penalized.problem import row_weights
from diagnostat.messages import Note
from diagnostat.tables.design.features import cells, fit_cells, numeric_design
from diagnostat.tables.design.terms import Design


class AdditiveClassifier(LogitClassifierMixin, BaseEstimator):
    """Log odds as a sum of broken lines, one per numeric variable, and of levels' effects.

    A line may bend at `n_knots` quantiles of the training rows (by default 1/6, 1/2 and 5/6), and
    is flat beyond the 1st and 99th centiles. The penalty, by default an elastic net, picks the
    pieces that are needed; under a group penalty, a variable's pieces form one group. Other
    parameters are `PenalizedClassifier`'s.

    Attributes
    ----------
    equation_ : the fitted terms. `curve` tabulates one variable's effect.
    lam_, tuning_ : as in `PenalizedClassifier`.

    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> model = AdditiveClassifier(lam=0.01).fit(X, np.abs(X[:, 0]) > 1)
    >>> model.predict([[-2.0, 0.0], [0.0, 0.0], [2.0, 0.0]])
    array([ True, False,  True])
    """

    equation_: Equation
    _design: Design | None

    def __init__(
        self,
        n_knots: int = 3,
        *,
        penalty: str = "lasso",
        alpha: float = LASSO_SHARE,
        lam: float | None = None,
        cv: Folds = 10,
        criterion: str = "min",
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_knots = n_knots
        self.penalty = penalty
        self.alpha = alpha
        self.lam = lam
        self.cv = cv
        self.criterion = criterion
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: PerRow = None, patients: PerRow = None
    ) -> Self:
        """Fit. Rows with the same value in `patients` stay in the same fold."""
        require_count("n_knots", self.n_knots, 0)
        values, self._design = fit_cells(self, X)
        straight = self._design or numeric_design(values.shape[1])
        weight = None if sample_weight is None else row_weights(sample_weight, len(values))
        design = with_curves(straight, values, self.n_knots, weight)
        settings = self.get_params()
        del settings["n_knots"]
        model = PenalizedClassifier(groups=design.owners, **settings)
        terms = pd.DataFrame(design.matrix(values), columns=design.names, copy=False)
        model.fit(terms, y, weight, patients)
        self.classes_, self.lam_, self.tuning_ = model.classes_, model.lam_, model.tuning_
        self.equation_ = Equation.of(design, model.intercept_[0], model.coef_[0])
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The log odds of `classes_[1]`."""
        check_is_fitted(self)
        return self.equation_.scores(cells(self, X, self._design))

    def curve(self, variable: str) -> pd.Series:
        """A variable's effect on the log odds, against its median or its reference level.

        For a number, the index holds the corners: the effect is straight between them and flat
        beyond. An array's columns are named x0, x1 and so on.
        """
        check_is_fitted(self)
        names = [each.name for each in self.equation_.design.variables]
        require_choice(Note("variable"), variable, names)
        return curve_points(self.equation_, names.index(variable))
