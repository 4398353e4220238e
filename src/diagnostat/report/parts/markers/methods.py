"""The Methods of a paper about markers: only what this analysis did."""

from collections.abc import Iterator

from diagnostat.biomarkers.result import Markers
from diagnostat.biomarkers.search import LEAST_SHARE
from diagnostat.linear.unpenalized.logistic import FIRTH, MAXIMUM_LIKELIHOOD
from diagnostat.report.manuscript import cite
from diagnostat.text.language import Say
from diagnostat.text.numbers import stated_percent
from diagnostat.wording.competing import competing_sentence
from diagnostat.wording.outcomes import times_words


def marker_methods(result: Markers, say: Say) -> Iterator[str]:
    """A paragraph each."""
    for part in (_ranking, _cutoffs, _groups, _combination, _accuracy):
        if text := say.sentences(part(result, say)):
            yield text


def _ranking(result: Markers, say: Say) -> Iterator[str]:
    outcome, several = result.cohort.outcome, len(result.singles) > 1
    if not outcome.time:
        yield say(
            "The reference standard was {name}, with {label} as positive.",
            name=outcome.name,
            label=outcome.event,
        )
    if graded := [each.name for each in result.singles if each.levels]:
        yield say("The grades of {names} were taken in their order.", names=say.listing(graded))
    if not all(each.known.all() for each in result.singles):
        yield say("Each marker was assessed in the patients who had a value for it.")
    elif several:
        yield say("All markers were assessed in the same patients, who had a value for each.")
    if outcome.time:
        yield say(
            "Discrimination was measured by the cumulative/dynamic time-dependent area under the "
            "ROC curve (AUC) at {times}, with inverse-probability weights from the Kaplan–Meier "
            "curve of censoring, and with intervals and paired tests from its influence function "
            "{blanche}. Censoring was assumed to be unrelated to the markers.",
            times=times_words(outcome, sorted(outcome.horizons)),
            blanche=cite("blanche2013"),
        )
        yield competing_sentence(outcome)
        yield say("Patients with a competing event counted as controls.") * bool(outcome.competing)
    else:
        yield say(
            "Discrimination was measured by the area under the ROC curve (AUC), with DeLong's "
            "confidence interval {delong}.",
            delong=cite("delong1988"),
        )
        yield several * say(
            "Pairs of markers were compared by DeLong's test in the patients who had both."
        )
    if several:
        yield say(
            "P values were adjusted by Holm's method for the number of markers, or of pairs "
            "{holm}.",
            holm=cite("holm1979"),
        )
    if result.cohort.patients is not None:
        yield say("Variances allow for several records from one patient.")


def _cutoffs(result: Markers, say: Say) -> Iterator[str]:
    each = list(result.markers.values())
    if given := [marker.name for marker in each if marker.given]:
        yield say("The cut-offs of {names} were specified in advance.", names=say.listing(given))
    if any(marker.positive_label and not marker.given for marker in each):
        yield say(
            "A yes/no test was positive as it was recorded, unless the opposite result clearly "
            "pointed to the outcome. Where its labels did not say which was positive, the data "
            "decided."
        )
    if any(marker.is_searched for marker in each) and result.cohort.outcome.time:
        yield say(
            "Where no cut-off was specified, the one with the greatest standardised log-rank "
            "statistic was taken, among those that left at least {share} of the patients on each "
            "side. Its P value allows for that search, by permutation {hothorn}.",
            share=stated_percent(LEAST_SHARE),
            hothorn=cite("hothorn2003"),
        )
        if result.cohort.outcome.competing:
            yield say("The statistic was that of the subdistribution hazard.")
    elif any(marker.is_searched for marker in each):
        yield say(
            "Where no cut-off was specified, the one with the greatest Youden index was taken "
            "{youden}, midway between two observed values.",
            youden=cite("youden1950"),
        )
    if any(marker.held_out for marker in each):
        yield say(
            "Since a choice made from the data flatters itself, held-out figures were obtained "
            "by {folds}-fold cross-validation with {repeats} repeat{repeats:plural}, in which "
            "every direction and cut-off that came from the data was chosen again within the "
            "training folds.",
            folds=result.folds,
            repeats=result.repeats,
        )


def _groups(result: Markers, say: Say) -> Iterator[str]:
    if not (outcome := result.cohort.outcome).time:
        return
    if outcome.competing:
        yield say(
            "The two sides of a cut-off were compared by their cumulative incidence {aalen} and by "
            "Fine–Gray regression {fine}.",
            aalen=cite("aalen1978"),
            fine=cite("fine1999"),
        )
    else:
        yield say(
            "The two sides of a cut-off were compared by Kaplan–Meier curves and by Cox regression "
            "{cox}.",
            cox=cite("cox1972"),
        )
    if not all(each.is_searched for each in result.singles):
        test = say("Gray's test") if outcome.competing else say("the log-rank test")
        test = test if result.cohort.patients is None else say("a robust Wald test")
        yield say("Groups that involved no search were tested by {test}.", test=test)
    if any(each.held_out_split for each in result.markers.values()):
        yield say(
            "For the held-out groups, each patient was placed on the side that most repeats gave "
            "while that patient was held out. The variance of their ratio was increased, at most "
            "twofold, for the instability of the cut-off."
        )


def _combination(result: Markers, say: Say) -> Iterator[str]:
    if not (fit := result.combination):
        return
    outcome = result.cohort.outcome
    model = say("Cox regression") if outcome.time else say("logistic regression")
    yield say(
        "The markers were combined by {model}, each as a linear term, with no selection.",
        model=say("Fine–Gray regression") if outcome.competing else model,
    )
    if fit.method == FIRTH:
        yield say(
            "Because of separation, Firth's penalty was used {firth}.", firth=cite("firth1993")
        )
    elif fit.method != MAXIMUM_LIKELIHOOD:
        yield say("Because the likelihood had no maximum, a weak ridge penalty was used.")
    yield say("The regression was fitted again within each training sample.")
    yield say(
        "For its held-out AUC, each pair of a case and a control was ranked by a regression that "
        "was fitted without the folds of both {airola}, so that it covers the same pairs as a "
        "single marker's AUC. DeLong's test is not valid between a fitted score and its own parts "
        "{demler}, so the paired test used these held-out rankings, with a variance that also "
        "allows for the fitting. Whether the other markers added to each one was tested by {test}.",
        airola=cite("airola2011"),
        demler=cite("demler2012"),
        test=say("a robust score test") if fit.is_robust else say("the likelihood-ratio test"),
    )
    yield say(
        "Testing in series was positive if every marker was positive at its own cut-off, and "
        "testing in parallel if any was."
    )


def _accuracy(result: Markers, say: Say) -> Iterator[str]:
    yield say(
        "Intervals for proportions are Wilson's {wilson}, and those for likelihood ratios are "
        "symmetric on the log scale.",
        wilson=cite("wilson1927"),
    )
    if result.cohort.outcome.time:
        return
    if result.prevalence is not None:
        yield say(
            "For predictive values, accuracy and kappa, the patients were weighted to a prevalence "
            "of {share}.",
            share=stated_percent(result.prevalence),
        )
    yield say(
        "Agreement with the reference standard was measured by Cohen's kappa {cohen}, with "
        "Wilson's interval for the disagreement.",
        cohen=cite("cohen1960"),
    )
    if not result.mcnemar.empty:
        yield say(
            "Tests whose cut-offs were not searched for were compared by the exact McNemar test "
            "{mcnemar}: sensitivity among the patients with the outcome, and specificity among "
            "those without. The differences have Bonett and Price's intervals {bonett}.",
            mcnemar=cite("mcnemar1947"),
            bonett=cite("bonett2012"),
        )
    yield say("The report follows the STARD 2015 statement {stard}.", stard=cite("bossuyt2015"))
