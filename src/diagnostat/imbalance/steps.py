"""SMOTE and ENN on plain arrays. The samplers, the command and the study all run these steps."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from diagnostat.errors import DataError, listing, require_choice
from diagnostat.imbalance.kernels.scan import Vote
from diagnostat.imbalance.metric import Metric, fit_metric
from diagnostat.imbalance.neighbours import nearest_neighbours
from diagnostat.messages import Note
from diagnostat.runtime.progress import Progress, begin_stage

SMOTE_NEIGHBOURS = 5
ENN_NEIGHBOURS = 3
CLEANED = ("majority", "all")

_FEW_LEFT = 0.1  # of a class


@dataclass(frozen=True)
class Resampled:
    """The real rows that remain, in their first order, and then the synthetic rows."""

    cells: np.ndarray  # (n_rows, n_columns), in the input's units and level codes
    y: np.ndarray  # (n_rows,), integer positions in `labels`
    source: np.ndarray  # (n_rows,), the input row itself, or a synthetic row's nearer parent
    partner: np.ndarray  # (n_rows,), a synthetic row's farther parent; else equal to `source`
    labels: tuple[str, ...]  # the classes' names
    metric: Metric  # learnt from the real rows
    counts: dict[str, tuple[int, ...]] = field(default_factory=dict)  # step -> rows of each class
    notes: tuple[str, ...] = ()

    @property
    def synthetic(self) -> np.ndarray:
        return self.source != self.partner


def smote_enn(
    cells: np.ndarray,
    categorical: np.ndarray,
    y: np.ndarray,
    *,
    seed: int = 0,
    n_jobs: int | None = None,
    labels: Sequence[str] | None = None,
    additions: Sequence[int] | None = None,
    k_neighbors: int = SMOTE_NEIGHBOURS,
    n_neighbors: int = ENN_NEIGHBOURS,
    clean: str = "majority",
    unanimous: bool = False,
    progress: Progress | None = None,
) -> Resampled:
    """Oversample up to balance, then clean the class that was the majority before (or "all").

    The arguments are those of `begin`, `smote` and `enn`. `counts` in the result has the steps
    "input", "SMOTE" and "ENN".

    >>> cells = np.random.default_rng(0).normal(size=(60, 2)) + 9 * (np.arange(60) >= 45)[:, None]
    >>> smote_enn(cells, np.zeros(2, bool), np.arange(60) >= 45).counts["ENN"]
    (45, 45)
    """
    rows, classes = classes_to_clean(begin(cells, categorical, y, labels), clean)
    rows = smote(rows, additions, k_neighbors, seed=seed, n_jobs=n_jobs, progress=progress)
    return enn(rows, classes, n_neighbors, unanimous, seed=seed, n_jobs=n_jobs, progress=progress)


def begin(
    cells: np.ndarray, categorical: np.ndarray, y: np.ndarray, labels: Sequence[str] | None = None
) -> Resampled:
    """Rows ready for the steps.

    `cells` holds finite numbers and level codes, `categorical` a bool for each column, and `y`
    each row's position in `labels`, which by default are those numbers.
    """
    cells, y = np.ascontiguousarray(cells, dtype=np.float64), np.asarray(y).astype(np.intp)
    labels = labels or [str(code) for code in range(max(y.max() + 1, 2))]
    counts = _count(y, labels)
    if 0 in counts:
        raise DataError(
            "Class {label!r} has no rows. Add rows of that class.", label=labels[counts.index(0)]
        )
    metric = fit_metric(cells, np.asarray(categorical, dtype=bool))
    rows = np.arange(len(y))
    return Resampled(cells, y, rows, rows, tuple(labels), metric, {"input": counts})


def classes_to_clean(rows: Resampled, clean: str) -> tuple[Resampled, list[int]]:
    """The "majority" or "all"; and the rows, with a note added if several classes are largest.

    Oversamplers append their rows, so of equal classes the one that ends first was the majority.
    Unlike the labels' order, that holds whatever the classes are called.
    """
    require_choice(Note("class to clean"), clean, CLEANED)
    if clean == "all":
        return rows, list(range(len(rows.labels)))
    counts = np.bincount(rows.y)
    largest = np.flatnonzero(counts == counts.max()).tolist()
    if len(largest) == 1:
        return rows, largest
    majority = min(largest, key=lambda code: np.flatnonzero(rows.y == code)[-1])
    note = Note(
        "Classes {labels} have {count} rows each. ENN cleans {cleaned!r}, whose rows end first, as "
        "the majority's do after oversampling.",
        labels=listing(rows.labels[code] for code in largest),
        count=int(counts.max()),
        cleaned=rows.labels[majority],
    )
    return replace(rows, notes=(*rows.notes, note)), [majority]


def smote(
    rows: Resampled,
    additions: Sequence[int] | None = None,
    k: int = SMOTE_NEIGHBOURS,
    *,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Resampled:
    """Add `additions[c]` synthetic rows to each class `c`; by default, up to the largest class.

    Each lies at a random point between a row and one of its `k` nearest rows of the same class,
    and takes all its categories from the nearer of the two.
    """
    begin_stage(progress, Note("Making synthetic rows"))
    counts = _count(rows.y, rows.labels)
    if additions is None:
        additions = [max(counts) - count for count in counts]
    parts = [(rows.cells, rows.y, rows.source, rows.partner)]
    notes = list(rows.notes)
    for code, (label, count, extra) in enumerate(zip(rows.labels, counts, additions, strict=True)):
        if extra == 0:
            continue
        if count == 1:
            raise DataError(
                "Class {label!r} has 1 row, and SMOTE draws between two. Add rows of that class, "
                "or do not resample.",
                label=label,
            )
        if count <= k:
            notes.append(
                Note(
                    "Class {label!r} has {count} rows, but SMOTE with {k} neighbours needs "
                    "{needed}. The neighbour count was lowered to {used}.",
                    label=label,
                    count=count,
                    k=k,
                    needed=k + 1,
                    used=count - 1,
                )
            )
        members = np.flatnonzero(rows.y == code)
        cells = rows.cells.take(members, axis=0)
        neighbours = nearest_neighbours(
            cells, min(k, count - 1), rows.metric, seed=seed, n_jobs=n_jobs, progress=progress
        )
        made, nearer, farther = _interpolate(cells, neighbours.rows, extra, rows.metric, seed)
        parents = rows.source[members]
        parts.append((made, np.full(extra, code), parents[nearer], parents[farther]))
    if any(additions) and rows.metric.categorical.all():
        notes.append(
            Note("Every column is categorical, so the synthetic rows are copies of real rows.")
        )
    columns = map(np.concatenate, zip(*parts, strict=True))
    return _after("SMOTE", rows, notes, *columns)


def enn(
    rows: Resampled,
    classes: Iterable[int],
    k: int = ENN_NEIGHBOURS,
    unanimous: bool = False,
    *,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Resampled:
    """Remove each row of `classes` if more than half its `k` neighbours are of another class.

    If `unanimous`, one such neighbour is enough.
    """
    begin_stage(progress, Note("Cleaning with ENN"))
    notes, n_rows = list(rows.notes), len(rows.y)
    if n_rows <= k:
        notes.append(
            Note(
                "There are {count} rows, but ENN with {k} neighbours needs {needed}. The neighbour "
                "count was lowered to {used}.",
                count=n_rows,
                k=k,
                needed=k + 1,
                used=n_rows - 1,
            )
        )
        k = n_rows - 1
    cleaned = np.zeros(len(rows.labels), bool)
    cleaned[list(classes)] = True
    judged = np.flatnonzero(cleaned[rows.y])
    vote = Vote(rows.y, 0 if unanimous else k // 2)
    neighbours = nearest_neighbours(
        rows.cells,
        k,
        rows.metric,
        queries=judged,
        vote=vote,
        seed=seed,
        n_jobs=n_jobs,
        progress=progress,
    )
    against = (rows.y[neighbours.rows.T] != rows.y[judged]).sum(axis=0)
    kept = np.delete(np.arange(n_rows), judged[against > vote.tolerated])
    notes += _check_remainder(rows.labels, _count(rows.y, rows.labels), rows.y.take(kept))
    arrays = (rows.cells, rows.y, rows.source, rows.partner)
    left = arrays if len(kept) == n_rows else (array.take(kept, axis=0) for array in arrays)
    return _after("ENN", rows, notes, *left)


def _check_remainder(labels: Sequence[str], before: Sequence[int], y: np.ndarray) -> list[str]:
    """Refuse to empty a class; return a note for each that is nearly emptied."""
    classes = list(zip(labels, before, _count(y, labels), strict=True))
    if emptied := [label for label, _, left in classes if left == 0]:
        raise DataError(
            "Cleaning with ENN would remove every row of class {labels}, as each has "
            "neighbours of another class. Use SMOTE alone or fewer columns, or do not resample.",
            labels=listing(emptied),
        )
    return [
        Note(
            "ENN left only {left} of the {count} rows of class {label!r}.",
            left=left,
            count=count,
            label=label,
        )
        for label, count, left in classes
        if left < _FEW_LEFT * count
    ]


def _interpolate(
    cells: np.ndarray, neighbours: np.ndarray, count: int, metric: Metric, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Synthetic cells, and their nearer and farther parents."""
    random = np.random.RandomState(seed)  # the draws that imbalanced-learn makes from this seed
    pairs = random.randint(neighbours.size, size=count)
    steps = random.uniform(size=count)
    start, end = pairs // neighbours.shape[1], neighbours.ravel()[pairs]
    nearer, farther = np.where(steps < 0.5, (start, end), (end, start))
    made, gaps = cells.take(nearer, axis=0), cells.take(farther, axis=0)
    gaps -= made
    gaps *= np.minimum(steps, 1.0 - steps)[:, None]
    gaps[:, metric.categorical] = 0.0
    made += gaps
    return made, nearer, farther


def _after(step: str, before: Resampled, notes: list[str], *columns: np.ndarray) -> Resampled:
    cells, y, source, partner = columns
    counts = {**before.counts, step: _count(y, before.labels)}
    return Resampled(cells, y, source, partner, before.labels, before.metric, counts, tuple(notes))


def _count(y: np.ndarray, labels: Sequence[str]) -> tuple[int, ...]:
    return tuple(np.bincount(y, minlength=len(labels)).tolist())
