"""How often 95% intervals hold the truth, when blanks depend on the outcome or patients repeat.

python benchmarks/regress_coverage.py [REPLICATES] [SCENARIO ...]
"""

import sys

import numpy as np
import pandas as pd
from harness import print_table
from scipy.special import expit

from diagnostat import regress

ROWS = 300
TRUTH = {"x": 0.7, "z": -0.5, "grade=b": 0.6, "grade=c": -0.6}
SCENARIOS = {
    "linear": {"binary": False},
    "logistic": {"binary": True},
    "linear-interaction": {"binary": False, "interaction": 0.5},
    "logistic-interaction": {"binary": True, "interaction": 0.5},
    "linear-visits": {"binary": False, "visits": 3},
}


def simulate(rng, binary, interaction=0.0, visits=1):
    """About 35% of x and 20% of grade are blank, at random given the outcome and z."""
    patient = np.arange(ROWS) // visits
    z = rng.normal(size=ROWS)
    grade = rng.choice(3, ROWS, p=[0.5, 0.3, 0.2])[patient]
    own, slope_own, noise = rng.normal(size=(3, ROWS))
    x = 0.5 * z + 0.3 * (grade == 1) + (slope_own[patient] + rng.normal(size=ROWS)) / np.sqrt(2)
    mean = 0.7 * x - 0.5 * z + np.array([0, 0.6, -0.6])[grade] + interaction * x * z
    y = (rng.random(ROWS) < expit(mean)) * 1 if binary else mean + (own[patient] + noise) / 2**0.5
    high = (y - y.mean()) / y.std()
    table = pd.DataFrame({"patient_id": patient, "x": x, "z": z, "y": y})
    table["x"] = table["x"].mask(rng.random(ROWS) < expit(-0.8 + 0.7 * high + 0.7 * z))
    table["grade"] = pd.Series(np.array([*"abc"])[grade]).mask(
        rng.random(ROWS) < expit(high / 2 - 1.5)
    )
    return table


def measure(name, replicates):
    settings = SCENARIOS[name]
    truth = pd.Series(
        TRUTH | ({"x:z": settings["interaction"]} if "interaction" in settings else {})
    )
    formula = "x * z + grade" if "x:z" in truth else "x + z + grade"
    options = {"formula": formula, "reference": {"grade": "a"}, "univariable": False, "n_jobs": 1}
    options["accept"] = ["x", "grade"]
    covered = {False: [], True: []}
    for seed in range(replicates):
        table = simulate(np.random.default_rng([seed, 1]), **settings)
        for complete, hits in covered.items():
            choice = {"complete_cases": True} if complete else {"imputations": 20, "seed": seed}
            found = regress(table, "y", **options, **choice).table.loc[truth.index]
            hits.append((found["lower"] < truth) & (truth < found["upper"]))
    rates = [100 * np.mean(hits, axis=0) for hits in covered.values()]
    return [name, *(f"{r.mean():.1f} ({r.min():.1f} to {r.max():.1f})" for r in rates)]


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 400
    rows = [measure(name, count) for name in sys.argv[2:] or SCENARIOS]
    print_table(["Scenario", "Imputed: mean % (range over slopes)", "Complete cases"], rows)
