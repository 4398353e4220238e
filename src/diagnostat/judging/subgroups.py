"""Performance within subgroups, centres or periods."""

from dataclasses import dataclass

import numpy as np

from diagnostat.families.family import Family
from diagnostat.validation.folds import stratum_counts
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import estimates
from diagnostat.validation.pooling import PooledCentres, pool_centres
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.survival import status_at

FEWEST_PER_CLASS = 5  # with fewer, a measure of ranking is mostly chance
_RANKING = ("auc", "c_index", "r2", "log_r2", "calibration_slope")


@dataclass(frozen=True)
class Stratum:
    level: str | None  # None for the rows in which the column is blank
    rows: int
    events: int | None
    performance: dict[str, Estimate]
    events_by_horizon: int | None = None  # on which all but the concordance rests


@dataclass(frozen=True)
class Strata:
    column: str
    strata: list[Stratum]

    @property
    def pooled(self) -> dict[str, PooledCentres]:
        """Over the levels, with the variation between them."""
        return pool_centres(each.performance for each in self.strata if each.level is not None)


def count_events(family: Family, y: np.ndarray) -> int | None:
    """None for an outcome that has no event."""
    return None if family.outcome.event is None else int(family.strata(y).sum())


def count_by_horizon(family: Family, y: np.ndarray, position: int = 0) -> int | None:
    """The events up to a horizon, by default the first. None for an outcome with no time."""
    if family.outcome.time is None:
        return None
    return int(status_at(y, family.outcome.horizons[position])[0].sum())


def by_stratum(
    family: Family, predictions: Predictions, codes: np.ndarray, levels: tuple[str, ...]
) -> list[Stratum]:
    """`codes` gives each row's position in `levels`, or -1."""
    strata = []
    for code, level in (*enumerate(levels), (-1, None)):
        rows = np.flatnonzero(codes == code)
        if rows.size:
            part = predictions.subset(rows)
            found = estimates(part, family.measures(part))
            events, early = count_events(family, part.y), count_by_horizon(family, part.y)
            if not _is_large_enough(family, part):
                found |= {key: Estimate(np.nan) for key in _RANKING if key in found}
            if early is not None and early < FEWEST_PER_CLASS:
                found |= dict.fromkeys(("auc", "calibration_slope"), Estimate(np.nan))
            strata.append(Stratum(level, len(rows), events, found, early))
    return strata


def _is_large_enough(family: Family, part: Predictions) -> bool:
    counts = stratum_counts(family.strata(part.y), part.patients, len(family.strata_labels))
    if family.outcome.time is not None:  # those with the event can be ranked among themselves
        counts = counts[1:]
    return bool(np.sort(counts)[-2:].min() >= FEWEST_PER_CLASS)
