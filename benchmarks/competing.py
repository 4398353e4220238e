"""Fine-Gray regression with its sandwich errors, against R's cmprsk::crr, and as the rows grow.

Times are processor seconds on one thread. `regress` also reads and checks the table, tests
proportional hazards and fits both cause-specific models. The lasso is tuned in five folds.
Run: python benchmarks/competing.py
"""

import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Case, print_table, r_has, run_r_on

from diagnostat import regress
from diagnostat.families.outcome import Outcome
from diagnostat.linear.penalized.grid import default_lambdas
from diagnostat.linear.penalized.problem import penalized_problem
from diagnostat.linear.penalized.solver import Solver
from diagnostat.linear.penalized.tuning import cross_validate
from diagnostat.linear.unpenalized.response import Response
from diagnostat.regression.estimation import fit_matrix
from diagnostat.runtime.threads import single_threaded_blas
from diagnostat.validation.endings import coded_endings, ending_codes
from diagnostat.validation.folds import as_splits

OUTCOME = Outcome("status", "1", "0", time="time", horizons=(1.0,), competing=("2",))
SHARE = 0.4  # who ever have the event, at an index of 0
COEF = np.array([0.6, -0.4, 0.3, 0, 0, 0, 0, 0, 0, 0])


def incidence(index, at):
    """The true cumulative incidence, as in Fine and Gray's own simulation."""
    return 1 - (1 - SHARE * (1 - np.exp(-at))) ** np.exp(index)


def simulate(rng, n, follow_up=3.0, coef=COEF):
    X = rng.normal(size=(n, len(coef)))
    index, drawn = X @ coef, rng.random(n)
    is_event = drawn < incidence(index, np.inf)
    reached = np.where(is_event, (1 - (1 - drawn) ** np.exp(-index)) / SHARE, 0.0)
    first = np.where(is_event, -np.log1p(-reached), rng.exponential(np.exp(-0.5 * X[:, 0])))
    end = rng.uniform(0, follow_up, n)
    return X, coded_endings(np.minimum(first, end), (2 - is_event) * (first <= end), True)


def seconds(work, *arguments):
    times = []
    while len(times) < 5 and sum(times) < 1.0:
        start = time.process_time()
        work(*arguments)
        times.append(time.process_time() - start)
    return min(times)


def fit(X, y):
    return fit_matrix(X, Response(OUTCOME, y))


def whole_regression(X, y):
    table = pd.DataFrame(X).add_prefix("x").assign(time=y[:, 0], status=ending_codes(y))
    regress(table, "status", 1, time="time", competing=2, univariable=False, n_jobs=1)


def tuned_lasso(X, y):
    solver = Solver(penalized_problem(X, y, OUTCOME.family, "lasso"))
    cross_validate(solver, default_lambdas(solver, 100), as_splits(np.arange(len(y)) % 5))


CASES = [
    Case(
        f"{name}, 20,000 rows",
        lambda work=work: partial(work, *simulate(np.random.default_rng(0), 20_000)),
    )
    for name, work in (("regress", whole_regression), ("tuned lasso", tuned_lasso))
]


def against_r():
    X, y = simulate(np.random.default_rng(0), 5_000)
    arrays = {"X": X.T, "y": y[:, 0], "status": ending_codes(y)}
    peer, ours = run_r_on(Path(__file__).with_suffix(".R"), arrays), fit(X, y)
    gaps = np.append(ours.coef - peer["coef"], np.sqrt(np.diag(ours.covariance)) - peer["se"])
    taken = {
        "The fit and its errors": seconds(fit, X, y),
        "regress": seconds(whole_regression, X, y),
    }
    print_table(
        ["5,000 rows, 10 columns", "Seconds", "crr", "Times as fast"],
        [
            [name, f"{each:.3f}", f"{peer['seconds']:.1f}", f"{peer['seconds'] / each:.0f}"]
            for name, each in taken.items()
        ],
    )
    print(f"Coefficients and errors differ from crr's by at most {np.abs(gaps).max():.0e}.\n")


def growth():
    rows = []
    for n in (5_000, 20_000, 50_000, 200_000):
        X, y = simulate(np.random.default_rng(0), n)
        taken = [seconds(work, X, y) for work in (fit, whole_regression, tuned_lasso)]
        scaled = 1e9 * taken[0] / (n * np.log2(n))
        rows.append(
            [f"{n:,}", f"{taken[0]:.3f}", f"{scaled:.0f}", *(f"{t:.2f}" for t in taken[1:])]
        )
    print_table(["Rows", "Fit and errors", "ns / (n log2 n)", "regress", "Tuned lasso"], rows)


if __name__ == "__main__":
    with single_threaded_blas():
        if r_has("cmprsk"):
            against_r()
        growth()
