"""Stratified folds that keep each patient's rows together."""

import warnings
from collections.abc import Iterable
from numbers import Integral
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from diagnostat.errors import DataError, DataWarning
from diagnostat.messages import Note

if TYPE_CHECKING:
    from sklearn.model_selection import BaseCrossValidator

Split = tuple[np.ndarray, np.ndarray]  # training rows, held-out rows
RandomState = int | np.random.Generator | np.random.RandomState | None
Splitting: TypeAlias = "int | BaseCrossValidator | Iterable[Split]"  # an estimator's `cv`


def stratum_counts(
    strata: np.ndarray, patients: np.ndarray | None = None, n_strata: int = 2
) -> tuple[int, ...]:
    """How many patients have a row in each stratum, such as each class."""
    if patients is None:
        return tuple(np.bincount(strata.astype(np.intp), minlength=n_strata).tolist())
    return tuple(len(np.unique(patients[strata == k])) for k in range(n_strata))


def assign_folds(
    y: np.ndarray, n_folds: int, rng: np.random.Generator, patients: np.ndarray | None = None
) -> np.ndarray:
    """Each row's fold. `y` is its stratum, which is spread evenly over the folds."""
    return _stratified_places(y, rng, patients) % n_folds


def hold_out(
    y: np.ndarray, share: float, rng: np.random.Generator, patients: np.ndarray | None = None
) -> np.ndarray:
    """Whether each row is in a stratified sample of this share of the patients."""
    places = _stratified_places(y, rng, patients)
    return np.floor((places + 1) * share + 0.5) > np.floor(places * share + 0.5)


def _stratified_places(
    y: np.ndarray, rng: np.random.Generator, patients: np.ndarray | None
) -> np.ndarray:
    """Each row's patient's place in a random order in which each class is one unbroken run."""
    numbers = np.arange(len(y)) if patients is None else pd.factorize(patients)[0]
    lowest, highest = np.full((2, numbers.max() + 1), [[np.inf], [-np.inf]])
    np.minimum.at(lowest, numbers, y.astype(float))
    np.maximum.at(highest, numbers, y.astype(float))
    stratum = lowest + highest  # patients with two outcomes lie between
    shuffled = rng.permutation(len(stratum))
    return np.argsort(shuffled[np.argsort(stratum[shuffled], kind="stable")])[numbers]


def content_order(cells: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
    """The rows in order of their cells, so that random draws do not depend on a file's order.

    The rows of a group, such as a patient, come together. How groups are numbered plays no part.
    """
    ranks = np.zeros(len(cells), dtype=np.int64)
    for column in cells.T:
        if ranks.max() + 1 == len(cells):
            break
        within = np.unique(column, return_inverse=True)[1]
        ranks = np.unique(ranks * len(cells) + within, return_inverse=True)[1]
    if groups is None:
        return np.argsort(ranks, kind="stable")
    contents = np.zeros(groups.max() + 1, dtype=np.uint64)
    np.add.at(contents, groups, pd.util.hash_array(ranks))
    lowest = np.full(len(contents), len(cells))
    np.minimum.at(lowest, groups, ranks)
    return np.lexsort((ranks, groups, contents[groups], lowest[groups]))


def as_splits(folds: np.ndarray) -> list[Split]:
    return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)]


def first_minimum(losses: np.ndarray) -> int:
    """One fit can repeat over many settings; rounding must not choose among them."""
    return int(np.argmax(losses <= losses.min() + 1e-9 * abs(losses.min())))


def choices_by_other_folds(fold_losses: np.ndarray, fold_weights: np.ndarray) -> list[int]:
    """For each row of (n_folds, n_settings), the setting that is best in the other folds.

    One setting for all would have been picked to suit the very rows that it then predicts.
    """
    weighted = fold_losses * fold_weights[:, None]
    return [first_minimum(weighted.sum(axis=0) - own) for own in weighted]


def estimator_splits(
    cv: Splitting,
    y: np.ndarray,
    weight: np.ndarray,
    *,
    binary: bool,
    random_state: RandomState,
    patients: ArrayLike | None = None,
) -> list[Split]:
    """The splits for an estimator's `cv`: a number of folds, a splitter, or the splits."""
    codes = None
    if patients is not None:
        codes = pd.factorize(np.asarray(patients, dtype=object).ravel())[0]
        if len(codes) != len(y) or codes.min() < 0:
            raise DataError(
                "patients must give an identifier for each of the {count} rows.", count=len(y)
            )
    if isinstance(cv, Integral):
        used = np.flatnonzero(weight)
        strata = y[used] if binary else np.zeros(len(used))
        owners = None if codes is None else codes[used]
        n_folds = _affordable_folds(int(cv), stratum_counts(strata, owners), binary)
        folds = assign_folds(strata, n_folds, as_generator(random_state), owners)
        return [(used[train], used[test]) for train, test in as_splits(folds)]
    from sklearn.model_selection import check_cv

    splitter = check_cv(cv, y, classifier=binary)
    splits = [(np.asarray(a), np.asarray(b)) for a, b in splitter.split(y[:, None], y, codes)]
    for number, (train, _) in enumerate(splits, 1):
        outcomes = y[train][weight[train] > 0]
        if len(np.unique(outcomes)) < 1 + binary:
            raise DataError(
                "Fold {fold} of cv trains on one class or none. Use stratified folds.", fold=number
            )
    return splits


def as_generator(random_state: RandomState) -> np.random.Generator:
    """A generator of its own, so that NumPy's global state is never touched."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    return np.random.default_rng(random_state)


def _affordable_folds(wanted: int, counts: tuple[int, ...], binary: bool) -> int:
    if wanted < 2:
        raise DataError("cv is {value}. Give at least 2 folds.", value=wanted)
    most = min(counts) if binary else counts[0]
    where = Note("in the rarer class") if binary else Note("in all")
    if most < 2:
        raise DataError(
            "There is only 1 sample or patient {where}, too few to cross-validate. Add more.",
            where=where,
        )
    if most < wanted:
        message = Note(
            "With only {most} patients {where}, {most} folds are used instead of {wanted}.",
            most=most,
            where=where,
            wanted=wanted,
        )
        warnings.warn(message, DataWarning, stacklevel=4)
    return min(wanted, most)
