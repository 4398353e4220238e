"""The report of a saved model's validation in new patients."""

from collections.abc import Iterator

from diagnostat import __version__
from diagnostat.equation.card import score_card
from diagnostat.equation.equation import Equation
from diagnostat.judging.judged import Judged
from diagnostat.report.manuscript import Report, cite, compose, refer
from diagnostat.report.parts import judging
from diagnostat.report.parts.card import card_table, risks_table
from diagnostat.report.parts.cohort import described, flow_sentence, note_blocks, outcome_sentence
from diagnostat.report.parts.curves import curve_figures, figures_sentence, further_blocks
from diagnostat.report.parts.equation import equation_blocks
from diagnostat.report.parts.incidence import incidence_blocks
from diagnostat.report.parts.patients import (
    MOST_VARIABLES,
    characteristics_table,
    flow_figure,
    summaries_methods,
)
from diagnostat.report.parts.prognosis import prognosis_blocks
from diagnostat.report.parts.scores import existing_score_blocks
from diagnostat.report.parts.subgroups import subgroup_blocks
from diagnostat.serving.external import ExternalValidation
from diagnostat.tables.characteristics import side_by_side, summarise
from diagnostat.text.blocks import Block, Heading, Paragraph, TableBlock
from diagnostat.text.language import Say
from diagnostat.wording.phrases import model_words
from diagnostat.wording.prognosis import follow_up_sentence
from diagnostat.wording.validation import (
    cohort_name,
    judged_cohort,
    validation_sentences,
    validation_title,
    validation_verdict,
)


def validation_report(result: ExternalValidation, say: Say) -> Report:
    judged = judged_cohort(result)
    return compose(
        validation_title(result, say),
        say,
        verdict=validation_verdict(result, judged, say),
        methods=[*validation_methods(result, judged, say), software(say)],
        results=[*patient_blocks(result, judged, say), *_performance(result, judged, say)],
        supplement=_supplement(result, judged, say),
    )


def validation_methods(result: ExternalValidation, judged: Judged, say: Say) -> Iterator[Block]:
    cohort, development = result.cohort, result.saved.development
    data = [
        outcome_sentence(cohort.outcome, say),
        say(
            "We evaluated {model}, which has {n} predictor{n:plural}, with its coefficients fixed.",
            model=model_words(result.model, say),
            n=len(result.saved.used(result.model)),
        ),
        say("It had been developed on {n:,} patients.", n=development.rows) if development else "",
        *cohort.decisions,
        say("Missing values were handled as in its development."),
        summaries_methods(cohort.patients is None and cohort.outcome.time is None, say),
    ]
    measures = list(judging.measures_methods(judged, say))
    if result.predictions.prevalence is not None:
        measures.append(
            say(
                "Patients are reweighted to a prevalence of {value:g}.",
                value=result.predictions.prevalence,
            )
        )
    if result.threshold is not None:
        own = result.cutoffs == result.saved.cutoffs[result.model]
        measures.append(
            say("The threshold was that of its development.")
            if own
            else say("The threshold was set for this validation.")
        )
    yield from (Paragraph(say.sentences(each)) for each in (data, measures))


def software(say: Say) -> Paragraph:
    return Paragraph(
        say(
            "Analyses used diagnostat {version}. Reporting follows TRIPOD+AI {source}.",
            version=__version__,
            source=cite("collins2024"),
        )
    )


def patient_blocks(result: ExternalValidation, judged: Judged, say: Say) -> Iterator[Block]:
    cohort, shown = result.cohort, result.saved.used(result.model)[:MOST_VARIABLES]
    tables = []
    if shown:
        caption = say("Characteristics of the patients, by outcome")
        tables = [
            characteristics_table(described(cohort, shown), caption, say, over=cohort.outcome.name),
            *_by_cohort(result, shown, say),
        ]
    where = say(
        "Their characteristics are given in {tables}.",
        tables=say.listing(refer(each.name) for each in tables),
    )
    yield Heading(say("Study population"))
    followed = follow_up_sentence([judged], [""], say)
    yield Paragraph(say.sentences([flow_sentence(cohort, say), followed, where * bool(tables)]))
    yield flow_figure(
        cohort.flow.read,
        cohort.flow.left_out,
        {say.note(judged.title): cohort.y},
        cohort.outcome,
        say,
    )
    yield from tables
    yield from incidence_blocks(cohort, shown, say)


def development_column(result: ExternalValidation, say: Say) -> judging.CohortColumn | None:
    if (found := result.saved.development) is None:
        return None
    measures, name = result.development_performance, cohort_name(result, "development")
    return judging.CohortColumn(
        say("{cohort} (cross-validated)", cohort=name) if name else say("Development (held out)"),
        found.rows,
        found.events,
        found.events_by_horizon,
        measures,
        result.saved.cutoffs[result.model],
    )


def _by_cohort(result: ExternalValidation, shown: list[int], say: Say) -> Iterator[TableBlock]:
    if (development := result.saved.development) is None or result.is_development:
        return
    variables = [result.cohort.variables[j] for j in shown]
    first, second = (cohort_name(result, key) for key in ("development", "validation"))
    cohorts = {
        first or say("Development"): [development.summaries[j] for j in shown],
        second or say("Validation"): [
            summarise(result.cohort.variables[j], result.cohort.values[:, j]) for j in shown
        ],
    }
    caption = say("Characteristics of the patients, by cohort")
    yield characteristics_table(
        side_by_side(variables, cohorts), caption, say, name="by_cohort", missing_rows=True
    )


def _performance(result: ExternalValidation, judged: Judged, say: Say) -> Iterator[Block]:
    figures = list(curve_figures([judged], say))
    where = say("{table} gives every measure.", table=refer("performance"))
    yield Heading(say("Performance"))
    yield Paragraph(
        say.sentences(
            [*validation_sentences(result, judged, say), where, figures_sentence(figures, say)]
        )
    )
    yield judging.cohorts_table([judged], say, earlier=development_column(result, say))
    yield from judging.detail_tables([judged], say)
    yield from figures
    development, is_final = result.saved.development, result.model == result.saved.recommended
    cuts = development.risk_cuts if development and is_final else ()
    yield from prognosis_blocks([judged], cuts, say)
    yield from existing_score_blocks(result.comparisons, {}, result.family, say)


def _supplement(result: ExternalValidation, judged: Judged, say: Say) -> Iterator[Block]:
    model = result.saved.models[result.model]
    if isinstance(model, Equation) and model.unit and model.n_terms:
        yield Heading(say("Points score"))
        yield card_table(card := score_card(model), result.saved, result.model, result.cutoffs, say)
        yield risks_table(card, result.family, say)
    elif isinstance(model, Equation):
        yield Heading(say("The equation"))
        yield from equation_blocks(result.saved, result.model, say)
    yield from further_blocks([judged], say)
    yield from subgroup_blocks(result.strata, result.family, judged.headline, say)
    yield from note_blocks(result.notes, say)
