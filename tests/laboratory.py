"""Simulated patients whose creatinine is in mg/dL and whose follow-up is in weeks."""

import numpy as np
import pandas as pd
from scipy.special import expit


def laboratory(seed=0, n_rows=300):
    rng = np.random.default_rng(seed)
    creat, age = rng.lognormal(0, 0.3, n_rows).round(2), rng.normal(60, 9, n_rows).round()
    linear = 4 * np.log(creat) + (age - 60) / 15
    event, end = rng.exponential(100 / np.exp(linear / 2)), rng.uniform(60, 260, n_rows)
    return pd.DataFrame(
        {
            "creat": np.where(np.arange(n_rows) % 10 == 9, np.nan, creat),
            "age": age,
            "ill": np.where(rng.random(n_rows) < expit(linear), "yes", "no"),
            "weeks": np.minimum(event, end).round(1) + 0.1,
            "died": (event < end).astype(int),
            "urea": (20 + 4 * linear + rng.normal(0, 2, n_rows)).round(1),
        }
    )
