"""Paths beside the strongest solvers: glmnet (in R), adelie and skglm, whichever are installed.

python benchmarks/convex.py [glmnet] [adelie] [skglm] [--seed N]

Each peer runs with its defaults on one thread, and we solve its lambdas at least as closely.
"""

import argparse
import warnings
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from harness import Case, best_time, print_table, r_has, run_r_on
from penalized import SHAPES, Judge, on_simulated, simulated
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

from diagnostat import penalized_path

SMALL = (200, 20)


def glmnet(X, y, family, groups):
    found = run_r_on(Path(__file__).with_suffix(".R"), {"X": X.T, "y": y}, family)
    beta = np.array(found["beta"])
    return found["seconds"], np.array(found["lambdas"]), beta[:, 0], beta[:, 1:]


def adelie(X, y, family, groups):
    import adelie

    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    fit = partial(
        adelie.grpnet, X, getattr(adelie.glm, family)(y), groups=starts, progress_bar=False
    )
    state = fit()
    return best_time(fit), np.array(state.lmdas), np.array(state.intercepts), state.betas.toarray()


def skglm(X, y, family, groups):
    from skglm import MCPRegression

    lambdas = np.abs(X.T @ y).max() / len(y) * np.geomspace(1, 0.05, 100)
    fit = partial(MCPRegression(gamma=3).path, X, y, lambdas)
    coefs = fit()[1].T
    return best_time(fit, 3), lambdas, coefs[:, -1], coefs[:, :-1]


def orthonormal(X, groups):
    """adelie and skglm do not standardise, so they are given columns that need it no more."""
    blocks = [X[:, groups == group] for group in np.unique(groups)]
    return np.asfortranarray(
        np.hstack([np.linalg.qr(b - b.mean(axis=0))[0] for b in blocks]) * len(X) ** 0.5
    )


def path_of(case, penalty, family):
    groups = case.groups if penalty == "group_lasso" else np.arange(case.X.shape[1])
    X = np.asfortranarray(case.X) if penalty == "lasso" else orthonormal(case.X, groups)
    y = case.y if family == "binomial" else 2 * case.y + case.X[:, 0] - case.X[:, 6]
    return partial(penalized_path, X, y, family=family, penalty=penalty, groups=groups)


CASES = [
    Case(
        "{}, {}, {:,} x {:,}".format(penalty, family, *shape),
        partial(on_simulated, path_of, shape, penalty, family),
        long=shape == SHAPES[0],
    )
    for penalty in ("lasso", "group_lasso")
    for family in ("gaussian", "binomial")
    for shape in (SMALL, *SHAPES)
]


def compare(peer, penalty, case, family):
    work = path_of(case, penalty, family)
    (X, y), groups = work.args, work.keywords["groups"]
    peer_seconds, lambdas, *theirs = peer(X, y, family, groups)
    judge = Judge(X, y, family, penalty, groups)

    def distance(*path):
        return max(judge(*row)[1] for row in list(zip(*path, strict=True))[1::3])

    peer_distance = distance(lambdas, *theirs)
    tol = min(max(peer_distance / y.std(), 1e-9), 1e-4)
    work = partial(work, lambdas=lambdas, tol=tol)
    path, seconds = work(), best_time(work)
    own = distance(path.lambdas, path.intercepts, path.coefs)
    ratio = peer_seconds / seconds
    return ratio, [
        f"{peer_seconds:.3f}",
        f"{seconds:.4f}",
        f"{ratio:.1f}x",
        f"{peer_distance:.0e} / {own:.0e}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", nargs="*", default=["glmnet", "adelie", "skglm"])
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    cases = [simulated(*shape, options.seed, 0) for shape in (SMALL, *SHAPES)]
    for peer, penalty in ((glmnet, "lasso"), (adelie, "group_lasso"), (skglm, "mcp")):
        name = peer.__name__
        if name not in options.peers or not (r_has(name) if peer is glmnet else find_spec(name)):
            continue
        rows, ratios = [], []
        for family in ["gaussian"] + ["binomial"] * (peer is not skglm):
            for case in cases:
                with threadpool_limits(1):
                    ratio, cells = compare(peer, penalty, case, family)
                rows.append([f"`{penalty}`, {family}", case.name, *cells])
                ratios.append(ratio)
        print_table(
            ["Path", "Table", f"{name}, s", "Ours, s", "Ratio", "Stationary to, theirs / ours"],
            rows,
        )
        print(f"Geometric mean {gmean(ratios):.1f}x, least {min(ratios):.1f}x\n")


if __name__ == "__main__":
    main()
