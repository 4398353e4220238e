"""How often 95% intervals hold the truth, when patients repeat and a rare sign may separate.

python benchmarks/regress_firth_coverage.py [REPLICATES] [SCENARIO ...]
"""

import sys

import numpy as np
import pandas as pd
from harness import print_table
from scipy.special import expit, ndtr

from diagnostat import regress

# Patients, visits each, patients with the sign, its log odds ratio, and the latent correlation.
SCENARIOS = {
    "eyes": (100, 2, 8, 2.5, 0.8),
    "visits": (60, 5, 6, 2.5, 0.6),
    "alike": (40, 8, 5, 2.0, 0.95),
    "null": (60, 5, 3, 0.0, 0.95),
    "uneven": (60, None, 4, 0.0, 0.95),
}


def simulate(rng, patients, visits, signs, effect, correlation):
    """A Gaussian copula ties a patient's outcomes, so the marginal odds ratios are known."""
    sizes = np.full(patients, visits) if visits else rng.geometric(0.2, patients)
    patient = np.repeat(np.arange(patients), sizes)
    age, own = rng.normal(size=(2, patients))[:, patient]
    marker, noise = rng.normal(size=(2, len(patient)))
    sign = (patient < signs) * 1
    latent = np.sqrt(correlation) * own + np.sqrt(1 - correlation) * noise
    y = ndtr(latent) < expit(-0.5 + effect * sign + 0.5 * age + 0.5 * marker)
    table = pd.DataFrame({"patient_id": patient, "sign": sign, "age": age, "marker": marker})
    return table.assign(y=y), pd.Series({"sign": effect, "age": 0.5, "marker": 0.5})


def measure(name, replicates):
    covered, separated = {False: [], True: []}, 0
    for seed in range(replicates):
        table, truth = simulate(np.random.default_rng([seed, 2]), *SCENARIOS[name])
        for firth, hits in covered.items():
            result = regress(table, "y", firth=firth, accept="sign", univariable=False, n_jobs=1)
            found = result.table.loc[truth.index]
            hits.append((found["lower"] < truth) & (truth < found["upper"]))
        separated += bool(result.separating)
    rates = [100 * np.mean(hits, axis=0) for hits in covered.values()]
    shown = (", ".join(f"{rate:.1f}" for rate in each) for each in rates)
    return [name, f"{100 * separated / replicates:.0f}", *shown]


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 400
    rows = [measure(name, count) for name in sys.argv[2:] or SCENARIOS]
    print_table(["Scenario", "Separated, %", "Default: sign, age, marker", "--firth"], rows)
