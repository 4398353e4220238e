"""The study's conclusions, in a few sentences."""

from diagnostat.messages import Note
from diagnostat.report.content import Paragraph, Section
from diagnostat.report.language import Say
from diagnostat.study.nested import RECOMMENDED
from diagnostat.study.result import StudyResult


def verdict(result: StudyResult, say: Say) -> Section:
    parts = (
        [_recommendation(result, say), _headline(result, say), _prevalence(result, say)],
        [_complexity(result, say), _score(result, say)],
        [_sample_size(result, say)],
        [_leak(result, say)],
    )
    return Section(say("Verdict"), [Paragraph(say.sentences(part)) for part in parts if any(part)])


def _recommendation(result: StudyResult, say: Say) -> str:
    name, outcome = result.recommended, result.cohort.outcome.name
    if name == "intercept":
        return say(
            "Nothing predicts {outcome} in these data: no model did clearly better than giving "
            "every patient the same risk, so intercept is recommended.",
            outcome=outcome,
        )
    if not result.predicts:
        return say(
            "Nothing predicts {outcome} reliably in these data. The inner folds chose {model}, but "
            "held-out performance cannot be told from chance, so it should not be used.",
            outcome=outcome,
            model=name,
        )
    if equation := result.final.equations.get(name):
        return say(
            "The recommended model is {model}, one equation with {terms} term{terms:plural} in "
            "{variables} variable{variables:plural}.",
            model=name,
            terms=equation.n_terms,
            variables=len(equation.used),
        )
    return say(
        "The recommended model is {model}, which is not one equation; the best choice that can be "
        "read is {readable}.",
        model=name,
        readable=result.final.readable,
    )


def _headline(result: StudyResult, say: Say) -> str:
    held_out = {key: say.estimate(value) for key, value in result.procedure.held_out.items()}
    first = say(
        "On held-out patients, the whole procedure, with the choice of model repeated in every "
        "fold, has an AUC of {auc} and a Brier score of {brier}.",
        **held_out,
    )
    if not result.predicts:
        return first
    second = say(
        "At its threshold, sensitivity is {sensitivity} and specificity {specificity}. The "
        "calibration slope is {calibration_slope}. Intervals are 95%.",
        **held_out,
    )
    caution = say(
        "It ranks patients, but its risks are no better than one risk for all. Recalibrate it "
        "wherever it is used."
    )
    return say.sentences([first, second, "" if result.beats_one_risk else caution])


def _prevalence(result: StudyResult, say: Say) -> str:
    if result.recipe.prevalence is None:
        return ""
    return say(
        "Risks, predictive values and net benefit are for a population in which {prevalence:.4g}% "
        "have the event; in this sample, {share:.1%} do.",
        prevalence=100 * result.recipe.prevalence,
        share=result.events / result.rows,
    )


def _complexity(result: StudyResult, say: Say) -> str:
    if not result.predicts or set(result.models) == {"intercept", "logistic"}:
        return ""
    by_auc, by_loss = map(result.beats_logistic, ("auc", "log_loss"))
    lists = {Note("AUC"): by_auc, Note("log loss"): by_loss}
    if by_auc == by_loss:
        lists = {Note("AUC and log loss"): by_auc}
    found = [
        say("{models} (by {measure})", models=say.listing(names), measure=measure)
        for measure, names in lists.items()
        if names
    ]
    sentence = say("No other model was clearly better than plain logistic regression.")
    if found:
        sentence = say(
            "Clearly better than plain logistic regression, with no allowance for the number of "
            "comparisons: {models}.",
            models=say("; ").join(found),
        )
    ridge = say("With so many columns, ridge regression stands in for it.")
    return say.sentences([sentence, ridge * result.recipe.ridge])


def _score(result: StudyResult, say: Say) -> str:
    score = next(iter(result.comparisons), None)
    if score is None:
        return ""
    sentence = say(
        "On the {rows:,} held-out rows that have it, the existing score {column} has an AUC of "
        "{auc}; the procedure differs from it by {gain}.",
        rows=len(score.rows),
        column=score.column,
        auc=say.estimate(score.performance["auc"]),
        gain=say.estimate(score.gains[RECOMMENDED]["auc"], "+z.3f"),
    )
    return say.sentences([sentence, backwards(score.performance["auc"].estimate, say)])


def backwards(auc: float, say: Say) -> str:
    if not auc < 0.5:
        return ""
    return say(
        "That score is higher without the event. If it is meant to be, negate it and run again."
    )


def _sample_size(result: StudyResult, say: Say) -> str:
    size = result.sample_size
    values = {"terms": size.parameters, "needed": size.needed, "patients": result.patients}
    if result.patients >= size.needed:
        return say(
            "The sample is large enough by Riley's criteria: with {terms} candidate "
            "term{terms:plural}, {needed:,} patients are needed, and there are {patients:,}.",
            **values,
        )
    return say(
        "The sample is too small by Riley's criteria: with {terms} candidate term{terms:plural}, "
        "{needed:,} patients are needed, and there are {patients:,}. Expect the model "
        "to change with more data.",
        **values,
    )


def _leak(result: StudyResult, say: Say) -> str:
    if not result.cohort.leaks:
        return ""
    return say(
        "Caution: {columns} alone predicts the outcome almost perfectly. If it was recorded after "
        "the diagnosis, or defines it, these figures mean nothing.",
        columns=say.listing(result.cohort.leaks),
    )
