"""What the Methods say of how a study was validated, and how its threshold was set."""

from collections.abc import Iterator

from diagnostat.report.analyses.study.optimism import optimism_methods
from diagnostat.report.manuscript import cite
from diagnostat.study.cohorts.own_options import within_cohort
from diagnostat.study.result import StudyResult
from diagnostat.text.cohort_names import VALIDATION_SET
from diagnostat.text.language import Say
from diagnostat.text.numbers import stated_percent
from diagnostat.wording.phrases import threshold_words
from diagnostat.wording.study.cautions import pooled_centres
from diagnostat.wording.study.cohorts import cohort_titles, is_split


def validation_sentences(result: StudyResult, say: Say) -> Iterator[str]:
    scheme = result.scheme
    yield from _random_split(result, say)
    if scheme.kind == "split_by":
        yield say(
            "We used internal–external cross-validation, holding out each of the {folds} levels "
            "of {column} in turn.",
            folds=scheme.n_folds,
            column=scheme.column,
        )
    elif scheme.repeats > 1:
        yield say(
            "We validated the model internally by {folds}-fold cross-validation, repeated "
            "{repeats} times.",
            folds=scheme.n_folds,
            repeats=scheme.repeats,
        )
    else:
        yield say(
            "We validated the model internally by {folds}-fold cross-validation.",
            folds=scheme.n_folds,
        )
    yield say("The folds were set beforehand.") * (scheme.kind == "given")
    yield say("All records of one patient stayed in the same fold.") * (
        result.cohort.patients is not None
    )
    if is_split(result):
        yield say(
            "Every step that learns from the data was repeated within each fold {source}, and the "
            "final model is the same procedure applied to the whole training set.",
            source=cite("varma2006"),
        )
    else:
        yield say(
            "Every step that learns from the data was repeated within each training set {source}, "
            "and the final model is the same procedure applied to the whole development cohort.",
            source=cite("varma2006"),
        )
    if result.recipe.selector is not None:
        yield say("The selection of the predictors was one of those steps.")
    yield say(
        "Confidence intervals came from each patient's influence on the estimate {source}. They "
        "were widened by the model's instability, which was estimated from how much each patient's "
        "prediction varied between the models fitted in the folds.",
        source=cite("bayle2020"),
    )
    yield from optimism_methods(result, say)
    yield from _cohorts(result, say)
    if pooled_centres(result, say):
        yield say(
            "Results were pooled over centres by random-effects meta-analysis, with restricted "
            "maximum likelihood and Hartung–Knapp intervals."
        )
    if result.added_value is not None:
        yield say(
            "A base model of {names} was developed and validated by the same procedure, in the "
            "same folds.",
            names=say.listing(result.added_value.base, 30),
        )
        if "nri" in result.added_value.gains:
            yield say(
                "Reclassification was measured as by Pencina and colleagues {source}.",
                source=cite("pencina2008", "pencina2011"),
            )
    values = {"n": result.stability.n_refits, "source": cite("riley2023")}
    if result.stability.n_refits and result.stability.on_halves:
        yield say(
            "Stability was examined with the measures of Riley and Collins {source}, but by "
            "refitting on {n} random halves of the patients, and not on bootstrap samples.",
            **values,
        )
    elif result.stability.n_refits:
        yield say(
            "Stability was examined by refitting in {n} bootstrap samples {source}.", **values
        )


def _random_split(result: StudyResult, say: Say) -> Iterator[str]:
    if not (share := result.plan.holdout):
        return
    by = [say("outcome")]
    by += [say("follow-up time")] * (result.cohort.outcome.time is not None)
    by += filter(None, [result.scheme.column])
    yield say(
        "Patients were divided at random, stratified by {by}, into a training set ({training}) and "
        "a validation set ({validation}).",
        by=say.listing(by),
        training=stated_percent(round(1 - share, 10)),
        validation=stated_percent(share),
    )
    yield say("All records of one patient stayed in the same set.") * (
        result.cohort.patients is not None
    )
    yield say("The model was developed and cross-validated in the training set alone.")


def _cohorts(result: StudyResult, say: Say) -> Iterator[str]:
    others = {name: each for name, each in result.cohorts.items() if not each.is_random}
    if result.plan.holdout:
        yield say("The final model was then applied, unchanged, to the validation set.")
        yield say(
            "It was also applied to {n} further validation cohort{n:plural}.", n=len(others)
        ) * bool(others)
    elif cohort_titles(result) == [VALIDATION_SET]:
        yield say("The final model was then applied, unchanged, to the validation set.")
    elif others:
        yield say(
            "The final model was then applied, unchanged, to {n} validation cohort{n:plural}.",
            n=len(others),
        )
    for name, each in others.items():
        own = (said for said in each.cohort.decisions if said not in result.cohort.decisions)
        yield from (say.note(within_cohort(name, said)) for said in own)


def threshold_sentences(result: StudyResult, say: Say) -> Iterator[str]:
    decision = result.recipe.decision
    if result.confusion is None or result.recommended == "intercept":
        return
    if decision.threshold is not None:
        yield say(
            "The threshold was set in advance at {value}.",
            value=threshold_words(decision.threshold),
        )
    if decision.sensitivity is not None:
        yield say(
            "A threshold was set to reach a sensitivity of {value} in the training data.",
            value=stated_percent(decision.sensitivity),
        )
    if decision.specificity is not None:
        yield say(
            "A threshold was set to reach a specificity of {value} in the training data.",
            value=stated_percent(decision.specificity),
        )
    if decision.threshold is decision.sensitivity is decision.specificity is None:
        yield say(
            "The threshold was the overall risk of the event, rounded, at which calibrated risks "
            "maximise Youden's index {source}.",
            source=cite("youden1950"),
        )
