"""Recognise the table that a model was built on, without keeping anything of any one patient.

One hash of all its rows can be matched only by someone who has every one of them already.
"""

import hashlib
from dataclasses import dataclass

import numpy as np

from diagnostat.tables.roles.twins import chance_twins

_DISTINCT = 0.98  # of rows; with fewer, different patients often have the same values


@dataclass(frozen=True)
class Fingerprint:
    columns: tuple[int, ...]  # the variables that it covers, beside the outcome
    digest: str  # of all rows, in any order
    rows: int
    built_on: int  # how many of them; any others were held out

    @classmethod
    def of(
        cls, columns: list[int], values: np.ndarray, y: np.ndarray, built_on: int
    ) -> "Fingerprint":
        return cls(tuple(columns), _digest(_row_hashes(values[:, columns], y)), len(y), built_on)

    def share_seen(self, values: np.ndarray, y: np.ndarray) -> float:
        """The share of these rows that the model was built on, if they hold the whole table.

        A later export may have more rows after those, or before them.
        """
        hashes = _row_hashes(values[:, self.columns], y)
        if _digest(hashes) == self.digest:
            return 1.0 if self.built_on == self.rows else self.built_on / len(y)
        ends = (hashes[: self.rows], hashes[-self.rows :])
        return self.built_on / len(y) if self.digest in map(_digest, ends) else 0.0


def copied_rows(
    values: np.ndarray, y: np.ndarray, own_values: np.ndarray, own_y: np.ndarray
) -> np.ndarray:
    """Which rows are among a table's own, if different patients there are seldom alike."""
    columns = ~np.isnan(values).all(axis=0)
    own = _row_hashes(own_values[:, columns], own_y)
    copied = np.isin(_row_hashes(values[:, columns], y), own)
    by_chance = 2 * (1 - len(np.unique(own)) / len(own))
    if not copied.any() or by_chance >= 1 - _DISTINCT:
        return np.zeros(len(y), dtype=bool)
    both = np.vstack([values[:, columns], own_values[:, columns]]), np.concatenate([y, own_y])
    expected = len(y) * max(by_chance, len(own) * _chance_of_a_match(*both))
    return copied & (copied.sum() > 0.02 * len(y) + 3 * expected + 4 * np.sqrt(expected))


def _chance_of_a_match(values: np.ndarray, y: np.ndarray) -> float:
    """For two different patients. A small table can be without twins by luck alone."""
    nothing, pairs = np.zeros(len(y)), len(y) * (len(y) - 1) / 2
    outcomes = _row_hashes(values[:, :0], y)
    counts = (np.unique(cells, return_counts=True)[1] for cells in (*values.T, outcomes))
    if_unrelated = np.prod([np.sum(each * (each - 1) / 2) / pairs for each in counts])
    return max(float(if_unrelated), chance_twins(_row_hashes(values, nothing), outcomes) / pairs)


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
