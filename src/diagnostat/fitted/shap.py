"""Each variable's contribution to a model's first score, for trees and for equations.

Trees give path-dependent TreeSHAP values (Lundberg and others, Nature Machine Intelligence 2020;
2: 56), as their libraries compute them. A variable with several columns gets their sum.
"""

from collections.abc import Sequence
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
    baseline, parts = _shares(model, values, family, background)
    used, variables = variables_used(model), singles(model)[0].design.variables
    table = pd.DataFrame(parts[:, used], columns=[variables[j].name for j in used])
    return Explanation(baseline, table, family, Note("Baseline"))


def _shares(
    model: Model, values: np.ndarray, family: Family, background: np.ndarray | None
) -> _Shares:
    match model:
        case Recalibrated(inner, intercept, slope):
            baseline, parts = _shares(inner, values, family, background)
            return _Shares(_first(intercept) + slope * baseline, slope * parts)
        case Blend(members, weights):
            found = [_shares(member, values, family, background) for member in members]
            baseline = float(weights @ [each.baseline for each in found])
            return _Shares(baseline, np.tensordot(weights, [each.parts for each in found], 1))
        case Equation():
            own = explain_rows(model.for_score(0), values, family)
            parts = np.zeros(values.shape)
            parts[:, model.used] = own.contributions
            if background is None:
                return _Shares(own.baseline, parts)
            means = _shares(model, background, family, None).parts.mean(axis=0)
            return _Shares(own.baseline + means.sum(), parts - means)
        case Forest():
            return _forest_shares(model, values)
        case Boosted(design, booster, offset):
            require_catboost()
            assert not isinstance(booster, bytes)
            pool = as_pool(design, values)
            shap = booster.get_feature_importance(pool, type="ShapValues", thread_count=1)
            return _by_variable(shap, pool_owners(design), values, offset)
        case XgBoosted(design, _, offset):
            shap = model.booster.predict(as_dmatrix(design.matrix(values)), pred_contribs=True)
            return _by_variable(shap.astype(float), design.owners.tolist(), values, offset)
    raise TypeError(f"A {type(model).__name__} has no exact SHAP values.")


def _first(intercept: Intercept) -> float:
    return float(np.ravel(intercept)[0])


def _by_variable(
    shap: np.ndarray, owners: Sequence[int], values: np.ndarray, offset: Intercept
) -> _Shares:
    """From a library's values: a column for each of `owners`, and then the expected output."""
    parts = np.zeros(values.shape)
    np.add.at(parts.T, list(owners), shap[:, :-1].T)
    return _Shares(_first(offset) + float(shap[0, -1]), parts)


def _forest_shares(forest: Forest, values: np.ndarray) -> _Shares:
    """Votes add up, but their log odds do not: one factor stretches all of a patient's values."""
    shap, owners = vote_shap(forest, forest.design.matrix(values)), forest.design.owners.tolist()
    if forest.offset is not None:
        return _by_variable(shap, owners, values, forest.offset)
    expected, parts = _by_variable(shap, owners, values, 0.0)
    gaps = parts.sum(axis=1)
    gaps = np.where(np.abs(gaps) > 1e-8, gaps, 1e-8)  # where the chord becomes the tangent
    baseline, *scores = forest.scores_of(expected + np.append(0.0, gaps)[:, None])
    return _Shares(float(baseline), parts * ((np.array(scores) - baseline) / gaps)[:, None])
