"""Every fit of a risk-factor paper, on the same rows and imputations."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from diagnostat.errors import DataError
from diagnostat.messages import Note
from diagnostat.regression.curves import SplineCurve, spline_curves
from diagnostat.regression.exposure import grouping
from diagnostat.regression.exposure.effects import (
    FactorEffects,
    GroupCount,
    factor_effects,
    fit_columns,
    leading_effects,
)
from diagnostat.regression.exposure.request import ExposureRequest
from diagnostat.regression.exposure.subgroups import SubgroupEffects, subgroup_effects
from diagnostat.regression.formula import Formula, Mention
from diagnostat.regression.inference import Inference, InferenceSettings
from diagnostat.regression.sample import Sample, impute
from diagnostat.regression.steps import Change
from diagnostat.regression.terms import Factor, ModelColumn, columns_of, model_columns
from diagnostat.regression.work import Work

_USUAL_GROUPS = 4
_FEWEST_FOR_CURVE = 10  # distinct values


@dataclass(frozen=True)
class ExposureModel:
    added: tuple[tuple[Factor, ...], ...]  # the terms that the model before it lacks
    own: FactorEffects
    grouped: FactorEffects | None
    trend: FactorEffects | None


@dataclass(frozen=True)
class ExposureStudy:
    factor: Factor
    groups: Factor  # its quantiles; itself, if it is a category
    counts: tuple[GroupCount, ...]  # of those groups, where it was recorded
    models: tuple[ExposureModel, ...]  # the first is unadjusted
    curve: SplineCurve | None  # under the fullest adjustment, as are the subgroups
    subgroups: tuple[SubgroupEffects, ...]


@dataclass(frozen=True)
class ExposureTerms:
    """The forms that an exposure takes in a sample whose first columns are its own."""

    request: ExposureRequest
    factor: Factor
    quantiles: grouping.Grouped | None
    spline: Factor | None
    subgroups: tuple[Factor, ...]

    @classmethod
    def of(cls, request: ExposureRequest, sample: Sample) -> "ExposureTerms":
        (factor,) = sample.columns[0].factors
        subgroups = tuple(grouping.subgroup_factor(each, sample) for each in request.subgroups)
        cells = sample.values[:, factor.position]
        if (distinct := len(np.unique(cells[~np.isnan(cells)]))) < 2:
            raise _inestimable(factor)
        if factor.levels and request.quantiles:
            raise DataError(
                "The exposure {name!r} is a category. Leave out `quantiles`.", name=factor.name
            )
        if factor.levels:
            return cls(request, factor, None, None, subgroups)
        low, high = np.nanmin(cells), np.nanmax(cells)
        if request.reference is not None and not low <= request.reference <= high:
            raise DataError(
                "The `reference` of {name!r} is outside its recorded values. Give one among them.",
                name=factor.variable.name,
            )
        groups = None if request.quantiles else grouping.by_value(sample, factor.position)
        count = request.quantiles or _USUAL_GROUPS
        groups = groups or grouping.by_quantile(sample, factor.position, count)
        spline = _spline(sample, factor) if distinct >= _FEWEST_FOR_CURVE else None
        return cls(request, factor, groups, spline, subgroups)

    def impute(self, sample: Sample, count: int | None, seed: int, work: Work) -> Sample:
        """The subgroups' variables inform it. A blank exposure keeps its curve and interactions."""
        if sample.blanks.keys().isdisjoint(j for each in sample.columns for j in each.positions):
            return sample
        extra = [c for f in self.subgroups for c in columns_of(Factor(f.variable, f.position))]
        if self.factor.position in sample.blanks:
            extra += columns_of(self.spline)[1:] if self.spline else []
            extra += [c for f in self.subgroups for c in columns_of(self.factor, f)]
        columns = list(dict.fromkeys([*sample.columns, *extra]))
        filled = impute(replace(sample, columns=columns), count, seed, work)
        aliased = {at: each for at, each in filled.aliased.items() if at < len(sample.columns)}
        return replace(sample, draws=filled.draws, aliased=aliased)

    def study(
        self,
        sample: Sample,
        whole: Inference,
        steps: Mapping[Factor, Change],
        settings: InferenceSettings,
        work: Work,
    ) -> ExposureStudy:
        """`whole` is the fit of the fullest model."""
        factor, groups = self.factor, self.quantiles or self.factor
        fullest = leading_effects(sample, factor, whole, steps)
        if all(np.isnan(each.coef) for each in fullest.estimates):
            raise _inestimable(factor)
        if sample.response.patients is not None and settings.intervals == "profile":
            settings = replace(settings, intervals="auto")  # only a penalised fit is then profiled
        kept = [sample.columns[at] for at in whole.kept if at >= factor.width]
        terms = list(dict.fromkeys(column.factors for column in sample.columns))[1:]
        ends = np.cumsum([0, *map(len, self.request.stages)]).tolist()
        trend = grouping.trend_of(groups, factor, sample)

        def model(number: int) -> ExposureModel:
            others = [column for column in kept if column.factors in terms[: ends[number]]]
            fit = partial(factor_effects, sample, others=others, steps=steps, settings=settings)
            return ExposureModel(
                tuple(terms[ends[max(number - 1, 0)] : ends[number]]),
                fullest if number == len(ends) - 1 else fit(factor),
                fit(self.quantiles) if self.quantiles else None,
                fit(trend) if trend else None,
            )

        curve, bends = self._curve(sample, kept, settings), []
        if self.spline and curve and curve.nonlinearity.p < 1 - settings.level:
            bends = columns_of(self.spline)[1:]
        within = partial(
            subgroup_effects, sample, factor, kept, steps=steps, settings=settings, bends=bends
        )
        codes = grouping.group_codes(groups, sample)
        return ExposureStudy(
            factor,
            groups,
            tuple(GroupCount.of(sample, codes == k) for k in range(len(groups.levels))),
            tuple(work.map(model, range(len(ends)), Note("Fitting each adjustment"))),
            curve,
            tuple(work.map(within, self.subgroups, Note("Fitting the subgroups"))),
        )

    def _curve(
        self, sample: Sample, others: Sequence[ModelColumn], settings: InferenceSettings
    ) -> SplineCurve | None:
        if self.spline is None:
            return None
        columns = [*columns_of(self.spline), *others]
        if not (
            found := fit_columns(sample, columns, replace(settings, intervals="wald", term=""))
        ):
            return None
        if (reference := self.request.reference) is None:
            reference = float(f"{grouping.quantiles(sample, self.spline.position, [0.5])[0]:.4g}")
        own = replace(sample, columns=columns)
        curves = spline_curves(own, found, settings.level, {self.spline: reference})
        return curves.get(self.spline.name)


def _spline(sample: Sample, factor: Factor) -> Factor | None:
    """On the exposure's own scale, with four knots, or with three if ties allow no more.

    If many share the lowest value, the knots are placed among the others.
    """
    cells = sample.values[:, factor.position]
    for df in (3, 2):
        formula = Formula(((Mention(factor.variable.name, "spline", df),),))
        for rows in (slice(None), cells > np.nanmin(cells)):
            with suppress(DataError):
                first = model_columns(formula, sample.variables, sample.values[rows])[0]
                return replace(first.factors[0], inner=factor.function)
    return None


def _inestimable(factor: Factor) -> DataError:
    return DataError(
        "The effect of {name!r} cannot be estimated: it does not vary among the patients compared, "
        "or the adjustment determines it. Check `exposure` and `adjust`.",
        name=factor.variable.name,
    )
