"""Penalised logistic paths and tuned fits beside grpreg, which the Rscript on PATH must have.

python benchmarks/penalized.py [paths] [tuned] [nested] [memory] [--arrhythmia CSV GROUPS]
"""

import argparse
import sys
import warnings
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Case, best_time, peak_memory, print_table, r_has, run_r_on
from scipy.special import expit
from scipy.stats import gmean
from sklearn.model_selection import StratifiedKFold

from diagnostat import PenalizedClassifier, penalized_path, run_study

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from stationarity import Judge

PENALTIES = ("group_mcp", "scad", "composite_mcp", "group_bridge")
SHAPES = ((1_000, 300), (300, 5_000), (20_000, 100))


@dataclass
class Sample:
    name: str
    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray
    new_X: np.ndarray | None = None  # fresh rows, where the table is simulated
    new_y: np.ndarray | None = None


def simulated(n_rows, n_columns, seed, n_new=4_000):
    """Groups of five with correlation 0.5 inside; two whole groups and one in part matter."""
    rng = np.random.default_rng([seed, n_rows])
    groups, total = np.arange(n_columns) // 5, n_rows + n_new
    X = rng.normal(size=(total, n_columns))
    X += rng.normal(size=(total, n_columns // 5))[:, groups]
    coef = np.array([0.5, 0.4, 0.3, 0.2, 0.1, -0.6, 0.6, -0.4, 0.4, 0.2, -0.7, 0.3])
    y = (rng.random(total) < expit(X[:, :12] @ coef / np.sqrt(2))).astype(float)
    name = f"{n_rows:,} x {n_columns:,}"
    return Sample(name, X[:n_rows], y[:n_rows], groups, X[n_rows:], y[n_rows:])


def arrhythmia(table, groups):
    """The 420 complete rows that remain without the J angle."""
    frame = pd.read_csv(table, na_values="?").drop(columns="angle_j").dropna()
    y = (frame.pop("diagnosis") != "normal").to_numpy(float)
    labels = pd.read_csv(groups, index_col="column")["group"][frame.columns]
    return Sample("Arrhythmia", frame.to_numpy(float), y, pd.factorize(labels)[0])


def stratified(y, count, seed):
    """Each row's fold, and the same as splits."""
    splits = list(StratifiedKFold(count, shuffle=True, random_state=seed).split(y, y))
    folds = np.empty(len(y), int)
    for number, (_, held_out) in enumerate(splits):
        folds[held_out] = number
    return folds, splits


def path_of(case, penalty, **options):
    options = {"family": "binomial", "penalty": penalty, "groups": case.groups, **options}
    return partial(penalized_path, case.X, case.y, **options)


def tuned_fit(case, penalty, seed=1, n_jobs=2):
    splits = stratified(case.y, 10, seed)[1]
    model = PenalizedClassifier(penalty, groups=case.groups, cv=splits, n_jobs=n_jobs)
    return partial(model.fit, case.X, case.y)


def on_simulated(work, shape, *arguments):
    return work(simulated(*shape, 1, 0), *arguments)


CASES = [
    Case(
        "{} {}, {:,} x {:,}".format(kind, penalty, *shape),
        partial(on_simulated, work, shape, penalty),
        long=shape != SHAPES[0] and penalty != PENALTIES[0],
    )
    for kind, work in (("path of", path_of), ("tuned", tuned_fit))
    for penalty in PENALTIES
    for shape in SHAPES
]


def grpreg(case, penalty, job, folds=()):
    arrays = {"X": case.X.T, "y": case.y, "groups": case.groups + 1, "folds": np.add(folds, 1)}
    return run_r_on(Path(__file__).with_suffix(".R"), arrays, penalty, job)


def compare_path(case, penalty):
    theirs = grpreg(case, penalty, "path")
    if "error" in theirs or not theirs["lambdas"]:
        return None, ["grpreg fails", *[""] * 5]
    lambdas = np.array(theirs["lambdas"]) / (2 if penalty == "group_bridge" else 1)
    fit = path_of(case, penalty, lambdas=lambdas)
    path, seconds = fit(), best_time(fit)
    judge, beta = Judge(case.X, case.y, "binomial", penalty, case.groups), np.array(theirs["beta"])
    ours = np.array(
        [judge(*row) for row in zip(path.lambdas, path.intercepts, path.coefs, strict=True)]
    )
    reached = np.isin(lambdas, path.lambdas)
    peer = np.array([judge(lam, b[0], b[1:]) for lam, b in zip(lambdas, beta, strict=True)])[
        reached
    ]
    gap = ours[:, 0] / peer[:, 0] - 1
    counts = np.sum(gap < -1e-4), np.sum(abs(gap) <= 1e-4), np.sum(gap > 1e-4)
    ratio = theirs["seconds"] / seconds
    return ratio, [
        f"{len(path.lambdas)} of {len(lambdas)}",
        f"{theirs['seconds']:.2f}",
        f"{seconds:.4f}",
        f"{ratio:.1f}x",
        f"{ours[:, 1].max():.0e}",
        " / ".join(map(str, counts)),
    ]


def held_out_cases(case, seed):
    """A real table has no fresh rows, so each fifth of it is held out in turn."""
    if case.new_X is not None:
        return [case]
    splits = stratified(case.y, 5, seed)[1]
    X, y = case.X, case.y
    return [Sample(case.name, X[a], y[a], case.groups, X[b], y[b]) for a, b in splits]


def log_loss(case, intercept, coef):
    linear = intercept + case.new_X @ coef
    return np.mean(np.logaddexp(0, linear) - case.new_y * linear)


def compare_tuned(whole, penalty, seed):
    measured = []
    for case in held_out_cases(whole, seed):
        theirs = grpreg(case, penalty, "cv", stratified(case.y, 10, seed)[0])
        if "error" in theirs:
            continue
        fits = [tuned_fit(case, penalty, seed, n_jobs) for n_jobs in (2, 1)]
        model, times = fits[0](), [best_time(fit, 3) for fit in fits]
        beta = np.array(theirs["beta"])
        losses = log_loss(case, model.intercept_, model.coef_[0]), log_loss(case, beta[0], beta[1:])
        measured.append([theirs["seconds"], *times, *losses])
    if not measured:
        return None, ["grpreg fails", *[""] * 4]
    peer, two, one, loss, peer_loss = np.mean(measured, axis=0)
    cells = [f"{peer:.1f}", f"{two:.3f}", f"{peer / two:.0f}x", f"{peer / one:.0f}x"]
    return peer / two, [*cells, f"{loss / peer_loss - 1:+.1%}"]


def nested(case, seed):
    """Ten outer folds around the four tuned penalties. Ours also fits the study's yardsticks."""
    peer, failures, (outer, splits) = 0.0, 0, stratified(case.y, 10, seed)
    for train in (np.arange(len(case.y)), *(train for train, _ in splits)):
        part = Sample("", case.X[train], case.y[train], case.groups)
        folds = stratified(part.y, 10, seed)[0]
        for result in (grpreg(part, penalty, "cv", folds) for penalty in PENALTIES):
            peer, failures = peer + result["seconds"], failures + ("error" in result)
    table = pd.DataFrame(case.X).add_prefix("x")
    options = {
        "groups": dict(zip(table, case.groups, strict=True)),
        "folds": outer,
        "bootstraps": 0,
        "importance": False,
    }
    seconds = best_time(
        lambda: run_study(table.assign(y=case.y), "y", models=PENALTIES, **options).summary(), 2
    )
    row = [f"{peer:.0f}", f"{failures} of 44", f"{seconds:.2f}", f"{peer / seconds:.0f}x"]
    print_table(["Loop around cv.grpreg, s", "Fits that failed", "`run_study`, s", "Ratio"], [row])


def report(header, cases, penalties, compare):
    rows, ratios = [], []
    for case in cases:
        for penalty in penalties:
            ratio, cells = compare(case, penalty)
            rows.append([case.name, f"`{penalty}`", *cells])
            ratios += [ratio] if ratio else []
    print_table(["Table", "Penalty", *header], rows)
    print(f"Geometric mean {gmean(ratios):.1f}x, least {min(ratios):.1f}x\n")


def memory():
    setup = f"""
import sys; sys.path.insert(0, {str(Path(__file__).parent)!r})
from penalized import *
case = simulated(200_000, 100, 0, 0)
PenalizedClassifier().fit(case.X[:500], case.y[:500])
"""
    tuned = "PenalizedClassifier('group_mcp', groups=case.groups, n_jobs={}).fit(case.X, case.y)"
    jobs = {
        "Path": "penalized_path(case.X, case.y, family='binomial', penalty='scad')",
        "Tuned, one thread": tuned.format(1),
        "Tuned, two threads": tuned.format(2),
    }
    peaks = {name: peak_memory(setup, work) for name, work in jobs.items()}
    rows = [[name, f"{peak:.0f}", f"{1 + peak / 160:.2f}x"] for name, peak in peaks.items()]
    print_table(["200,000 x 100", "MB added", "Peak, with the 160 MB input, over it"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["paths", "tuned", "nested", "memory"])
    parser.add_argument("--arrhythmia", nargs=2, metavar=("CSV", "GROUPS"))
    parser.add_argument("--penalties", nargs="+", default=PENALTIES)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if "memory" in options.parts:
        memory()
    if {"paths", "tuned", "nested"}.isdisjoint(options.parts):
        return
    if not r_has("grpreg"):
        return print("Skipped: this needs an Rscript with grpreg and jsonlite.")
    cases = [arrhythmia(*options.arrhythmia)] if options.arrhythmia else []
    if "nested" in options.parts and cases:
        nested(cases[0], options.seed)
    cases += [simulated(*shape, options.seed) for shape in SHAPES]
    if "paths" in options.parts:
        header = ["Lambdas", "grpreg, s", "Ours, s", "Ratio", "Stationary to"]
        report([*header, "Objective below / equal / above"], cases, options.penalties, compare_path)
    if "tuned" in options.parts:
        header = ["cv.grpreg, s", "Ours, s", "Two cores", "One thread", "Held-out loss"]
        report(header, cases, options.penalties, partial(compare_tuned, seed=options.seed))


if __name__ == "__main__":
    main()
