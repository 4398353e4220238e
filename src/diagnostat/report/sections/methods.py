"""A methods paragraph, written from what was run."""

import platform
from collections.abc import Iterator
from importlib.metadata import version

from diagnostat.messages import Note
from diagnostat.models.registry import unresampled as plain
from diagnostat.models.trees import TREE_FOLDS
from diagnostat.report.content import Paragraph, Section
from diagnostat.report.language import Say, quantity
from diagnostat.report.sections.tripod import tripod
from diagnostat.study.result import StudyResult

_NAMES = {
    "intercept": Note("a model with no predictors"),
    "lasso": Note("the lasso"),
    "mcp": Note("MCP"),
    "scad": Note("SCAD"),
    "group_lasso": Note("the group lasso"),
    "group_mcp": Note("group MCP"),
    "group_scad": Note("group SCAD"),
    "composite_mcp": Note("composite MCP"),
    "group_bridge": Note("the group bridge"),
    "additive": Note("a sparse additive model of piecewise linear curves"),
    "discriminant": Note("a Mahalanobis discriminant"),
    "hybrid_logistic": Note("a hybrid with logistic regression first"),
    "hybrid_discriminant": Note("a hybrid with the discriminant first"),
}
_LOGISTIC = {
    "maximum likelihood": Note("logistic regression by maximum likelihood"),
    "Firth": Note("logistic regression by Firth's method"),
    "ridge": Note("ridge logistic regression"),
}


def methods(result: StudyResult, say: Say) -> Section:
    paragraphs = (_development(result, say), _validation(result, say))
    blocks = [Paragraph(say.sentences(sentences)) for sentences in paragraphs]
    return Section(say("Methods"), [*blocks, *tripod(result, say)])


def _development(result: StudyResult, say: Say) -> Iterator[str]:
    recipe, variables = result.recipe, result.cohort.variables
    yield say(
        "We analysed {rows:,} rows from {patients:,} patients, with {events:,} events and "
        "{count} candidate predictor{count:plural}.",
        rows=result.rows,
        patients=result.patients,
        events=result.events,
        count=len(variables),
    )
    if result.incomplete_rows:
        yield say("Blanks were filled with the training rows' median or commonest level.")
    parts = [part for name, each in result.final.fitted.items() for part in each.weights or [name]]
    singles = dict.fromkeys(map(plain, parts))
    described = [_describe(result, name, say) for name in singles]
    yield say("The candidates were {models}.", models=say.listing(described, len(described)))
    if result.paths:
        yield say(
            "Penalties acted on standardised columns, and were tuned for log loss by {folds}-fold "
            "inner cross-validation.",
            folds=result.final.inner_folds,
        )
    if len(set(recipe.groups)) < len(variables):
        yield say("The variables formed {count} groups.", count=len(set(recipe.groups)))
    if recipe.keep:
        yield say(
            "Not penalised: {names}.", names=say.listing(variables[j].name for j in recipe.keep)
        )
    if blends := [name for name, each in result.final.fitted.items() if each.weights]:
        yield say(
            "Weighted averages of these ({models}) were formed on the {scale} scale, with weights "
            "from out-of-fold predictions by the rule {weighting}.",
            models=say.listing(blends),
            scale=Note("logit") if recipe.scale == "logit" else Note("probability"),
            weighting=recipe.weighting,
        )
    for name, each in result.final.fitted.items():
        if "shrinkage" in each.settings:
            yield say(
                "The weights of {model} were moved {share:.0%} of the way toward equal parts for "
                "each tree model and the best blend of the rest.",
                model=name,
                share=each.settings["shrinkage"],
            )
    if result.resampling:
        yield say(
            "For {models}, training rows alone were resampled by SMOTE and edited nearest "
            "neighbours, and risks were then recalibrated on real out-of-fold rows.",
            models=say.listing(result.resampling),
        )
    yield say(
        "The simplest model whose inner log loss was within one standard error of the best was "
        "recommended."
    )
    if recipe.decision.threshold is not None:
        yield say(
            "The threshold was set beforehand at {value}.",
            value=quantity(recipe.decision.threshold),
        )
    elif result.recommended == "intercept":
        yield say("With no predictors, every patient gets the same call.")
    elif recipe.decision.sensitivity is not None:
        yield say(
            "The threshold was the highest with an out-of-fold sensitivity of at least {value}.",
            value=quantity(recipe.decision.sensitivity),
        )
    else:
        yield say(
            "The threshold maximised Youden's index on out-of-fold risks, the lowest if tied."
        )
    if recipe.prevalence is not None:
        yield say(
            "Intercepts were shifted, and patients reweighted, to a prevalence of {value}.",
            value=quantity(recipe.prevalence),
        )


def _describe(result: StudyResult, name: str, say: Say) -> str:
    settings = result.final.fitted[name].settings if name in result.final.fitted else {}
    if name == "logistic":
        return say.note(_LOGISTIC[str(settings.get("method", "ridge"))])
    if name == "forest" and settings:
        return say("a recalibrated random forest ({trees} trees)", **settings)
    if name == "catboost" and settings:
        return say(
            "CatBoost ({trees} trees of depth {depth}, chosen from up to {most_trees} in {folds} "
            "inner folds)",
            folds=min(result.final.inner_folds, TREE_FOLDS),
            **settings,
        )
    return say.note(_NAMES.get(name, name))


def _validation(result: StudyResult, say: Say) -> Iterator[str]:
    scheme = result.scheme
    values = {"folds": scheme.n_folds, "repeats": scheme.repeats, "column": scheme.column}
    yield {
        "random": say(
            "We validated by stratified {folds}-fold cross-validation with {repeats} "
            "repeat{repeats:plural}.",
            **values,
        ),
        "given": say(
            "We validated in {folds} folds that were set beforehand, with {repeats} "
            "repeat{repeats:plural}.",
            **values,
        ),
        "split_by": say(
            "We validated by holding out each of the {folds} levels of {column} in turn.", **values
        ),
        "holdout": say(
            "We validated on one stratified split, holding out {rows:,} rows.",
            rows=len(result.validation.rows),
        ),
    }[scheme.kind]
    if result.cohort.patients is not None:
        yield say("Each patient's rows stayed together in every fold.")
    yield say(
        "Imputation, tuning, weights, the threshold and the choice of model were all repeated "
        "within each training set; the final model is the same procedure on all rows. The AUC "
        "compares pairs within a fold. Intervals come from each patient's influence on the "
        "estimate, and count a patient once."
    )
    if len(scheme.places) > 1:
        yield say("They allow for variation from training.")
    if scheme.kind == "split_by":
        yield say(
            "They do not allow for differences between levels, which the table by level shows."
        )
    size = result.sample_size
    yield say(
        "The sample size was judged by the criteria of Riley and colleagues, at a Cox-Snell R² of "
        "{r2:.3f} ({source}): {for_shrinkage:,} patients to limit shrinkage, {for_optimism:,} to "
        "limit optimism and {for_overall_risk:,} to estimate the overall risk.",
        source=Note("15% of its maximum") if size.assumed else Note("the held-out value"),
        **vars(size),
    )
    packages = ["diagnostat", "numpy", "scipy", "numba", "scikit-learn"]
    packages += ["catboost"] * any("catboost" in name for name in result.models)
    used = [f"Python {platform.python_version()}", *(f"{p} {version(p)}" for p in packages)]
    yield say(
        "We used {software}, with the seed {seed}.",
        software=say.listing(used),
        seed=result.plan.seed,
    )
