"""The models that a study's form offers, in words, with the kinds of outcome that each takes.

The server cannot import the models themselves, so a test holds this list to their registry.
"""

from typing import NamedTuple

from diagnostat.messages import Note


class ModelChoice(NamedTuple):
    title: str
    families: tuple[str, ...] = ("binomial", "gaussian", "multinomial", "ordinal", "cox")


def _resampled(title: str) -> ModelChoice:
    return ModelChoice(Note("{model} with SMOTE-ENN", model=title), _CLASSES)


_CLASSES = ("binomial", "multinomial")
_MCP, _BRIDGE = Note("Group MCP"), Note("Group bridge")
MODEL_GROUPS = {
    Note("Equations"): {
        "short": ModelChoice(Note("Short equation")),
        "full": ModelChoice(Note("Full equation")),
        "score": ModelChoice(Note("Points score"), ("binomial", "ordinal", "cox")),
        "logistic": ModelChoice(Note("Logistic regression"), (*_CLASSES, "ordinal")),
        "linear": ModelChoice(Note("Linear regression"), ("gaussian",)),
        "cox": ModelChoice(Note("Cox regression"), ("cox",)),
        "lasso": ModelChoice(Note("Lasso")),
        "scad": ModelChoice(Note("SCAD")),
        "group_mcp": ModelChoice(_MCP),
        "composite_mcp": ModelChoice(Note("Composite MCP")),
        "group_bridge": ModelChoice(_BRIDGE),
        "additive": ModelChoice(Note("Sparse additive model")),
        "combination": ModelChoice(Note("Combination of equations")),
        "smoteenn_lasso": _resampled(Note("Lasso")),
    },
    Note("The source papers' models"): {
        "group_mcp+group_bridge": ModelChoice(
            Note("{first} + {second}", first=_MCP, second=_BRIDGE)
        ),
        "hybrid_logistic": ModelChoice(Note("Hybrid (logistic first)"), ("binomial",)),
        "hybrid_discriminant": ModelChoice(Note("Hybrid (discriminant first)"), ("binomial",)),
        "smoteenn_catboost": _resampled(Note("CatBoost")),
    },
    Note("Other models"): {
        "discriminant": ModelChoice(Note("Mahalanobis discriminant"), _CLASSES),
        "forest": ModelChoice(Note("Random forest")),
        "catboost": ModelChoice(Note("CatBoost")),
        "ensemble": ModelChoice(Note("Ensemble with trees")),
    },
}
MODELS = {name: each for group in MODEL_GROUPS.values() for name, each in group.items()}
