"""Recognise the table that a model was built on, without keeping its patients.

Each distinct row adds 1 or -1 to one of a few counters: a count sketch. Two tables' counters agree
in proportion to the rows that they share. With four rows or more to a counter, they say almost
nothing of whether any one patient was there.
"""

import hashlib
from dataclasses import dataclass

import numpy as np

_ROWS_PER_COUNTER, _MOST_COUNTERS = 4, 1024
_DISTINCT = 0.98  # of rows; with fewer, different patients often have the same values
_CLEAR = 4.0  # standard errors


@dataclass(frozen=True)
class Fingerprint:
    columns: tuple[int, ...]  # the variables that it covers, beside the outcome
    digest: str  # of all rows, in any order
    distinct: int
    counters: tuple[int, ...]  # empty if rows are not distinctive

    @classmethod
    def of(cls, columns: list[int], values: np.ndarray, y: np.ndarray) -> "Fingerprint":
        hashes = _row_hashes(values[:, columns], y)
        distinct = np.unique(hashes)
        size = min(len(distinct) // _ROWS_PER_COUNTER, _MOST_COUNTERS)
        telling = size and len(distinct) >= _DISTINCT * len(hashes)
        counters = _sketch(distinct, size).tolist() if telling else []
        return cls(tuple(columns), _digest(hashes), len(distinct), tuple(counters))

    def share_seen(self, values: np.ndarray, y: np.ndarray) -> float:
        """About what share of these rows were in the table. 0 unless the evidence is clear."""
        hashes = _row_hashes(values[:, self.columns], y)
        if _digest(hashes) == self.digest:
            return 1.0
        if not self.counters:
            return 0.0
        distinct, own = np.unique(hashes), np.array(self.counters, dtype=float)
        theirs = _sketch(distinct, len(own))
        error = np.sqrt(self.distinct * len(distinct) / len(own))
        if (shared := own @ theirs) < _CLEAR * error:
            return 0.0
        # Of a table that lies within the other, the share is 1 but for this sketch's error.
        return 1.0 if shared > len(distinct) - error else float(shared / len(distinct))


def copied_rows(
    values: np.ndarray, y: np.ndarray, own_values: np.ndarray, own_y: np.ndarray
) -> np.ndarray:
    """Which rows are among a table's own, if different patients there are seldom alike."""
    columns = ~np.isnan(values).all(axis=0)
    own = _row_hashes(own_values[:, columns], own_y)
    copied = np.isin(_row_hashes(values[:, columns], y), own)
    by_chance = 2 * (1 - len(np.unique(own)) / len(own))
    return copied & (by_chance < 1 - _DISTINCT) & (copied.mean() > 0.02 + 3 * by_chance)


def _row_hashes(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    """In single precision, so that saving the table again changes nothing."""
    with np.errstate(over="ignore"):
        cells = np.nan_to_num(np.column_stack([values, y]).astype(np.float32) + 0, nan=-3e38)
    hashes = np.zeros(len(cells), dtype=np.uint64)
    for column in cells.view(np.uint32).T:
        hashes = (hashes + column + np.uint64(1)) * np.uint64(0xBF58476D1CE4E5B9)
        hashes ^= hashes >> np.uint64(29)
    hashes *= np.uint64(0x94D049BB133111EB)
    return hashes ^ hashes >> np.uint64(32)


def _digest(hashes: np.ndarray) -> str:
    return hashlib.sha256(np.sort(hashes).astype("<u8").tobytes()).hexdigest()


def _sketch(hashes: np.ndarray, size: int) -> np.ndarray:
    signs = 1 - 2 * (hashes >> np.uint64(63)).astype(np.intp)
    return np.bincount((hashes % np.uint64(size)).astype(np.intp), signs, size).astype(int)
