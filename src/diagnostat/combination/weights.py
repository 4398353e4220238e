"""Weights, at least 0 and summing to 1, from members' out-of-fold scores."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls
from scipy.special import expit, logsumexp

from diagnostat.combination.criteria import TINY, FamilyLoss, TwoClassError, weighted_sum
from diagnostat.errors import DataError, require_choice
from diagnostat.families.family import Family
from diagnostat.messages import Note
from diagnostat.validation.folds import Split

WEIGHTINGS = (
    "log_loss",
    "squared_error",
    "absolute_error",
    "equal",
    "inverse_variance",
    "recursive_equal",
)
SCALES = ("logit", "probability")
_FOLD_GAIN = 1e-8  # a fold's weights are never quoted, so need fewer digits


def combine(log_odds: np.ndarray, weights: np.ndarray, scale: str) -> np.ndarray:
    """The combination's log odds, from the members' (n_rows, n_members).

    On the logit scale, the members may give any family's scores, (n_rows, *shape, n_members).

    >>> combine(np.array([[0.0, 2.0]]), np.array([0.75, 0.25]), "logit")
    array([0.5])
    """
    require_choice(Note("scale"), scale, SCALES)
    if scale == "logit":
        return weighted_sum(np.asarray(log_odds), weights)
    log_risk = logsumexp(-np.logaddexp(0, -log_odds), axis=1, b=weights)
    return log_risk - logsumexp(-np.logaddexp(0, log_odds), axis=1, b=weights)


def fit_weights(
    log_odds: np.ndarray,
    y: np.ndarray,
    weighting: str = "log_loss",
    scale: str = "logit",
    sample_weight: np.ndarray | None = None,
    start: np.ndarray | None = None,
    *,
    family: Family | None = None,
) -> np.ndarray:
    """Weights for members' (n_rows, n_members) out-of-fold log odds of an outcome coded 0 and 1.

    The options are `CombinedClassifier`'s. `start` only speeds up a search with one optimum.
    With another `family`, give its scores, (n_rows, *shape, n_members), and its outcome.

    >>> log_odds = np.array([[-2.0, 1.0], [2.0, -1.0], [1.0, 0.0]])
    >>> fit_weights(log_odds, np.array([0, 1, 1]))
    array([1., 0.])
    """
    log_odds, y = np.asarray(log_odds, dtype=float), np.asarray(y)
    if family is not None and not family.outcome.is_binary:
        _check_general(weighting, scale, sample_weight)
        equal = np.full(log_odds.shape[-1], 1 / log_odds.shape[-1])
        if weighting == "equal":
            return equal
        return _descend(FamilyLoss(family, log_odds, y), equal if start is None else start)
    if log_odds.ndim != 2 or y.shape != log_odds.shape[:1] or not np.isfinite(log_odds).all():
        raise DataError(
            "Give finite log odds, with a row for each outcome and a column per member."
        )
    if not np.all((y == 0) | (y == 1)):
        raise DataError("y must be 0 or 1. Code the event, whose log odds these are, as 1.")
    require_choice(Note("weighting"), weighting, WEIGHTINGS)
    require_choice(Note("scale"), scale, SCALES)
    count = log_odds.shape[1]
    equal = np.full(count, 1 / count)
    if weighting == "equal":
        return equal
    margins = log_odds * (2 * y - 1)[:, None]
    share = np.ones(len(y)) if sample_weight is None else sample_weight
    criterion = weighting if weighting in ("log_loss", "absolute_error") else "squared_error"
    error = TwoClassError(
        margins if scale == "logit" else expit(margins), share / share.sum(), criterion, scale
    )
    alone = np.array([error(vertex) for vertex in np.eye(count)])
    if weighting == "inverse_variance":
        precision = 1 / np.maximum(alone, TINY)
        return precision / precision.sum()
    if weighting == "recursive_equal":
        return _recursive_equal(error, alone)
    if (weighting, scale) == ("absolute_error", "probability"):  # linear, so a vertex wins
        return np.eye(count)[alone.argmin()]
    if weighting == "log_loss" or scale == "probability":
        return _descend(error, equal if start is None else start)
    starts = [equal, *np.eye(count)]  # not convex
    return min((_descend(error, start) for start in starts), key=error)


def cross_fitted(
    scores: np.ndarray,
    y: np.ndarray,
    splits: Sequence[Split],
    weighting: str,
    scale: str,
    *,
    family: Family | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The weights from all rows, and each row's scores under weights from the other folds.

    Scored on the rows that set its weights, a combination could never lose to a member.
    """
    weights = fit_weights(scores, y, weighting, scale, family=family)
    if weighting == "equal":
        folds = [weights] * len(splits)
    elif family is None or family.outcome.is_binary:
        folds = [
            fit_weights(scores[train], y[train], weighting, scale, start=weights)
            for train, _ in splits
        ]
    else:
        hessian = FamilyLoss(family, scores, y).quadratic(weights)[1]
        folds = [
            _descend(FamilyLoss(family, scores[train], y[train], hessian), weights, _FOLD_GAIN)
            for train, _ in splits
        ]
    combined = np.empty(scores.shape[:-1])
    for (_, held_out), fold in zip(splits, folds, strict=True):
        combined[held_out] = combine(scores[held_out], fold, scale)
    return weights, combined


def _check_general(weighting: str, scale: str, sample_weight: np.ndarray | None) -> None:
    if weighting not in ("log_loss", "equal") or scale != "logit" or sample_weight is not None:
        raise DataError(
            "Unless the outcome has two classes, `weighting` must be 'log_loss' or 'equal', "
            "`scale` must be 'logit', and rows cannot be weighted."
        )


def _descend(
    error: TwoClassError | FamilyLoss, weights: np.ndarray, least_gain: float = 1e-13
) -> np.ndarray:
    """Newton steps on the simplex, while they promise this share of the error."""
    value = error(weights)
    for _ in range(500):
        gradient, hessian = error.quadratic(weights)
        step = _simplex_minimum(gradient, hessian, weights) - weights
        if -gradient @ step <= least_gain * abs(value):
            break
        while (lower := error(weights + step)) > value and np.abs(step).max() > 1e-12:
            step /= 2
        if lower >= value:
            break
        weights, value = weights + step, lower
    weights = np.where(weights < 1e-9, 0.0, weights)
    return weights / weights.sum()


def _simplex_minimum(gradient: np.ndarray, hessian: np.ndarray, at: np.ndarray) -> np.ndarray:
    """On the simplex the quadratic is `|A w|²`, so a non-negative fit of it, rescaled, is exact."""
    size = len(at)
    unit = max(np.trace(hessian) / size, np.abs(gradient).max(), TINY)
    root = cholesky(hessian / unit + 1e-9 * np.eye(size), check_finite=False)
    target = root @ at - solve_triangular(root, gradient / unit, trans="T", check_finite=False)
    offsets = root - target[:, None]
    offsets /= max(np.linalg.norm(offsets @ at), 1.0)
    solution = nnls(np.vstack([offsets, np.ones(size)]), np.eye(size + 1)[-1], maxiter=100 * size)[
        0
    ]
    return solution / solution.sum()


def _recursive_equal(error: TwoClassError, errors: np.ndarray) -> np.ndarray:
    """Replace the worst member by the average of all, until the average stops improving."""
    members = np.eye(len(errors))
    best = members.mean(axis=0)
    least = error(best)
    for _ in range(1000):
        worst = errors.argmax()
        members[worst], errors[worst] = best, least
        average = members.mean(axis=0)
        if (value := error(average)) >= least * (1 - 1e-12):
            break
        best, least = average, value
    return best
