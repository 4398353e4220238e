"""A hospital's export before any spreadsheet work, and what that work would give."""

from functools import cache

import numpy as np
import pandas as pd

from diagnostat import run_study

QUICK = {"folds": 2, "repeats": 1, "bootstraps": 0, "importance": False, "n_jobs": 1}
PRESSURE = "舒张压(mmHg)"
DERIVE = [
    "NLR=neutrophils/lymphocytes",
    "age=years(born, admitted)",
    "band=cut(age, young, 50, middle, 65, old)",
    f"raised={PRESSURE}≥９０ or drug=yes and sex!=female",
    "albumin=first(ALB-1, ALB-2)",
]
WHERE = ["age>=18", "diagnosis != liver cancer"]
PREDICTORS = ["NLR", "band", "raised", "albumin", "sex"]


def export(rows=260, seed=0):
    rng = np.random.default_rng(seed)
    admitted = pd.Timestamp("2019-01-01") + pd.to_timedelta(rng.integers(0, 700, rows), "D")
    born = admitted - pd.to_timedelta(rng.integers(12 * 365, 85 * 365, rows), "D")
    albumin, first = rng.normal(38, 4, rows).round(1), rng.random(rows) < 0.6
    table = pd.DataFrame(
        {
            "id": 7001 + 1000 * seed + np.arange(rows),
            "born": born.strftime("%Y%m%d").astype(int),
            "admitted": admitted.strftime("%Y/%m/%d"),
            "sex": rng.choice(["male", "female"], rows),
            "centre": rng.choice(["A", "B"], rows, p=[0.65, 0.35]),
            "diagnosis": rng.choice(
                ["hepatitis", "cirrhosis", "liver cancer"], rows, p=[0.5, 0.4, 0.1]
            ),
            "neutrophils": rng.lognormal(1.4, 0.3, rows).round(2),
            "lymphocytes": rng.uniform(0.6, 3, rows).round(2),
            PRESSURE: rng.normal(84, 10, rows).round(),
            "drug": rng.choice(["yes", "no"], rows, p=[0.3, 0.7]),
            "ALB-1": np.where(first, albumin, np.nan),
            "ALB-2": np.where(first & (rng.random(rows) < 0.5), np.nan, albumin + 1),
        }
    )
    risk = 0.6 * table.neutrophils / table.lymphocytes - 0.15 * (albumin - 38) - 2
    table["ill"] = (rng.logistic(size=rows) < risk).astype(int)
    table["seen"] = admitted + pd.to_timedelta(rng.integers(20, 900, rows), "D")
    table.loc[[3, 4], "diagnosis"] = None
    return table


def by_hand(table):
    """The derived columns, and whether each row is included."""
    born, admitted = pd.to_datetime(table.born.astype(str)), pd.to_datetime(table.admitted)
    early = admitted.dt.strftime("%m%d") < born.dt.strftime("%m%d")
    age = admitted.dt.year - born.dt.year - early
    raised = (table[PRESSURE] >= 90) | ((table.drug == "yes") & (table.sex != "female"))
    return table.assign(
        NLR=table.neutrophils / table.lymphocytes,
        adult=age >= 18,
        band=pd.cut(age, [0, 50, 65, 200], right=False, labels=["young", "middle", "old"]),
        raised=np.where(raised, "yes", "no"),
        albumin=table["ALB-1"].fillna(table["ALB-2"]),
        included=(age >= 18) & table.diagnosis.isin(["hepatitis", "cirrhosis"]),
    )


def study_of(table, **options):
    usual = {"derive": DERIVE, "where": WHERE, "predictors": PREDICTORS, "models": "logistic"}
    return run_study(table, "ill", **QUICK | usual | options)


@cache
def studied():
    return study_of(export())
