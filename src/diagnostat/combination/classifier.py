"""A scikit-learn classifier that combines others."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_array, check_is_fitted, has_fit_parameter, validate_data

from diagnostat.combination.weights import SCALES, WEIGHTINGS, combine, fit_weights
from diagnostat.equation.equation import Equation
from diagnostat.errors import DataError, listing, require_choice
from diagnostat.linear.penalized.estimators import LogitClassifierMixin
from diagnostat.linear.penalized.problem import row_weights
from diagnostat.messages import Note
from diagnostat.tables.design.features import binary_target, numeric_design
from diagnostat.validation.folds import RandomState, Splitting, estimator_splits

_SUREST = 1e-6  # a member's risk of 0 or 1 would outweigh every other on the logit scale


class CombinedClassifier(LogitClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """A weighted average of classifiers, with weights fitted to their out-of-fold predictions.

    Parameters
    ----------
    estimators : classifiers with `predict_proba`, or (name, classifier) pairs. A search can set
        `name__parameter`; unnamed members are "0", "1" and so on.
    weighting : "log_loss", "squared_error" or "absolute_error", which the weights minimise; or
        "equal", "inverse_variance" or "recursive_equal". On the probability scale, absolute
        error always picks a single member.
    scale : average the "logit" or the "probability".
    cv, random_state : the folds, as in `PenalizedClassifier`. Members are refitted in each.

    Attributes
    ----------
    weights_ : (n_members,), at least 0 and summing to 1.
    estimators_ : the members, fitted on all rows.
    equation_ : on the logit scale, when every member is of logistic form, the one equation that
        they make. If it has straight lines only, `coef_` and `intercept_` hold it too.

    >>> X = np.random.default_rng(0).normal(size=(100, 2))
    >>> members = [LogisticRegression(), LogisticRegression(C=1e-4)]
    >>> CombinedClassifier(members).fit(X, X[:, 0] > 0).weights_
    array([1., 0.])
    """

    def __init__(
        self,
        estimators: Sequence[BaseEstimator | tuple[str, BaseEstimator]],
        *,
        weighting: str = "log_loss",
        scale: str = "logit",
        cv: Splitting = 5,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimators = estimators
        self.weighting = weighting
        self.scale = scale
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        patients: ArrayLike | None = None,
    ) -> Self:
        """Fit. Rows with the same value in `patients` stay in the same fold."""
        require_choice(Note("weighting"), self.weighting, WEIGHTINGS)
        require_choice(Note("scale"), self.scale, SCALES)
        members = self._members()
        if not members or not all(hasattr(member, "predict_proba") for member in members.values()):
            raise DataError("`estimators` must list one or more classifiers with predict_proba.")
        table = _indexable(X)
        validate_data(self, table, skip_check_array=True)
        self.classes_, events = binary_target(y, len(table))
        weight = row_weights(sample_weight, len(table))
        by_row = {"sample_weight": None if sample_weight is None else weight, "patients": patients}
        splits = []
        if self.weighting != "equal":
            splits = estimator_splits(
                self.cv,
                events,
                weight,
                binary=True,
                random_state=self.random_state,
                patients=patients,
            )
        labels, count = self.classes_[events.astype(int)], len(members)
        fitted = Parallel(self.n_jobs, prefer="threads")(
            delayed(_fit_member)(member, table, labels, by_row, rows)
            for rows in (np.arange(len(table)), *(train for train, _ in splits))
            for member in members.values()
        )
        self.estimators_, self.weights_ = fitted[:count], np.full(count, 1 / count)
        if splits:
            log_odds = [
                _log_odds(fitted[count * number : count * (number + 1)], _take(table, held_out))
                for number, (_, held_out) in enumerate(splits, 1)
            ]
            rows = np.concatenate([held_out for _, held_out in splits])
            self.weights_ = fit_weights(
                np.vstack(log_odds), events[rows], self.weighting, self.scale, weight[rows]
            )
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The log odds of `classes_[1]`."""
        check_is_fitted(self)
        X = _indexable(X)
        if isinstance(X, pd.DataFrame) and hasattr(self, "feature_names_in_"):
            if absent := [name for name in self.feature_names_in_ if name not in X.columns]:
                raise DataError(
                    "X has no column {names}, which the model needs.", names=listing(absent)
                )
            X = X[self.feature_names_in_]
        validate_data(self, X, skip_check_array=True, reset=False)
        return combine(_log_odds(self.estimators_, X), self.weights_, self.scale)

    @property
    def equation_(self) -> Equation:
        equations = [_equation(member) for member in self.estimators_]
        found = [equation for equation in equations if equation is not None]
        if self.scale != "logit" or len(found) < len(equations):
            raise AttributeError(
                "Only logistic-form members, on the logit scale, make an equation."
            )
        if len({equation.design.variables for equation in found}) > 1:
            raise AttributeError("The members read the columns differently, so make no equation.")
        return Equation.weighted_sum(found, self.weights_)

    @property
    def coef_(self) -> np.ndarray:
        if self.equation_.has_curves:
            raise AttributeError("A curve has no single coefficient. See equation_.")
        members = zip(self.weights_, self.estimators_, strict=True)
        return np.sum([weight * member.coef_ for weight, member in members if weight], axis=0)

    @property
    def intercept_(self) -> np.ndarray:
        return np.array([self.equation_.intercept])

    def get_params(self, deep: bool = True) -> dict[str, object]:
        parameters = super().get_params(deep=False)
        for name, member in self._members().items():
            if deep and hasattr(member, "get_params"):
                parameters |= {f"{name}__{k}": value for k, value in member.get_params().items()}
        return parameters

    def set_params(self, **parameters: object) -> Self:
        super().set_params(**{key: value for key, value in parameters.items() if "__" not in key})
        for key, value in parameters.items():
            name, nested, rest = key.partition("__")
            if nested:
                require_choice(Note("member"), name, self._members())
                self._members()[name].set_params(**{rest: value})
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = all(
            get_tags(member).input_tags.allow_nan for member in self._members().values()
        )
        return tags

    def _members(self) -> dict[str, BaseEstimator]:
        listed = self.estimators if isinstance(self.estimators, list | tuple) else []
        pairs = [
            each if isinstance(each, tuple) else (str(number), each)
            for number, each in enumerate(listed)
        ]
        if len(dict(pairs)) < len(pairs):
            raise DataError("Two of the estimators have the same name. Rename one.")
        return dict(pairs)


def _indexable(X: ArrayLike) -> pd.DataFrame | np.ndarray:
    if isinstance(X, pd.DataFrame):
        return X
    return check_array(X, dtype=None, ensure_all_finite=False, input_name="X")


def _take(X: pd.DataFrame | np.ndarray, rows: np.ndarray) -> ArrayLike:
    return X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]


def _fit_member(
    member: BaseEstimator,
    X: pd.DataFrame | np.ndarray,
    labels: np.ndarray,
    by_row: dict[str, ArrayLike | None],
    rows: np.ndarray,
) -> BaseEstimator:
    passed = {
        name: np.asarray(values)[rows]
        for name, values in by_row.items()
        if values is not None and (name == "sample_weight" or has_fit_parameter(member, name))
    }
    return clone(member).fit(_take(X, rows), labels[rows], **passed)


def _equation(member: BaseEstimator) -> Equation | None:
    if isinstance(member, LogisticRegression):
        names = getattr(member, "feature_names_in_", None)
        design = numeric_design(int(member.n_features_in_) if names is None else list(names))
        return Equation.of(design, member.intercept_[0], member.coef_[0])
    return getattr(member, "equation_", None)


def _log_odds(members: Sequence[BaseEstimator], X: ArrayLike) -> np.ndarray:
    columns = []
    for member in members:
        if isinstance(member, LogitClassifierMixin | LogisticRegression):
            columns.append(member.decision_function(X))
        else:
            logs = np.log(np.clip(member.predict_proba(X), _SUREST, 1 - _SUREST))
            columns.append(logs[:, 1] - logs[:, 0])
    return np.column_stack(columns)
