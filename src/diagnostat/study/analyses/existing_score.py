"""An existing score, set beside the models on the same rows and folds."""

from dataclasses import dataclass, replace

import numpy as np

from diagnostat.errors import DataError
from diagnostat.families.family import Family, with_intercept
from diagnostat.study.scheme import Scheme
from diagnostat.validation.calibration import prevalence_shift
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import Measure, differences, estimates
from diagnostat.validation.predictions import Predictions


@dataclass(frozen=True)
class ScoreComparison:
    """On the held-out rows that have a score. A higher score must mean a worse outcome."""

    column: str
    rows: np.ndarray  # among the held-out rows
    ranking: Predictions  # the score itself, standardised
    risks: Predictions  # the score as a prediction, by a regression in each training fold
    performance: dict[str, Estimate]  # the score's own AUC or concordance; those risks' losses
    gains: dict[str, dict[str, Estimate]]  # by model: its figure less the score's


def as_scores(family: Family, score: np.ndarray) -> np.ndarray:
    """A column of numbers in the shape of the family's scores, ranking patients as it does."""
    standard = (score - np.nanmean(score)) / np.nanstd(score)
    return with_intercept(-np.arange(*family.shape) if family.shape else 0.0, standard)


def compare_score(
    family: Family,
    column: str,
    score: np.ndarray,
    y: np.ndarray,
    scheme: Scheme,
    predictions: dict[str, Predictions],
) -> ScoreComparison:
    known, tested = ~np.isnan(score), scheme.folds[0] >= 0
    template, standard = next(iter(predictions.values())), as_scores(family, score)
    fitted = np.zeros((*scheme.folds.shape, *family.shape))
    for (repeat, _), train in zip(scheme.places, scheme.training_rows(), strict=True):
        intercept, slope = family.recalibration(y[known & train], standard[known & train])
        shift = prevalence_shift(y[train], template.prevalence)
        fitted[repeat, ~train] = intercept + shift + slope * standard[~train]
    rows = np.flatnonzero(known[tested])
    risks = replace(template, scores=fitted[:, tested]).subset(rows)
    ranking = replace(risks, scores=np.broadcast_to(standard[known & tested], risks.scores.shape))
    ranks = family.headline != "r2"  # which asks for the outcome's own units

    def own(repeats: int) -> dict[str, Measure]:
        found = family.measures(risks.first_repeats(repeats))
        if ranks:
            ranked = family.measures(ranking.first_repeats(repeats))
            found[family.headline] = ranked[family.headline]
        return {k: found[k] for k in (family.headline, family.loss_name, "brier") if k in found}

    owns = {repeats: own(repeats) for repeats in {len(p.scores) for p in predictions.values()}}
    gains = {}
    for name, each in predictions.items():
        part, theirs = each.subset(rows), owns[len(each.scores)]
        ours = family.measures(part)
        gains[name] = differences(
            replace(part, cross_validated=risks.cross_validated),
            {key: ours[key] for key in theirs},
            theirs,
        )
    performance = estimates(risks, whole := owns[scheme.repeats])
    if ranks:  # the score was fixed beforehand, so its ranking owes nothing to training
        fixed = replace(ranking, cross_validated=False)
        performance |= estimates(fixed, {family.headline: whole[family.headline]})
    return ScoreComparison(column, rows, ranking, risks, performance, gains)


def require_usable_score(
    family: Family, column: str, score: np.ndarray, y: np.ndarray, sides: list[np.ndarray]
) -> None:
    """`sides` mark each set of rows that the score is fitted or judged on."""
    known, strata = ~np.isnan(score), family.strata(y)
    if any(len(np.unique(strata[known & rows])) < len(np.unique(strata)) for rows in sides):
        raise DataError(
            "Too few rows of each class have a score in {name!r}. Fill more in.", name=column
        )
    if np.ptp(score[known]) == 0:
        raise DataError(
            "The score {name!r} does not vary. Choose another column to compare.", name=column
        )
