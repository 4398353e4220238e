"""An existing score, set beside the models on the same rows and folds."""

from dataclasses import dataclass, replace

import numpy as np

from diagnostat.errors import DataError
from diagnostat.study.plan import Scheme
from diagnostat.validation.binary import binary_measures, within_fold_auc
from diagnostat.validation.calibration import prevalence_shift, recalibration
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import differences, estimates
from diagnostat.validation.predictions import Predictions


@dataclass(frozen=True)
class ScoreComparison:
    """On the held-out rows that have a score. A higher score must mean the event."""

    column: str
    rows: np.ndarray  # among the held-out rows
    ranking: Predictions  # the score itself, in place of log odds
    risks: Predictions  # the score as a risk, by a logistic fit in each training fold
    performance: dict[str, Estimate]  # `auc` of the score; `log_loss` and `brier` of those risks
    gains: dict[str, dict[str, Estimate]]  # by model: its figure less the score's


def compare_score(
    column: str,
    score: np.ndarray,
    y: np.ndarray,
    scheme: Scheme,
    predictions: dict[str, Predictions],
) -> ScoreComparison:
    known, tested = ~np.isnan(score), scheme.folds[0] >= 0
    template = next(iter(predictions.values()))
    standard = (score - score[known].mean()) / score[known].std()
    log_odds = np.zeros(scheme.folds.shape)
    for repeat, fold in scheme.places:
        held_out = scheme.folds[repeat] == fold
        train = known & ~held_out
        intercept, slope = recalibration(y[train], standard[train])
        shift = prevalence_shift(y[~held_out], template.prevalence)
        log_odds[repeat, held_out] = intercept + shift + slope * standard[held_out]
    rows = np.flatnonzero(known[tested])
    risks = replace(template, scores=log_odds[:, tested]).subset(rows)
    ranking = replace(risks, scores=np.broadcast_to(score[known & tested], risks.folds.shape))
    of_risks = binary_measures(risks)
    own = {"auc": within_fold_auc(ranking), **{key: of_risks[key] for key in ("log_loss", "brier")}}
    gains = {}
    for name, each in predictions.items():
        measured = binary_measures(each.subset(rows))
        gains[name] = differences(risks, {key: measured[key] for key in own}, own)
    # The score was fixed beforehand, so its AUC owes nothing to training.
    performance = estimates(risks, own) | estimates(
        replace(ranking, cross_validated=False), {"auc": own["auc"]}
    )
    return ScoreComparison(column, rows, ranking, risks, performance, gains)


def require_usable_score(column: str, score: np.ndarray, y: np.ndarray, scheme: Scheme) -> None:
    known = ~np.isnan(score)
    sides = [known & (scheme.folds[repeat] != fold) for repeat, fold in scheme.places]
    if any(len(np.unique(y[rows])) < 2 for rows in (known & (scheme.folds[0] >= 0), *sides)):
        raise DataError(f"Too few rows of each class have a score in {column!r}. Fill more in.")
    if np.ptp(score[known]) == 0:
        raise DataError(f"The score {column!r} does not vary. Choose another column to compare.")
