"""Send rows down a forest's trees. It is apart so that only a forest's users load the compiler."""

import numpy as np

from diagnostat.runtime.jit import kernel

_BLOCK = 1_024  # rows at a time, which stay in the processor's cache
_STEPS = 4


def summed_leaves(
    X: np.ndarray,
    voters: np.ndarray | None,
    roots: np.ndarray,
    term: np.ndarray,
    value: np.ndarray,
    children: np.ndarray,
) -> np.ndarray:
    """(n_rows, n_votes). The arrays are `Forest`'s, and `children` is (n_nodes, 2)."""
    totals = np.zeros((len(X), value.shape[1]))
    X = X if X.shape[1] else np.zeros((len(X), 1), X.dtype)  # a leaf still reads a cell
    voters = np.ones((0, 0), dtype=bool) if voters is None else voters
    # A leaf leads to itself, so that a row can take several steps before it is looked at.
    onward = np.where(term[:, None] < 0, np.arange(len(term))[:, None], children).astype(np.uint32)
    tested = term.clip(0).astype(np.uint32)
    _add_leaves(X, voters, roots, tested, np.ascontiguousarray(value), onward.ravel(), totals)
    return totals


@kernel
def _add_leaves(
    X: np.ndarray,
    voters: np.ndarray,
    roots: np.ndarray,
    term: np.ndarray,
    value: np.ndarray,
    onward: np.ndarray,
    totals: np.ndarray,
) -> None:
    """All rows go down one level at a time. No step then waits for the one before, or branches."""
    rows, nodes = np.empty(_BLOCK, np.uint32), np.empty(_BLOCK, np.uint32)
    leaves = np.empty(_BLOCK, np.uint32)
    for first in range(0, len(X), _BLOCK):
        block = X[first : first + _BLOCK]
        for tree in range(len(roots)):
            count = 0
            for k in range(len(block)):
                rows[count], nodes[count] = k, roots[tree]
                count += len(voters) == 0 or voters[tree, first + k]
            while count:
                for _ in range(_STEPS):
                    for k in range(count):
                        node = nodes[k]
                        goes_left = block[rows[k], term[node]] <= value[node, 0]
                        nodes[k] = onward[np.uint32(2 * node + 1 - goes_left)]
                moving, count = count, 0
                for k in range(moving):
                    row, node = rows[k], nodes[k]
                    leaves[row], rows[np.uint32(count)], nodes[np.uint32(count)] = node, row, node
                    count += onward[np.uint32(2 * node)] != node
            for vote in range(value.shape[1]):
                for k in range(len(block)):
                    if len(voters) == 0 or voters[tree, first + k]:
                        totals[first + k, vote] += value[leaves[k], vote]
