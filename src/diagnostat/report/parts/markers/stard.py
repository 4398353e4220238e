"""STARD 2015 (Bossuyt and colleagues, BMJ 2015;351:h5527): its diagram, and its checklist."""

from collections.abc import Iterator
from dataclasses import replace

from diagnostat.biomarkers.result import Markers
from diagnostat.messages import Note
from diagnostat.report.manuscript import refer
from diagnostat.report.parts.patients import flow_figure
from diagnostat.text.blocks import Block, Figure, Heading, TableBlock
from diagnostat.text.labels import short
from diagnostat.text.language import Say

_BLANK, _METHODS = "_" * 16, Note("Methods")
_ESTIMATES = tuple(map(refer, ("aucs", "accuracy", "predictive", "agreement")))
# The item, its topic in our words, and the parts that answer it. None do for the author's.
_ITEMS: tuple[tuple[str, Note, tuple[str, ...]], ...] = (
    ("1", Note("A title or abstract that names a measure of accuracy"), ()),
    ("2", Note("The abstract"), ()),
    ("3", Note("Background, and the test's intended use and clinical role"), ()),
    ("4", Note("The study's aims"), ()),
    ("5", Note("Whether the study was prospective or retrospective"), ()),
    ("6–9", Note("Eligibility, and how, where and when patients were recruited"), ()),
    ("10a–b", Note("The index tests and the reference standard, in enough detail to repeat"), ()),
    ("11", Note("Why this reference standard"), ()),
    (
        "12a",
        Note("The index tests' cut-offs, and whether they were set in advance"),
        (_METHODS, refer("accuracy")),
    ),
    ("12b", Note("The reference standard's cut-off, and why"), ()),
    ("13a–b", Note("Blinding of the tests' readers and of the reference standard's"), ()),
    ("14", Note("How accuracy was estimated and compared"), (_METHODS,)),
    ("15", Note("What was done about indeterminate results"), ()),
    ("16", Note("What was done about blanks"), (_METHODS, refer("flow"))),
    ("17", Note("Analyses of variation in accuracy"), ()),
    ("18", Note("The intended sample size"), ()),
    ("19", Note("The flow of patients, as a diagram"), (refer("flow"),)),
    ("20", Note("Demographic and clinical characteristics"), ()),
    ("21a–b", Note("Severity of disease, and the other patients' diagnoses"), ()),
    ("22", Note("Time and treatment between the test and the reference standard"), ()),
    (
        "23",
        Note("The tests' results by the reference standard's"),
        (refer("characteristics"), refer("two_by_two")),
    ),
    ("24", Note("Accuracy with intervals"), _ESTIMATES),
    ("25", Note("Adverse events of testing"), ()),
    ("26, 27", Note("Limitations, and implications for practice"), ()),
    ("28–30", Note("Registration, protocol and funding"), ()),
)


def stard_flow(result: Markers, say: Say) -> Figure:
    """By the result of the combination, or else of the best marker."""
    cohort, test = result.cohort, result.combined or result.best
    y = cohort.y[test.known]
    sides = {
        say("Test positive"): y[test.called],
        say("Test negative"): y[~test.called],
        say("No result"): cohort.y[~test.known],
    }
    sides = {title: each for title, each in sides.items() if len(each)}
    figure = flow_figure(cohort.flow.read, cohort.flow.left_out, sides, cohort.outcome, say)
    caption = say(
        "Flow of patients. The test is positive if {name} {rule}.",
        name=say("the combination") if result.combined else short(test.name, 60),
        rule=test.positive_if,
    )
    return replace(figure, caption=caption)


def stard_checklist(say: Say) -> Iterator[Block]:
    rows = [
        [item, say.note(topic), say.listing(places) or _BLANK] for item, topic, places in _ITEMS
    ]
    yield Heading(say("STARD 2015 items"))
    yield TableBlock(
        say("Where this report meets the STARD 2015 checklist"),
        [say("Item"), say("Topic"), say("Where")],
        rows,
        say("Only the author can fill the blanks."),
        text_columns=3,
    )
