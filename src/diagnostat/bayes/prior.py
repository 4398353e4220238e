"""Each shape's prior variance, learnt from the rows.

Two priors are blended. The dense one expects many small effects, and has a scale and a share for
bends. The sparse one expects a few large effects, often beyond a knot. The evidence moves the
blend only slowly, since on a few hundred patients averaging predicts better than choosing.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from diagnostat.bayes.basis import Basis, ShapeKind
from diagnostat.bayes.quadratic import Cavities, Quadratic, freedom

USUAL_SCALE = 1.2  # the index's standard deviation that is expected before seeing the rows
USUAL_BENDS = 0.4
_SCALE_DOUBT = 0.45  # the prior standard deviation of the log of the scale
_SCALES = 2.0 ** np.arange(-2, 3)  # tried about the last estimate
_BENDS = np.array([0.02, 0.4, 1.0])
_DENSE_BEND = np.array([0.0, 0.15, 0.15])  # by `ShapeKind`: its variance beside a trend's
_SPARSE_ODDS = np.array([1.0, 0.3, 0.15])  # by `ShapeKind`: how often it is large, beside a trend
_SLABS = np.array([0.4, 1.6])
_SPIKE = 0.1  # the share of the sparse prior's variance that is spread over every shape
_N_LARGE = 1.3
_SPARSE_TOTAL = 2.0
_TEMPER = 0.3
_SWEEPS, _STRIDE = 4, 0.6  # further sweeps did not improve held-out predictions
_MANY_SHAPES = 5000


class Dense(NamedTuple):
    scale: float = USUAL_SCALE
    bends: float = USUAL_BENDS

    def variances(self, basis: Basis) -> np.ndarray:
        is_main = basis.kinds == ShapeKind.MAIN
        relative = is_main + self.bends**2 * _DENSE_BEND[basis.kinds]
        return self.scale**2 * relative / is_main.sum()


class Prior(NamedTuple):
    variances: np.ndarray  # (n_shapes,); the posterior mean is the ridge fit with these
    response: np.ndarray  # those under which a ridge fit moves with the outcomes as this one does
    sparse_share: float


def surprise(scales: np.ndarray | float) -> np.ndarray:
    """-2 log of a Student prior, which an outcome that is all but determined can overrule."""
    return 5 * np.log1p(np.log(scales / USUAL_SCALE) ** 2 / (4 * _SCALE_DOUBT**2))


def fit_dense(
    quadratic: Quadratic, basis: Basis, near: Dense, free_noise: float = 0.0
) -> tuple[Dense, float]:
    """The posterior mean on a grid, and the targets' squared length at its best point.

    If the noise's variance is unknown, `free_noise` is the degrees of freedom for it.
    """
    straight = Dense(1.0, 0.0).variances(basis)
    bent = Dense(1.0, 1.0).variances(basis) - straight
    parts = list(zip(quadratic.kernels(straight), quadratic.kernels(bent), strict=True))
    grid = [(scale, bends) for scale in near.scale * _SCALES for bends in _BENDS]
    lengths, volumes = np.array(
        [
            quadratic.evidence([s * s * (line + b * b * bend) for line, bend in parts])
            for s, b in grid
        ]
    ).T
    scales, bends = np.array(grid).T
    misfit = free_noise * np.log(lengths + 1e-300) if free_noise else lengths
    deviance = misfit + volumes + surprise(scales)
    weights = np.exp((deviance.min() - deviance) / 2)
    weights /= weights.sum()
    return Dense(np.exp(weights @ np.log(scales)), weights @ bends), weights @ lengths


def fit_prior(quadratic: Quadratic, basis: Basis, dense: Dense) -> Prior:
    """The sparse part is a spike and slab, by parallel expectation propagation on the means."""
    odds, n_main = _SPARSE_ODDS[basis.kinds], np.count_nonzero(basis.kinds == ShapeKind.MAIN)
    n_large = min(_N_LARGE * np.sqrt(n_main), n_main / 2)
    chance = n_large * odds / odds.sum()
    slab = _SPARSE_TOTAL * dense.scale**2 * (1 + dense.bends**2) / n_large
    sizes = np.vstack([_SPIKE * slab * chance, np.outer(_SLABS * slab, np.ones(len(odds)))])
    log_chances = np.log([1 - chance, *[chance / len(_SLABS)] * len(_SLABS)])

    def tilted(cavities: Cavities) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each shape's log evidence, and variances that match its mean and its variance."""
        logs = log_chances + _log_evidence(cavities, sizes)
        weights = np.exp(logs - (top := logs.max(axis=0)))
        weights /= (total := weights.sum(axis=0))
        precision, pull = cavities.precision.mean(axis=0), np.mean(cavities.pull**2, axis=0)
        shrunk = 1 / (1 + sizes * precision)
        kept = np.sum(weights * shrunk, axis=0)
        mean = np.sum(weights * sizes * shrunk, axis=0)
        doubt = pull * np.sum(weights * (sizes * shrunk - mean) ** 2, axis=0)
        response = (mean + doubt) / np.maximum(kept - doubt * precision, kept / 10)
        return top + np.log(total), mean / kept, response

    variances = chance * slab + sizes[0]
    for _ in range(_SWEEPS if len(variances) < _MANY_SHAPES else _SWEEPS // 2):
        variances = variances * (tilted(quadratic.cavities(variances)[0])[1] / variances) ** _STRIDE
    cavities, evidence = quadratic.cavities(variances)
    mixture, matched, response = tilted(cavities)
    evidence += np.sum(mixture - _log_evidence(cavities, variances[None]))
    spread = dense.variances(basis)
    share = expit(_TEMPER * (evidence + sum(quadratic.evidence(quadratic.kernels(spread))) / 2))
    spread *= 1 - share
    return Prior(share * matched + spread, share * response + spread, float(share))


def _log_evidence(cavities: Cavities, sizes: np.ndarray) -> np.ndarray:
    """Against a size of zero, for each row of prior variances. The scores share a variance."""
    shrunk = 1 / (1 + sizes[:, None] * cavities.precision)
    volume = freedom(len(cavities.pull)) * np.log(shrunk)
    return np.sum(volume + cavities.pull**2 * sizes[:, None] * shrunk, axis=1) / 2
