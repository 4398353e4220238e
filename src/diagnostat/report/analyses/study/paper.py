"""A study's report, in order."""

from collections.abc import Iterator
from dataclasses import replace

from diagnostat.equation.effects import effect_table
from diagnostat.judging.judged import Judged
from diagnostat.report.analyses.study.candidates import candidate_blocks, comparison_sentences
from diagnostat.report.analyses.study.centres import pooled_blocks
from diagnostat.report.analyses.study.checklist import checklist
from diagnostat.report.analyses.study.comparison import comparison_blocks
from diagnostat.report.analyses.study.methods import methods
from diagnostat.report.analyses.study.model import model_blocks, model_supplement
from diagnostat.report.analyses.study.optimism import optimism_blocks
from diagnostat.report.analyses.study.patients import patient_blocks
from diagnostat.report.analyses.study.resampling import resampling_blocks
from diagnostat.report.analyses.study.rivals import rival_blocks
from diagnostat.report.analyses.study.score import score_blocks, totals_table
from diagnostat.report.analyses.study.selection import selection_blocks
from diagnostat.report.analyses.study.shap import rival_shap_blocks, shap_blocks
from diagnostat.report.analyses.study.stability import stability_blocks
from diagnostat.report.calculator import calculator_link
from diagnostat.report.manuscript import Report, compose, refer
from diagnostat.report.nomogram import nomogram_blocks
from diagnostat.report.parts import judging
from diagnostat.report.parts.cohort import note_blocks
from diagnostat.report.parts.curves import curve_figures, figures_sentence, further_blocks
from diagnostat.report.parts.impact import impact_figures
from diagnostat.report.parts.prognosis import prognosis_blocks
from diagnostat.report.parts.subgroups import subgroup_blocks
from diagnostat.study.result import StudyResult
from diagnostat.text.blocks import Block, Heading, Interactive, Paragraph
from diagnostat.text.language import Say
from diagnostat.wording import phrases
from diagnostat.wording.study.cohorts import (
    cohort_sentence,
    development_title,
    judged_apparent,
    judged_cohorts,
    titled_cohorts,
)
from diagnostat.wording.study.verdict import development_sentence, study_title, study_verdict

_OF_EVERY_COHORT = ("roc", "calibration", "decision_curve", "clinical_impact")


def study_report(result: StudyResult, calculator: Interactive | None, say: Say) -> Report:
    cohorts = judged_cohorts(result)
    verdict = [*study_verdict(result, cohorts, say), *calculator_link(calculator, say)]
    # A score has its card, and a nomogram would give it a second kind of points.
    is_drawn = result.predicts and result.equation is not None and not result.equation.unit
    nomogram, points = nomogram_blocks(result.model, say) if is_drawn else ([], [])
    effects = effect_table(
        result.final.equations[result.final.readable], result.cohort.values, result.family
    )
    relied_on = result.permutation_importance.get(result.recommended)
    strongest = effects["variable"] if relied_on is None else relied_on.index
    results = [
        *patient_blocks(result, strongest, say),
        *selection_blocks(result, say),
        *model_blocks(result, effects, nomogram, say),
        *_performance(result, cohorts, say),
        *comparison_blocks(result, say),
        *shap_blocks(result, say),
        *_risk_groups(result, cohorts, bool(nomogram), say),
        *rival_blocks(result, say),
        *score_blocks(result, say),
    ]
    supplement = [
        *filter(None, [calculator]),
        *model_supplement(result, effects, points, say),
        *totals_table(result, say),
        *further_blocks(cohorts, say),
        *subgroup_blocks(
            result.strata,
            result.family,
            cohorts[0].headline,
            say,
            titled_cohorts(result),
            development_title(result),
        ),
        *candidate_blocks(result, say),
        *rival_shap_blocks(result, say),
        *stability_blocks(result, say),
        *resampling_blocks(result, say),
        *note_blocks([*result.cohort.set_aside_notes, *result.notes], say),
        *checklist(result, say),
    ]
    return compose(
        study_title(result, say),
        say,
        verdict=verdict,
        methods=methods(result, cohorts[0], say),
        results=results,
        supplement=supplement,
    )


def _risk_groups(
    result: StudyResult, cohorts: list[Judged], has_nomogram: bool, say: Say
) -> Iterator[Block]:
    development = result.model.development
    if result.predicts and development and development.risk_cuts:
        nomogram = result.nomogram(result.recommended) if has_nomogram else None
        yield from prognosis_blocks(cohorts, development.risk_cuts, say, nomogram)


def _performance(result: StudyResult, cohorts: list[Judged], say: Say) -> Iterator[Block]:
    own, *others = cohorts
    # The papers that select or correct also quote the training patients' own figures.
    apparent = [judged_apparent(result)] if result.plan.select or result.plan.optimism else []
    drawn = [own, *apparent, *others]
    figures = list(curve_figures(drawn, say))
    figures = figures if result.predicts else figures[:1]
    impact = list(impact_figures(drawn, say)) if result.predicts and len(drawn) > 1 else []
    key = _apparent_key(bool(others), say) * bool(apparent)
    sentences = [
        say(
            "In the patients that it was fitted to, the model had {headline}, which is optimistic.",
            headline=phrases.headline_words(each, say),
        )
        for each in apparent
    ]
    sentences.append(development_sentence(result, own, say))
    if result.predicts:
        sentences += [phrases.calibration_sentence(own, say), *phrases.use_sentences(own, say)]
    elif not own.headline.exceeds(result.family.chance):
        sentences.append(say("This was not clearly better than chance."))
    later = [
        text
        for each in others
        for text in (cohort_sentence(each, say), phrases.calibration_sentence(each, say))
    ]
    note = say.sentences(
        [
            say("Cross-validated figures are of the whole modelling procedure."),
            say("The threshold was set anew in each fold.") * bool(own.confusion),
            key,
        ]
    )
    yield Heading(say("Performance"))
    yield Paragraph(
        say.sentences(
            [
                *sentences,
                say("{table} gives every measure.", table=refer("performance")),
                figures_sentence(figures, say),
                say("{figure} shows the clinical impact.", figure=refer("clinical_impact"))
                * bool(impact),
            ]
        )
    )
    yield Paragraph(say.sentences(later))
    yield Paragraph(say.sentences(comparison_sentences(result, say)))
    yield judging.cohorts_table([*apparent, *cohorts], say, note)
    yield from judging.detail_tables([*apparent, *cohorts], say)
    for figure in (*figures, *impact):
        is_shared = figure.name in _OF_EVERY_COHORT
        yield replace(figure, caption=say.sentences([figure.caption, key * is_shared]))
    yield from pooled_blocks(result, say)
    yield from optimism_blocks(result, say)


def _apparent_key(is_validated: bool, say: Say) -> str:
    own = say(
        "Apparent results are of the patients that the model was fitted to, and are optimistic. "
        "Cross-validated ones are of the same patients, each held out in turn."
    )
    others = say("Validation patients were held out throughout.") * is_validated
    return say.sentences([own, others])
