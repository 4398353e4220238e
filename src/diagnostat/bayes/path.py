"""The order in which variables enter the short model, and how many of them it takes."""

from dataclasses import dataclass

import numpy as np

from diagnostat.bayes.short_pairs import Pair, Simplified

USUAL_SIZE, MOST_VARIABLES = 8, 20
_AFFORDABLE_SHARE = 0.03  # of the full index's variance
_USEFUL_SHARE = 0.005  # of it, from one variable
_OF_THE_DOUBT = 0.05  # where outcomes are all but sure, a small gain is much of the loss
_WORTH_GROWING = 1.0  # in twice the log-likelihood, so that noise does not outgrow the usual size
_CLEAR_STEP = 10.8  # likewise; a variable that does nothing gains this once in a thousand times


@dataclass(frozen=True)
class Path:
    """A group enters at once, and counts as one step."""

    steps: list[list[int]]  # the positions of the variables
    n_kept: int  # the first steps, which every size has
    left: np.ndarray  # (n_steps + 1,): twice the log-likelihood that the full model expects to gain
    negligible: float
    simplified: Simplified
    doubt: float = 0.0  # the rows' curvature under the full model, such as the sum of p(1 - p)

    def size(self, wanted: int | None) -> int:
        """How many steps to take. If none are asked for, as few as will do."""
        if wanted is None:
            left, is_usual = self.left[:-1], np.arange(len(self.steps)) < USUAL_SIZE
            fits = np.cumsum([len(step) for step in self.steps]) <= MOST_VARIABLES
            is_needed = left > _AFFORDABLE_SHARE * self.left[0]
            least = min(_CLEAR_STEP, _USEFUL_SHARE * self.left[0], _OF_THE_DOUBT * self.doubt)
            is_clear = (left > self.negligible) & (left - self.left[1:] > least)
            taken = np.where(
                is_usual, is_needed | is_clear, is_needed & fits & (left > _WORTH_GROWING)
            )
            wanted = int(np.flatnonzero(taken).max(initial=0)) + 1
        return min(max(wanted, self.n_kept), len(self.steps))

    def variables(self, size: int) -> list[int]:
        return sorted(j for step in self.steps[:size] for j in step)

    def pairs(self, size: int) -> list[Pair]:
        return [
            pair for pair in self.simplified.pairs if {*pair.variables} <= {*self.variables(size)}
        ]

    def explained(self, size: int) -> float:
        """The share of the variance of the full model's index."""
        total = self.left[0] + self.simplified.beyond
        return float((self.left[0] - self.left[size]) / total) if total > 0 else 1.0


@dataclass(frozen=True)
class ForwardSearch:
    """Least squares among the groups' parts of the full index, whose sum is the target."""

    parts: np.ndarray  # (n_groups, n_cells)
    ridge: float  # how far their correlations are shrunk
    pairs: list[tuple[list[int], float]]  # two groups, and what having both adds

    def order(self, first: list[int], most: int, widths: np.ndarray, room: float) -> list[int]:
        """After the `first`, a group is passed over if its width would exceed the `room`.

        One that could never fit takes no room, but enters only at a step where it is the best.
        """
        parts, chosen, is_vast = self.parts, list(first), widths > room
        own = np.einsum("ij,ij->i", parts, parts)
        products, lengths = parts @ parts.sum(axis=0) + self.ridge * own, (1 + self.ridge) * own
        loadings = np.zeros((min(max(most, len(chosen)), len(parts)), len(parts)))
        for step in range(len(loadings)):
            if step == len(chosen):
                gains = products**2 / np.maximum(lengths, 1e-300)
                for (one, other), gain in self.pairs:
                    gains[[one, other]] += gain if one in chosen or other in chosen else gain / 2
                gains[own == 0] = gains[chosen] = -1.0
                if not is_vast[gains.argmax()]:
                    gains[widths > room - np.sum((widths * ~is_vast)[chosen])] = -1.0
                if gains.max() < 0:
                    break
                chosen.append(int(gains.argmax()))
            if own[new := chosen[step]]:
                root = np.sqrt(lengths[new])
                loadings[step] = (parts @ parts[new] - loadings[:, new] @ loadings) / root
                products = products - products[new] / root * loadings[step]
                lengths = lengths - loadings[step] ** 2
        return chosen

    def left(self, chosen: list[int]) -> np.ndarray:
        """What is unexplained before each step, and after the last."""
        target, columns = self.parts.sum(axis=0), self.parts[chosen]
        gram = columns @ columns.T
        root = np.linalg.cholesky(gram + np.diag(1e-9 * gram.diagonal() + 1e-300))
        gains = np.linalg.solve(root, columns @ target) ** 2
        for (one, other), gain in self.pairs:
            if one in chosen and other in chosen:
                gains[max(chosen.index(one), chosen.index(other))] += gain
        total = target @ target + sum(gain for _, gain in self.pairs)
        return np.maximum(total - np.append(0.0, gains.cumsum()), 0.0)
