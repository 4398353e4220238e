"""What `markers` found, as objects and tables."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from diagnostat.biomarkers.cutoffs import CutoffRule
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.typing.variables import natural_order
from diagnostat.text import numbers
from diagnostat.text.brief import Printable
from diagnostat.validation.confusion import Confusion
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.predictions import Predictions

COMBINED = "combined"  # the combination's key among the markers
MOST_DRAWN = 6  # markers in one figure


class Discrimination(NamedTuple):
    auc: Estimate
    scores: Predictions  # the values, negated if lower ones mean the event
    held_out: Estimate | None = None  # the AUC, of a score that was fitted


@dataclass(frozen=True)
class Split:
    """The follow-up on each side of a cut-off."""

    members: tuple[np.ndarray, np.ndarray]  # the outcomes of the negative and the positive
    ratio: Estimate  # the hazard ratio; where events compete, of the subdistribution
    p_value: float = np.nan  # it allows for any search for the cut-off
    p_holm: float = np.nan

    def to_dict(self) -> dict[str, object]:
        sides = zip(("negative", "positive"), self.members, strict=True)
        return {
            **{side: {"n": len(y), "events": int(y[:, 1].sum())} for side, y in sides},
            "hazard_ratio": self.ratio.to_dict(),
            "p_value": _or_none(self.p_value),
            "p_holm": _or_none(self.p_holm),
        }


class JoinedTests(NamedTuple):
    apparent: Confusion
    held_out: Confusion | None  # None if no cut-off came from the data

    @property
    def validated(self) -> Confusion:
        return self.held_out or self.apparent

    def to_dict(self) -> dict[str, object]:
        own = self.apparent
        cells = ("true_positives", "false_negatives", "false_positives", "true_negatives")
        return {
            **{key: each.to_dict() for key, each in own.measures.items()},
            **{cell: getattr(own, cell) for cell in cells},
            "held_out": {key: each.to_dict() for key, each in self.validated.measures.items()},
        }


@dataclass(frozen=True)
class Marker:
    """Every figure is for the patients who have a value of this marker.

    With survival, the AUC and the accuracy are those at the first horizon.
    """

    name: str
    areas: tuple[Discrimination, ...]  # at each horizon; a yes/no outcome has one
    p_value: float  # against an AUC of 0.5; of a combination, against no effect of any marker
    rule: CutoffRule
    shown_cutoff: float  # rounded no further than leaves every patient on the same side
    apparent: Confusion
    known: np.ndarray  # which of the cohort's rows have a value
    called: np.ndarray  # which of those are positive
    held_out: Confusion | None = None  # None if the rule is the same whoever is held out
    positive_label: str | None = None  # of a yes/no test
    levels: tuple[str, ...] = ()  # of a graded marker, whose values are their positions from 1
    given: bool = False  # whether the cut-off is the user's
    is_searched: bool = False  # whether it is the best of many
    is_reversed: bool = False  # whether a label that means "negative" points to the outcome
    p_holm: float = np.nan
    p_against_reference: float = np.nan  # McNemar's, of false positives against false negatives
    split: Split | None = None
    held_out_split: Split | None = None
    shared: tuple[Discrimination, ...] = ()  # in the patients who have every marker that is drawn

    @property
    def auc(self) -> Estimate:
        return self.areas[0].auc

    @property
    def held_out_auc(self) -> Estimate | None:
        """Of a combination. A single marker's AUC involves no fit."""
        return self.areas[0].held_out

    @property
    def scores(self) -> Predictions:
        return self.areas[0].scores

    @property
    def direction(self) -> str:
        """Which values point to the event: "higher" or "lower"."""
        return "higher" if self.rule.higher else "lower"

    @property
    def cutoff(self) -> float | str:
        """The positive label, of a test whose two values are words; or a grade."""
        if self.levels:
            cut = self.rule.cutoff
            return self.levels[(math.ceil(cut) if self.rule.higher else math.floor(cut)) - 1]
        label = self.positive_label
        return label if label and natural_order(label)[0] == np.inf else self.rule.cutoff

    @property
    def positive_if(self) -> str:
        if self.positive_label is not None:
            return f"= {self.positive_label}"
        if self.levels:
            return f"{self.rule.sign}\N{NO-BREAK SPACE}{self.cutoff}"
        cutoff = np.format_float_positional(self.shown_cutoff, trim="-")
        return f"{self.rule.sign}\N{NO-BREAK SPACE}{cutoff.replace('-', numbers.MINUS)}"

    @property
    def beats_chance(self) -> bool:
        return bool(self.p_holm < 0.05 and self.auc.estimate > 0.5)

    @property
    def is_contradicted(self) -> bool:
        """Whether the data point the other way from the cut-off that was given."""
        return bool(self.given and self.auc.upper < 0.5)

    @property
    def validated(self) -> Confusion:
        """The figures that no choice from the data flatters."""
        return self.held_out or self.apparent

    def to_dict(self, horizons: tuple[float, ...] = ()) -> dict[str, object]:
        def aucs(each: Discrimination) -> dict[str, object]:
            held_out = {"held_out_auc": each.held_out.to_dict()} if each.held_out else {}
            return {"events": int(each.scores.y.sum()), "auc": each.auc.to_dict(), **held_out}

        found = {
            "n": len(self.scores.y),
            **aucs(self.areas[0]),
            "p_value": _or_none(self.p_value),
            "p_holm": _or_none(self.p_holm),
            "direction": self.direction,
            "cutoff": self.cutoff,
            "positive_if": "=" if self.cutoff == self.positive_label else self.rule.sign,
            **JoinedTests(self.apparent, self.held_out).to_dict(),
        }
        if self.split is None:
            return found | {"p_against_reference": _or_none(self.p_against_reference)}
        return found | {
            "horizons": {f"{t:.10g}": aucs(e) for t, e in zip(horizons, self.areas, strict=False)},
            "groups": self.split.to_dict(),
            "held_out_groups": (self.held_out_split or self.split).to_dict(),
        }


@dataclass(frozen=True)
class Combination:
    """The regression on all the markers. A yes/no test enters as 1 if it is positive, or else 0."""

    intercept: float | None  # for the `prevalence`, if one was given; None with survival
    terms: dict[str, Estimate]  # per unit; 0 with no interval if the other markers determine it
    digits: int  # so many significant ones leave every patient on the same side of the cut-off
    method: str  # as `UnpenalizedFit` has it
    is_robust: bool  # whether its tests are robust score tests, rather than of likelihood ratios

    def to_dict(self) -> dict[str, object]:
        coefficients = {name: each.to_dict() for name, each in self.terms.items()}
        return {"intercept": self.intercept, "coefficients": coefficients, "method": self.method}


@dataclass(frozen=True, repr=False)
class Markers(Printable):
    cohort: Cohort
    markers: dict[str, Marker]  # from the highest AUC; and last, any combination
    pairs: pd.DataFrame  # a row for each pair and horizon: the AUCs on its patients, and their test
    prevalence: float | None
    folds: int
    repeats: int
    mcnemar: pd.DataFrame  # two rows for each pair of tests whose cut-offs were not searched for
    combination: Combination | None = None
    joint: dict[str, JoinedTests] = field(default_factory=dict)  # "series" and "parallel"

    @property
    def singles(self) -> list[Marker]:
        return list(self.markers.values())[: -1 if self.combination else None]

    @property
    def combined(self) -> Marker | None:
        return list(self.markers.values())[-1] if self.combination else None

    @property
    def best(self) -> Marker:
        """Of the single markers."""
        return next(iter(self.markers.values()))

    def leading(self, count: int) -> list[Marker]:
        """So many of the best single markers, and any combination."""
        return [*self.singles[:count], *filter(None, [self.combined])]

    def pairs_of(self, combined: bool, position: int = 0) -> pd.DataFrame:
        """Those of the combination, or those of single markers; at one of the horizons."""
        pairs, horizons = self.pairs, self.cohort.outcome.horizons
        if horizons:
            pairs = pairs[pairs["horizon"] == horizons[position]]
        count = len(pairs) - (len(self.singles) if self.combination else 0)
        return pairs.iloc[count:] if combined else pairs.iloc[:count]

    @property
    def notes(self) -> list[str]:
        return [*self.cohort.notes, *self.cohort.set_aside_notes]

    @property
    def table(self) -> pd.DataFrame:
        """A row for each marker, and a column for each number of `Marker.to_dict`."""
        rows = pd.json_normalize(list(self._as_dicts().values()), sep="_")
        rows.columns = rows.columns.str.removesuffix("_estimate")
        return rows.set_axis(pd.Index(list(self.markers), name="marker"))

    def to_dict(self) -> dict[str, object]:
        outcome = self.cohort.outcome
        timed = {"time": outcome.time, "horizons": outcome.horizons, "competing": outcome.competing}
        return {
            "outcome": outcome.name,
            "event": outcome.event,
            **(timed if outcome.time else {}),
            "prevalence": self.prevalence,
            "folds": self.folds,
            "repeats": self.repeats,
            "markers": self._as_dicts(),
            **({"combination": self.combination.to_dict()} if self.combination else {}),
            **{name: each.to_dict() for name, each in self.joint.items()},
            "notes": [*self.cohort.decisions, *self.notes],
        }

    def _as_dicts(self) -> dict[str, dict[str, object]]:
        horizons = self.cohort.outcome.horizons
        return {name: each.to_dict(horizons) for name, each in self.markers.items()}


def _or_none(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
