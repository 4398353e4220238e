"""Positive and negative calls: their accuracy, Cohen's kappa, and McNemar's test."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import gammaln

from diagnostat.validation import intervals
from diagnostat.validation.confusion import Confusion, confusion_of_calls
from diagnostat.validation.intervals import Estimate, Z
from diagnostat.validation.measures import Measure, estimates, weighted_mean
from diagnostat.validation.predictions import Predictions

AT_CUTOFF = (
    *("sensitivity", "specificity", "youden", "ppv", "npv"),
    *("positive_likelihood_ratio", "negative_likelihood_ratio", "accuracy"),
)


def accuracy_of(predictions: Predictions, called: np.ndarray) -> Confusion:
    """The measures `AT_CUTOFF`, and "kappa". `called` is (n_repeats, n_rows)."""
    table = confusion_of_calls(predictions, called, AT_CUTOFF)
    agreement = estimates(predictions, {"kappa": _kappa(predictions, called)})
    return replace(table, measures=table.measures | agreement)


def _kappa(predictions: Predictions, called: np.ndarray) -> Measure:
    """One less the disagreement over that of chance, with the delta method's variance."""
    ill, weight = np.broadcast_arrays(
        predictions.y == 1, predictions.weight * np.ones(called.shape)
    )
    wrong, cases, positive = (weighted_mean(each, weight) for each in (called != ill, ill, called))
    chance = cases.value * (1 - positive.value) + positive.value * (1 - cases.value)
    by_chance = (1 - 2 * positive.value) * cases.influence + (
        1 - 2 * cases.value
    ) * positive.influence
    influence = (wrong.value / chance * by_chance - wrong.influence) / chance
    interval = partial(_kappa_interval, chance, predictions.patient_count)
    return Measure(1 - wrong.value / chance, influence, interval, at_threshold=True)


def _kappa_interval(chance: float, count: int, kappa: float, variance: float) -> Estimate:
    """Wilson's for the disagreement, since a symmetric one passes 1, and has no width there."""
    wrong = intervals.proportion((1 - kappa) * chance, variance * chance**2, count)
    return Estimate(kappa, max(1 - wrong.upper / chance, -1.0), 1 - wrong.lower / chance, variance)


def mcnemar(first: np.ndarray, second: np.ndarray, patients: np.ndarray | None) -> float:
    """The exact two-sided P for equal shares of True. A patient's rows change sides together.

    >>> round(mcnemar(np.arange(10) < 9, np.arange(10) == 9, None), 4)
    0.0215
    """
    gaps = intervals.by_patient(first * 1.0 - second, patients).astype(int)
    chances = np.ones(1)  # of each total of the gaps that favour the first
    for size, count in zip(*np.unique(np.abs(gaps[gaps != 0]), return_counts=True), strict=True):
        logs, spaced = gammaln(np.arange(count + 1) + 1), np.zeros(size * count + 1)
        spaced[::size] = np.exp(logs[-1] - logs - logs[::-1] - count * np.log(2))
        chances = np.convolve(chances, spaced)
    fewer = min(gaps[gaps > 0].sum(), -gaps[gaps < 0].sum())
    return float(min(2 * chances[: fewer + 1].sum(), 1.0))


def paired_difference(
    first: np.ndarray, second: np.ndarray, patients: np.ndarray | None
) -> Estimate:
    """Of two shares, with Bonett and Price's interval (J Educ Behav Stat 2012; 37: 479).

    That adds a discordant patient of each kind, so it has a width when the two never differ.
    """
    gaps = intervals.by_patient(first * 1.0 - second, patients)
    sizes = intervals.by_patient(np.ones(len(first)), patients)
    gaps, sizes = (
        np.append(gaps, [sizes.mean(), -sizes.mean()]),
        np.append(sizes, [sizes.mean()] * 2),
    )
    centre = gaps.sum() / sizes.sum()
    half = Z * np.linalg.norm(gaps - centre * sizes) / sizes.sum()
    return Estimate(
        float(first.mean() - second.mean()), max(centre - half, -1), min(centre + half, 1)
    )
