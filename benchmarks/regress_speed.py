"""The processor time of regress, its fits and the discriminant, beside their peers'.

python benchmarks/regress_speed.py            # against peers
python benchmarks/regress_speed.py registry   # Cox's model of a registry with many blanks

compare.py times these and the other `CASES` against an earlier commit.
"""

import subprocess
import sys
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Case, print_table
from scipy.special import expit

from diagnostat import HybridClassifier, MahalanobisClassifier, regress

CIRRHOSIS = Path(__file__).parent.parent / "examples" / "cirrhosis.csv"


def simulate(n, p, binary=True, strength=1):
    rng = np.random.default_rng(n + p)
    X = rng.normal(size=(n, p)) + 0.5 * rng.normal(size=(n, 1))
    mean = strength * X @ rng.normal(size=p) / np.sqrt(p)
    return X, (rng.random(n) < expit(mean)) * 1.0 if binary else mean + rng.normal(size=n)


def frame(X, y, blank=0.0, columns=None):
    """A share of the cells of the first columns may be blank."""
    X = X.copy()
    X[:, :columns][np.random.default_rng(0).random(X[:, :columns].shape) < blank] = np.nan
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def separated(n, p):
    X, y = simulate(n, p)
    X[:, 0] = y * (np.arange(n) < 10)
    return X, y


def registry(rows=7300):
    """45 columns. Twelve numbers have blanks, and three categories are 54 to 90% blank."""
    rng, (X, _) = np.random.default_rng(0), simulate(rows, 43, binary=False)
    table = pd.DataFrame((50 + 10 * X[:, :33]).round(1)).add_prefix("number")
    for name, share in zip(table, np.linspace(0.01, 0.5, 12), strict=False):
        table[name] = table[name].mask(rng.random(rows) < share)
    kinds = [(2, 0), (2, 0), (2, 0), (3, 0), (8, 0), (5, 0.01), (4, 0.3)]
    for j, (count, share) in enumerate([*kinds, (12, 0.54), (8, 0.75), (5, 0.9)], 33):
        sizes = np.cumsum(0.7 ** np.arange(count))
        codes = np.searchsorted(np.quantile(X[:, j], sizes[:-1] / sizes[-1]), X[:, j])
        labels = pd.Series([f"kind {'ABCDEFGHJKLM'[code]}" for code in codes])
        table[f"group{j}"] = labels.mask(rng.random(rows) < share)
    lives, ends = rng.exponential(np.exp(X[:, ::8].sum(axis=1) / -5)), rng.uniform(0, 3, rows)
    return table.assign(days=np.ceil(365 * np.minimum(lives, ends)), died=(lives < ends) * 1)


def wald_table(binary):
    return partial(regress, frame(*simulate(100_000, 50, binary)), "y", univariable=False)


def firth(n, p, repeats):
    from diagnostat.families.binomial import LOGISTIC
    from diagnostat.linear.unpenalized.fit import fit_unpenalized

    X, y = separated(n, p)
    return lambda: [fit_unpenalized(LOGISTIC, X, y) for _ in range(repeats)]


def classify(model):
    X, y = simulate(100_000, 50)
    return lambda: model.fit(X, y).predict(X)


def command(file, *options):
    line = [sys.executable, "-m", "diagnostat", "regress", file, *options]
    return partial(subprocess.run, line, check=True, capture_output=True)


def large_file():
    frame(*simulate(100_000, 50)).to_csv("large.csv", index=False, float_format="%.4f")
    return command("large.csv", "--outcome", "y")


def of_simulated(n, p, strength=1, **blanks):
    return partial(regress, frame(*simulate(n, p, strength=strength), **blanks), "y")


def of_registry():
    return partial(regress, registry(), "died", time="days")


CASES = [
    Case("logistic table, 100,000 x 50", partial(wald_table, True)),
    Case("linear table, 100,000 x 50", partial(wald_table, False)),
    Case("logistic and univariable, 100,000 x 50", partial(of_simulated, 100_000, 50)),
    Case(
        "the same with 5% of five columns blank",
        partial(of_simulated, 100_000, 50, blank=0.05, columns=5),
        long=True,
    ),
    Case("separated classes, 500 x 200", partial(of_simulated, 500, 200, 4)),
    Case("the same with 3% blank", partial(of_simulated, 500, 200, 4, blank=0.03), long=True),
    Case("100 Firth fits, 400 x 16", partial(firth, 400, 16, 100)),
    Case("Firth fit, 420 x 250", partial(firth, 420, 250, 1)),
    Case("cirrhosis, with imputation", lambda: partial(regress, CIRRHOSIS, "cirrhosis", "yes")),
    Case(
        "cirrhosis with its report, command line",
        partial(command, CIRRHOSIS, "--outcome", "cirrhosis", "--event", "yes", "--out", "out"),
    ),
    Case("100,000 x 50, command line", large_file, long=True),
    Case("Cox, a registry of 7,300 x 45", of_registry, long=True),
    Case("discriminant, 100,000 x 50", lambda: classify(MahalanobisClassifier())),
    Case("hybrid, 100,000 x 50", lambda: classify(HybridClassifier())),
]


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def versus(task, ours, name, peer):
    """They take turns, so that a busy machine slows both. The first turn also compiles."""
    own, theirs = np.min([[seconds(ours), seconds(peer)] for _ in range(4)], axis=0)
    return [task, f"{own:.3g}", f"{name}: {theirs:.3g}", f"{theirs / own:.2f}"]


def against_peers():
    import statsmodels.api as sm
    from firthmodels import FirthLogisticRegression
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    def statsmodels_table(binary, matrix, y):
        fit = sm.Logit(y, matrix).fit(disp=0) if binary else sm.OLS(y, matrix).fit()
        return fit.params, fit.bse, fit.pvalues, fit.conf_int()

    def firthmodels_fits(X, y, repeats):
        return [FirthLogisticRegression(max_iter=1000).fit(X, y) for _ in range(repeats)]

    for kind, binary in (("Logistic", True), ("Linear", False)):
        X, y = simulate(100_000, 50, binary)
        ours, peer = wald_table(binary), partial(statsmodels_table, binary, sm.add_constant(X), y)
        np.testing.assert_allclose(ours().table["se"], peer()[1], rtol=1e-6)
        yield versus(f"{kind} table, 100,000 x 50", ours, "statsmodels", peer)
    for n, p, repeats in ((100, 5, 100), (400, 16, 100), (420, 250, 1)):
        ours, peer = firth(n, p, repeats), partial(firthmodels_fits, *separated(n, p), repeats)
        gap = np.abs(peer()[0].coef_ - ours()[0].coef).max()
        yield versus(f"Firth x {repeats}, {n} x {p} (within {gap:.0e})", ours, "firthmodels", peer)
    ours, peer = map(classify, (MahalanobisClassifier(), LinearDiscriminantAnalysis("lsqr")))
    yield versus("Discriminant, fit and predict, 100,000 x 50", ours, "scikit-learn", peer)


if __name__ == "__main__":
    from diagnostat.runtime.threads import single_threaded_blas

    warnings.simplefilter("ignore")
    if sys.argv[1:] == ["registry"]:
        work, start = of_registry(), time.perf_counter()
        times = seconds(work), time.perf_counter() - start
        print_table(["Processor, s", "Clock, s"], [[f"{each:.1f}" for each in times]])
    else:
        with single_threaded_blas():
            print_table(["Task", "Seconds", "Peer's seconds", "Peer / ours"], [*against_peers()])
