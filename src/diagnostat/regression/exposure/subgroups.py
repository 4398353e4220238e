"""An exposure's effect within each subgroup, and the test that it differs between them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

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
    blank: int  # rows


def subgroup_effects(
    sample: Sample,
    exposure: Factor,
    others: Sequence[ModelColumn],
    factor: Factor,
    steps: Mapping[Factor, Change],
    settings: InferenceSettings,
) -> SubgroupEffects:
    """Each subgroup has a fit of its own. The test is of product terms, in one fit to them all."""
    codes = group_codes(factor, sample)
    members = [sample.response.comparable(codes == k) for k in range(len(factor.levels))]
    rest = [column for column in others if column.factors != (factor,)]
    effects = (
        factor_effects(sample.of_rows(rows), exposure, rest, steps, settings) for rows in members
    )
    products, known = columns_of(exposure, factor), sample.response.comparable(~np.isnan(codes))
    columns = [*columns_of(exposure), *columns_of(factor), *rest, *products]
    joint = fit_columns(sample.of_rows(known), columns, replace(settings, term=products[0].term))
    test = joint and joint.tests.get(products[0].term)
    return SubgroupEffects(
        factor,
        tuple(GroupCount.of(sample, rows) for rows in members),
        tuple(effects),
        test.p if test else np.nan,
        int(np.isnan(codes).sum()),
    )
