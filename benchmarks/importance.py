"""Relative importance beside relaimpo, domir and ls-spa, where those are installed.

python benchmarks/importance.py [exact] [bootstrap] [logistic] [guided] [quick] [sampled] [large]
    [coverage]
"""

import sys
import tempfile
import time
import warnings
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Case, best_time, peak_memory, print_table, r_has, run_r
from threadpoolctl import threadpool_limits

from diagnostat import DataWarning, relative_importance

HERE = Path(__file__).parent
HEADER = ["Work", "diagnostat", "Peer", "Ratio", "Check"]


def simulate(n_rows, n_columns, binary=False, seed=2024):
    """Predictors that share five factors; a third of them act on the outcome.

    An array, as a data frame would also be checked for questions, which no peer does.
    """
    rng = np.random.default_rng(seed)
    loadings, coefs = rng.normal(size=(5, n_columns)) / 2, rng.normal(size=n_columns)
    coefs[np.arange(n_columns) % 3 > 0] = 0
    coefs *= 1.3 / np.sqrt(coefs @ coefs + np.sum((loadings @ coefs) ** 2))
    X = rng.normal(size=(n_rows, n_columns)) + rng.normal(size=(n_rows, 5)) @ loadings
    noise = rng.logistic(size=n_rows) if binary else rng.normal(size=n_rows)
    y = X @ coefs + noise
    return X, (y > 0).astype(int) if binary else y


def shares(n_rows, n_columns, *method, binary=False, **options):
    return partial(relative_importance, *simulate(n_rows, n_columns, binary), *method, **options)


LMG = Case("LMG, 18 predictors", partial(shares, 500, 18))
TABLES = [
    Case(f"{method}, {count} predictors", partial(shares, 500, count, method), long=count > 24)
    for method, count in [("dominance", 30), ("pmvd", 24), ("dominance", 24)]
]
BOOTSTRAP = Case("1,000 bootstrap samples, 10 predictors", partial(shares, 500, 10, bootstrap=1000))
LOGISTIC = Case(
    "Logistic dominance, 12 predictors", partial(shares, 500, 12, "dominance", binary=True)
)
LARGE = [
    Case(f"{n:,} x {p:,}, {kind}", partial(shares, n, p, binary=kind == "logistic"), long=True)
    for n, p, kind in [
        (5000, 1000, "linear"),
        (200, 1000, "linear"),
        (200, 1000, "logistic"),
        (10**5, 20, "logistic"),
    ]
]
CASES = [
    LMG,
    Case("LMG, 26 predictors", partial(shares, 500, 26)),
    *TABLES,
    BOOTSTRAP,
    LOGISTIC,
    Case("Sampled, 2,000 x 100", partial(shares, 2000, 100, budget=0.3, tolerance=1e-9)),
    *LARGE,
]


def timed(work):
    """The result of a first run, which also loads the kernels, and the best time of later ones."""
    return work(), best_time(work, budget=3.0)


def r_peer(package, task, X, y):
    if not r_has(package):
        return None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.csv"
        pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(path, index=False)
        return run_r(HERE / "importance.R", task, path) | {"name": package}


def row(work, seconds, peer, check=""):
    if peer is None:
        return [work, f"{seconds:.3g} s", "not installed", "", check]
    theirs = f"{peer['name']} {peer['version']}: {peer['seconds']:.3g} s"
    return [work, f"{seconds:.3g} s", theirs, f"{peer['seconds'] / seconds:,.1f}x", check]


def agreement(result, peer):
    return f"shares within {np.abs(result.shares - peer['shares']).max():.0e}" if peer else ""


def exact():
    work = LMG.prepare()
    peer, (result, seconds) = r_peer("relaimpo", "lmg", *work.args), timed(work)
    rows = [row(LMG.name, seconds, peer, agreement(result, peer))]
    for number, case in enumerate(TABLES):
        memory = peak_memory(
            f"import sys; sys.path.insert(0, {str(HERE)!r})\nfrom importance import *\n"
            f"warnings.simplefilter('ignore'); work = TABLES[{number}].prepare()\n"
            "import scipy.linalg",
            "work()",
        )
        name, seconds = f"{case.name} (peer: LMG, 18)", timed(case.prepare())[1]
        rows.append(row(name, seconds, peer, f"{memory:.0f} MB above the imports"))
    print_table(HEADER, rows)


def bootstrap():
    work = BOOTSTRAP.prepare()
    seconds, peer = timed(lambda: work().table)[1], r_peer("relaimpo", "bootstrap", *work.args)
    print_table(HEADER, [row(BOOTSTRAP.name, seconds, peer)])


def logistic():
    work = LOGISTIC.prepare()
    (result, seconds), peer = timed(work), r_peer("domir", "logistic", *work.args[:2])
    print_table(HEADER, [row(LOGISTIC.name, seconds, peer, agreement(result, peer))])


def guided():
    """A logistic problem at the edge of exact work, with the command's default intervals."""
    relative_importance(*simulate(200, 12, binary=True), exact=False, bootstrap=20)
    X, y = simulate(500, 20, binary=True)
    start = time.process_time()
    result = relative_importance(X, y, bootstrap="auto", n_jobs=1)
    seconds, error = time.process_time() - start, result.standard_errors.max()
    cells = [f"{seconds:.1f} s", f"{result.orders:,}", f"{error:.0e}", f"{result.n_samples:,}"]
    print_table(["CPU time", "Orders", "Largest error", "Samples"], [cells])


def quick():
    """The time and the coverage of a study's intervals, against a million rows."""
    from diagnostat.importance import ImportanceSettings, cohort_importance
    from diagnostat.tables.cohort import prepare_cohort

    X, y = simulate(10**6, 8, binary=True)
    truth, hits, seconds = relative_importance(X, y).shares.to_numpy(), [], 0.0
    for start in range(0, 200 * 400, 400):
        part = slice(start, start + 400)
        cohort = prepare_cohort(pd.DataFrame(X[part]).assign(y=y[part]), "y")
        seconds -= time.process_time()
        limits = cohort_importance(cohort, ImportanceSettings.within(4), n_jobs=1).intervals
        seconds += time.process_time()
        hits.append((limits["lower"] <= truth) & (truth <= limits["upper"]))
    rates = np.mean(hits, axis=0)
    spread = f"{rates.mean():.1%} ({rates.min():.1%} to {rates.max():.1%} by predictor)"
    print_table(["CPU time, 400 x 8", "Coverage"], [[f"{seconds / 200:.2f} s", spread]])


def sampled():
    """Each of ls-spa's samplers sets an error, which we must then reach or beat."""
    if find_spec("ls_spa") is None:
        print("ls-spa is not installed.\n")
        return
    from ls_spa import ls_spa

    X, y = simulate(2000, 100)
    A, b = X - X.mean(axis=0), y - y.mean()
    truth = relative_importance(X, y, tolerance=1e-5, budget=8, random_state=99).shares.to_numpy()
    seeds, rows = range(4), []

    def over_seeds(work):
        start = time.perf_counter()
        errors = [np.sum((work(seed) - truth) ** 2) for seed in seeds]
        return (time.perf_counter() - start) / len(seeds), np.sqrt(np.mean(errors))

    def ours(budget, seed):
        options = {"budget": budget, "tolerance": 1e-9, "random_state": seed}
        return relative_importance(X, y, **options).shares.to_numpy()

    def theirs(sampler, jobs, seed):
        options = {"max_samples": 4096, "tolerance": 0.0, "perms": sampler, "n_jobs": jobs}
        return ls_spa(A, A, b, b, seed=seed, **options).attribution

    for sampler, jobs in [("random", 1), ("argsort", 1), ("argsort", -1), ("permutohedron", -1)]:
        with threadpool_limits(1):  # its small factorisations are faster on one BLAS thread
            their_seconds, their_error = over_seeds(partial(theirs, sampler, jobs))
        for budget in 0.005 * 1.4 ** np.arange(20):
            seconds, error = over_seeds(partial(ours, budget))
            if error <= their_error:
                break
        peer = {"name": "ls-spa", "version": version("ls-spa"), "seconds": their_seconds}
        work = f"Sampled, 100 predictors (peer: {sampler}, n_jobs={jobs})"
        rows.append(row(work, seconds, peer, f"error {error:.1e} against {their_error:.1e}"))
    print_table(HEADER, rows)


def large():
    rows = []
    for case in LARGE:
        work, start = case.prepare(), time.perf_counter()
        result = work()
        seconds = time.perf_counter() - start
        rows.append([
            case.name, f"{result.total:.3f}", f"{seconds:.1f} s",
            f"{result.orders:,}", f"{result.shares.max():.2g}",
            f"{result.standard_errors.max():.1e}",
        ])  # fmt: skip
    print_table(["Table", "Total", "Time", "Orders", "Largest share", "Largest error"], rows)


def coverage():
    """How often 95% intervals hold the exact share, or that of a million rows."""
    rows = []
    for name, options in [("default", {}), ("budget=0.001", {"budget": 1e-3})]:
        hits = []
        for seed in range(200):
            X, y = simulate(500, 20, seed=seed)
            result = relative_importance(X, y, exact=False, random_state=seed, **options)
            errors = abs(result.shares - relative_importance(X, y).shares)
            hits.append(errors <= 1.96 * result.standard_errors)
        rows.append([f"Sampled orders, 20 predictors, {name}", f"{np.mean(hits):.1%}"])
    X, y = simulate(1500, 200)
    truth = relative_importance(X, y, tolerance=1e-9, budget=8, random_state=99).shares
    for budget in (0.05, 0.001):
        runs = [relative_importance(X, y, budget=budget, random_state=seed) for seed in range(20)]
        hits = [abs(run.shares - truth) <= 1.96 * run.standard_errors for run in runs]
        rows.append([f"{runs[0].orders} sampled orders, 200 predictors", f"{np.mean(hits):.1%}"])
    for name, binary, options in [
        ("linear", False, {}),
        ("logistic", True, {}),
        ("logistic, 8 orders a sample", True, {"budget": 0.01}),
    ]:
        X, y = simulate(10**6, 6, binary)
        truth, hits = relative_importance(X, y).shares, []
        for start in range(0, 200 * 400, 400):
            part = slice(start, start + 400)
            limits = relative_importance(X[part], y[part], bootstrap=300, **options).intervals
            hits.append(truth.between(limits["lower"], limits["upper"]))
        rates = np.mean(hits, axis=0)
        spread = f"{rates.mean():.1%} ({rates.min():.1%} to {rates.max():.1%} by predictor)"
        rows.append([f"Bootstrap, 400 x 6, {name}", spread])
    print_table(["Interval", "Coverage"], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", DataWarning)
    every = (exact, bootstrap, logistic, guided, quick, sampled, large, coverage)
    parts = {part.__name__: part for part in every}
    for name in sys.argv[1:] or parts:
        parts[name]()
