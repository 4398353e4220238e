"""Assign a row to the class with the nearest centroid, by Mahalanobis distance."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from diagnostat.errors import DataError, option, require_choice
from diagnostat.linear.unpenalized.aliasing import aliased_columns, is_saturated

_SINGULAR = 1e-10  # a variance this small, relative to the largest, counts as zero
_LEAST_SHRINKAGE = 0.01
_ROWS_PER_COLUMN = 2  # with fewer, a covariance's inverse is mostly noise
_BLOCK = 2048  # rows at a time, to stay in the processor's cache


@dataclass(frozen=True)
class MahalanobisRule:
    """A fitted discriminant, as plain arrays. Of two classes, class 1 is the event.

    The covariances are those of the columns times `scaling`, kept as eigenvectors so that a
    wide table needs no square matrix. There is one if pooled, and otherwise one per class.
    """

    centroids: np.ndarray  # (n_classes, n_columns), original units
    scaling: np.ndarray  # (n_columns,), 1 / within-class SD; 0 for a column that is left out
    axes: np.ndarray  # (n_covariances, n_columns, n_axes), orthonormal or zero
    precisions: np.ndarray  # (n_covariances, n_axes), 1 / variance along each axis
    other_precision: float  # in the directions that the axes leave; 0 if they leave none
    prior_log_odds: float | list[float]  # against class 0: the event's, or each of several classes'
    shrinkage: float  # the weight on the diagonal matrix of within-class variances

    def distances(self, X: np.ndarray) -> np.ndarray:
        """(n_rows, n_classes), to each class's centroid."""
        squares = np.empty((len(X), len(self.centroids)))
        for start in range(0, len(X), _BLOCK):
            rows = slice(start, start + _BLOCK)
            for label, centroid in enumerate(self.centroids):
                which, offsets = label % len(self.axes), (X[rows] - centroid) * self.scaling
                weights = self.precisions[which] - self.other_precision
                squares[rows, label] = np.square(offsets @ self.axes[which]) @ weights
                if self.other_precision:
                    squares[rows, label] += np.square(offsets).sum(axis=1) * self.other_precision
        return np.sqrt(np.maximum(squares, 0.0))

    def log_odds(self, X: np.ndarray) -> np.ndarray:
        """(n_rows,), of the event; or (n_rows, n_classes), of each class against class 0."""
        if len(self.axes) > 1:
            return self.log_odds_at(self.distances(X))
        gaps = (self.centroids - self.centroids[0]) * self.scaling  # the squares cancel
        along = gaps @ self.axes[0] * (self.precisions[0] - self.other_precision)
        coefs = (along @ self.axes[0].T + gaps * self.other_precision) * self.scaling
        middles = np.einsum("ij,ij->i", self.centroids + self.centroids[0], coefs) / 2
        return X @ coefs[self._scored].T + (self.prior_log_odds - middles[self._scored])

    def log_odds_at(self, distances: np.ndarray) -> np.ndarray:
        """With equal priors, positive exactly where a centroid is nearer than class 0's."""
        to_first = distances[:, :1]
        halves = (to_first - distances) * (to_first + distances) / 2
        return halves[:, self._scored] + self.prior_log_odds

    @property
    def _scored(self) -> int | slice:
        return 1 if len(self.centroids) == 2 else slice(None)


def fit_mahalanobis(
    X: np.ndarray,
    y: np.ndarray,
    covariance: str = "pooled",
    shrinkage: str | float = "auto",
    priors: str = "equal",
    n_classes: int = 2,
) -> MahalanobisRule:
    """On a float matrix and classes numbered from 0. The options are `MahalanobisClassifier`'s.

    `n_classes` is the least number of classes, so that an absent last class is noticed.
    """
    require_choice(option("covariance"), covariance, ("pooled", "per_class"))
    require_choice(option("priors"), priors, ("equal", "observed"))
    if isinstance(shrinkage, str):
        require_choice(option("shrinkage"), shrinkage, ("auto", "ledoit_wolf"))
    elif not (isinstance(shrinkage, Real) and 0 <= shrinkage <= 1):
        raise DataError(
            "`shrinkage` is {value!r}. Give 'auto' or a number from 0 to 1.", value=shrinkage
        )
    sizes = np.bincount(y.astype(np.intp), minlength=n_classes)
    if min(sizes) < (1 if covariance == "pooled" else 2) or len(X) <= len(sizes):
        raise DataError(
            "The classes have {sizes} rows, too few to estimate a covariance. Add rows.",
            sizes=", ".join(map(str, sizes)),
        )
    residuals = [X[y == label].astype(float, copy=False) for label in range(len(sizes))]
    centroids = np.array([_centre(rows) for rows in residuals])
    scaling = _scaling(residuals, centroids)
    for rows in residuals:
        rows *= scaling
    used, pooled = scaling > 0, covariance == "pooled"
    axes, spectra, singular = _covariances(residuals, used, pooled)
    if singular:  # perhaps only through aliased columns, which the distances do not need
        aliased = aliased_columns(X)
        if any(aliased.values()) and not is_saturated(X, y, aliased):
            used[list(aliased)] = False
            axes, spectra, singular = _covariances(residuals, used, pooled)
    share = _shrinkage(shrinkage, singular, residuals, used, pooled)
    prior = np.log(sizes / sizes[0]) if priors == "observed" else np.zeros(len(sizes))
    return MahalanobisRule(
        centroids=centroids,
        scaling=scaling * used,
        axes=axes,
        precisions=1 / ((1 - share) * spectra + share),
        other_precision=1 / share if (len(X) if pooled else min(sizes)) < used.sum() else 0.0,
        prior_log_odds=float(prior[1]) if len(sizes) == 2 else prior.tolist(),
        shrinkage=share,
    )


def _centre(rows: np.ndarray) -> np.ndarray:
    """Subtract the mean in place and return it. A constant column becomes exactly 0."""
    origin = rows[0].copy()
    rows -= origin
    shift = np.ones(len(rows)) @ rows / len(rows)
    rows -= shift
    return origin + shift


def _scaling(residuals: list[np.ndarray], centroids: np.ndarray) -> np.ndarray:
    """A column constant within every class takes its scale from the gaps between them."""
    squares = sum(np.einsum("ij,ij->j", rows, rows) for rows in residuals)
    within = np.sqrt(squares / (sum(map(len, residuals)) - len(residuals)))
    rounding = 8 * np.spacing(np.abs(centroids).max(axis=0))
    scales = np.where(within > rounding, within, np.ptp(centroids, axis=0) / 2)
    return np.divide(1.0, scales, out=np.zeros(len(scales)), where=scales > rounding)


def _covariances(
    residuals: list[np.ndarray], used: np.ndarray, pooled: bool
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Each covariance's axes and variances along them, and whether any is singular."""
    residuals = residuals if used.all() else [rows[:, used] for rows in residuals]
    groups = [residuals] if pooled else [[rows] for rows in residuals]
    sizes = [sum(map(len, group)) for group in groups]
    width = min(used.sum(), max(sizes))
    axes, spectra = np.zeros((len(groups), len(used), width)), np.zeros((len(groups), width))
    for which, group in enumerate(groups):
        if sizes[which] < used.sum():
            vectors, lengths, _ = np.linalg.svd(np.vstack(group).T, full_matrices=False)
            squares = lengths**2
        else:
            squares, vectors = np.linalg.eigh(sum(rows.T @ rows for rows in group))
        axes[which, used, : len(squares)] = vectors
        spectra[which, : len(squares)] = np.maximum(squares, 0.0) / (sizes[which] - len(group))
    return axes, spectra, bool(np.any(spectra <= _SINGULAR * spectra.max(initial=1.0)))


def _shrinkage(
    asked: str | float, singular: bool, residuals: list[np.ndarray], used: np.ndarray, pooled: bool
) -> float:
    """One weight for all classes, so that their distances stay comparable."""
    if not isinstance(asked, str):
        if singular and asked < _SINGULAR:
            raise DataError("The covariance is singular. Give `shrinkage` as 'auto', or above 0.")
        return float(asked)
    sizes = list(map(len, residuals))
    scarce = (sum(sizes) if pooled else min(sizes)) < _ROWS_PER_COLUMN * used.sum()
    if (asked == "auto" and not (singular or scarce)) or not used.any():
        return 0.0
    groups = [np.vstack(residuals)] if pooled else residuals
    shares = [_ledoit_wolf(rows[:, used]) for rows in groups]
    return float(np.clip(max(shares), _LEAST_SHRINKAGE * singular, 1.0))


def _ledoit_wolf(rows: np.ndarray) -> float:
    """Their shrinkage for centred rows (Journal of Multivariate Analysis 2004; 88: 365).

    It needs only the covariance's norm, which the smaller of the two Gram matrices gives.
    """
    (count, width), lengths = rows.shape, np.einsum("ij,ij->i", rows, rows)
    squares = np.sum((rows @ rows.T if count < width else rows.T @ rows) ** 2) / count**2
    spread, error = squares - lengths.mean() ** 2 / width, (np.mean(lengths**2) - squares) / count
    return float(min(error / spread, 1.0)) if width > 1 and spread > 0 else 0.0
