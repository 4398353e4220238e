"""The tables and sentences on how a model did in each cohort, for any kind of outcome."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from diagnostat.judging.judged import Judged
from diagnostat.report.manuscript import cite
from diagnostat.report.parts.incidence import incidence_methods
from diagnostat.report.parts.performance import performance_table, two_by_two
from diagnostat.text import numbers
from diagnostat.text.blocks import TableBlock
from diagnostat.text.language import Interval, Say
from diagnostat.text.measures import MEASURES
from diagnostat.validation.curves import hosmer_lemeshow
from diagnostat.validation.intervals import Estimate
from diagnostat.wording.log_outcome import measures_sentence
from diagnostat.wording.outcomes import dichotomy_words, horizon_words, in_order, target_words
from diagnostat.wording.phrases import threshold_words

_OVERALL = (
    "c_index",
    "auc",
    "log_r2",
    "log_rmse",
    "r2",
    "rmse",
    "mae",
    "interval_coverage",
    "calibration_slope",
    "calibration_intercept",
    "observed_expected",
    "brier",
)
_AT_THRESHOLD = (
    "sensitivity",
    "specificity",
    "ppv",
    "npv",
    "accuracy",
    "positive_likelihood_ratio",
    "negative_likelihood_ratio",
)
_BY_DICHOTOMY = ("auc", "calibration_slope", "observed_expected", "brier")


class CohortColumn(NamedTuple):
    """One cohort's figures in the table of performance."""

    title: str
    rows: int
    events: int | None
    events_by_horizon: int | None  # None too if an earlier release saved the model
    measures: Mapping[str, Interval]
    cutoffs: Mapping[str, float]


def measures_methods(judged: Judged, say: Say) -> Iterator[str]:
    """Sentences for the Methods."""
    outcome = judged.family.outcome
    yield incidence_methods(outcome, say)
    if outcome.facts.is_amount:
        yield say(
            "Accuracy was measured by R², the root mean squared error and the mean absolute error, "
            "and calibration by the slope of the observed on the predicted values. The 90% "
            "prediction intervals came from out-of-fold errors {vovk}.",
            vovk=cite("vovk2015"),
        )
        yield say(
            "Their limits were fitted to those errors by quantile regression on the prediction, "
            "and were never below zero."
        ) * ("lower" not in judged.cutoffs)
        yield say("Models were compared, and calibration was assessed, on the log scale.") * bool(
            outcome.log
        )
        return
    if outcome.time is not None:
        yield say(
            "Discrimination was measured by the C-index {harrell} and the time-dependent area "
            "under the ROC curve (AUC). Measures at a given time were weighted by the inverse "
            "probability of censoring {graf}.",
            harrell=cite("harrell1996"),
            graf=cite("graf1999"),
        )
        yield (
            say(
                "A patient with a competing event was counted as never having the event {wolbers}.",
                wolbers=cite("wolbers2009"),
            )
            * outcome.facts.has_competing
        )
    else:
        yield say("Discrimination was measured by the area under the ROC curve (AUC).")
    if outcome.classes:
        yield (
            say("It was averaged over the cuts between grades.")
            if outcome.ordered
            else say("It was averaged over the categories, each against the rest.")
        )
    yield say(
        "Calibration was assessed by smoothed calibration curves, the calibration slope and the "
        "ratio of observed to expected events {calster}, overall accuracy by the Brier score, and "
        "clinical usefulness by decision curve analysis {vickers}.",
        calster=cite("vancalster2019"),
        vickers=cite("vickers2006"),
    )
    if outcome.time is not None:
        yield say(
            "The median follow-up was estimated by the reverse Kaplan–Meier method {schemper}.",
            schemper=cite("schemper1996"),
        )
        yield say(
            "Any groups by predicted risk were compared by {regression}, with robust standard "
            "errors.",
            regression=outcome.facts.regression,
        )


def cohorts_table(
    cohorts: Sequence[Judged],
    say: Say,
    note: str = "",
    earlier: CohortColumn | None = None,
) -> TableBlock:
    first, outcome = cohorts[0], cohorts[0].family.outcome
    columns = [
        CohortColumn(
            say.note(c.title), c.rows, c.events, c.events_by_horizon, c.measures, c.cutoffs
        )
        for c in cohorts
    ]
    titles, sizes, events, early, measures, cutoffs = zip(
        *([earlier] if earlier else []), *columns, strict=True
    )
    shown = dict(zip(titles, measures, strict=True))
    counts = [
        [
            say("Patients") if first.rows == first.patients else say("Records"),
            *map(numbers.count, sizes),
        ]
    ]
    if first.events is not None:
        counts.append([say("Events"), *map(numbers.count, events)])
    if outcome.time is not None:
        cells = [numbers.UNDEFINED if n is None else numbers.count(n) for n in early]
        counts.append([say("Events by {horizon}", horizon=horizon_words(outcome)), *cells])
        note = say.sentences(
            [
                note,
                say(
                    "Except for the C-index, measures are of {target}.",
                    target=target_words(outcome, say),
                ),
            ]
        )
    if any(not value.has_interval for each in cohorts for value in _reported(each)):
        undefined = say("A dash, or a value with no interval, marks what could not be computed.")
        note = say.sentences([note, undefined])
    note = say.sentences([note, measures_sentence(outcome, say)])
    keys = [*_OVERALL, *("log_loss", "accuracy") * bool(outcome.classes)]
    table = performance_table(
        shown, say("Performance of the model"), say, keys=keys, first_rows=counts, note=note
    )
    if first.confusion is None or first.zones:
        return table
    above = [
        *table.rows,
        [say("Threshold"), *(threshold_words(each["threshold"]) for each in cutoffs)],
    ]
    rows = [*above, *performance_table(shown, "", say, keys=_AT_THRESHOLD).rows]
    return replace(table, rows=rows, indented=range(len(above), len(rows)))


def _reported(judged: Judged) -> list[Estimate]:
    return [value for key, value in judged.measures.items() if key in (*_OVERALL, *_AT_THRESHOLD)]


def detail_tables(cohorts: Sequence[Judged], say: Say) -> Iterator[TableBlock]:
    """What else belongs in the manuscript: two thresholds, or each class, cut or horizon."""
    if cohorts[0].zones:
        yield _zones_table(cohorts, say)
    if any(len(each.sides) > 1 for each in cohorts):
        yield _dichotomies_table(cohorts, say)
    if cohorts[0].family.outcome.classes:
        yield from (_class_table(each, say) for each in cohorts)


def supplement_tables(cohorts: Sequence[Judged], say: Say) -> Iterator[TableBlock]:
    if found := {say.note(each.title): each.confusion for each in cohorts if each.confusion}:
        averaged = say("Counts from repeated cross-validation are averaged and rounded.")
        weighted = say("Counts are weighted for censoring, and rounded.")
        note = (
            weighted
            if cohorts[0].family.outcome.time
            else averaged * (len(cohorts[0].predictions.scores) > 1)
        )
        caption = (
            say("Classification at the lower threshold")
            if cohorts[0].zones
            else say("Classification at the threshold")
        )
        yield two_by_two(
            found,
            caption,
            say,
            note=note,
        )
    if cohorts[0].family.facts.is_yes_no:
        tests = {say.note(each.title): hosmer_lemeshow(each.predictions) for each in cohorts}
        rows = [
            [title, numbers.fixed(test.statistic, 2), str(test.df), numbers.p_value(test.p_value)]
            if test.df
            else [title, *[numbers.UNDEFINED] * 3]
            for title, test in tests.items()
        ]
        notes = [
            say(
                "The test has little power in a small sample, and rejects trivial departures in a "
                "large one. The calibration curve says more."
            ),
            say("A dash means that the risks do not form three groups of 20, as the test needs.")
            * any(not test.df for test in tests.values()),
        ]
        header = [say("Cohort"), "χ²", say("df"), "P"]
        yield TableBlock(say("Hosmer–Lemeshow test"), header, rows, say.sentences(notes))


def _zones_table(cohorts: Sequence[Judged], say: Say) -> TableBlock:
    zones, cutoffs = [each.zones for each in cohorts if each.zones], cohorts[0].cutoffs
    lower, upper = (threshold_words(cutoffs[key]) for key in ("threshold", "rule_in"))
    rows, indented = [], []
    for heading, share, side, keys in (
        (
            say("Ruled out: risk below {lower}", lower=lower),
            "below",
            "rule_out",
            ("sensitivity", "npv", "negative_likelihood_ratio"),
        ),
        (say("Undecided"), "between", "", ()),
        (
            say("Ruled in: risk of {upper} or more", upper=upper),
            "above",
            "rule_in",
            ("specificity", "ppv", "positive_likelihood_ratio"),
        ),
    ):
        rows.append([heading, *(say.estimate(each.shares[share], "percent") for each in zones)])
        for key in keys:
            indented.append(len(rows))
            rows.append(
                [
                    say.title(key),
                    *(say.measure(key, getattr(each, side).measures[key]) for each in zones),
                ]
            )
    header = [
        say("Zone and its share of patients"),
        *(say.note(each.title) for each in cohorts if each.zones),
    ]
    note = say("Values in brackets are 95% confidence intervals.")
    return TableBlock(
        say("Ruling out and ruling in"), header, rows, note, indented=indented, name="zones"
    )


def _dichotomies_table(cohorts: Sequence[Judged], say: Say) -> TableBlock:
    rows, indented, outcome = [], list[int](), cohorts[0].family.outcome
    for each in cohorts:
        if len(cohorts) > 1:
            rows.append([say.note(each.title), *[""] * (1 + len(_BY_DICHOTOMY))])
            indented += range(len(rows), len(rows) + len(each.sides))
        for label in in_order(outcome, each.sides):
            having = each.sides[label][1]
            found = each.by_dichotomy.get(label, {})
            rows.append(
                [
                    dichotomy_words(outcome, label, say),
                    numbers.count(having),
                    *(say.measure(key, found.get(key)) for key in _BY_DICHOTOMY),
                ]
            )
    caption = say("Performance for each category against the rest")
    if outcome.time is not None or outcome.ordered:
        caption = (
            say("Performance at each time")
            if outcome.time
            else say("Performance at each cut between grades")
        )
    header = [say("Outcome"), say("Patients with it"), *map(say.title, _BY_DICHOTOMY)]
    return TableBlock(
        caption,
        header,
        rows,
        say("Values in brackets are 95% confidence intervals."),
        indented=indented,
        name="dichotomies",
    )


def _class_table(judged: Judged, say: Say) -> TableBlock:
    found, classes = judged.by_class, judged.family.outcome.classes
    keys = "sensitivity", "specificity"
    rows = [
        [
            label,
            *map(numbers.count, numbers.whole_parts(counts)),
            *(say.measure(key, each.measures[key]) for key in keys),
        ]
        for label, counts, each in zip(classes, found.counts, found.classes, strict=True)
    ]
    return TableBlock(
        say("Observed against predicted category: {cohort}", cohort=judged.title),
        [say("Observed"), *classes, *(say.note(MEASURES[key].title) for key in keys)],
        rows,
        say(
            "Each patient is assigned to their likeliest category. Values in brackets are 95% "
            "confidence intervals."
        ),
        over=["", *[say("Predicted")] * len(classes), "", ""],
    )
