"""The sections of an external validation's report."""

from diagnostat.report.content import Block, Paragraph, Section, Table
from diagnostat.report.language import MEASURES, Say
from diagnostat.report.sections.data import baseline_table, notes
from diagnostat.report.sections.performance import curve_figures, strata_tables, threshold_tables
from diagnostat.report.summary import external_verdict
from diagnostat.study.analyses.characteristics import characteristics
from diagnostat.study.external import ExternalValidation


def external_sections(result: ExternalValidation, say: Say) -> list[Section]:
    rows = [[say.note(MEASURES[key]), say.estimate(e)] for key, e in result.performance.items()]
    baseline = baseline_table(
        characteristics(result.cohort.variables, result.cohort.values, result.cohort.y),
        result.outcome,
        result.rows,
        result.events,
        say,
    )
    performance: list[Block] = [
        Table(say("Performance on the new patients"), ["", say("Estimate (95% interval)")], rows),
        *curve_figures(result, say),
        Paragraph(
            say("A risk of {threshold:.4g} or more is called positive.", threshold=result.threshold)
        ),
        *threshold_tables(result.confusion, result.outcome, say),
        *strata_tables(result.strata, say),
    ]
    return [
        external_verdict(result, say),
        Section(say("Data"), [baseline, *notes(result.notes, say)]),
        Section(say("Performance"), performance),
    ]
