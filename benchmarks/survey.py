"""Time the weighted fit against R's svyglm, by processor time on one core.

python benchmarks/survey.py

R is given its design ready made. "Fit" is the same work; `regress` also checks the table, reads
the design, and tests each term.
"""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Case, print_table, run_r
from scipy.special import expit

from diagnostat import regress
from diagnostat.regression.estimation import fit_matrix
from diagnostat.runtime.threads import single_threaded_blas

OUTCOMES = {"linear": "amount", "logistic": "ill"}
DESIGN = {"weights": "weight", "psu": "unit", "survey_strata": "stratum"}


def simulate(rows, terms):
    rng = np.random.default_rng(rows)
    X = rng.normal(size=(rows, terms)).round(3)
    index = X @ rng.normal(size=terms) / np.sqrt(terms)
    table = pd.DataFrame(X).add_prefix("x")
    return table.assign(
        amount=index + rng.normal(size=rows),
        ill=(rng.random(rows) < expit(index - 1)) * 1,
        weight=rng.lognormal(10, 0.7, rows),
        stratum=rng.integers(0, 60, rows),
        unit=rng.integers(1, 3, rows),
    )


def processor_time(work):
    def once():
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(3))


def weighted(table, outcome):
    predictors = [name for name in table if name.startswith("x")]
    options = {"predictors": predictors, "univariable": False, "n_jobs": 1, **DESIGN}
    return partial(regress, table, outcome, **options)


CASES = [
    Case(f"{name}, 10,000 x 10", lambda outcome=outcome: weighted(simulate(10_000, 10), outcome))
    for name, outcome in OUTCOMES.items()
]


def compare(rows, terms):
    table = simulate(rows, terms)
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(file := Path(folder) / "survey.csv", index=False)
        peer = run_r(Path(__file__).with_suffix(".R"), file)
    for name, outcome in OUTCOMES.items():
        whole = weighted(table, outcome)
        result, theirs = whole(), peer[name]["seconds"]
        fit = partial(fit_matrix, result.cohort.values, result.response)
        ours = [processor_time(each) for each in (fit, whole)]
        gap = np.abs(result.estimates["se"] / peer[name]["se"] - 1).max()
        cells = [f"{seconds:.3f} ({theirs / seconds:.1f}x)" for seconds in ours]
        yield [f"{name}, {rows:,} × {terms}", f"{theirs:.3f}", *cells, f"{gap:.0e}"]


if __name__ == "__main__":
    with single_threaded_blas():
        found = [row for size in ((10_000, 10), (100_000, 20)) for row in compare(*size)]
    print_table(["Model", "svyglm, s", "Fit, s", "regress, s", "Largest gap in SE"], found)
