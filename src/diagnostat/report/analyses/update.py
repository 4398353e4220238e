"""The report of a saved model's update for new patients."""

from collections.abc import Iterator

from diagnostat.equation.equation import Equation
from diagnostat.fitted.development import STEPS
from diagnostat.report.analyses.validation import (
    development_column,
    patient_blocks,
    software,
    validation_methods,
)
from diagnostat.report.calculator import calculator_link
from diagnostat.report.manuscript import Report, cite, compose, refer
from diagnostat.report.nomogram import nomogram_blocks
from diagnostat.report.parts import judging
from diagnostat.report.parts.cohort import note_blocks
from diagnostat.report.parts.curves import curve_figures, figures_sentence, further_blocks
from diagnostat.report.parts.equation import equation_blocks
from diagnostat.report.parts.prognosis import prognosis_blocks
from diagnostat.serving.update import ModelUpdate
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, Heading, Interactive, Paragraph, TableBlock
from diagnostat.text.language import Say
from diagnostat.wording.update import (
    before_and_after,
    update_paragraphs,
    update_title,
    update_verdict,
)
from diagnostat.wording.validation import judged_cohort


def update_report(result: ModelUpdate, calculator: Interactive | None, say: Say) -> Report:
    cohorts, saved = before_and_after(result), result.model
    figures, model = list(curve_figures(cohorts, say)), saved.models[saved.recommended]
    where = say(
        "{steps} gives the tests of each step, and {table} the performance.",
        steps=refer("steps"),
        table=refer("performance"),
    )
    equation: list[Block] = []
    nomogram: list[Block] = []
    if isinstance(model, Equation):
        nomogram, points = nomogram_blocks(saved, say)
        equation = [
            Heading(say("The equation")),
            *equation_blocks(saved, saved.recommended, say),
            *points,
        ]
    drawn = say("{figure} gives the updated model as a nomogram.", figure=refer("nomogram")) * bool(
        nomogram
    )
    results = [
        *patient_blocks(result.before, judged_cohort(result.before), say),
        Heading(say("Performance")),
        *map(Paragraph, update_paragraphs(result, *cohorts, say)),
        Paragraph(say.sentences([where, figures_sentence(figures, say), drawn])),
        _steps(result, say),
        judging.cohorts_table(cohorts, say, earlier=development_column(result.before, say)),
        *judging.detail_tables(cohorts, say),
        *figures,
        *nomogram,
        *prognosis_blocks(
            cohorts[1:], saved.development.risk_cuts if saved.development else (), say
        ),
    ]
    return compose(
        update_title(result, say),
        say,
        verdict=[*update_verdict(result, *cohorts, say), *calculator_link(calculator, say)],
        methods=[
            *validation_methods(result.before, cohorts[0], say),
            Paragraph(say.sentences(_methods(result, say))),
            software(say),
        ],
        results=results,
        supplement=[
            *filter(None, [calculator]),
            *equation,
            *further_blocks(cohorts, say),
            *note_blocks(result.before.notes, say),
        ],
    )


def _methods(result: ModelUpdate, say: Say) -> Iterator[str]:
    yield say(
        "We then considered three steps of updating {source}: a new intercept, a new intercept and "
        "slope, and refitting the coefficients with shrinkage toward their recalibrated values.",
        source=cite("steyerberg2004"),
    )
    if result.is_specified:
        yield say("The step that was taken was specified in advance.")
    else:
        yield say(
            "Each was tested against the one before it, and the last with P < 0.05/3 was taken."
        )
    yield say(
        "The whole of this was validated by {folds}-fold cross-validation.",
        folds=result.scheme.n_folds,
    )
    yield say.note(result.model.origin)
    if not result.before.family.facts.is_amount:
        yield say(
            "After updating, the AUC or C-index is the figure before it plus the change within "
            "the folds."
        )


def _steps(result: ModelUpdate, say: Say) -> TableBlock:
    steps, folds = ["none", *result.p_values], result.chosen.total()
    rows = [
        [
            say.note(STEPS[step]),
            numbers.p_value(result.p_values[step]) if step in result.p_values else "",
            f"{result.chosen[step]}/{folds}",
        ]
        for step in steps
    ]
    note = say("Each P value is against the step above. The step in bold was taken.")
    header = [say("Step"), "P", say("Folds in which it was taken")]
    return TableBlock(
        say("Steps of updating"),
        header,
        rows,
        note,
        strong=[steps.index(result.method)],
        name="steps",
    )
