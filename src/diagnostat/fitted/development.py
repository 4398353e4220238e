"""What a model remembers of its development: summaries only, never a patient."""

from dataclasses import dataclass

import numpy as np

from diagnostat.fitted.fingerprint import Fingerprint
from diagnostat.fitted.limits import CENTILES
from diagnostat.tables.characteristics import Summary
from diagnostat.validation.intervals import Estimate


@dataclass(frozen=True)
class Development:
    rows: int
    events: int | None  # None for an outcome that has no event
    performance: dict[str, dict[str, Estimate]]  # held out, by model and measure
    summaries: tuple[Summary, ...]  # by variable
    fingerprints: tuple[Fingerprint, ...]

    def share_seen(self, values: np.ndarray, y: np.ndarray) -> float:
        """About what share of these rows the model was built on."""
        return max((each.share_seen(values, y) for each in self.fingerprints), default=0.0)


@dataclass(frozen=True)
class Parent:
    """The model that this one was updated from."""

    digest: str  # the SHA-256 of its model.json
    model: str
    method: str


def centiles_of(values: np.ndarray) -> np.ndarray:
    """(n_variables, len(CENTILES)), to four significant digits. 0 for an empty column."""
    ordered, counts = np.sort(values, axis=0), np.sum(~np.isnan(values), axis=0)
    places = np.multiply.outer(np.array(CENTILES) / 100, np.maximum(counts - 1, 0))
    below, above = (
        np.take_along_axis(ordered, way(places).astype(np.intp), 0) for way in (np.floor, np.ceil)
    )
    found = np.nan_to_num(below + (above - below) * (places % 1)).T
    return np.array([[float(f"{each:.4g}") for each in row] for row in found.tolist()])
