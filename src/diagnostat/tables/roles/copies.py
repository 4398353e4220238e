"""Rows that are copies of one another, as against patients who happen to be alike."""

import numpy as np
import pandas as pd

from diagnostat.tables.checks.sample import CheckedRows, codes_of
from diagnostat.tables.roles.twins import chance_twins, unseen_twins

_UNLIKELY = 0.02  # the expected number of other patients like a row, below which a twin is a copy
_MOST_COLUMNS, _FEW_COLUMNS = 60, 6


def find_copies(sample: CheckedRows) -> np.ndarray | None:
    """A number for each row, which its copies share; None if there are no copies."""
    richest = np.argsort(-sample.distinct, kind="stable")
    columns = [sample.values[:, position] for position in richest[:_MOST_COLUMNS]]
    columns += [cells for _, cells in sample.bystanders]
    columns += list(sample.y.reshape(len(sample.y), -1).T)
    # Most rows differ in a few columns already.
    rows = _repeated(_hash(columns[:4]))
    rows = rows[_repeated(_hash([cells[rows] for cells in columns]))]
    if not len(rows):
        return None
    whole = [*columns, *(sample.values[:, position] for position in richest[_MOST_COLUMNS:])]
    groups = pd.factorize(_hash([cells[rows] for cells in whole]))[0]
    sizes = np.bincount(groups)
    numbers = np.arange(len(sample.y))
    if len(rows) == len(numbers) and (times := _times_pasted(sizes)) > 1:
        turn = pd.Series(groups).groupby(groups).cumcount().to_numpy()
        return pd.factorize(groups * len(rows) + turn % (sizes[groups] // times))[0]
    if len(columns) <= _FEW_COLUMNS and all(len(pd.unique(cells)) <= 3 for cells in columns):
        return None  # a few yes/no tests, which make patients alike by agreeing with one another
    copied = sizes[groups] > 1
    copied[copied] = _unlikely(sample, columns, rows[copied], sizes[groups[copied]])
    if not copied.any():
        return None
    numbers[rows[copied]] = len(numbers) + groups[copied]
    return pd.factorize(numbers)[0]


def may_be_different_patients(patients: np.ndarray, sample: CheckedRows) -> bool:
    """Whether chance could give over a tenth of the rows that would be left out as repeats."""
    sizes = np.bincount(patients)
    if sizes.min() > 1:  # chance leaves some patients without a twin
        return False
    traits = _hash([*sample.values.T, *(cells for _, cells in sample.bystanders)])
    outcomes = _hash(list(sample.y.reshape(len(sample.y), -1).T))
    expected = chance_twins(traits, outcomes) + unseen_twins(sample.values, outcomes)
    return bool(expected > 0.1 * np.sum(sizes - 1))


def _repeated(hashes: np.ndarray) -> np.ndarray:
    ordered = np.sort(hashes)
    return np.flatnonzero(pd.Index(hashes).isin(ordered[1:][ordered[1:] == ordered[:-1]]))


def _mixed(cells: np.ndarray, salt: int) -> np.ndarray:
    bits = np.ascontiguousarray(cells, dtype=float).view(np.uint64)
    mixed = (bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15 + 2 * salt)
    return (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)


def _hash(columns: list[np.ndarray]) -> np.ndarray:
    """A sum, so that a column can be taken out again."""
    total = np.zeros(len(columns[0]), np.uint64)
    for salt, cells in enumerate(columns):
        total += _mixed(cells, salt)
    return total


def _times_pasted(sizes: np.ndarray) -> int:
    """Every kind of row comes twice, or four times, if the whole table was pasted twice."""
    times = int(np.gcd.reduce(sizes))
    return times if len(sizes) >= 20 and times <= 4 else 1


def _unlikely(
    sample: CheckedRows, columns: list[np.ndarray], rows: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Which rows, each with `sizes` rows like it, are too unusual for that to be chance."""
    n_rows = len(sample.y)
    expected, usual = np.full(len(rows), np.log(n_rows)), np.log(n_rows)
    for cells in columns:
        seen = np.sort(cells[sample.rows])
        alike = np.searchsorted(seen, cells[rows], "right") - np.searchsorted(seen, cells[rows])
        expected += np.log(np.maximum(alike / len(seen) - (sizes - 0.5) / n_rows, 0.5 / n_rows))
        codes = codes_of(cells[sample.rows])
        alike = np.bincount(codes)[codes]
        usual = usual + np.log((alike - 1 + 0.5 * len(seen) / n_rows) / len(seen))
    unlikely = expected < np.log(_UNLIKELY)
    by_chance = n_rows * np.mean(np.exp(usual) * (usual < np.log(_UNLIKELY)))
    if unlikely.sum() < max(1, 5 * by_chance + 6 * np.sqrt(by_chance)):
        return np.zeros(len(rows), bool)
    # Related columns make twins likelier than that. But then near twins, which differ in one
    # column only, are commoner still; copies have none.
    hashes, chosen = _hash(columns), rows[unlikely][:2000]
    twins = _others_alike(hashes, chosen)
    for salt in np.unique(
        np.linspace(0, len(columns) - 1, 6 if n_rows > 50_000 else 99).astype(int)
    ):
        near = _others_alike(hashes - _mixed(columns[salt], int(salt)), chosen)
        if np.mean(near > twins) > 0.3:
            return np.zeros(len(rows), bool)
    return unlikely


def _others_alike(hashes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    ordered = np.sort(hashes)
    return np.searchsorted(ordered, hashes[rows], "right") - np.searchsorted(ordered, hashes[rows])
