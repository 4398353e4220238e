"""Riley's sample size for a study's table. It is the same whichever model is asked for."""

import math

import numpy as np
from scipy.special import chdtrc, entr

from diagnostat.errors import DataError
from diagnostat.families.family import Family
from diagnostat.linear.unpenalized.fit import fit_unpenalized
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.design.terms import fit_design
from diagnostat.validation.sample_size import SampleSize, riley_sample_size

_MOST_TERMS, _ROWS_PER_TERM, _ALPHA = 200, 4, 0.05


def needed_size(
    cohort: Cohort, family: Family, terms: int, centres: np.ndarray | None = None
) -> SampleSize:
    """`centres` numbers each row's, from 0. To tell them apart is no part of the model's fit."""
    centres = np.zeros(len(cohort.y), int) if centres is None else centres
    return riley_sample_size(terms, cohort.y.mean(), _adjusted_r2(cohort, family, terms, centres))


def _adjusted_r2(cohort: Cohort, family: Family, terms: int, centres: np.ndarray) -> float | None:
    """Cox and Snell's, of plain regression on every term, times van Houwelingen's shrinkage.

    None if that regression cannot be fitted, or is no better than chance.
    """
    y = cohort.y
    if terms > min(_MOST_TERMS, len(y) / _ROWS_PER_TERM):
        return None
    X = fit_design(cohort.values, cohort.variables).matrix(cohort.values)
    X = np.column_stack([centres[:, None] == np.unique(centres)[1:], X])
    try:
        scores = fit_unpenalized(family, X, y).scores(X)
    except DataError:
        return None
    shares = np.bincount(centres, y)[centres] / np.bincount(centres)[centres]
    statistic = 2 * float(np.sum(entr(shares) + entr(1 - shares) - family.loss(y, scores)))
    if chdtrc(terms, max(statistic, 0.0)) >= _ALPHA:
        return None
    return -math.expm1(-statistic / len(y)) * (1 - terms / statistic)
