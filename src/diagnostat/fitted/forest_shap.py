"""Exact TreeSHAP values of a stored forest, by handing its trees to CatBoost in its JSON format."""

import json
import tempfile
from pathlib import Path

import numpy as np

from diagnostat.errors import DataError
from diagnostat.fitted.forest import Forest
from diagnostat.runtime.optional import require_catboost


def vote_shap(forest: Forest, X: np.ndarray, vote: int) -> np.ndarray:
    """(n_rows, n_terms + 1): each column's part of one mean vote, and then its expected value."""
    if forest.cover is None:
        raise DataError(
            "This forest was saved without the sizes of its leaves, which SHAP values need. Run "
            "its study again, or explain another model."
        )
    if forest.term.max() < 0:  # CatBoost reads no model that never splits
        return np.tile([*np.zeros(X.shape[1]), forest.value[:, vote].mean()], (len(X), 1))
    require_catboost()
    from catboost import CatBoost, Pool

    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch, "forest.json")).write_text(
            json.dumps(_as_json(forest, forest.cover, vote))
        )
        booster = CatBoost().load_model(str(path), format="json")
    with np.errstate(over="ignore"):
        pool = Pool(np.array(X, dtype=np.float32, order="C"), thread_count=1)
    return booster.get_feature_importance(pool, type="ShapValues", thread_count=1)


def _as_json(forest: Forest, cover: np.ndarray, vote: int) -> dict[str, object]:
    # CatBoost's thresholds are in single precision. Rounded down, they split as ours do.
    borders = forest.value[:, 0].astype(np.float32)
    borders = np.where(borders > forest.value[:, 0], np.nextafter(borders, -np.inf), borders)
    splits = list(zip(forest.term.tolist(), borders.tolist(), strict=True))
    places = {each: k for k, each in enumerate(sorted({s for s in splits if s[0] >= 0}))}
    by_term: list[list[float]] = [[] for _ in forest.design.terms]
    for term, border in places:
        by_term[term].append(border)

    def node(k: int) -> dict[str, object]:
        term, border = splits[k]
        if term < 0:
            return {"value": forest.value[k, vote] / len(forest.roots), "weight": int(cover[k])}
        split = {"split_type": "FloatFeature", "float_feature_index": term, "border": border}
        return {
            "split": split | {"split_index": places[term, border]},
            "left": node(forest.left[k]),
            "right": node(forest.right[k]),
        }

    complete = {"has_nans": False, "nan_value_treatment": "AsIs"}
    features = [
        {"feature_index": j, "flat_feature_index": j, "borders": own, **complete}
        for j, own in enumerate(by_term)
    ]
    return {
        "model_info": {},
        "features_info": {"float_features": features},
        "trees": list(map(node, forest.roots)),
        "scale_and_bias": [1, [0]],
    }
