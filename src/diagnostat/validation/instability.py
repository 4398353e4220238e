"""How much of the spread of a model's scores is owed to the patients who happened to train it.

In cross-validation each patient is tested on the others and trains them in turn. The usual variance
counts the noise that training adds to a pair of patients once, and the return of it adds at most as
much again. So the variance is multiplied by one plus this share, which vanishes as the fit settles.
"""

import numpy as np

_MOST_PROBES = 500
_TAIL = 0.01  # at each end, so that a wild score decides nothing


def probe_rows(n_rows: int) -> np.ndarray:
    """The rows that every fit of the first repeat scores, in case there is no second repeat."""
    return np.arange(0, n_rows, -(-n_rows // _MOST_PROBES))


def trained_on(probes: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Each fold's scores for `probe_rows`, with NaN for the rows that it held out.

    A flexible model scores a row that it has seen quite unlike one that it has not, and that is
    no instability. With two folds there is nothing else to compare.
    """
    held_out = np.unique(folds)[:, None] == folds[probe_rows(len(folds))]
    found = probes.copy()
    found[held_out & (len(probes) > 2)] = np.nan
    return found


def unstable_share(scores: np.ndarray, scale: int, is_centred: bool = True) -> float:
    """From several fits' scores for the same rows, as (n_fits, n_rows, ...).

    The fits share most of their training rows, so separate samples would vary `scale` times as
    much. Unless `is_centred`, a shift that all the rows share counts as settled spread.
    """
    scores = scores.reshape(*scores.shape[:2], -1)
    scores = scores[:, np.isfinite(scores).all(axis=2).sum(axis=0) > 1]
    if not scores.size:
        return 1.0
    scores = np.clip(scores, *np.nanquantile(scores, [_TAIL, 1 - _TAIL], axis=(0, 1)))
    middle = np.nanmean(scores, axis=(0, 1)) * is_centred
    noise = scale * np.nanvar(scores, axis=0, ddof=1).mean()
    spread = np.nanmean((scores - middle) ** 2)
    return float(noise / spread) if noise < spread else 1.0
