"""Held-out performance within subgroups, centres or periods."""

from dataclasses import dataclass

import numpy as np

from diagnostat.validation.binary import binary_measures
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import estimates
from diagnostat.validation.predictions import Predictions


@dataclass(frozen=True)
class Stratum:
    level: str | None  # None for the rows in which the column is blank
    rows: int
    events: int
    performance: dict[str, Estimate]


@dataclass(frozen=True)
class Strata:
    column: str
    strata: list[Stratum]


def by_stratum(
    predictions: Predictions, codes: np.ndarray, levels: tuple[str, ...]
) -> list[Stratum]:
    """`codes` gives each row's position in `levels`, or -1."""
    strata = []
    for code, level in (*enumerate(levels), (-1, None)):
        rows = np.flatnonzero(codes == code)
        if rows.size:
            part = predictions.subset(rows)
            strata.append(
                Stratum(level, len(rows), int(part.y.sum()), estimates(part, binary_measures(part)))
            )
    return strata
