"""The manuscript of a paper about markers and tests."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from diagnostat.biomarkers.result import Marker, Markers
from diagnostat.report.labels_sheet import sheet_file
from diagnostat.report.manuscript import Report, compose, refer
from diagnostat.report.parts.markers.accuracy import accuracy_blocks
from diagnostat.report.parts.markers.combination import combination_blocks
from diagnostat.report.parts.markers.discrimination import discrimination_blocks
from diagnostat.report.parts.markers.methods import marker_methods
from diagnostat.report.parts.markers.stard import stard_checklist, stard_flow
from diagnostat.report.parts.markers.survival import survival_blocks, survival_figures
from diagnostat.report.parts.patients import (
    characteristics_methods,
    characteristics_table,
    flow_figure,
)
from diagnostat.report.voice import report_voice
from diagnostat.report.writing import write_report
from diagnostat.tables.characteristics import Characteristics, by_outcome
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, Heading, Paragraph
from diagnostat.text.language import Say
from diagnostat.validation.survival import median_follow_up
from diagnostat.wording.markers import markers_brief
from diagnostat.wording.outcomes import duration_words
from diagnostat.wording.relabelled import relabelled

_MOST_IN_TABLES = 30


def write_markers(
    result: Markers, out: str | Path, lang: str = "en", *, style: str = "colour"
) -> None:
    """Write report.html, report.docx, the figures, markers.json, markers.csv and pairs.csv.

    Where two tests have cut-offs that were not searched for, mcnemar.csv compares them.

    >>> import tempfile, pandas as pd
    >>> from diagnostat.biomarkers.analysis import markers
    >>> table = pd.DataFrame({"crp": [2, 3, 5, 14, 6, 9, 12, 20.5], "ill": [0] * 4 + [1] * 4})
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_markers(markers(table, "ill"), folder)
    """
    content = json.dumps(result.to_dict(), indent=1, ensure_ascii=False, allow_nan=False)
    write_report(
        markers_report(relabelled(result), report_voice(lang)),
        out,
        {
            "markers.json": content + "\n",
            "markers.csv": result.table.reset_index(),
            "pairs.csv": result.pairs,
            **({} if result.mcnemar.empty else {"mcnemar.csv": result.mcnemar}),
            **sheet_file(result.cohort, out, lang),
        },
        style=style,
    )


def markers_report(result: Markers, say: Say) -> Report:
    cohort, shown = result.cohort, result.leading(_MOST_IN_TABLES)
    positions = [k for k, v in enumerate(cohort.variables) if v.name in {m.name for m in shown}]
    described = by_outcome(
        [cohort.variables[k] for k in positions],
        cohort.values[:, positions],
        cohort.outcome,
        cohort.y,
        tests=cohort.patients is None,
    )
    title, verdict, *_ = markers_brief(result, say)
    first = say.sentences([*cohort.decisions, characteristics_methods(described, say)])
    return compose(
        title,
        say,
        verdict=verdict,
        methods=map(Paragraph, (first, *marker_methods(result, say))),
        results=_results(result, shown, described, say),
        supplement=survival_figures(result, True, say)
        if cohort.outcome.time
        else stard_checklist(say),
    )


def _results(
    result: Markers, shown: Sequence[Marker], described: Characteristics, say: Say
) -> Iterator[Block]:
    cohort, outcome = result.cohort, result.cohort.outcome
    yield Heading(say("Participants"))
    yield Paragraph(say.sentences(_counts(result, say)))
    if outcome.time:
        flow = cohort.flow
        yield flow_figure(flow.read, flow.left_out, {say("Analysed"): cohort.y}, outcome, say)
    else:
        yield stard_flow(result, say)
    yield characteristics_table(described, say("Markers by outcome"), say, over=outcome.name)
    yield from discrimination_blocks(result, shown, say)
    yield from combination_blocks(result, say)
    yield from survival_blocks(result, shown, say)
    yield from accuracy_blocks(result, shown, say)


def _counts(result: Markers, say: Say) -> Iterator[str]:
    cohort, outcome = result.cohort, result.cohort.outcome
    events = cohort.y[:, 1] if outcome.time else cohort.y
    yield say(
        "The analysis included {n:,} records, of which {events:,} ({share}) had the outcome "
        "({flow}, {table}).",
        n=len(events),
        events=int(events.sum()),
        share=numbers.percent(events.mean()),
        flow=refer("flow"),
        table=refer("characteristics"),
    )
    if cohort.patients is not None:
        yield say("They came from {n:,} patients.", n=len(set(cohort.patients.tolist())))
    if outcome.time and (median := median_follow_up(cohort.y)) is not None:
        yield say(
            "The median follow-up was {median}, by the reverse Kaplan–Meier method.",
            median=duration_words(outcome, median),
        )
