"""Grow a random forest's trees (Breiman, Machine Learning 2001; 45: 5).

Rows and columns are drawn as in scikit-learn, so a seed gives its trees, unless two splits tie.
scikit-learn sorts a node's values for every column that it tries. Here each column is sorted once.
A node's rows then mark their ranks in a set of bits, which is read back in order.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from diagnostat.runtime.jit import kernel

_MOST_SEED = 2**31 - 1
_CLEARLY = 1e-10  # a split must be better by more than rounding, which differs between computers
# Multiplied by a power of two, this number has a different top six bits for each (de Bruijn).
_SEQUENCE = 0x03F79D71B4CB0A89
_POWERS = np.argsort([(_SEQUENCE << k) % 2**64 >> 58 for k in range(64)]).astype(np.uint64)


class Sorted(NamedTuple):
    """Each array is (n_columns, n_rows)."""

    rows: np.ndarray  # from the least value up
    values: np.ndarray  # in that order
    ranks: np.ndarray  # each row's place in it


class Target(NamedTuple):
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
    cells = np.ascontiguousarray(X.T, dtype=np.float32)
    rows = np.argsort(cells, axis=1, kind="stable").astype(np.uint32)
    np.put_along_axis(ranks := np.empty_like(rows), rows, np.arange(len(y), dtype=np.uint32), 1)
    table, counts = Sorted(rows, np.take_along_axis(cells, rows, 1), ranks), np.arange(draws + 1.0)
    kinds = np.unique(y, return_inverse=True)[1] if classifies else np.zeros(len(y))
    amounts = np.ones(len(y)) if classifies else np.array(y, dtype=float)
    target = Target(kinds.astype(np.uint32), amounts, int(kinds.max()) + 1, xlogy(counts, counts))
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
        count = _grow(table, target, bag, copies.astype(np.uint32), leaf, columns, state, empty)
        grown.append(Grown(*(each[:count] for each in empty)))
    return grown, unseen


@kernel
def _grow(
    table: Sorted,
    target: Target,
    bag: np.ndarray,
    copies: np.ndarray,
    leaf: int,
    columns: int,
    state: np.ndarray,
    tree: Grown,
) -> int:
    """Depth first, and the left side first. Returns the number of nodes."""
    n_columns, n_rows = table.rows.shape
    deck, flat = np.empty(n_columns, np.int64), np.empty(n_columns, np.int64)
    for k in range(n_columns):
        deck[k] = k
    marks, ranks = np.zeros(n_rows // 64 + n_rows // 4096 + 2, np.uint64), np.empty_like(bag)
    totals, below = np.zeros(target.n_votes), np.zeros(target.n_votes)
    # A node's stretch of the bag, its parent if it is a right side, and its constant columns.
    pending, count = [(0, len(bag), -1, 0)], 0
    while pending:
        start, end, parent, known = pending.pop()
        rows, node, count = bag[start:end], count, count + 1
        if parent >= 0:
            tree.right[parent] = node
        weight, is_mixed = _sum_up(target, rows, copies, totals)
        tree.cover[node] = weight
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
            _sort_ranks(table.ranks[column], rows, marks, ranks)
            order, values, own = table.rows[column], table.values[column], ranks[: len(rows)]
            if values[own[0]] == values[own[-1]]:
                deck[at], deck[found], flat[found], found = deck[found], column, column, found + 1
                continue
            untried -= 1
            deck[at], deck[untried] = deck[untried], column
            gain, size = _best_cut(target, order, values, own, copies, leaf, weight, totals, below)
            if size and gain - best > _CLEARLY * abs(gain):
                best, chosen, last, following = gain, column, own[size - 1], own[size]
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
    target: Target, rows: np.ndarray, copies: np.ndarray, totals: np.ndarray
) -> tuple[int, bool]:
    """Fill `totals`. Returns the rows' number with their copies, and whether any two differ."""
    classes, amounts, weight, is_mixed = target.classes, target.amounts, 0, False
    totals[:] = 0
    for row in rows:
        weight += copies[row]
        totals[classes[row]] += copies[row] * amounts[row]
        is_mixed |= (classes[row] != classes[rows[0]]) | (amounts[row] != amounts[rows[0]])
    return weight, is_mixed


@kernel
def _sort_ranks(ranks: np.ndarray, rows: np.ndarray, marks: np.ndarray, out: np.ndarray) -> None:
    """`marks` has a bit for each rank, and then one for each of those words. It is left clear."""
    one, six, low, words = (
        np.uint64(1),
        np.uint64(6),
        np.uint64(63),
        np.uint64(len(ranks) // 64 + 1),
    )
    for row in rows:
        word = np.uint64(ranks[row]) >> six
        marks[word] |= one << (np.uint64(ranks[row]) & low)
        marks[words + (word >> six)] |= one << (word & low)
    count = np.uint64(0)
    for group in range(words, np.uint64(len(marks))):
        used, marks[group] = marks[group], 0
        while used:
            word = ((group - words) << six) + _lowest_bit(used)
            bits, marks[word] = marks[word], 0
            while bits:
                out[count] = (word << six) + _lowest_bit(bits)
                bits, count = bits & (bits - one), count + one
            used &= used - one


@kernel
def _lowest_bit(bits: np.uint64) -> np.uint64:
    return _POWERS[((bits & (~bits + np.uint64(1))) * np.uint64(_SEQUENCE)) >> np.uint64(58)]


@kernel
def _best_cut(
    target: Target,
    order: np.ndarray,
    values: np.ndarray,
    ranks: np.ndarray,
    copies: np.ndarray,
    leaf: int,
    weight: int,
    totals: np.ndarray,
    below: np.ndarray,
) -> tuple[float, int]:
    """The gain, apart from a constant, and how many rows go left."""
    classes, amounts, n_votes, entropies = target
    best, size, taken, first, events = -np.inf, 0, 0, 0.0, 0
    cases = int(totals[1]) if n_votes == 2 else 0
    below[:] = 0
    for k in range(len(ranks) - leaf):
        row = order[ranks[k]]
        taken += copies[row]
        if n_votes == 1:
            first += copies[row] * amounts[row]
            gain = first**2 / taken + (totals[0] - first) ** 2 / (weight - taken)
        elif n_votes == 2:  # the running sum stays in a register
            events += np.int64(copies[row] * classes[row])
            gain = _parts(entropies, events, cases) - _parts(entropies, taken, weight)
            gain += _parts(entropies, taken - events, weight - cases)
        else:
            below[classes[row]] += copies[row]
            gain = -_parts(entropies, taken, weight)
            for vote in range(n_votes):
                gain += _parts(entropies, int(below[vote]), int(totals[vote]))
        is_cut = (k + 1 >= leaf) & (values[ranks[k]] != values[ranks[k + 1]])
        if is_cut & (gain - best > _CLEARLY * abs(gain)):
            best, size = gain, k + 1
    return best, size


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
