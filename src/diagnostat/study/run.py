"""A whole study: from a table to validated models."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path

import numpy as np

from diagnostat.combination.weights import SCALES, WEIGHTINGS
from diagnostat.errors import DataError, require_choice
from diagnostat.importance import Importance, Settings, cohort_importance
from diagnostat.messages import Note
from diagnostat.models.registry import DEFAULT_MODELS, checked_models, has_trees
from diagnostat.runtime.progress import Progress
from diagnostat.runtime.tasks import Runner
from diagnostat.runtime.threads import thread_count
from diagnostat.study import plan
from diagnostat.study.analyses.existing_score import compare_score, require_usable_score
from diagnostat.study.analyses.flagged_rows import wild_values
from diagnostat.study.analyses.stability import selection_frequencies, usual_bootstraps
from diagnostat.study.analyses.subgroups import Strata, by_stratum
from diagnostat.study.columns import read_score, read_strata
from diagnostat.study.nested import RECOMMENDED, fit_and_validate
from diagnostat.study.procedure import Procedure
from diagnostat.study.result import StudyResult
from diagnostat.tables.cohort import Cohort, Names, as_names, prepare_cohort
from diagnostat.tables.design.groups import group_numbers, read_groups
from diagnostat.tables.reading import Table, TableLike, open_table

_IMPORTANCE_SECONDS = 4
_FITS_FOR_PROCESSES = 500


def run_study(
    table: TableLike,
    outcome: str,
    event: object = None,
    *,
    models: Names = None,
    predictors: Names = None,
    exclude: Names = None,
    categorical: Names = None,
    groups: Mapping[str, object] | str | Path | None = None,
    keep: Names = None,
    patient_id: str | None = None,
    threshold: float | None = None,
    sensitivity: float | None = None,
    prevalence: float | None = None,
    compare: str | None = None,
    subgroup: Names = None,
    split_by: str | None = None,
    holdout: float | None = None,
    folds: int | Sequence[object] | np.ndarray | None = None,
    repeats: int | None = None,
    bootstraps: int | None = None,
    importance: bool = True,
    weighting: str = "log_loss",
    scale: str = "logit",
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> StudyResult:
    """Fit the candidate models, recommend one, and validate that whole procedure in nested folds.

    Parameters
    ----------
    table : a data frame, or the path of a file.
    outcome, event : the outcome's column, and its label for a case (optional for 0/1).
    models : names from docs/study.md. `intercept` and `logistic` are always fitted.
    predictors, exclude, categorical : columns to use, to leave out, and to read as codes.
    groups : a mapping from columns to group labels, or the path of a `column,group` file.
    keep : variables that are never penalised.
    patient_id : the column that ties a patient's rows together.
    threshold, sensitivity : the risk that counts as positive, or the sensitivity that sets it.
        With neither, Youden's index does.
    prevalence : the population's, if the table is a case-control sample.
    compare : a column with an existing score, higher for the event. It is not a predictor.
    subgroup : columns to give held-out results by.
    split_by, holdout, folds, repeats : how rows are held out: one level of a column at a time; a
        single share; or a number of folds (or each row's fold label) and of repeats.
    bootstraps : refits for selection frequencies; 0 for none.
    importance : whether to share out the readable model's fit among its variables.
    weighting, scale : of combinations, as in `CombinedClassifier`.
    seed, n_jobs : results depend on the seed alone.
    progress : called with (fits done, fits in all).
    """
    names = checked_models(DEFAULT_MODELS if models is None else as_names(models))
    _check_options(threshold, sensitivity, prevalence, weighting, scale, seed)
    jobs, opened = thread_count(n_jobs), open_table(table)
    scores, splits = (opened.require(as_names(name)) for name in (compare, split_by))
    cohort = prepare_cohort(
        opened,
        outcome,
        event,
        predictors=None if predictors is None else [*as_names(predictors), *as_names(keep)],
        exclude=[*as_names(exclude), *scores, *splits],
        categorical=categorical,
        patient_id=patient_id,
    )
    plan.require_enough_of_each_class(cohort)
    plan.require_real_rows(opened)
    variables = [variable.name for variable in cohort.variables]
    grouping = read_groups(groups) if isinstance(groups, str | Path) else dict(groups or {})
    scheme = _scheme(opened, cohort, splits, holdout, folds, repeats, seed)
    plan.require_trainable(cohort, scheme)
    recipe = plan.Recipe(
        models=names,
        groups=tuple(group_numbers(variables, grouping, opened.names)),
        keep=_kept_positions(opened, variables, keep),
        n_rows=len(cohort.y),
        inner_folds=plan.effort(len(cohort.y))[2],
        ridge=plan.needs_ridge(cohort, scheme),
        threshold=threshold,
        sensitivity=sensitivity,
        prevalence=prevalence,
        labels=(str(cohort.outcome.non_event), str(cohort.outcome.event)),
        weighting=weighting,
        scale=scale,
    )
    strata = {
        name: read_strata(opened, name, cohort.rows, cohort.patients, "--subgroup")
        for name in opened.require(as_names(subgroup))
    }
    if scheme.column is not None:
        strata[scheme.column] = scheme.folds[0], scheme.levels
    score = {name: read_score(opened, name, cohort.rows) for name in scores}
    for name, values in score.items():
        require_usable_score(name, values, cohort.y, scheme)
    bootstraps = usual_bootstraps(cohort) if bootstraps is None else bootstraps
    plan.require_count("bootstraps", bootstraps, 0)

    n_fits = 1 + len(scheme.places) + bootstraps
    processes = has_trees(names) or n_fits * len(names) > _FITS_FOR_PROCESSES
    run = Runner(jobs, processes, progress, n_fits)
    run.count(0)
    final, held_out = fit_and_validate(cohort, recipe, scheme, seed, run)
    apparent = {name: rule.model.scores(cohort.values) for name, rule in final.rules.items()}
    selection, n_refits = selection_frequencies(cohort, recipe, bootstraps, seed, run)
    shares, notes = _importance(cohort, final, seed, jobs) if importance else (None, [])
    compared = {name: held_out.predictions[name] for name in (RECOMMENDED, *names)}
    procedure = held_out.predictions[RECOMMENDED]
    return StudyResult(
        cohort=cohort,
        table_rows=len(opened),
        marks=opened.options.marks,
        recipe=recipe,
        scheme=scheme,
        seed=seed,
        final=final,
        apparent=apparent,
        validation=held_out,
        selection=selection,
        n_refits=n_refits,
        importance=shares,
        comparison=next(
            (compare_score(name, s, cohort.y, scheme, compared) for name, s in score.items()), None
        ),
        strata=[
            Strata(name, by_stratum(procedure, codes[held_out.rows], levels))
            for name, (codes, levels) in strata.items()
        ],
        notes=(
            *cohort.notes,
            *wild_values(cohort),
            *scheme.notes,
            *final.notes,
            *held_out.notes,
            *notes,
        ),
    )


def _check_options(
    threshold: float | None,
    sensitivity: float | None,
    prevalence: float | None,
    weighting: str,
    scale: str,
    seed: int,
) -> None:
    if threshold is not None and sensitivity is not None:
        raise DataError("--threshold and --sensitivity both set the threshold. Give only one.")
    plan.require_share("threshold", threshold)
    plan.require_share("sensitivity", sensitivity, allow_one=True)
    plan.require_share("prevalence", prevalence)
    plan.require_count("seed", seed, 0)
    require_choice("weighting", weighting, WEIGHTINGS)
    require_choice("scale", scale, SCALES)


def _kept_positions(table: Table, variables: list[str], keep: Names) -> tuple[int, ...]:
    names = table.require(as_names(keep))
    for name in names:
        if name not in variables:
            raise DataError(
                f"--keep names {name!r}, which is not a predictor. See inspect for why."
            )
    return tuple(variables.index(name) for name in names)


def _scheme(
    table: Table,
    cohort: Cohort,
    split_by: list[str],
    holdout: float | None,
    folds: int | Sequence[object] | np.ndarray | None,
    repeats: int | None,
    seed: int,
) -> plan.Scheme:
    if bool(split_by) + (holdout is not None) + (folds is not None or repeats is not None) > 1:
        raise DataError("Give only one of --split-by, --holdout, or --folds with --repeats.")
    if split_by:
        codes, levels = read_strata(table, split_by[0], cohort.rows, cohort.patients, "--split-by")
        return plan.split_scheme(cohort, split_by[0], codes, levels)
    if holdout is not None:
        return plan.holdout_scheme(cohort, holdout, seed)
    if folds is None or isinstance(folds, Integral | int | float):
        return plan.random_scheme(cohort, folds, repeats, seed)
    if repeats is not None:
        raise DataError("Fold labels cannot be repeated. Give a row of labels for each repeat.")
    return plan.given_scheme(cohort, folds, len(table))


def _importance(
    cohort: Cohort, final: Procedure, seed: int, n_jobs: int
) -> tuple[Importance | None, list[Note]]:
    """Among the readable model's variables. One with a curve enters as that curve's value."""
    equation = final.equations[final.readable]
    if len(used := equation.used) < 2:
        return None, []
    values, curved = (
        cohort.values[:, used],
        {t.variable for t in equation.design.terms if t.is_curve},
    )
    for column, j in enumerate(used):
        if j in curved:
            values[:, column] = equation.effect(j, values[:, column])
    chosen = replace(cohort, variables=tuple(cohort.variables[j] for j in used), values=values)
    settings = Settings.within(_IMPORTANCE_SECONDS)
    try:
        return cohort_importance(chosen, settings, random_state=seed, n_jobs=n_jobs), []
    except DataError as error:
        return None, [Note("Relative importance was left out: {note}", note=str(error))]
