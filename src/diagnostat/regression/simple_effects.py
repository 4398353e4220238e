"""What an interaction means: each variable's effect at each level of its partner."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from diagnostat.regression.estimates import ContrastEstimate
from diagnostat.regression.exposure.grouping import quantiles
from diagnostat.regression.inference import Inference
from diagnostat.regression.sample import Sample
from diagnostat.regression.steps import Change
from diagnostat.regression.terms import Factor, ModelColumn, columns_of


@dataclass(frozen=True)
class SimpleEffect:
    """Any other variable that it interacts with is at its median or its reference level."""

    estimate: ContrastEstimate
    partner: Factor
    at: float  # the partner's value, or the position of its level


def simple_effects(
    sample: Sample, whole: Inference, steps: Mapping[Factor, Change], level: float
) -> tuple[SimpleEffect, ...]:
    """For each pair that interacts. A numeric partner is set at its quartiles."""
    pairs = dict.fromkeys(each.factors for each in sample.columns if len(each.factors) == 2)
    if not pairs:
        return ()
    settings = [_settings(sample, j) for j in range(len(sample.variables))]
    typical = np.array(
        [
            0 if v.levels else s[len(s) // 2]
            for v, s in zip(sample.variables, settings, strict=True)
        ],
        float,
    )
    found = []
    for factor, partner in (order for pair in pairs for order in permutations(pair)):
        if factor.knots or factor.position == partner.position:
            continue
        step = steps[factor].size if factor in steps else 1.0
        for column in columns_of(factor):
            for value in dict.fromkeys(settings[partner.position]):
                cells = np.where(np.arange(len(typical)) == partner.position, value, typical)
                estimates = _estimates(sample, whole, column, cells, step, level)
                found += [SimpleEffect(each, partner, value) for each in estimates]
    return tuple(found)


def _settings(sample: Sample, position: int) -> list[float]:
    if levels := sample.variables[position].levels:
        return list(range(len(levels)))
    return [float(f"{each:.3g}") for each in quantiles(sample, position, [0.25, 0.5, 0.75])]


def _estimates(
    sample: Sample,
    whole: Inference,
    column: ModelColumn,
    cells: np.ndarray,
    step: float,
    level: float,
) -> Iterator[ContrastEstimate]:
    """The sum of the coefficients that multiply this column, for a patient with these cells."""
    own, weights = (column.factors[0], column.parts[0]), np.zeros(len(sample.columns))
    for at, each in enumerate(sample.columns):
        if own in (parts := list(zip(each.factors, each.parts, strict=True))):
            others = [pair for pair in parts if pair != own]
            weights[at] = np.prod([f.columns(cells[[f.position]])[0, part] for f, part in others])
    # With an aliased product, such as for an empty cell, what remains is some other contrast.
    involved = np.flatnonzero(weights).tolist()
    tied = {at for gone, sources in whole.aliased.items() for at in (gone, *sources)}
    count = len(sample.response.classes)
    if not tied.isdisjoint(involved):
        yield from (ContrastEstimate(column, k, step) for k in range(count))
        return
    parameters = sample.response.parameters(map(whole.kept.index, involved))
    pooled = whole.pooled.part(parameters, np.kron(weights[involved], np.eye(count)))
    for k, figures in enumerate(np.array([pooled.coef, pooled.se, *pooled.wald(level)]).T.tolist()):
        yield ContrastEstimate(column, k, step, *figures)
