"""What `markers` found, as objects and tables."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from diagnostat.biomarkers.cutoffs import CutoffRule
from diagnostat.tables.cohort import Cohort
from diagnostat.text import numbers
from diagnostat.text.brief import Printable
from diagnostat.validation.confusion import Confusion
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.predictions import Predictions

AT_CUTOFF = (
    *("sensitivity", "specificity", "youden", "ppv", "npv"),
    *("positive_likelihood_ratio", "negative_likelihood_ratio", "accuracy"),
)


@dataclass(frozen=True)
class Marker:
    """Every figure is for the patients who have a value of this marker."""

    name: str
    auc: Estimate
    p_value: float  # against an AUC of 0.5
    rule: CutoffRule
    shown_cutoff: float  # rounded no further than leaves every patient on the same side
    positive_label: str | None  # of a marker whose two values are words
    given: bool  # whether the cut-off is the user's
    apparent: Confusion
    held_out: Confusion | None  # None if the rule is the same whoever is held out
    scores: Predictions  # the values, negated if lower ones mean the event
    p_holm: float = np.nan

    @property
    def direction(self) -> str:
        """Which values point to the event: "higher" or "lower"."""
        return "higher" if self.rule.higher else "lower"

    @property
    def cutoff(self) -> float | str:
        return self.rule.cutoff if self.positive_label is None else self.positive_label

    @property
    def positive_if(self) -> str:
        if self.positive_label is not None:
            return f"= {self.positive_label}"
        if np.isin(self.scores.scores, (0, 1 if self.rule.higher else -1)).all() and not self.given:
            return f"= {int(self.rule.higher)}"
        cutoff = np.format_float_positional(self.shown_cutoff, trim="-")
        return f"{self.rule.sign}\N{NO-BREAK SPACE}{cutoff.replace('-', numbers.MINUS)}"

    @property
    def beats_chance(self) -> bool:
        return bool(self.p_holm < 0.05 and self.auc.estimate > 0.5)

    @property
    def validated(self) -> Confusion:
        """The figures that no choice from the data flatters."""
        return self.held_out or self.apparent

    def to_dict(self) -> dict[str, object]:
        def at_cutoff(table: Confusion) -> dict[str, object]:
            return {key: table.measures[key].to_dict() for key in AT_CUTOFF}

        return {
            "n": len(self.scores.y),
            "events": int(self.scores.y.sum()),
            "auc": self.auc.to_dict(),
            "p_value": self.p_value if np.isfinite(self.p_value) else None,
            "p_holm": self.p_holm if np.isfinite(self.p_holm) else None,
            "direction": self.direction,
            "cutoff": self.cutoff,
            "positive_if": self.rule.sign if self.positive_label is None else "=",
            **at_cutoff(self.apparent),
            "held_out": at_cutoff(self.validated),
        }


@dataclass(frozen=True, repr=False)
class Markers(Printable):
    cohort: Cohort
    markers: dict[str, Marker]  # from the highest AUC
    pairs: pd.DataFrame  # a row for each pair: the AUCs on its patients, and DeLong's test
    prevalence: float | None
    folds: int
    repeats: int

    @property
    def best(self) -> Marker:
        return next(iter(self.markers.values()))

    @property
    def notes(self) -> list[str]:
        return [*self.cohort.notes, *self.cohort.set_aside_notes]

    @property
    def table(self) -> pd.DataFrame:
        """A row for each marker, and a column for each number of `Marker.to_dict`."""
        rows = pd.json_normalize([each.to_dict() for each in self.markers.values()], sep="_")
        rows.columns = rows.columns.str.removesuffix("_estimate")
        return rows.set_axis(pd.Index(list(self.markers), name="marker"))

    def to_dict(self) -> dict[str, object]:
        return {
            "outcome": self.cohort.outcome.name,
            "event": self.cohort.outcome.event,
            "prevalence": self.prevalence,
            "folds": self.folds,
            "repeats": self.repeats,
            "markers": {name: each.to_dict() for name, each in self.markers.items()},
            "notes": [*self.cohort.decisions, *self.notes],
        }
