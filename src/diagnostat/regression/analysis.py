"""`regress`: a linear or logistic model that was specified in advance, with its inference."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from typing import TypeVar

import pandas as pd

from diagnostat.errors import DataError, listing, require_choice
from diagnostat.regression.formula import Formula, Mention, parse_formula
from diagnostat.regression.inference import Inference, Settings, infer
from diagnostat.regression.notes import regression_notes
from diagnostat.regression.result import Regression
from diagnostat.regression.sample import Sample, impute, select_sample
from diagnostat.regression.steps import Step, changes
from diagnostat.regression.tabulation import coefficient_names, coefficient_table, joint_test_table
from diagnostat.regression.terms import by_term
from diagnostat.regression.wording import Narrator
from diagnostat.runtime.progress import Progress
from diagnostat.runtime.threads import Map, thread_map
from diagnostat.tables.cohort import Cohort, Names, as_names, prepare_cohort
from diagnostat.tables.reading import Table, TableLike, open_table

Value = TypeVar("Value")
_MOST_IMPUTATIONS = 1000


def regress(
    table: TableLike,
    outcome: str,
    event: object = None,
    *,
    predictors: Names = None,
    exclude: Names = None,
    categorical: Names = None,
    formula: str | None = None,
    reference: Mapping[str, object] | None = None,
    per: Step | Mapping[str, Step] = "unit",
    units: Mapping[str, str] | None = None,
    patient_id: str | None = None,
    complete_cases: bool = False,
    imputations: int | None = None,
    intervals: str = "auto",
    level: float = 0.95,
    firth: bool = False,
    univariable: bool = True,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Regression:
    """Fit an unpenalised linear or logistic model, and explain it.

    The p-values hold only if the predictors were chosen before looking at the outcome.

    Parameters
    ----------
    table, outcome, event
        A data frame or a file; its outcome column; the label of a case, unless the outcome is
        0/1, true/false or continuous.
    predictors, exclude, categorical
        Columns to use (by default all that can serve), to leave out, and to read as codes.
    formula
        Such as "age * sex + log(bilirubin) + spline(albumin)". It is never evaluated as code.
    reference, units
        By column: the level that others are compared with; the unit to use in sentences.
    per
        The step that effects are quoted for: "unit", "sd", or by column a number or "sd".
    patient_id
        The column that ties a patient's rows together, for cluster-robust errors.
    complete_cases, imputations
        Rows with blank predictors are kept, and 20 to 50 imputations pooled, unless told here.
    intervals, level
        "wald", "profile", or "auto": Wald's, but the profile likelihood's at or near separation.
    firth
        Use Firth's method even without separation.
    univariable
        Also fit each variable alone, on the same rows.
    """
    _check_options(intervals, level, imputations, complete_cases)
    source = open_table(table)
    cohort, model = _cohort_and_formula(
        source, outcome, event, predictors, exclude, categorical, formula, patient_id
    )
    if firth and not cohort.outcome.is_binary:
        raise DataError(f"Firth's method is for two classes, but {outcome!r} is continuous.")
    references, units = _by_column(source, reference), _by_column(source, units)
    if unused := references.keys() - set(model.columns):
        raise DataError(f"Column {listing(unused)} is no predictor. Take it out of --reference.")
    sample = select_sample(cohort, model, references, complete_cases)
    names = coefficient_names(sample.columns)
    steps = changes(sample, _by_column(source, per) if isinstance(per, Mapping) else per, units)
    settings = Settings(level, intervals, firth)
    with thread_map(n_jobs) as run:
        if sample.blanks:
            sample = impute(sample, imputations, seed, run, progress)
        whole = infer(sample, range(len(sample.columns)), settings, run, progress)
        if not whole.kept:
            raise DataError("No predictor varies in the rows used. Impute blanks, or add columns.")
        alone = _univariable(sample, whole, settings, run, progress) if univariable else None
    narrator = Narrator(
        cohort.outcome, [sample.columns[at] for at in whole.kept], steps, units, level
    )
    slopes, y = names[1:], sample.response.y
    fitted = names[[0, *(position + 1 for position in whole.kept)]]
    return Regression(
        outcome=cohort.outcome,
        method=whole.method,
        table=coefficient_table(sample, whole, alone, narrator),
        tests=joint_test_table(sample, whole, alone),
        covariance=pd.DataFrame(whole.pooled.within + whole.pooled.between, fitted, fitted),
        level=level,
        rows=len(y),
        table_rows=len(source),
        events=int(y.sum()) if cohort.outcome.is_binary else None,
        patients=sample.response.n_patients,
        imputations=len(whole.fits) if len(whole.fits) > 1 else 0,
        r_squared=sum(fit.r_squared for fit in whole.fits) / len(whole.fits),
        separating=tuple(dict.fromkeys(sample.columns[at].term for at in whole.separating)),
        aliased={slopes[at]: tuple(slopes[list(on)]) for at, on in whole.aliased.items()},
        notes=regression_notes(cohort, sample, whole, alone or {}),
    )


def _check_options(intervals: str, level: float, imputations: int | None, complete: bool) -> None:
    require_choice("kind of interval", intervals, ("auto", "wald", "profile"))
    if not (isinstance(level, Real) and 0.5 <= level < 1):
        raise DataError(f"The confidence level is {level!r}. Give one such as 0.95, from 0.5 to 1.")
    if imputations is None:
        return
    if complete:
        raise DataError("Complete cases need no imputations. Give one of those options.")
    if not (isinstance(imputations, Integral) and 2 <= imputations <= _MOST_IMPUTATIONS):
        raise DataError(f"Imputations are {imputations!r}. Give from 2 to {_MOST_IMPUTATIONS}.")


def _by_column(table: Table, options: Mapping[str, Value] | None) -> dict[str, Value]:
    return {table.require([str(name)])[0]: value for name, value in (options or {}).items()}


def _cohort_and_formula(
    table: Table,
    outcome: str,
    event: object,
    predictors: Names,
    exclude: Names,
    categorical: Names,
    text: str | None,
    patient_id: str | None,
) -> tuple[Cohort, Formula]:
    prepare = partial(
        prepare_cohort,
        table,
        outcome,
        event,
        exclude=exclude,
        patient_id=patient_id,
        allow_continuous=True,
    )
    if text is None:
        cohort = prepare(predictors=predictors, categorical=categorical)
        return cohort, Formula(tuple((Mention(each.name),) for each in cohort.variables))

    def everything() -> list[str]:
        cohort = prepare(predictors=predictors, categorical=categorical)
        return [variable.name for variable in cohort.variables]

    formula = parse_formula(text, table.require([str(outcome)])[0], table.names, everything)
    if left_out := set(table.require(as_names(predictors))) - set(formula.columns):
        raise DataError(f"The formula lacks the predictor {listing(left_out)}. Add it, or a dot.")
    coded = [*as_names(categorical), *formula.categorical]
    cohort = prepare(predictors=formula.columns, categorical=coded)
    usable = {variable.name for variable in cohort.variables}
    for name in formula.columns:
        if name not in usable:
            why = cohort.set_aside.get(name, "the outcome, the patient's identifier or excluded")
            raise DataError(f"Column {name!r} is no predictor ({why}). Take it out of the formula.")
    return cohort, formula


def _univariable(
    sample: Sample, whole: Inference, settings: Settings, run: Map, progress: Progress | None
) -> dict[str, Inference]:
    """Each main effect alone. An interaction has no meaning without its main effects."""
    main = [position for position in whole.kept if len(sample.columns[position].factors) == 1]
    owned = {sample.columns[position].term for position in main}
    terms = by_term(sample.columns, range(len(sample.columns)))
    terms = {term: positions for term, positions in terms.items() if term in owned}

    def fit_alone(positions: list[int]) -> Inference:
        if len(positions) == len(sample.columns):
            return whole
        clustered = sample.response.patients is not None  # only Firth's fit is then profiled
        own = (
            replace(settings, intervals="auto") if clustered and whole.profiled.any() else settings
        )
        return replace(infer(sample, positions, own), fits=[])  # the fits hold arrays of n rows

    alone = {}
    for term, inference in zip(terms, run(fit_alone, terms.values()), strict=True):
        alone[term] = inference
        if progress:
            progress(len(alone), len(terms))
    return alone
