"""A random forest, or one tree, as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import logit

from diagnostat.families.family import Intercept, with_intercept
from diagnostat.tables.design.terms import Design

if TYPE_CHECKING:
    from sklearn.tree import BaseDecisionTree

_SUREST = 0.002  # a vote of 0 or 1 has no log odds


@dataclass(frozen=True)
class Forest:
    design: Design
    roots: np.ndarray  # (n_trees,), node numbers
    term: np.ndarray  # (n_nodes,), the column that a node tests; -1 at a leaf
    value: np.ndarray  # (n_nodes, n_votes): a leaf's votes, or first the most that goes left
    left: np.ndarray  # (n_nodes,), always a later node
    right: np.ndarray
    offset: Intercept | None = None  # what a regression's vote is added to; None if it is a risk
    cover: np.ndarray | None = None  # (n_nodes,), the training rows there; 0.2.0 did not keep it

    def scores(self, values: np.ndarray) -> np.ndarray:
        return self.scores_of(self.votes(self.design.matrix(values)))

    def scores_of(self, votes: np.ndarray) -> np.ndarray:
        if self.offset is not None:
            return with_intercept(self.offset, votes[:, 0])
        risks = _SUREST + (1 - 2 * _SUREST) * votes
        return logit(risks[:, 0]) if votes.shape[1] == 1 else np.log(risks)

    def votes(self, X: np.ndarray, voters: np.ndarray | None = None) -> np.ndarray:
        """The mean over trees; or over those that `voters`, (n_trees, n_rows), marks for a row."""
        from diagnostat.fitted.forest_votes import summed_leaves

        # scikit-learn compares in single precision, and so must we to match it.
        with np.errstate(over="ignore"):
            X = np.array(X, dtype=np.float32, order="C")
        children = np.column_stack([self.left, self.right])
        totals = summed_leaves(X, voters, self.roots, self.term, self.value, children)
        return totals / (len(self.roots) if voters is None else voters.sum(axis=0).clip(1)[:, None])

    def with_own_variables(self) -> "Forest":
        """Without the variables that no node tests, which a new patient then need not have."""
        owners, forks = self.design.owners, self.term >= 0
        kept = np.flatnonzero(np.isin(owners, owners[self.term[forks]]))
        term = np.where(forks, np.searchsorted(kept, self.term), -1).astype(np.int32)
        design = self.design.with_terms([self.design.terms[k] for k in kept])
        return replace(self, design=design, term=term)

    @classmethod
    def from_trees(
        cls, design: Design, grown: "Sequence[BaseDecisionTree]", offset: Intercept | None = None
    ) -> "Forest":
        """From scikit-learn's trees."""
        trees = [each.tree_ for each in grown]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])

        def joined(field: str) -> np.ndarray:
            return np.concatenate([getattr(tree, field) for tree in trees])

        leaf, offsets = joined("children_left") < 0, np.repeat(roots, sizes)
        term, left, right = (
            np.where(leaf, -1, nodes).astype(np.int32)
            for nodes in (
                joined("feature"),
                joined("children_left") + offsets,
                joined("children_right") + offsets,
            )
        )
        votes = joined("value")[:, 0]
        votes = votes[:, 1:] if votes.shape[1] == 2 else votes  # of two classes, the event's
        value = np.where(leaf[:, None], votes, joined("threshold")[:, None])
        cover = joined("weighted_n_node_samples").astype(np.int32)
        return cls(design, roots.astype(np.int32), term, value, left, right, offset, cover)
