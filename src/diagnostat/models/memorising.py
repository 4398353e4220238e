"""scikit-learn's support vector machine and nearest neighbours, which keep their training rows."""

from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from diagnostat.families.family import Family, Intercept
from diagnostat.fitted.scaled import Memorised, Scaling
from diagnostat.models.training import Fitted, Settings, Training
from diagnostat.models.trees import for_trees, is_blind, null_residuals, standard_target
from diagnostat.models.tuning import tuned

if TYPE_CHECKING:
    from sklearn.neighbors import NearestNeighbors
    from sklearn.svm import SVC, SVR

COSTS, WIDTHS = (0.25, 1.0, 4.0), (0.25, 1.0)  # the kernel's gamma is a width over the columns
NEIGHBOURS = (160, 80, 40, 20, 10, 5)


@dataclass(frozen=True)
class _Margins:
    machines: "list[SVC]"  # for several classes, one for each against the rest

    def index(self, standard: np.ndarray) -> np.ndarray:
        margins = np.column_stack([each.decision_function(standard) for each in self.machines])
        return margins if len(self.machines) > 1 else margins[:, 0]


@dataclass(frozen=True)
class _Regressed:
    machine: "SVR"
    unit: float

    def index(self, standard: np.ndarray) -> np.ndarray:
        return self.unit * self.machine.predict(standard)


@dataclass(frozen=True)
class _Neighbourhood:
    search: "NearestNeighbors"
    targets: np.ndarray  # (n_rows, *index_shape): each row's residual, or 1 for its class
    family: Family | None  # if they are classes, whose shares become scores

    def index(self, standard: np.ndarray) -> np.ndarray:
        """One average patient joins the neighbours, so that no risk is 0 or 1."""
        near = self.search.kneighbors(standard, return_distance=False)
        means = (self.targets[near].sum(axis=1) + self.targets.mean(axis=0)) / (near.shape[1] + 1)
        return means if self.family is None else self.family.link(means)


def fit_svm(training: Training) -> Fitted:
    from sklearn.svm import SVC, SVR

    training = for_trees(training)
    if is_blind(training):
        return training.fit("intercept")
    design, X, family = training.design, training.matrix, training.family

    def fit(rows: np.ndarray, setting: tuple[float, float]) -> Memorised:
        scaling, (target, unit) = Scaling.of(design, X[rows]), standard_target(training, rows)
        standard, (cost, gamma) = scaling(X[rows]), setting
        if "classifiers" not in family.facts.supports:
            machine = _Regressed(SVR(C=cost, gamma=gamma).fit(standard, target), unit)
            return Memorised(design, scaling, machine, family.intercept(training.y[rows]))
        # Unweighted, the best margin for a rare class puts everyone on the other side.
        machines = [
            SVC(C=cost, gamma=gamma, class_weight="balanced").fit(standard, target == k)
            for k in (range(family.shape[0]) if family.shape else [1])
        ]
        return Memorised(design, scaling, _Margins(machines), _nothing(family))

    grid = list(product(COSTS, (width / X.shape[1] for width in WIDTHS)))
    return tuned(training, grid, fit, lambda each: Settings(cost=each[0], gamma=each[1]))


def fit_knn(training: Training) -> Fitted:
    from sklearn.neighbors import NearestNeighbors

    training = for_trees(training)
    if is_blind(training):
        return training.fit("intercept")
    design, X, family = training.design, training.matrix, training.family

    def fit(rows: np.ndarray, count: int) -> Memorised:
        # The rows come sorted by outcome, and of equally near ones the first would be taken.
        rows = np.random.default_rng(training.seed).permutation(rows)
        scaling, y = Scaling.of(design, X[rows]), training.y[rows]
        search = NearestNeighbors(n_neighbors=count, algorithm="brute").fit(scaling(X[rows]))
        if "classifiers" not in family.facts.supports:
            near = _Neighbourhood(search, null_residuals(family, y), None)
            return Memorised(design, scaling, near, family.intercept(y))
        marks = np.eye(family.shape[0])[family.strata(y)] if family.shape else y
        return Memorised(design, scaling, _Neighbourhood(search, marks, family), _nothing(family))

    most = max(min(len(train) for train, _ in training.splits) // 2, 1)
    grid = [count for count in NEIGHBOURS if count <= most] or [most]
    return tuned(training, grid, fit, lambda count: Settings(neighbours=count))


def _nothing(family: Family) -> Intercept:
    return np.zeros(family.shape) if family.shape else 0.0
