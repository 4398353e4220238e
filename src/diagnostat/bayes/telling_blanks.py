"""Variables for which being blank says much about the outcome, beyond all recorded values."""

from collections.abc import Collection

import numpy as np
from scipy.special import chdtri

from diagnostat.bayes.full import Posterior

_FEWEST = 10  # blank rows, and recorded ones
_LEVEL = 0.001  # for the whole table
_LEAST_GAIN = 0.01  # in log-likelihood per patient, which is worth about 0.01 of AUC
_ALIKE = 0.8  # a correlation; tests of one panel are blank together, and one speaks for all


def often_blank(values: np.ndarray) -> np.ndarray:
    counts = np.isnan(values).sum(axis=0)
    return np.flatnonzero(np.minimum(counts, len(values) - counts) >= _FEWEST)


def telling_blanks(posterior: Posterior, settled: Collection[int] = ()) -> list[int]:
    """Their positions, by a score test that must be both clear and large.

    Those in `settled` are left out, with any that are blank in nearly the same rows.
    """
    sample = posterior.sample
    if not len(columns := often_blank(sample.values)):
        return []
    blanks = np.isnan(sample.values[:, columns]).astype(float)
    residuals, curvature = posterior.slopes
    totals, inside = curvature.sum(axis=0), blanks.T @ curvature
    pulls = blanks.T @ residuals - inside * residuals.sum(axis=0) / totals
    statistics = np.sum(pulls**2 / (inside * (1 - inside / totals) + 1e-12), axis=1)
    least = max(
        chdtri(max(len(totals) - 1, 1), _LEVEL / len(columns)),
        2 * _LEAST_GAIN * posterior.weight.sum() * posterior.noise,
    )
    standard = (blanks - blanks.mean(axis=0)) / (blanks.std(axis=0) * len(blanks) ** 0.5)
    found = np.flatnonzero(np.isin(columns, list(settled))).tolist()
    for k in np.argsort(-statistics, kind="stable")[: np.sum(statistics > least)]:
        if not np.any(np.abs(standard[:, k] @ standard[:, found]) > _ALIKE):
            found.append(k)
    return sorted(set(columns[found].tolist()) - set(settled))
