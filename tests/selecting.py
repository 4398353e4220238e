"""The table on which R's selections and corrections were computed, and quick studies of it."""

import numpy as np
import pandas as pd

from diagnostat import run_study
from diagnostat.text.blocks import Figure

PREDICTORS = [*(f"x{j}" for j in range(8)), "site", "sex"]
OUTCOMES = {
    "binomial": {"outcome": "ill"},
    "gaussian": {"outcome": "amount", "family": "gaussian"},
    "ordinal": {"outcome": "grade", "family": "ordinal"},
    "multinomial": {"outcome": "grade", "family": "multinomial"},
    "cox": {"outcome": "died", "time": "time", "horizon": 12},
}
METHODS = ("lasso", "univariable", "stepwise")
QUICK = {"folds": 2, "repeats": 1, "bootstraps": 0, "importance": False, "n_jobs": 1}


def clinic():
    rng, n = np.random.default_rng(3), 300
    x = (rng.normal(size=(n, 8)) + 0.6 * rng.normal(size=(n, 1))).round(3)
    table = pd.DataFrame(x).add_prefix("x")
    table["site"], table["sex"] = rng.choice(list("abc"), n), rng.choice(["f", "m"], n)
    index = x[:, :4] @ [0.8, -0.6, 0.3, 0.2] + 0.7 * (table["site"] == "c").to_numpy()
    latent = index + rng.logistic(size=n)
    time, end = rng.exponential(np.exp(-index / 2)), rng.exponential(2, n)
    return table.assign(
        site=pd.Categorical(table["site"], ordered=True),  # with R's reference level
        ill=(latent > 0.8) * 1,
        amount=latent.round(3),
        grade=np.digitize(latent, [-0.7, 1]),
        time=(np.minimum(time, end) * 12).round(2) + 0.01,
        died=(time < end) * 1,
    )


def clinic_study(family="binomial", table=None, **options):
    given = {"predictors": PREDICTORS, **OUTCOMES[family], **QUICK, **options}
    return run_study(clinic() if table is None else table, **given)


def part_text(report, name):
    """The sentences of one part of a report."""
    (part,) = (each for each in report.parts if each.name == name)
    return repr([block for block in part.blocks if not isinstance(block, Figure)])
