"""What a model remembers of its development: summaries only, never a patient."""

from dataclasses import dataclass

import numpy as np

from diagnostat.fitted.fingerprint import Fingerprint
from diagnostat.messages import Note
from diagnostat.tables.characteristics import Summary
from diagnostat.validation.intervals import Estimate

STEPS = {  # of updating, by method
    "none": Note("No change"),
    "intercept": Note("New intercept"),
    "recalibration": Note("New intercept and slope"),
    "refit": Note("Coefficients refitted"),
}


@dataclass(frozen=True)
class Development:
    rows: int
    events: int | None  # None for an outcome that has no event
    performance: dict[str, dict[str, Estimate]]  # held out, by model and measure
    summaries: tuple[Summary, ...]  # by variable
    fingerprints: tuple[Fingerprint, ...]
    events_by_horizon: int | None = None  # for survival, unless an earlier release saved it
    validations: tuple[str, ...] = ()  # a sentence on each validation cohort
    cautions: tuple[str, ...] = ()  # all of the verdict's; the model's own go with every prediction
    risk_cuts: tuple[float, ...] = ()  # with follow-up: where the final model's risk groups start

    def share_seen(self, values: np.ndarray, y: np.ndarray) -> float:
        """What share of these rows the model is known to have been built on."""
        return max((each.share_seen(values, y) for each in self.fingerprints), default=0.0)


@dataclass(frozen=True)
class Parent:
    """The model that this one was updated from."""

    digest: str  # the SHA-256 of its model.json
    model: str
    method: str
    rows: int | None = None  # that it was developed on, if its file said

    def note(self, rows: int) -> Note:
        """For a model that was updated on this many rows."""
        source = Note("model {name!r} ({digest})", name=self.model, digest=self.digest[:8])
        if self.rows is not None:
            source = Note(
                "model {name!r} ({digest}), which was developed on {rows:,} patients",
                name=self.model,
                digest=self.digest[:8],
                rows=self.rows,
            )
        if self.method == "none":
            return Note(
                "This is the {source}. It was checked on {rows:,} other patients, and left as it "
                "was.",
                source=source,
                rows=rows,
            )
        return Note(
            "This model was updated on {rows:,} patients, from the {source}. {step}.",
            rows=rows,
            source=source,
            step=STEPS[self.method],
        )
