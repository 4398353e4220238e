"""How often regress's tests reject on noise, and how its intervals cover in wide, separated tables.

python benchmarks/regress_calibration.py noise TABLES
python benchmarks/regress_calibration.py wide TABLES
"""

import sys

import numpy as np
import pandas as pd
from harness import print_table
from scipy.special import expit

from diagnostat import regress
from diagnostat.families.outcome import Outcome
from diagnostat.regression.model import check_assumption, likelihood_ratio_test
from diagnostat.tables.cohort import Cohort
from diagnostat.tables.typing.variables import Variable

ROWS = 300
OUTCOMES = {
    "binomial": Outcome("y", "1", "0"),
    "gaussian": Outcome("y"),
    "cox": Outcome("y", "1", "0", time="time"),
    "ordinal": Outcome("y", classes=("a", "b", "c"), ordered=True),
    "multinomial": Outcome("y", classes=("a", "b", "c")),
}


def noisy_cohort(rng, family, trouble):
    """x0 predicts. The other three do not, but are correlated with it."""
    patients = np.arange(ROWS) // 3 if trouble == "repeats" else None
    owner = np.arange(ROWS) if patients is None else patients
    X = rng.normal(size=(ROWS, 4))[owner] + 0.5 * rng.normal(size=(ROWS, 1))
    index = 0.7 * X[:, 0]
    noisy, times = index + rng.logistic(size=ROWS)[owner], rng.exponential(size=ROWS)[owner]
    times = times * np.exp(-index)
    y = {
        "binomial": noisy > 0,
        "gaussian": noisy,
        "cox": np.column_stack([times.clip(max=1), times < 1]),
        "ordinal": np.digitize(noisy, [-0.7, 0.7]),
        "multinomial": (np.outer(index, [0, 1, -1]) + rng.gumbel(size=(ROWS, 3))[owner]).argmax(1),
    }[family]
    if trouble == "blanks":
        X[:, 1:3][rng.random((ROWS, 2)) < expit(index - 1)[:, None]] = np.nan
    variables = tuple(Variable(f"x{j}") for j in range(4))
    return Cohort(OUTCOMES[family], variables, X, y * 1.0, np.arange(ROWS), patients, {}, ())


def on_noise(tables):
    troubles, rows = ("plain", "blanks", "repeats"), []
    for family in OUTCOMES:
        added, assumed = [], []
        for trouble in troubles:
            rng = np.random.default_rng(0)
            cohorts = [noisy_cohort(rng, family, trouble) for _ in range(tables)]
            added.append(
                [likelihood_ratio_test(c, ["x0"], imputations=5, n_jobs=1).p for c in cohorts]
            )
            if family in ("cox", "ordinal") and trouble != "blanks":
                assumed.append([check_assumption(c, n_jobs=1)["p"].iloc[-1] for c in cohorts])
        shares = [f"{100 * np.mean(np.less(each, 0.05)):.1f}" for each in (*added, *assumed)]
        rows.append([family, *shares, "", ""][:6])
    print_table(["Rejected, %", *troubles, "Assumption, plain", "Assumption, repeats"], rows)


def when_wide(tables):
    truth, covered = np.repeat([1.0, 0.0], [10, 190]), []
    for seed in range(tables):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(500, 200))
        table = pd.DataFrame(X).add_prefix("x").assign(y=rng.random(500) < expit(X @ truth))
        result = regress(table, "y", univariable=False, n_jobs=1)
        if result.separating:
            covered.append((result.slopes["lower"] < truth) & (truth < result.slopes["upper"]))
    real, null = np.split(100 * np.mean(covered, axis=0), [10])
    print(f"{len(covered)} tables: {real.mean():.1f}% of effects, {null.mean():.1f}% of zeros")


if __name__ == "__main__":
    {"noise": on_noise, "wide": when_wide}[sys.argv[1]](int(sys.argv[2]))
