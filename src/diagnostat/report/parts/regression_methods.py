"""The Methods of a regression that was specified in advance."""

from collections.abc import Iterator

from diagnostat import __version__
from diagnostat.linear.unpenalized.fit import PRIOR_SD, WEAK_RIDGE
from diagnostat.linear.unpenalized.logistic import FIRTH
from diagnostat.regression.result import Regression
from diagnostat.report.manuscript import cite
from diagnostat.report.parts import design_methods
from diagnostat.report.parts.exposure import exposure_methods
from diagnostat.text.language import Say
from diagnostat.wording.outcomes import event_words

_MOST_NAMED = 12


def regression_methods(result: Regression, say: Say, selected: bool = False) -> list[str]:
    """Two paragraphs: the model, and then its inference. A study may have `selected` its terms."""
    return [say.sentences(part(result, say, selected)) for part in (_model, _inference)]


def _model(result: Regression, say: Say, selected: bool) -> Iterator[str]:
    outcome, facts = result.outcome, result.facts
    yield facts.methods(
        name=outcome.name,
        event=outcome.event,
        what=event_words(outcome),
        first=next(iter(outcome.classes), ""),
        grades=" < ".join(outcome.classes),
        source=cite(*facts.methods_sources),
        check=cite(*facts.assumption.sources) if facts.assumption else "",
    )
    yield from design_methods.follow_up(result, say)
    yield from design_methods.survey(result, say)
    if result.exposure:
        yield from exposure_methods(result, say)
    elif selected:
        yield say("The selected predictors were entered together.")
    elif len(variables := [each.name for each in result.cohort.variables]) > _MOST_NAMED:
        yield say(
            "All {count} predictors were entered together, with no selection.", count=len(variables)
        )
    else:
        yield say(
            "The predictors, entered together with no selection, were {names}.",
            names=say.listing(variables),
        )
    if result.curves:
        yield say(
            "Restricted cubic splines were used for {names}, with Wald tests of non-linearity "
            "{source}.",
            names=say.listing(each.variable for each in result.curves.values()),
            source=cite("harrell2015"),
        )
    factors = dict.fromkeys(factor for term in result.terms.values() for factor in term)
    if logged := [each.label for each in factors if each.is_log]:
        yield say("Logarithms were taken of {names}.", names=say.listing(logged))
    if result.interactions:
        yield say(
            "The model included the interactions {names}.",
            names=say.listing(map(result.label, result.interactions)),
        )
    if "univariable_p" in result.table and not result.exposure:
        yield say("Each predictor was also fitted alone, in the same patients.")


def _inference(result: Regression, say: Say, selected: bool) -> Iterator[str]:
    if result.imputations and result.has_own_imputations:
        yield say(
            "The model was fitted to each of the table's {count} imputed copies, and the results "
            "were pooled by Rubin's rules {pooled}.",
            count=result.imputations,
            pooled=cite("rubin1987", "barnard1999"),
        )
    elif result.imputations:
        yield say(
            "Missing predictors were assumed to be missing at random. They were imputed {count} "
            "times by chained equations that included the outcome {chained}, and the results were "
            "pooled by Rubin's rules {pooled}.",
            count=result.imputations,
            chained=cite("vanbuuren2011"),
            pooled=cite("rubin1987", "barnard1999"),
        )
        yield from design_methods.imputation(result, say)
    elif not selected:
        yield say("No predictor was missing in the patients analysed.")
    if result.separating:
        yield say("The data were separated, so maximum likelihood gave no finite estimates.")
    if result.method == FIRTH:
        yield say(
            "Firth's penalised likelihood was used {source}.",
            source=cite("firth1993", "heinze2002"),
        )
    elif result.method == WEAK_RIDGE:
        yield say(
            "Each coefficient was given a normal prior with a standard deviation of {sd:g}, per "
            "standard deviation of a number or between two levels.",
            sd=PRIOR_SD,
        )
    if result.patients < result.rows and not result.response.survey:
        yield say(
            "Standard errors allowed for repeated records of a patient {source}.",
            source=cite("liang1986"),
        )
    profiled, level = result.slopes["interval"] == "profile", 100 * result.level
    if result.response.survey:
        yield design_methods.survey_inference(result, say)
    elif profiled.all():
        yield say(
            "The {level:g}% confidence intervals and P values are from the profile likelihood.",
            level=level,
        )
    elif profiled.any():
        yield say(
            "The {level:g}% confidence intervals and P values are Wald's, or from the profile "
            "likelihood where noted.",
            level=level,
        )
    elif result.facts.is_amount:
        yield say(
            "The {level:g}% confidence intervals and P values are from the t distribution.",
            level=level,
        )
    else:
        yield say("The {level:g}% confidence intervals and P values are Wald's.", level=level)
    yield say(
        "P values are two-sided and not adjusted for their number. The analysis used diagnostat "
        "{version}.",
        version=__version__,
    )
