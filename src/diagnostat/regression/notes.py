"""What a reader must know about how a regression was fitted."""

from collections.abc import Iterator, Mapping

import numpy as np

from diagnostat.errors import listing
from diagnostat.regression.clustering import FEW_PATIENTS
from diagnostat.regression.inference import Inference
from diagnostat.regression.sample import Sample
from diagnostat.tables.cohort import Cohort

_SMALL_STUDY, _FEW_IN_LEVEL, _FEW_PER_TERM, _HIGH_INFLATION = 30, 5, 10, 10


def regression_notes(
    cohort: Cohort, sample: Sample, whole: Inference, alone: Mapping[str, Inference]
) -> tuple[str, ...]:
    return (
        *cohort.notes,
        *cohort.set_aside_notes,
        *_on_blanks(cohort, sample, whole),
        *_on_aliasing(sample, whole),
        *_on_separation(sample, whole, alone),
        *_on_patients(sample, whole),
        *_on_precision(sample, whole),
    )


def _on_blanks(cohort: Cohort, sample: Sample, whole: Inference) -> Iterator[str]:
    left_out = len(cohort.y) - len(sample.values)
    if not left_out and len(whole.fits) == 1:
        return
    blank = np.isnan(cohort.values)
    counts = blank.sum(axis=0)
    most = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    where = ", ".join(f"{cohort.variables[j].name!r} {counts[j]}" for j in most[:12])
    where += f" and {len(most) - 12} more columns" * (len(most) > 12)
    found = f"Rows with a blank predictor: {blank.any(axis=1).sum()} (blanks in {where})."
    if left_out:
        yield f"{found} They were left out of every model, as asked."
    else:
        yield (
            f"{found} They were kept: {len(whole.fits)} imputations were pooled by Rubin's rules, "
            "which assumes that values are missing at random, given the other columns."
        )


def _on_aliasing(sample: Sample, whole: Inference) -> Iterator[str]:
    for position, sources in whole.aliased.items():
        name = sample.columns[position].name
        if sources:
            others = listing(sample.columns[source].name for source in sources)
            yield (
                f"{name!r} is an exact linear function of {others}, so it was left out. The "
                f"effect given for {others} includes its effect."
            )
        else:
            yield f"{name!r} is constant in the rows used, so it was left out."


def _on_separation(
    sample: Sample, whole: Inference, alone: Mapping[str, Inference]
) -> Iterator[str]:
    if whole.separating:
        terms = dict.fromkeys(sample.columns[position].term for position in whole.separating)
        yield (
            f"Separation: {listing(terms, 20)} can predict the outcome without error in some or "
            "all rows, so maximum likelihood gives no finite odds ratio. Firth's method was used."
        )
    if separated := [term for term, each in alone.items() if each.separating]:
        yield f"The univariable results for {listing(separated, 20)} are Firth's, for separation."
    if np.isnan([whole.lower, whole.upper, whole.p]).any():
        yield "Some profile limits or p-values could not be found, and are left blank."


def _on_patients(sample: Sample, whole: Inference) -> Iterator[str]:
    patients, count = sample.response.patients, sample.response.n_patients
    if patients is None:
        return
    if whole.method == "Firth":
        yield (
            "Patients repeat, so Firth's intervals and tests were widened by the design effect. "
            "They are approximate."
        )
    else:
        yield f"Standard errors are cluster-robust, for {count} patients."
    if few := sorted({at for fit in whole.fits for at in fit.on_few_patients.tolist() if at}):
        names = listing(sample.columns[whole.kept[at - 1]].name for at in few)
        yield (
            f"In effect, fewer than {FEW_PATIENTS} patients determine {names}. Those standard "
            "errors are at least what the correlation within all patients implies."
        )
    rare = [
        f"{variable.name}={level}"
        for variable, cells in zip(sample.variables, sample.values.T, strict=True)
        for code, level in enumerate(variable.levels)
        if len(np.unique(patients[cells == code])) < _FEW_IN_LEVEL
    ]
    if count < _SMALL_STUDY:
        yield f"With only {count} patients, the intervals may be too narrow."
    elif rare:
        yield f"Fewer than {_FEW_IN_LEVEL} patients have {listing(rare)}: distrust those intervals."


def _on_precision(sample: Sample, whole: Inference) -> Iterator[str]:
    y, count = sample.response.y, len(whole.kept)
    rarer = int(min(y.sum(), len(y) - y.sum()))
    if sample.response.binary and count > 1 and rarer < _FEW_PER_TERM * count:
        yield (
            f"The rarer outcome has {rarer} rows for {count} coefficients, under {_FEW_PER_TERM} "
            "each, so the estimates may be unstable."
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
        yield (
            f"Variance inflation is above {_HIGH_INFLATION} for {listing(high)}: their separate "
            "effects are poorly determined."
        )
