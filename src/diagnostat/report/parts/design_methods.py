"""The Methods' sentences on late entry, intervals, strata and surveys."""

from collections.abc import Iterator

from diagnostat.regression.result import Regression
from diagnostat.report.manuscript import cite
from diagnostat.report.parts.patients import characteristics_methods
from diagnostat.tables.characteristics import Characteristics
from diagnostat.text.language import Say


def characteristics(result: Regression, described: Characteristics, say: Say) -> str:
    if result.response.survey is None:
        return characteristics_methods(described, say)
    summaries = say(
        "Continuous variables are given as weighted mean ± SD, or as weighted median (quartiles) "
        "if skewed, and categorical variables as unweighted n (weighted %)."
    )
    tests = say(
        "Groups were compared by design-based tests of means or of ranks, and by the χ² test with "
        "Rao and Scott's second-order correction {source}.",
        source=cite("lumley2013", "rao1984"),
    )
    return say.sentences([summaries, tests * any(each.test for each in described.rows)])


def follow_up(result: Regression, say: Say) -> Iterator[str]:
    span = {"entry": result.design.entry, "time": result.outcome.time}
    if result.response.is_split:
        yield say(
            "Each patient's follow-up was divided into intervals from {entry} to {time}, in the "
            "counting-process form {source}.",
            **span,
            source=cite("andersen1982"),
        )
        if result.time_varying:
            yield say(
                "The values of {names} were updated at the start of each interval.",
                names=say.listing(result.time_varying),
            )
        if result.events != result.subjects.y[:, 1].sum():
            yield say("The event could recur, and every occurrence was counted.")
    elif result.design.entry:
        yield say(
            "Patients were at risk only from {entry} until {time}, which allows for late entry "
            "(left truncation).",
            **span,
        )
    if result.strata:
        yield say(
            "The model was stratified by {name}, with a baseline hazard for each stratum.",
            name=result.design.strata,
        )


def survey(result: Regression, say: Say) -> Iterator[str]:
    design, found = result.design, result.response.survey
    if found is None:
        return
    if design.weights:
        yield say("The fit was weighted by {name}.", name=design.weights)
    else:
        yield say("Every participant had the same weight.")
    if design.psu:
        yield say("The primary sampling units were given by {name}.", name=design.psu)
    else:
        yield say("Each participant was taken as a sampling unit.")
    if design.survey_strata:
        yield say("The survey's strata were given by {name}.", name=design.survey_strata)
    if result.rows < result.table_rows:
        yield say("The rows analysed were treated as a subpopulation of the whole sample.")
    if found.lonely_strata:
        yield say("A stratum's only unit was centred at the mean of all units.")


def survey_inference(result: Regression, say: Say) -> str:
    assert result.response.survey is not None
    return say(
        "Standard errors are design-based, by Taylor linearisation {binder}. The {level:g}% "
        "confidence intervals and P values are Wald's, on the design's {df:,} degrees of freedom "
        "(sampling units less strata), with adjusted F tests for several coefficients {korn}.",
        level=100 * result.level,
        df=result.response.survey.df,
        binder=cite("binder1983"),
        korn=cite("korn1990"),
    )


def imputation(result: Regression, say: Say) -> Iterator[str]:
    design = result.design
    names = [design.entry, result.strata and design.strata, design.weights, design.psu]
    if used := [name for name in names if name]:
        yield say("The imputation also allowed for {names}.", names=say.listing(used))
