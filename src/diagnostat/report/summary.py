"""A result in brief, for a terminal or a notebook. Nothing here draws."""

import textwrap

from rich.cells import cell_len, set_cell_size

from diagnostat.messages import visible
from diagnostat.report.content import Bullets, Paragraph, Report, Section, Table
from diagnostat.report.language import MEASURES, Say
from diagnostat.report.render.html import to_html
from diagnostat.report.sections.verdict import backwards, verdict
from diagnostat.study.external import ExternalValidation
from diagnostat.study.result import StudyResult

Result = StudyResult | ExternalValidation


def title(result: Result, say: Say) -> str:
    if isinstance(result, StudyResult):
        return say("Diagnostic study of {name} = {event}", **vars(result.cohort.outcome))
    return say("External validation of {name} = {event}", **vars(result.outcome))


def counts(result: Result, say: Say) -> str:
    return say("{rows:,} rows, {events:,} events.", rows=result.rows, events=result.events)


def external_verdict(result: ExternalValidation, say: Say) -> Section:
    figures = {key: say.estimate(value) for key, value in result.performance.items()}
    sentences = [
        say(
            "On these new patients, the saved model {model} has an AUC of {auc}, a calibration "
            "slope of {calibration_slope} and a calibration intercept of {calibration_intercept}. "
            "At its saved threshold, sensitivity is {sensitivity} and specificity {specificity}. "
            "Nothing was refitted. Intervals are 95%.",
            model=result.model,
            **figures,
        )
    ]
    if score := next(iter(result.comparisons), None):
        sentences += [
            say(
                "On the {rows:,} rows that have it, the existing score {column} has an AUC of "
                "{auc}; the model differs from it by {gain} (p = {p:.3g}).",
                rows=len(score.ranking.y),
                column=score.column,
                auc=say.estimate(score.auc),
                gain=say.estimate(score.gain, "+z.3f"),
                p=score.gain.p_value,
            ),
            backwards(score.auc.estimate, say),
        ]
    return Section(say("Verdict"), [Paragraph(say.sentences(sentences))])


def brief(result: Result, say: Say) -> Report:
    notes = [say.note(note) for note in result.notes]
    if isinstance(result, ExternalValidation):
        blocks = [*external_verdict(result, say).blocks]
    else:
        keys = ("auc", "log_loss")
        rows = [
            [name, *(say.estimate(each.held_out[key]) for key in keys)]
            for name, each in {say("Whole procedure"): result.procedure, **result.models}.items()
        ]
        header = [say("Held out"), *(say.note(MEASURES[key]) for key in keys)]
        blocks = [Table(say("Model comparison"), header, rows), *verdict(result, say).blocks]
        if aside := result.cohort.set_aside:
            notes.insert(0, say("Not used as predictors: {columns}.", columns=say.listing(aside)))
    section = Section("", [*blocks, Bullets(notes)])
    return Report(title(result, say), counts(result, say), [section], say)


def as_html(result: Result) -> str:
    return to_html(brief(result, Say()), {}, "notebook.html")


def as_text(result: Result, lang: str = "en") -> str:
    report = brief(result, Say(lang))
    parts = [[report.title, report.subtitle]]
    for block in report.blocks():
        match block:
            case Paragraph(text):
                parts.append(_wrap(text))
            case Bullets(items):
                parts.append([line for item in items for line in _wrap(f"- {item}", "  ")])
            case Table(_, header, rows):
                widths = [max(map(cell_len, column)) for column in zip(header, *rows, strict=True)]
                parts.append(
                    ["  ".join(map(set_cell_size, row, widths)) for row in (header, *rows)]
                )
    return "\n\n".join("\n".join(visible(line).rstrip() for line in part) for part in parts if part)


def _wrap(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(
        text, 96, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
