"""A whole study: from a table to validated models."""

import os
from dataclasses import replace
from typing import Any

from diagnostat.errors import DataError, ask
from diagnostat.judging.existing_score import compare_score
from diagnostat.judging.subgroups import Strata, by_stratum
from diagnostat.messages import Note
from diagnostat.models.registry import has_trees
from diagnostat.options.checking import wrong_kind
from diagnostat.regression.model import regress_cohort
from diagnostat.runtime.progress import Progress, begin_stage
from diagnostat.runtime.tasks import Runner
from diagnostat.runtime.threads import single_threaded_blas, thread_count
from diagnostat.runtime.workers import has_workers
from diagnostat.study.analyses.added_value import added_value
from diagnostat.study.analyses.shares import MOST_OF_DEFAULT, shared_importance
from diagnostat.study.blank_questions import blank_questions
from diagnostat.study.bootstrap import Redraws
from diagnostat.study.cohorts.judging import cohort_notes, validate_cohorts
from diagnostat.study.log_outcome import as_fitted
from diagnostat.study.nested import RECOMMENDED, fit_and_validate
from diagnostat.study.plan import Plan, reading_keywords
from diagnostat.study.plan_file import load_plan
from diagnostat.study.preparation import Prepared, prepare_study
from diagnostat.study.procedure import with_equation
from diagnostat.study.result import StudyResult
from diagnostat.study.selected_regression import regress_selected
from diagnostat.tables.answers import merge_options
from diagnostat.tables.checks.sample import grouped
from diagnostat.tables.reading import TableLike
from diagnostat.tables.source import TableFile

_FITS_FOR_PROCESSES = 500


def run_study(
    table: TableLike | None = None,
    outcome: str | None = None,
    event: object = None,
    *,
    plan: Plan | str | os.PathLike[str] | None = None,
    n_jobs: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> StudyResult:
    """Fit the candidate models, recommend one, and validate that whole procedure in nested folds.

    Parameters
    ----------
    table : a data frame, or the path of a file.
    outcome, event : the outcome's column, and its label for a case (optional for 0/1).
    plan : a `Plan`, or an earlier study's study.toml. Anything given beside it overrides it.
    n_jobs : cores to use; results do not depend on it.
    progress : called with (fits done, fits in all). A `Tracker` also has stages and can cancel.
    **options : the fields of `Plan`, and the answers to any questions that the table raises.

    >>> from sklearn.datasets import load_diabetes
    >>> table = load_diabetes(as_frame=True, scaled=False).frame
    >>> quick = {"models": ["lasso"], "folds": 3, "repeats": 1, "bootstraps": 0, "n_jobs": 1}
    >>> run_study(table, "target", family="gaussian", **quick).predicts
    True
    """
    carried = reading_keywords(table) if isinstance(table, TableFile) else {}
    file = os.path.abspath(table) if isinstance(table, str | os.PathLike) else None
    given = merge_options(carried, {"file": file, "outcome": outcome, "event": event}, options)
    if plan is None:
        plan = Plan.of(**given)
    else:
        plan = (plan if isinstance(plan, Plan) else load_plan(plan)).updated(**given)
    if table is None or isinstance(table, str | os.PathLike):
        if plan.file is None:
            raise DataError("The plan names no file. Give the table too.")
        table = TableFile(plan.file if table is None else os.fspath(table), **plan.reading)
    else:
        plan = replace(plan, file=None, reading={})
    if not (progress is None or callable(progress)):
        raise wrong_kind("progress", progress, Note("a function or a Tracker"))
    jobs = thread_count(n_jobs)
    begin_stage(progress, Note("Reading the table"))
    with single_threaded_blas():  # its own threads would ignore `n_jobs`, and change the rounding
        return _run(prepare_study(plan, table), jobs, progress)


def _run(study: Prepared, jobs: int, progress: Progress | None) -> StudyResult:
    plan, cohort, scheme, recipe = study.plan, study.cohort, study.scheme, study.recipe
    fitted = as_fitted(cohort)
    ask(grouped(blank_questions(cohort, recipe)))
    bootstrap = Redraws.of(plan, cohort, recipe)
    n_fits = (1 + len(scheme.places)) * (1 + bool(study.base))
    work = (n_fits + bootstrap.n_refits + bootstrap.n_samples) * len(recipe.models)
    processes = has_workers() or has_trees(recipe.models) or work > _FITS_FOR_PROCESSES
    run = Runner(jobs, processes, progress, n_fits + bootstrap.n_tasks)
    inference = None
    if recipe.choice == "specified":
        inference = regress_cohort(fitted, seed=plan.seed, n_jobs=jobs, progress=progress)
    begin_stage(progress, Note("Fitting and validating the models"))
    run.count(0)
    final, held_out = fit_and_validate(cohort, recipe, scheme, plan.seed, run)
    if inference is not None:
        final = with_equation(final, inference.equation(fitted), cohort, recipe)
    elif recipe.choice == "selected":
        final, inference = regress_selected(fitted, recipe, final, plan.seed, jobs)
    stability, optimism, notes = bootstrap.run(final, run)
    told = {*cohort.notes, *cohort.set_aside_notes, *(inference.cautions if inference else ())}
    of_fit = [note for note in (inference.notes if inference else ()) if note not in told]
    larger, gain = held_out.predictions[RECOMMENDED], None
    if study.base:
        gain = added_value(cohort, recipe, scheme, study.base, larger, plan.seed, run)
    begin_stage(progress, Note("Explaining the model"))
    shares, remarks = None, list[Note]()
    if plan.importance and (equation := final.equations.get(final.recommended)):
        is_unsized = final.recommended == "full" or (recipe.choice == "default" and not recipe.size)
        most = MOST_OF_DEFAULT if is_unsized else None
        shares, remarks = shared_importance(fitted, equation, most, plan.seed, jobs)
    compared = {name: held_out.predictions[name] for name in (RECOMMENDED, *recipe.models)}
    result = StudyResult(
        plan=plan,
        cohort=cohort,
        identifiers=study.identifiers,
        recipe=recipe,
        scheme=scheme,
        final=final,
        validation=held_out,
        stability=stability,
        optimism=optimism,
        n_jobs=jobs,
        importance=shares,
        added_value=gain,
        inference=inference,
        comparisons=[
            compare_score(recipe.family, name, score, cohort.y, scheme, compared)
            for name, score in study.scores.items()
        ],
        strata=[
            Strata(name, by_stratum(recipe.family, compared[RECOMMENDED], *levels))
            for name, levels in study.subgroups.items()
        ],
        notes=(
            *(*cohort.notes, *scheme.notes, *final.notes, *of_fit),
            *(*held_out.notes, *remarks, *notes),
        ),
    )
    if not study.sources:
        return result
    directions = {each.column: each.higher for each in result.comparisons}
    cohorts = validate_cohorts(plan, result.unjudged_model, cohort, study.sources, directions)
    return replace(result, cohorts=cohorts, notes=(*result.notes, *cohort_notes(cohorts)))
