"""How the table was read, and who is in it."""

from collections.abc import Iterator, Sequence

from diagnostat.messages import Note
from diagnostat.report.content import Block, Bullets, Heading, Paragraph, Section, Table
from diagnostat.report.language import Say, quantity
from diagnostat.study.analyses.characteristics import Characteristic
from diagnostat.study.result import StudyResult
from diagnostat.tables.outcome import Outcome

_REASONS: dict[str, str] = {
    note: note
    for note in (
        Note("identifier"),
        Note("row counter"),
        Note("constant"),
        Note("empty"),
        Note("date"),
        Note("free text"),
        Note("unnamed"),
        Note("several numbers in a cell"),
        Note("too many levels"),
    )
}


def data(result: StudyResult, say: Say) -> Section:
    cohort = result.cohort
    numeric = sum(not variable.levels for variable in cohort.variables)
    reading = say(
        "The outcome is {outcome}, and the event is {event}. The candidate predictors are "
        "{numeric} numeric and {categorical} categorical variable{categorical:plural}.",
        outcome=cohort.outcome.name,
        event=cohort.outcome.event,
        numeric=numeric,
        categorical=len(cohort.variables) - numeric,
    )
    aside = [
        say(
            "Set aside ({reason}): {columns}.",
            reason=_REASONS.get(reason, reason),
            columns=say.listing((n for n, why in cohort.set_aside.items() if why == reason), 30),
        )
        for reason in dict.fromkeys(cohort.set_aside.values())
    ]
    flow = [
        (say("In the table"), result.cohort.flow.read),
        (say("Left out, with no outcome"), result.cohort.flow.read - result.rows),
        (say("Analysed"), result.rows),
        (say("Of those, with the event"), result.events),
        (say("Of those, with a predictor blank and imputed"), result.incomplete_rows),
        (say("Different patients"), result.patients),
        (say("Flagged for a second look in flagged_rows.csv, and kept"), len(result.flagged_rows)),
    ]
    blocks: list[Block] = [
        Paragraph(say.sentences([reading, *aside])),
        Table(say("Flow of rows"), ["", say("Rows")], [[label, f"{n:,}"] for label, n in flow]),
        baseline_table(result.characteristics, cohort.outcome, result.rows, result.events, say),
    ]
    return Section(say("Data"), [*blocks, *notes(result.notes, say)])


def notes(said: Sequence[str], say: Say) -> list[Block]:
    return [Heading(say("Notes")), Bullets([say.note(note) for note in said])] if said else []


def baseline_table(
    described: Sequence[Characteristic], outcome: Outcome, rows: int, events: int, say: Say
) -> Table:
    groups = ((say("All"), rows), (outcome.non_event, rows - events), (outcome.event, events))
    return Table(
        say("Characteristics by {outcome}", outcome=outcome.name),
        [
            say("Variable"),
            say("Level"),
            *(f"{label} (n = {n:,})" for label, n in groups),
            say("Missing"),
        ],
        [row for each in described for row in _rows(each, rows, say)],
        say(
            "Median (quartiles), or count (% of those recorded). The first level is the reference."
        ),
        text_columns=2,
    )


def _rows(each: Characteristic, total: int, say: Say) -> Iterator[list[str]]:
    missing = f"{each.missing:,} ({each.missing / total:.1%})" if each.missing else "0"
    if not each.variable.levels:
        cells = [
            say("{estimate} ({lower} to {upper})", lower=low, estimate=middle, upper=high)
            for low, middle, high in (map(quantity, row) for row in each.quartiles)
        ]
        yield [f"{each.variable.name} {each.variable.unit}".rstrip(), "", *cells, missing]
    for k, level in enumerate(each.variable.levels):
        pairs = zip(each.counts[:, k], each.shares[:, k], strict=True)
        cells = [f"{count:,} ({share:.1%})" for count, share in pairs]
        yield ["" if k else each.variable.name, level, *cells, "" if k else missing]
