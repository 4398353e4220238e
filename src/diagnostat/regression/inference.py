"""Estimates, intervals and tests for some of a sample's columns, over all its imputations."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from diagnostat.errors import DataError
from diagnostat.linear.unpenalized.aliasing import orthonormal_basis
from diagnostat.linear.unpenalized.logistic import separates_alone, separating_columns
from diagnostat.messages import Note
from diagnostat.newton import minimise
from diagnostat.regression.estimation import (
    MatrixFit,
    fit_matrix,
    with_penalised_curvature,
    within_sets,
)
from diagnostat.regression.pooling import JointTest, Pooled, pool, pool_chi_squares
from diagnostat.regression.profile import HigherPeakError, likelihood_ratio, profile_interval
from diagnostat.regression.sample import Sample
from diagnostat.regression.terms import by_term
from diagnostat.regression.work import Work
from diagnostat.runtime.progress import begin_stage

_AFFORDABLE = 3e8  # profiles x rows x parameters ** 2: some seconds' work
_FEW_SEPARATING = 10  # coefficients, which are profiled at any cost
_EXPLODED = 3.0  # a standard error, in log odds per standard deviation


@dataclass(frozen=True)
class InferenceSettings:
    level: float = 0.95
    intervals: str = "auto"  # "wald" or "profile" otherwise
    firth: bool = False  # also without separation
    term: str | None = None  # the only one whose test and profiles are wanted


@dataclass(frozen=True)
class Inference:
    """Arrays of length k hold the parameters for the columns in `kept`, in `Response`'s order."""

    kept: list[int]  # positions among the sample's columns, as are the next two
    aliased: dict[int, tuple[int, ...]]
    separating: list[int]
    fits: list[MatrixFit]
    pooled: Pooled
    lower: np.ndarray  # (k,)
    upper: np.ndarray
    p: np.ndarray
    profiled: np.ndarray  # (k,), whether the limits and p are from the profile likelihood
    tests: dict[str, JointTest]  # by term
    method: str


def infer(
    sample: Sample, positions: Sequence[int], settings: InferenceSettings, work: Work
) -> Inference:
    kept, aliased, fits = _fit_all(sample, positions, settings, work)
    while True:
        try:
            return _from_fits(sample, kept, aliased, fits, settings, work)
        except HigherPeakError as found:
            at = next(at for at, fit in enumerate(fits) if fit is found.fit)
            higher = fit_matrix(sample.matrix(kept, at), sample.response, True, found.coef)
            assert higher.peak.surface is not None
            new, old = (higher.peak.surface.loss(fit.peak.coef) for fit in (higher, found.fit))
            if new >= old - 1e-6:
                raise DataError("Firth's fit is unstable here. Use fewer predictors.") from None
            peak = higher.peak._replace(separating=found.fit.peak.separating)
            fits[at] = replace(higher, kept=found.fit.kept, peak=peak)


def nested_test(sample: Sample, whole: Inference, base: Collection[int], work: Work) -> JointTest:
    """The model against that of the `base` columns alone, by the likelihood if it is a true one."""
    response, remaining = sample.response, [each for each in whole.kept if each in base]
    held = response.parameters(at for at, each in enumerate(whole.kept) if each not in base)
    if _is_wald_only(sample, whole.fits):
        return whole.pooled.part(held).wald_test()

    def loss_without(imputation: int) -> float:
        if not remaining:
            return response.null_loss
        X = within_sets(sample.matrix(remaining, imputation), response.sets)
        return minimise(response.likelihood(orthonormal_basis(X).matrix[:, 1:])).objective

    if whole.fits[0].is_penalised:
        deviances = work.map(partial(likelihood_ratio, held=held, adjusted=False), whole.fits)
    else:
        losses = np.array(work.map(loss_without, range(sample.n_tables(remaining))))
        gains = losses - [fit.peak.loss for fit in whole.fits]
        deviances = list(2 * gains / [fit.dispersion for fit in whole.fits])
    return whole.pooled.part(held).ratio_test(np.array(deviances))


def _is_wald_only(sample: Sample, fits: list[MatrixFit]) -> bool:
    """A weighted likelihood is no true one, so its ratios and profiles are not chi-squares."""
    response = sample.response
    return bool(response.survey) or (response.facts.has_competing and not fits[0].is_penalised)


def _from_fits(
    sample: Sample,
    kept: list[int],
    aliased: dict[int, tuple[int, ...]],
    fits: list[MatrixFit],
    settings: InferenceSettings,
    work: Work,
) -> Inference:
    separating = _all_separating(sample, kept, fits)
    profiled, crowded = _to_profile(sample, kept, separating, fits, settings)
    if settings.term is not None and profiled.any():
        own = (at for at, each in enumerate(kept) if sample.columns[each].term == settings.term)
        profiled &= np.isin(np.arange(len(profiled)), sample.response.parameters(own))
    pooled = pool(work.map(with_penalised_curvature, fits) if crowded else fits)
    lower, upper, p = pooled.wald(settings.level)
    if (chosen := np.flatnonzero(profiled)).size:
        lower[chosen], upper[chosen], p[chosen] = np.transpose(
            work.map(
                lambda at: profile_interval(fits, at, pooled.se[at], settings.level),
                chosen.tolist(),
                Note("Finding profile intervals"),
            )
        )
    place, tests = {position: at for at, position in enumerate(kept)}, {}
    for term, owned in by_term(sample.columns, kept).items():
        if settings.term not in (None, term):
            continue
        held = sample.response.parameters(place[position] for position in owned)
        if profiled[held].all():
            ratios = np.array([likelihood_ratio(fit, held) for fit in fits])
            test = pool_chi_squares("likelihood ratio", ratios, len(held))
        else:
            test = pooled.part(held).wald_test()
        tests[term] = replace(test, p=float(p[held[0]])) if len(held) == 1 else test
    method = fits[0].peak.method
    return Inference(
        kept, aliased, separating, fits, pooled, lower, upper, p, profiled, tests, method
    )


def _fit_all(
    sample: Sample, positions: Sequence[int], settings: InferenceSettings, work: Work
) -> tuple[list[int], dict[int, tuple[int, ...]], list[MatrixFit]]:
    """Pooling needs one model: what is aliased or separated in any table is so in all."""
    aliased = {
        position: sources
        for position, sources in sample.aliased.items()
        if {position, *sources} <= set(positions)
    }
    penalise, keep_rows, witness = settings.firth, settings.intervals == "profile", 0

    def fit_one(imputation: int, like: MatrixFit | None = None) -> MatrixFit:
        X = sample.matrix(columns, imputation)
        fit = fit_matrix(
            X, sample.response, penalise, search=imputation == witness, like=like, overwrite=True
        )
        if keep_rows or fit.is_penalised:
            return fit
        return replace(fit, peak=fit.peak._replace(surface=None))  # frees a copy of the matrix

    while True:
        columns = [position for position in positions if position not in aliased]
        count = sample.n_tables(columns)
        witness %= count
        keep_rows = keep_rows or count == 1
        begin_stage(work.progress, Note("Fitting"))
        first = fit_one(0)
        penalise = first.is_penalised
        fits = [first, *work.map(partial(fit_one, like=first), range(1, count), Note("Fitting"))]
        for fit in fits:
            for at, sources in fit.aliased.items():
                aliased.setdefault(columns[at], tuple(columns[source] for source in sources))
        if not penalise and any(separated := [fit.is_penalised for fit in fits]):
            penalise, witness = True, separated.index(True)
        if not (keep_rows or penalise) and any(_exploded(sample, fit).size for fit in fits):
            keep_rows = True  # profiles need them
        elif all(f.is_penalised == penalise and np.array_equal(f.kept, fits[0].kept) for f in fits):
            kept = [columns[at] for at in fits[0].kept]
            return kept, dict(sorted(aliased.items())), fits


def _all_separating(sample: Sample, kept: list[int], fits: list[MatrixFit]) -> list[int]:
    """The columns that were found to separate, then any that still do without them."""
    found = {kept[np.searchsorted(fit.kept, at)] for fit in fits for at in fit.peak.separating}
    more = set(found) if "firth" in sample.response.facts.supports else set()
    while more and (rest := [position for position in kept if position not in found]):
        more = {rest[at] for at in separating_columns(sample.matrix(rest, 0), sample.response.y)}
        found |= more
    return sorted(found)


def _to_profile(
    sample: Sample,
    kept: list[int],
    separating: list[int],
    fits: list[MatrixFit],
    settings: InferenceSettings,
) -> tuple[np.ndarray, bool]:
    """Which parameters get profile intervals, and whether more would but for the cost."""
    response, count, penalised = sample.response, len(fits[0].coef), fits[0].is_penalised
    if settings.intervals == "wald" or response.facts.is_amount or _is_wald_only(sample, fits):
        return np.zeros(count, dtype=bool), False
    if settings.intervals == "profile" and response.patients is not None and not penalised:
        raise DataError(
            "A profile likelihood takes rows as independent, but patients repeat. Leave out "
            "`intervals` to get cluster-robust ones."
        )
    affordable = _AFFORDABLE / (len(fits) * len(sample.values) * max(count, 1) ** 2)
    if settings.intervals == "profile" or (penalised and len(fits) == 1 and count <= affordable):
        return np.ones(count, dtype=bool), False
    if not penalised and response.patients is None:
        separating = [kept[at] for fit in fits for at in _exploded(sample, fit)]
    crowded = len(set(separating)) * len(response.classes) > max(affordable, _FEW_SEPARATING)
    if crowded:  # most separate only together, because the rows are few
        is_logistic = "firth" in response.facts.supports
        alone = is_logistic and separates_alone(sample.matrix(kept, 0), response.y)
        separating = [kept[at] for at in np.flatnonzero(alone)]
    involved = {j for position in separating for j in sample.columns[position].positions}
    touched = [not involved.isdisjoint(sample.columns[position].positions) for position in kept]
    intercepts = [bool(separating)] * len(response.intercepts)
    return np.append(intercepts, np.repeat(touched, len(response.classes))).astype(bool), crowded


def _exploded(sample: Sample, fit: MatrixFit) -> np.ndarray:
    """Close to separation, Wald's errors grow without bound and hide the strongest effects."""
    response = sample.response
    errors = np.sqrt(np.diag(fit.covariance))[len(response.intercepts) :]
    errors = errors.reshape(-1, len(response.classes)).max(axis=1) * fit.spreads
    return np.flatnonzero((errors > _EXPLODED) & (not response.facts.is_amount))
