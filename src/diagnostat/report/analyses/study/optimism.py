"""The bootstrap's correction for optimism: its Methods, its table and its calibration curve."""

from collections.abc import Iterator
from functools import partial

from diagnostat.report.figures.performance import SQUARE, draw_calibration
from diagnostat.report.manuscript import cite, refer
from diagnostat.report.parts.performance import paneled
from diagnostat.study.analyses.optimism import FEWEST_FOR_INTERVALS, Optimism
from diagnostat.study.result import StudyResult
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, Figure, Heading, Paragraph, TableBlock
from diagnostat.text.language import Say
from diagnostat.text.log_measures import measure_title, on_model_scale
from diagnostat.text.measures import MEASURES
from diagnostat.validation.intervals import Estimate
from diagnostat.wording.outcomes import dichotomy_words, subject_words, target_words
from diagnostat.wording.study.optimism import corrected_sentence, disagreement_sentence

_SHOWN = (
    *("c_index", "auc", "r2", "rmse", "mae", "calibration_slope", "calibration_intercept"),
    *("brier", "sensitivity", "specificity"),
)
_MOST_PANELS = 6


def optimism_methods(result: StudyResult, say: Say) -> Iterator[str]:
    if (found := result.optimism) is None:
        return
    yield say(
        "Apparent performance was also corrected for optimism by Harrell's bootstrap {source}.",
        source=cite("harrell1996"),
    )
    if result.recipe.selector is None:
        yield say(
            "The whole procedure was repeated in each of {n:,} sample{n:plural} of patients, drawn "
            "with replacement.",
            n=found.n_samples,
        )
    else:
        yield say(
            "The whole procedure, including the selection of the predictors, was repeated in each "
            "of {n:,} sample{n:plural} of patients, drawn with replacement.",
            n=found.n_samples,
        )
    if result.recipe.prevalence is not None:
        yield say("Cases and controls were drawn separately.")
    if result.recipe.has_inference and result.incomplete_rows:
        yield say("Missing values were imputed in each sample as they were in each fold.")
    if result.cohort.patients is not None:
        yield say("Each patient was drawn with all their records.")
    yield say(
        "Optimism was the mean difference between a model's performance in its own sample and in "
        "the original patients."
    )
    if found.n_samples >= FEWEST_FOR_INTERVALS:
        yield say("The standard deviation of those differences gave the confidence intervals.")


def optimism_blocks(result: StudyResult, say: Say) -> Iterator[Block]:
    if (found := result.optimism) is None:
        return
    figures = [_calibration(result, found, say)] if found.curves and result.predicts else []
    has_risks = not result.family.facts.is_amount
    sentences = [
        corrected_sentence(result, say),
        disagreement_sentence(result, say),
        say("{table} gives the other measures.", table=refer("optimism")),
        say("{figure} shows the corrected calibration.", figure=refer("corrected_calibration"))
        * bool(figures),
        say(
            "No calibration curve could be corrected, because the apparent risks hardly vary, or "
            "separate the outcomes."
        )
        * (has_risks and not found.curves),
    ]
    yield Heading(say("Bootstrap validation"))
    yield Paragraph(say.sentences(sentences))
    yield _table(result, found, say)
    yield from figures


def _table(result: StudyResult, found: Optimism, say: Say) -> TableBlock:
    own, outcome = result.procedure, result.cohort.outcome
    keys = [key for key in on_model_scale(_SHOWN, found.corrected) if key in found.corrected]
    rows = [
        [
            say.note(measure_title(key, found.corrected)),
            _bare(key, own.apparent[key].estimate, say),
            _bare(key, found.optimism[key], say),
            say.measure(key, found.corrected[key]),
            say.measure(key, own.held_out[key]),
        ]
        for key in keys
    ]
    note = [
        say("The corrected figure is the apparent one less its optimism."),
        say("Values in brackets are 95% confidence intervals."),
        say("Except for the C-index, measures are of {target}.", target=target_words(outcome, say))
        * outcome.facts.has_time,
        say("Sensitivity and specificity are at the lower threshold.") * bool(result.zones),
    ]
    header = [
        say("Measure"),
        say("Apparent"),
        say("Optimism"),
        say("Corrected"),
        say("Cross-validated"),
    ]
    caption = say(
        "Performance corrected for optimism in {n:,} bootstrap sample{n:plural}", n=found.n_samples
    )
    return TableBlock(caption, header, rows, say.sentences(note), name="optimism")


def _bare(key: str, value: float, say: Say) -> str:
    """Rounded first, or an apparent intercept would show the fit's rounding error."""
    places = {"coarse": 2, "decimal": 3, "percent": 3}.get(MEASURES[key].form)
    return say.measure(key, Estimate(value if places is None else round(value, places)))


def _calibration(result: StudyResult, found: Optimism, say: Say) -> Figure:
    outcome, shown = result.cohort.outcome, list(found.curves.items())[:_MOST_PANELS]
    curves = {say.note(dichotomy_words(outcome, label, say)): each for label, each in shown}
    draws = {
        title: partial(
            draw_calibration,
            {say("Corrected"): each.corrected, say("Apparent"): each.apparent},
            None,
            say=say,
        )
        for title, each in curves.items()
    }
    errors = [numbers.fixed(each.mean_error) for each in curves.values()]
    if len(curves) > 1:
        errors = [
            say("{error} for {target}", error=error, target=title)
            for title, error in zip(curves, errors, strict=True)
        ]
    several = subject_words(outcome, say) if outcome.horizons else outcome.name
    caption = [
        say(
            "Calibration for {target} in the patients that the model was fitted to: the apparent "
            "curve, and that curve corrected for optimism in {n:,} bootstrap sample{n:plural}.",
            target=next(iter(curves)) if len(curves) == 1 else several,
            n=found.n_samples,
        ),
        say("The corrected curve's mean absolute error was {errors}.", errors=say.listing(errors)),
        say("The first {shown} of {count} are shown.", shown=len(shown), count=len(found.curves))
        * (len(shown) < len(found.curves)),
    ]
    return paneled("corrected_calibration", say.sentences(caption), draws, SQUARE)
