"""Fine-Gray regression where the truth is known: mean risks, coverage and the size of tests.

Run: python benchmarks/competing_intervals.py
"""

import numpy as np
from competing import COEF, OUTCOME, incidence, simulate
from harness import print_table
from outcome_intervals import scores

from diagnostat.families.outcome import Outcome
from diagnostat.families.registry import family_of
from diagnostat.linear.unpenalized.fit import fit_unpenalized
from diagnostat.linear.unpenalized.response import Response
from diagnostat.regression.assumptions import OVERALL
from diagnostat.regression.estimation import fit_matrix
from diagnostat.regression.model import check_assumption
from diagnostat.runtime.threads import single_threaded_blas
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.typing.variables import Variable
from diagnostat.validation.folds import as_splits, assign_folds
from diagnostat.validation.incidence import cumulative_incidence, gray_test
from diagnostat.validation.intervals import Z
from diagnostat.validation.measures import estimates
from diagnostat.validation.predictions import Predictions

FAMILY, (HORIZON,) = family_of(OUTCOME), OUTCOME.horizons
COX = family_of(Outcome("status", "1", "0", time="time", horizons=OUTCOME.horizons))
TRUE = COEF[:4]
FOLLOW_UPS = {"14% censored": 8.0, "52% censored": 1.5}
FITS, STUDIES, ROWS = 1000, 300, 300
MEASURES = ("c_index", "auc", "brier", "calibration_slope", "observed_expected")


def one_fit(rng, follow_up, true_mean):
    X, y = simulate(rng, ROWS, follow_up, TRUE)
    fit = fit_matrix(X, Response(OUTCOME, y))
    observed = cumulative_incidence(y, np.array([HORIZON]))
    variables = tuple(Variable(f"x{j}") for j in range(len(TRUE)))
    tests = check_assumption(
        Cohort(OUTCOME, variables, X, y, np.arange(ROWS), None, {}, ()), n_jobs=1
    )
    return [
        FAMILY.response(fit_unpenalized(FAMILY, X, y).scores(X)).mean(),
        COX.response(fit_unpenalized(COX, X, y[:, :2]).scores(X)).mean(),
        np.mean(np.abs(fit.coef - TRUE) <= Z * np.sqrt(np.diag(fit.covariance))),
        observed.lower[0] <= true_mean <= observed.upper[0],
        gray_test([y[X[:, 3] > 0], y[X[:, 3] <= 0]]) < 0.05,
        tests.loc[OVERALL, "p"] < 0.05,
    ]


def one_study(rng, follow_up):
    """A ridge model in three repeats of five folds, against its result in 10,000 more patients."""
    (X, y), (new, truth) = (simulate(rng, n, follow_up, TRUE) for n in (ROWS, 10_000))
    folds = np.array([assign_folds(FAMILY.strata(y), 5, rng) for _ in range(3)])
    held_out = np.empty((3, ROWS, 1))
    for repeat, each in enumerate(folds):
        for train, test in as_splits(each):
            held_out[repeat, test] = scores(FAMILY, X[train], y[train], X[test])
    predictions = Predictions(y, held_out, {}, folds, cross_validated=True)
    found = estimates(predictions, FAMILY.measures(predictions))
    true = FAMILY.measures(Predictions.of_one_fit(truth, scores(FAMILY, X, y, new), {}))
    return [found[key].lower <= true[key].value <= found[key].upper for key in MEASURES]


def validations(rng, follow_up):
    """One model in new cohorts, against its result in 200,000 patients."""

    def measured(n):
        X, y = simulate(rng, n, follow_up, TRUE)
        predictions = Predictions.of_one_fit(y, (1.2 * X @ TRUE - 1.2)[:, None], {})
        return estimates(predictions, FAMILY.measures(predictions))

    true = measured(200_000)
    for found in map(measured, [ROWS] * FITS):
        yield [found[key].lower <= true[key].estimate <= found[key].upper for key in MEASURES]


def shares(runs):
    return [f"{each:.1%}" for each in np.mean(runs, axis=0)]


def main():
    rng = np.random.default_rng(0)
    true_mean = incidence(rng.normal(size=2_000_000) * np.linalg.norm(TRUE), HORIZON).mean()
    print(f"The true cumulative incidence is {true_mean:.1%}.\n")
    header = ["Mean risk", "By Cox's model", "Coefficients covered", "Incidence covered"]
    print_table(
        ["Follow-up", *header, "Gray's test rejects", "Proportionality rejected"],
        [
            [name, *shares([one_fit(rng, length, true_mean) for _ in range(FITS)])]
            for name, length in FOLLOW_UPS.items()
        ],
    )
    print_table(
        ["Follow-up", *MEASURES],
        [
            [name, *shares([one_study(rng, length) for _ in range(STUDIES)])]
            for name, length in FOLLOW_UPS.items()
        ],
    )
    print_validations()


def print_validations():
    rng = np.random.default_rng(1)
    rows = [[name, *shares([*validations(rng, length)])] for name, length in FOLLOW_UPS.items()]
    print_table(["Follow-up, in a new cohort", *MEASURES], rows)


if __name__ == "__main__":
    with single_threaded_blas():
        main()
