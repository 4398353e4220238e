"""The full, short and score models as scikit-learn estimators."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from diagnostat.bayes.draws import Draws
from diagnostat.bayes.full import Posterior, TrainingRows, fit_full
from diagnostat.bayes.projection import Projector
from diagnostat.bayes.score import Scorer
from diagnostat.bayes.short import Shortener
from diagnostat.bayes.telling_blanks import telling_blanks
from diagnostat.equation.card import ScoreCard, score_card
from diagnostat.equation.effects import odds_ratios
from diagnostat.equation.equation import Equation
from diagnostat.equation.uncertainty import response_interval
from diagnostat.errors import DataError, require_choice, require_count
from diagnostat.families.log_scale import LOG_RULES, chosen_scale
from diagnostat.families.outcome import Outcome
from diagnostat.families.registry import family_of
from diagnostat.messages import Note
from diagnostat.tables.design.features import binary_target, require_variation, target
from diagnostat.tables.design.groups import Groups, group_numbers
from diagnostat.tables.design.terms import fit_filling_design
from diagnostat.tables.typing.frames import encode_frame, read_frame

Columns = Sequence[str | int] | None  # by name or by position


class _Full(BaseEstimator):
    def __init__(
        self, keep: Columns = None, groups: Groups = None, use_blanks: Columns = None
    ) -> None:
        self.keep = keep
        self.groups = groups
        self.use_blanks = use_blanks

    def fit(self, X: ArrayLike, y: ArrayLike, patients: ArrayLike | None = None) -> Self:
        """`X` may have blanks and levels. Rows with one label in `patients` are one patient's."""
        variables, values = read_frame(X if isinstance(X, pd.DataFrame) else _numbers(X))
        validate_data(self, X, skip_check_array=True)
        names = [variable.name for variable in variables]
        outcome, y = self._outcome(y, len(values))
        owners = None if patients is None else pd.factorize(target(patients, len(values)))[0]
        self.family_ = family_of(self._on_its_scale(outcome, values, y))
        family, y = self.family_.as_fitted(y)
        choices = (_positions(self.keep, names), group_numbers(names, self.groups))

        def fit_using(blanks: list[int]) -> Posterior:
            design = fit_filling_design(values, variables, [names[j] for j in blanks])
            return fit_full(TrainingRows(family, design, values, y, owners, *choices))

        posterior = fit_using(_positions(self.use_blanks, names))
        if self.use_blanks is None and (telling := telling_blanks(posterior)):
            posterior = fit_using(telling)  # a study would ask, but an estimator cannot
        self.equation_ = self._equation(Projector(posterior))
        return self

    def predict_interval(self, X: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The 95% interval of the prediction, of the second class's risk, or of each of several."""
        values = self._values(X)
        return response_interval(self.equation_, self.family_, values)

    def effects(self, X: ArrayLike) -> pd.DataFrame:
        """Odds ratios or differences, with intervals, for round contrasts among these rows."""
        values = self._values(X)
        return odds_ratios(self.equation_, values, self.family_)

    def _outcome(self, y: ArrayLike, n_rows: int) -> tuple[Outcome, np.ndarray]:
        return Outcome("y"), target(y, n_rows).astype(float)

    def _on_its_scale(self, outcome: Outcome, values: np.ndarray, y: np.ndarray) -> Outcome:
        return outcome

    def _equation(self, projector: Projector) -> Equation:
        return Draws(projector).full()

    def _values(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        variables = self.equation_.design.variables
        if isinstance(X, pd.DataFrame) and hasattr(self, "feature_names_in_"):
            return encode_frame(X, variables)
        if any(variable.levels for variable in variables) and isinstance(X, pd.DataFrame):
            return encode_frame(X.rename(columns=str), variables)
        if any(variable.levels for variable in variables):
            raise DataError("The model was fitted on a frame with categories. Give it a frame.")
        values = _numbers(X)
        validate_data(self, X, skip_check_array=True, reset=False)
        return values

    def _scores(self, X: ArrayLike) -> np.ndarray:
        values = self._values(X)
        return self.equation_.scores(values)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class _Short(_Full):
    def __init__(
        self,
        size: int | None = None,
        keep: Columns = None,
        groups: Groups = None,
        use_blanks: Columns = None,
    ) -> None:
        super().__init__(keep, groups, use_blanks)
        self.size = size

    def _equation(self, projector: Projector) -> Equation:
        if self.size is not None:
            require_count("size", self.size, 1)
        return Draws(projector).projected(self._smaller(Shortener(projector)))

    def _smaller(self, shortener: Shortener) -> Equation:
        return shortener.equation(self.size)


class _Classifier(ClassifierMixin, _Full):
    def decision_function(self, X: ArrayLike) -> np.ndarray:
        return self._scores(X)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        scores = self._scores(X)
        risks = self.family_.response(scores)
        return risks if risks.ndim > 1 else np.column_stack([1 - risks, risks])

    def predict(self, X: ArrayLike) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _outcome(self, y: ArrayLike, n_rows: int) -> tuple[Outcome, np.ndarray]:
        y = target(y, n_rows)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        require_variation(self.classes_)
        labels = tuple(map(str, self.classes_))
        if len(labels) == 2:
            return Outcome("y", labels[1], labels[0]), codes.astype(float)
        return Outcome("y", classes=labels), codes.astype(float)


class _Regressor(RegressorMixin, _Full):
    log_outcome: str

    def predict(self, X: ArrayLike) -> np.ndarray:
        """In the outcome's own units: the mean, or on a log scale the geometric mean."""
        scores = self._scores(X)
        return self.family_.response(scores)

    def _on_its_scale(self, outcome: Outcome, values: np.ndarray, y: np.ndarray) -> Outcome:
        require_choice(Note("rule"), self.log_outcome, LOG_RULES)
        self.log_scale_ = chosen_scale(self.log_outcome, values, y, outcome.name)
        return replace(outcome, log=self.log_scale_)


class FullClassifier(_Classifier):
    """Every variable, as a broken line or by level, shrunk by a prior learnt from the rows.

    The trend of a variable in `keep` is hardly shrunk. The fit is `equation_`.

    A blank takes its expected value. A variable in `use_blanks` has a term for being blank
    instead; by default, so has any for which being blank is strong evidence.

    >>> from sklearn.datasets import load_breast_cancer
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> FullClassifier().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.93
    True
    """


class FullRegressor(_Regressor):
    """`FullClassifier` for a numeric outcome.

    A skewed one is modelled by its logarithm where that fits better, unless `log_outcome` is
    "always" or "never". Then `log_scale_` is not None, and effects are ratios.

    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> FullRegressor().fit(X, y).effects(X).loc[0, "variable"] in ("bmi", "s5")
    True
    """

    def __init__(
        self,
        keep: Columns = None,
        groups: Groups = None,
        use_blanks: Columns = None,
        log_outcome: str = "auto",
    ) -> None:
        super().__init__(keep, groups, use_blanks)
        self.log_outcome = log_outcome


class ShortClassifier(_Short, _Classifier):
    """The `size` variables that best reproduce `FullClassifier`; by default at most twenty.

    Those in `keep` are always among them. A group is in or out together, and counts as one.

    >>> from sklearn.datasets import load_breast_cancer
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> len(ShortClassifier(size=3).fit(X, y).equation_.used)
    3
    """


class ShortRegressor(_Short, _Regressor):
    """`ShortClassifier` for a numeric outcome, with `log_outcome` as in `FullRegressor`.

    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> sorted(set(ShortRegressor(size=2).fit(X, y).effects(X)["variable"]))
    ['bmi', 's5']
    """

    def __init__(
        self,
        size: int | None = None,
        keep: Columns = None,
        groups: Groups = None,
        use_blanks: Columns = None,
        log_outcome: str = "auto",
    ) -> None:
        super().__init__(size, keep, groups, use_blanks)
        self.log_outcome = log_outcome


class ScoreClassifier(_Short, _Classifier):
    """A score of `size` yes/no items in whole points, for two classes; by default at most seven.

    >>> from sklearn.datasets import load_breast_cancer
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> len(ScoreClassifier(size=4).fit(X, 1 - y).card_.items)
    4
    """

    @property
    def card_(self) -> ScoreCard:
        return score_card(self.equation_)

    def points(self, X: ArrayLike) -> np.ndarray:
        """Each patient's total."""
        values = self._values(X)
        return self.card_.total(values)

    def _outcome(self, y: ArrayLike, n_rows: int) -> tuple[Outcome, np.ndarray]:
        self.classes_, codes = binary_target(y, n_rows)
        return Outcome("y", str(self.classes_[1]), str(self.classes_[0])), codes

    def _smaller(self, shortener: Shortener) -> Equation:
        return Scorer(shortener, self.size).equation(shortener.projector.posterior.coef)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def _numbers(X: ArrayLike) -> np.ndarray:
    return check_array(X, dtype=np.float64, ensure_all_finite="allow-nan", input_name="X")


def _positions(columns: Columns, names: list[str]) -> list[int]:
    wanted = [] if columns is None else [columns] if isinstance(columns, str) else list(columns)
    found = [
        names[k] if isinstance(k, int | np.integer) and 0 <= k < len(names) else str(k)
        for k in wanted
    ]
    for name in found:
        require_choice(Note("column named"), name, names)
    return [names.index(name) for name in found]
