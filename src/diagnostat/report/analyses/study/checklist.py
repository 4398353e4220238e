"""Where the report meets each TRIPOD+AI item (Collins and colleagues, BMJ 2024;385:e078378)."""

from collections.abc import Iterator

from diagnostat.messages import Note
from diagnostat.report.manuscript import refer
from diagnostat.study.result import StudyResult
from diagnostat.text.blocks import Block, Heading, TableBlock
from diagnostat.text.language import Say

_BLANK, _METHODS, _SUPPLEMENT = "_" * 16, Note("Methods"), Note("Supplement")
# The item, its topic in our words, and the parts that answer it. None do for the author's.
_ITEMS: tuple[tuple[str, Note, tuple[str, ...]], ...] = (
    ("1", Note("A title with the population and the outcome"), ()),
    ("2", Note("The abstract"), ()),
    ("3a–c", Note("Clinical context, intended use and known inequalities"), ()),
    ("4", Note("The study's aims"), ()),
    ("5a–b", Note("Where and when the data were collected"), ()),
    ("6a–c", Note("Setting, eligibility and treatments"), ()),
    ("7", Note("How the data were prepared and checked"), (_METHODS,)),
    ("8a–c", Note("How the outcome was established, by whom, and blinding"), ()),
    ("9a", Note("Why these candidate predictors"), ()),
    ("9b–c", Note("How predictors were measured, and by whom"), ()),
    ("10", Note("Whether the sample is large enough"), (_METHODS,)),
    ("11", Note("What was done about blanks"), (_METHODS, refer("characteristics"))),
    (
        "12a–c",
        Note("Use of the data, predictors' forms, model building and validation"),
        (_METHODS,),
    ),
    ("12d, 23b", Note("Differences between centres"), (_SUPPLEMENT,)),
    ("12e", Note("Measures of performance"), (_METHODS,)),
    ("13", Note("Handling of class imbalance"), (_METHODS, _SUPPLEMENT)),
    ("14", Note("Steps toward fairness"), ()),
    ("15", Note("The model's output and threshold"), (_METHODS, refer("performance"))),
    ("16", Note("How the evaluation data differ from the training data"), ()),
    ("17", Note("Ethical approval and consent"), ()),
    ("18a–f", Note("Funding, interests, protocol, registration, data and code"), ()),
    ("19", Note("Patients' and the public's involvement"), ()),
    (
        "20a–b, 21",
        Note("Flow, characteristics and numbers of patients"),
        (refer("flow"), refer("characteristics")),
    ),
    ("22", Note("The full model"), (_SUPPLEMENT,)),
    ("23a", Note("Performance with intervals"), (refer("performance"),)),
    ("25, 26", Note("Interpretation and limitations"), ()),
    ("27a–c", Note("Use in practice, and next steps"), ()),
)


def checklist(result: StudyResult, say: Say) -> Iterator[Block]:
    file = "model.zip" if result.saved_models else _BLANK
    unused = {
        "10": _BLANK if result.sample_size is None else "",
        "16": refer("by_cohort") if result.cohorts else "",
        "12d, 23b": say("Not examined") if result.scheme.kind != "split_by" else "",
        "13": say("No resampling was used") if not result.resampling else "",
        "22": file if result.equation is None else "",
    }
    rows = [
        [
            item,
            say.note(topic),
            unused.get(item) or (say.listing(places) if places else _BLANK),
        ]
        for item, topic, places in _ITEMS
    ]
    yield Heading(say("TRIPOD+AI items"))
    yield TableBlock(
        say("Where this report meets the TRIPOD+AI checklist"),
        [say("Item"), say("Topic"), say("Where")],
        rows,
        say(
            "Only the author can fill the blanks. Items 12f, 12g, 20c and 24 concern the "
            "evaluation or updating of an existing model."
        ),
        text_columns=3,
    )
