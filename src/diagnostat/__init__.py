"""Readable diagnostic models from a table of patients, honestly validated."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that `diagnostat --help` imports no numerical library.
_HOMES = {
    "AdditiveClassifier": "linear.penalized.additive",
    "CombinedClassifier": "combination.classifier",
    **dict.fromkeys(
        ("FullClassifier", "ShortClassifier", "ScoreClassifier", "FullRegressor", "ShortRegressor"),
        "bayes.estimators",
    ),
    "DataError": "errors",
    "DataWarning": "errors",
    "ENN": "imbalance",
    "HybridClassifier": "discriminant",
    "MahalanobisClassifier": "discriminant",
    "PenalizedClassifier": "linear.penalized.estimators",
    "PenalizedRegressor": "linear.penalized.estimators",
    "SMOTE": "imbalance",
    "SMOTEENN": "imbalance",
    "StudyResult": "study.result",
    "TableFile": "tables.source",
    "auc": "validation.roc",
    "combine": "combination.weights",
    "compare_auc": "validation.roc",
    "fit_weights": "combination.weights",
    "load_model": "fitted.storage",
    "penalized_path": "linear.penalized.path",
    "read_table": "tables.reading",
    "regress": "regression.analysis",
    "relative_importance": "importance",
    "reproduce": "papers.catalogue",
    "run_study": "study.run",
    "use_cluster": "runtime.cluster",
    "save_model": "fitted.storage",
    "predict_table": "study.prediction",
    "validate_model": "study.external",
    "write_study": "report.files",
    "write_validation": "report.files",
    **{
        f"plot_{name}": "report.plots"
        for name in (
            *("calibration", "decision_curve", "effect", "importance", "nomogram"),
            *("odds_ratios", "path", "precision_recall", "roc", "waterfall"),
        )
    },
    "youden_threshold": "validation.thresholds",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
