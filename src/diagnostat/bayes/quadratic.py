"""A likelihood near its peak, as least squares. There, trying a prior takes one factorisation."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from diagnostat.bayes.basis import Basis


class Cavities(NamedTuple):
    """What the rows, and the other shapes' priors, say about each shape's size."""

    precision: np.ndarray  # (n_scores, n_shapes)
    pull: np.ndarray  # the precision times the estimate


def freedom(n_scores: int) -> float:
    """The share of the scores that is free, since only the differences between classes count."""
    return max(n_scores - 1, 1) / n_scores


class Quadratic:
    """For each score of the index, `target` is `columns @ sizes` plus standard normal noise.

    The intercept is left free. Long tables are reduced to as many rows as there are terms.
    """

    def __init__(
        self, basis: Basis, index: np.ndarray, residuals: np.ndarray, curvature: np.ndarray
    ) -> None:
        """The three arrays are (n_rows, n_scores), and hold any weights of the rows."""
        self.columns, self.targets = [], []
        self.leftover = 0.0  # of the targets' sum of squares, which no shape can explain
        self.freedom = freedom(index.shape[1])
        for values, pull, weight in zip(index.T, residuals.T, curvature.T + 1e-12, strict=True):
            root, share = np.sqrt(weight), weight / weight.sum()
            rows = basis.matrix - share @ basis.matrix
            rows *= root[:, None]
            target = root * (values - share @ values - pull.sum() / weight.sum()) + pull / root
            if len(rows) > rows.shape[1]:
                total = target @ target
                rows, target = _reduced(rows.T @ rows, target @ rows)
                self.leftover += max(total - target @ target, 0.0)
            self.columns.append((basis.shapes.T @ rows.T).T)
            self.targets.append(target)

    def kernels(self, variances: np.ndarray) -> list[np.ndarray]:
        """The targets' covariance, less the noise, under a prior. Only the lower half is filled."""
        return [blas.dsyrk(1.0, each * np.sqrt(variances), lower=1) for each in self.columns]

    def evidence(self, kernels: list[np.ndarray]) -> tuple[float, float]:
        """The targets' squared length and log determinant: -2 log evidence is their sum."""
        length, volume = self.leftover, 0.0
        for kernel, target in zip(kernels, self.targets, strict=True):
            factor = _factor(kernel)
            solved = blas.dtrsv(factor, target, lower=1)
            length, volume = length + solved @ solved, volume + 2 * np.log(factor.diagonal()).sum()
        return length, self.freedom * volume

    def cavities(self, variances: np.ndarray) -> tuple[Cavities, float]:
        """With the log evidence. They are Tipping and Faul's sparsity and quality factors."""
        precision, pull, evidence = [], [], -self.leftover / 2
        for kernel, columns, target in zip(
            self.kernels(variances), self.columns, self.targets, strict=True
        ):
            factor = _factor(kernel)
            inverse = lapack.dtrtri(factor, lower=1)[0]
            solved, white = inverse @ target, blas.dtrmm(1.0, inverse, columns, lower=1)
            seen = np.einsum("ij,ij->j", white, white)
            unshrunk = np.maximum(1 - variances * seen, 1e-12)
            precision.append(seen / unshrunk)
            pull.append(solved @ white / unshrunk)
            evidence -= solved @ solved / 2 + self.freedom * np.log(factor.diagonal()).sum()
        return Cavities(np.array(precision), np.array(pull)), evidence

    def divide_targets(self, by: float) -> None:
        self.targets = [target / by for target in self.targets]
        self.leftover /= by**2


def _reduced(gram: np.ndarray, products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Square rows and a target with these cross products."""
    gram.flat[:: len(gram) + 1] *= 1 + 1e-10
    gram.flat[:: len(gram) + 1] += 1e-300
    rows = lapack.dpotrf(gram)[0]
    return rows, blas.dtrsv(rows, products, trans=1)


def _factor(kernel: np.ndarray) -> np.ndarray:
    kernel.flat[:: len(kernel) + 1] += 1
    return lapack.dpotrf(kernel, lower=1, overwrite_a=1)[0]
