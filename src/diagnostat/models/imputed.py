"""Plain regression over multiple imputations, as a model with P values is published."""

from dataclasses import replace

import numpy as np

from diagnostat.linear.unpenalized.fit import UnpenalizedFit, fit_unpenalized
from diagnostat.linear.unpenalized.response import Response
from diagnostat.models.training import Training
from diagnostat.regression.formula import Formula, Mention
from diagnostat.regression.sample import Sample, impute
from diagnostat.regression.terms import model_columns
from diagnostat.regression.work import Work

# The published fit has 20 or more. Fewer only add a little noise, which flatters nothing.
FOLD_IMPUTATIONS = 5


def fit_imputed(training: Training) -> UnpenalizedFit:
    """Only its intercept and coefficients are pooled."""
    family, y, sample = training.family, training.y, _imputed(training)
    kept = [k for k in range(len(sample.columns)) if k not in sample.aliased]
    X, fits = np.zeros(training.matrix.shape), []
    for imputation in range(sample.n_tables(kept)):
        X[:, kept] = sample.matrix(kept, imputation)
        fits.append(fit_unpenalized(family, X, y))
    coef = np.mean([fit.coef for fit in fits], axis=0)
    if family.facts.has_baseline:
        return replace(fits[0], intercept=family.intercept(y, training.matrix @ coef), coef=coef)
    return replace(fits[0], intercept=sum(fit.intercept for fit in fits) / len(fits), coef=coef)


def _imputed(training: Training) -> Sample:
    variables, values, patients = training.design.variables, training.values, training.patients
    formula = Formula(
        tuple((Mention(variables[j].name),) for j in np.unique(training.design.owners))
    )
    if patients is not None:
        patients = np.unique(patients, return_inverse=True)[1]
    blanks = {j: np.flatnonzero(np.isnan(cells)) for j, cells in enumerate(values.T)}
    sample = Sample(
        variables,
        values,
        Response(training.family.outcome, training.y, patients),
        model_columns(formula, variables, values),
        {j: rows for j, rows in blanks.items() if rows.size},
    )
    return impute(sample, FOLD_IMPUTATIONS, training.seed, Work())
