"""Several imputations in progress, which take each step together."""

import numpy as np

from diagnostat.regression.judge import Judge


class Chains:
    """The first axis of every array is the chain."""

    def __init__(self, values: np.ndarray, standard: np.ndarray) -> None:
        self.values = values  # (n_chains, n_variables, n_rows)
        self.standard = standard  # (n_chains, n_rows, n_terms), what blanks are predicted from
        self.grams = np.empty(0)  # (n_chains, n_terms, n_terms), the products of those terms
        self.judges: list[Judge] = []
        self._spare = np.empty(standard.size)  # reused: fresh memory costs more than filling it

    def take(self, rows: np.ndarray, after: int = 0) -> np.ndarray:
        """Rows of `standard`. They overwrite those taken before, but for `after` cells."""
        chains, _, width = self.standard.shape
        out = self._spare[after : after + chains * len(rows) * width].reshape(chains, -1, width)
        return self.standard.take(rows, axis=1, out=out, mode="clip")

    def grams_of(self, rows: np.ndarray, rest: np.ndarray) -> np.ndarray:
        """Of some rows, given all the others as they were taken."""
        if rest.shape[1] <= len(rows):
            return self.grams - rest.mT @ rest
        own = self.take(rows, rest.size)
        return own.mT @ own

    def put(self, rows: np.ndarray, terms: slice, before: np.ndarray, new: np.ndarray) -> None:
        """Change some terms in some rows, which were taken as `before`."""
        change = new - before[..., terms]
        self.standard[:, rows, terms] = new
        self.grams[:, terms] += change.mT @ before
        self.grams[:, terms, terms] += new.mT @ change
        self.grams[..., terms] = self.grams[:, terms].mT
