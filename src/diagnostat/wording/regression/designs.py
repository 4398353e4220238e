"""Counts and notes that are true of late entry, intervals, strata and surveys."""

import math
from collections.abc import Iterator

from diagnostat.regression.result import Regression
from diagnostat.tables.characteristics import Characteristics
from diagnostat.text import numbers
from diagnostat.text.language import Say, interval
from diagnostat.text.measures import Form


def structure(result: Regression, say: Say) -> Iterator[str]:
    design, survey = result.design, result.response.survey
    if result.strata:
        yield say(
            "Patients were compared within the {count:,} strata of {name}.",
            count=result.strata,
            name=design.strata,
        )
    if survey is None:
        return
    units, strata = survey.counts
    if design.psu and design.survey_strata:
        yield say(
            "The sample spans {units:,} sampling units in {strata:,} survey strata.",
            units=units,
            strata=strata,
        )
    elif design.psu:
        yield say("The sample spans {units:,} sampling units.", units=units)
    elif design.survey_strata:
        yield say("The sample spans {strata:,} survey strata.", strata=strata)


def outcome_counts(result: Regression, say: Say) -> Iterator[str]:
    """For intervals, whose share of events means nothing, and for surveys."""
    weighted, y = result.weighted_outcome, result.subjects.y
    if result.events is not None:
        count = int(y[:, 1].sum()) if result.facts.has_time else result.events
        if count < result.events:
            yield say(
                "There were {events:,} events, in {count:,} patients.",
                events=result.events,
                count=count,
            )
        else:
            share = numbers.percent(count / len(y))
            yield (
                say("The event occurred in {count:,} ({share}).", count=count, share=share)
                if weighted is None
                else say("The event occurred in {count:,} of the sample.", count=count)
            )
    if weighted is None:
        return
    form: Form = "unit" if result.facts.is_amount else "percent"
    found = [
        interval(estimate, lower, upper, form, level=result.level)
        for estimate, lower, upper in weighted[["estimate", "lower", "upper"]].to_numpy().tolist()
    ]
    if result.facts.is_amount:
        yield say("The weighted mean was {mean}.", mean=found[0])
    elif result.facts.has_time:
        yield say("The weighted share with an event during follow-up was {share}.", share=found[0])
    elif result.facts.has_event:
        yield say("The weighted prevalence was {share}.", share=found[0])
    else:
        pairs = zip(weighted.index, found, strict=True)
        shares = [say("{label}: {name}", label=label, name=each) for label, each in pairs]
        yield say("The weighted shares were as follows. {shares}.", shares=say("; ").join(shares))


def time_at_risk(result: Regression, say: Say) -> Iterator[str]:
    if result.design.entry and (total := result.person_time):
        yield say(
            "The time at risk, from {entry} to {time}, added up to {total}.",
            entry=result.design.entry,
            time=result.outcome.time,
            total=f"{total:,.0f}" if total >= 1000 else numbers.quantity(total),
        )


def survey_test(result: Regression, stated: str, say: Say) -> str:
    """Of the whole model."""
    fit = say("The weighted R² was {r2}.", r2=numbers.fixed(result.r_squared))
    test = say("The design-based Wald test of the whole model gave {test}.", test=stated)
    if math.isnan(result.overall.p):
        test = say(
            "The survey has too few sampling units for one test of all {count} coefficients.",
            count=result.overall.df,
        )
    return say.sentences([fit * result.facts.is_amount, test])


def table_notes(result: Regression, say: Say) -> Iterator[str]:
    if result.strata:
        yield say("The model is stratified by {name}.", name=result.design.strata)
    if survey := result.response.survey:
        yield say("Estimates are weighted by {name}.", name=result.design.weights) * bool(
            result.design.weights
        )
        yield say("Errors are design-based, with {df:,} degrees of freedom.", df=survey.df)


def characteristics_note(
    result: Regression, described: Characteristics, usual: str, say: Say
) -> str:
    """The note under Table 1."""
    parts = [usual]
    if result.response.survey:
        tests = say(
            "t and F: design-based tests of means, or of ranks where a median is shown; for "
            "categories, F is Rao and Scott's corrected χ² test."
        )
        parts = [
            say(
                "Values are weighted mean ± SD, weighted median (quartiles) or unweighted n "
                "(weighted %) of those recorded. Missing values are counted without weights. "
                "SMD: weighted standardised mean difference, the largest between two groups."
            ),
            tests * any(each.test for each in described.rows),
        ]
    first = say("Each patient is counted once, with the values of their first interval.")
    return say.sentences([*parts, first * result.response.is_split])
