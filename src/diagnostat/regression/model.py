"""The regression of a prepared cohort, which `regress` and a study both use."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, ask
from diagnostat.messages import Note
from diagnostat.regression.assumptions import assumption_tests
from diagnostat.regression.cause_specific import cause_specific_fits
from diagnostat.regression.complete_cases import complete_case_questions
from diagnostat.regression.curves import residuals_of, spline_curves
from diagnostat.regression.design import PLAIN, StudyDesign
from diagnostat.regression.exposure.request import ExposureRequest
from diagnostat.regression.exposure.study import ExposureTerms
from diagnostat.regression.formula import Formula, Mention
from diagnostat.regression.inference import Inference, InferenceSettings, infer, nested_test
from diagnostat.regression.notes import regression_cautions, regression_notes
from diagnostat.regression.pooling import JointTest
from diagnostat.regression.result import Regression
from diagnostat.regression.sample import Sample, impute, select_sample, usable_rows
from diagnostat.regression.simple_effects import simple_effects
from diagnostat.regression.steps import Step, changes
from diagnostat.regression.tabulation import (
    coefficient_names,
    coefficient_table,
    estimates,
    fitted_rows,
    joint_test_table,
)
from diagnostat.regression.terms import by_term
from diagnostat.regression.work import Work
from diagnostat.runtime.progress import Progress
from diagnostat.runtime.threads import single_threaded_blas, thread_map
from diagnostat.tables.cohort import Cohort


def regress_cohort(
    cohort: Cohort,
    *,
    design: StudyDesign = PLAIN,
    formula: Formula | None = None,
    exposure: ExposureRequest | None = None,
    reference: Mapping[str, object] | None = None,
    per: Step | Mapping[str, Step] = "unit",
    units: Mapping[str, str] | None = None,
    complete_cases: bool = False,
    imputations: int | None = None,
    settings: InferenceSettings = InferenceSettings(),  # noqa: B008 (it is frozen)
    univariable: bool = True,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Regression:
    """`regress` for a cohort of any family. Without a formula, each variable is a term.

    With an `exposure`, the formula is its own, and any variables after those only form subgroups.
    """
    formula = exposure.formula if exposure else formula or _main_effects(cohort)
    width = len(formula.columns) if exposure else None
    if complete_cases:
        ask(complete_case_questions(cohort, width))
    used = usable_rows(cohort, complete_cases, width)
    sample = select_sample(used, formula, reference or {}, design)
    forms = ExposureTerms.of(exposure, sample) if exposure else None
    names, steps, response = coefficient_names(sample), changes(sample, per), sample.response
    with thread_map(n_jobs) as run:
        work = Work(run, progress)
        sample = (forms.impute if forms else impute)(sample, imputations, seed, work)
        whole = infer(sample, range(len(sample.columns)), settings, work)
        if not whole.kept:
            raise DataError("No predictor varies in the rows used. Impute blanks, or add columns.")
        overall = nested_test(sample, whole, (), work)
        assumption = assumption_tests(sample, whole, work)
        alone = _univariable(sample, whole, settings, work) if univariable else None
        causes = cause_specific_fits(sample, steps, settings, work)
        studied = forms.study(sample, whole, steps, settings, work) if forms else None
    columns = sample.columns
    used = replace(used, variables=sample.variables[:width], values=sample.values[:, :width])
    cohort = replace(cohort, variables=cohort.variables[:width], values=cohort.values[:, :width])
    fitted = names[fitted_rows(sample, whole)]
    cautions = regression_cautions(sample, whole, overall, assumption, alone or {})
    return Regression(
        cohort=used,
        response=response,
        design=design.columns,
        columns=columns,
        changes=steps,
        units=dict(units or {}),
        method=whole.method,
        estimates=coefficient_table(sample, whole, alone, steps),
        tests=joint_test_table(sample, whole, alone),
        covariance=pd.DataFrame(whole.pooled.within + whole.pooled.between, fitted, fitted),
        level=settings.level,
        imputations=len(whole.fits) if len(whole.fits) > 1 else 0,
        has_own_imputations=sample.is_given,
        r_squared=1 - float(np.mean([fit.peak.loss for fit in whole.fits])) / response.null_loss,
        overall=overall,
        assumption=assumption,
        curves=spline_curves(sample, whole, settings.level),
        residuals=residuals_of(sample, whole),
        separating=tuple(dict.fromkeys(columns[at].term for at in whole.separating)),
        aliased={
            columns[at].name: tuple(columns[j].name for j in on) for at, on in whole.aliased.items()
        },
        notes=(
            *cohort.notes,
            *cohort.set_aside_notes,
            *regression_notes(cohort, used, sample, whole),
            *cautions,
        ),
        cautions=(*cohort.cautions, *cautions),
        causes=causes,
        exposure=studied,
        simple_effects=simple_effects(sample, whole, steps, settings.level),
    )


def univariable_effects(cohort: Cohort, variables: Collection[str] | None = None) -> pd.DataFrame:
    """Each variable's effect on its own, in the rows where it is not blank.

    The columns are the first ones of `Regression.estimates`, and `rows`, `joint_p` and `method`.
    There are no intercepts, and a variable that cannot be fitted has no row.
    """
    tables = []
    for j, variable in enumerate(cohort.variables):
        if variables is not None and variable.name not in variables:
            continue
        single = replace(cohort, variables=(variable,), values=cohort.values[:, j : j + 1])
        try:
            sample = select_sample(usable_rows(single, True), _main_effects(single), {})
            with single_threaded_blas():
                found = infer(sample, range(len(sample.columns)), InferenceSettings(), Work())
        except DataError:
            continue
        if found.kept:
            table = pd.DataFrame(
                estimates(sample, found, changes(sample, "unit")), coefficient_names(sample)
            ).assign(
                rows=len(sample.values), joint_p=found.tests[variable.name].p, method=found.method
            )
            tables.append(table.iloc[len(sample.response.intercepts) :])
    return pd.concat(tables) if tables else pd.DataFrame(columns=["variable", "coef", "p"])


def likelihood_ratio_test(
    cohort: Cohort,
    base: Collection[str],
    *,
    imputations: int | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> JointTest:
    """Whether the cohort's other variables add anything to a model of those named in `base`."""
    terms = sorted(_main_effects(cohort).terms, key=lambda term: term[0].column not in base)
    sample = select_sample(usable_rows(cohort, False), Formula(tuple(terms)), {})
    inside = {at for at, column in enumerate(sample.columns) if column.term in base}
    with thread_map(n_jobs) as run:
        work = Work(run, progress)
        sample = impute(sample, imputations, seed, work)
        whole = infer(sample, range(len(sample.columns)), InferenceSettings(intervals="wald"), work)
        if inside.issuperset(whole.kept):
            raise DataError(
                "The other predictors only repeat the base model's. Add one that does not."
            )
        return nested_test(sample, whole, inside, work)


def check_assumption(
    cohort: Cohort,
    variables: Sequence[str] | None = None,
    *,
    seed: int = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame | None:
    """`Regression.assumption` for a model of these variables, each as a straight line."""
    if cohort.outcome.facts.assumption is None:
        return None
    kept = [
        j for j, each in enumerate(cohort.variables) if variables is None or each.name in variables
    ]
    cohort = replace(
        cohort, variables=tuple(cohort.variables[j] for j in kept), values=cohort.values[:, kept]
    )
    sample = select_sample(cohort, _main_effects(cohort), {})
    with thread_map(n_jobs) as run:
        sample = impute(sample, 20, seed, Work(run))
        whole = infer(
            sample, range(len(sample.columns)), InferenceSettings(intervals="wald"), Work(run)
        )
        return assumption_tests(sample, whole, Work(run)) if whole.kept else None


def _main_effects(cohort: Cohort) -> Formula:
    return Formula(tuple((Mention(each.name),) for each in cohort.variables))


def _univariable(
    sample: Sample, whole: Inference, settings: InferenceSettings, work: Work
) -> dict[str, Inference]:
    """Each main effect alone. An interaction has no meaning without its main effects."""
    main = [position for position in whole.kept if len(sample.columns[position].factors) == 1]
    owned = {sample.columns[position].term for position in main}
    terms = by_term(sample.columns, range(len(sample.columns)))
    terms = {term: positions for term, positions in terms.items() if term in owned}
    if sample.response.patients is not None and whole.profiled.any():
        settings = replace(settings, intervals="auto")  # only a penalised fit is then profiled

    def fit_alone(positions: list[int]) -> Inference:
        if len(positions) == len(sample.columns):
            return whole
        return replace(infer(sample, positions, settings, Work()), fits=[])  # which hold n rows

    alone = work.map(fit_alone, terms.values(), Note("Fitting each variable alone"))
    return dict(zip(terms, alone, strict=True))
