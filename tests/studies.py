"""Small, quick studies for tests."""

import numpy as np
import pandas as pd
from scipy.special import expit

from diagnostat import run_study

EVERY_KIND = (
    *("lasso", "additive", "combination", "group_mcp+group_bridge", "forest", "catboost"),
    *("discriminant", "hybrid_logistic", "hybrid_discriminant", "smoteenn_lasso", "ensemble"),
)


def ward(seed=0, n_rows=160, signal=1.0):
    """Patients with numbers, levels, blanks and an identifier."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "patient_id": [f"MRN{7_000_001 + 13 * k}" for k in range(n_rows)],
            "age": rng.normal(60, 10, n_rows).round(1),
            "sodium": rng.normal(140, 4, n_rows).round(2),
            "noise": rng.normal(size=n_rows).round(3),
            "smoker": rng.choice(["no", "yes"], n_rows),
            "grade": rng.choice(["low", "mid", "high"], n_rows),
        }
    )
    linear = (table["age"] - 60) / 8 + abs(table["sodium"] - 140) / 2.5 - 1.8
    linear += 1.2 * (table["grade"] == "high") + (table["smoker"] == "yes")
    table["ill"] = np.where(rng.random(n_rows) < expit(signal * linear - 0.9), "yes", "no")
    table.loc[::11, "age"] = np.nan
    table.loc[3::17, "grade"] = None
    return table


def noise(seed, n_rows, n_events, n_columns=10):
    frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(n_rows, n_columns))).add_prefix(
        "x"
    )
    return frame.assign(ill=np.where(np.arange(n_rows) % (n_rows // n_events) == 0, "yes", "no"))


def study(table, **options):
    quick = {"models": ["lasso"], "bootstraps": 0, "importance": False, "n_jobs": 1}
    if not {"folds", "split_by"} & options.keys():
        quick |= {"folds": 3, "repeats": 1}
    return run_study(
        table, options.pop("outcome", "ill"), options.pop("event", "yes"), **quick | options
    )
