"""One factor's effects, given other terms, in some of a sample's rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from diagnostat.errors import DataError
from diagnostat.linear.unpenalized.response import Response
from diagnostat.regression.estimates import ContrastEstimate
from diagnostat.regression.inference import Inference, InferenceSettings, infer
from diagnostat.regression.population import Subjects
from diagnostat.regression.sample import Sample
from diagnostat.regression.steps import Change
from diagnostat.regression.terms import Factor, ModelColumn, columns_of
from diagnostat.regression.work import Work

FEW_PER_TERM = 5


@dataclass(frozen=True)
class FactorEffects:
    """An estimate for each of a factor's columns and each class; NaN if it has none."""

    estimates: tuple[ContrastEstimate, ...]
    p: float  # of them all being 0
    is_penalised: bool = False
    is_sparse: bool = False  # the fit has few events for its coefficients
    covariance: np.ndarray | None = None  # of the estimates that are not NaN


@dataclass(frozen=True)
class GroupCount:
    patients: int  # or rows, where each is at risk in its own right
    events: int | None

    @classmethod
    def of(cls, sample: Sample, rows: np.ndarray) -> "GroupCount":
        return cls.in_all(sample.response.of_rows(np.flatnonzero(rows)))

    @classmethod
    def in_all(cls, response: Response) -> "GroupCount":
        y = response.y[:, 1] if response.facts.has_time else response.y
        events = int(y.sum()) if response.facts.has_event else None
        return cls(len(Subjects.of(response).y) if len(y) else 0, events)


def fit_columns(
    sample: Sample, columns: Sequence[ModelColumn], settings: InferenceSettings
) -> Inference | None:
    """None if these rows cannot support them."""
    own = replace(sample, columns=list(columns), aliased={})
    if not sample.response.is_informative:
        return None
    try:
        return infer(own, range(len(columns)), settings, Work())
    except DataError:
        return None


def factor_effects(
    sample: Sample,
    factor: Factor,
    others: Sequence[ModelColumn],
    steps: Mapping[Factor, Change],
    settings: InferenceSettings,
) -> FactorEffects:
    found = fit_columns(sample, [*columns_of(factor), *others], replace(settings, term=factor.name))
    return leading_effects(sample, factor, found, steps)


def leading_effects(
    sample: Sample, factor: Factor, found: Inference | None, steps: Mapping[Factor, Change]
) -> FactorEffects:
    """Of a fit whose first columns are the factor's.

    If any column repeats one of those, their coefficients are no longer its own effects. So it is
    where its reference level is absent, or where it cannot be told from a confounder.
    """
    response, step = sample.response, steps[factor].size if factor in steps else 1.0
    if found and any(at < factor.width for sources in found.aliased.values() for at in sources):
        found = None
    estimates = []
    for position, column in enumerate(columns_of(factor)):
        for k in range(len(response.classes)):
            estimate = ContrastEstimate(column, k, step)
            if found and position in found.kept:
                at = response.parameters([found.kept.index(position)])[k]
                arrays = found.pooled.coef, found.pooled.se, found.lower, found.upper, found.p
                estimate = ContrastEstimate(column, k, step, *(float(each[at]) for each in arrays))
            estimates.append(estimate)
    if found is None or factor.name not in found.tests:
        return FactorEffects(tuple(estimates), np.nan)
    own = found.pooled.part(
        response.parameters(k for k, at in enumerate(found.kept) if at < factor.width)
    )
    return FactorEffects(
        tuple(estimates),
        found.tests[factor.name].p,
        found.fits[0].is_penalised,
        response.limiting_size < FEW_PER_TERM * len(found.kept),
        own.within + own.between,
    )
