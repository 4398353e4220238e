"""Models of standardised columns: a neural network, and those that keep their training rows."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from diagnostat.families.family import Intercept, with_intercept
from diagnostat.tables.design.terms import Design

FARTHEST = 4  # standard deviations; one wild value would otherwise outweigh every other column


@dataclass(frozen=True)
class Scaling:
    centres: np.ndarray  # (n_terms,)
    scales: np.ndarray

    @classmethod
    def of(cls, design: Design, X: np.ndarray) -> "Scaling":
        """Indicators keep their unit, since standardising would make a rare level the largest."""
        is_number = np.array([not term.is_indicator for term in design.terms], dtype=bool)
        varies = np.ptp(X, axis=0) > 0
        return cls(X.mean(axis=0), np.where(varies, np.where(is_number, X.std(axis=0), 1.0), 0.0))

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """A column that did not vary in training is 0."""
        standard = (X - self.centres) / np.where(self.scales > 0, self.scales, np.inf)
        return np.clip(standard, -FARTHEST, FARTHEST)


@dataclass(frozen=True)
class Network:
    """One hidden layer of tanh units."""

    design: Design
    scaling: Scaling
    weights: np.ndarray  # (n_terms, n_units)
    biases: np.ndarray  # (n_units,)
    outputs: np.ndarray  # (n_units, *index_shape)
    offset: Intercept

    def scores(self, values: np.ndarray) -> np.ndarray:
        hidden = np.tanh(self.scaling(self.design.matrix(values)) @ self.weights + self.biases)
        return with_intercept(self.offset, hidden @ self.outputs)


class Indexer(Protocol):
    def index(self, standard: np.ndarray) -> np.ndarray:
        """(n_rows, *index_shape), from standardised columns."""
        ...


@dataclass(frozen=True)
class Memorised:
    """It predicts by comparing a patient with the training rows, so no file may hold it."""

    design: Design
    scaling: Scaling
    indexer: Indexer
    offset: Intercept

    def scores(self, values: np.ndarray) -> np.ndarray:
        standard = self.scaling(self.design.matrix(values))
        return with_intercept(self.offset, self.indexer.index(standard))
