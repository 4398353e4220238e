"""What a reader must know about how a regression was fitted."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from diagnostat.errors import first_few, listing
from diagnostat.linear.unpenalized.logistic import FIRTH
from diagnostat.messages import Note
from diagnostat.regression.assumptions import OVERALL
from diagnostat.regression.clustering import FEW_PATIENTS
from diagnostat.regression.inference import Inference
from diagnostat.regression.pooling import JointTest
from diagnostat.regression.sample import Sample
from diagnostat.tables.cohort import Cohort

_SMALL_STUDY, _FEW_IN_LEVEL, _FEW_PER_TERM, _HIGH_INFLATION = 30, 5, 10, 10
_FEW_DESIGN_DF = 8  # below which the National Center for Health Statistics reviews an estimate


def regression_notes(given: Cohort, used: Cohort, sample: Sample, whole: Inference) -> list[str]:
    """On the rows and columns that were used."""
    return [
        *_on_blanks(given, used, whole),
        *_on_sets(given, used),
        *_on_aliasing(sample, whole),
        *_on_patients(sample, whole),
        *_on_lonely_units(sample),
    ]


def regression_cautions(
    sample: Sample,
    whole: Inference,
    overall: JointTest,
    assumption: pd.DataFrame | None,
    alone: Mapping[str, Inference],
) -> list[str]:
    """Reasons to distrust an estimate."""
    return [
        *_on_separation(sample, whole, alone),
        *(_on_few_units if sample.response.survey else _on_few_patients)(sample, whole),
        *_on_precision(sample, whole),
        *_on_failed_tests(whole, overall, assumption),
        *_on_assumption(sample, assumption),
    ]


def _on_blanks(given: Cohort, used: Cohort, whole: Inference) -> Iterator[str]:
    imputed = np.isnan(used.values).any()
    if not imputed and len(given.y) == len(used.y) and len(whole.fits) == 1:
        return
    blank = np.isnan((used if imputed else given).values)
    counts = blank.sum(axis=0)
    most = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    found = Note(
        "Rows with a blank predictor: {count} (blanks in {where}).",
        count=int(blank.any(axis=1).sum()),
        where=first_few([f"{given.variables[j].name!r} {counts[j]}" for j in most], 12),
    )
    if len(whole.fits) > 1:
        yield Note(
            "{found} They were kept: {count} imputations were pooled by Rubin's rules, which "
            "assumes that values are missing at random, given the other columns.",
            found=found,
            count=len(whole.fits),
        )
    elif most.size and not imputed:
        yield Note("{found} They were left out of every model.", found=found)


def _on_sets(given: Cohort, used: Cohort) -> Iterator[str]:
    if given.strata is not None and not given.outcome.facts.has_time:
        for reason, count in used.flow.left_out.items():
            if reason not in given.flow.left_out:
                yield Note("Rows left out for {reason}: {count}.", reason=reason, count=count)


def _on_aliasing(sample: Sample, whole: Inference) -> Iterator[str]:
    for position, sources in whole.aliased.items():
        name = sample.columns[position].name
        if sources:
            yield Note(
                "{name!r} is an exact linear function of {others}, so it was left out. The effect "
                "given for {others} includes its effect.",
                name=name,
                others=listing(sample.columns[source].name for source in sources),
            )
        elif sample.response.sets is not None:
            yield Note(
                "{name!r} is constant within each matched set, so it was left out.", name=name
            )
        elif sample.response.entry is not None or sample.response.strata is not None:
            yield Note(
                "Given the predictors before it, {name!r} does not differ between patients who are "
                "at risk at the same time in the same stratum, so it was left out.",
                name=name,
            )
        else:
            yield Note("{name!r} is constant in the rows used, so it was left out.", name=name)


def _on_patients(sample: Sample, whole: Inference) -> Iterator[str]:
    if sample.response.patients is None or sample.response.survey:
        return
    if whole.fits[0].is_penalised:
        yield Note(
            "Patients repeat, so the penalised intervals and tests were widened by the design "
            "effect. They are approximate."
        )
    else:
        count = sample.response.n_patients
        yield Note("Standard errors are cluster-robust, for {count} patients.", count=count)


def _on_lonely_units(sample: Sample) -> Iterator[str]:
    if (survey := sample.response.survey) and survey.lonely_strata:
        yield Note(
            "Survey strata with only one sampling unit: {count}. Each such unit was compared with "
            "the mean of all units, which makes intervals a little wide. If rows were deleted from "
            "the file, use the whole file and choose the population with `where`.",
            count=survey.lonely_strata,
        )


def _on_few_units(sample: Sample, whole: Inference) -> Iterator[str]:
    if (df := whole.pooled.complete_df) < _FEW_DESIGN_DF:
        yield Note(
            "The survey's design has only {df} degree{df:plural} of freedom here, so its standard "
            "errors are themselves uncertain.",
            df=df,
        )
    if names := _on_few(sample, whole):
        yield Note(
            "In effect, fewer than {few} patients determine {names}. Those standard errors are at "
            "least what the model and the weights imply.",
            few=FEW_PATIENTS,
            names=listing(names),
        )


def _on_few(sample: Sample, whole: Inference) -> list[str]:
    """The columns whose standard errors have a floor."""
    few = {sample.response.column_of(at) for fit in whole.fits for at in fit.on_few_patients}
    return [sample.columns[whole.kept[at]].name for at in sorted(few) if at >= 0]


def _on_separation(
    sample: Sample, whole: Inference, alone: Mapping[str, Inference]
) -> Iterator[str]:
    if whole.separating:
        terms = dict.fromkeys(sample.columns[position].term for position in whole.separating)
        yield Note(
            "Separation: {names} can predict the outcome without error in some or all rows, so "
            "maximum likelihood gives no finite estimate. {remedy}",
            names=listing(terms, 20),
            remedy=Note("Firth's method was used.")
            if whole.method == FIRTH
            else Note("A weak normal prior keeps the estimates finite, and sets their far limits."),
        )
    if separated := [term for term, each in alone.items() if each.separating]:
        yield Note(
            "The univariable results for {names} are penalised, for separation.",
            names=listing(separated, 20),
        )
    if np.isnan([whole.lower, whole.upper, whole.p]).any():
        yield Note("Some profile limits or p-values could not be found, and are left blank.")


def _on_few_patients(sample: Sample, whole: Inference) -> Iterator[str]:
    response = sample.response
    if response.patients is None:
        return
    if names := _on_few(sample, whole):
        yield Note(
            "In effect, fewer than {few} patients determine {names}. Those standard errors are at "
            "least what the correlation within all patients implies.",
            few=FEW_PATIENTS,
            names=listing(names),
        )
    rare = [
        f"{variable.name}={level}"
        for variable, cells in zip(sample.variables, sample.values.T, strict=True)
        for code, level in enumerate(variable.levels)
        if len(np.unique(response.patients[cells == code])) < _FEW_IN_LEVEL
    ]
    if (count := response.n_patients) < _SMALL_STUDY:
        yield Note("With only {count} patients, the intervals may be too narrow.", count=count)
    elif rare:
        yield Note(
            "Fewer than {few} patients have {names}: distrust those intervals.",
            few=_FEW_IN_LEVEL,
            names=listing(rare),
        )


def _on_precision(sample: Sample, whole: Inference) -> Iterator[str]:
    response, count, rarest = sample.response, len(whole.kept), sample.response.limiting_size
    if response.facts.has_time:
        rows = Note("{count} events", count=rarest)
    elif response.facts.is_ordered:
        rows = Note("{count} rows on the smaller side of the most even cut", count=rarest)
    elif response.facts.is_amount:
        rows = Note("{count} rows", count=rarest)
    else:
        rows = Note("{count} rows with the rarest outcome", count=rarest)
    if count > 1 and rarest < _FEW_PER_TERM * count:
        yield Note(
            "There are {rows} for {count} coefficients, under {few} each, so the estimates may be "
            "unstable.",
            rows=rows,
            count=count,
            few=_FEW_PER_TERM,
        )
    inflation = np.square(whole.fits[0].inverse_factor).sum(axis=1)
    columns = [sample.columns[position] for position in whole.kept]
    joined = {j for column in columns if len(column.factors) > 1 for j in column.positions}
    high = dict.fromkeys(
        column.term
        for column, value in zip(columns, inflation, strict=True)
        if value > _HIGH_INFLATION and joined.isdisjoint(column.positions)
    )
    if high:
        yield Note(
            "Variance inflation is above {high} for {names}: their separate effects are poorly "
            "determined.",
            high=_HIGH_INFLATION,
            names=listing(high),
        )


def _on_failed_tests(
    whole: Inference, overall: JointTest, assumption: pd.DataFrame | None
) -> Iterator[str]:
    if np.isnan(overall.p) and not whole.pooled.is_design_based:  # a survey's text says why
        yield Note(
            "The test of the whole model could not be computed: the data hold too little "
            "information for so many coefficients."
        )
    if joint := [term for term, test in whole.tests.items() if test.df > 1 and np.isnan(test.p)]:
        yield Note(
            "The joint test of {names} could not be computed: too few patients determine those "
            "coefficients.",
            names=listing(joint),
        )
    if assumption is not None and (failed := assumption.index[assumption["p"].isna()]).size:
        terms = [term for term in failed if term != OVERALL]
        yield Note(
            "The assumption of proportionality could not be tested for {names}: the data hold too "
            "little information on how an effect changes. It is not known to hold.",
            names=listing(terms) if terms else Note("the whole model"),
        )


def _on_assumption(sample: Sample, tests: pd.DataFrame | None) -> Iterator[str]:
    if tests is None or (assumption := sample.response.facts.assumption) is None:
        return
    p = tests["p"].drop(OVERALL)
    if tests.loc[OVERALL, "p"] < 0.05 or p.min() < 0.05 / len(p):
        yield assumption.warning(names=listing(p.index[p <= max(p.min(), 0.05)]))
