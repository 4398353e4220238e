"""A comparison of single markers in words."""

from collections.abc import Sequence

import numpy as np

from diagnostat.biomarkers.result import AT_CUTOFF, Marker, Markers
from diagnostat.messages import Note
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, Bullets, Cautions, Paragraph, TableBlock
from diagnostat.text.brief import Brief
from diagnostat.text.labels import short, with_unit
from diagnostat.text.language import Say, interval, series
from diagnostat.wording.outcomes import event_words

_MOST_IN_BRIEF = 12


def markers_brief(result: Markers, say: Say) -> Brief:
    outcome, shown = result.cohort.outcome, list(result.markers.values())[:_MOST_IN_BRIEF]
    rows = [
        [
            title,
            each.positive_if,
            say.estimate(each.auc),
            *(_pair(each, key) for key in ("sensitivity", "specificity")),
        ]
        for title, each in zip(titles(result, shown), shown, strict=True)
    ]
    header = [say("Marker"), say("Positive if"), *map(say.title, ("auc", *AT_CUTOFF[:2]))]
    note = say(
        "After the arrow is the held-out figure, for which each patient is judged by a cut-off "
        "that was chosen without them. A large difference means that the cut-off is unstable."
    )
    caption = say("The {n} markers with the highest AUCs", n=len(shown))
    blocks: list[Block] = [
        Paragraph(say.sentences(findings(result))),
        TableBlock(
            caption if len(shown) < len(result.markers) else "",
            header,
            rows,
            note * any(each.held_out for each in shown),
            text_columns=2,
        ),
    ]
    if cautions := _cautions(result):
        blocks.append(Cautions(say("Cautions"), [say.note(each) for each in cautions]))
    if notes := [*result.cohort.decisions, *result.notes]:
        blocks.append(Bullets([say.note(each) for each in notes]))
    event = short(event_words(outcome), 60)
    title = say("Diagnostic value of each marker for {event}", event=event)
    if len(result.markers) == 1:
        title = say("Diagnostic value of {name} for {event}", name=result.best.name, event=event)
    return Brief(title, blocks)


def titles(result: Markers, shown: Sequence[Marker]) -> list[str]:
    units = {variable.name: variable.unit for variable in result.cohort.variables}
    return [with_unit(each.name, units[each.name]) for each in shown]


def findings(result: Markers) -> list[str]:
    best, count = result.best, len(result.markers)
    auc = interval(best.auc.estimate, best.auc.lower, best.auc.upper, level=0.95)
    if count == 1:
        p = numbers.p_statement(best.p_value)
        return [Note("The AUC of {name} was {auc}; {p}.", name=best.name, auc=auc, p=p)]
    real = sum(each.beats_chance for each in result.markers.values())
    found: list[str] = [
        Note(
            "After adjustment for their number, {real} of {count} markers discriminated better "
            "than chance.",
            real=real,
            count=count,
        ),
        Note("The highest AUC was that of {name}, {auc}.", name=best.name, auc=auc),
    ]
    pair = result.pairs.iloc[0]
    if real and np.isfinite(pair["p_holm"]):
        gap = interval(pair["difference"], pair["lower"], pair["upper"], signed=True, level=0.95)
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


def _cautions(result: Markers) -> list[str]:
    each, cautions = list(result.markers.values()), list[str]()
    if not any(marker.beats_chance for marker in each):
        cautions.append(Note("No marker is clearly better than chance. Do not use the cut-offs."))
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
    if odd := [m.name for m in each if m.given and np.ptp(_called_counts(m)) == len(m.scores.y)]:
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
