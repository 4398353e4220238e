"""A study's results as JSON. It holds summaries only, never a patient's row."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

import diagnostat
from diagnostat.equation.equation import Equation
from diagnostat.study.external import ExternalValidation
from diagnostat.study.result import StudyResult
from diagnostat.validation.intervals import Estimate


def results_json(result: StudyResult) -> str:
    cohort, scheme, comparison = result.cohort, result.scheme, result.comparison
    return to_json(
        {
            "version": diagnostat.__version__,
            "outcome": cohort.outcome.name,
            "event": cohort.outcome.event,
            "rows": result.rows,
            "events": result.events,
            "patients": result.patients,
            "predictors": [variable.name for variable in cohort.variables],
            "set_aside": cohort.set_aside,
            "recommended": result.recommended,
            "readable": result.final.readable,
            "threshold": result.model.thresholds[result.recommended],
            "prevalence": result.recipe.prevalence,
            "predicts": result.predicts,
            "better_than_logistic": result.better_than_logistic,
            "validation": {
                "kind": scheme.kind,
                "folds": scheme.n_folds,
                "repeats": scheme.repeats,
                "inner_folds": result.final.inner_folds,
                "bootstraps": result.n_refits,
                "seed": result.seed,
            },
            "procedure": {
                **vars(result.procedure),
                "chosen_in_folds": dict(result.validation.chosen.most_common()),
                "confusion": vars(result.confusion),
            },
            "models": {name: _model(result, name) for name in result.models},
            "resampling": {
                name: {
                    key: {**vars(arm.confusion), "held_out": arm.performance}
                    for key, arm in arms.items()
                }
                for name, arms in result.resampling.items()
            },
            "sample_size": {**asdict(result.sample_size), "needed": result.sample_size.needed},
            "importance": result.importance and result.importance.table.to_dict("index"),
            "compare": comparison
            and {
                "column": comparison.column,
                "rows": len(comparison.risks.y),
                "held_out": comparison.performance,
                "gains": comparison.gains,
            },
            "subgroups": {each.column: list(map(vars, each.strata)) for each in result.strata},
            "notes": result.notes,
        }
    )


def validation_json(result: ExternalValidation) -> str:
    score = result.comparison
    return to_json(
        {
            "version": diagnostat.__version__,
            "model": result.model,
            "rows": result.rows,
            "events": result.events,
            "threshold": result.threshold,
            "performance": result.performance,
            "confusion": vars(result.confusion),
            "compare": score
            and {
                "column": score.column,
                "auc": score.auc,
                "gain": score.gain,
                "p": score.gain.p_value,
            },
            "subgroups": {each.column: list(map(vars, each.strata)) for each in result.strata},
            "notes": result.notes,
        }
    )


def _model(result: StudyResult, name: str) -> dict[str, Any]:
    fitted, rule = result.final.fitted[name], result.final.rules[name]
    entry = {
        **vars(result.models[name]),
        "inner_log_loss": result.final.inner_losses[name],
        "threshold": rule.threshold,
        "settings": fitted.settings,
    }
    if isinstance(rule.model, Equation):
        entry["terms"] = rule.model.n_terms
        entry["equation"] = rule.model.to_series().to_dict()
        entry["effects"] = {key: list(each.items()) for key, each in result.effects(name).items()}
        entry["odds_ratios"] = result.odds_ratios(name).to_dict("records")
    optional = {
        "weights": fitted.weights,
        "class_counts": fitted.class_counts,
        "path_stopped": fitted.path and fitted.path.stopped,
        "selection": result.selection.get(name, pd.Series()).to_dict(),
        "permutation_importance": result.permutation_importance.get(name, pd.DataFrame()).to_dict(
            "index"
        ),
    }
    return entry | {key: value for key, value in optional.items() if value}


def to_json(content: Any) -> str:
    """Strict JSON: an undefined or infinite number is null."""
    return json.dumps(_plain(content), indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def _plain(value: Any) -> Any:
    if isinstance(value, Estimate):
        return value.to_dict()
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not np.isfinite(value) else value
