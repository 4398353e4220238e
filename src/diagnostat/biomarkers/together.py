"""Markers together: their regression, and tests in series and in parallel."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from diagnostat.biomarkers.agreement import accuracy_of
from diagnostat.biomarkers.alone import judge_rule
from diagnostat.biomarkers.comparison import holm, pair_row
from diagnostat.biomarkers.cutoffs import CutoffRule, rounded
from diagnostat.biomarkers.groups import held_out_split
from diagnostat.biomarkers.held_out_pairs import held_out_areas
from diagnostat.biomarkers.joint_fit import JointFit, fit_without
from diagnostat.biomarkers.panel import Panel
from diagnostat.biomarkers.result import COMBINED, Combination, JoinedTests, Marker
from diagnostat.biomarkers.standard import Area
from diagnostat.errors import DataError
from diagnostat.linear.unpenalized.fit import UnpenalizedFit
from diagnostat.messages import Note
from diagnostat.validation import intervals
from diagnostat.validation.calibration import prevalence_shift
from diagnostat.validation.intervals import Estimate

MOST_COMBINED = 20
_FOLDS = range(5, 21)  # two are left out at a time, in every way


def require_combinable(names: list[str], rarer: int, folds: int) -> None:
    """`rarer` counts the patients of the rarer outcome."""
    if COMBINED in names:
        raise DataError(
            "A column is named {name!r}, as the combination is. Give it another name with "
            "`rename`.",
            name=COMBINED,
        )
    if not 2 <= len(names) <= MOST_COMBINED:
        raise DataError(
            "`combine` takes from 2 to {most} markers, but the number that can be used is {count}. "
            "Choose them in `predictors`, or leave out `combine`.",
            most=MOST_COMBINED,
            count=len(names),
        )
    if rarer < (needed := max(_FOLDS.start, 2 * len(names))):
        raise DataError(
            "To combine {count} markers takes at least {needed} patients with the outcome and as "
            "many without, who have every marker. The smaller group has {rarer}. Choose fewer in "
            "`predictors`, or leave out `combine`.",
            count=len(names),
            needed=needed,
            rarer=rarer,
        )
    if folds not in _FOLDS:
        raise DataError(
            "With `combine`, give `folds` from {least} to {most}.", least=_FOLDS[0], most=_FOLDS[-1]
        )


def combine_markers(
    singles: Mapping[str, Marker],
    values: Mapping[str, np.ndarray],
    panel: Panel,
    given: CutoffRule | None,
) -> tuple[Marker, Combination, pd.DataFrame]:
    """The combination as a marker, its equation, and its comparison with each of its parts."""
    X = np.column_stack(
        [each.called * 1.0 if each.positive_label else values[n] for n, each in singles.items()]
    )
    joint = JointFit(panel, X)
    shift = 0.0 if panel.outcome.time else float(prevalence_shift(panel.y, panel.prevalence))

    def scale(intercept: float, index: np.ndarray) -> np.ndarray:
        return index if panel.outcome.time else expit(intercept + index)

    def intercept_of(fit: UnpenalizedFit) -> float:
        return 0.0 if panel.outcome.time else float(fit.intercept) + shift

    samples = range(panel.samples.max() + 1)
    fits = [fit_without(panel, X, (panel.samples == k).any(axis=0)) for k in samples]
    indices = np.array([_index(X, fit.coef) for fit in fits])
    scores = scale(intercept_of(joint.fit), _index(X, joint.fit.coef))
    choices = panel.choices(scores, upward=True)
    rule = CutoffRule("≥", float(choices.cutoffs[-1]))
    if given:
        rule = given._replace(sign=given.sign or "≥")
    by_sample = np.empty(indices.shape, bool)
    for k, fit in enumerate(fits):
        own = scale(intercept_of(fit), indices[k])
        by_sample[k] = rule.calls(own) if given else own >= panel.cutoff_within(k, own)
    marker, _ = judge_rule(Note("Combined"), scores, panel, rule, by_sample)
    areas = held_out_areas(panel, indices, lambda rows: _index(X, fit_without(panel, X, rows).coef))
    shown = rule.cutoff if given else rounded(rule.cutoff, choices.below[-1], choices.above[-1])
    marker = replace(
        marker,
        areas=tuple(
            each._replace(held_out=standard.estimate(area))
            for each, standard, area in zip(marker.areas, panel.standards, areas, strict=True)
        ),
        p_value=(p_value := joint.added_p([])),
        p_holm=p_value,
        shown_cutoff=shown,
        held_out_split=held_out_split(panel, by_sample) if panel.outcome.time else None,
        given=given is not None,
        is_searched=given is None,
    )

    def keeps_calls(digits: int) -> bool:
        first, *rest = (
            float(f"{x:.{digits}g}") for x in (intercept_of(joint.fit), *joint.fit.coef)
        )
        printed = rule._replace(cutoff=shown).calls(scale(first, X @ rest))
        return np.array_equal(printed, marker.called)

    terms = dict.fromkeys(singles, Estimate(0.0))
    for k, variance in zip(joint.kept, joint.variances(), strict=True):
        terms[list(singles)[k]] = intervals.symmetric(joint.fit.coef[k], variance)
    equation = Combination(
        intercept=None if panel.outcome.time else intercept_of(joint.fit),
        terms=terms,
        digits=next(filter(keeps_calls, range(4, 17)), 17),
        method=joint.fit.method,
        is_robust=joint.is_robust,
    )
    return marker, equation, _against_parts(singles, areas, joint, panel)


def _index(X: np.ndarray, coef: np.ndarray) -> np.ndarray:
    """Equal rows get equal scores, which a matrix product does not promise."""
    return (X * coef).sum(axis=1)


def _against_parts(
    singles: Mapping[str, Marker], areas: list[Area], joint: JointFit, panel: Panel
) -> pd.DataFrame:
    """On apparent scores, DeLong's test would be invalid (Demler and others, Stat Med 2012)."""
    added, tables = [joint.added_p([k]) for k in range(len(singles))], []
    for standard, area in zip(panel.standards, areas, strict=True):
        table = pd.DataFrame(
            pair_row(COMBINED, name, standard, area, standard.area_of(each.scores.scores[0]))
            for name, each in singles.items()
        )
        adjusted = holm(table["p_value"].to_numpy(), len(table))
        tables.append(table.assign(p_holm=adjusted, p_added=added))
    return pd.concat(tables, ignore_index=True)


def joint_tests(
    singles: Mapping[str, Marker], held_out: Mapping[str, np.ndarray], panel: Panel
) -> dict[str, JoinedTests]:
    """In series every test must be positive, and in parallel any one."""
    own, found = panel.predictions(np.zeros(len(panel.y))), {}
    is_chosen = any(each.held_out for each in singles.values())
    for name, join in (("series", np.all), ("parallel", np.any)):
        called = join([each.called for each in singles.values()], axis=0)
        unseen = join(list(held_out.values()), axis=0)
        found[name] = JoinedTests(
            accuracy_of(own, called[None]),
            accuracy_of(panel.held_out(), unseen) if is_chosen else None,
        )
    return found
