"""Coverage of the cross-validated intervals for survival, grades and classes.

A ridge model of six predictors is judged on 200 patients by three repeats of five folds. The truth
is what the model that was fitted to all 200 achieves in 10,000 more.
Run: python benchmarks/outcome_intervals.py
"""

import numpy as np
from harness import print_table

from diagnostat.families.family import with_intercept
from diagnostat.families.outcome import Outcome
from diagnostat.families.registry import family_of
from diagnostat.newton import minimise
from diagnostat.validation.folds import as_splits, assign_folds
from diagnostat.validation.measures import estimates
from diagnostat.validation.predictions import Predictions

RUNS = 200
SURVIVAL = Outcome("y", "1", "0", time="t", horizons=(0.5,))
CASES = {
    "Survival, 30% censored": (SURVIVAL, 1.0, 3.0),
    "Survival, 75% censored": (SURVIVAL, 1.0, 0.3),
    "Survival, noise": (SURVIVAL, 0.0, 1.0),
    "Four grades": (Outcome("y", classes=tuple("abcd"), ordered=True), 1.0, None),
    "Three classes": (Outcome("y", classes=tuple("abc")), 1.0, None),
}
SHOWN = ("c_index", "auc", "brier", "log_loss", "calibration_slope", "observed_expected")


def simulate(rng, n, outcome, strength, follow_up):
    X = rng.normal(size=(n, 6))
    index = strength * (0.7 * X[:, 0] + 0.4 * X[:, 1])
    if outcome.family == "cox":
        time, end = rng.exponential(np.exp(-index)), rng.exponential(follow_up, n)
        return X, np.column_stack([np.minimum(time, end), time < end])
    if outcome.ordered:
        return X, np.searchsorted([-1, 0.3, 1.5], index + rng.logistic(size=n)) * 1.0
    return X, np.argmax(strength * X[:, :3] * [1, 0.5, 0] + rng.gumbel(size=(n, 3)), axis=1) * 1.0


def scores(family, X, y, new):
    likelihood = family.likelihood(X, y)
    is_coef = np.arange(len(likelihood.start())) >= likelihood.n_intercepts
    coef = minimise(likelihood, precision=4.0 * is_coef).parameters[is_coef]
    coef = coef.reshape(-1, *family.index_shape)
    return with_intercept(family.intercept(y, X @ coef), new @ coef)


def coverage(case):
    rng, family, covered = np.random.default_rng(0), family_of(case[0]), []
    for _ in range(RUNS):
        (X, y), (new, truth) = simulate(rng, 200, *case), simulate(rng, 10_000, *case)
        folds = np.array([assign_folds(family.strata(y), 5, rng) for _ in range(3)])
        held_out = np.empty((3, 200, *family.shape))
        for repeat, each in enumerate(folds):
            for train, test in as_splits(each):
                held_out[repeat, test] = scores(family, X[train], y[train], X[test])
        predictions = Predictions(y, held_out, {}, folds, cross_validated=True)
        found = estimates(predictions, family.measures(predictions))
        true = family.measures(Predictions.of_one_fit(truth, scores(family, X, y, new), {}))
        covered.append({key: e.lower <= true[key].value <= e.upper for key, e in found.items()})
    return [f"{np.mean([c[key] for c in covered]):.1%}" if key in found else "" for key in SHOWN]


if __name__ == "__main__":
    print_table(["Outcome", *SHOWN], [[name, *coverage(case)] for name, case in CASES.items()])
