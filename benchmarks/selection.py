"""The lasso, refitting and Harrell's bootstrap on 1,000 x 30, against glmnet, glm and rms.

    python benchmarks/selection.py [SAMPLES]

Times are the processor's, on one core, after compiling.
"""

import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Case, print_table, r_has, run_r_on
from scipy.special import expit

from diagnostat import run_study
from diagnostat.runtime.tasks import Runner
from diagnostat.study.bootstrap import Redraws
from diagnostat.study.plan import Plan
from diagnostat.study.preparation import prepare_study
from diagnostat.study.procedure import fit_rows

MEASURES = ("auc", "calibration_slope", "brier")
OPTIONS = {"outcome": "y", "select": "lasso"}


def corrected(table: pd.DataFrame, samples: int) -> list[float]:
    """What the R script does: the fit to all patients, and its correction."""
    study = prepare_study(Plan.of(**OPTIONS, optimism=samples), table)
    bootstrap = Redraws.of(study.plan, study.cohort, study.recipe)
    final = fit_rows(study.cohort, bootstrap.for_optimism, np.arange(len(table)), [0], True)
    optimism = bootstrap.run(final, Runner())[1]
    return [optimism.corrected[key].estimate for key in MEASURES]


def whole_study(table: pd.DataFrame, samples: int) -> list[float]:
    found = run_study(table, **OPTIONS, optimism=samples, n_jobs=1).procedure.corrected
    return [found[key].estimate for key in MEASURES]


def simulated() -> pd.DataFrame:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 30)) + 0.5 * rng.normal(size=(1000, 1))
    y = (rng.random(1000) < expit(X[:, :6] @ [0.8, -0.6, 0.5, 0.4, -0.3, 0.2] - 1)).astype(int)
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


CASES = [
    Case("the lasso, refitted, with 50 samples", lambda: partial(corrected, simulated(), 50)),
    Case("the whole study", lambda: partial(whole_study, simulated(), 500), long=True),
]


def main(samples: int) -> None:
    table, found = simulated(), {}
    X, y = table.drop(columns="y").to_numpy(), table["y"].to_numpy()
    run_study(table, **OPTIONS, optimism=2, folds=2, repeats=1, n_jobs=1)
    for name, work in (
        ("diagnostat", corrected),
        ("diagnostat, with 30 validation folds and the default model", whole_study),
    ):
        start = time.process_time()
        values = work(table, samples)
        found[name] = time.process_time() - start, values
    if r_has("glmnet") and r_has("rms"):
        in_r = run_r_on(Path(__file__).with_suffix(".R"), {"X": X.ravel("F"), "y": y}, samples)
        found["R"] = in_r["seconds"], in_r["corrected"]
    slowest = found.get("R", [np.nan])[0]
    print_table(
        [f"{samples} samples", "Seconds", "Times as fast as R", "AUC", "Slope", "Brier score"],
        [
            [name, f"{seconds:.2f}", f"{slowest / seconds:.1f}", *(f"{v:.3f}" for v in values)]
            for name, (seconds, values) in found.items()
        ],
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 500)
