"""Send rows down a forest's trees. It is apart so that only a forest's users load the compiler."""

import numpy as np

from diagnostat.runtime.jit import kernel

_BLOCK = 1_024  # rows at a time, which stay in the processor's cache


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
    voters = np.ones((0, 0), dtype=bool) if voters is None else voters
    _add_leaves(X, voters, roots, term, np.ascontiguousarray(value), children, totals)
    return totals


@kernel
def _add_leaves(
    X: np.ndarray,
    voters: np.ndarray,
    roots: np.ndarray,
    term: np.ndarray,
    value: np.ndarray,
    children: np.ndarray,
    totals: np.ndarray,
) -> None:
    """All rows go down one level at a time. No step then waits for the one before, or branches."""
    nodes, moving = np.empty(_BLOCK, np.uint32), np.empty(_BLOCK, np.uint32)
    for first in range(0, len(X), _BLOCK):
        block = X[first : first + _BLOCK]
        for tree in range(len(roots)):
            count = 0
            for k in range(len(block)):
                nodes[k], moving[count] = roots[tree], k
                count += (len(voters) == 0 or voters[tree, first + k]) and term[roots[tree]] >= 0
            while count:
                kept = np.uint32(0)
                for row in moving[:count]:
                    node = nodes[row]
                    goes_left = block[row, np.uint32(term[node])] <= value[node, 0]
                    child = np.uint32(children[node, np.uint32(not goes_left)])
                    nodes[row], moving[kept] = child, row
                    kept += np.uint32(term[child] >= 0)
                count = int(kept)
            for vote in range(value.shape[1]):
                for k in range(len(block)):
                    if len(voters) == 0 or voters[tree, first + k]:
                        totals[first + k, vote] += value[nodes[k], vote]
