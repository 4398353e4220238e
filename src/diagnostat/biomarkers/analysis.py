"""Judge each marker alone, and each pair against one another."""

from dataclasses import replace
from typing import Unpack

import numpy as np
from scipy.special import ndtr

from diagnostat.biomarkers.comparison import compare_pairs, holm
from diagnostat.biomarkers.cutoffs import CutoffRule, Cutoffs, choose, given_rules, rounded
from diagnostat.biomarkers.result import AT_CUTOFF, Marker, Markers
from diagnostat.errors import DataError, listing
from diagnostat.messages import Note
from diagnostat.options.checking import checked
from diagnostat.runtime.progress import Progress, begin_stage
from diagnostat.tables.answers import Answers
from diagnostat.tables.cohort import Cohort, prepare_cohort
from diagnostat.tables.reading import Names, Table, TableLike
from diagnostat.tables.typing.variables import natural_order
from diagnostat.validation import intervals
from diagnostat.validation.confusion import confusion_of_calls
from diagnostat.validation.folds import assign_folds, content_order, stratum_counts
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.roc import Ranked

MOST_COMPARED = 500  # markers; their pairs already fill 124,750 rows
_LEAST_PATIENTS = 3  # of each class, so that a training sample keeps two
_FEW_ROWS = 5000  # with more, one repeat of the folds is steady enough


@checked("markers")
def markers(
    table: TableLike | Table,
    outcome: str,
    event: object = None,
    *,
    predictors: Names = None,
    cutoffs: Cutoffs = None,
    prevalence: float | None = None,
    exclude: Names = None,
    categorical: Names = None,
    patient_id: str | None = None,
    folds: int = 10,
    repeats: int | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    **answers: Unpack[Answers],
) -> Markers:
    """Each marker's AUC, cut-off and accuracy at it, and DeLong's test of each pair.

    A cut-off is Youden's unless `cutoffs` gives it, as {"crp": ">=10"} or, to leave the direction
    to the data, {"crp": 10}. Held-out figures choose the direction and the cut-off again without
    the patients that they judge. Give the population's `prevalence` for a case-control sample.

    >>> import pandas as pd
    >>> table = pd.DataFrame({"crp": [2, 3, 5, 14, 6, 9, 12, 20.5], "ill": [0] * 4 + [1] * 4})
    >>> crp = markers(table, "ill").markers["crp"]
    >>> crp.auc.estimate, crp.direction, crp.cutoff
    (0.8125, 'higher', 5.5)
    """
    cohort = prepare_cohort(
        table,
        outcome,
        event,
        predictors=predictors,
        exclude=exclude,
        categorical=categorical,
        patient_id=patient_id,
        analysis="markers",
        **answers,
    )
    cohort, columns = _as_numbers(cohort)
    rules = given_rules(cutoffs, [name for name, (_, labels) in columns.items() if not labels])
    y, patients, rng = cohort.y, cohort.patients, np.random.default_rng(seed)
    folds = min(folds, *stratum_counts(y, patients))
    repeats = repeats or (5 if len(y) <= _FEW_ROWS else 1)
    order = content_order(np.column_stack([y, *(each for each, _ in columns.values())]), patients)
    owners, assigned = (
        None if patients is None else patients[order],
        np.zeros((repeats, len(y)), int),
    )
    assigned[:, order] = [assign_folds(y[order], folds, rng, owners) for _ in range(repeats)]
    begin_stage(progress, Note("Judging each marker"))
    found, ranked = {}, {}
    for name, (values, labels) in columns.items():
        ranked[name] = Ranked(values, y == 1, patients)
        design = Predictions(y, np.zeros(assigned.shape), {}, assigned, patients, True, prevalence)
        found[name] = _judged(name, values, labels, ranked[name], design, rules.get(name))
        if progress:
            progress(len(found), len(columns))
    adjusted = holm(np.array([each.p_value for each in found.values()]), len(found))
    found = {name: replace(found[name], p_holm=p) for name, p in zip(found, adjusted, strict=True)}
    best_first = sorted(found, key=lambda name: -found[name].auc.estimate)
    begin_stage(progress, Note("Comparing the markers"))
    compared = {name: ranked[name] for name in best_first[:MOST_COMPARED]}
    pairs = compare_pairs(compared, len(found) * (len(found) - 1) // 2)
    return Markers(
        cohort, {name: found[name] for name in best_first}, pairs, prevalence, folds, repeats
    )


def _as_numbers(cohort: Cohort) -> tuple[Cohort, dict[str, tuple[np.ndarray, tuple[str, ...]]]]:
    """Each usable marker's values and, if it has two words for values, those. Others go aside."""
    columns, set_aside = {}, {}
    for variable, values in zip(cohort.variables, cohort.values.T, strict=True):
        known, labels = ~np.isnan(values), variable.levels
        numbers = np.array([natural_order(label)[0] for label in labels])
        if labels and np.isfinite(numbers).all():
            values = np.append(numbers, np.nan)[np.where(known, values, -1).astype(int)]
            labels = ()
        patients = None if cohort.patients is None else cohort.patients[known]
        if len(labels) > 2:
            why = Note("it has several labels in no known order; to use it, write them as numbers")
        elif min(stratum_counts(cohort.y[known], patients)) < _LEAST_PATIENTS:
            why = Note("fewer than three patients with or without the outcome have a value")
        else:
            columns[variable.name] = values, labels
            continue
        set_aside[variable.name] = why
    if not columns:
        raise DataError(
            "No column can serve as a marker. {name} was set aside: {why}.",
            name=listing(list(set_aside)[:1]),
            why=next(iter(set_aside.values())),
        )
    return replace(cohort, set_aside=cohort.set_aside | set_aside), columns


def _judged(
    name: str,
    values: np.ndarray,
    labels: tuple[str, ...],
    ranked: Ranked,
    design: Predictions,
    given: CutoffRule | None,
) -> Marker:
    """Also turns `ranked` to the marker's direction."""
    values, design = values[ranked.known], replace(design.subset(ranked.known), sampled_share=None)
    choices = choose(ranked.distinct, ranked.ranks, design.y == 1, design.folds)
    cutoffs = choices.cutoffs if given is None else np.full(len(choices.higher), given.cutoff)
    fixed = given is not None and bool(given.sign)
    rule = (
        given
        if given and fixed
        else CutoffRule("≥" if choices.higher[-1] else "≤", float(cutoffs[-1]))
    )
    ranked.higher, held_out = rule.higher, None
    stable = (given or len(ranked.distinct) == 2) and np.all(choices.higher == rule.higher)
    if not (fixed or stable):
        sample = design.folds + (design.folds.max() + 1) * np.arange(len(design.folds))[:, None]
        called = np.where(
            choices.higher[sample], values >= cutoffs[sample], values <= cutoffs[sample]
        )
        held_out = confusion_of_calls(design, called, AT_CUTOFF)
    own = Predictions.of_one_fit(
        design.y, values if rule.higher else -values, {}, design.patients, design.prevalence
    )
    auc = _auc(ranked, own)
    spread = ranked.null_variance()
    if design.patients is not None:  # at an AUC of 1, as if a patient's rows were all alike
        spread = auc.variance or spread * len(values) / len(np.unique(design.patients))
    return Marker(
        name=name,
        auc=auc,
        p_value=float(2 * ndtr(-abs(auc.estimate - 0.5) / np.sqrt(spread))) if spread else np.nan,
        rule=rule,
        shown_cutoff=rule.cutoff
        if given
        else rounded(rule.cutoff, choices.below[-1], choices.above[-1]),
        positive_label=labels[int(rule.higher)] if labels else None,
        given=given is not None,
        apparent=confusion_of_calls(own, rule.calls(values)[None], AT_CUTOFF),
        held_out=held_out,
        scores=own,
    )


def _auc(ranked: Ranked, own: Predictions) -> Estimate:
    """DeLong's interval; but Wilson's where that would have no width, as at an AUC of 1."""
    if (found := ranked.auc()).variance < 1e-20:
        return intervals.proportion(found.estimate, 0.0, min(stratum_counts(own.y, own.patients)))
    return found
