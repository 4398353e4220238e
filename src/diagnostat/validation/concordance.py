"""How often a model ranks a pair of patients rightly: the AUC, and Harrell's C."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from diagnostat.validation import intervals
from diagnostat.validation.endings import competing
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import Measure, patient_count, weighted_mean
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.roc import Ranked

# From some rows and their scores: the share of each row's pairs that is won, and their weight.
Pairing = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def within_fold_auc(predictions: Predictions) -> Measure:
    """Only pairs from one fold are compared: pooled, a constant model scores under 0.5."""
    case = predictions.y == 1
    weight = np.ones(len(case)) if predictions.row_weight is None else predictions.row_weight

    def pairing(rows: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        events, own = case[rows], weight[rows]
        cases, controls = own @ events, own @ ~events
        if not cases * controls:
            return np.zeros(len(rows)), np.zeros(len(rows))
        return Ranked(scores, events).placements(own), own * np.where(events, controls, cases)

    return _within_folds(predictions, predictions.scores, pairing, (case, ~case))


def within_fold_c_index(predictions: Predictions, index: np.ndarray) -> Measure:
    """Harrell's C, where `y` holds times and statuses. A higher index means an earlier event."""
    y = predictions.y
    sides = (y[:, 1] == 1, np.ones(len(y), dtype=bool))
    return _within_folds(predictions, index, lambda rows, at: survival_pairs(y[rows], at), sides)


def survival_pairs(y: np.ndarray, index: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the share of its comparable pairs that is concordant, and their number.

    As in R's `concordance`, an event is compared with every later time, and with a censoring at
    the same time. Equal indices count half. A patient with a competing event never has the event,
    and so outlasts everyone who does (Wolbers and others, 2009).
    """
    event, time = y[:, 1] == 1, np.where(competing(y), np.inf, y[:, 0])
    exits = 2 * np.unique(time, return_inverse=True)[1] + ~event
    ranks, order = np.unique(index, return_inverse=True)[1], np.argsort(exits)
    failed = order[event[order]]
    pairs = np.searchsorted(exits[failed], exits)  # the events that each row outlived
    wins = pairs - _count_lower(ranks[failed], pairs, ranks)
    outlived_by = len(y) - np.searchsorted(exits[order], exits[event], side="right")
    wins[event] += _count_lower(ranks[order[::-1]], outlived_by, ranks[event])
    pairs[event] += outlived_by
    return wins / np.maximum(pairs, 1), pairs.astype(float)


def _count_lower(ranks: np.ndarray, stops: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """How many of `ranks[:stop]` are below each query, ties counting half, in O(n log n).

    The ranks are partitioned by each binary digit in turn, from the highest (a wavelet matrix).
    Each query follows the range of those that have agreed with it so far.
    """
    lower, ends = np.zeros(len(queries)), np.stack([np.zeros_like(stops), stops])
    for digit in reversed(
        range(int(max(ranks.max(initial=0), queries.max(initial=0))).bit_length())
    ):
        is_zero, is_one = ranks >> digit & 1 == 0, queries >> digit & 1 == 1
        zeros = np.append(0, np.cumsum(is_zero))
        before = zeros[ends]
        lower += is_one * (before[1] - before[0])
        ends = np.where(is_one, zeros[-1] + ends - before, before)
        ranks = np.append(ranks[is_zero], ranks[~is_zero])
    return lower + (ends[1] - ends[0]) / 2


def _within_folds(
    predictions: Predictions, scores: np.ndarray, pairing: Pairing, sides: tuple[np.ndarray, ...]
) -> Measure:
    """`sides` marks the rows that can stand at each end of a pair."""
    wins, pairs = np.zeros((2, *scores.shape))
    flat = np.zeros(scores.shape, dtype=bool)
    for repeat, rows in predictions.each_fold():
        wins[repeat, rows], pairs[repeat, rows] = pairing(rows, scores[repeat, rows])
        flat[repeat, rows] = pairs[repeat, rows].any() and np.ptp(scores[repeat, rows]) == 0
    value, influence, *_ = weighted_mean(wins, pairs)
    counts = np.array([patient_count(predictions, rows & (pairs > 0)) for rows in sides])
    if counts.min() < 2:
        return Measure(value, np.full_like(influence, np.nan), intervals.symmetric)
    # Each pair is counted from both of its ends, and each end has the pair's whole influence.
    influence = 2 * influence.mean(axis=0, keepdims=True)
    if len(scores) > 1:
        # Between repeats, a row should differ by its training, not by who shared its fold.
        everyone = np.arange(scores.shape[1])
        wins, pairs = np.stack([pairing(everyone, each) for each in scores], axis=1)
        pooled = np.where(flat, 0.5, wins) * (2 * pairs / pairs[0].sum())
        influence = influence + pooled - pooled.mean(axis=0)
    # A fold that selected nothing scores exactly 0.5, yet other patients might have shown a weak
    # signal. It widens the upper limit by the variance of a cross-validated AUC on noise.
    unseen = predictions.cross_validated * flat.mean() * 2 * np.sum(1 / counts) / 12

    def interval(estimate: float, variance: float) -> Estimate:
        upper = intervals.proportion(estimate, variance + unseen, counts.min()).upper
        return replace(intervals.proportion(estimate, variance, counts.min()), upper=upper)

    return Measure(value, influence, interval)
