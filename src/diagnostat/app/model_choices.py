"""The models that a study's form offers, in groups."""

from diagnostat.families.known import FAMILIES
from diagnostat.messages import Note
from diagnostat.models.registry import serves

MODEL_GROUPS = {
    Note("Equations"): (
        *("short", "full", "score", *dict.fromkeys(f.plain_model for f in FAMILIES.values())),
        *("lasso", "scad", "group_mcp", "composite_mcp", "group_bridge", "additive"),
        *("combination", "smoteenn_lasso"),
    ),
    Note("The source papers' models"): (
        *("group_mcp+group_bridge", "hybrid_logistic", "hybrid_discriminant", "smoteenn_catboost"),
    ),
    Note("Other models"): (
        *("discriminant", "tree", "forest", "xgboost", "catboost", "neural", "svm", "knn"),
        "ensemble",
    ),
}


def families_of(model: str) -> list[str]:
    return [family for family in FAMILIES if serves(model, family)]
