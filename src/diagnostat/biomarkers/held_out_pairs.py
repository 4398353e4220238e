"""A fitted score's held-out AUC, over the very pairs of patients that a single marker's is over.

Each pair is ranked by one fit that saw neither patient (Airola and others, Comput Stat Data Anal
2011; 55: 1828), for which two folds are left out at a time. Pooling the scores of different fits
would bias the AUC downwards, and keeping within folds would use only some of the pairs.
"""

from collections.abc import Callable
from itertools import combinations_with_replacement

import numpy as np

from diagnostat.biomarkers.panel import Panel
from diagnostat.biomarkers.standard import Area, Standard


def held_out_areas(
    panel: Panel, by_sample: np.ndarray, scores_without: Callable[[np.ndarray], np.ndarray]
) -> list[Area]:
    """One for each standard.

    `by_sample` (n_samples, n_rows) are the scores of the fits that leave out one fold, and
    `scores_without` gives every row's score from a fit without the rows that are marked.
    """
    count, placements = panel.folds.max() + 1, np.zeros((len(panel.standards), len(panel.y)))
    for repeat, folds in enumerate(panel.folds):
        members = [np.flatnonzero(folds == fold) for fold in range(count)]
        for a, b in combinations_with_replacement(range(count), 2):
            left_out = (folds == a) | (folds == b)
            scores = by_sample[repeat * count + a] if a == b else scores_without(left_out)
            for standard, total in zip(panel.standards, placements, strict=True):
                for one, other in {(a, b), (b, a)}:
                    _add_wins(total, standard, scores, members[one], members[other])
    return [
        standard.area(total / len(panel.folds))._replace(
            instability=_instability(standard, by_sample[:count])
        )
        for standard, total in zip(panel.standards, placements, strict=True)
    ]


def _add_wins(
    total: np.ndarray, standard: Standard, scores: np.ndarray, one: np.ndarray, other: np.ndarray
) -> None:
    """For the pairs of a case in `one` and a control in `other`."""
    cases, controls = one[standard.events[one]], other[~standard.events[other]]
    total[cases] += _share_below(scores[cases], scores[controls], standard.shares[controls])
    total[controls] += _share_below(-scores[controls], -scores[cases], standard.shares[cases])


def _share_below(scores: np.ndarray, rivals: np.ndarray, shares: np.ndarray) -> np.ndarray:
    order = np.argsort(rivals)
    passed, rivals = np.append(0.0, np.cumsum(shares[order])), rivals[order]
    return (passed[rivals.searchsorted(scores)] + passed[rivals.searchsorted(scores, "right")]) / 2


def _instability(standard: Standard, by_fold: np.ndarray) -> float:
    """What DeLong's variance misses because each patient also trains the others' fits.

    To second order, that equals the variance of the patients' influences from one sample's fit to
    another's, which the jackknife over folds estimates.
    """
    influences = np.array([standard.area_of(scores).influence for scores in by_fold])
    return float((len(by_fold) - 1) * influences.var(axis=0).sum())
