"""What `markers` found, as objects, tables and a short text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from diagnostat.biomarkers.cutoffs import CutoffRule
from diagnostat.messages import Note
from diagnostat.tables.cohort import Cohort
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, Bullets, Cautions, Paragraph, TableBlock
from diagnostat.text.brief import Brief, Printable
from diagnostat.text.labels import short, with_unit
from diagnostat.text.language import Say, interval, series
from diagnostat.validation.confusion import Confusion
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.predictions import Predictions

AT_CUTOFF = (
    *("sensitivity", "specificity", "youden", "ppv", "npv"),
    *("positive_likelihood_ratio", "negative_likelihood_ratio", "accuracy"),
)
_MOST_IN_BRIEF = 12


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

    def to_dict(self) -> dict[str, Any]:
        def at_cutoff(table: Confusion) -> dict[str, Any]:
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

    def to_dict(self) -> dict[str, Any]:
        return {
            "outcome": self.cohort.outcome.name,
            "event": self.cohort.outcome.event,
            "prevalence": self.prevalence,
            "folds": self.folds,
            "repeats": self.repeats,
            "markers": {name: each.to_dict() for name, each in self.markers.items()},
            "notes": [*self.cohort.decisions, *self.notes],
        }

    def titles(self, shown: Sequence[Marker]) -> list[str]:
        units = {variable.name: variable.unit for variable in self.cohort.variables}
        return [with_unit(each.name, units[each.name]) for each in shown]

    def brief(self, say: Say) -> Brief:
        outcome, shown = self.cohort.outcome, list(self.markers.values())[:_MOST_IN_BRIEF]
        rows = [
            [
                title,
                each.positive_if,
                say.estimate(each.auc),
                *(_pair(each, key) for key in ("sensitivity", "specificity")),
            ]
            for title, each in zip(self.titles(shown), shown, strict=True)
        ]
        header = [say("Marker"), say("Positive if"), *map(say.title, ("auc", *AT_CUTOFF[:2]))]
        note = say(
            "After the arrow is the held-out figure, for which each patient is judged by a cut-off "
            "that was chosen without them. A large difference means that the cut-off is unstable."
        )
        caption = say("The {n} markers with the highest AUCs", n=len(shown))
        blocks: list[Block] = [
            Paragraph(say.sentences(self.findings())),
            TableBlock(
                caption if len(shown) < len(self.markers) else "",
                header,
                rows,
                note * any(each.held_out for each in shown),
                text_columns=2,
            ),
        ]
        if cautions := self._cautions():
            blocks.append(Cautions(say("Cautions"), [say.note(each) for each in cautions]))
        if notes := [*self.cohort.decisions, *self.notes]:
            blocks.append(Bullets([say.note(each) for each in notes]))
        title = say(
            "Markers of {name} = {event}", name=short(outcome.name, 60), event=outcome.event
        )
        return Brief(title, blocks)

    def findings(self) -> list[str]:
        best, count = self.best, len(self.markers)
        auc = interval(best.auc.estimate, best.auc.lower, best.auc.upper, level=0.95)
        if count == 1:
            p = numbers.p_statement(best.p_value)
            return [Note("The AUC of {name} was {auc}; {p}.", name=best.name, auc=auc, p=p)]
        real = sum(each.beats_chance for each in self.markers.values())
        found: list[str] = [
            Note(
                "After adjustment for their number, {real} of {count} markers discriminated better "
                "than chance.",
                real=real,
                count=count,
            ),
            Note("The highest AUC was that of {name}, {auc}.", name=best.name, auc=auc),
        ]
        pair = self.pairs.iloc[0]
        if real and np.isfinite(pair["p_holm"]):
            gap = interval(
                pair["difference"], pair["lower"], pair["upper"], signed=True, level=0.95
            )
            found.append(
                Note(
                    "In the {n:,} patients with both values, it was {first} against {second} for "
                    "the next marker, {name}: a difference of {gap}; adjusted {p}.",
                    n=int(pair["n"]),
                    first=numbers.fixed(pair["auc_first"]),
                    second=numbers.fixed(pair["auc_second"]),
                    name=pair["second"],
                    gap=gap,
                    p=numbers.p_statement(pair["p_holm"]),
                )
            )
        return found

    def _cautions(self) -> list[str]:
        each, cautions = list(self.markers.values()), list[str]()
        if not any(marker.beats_chance for marker in each):
            cautions.append(
                Note("No marker is clearly better than chance. Do not use the cut-offs.")
            )
        elif len(each) > 5:
            cautions.append(
                Note("The best of many markers is partly lucky. Confirm it in new patients.")
            )
        if wrong := [m.name for m in each if m.auc.upper < 0.5]:
            cautions.append(
                Note(
                    "For {names}, the data point the other way from the cut-off that was given.",
                    names=series(wrong),
                )
            )
        if odd := [
            m.name for m in each if m.given and np.ptp(_called_counts(m)) == len(m.scores.y)
        ]:
            cautions.append(
                Note(
                    "For {names}, all patients lie on one side of the cut-off. Check its unit.",
                    names=series(odd),
                )
            )
        return cautions


def _called_counts(marker: Marker) -> tuple[float, float]:
    table = marker.apparent
    return (
        table.true_positives + table.false_positives,
        table.true_negatives + table.false_negatives,
    )


def _pair(marker: Marker, key: str) -> str:
    tables = filter(None, (marker.apparent, marker.held_out))
    return " → ".join(numbers.percent(table.measures[key].estimate) for table in tables)
