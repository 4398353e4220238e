"""`regress`: a model that was specified in advance, with its inference."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TypeVar, Unpack

import numpy as np

from diagnostat.errors import DataError, listing, option
from diagnostat.messages import Note
from diagnostat.options.checking import checked
from diagnostat.regression.design import DesignColumns, read_design, ties_unlike_rows
from diagnostat.regression.exposure.request import Adjustments, read_request
from diagnostat.regression.inference import InferenceSettings
from diagnostat.regression.model import regress_cohort
from diagnostat.regression.result import Regression
from diagnostat.regression.sample import reference_first
from diagnostat.regression.specification import Specification
from diagnostat.regression.steps import Step
from diagnostat.runtime.progress import Progress, begin_stage
from diagnostat.tables.answered import open_answered
from diagnostat.tables.answers import Answers
from diagnostat.tables.cohort import Cohort, prepare_cohort
from diagnostat.tables.reading import Names, Table, TableLike

Value = TypeVar("Value")


@checked("regress")
def regress(
    table: TableLike,
    outcome: str,
    event: object = None,
    *,
    family: str | None = None,
    order: Names = None,
    time: str | None = None,
    competing: object = None,
    entry: str | None = None,
    strata: str | None = None,
    weights: str | None = None,
    psu: str | None = None,
    survey_strata: str | None = None,
    predictors: Names = None,
    exclude: Names = None,
    categorical: Names = None,
    formula: str | None = None,
    exposure: str | None = None,
    adjust: Adjustments = None,
    quantiles: int | None = None,
    subgroup: Names = None,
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
    **answers: Unpack[Answers],
) -> Regression:
    """Fit one unpenalised model, and explain it.

    The p-values hold only if the predictors were chosen before looking at the outcome.

    Parameters
    ----------
    table, outcome, event
        A data frame or a file; its outcome column; the label of a case, unless the outcome is
        0/1, true/false or continuous.
    family, order, time
        "multinomial" for several diagnoses; the grades from the lowest, for proportional odds; the
        column of follow-up times, for Cox's model.
    competing
        The label of a competing event, or several, for Fine and Gray's model.
    entry, strata
        The column of times at which rows come to be at risk, for late entry or start/stop rows;
        that of matched sets or, with `time`, of strata that each have their own baseline hazard.
    weights, psu, survey_strata
        A survey's columns of weights, primary sampling units and strata.
    predictors, exclude, categorical
        Columns to use (by default all that can serve), to leave out, and to read as codes.
    formula
        Such as "age * sex + log(bilirubin) + spline(albumin)". It is never evaluated as code.
    exposure, adjust, quantiles, subgroup
        One risk factor; the columns that each model adds, as [["age", "sex"], ["bmi"]]; how many
        groups to cut it into; and the columns to give its effect by, as "sex" or "age=65".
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
    **answers
        The options that settle the table's questions, such as `accept` or `missing`.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"sign": [1] * 30 + [0] * 30, "ill": [1, 1, 0] * 10 + [1, 0, 0] * 10})
    >>> print(regress(table, "ill").table.loc["sign", "odds_ratio"].round(2))
    4.0
    """
    if complete_cases and imputations is not None:
        raise DataError("Give `complete_cases` or `imputations`, not both.")
    begin_stage(progress, Note("Reading the table"))
    source = open_answered(table, answers)
    named = DesignColumns(entry, strata, weights, psu, survey_strata).spelt(source, outcome, time)
    _require_wald(named, firth, intervals)
    kind = {"family": family, "order": order, "time": time, "strata": strata}
    roles = {"exclude": exclude, "patient_id": patient_id, "allow_continuous": True}
    prepare: Callable[..., Cohort] = partial(
        prepare_cohort, source, outcome, event, competing=competing, analysis="regress"
    )
    prepare = partial(
        prepare, **kind, **roles, reserved=[*named.named.values()], design=named.named
    )
    given = Specification(
        source, prepare, predictors, categorical, exclude, named.strata if time else None
    )
    model, also = None if formula is None or exposure else given.formula(formula, outcome), []
    if request := read_request(source, exposure, adjust, quantiles, subgroup, formula):
        request = given.completed(request)
        model, also = request.formula, [each.column for each in request.subgroups]
    cohort = given.cohort(model, also)
    if ties_unlike_rows(source, cohort, named):
        cohort = given.cohort(model, also, patient_id="")
    cohort, design = read_design(source, cohort, named)
    facts = cohort.outcome.facts
    if firth and "firth" not in facts.supports:
        raise DataError(
            "`firth` is for an outcome of two classes, which {name!r} is not.", name=outcome
        )
    if facts.has_competing and intervals == "profile":
        raise DataError("Fine and Gray's model has no true likelihood. Leave out `intervals`.")
    if firth and strata:
        raise DataError("Firth's method is not available for matched sets. Leave out `firth`.")
    references = _by_column(source, reference)
    if facts.has_effects_by_class and cohort.outcome.name in references:
        cohort = _against(cohort, references.pop(cohort.outcome.name))
    if request and not cohort.variables[0].levels and request.exposure.column in references:
        request = request.with_reference(references.pop(request.exposure.column))
    if unused := references.keys() - {variable.name for variable in cohort.variables}:
        raise DataError(
            "Column {names} is no predictor. Take it out of `reference`.", names=listing(unused)
        )
    return regress_cohort(
        cohort,
        design=design,
        formula=model,
        exposure=request,
        reference=references,
        per=_by_column(source, per) if isinstance(per, Mapping) else per,
        units=_by_column(source, units),
        complete_cases=complete_cases,
        imputations=imputations,
        settings=InferenceSettings(level, intervals, firth),
        univariable=univariable,
        seed=seed,
        n_jobs=n_jobs,
        progress=progress,
    )


def _require_wald(design: DesignColumns, firth: bool, intervals: str) -> None:
    if design.is_survey and (firth or intervals == "profile"):
        raise DataError(
            "A survey has no true likelihood, so its intervals are Wald's. Leave out {option}.",
            option=option("firth" if firth else "intervals"),
        )


def _by_column(table: Table, options: Mapping[str, Value] | None) -> dict[str, Value]:
    return {table.require([str(name)])[0]: value for name, value in (options or {}).items()}


def _against(cohort: Cohort, reference: object) -> Cohort:
    """With this diagnosis as the one that the others are compared with."""
    outcome = cohort.outcome
    order = reference_first(outcome.name, outcome.classes, range(len(outcome.classes)), reference)
    outcome = replace(outcome, classes=tuple(outcome.classes[code] for code in order))
    return replace(cohort, outcome=outcome, y=np.argsort(order)[cohort.y.astype(np.intp)] * 1.0)
