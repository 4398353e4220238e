"""An exposure's effect within each subgroup, and the test that it differs between them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag, lapack
from scipy.special import chdtrc

from diagnostat.regression.exposure.effects import (
    FactorEffects,
    GroupCount,
    factor_effects,
    fit_columns,
)
from diagnostat.regression.exposure.grouping import group_codes
from diagnostat.regression.inference import InferenceSettings
from diagnostat.regression.sample import Sample
from diagnostat.regression.steps import Change
from diagnostat.regression.terms import Factor, ModelColumn, columns_of


@dataclass(frozen=True)
class SubgroupEffects:
    """Rows in which the variable is blank belong to no subgroup."""

    factor: Factor
    counts: tuple[GroupCount, ...]  # for each of its levels, as are the effects
    effects: tuple[FactorEffects, ...]
    p_interaction: float
    p_separate: float  # of the subgroups' own estimates being equal
    p_beside_curve: float  # `p_interaction` once the exposure may bend; NaN if not called for
    blank: int  # rows


def subgroup_effects(
    sample: Sample,
    exposure: Factor,
    others: Sequence[ModelColumn],
    factor: Factor,
    steps: Mapping[Factor, Change],
    settings: InferenceSettings,
    bends: Sequence[ModelColumn] = (),
) -> SubgroupEffects:
    """Each subgroup has a fit of its own. The test is of product terms, in one fit to them all.

    That fit shares the confounders' effects, so it can disagree with the estimates that are shown.
    A subgroup that has no estimate takes no part in it.

    Subgroups that lie on different parts of one curve have different slopes. So an apparent
    interaction is tested again beside any `bends`, the non-linear columns of the exposure's spline.
    """
    codes = group_codes(factor, sample)
    members = [sample.response.comparable(codes == k) for k in range(len(factor.levels))]
    rest = [column for column in others if column.factors != (factor,)]
    counts, effects, compared = [], [], np.zeros(len(codes), dtype=bool)
    for rows in members:
        part = _subgroup(sample, rows)
        counts.append(GroupCount.in_all(part.response))
        effects.append(factor_effects(part, exposure, rest, steps, settings))
        if effects[-1].covariance is not None:
            compared |= rows
    estimated = [each for each in effects if each.covariance is not None]
    p_interaction = p_beside_curve = np.nan
    if len(estimated) > 1:
        if len(estimated) == len(members):  # a matched set may span several subgroups
            compared = sample.response.comparable(~np.isnan(codes))
        products = columns_of(exposure, factor)
        main, part = (
            [*columns_of(exposure), *columns_of(factor), *rest],
            _subgroup(sample, compared),
        )
        p_interaction = _p_of_last_term(part, [*main, *products], settings)
        if bends and p_interaction < 1 - settings.level:
            p_beside_curve = _p_of_last_term(part, [*main, *bends, *products], settings)
    return SubgroupEffects(
        factor,
        tuple(counts),
        tuple(effects),
        p_interaction,
        _p_of_equality(estimated),
        p_beside_curve,
        int(np.isnan(codes).sum()),
    )


def _p_of_last_term(
    sample: Sample, columns: Sequence[ModelColumn], settings: InferenceSettings
) -> float:
    term = columns[-1].term
    found = fit_columns(sample, columns, replace(settings, term=term))
    return found.tests[term].p if found and term in found.tests else np.nan


def _subgroup(sample: Sample, rows: np.ndarray) -> Sample:
    part = sample.of_rows(rows)
    return replace(part, response=part.response.with_present_grades())


def _p_of_equality(fits: Sequence[FactorEffects]) -> float:
    """Cochran's Q, for several contrasts, of which a subgroup may lack some."""
    if len(fits) < 2:
        return np.nan
    width = len(fits[0].estimates)
    coefs = np.array([each.coef for fit in fits for each in fit.estimates])
    known = ~np.isnan(coefs)
    root, failed = lapack.dpotrf(block_diag(*(fit.covariance for fit in fits)), lower=True)
    if failed:  # a subgroup has fewer patients or sampling units than contrasts
        return np.nan
    common = np.linalg.solve(root, np.tile(np.eye(width), (len(fits), 1))[known])
    whitened = np.linalg.solve(root, coefs[known])
    fitted, _, rank, _ = np.linalg.lstsq(common, whitened)
    return float(chdtrc(known.sum() - rank, np.square(whitened - common @ fitted).sum()))
