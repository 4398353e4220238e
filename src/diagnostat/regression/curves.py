"""What a regression's figures show: each spline's curve, and a linear model's residuals."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import null_space

from diagnostat.regression.inference import Inference
from diagnostat.regression.pooling import JointTest
from diagnostat.regression.sample import Sample
from diagnostat.regression.terms import Factor, ModelColumn
from diagnostat.validation.numeric import Residuals, residual_summary
from diagnostat.validation.predictions import Predictions

_POINTS, _BARS = 60, 20


@dataclass(frozen=True)
class SplineCurve:
    """A spline's effect against its reference value, between the 1st and 99th centiles."""

    variable: str
    reference: float
    points: pd.DataFrame  # value, class, coef, lower, upper: differences in the linear predictor
    nonlinearity: JointTest  # of the spline and its interactions being straight lines
    overall: JointTest  # of their being flat
    knots: int
    shares: np.ndarray  # of the patients, between each two `edges`
    edges: np.ndarray  # in equal steps from the first point to the last
    is_log: bool  # the spline is of the logarithm, on whose scale those steps are equal


def spline_curves(
    sample: Sample, whole: Inference, level: float, references: Mapping[Factor, float] | None = None
) -> dict[str, SplineCurve]:
    """By term. A spline with an aliased coefficient has no curve.

    Its reference is its middle knot, unless `references` has another.
    """
    place = {sample.columns[column]: at for at, column in enumerate(whole.kept)}
    factors = dict.fromkeys(f for column in place for f in column.factors if f.knots)
    groups = {factor: _groups(factor, place) for factor in factors}
    return {
        factor.name: _curve(
            sample, whole, factor, found, level, (references or {}).get(factor, factor.knots[0])
        )
        for factor, found in groups.items()
        if all(ModelColumn((factor,), (part,)) in place for part in range(factor.width))
    }


def _groups(factor: Factor, place: dict[ModelColumn, int]) -> list[list[int]]:
    """The spline's own columns, and then their products with each other column."""
    groups: dict[tuple[object, ...], list[int]] = {(): []}
    for column, at in place.items():
        if factor in column.factors:
            pairs = zip(column.factors, column.parts, strict=True)
            groups.setdefault(tuple(pair for pair in pairs if pair[0] != factor), []).append(at)
    return [group for group in groups.values() if len(group) == factor.width]


def _curve(
    sample: Sample,
    whole: Inference,
    factor: Factor,
    groups: list[list[int]],
    level: float,
    reference: float,
) -> SplineCurve:
    response, cells = sample.response, sample.values[:, factor.position]
    each_class = np.eye(len(response.classes))
    knots = factor.on_scale(np.array(factor.knots))
    bends = null_space([knots[1:] - knots[0]]).T  # 0 for heights on a line
    every = response.parameters(at for group in groups for at in group)
    contrasts = np.kron(np.eye(len(groups)), np.kron(bends, each_class))
    low, high = np.nanquantile(cells, [0.01, 0.99])
    low, high = min(low, reference), max(high, reference)
    is_log = factor.inner.startswith("log")
    spaced = np.geomspace if is_log else np.linspace
    values, edges = spaced(low, high, _POINTS), spaced(low, high, _BARS + 1)
    values = values[
        np.abs(values - reference) > 1e-4 * np.diff(values).min()
    ]  # which has no variance
    heights = np.kron(factor.columns(values) - factor.columns(np.array([reference])), each_class)
    along = whole.pooled.part(response.parameters(groups[0]), heights)
    lower, upper, _ = along.wald(level)
    at, width = int(np.searchsorted(values, reference)), len(response.classes)
    values = np.insert(values, at, reference)
    points = {"value": values.repeat(width), "class": list(response.classes) * len(values)}
    for key, each in {"coef": along.coef, "lower": lower, "upper": upper}.items():
        points[key] = np.insert(each, [at * width] * width, 0.0)
    found = pd.DataFrame(points)
    bent, flat = (whole.pooled.part(every, each).wald_test() for each in (contrasts, None))
    counts = np.histogram(cells, edges, weights=response.population_weights)[0]
    shares, name = counts / counts.sum(), factor.variable.name
    return SplineCurve(name, reference, found, bent, flat, len(factor.knots), shares, edges, is_log)


def residuals_of(sample: Sample, whole: Inference) -> Residuals | None:
    """Of a linear model, in its first completed table."""
    y, residuals = sample.response.y, whole.fits[0].peak.residuals
    if residuals is None:
        return None
    fitted = np.round((y - residuals) / y.std(), 9) * y.std()  # so that equal ones stay tied
    return residual_summary(Predictions.of_one_fit(y, fitted, {}, sample.response.patients))
