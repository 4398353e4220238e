"""Estimates, intervals and tests for some of a sample's columns, over all its imputations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from diagnostat.errors import DataError
from diagnostat.linear.unpenalized.logistic import separating_columns
from diagnostat.regression.estimation import Fit, fit_matrix
from diagnostat.regression.pooling import Pooled, pool, pool_chi_squares
from diagnostat.regression.profile import HigherPeakError, likelihood_ratio, profile_interval
from diagnostat.regression.sample import Sample
from diagnostat.regression.terms import by_term
from diagnostat.runtime.progress import Progress
from diagnostat.runtime.threads import Map

_PROFILE_ALL = 1e9  # rows x coefficients ** 3: a few seconds' work
_EXPLODED = 3.0  # a standard error, in log odds per standard deviation


@dataclass(frozen=True)
class Settings:
    level: float
    intervals: str  # "auto", "wald" or "profile"
    firth: bool  # also without separation


@dataclass(frozen=True)
class JointTest:
    df: int
    test: str
    statistic: float
    p: float


@dataclass(frozen=True)
class Inference:
    """Arrays of length k hold the intercept and then the columns in `kept`."""

    kept: list[int]  # positions among the sample's columns, as are the next two
    aliased: dict[int, tuple[int, ...]]
    separating: list[int]
    fits: list[Fit]
    pooled: Pooled
    lower: np.ndarray  # (k,)
    upper: np.ndarray
    p: np.ndarray
    profiled: np.ndarray  # (k,), whether the limits and p are from the profile likelihood
    tests: dict[str, JointTest]  # by term

    @property
    def method(self) -> str:
        if self.fits[0].point is None:
            return "least squares"
        return "Firth" if self.fits[0].firth else "maximum likelihood"


def infer(
    sample: Sample,
    positions: Sequence[int],
    settings: Settings,
    run: Map = map,
    progress: Progress | None = None,
) -> Inference:
    kept, aliased, fits = _fit_all(sample, positions, settings, run)
    while True:
        try:
            return _from_fits(sample, kept, aliased, fits, settings, run, progress)
        except HigherPeakError as found:
            at = next(at for at, fit in enumerate(fits) if fit is found.fit)
            higher = fit_matrix(sample.matrix(kept, at), sample.response, True, found.coef)
            assert higher.point is not None and found.fit.point is not None
            if higher.point.value <= found.fit.point.value + 1e-6:
                raise DataError("Firth's fit is unstable here. Use fewer predictors.") from None
            fits[at] = replace(higher, kept=found.fit.kept, separating=found.fit.separating)


def _from_fits(
    sample: Sample,
    kept: list[int],
    aliased: dict[int, tuple[int, ...]],
    fits: list[Fit],
    settings: Settings,
    run: Map,
    progress: Progress | None,
) -> Inference:
    separating = _all_separating(sample, kept, fits)
    pooled = pool(fits)
    lower, upper, p = pooled.wald(settings.level)
    profiled = _to_profile(sample, kept, separating, fits, settings)
    chosen = np.flatnonzero(profiled)
    limits = run(lambda at: profile_interval(fits, at, pooled.se[at], settings.level), chosen)
    for done, (at, found) in enumerate(zip(chosen, limits, strict=True), 1):
        lower[at], upper[at], p[at] = found
        if progress:
            progress(done, len(chosen))
    place = {position: at for at, position in enumerate(kept, 1)}
    tests = {}
    for term, owned in by_term(sample.columns, kept).items():
        held = [place[position] for position in owned]
        test = _joint_test(fits, pooled, held, bool(profiled[held].all()))
        tests[term] = replace(test, p=float(p[held[0]])) if len(held) == 1 else test
    return Inference(kept, aliased, separating, fits, pooled, lower, upper, p, profiled, tests)


def _fit_all(
    sample: Sample, positions: Sequence[int], settings: Settings, run: Map
) -> tuple[list[int], dict[int, tuple[int, ...]], list[Fit]]:
    """Pooling needs one model: what is aliased or separated in any table is so in all."""
    aliased = {
        position: sources
        for position, sources in sample.aliased.items()
        if {position, *sources} <= set(positions)
    }
    firth, keep_rows = settings.firth, settings.intervals == "profile"

    def fit_one(columns: list[int], firth: bool, keep_rows: bool, imputation: int) -> Fit:
        fit = fit_matrix(sample.matrix(columns, imputation), sample.response, firth)
        return fit if keep_rows else replace(fit, likelihood=None)  # frees a copy of the matrix

    while True:
        columns = [position for position in positions if position not in aliased]
        count = sample.n_tables(columns)
        keep_rows = keep_rows or firth or count == 1
        fits = list(run(partial(fit_one, columns, firth, keep_rows), range(count)))
        for fit in fits:
            for at, sources in fit.aliased.items():
                aliased.setdefault(columns[at], tuple(columns[source] for source in sources))
        firth = any(fit.firth for fit in fits)
        if not keep_rows and (firth or any(_exploded(fit).any() for fit in fits)):
            keep_rows = True  # profiles need them
        elif all(fit.firth == firth and np.array_equal(fit.kept, fits[0].kept) for fit in fits):
            kept = [columns[at] for at in fits[0].kept]
            return kept, dict(sorted(aliased.items())), fits


def _all_separating(sample: Sample, kept: list[int], fits: list[Fit]) -> list[int]:
    """The columns that separate in any table, then any that still do without them."""
    found = {kept[np.searchsorted(fit.kept, at)] for fit in fits for at in fit.separating}
    more = set(found)
    while more and (rest := [position for position in kept if position not in found]):
        more = {rest[at] for at in separating_columns(sample.matrix(rest, 0), sample.response.y)}
        found |= more
    return sorted(found)


def _to_profile(
    sample: Sample, kept: list[int], separating: list[int], fits: list[Fit], settings: Settings
) -> np.ndarray:
    count = 1 + len(kept)
    if settings.intervals == "profile" and sample.response.binary:
        if sample.response.patients is not None and not fits[0].firth:
            raise DataError(
                "A profile likelihood takes rows as independent, but patients repeat. Leave out "
                "--intervals to get cluster-robust ones."
            )
        return np.ones(count, dtype=bool)
    firth = fits[0].firth
    if settings.intervals == "wald" or not sample.response.binary:
        return np.zeros(count, dtype=bool)
    if firth and len(fits) == 1 and len(sample.values) * count**3 <= _PROFILE_ALL:
        return np.ones(count, dtype=bool)
    if not firth and sample.response.patients is None:
        separating = [kept[at] for fit in fits for at in np.flatnonzero(_exploded(fit))]
    involved = {j for position in separating for j in sample.columns[position].positions}
    touched = [not involved.isdisjoint(sample.columns[position].positions) for position in kept]
    return np.array([bool(separating), *touched])


def _exploded(fit: Fit) -> np.ndarray:
    """Close to separation, Wald's errors grow without bound and hide the strongest effects."""
    errors = np.sqrt(np.diag(fit.covariance))[1:] * fit.spreads
    return (errors > _EXPLODED) & (fit.point is not None)


def _joint_test(fits: list[Fit], pooled: Pooled, held: list[int], profiled: bool) -> JointTest:
    count = len(held)
    if profiled:
        ratios = np.array([likelihood_ratio(fit, held) for fit in fits])
        name, (statistic, p) = "likelihood ratio", pool_chi_squares(ratios, count)
    else:
        name, (statistic, p) = "Wald", pooled.wald_test(held)
    if len(fits) == 1 and (profiled or np.isinf(pooled.complete_df)):
        return JointTest(count, f"{name} chi-square", statistic * count, p)
    return JointTest(count, f"{name} F", statistic, p)
