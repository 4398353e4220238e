"""Time regress, its logistic fits and the discriminant against their peers.

python benchmarks/regress_speed.py
"""

import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from firthmodels import FirthLogisticRegression
from harness import best_time, print_table
from scipy.special import expit
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from diagnostat import HybridClassifier, MahalanobisClassifier, regress
from diagnostat.families.binomial import LOGISTIC
from diagnostat.linear.unpenalized.fit import fit_unpenalized
from diagnostat.runtime.threads import single_threaded_blas

CIRRHOSIS = Path(__file__).parent.parent / "examples" / "cirrhosis.csv"
timed = partial(best_time, repeats=5, budget=2.0)


def simulate(n, p, binary=True, strength=1):
    rng = np.random.default_rng(n + p)
    X = rng.normal(size=(n, p)) + 0.5 * rng.normal(size=(n, 1))
    mean = strength * X @ rng.normal(size=p) / np.sqrt(p)
    return X, (rng.random(n) < expit(mean)) * 1.0 if binary else mean + rng.normal(size=n)


def frame(X, y):
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def versus(task, ours, name, peer):
    """The peer gets the better of one BLAS thread and all."""
    with single_threaded_blas():
        on_one = timed(peer)
    theirs, own = min(on_one, timed(peer)), timed(ours)
    return [task, f"{own:.3g}", f"{name}: {theirs:.3g}", f"{own / theirs:.2f}"]


def wald_table(binary):
    X, y = simulate(100_000, 50, binary)
    matrix = sm.add_constant(X)

    def peer():
        fit = sm.Logit(y, matrix).fit(disp=0) if binary else sm.OLS(y, matrix).fit()
        return fit.params, fit.bse, fit.pvalues, fit.conf_int()

    ours = partial(regress, frame(X, y), "y", univariable=False)
    np.testing.assert_allclose(ours().table["se"], peer()[1], rtol=1e-6)
    kind = "Logistic" if binary else "Linear"
    return versus(f"{kind} Wald table, 100,000 x 50", ours, "statsmodels", peer)


def firth(n, p):
    X, y = simulate(n, p)
    X[:, 0] = y * (np.arange(n) < 10)
    peer = partial(FirthLogisticRegression(max_iter=1000).fit, X, y)
    gap = np.abs(peer().coef_ - fit_unpenalized(LOGISTIC, X, y).coef).max()

    def ours():
        with single_threaded_blas():
            fit_unpenalized(LOGISTIC, X, y)

    return versus(f"Firth fit, {n} x {p} (estimates within {gap:.0e})", ours, "firthmodels", peer)


def discriminant():
    X, y = simulate(100_000, 50)
    ours, peer = (
        lambda model=model: model.fit(X, y).predict_proba(X)
        for model in (MahalanobisClassifier(), LinearDiscriminantAnalysis(solver="lsqr"))
    )
    return versus("Discriminant, fit and predict, 100,000 x 50", ours, "scikit-learn", peer)


def without_peers(folder):
    X, y = simulate(100_000, 50)
    table = frame(X, y)
    table.to_csv(folder / "large.csv", index=False, float_format="%.4f")
    blanked = table.copy()
    blanked.iloc[:, :5] = table.iloc[:, :5].mask(
        np.random.default_rng(0).random((len(y), 5)) < 0.05
    )

    wide = frame(*simulate(500, 200, strength=4))
    sparse = wide.mask(np.random.default_rng(0).random(wide.shape) < 0.03).assign(y=wide["y"])

    def command(*arguments):
        line = [sys.executable, "-m", "diagnostat", "regress", *arguments]
        return partial(subprocess.run, line, check=True, capture_output=True)

    tasks = {
        "Logistic with univariable results, 100,000 x 50": partial(regress, table, "y"),
        "The same with 5% blank in five columns": partial(regress, blanked, "y"),
        "Separated classes, 500 x 200": partial(regress, wide, "y"),
        "The same with 3% blank": partial(regress, sparse, "y"),
        "Cirrhosis, with imputation": partial(regress, CIRRHOSIS, "cirrhosis", "yes"),
        "Command line, cirrhosis": command(CIRRHOSIS, "--outcome", "cirrhosis", "--event", "yes"),
        "Command line, 100,000 x 50": command(folder / "large.csv", "--outcome", "y"),
        "Hybrid, fit and predict, 100,000 x 50": lambda: HybridClassifier().fit(X, y).predict(X),
    }
    return [[task, f"{timed(work):.3g}", "", ""] for task, work in tasks.items()]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    rows = [wald_table(True), wald_table(False), firth(400, 16), firth(420, 250), discriminant()]
    with tempfile.TemporaryDirectory() as scratch:
        rows += without_peers(Path(scratch))
    print_table(["Task", "Seconds", "Peer's seconds", "Ours / peer"], rows)
