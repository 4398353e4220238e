"""Grow a random forest's trees (Breiman, Machine Learning 2001; 45: 5).

Rows and columns are drawn as in scikit-learn, so a seed gives its trees, unless two splits tie.
scikit-learn sorts a node's values for every column that it tries. Here each column is ranked once.
A node's rows are then tallied by rank, and a set of bits gives back the ranks in use, in order.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from diagnostat.runtime.jit import kernel

_MOST_SEED = 2**31 - 1
_CLEARLY = 1e-10  # a split must be better by more than rounding, which differs between computers
_BITS, _MOST = 21, 2**21 - 1  # of each count in a tally
_ONE, _SIX, _LOW = np.uint64(1), np.uint64(6), np.uint64(63)
# Multiplied by a power of two, this number has a different top six bits for each (de Bruijn).
_SEQUENCE = 0x03F79D71B4CB0A89
_POWERS = np.argsort([(_SEQUENCE << k) % 2**64 >> 58 for k in range(64)]).astype(np.uint64)


class RankedColumns(NamedTuple):
    """Both arrays are (n_columns, n_rows)."""

    ranks: np.ndarray  # equal values share one
    values: np.ndarray  # by rank


class Tally(NamedTuple):
    """Of a node's rows, by their rank in one column. It is all zeros between uses."""

    counts: np.ndarray  # the rows, the rows with their copies, and the cases among those, packed
    sums: np.ndarray  # (n_ranks, n_votes), unless there are two classes
    words: np.ndarray  # a bit for each rank in use
    groups: np.ndarray  # a bit for each of those words in use


class TreeTarget(NamedTuple):
    classes: np.ndarray  # each row's, or zeros
    amounts: np.ndarray  # each row's number, or ones
    n_votes: int  # the classes, or 1 for a number
    entropies: np.ndarray  # k log k for each count


class Grown(NamedTuple):
    """One tree. Its arrays are `Forest`'s, with its root at 0."""

    term: np.ndarray
    value: np.ndarray
    left: np.ndarray
    right: np.ndarray
    cover: np.ndarray


def grow_trees(
    X: np.ndarray,
    y: np.ndarray,
    *,
    classifies: bool,
    trees: int,
    leaf: int,
    columns: int,
    draws: int,
    seed: int,
) -> tuple[list[Grown], np.ndarray]:
    """The trees, and (n_trees, n_rows) whether each left a row out of its `draws`.

    A split tries so many `columns`, leaves `leaf` different rows on each side, and lowers the
    entropy or the squared error most.
    """
    assert draws <= _MOST
    table, counts = _ranked(X), np.arange(draws + 1.0)
    kinds = np.unique(y, return_inverse=True)[1] if classifies else np.zeros(len(y))
    amounts = np.ones(len(y)) if classifies else np.array(y, dtype=float)
    target = TreeTarget(
        kinds.astype(np.uint32), amounts, int(kinds.max()) + 1, xlogy(counts, counts)
    )
    marks = (np.zeros(len(y) // each + 1, np.uint64) for each in (64, 64**2))
    tally = Tally(np.zeros(len(y), np.int64), np.zeros((len(y), target.n_votes)), *marks)
    grown, unseen, random = [], np.empty((trees, len(y)), dtype=bool), np.random.RandomState(seed)
    for tree, own_seed in enumerate([random.randint(_MOST_SEED) for _ in range(trees)]):
        random.seed(own_seed)
        copies = np.bincount(random.randint(0, len(y), draws), minlength=len(y))
        random.seed(own_seed)
        state = np.array([random.randint(0, _MOST_SEED) or 1], dtype=np.int64)
        bag, unseen[tree] = np.flatnonzero(copies).astype(np.uint32), copies == 0
        nodes = 2 * max(len(bag) // leaf, 1)
        term, left, right, cover = np.full((4, nodes), -1, dtype=np.int32)
        empty = Grown(term, np.empty((nodes, target.n_votes)), left, right, cover)
        packed = 1 + (copies << _BITS) + (copies * (target.classes == 1) << 2 * _BITS)
        count = _grow(table, target, tally, bag, packed, leaf, columns, state, empty)
        grown.append(Grown(*(each[:count] for each in empty)))
    return grown, unseen


def _ranked(X: np.ndarray) -> RankedColumns:
    cells = np.ascontiguousarray(X.T, dtype=np.float32)
    order = np.argsort(cells, axis=1)
    rising, places = np.take_along_axis(cells, order, 1), np.zeros(cells.shape, np.uint32)
    np.cumsum(rising[:, 1:] != rising[:, :-1], axis=1, dtype=np.uint32, out=places[:, 1:])
    np.put_along_axis(ranks := np.empty_like(places), order, places, 1)
    np.put_along_axis(values := np.empty_like(cells), places, rising, 1)
    return RankedColumns(ranks, values)


@kernel
def _grow(
    table: RankedColumns,
    target: TreeTarget,
    tally: Tally,
    bag: np.ndarray,
    packed: np.ndarray,
    leaf: int,
    columns: int,
    state: np.ndarray,
    tree: Grown,
) -> int:
    """Depth first, and the left side first. Returns the number of nodes."""
    n_columns = len(table.ranks)
    deck, flat = np.empty(n_columns, np.int64), np.empty(n_columns, np.int64)
    for k in range(n_columns):
        deck[k] = k
    totals, below = np.zeros(target.n_votes), np.zeros(target.n_votes)
    # A node's stretch of the bag, its parent if it is a right side, and its constant columns.
    pending, count = [(0, len(bag), -1, 0)], 0
    while pending:
        start, end, parent, known = pending.pop()
        rows, node, count = bag[start:end], count, count + 1
        if parent >= 0:
            tree.right[parent] = node
        whole, is_mixed = _sum_up(target, rows, packed, totals)
        tree.cover[node] = weight = whole >> _BITS & _MOST
        for vote in range(target.n_votes):
            tree.value[node, vote] = totals[vote] / weight
        if len(rows) < 2 * leaf or not is_mixed:
            continue
        # The deck holds columns known to be constant, those found so, untried ones, and tried ones.
        skipped, found, untried = 0, known, n_columns
        best, chosen, last, following = -np.inf, -1, 0, 0
        while untried > found and (
            untried == n_columns or skipped + found - known + n_columns - untried < columns
        ):
            at = skipped + _random(state) % (untried - (found - known) - skipped)
            if at < known:
                deck[at], deck[skipped], skipped = deck[skipped], deck[at], skipped + 1
                continue
            at += found - known
            column = deck[at]
            _fill(tally, target, table.ranks[column], rows, packed)
            gain, under, over, n_ranks = _best_cut(tally, target, leaf, whole, totals, below)
            if n_ranks == 1:
                deck[at], deck[found], flat[found], found = deck[found], column, column, found + 1
                continue
            untried -= 1
            deck[at], deck[untried] = deck[untried], column
            if gain - best > _CLEARLY * abs(gain):
                best, chosen, last, following = gain, column, under, over
        for k in range(known):
            deck[k] = flat[k]
        if chosen >= 0:
            tree.term[node], tree.left[node] = chosen, count
            low, high = table.values[chosen, last], table.values[chosen, following]
            for vote in range(target.n_votes):
                tree.value[node, vote] = np.float64(low) / 2 + np.float64(high) / 2
            middle = start + _divide(table.ranks[chosen], rows, last)
            pending.append((middle, end, node, found))
            pending.append((start, middle, -1, found))
    return count


@kernel
def _random(state: np.ndarray) -> int:
    """Marsaglia's xorshift."""
    number = state[0]
    number ^= (number << 13) & 0xFFFFFFFF
    number ^= number >> 17
    number ^= (number << 5) & 0xFFFFFFFF
    state[0] = number
    return number & _MOST_SEED


@kernel
def _sum_up(
    target: TreeTarget, rows: np.ndarray, packed: np.ndarray, totals: np.ndarray
) -> tuple[int, bool]:
    """Fill `totals`. Returns the rows' packed counts, and whether any two of them differ."""
    classes, amounts, whole, is_mixed = target.classes, target.amounts, 0, False
    totals[:] = 0
    for row in rows:
        whole += packed[row]
        totals[classes[row]] += (packed[row] >> _BITS & _MOST) * amounts[row]
        is_mixed |= (classes[row] != classes[rows[0]]) | (amounts[row] != amounts[rows[0]])
    return whole, is_mixed


@kernel
def _fill(
    tally: Tally, target: TreeTarget, ranks: np.ndarray, rows: np.ndarray, packed: np.ndarray
) -> None:
    counts, sums, words, groups = tally
    classes, amounts, n_votes, _ = target
    for row in rows:
        rank = np.uint64(ranks[row])
        counts[rank] += packed[row]
        if n_votes != 2:
            sums[rank, classes[row]] += (packed[row] >> _BITS & _MOST) * amounts[row]
        word = rank >> _SIX
        words[word] |= _ONE << (rank & _LOW)
        groups[word >> _SIX] |= _ONE << (word & _LOW)


@kernel
def _lowest_bit(bits: np.uint64) -> np.uint64:
    return _POWERS[((bits & (~bits + _ONE)) * np.uint64(_SEQUENCE)) >> np.uint64(58)]


@kernel
def _best_cut(
    tally: Tally, target: TreeTarget, leaf: int, whole: int, totals: np.ndarray, below: np.ndarray
) -> tuple[float, int, int, int]:
    """The gain apart from a constant, the ranks on either side, and the number of ranks."""
    counts, sums, words, groups = tally
    _, _, n_votes, entropies = target
    most, weight, cases = (whole & _MOST) - leaf, whole >> _BITS & _MOST, whole >> 2 * _BITS
    best, under, over, earlier, n_ranks, passed = -np.inf, 0, 0, 0, 0, 0
    below[:] = 0
    for group in range(len(groups)):
        used, groups[group] = groups[group], 0
        while used:
            word = (np.uint64(group) << _SIX) + _lowest_bit(used)
            bits, words[word], used = words[word], 0, used & (used - _ONE)
            while bits:
                rank, bits = (word << _SIX) + _lowest_bit(bits), bits & (bits - _ONE)
                if leaf <= passed & _MOST <= most:
                    taken, events = passed >> _BITS & _MOST, passed >> 2 * _BITS
                    if n_votes == 1:
                        gain = below[0] ** 2 / taken + (totals[0] - below[0]) ** 2 / (
                            weight - taken
                        )
                    elif n_votes == 2:
                        gain = _parts(entropies, events, cases) - _parts(entropies, taken, weight)
                        gain += _parts(entropies, taken - events, weight - cases)
                    else:
                        gain = -_parts(entropies, taken, weight)
                        for vote in range(n_votes):
                            gain += _parts(entropies, int(below[vote]), int(totals[vote]))
                    if gain - best > _CLEARLY * abs(gain):
                        best, under, over = gain, earlier, int(np.int64(rank))
                passed, earlier, n_ranks = passed + counts[rank], int(np.int64(rank)), n_ranks + 1
                counts[rank] = 0
                for vote in range(0 if n_votes == 2 else n_votes):
                    below[vote], sums[rank, vote] = below[vote] + sums[rank, vote], 0
    return best, under, over, n_ranks


@kernel
def _parts(entropies: np.ndarray, part: int, whole: int) -> float:
    return entropies[np.uint32(part)] + entropies[np.uint32(whole - part)]


@kernel
def _divide(ranks: np.ndarray, rows: np.ndarray, last: int) -> int:
    """Bring the rows up to this rank to the front, and count them."""
    count = 0
    for k in range(len(rows)):
        row = rows[k]
        rows[k], rows[count] = rows[count], row
        count += ranks[row] <= last
    return count
