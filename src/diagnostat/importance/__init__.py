"""Relative importance: how a model's R² is shared among correlated predictors."""

from diagnostat.importance.api import cohort_importance, relative_importance
from diagnostat.importance.result import Importance
from diagnostat.importance.settings import ImportanceSettings

__all__ = ["Importance", "ImportanceSettings", "cohort_importance", "relative_importance"]
