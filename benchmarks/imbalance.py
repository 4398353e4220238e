"""Time the neighbour search and SMOTE-ENN against their peers.

python benchmarks/imbalance.py search | full KIND... | usual | small | growth | command

`search` needs pykdtree. `full` takes over a minute, nearly all of it in imbalanced-learn.
"""

import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Case, best_time, peak_memory, print_table
from imblearn import combine, over_sampling, under_sampling

from diagnostat import SMOTE, SMOTEENN

ROWS, COLUMNS = 77_326, 14
KINDS = ("independent", "correlated", "factors")
USUAL = [(kind, 25_000, COLUMNS, "paper") for kind in KINDS]
SMALL = [
    (*shape, rule)
    for shape in (
        ("independent", 500, COLUMNS),
        ("independent", 500, 300),
        ("independent", 5_000, 300),
        ("mixed", 500, COLUMNS),
        ("mixed", 10_000, COLUMNS),
    )
    for rule in ("paper", "both classes")
]


def simulate(kind, n_rows=ROWS, n_columns=COLUMNS):
    """Standardised columns and classes 4:1, with the minority's mean shifted.

    "correlated" has correlation 0.8 ** |i - j|. "factors" has three common factors and 10% noise
    (in standard deviations), the easiest case for a k-d tree. In "mixed", the last six columns
    are four binary and two four-level categories.
    """
    random = np.random.default_rng(1)
    y = (random.permutation(n_rows) < n_rows // 5).astype(int)
    X = random.normal(size=(n_rows, n_columns))
    # A wide table needs a shift in every column, or ENN removes the whole majority.
    X[:, : 1 if n_columns == COLUMNS else None] += y[:, None]
    if kind == "correlated":
        lags = np.abs(np.subtract.outer(range(n_columns), range(n_columns)))
        X = X @ np.linalg.cholesky(0.8**lags).T
    if kind == "factors":
        X = X[:, :3] @ random.normal(size=(3, n_columns))
        X += 0.1 * X.std(axis=0) * random.normal(size=X.shape)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    if kind == "mixed":
        X[:, -6:-2] = X[:, -6:-2] > 0.5
        X[:, -2:] = np.digitize(X[:, -2:], [-1, 0, 1])
    return X, y


def sampler(kind, rule):
    codes = list(range(COLUMNS - 6, COLUMNS)) if kind == "mixed" else None
    clean, vote = ("majority", "mode") if rule == "paper" else ("all", "all")
    return SMOTEENN(clean=clean, kind_sel=vote, categorical_features=codes)


def peer_of(ours):
    """imbalanced-learn's sampler, set to the same rule. Both use every core."""
    if codes := ours.categorical_features:
        smote = over_sampling.SMOTENC(codes, random_state=0)
    else:
        smote = over_sampling.SMOTE(random_state=0)
    enn = under_sampling.EditedNearestNeighbours(
        sampling_strategy="all" if ours.clean == "all" else [0], kind_sel=ours.kind_sel, n_jobs=-1
    )
    return combine.SMOTEENN(smote=smote, enn=enn)


def resampling(kind, n_rows, n_columns, rule):
    return partial(sampler(kind, rule).fit_resample, *simulate(kind, n_rows, n_columns))


def race(cases):
    rows = []
    for kind, n_rows, n_columns, rule in cases:
        work = resampling(kind, n_rows, n_columns, rule)
        results, peer = [], peer_of(sampler(kind, rule))

        def run_peer(peer=peer, work=work, results=results):
            results.append(peer.fit_resample(*work.args)[1])

        ours, theirs = (best_time(each, repeats=20, budget=2.0) for each in (work, run_peer))
        sizes = f"{len(work()[1]):,} / {len(results[0]):,}"
        times = [f"{ours:.3g} s", f"{theirs:.3g} s", f"{theirs / ours:.1f}x"]
        rows.append([f"{kind}, {n_rows:,} x {n_columns}", rule, *times, sizes])
    print_table(["Data", "Rule", "Ours", "imbalanced-learn", "Ratio", "Rows out"], rows)


def full(*kinds):
    race([(kind, ROWS, COLUMNS, "paper") for kind in kinds or KINDS])


def usual():
    race(USUAL)


def small():
    from diagnostat.imbalance.steps import smote_enn

    race(SMALL)
    X, y = simulate("independent", 500)
    seconds = best_time(partial(smote_enn, X, np.zeros(COLUMNS, bool), y, n_jobs=1), repeats=50)
    print(f"smote_enn on plain arrays, 500 x {COLUMNS}: {seconds * 1e3:.2f} ms\n")


def search():
    if find_spec("pykdtree") is None:
        print("pykdtree is not installed.\n")
        return
    from pykdtree.kdtree import KDTree

    from diagnostat.imbalance.metric import Metric
    from diagnostat.imbalance.neighbours import nearest_neighbours

    euclidean = Metric(np.ones(COLUMNS), np.zeros(COLUMNS, bool))
    rows = []
    for kind in KINDS:
        X, _ = simulate(kind)
        found = {}

        def ours(X=X, found=found):
            found["ours"] = nearest_neighbours(X, 3, euclidean).distances

        def theirs(X=X, found=found):
            found["theirs"] = KDTree(X).query(X, k=4)[0][:, 1:]

        own, peer = best_time(ours, budget=2.0), best_time(theirs, budget=2.0)
        np.testing.assert_allclose(found["ours"], found["theirs"], rtol=1e-10)
        rows.append([kind, f"{own:.3g} s", f"{peer:.3g} s", f"{peer / own:.1f}x"])
    print_table(["Columns", "Ours", "pykdtree", "Ratio"], rows)


def growth():
    rows = []
    for kind in KINDS[:2]:
        for n_rows in (ROWS, 10 * ROWS):
            X, y = simulate(kind, n_rows)
            seconds = best_time(partial(SMOTEENN().fit_resample, X, y), budget=1.0)
            with tempfile.TemporaryDirectory() as folder:
                np.savez(data := Path(folder, "data.npz"), X=X, y=y)
                megabytes = peak_memory(
                    "import numpy; from diagnostat import SMOTEENN\n"
                    f"X, y = numpy.load({str(data)!r}).values()\n"
                    "SMOTEENN().fit_resample(X[:5000], y[:5000])",
                    "SMOTEENN().fit_resample(X, y)",
                )
            rows.append([kind, f"{n_rows:,}", f"{seconds:.3g} s", f"{megabytes:.0f} MB"])
    print_table(["Columns", "Rows", "Time", "Peak memory added"], rows)


def command_line(n_rows):
    X, y = simulate("independent", n_rows)
    pd.DataFrame(X.round(3)).add_prefix("x").assign(y=y).to_csv("table.csv", index=False)
    line = [sys.executable, "-m", "diagnostat", "resample", "table.csv", "--outcome", "y"]
    return partial(subprocess.run, line, check=True, capture_output=True)


def command():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        rows = [[f"{n:,}", f"{best_time(command_line(n), repeats=2):.2g} s"] for n in (500, ROWS)]
    print_table(["Rows", "diagnostat resample"], rows)


CASES = [
    *(
        Case("{}, {:,} x {}, {}".format(*each), partial(resampling, *each), long=each[1] >= ROWS)
        for each in (*USUAL, *SMALL, *((kind, ROWS, COLUMNS, "paper") for kind in KINDS))
    ),
    *(Case(f"command line, {n:,} rows", partial(command_line, n), n >= ROWS) for n in (500, ROWS)),
]


if __name__ == "__main__":
    SMOTE().fit_resample(*simulate("independent", 500))  # loads the kernels
    parts = {part.__name__: part for part in (search, full, usual, small, growth, command)}
    parts[sys.argv[1]](*sys.argv[2:])
