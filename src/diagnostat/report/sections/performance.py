"""How well the headline predictions discriminate, calibrate and serve decisions."""

from collections.abc import Iterator, Sequence
from functools import partial

from diagnostat.report import plots
from diagnostat.report.content import Block, Figure, Paragraph, Section, Table
from diagnostat.report.figures.performance import SQUARE
from diagnostat.report.language import MEASURES, Say
from diagnostat.study.analyses.subgroups import Strata
from diagnostat.study.result import StudyResult
from diagnostat.tables.outcome import Outcome
from diagnostat.validation.confusion import Confusion

_BY_STRATUM = ("auc", "sensitivity", "specificity", "calibration_intercept")


def performance(result: StudyResult, say: Say) -> Section:
    procedure = result.procedure
    rows = [
        [say.note(MEASURES[key]), say.estimate(value), say.estimate(procedure.apparent[key])]
        for key, value in procedure.held_out.items()
    ]
    blocks: list[Block] = [
        Table(
            say("Performance of the whole procedure"),
            ["", say("Held out"), say("Apparent")],
            rows,
            say(
                "Estimate (95% interval). Apparent figures are optimistic; quote the held-out ones."
            ),
        ),
        *curve_figures(result, say),
        Paragraph(
            say(
                "The final model calls a risk of {threshold:.4g} or more positive. In validation, "
                "each fold used the threshold from its own training rows.",
                threshold=result.model.thresholds[result.recommended],
            )
        ),
        *threshold_tables(result.confusion, result.cohort.outcome, say),
        *strata_tables(result.strata, say),
    ]
    return Section(say("Performance"), blocks)


def curve_figures(result: plots.Validated, say: Say) -> Iterator[Figure]:
    calibration = say(
        "Calibration: a smooth curve with its 95% band, and equal groups of patients."
    )
    decision = say("Decision curve. A model is of use where it lies above both defaults.")
    roc = say("ROC curve.")
    if next(iter(result.comparisons), None) is not None:
        rows = say(
            "All curves are of the {rows:,} rows that have a score.",
            rows=len(next(iter(result.comparisons), None).rows),
        )
        roc = say.sentences([roc, rows])
        decision = say.sentences([decision, rows * isinstance(result, StudyResult)])
    for name, caption, plot in (
        ("roc", roc, plots.plot_roc),
        ("calibration", calibration, plots.plot_calibration),
        ("decision_curve", decision, plots.plot_decision_curve),
    ):
        yield Figure(name, caption, partial(plot, result, lang=say.lang), SQUARE)


def threshold_tables(table: Confusion, outcome: Outcome, say: Say) -> Iterator[Table]:
    def count(value: float) -> str:
        return f"{value:,.1f}".removesuffix(".0")

    yield Table(
        say("The 2 x 2 table at the threshold"),
        ["", *(f"{outcome.name} = {label}" for label in (outcome.event, outcome.non_event))],
        [
            [say("Called positive"), count(table.true_positives), count(table.false_positives)],
            [say("Called negative"), count(table.false_negatives), count(table.true_negatives)],
        ],
        say("Rows of this sample, averaged over any repeats."),
    )
    rows = [
        [say.note(MEASURES[k]), say.estimate(e)] for k, e in table.measures.items() if k in MEASURES
    ]
    yield Table(say("Measures at the threshold"), ["", say("Estimate (95% interval)")], rows)


def strata_tables(found: Sequence[Strata], say: Say) -> Iterator[Table]:
    for each in found:
        rows = [
            [
                say("(blank)") if stratum.level is None else stratum.level,
                f"{stratum.events:,} / {stratum.rows:,}",
                *(say.estimate(stratum.performance[key], "z.2f") for key in _BY_STRATUM),
            ]
            for stratum in each.strata
        ]
        header = [each.column, say("Events / rows"), *(say.note(MEASURES[k]) for k in _BY_STRATUM)]
        yield Table(say("Performance by {column}", column=each.column), header, rows)
