"""Each variable's contribution to a model's score, for trees and for equations.

Trees give path-dependent TreeSHAP values (Lundberg and others, Nature Machine Intelligence 2020;
2: 56), as their libraries compute them. A variable with several columns gets their sum.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from diagnostat.equation.effects import Explanation, explain_rows
from diagnostat.equation.equation import Equation
from diagnostat.errors import DataError
from diagnostat.families.family import Family, Intercept
from diagnostat.fitted.boosted import Boosted, as_pool, pool_owners
from diagnostat.fitted.composite import Blend, Model, Recalibrated, singles, variables_used
from diagnostat.fitted.forest import Forest
from diagnostat.fitted.forest_shap import vote_shap
from diagnostat.fitted.xgboosted import XgBoosted, as_dmatrix
from diagnostat.messages import Note
from diagnostat.runtime.optional import has_catboost, require_catboost


class _Shares(NamedTuple):
    baseline: float
    parts: np.ndarray  # (n_rows, n_variables)


def is_explainable(model: Model) -> bool:
    """Averaged risks are no sum of their members' scores. CatBoost explains our forests."""
    if isinstance(model, Recalibrated):
        return is_explainable(model.model)
    if isinstance(model, Blend):
        return model.scale == "logit" and all(map(is_explainable, model.members))
    if isinstance(model, Forest):
        return has_catboost()
    return isinstance(model, Equation | Boosted | XgBoosted)


def require_explainable(model: Model, name: str, readable: str) -> None:
    if any(isinstance(each, Forest) for each in singles(model)):
        require_catboost()
    if not is_explainable(model):
        raise DataError(
            "The model {name!r} is neither an equation nor a sum of trees, so it has no exact "
            "contributions. Give `model` {readable}.",
            name=name,
            readable=readable,
        )


def explain_model(
    model: Model, values: np.ndarray, family: Family, background: np.ndarray | None = None
) -> Explanation:
    """An equation starts from its typical patient, or else from the mean of `background` rows."""
    if isinstance(model, Equation) and background is None:
        return explain_rows(model.for_score(0), values, family)
    baseline, parts = _Explainer(values, family, background, 0).shares(model)
    used, variables = variables_used(model), singles(model)[0].design.variables
    table = pd.DataFrame(parts[:, used], columns=[variables[j].name for j in used])
    return Explanation(baseline, table, family, Note("Baseline"))


def class_shap(model: Model, values: np.ndarray, family: Family) -> np.ndarray:
    """(n_classes, n_rows, n_variables), for several diagnoses.

    What a variable adds to every class's score changes no risk, so it is taken out.
    """
    explainers = (_Explainer(values, family, values, k) for k in range(family.index_shape[0]))
    parts = np.array([each.shares(model).parts for each in explainers])
    return parts - parts.mean(axis=0)


@dataclass(frozen=True)
class _Explainer:
    values: np.ndarray
    family: Family
    background: np.ndarray | None
    score: int  # which of a patient's scores: a class, a cut or a horizon

    def shares(self, model: Model) -> _Shares:
        match model:
            case Recalibrated(inner, intercept, slope):
                baseline, parts = self.shares(inner)
                return _Shares(self._own(intercept) + slope * baseline, slope * parts)
            case Blend(members, weights):
                baselines, stacked = zip(*map(self.shares, members), strict=True)
                return _Shares(float(weights @ baselines), np.tensordot(weights, stacked, 1))
            case Equation():
                return self._of_equation(model.for_score(self.score))
            case Forest():
                return self._of_forest(model)
            case Boosted(design, booster, offset):
                require_catboost()
                assert not isinstance(booster, bytes)
                pool = as_pool(design, self.values)
                shap = booster.get_feature_importance(pool, type="ShapValues", thread_count=1)
                return self._by_variable(shap, pool_owners(design), offset)
            case XgBoosted(design, _, offset):
                matrix = as_dmatrix(design.matrix(self.values))
                shap = model.booster.predict(matrix, pred_contribs=True).astype(float)
                return self._by_variable(shap, design.owners.tolist(), offset)
        raise TypeError(f"A {type(model).__name__} has no exact SHAP values.")

    def _own(self, intercept: Intercept) -> float:
        return float(np.ravel(intercept)[self.score if np.ndim(intercept) else 0])

    def _of_equation(self, equation: Equation) -> _Shares:
        shares = np.zeros(self.values.shape)
        if self.background is None:
            own = explain_rows(equation, self.values, self.family)
            shares[:, equation.used] = own.contributions
            return _Shares(own.baseline, shares)
        usual = equation.parts(self.background)
        for j, part in equation.parts_among(self.values, self.background).items():
            shares[:, j] = part - usual[j].mean()
        return _Shares(float(equation.intercept + sum(map(np.mean, usual.values()))), shares)

    def _by_variable(self, shap: np.ndarray, owners: list[int], offset: Intercept) -> _Shares:
        """From a library's values: a column for each of `owners`, and then the expected output."""
        shap, parts = shap[:, self.score] if shap.ndim > 2 else shap, np.zeros(self.values.shape)
        np.add.at(parts.T, owners, shap[:, :-1].T)
        return _Shares(self._own(offset) + float(shap[0, -1]), parts)

    def _of_forest(self, forest: Forest) -> _Shares:
        """Votes add up, but their logs do not: one factor stretches all of a patient's values."""
        width, owners = forest.value.shape[1], forest.design.owners.tolist()
        shap = vote_shap(forest, forest.design.matrix(self.values), self.score)
        if forest.offset is not None:
            return self._by_variable(shap, owners, forest.offset)
        expected, parts = self._by_variable(shap, owners, 0.0)
        gaps = parts.sum(axis=1)
        gaps = np.where(np.abs(gaps) > 1e-8, gaps, 1e-8)  # where the chord becomes the tangent
        votes = np.repeat(expected + np.append(0.0, gaps)[:, None], width, axis=1)
        scores = forest.scores_of(votes).reshape(len(votes), -1)[:, 0]
        return _Shares(float(scores[0]), parts * ((scores[1:] - scores[0]) / gaps)[:, None])
