"""A discriminant, or one of its hybrids, on a design's columns."""

from dataclasses import dataclass

import numpy as np

from diagnostat.discriminant.hybrid import HybridRule
from diagnostat.discriminant.mahalanobis import MahalanobisRule
from diagnostat.tables.design.terms import Design


@dataclass(frozen=True)
class Discriminant:
    design: Design
    rule: MahalanobisRule | HybridRule

    def scores(self, values: np.ndarray) -> np.ndarray:
        return self.rule.log_odds(self.design.matrix(values))
