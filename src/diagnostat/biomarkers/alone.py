"""One marker: its direction, AUC and cut-off, and its accuracy with and without each patient."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from diagnostat.biomarkers.agreement import accuracy_of, mcnemar
from diagnostat.biomarkers.columns import MarkerColumn
from diagnostat.biomarkers.cutoffs import CutoffRule, rounded
from diagnostat.biomarkers.groups import held_out_split, split_by, tested
from diagnostat.biomarkers.panel import Panel
from diagnostat.biomarkers.result import Discrimination, Marker
from diagnostat.biomarkers.search import searched_p
from diagnostat.biomarkers.standard import Standard
from diagnostat.validation.intervals import Estimate

_TIE = 1e-9  # of the gap between a cut-off's neighbours


def judge_alone(
    name: str, column: MarkerColumn, panel: Panel, given: CutoffRule | None
) -> tuple[Marker, np.ndarray]:
    """On the patients who have a value. Also their held-out calls, (n_repeats, n_known)."""
    known = ~np.isnan(column.values)
    values, panel = column.values[known], panel.of_rows(known)
    # With survival, the side of a given cut-off that fares worse is the positive one.
    choices = panel.choices(_sides(values, given) if given and panel.outcome.time else values)
    cutoffs = np.full(len(choices.higher), given.cutoff) if given else choices.cutoffs
    if column.is_yes_no and not given:
        cutoffs[:] = values.min() / 2 + values.max() / 2
    meant = None if given else column.higher_is_positive
    if meant is not None and not _contradicts(panel.standards[0], values if meant else -values):
        choices.higher[:] = meant
    rule = CutoffRule("≥" if choices.higher[-1] else "≤", float(cutoffs[-1]))
    if given and given.sign:
        rule, choices.higher[:] = given, given.higher
    is_searched = not (given or column.is_yes_no)
    # A held-out value often lies just midway between two others. Rounding must not pick its side.
    slack = _TIE * is_searched * (choices.above - choices.below)[:-1, None]
    by_sample = None
    if is_searched or np.any(choices.higher != rule.higher):
        higher, cuts = choices.higher[:-1, None], cutoffs[:-1, None]
        by_sample = np.where(higher, values >= cuts - slack, values <= cuts + slack)
    shown = (
        rounded(rule.cutoff, choices.below[-1], choices.above[-1]) if is_searched else rule.cutoff
    )
    marker, held_out = judge_rule(name, values, panel, rule, by_sample)
    split = marker.split
    if split and is_searched:
        p_value = searched_p(values, panel.excess_events[-1], panel.patients, panel.seed)
        split = replace(split, p_value=p_value)
        # A ratio compares the same two sides whichever is called positive, so the direction stays.
        sides = (values >= cutoffs[:-1, None] - slack) == rule.higher
        marker = replace(marker, held_out_split=held_out_split(panel, sides))
    elif split:
        split = tested(panel, split)
    is_test = column.is_yes_no and 0 < rule.calls(values).sum() < len(values)
    marker = replace(
        marker,
        shown_cutoff=shown,
        positive_label=column.labels[rule.higher] if is_test else None,
        levels=column.grades,
        given=given is not None,
        is_searched=is_searched,
        is_reversed=meant is not None and meant != rule.higher,
        known=known,
        split=split,
    )
    if not (is_searched or split or panel.prevalence):
        p_bias = mcnemar(marker.called, panel.y == 1, panel.patients)
        marker = replace(marker, p_against_reference=p_bias)
    return marker, held_out


def judge_rule(
    name: str, values: np.ndarray, panel: Panel, rule: CutoffRule, by_sample: np.ndarray | None
) -> tuple[Marker, np.ndarray]:
    """`by_sample` holds each training sample's calls of every row, unless they never differ."""
    called, areas = rule.calls(values), discrimination(panel, values if rule.higher else -values)
    held_out = np.broadcast_to(called, panel.folds.shape)
    marker = Marker(
        name=name,
        areas=areas,
        p_value=_against_chance(panel.standards[0], values, areas[0].auc),
        rule=rule,
        shown_cutoff=rule.cutoff,
        apparent=accuracy_of(areas[0].scores, called[None]),
        known=np.ones(len(values), bool),
        called=called,
        split=split_by(panel, called) if panel.outcome.time else None,
    )
    if by_sample is not None:
        held_out = np.take_along_axis(by_sample, panel.samples, axis=0)
        marker = replace(marker, held_out=accuracy_of(panel.held_out(), held_out))
    return marker, held_out


def discrimination(panel: Panel, scores: np.ndarray) -> tuple[Discrimination, ...]:
    """Against each of the panel's standards."""
    return tuple(
        Discrimination(each.estimate(each.area_of(scores)), panel.predictions(scores, position))
        for position, each in enumerate(panel.standards)
    )


def _sides(values: np.ndarray, given: CutoffRule) -> np.ndarray:
    above = values >= given.cutoff
    return (values > given.cutoff if above.all() else above) * 1.0


def _contradicts(standard: Standard, scores: np.ndarray) -> bool:
    auc = standard.estimate(standard.area_of(scores))
    return auc.estimate < 0.5 and _against_chance(standard, scores, auc) < 0.05


def _against_chance(standard: Standard, values: np.ndarray, auc: Estimate) -> float:
    spread = standard.null_variance(values)
    if standard.patients is not None:  # at an AUC of 1, as if a patient's rows were all alike
        spread = auc.variance or spread * len(values) / len(np.unique(standard.patients))
    return float(2 * ndtr(-abs(auc.estimate - 0.5) / np.sqrt(spread))) if spread else np.nan
