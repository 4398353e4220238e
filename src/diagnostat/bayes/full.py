"""The full model: every variable, as a broken line or by level, under a prior that is learnt."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from diagnostat.bayes.basis import Basis, ShapeKind, fit_basis
from diagnostat.bayes.modes import Modes
from diagnostat.bayes.pairs import Additive, likely_pairs
from diagnostat.bayes.prior import Dense, Prior, fit_dense, fit_prior
from diagnostat.bayes.quadratic import Quadratic, freedom
from diagnostat.bayes.separation import loosening
from diagnostat.bayes.whitening import Whitened
from diagnostat.equation.equation import Equation
from diagnostat.families.family import Family, Intercept, with_intercept
from diagnostat.tables.design.terms import Design

_MOST_PASSES = 8
_ROUGHLY, _EXACTLY = 0.5, 1e-4  # the log posterior that a mode may fall short by
# The first order overshoots for a fifth of the rows. Real refits of wide tables match about 0.6.
_RESPONSE_POWER = 0.75
_SEPARATE = 0.5  # of the curvature with no predictors; above it, the quadratic's scale holds
_LARGEST_SCALE = 1e3  # beside the noise; beyond it, shrinking changes nothing


@dataclass(frozen=True)
class TrainingRows:
    family: Family
    design: Design  # gives the variables, and what stands in for their blanks
    values: np.ndarray  # (n_rows, n_variables), NaN where blank
    y: np.ndarray
    patients: np.ndarray | None = None  # rows with one label are of one patient
    keep: Sequence[int] = ()  # the positions of variables that every model has
    groups: Sequence[int] | None = None  # by variable; a group is in or out together

    @property
    def has_noise_variance(self) -> bool:
        return self.family.facts.is_amount


@dataclass(frozen=True)
class Posterior:
    sample: TrainingRows
    basis: Basis
    dense: Dense
    prior: Prior
    weight: np.ndarray  # (n_rows,), of each row's loss
    noise: float  # a numeric outcome's residual variance, or 1
    coef: np.ndarray  # (n_terms, *index_shape)

    @cached_property
    def index(self) -> np.ndarray:
        return self.basis.matrix @ self.coef

    @cached_property
    def intercept(self) -> Intercept:
        """For the centred terms."""
        return self.sample.family.intercept(self.sample.y, self.index)

    @property
    def scores(self) -> np.ndarray:
        return with_intercept(self.intercept, self.index)

    @cached_property
    def slopes(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's weighted residuals and curvature, as (n_rows, n_scores)."""
        return _slopes(self.sample, self.scores, self.weight)

    @property
    def equation(self) -> Equation:
        return Equation.of(
            self.basis.design, self.intercept - self.basis.means @ self.coef, self.coef
        )

    def held_out_scores(
        self, held_out: Sequence[np.ndarray], indexes: Iterable[np.ndarray]
    ) -> np.ndarray:
        """Every row's scores, from the index that goes with its set of rows."""
        family, y = self.sample.family, self.sample.y
        scores = np.empty((len(y), *family.shape))
        for rows, index in zip(held_out, indexes, strict=True):
            others = np.delete(np.arange(len(y)), rows)
            scores[rows] = with_intercept(family.intercept(y[others], index[others]), index[rows])
        return scores

    def without(self, held_out: Sequence[np.ndarray]) -> list[np.ndarray]:
        """`coef` as it would be without each set of rows, to first order.

        It allows for the prior having been learnt from those rows too.
        """
        if not self.coef.size:
            return [self.coef for _ in held_out]
        variances, response = self.prior[:2]
        whitened = Whitened(self.basis, variances * (response / variances) ** _RESPONSE_POWER)
        residuals, curvature = self.slopes
        steps = np.empty((whitened.matrix.shape[1], len(held_out), residuals.shape[1]))
        for k, (pull, weight) in enumerate(zip(residuals.T, curvature.T, strict=True)):
            parts, pulls = [], []
            for rows in held_out:
                columns = np.column_stack([np.ones(len(rows)), whitened.matrix[rows]])
                pulls.append(pull[rows] @ columns)
                columns *= np.sqrt(weight[rows, None])
                parts.append(columns.T @ columns)
            total = sum(parts) + np.diag(
                np.append(1e-9 * weight.sum(), np.ones(len(steps)))
            )  # a free intercept
            for fold, part in enumerate(parts):
                factor = cho_factor(total - part, check_finite=False)
                steps[:, fold, k] = cho_solve(factor, pulls[fold], check_finite=False)[1:]
        moves = whitened.coef(steps.reshape(len(steps), -1)).reshape(-1, *steps.shape[1:])
        return [
            self.coef - moves[:, fold].reshape(self.coef.shape) for fold in range(len(held_out))
        ]


def fit_full(sample: TrainingRows) -> Posterior:
    family, y = sample.family, sample.y
    basis = fit_basis(
        sample.design,
        sample.values,
        sample.patients,
        to_the_ends=sample.has_noise_variance and not sample.family.outcome.log,
    )
    weight, dense, noise = _row_weights(sample), Dense(), 1.0
    coef = np.zeros((len(basis.means), *family.index_shape))
    if not coef.size or (sample.has_noise_variance and not np.ptp(y)):
        nothing = np.ones(len(basis.kinds))
        return Posterior(sample, basis, dense, Prior(nothing, nothing, 0.0), weight, noise, coef)

    # The approximation holds near the fit, so make it again while the scale is still moving.
    free_noise = max(weight.sum() - 1, 1.0) if sample.has_noise_variance else 0.0
    for attempt in range(_MOST_PASSES):
        if not (attempt and free_noise):
            if not free_noise:
                coef = _mode(sample, basis, dense.variances(basis), weight, coef, _ROUGHLY)
            index = basis.matrix @ coef
            slopes = _slopes(sample, with_intercept(family.intercept(y, index), index), weight)
            quadratic = Quadratic(basis, index.reshape(len(y), -1), *slopes)
        before, (dense, length) = dense, fit_dense(quadratic, basis, dense, free_noise)
        if 1 / 2.5 < dense.scale / before.scale < 1.6 or dense.scale > _LARGEST_SCALE:
            break
    if free_noise:
        noise = max(length / free_noise, 1e-12 * y.var())
        quadratic.divide_targets(np.sqrt(noise))

    prior = fit_prior(quadratic, basis, dense)
    kept = np.isin(basis.owners, sample.keep) & (basis.kinds == ShapeKind.MAIN)
    least = kept * max(dense.scale, Dense().scale) ** 2
    variances, response = (noise * np.maximum(each, least) for each in prior[:2])
    coef = _mode(sample, basis, variances, weight / noise, coef, _EXACTLY)
    prior = Prior(variances, response, prior.sparse_share)
    additive = Posterior(sample, basis, dense, prior, weight / noise, noise, coef)
    return _with_pairs(_loosened(additive))


def _loosened(posterior: Posterior) -> Posterior:
    sample, basis, prior = posterior.sample, posterior.basis, posterior.prior
    family, y, dense = sample.family, sample.y, posterior.dense
    doubt = family.curvature(y, posterior.scores).sum()
    if doubt > _SEPARATE * family.curvature(y, _null_scores(sample)).sum():
        return posterior
    whitened = Whitened(basis, prior.variances)
    modes, precision = _modes(sample, whitened, posterior.weight, posterior.coef)
    factor = loosening(modes, precision, dense.scale)
    modes.move(precision / factor**2, _EXACTLY)
    variances, response = (factor**2 * each for each in prior[:2])
    return replace(
        posterior,
        dense=dense._replace(scale=factor * dense.scale),
        prior=Prior(variances, response, prior.sparse_share),
        coef=whitened.coef(modes.parameters[precision > 0].reshape(-1, *family.index_shape)),
    )


def _with_pairs(posterior: Posterior) -> Posterior:
    """The additive fit, unless the evidence is for interactions."""
    sample, prior = posterior.sample, posterior.prior
    weight, noise = posterior.weight, posterior.noise
    additive = Additive(posterior.basis, prior.variances, posterior.coef, noise, *posterior.slopes)
    if (pairs := likely_pairs(additive, sample.values)) is None:
        return posterior
    variances, response = (np.append(each, pairs.variances) for each in prior[:2])
    coef = np.concatenate(
        [posterior.coef, np.zeros((len(pairs.variances), *posterior.coef.shape[1:]))]
    )
    coef = _mode(sample, pairs.basis, variances, weight, coef, _EXACTLY)
    if sample.has_noise_variance:  # the products explain some of what seemed to be noise
        before, after = (
            np.cov(sample.y - index, aweights=weight)
            for index in (posterior.index, pairs.basis.matrix @ coef)
        )
        spent = min(len(pairs.variances) / (weight.sum() * noise), 0.5)
        ratio = float(np.clip(after / before / (1 - spent), 1e-6, 1))
        weight, noise = weight / ratio, noise * ratio
        coef = _mode(sample, pairs.basis, variances, weight, coef, _EXACTLY)
    prior = Prior(variances, response, prior.sparse_share)
    return Posterior(sample, pairs.basis, posterior.dense, prior, weight, noise, coef)


def _null_scores(sample: TrainingRows) -> np.ndarray:
    nothing = np.zeros((len(sample.y), *sample.family.index_shape))
    return with_intercept(sample.family.intercept(sample.y), nothing)


def _mode(
    sample: TrainingRows,
    basis: Basis,
    variances: np.ndarray,
    weight: np.ndarray,
    near: np.ndarray,
    tolerance: float,
) -> np.ndarray:
    whitened = Whitened(basis, variances)
    modes, precision = _modes(sample, whitened, weight, near)
    modes.move(precision, tolerance)
    return whitened.coef(modes.parameters[precision > 0].reshape(-1, *sample.family.index_shape))


def _modes(
    sample: TrainingRows, whitened: Whitened, weight: np.ndarray, near: np.ndarray
) -> tuple[Modes, np.ndarray]:
    """With the prior's precision: 0 for an intercept, and 1 for a whitened coefficient."""
    likelihood = sample.family.likelihood(whitened.matrix, sample.y, weight)
    start = likelihood.start()
    start[likelihood.n_intercepts :] = whitened.whiten(near).ravel()
    is_coef = np.arange(len(start)) >= likelihood.n_intercepts
    return Modes(likelihood, len(weight), start), is_coef * 1.0


def _slopes(
    sample: TrainingRows, scores: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's weighted residuals and curvature, as (n_rows, n_scores)."""
    residuals, curvature = (
        weight[:, None] * each(sample.y, scores).reshape(len(weight), -1)
        for each in (sample.family.residuals, sample.family.curvature)
    )
    # Classes are treated as separate scores, though a rise in one is a fall in the others.
    return residuals, curvature / freedom(curvature.shape[1])


def _row_weights(sample: TrainingRows) -> np.ndarray:
    """One over the design effect: a patient's rows count as one as far as their outcomes agree."""
    family, y = sample.family, sample.y
    if sample.patients is None:
        return np.ones(len(y))
    patients = np.unique(sample.patients, return_inverse=True)[1]
    sizes = np.bincount(patients)[patients]
    residuals = family.residuals(y, _null_scores(sample)).reshape(len(y), -1).T
    within = sum(np.sum(np.bincount(patients, each) ** 2) - each @ each for each in residuals)
    most = np.sum(residuals**2 * (sizes - 1))
    correlation = np.clip(within / most, 0.0, 1.0) if most else 1.0
    return 1 / (1 + (sizes - 1) * correlation)
