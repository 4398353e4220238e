"""A cross-validated update of a model, on the same footing as the model that it started from."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import Measure, differences
from diagnostat.validation.predictions import Predictions

# The measures that compare patients within a fold, with the values that each can take.
_WITHIN_FOLDS = {
    "auc": (0.0, 1.0),
    "c_index": (0.0, 1.0),
    "partial_log_loss": (-np.inf, np.inf),
    "calibration_slope": (-np.inf, np.inf),
}


def measured_from_parent(
    measure: Callable[[Predictions], dict[str, Measure]], updated: Predictions, parent: Predictions
) -> tuple[dict[str, Measure], dict[str, Estimate]]:
    """The update's measures, and those less the parent's. `parent` is one fit, of the same rows.

    Folds alone move an AUC a little, even if no patient's rank changes. So the update's figure is
    the parent's among all patients, plus the change from parent to update within the folds.
    """
    shape = updated.folds.shape
    in_folds = replace(
        updated,
        scores=np.broadcast_to(parent.scores, updated.scores.shape),
        cutoffs={key: np.broadcast_to(each, shape) for key, each in parent.cutoffs.items()},
    )
    after, before, whole = measure(updated), measure(in_folds), measure(parent)
    for key in _WITHIN_FOLDS.keys() & after.keys():
        if np.isfinite(before[key].value + whole[key].value):
            value = whole[key].value + (after[key].value - before[key].value)
            after[key] = after[key]._replace(value=float(np.clip(value, *_WITHIN_FOLDS[key])))
            before[key] = before[key]._replace(value=whole[key].value)
    # A new intercept changes the losses for certain, but no patient's rank.
    ranks = {key: each for key, each in after.items() if key in _WITHIN_FOLDS}
    gains = differences(updated, after, before, updated.instability_beside(in_folds, False))
    return after, gains | differences(updated, ranks, before, updated.instability_beside(in_folds))
