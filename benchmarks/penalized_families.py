"""Tuned Cox and multinomial fits beside glmnet and grpreg (in R) and scikit-survival.

python benchmarks/penalized_families.py [--seed N]

All use the same ten folds, their own default lambdas and one thread. Times are processor seconds.
"""

import argparse
import time
import warnings
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from harness import Case, print_table, r_has, run_r_on
from penalized import simulated
from threadpoolctl import threadpool_limits

from diagnostat.linear.penalized.grid import default_lambdas
from diagnostat.linear.penalized.problem import penalized_problem
from diagnostat.linear.penalized.solver import Solver
from diagnostat.linear.penalized.tuning import cross_validate
from diagnostat.validation.folds import as_splits

SHAPES = ((200, 20), (200, 2_000), (10_000, 30))
MODELS = (("cox", "lasso"), ("multinomial", "lasso"), ("cox", "group_lasso"))


def outcome(X, family, rng):
    """Four classes, or times of which about 40% are censored."""
    effects = rng.normal(size=(12, 4)) * 0.25
    if family == "multinomial":
        return np.argmax(X[:, :12] @ effects + rng.gumbel(size=(len(X), 4)), axis=1) * 1.0
    time, end = rng.exponential(np.exp(-X[:, :12] @ effects[:, 0])), rng.exponential(1.7, len(X))
    return np.column_stack([np.minimum(time, end), time <= end])


def processor_time(work):
    times = []
    while len(times) < 3 and sum(times) < 2:
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def ours(case, y, family, penalty, folds):
    solver = Solver(penalized_problem(case.X, y, family, penalty, groups=case.groups))
    search = cross_validate(solver, default_lambdas(solver), as_splits(folds))
    return solver.lambdas[search.steps[search.choice()]]


def tuning(family, penalty, shape, seed=1):
    case, rng = simulated(*shape, seed, 0), np.random.default_rng(seed)
    y, folds = outcome(case.X, family, rng), rng.permutation(shape[0]) % 10
    return partial(ours, case, y, family, penalty, folds)


CASES = [
    Case("tuned {} {}, {:,} x {:,}".format(*model, *shape), partial(tuning, *model, shape))
    for model in MODELS
    for shape in SHAPES
]


def in_r(peer, case, y, family, folds):
    columns = {"y": y} if y.ndim == 1 else {"y": y[:, 0], "event": y[:, 1]}
    arrays = {"X": case.X.T, "groups": case.groups + 1, "folds": folds + 1, **columns}
    return run_r_on(Path(__file__).with_suffix(".R"), arrays, peer, family)


def scikit_survival(X, y, folds):
    """Only its eleven paths: the time to score the folds is left out."""
    from sksurv.linear_model import CoxnetSurvivalAnalysis
    from sksurv.util import Surv

    outcomes = Surv.from_arrays(y[:, 1] > 0, y[:, 0])
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    alphas = CoxnetSurvivalAnalysis(l1_ratio=1.0).fit(X, outcomes).alphas_
    for train, _ in as_splits(folds):
        CoxnetSurvivalAnalysis(l1_ratio=1.0, alphas=alphas).fit(X[train], outcomes[train])


def compare(family, penalty, shape, seed):
    work = tuning(family, penalty, shape, seed)
    (case, y, *_, folds), (seconds, lam) = work.args, processor_time(work)
    peers, peer, their_lambda = {}, "glmnet" if penalty == "lasso" else "grpreg", np.nan
    if r_has(peer):
        found = in_r(peer, case, y, family, folds)
        peers[peer], their_lambda = found["seconds"], found["lambda"]
    if (family, penalty) == MODELS[0] and find_spec("sksurv"):
        peers["scikit-survival"] = processor_time(lambda: scikit_survival(case.X, y, folds))[0]
    times = ", ".join(f"{name} {value:.2f}" for name, value in peers.items())
    ratio = min(peers.values(), default=np.nan) / seconds
    lambdas = f"{lam:.3g} / {their_lambda:.3g}"
    return [f"{family} `{penalty}`", case.name, times, f"{seconds:.3f}", f"{ratio:.1f}x", lambdas]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    seed = parser.parse_args().seed
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        rows = [compare(*model, shape, seed) for model in MODELS for shape in SHAPES]
    print_table(["Model", "Table", "Peers, s", "Ours, s", "Ratio", "Lambda, ours / R's"], rows)


if __name__ == "__main__":
    main()
