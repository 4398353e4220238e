"""A risk-factor paper: its processor time beside R's glm, and how often its tests find nothing.

python benchmarks/exposure.py speed
python benchmarks/exposure.py null 300
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Case, print_table, run_r
from scipy.special import expit
from survey import processor_time

from diagnostat import regress
from diagnostat.regression.exposure.request import ExposureRequest, SubgroupRequest
from diagnostat.regression.formula import Mention
from diagnostat.regression.model import regress_cohort
from diagnostat.tables.cohort import prepare_cohort


def simulate(rng, rows, numbers, signs, effect):
    z, g = rng.normal(size=(rows, numbers)), (rng.random((rows, signs)) < 0.4) * 1
    x = 0.5 * z[:, 0] + rng.normal(size=rows)
    ill = rng.random(rows) < expit(effect * x + 0.5 * z[:, 0] + 0.5 * g[:, 0] - 1)
    parts = [pd.DataFrame(z).add_prefix("z"), pd.DataFrame(g).add_prefix("g")]
    return pd.concat([pd.Series(x, name="x"), *parts], axis=1).assign(ill=ill * 1)


def paper(blank=()):
    """With a tenth of some columns blank, and then 20 imputations."""
    rng = np.random.default_rng(0)
    table = simulate(rng, 20_000, 4, 8, 0.3)
    for name in blank:
        table[name] = table[name].mask(rng.random(len(table)) < 0.1)
    names = list(table)[1:-1]
    options = {"exposure": "x", "adjust": [["z0", "g0"], names], "subgroup": names[4:]}
    return partial(regress, table, "ill", imputations=20, univariable=False, n_jobs=1, **options)


CASES = [
    Case("three models and eight subgroups, 20,000 rows", paper),
    Case("the same with 20 imputations", partial(paper, ["z0", "z1"]), long=True),
]


def against_r(blank):
    """Our time includes checking the table and imputing it. R's is that of its fits alone."""
    work = paper(blank)
    with tempfile.TemporaryDirectory() as folder:
        work.args[0].to_csv(file := Path(folder) / "exposure.csv", index=False)
        theirs = run_r(Path(__file__).with_suffix(".R"), file, 20 if blank else 1)["seconds"]
    ours = processor_time(work)
    return [", ".join(blank) or "none", f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.1f}"]


def rejections(blank, count):
    """The exposure has no effect. Any blanks depend on the outcome."""
    rng, found = np.random.default_rng(0), []
    stage = ((Mention("z0"),), (Mention("g0"),))
    request = ExposureRequest(Mention("x"), (stage,), subgroups=(SubgroupRequest("g0"),))
    model = prepare_cohort(simulate(rng, 500, 1, 1, 0), "ill", analysis="regress")
    for _ in range(count):
        table = simulate(rng, 500, 1, 1, 0)
        if blank:
            table[blank] = table[blank].mask(rng.random(500) < 0.15 + 0.15 * table["ill"])
        model.values[:], model.y[:] = table[["x", "z0", "g0"]], table["ill"]
        options = {"imputations": 5, "univariable": False, "n_jobs": 1}
        study = regress_cohort(model, exposure=request, **options).exposure
        tests = study.models[-1].trend.p, study.subgroups[0].p_interaction
        found.append([*tests, study.curve.nonlinearity.p])
    return [
        blank or "none",
        *(f"{100 * each:.1f}" for each in np.mean(np.less(found, 0.05), axis=0)),
    ]


if __name__ == "__main__":
    if sys.argv[1] == "speed":
        rows = [against_r(blank) for blank in ([], ["z0", "z1"], ["x"])]
        print_table(["Blanks in", "R, s", "regress, s", "Ratio"], rows)
    else:
        rows = [rejections(blank, int(sys.argv[2])) for blank in ("", "z0", "x")]
        print_table(["Blanks in", "Trend, %", "Interaction, %", "Non-linearity, %"], rows)
