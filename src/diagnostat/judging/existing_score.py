"""An existing score, set beside the models on the same patients."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from diagnostat.errors import DataError
from diagnostat.families.family import Family, Intercept, with_intercept
from diagnostat.families.log_scale import log_scales, to_scale
from diagnostat.judging.judged import headline_estimate, is_delongs
from diagnostat.judging.scheme import Scheme
from diagnostat.validation.calibration import prevalence_shift
from diagnostat.validation.instability import probe_rows
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import Measure, differences, estimates
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.roc import Ranked

_TIE = 1e-12


@dataclass(frozen=True)
class ScoreComparison:
    """Every figure is of the rows that have a score, and the headline measure comes first."""

    column: str
    higher: bool  # whether higher values were taken to mean a worse outcome
    backwards: bool  # whether these rows say the opposite, which leaves the gains undefined
    rows: np.ndarray  # among the cohort's
    ours: Predictions  # the reported model's
    ranking: Predictions  # the score itself, standardised and turned to its direction
    risks: Predictions | None  # the score as a prediction, by a regression in each training fold
    performance: dict[str, Estimate]  # the score's own AUC or concordance; those risks' losses
    models: dict[str, dict[str, Estimate]]  # by model, the reported one first: its own figures
    gains: dict[str, dict[str, Estimate]]  # by model: those less the score's

    @property
    def model(self) -> str:
        return next(iter(self.models))

    @property
    def measure(self) -> str:
        return next(iter(self.performance))

    @property
    def auc(self) -> Estimate:
        """The score's headline measure: for survival its concordance, and for a number its R²."""
        return self.performance[self.measure]

    @property
    def gain(self) -> Estimate:
        return self.gains[self.model][self.measure]

    @property
    def direction(self) -> str:
        return "higher" if self.higher else "lower"

    def to_dict(self) -> dict[str, object]:
        """`gain` is `model_auc` less `auc`. In cross-validation every model is given too."""
        found = {
            "column": self.column,
            "direction": self.direction,
            "backwards": self.backwards,
            "rows": len(self.rows),
            "auc": self.auc,
            "model_auc": self.models[self.model][self.measure],
            "gain": self.gain,
            "p": self.gain.p_value,
        }
        by_model = {"held_out": self.performance, "models": self.models, "gains": self.gains}
        return found if self.risks is None else found | by_model


def compare_score(
    family: Family,
    column: str,
    score: np.ndarray,
    y: np.ndarray,
    scheme: Scheme,
    predictions: Mapping[str, Predictions],
) -> ScoreComparison:
    """Beside held-out predictions, the reported model's first.

    The score needs no fitting, so it is ranked on all pairs of patients, as `markers` ranks it.
    But if the folds are centres, the model is ranked within them, and so the score must be too.
    """
    known, template = ~np.isnan(score), next(iter(predictions.values()))
    rows = np.flatnonzero(known)
    centres = None if scheme.column is None else scheme.folds[:1, rows]
    higher = _rises(family, y[rows], score[rows], centres)
    fitted = np.zeros((*scheme.folds.shape, *family.shape))
    probes = []
    for (repeat, _), train in zip(scheme.places, scheme.training_rows(), strict=True):
        everyone = _fitted(family, y, score, known & train)
        everyone += prevalence_shift(y[train], template.prevalence)
        fitted[repeat, ~train] = everyone[~train]
        probes += [everyone[probe_rows(len(y))]] * (repeat == 0)
    risks = replace(template, scores=fitted, probes=np.array(probes)).subset(rows)
    ranking = _ranking(family, risks, score[rows], higher)
    if centres is not None:
        ranking = replace(ranking, folds=centres)
    ranked = {} if family.facts.is_amount else _headlines(family, ranking)

    def own(repeats: int) -> dict[str, Measure]:
        found = family.measures(risks.first_repeats(repeats)) | ranked
        keys = (family.headline, *ranked, family.loss_name, "brier")
        return {key: found[key] for key in keys if key in found}

    owns = {repeats: own(repeats) for repeats in {len(p.scores) for p in predictions.values()}}
    performance = estimates(risks, owns[len(risks.scores)])
    if ranked:
        performance |= _fixed_estimates(family, ranking, ranked)
    models, gains = {}, {}
    for name, each in predictions.items():
        part, theirs = each.subset(rows), owns[len(each.scores)]
        ours = {key: found for key, found in family.measures(part).items() if key in theirs}
        models[name] = estimates(part, ours)
        paired = replace(part, cross_validated=risks.cross_validated)
        instability = paired.instability_beside(risks.first_repeats(len(each.scores)))
        gains[name] = differences(paired, ours, theirs, instability)
    reported = template.subset(rows)
    return ScoreComparison(
        column, higher, False, rows, reported, ranking, risks, performance, models, gains
    )


def compare_in_cohort(
    family: Family,
    column: str,
    score: np.ndarray,
    model: str,
    predictions: Predictions,
    higher: bool | None = None,
) -> ScoreComparison:
    """Beside one fit's predictions. Unless the direction is given, these patients give it."""
    rows = np.flatnonzero(~np.isnan(score))
    ours, score = predictions.subset(rows), score[rows]
    higher = _rises(family, ours.y, score) if higher is None else higher
    backwards = not _rises(family, ours.y, score if higher else -score)
    ranking = _ranking(family, ours, score, higher)
    if family.facts.is_amount:  # R² asks for the outcome's own scale
        signed = _standard(family, _straightened(family, ours.y, score) * (1 if higher else -1))
        intercept, slope = family.recalibration(ours.y, signed)
        ranking = replace(ranking, scores=intercept + slope * signed[None])
    first, second = _headlines(family, ours), _headlines(family, ranking)
    gains = differences(ours, first, second)
    if is_delongs(family, ours):
        ranked, rival = (Ranked(each.scores[0], ours.y == 1) for each in (ours, ranking))
        gains["auc"] = ranked.gain_over(rival)
    if backwards:  # to beat such a ranking is no gain
        gains = dict.fromkeys(gains, Estimate(np.nan))
    return ScoreComparison(
        column,
        higher,
        backwards,
        rows,
        ours,
        ranking,
        None,
        _fixed_estimates(family, ranking, second),
        {model: _fixed_estimates(family, ours, first)},
        {model: gains},
    )


def _standard(family: Family, score: np.ndarray) -> np.ndarray:
    """A column of numbers in the shape of the family's scores, ranking patients as it does."""
    cuts: Intercept = -np.arange(*family.shape) if family.shape else 0.0
    return with_intercept(cuts, (score - np.nanmean(score)) / np.nanstd(score))


def _rises(
    family: Family, y: np.ndarray, score: np.ndarray, centres: np.ndarray | None = None
) -> bool:
    """Whether higher values go with a worse outcome, or there is nothing to choose."""
    if family.facts.is_amount:
        return bool(np.cov(family.link(y), score)[0, 1] >= 0)
    ranking = Predictions.of_one_fit(y, _standard(family, score), {})
    if centres is not None:
        ranking = replace(ranking, folds=centres)
    return not family.measures(ranking)[family.headline].value < family.chance - _TIE


def _straightened(
    family: Family, y: np.ndarray, score: np.ndarray, train: np.ndarray | slice = slice(None)
) -> np.ndarray:
    """Against a logarithm, the score's own logarithm, if that does it more justice."""
    if family.outcome.log is None or np.nanmin(score) < 0 or not np.ptp(score[train]):
        return score
    forms = [score, to_scale(log_scales(score[~np.isnan(score)])[0], score)]
    return max(forms, key=lambda form: abs(np.corrcoef(family.link(y[train]), form[train])[0, 1]))


def _fitted(family: Family, y: np.ndarray, score: np.ndarray, train: np.ndarray) -> np.ndarray:
    """Every row's prediction from the score, in the direction that the training rows give it."""
    score = _straightened(family, y, score, train)
    for sign in (1, -1):
        standard = _standard(family, sign * score)
        intercept, slope = family.recalibration(y[train], standard[train])
        if slope > 0:
            break
    return intercept + slope * standard


def _ranking(family: Family, like: Predictions, score: np.ndarray, higher: bool) -> Predictions:
    scores = _standard(family, score if higher else -score)
    fixed = Predictions.of_one_fit(like.y, scores, {}, like.patients, like.prevalence)
    return replace(fixed, sampled_share=like.sampled_share)


def _headlines(family: Family, predictions: Predictions) -> dict[str, Measure]:
    """For survival, the AUC at the horizon too, since that is what a ROC curve shows."""
    found = family.measures(predictions)
    return {key: found[key] for key in (family.headline, "auc") if key in found}


def _fixed_estimates(
    family: Family, predictions: Predictions, measured: dict[str, Measure]
) -> dict[str, Estimate]:
    key = family.headline
    return estimates(predictions, measured) | {
        key: headline_estimate(family, predictions, measured[key])
    }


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
