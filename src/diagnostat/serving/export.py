"""A validation or an update as JSON. It holds summaries only, never a patient's row."""

import json
from collections.abc import Mapping
from dataclasses import is_dataclass

import numpy as np

import diagnostat
from diagnostat.serving.external import ExternalValidation
from diagnostat.serving.update import ModelUpdate
from diagnostat.validation.intervals import Estimate


def update_json(result: ModelUpdate) -> str:
    return to_json(
        {
            "log_outcome": result.model.outcome.log,
            "method": result.method,
            "p_values": result.p_values,
            "chosen_in_folds": dict(result.chosen.most_common()),
            "parent": result.model.parent,
            "rows": result.before.rows,
            "events": result.before.events,
            "events_by_horizon": result.before.events_by_horizon,
            "threshold": result.model.thresholds.get(result.model.recommended),
            "before": result.before.performance,
            "held_out": result.performance,
            "gains": result.gains,
            "notes": result.before.notes,
        }
    )


def validation_json(result: ExternalValidation) -> str:
    compared = [each.to_dict() for each in result.comparisons]
    return to_json(
        {
            "family": result.family.name,
            "log_outcome": result.family.outcome.log,
            "model": result.model,
            "is_development": result.is_development,
            "development": result.development_performance,
            "rows": result.rows,
            "events": result.events,
            "events_by_horizon": result.events_by_horizon,
            "threshold": result.threshold,
            "performance": result.performance,
            "confusion": result.confusion,
            "zones": result.zones,
            "compare": next(iter(compared), None),
            "compared": compared,
            "subgroups": {each.column: each.strata for each in result.strata},
            "answers": result.cohort.answers,
            "notes": result.notes,
        }
    )


def to_json(content: Mapping[str, object]) -> str:
    """Strict JSON, after the version that wrote it: an undefined or infinite number is null."""
    plain = _plain({"version": diagnostat.__version__, **content})
    return json.dumps(plain, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def _plain(value: object) -> object:
    if isinstance(value, Estimate):
        return value.to_dict()
    if is_dataclass(value):
        return _plain(vars(value))
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(each) for each in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not np.isfinite(value) else value
